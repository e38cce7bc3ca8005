package clients

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"

	"github.com/dsql-local/dsql-local/dsqltest"
)

type item = map[string]types.AttributeValue

// dynamoClient does not retry, so that it hides no fault of the server's.
func dynamoClient(url string) *dynamodb.Client {
	return dynamodb.New(dynamodb.Options{
		Region: "eu-west-1", BaseEndpoint: &url, Retryer: aws.NopRetryer{},
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "any", SecretAccessKey: "any"}, nil
		}),
	})
}

// sure is for calls that can fail only through a mistake in the test.
func sure[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func itemOf(v any) item { return sure(attributevalue.MarshalMap(v)) }

func decodeItems[T any](items []item) (all []T) {
	if err := attributevalue.UnmarshalListOfMaps(items, &all); err != nil {
		panic(err)
	}
	return all
}

func keySchema(partition, sort string) []types.KeySchemaElement {
	return []types.KeySchemaElement{{AttributeName: &partition, KeyType: types.KeyTypeHash}, {AttributeName: &sort, KeyType: types.KeyTypeRange}}
}

func stringAttributes(names ...string) (all []types.AttributeDefinition) {
	for _, name := range names {
		all = append(all, types.AttributeDefinition{AttributeName: &name, AttributeType: types.ScalarAttributeTypeS})
	}
	return all
}

func isError[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func refusedWith(t *testing.T, err error, want string) {
	t.Helper()
	if e, ok := errors.AsType[smithy.APIError](err); !ok || e.ErrorCode()+": "+e.ErrorMessage() != want {
		t.Errorf("the error is %v, want %s", err, want)
	}
}

type thread struct {
	ForumName, Subject string   `dynamodbav:",omitempty"`
	LastPostDateTime   string   `dynamodbav:",omitempty"`
	Replies            int      `dynamodbav:",omitempty"`
	Tags               []string `dynamodbav:",stringset,omitempty"`
}

var (
	threadTable = aws.String("Thread")
	threads     = []thread{
		{"EC2", "aaa", "2015-10-01T00:00:00.000Z", 12, []string{"ami", "spot"}},
		{"EC2", "bbb", "2015-09-01T00:00:00.000Z", 34, []string{"ebs"}},
		{"EC2", "ccc", "2015-01-01T00:00:00.000Z", 43, nil},
		{"EC2", "no posts", "", 0, nil},
		{"S3", "aaa", "2015-09-09T00:00:00.000Z", 21, []string{"acl"}},
		{"S3", "bbb", "2015-11-11T00:00:00.000Z", 18, nil},
	}
)

func createThreads(ctx context.Context, url string) error {
	client := dynamoClient(url)
	_, err := client.CreateTable(ctx, &dynamodb.CreateTableInput{
		TableName: threadTable, KeySchema: keySchema("ForumName", "Subject"), BillingMode: types.BillingModePayPerRequest,
		AttributeDefinitions: stringAttributes("ForumName", "Subject", "LastPostDateTime"),
		LocalSecondaryIndexes: []types.LocalSecondaryIndex{{
			IndexName: aws.String("LastPostIndex"), KeySchema: keySchema("ForumName", "LastPostDateTime"),
			Projection: &types.Projection{ProjectionType: types.ProjectionTypeInclude, NonKeyAttributes: []string{"Replies"}},
		}},
	})
	if err == nil {
		err = dynamodb.NewTableExistsWaiter(client).Wait(ctx, &dynamodb.DescribeTableInput{TableName: threadTable}, time.Minute)
	}
	var puts []types.WriteRequest
	for _, t := range threads {
		puts = append(puts, types.WriteRequest{PutRequest: &types.PutRequest{Item: itemOf(t)}})
	}
	if err == nil {
		_, err = client.BatchWriteItem(ctx, &dynamodb.BatchWriteItemInput{RequestItems: map[string][]types.WriteRequest{*threadTable: puts}})
	}
	return err
}

var forum = dsqltest.NewTemplate(dsqltest.DynamoDBFunc(createThreads))

func TestDynamoDBThreadExample(t *testing.T) {
	client, ctx := dynamoClient(forum.Fork(t).DynamoDBURL()), t.Context()
	recent, err := client.Query(ctx, &dynamodb.QueryInput{
		TableName: threadTable, IndexName: aws.String("LastPostIndex"), ConsistentRead: aws.Bool(false),
		ProjectionExpression:   aws.String("Subject, LastPostDateTime, Replies, Tags"),
		KeyConditionExpression: aws.String("ForumName = :v_forum and LastPostDateTime between :v_start and :v_end"),
		ExpressionAttributeValues: itemOf(map[string]string{
			":v_forum": "EC2", ":v_start": "2015-08-31T00:00:00.000Z", ":v_end": "2015-11-31T00:00:00.000Z",
		}),
		ReturnConsumedCapacity: types.ReturnConsumedCapacityIndexes,
	})
	check(t, err)
	want := []thread{threads[1], threads[0]}
	want[0].ForumName, want[1].ForumName = "", ""
	equal(t, "recent threads", decodeItems[thread](recent.Items), want)
	cost := recent.ConsumedCapacity
	equal(t, "units in all, of the index, of two fetches",
		[]float64{*cost.CapacityUnits, *cost.LocalSecondaryIndexes["LastPostIndex"].CapacityUnits, *cost.Table.CapacityUnits}, []float64{1.5, 0.5, 1})

	e := sure(expression.NewBuilder().WithKeyCondition(expression.Key("ForumName").Equal(expression.Value("S3"))).
		WithProjection(expression.NamesList(expression.Name("Subject"), expression.Name("Replies"))).Build())
	var listed []thread
	for pages := dynamodb.NewQueryPaginator(client, &dynamodb.QueryInput{
		TableName: threadTable, IndexName: aws.String("LastPostIndex"), ScanIndexForward: aws.Bool(false), Limit: aws.Int32(1), ConsistentRead: aws.Bool(true),
		KeyConditionExpression: e.KeyCondition(), ProjectionExpression: e.Projection(), ExpressionAttributeNames: e.Names(), ExpressionAttributeValues: e.Values(),
		ReturnConsumedCapacity: types.ReturnConsumedCapacityIndexes,
	}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		check(t, err)
		equal(t, "units for fetches", *page.ConsumedCapacity.Table.CapacityUnits, 0)
		listed = append(listed, decodeItems[thread](page.Items)...)
	}
	equal(t, "newest first", listed, []thread{{Subject: "bbb", Replies: 18}, {Subject: "aaa", Replies: 21}})

	described, err := client.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: threadTable})
	check(t, err)
	equal(t, "items and entries", []int64{*described.Table.ItemCount, *described.Table.LocalSecondaryIndexes[0].ItemCount}, []int64{6, 5})

	_, err = client.PutItem(ctx, &dynamodb.PutItemInput{TableName: threadTable, Item: itemOf(map[string]any{"ForumName": "S3", "Subject": "x", "LastPostDateTime": 1})})
	refusedWith(t, err, "ValidationException: One or more parameter values were invalid: "+
		"Type mismatch for Index Key LastPostDateTime Expected: S Actual: N IndexName: LastPostIndex")

	_, err = client.DeleteTable(ctx, &dynamodb.DeleteTableInput{TableName: threadTable})
	check(t, err)
	check(t, dynamodb.NewTableNotExistsWaiter(client).Wait(ctx, &dynamodb.DescribeTableInput{TableName: threadTable}, time.Minute))
	tables, err := dynamoClient(forum.Fork(t).DynamoDBURL()).ListTables(ctx, nil)
	check(t, err)
	equal(t, "the tables of another fork", tables.TableNames, []string{"Thread"})
}

