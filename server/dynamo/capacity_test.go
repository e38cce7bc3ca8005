package dynamo_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/server/dynamo"
)

const (
	detailed   = "ReturnConsumedCapacity: 'INDEXES'"
	partitionA = "KeyConditionExpression: 'p = :p', ExpressionAttributeValues: {':p': {S: 'a'}}"
)

// cost checks ConsumedCapacity, with the units of the table and of the index idx,
// which must be absent if they are zero.
func (r *rig) cost(consumed any, kind string, table, index float64) {
	r.Helper()
	var indexes string
	if index > 0 {
		indexes = fmt.Sprintf(", %sSecondaryIndexes: {idx: {CapacityUnits: %v}}", kind, index)
	}
	r.has(consumed, "", fmt.Sprintf("{TableName: 'tab', CapacityUnits: %v, Table: {CapacityUnits: %v}%s}", table+index, table, indexes))
}

func (r *rig) costOf(operation string, members ...string) any {
	r.Helper()
	return r.do(operation, "%s", on(append(members, detailed)...))["ConsumedCapacity"]
}

func TestFetchesCostWholeItems(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p s k"), keys("p/s"), local(index("idx", "p/k", "i")))
	for i := range 4 { // 300 bytes, of which 200 are projected
		r.put(fmt.Sprintf("p: {S: 'a'}, s: {S: '%d'}, k: {S: 'k'}, i: %s, u: %s", i, filler(193), filler(99)))
	}
	r.has(r.describe(), "TableSizeBytes", "1200")
	r.has(r.describe(), "LocalSecondaryIndexes.0.IndexSizeBytes", "1200") // 4 * (200 + 100)
	query := "IndexName: 'idx', " + partitionA
	r.cost(r.costOf("Query", query, "ProjectionExpression: 'i, u', ConsistentRead: true"), "Local", 4, 1)
	r.cost(r.costOf("Query", query, "ProjectionExpression: 'i, u'"), "Local", 2, 0.5)
	r.cost(r.costOf("Query", query, "ProjectionExpression: 'i, s', ConsistentRead: true"), "Local", 0, 1)
	r.has(r.do("Query", "%s", on(query, "Select: 'ALL_ATTRIBUTES', ConsistentRead: true, ReturnConsumedCapacity: 'TOTAL'")),
		"ConsumedCapacity", "{TableName: 'tab', CapacityUnits: 5}")
	r.has(r.do("Query", "%s", on(query, "ReturnConsumedCapacity: 'NONE'")), "ConsumedCapacity", "null")
}

func TestReadsOfAKeysOnlyIndex(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p s k"), keys("p/s"), local(index("idx", "p/k", "KEYS_ONLY")))
	for i, size := range []int{1024, 5120, 9216} {
		r.put(fmt.Sprintf("p: {S: 'a'}, s: {S: '%d'}, k: {S: 'k'}, u: %s", i, filler(size-7)))
	}
	const strong = "ConsistentRead: true"
	r.cost(r.costOf("Query", strong, partitionA, "IndexName: 'idx'"), "Local", 0, 1)
	r.cost(r.costOf("Query", strong, partitionA, "IndexName: 'idx', Select: 'ALL_ATTRIBUTES'"), "Local", 6, 1)
	r.cost(r.costOf("Scan", strong, "FilterExpression: 'attribute_exists(nothing)', ProjectionExpression: 'p'"), "", 4, 0)
	r.cost(r.costOf("GetItem", strong, "Key: {p: {S: 'a'}, s: {S: '2'}}, ProjectionExpression: 'p'"), "", 3, 0)
	r.cost(r.costOf("GetItem", strong, "Key: {p: {S: 'b'}, s: {S: '2'}}"), "", 1, 0)
	r.cost(r.costOf("GetItem", "Key: {p: {S: 'b'}, s: {S: '2'}}"), "", 0.5, 0)

	const first, second = "{p: {S: 'a'}, s: {S: '0'}}", "{p: {S: 'a'}, s: {S: '1'}}"
	r.cost(at(r.do("BatchGetItem", "{%s, RequestItems: {tab: {Keys: [%s, %s]}}}", detailed, first, second), "ConsumedCapacity.0"), "", 1.5, 0)
	r.has(r.do("TransactGetItems", "{%s, TransactItems: [{Get: %s}]}", detailed, on("Key: "+second)), "ConsumedCapacity.0.CapacityUnits", "4")
}

func TestGlobalReadsRoundOnce(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p s"), keys("s"), global(index("idx", "p", "ALL")))
	for i := range 8 {
		r.put(fmt.Sprintf("p: {S: 'a'}, s: {S: '%d'}, u: %s", i, filler(1995)))
	}
	r.cost(r.costOf("Query", partitionA, "IndexName: 'idx'"), "Global", 0, 2)
}

