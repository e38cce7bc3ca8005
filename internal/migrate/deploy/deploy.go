// Package deploy applies pending migrations to a live database, each statement
// once, wherever an earlier run was cut off. It sends only SQL that a real
// cluster takes.
//
// A migration has a row in the history table, which counts the transactions that
// are done. How a transaction and its count stay in step depends on its kind:
//
//   - DML shares its transaction with the update of the row.
//   - DDL cannot. So the row first records what the catalog says of the objects
//     concerned, and a later run tells by comparing whether the DDL has committed.
//   - What is harmless to repeat, such as a backfill, is counted afterwards.
//   - What fits none of these is marked as under way. If a run dies there, the
//     next one stops and asks.
//
// Every update of the row demands that it still belongs to this run. That, and
// not the lease, is what keeps a runner that was thought dead from doing harm.
package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// The defaults of the command.
const (
	DefaultHistoryTable = "public.dsql_local_migrations"
	defaultLease        = 5 * time.Second
)

// The answers to the question whether a statement of unknown outcome is run again.
const (
	Rerun = "rerun"
	Skip  = "skip"
)

// fromEnd is the value of From that adopts every migration.
const fromEnd = "end"

// Options describe a run. Errors call each field by the command's flag.
type Options struct {
	Server       client.Options
	HistoryTable string
	// From names the first migration that another tool has not applied.
	From string
	// UnknownOutcome is Rerun, Skip, or "" to stop at such a statement.
	UnknownOutcome string
	DryRun         bool
	// Lease is how long a runner that has died keeps the others waiting.
	Lease time.Duration
	// Report is told of each migration that has been applied or adopted, or in a
	// dry run would be.
	Report func(Event)
}

// Event is what has become of a migration.
type Event struct {
	Name string
	// Adopted is set if it has only been recorded, and Resumed if an earlier run had begun it.
	Adopted, Resumed bool
}

// Failure is the error of a migration that the database or its history does not
// allow, as opposed to one of reaching the database.
type Failure struct{ error }

// Unwrap returns the cause.
func (f Failure) Unwrap() error { return f.error }

func failure(file string, line int, format string, args ...any) Failure {
	return Failure{&migrate.Error{File: file, Line: line, Err: fmt.Errorf(format, args...)}}
}

// Run applies the pending migrations of a source, which has been read for [migrate.DSQLLocal].
func Run(ctx context.Context, source *migrate.Source, o Options) error {
	adoptable, err := o.check(source)
	if err != nil {
		return err
	}
	h, err := openHistory(ctx, o)
	if err != nil {
		return err
	}
	defer h.db.Close()
	pending, err := o.survey(ctx, h, source.Files, adoptable)
	if err != nil || len(pending) == 0 {
		return err
	}
	if o.DryRun {
		for _, m := range pending {
			o.Report(m.Event)
		}
		return nil
	}
	if err := h.create(ctx); err != nil {
		return err
	}
	return h.underLease(ctx, o.Server, cmp.Or(o.Lease, defaultLease), func(ctx context.Context) error {
		// Another runner may have been at work meanwhile.
		records, err := h.read(ctx)
		if err != nil {
			return err
		}
		pending, err := h.pending(records, source.Files, adoptable)
		if err != nil {
			return err
		}
		return o.applyAll(ctx, h, pending)
	})
}

// survey is a run's first look at the history. It returns what is pending.
func (o Options) survey(ctx context.Context, h *history, files []migrate.File, adoptable int) ([]migration, error) {
	records, err := h.read(ctx)
	if err == nil && len(records) == 0 && o.From == "" {
		err = h.checkNoOtherTool(ctx, files[0])
	}
	if err != nil {
		return nil, err
	}
	for _, r := range withoutFile(records, files) {
		if r.checksum == "" {
			h.db.Notify(r.name + " has been begun but not finished, and is not among these files")
		}
	}
	return h.pending(records, files, adoptable)
}

// check returns how many of the first migrations --from declares to be applied.
func (o Options) check(source *migrate.Source) (adoptable int, err error) {
	if !slices.Contains([]string{"", Rerun, Skip}, o.UnknownOutcome) {
		return 0, fmt.Errorf("--unknown-outcome is %q, but must be %s or %s", o.UnknownOutcome, Rerun, Skip)
	}
	if err := CheckFolder(source); err != nil {
		return 0, err
	}
	if o.From != "" {
		adoptable, err = migrate.Index(source.Files, o.From)
	}
	if err != nil && o.From != fromEnd {
		return 0, fmt.Errorf("--from: %w, or %s", err, fromEnd)
	}
	if err != nil {
		adoptable = len(source.Files)
	}
	for _, f := range source.Files[adoptable:] {
		if unfinished := f.Unfinished(); unfinished != nil {
			return 0, unfinished
		}
	}
	return adoptable, nil
}

// CheckFolder returns the reason for which [Run] would not begin on a source, if there is one.
func CheckFolder(source *migrate.Source) error {
	if len(source.Files) == 0 {
		return errors.New("the folder holds no migrations")
	}
	for _, s := range source.Skipped {
		if s.Code {
			return fmt.Errorf("%s is %s; once that has applied it, move it out of the folder", s.Path, s.Reason)
		}
	}
	paths := map[string]string{}
	for _, f := range source.Files {
		if other, taken := paths[f.Name]; taken {
			return fmt.Errorf("%s and %s both hold a migration called %s", other, f.Path, f.Name)
		}
		paths[f.Name] = f.Path
	}
	return nil
}

func (o Options) applyAll(ctx context.Context, h *history, pending []migration) error {
	work, err := client.Connect(ctx, o.Server)
	if err != nil {
		return err
	}
	defer work.Close()
	for _, m := range pending {
		if m.Adopted {
			err = h.adopt(ctx, m)
		} else {
			err = (&runner{options: o, history: h, work: work, file: m.file}).apply(ctx, m.follows)
		}
		if err != nil {
			return err
		}
		o.Report(m.Event)
	}
	return nil
}
