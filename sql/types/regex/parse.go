package regex

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dsql-local/dsql-local/internal/ascii"
)

// PostgreSQL's words for what can be wrong with a pattern.
const (
	badParentheses = "parentheses () not balanced"
	badBrackets    = "brackets [] not balanced"
	badBraces      = "braces {} not balanced"
	badCount       = "invalid repetition count(s)"
	badOperand     = "quantifier operand invalid"
	badEscape      = `invalid escape \ sequence`
	badReference   = "invalid backreference number"
	badRange       = "invalid character range"
	tooComplex     = "regular expression is too complex"
)

const maxCount = 255

// parser reads a pattern. After its first error the input is empty, which ends every loop.
type parser struct {
	options
	ascii.Cursor
	err error
	// closed tells, for each group opened so far, whether it has ended.
	closed       []bool
	depth        int
	inLookaround bool
}

func parse(pattern string, o options) (*node, error) {
	if len(pattern) > maxPatternBytes {
		return nil, invalid(tooComplex)
	}
	pattern, err := o.cutPrefixes(pattern)
	if err != nil {
		return nil, err
	}
	p := parser{options: o, Cursor: ascii.Cursor{Rest: pattern}}
	if o.flavor == quoted {
		tree := &node{kind: sequence}
		for _, r := range pattern {
			tree.parts = append(tree.parts, p.literal(r))
		}
		return tree, nil
	}
	tree := p.choice()
	if p.Rest != "" {
		p.fail(badParentheses)
	}
	return tree, p.err
}

func (p *parser) fail(problem string) *node {
	if p.err == nil {
		p.err = invalid(problem)
	}
	p.Rest = ""
	return &node{}
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.Rest)
	p.Rest = p.Rest[size:]
	return r
}

// spanUpTo is Span for at most limit characters.
func (p *parser) spanUpTo(characters string, limit int) string {
	window := ascii.Cursor{Rest: p.Rest[:min(limit, len(p.Rest))]}
	taken := window.Span(characters)
	p.Rest = p.Rest[len(taken):]
	return taken
}

