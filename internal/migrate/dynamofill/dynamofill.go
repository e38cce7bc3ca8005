// Package dynamofill gives the old items of a live DynamoDB table the keys of a new
// index. It speaks through AWS's SDK, so it serves dsql-local and DynamoDB alike.
// Only the command imports it, so that users of dsqltest do not link that SDK.
//
// It keeps no state. An item that has its keys is done, and every write is under
// a condition that repeats what the write was computed from, so a run can be
// stopped and started again, and a concurrent write is never overwritten.
package dynamofill

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
)

const (
	// DefaultSegments is the default of [Options.Segments].
	DefaultSegments = 8
	maxSegments     = 1000
)

// Options describe a run. Each field is the command's flag of the same name, and
// errors call it so.
type Options struct {
	// Endpoint and Region, if empty, come from AWS's usual configuration.
	Endpoint, Region string
	Table, Index     string

	// Where is a condition expression for the items that belong in the index, or
	// empty for all. Names and Values are its placeholders, in DynamoDB's JSON.
	Where, Names, Values string
	// Set has an assignment, NAME=TEMPLATE, for each key that is to be filled.
	Set []string

	// Segments is how many parts of the table are swept at a time.
	Segments int
	// Batch is the most items that one Scan reads.
	Batch int
	// Rate is the most capacity units to use in a second; 0 is no limit.
	Rate         int
	RetryTimeout time.Duration

	// DryRun and Check both skip the sweep, and only read.
	DryRun, Check bool

	// Progress, if set, is called as items are passed, by one goroutine at a time.
	// Otherwise Notify is told of the progress now and then.
	Progress func(backfill.Progress)
	Notify   func(message string)
}

func (o Options) validate() error {
	switch {
	case o.Table == "":
		return errors.New("--table is required")
	case o.Index == "":
		return errors.New("--index is required")
	case len(o.Set) == 0 && !o.Check:
		return errors.New("give one of --set and --check")
	case o.DryRun && o.Check:
		return errors.New("give only one of --dry-run and --check")
	case o.Where == "" && o.Names+o.Values != "":
		return errors.New("--names and --values need --where")
	case slices.ContainsFunc(o.Set, func(s string) bool { return !utf8.ValidString(s) }):
		return errors.New("--set is not valid UTF-8") // The SDK would write other characters.
	case o.Segments < 1 || o.Segments > maxSegments:
		return fmt.Errorf("--segments is %d, but must be from 1 to %d", o.Segments, maxSegments)
	case o.Batch < 1 || o.Batch > math.MaxInt32:
		return fmt.Errorf("--batch is %d, but must be from 1 to %d", o.Batch, math.MaxInt32)
	case o.Rate < 0:
		return fmt.Errorf("--rate is %d, but must not be negative", o.Rate)
	}
	return nil
}

// Run sweeps the table, and then checks the coverage. Items that remain are not
// an error: see [Result.Complete].
func Run(ctx context.Context, o Options) (Result, error) {
	s, err := newSweep(ctx, o)
	if err != nil {
		return Result{}, err
	}
	err = s.run(ctx)
	s.result.Retries = s.db.retries.Load()
	return s.result, err
}
