package dynamo_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/server/dynamo"
)

// TestKeyConditions tries each operator with each of some ascending values, in
// both directions and by small pages, on a table and on an index with ties.
func TestKeyConditions(t *testing.T) {
	for kind, values := range map[string][]string{
		"N": {"-1000", "-10.5", "-10", "-0.001", "0", "0.001", "2", "10", "10.5"},
		"S": {"A", "a", `a\u0000`, `a\u0000b`, `a\u0001`, "ab", "é", "\uffee", "😀"},
		"B": {"AA==", "AAA=", "AAE=", "AP8=", "AQ==", "/w==", "/wA=", "//8="},
	} {
		t.Run(kind, func(t *testing.T) {
			r := serve(t, dynamo.Options{})
			r.create(onDemand, defs("g p s:"+kind), keys("p/s"), global(index("idx", "g/s", "ALL")))
			value := func(i int) string { return "{" + kind + ": '" + values[i] + "'}" }
			for i := range values {
				for _, p := range []string{"a", "aa"} {
					r.put(fmt.Sprintf("g: {S: 'a'}, p: {S: '%s'}, s: %s, i: {N: '%d'}", p, value(i), i))
				}
			}
			for v := range values {
				for condition, holds := range map[string]func(int) bool{
					"s = :v": func(i int) bool { return i == v }, "s < :v": func(i int) bool { return i < v },
					"s <= :v": func(i int) bool { return i <= v }, ":v < s": func(i int) bool { return i > v },
					"s >= :v": func(i int) bool { return i >= v }, "s between :v and :v": func(i int) bool { return i == v },
				} {
					var once, twice []string
					for i := range values {
						if n := fmt.Sprint(i); holds(i) {
							once, twice = append(once, n), append(twice, n, n)
						}
					}
					slices.Reverse(twice)
					members := "TableName: 'tab', Limit: 3, ExpressionAttributeValues: {':p': {S: 'a'}, ':v': " + value(v) + "}, KeyConditionExpression: '" + condition
					r.has(column(r.pages("Query", members+" AND p = :p'"), "i.N"), "", text(strings.Join(once, " ")))
					r.has(column(r.pages("Query", members+" AND g = :p', IndexName: 'idx', ScanIndexForward: false"), "i.N"), "", text(strings.Join(twice, " ")))
				}
			}
			for v, want := range map[string]map[int]string{"S": {1: "1 2 3 4 5", 2: "2 3"}, "B": {0: "0 1 2 3", 5: "5 6 7"}}[kind] {
				r.has(column(r.pages("Query", "TableName: 'tab', KeyConditionExpression: 'p = :p AND begins_with(s, :v)', "+
					"ExpressionAttributeValues: {':p': {S: 'a'}, ':v': "+value(v)+"}"), "i.N"), "", text(want))
			}
		})
	}
}

func TestKeysOfSeveralAttributes(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p a b c d"), keys("p"), global(index("idx", "a b/c d", "ALL")))
	for _, p := range []string{"1111", "1112", "1121", "1211"} {
		r.put(fmt.Sprintf("p: {S: '%s'}, a: {S: '%c'}, b: {S: '%c'}, c: {S: '%c'}, d: {S: '%c'}", p, p[0], p[1], p[2], p[3]))
	}
	query := func(condition string) string {
		return "TableName: 'tab', IndexName: 'idx', Limit: 1, ExpressionAttributeValues: {':v': {S: '1'}}, KeyConditionExpression: '" + condition + "'"
	}
	r.has(column(r.pages("Query", query("b = :v AND a = :v")), "p.S"), "", "'1111 1112 1121'")
	r.has(column(r.pages("Query", query("a = :v AND b = :v AND c = :v AND d > :v")), "p.S"), "", "'1112'")
	r.refuses("Query", "{"+query("a = :v")+"}", "Query condition missed key schema element: b")
	r.refuses("Query", "{"+query("a = :v AND b = :v AND d = :v")+"}", "Query condition missed key schema element: c")
	r.refuses("Query", "{"+query("a = :v AND b = :v AND c > :v AND d = :v")+"}", "Query key condition not supported")
}