// spell returns a parenthesis or brace as the flavor writes it when it is special.
func (p *parser) spell(symbol string) string {
	if p.flavor == basic {
		return `\` + symbol
	}
	return symbol
}

func (p *parser) skipComments() {
	for {
		switch {
		case p.flavor == advanced && p.Sees("(?#"):
			_, p.Rest, _ = strings.Cut(p.Rest, ")")
		case p.expanded && p.Sees("#"):
			_, p.Rest, _ = strings.Cut(p.Rest, "\n")
		case !p.expanded || p.Span(ascii.Space) == "":
			return
		}
	}
}

func (p *parser) choice() *node {
	branches := []*node{p.sequence()}
	for p.Accept("|") {
		branches = append(branches, p.sequence())
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return &node{kind: choice, parts: branches}
}

func (p *parser) atBranchEnd() bool {
	return p.Rest == "" || p.flavor != basic && p.Sees("|") || p.Sees(p.spell(")")) && (p.flavor != extended || p.depth > 0)
}

func (p *parser) sequence() *node {
	n := &node{kind: sequence}
	for p.skipComments(); !p.atBranchEnd(); p.skipComments() {
		atom := p.atom(len(n.parts) == 0)
		if atom.kind != constraint && atom.kind != lookaround {
			atom = p.quantified(atom)
		}
		n.parts = append(n.parts, atom)
	}
	return n
}

// atom reads an atom or a constraint. In the basic flavor, ^ and $ are special
// only at the ends of a branch, and a * with nothing to repeat is itself.
func (p *parser) atom(first bool) *node {
	switch {
	case p.Accept(p.spell("(")):
		return p.group()
	case p.Accept("[[:<:]]") || p.flavor == basic && p.Accept(`\<`):
		return &node{kind: lookaround, text: wordStart}
	case p.Accept("[[:>:]]") || p.flavor == basic && p.Accept(`\>`):
		return &node{kind: lookaround, text: wordEnd}
	case p.atBound():
		return p.fail(badOperand)
	}
	switch r := p.next(); {
	case r == '[':
		return p.bracket()
	case r == '\\':
		return p.escape()
	case r == '.' && p.stopAtNewline:
		return charSet{{'\n', '\n'}}.node(false, true)
	case r == '.':
		return charSet{}.node(false, true)
	case r == '^' && (p.flavor != basic || first):
		return p.anchor(textStart, lineStart)
	case r == '$' && (p.flavor != basic || p.atBranchEnd()):
		return p.anchor(textEnd, lineEnd)
	case strings.ContainsRune("*+?", r) && p.flavor != basic:
		return p.fail(badOperand)
	default:
		return p.literal(r)
	}
}

func (p *parser) anchor(ofText, ofLine string) *node {
	if p.anchorAtNewline {
		return &node{kind: constraint, text: ofLine}
	}
	return &node{kind: constraint, text: ofText}
}

func (p *parser) literal(r rune) *node {
	return charSet{{r, r}}.node(p.ignoreCase, false)
}

func (p *parser) group() *node {
	p.depth++
	if p.depth > maxNesting || len(p.closed) >= maxGroups {
		return p.fail(tooComplex)
	}
	n, outer, index := p.opening(), p.inLookaround, len(p.closed)
	if n.text == "(" {
		p.closed, n.number = append(p.closed, false), index+1
	}
	p.inLookaround = outer || n.kind == lookaround
	n.parts = []*node{p.choice()}
	if !p.Accept(p.spell(")")) {
		return p.fail(badParentheses)
	}
	if n.text == "(" {
		p.closed[index] = true
	}
	p.inLookaround = outer
	p.depth--
	return n
}

// opening reads what follows an opening parenthesis. Nothing captures inside look-around.
func (p *parser) opening() *node {
	if p.flavor == advanced {
		for _, mark := range [...]string{"?=", "?!", "?<=", "?<!"} {
			if p.Accept(mark) {
				return &node{kind: lookaround, text: "(" + mark}
			}
		}
		if p.Accept("?:") || p.inLookaround {
			return &node{kind: group, text: "(?:"}
		}
	}
	return &node{kind: group, text: "("}
}

// atBound reports whether a bound starts here. Without a digit after it, { is itself.
func (p *parser) atBound() bool {
	ahead := parser{options: p.options, Cursor: p.Cursor}
	if !ahead.Accept(p.spell("{")) {
		return false
	}
	ahead.skipComments()
	return p.flavor == basic || ahead.SeesAny(ascii.Digits)
}

func (p *parser) quantified(atom *node) *node {
	p.skipComments()
	n := &node{kind: repeat, parts: []*node{atom}, most: -1, prefers: longest}
	switch {
	case p.Accept("*"):
	case p.flavor != basic && p.Accept("+"):
		n.least = 1
	case p.flavor != basic && p.Accept("?"):
		n.most = 1
	case p.atBound():
		p.bound(n)
	default:
		return atom
	}
	if p.flavor == advanced && p.Accept("?") && n.prefers == longest {
		n.prefers = shortest
	}
	return n
}

func (p *parser) bound(n *node) {
	p.Accept(p.spell("{"))
	n.least = max(p.count(), 0)
	if p.Accept(",") {
		n.most = p.count()
	} else {
		n.most, n.prefers = n.least, indifferent
	}
	switch {
	case p.Rest == "":
		p.fail(badBraces)
	case !p.Accept(p.spell("}")) || max(n.least, n.most) > maxCount || n.most >= 0 && n.most < n.least:
		p.fail(badCount)
	}
}

// count reads a number in a bound, or returns -1.
func (p *parser) count() int {
	p.skipComments()
	number := p.Span(ascii.Digits)
	p.skipComments()
	if number == "" {
		return -1
	}
	n, _ := strconv.Atoi(number) // too large a number comes back as the largest
	return n
}

var constraintEscapes = map[byte]node{
	'A': {kind: constraint, text: textStart}, 'Z': {kind: constraint, text: textEnd},
	'y': {kind: constraint, text: wordEdge}, 'Y': {kind: constraint, text: noEdge},
	'm': {kind: lookaround, text: wordStart}, 'M': {kind: lookaround, text: wordEnd},
}

// escape reads what follows a backslash outside brackets.
func (p *parser) escape() *node {
	if p.Rest == "" {
		return p.fail(badEscape)
	}
	if n, ok := p.groupNumber(); ok {
		return p.reference(n)
	}
	if p.flavor != advanced {
		return p.literal(p.next())
	}
	if n, ok := constraintEscapes[p.Rest[0]]; ok {
		p.next()
		return &n
	}
	if set, ok := p.classEscape(); ok {
		return set.node(false, false)
	}
	return p.literal(p.charEscape())
}

// groupNumber reads the number of a back-reference. Several digits are one
// only if there is such a group; else they are an octal escape.
func (p *parser) groupNumber() (int, bool) {
	start, limit := p.Rest, len(p.Rest)
	if p.flavor == basic {
		limit = 1
	}
	number := p.spanUpTo(ascii.Digits, limit)
	n, err := strconv.Atoi(number)
	if err == nil && p.flavor != extended && number[0] != '0' && (len(number) == 1 || n <= len(p.closed)) {
		return n, true
	}
	p.Rest = start
	return 0, false
}

func (p *parser) reference(n int) *node {
	if p.inLookaround || n > len(p.closed) || !p.closed[n-1] {
		return p.fail(badReference)
	}
	return &node{kind: backReference, number: n, ignoreCase: p.ignoreCase}
}
