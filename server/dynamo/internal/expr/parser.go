package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
)

// parser descends recursively, to a depth that the length limit bounds. After a
// syntax error it sees only the end of the text, so every rule unwinds.
type parser struct {
	scope *Scope
	text  string
	// token is text[start:end], and empty at the end. The one before it starts at previous.
	token                string
	previous, start, end int
	operators            int
	// problem is the syntax error, or else the first other fault.
	problem string
	broken  bool
}

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func wordLength(s string) (n int) {
	for n < len(s) && (isLetter(s[n]) || isDigit(s[n]) || s[n] == '_') {
		n++
	}
	return n
}

// scan finds the first token at or after an offset.
func (p *parser) scan(from int) (start, end int) {
	rest := strings.TrimLeft(p.text[from:], " \t\r\n")
	start = len(p.text) - len(rest)
	switch {
	case rest == "":
		return start, start
	case rest[0] == '#' || rest[0] == ':' || isLetter(rest[0]):
		return start, start + 1 + wordLength(rest[1:])
	case isDigit(rest[0]):
		return start, len(p.text) - len(strings.TrimLeft(rest, "0123456789"))
	case strings.HasPrefix(rest, "<=") || strings.HasPrefix(rest, ">=") || strings.HasPrefix(rest, "<>"):
		return start, start + 2
	}
	_, width := utf8.DecodeRuneInString(rest)
	return start, start + width
}

// advance moves on by a token, and returns the one that it leaves.
func (p *parser) advance() string {
	left := p.token
	p.previous = p.start
	p.start, p.end = p.scan(p.end)
	p.token = p.text[p.start:p.end]
	return left
}

// accept passes a symbol, or a keyword in any letter case.
func (p *parser) accept(token string) bool {
	if len(p.token) != len(token) || !strings.EqualFold(p.token, token) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.syntaxError()
	}
}

func (p *parser) syntaxError() {
	if p.broken {
		return
	}
	token := p.token
	if token == "" {
		token = "<EOF>"
	}
	_, after := p.scan(p.end)
	p.problem = fmt.Sprintf(`Syntax error; token: "%s", near: "%s"`, token, strings.TrimSpace(p.text[p.previous:after]))
	p.broken, p.token, p.end = true, "", len(p.text)
}

// refuse notes a fault after which parsing can go on.
func (p *parser) refuse(format string, args ...any) {
	if p.problem == "" {
		p.problem = fmt.Sprintf(format, args...)
	}
}

func (p *parser) countOperator() {
	p.operators++
	if p.operators > maxOperators {
		p.refuse("The expression contains too many operators; operator count: %d", p.operators)
	}
}

// keywords are part of the grammar, so as a name they are a syntax error.
var keywords = []string{"AND", "OR", "NOT", "IN", "BETWEEN", "SET", "ADD", "DELETE"}

func (p *parser) atWord() bool {
	return p.token != "" && isLetter(p.token[0]) &&
		!slices.ContainsFunc(keywords, func(keyword string) bool { return strings.EqualFold(keyword, p.token) })
}

func (p *parser) atPlaceholder(sigil byte) bool { return len(p.token) > 1 && p.token[0] == sigil }

func (p *parser) name() string {
	switch {
	case p.atPlaceholder('#'):
		key := p.advance()
		name, ok := p.scope.names[key]
		if ok {
			p.scope.used[key] = true
		} else {
			p.refuse("An expression attribute name used in the document path is not defined; attribute name: %s", key)
		}
		return name
	case !p.atWord():
		p.syntaxError()
	case reserved()[strings.ToUpper(p.token)]:
		p.refuse("Attribute name is a reserved keyword; reserved keyword: %s", p.token)
	}
	return p.advance()
}

func (p *parser) value() attr.Value {
	if !p.atPlaceholder(':') {
		p.syntaxError()
	}
	key := p.advance()
	value, ok := p.scope.values[key]
	if ok {
		p.scope.used[key] = true
	} else {
		p.refuse("An expression attribute value used in expression is not defined; attribute value: %s", key)
	}
	return value
}

func (p *parser) path() Path {
	path := Path{{name: p.name()}}
	for {
		switch {
		case p.accept("."):
			path = append(path, step{name: p.name()})
		case p.accept("["):
			if p.token == "" || !isDigit(p.token[0]) {
				p.syntaxError()
			}
			digits := p.advance()
			index, err := strconv.ParseInt(digits, 10, 32)
			if err != nil {
				p.refuse("List index is not within the allowable range; index: [%s]", digits)
			}
			path = append(path, step{index: int(index)})
			p.expect("]")
		default:
			if len(path) > attr.MaxDepth {
				p.refuse("The document path has too many nesting levels; nesting levels: %d", len(path))
			}
			return path
		}
	}
}

