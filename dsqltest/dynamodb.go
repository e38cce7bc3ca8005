package dsqltest

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/jobs"
)

// DynamoDBURL returns the endpoint at which an AWS SDK reaches the database's
// DynamoDB tables, with any region and, unless [Password] is set, any credentials.
// Forks copy those tables, and the controls on jobs and the clock cover them.
func (db *DB) DynamoDBURL() string {
	db.owner.Helper()
	db.mustBeOpen(db.owner)
	url, err := db.dynamoURL()
	check(db.owner, err)
	return url
}

func (db *DB) serveDynamoDB() (string, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return db.service.DynamoDB.Serve(listener), nil
}

// HoldDynamoDBLag lets the global secondary indexes catch up, and then hides every
// later write from their readers until [DB.ReleaseDynamoDBLag].
func (db *DB) HoldDynamoDBLag(t testing.TB) {
	t.Helper()
	db.mustBeOpen(t)
	db.service.DynamoDB.HoldLag()
}

// ReleaseDynamoDBLag lets the global secondary indexes catch up at once, and ends
// any hold.
func (db *DB) ReleaseDynamoDBLag(t testing.TB) {
	t.Helper()
	db.mustBeOpen(t)
	db.service.DynamoDB.ReleaseLag()
}

// DynamoDBLag sets for how long a global secondary index hides a write. The
// default is 100 ms.
func DynamoDBLag(d time.Duration) Option {
	return Option{func(c *config) { c.DynamoDB.Lag = d }}
}

// DynamoDBCollectionLimit sets the most bytes in an item collection. The default
// is DynamoDB's 10 GB.
func DynamoDBCollectionLimit(bytes int64) Option {
	return Option{func(c *config) { c.DynamoDB.CollectionLimit = bytes }}
}

// DynamoDBThrottle refuses writes for which a global secondary index has no write
// capacity left.
func DynamoDBThrottle() Option {
	return Option{func(c *config) { c.DynamoDB.Throttle = true }}
}

// DynamoDBFunc calls f with the template's DynamoDB endpoint, to make tables and
// load items. Jobs move at their own pace meanwhile, so f may wait for an index.
func DynamoDBFunc(f func(ctx context.Context, url string) error) Step {
	return Step{func(ctx context.Context, db *DB) error {
		url, err := db.dynamoURL()
		if err != nil {
			return err
		}
		db.engine.Jobs().SetMode(jobs.Running)
		return f(ctx, url)
	}}
}
