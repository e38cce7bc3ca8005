package expr

import (
	"maps"
	"slices"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

// The legacy parameters are older than expressions. This file translates each
// into the tree that its expression would have been parsed into. Their names are
// always whole attributes, never paths. As after parsing, errors are in the scope.

func (s *Scope) attribute(name string) Path {
	if name == "" {
		s.fail(fault.Parameter("Empty attribute name"))
	} else if len(name) > attr.MaxNameSize {
		s.fail(attr.NameTooLong())
	}
	return Path{{name: name}}
}

// AttributesToGet translates the parameter of that name.
func (s *Scope) AttributesToGet(names []string) *Projection {
	var r check.Request
	if !r.Length("attributesToGet", "[]", min(len(names), 1), 1, 1) {
		s.fail(r.Err())
	}
	projection := new(Projection)
	for _, name := range names {
		var p parser
		projection.add(&p, s.attribute(name))
		if p.problem != "" {
			s.fail(fault.Parameter("Duplicate value in attribute name: %.255s", name))
		}
	}
	return projection
}

// Comparison is a test of one attribute in KeyConditions, QueryFilter or ScanFilter.
type Comparison struct {
	ComparisonOperator string
	AttributeValueList check.List[attr.Value]
}

// comparisonOperator says what a ComparisonOperator is in an expression.
type comparisonOperator struct {
	op      string
	negated bool
	// values is the length of the AttributeValueList, or oneOrMore.
	values int
	// types are those that the values may have. Nil allows all.
	types []attr.Type
}

const oneOrMore = -1

var (
	orderedTypes = []attr.Type{attr.S, attr.N, attr.B}
	scalarTypes  = []attr.Type{attr.S, attr.N, attr.B, attr.Bool, attr.Null}

	comparisonOperators = map[string]comparisonOperator{
		"EQ":           {op: "=", values: 1},
		"NE":           {op: "<>", values: 1},
		"LT":           {op: "<", values: 1, types: orderedTypes},
		"LE":           {op: "<=", values: 1, types: orderedTypes},
		"GT":           {op: ">", values: 1, types: orderedTypes},
		"GE":           {op: ">=", values: 1, types: orderedTypes},
		"BETWEEN":      {op: "BETWEEN", values: 2, types: orderedTypes},
		"IN":           {op: "IN", values: oneOrMore, types: orderedTypes},
		"BEGINS_WITH":  {op: "begins_with", values: 1, types: []attr.Type{attr.S, attr.B}},
		"CONTAINS":     {op: "contains", values: 1, types: scalarTypes},
		"NOT_CONTAINS": {op: "contains", negated: true, values: 1, types: scalarTypes},
		"NULL":         {op: "attribute_not_exists"},
		"NOT_NULL":     {op: "attribute_exists"},
	}
)

// operator checks a comparison, which stands at path in its request.
func (c Comparison) operator(path string) (comparisonOperator, error) {
	o, known := comparisonOperators[c.ComparisonOperator]
	if !known {
		var r check.Request
		r.Present(path+".member.comparisonOperator", c.ComparisonOperator != "")
		r.Enum(path+".member.comparisonOperator", c.ComparisonOperator, slices.Sorted(maps.Keys(comparisonOperators))...)
		return o, r.Err()
	}
	values := c.AttributeValueList
	if len(values) != o.values && (o.values != oneOrMore || len(values) == 0) {
		return o, fault.Parameter("Invalid number of argument(s) for the %s ComparisonOperator", c.ComparisonOperator)
	}
	for _, v := range values {
		if o.types != nil && !slices.Contains(o.types, v.Type) {
			return o, fault.Parameter("ComparisonOperator %s is not valid for %s AttributeValue type", c.ComparisonOperator, v.Type)
		}
		if v.Type != values[0].Type {
			return o, fault.Parameter("AttributeValues inside AttributeValueList must be of same type")
		}
	}
	if o.op == "BETWEEN" && attr.Compare(values[0], values[1]) > 0 {
		return o, fault.Invalid("The BETWEEN condition was provided a range where the lower bound is greater than the upper bound")
	}
	return o, nil
}

func (s *Scope) comparisons(parameter string, comparisons map[string]Comparison) (tests []*node) {
	for _, name := range slices.Sorted(maps.Keys(comparisons)) {
		c := comparisons[name]
		o, err := c.operator(parameter + "." + name)
		if err != nil {
			s.fail(err)
			return nil
		}
		test := &node{op: o.op, args: []*node{{path: s.attribute(name)}}}
		for _, v := range c.AttributeValueList {
			test.args = append(test.args, &node{value: v})
		}
		if o.negated {
			test = &node{op: "NOT", args: []*node{test}}
		}
		tests = append(tests, test)
	}
	return tests
}

// join makes a balanced tree, as nothing but a request's size limits the tests.
func join(op string, tests []*node) *node {
	switch half := len(tests) / 2; len(tests) {
	case 0:
		return nil
	case 1:
		return tests[0]
	default:
		return &node{op: op, args: []*node{join(op, tests[:half]), join(op, tests[half:])}}
	}
}

// Comparisons translates a QueryFilter or ScanFilter, with its ConditionalOperator.
func (s *Scope) Comparisons(parameter string, comparisons map[string]Comparison, conditionalOperator string) *Condition {
	op := "AND"
	if conditionalOperator == "OR" {
		op = "OR"
	}
	return (*Condition)(join(op, s.comparisons(parameter, comparisons)))
}

// KeyConditions translates the parameter of that name.
func (s *Scope) KeyConditions(comparisons map[string]Comparison) (tests []KeyTest) {
	for _, n := range s.comparisons("keyConditions", comparisons) {
		var one []KeyTest
		if err := n.keyTests(&one); err != nil {
			s.fail(fault.Invalid("Attempted conditional constraint is not an indexable operation"))
		}
		tests = append(tests, one...)
	}
	return tests
}

// Expectation is a test of one attribute in Expected: a Comparison, or its still
// older form of Value and Exists.
type Expectation struct {
	Comparison
	Value  *attr.Value
	Exists *bool
}

// comparison returns the expectation in the newer form, or what is wrong with it.
func (e Expectation) comparison() (c Comparison, problem string) {
	c = e.Comparison
	if e.Value != nil {
		c.AttributeValueList = []attr.Value{*e.Value}
	}
	absent := e.Exists != nil && !*e.Exists
	switch {
	case e.Value != nil && e.AttributeValueList != nil:
		problem = "Value and AttributeValueList cannot be used together"
	case e.ComparisonOperator != "" && e.Exists != nil:
		problem = "Exists and ComparisonOperator cannot be used together"
	case e.ComparisonOperator != "":
	case e.AttributeValueList != nil:
		problem = "AttributeValueList can only be used with a ComparisonOperator"
	case absent && e.Value != nil:
		problem = "Value cannot be used when Exists is false"
	case absent:
		c.ComparisonOperator = "NULL"
	case e.Value != nil:
		c.ComparisonOperator = "EQ"
	case e.Exists == nil:
		problem = "Value must be provided when Exists is null"
	default:
		problem = "Value must be provided when Exists is true"
	}
	return c, problem
}

// Expected translates the parameter of that name, with its ConditionalOperator.
func (s *Scope) Expected(expected map[string]Expectation, conditionalOperator string) *Condition {
	comparisons := make(map[string]Comparison, len(expected))
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		c, problem := expected[name].comparison()
		if problem != "" {
			s.fail(fault.Parameter("%s for Attribute: %.255s", problem, name))
		}
		comparisons[name] = c
	}
	return s.Comparisons("expected", comparisons, conditionalOperator)
}