// node is a path, a value, or an operator or function with its operands.
type node struct {
	// op is a function's name, or an operator in upper case; empty for a leaf.
	op    string
	args  []*node
	path  Path
	value attr.Value
	// enclosed says that the node stands in parentheses.
	enclosed bool
}

// function describes a function's operands and where it may stand.
type function struct {
	operands int
	// onPath says that the first operand must be a path.
	onPath, update bool
}

var functions = map[string]function{
	"attribute_exists":     {operands: 1, onPath: true},
	"attribute_not_exists": {operands: 1, onPath: true},
	"attribute_type":       {operands: 2},
	"begins_with":          {operands: 2},
	"contains":             {operands: 2},
	"size":                 {operands: 1},
	"if_not_exists":        {operands: 2, onPath: true, update: true},
	"list_append":          {operands: 2, update: true},
}

// term parses a path, a value or a call, whose operands the given rule parses.
func (p *parser) term(update bool, operand func() *node) *node {
	if p.atPlaceholder(':') {
		return &node{value: p.value()}
	}
	if start, end := p.scan(p.end); p.text[start:end] != "(" || !p.atWord() {
		return &node{path: p.path()}
	}
	n := &node{op: p.advance()}
	f, known := functions[n.op]
	switch {
	case !known:
		p.refuse("Invalid function name; function: %s", n.op)
	case update && !f.update:
		p.refuse("The function is not allowed in an update expression; function: %s", n.op)
	case !update && f.update:
		p.refuse("The function is not allowed in a condition expression; function: %s", n.op)
	}
	p.countOperator()
	n.args = p.list(operand)
	switch {
	case len(n.args) != f.operands:
		p.refuse("Incorrect number of operands for operator or function; operator or function: %s, number of operands: %d", n.op, len(n.args))
	case f.onPath && n.args[0].path == nil:
		p.refuse("Operator or function requires a document path; operator or function: %s", n.op)
	}
	if p.problem == "" {
		p.checkCall(n)
	}
	return n
}

// list parses operands in parentheses.
func (p *parser) list(operand func() *node) []*node {
	p.expect("(")
	nodes := []*node{operand()}
	for p.accept(",") {
		nodes = append(nodes, operand())
	}
	p.expect(")")
	return nodes
}

// enclose ends the parentheses around a node.
func (p *parser) enclose(n *node) *node {
	p.expect(")")
	if n.enclosed {
		p.refuse("The expression has redundant parentheses;")
	}
	n.enclosed = true
	return n
}

func (p *parser) checkCall(n *node) {
	switch n.op {
	case "list_append":
		p.checkTypes(n.op, n.args, attr.L)
		if n.args[0].op == n.op || n.args[1].op == n.op {
			p.refuse(misplaced, n.op)
		}
	case "begins_with":
		p.checkTypes(n.op, n.args, attr.S, attr.B)
	case "size":
		p.checkTypes(n.op, n.args, attr.S, attr.B, attr.SS, attr.NS, attr.BS, attr.L, attr.M)
	case "attribute_type":
		p.checkTypes(n.op, n.args[1:], attr.S)
		if name := n.args[1].value; name.Exists() && attr.TypeNamed(name.Data) == attr.None {
			p.refuse("Invalid attribute type name found; type: %.100s, valid types: {B,NULL,SS,BOOL,L,BS,N,NS,S,M}", name.Text())
		}
	}
	if !functions[n.op].update {
		p.checkDistinct(n)
	}
}

// checkTypes checks those operands whose types are known without an item.
func (p *parser) checkTypes(op string, operands []*node, allowed ...attr.Type) {
	for _, n := range operands {
		t := n.value.Type
		if n.op == "size" {
			t = attr.N
		}
		if t != attr.None && !slices.Contains(allowed, t) {
			p.refuse("Incorrect operand type for operator or function; operator or function: %s, operand type: %s", op, t)
		}
	}
}

func (p *parser) checkDistinct(n *node) {
	first := n.args[0].path
	if first != nil && slices.ContainsFunc(n.args[1:], func(other *node) bool { return slices.Equal(first, other.path) }) {
		p.refuse("The first operand must be distinct from the remaining operands for this operator or function; operator: %s, first operand: %s", n.op, first)
	}
}
