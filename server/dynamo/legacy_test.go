package dynamo_test

import (
	"testing"

	"github.com/dsql-local/dsql-local/server/dynamo"
)

func TestLegacyReads(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p s"), keys("p/s"))
	r.put("p: {S: 'a'}, s: {S: 'x'}, 'n.n': {N: '1'}, size: {SS: ['big']}", "p: {S: 'a'}, s: {S: 'y'}, 'n.n': {N: '2'}", "p: {S: 'a'}, s: {S: 'z'}")
	test := func(name, operator, values string) string {
		return "'" + name + "': {ComparisonOperator: '" + operator + "', AttributeValueList: [" + values + "]}"
	}
	partition := test("p", "EQ", "{S: 'a'}")
	for filter, want := range map[string]string{
		test("n.n", "NE", "{N: '1'}"):                "y z",
		test("n.n", "LE", "{N: '1'}"):                "x",
		test("n.n", "IN", "{N: '2'}, {N: '3'}"):      "y",
		test("n.n", "BETWEEN", "{N: '1'}, {N: '2'}"): "x y",
		test("n.n", "NULL", ""):                      "z",
		test("size", "NOT_CONTAINS", "{S: 'big'}"):   "y z",

		test("n.n", "NULL", "") + ", " + test("size", "NOT_NULL", ""): "x z",
	} {
		for operation, members := range map[string]string{"Scan": "ScanFilter", "Query": "KeyConditions: {" + partition + "}, QueryFilter"} {
			items := r.pages(operation, "TableName: 'tab', ConditionalOperator: 'OR', "+members+": {"+filter+"}")
			if got := column(items, "s.S"); got != want {
				t.Errorf("%s with %s found %q, want %q", operation, filter, got, want)
			}
		}
	}
	r.has(r.do("Query", "%s", on("AttributesToGet: ['n.n'], KeyConditions: {"+partition+", "+test("s", "BEGINS_WITH", "{S: 'y'}")+"}")),
		"Items", "[{'n.n': {N: '2'}}]")
	r.has(r.do("BatchGetItem", "{RequestItems: {tab: {AttributesToGet: ['s'], Keys: [{p: {S: 'a'}, s: {S: 'x'}}]}}}"), "Responses.tab", "[{s: {S: 'x'}}]")

	r.refuses("Query", on("KeyConditions: {}"), "Query condition missed key schema element: p")
	r.refuses("Query", on("KeyConditions: {"+test("p", "NE", "{S: 'a'}")+"}"), "Attempted conditional constraint is not an indexable operation")
	r.refuses("Scan", on("ScanFilter: {"+test("p", "EQ", "")+"}"), invalid+"Invalid number of argument(s) for the EQ ComparisonOperator")
	r.refuses("Scan", on("ScanFilter: {"+test("p", "LT", "{SS: ['a']}")+"}"), invalid+"ComparisonOperator LT is not valid for SS AttributeValue type")
	r.refuses("Scan", on("ScanFilter: {p: null}"), "1 validation error detected: Value null at 'scanFilter.p.member.comparisonOperator'...")
	r.refuses("Scan", on("AttributesToGet: ['a', 'a']"), invalid+"Duplicate value in attribute name: a")
	r.refuses("Scan", on("AttributesToGet: []"), "1 validation error detected: Value '[]' at 'attributesToGet'...")
	r.refuses("Scan", on("AttributesToGet: ['']"), invalid+"Empty attribute name")
}

func TestLegacyWrites(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p"), keys("p"))
	r.put("p: {S: 'a'}, n: {N: '1'}, gone: {N: '1'}, set: {SS: ['x', 'y']}, list: {L: [{N: '1'}]}")
	updated := r.do("UpdateItem", "%s", on(keyA, "ReturnValues: 'ALL_NEW', Expected: {n: {Value: {N: '1'}}, other: {Exists: false}}",
		"AttributeUpdates: {n: {Action: 'ADD', Value: {N: '2'}}, gone: {Action: 'DELETE'}, set: {Action: 'DELETE', Value: {SS: ['x']}}, "+
			"list: {Action: 'ADD', Value: {L: [{N: '2'}]}}, 'a.b': {Value: {S: 'new'}}}"))
	r.has(updated, "Attributes", "{p: {S: 'a'}, n: {N: '3'}, set: {SS: ['y']}, list: {L: [{N: '1'}, {N: '2'}]}, 'a.b': {S: 'new'}}")

	r.refuses("DeleteItem", on(keyA, "Expected: {n: {ComparisonOperator: 'GT', Value: {N: '3'}}}"), "ConditionalCheckFailedException: ...")
	r.refuses("DeleteItem", on(keyA, "Expected: {n: {Exists: true}}"), invalid+"Value must be provided when Exists is true for Attribute: n")
	r.refuses("UpdateItem", on(keyA, "AttributeUpdates: {n: {Action: 'ADD', Value: {S: 'x'}}}"), invalid+"ADD action is not supported for the type S")
	r.refuses("DeleteItem", on(keyA, "Expected: {}, ConditionExpression: 'a = b'"), "Can not use both expression and non-expression parameters "+
		"in the same request: Non-expression parameters: {Expected} Expression parameters: {ConditionExpression}")
}
