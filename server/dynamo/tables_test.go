package dynamo_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/server/dynamo"
)

func TestCreateTableRefusals(t *testing.T) {
	r := serve(t, dynamo.Options{})
	many := func(n int, projection string) (indexes []string) {
		for i := range n {
			indexes = append(indexes, index(fmt.Sprint("idx", i), "p/k", projection))
		}
		return indexes
	}
	base := onDemand + ", " + defs("p s k") + ", " + keys("p/s")
	projecting := func(projection string) string {
		return local("{IndexName: 'idx', " + keys("p/k") + ", Projection: {" + projection + "}}")
	}
	for _, c := range [][2]string{
		{on(onDemand, defs("p k"), keys("p"), local(many(1, "ALL")...)), invalid + "Table KeySchema does not have a range key, which is required when specifying a LocalSecondaryIndex"},
		{on(base, local(index("idx", "k/s", "ALL"))), invalid + "Index KeySchema does not have the same leading hash key as table KeySchema for index: idx. index hash key: k, table hash key: p"},
		{on(base, local(index("idx", "p", "ALL"))), invalid + "Index KeySchema does not have a range key for index: idx"},
		{on(base, local(many(6, "ALL")...)), invalid + "Number of LocalSecondaryIndexes exceeds per-table limit of 5"},
		{on(base, global(many(21, "ALL")...)), invalid + "GlobalSecondaryIndex count exceeds the per-table limit of 20"},
		{on(base, local()), invalid + "List of LocalSecondaryIndexes is empty"},
		{on(base, global()), invalid + "List of GlobalSecondaryIndexes is empty"},
		{on(base, local(many(1, "ALL")...), global(many(1, "ALL")...)), invalid + "Duplicate index name: idx0"},
		{on(base, global(index("idx", "k/x", "ALL"))), invalid + "Some index key attributes are not defined in AttributeDefinitions. Keys: [k, x], AttributeDefinitions: [p, s, k]"},
		{on(onDemand, defs("p"), keys("p/s")), "Invalid KeySchema: Some index key attribute have no definition"},
		{on(base, global(index("idx", "s", "ALL", units(1)))), invalid + "Some AttributeDefinitions are not used. AttributeDefinitions: [p, s, k], keys used: [p, s]"},
		{on(base), invalid + "Number of attributes in KeySchema does not exactly match number of attributes defined in AttributeDefinitions"},
		{on(onDemand, defs("p"), keys("/p")), "Invalid KeySchema: The first KeySchemaElement is not a HASH key type"},
		{on(onDemand, defs("p s"), keys("p s")), "Invalid KeySchema: The second KeySchemaElement is not a RANGE key type"},
		{on(base, projecting("ProjectionType: 'INCLUDE'")), invalid + "ProjectionType is INCLUDE, but NonKeyAttributes is not specified"},
		{on(base, projecting("ProjectionType: 'ALL', NonKeyAttributes: ['a']")), invalid + "ProjectionType is ALL, but NonKeyAttributes is specified"},
		{on(base, projecting("")), invalid + "Unknown ProjectionType: null"},
		{on(base, global(index("idx", "k", "ALL", units(1)))), invalid + "ProvisionedThroughput should not be specified for index: idx when BillingMode is PAY_PER_REQUEST"},
		{on(units(1), defs("p"), keys("p"), global(index("idx", "p", "ALL"))), invalid + "ProvisionedThroughput is not specified for index: idx"},
		{on(base, global(many(17, "a b c d e f")...)), invalid + "Number of projected attributes in all indexes exceeds limit of 100, number of projected attributes:102"},
		{on(defs("p"), keys("p")), invalid + "ReadCapacityUnits and WriteCapacityUnits must both be specified when BillingMode is PROVISIONED"},
		{on(onDemand, defs("p:X"), keys("p")), "1 validation error detected: Value 'X' at 'attributeDefinitions.1.member.attributeType' failed to satisfy constraint: Member must satisfy enum value set: [B, N, S]"},
		{on(base, local("{}")), "3 validation errors detected: Value null at 'localSecondaryIndexes.1.member.indexName'..."},
		{"{TableName: 'ab', " + base + "}", "1 validation error detected: Value 'ab' at 'tableName' failed to satisfy constraint: Member must have length greater than or equal to 3"},
		{on(base, "StreamSpecification: {StreamEnabled: true}"), invalid + "StreamViewType must be specified when StreamEnabled is true"},
		{on(onDemand, defs("p s k"), keys("p"), global(index("idx", "p/s/k", "ALL"))), invalid + "All HASH key attributes must precede RANGE key attributes in the KeySchema"},
		{on(onDemand, defs("p a b c d"), keys("p"), global(index("idx", "p a b c d", "ALL"))), invalid + "The KeySchema exceeds the maximum allowed number of HASH key attributes"},
	} {
		r.refuses("CreateTable", c[0], c[1])
	}
	r.has(r.do("ListTables", "{}"), "", "{TableNames: []}")

	r.create(base, global(many(20, "ALL")...))
	r.refuses("CreateTable", on(onDemand, defs("p"), keys("p")), "ResourceInUseException: Table already exists: tab")
	r.refuses("UpdateTable", on(defs("k"), indexUpdates("Create: "+index("more", "k", "ALL"))),
		"LimitExceededException: Subscriber limit exceeded: Number of global secondary indexes exceeds per-table limit of 20")
}

