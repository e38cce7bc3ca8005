package regex

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dsql-local/dsql-local/internal/ascii"
)

func isAlnum(r rune) bool { return r < utf8.RuneSelf && ascii.IsAlnum(byte(r)) }

// charSet is a union of inclusive ranges.
type charSet []charRange

type charRange struct{ low, high rune }

// namedClasses holds the classes of the C locale.
var namedClasses = map[string]charSet{
	"alnum":  {{'0', '9'}, {'A', 'Z'}, {'a', 'z'}},
	"alpha":  {{'A', 'Z'}, {'a', 'z'}},
	"ascii":  {{0, 0x7f}},
	"blank":  {{'\t', '\t'}, {' ', ' '}},
	"cntrl":  {{0, 0x1f}, {0x7f, 0x9f}},
	"digit":  {{'0', '9'}},
	"graph":  {{'!', '~'}},
	"lower":  {{'a', 'z'}},
	"print":  {{' ', '~'}},
	"punct":  {{'!', '/'}, {':', '@'}, {'[', '`'}, {'{', '~'}},
	"space":  {{'\t', '\r'}, {' ', ' '}},
	"upper":  {{'A', 'Z'}},
	"word":   {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}},
	"xdigit": {{'0', '9'}, {'A', 'F'}, {'a', 'f'}},
}

func (s charSet) complement() (gaps charSet) {
	next := rune(0)
	for _, r := range slices.SortedFunc(slices.Values(s), func(a, b charRange) int { return cmp.Compare(a.low, b.low) }) {
		if r.low > next {
			gaps = append(gaps, charRange{next, r.low - 1})
		}
		next = max(next, r.high+1)
	}
	if next <= unicode.MaxRune {
		gaps = append(gaps, charRange{next, unicode.MaxRune})
	}
	return gaps
}

// withBothCases adds the other case of each letter. The libraries' own option
// would also fold letters beyond ASCII.
func (s charSet) withBothCases() charSet {
	both := slices.Clone(s)
	for _, r := range s {
		for _, letters := range namedClasses["alpha"] {
			if low, high := max(r.low, letters.low), min(r.high, letters.high); low <= high {
				both = append(both, charRange{low ^ ascii.CaseBit, high ^ ascii.CaseBit})
			}
		}
	}
	return both
}

func (s charSet) has(c rune) bool {
	return slices.ContainsFunc(s, func(r charRange) bool { return r.low <= c && c <= r.high })
}

func (s charSet) overlaps(other charSet) bool {
	return slices.ContainsFunc(s, func(r charRange) bool { return other.has(r.low) }) ||
		slices.ContainsFunc(other, func(r charRange) bool { return s.has(r.low) })
}

// node returns what matches one character of the set, or one outside it.
func (s charSet) node(ignoreCase, negated bool) *node {
	if ignoreCase {
		s = s.withBothCases()
	}
	if negated {
		s = s.complement()
	}
	return &node{kind: character, text: s.render(), set: s}
}

func (s charSet) render() string {
	var ranges strings.Builder
	for _, r := range s {
		if r.low <= unicode.MaxRune {
			ranges.WriteString(renderChar(r.low) + "-" + renderChar(min(r.high, unicode.MaxRune)))
		}
	}
	switch {
	case ranges.Len() == 0:
		return noChar
	case len(s) == 1 && s[0].low == s[0].high:
		return renderChar(s[0].low)
	}
	return "[" + ranges.String() + "]"
}

func renderChar(r rune) string {
	if isAlnum(r) {
		return string(r)
	}
	return fmt.Sprintf(`\x{%x}`, r)
}

var classEscapes = map[byte]string{'d': "digit", 's': "space", 'w': "word"}

