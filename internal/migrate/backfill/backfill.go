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

	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// DefaultBatch is the default of [Options.Batch].
const DefaultBatch = 1000

// Options describe a run. Each field is the command's flag of the same name, and
// errors call it so. Names and expressions are SQL text.
type Options struct {
	Table, Alias, Where string

	// Set, Delete and CopyTo say what to do with a row. Check needs none of them.
	Set    string
	Delete bool
	CopyTo string
	// Columns and Select are the two lists of a copy's INSERT ... SELECT.
	Columns, Select string
	// Marker names a boolean column in which an update records the rows that it has done.
	Marker string
	// Cascade lets foreign keys pass a change on to other rows.
	Cascade bool

	// Batch is the most rows that one transaction covers.
	Batch int
	// Rate is the most rows to change in a second; 0 is no limit.
	Rate int

	// DryRun and Check both skip the sweep, and only count the rows that match.
	DryRun, Check bool

	// Progress, if set, is called after every batch. Otherwise the connection is
	// told of the progress now and then.
	Progress func(Progress)
}

// Progress is how far one pass over the table has come.
type Progress struct {
	// Checking tells a pass that only reads from the one that writes.
	Checking bool
	// Read counts the rows passed, matching or not. Total is an estimate, 0 if unknown.
	Read, Total int64
}

// Run sweeps the table, and then checks the coverage. Rows that remain are not
// an error: see [Result.Complete].
func Run(ctx context.Context, db *client.Conn, o Options) (Result, error) {
	if err := o.Validate(); err != nil {
		return Result{}, err
	}
	s, retries := &sweep{options: o, db: db}, db.Retries
	err := s.run(ctx)
	s.result.Retries = db.Retries - retries
	return s.result, err
}

// Validate refuses what is wrong with the options on any database.
func (o Options) Validate() error {
	modes := 0
	for _, chosen := range []bool{o.Set != "", o.Delete, o.CopyTo != ""} {
		if chosen {
			modes++
		}
	}
	switch {
	case o.Table == "":
		return errors.New("--table is required")
	case modes > 1:
		return errors.New("give only one of --set, --delete and --copy-to")
	case modes == 0 && !o.Check:
		return errors.New("give one of --set, --delete, --copy-to and --check")
	case o.Where == "" && o.CopyTo == "" && o.Marker == "":
		return errors.New("--where is required: it matches the rows that are still to do, such as 'w IS NULL'")
	case o.CopyTo == "" && o.Columns+o.Select != "":
		return errors.New("--columns and --select need --copy-to")
	case o.Marker != "" && o.Set == "":
		return errors.New("--marker needs --set")
	case o.Cascade && o.CopyTo != "":
		return errors.New("--cascade needs --set or --delete")
	case o.DryRun && o.Check:
		return errors.New("give only one of --dry-run and --check")
	case o.Batch < 1:
		return fmt.Errorf("--batch is %d, but must be at least 1", o.Batch)
	case o.Rate < 0:
		return fmt.Errorf("--rate is %d, but must not be negative", o.Rate)
	}
	return o.checkFragments()
}
