package expr

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
)

// Condition is a test of an item. A nil Condition holds for all.
type Condition node

// Condition parses a ConditionExpression. It returns nil for none.
func (s *Scope) Condition(text *string) *Condition {
	return (*Condition)(parse(s, "ConditionExpression", text, (*parser).condition))
}

// Filter parses a FilterExpression. It returns nil for none.
func (s *Scope) Filter(text *string) *Condition {
	return (*Condition)(parse(s, "FilterExpression", text, (*parser).condition))
}

// One set of rules parses conditions and operands alike, as a parenthesis may
// open either. asCondition and asOperand then check each where it is used.
func (p *parser) condition() *node { return p.asCondition(p.disjunction()) }

func (p *parser) disjunction() *node { return p.chain("OR", p.conjunction) }
func (p *parser) conjunction() *node { return p.chain("AND", p.negation) }

func (p *parser) chain(op string, operand func() *node) *node {
	n := operand()
	for strings.EqualFold(p.token, op) {
		left := p.asCondition(n)
		p.advance()
		p.countOperator()
		n = &node{op: op, args: []*node{left, p.asCondition(operand())}}
	}
	return n
}

func (p *parser) negation() *node {
	if !p.accept("NOT") {
		return p.comparison()
	}
	p.countOperator()
	return &node{op: "NOT", args: []*node{p.asCondition(p.negation())}}
}

func (p *parser) comparison() *node {
	first := p.primary()
	n := &node{op: strings.ToUpper(p.token)}
	if !slices.Contains([]string{"=", "<>", "<", "<=", ">", ">=", "BETWEEN", "IN"}, n.op) {
		return first
	}
	n.args = []*node{p.asOperand(first)}
	p.advance()
	p.countOperator()
	switch n.op {
	case "IN":
		n.args = append(n.args, p.list(p.operand)...)
		if len(n.args)-1 > maxInOperands {
			p.refuse("The IN operator is provided with too many operands; number of operands: %d", len(n.args)-1)
		}
	case "=", "<>":
		n.args = append(n.args, p.operand())
	default:
		n.args = append(n.args, p.operand())
		if n.op == "BETWEEN" {
			p.expect("AND")
			n.args = append(n.args, p.operand())
		}
		p.checkTypes(n.op, n.args, attr.S, attr.N, attr.B)
	}
	p.checkDistinct(n)
	if n.op == "BETWEEN" && p.problem == "" {
		p.checkBounds(n.args[1].value, n.args[2].value)
	}
	return n
}

func (p *parser) checkBounds(low, high attr.Value) {
	var need string
	switch {
	case !low.Exists() || !high.Exists():
		return
	case low.Type != high.Type:
		need = "same data type for lower and upper bounds"
	case attr.Compare(low, high) > 0:
		need = "upper bound to be greater than or equal to lower bound"
	default:
		return
	}
	p.refuse("The BETWEEN operator requires %s; lower bound operand: AttributeValue: {%s:%s}, upper bound operand: AttributeValue: {%s:%s}",
		need, low.Type, low.Text(), high.Type, high.Text())
}

func (p *parser) primary() *node {
	if p.accept("(") {
		return p.enclose(p.disjunction())
	}
	return p.term(false, p.operand)
}

func (p *parser) operand() *node { return p.asOperand(p.primary()) }

const misplaced = "The function is not allowed to be used this way in an expression; function: %s"

func (p *parser) asOperand(n *node) *node {
	if _, isFunction := functions[n.op]; isFunction && n.op != "size" {
		p.refuse(misplaced, n.op)
	} else if !isFunction && n.op != "" && p.problem == "" {
		p.syntaxError()
	}
	return n
}

func (p *parser) asCondition(n *node) *node {
	switch n.op {
	case "":
		p.syntaxError()
	case "size":
		p.refuse(misplaced, n.op)
	}
	return n
}

// Paths returns the paths that the condition reads, as they were written.
func (c *Condition) Paths() []Path {
	if c == nil {
		return nil
	}
	return (*node)(c).appendPaths(nil)
}

func (n *node) appendPaths(paths []Path) []Path {
	if n.path != nil {
		return append(paths, n.path)
	}
	for _, arg := range n.args {
		paths = arg.appendPaths(paths)
	}
	return paths
}

// Holds reports whether an item, which may be none, meets the condition.
func (c *Condition) Holds(item attr.Item) bool { return c == nil || (*node)(c).holds(item) }

func (n *node) holds(item attr.Item) bool {
	switch n.op {
	case "AND":
		return n.args[0].holds(item) && n.args[1].holds(item)
	case "OR":
		return n.args[0].holds(item) || n.args[1].holds(item)
	case "NOT":
		return !n.args[0].holds(item)
	}
	first := n.args[0].read(item)
	switch n.op {
	case "attribute_exists":
		return first.Exists()
	case "attribute_not_exists":
		return !first.Exists()
	case "IN":
		return slices.ContainsFunc(n.args[1:], func(other *node) bool { return relates("=", first, other.read(item)) })
	case "BETWEEN":
		return relates(">=", first, n.args[1].read(item)) && relates("<=", first, n.args[2].read(item))
	}
	return relates(n.op, first, n.args[1].read(item))
}

// relates applies a test of two values. Only <> holds for one that is missing,
// or for types that do not suit.
func relates(op string, a, b attr.Value) bool {
	texts := a.Type == b.Type && (a.Type == attr.S || a.Type == attr.B)
	switch op {
	case "=":
		return a.Exists() && a == b
	case "<>":
		return !a.Exists() || a != b
	case "attribute_type":
		return a.Exists() && b.Type == attr.S && a.Type.String() == b.Data
	case "begins_with":
		return texts && strings.HasPrefix(a.Data, b.Data)
	case "contains":
		if a.Type == attr.L || a.Type.Member() != attr.None {
			for element := range a.Elements {
				if element == b {
					return true
				}
			}
		}
		return texts && strings.Contains(a.Data, b.Data)
	}
	if a.Type != b.Type || !a.Type.Ordered() {
		return false
	}
	order := attr.Compare(a, b)
	return order < 0 && op[0] == '<' || order > 0 && op[0] == '>' || order == 0 && len(op) == 2
}

// read returns a condition's operand.
func (n *node) read(item attr.Item) attr.Value {
	switch {
	case n.path != nil:
		return n.path.in(item)
	case n.op == "":
		return n.value
	}
	size := 0
	switch v := n.args[0].read(item); v.Type {
	case attr.None, attr.N, attr.Bool, attr.Null:
		return attr.Value{}
	case attr.S:
		for _, r := range v.Data {
			size += utf16.RuneLen(r)
		}
	case attr.B:
		size = len(v.Data)
	case attr.M:
		size = attr.Item(v.Data).Len()
	default:
		for range v.Elements {
			size++
		}
	}
	return attr.Value{Type: attr.N, Data: strconv.Itoa(size)}
}
