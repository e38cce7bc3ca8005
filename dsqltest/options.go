package dsqltest

import (
	"log/slog"
	"math"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/internal/service"
)

// An Option sets up a database as the flag of the same name sets up the
// dsql-local command, and has that flag's default. The zero Option does nothing.
type Option struct{ set func(*config) }

type config struct {
	service.Config
	logLevel slog.Level
}

func defaults() config { return config{Config: service.Defaults()} }

// optionNames turns a message about flags into one about options.
var optionNames = strings.NewReplacer(
	"--job-delay", "JobDelay", "--conflict-rate", "ConflictRate", "--max-memory", "MaxMemory", "--commit-latency", "CommitLatency",
	"--dynamodb-lag", "DynamoDBLag", "--dynamodb-collection-limit", "DynamoDBCollectionLimit",
	"--auth token", "AuthToken", "--require-sni", "RequireSNI", "--password", "Password",
)

// JobDelay sets the least time that a job takes when nobody waits for it. The
// default is a second.
func JobDelay(d time.Duration) Option {
	return Option{func(c *config) { c.Database.JobDelay = d }}
}

// limitHeap has the garbage collector keep the heap within what the process can get,
// unless the test has set a limit. Left alone, it lets the heap grow to twice what is
// live, which for a full budget is more than that.
var limitHeap = sync.OnceFunc(func() {
	const unchanged = -1
	if os.Getenv("GOMEMLIMIT") == "" && debug.SetMemoryLimit(unchanged) == math.MaxInt64 {
		debug.SetMemoryLimit(int64(budget.Default().Limit()) / 3 * 4)
	}
})

// MaxMemory gives the database a budget of so many bytes, which its forks share. Work
// that would pass it fails with SQLSTATE 53200. What the test itself allocates does
// not count, nor do the rows that the database was forked with.
//
// By default, all databases of the process share one budget, of about two thirds of
// the memory that the process can get.
func MaxMemory(bytes int64) Option {
	return Option{func(c *config) { c.Database.Memory = budget.New(int(max(bytes, 0))) }}
}

// ConflictRate fails that share, from 0 to 1, of the commits that write, with [OC000].
func ConflictRate(share float64) Option {
	return Option{func(c *config) { c.Database.ConflictRate = share }}
}

// ConflictOnce fails the first commit of each distinct transaction with [OC000].
func ConflictOnce() Option {
	return Option{func(c *config) { c.Database.ConflictOnce = true }}
}

// CommitLatency makes each commit that writes take that long. DSQL's take about 30 ms.
func CommitLatency(d time.Duration) Option {
	return Option{func(c *config) { c.Database.CommitLatency = d }}
}

// LimitConnectionRate refuses new connections past DSQL's 100 a second, after a
// burst of 1,000.
func LimitConnectionRate() Option {
	return Option{func(c *config) { c.Database.LimitConnectionRate = true }}
}

// Seed decides, with the test's name, which commits [ConflictRate] fails.
func Seed(seed uint64) Option {
	return Option{func(c *config) { c.Database.Seed = seed }}
}

// StaleCatalog fails a connection's first statement on a table with [OC001] if the
// table's schema has changed since the connection last used it.
func StaleCatalog() Option {
	return Option{func(c *config) { c.Database.StaleCatalog = true }}
}

// TestDatabases lets CREATE DATABASE and DROP DATABASE, which DSQL refuses, make and
// drop forks. Clients of the database postgres may then also do the bookkeeping of a
// test runner such as pgtestdb.
func TestDatabases() Option {
	return Option{func(c *config) { c.Database.TestDatabases = true }}
}

// NoEmulatorSchema keeps the SQL schema emulator from clients. The methods of
// [DB] still work.
func NoEmulatorSchema() Option {
	return Option{func(c *config) { c.Database.NoEmulatorSchema = true }}
}

// AuthToken is --auth token: as on a cluster, a client must use TLS, and give an
// IAM token as its password. The token's form, expiry and action are checked, but
// not its signature.
func AuthToken() Option {
	return Option{func(c *config) { c.Server.RequireToken = true }}
}

// RequireSNI makes [AuthToken] refuse a client that sends no host name in its TLS
// handshake, as a cluster does. [DB.Host] is then localhost.
func RequireSNI() Option {
	return Option{func(c *config) { c.Server.RequireSNI = true }}
}

// Password makes every role give that password, and DynamoDB's clients sign with
// it as their secret access key.
func Password(password string) Option {
	return Option{func(c *config) { c.Server.Password = password }}
}

// LogLevel sets what a failed test shows of the server's log. The default,
// [slog.LevelInfo], has jobs and refusals; [slog.LevelDebug] adds each statement.
func LogLevel(level slog.Level) Option {
	return Option{func(c *config) { c.logLevel = level }}
}