func TestSegmentsCoverATable(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p:N"), keys("p"))
	for i := range 60 {
		r.put(fmt.Sprintf("p: {N: '%d'}", i))
	}
	var all []any
	for segment := range 3 {
		items := r.pages("Scan", fmt.Sprintf("TableName: 'tab', Limit: 7, TotalSegments: 3, Segment: %d", segment))
		if all = append(all, items...); len(items) < 10 {
			t.Errorf("segment %d has only %d items", segment, len(items))
		}
	}
	r.has(all, "", text(r.pages("Scan", "TableName: 'tab'")))
	r.refuses("Scan", on("TotalSegments: 3, Segment: 2, ExclusiveStartKey: "+text(all[0])), "The provided starting key is invalid: Invalid ExclusiveStartKey...")
}

func TestReadRefusals(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p s k"), keys("p/s"), local(index("near", "p/k", "KEYS_ONLY")), global(index("far", "p/k", "KEYS_ONLY")))
	r.put("p: {S: 'a'}, s: {S: 's'}, k: {S: 'k'}, u: {S: 'u'}")
	const near, far = "IndexName: 'near'", "IndexName: 'far'"
	where := func(condition string) string {
		return "KeyConditionExpression: '" + condition + "', ExpressionAttributeValues: {':p': {S: 'a'}}"
	}
	start := func(p, s string) string { return "ExclusiveStartKey: {p: {S: '" + p + "'}, s: {S: '" + s + "'}}" }
	for _, c := range [][2]string{
		{on(partitionA, "IndexName: 'none'"), "The table does not have the specified index: none"},
		{on(partitionA, far, "ConsistentRead: true"), "Consistent reads are not supported on global secondary indexes"},
		{on(partitionA, far, "Select: 'ALL_ATTRIBUTES'"), invalid + "Select type ALL_ATTRIBUTES is not supported for global secondary index far because its projection type is not ALL"},
		{on(partitionA, far, "ProjectionExpression: 'u, s, v.a, v.b'"), invalid + "Global secondary index far does not project [u, v]"},
		{on(partitionA, near, "FilterExpression: 'u = :p'"), invalid + "Secondary index near does not project one or more filter attributes: [u]"},
		{on(partitionA, "FilterExpression: 's = :p'"), "Filter Expression can only contain non-primary key attributes: Primary key attribute: s"},
		{on(partitionA, "Select: 'ALL_PROJECTED_ATTRIBUTES'"), "ALL_PROJECTED_ATTRIBUTES can be used only when Querying using an IndexName"},
		{on(partitionA, "Select: 'COUNT', ProjectionExpression: 'p'"), "Cannot specify the ProjectionExpression when choosing to get only the Count"},
		{on(where("s = :p")), "Query condition missed key schema element: p"},
		{on(where("p = :p AND k = :p")), "Query condition missed key schema element: s"},
		{on(where("p > :p")), "Query key condition not supported"},
		{on(where("p = :p OR s = :p")), "Invalid operator used in KeyConditionExpression: OR"},
		{on(strings.Replace(partitionA, "S: 'a'", "N: '1'", 1)), invalid + "Condition parameter type does not match schema type"},
		{on(partitionA, near, start("a", "s")), "The provided starting key is invalid"},
		{on(partitionA, start("b", "s")), "The provided starting key is outside query boundaries based on provided conditions"},
		{on(where("p = :p AND s > :p"), start("a", "a")), "The provided starting key does not match the range key predicate"},
		{on(where("p = :p AND s > :p"), start("b", "s")), "The query can return at most one row and cannot be restarted"},
	} {
		r.refuses("Query", c[0], c[1])
	}
	r.has(r.do("Query", "%s", on(where("p = :p AND s >= :p"), start("a", "a"))), "Count", "1")
	r.has(r.do("Query", "%s", on(partitionA, far, "FilterExpression: 's > :p', Limit: 1")), "LastEvaluatedKey", "{p: {S: 'a'}, s: {S: 's'}, k: {S: 'k'}}")
	r.has(r.do("Scan", "%s", on(far, "FilterExpression: 'attribute_exists(u)'")), "", "{Items: [], Count: 0, ScannedCount: 1}")
	r.has(r.do("Scan", "%s", on(near, "FilterExpression: 'attribute_exists(u)'")), "Count", "0")
	r.has(r.do("Scan", "%s", on(near, "FilterExpression: 'attribute_exists(u)', Select: 'ALL_ATTRIBUTES'")), "Count", "1")
}
