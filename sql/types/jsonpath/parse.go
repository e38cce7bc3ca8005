package jsonpath

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
	"github.com/dsql-local/dsql-local/sql/types/regex"
)

var (
	methods   = []string{"abs", "ceiling", "datetime", "double", "floor", "keyvalue", "size", "type"}
	constants = map[string]jsondoc.Node{"null": jsondoc.Null, "true": jsondoc.True, "false": jsondoc.False}
)

// Parse reads a path.
func Parse(text string) (*Path, error) {
	tokens, err := scan(text)
	if err != nil {
		return nil, err
	}
	if len(tokens) == 1 {
		return nil, pgerr.New(pgerrcode.InvalidTextRepresentation, `invalid input syntax for type jsonpath: "%s"`, text)
	}
	p := parser{tokens: tokens}
	path := &Path{Strict: !p.accept("lax") && p.accept("strict")}
	path.Root = p.operation(bindsOr)
	p.require(p.peek().kind == tokenEnd)
	if p.err != nil {
		return nil, p.err
	}
	return path, p.misplaced
}

// parser keeps its first error, and from then on sees only the end of its input.
type parser struct {
	tokens []token
	err    error
	// misplaced is an error that counts only if the syntax is right.
	misplaced error
	// filters and subscripts count the open ones.
	filters, subscripts int
	// bracketed is the last expression that stood in brackets.
	bracketed *Expr
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) fail(err error) {
	if p.err == nil && err != nil {
		p.err, p.tokens = err, []token{{}}
	}
}

func (p *parser) require(ok bool) {
	if !ok {
		p.fail(syntaxError("syntax error", p.peek().near))
	}
}

// sees reports whether a symbol or a keyword comes next.
func (p *parser) sees(text string) bool {
	t := p.peek()
	return (t.kind == tokenSymbol || t.kind == tokenWord) && strings.EqualFold(t.text, text)
}

func (p *parser) accept(text string) bool {
	ok := p.sees(text)
	if ok {
		p.tokens = p.tokens[1:]
	}
	return ok
}

func (p *parser) expect(text string) { p.require(p.accept(text)) }

// take returns the text of the next token, which must be of a kind.
func (p *parser) take(kind tokenKind) string {
	t := p.peek()
	p.require(t.kind == kind)
	if p.err == nil {
		p.tokens = p.tokens[1:]
	}
	return t.text
}

// isCondition tells a predicate from a value, which it becomes under an accessor.
func (e *Expr) isCondition() bool { return e.Op.isPredicate() && e.Next == nil }

// operand reads an operation that must be a condition, or must not be one.
func (p *parser) operand(precedence int, condition bool) *Expr {
	e := p.operation(precedence)
	p.require(e.isCondition() == condition)
	return e
}

// operation reads operators that bind at least as tightly as precedence.
func (p *parser) operation(precedence int) *Expr {
	e := p.prefixed()
	for {
		op, binds := p.infix()
		if binds == bindsPrimary || binds < precedence {
			return e
		}
		logical := binds <= bindsAnd
		p.require(e.isCondition() == logical)
		if p.err != nil {
			return e
		}
		p.tokens = p.tokens[1:]
		e = &Expr{Op: op, Left: e}
		switch op {
		case LikeRegex:
			p.pattern(e)
			p.compile(e)
		case StartsWith:
			p.expect("with")
			p.require(p.peek().kind == tokenString || p.peek().kind == tokenVariable)
			e.Right = p.primary()
		default:
			e.Right = p.operand(binds+1, logical)
		}
	}
}

// infix returns the operator that comes next with its precedence, or bindsPrimary.
func (p *parser) infix() (Op, int) {
	switch t := p.peek(); {
	case t.kind == tokenSymbol:
		return Op(t.text), Op(t.text).infix()
	case p.sees("starts"):
		return StartsWith, bindsComparison
	case p.sees("like_regex"):
		return LikeRegex, bindsComparison
	}
	return "", bindsPrimary
}

func (p *parser) pattern(e *Expr) {
	const known = "ismxq"
	e.Text = p.take(tokenString)
	if !p.accept("flag") {
		return
	}
	flags := p.take(tokenString)
	for _, flag := range known {
		if strings.ContainsRune(flags, flag) {
			e.Flags += string(flag)
		}
	}
	if other := []rune(strings.TrimLeft(flags, known)); len(other) > 0 {
		p.fail(pgerr.New(pgerrcode.SyntaxError, "invalid input syntax for type jsonpath").
			WithDetail(`Unrecognized flag character "%c" in LIKE_REGEX predicate.`, other[0]))
	} else if strings.Contains(flags, "x") && !strings.Contains(flags, "q") {
		p.fail(pgerr.New(pgerrcode.FeatureNotSupported, `XQuery "x" flag (expanded regular expressions) is not implemented`))
	}
}

// compile translates XQuery's flags, under which a dot matches a newline only
// with s, and anchors match at lines only with m.
func (p *parser) compile(e *Expr) {
	has := func(flag string) bool { return strings.Contains(e.Flags, flag) }
	source := regex.Source{Pattern: e.Text, Flags: "p"}
	switch {
	case has("q"):
		source.Flags = "q"
	case has("s") && has("m"):
		source.Flags = "w"
	case has("s"):
		source.Flags = "s"
	case has("m"):
		source.Flags = "n"
	}
	if has("i") {
		source.Flags += "i"
	}
	var err error
	e.Pattern, err = regex.Compile(source)
	if err != nil {
		p.fail(pgerr.From(err))
	}
}

