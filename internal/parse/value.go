package parse

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// plainValue reads a decimal number, a string without escapes, a parameter, TRUE,
// FALSE, NULL or DEFAULT. It returns nil if none of them comes next.
func (r *insertReader) plainValue() *pg.Node {
	location, rest := int32(r.start), r.text[r.start:]
	switch {
	case r.token == "":
		return nil
	case r.token[0] == '\'':
		text, _ := Literal{Token: r.token}.Text()
		r.advance()
		return stringNode(text, location)
	case isDigit(rest[0]) || len(rest) > 1 && rest[0] == '-' && isDigit(rest[1]):
		n := 1 + spanOf(rest[1:], isDigit)
		if strings.HasPrefix(rest[n:], ".") {
			n += 1 + spanOf(rest[n+1:], isDigit)
		}
		r.skipBytes(n)
		return numberNode(rest[:n], location)
	case r.token == "$":
		digits := rest[1:][:spanOf(rest[1:], isDigit)]
		number, err := strconv.ParseInt(digits, 10, 32)
		if err != nil {
			return nil
		}
		r.skipBytes(1 + len(digits))
		return pg.MakeParamRefNode(int32(number), location)
	case r.skip("NULL"):
		return &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true, Location: location}}}
	case r.skip("TRUE"):
		return booleanNode(true, location)
	case r.skip("FALSE"):
		return booleanNode(false, location)
	case r.skip("DEFAULT"):
		return &pg.Node{Node: &pg.Node_SetToDefault{SetToDefault: &pg.SetToDefault{Location: location}}}
	}
	return nil
}

// skipBytes moves past so many bytes from the start of the current token.
func (r *insertReader) skipBytes(n int) {
	r.pos = r.start + n
	r.advance()
}

// constant is the five structs of a constant's tree, in one allocation.
type constant[Wrapper, Value any] struct {
	node    pg.Node
	kind    pg.Node_AConst
	body    pg.A_Const
	wrapper Wrapper
	value   Value
}

func (c *constant[_, _]) at(location int32) *pg.Node {
	c.node.Node, c.kind.AConst, c.body.Location = &c.kind, &c.body, location
	return &c.node
}

func stringNode(text string, location int32) *pg.Node {
	c := new(constant[pg.A_Const_Sval, pg.String])
	c.body.Val, c.wrapper.Sval, c.value.Sval = &c.wrapper, &c.value, text
	return c.at(location)
}

func booleanNode(value bool, location int32) *pg.Node {
	c := new(constant[pg.A_Const_Boolval, pg.Boolean])
	c.body.Val, c.wrapper.Boolval, c.value.Boolval = &c.wrapper, &c.value, value
	return c.at(location)
}

// numberNode leaves a number as text unless, without its sign, it fits in 31 bits.
func numberNode(text string, location int32) *pg.Node {
	digits, negative := strings.CutPrefix(text, "-")
	if len(strings.TrimLeft(digits, "0")) <= len("2147483647") && !strings.Contains(digits, ".") {
		if n, err := strconv.ParseInt(digits, 10, 32); err == nil {
			if negative {
				n = -n
			}
			c := new(constant[pg.A_Const_Ival, pg.Integer])
			c.body.Val, c.wrapper.Ival, c.value.Ival = &c.wrapper, &c.value, int32(n)
			return c.at(location)
		}
	}
	c := new(constant[pg.A_Const_Fval, pg.Float])
	c.body.Val, c.wrapper.Fval, c.value.Fval = &c.wrapper, &c.value, text
	return c.at(location)
}
