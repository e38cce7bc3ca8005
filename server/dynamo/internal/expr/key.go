package expr

import (
	"slices"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

// KeyTest is a key condition's test of one attribute.
type KeyTest struct {
	Attribute string
	// Operator is one of =, <, <=, >, >=, BETWEEN and begins_with.
	Operator string
	Values   []attr.Value
}

// Holds reports whether a key passes the test.
func (k KeyTest) Holds(key attr.Item) bool {
	v := key.Get(k.Attribute)
	if k.Operator == "BETWEEN" {
		return relates(">=", v, k.Values[0]) && relates("<=", v, k.Values[1])
	}
	return relates(k.Operator, v, k.Values[0])
}

// KeyCondition parses a KeyConditionExpression into tests of different attributes.
func (s *Scope) KeyCondition(text *string) (tests []KeyTest) {
	if root := parse(s, "KeyConditionExpression", text, (*parser).condition); root != nil {
		if err := root.keyTests(&tests); err != nil {
			s.fail(err)
		}
	}
	return tests
}

var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (n *node) keyTests(tests *[]KeyTest) error {
	const invalid = "Invalid condition in KeyConditionExpression: "
	switch {
	case n.op == "AND":
		if err := n.args[0].keyTests(tests); err != nil {
			return err
		}
		return n.args[1].keyTests(tests)
	case mirrored[n.op] == "" && n.op != "BETWEEN" && n.op != "begins_with":
		return fault.Invalid("Invalid operator used in KeyConditionExpression: %s", n.op)
	}
	test := KeyTest{Operator: n.op}
	for _, arg := range n.args {
		switch {
		case arg.op != "":
			return fault.Invalid("KeyConditionExpressions cannot contain nested operations")
		case arg.path == nil:
			test.Values = append(test.Values, arg.value)
		case test.Attribute != "":
			return fault.Invalid(invalid + "Multiple attribute names used in one condition")
		case arg.path.Nested():
			return fault.Invalid("KeyConditionExpressions cannot have conditions on nested attributes")
		default:
			test.Attribute = arg.path.Attribute()
		}
	}
	if n.args[0].path == nil {
		test.Operator = mirrored[n.op]
	}
	switch {
	case test.Operator == "":
		return fault.Invalid(invalid+"%s operator must have the key attribute as its first operand", n.op)
	case test.Attribute == "":
		return fault.Invalid(invalid + "No key attribute specified")
	case slices.ContainsFunc(*tests, func(other KeyTest) bool { return other.Attribute == test.Attribute }):
		return fault.Invalid("Invalid KeyConditionExpression: KeyConditionExpressions must only contain one condition per key")
	}
	*tests = append(*tests, test)
	return nil
}