func TestDynamoDBExpressionBuilder(t *testing.T) {
	client := dynamoClient(forum.Fork(t).DynamoDBURL())
	name, value := expression.Name, expression.Value
	tags := func(tags ...string) expression.ValueBuilder { return value(&types.AttributeValueMemberSS{Value: tags}) }
	var last item
	for _, update := range []expression.UpdateBuilder{
		expression.Set(name("doc"), value(map[string]any{"log": []string{"a", "b"}})).Add(name("Replies"), value(1)).Delete(name("Tags"), tags("ami")),
		expression.Set(name("doc.log"), name("doc.log").ListAppend(value([]string{"c"}))).
			Set(name("views"), expression.Plus(name("views").IfNotExists(value(0)), value(0.5))).Add(name("Tags"), tags("new")),
		expression.Remove(name("doc.log[0]")).Remove(name("LastPostDateTime")).Set(name("Replies"), name("Replies").Minus(value(3))),
	} {
		e := sure(expression.NewBuilder().WithUpdate(update).WithCondition(expression.And(
			expression.Not(expression.Or(name("Replies").Between(value(0), value(5)), name("Subject").In(value("x"), value("y")))),
			name("Tags").Size().GreaterThan(value(0)), name("Tags").Contains("spot"), name("Tags").AttributeType(expression.StringSet),
			name("Subject").BeginsWith("aa"), name("locked").AttributeNotExists(), name("locked").NotEqual(value(true)),
		)).Build())
		out, err := client.UpdateItem(t.Context(), &dynamodb.UpdateItemInput{
			TableName: threadTable, Key: itemOf(thread{ForumName: "EC2", Subject: "aaa"}), UpdateExpression: e.Update(), ConditionExpression: e.Condition(),
			ExpressionAttributeNames: e.Names(), ExpressionAttributeValues: e.Values(),
			ReturnValues: types.ReturnValueAllNew, ReturnItemCollectionMetrics: types.ReturnItemCollectionMetricsSize,
		})
		check(t, err)
		equal(t, "the collection's size", out.ItemCollectionMetrics.SizeEstimateRangeGB, []float64{0, 1})
		last = out.Attributes
	}
	equal(t, "the item", decodeItems[map[string]any]([]item{last})[0], map[string]any{
		"ForumName": "EC2", "Subject": "aaa", "Replies": 10.0, "views": 0.5, "Tags": []string{"new", "spot"}, "doc": map[string]any{"log": []any{"b", "c"}},
	})
}