// classEscape reads the letter of \d, \s or \w, or of their complements.
func (p *parser) classEscape() (charSet, bool) {
	if p.Rest == "" || classEscapes[p.Rest[0]|ascii.CaseBit] == "" {
		return nil, false
	}
	letter := byte(p.next())
	set := namedClasses[classEscapes[letter|ascii.CaseBit]]
	if letter&ascii.CaseBit == 0 {
		set = set.complement()
	}
	return set, true
}

var charEscapes = map[rune]rune{
	'a': '\a', 'b': '\b', 'B': '\\', 'e': 0x1b, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v',
}

// charEscape reads the rest of an escape that stands for one character.
func (p *parser) charEscape() rune {
	limit := 3
	if p.Rest > "4" {
		limit = 2 // a third digit would exceed a byte
	}
	if octal := p.spanUpTo("01234567", limit); octal != "" {
		n, _ := strconv.ParseInt(octal, 8, 32)
		return rune(n)
	}
	atEnd := p.Rest == ""
	switch r := p.next(); {
	case !atEnd && !isAlnum(r):
		return r
	case charEscapes[r] != 0:
		return charEscapes[r]
	case r == 'c' && p.Rest != "":
		return p.next() & 0x1f
	case r == 'x':
		return p.hexEscape(1, maxCount)
	case r == 'u':
		return p.hexEscape(4, 4)
	case r == 'U':
		return p.hexEscape(8, 8)
	}
	p.fail(badEscape)
	return 0
}

func (p *parser) hexEscape(least, most int) rune {
	number := p.spanUpTo(ascii.HexDigits, most)
	n, err := strconv.ParseInt(number, 16, 32)
	if err != nil || len(number) < least || n == 1<<31-1 {
		p.fail(badEscape)
		return 0
	}
	return rune(n)
}

// bracket reads a bracket expression, after its [.
func (p *parser) bracket() *node {
	negated := p.Accept("^")
	var set charSet
	if negated && p.stopAtNewline {
		set = charSet{{'\n', '\n'}}
	}
	for first := true; first || !p.Accept("]"); first = false {
		if p.Rest == "" {
			return p.fail(badBrackets)
		}
		if !first && p.atRangeDash() {
			return p.fail(badRange)
		}
		set = append(set, p.bracketItem()...)
	}
	return set.node(p.ignoreCase, negated)
}

func (p *parser) atRangeDash() bool { return p.Sees("-") && !p.Sees("-]") }

// bracketItem reads a class, a character or a range.
func (p *parser) bracketItem() charSet {
	low, class := p.bracketElement()
	if class != nil {
		return class
	}
	high := low
	if p.atRangeDash() {
		p.next()
		if p.Rest == "" {
			return nil
		}
		high, class = p.bracketElement()
		if class != nil || high < low {
			p.fail(badRange)
		}
	}
	return charSet{{low, high}}
}

// bracketElement reads a character, or a class, which cannot bound a range.
func (p *parser) bracketElement() (rune, charSet) {
	switch {
	case p.Accept("[:"):
		class, ok := namedClasses[p.until(":]")]
		if !ok {
			p.fail("invalid character class")
		}
		return 0, class
	case p.Accept("[."):
		return p.collatingElement(".]"), nil
	case p.Accept("[="):
		r := p.collatingElement("=]")
		return 0, charSet{{r, r}}
	case p.flavor == advanced && p.Accept(`\`):
		if class, ok := p.classEscape(); ok {
			return 0, class
		}
		if _, ok := p.groupNumber(); ok {
			p.fail(badEscape)
		}
		return p.charEscape(), nil
	}
	return p.next(), nil
}

func (p *parser) until(end string) string {
	content, rest, found := strings.Cut(p.Rest, end)
	p.Rest = rest
	if !found {
		p.fail(badBrackets)
	}
	return content
}

func (p *parser) collatingElement(end string) rune {
	name := p.until(end)
	r, size := utf8.DecodeRuneInString(name)
	if name == "" || size != len(name) {
		p.fail("invalid collating element")
	}
	return r
}
