package service

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/server/dynamo"
	"github.com/dsql-local/dsql-local/sql"
)

// Config is what the command's flags and the options of dsqltest set.
type Config struct {
	Database sql.Options
	Server   server.Options
	DynamoDB dynamo.Options
	Logger   *slog.Logger
}

// Defaults returns the configuration of a command without flags.
func Defaults() Config {
	return Config{
		Database: sql.Options{JobDelay: sql.DefaultJobDelay},
		DynamoDB: dynamo.Options{Lag: dynamo.DefaultLag, CollectionLimit: dynamo.DefaultCollectionLimit},
	}
}

// maxCommitLatency keeps a server from waiting long for its commits when it stops.
const maxCommitLatency = 5 * time.Second

// Check returns the first mistake in a configuration. It names options by their flags.
func (c *Config) Check() error {
	switch rate := c.Database.ConflictRate; {
	case c.Database.JobDelay < 0:
		return fmt.Errorf("--job-delay is %v, but must not be negative", c.Database.JobDelay)
	case c.Database.CommitLatency < 0 || c.Database.CommitLatency > maxCommitLatency:
		return fmt.Errorf("--commit-latency is %v, but must be from 0 to %v", c.Database.CommitLatency, maxCommitLatency)
	case !(rate >= 0 && rate <= 1):
		return fmt.Errorf("--conflict-rate is %v, but must be from 0 to 1", rate)
	case c.Database.Memory != nil && c.Database.Memory.Limit() < budget.MinLimit:
		return fmt.Errorf("--max-memory is %d bytes, but must be at least %d MiB", c.Database.Memory.Limit(), budget.MinLimit>>20)
	case c.DynamoDB.Lag < 0:
		return fmt.Errorf("--dynamodb-lag is %v, but must not be negative", c.DynamoDB.Lag)
	case c.DynamoDB.CollectionLimit <= 0:
		return fmt.Errorf("--dynamodb-collection-limit is %d, but must be positive", c.DynamoDB.CollectionLimit)
	case c.Server.RequireSNI && !c.Server.RequireToken:
		return errors.New("--require-sni needs --auth token")
	case c.Server.RequireToken && c.Server.Password != "":
		return errors.New("--password cannot go with --auth token: they exclude each other, as the token is the password")
	}
	return nil
}

// FlagSet is a set of package flag or of pflag.
type FlagSet interface {
	BoolVar(p *bool, name string, value bool, usage string)
	DurationVar(p *time.Duration, name string, value time.Duration, usage string)
	Float64Var(p *float64, name string, value float64, usage string)
	Uint64Var(p *uint64, name string, value uint64, usage string)
}

// ControlFlags defines the flags that serve an application's tests.
func (c *Config) ControlFlags(f FlagSet) {
	o := &c.Database
	f.DurationVar(&o.JobDelay, "job-delay", o.JobDelay, "the least `DURATION` of a job that nobody waits for")
	f.BoolVar(&o.StaleCatalog, "stale-catalog", false, "fail a connection's next statement on a table once, with OC001, after another has changed its schema")
	f.Float64Var(&o.ConflictRate, "conflict-rate", 0, "fail this `SHARE`, from 0 to 1, of writing commits with OC000")
	f.Uint64Var(&o.Seed, "seed", 0, "the `NUMBER` that decides which commits --conflict-rate fails")
	f.BoolVar(&o.ConflictOnce, "conflict-once", false, "fail the first commit of each distinct transaction with OC000, to try every retry")
	f.DurationVar(&o.CommitLatency, "commit-latency", 0, "make each writing commit take this `DURATION`; DSQL's take about 30ms")
	f.BoolVar(&o.LimitConnectionRate, "limit-connection-rate", false, "refuse new connections past DSQL's 100 a second, after a burst of 1,000")
	f.BoolVar(&o.TestDatabases, "test-databases", false, "let CREATE DATABASE and DROP DATABASE, which DSQL refuses, make and drop forks")
	f.BoolVar(&o.NoEmulatorSchema, "no-emulator-schema", false, "leave out the schema emulator, through which admin steers jobs, commits, the clock and forks")
}