func (p *parser) prefixed() *Expr {
	switch {
	case p.accept("+"):
		return signed(Add, p.operand(bindsSign, false))
	case p.accept("-"):
		return signed(Subtract, p.operand(bindsSign, false))
	case p.accept("!"):
		if p.sees("exists") {
			return &Expr{Op: Not, Left: p.prefixed()}
		}
		return p.applied(Not, true)
	case p.accept("exists"):
		return p.applied(Exists, false)
	}
	e := p.primary()
	if e == p.bracketed && e.isCondition() && p.accept("is") {
		p.expect("unknown")
		return &Expr{Op: IsUnknown, Left: e}
	}
	last := e
	for last.Next != nil {
		last = last.Next
	}
	for last.Next = p.accessor(); last.Next != nil; last.Next = p.accessor() {
		last = last.Next
	}
	return e
}

// signed applies a sign, which becomes part of a number.
func signed(sign Op, e *Expr) *Expr {
	if e.Op != Literal || e.Value.Kind() != jsondoc.KindNumber || e.Next != nil {
		return &Expr{Op: sign, Left: e}
	}
	if sign == Subtract {
		e.Value, _ = jsondoc.NewNumber(strings.TrimPrefix("-"+e.Value.Content(), "--")) // its size is unchanged
	}
	return e
}

// applied reads the bracketed operand of op.
func (p *parser) applied(op Op, condition bool) *Expr {
	p.expect("(")
	e := &Expr{Op: op, Left: p.operand(bindsOr, condition)}
	p.expect(")")
	return e
}

func (p *parser) primary() *Expr {
	switch t := p.peek(); {
	case t.kind == tokenString:
		return &Expr{Op: Literal, Value: jsondoc.NewString(p.take(t.kind))}
	case t.kind == tokenVariable:
		return &Expr{Op: Variable, Text: p.take(t.kind)}
	case t.kind == tokenWord && constants[t.text] != "":
		return &Expr{Op: Literal, Value: constants[p.take(t.kind)]}
	case t.kind == tokenNumber:
		n, err := number(p.take(t.kind))
		p.fail(err)
		if err == nil {
			return &Expr{Op: Literal, Value: n}
		}
	case p.accept("@"):
		p.place(p.filters > 0, "@ is not allowed in root expressions")
		return &Expr{Op: Current}
	case p.accept("last"):
		p.place(p.subscripts > 0, "LAST is allowed only in array subscripts")
		return &Expr{Op: Last}
	case p.accept("("):
		p.bracketed = p.operation(bindsOr)
		p.expect(")")
		return p.bracketed
	}
	p.expect("$")
	return &Expr{Op: Root}
}

func (p *parser) place(allowed bool, message string) {
	if !allowed && p.misplaced == nil {
		p.misplaced = pgerr.New(pgerrcode.SyntaxError, "%s", message)
	}
}

// accessor returns nil if none comes next.
func (p *parser) accessor() *Expr {
	switch {
	case p.accept("?"):
		p.filters++
		defer func() { p.filters-- }()
		return p.applied(Filter, true)
	case p.accept("["):
		return p.elements()
	case !p.accept("."):
		return nil
	case p.accept("*"):
		return &Expr{Op: AnyMember}
	case p.accept("**"):
		return p.descendants()
	case p.peek().kind == tokenString:
		return &Expr{Op: Member, Text: p.take(tokenString)}
	}
	name := p.take(tokenWord)
	if !slices.Contains(methods, strings.ToLower(name)) || !p.accept("(") {
		return &Expr{Op: Member, Text: name}
	}
	e := &Expr{Op: Method, Text: strings.ToLower(name)}
	if e.Text == "datetime" && p.peek().kind == tokenString {
		e.Left = p.primary()
	}
	p.expect(")")
	return e
}

func (p *parser) elements() *Expr {
	defer p.expect("]")
	if p.accept("*") {
		return &Expr{Op: AnyElement}
	}
	e := &Expr{Op: Elements}
	p.subscripts++
	for more := true; more; more = p.accept(",") {
		s := Expr{Left: p.operand(bindsSum, false)}
		if p.accept("to") {
			s.Right = p.operand(bindsSum, false)
		}
		e.Subscripts = append(e.Subscripts, s)
	}
	p.subscripts--
	return e
}

func (p *parser) descendants() *Expr {
	e := &Expr{Op: Descendants, MaxLevel: LastLevel}
	if p.accept("{") {
		e.MinLevel = p.level()
		e.MaxLevel = e.MinLevel
		if p.accept("to") {
			e.MaxLevel = p.level()
		}
		p.expect("}")
	}
	return e
}

func (p *parser) level() int64 {
	if p.accept("last") {
		return LastLevel
	}
	n, err := strconv.ParseInt(p.peek().text, 0, 32)
	p.require(err == nil)
	p.take(tokenNumber)
	return n
}
