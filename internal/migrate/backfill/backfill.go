// Package backfill updates, deletes or copies the rows of a live table in
// batches small enough for Aurora DSQL. It sends plain SQL, so it serves
// dsql-local, PostgreSQL and a real cluster alike.
//
// It keeps no state. The condition tells the rows that are done from those that
// are not, and every write repeats it, so a batch can be sent twice, a run can
// be stopped and started again, and a concurrent write is never overwritten.
package backfill

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// The defaults of the command.
const (
	DefaultBatch        = 1000
	DefaultRetryTimeout = time.Minute
)

// Options describe a run. Each field is the command's flag of the same name, and
// errors call it so. Names and expressions are SQL text.
type Options struct {
	DSN, Table, Alias, Where string

	// Set, Delete and CopyTo say what to do with a row. Check needs none of them.
	Set    string
	Delete bool
	CopyTo string
	// Columns and Select are the two lists of a copy's INSERT ... SELECT.
	Columns, Select string

	// Batch is the most rows that one transaction covers.
	Batch int
	// Rate is the most rows to change in a second; 0 is no limit.
	Rate int
	// RetryTimeout is how long one batch may go on failing.
	RetryTimeout time.Duration

	// DryRun and Check both skip the sweep, and only count the rows that match.
	DryRun, Check bool

	// Progress, if set, is called after every batch.
	Progress func(Progress)
	// Notify, if set, is told of each lost connection and exceeded limit.
	Notify func(message string)
}

// Progress is how far one pass over the table has come.
type Progress struct {
	// Checking tells the coverage check from the sweep.
	Checking bool
	// Read counts the rows passed, matching or not. Total is an estimate, 0 if unknown.
	Read, Total int64
}

// Result is what a run did, also when it ends in an error.
type Result struct {
	// Statement is the write of a batch, with parameters for its first and last keys.
	Statement string
	// Changed counts the rows of the Batches known to have committed.
	Changed, Batches int64
	// Unconfirmed counts the commits whose answer was lost.
	Unconfirmed int64
	// Retries counts the attempts that failed and were made again.
	Retries int64
	// Unsettled counts the rows that matched the condition even after their update.
	Unsettled int64
	// Present counts the rows not copied because the other table had their key.
	Present int64

	// Remaining counts the rows that the coverage check found still to do.
	Remaining int64
	// Key names the primary key's columns, and Samples are the first remaining keys.
	Key     string
	Samples []string
}

// Run sweeps the table, and then checks the coverage. Rows that remain are not
// an error: see [Result.Remaining].
func Run(ctx context.Context, o Options) (Result, error) {
	if err := o.validate(); err != nil {
		return Result{}, err
	}
	if o.Notify == nil {
		o.Notify = func(string) {}
	}
	db, err := client.Connect(ctx, client.Options{DSN: o.DSN, Application: "dsql-local backfill", RetryTimeout: o.RetryTimeout, Notify: o.Notify})
	defer db.Close()
	if err != nil {
		return Result{}, err
	}
	s := &sweep{options: o, db: db}
	err = s.run(ctx)
	s.result.Retries = db.Retries
	return s.result, err
}

func (o Options) validate() error {
	modes := 0
	for _, chosen := range []bool{o.Set != "", o.Delete, o.CopyTo != ""} {
		if chosen {
			modes++
		}
	}
	switch {
	case o.DSN == "":
		return errors.New("--dsn is required")
	case o.Table == "":
		return errors.New("--table is required")
	case modes > 1:
		return errors.New("give only one of --set, --delete and --copy-to")
	case modes == 0 && !o.Check:
		return errors.New("give one of --set, --delete, --copy-to and --check")
	case o.Where == "" && o.CopyTo == "":
		return errors.New("--where is required: it matches the rows that are still to do, such as 'w IS NULL'")
	case o.CopyTo == "" && o.Columns+o.Select != "":
		return errors.New("--columns and --select need --copy-to")
	case o.DryRun && o.Check:
		return errors.New("give only one of --dry-run and --check")
	case o.Batch < 1:
		return fmt.Errorf("--batch is %d, but must be at least 1", o.Batch)
	case o.Rate < 0:
		return fmt.Errorf("--rate is %d, but must not be negative", o.Rate)
	case o.RetryTimeout <= 0:
		return fmt.Errorf("--retry-timeout is %v, but must be positive", o.RetryTimeout)
	}
	return o.checkFragments()
}
