package dynamo_test

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/server/dynamo"
)

const keyA = "Key: {p: {S: 'a'}}"

func TestValuesComeBackNormalised(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p"), keys("p"))
	const rest = `p: {S: 'a'}, b: {B: 'AP8='}, e: {S: ''}, f: {BOOL: false}, z: {NULL: true}, bs: {BS: ['', 'AA==']}, m: {M: {l: {L: [{S: 'é\n<'}, {M: {}}]}}}`
	digits := strings.Repeat("9", 38)
	r.put(rest + ", n: {NS: ['0042.1200', '1E125', '-0', '-" + digits + "', '1e-3']}")
	r.has(r.do("GetItem", "%s", on(keyA)), "Item", "{"+rest+", n: {NS: ['-"+digits+"', '0', '0.001', '42.12', '1"+strings.Repeat("0", 125)+"']}}")
	r.has(r.do("GetItem", "%s", on(keyA, "ProjectionExpression: 'm.l[1], f'")), "Item", "{f: {BOOL: false}, m: {M: {l: {L: [{M: {}}]}}}}")
	r.has(r.do("GetItem", "%s", on(keyA, "ProjectionExpression: 'absent'")), "", "{Item: {}}")
	r.has(r.do("TransactGetItems", "{TransactItems: [{Get: %s}]}", on(keyA, "ProjectionExpression: 'absent'")), "Responses", "[{}]")
	r.has(r.do("GetItem", "%s", on("Key: {p: {S: 'b'}}")), "", "{}")
}

func TestReturnValues(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p"), keys("p"))
	const old = "p: {S: 'a'}, n: {N: '1'}, gone: {S: 'x'}"
	for returned, want := range map[string]string{
		"NONE": "null", "ALL_OLD": "{" + old + "}", "ALL_NEW": "{p: {S: 'a'}, n: {N: '2'}}",
		"UPDATED_OLD": "{n: {N: '1'}, gone: {S: 'x'}}", "UPDATED_NEW": "{n: {N: '2'}}",
	} {
		r.put(old)
		r.has(r.do("UpdateItem", "%s", on(keyA, "UpdateExpression: 'SET n = n + n REMOVE gone', ReturnValues: '"+returned+"'")), "Attributes", want)
	}
	r.has(r.try("DeleteItem", on(keyA, "ConditionExpression: 'attribute_not_exists(p)', ReturnValuesOnConditionCheckFailure: 'ALL_OLD'")), "",
		"{__type: 'com.amazonaws.dynamodb.v20120810#ConditionalCheckFailedException', message: 'The conditional request failed', Item: {p: {S: 'a'}, n: {N: '2'}}}")
	r.has(r.do("DeleteItem", "%s", on(keyA, "ReturnValues: 'ALL_OLD'")), "Attributes.n", "{N: '2'}")
	r.has(r.do("UpdateItem", "%s", on(keyA, "ReturnValues: 'ALL_NEW'")), "Attributes", "{p: {S: 'a'}}")
}

func TestAnUpdateThatOnlyRemoves(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p"), keys("p"))
	const set = "ExpressionAttributeValues: {':v': {SS: ['x']}}"
	for _, update := range []string{"UpdateExpression: 'REMOVE a'", "UpdateExpression: 'DELETE b :v REMOVE a', " + set} {
		r.has(r.do("UpdateItem", "%s", on(keyA, update, "ReturnValues: 'ALL_NEW'")), "", "{}")
		r.do("TransactWriteItems", "{TransactItems: [{Update: %s}]}", on(keyA, update))
		r.has(r.describe(), "ItemCount", "0")
	}
	r.has(r.do("UpdateItem", "%s", on(keyA, "UpdateExpression: 'ADD b :v REMOVE a', ReturnValues: 'ALL_NEW'", set)), "Attributes", "{p: {S: 'a'}, b: {SS: ['x']}}")
	r.has(r.do("UpdateItem", "%s", on(keyA, "UpdateExpression: 'DELETE b :v', ReturnValues: 'ALL_NEW'", set)), "Attributes", "{p: {S: 'a'}}")

	// UPDATED_NEW has the element that takes the place of one that is removed.
	r.put("p: {S: 'a'}, l: {L: [{N: '0'}, {N: '1'}, {N: '2'}]}")
	r.has(r.do("UpdateItem", "%s", on(keyA, "UpdateExpression: 'REMOVE l[1]', ReturnValues: 'UPDATED_NEW'")), "Attributes", "{l: {L: [{N: '2'}]}}")
}

