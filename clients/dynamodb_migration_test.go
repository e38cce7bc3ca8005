package clients

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/errgroup"

	"github.com/dsql-local/dsql-local/dsqltest"
)

// comment is an item of a table that also holds documents. Its new form adds the
// keys of GSI1, which lists one member's comments across workspaces.
type comment struct {
	PK, SK         string
	Member         string `dynamodbav:"memberId"`
	Edits          int
	GSI1PK, GSI1SK string `dynamodbav:",omitempty"`
}

const commentPrefix = "DOC#2026-04-01#x7#CMT#"

// commentAt returns the old form of the comment that was written at a time.
func commentAt(time int) comment {
	return comment{PK: fmt.Sprint("WS#a9", time%3), SK: fmt.Sprintf("%s%06d", commentPrefix, time), Member: fmt.Sprint("u4", time%5)}
}

func (c comment) key() item { return itemOf(map[string]string{"PK": c.PK, "SK": c.SK}) }

func (c comment) time() string { return c.SK[len(c.SK)-6:] }

func (c comment) converted() comment {
	c.GSI1PK, c.GSI1SK = "MEMBER#"+c.Member, c.time()
	return c
}

// rekeyed returns the comment under the sort key that the last step moves it to.
func (c comment) rekeyed() comment {
	c.SK = "CMT#" + c.time()
	return c
}

func (c comment) conversion() expression.UpdateBuilder {
	c = c.converted()
	return expression.Set(expression.Name("GSI1PK"), expression.Value(c.GSI1PK)).Set(expression.Name("GSI1SK"), expression.Value(c.GSI1SK))
}

var (
	appTable = aws.String("app")
	exists   = expression.Name("PK").AttributeExists()
	lacksKey = expression.Name("GSI1PK").AttributeNotExists()
)

// app is an application, and what it has been told is stored.
type app struct {
	*testing.T
	client    *dynamodb.Client
	dualWrite bool
	clock     atomic.Int64

	mu sync.Mutex
	// edits has each comment that is alive, by its time.
	edits map[string]int
}

// The first comments are old ones. Writers edit the first few of those, and delete
// every fourth of the others, one by one.
const oldComments, edited = 120, 6