func addBySubject(throughput *types.ProvisionedThroughput) *dynamodb.UpdateTableInput {
	return &dynamodb.UpdateTableInput{
		TableName: threadTable, AttributeDefinitions: stringAttributes("Subject", "ForumName"),
		GlobalSecondaryIndexUpdates: []types.GlobalSecondaryIndexUpdate{{Create: &types.CreateGlobalSecondaryIndexAction{
			IndexName: aws.String("BySubject"), KeySchema: keySchema("Subject", "ForumName"),
			Projection: &types.Projection{ProjectionType: types.ProjectionTypeAll}, ProvisionedThroughput: throughput,
		}}},
	}
}

func TestDynamoDBErrorTypes(t *testing.T) {
	db := forum.Fork(t, dsqltest.DynamoDBCollectionLimit(200<<10), dsqltest.DynamoDBThrottle())
	client, ctx := dynamoClient(db.DynamoDBURL()), t.Context()
	absent := aws.String("attribute_not_exists(Subject)")

	_, err := client.PutItem(ctx, &dynamodb.PutItemInput{
		TableName: threadTable, Item: itemOf(threads[0]), ConditionExpression: absent,
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	})
	failed, ok := errors.AsType[*types.ConditionalCheckFailedException](err)
	if !ok {
		t.Fatal(err)
	}
	equal(t, "the item that failed the condition", decodeItems[thread]([]item{failed.Item}), threads[:1])

	_, err = client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: []types.TransactWriteItem{
		{Put: &types.Put{TableName: threadTable, Item: itemOf(thread{ForumName: "RDS", Subject: "aaa"})}},
		{ConditionCheck: &types.ConditionCheck{TableName: threadTable, Key: itemOf(thread{ForumName: "S3", Subject: "aaa"}), ConditionExpression: absent}},
	}})
	refusedWith(t, err, "TransactionCanceledException: Transaction cancelled, please refer cancellation reasons for specific reasons [None, ConditionalCheckFailed]")
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); !ok || *cancelled.CancellationReasons[1].Code != "ConditionalCheckFailed" {
		t.Errorf("the reasons are missing: %v", err)
	}

	putLarge := func(forum string) error {
		_, err := client.PutItem(ctx, &dynamodb.PutItemInput{
			TableName: threadTable, Item: itemOf(thread{ForumName: forum, Subject: "large", Tags: []string{strings.Repeat("x", 200<<10-100)}}),
		})
		return err
	}
	if err := putLarge("EC2"); !isError[*types.ItemCollectionSizeLimitExceededException](err) {
		t.Errorf("a full collection gave %v", err)
	}
	one := &types.ProvisionedThroughput{ReadCapacityUnits: aws.Int64(1), WriteCapacityUnits: aws.Int64(1)}
	_, err = client.UpdateTable(ctx, &dynamodb.UpdateTableInput{TableName: threadTable, BillingMode: types.BillingModeProvisioned, ProvisionedThroughput: one})
	check(t, err)
	_, err = client.UpdateTable(ctx, addBySubject(one))
	check(t, errors.Join(err, putLarge("IAM")))
	if err := putLarge("SQS"); !isError[*types.ProvisionedThroughputExceededException](err) {
		t.Errorf("an index without capacity gave %v", err)
	}
	if err := createThreads(ctx, db.DynamoDBURL()); !isError[*types.ResourceInUseException](err) {
		t.Errorf("a name in use gave %v", err)
	}
	if _, err := client.Scan(ctx, &dynamodb.ScanInput{TableName: aws.String("Other")}); !isError[*types.ResourceNotFoundException](err) {
		t.Errorf("an unknown table gave %v", err)
	}
	_, err = client.ExecuteStatement(ctx, &dynamodb.ExecuteStatementInput{Statement: aws.String("SELECT * FROM Thread")})
	refusedWith(t, err, "UnknownOperationException: dsql-local does not implement the operation ExecuteStatement, or any other of PartiQL")
}

