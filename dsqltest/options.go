package dsqltest

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/server/dynamo"
	"github.com/dsql-local/dsql-local/sql"
)

// An Option sets up a database as the flag of the same name sets up the
// dsql-local command, and has that flag's default. The zero Option does nothing.
type Option struct{ set func(*config) }

type config struct {
	engine   sql.Options
	server   server.Options
	dynamo   dynamo.Options
	logLevel slog.Level
}

func defaults() config {
	return config{
		engine: sql.Options{JobDelay: sql.DefaultJobDelay, JobKinds: dynamo.JobKinds()},
		dynamo: dynamo.Options{Lag: dynamo.DefaultLag, CollectionLimit: dynamo.DefaultCollectionLimit},
	}
}

func (c *config) check() error {
	switch rate := c.engine.ConflictRate; {
	case c.engine.JobDelay < 0:
		return fmt.Errorf("JobDelay is %v, but must not be negative", c.engine.JobDelay)
	case !(rate >= 0 && rate <= 1):
		return fmt.Errorf("ConflictRate is %v, but must be from 0 to 1", rate)
	case c.dynamo.Lag < 0:
		return fmt.Errorf("DynamoDBLag is %v, but must not be negative", c.dynamo.Lag)
	case c.dynamo.CollectionLimit <= 0:
		return fmt.Errorf("DynamoDBCollectionLimit is %d, but must be positive", c.dynamo.CollectionLimit)
	case c.server.RequireSNI && !c.server.RequireToken:
		return errors.New("RequireSNI needs AuthToken")
	case c.server.RequireToken && c.server.Password != "":
		return errors.New("AuthToken and Password exclude each other")
	}
	return nil
}

// JobDelay sets the least time that a job takes when nobody waits for it. The
// default is a second.
func JobDelay(d time.Duration) Option {
	return Option{func(c *config) { c.engine.JobDelay = d }}
}

// ConflictRate fails that share, from 0 to 1, of the commits that write, with [OC000].
func ConflictRate(share float64) Option {
	return Option{func(c *config) { c.engine.ConflictRate = share }}
}

// Seed decides, with the test's name, which commits [ConflictRate] fails.
func Seed(seed uint64) Option {
	return Option{func(c *config) { c.engine.Seed = seed }}
}

// StaleCatalog fails a connection's first statement on a table with [OC001] if the
// table's schema has changed since the connection last used it.
func StaleCatalog() Option {
	return Option{func(c *config) { c.engine.StaleCatalog = true }}
}

// NoEmulatorSchema keeps the SQL schema emulator from clients. The methods of
// [DB] still work.
func NoEmulatorSchema() Option {
	return Option{func(c *config) { c.engine.NoEmulatorSchema = true }}
}

// AuthToken is --auth token: as on a cluster, a client must use TLS, and give an
// IAM token as its password. The token's form, expiry and action are checked, but
// not its signature.
func AuthToken() Option {
	return Option{func(c *config) { c.server.RequireToken = true }}
}

// RequireSNI makes [AuthToken] refuse a client that sends no host name in its TLS
// handshake, as a cluster does. [DB.Host] is then localhost.
func RequireSNI() Option {
	return Option{func(c *config) { c.server.RequireSNI = true }}
}

// Password makes every role give that password, and DynamoDB's clients sign with
// it as their secret access key.
func Password(password string) Option {
	return Option{func(c *config) { c.server.Password, c.dynamo.SecretKey = password, password }}
}

// LogLevel sets what a failed test shows of the server's log. The default,
// [slog.LevelInfo], has jobs and refusals; [slog.LevelDebug] adds each statement.
func LogLevel(level slog.Level) Option {
	return Option{func(c *config) { c.logLevel = level }}
}