func TestDynamoDBMigrationWithoutDowntime(t *testing.T) {
	db := dsqltest.New(t)
	a := &app{T: t, client: dynamoClient(db.DynamoDBURL()), edits: map[string]int{}}
	ctx := t.Context()
	_, err := a.client.CreateTable(ctx, &dynamodb.CreateTableInput{
		TableName: appTable, AttributeDefinitions: stringAttributes("PK", "SK"), KeySchema: keySchema("PK", "SK"), BillingMode: types.BillingModePayPerRequest,
	})
	check(t, err)
	_, err = a.client.PutItem(ctx, &dynamodb.PutItemInput{TableName: appTable, Item: comment{PK: "WS#a91", SK: "DOC#2026-04-01#x7"}.key()})
	check(t, err)
	for range oldComments {
		check(t, a.post())
	}
	equal(t, "the comments on a document", len(a.onDocument("WS#a91")), oldComments/3)

	// Add GSI1. The table takes writes in every phase.
	db.PauseJobs(t)
	_, err = a.client.UpdateTable(ctx, &dynamodb.UpdateTableInput{
		TableName: appTable, AttributeDefinitions: stringAttributes("GSI1PK", "GSI1SK"),
		GlobalSecondaryIndexUpdates: []types.GlobalSecondaryIndexUpdate{{Create: &types.CreateGlobalSecondaryIndexAction{
			IndexName: aws.String("GSI1"), KeySchema: keySchema("GSI1PK", "GSI1SK"), Projection: &types.Projection{ProjectionType: types.ProjectionTypeAll},
		}}},
	})
	check(t, err)
	job := db.Jobs(t)[0]
	a.besideWriters(func() { db.RunJob(t, job.ID, dsqltest.PhaseBackfill) })
	_, err = a.client.Scan(ctx, &dynamodb.ScanInput{TableName: appTable, IndexName: aws.String("GSI1")})
	refusedWith(t, err, "ValidationException: Cannot read from backfilling global secondary index: GSI1")

	// From here on, every write has both forms.
	a.dualWrite = true
	a.besideWriters(func() { job = db.RunJob(t, job.ID, dsqltest.PhaseDone) })
	described := sure(a.client.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: appTable})).Table
	equal(t, "the index's status", described.GlobalSecondaryIndexes[0].IndexStatus, types.IndexStatusActive)

	// The trap: the index is active, and old comments are missing without an error.
	db.ReleaseDynamoDBLag(t)
	gap := len(a.unconverted())
	if listed := len(a.byMembers()); gap < oldComments/2 || listed != len(a.edits)-gap || !strings.Contains(job.Details, "where GSI1PK is missing") {
		t.Fatalf("%d of %d comments are listed and %d unconverted; the job says %q", listed, len(a.edits), gap, job.Details)
	}

	// The lazy backfill converts what is read, and only that.
	a.besideWriters(func() {
		for _, c := range a.onDocument("WS#a91") {
			check(t, a.convert(c))
		}
	})
	left := a.unconverted()
	if len(left) == 0 || slices.ContainsFunc(left, func(c comment) bool { return c.PK == "WS#a91" }) {
		t.Fatalf("the lazy backfill left %v", left)
	}

	// The sweep works from pages that are stale by the time it writes.
	a.besideWriters(func() {
		check(t, a.remove(left[len(left)-1]))
		for _, c := range left {
			check(t, a.convert(c))
		}
	})
	equal(t, "unconverted comments", len(a.unconverted()), 0)
	db.ReleaseDynamoDBLag(t)
	a.checkCoverage()

	// A key cannot be updated, so each comment is copied and then deleted.
	first := commentAt(0)
	refusedWith(t, a.update(first, expression.Set(expression.Name("SK"), expression.Value(first.rekeyed().SK)), exists),
		"ValidationException: One or more parameter values were invalid: Cannot update attribute SK. This attribute is part of the key")
	moveAll := func() {
		for _, c := range a.scan(expression.Name("SK").BeginsWith(commentPrefix)) {
			check(t, a.move(c))
		}
	}
	a.besideWriters(moveAll)
	moveAll() // what was written meanwhile
	equal(t, "comments under the old key", len(a.onDocument("WS#a91")), 0)
	db.ReleaseDynamoDBLag(t)
	a.checkCoverage()
	equal(t, "items, with the document", len(a.scan(exists)), len(a.edits)+1)
}