func TestWritesPayForEntries(t *testing.T) {
	for kind, declare := range map[string]func(...string) string{"Local": local, "Global": global} {
		t.Run(kind, func(t *testing.T) {
			r := serve(t, dynamo.Options{})
			r.create(onDemand, defs("p s k"), keys("p/s"), declare(index("idx", "p/k", "i")))
			const key = "p: {S: 'a'}, s: {S: 'b'}"
			for _, c := range []struct {
				attributes   string
				table, index float64
			}{
				{"u: {S: 'no entry'}", 1, 0},
				{"k: {S: 'A'}", 1, 1},
				{"k: {S: 'B'}", 1, 2},
				{"k: {S: 'B'}, i: {SS: ['x', 'y']}", 1, 1},
				{"k: {S: 'B'}, i: {SS: ['y', 'x']}, u: " + filler(2000), 2, 0},
				{"u: {S: 'no entry'}", 2, 1},
				{"k: {S: 'A'}, i: " + filler(1517-7), 2, 2},
				{"k: {S: 'B'}, i: " + filler(1517-7), 2, 4},
				{"k: {S: 'B'}, i: " + filler(3017-7), 3, 3},
				{"k: {S: 'B'}, i: " + filler(18-7), 3, 3},
			} {
				r.cost(r.costOf("PutItem", "Item: {"+key+", "+c.attributes+"}"), kind, c.table, c.index)
			}
			r.cost(r.costOf("UpdateItem", "Key: {"+key+"}, UpdateExpression: 'REMOVE i'"), kind, 1, 1)
			r.cost(r.costOf("DeleteItem", "Key: {"+key+"}"), kind, 1, 1)
			r.cost(r.costOf("DeleteItem", "Key: {"+key+"}"), kind, 1, 0)

			item := func(s string) string { return "Item: {p: {S: 'a'}, k: {S: 'k'}, s: {S: '" + s + "'}}" }
			batch := r.do("BatchWriteItem", "{%s, RequestItems: {tab: [{PutRequest: {%s}}, {PutRequest: {%s}}]}}", detailed, item("1"), item("2"))
			r.cost(at(batch, "ConsumedCapacity.0"), kind, 2, 2)
			transaction := r.do("TransactWriteItems", "{%s, TransactItems: [{Put: %s}]}", detailed, on(item("3")))
			r.has(transaction, "ConsumedCapacity.0.CapacityUnits", "3")
			r.has(transaction, "ConsumedCapacity.0.Table.CapacityUnits", "2")
		})
	}
}

func TestSizesOfValues(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p"), keys("p"))
	for value, size := range map[string]int{
		"N: '123456'": 4, "N: '3.14159'": 5, "N: '1E125'": 2, "N: '0.0000001'": 2, "N: '0'": 1, "N: '-12'": 3,
		"S: 'é'": 2, "B: 'AAEC'": 3, "BOOL: false": 1, "NULL: true": 1, "SS: ['ab', 'c']": 3,
		"L: []": 3, "L: [{S: 'ab'}]": 6, "M: {key: {S: 'ab'}}": 9,
	} {
		r.put("p: {S: 'a'}, v: {" + value + "}")
		r.has(r.describe(), "TableSizeBytes", fmt.Sprint(3+size))
	}
}

func TestPagesEndAtAMegabyte(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p s:N k"), keys("p/s"), local(index("idx", "p/k", "KEYS_ONLY")))
	for i := range 300 {
		r.put(fmt.Sprintf("p: {S: 'a'}, s: {N: '%d'}, k: {S: 'k'}, u: %s", i, filler(4000)))
	}
	for members, count := range map[string]int{
		"Select: 'COUNT'":  262,
		"IndexName: 'idx'": 300,
		"IndexName: 'idx', ProjectionExpression: 'u'": 255,
		"FilterExpression: 'attribute_exists(v)'":     262,
	} {
		page := r.do("Query", "%s", on(partitionA, members))
		if r.has(page, "ScannedCount", fmt.Sprint(count)); (page["LastEvaluatedKey"] == nil) != (count == 300) {
			t.Errorf("%s: LastEvaluatedKey is %v", members, page["LastEvaluatedKey"])
		}
	}
}