func TestWriteRefusals(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p s k g:B"), keys("p/s"), local(index("near", "p/k", "ALL")), global(index("far", "g", "KEYS_ONLY")))
	const key, notValid = "p: {S: 'a'}, s: {S: 'b'}", "One or more parameter values are not valid. "
	put := func(more string) string { return on("Item: {" + key + ", " + more + "}") }
	update := func(expression, value string) string {
		return on("Key: {"+key+"}", "UpdateExpression: '"+expression+"', ExpressionAttributeValues: {':v': "+value+"}")
	}
	unmet := func(request string) string { return "{ConditionExpression: 'attribute_exists(p)', " + request[1:] }
	const nameTooLong = "1 validation error detected: Attribute name is too large, must be less than 65536 bytes"
	longName := text(strings.Repeat("n", 65536))
	for _, c := range [][3]string{
		{"PutItem", on("Item: {p: {S: 'a'}}"), invalid + "Missing the key s in the item"},
		{"PutItem", on("Item: {p: {N: '1'}}"), invalid + "Type mismatch for key p expected: S actual: N"},
		{"PutItem", on("Item: {p: {S: ''}}"), notValid + "The AttributeValue for a key attribute cannot contain an empty string value. Key: p"},
		{"PutItem", on("Item: {p: {S: 'a'}, s: " + filler(1025) + "}"), invalid + "Aggregated size of all range keys has exceeded the size limit of 1024 bytes"},
		{"PutItem", put("k: {NULL: true}"), invalid + "Type mismatch for Index Key k Expected: S Actual: NULL IndexName: near"},
		{"PutItem", put("g: {B: '" + strings.Repeat("AAAA", 683) + "'}"), invalid + "Size limit exceeded for Index Key g Actual Size: 2049 bytes Max Size: 2048 bytes IndexName: far"},
		{"PutItem", put("g: {B: ''}"), notValid + "A value specified for a secondary index key is not supported. The AttributeValue for a key attribute cannot contain an empty binary value. IndexName: far, IndexKey: g"},
		{"PutItem", put("v: " + filler(409600-4)), "Item size has exceeded the maximum allowed size"},
		{"PutItem", put("k: {S: 'k'}, v: " + filler(205000)), "Item size has exceeded the maximum allowed size"},
		{"PutItem", put("v: {N: '1" + strings.Repeat("1", 38) + "'}"), "Attempting to store more than 38 significant digits in a Number"},
		{"PutItem", put("v: {N: '1e126'}"), "Number overflow..."},
		{"PutItem", put("v: {N: 'NaN'}"), "The parameter cannot be converted to a numeric value: NaN"},
		{"PutItem", put("v: {NS: ['1', '1.0']}"), "Input collection contains duplicates"},
		{"PutItem", put("v: {}"), "Supplied AttributeValue is empty..."},
		{"PutItem", put("v: " + strings.Repeat("{L: [", 33) + strings.Repeat("]}", 33)), "Nesting Levels have exceeded supported limits..."},
		{"PutItem", put("v: {S: 1}"), "SerializationException: ..."},
		{"PutItem", on(), "1 validation error detected: Value null at 'item' failed to satisfy constraint: Member must not be null"},
		{"UpdateItem", update("SET k = :v", "{S: ''}"), notValid + "The update expression attempted to update a secondary index key to a value that is not supported. The AttributeValue for a key attribute cannot contain an empty string value."},
		{"UpdateItem", update("SET l = list_append(list_append(:v, :v), :v)", "{L: []}"), "Invalid UpdateExpression: The function is not allowed to be used this way in an expression; function: list_append"},
		{"UpdateItem", update("SET s = :v", "{S: 'x'}"), invalid + "Cannot update attribute s. This attribute is part of the key"},
		{"UpdateItem", update("SET k.x = :v", "{S: 'x'}"), "Key attributes must be scalars; list random access '[]' and map lookup '.' are not allowed: IndexKey: k"},
		{"UpdateItem", update("SET v = :v", filler(409599)), "Item size to update has exceeded the maximum allowed size"},
		{"UpdateItem", unmet(update("SET k = :v", "{N: '1'}")), invalid + "Type mismatch for Index Key k Expected: S Actual: N IndexName: near"},
		{"UpdateItem", unmet(update("ADD g :v", "{N: '1'}")), invalid + "Type mismatch for Index Key g Expected: B Actual: N IndexName: far"},
		{"TransactWriteItems", "{TransactItems: [{Update: " + unmet(update("SET k = :v", "{S: ''}")) + "}]}", notValid + "The update expression attempted..."},
		{"PutItem", "{TableName: 'absent', Item: {v: " + filler(409600) + "}}", "Item size has exceeded the maximum allowed size"},
		{"PutItem", put("v: {M: {" + longName + ": {S: ''}}}"), nameTooLong},
		{"UpdateItem", on("Key: {" + key + "}, UpdateExpression: 'SET #n = p', ExpressionAttributeNames: {'#n': " + longName + "}"), nameTooLong},
		{"DeleteItem", on("Key: {" + key + ", k: {S: 'k'}}"), "The provided key element does not match the schema"},
		{"BatchWriteItem", "{RequestItems: {tab: [{PutRequest: {Item: {p: {S: 'fine'}, s: {S: 'b'}}}}, {PutRequest: {Item: {" + key + ", k: {N: '1'}}}}]}}", invalid + "Type mismatch for Index Key k..."},
		{"BatchWriteItem", "{RequestItems: {tab: [{PutRequest: {Item: {" + key + "}}}, {DeleteRequest: {Key: {" + key + "}}}]}}", "Provided list of item keys contains duplicates"},
		{"BatchWriteItem", "{RequestItems: {tab: [{}" + strings.Repeat(", {}", 25) + "]}}", "1 validation error detected: Value at 'RequestItems.tab.member' failed to satisfy constraint: Member must have length less than or equal to 25"},
		{"TransactWriteItems", "{TransactItems: [{Put: " + put("v: {S: ''}") + "}, {Delete: " + on("Key: {"+key+"}") + "}]}", "Transaction request cannot include multiple operations on one item"},
		{"TransactWriteItems", "{TransactItems: [{Put: " + put("k: {N: '1'}") + "}]}", "TransactionCanceledException: Transaction cancelled, please refer cancellation reasons for specific reasons [ValidationError]"},
		{"TransactWriteItems", "{TransactItems: [{}]}", "TransactItems can only contain one of Check, Put, Update or Delete"},
	} {
		r.refuses(c[0], c[1], c[2])
	}
	r.has(r.describe(), "ItemCount", "0")
	r.put(key+", v: "+filler(409600-5), key+", "+text(strings.Repeat("n", 65535))+": {S: ''}")
}

