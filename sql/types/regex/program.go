package regex

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// A search by Go's regexp takes up to a step for each byte and instruction. One
// that might take more than maxBlindSteps reads its text through a reader, which
// is slower but can be interrupted.
const (
	maxBlindSteps = 20 << 20
	shortText     = 64
)

// program is a pattern in Go's syntax.
type program struct {
	re           *regexp.Regexp
	instructions func() int
}

func newProgram(source string, longest bool) (*program, error) {
	re, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	if longest {
		re.Longest()
	}
	return &program{re, sync.OnceValue(func() int {
		// Both steps have just succeeded inside regexp.Compile.
		tree, _ := syntax.Parse(source, syntax.Perl)
		code, _ := syntax.Compile(tree.Simplify())
		return len(code.Inst)
	})}, nil
}

func (p *program) isQuick(s string) bool {
	return len(s) <= shortText || len(s)*p.instructions() <= maxBlindSteps
}

func (p *program) matches(s string, poll Poll) (bool, error) {
	if p.isQuick(s) {
		return p.re.MatchString(s), nil
	}
	matched := p.re.MatchReader(pollingReader{strings.NewReader(s), poll})
	return matched, poll()
}

func (p *program) find(s string, from int, poll Poll) (Match, error) {
	s = s[from:]
	if p.isQuick(s) {
		return shift(p.re.FindStringSubmatchIndex(s), from), nil
	}
	m := p.re.FindReaderSubmatchIndex(pollingReader{strings.NewReader(s), poll})
	if err := poll(); err != nil {
		return nil, err
	}
	return shift(m, from), nil
}

// pollingReader ends its text early once the search is interrupted.
type pollingReader struct {
	text *strings.Reader
	poll Poll
}

func (r pollingReader) ReadRune() (rune, int, error) {
	if err := r.poll(); err != nil {
		return 0, 0, err
	}
	return r.text.ReadRune()
}