func TestUpdateTableRefusals(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(units(1), defs("p s"), keys("p/s"), local(index("near", "p/s", "ALL")), global(index("far", "s", "ALL", units(1))))
	create, drop := "Create: "+index("idx", "k/s", "ALL", units(1)), "Delete: {IndexName: 'far'}"
	for _, c := range [][2]string{
		{on(), "At least one of ProvisionedThroughput..."},
		{on(units(1)), "The provisioned throughput for the table will not change..."},
		{on(indexUpdates(create)), invalid + "AttributeDefinitions is not specified for index: idx"},
		{on(defs("k"), indexUpdates(create)), "Invalid KeySchema: Some index key attribute have no definition"},
		{on(defs("k x"), indexUpdates(create)), invalid + "Some index key attributes are not defined in AttributeDefinitions. Keys: [k, s], AttributeDefinitions: [k, x]"},
		{on(defs("k s:N"), indexUpdates(create)), invalid + "Attributes cannot be redefined..."},
		{on(defs("k"), indexUpdates("Create: "+index("idx", "k", "ALL"))), invalid + "Both ReadCapacityUnits and WriteCapacityUnits must be specified for index: idx"},
		{on(defs("k s"), indexUpdates(create, drop)), "LimitExceededException: Subscriber limit exceeded: Only 1 online index..."},
		{on(indexUpdates(drop, drop)), invalid + "Only one global secondary index update per index is allowed simultaneously. Index: far"},
		{on(defs("k s"), units(2), indexUpdates(create)), "You cannot create or delete index while updating table IOPS"},
		{on(indexUpdates("Delete: {IndexName: 'near'}")), invalid + "A local secondary index..."},
		{on(indexUpdates("")), invalid + "One of GlobalSecondaryIndexUpdate..."},
	} {
		r.refuses("UpdateTable", c[0], c[1])
	}
	r.alter(onDemand, "DeletionProtectionEnabled: true")
	r.has(r.describe(), "GlobalSecondaryIndexes.0.ProvisionedThroughput.WriteCapacityUnits", "0")
	r.refuses("UpdateTable", on("BillingMode: 'PROVISIONED'", units(1)), invalid+"ProvisionedThroughput must be specified for index: far")
	r.refuses("DeleteTable", on(), "Resource cannot be deleted as it is currently protected against deletion...")
	if len(r.jobs()) > 0 {
		t.Errorf("refusals left the jobs %v", r.jobs())
	}
}

func TestLifeOfATable(t *testing.T) {
	r := serve(t, dynamo.Options{})
	created := r.create(onDemand, defs("s:N p k:B"), keys("p/s"), local(index("near", "p/k", "z a")), global(index("far", "k", "KEYS_ONLY")))
	r.has(created, "TableDescription.TableStatus", "'CREATING'")
	r.put("p: {S: 'a'}, s: {N: '1'}, k: {B: 'AA=='}")
	d := r.describe()
	const arn = "arn:aws:dynamodb:us-east-1:000000000000:table/tab"
	r.has(d, "LocalSecondaryIndexes.0", index("near", "p/k", "a z", "IndexArn: '"+arn+"/index/near', ItemCount: 1, IndexSizeBytes: 107"))
	r.has(d, "GlobalSecondaryIndexes.0", index("far", "k", "KEYS_ONLY", "IndexArn: '"+arn+"/index/far', ItemCount: 1, IndexSizeBytes: 107, IndexStatus: 'ACTIVE'",
		"WarmThroughput: {ReadUnitsPerSecond: 12000, WriteUnitsPerSecond: 4000, Status: 'ACTIVE'}",
		strings.Replace(units(0), "}", ", NumberOfDecreasesToday: 0}", 1)))
	r.has(r.do("Scan", "{TableName: '%s', Select: 'COUNT'}", arn), "", "{Count: 1, ScannedCount: 1}")

	r.do("CreateTable", "{TableName: 'abc', %s, %s, %s}", onDemand, defs("p"), keys("p"))
	r.has(r.do("ListTables", "{Limit: 1}"), "", "{TableNames: ['abc'], LastEvaluatedTableName: 'abc'}")
	r.has(r.do("ListTables", "{Limit: 1, ExclusiveStartTableName: 'abc'}"), "", "{TableNames: ['tab']}")

	r.has(r.do("DeleteTable", "%s", on()), "TableDescription.TableStatus", "'DELETING'")
	r.refuses("Scan", on(), "ResourceNotFoundException: Requested resource not found")
	r.refuses("DescribeTable", on(), "ResourceNotFoundException: Requested resource not found: Table: tab not found")
	r.create(onDemand, defs("p"), keys("p"))
	r.has(r.describe(), "ItemCount", "0")
}
