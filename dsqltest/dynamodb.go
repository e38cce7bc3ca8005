package dsqltest

import (
	"context"
	"errors"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/server/dynamo"
)

// dynamoEndpoint starts when it is first asked for, so that other tests pay
// nothing for it.
type dynamoEndpoint struct {
	mu     sync.Mutex
	server *dynamo.Server
	closed bool
}

// DynamoDBURL returns the endpoint at which an AWS SDK reaches the database's
// DynamoDB tables, with any region and, unless [Password] is set, any credentials.
// Forks copy those tables, and the controls on jobs and the clock cover them.
func (db *DB) DynamoDBURL() string {
	db.owner.Helper()
	url, err := db.dynamoURL()
	check(db.owner, err)
	return url
}

func (db *DB) dynamoURL() (string, error) {
	e := &db.dynamo
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return "", errors.New("the database has closed")
	}
	if e.server == nil {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return "", err
		}
		e.server = dynamo.Start(db.engine.Jobs(), listener, db.config.dynamo)
	}
	return e.server.URL(), nil
}

func (e *dynamoEndpoint) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed = true; e.server != nil {
		e.server.Close()
	}
}

// HoldDynamoDBLag lets the global secondary indexes catch up, and then hides every
// later write from their readers until [DB.ReleaseDynamoDBLag].
func (db *DB) HoldDynamoDBLag(t testing.TB) {
	t.Helper()
	db.mustBeOpen(t)
	db.engine.Jobs().Lag().Hold()
}

// ReleaseDynamoDBLag lets the global secondary indexes catch up at once, and ends
// any hold.
func (db *DB) ReleaseDynamoDBLag(t testing.TB) {
	t.Helper()
	db.mustBeOpen(t)
	db.engine.Jobs().Lag().Release()
}

// DynamoDBLag sets for how long a global secondary index hides a write. The
// default is 100 ms.
func DynamoDBLag(d time.Duration) Option {
	return Option{func(c *config) { c.dynamo.Lag = d }}
}

// DynamoDBCollectionLimit sets the most bytes in an item collection. The default
// is DynamoDB's 10 GB.
func DynamoDBCollectionLimit(bytes int64) Option {
	return Option{func(c *config) { c.dynamo.CollectionLimit = bytes }}
}

// DynamoDBThrottle refuses writes for which a global secondary index has no write
// capacity left.
func DynamoDBThrottle() Option {
	return Option{func(c *config) { c.dynamo.Throttle = true }}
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