// AttributeUpdate is a change of one attribute in AttributeUpdates.
type AttributeUpdate struct {
	Action string
	Value  *attr.Value
}

func (u AttributeUpdate) action(path Path) (*action, error) {
	var r check.Request
	r.Enum("attributeUpdates."+path.Attribute()+".member.action", u.Action, "ADD", "PUT", "DELETE")
	switch {
	case r.Err() != nil:
		return nil, r.Err()
	case u.Value == nil && u.Action == "DELETE":
		return &action{verb: "REMOVE"}, nil
	case u.Value == nil:
		return nil, fault.Parameter("Only DELETE action is allowed when no attribute value is specified")
	}
	operand := &node{value: *u.Value}
	switch t := u.Value.Type; {
	case u.Action == "" || u.Action == "PUT":
		return &action{verb: "SET", operand: operand}, nil
	case t.Member() != attr.None || u.Action == "ADD" && t == attr.N:
		return &action{verb: u.Action, operand: operand}, nil
	case u.Action == "DELETE":
		return nil, fault.Parameter("DELETE action with value is not supported for the type %s", t)
	case t == attr.L: // unlike an expression's ADD, this one appends to a list
		old := &node{op: "if_not_exists", args: []*node{{path: path}, {value: attr.Value{Type: attr.L}}}}
		return &action{verb: "SET", operand: &node{op: "list_append", args: []*node{old, operand}}}, nil
	default:
		return nil, fault.Parameter("ADD action is not supported for the type %s", t)
	}
}

// AttributeUpdates translates the parameter of that name.
func (s *Scope) AttributeUpdates(updates map[string]AttributeUpdate) *Update {
	u := new(Update)
	for _, name := range slices.Sorted(maps.Keys(updates)) {
		path := s.attribute(name)
		a, err := updates[name].action(path)
		if err != nil {
			s.fail(err)
			break
		}
		u.add(new(parser), path, a) // the names differ, so no paths overlap
	}
	return u
}