func TestProtocolRefusals(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.refuses("ExecuteStatement", "{}", "UnknownOperationException: dsql-local does not implement the operation ExecuteStatement, or any other of PartiQL")
	r.do("ListTables", "{NoSuchMember: 1, Limit: null}")
	for _, body := range []string{"", "{", "[]", "{TableName: 1}", "{Limit: 1.5}", "{} {}", "{TableName: '\xff'}", strings.Repeat("[", 1<<20)} {
		r.refuses("Scan", body, "SerializationException: ...")
	}
	r.refuses("TransactWriteItems", "{TransactItems: {}}", "SerializationException: ...")
	// These are refused before their ends, which are missing.
	r.refuses("TransactWriteItems", "{TransactItems: ["+strings.Repeat("{},", 20000),
		"1 validation error detected: Value at 'TransactItems' failed to satisfy constraint: Member has too many elements")
	for _, list := range []string{"AttributeDefinitions", "KeySchema", "Tags"} {
		r.refuses("CreateTable", "{"+list+": ["+strings.Repeat("{},", 20000), "1 validation error detected: Value at '"+list+"' failed...")
	}
	r.has(r.post("PutItem", strings.NewReader(`{"Item": {"a": {"NS": [`+strings.Repeat(`"1e125",`, 210000))), "message", "'Item size has exceeded the maximum allowed size'")
	huge := strings.Repeat(" ", 17<<20)
	// The second body's length is not announced.
	for _, body := range []io.Reader{strings.NewReader(huge), io.MultiReader(strings.NewReader(huge))} {
		r.has(r.post("Scan", body), "message", "'Request size exceeded 16777216 bytes'")
	}
	r.do("ListTables", "{}")
}