func TestFullCollection(t *testing.T) {
	r := serve(t, dynamo.Options{CollectionLimit: 1000})
	r.create(onDemand, defs("p s k"), keys("p/s"), local(index("idx", "p/k", "KEYS_ONLY")))
	item := func(p, s string, size int) string { // its entry adds 106 bytes
		return fmt.Sprintf("Item: {p: {S: '%s'}, s: {S: '%s'}, k: {S: 'k'}, u: %s}", p, s, filler(size-106-7))
	}
	const full, measured = "ItemCollectionSizeLimitExceededException: Collection size exceeded.", "ReturnItemCollectionMetrics: 'SIZE'"
	const metrics = "{ItemCollectionKey: {p: {S: 'a'}}, SizeEstimateRangeGB: [0, 1]}"
	r.has(r.do("PutItem", "%s", on(item("a", "1", 500), measured)), "ItemCollectionMetrics", metrics)
	r.has(r.do("BatchWriteItem", "{%s, RequestItems: {tab: [{PutRequest: {%s}}, {PutRequest: {%s}}]}}", measured, item("a", "2", 250), item("a", "3", 250)),
		"ItemCollectionMetrics", "{tab: ["+metrics+"]}")
	r.refuses("PutItem", on(item("a", "4", 200)), full)
	r.refuses("PutItem", on(item("a", "1", 501)), full)
	r.has(r.try("TransactWriteItems", "{TransactItems: [{Put: "+on(item("a", "4", 200))+"}]}"), "CancellationReasons.0.Code", "'ItemCollectionSizeLimitExceeded'")
	r.has(r.do("PutItem", "%s", on(item("b", "1", 1000))), "ItemCollectionMetrics", "null")
	r.do("PutItem", "%s", on(item("a", "1", 300)))
	r.do("PutItem", "%s", on(item("a", "4", 200)))

	r.do("DeleteTable", "%s", on())
	r.create(onDemand, defs("p s"), keys("p/s"))
	r.has(r.do("PutItem", "%s", on(item("a", "1", 5000), measured)), "ItemCollectionMetrics", "null")
}

func TestAnIndexThrottlesItsTable(t *testing.T) {
	r := serve(t, dynamo.Options{Throttle: true})
	r.create(units(1000), defs("p k"), keys("p"), global(index("idx", "k", "ALL", units(1))))
	// A large write leaves a debt, which the time that the test takes cannot pay.
	large := func(p string) string { return "Item: {p: {S: '" + p + "'}, k: {S: 'k'}, u: " + filler(350<<10) + "}" }
	const throttled = "ProvisionedThroughputExceededException: The level of configured provisioned throughput for one or more global secondary indexes..."
	r.do("PutItem", "%s", on(large("a")))
	r.refuses("PutItem", on(large("b")), throttled)
	r.refuses("BatchWriteItem", "{RequestItems: {tab: [{PutRequest: {"+large("b")+"}}]}}", throttled)
	r.has(r.do("BatchWriteItem", "{RequestItems: {tab: [{DeleteRequest: {Key: {p: {S: 'a'}}}}, {PutRequest: {Item: {p: {S: 'not indexed'}}}}]}}"),
		"UnprocessedItems", "{tab: [{DeleteRequest: {Key: {p: {S: 'a'}}}}]}")
	r.has(r.describe(), "ItemCount", "2")

	r.pass(24 * time.Hour) // banks only 300 units
	r.refuses("TransactWriteItems", "{TransactItems: [{Put: "+on(large("b"))+"}, {Put: "+on(large("c"))+"}]}",
		"TransactionCanceledException: Transaction cancelled, please refer cancellation reasons for specific reasons [None, ProvisionedThroughputExceeded]")
	r.do("PutItem", "%s", on(large("b")))
	r.refuses("PutItem", on(large("c")), throttled)
	r.alter(indexUpdates("Update: {IndexName: 'idx', " + units(1000) + "}"))
	r.pass(time.Second)
	r.do("PutItem", "%s", on(large("c")))
}

func TestLargeBatchIsReadInParts(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p"), keys("p"))
	var wanted []string
	for i := range 42 {
		wanted = append(wanted, fmt.Sprintf("{p: {S: '%d'}}", i))
		r.put(fmt.Sprintf("p: {S: '%d'}, u: %s", i, filler(409000)))
	}
	r.has(r.do("BatchGetItem", "{RequestItems: {tab: {ProjectionExpression: 'p', Keys: [%s]}}}", strings.Join(wanted, ", ")),
		"UnprocessedKeys", "{tab: {ProjectionExpression: 'p', Keys: [{p: {S: '41'}}]}}")
}

func TestALargeBatchIsRefusedWhileMemoryIsShort(t *testing.T) {
	t.Parallel()
	db := openDirectory(t, t.TempDir())
	db.SetBudget(budget.New(256 << 20))
	r := serveOn(t, db, dynamo.Options{}, nil)
	r.create(onDemand, defs("p"), keys("p"))
	var wanted []string
	for i := range 30 {
		wanted = append(wanted, fmt.Sprintf("{p: {S: '%d'}}", i))
		r.put(fmt.Sprintf("p: {S: '%d'}, u: %s", i, filler(400000)))
	}
	batch := fmt.Sprintf("{RequestItems: {tab: {Keys: [%s]}}}", strings.Join(wanted, ", "))
	otherWork := budget.Account{Budget: db.Budget()}
	must(t, otherWork.Add(216<<20))
	r.refuses("BatchGetItem", batch, outOfMemory)
	otherWork.Release()
	if items, _ := at(r.do("BatchGetItem", "%s", batch), "Responses.tab").([]any); len(items) != len(wanted) {
		t.Errorf("once there was room, the batch had %d items", len(items))
	}
}