// besideWriters runs a step while others post, edit and delete comments.
func (a *app) besideWriters(step func()) {
	var writers errgroup.Group
	var done atomic.Bool
	var started sync.WaitGroup
	for w := range 3 {
		started.Add(1)
		writers.Go(func() error {
			for i := 0; i == 0 || !done.Load(); i++ {
				err := a.edit(commentAt((w + i) % edited))
				if i < 10 {
					err = errors.Join(err, a.post(), a.remove(commentAt(edited+4*(int(a.clock.Load())%((oldComments-edited)/4)))))
				}
				if i == 0 {
					started.Done()
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	defer func() {
		done.Store(true)
		check(a.T, writers.Wait())
	}()
	started.Wait()
	step()
}

func (a *app) note(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *app) post() error {
	c := commentAt(int(a.clock.Add(1) - 1))
	if a.dualWrite {
		c = c.converted()
	}
	a.note(func() { a.edits[c.time()] = 0 })
	_, err := a.client.PutItem(a.Context(), &dynamodb.PutItemInput{TableName: appTable, Item: itemOf(c)})
	return err
}

// edit and remove look under the old key first, and then under the new.
func (a *app) edit(c comment) error {
	var change expression.UpdateBuilder
	if a.dualWrite {
		change = c.conversion()
	}
	change = change.Add(expression.Name("Edits"), expression.Value(1))
	a.note(func() { a.edits[c.time()]++ })
	if err := a.update(c, change, exists); !isError[*types.ConditionalCheckFailedException](err) {
		return err
	}
	return a.update(c.rekeyed(), change, exists)
}

func (a *app) remove(c comment) error {
	a.note(func() { delete(a.edits, c.time()) })
	_, err := a.client.DeleteItem(a.Context(), &dynamodb.DeleteItemInput{TableName: appTable, Key: c.key()})
	if err == nil {
		_, err = a.client.DeleteItem(a.Context(), &dynamodb.DeleteItemInput{TableName: appTable, Key: c.rekeyed().key()})
	}
	return err
}

func (a *app) update(c comment, change expression.UpdateBuilder, condition expression.ConditionBuilder) error {
	e := sure(expression.NewBuilder().WithUpdate(change).WithCondition(condition).Build())
	_, err := a.client.UpdateItem(a.Context(), &dynamodb.UpdateItemInput{
		TableName: appTable, Key: c.key(), UpdateExpression: e.Update(), ConditionExpression: e.Condition(),
		ExpressionAttributeNames: e.Names(), ExpressionAttributeValues: e.Values(),
	})
	return err
}

// convert adds GSI1's keys, unless the comment has them or is gone.
func (a *app) convert(c comment) error {
	if err := a.update(c, c.conversion(), lacksKey.And(exists)); !isError[*types.ConditionalCheckFailedException](err) {
		return err
	}
	return nil
}

// move copies a comment and deletes the original, and starts again if that has
// been edited since it was read.
func (a *app) move(c comment) error {
	for {
		_, err := a.client.TransactWriteItems(a.Context(), &dynamodb.TransactWriteItemsInput{TransactItems: []types.TransactWriteItem{
			{Put: &types.Put{TableName: appTable, Item: itemOf(c.rekeyed())}},
			{Delete: &types.Delete{
				TableName: appTable, Key: c.key(), ConditionExpression: aws.String("Edits = :read"), ExpressionAttributeValues: itemOf(map[string]int{":read": c.Edits}),
				ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
			}},
		}})
		cancelled, ok := errors.AsType[*types.TransactionCanceledException](err)
		if !ok {
			return err
		}
		if cancelled.CancellationReasons[1].Item == nil {
			return nil // it has been deleted
		}
		c = decodeItems[comment]([]item{cancelled.CancellationReasons[1].Item})[0]
	}
}

func (a *app) query(index *string, key expression.KeyConditionBuilder) (all []comment) {
	e := sure(expression.NewBuilder().WithKeyCondition(key).Build())
	for pages := dynamodb.NewQueryPaginator(a.client, &dynamodb.QueryInput{
		TableName: appTable, IndexName: index, ScanIndexForward: aws.Bool(false), Limit: aws.Int32(16),
		KeyConditionExpression: e.KeyCondition(), ExpressionAttributeNames: e.Names(), ExpressionAttributeValues: e.Values(),
	}); pages.HasMorePages(); {
		page, err := pages.NextPage(a.Context())
		check(a.T, err)
		all = append(all, decodeItems[comment](page.Items)...)
	}
	return all
}

func (a *app) onDocument(workspace string) []comment {
	return a.query(nil, expression.Key("PK").Equal(expression.Value(workspace)).And(expression.Key("SK").BeginsWith(commentPrefix)))
}

// byMembers lists every member's comments from GSI1, and checks their order.
func (a *app) byMembers() (all []comment) {
	for m := range 5 {
		own := a.query(aws.String("GSI1"), expression.Key("GSI1PK").Equal(expression.Value(fmt.Sprint("MEMBER#u4", m))))
		if !slices.IsSortedFunc(own, func(x, y comment) int { return cmp.Compare(y.time(), x.time()) }) {
			a.Errorf("the comments are not newest first: %v", own)
		}
		all = append(all, own...)
	}
	return all
}

func (a *app) scan(filter expression.ConditionBuilder) (all []comment) {
	e := sure(expression.NewBuilder().WithFilter(filter).Build())
	for pages := dynamodb.NewScanPaginator(a.client, &dynamodb.ScanInput{
		TableName: appTable, Limit: aws.Int32(16), FilterExpression: e.Filter(), ExpressionAttributeNames: e.Names(), ExpressionAttributeValues: e.Values(),
	}); pages.HasMorePages(); {
		page, err := pages.NextPage(a.Context())
		check(a.T, err)
		all = append(all, decodeItems[comment](page.Items)...)
	}
	return all
}

func (a *app) unconverted() []comment {
	return a.scan(expression.Name("SK").BeginsWith(commentPrefix).And(lacksKey))
}

// checkCoverage checks that GSI1 has each comment that is alive once, with all its edits.
func (a *app) checkCoverage() {
	a.Helper()
	listed, edits := a.byMembers(), map[string]int{}
	for _, c := range listed {
		edits[c.time()] = c.Edits
	}
	equal(a.T, "the edits of each comment", edits, a.edits)
	equal(a.T, "the number of comments", len(listed), len(a.edits))
}