func TestWhatIsCheckedBeforeAnyItemIsRead(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.refuses("BatchGetItem", "{RequestItems: {tab: {Keys: [{p: {S: 'a'}}, {p: {S: 'a'}}]}}}", "Provided list of item keys contains duplicates")
	r.create(onDemand, defs("p"), keys("p"))
	r.put("p: {S: 'a'}, c: {N: '1'}")
	values := "ExpressionAttributeValues: {':v': " + filler(400<<10) + "}"
	r.refuses("UpdateItem", on(keyA, "UpdateExpression: 'SET c = if_not_exists(c, :v)'", values), "Item size to update has exceeded the maximum allowed size")
	values = "ExpressionAttributeValues: {':v': {S: 'a'}}"
	r.refuses("PutItem", on("Item: {p: {S: 'a'}}", values), "1 validation error detected: ExpressionAttributeValues can only be specified when using expressions")
	r.refuses("Query", on("Limit: 0"), "1 validation error detected: Value at 'Limit' failed to satisfy constraint: Member must have value greater than or equal to 1")
	r.refuses("Query", on("KeyConditionExpression: 'p = :v AND a = :v AND b = :v'", values), "The number of query conditions (3) exceeds...")
	r.refuses("Query", on("KeyConditionExpression: 'p = :v AND p > :v'", values), "Invalid KeyConditionExpression: KeyConditionExpressions must only...")
}

func TestTransactionTokens(t *testing.T) {
	r := serve(t, dynamo.Options{})
	r.create(onDemand, defs("p"), keys("p"))
	add := func(token, n string) string {
		return "{ClientRequestToken: '" + token + "', TransactItems: [{Update: " +
			on(keyA, "UpdateExpression: 'ADD n :n', ExpressionAttributeValues: {':n': {N: '"+n+"'}}") + "}]}"
	}
	for _, step := range []struct {
		wait         time.Duration
		token, total string
	}{{0, "x", "1"}, {0, "x", "1"}, {0, "y", "2"}, {9 * time.Minute, "x", "2"}, {time.Minute, "x", "3"}, {5 * time.Minute, "z", "4"}, {0, "x", "4"}, {0, "y", "5"}} {
		r.pass(step.wait)
		r.do("TransactWriteItems", "%s", add(step.token, "1"))
		r.has(r.do("GetItem", "%s", on(keyA)), "Item.n.N", text(step.total))
	}
	r.refuses("TransactWriteItems", add("x", "2"), "IdempotentParameterMismatchException: ...")
}

func TestConcurrentWritesAreAtomic(t *testing.T) {
	t.Parallel()
	r := serveOn(t, openDirectory(t, t.TempDir()), dynamo.Options{CollectionLimit: 1000}, nil)
	r.create(onDemand, defs("p s"), keys("p/s"), local(index("idx", "p/s", "KEYS_ONLY")))
	add := func(p string, n int) string {
		return on(fmt.Sprintf("Key: {p: {S: '%s'}, s: {S: 's'}}, UpdateExpression: 'ADD n :n', ExpressionAttributeValues: {':n': {N: '%d'}}", p, n))
	}
	var writers sync.WaitGroup
	for w := range 8 {
		writers.Go(func() {
			for i := range 20 {
				r.has(r.try("UpdateItem", add("a", 1)), "", "{}")
				r.has(r.try("TransactWriteItems", "{TransactItems: [{Update: "+add("a", 1)+"}, {Update: "+add("b", -1)+"}]}"), "", "{}")
				r.try("PutItem", on(fmt.Sprintf("Item: {p: {S: 'c'}, s: {S: '%d-%02d'}}", w, i)))
			}
		})
	}
	writers.Wait()
	r.has(r.do("TransactGetItems", "{TransactItems: [{Get: %s}, {Get: %s}, {Get: %s}]}", on("Key: {p: {S: 'a'}, s: {S: 's'}}, ProjectionExpression: 'n'"),
		on("Key: {p: {S: 'b'}, s: {S: 's'}}, ProjectionExpression: 'n'"), on("Key: {p: {S: 'z'}, s: {S: 's'}}")),
		"Responses", "[{Item: {n: {N: '320'}}}, {Item: {n: {N: '-160'}}}, {}]")
	// Each item of the third collection takes 114 bytes, so exactly eight fit.
	r.has(r.describe(), "ItemCount", "10")
}

// Each of two transactions adds its item if the other's is absent.
func TestAConditionOnAnAbsentItemHoldsUntilTheCommit(t *testing.T) {
	t.Parallel()
	r := serveOn(t, openDirectory(t, t.TempDir()), dynamo.Options{}, nil)
	r.create(onDemand, defs("p:N"), keys("p"))
	var writers sync.WaitGroup
	for p := range 100 {
		writers.Go(func() {
			r.try("TransactWriteItems", fmt.Sprintf("{TransactItems: [{Put: %s}, {ConditionCheck: %s}]}", on(fmt.Sprintf("Item: {p: {N: '%d'}}", p)),
				on(fmt.Sprintf("Key: {p: {N: '%d'}}, ConditionExpression: 'attribute_not_exists(p)'", p^1))))
		})
	}
	writers.Wait()
	r.has(r.describe(), "ItemCount", "50")
}