// startProgram runs a server until stop or the end of the test, and returns the
// URL in each of its first lines.
func startProgram(t testing.TB, lines int, program string, args ...string) (urls []string, stop func() error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = t.Output()
	stdout := bufio.NewScanner(sure(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it
	for len(urls) < lines && stdout.Scan() {
		urls = append(urls, regexp.MustCompile(`\w+://\S+`).FindString(stdout.Text()))
	}
	if len(urls) < lines {
		t.Fatalf("%s printed only the URLs %q", program, urls)
	}
	return urls, func() error { return errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()) }
}

// startDynamo runs the binary, and returns the URLs of SQL and of DynamoDB.
func startDynamo(t testing.TB, args ...string) (urls []string, stop func() error) {
	t.Helper()
	return startProgram(t, 2, binary, append(args, "--listen", "127.0.0.1:0", "--dynamodb-listen", "127.0.0.1:0", "--log-level", "error")...)
}

// TestDynamoDBSteeredBySQL is what a test in any language can do with the binary.
func TestDynamoDBSteeredBySQL(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	urls, stop := startDynamo(t, "--data-dir", dir, "--job-delay", "1h")
	check(t, createThreads(ctx, urls[1]))
	_, err := dynamoClient(urls[1]).UpdateTable(ctx, addBySubject(nil))
	check(t, errors.Join(err, stop()))

	// The build goes on even with the endpoint off.
	urls, stop = startProgram(t, 1, binary, "--data-dir", dir, "--job-delay", "1h", "--listen", "127.0.0.1:0", "--log-level", "error")
	call := func(procedure string) {
		t.Helper()
		_, err := connect(t, urls[0]).Exec(ctx, "CALL emulator."+procedure)
		check(t, err)
	}
	const progress = "SELECT concat_ws(' ', job_type, object_name, status, rows_done, rows_total) FROM emulator.jobs"
	equal(t, "the job", queryText(t, urls[0], progress), []string{"DYNAMODB_INDEX_BUILD Thread.BySubject submitted 0 6"})
	call(fmt.Sprintf("run_job('%s', 'done')", queryText(t, urls[0], "SELECT job_id FROM emulator.jobs")[0]))
	equal(t, "the job", queryText(t, urls[0], progress), []string{"DYNAMODB_INDEX_BUILD Thread.BySubject completed 6 6"})
	equal(t, "DSQL's jobs", len(queryText(t, urls[0], "SELECT job_id FROM sys.jobs")), 0)
	check(t, stop())

	urls, stop = startDynamo(t, "--data-dir", dir, "--dynamodb-lag", "0")
	client := dynamoClient(urls[1])
	indexed := func() int32 {
		return sure(client.Scan(ctx, &dynamodb.ScanInput{TableName: threadTable, IndexName: aws.String("BySubject")})).Count
	}
	call("hold_dynamodb_lag()")
	_, err = client.PutItem(ctx, &dynamodb.PutItemInput{TableName: threadTable, Item: itemOf(thread{ForumName: "RDS", Subject: "aaa"})})
	check(t, err)
	equal(t, "entries while the lag is held", indexed(), 6)
	call("release_dynamodb_lag()")
	equal(t, "entries after it", indexed(), 7)
	check(t, stop())
}

func TestDynamoDBJavaScript(t *testing.T) {
	node := findProgram(t, "node", "")
	if _, err := os.Stat("node/node_modules/dynamoose"); err != nil {
		missing(t, "dynamoose and the AWS SDK for JavaScript are not installed: run npm ci in clients/node")
	}
	urls, _ := startDynamo(t)
	cmd := command(t, node, "--test", "--test-reporter=tap", "node/dynamodb.test.js", "node/dynamoose.test.js")
	cmd.Env = append(cmd.Env, "DYNAMODB_URL="+urls[1], "AWS_EC2_METADATA_DISABLED=true")
	if out := output(t, cmd); !strings.Contains(out, "\n# pass 4\n") {
		t.Errorf("not all tests passed:\n%s", out)
	}
}
