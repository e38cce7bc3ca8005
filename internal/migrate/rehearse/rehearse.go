// Package rehearse runs migrations on a scratch database, and reports what they
// would do on Aurora DSQL.
//
// Two drivers feed one rehearsal: files.go sends the statements of migration
// files itself, and command.go watches those that the user's migrator sends.
// The rehearsal reads the catalog through connections of its own, and finds
// indexes and jobs by comparing it before and after each committed change, so it
// never has to work out from a statement's text what the statement did.
package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql"
)

// Unit is how much of a migration a tool takes at a time.
type Unit string

// The units. Never is only for Options.RunnerWaits.
const (
	Never     Unit = "never"
	Statement Unit = "statement"
	File      Unit = "file"
)

// Options says what to rehearse, and on what. Give either Paths or Command.
type Options struct {
	// Paths are migration files and folders.
	Paths []string
	// From names the first migration to rehearse.
	From string
	// Transaction is what the user's tool makes a transaction: Statement, unless set.
	Transaction Unit
	// RunnerWaits is after what that tool waits for jobs: Never, unless set.
	RunnerWaits Unit

	// Command is a migrator and its arguments. It reads Input, and prints to Output.
	Command []string
	Input   io.Reader
	Output  io.Writer

	// Baseline lists the files and folders that hold today's schema and rows.
	Baseline []string
	// Queries lists files of the application's statements.
	Queries []string
	// Allow lists findings that are accepted wherever they arise.
	Allow []Code
	// HideRows keeps the baseline's rows out of Output, and out of Run's error.
	HideRows bool
}

// Run rehearses a migration. An error means that it could not; what is wrong
// with the migration is in the report.
func Run(ctx context.Context, o Options) (*Report, error) {
	in, err := readInput(o)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open(sql.Options{})
	if err != nil {
		return nil, err
	}
	defer db.Close()
	r := &rehearsal{ctx: ctx, options: o, db: db, queries: in.queries, missing: map[string]*place{}}
	if err := r.load(in); err != nil {
		return nil, err
	}
	db.Jobs().SetMode(jobs.OnDemand)
	r.monitor, r.probe = r.connect(db), r.connect(db)
	defer r.monitor.close()
	defer r.probe.close()

	r.begin()
	if len(o.Command) > 0 {
		r.runCommand()
	} else {
		r.runFiles(in)
	}
	r.end()
	if err := cmp.Or(context.Cause(ctx), r.err); err != nil {
		return nil, err
	}
	return r.finishReport(), nil
}

// rehearsal is the state of one run.
type rehearsal struct {
	ctx     context.Context
	options Options
	db      *sql.Database
	// monitor keeps the default search path; probe takes that of each statement.
	monitor, probe *client
	// err is the first fault of the rehearsal's own. After one, the connections
	// answer nothing, so that no caller has to check.
	err error

	report Report
	steps  int
	// tool is that of the file being run.
	tool    migrate.Tool
	indexes []*index
	jobs    []*job
	queries []*query
	// existing holds the oids of the tables that may have rows in production.
	existing map[string]bool
	// missing holds the names that failed statements would have defined.
	missing map[string]*place
	// retyped holds the columns that lack the type which the user has given them.
	retyped []retyped
	// over is set once the last statement has run.
	over bool
}

func (r *rehearsal) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *rehearsal) stopped() bool { return r.err != nil || r.ctx.Err() != nil }

func (r *rehearsal) load(in *input) error {
	failed, err := migrate.Load(r.ctx, r.db, nil, in.baseline...)
	if err != nil {
		return fmt.Errorf("loading the baseline: %w", r.options.baselineError(err))
	}
	for _, job := range failed {
		r.note(&place{file: job.Statement.File, line: job.Statement.Line}, "a job of the baseline failed: %s", job.Details)
	}
	for _, s := range in.skipped {
		r.note(&place{file: s.Path}, "not run: %s", s.Reason)
	}
	return nil
}

func (r *rehearsal) begin() {
	r.indexes, r.existing = r.listIndexes(nil), r.listTables()
	r.replan(nil, nil)
}

// end deals with the moment at which the tool reports success, and then lets
// the jobs finish.
func (r *rehearsal) end() {
	r.over = true
	r.checkUniquenessGaps()
	r.checkQueriesWork()
	r.finishJobs(r.jobs)
}

// succeeded takes a statement that has run, in a transaction that may be open.
func (r *rehearsal) succeeded(s *step, rows int64) {
	r.logStep(s, rows)
	if s.standIn == 0 {
		r.checkBounded(s)
	}
	r.checkNameReused(s)
}

// settle takes in what a statement has done to the catalog, once it is committed.
func (r *rehearsal) settle(s *step) {
	before, creates := r.indexes, strings.HasPrefix(s.Kind, "CREATE")
	if creates { // which leaves the other indexes as they are
		r.indexes = r.listIndexes(before)
	} else {
		r.indexes = r.listIndexes(nil)
		r.checkDropped(s, before)
	}
	if !creates || s.Async {
		r.followJobs(s)
	}
	r.replan(s.place, nil)
}

// add records a finding at a statement. Each statement gets a finding once,
// however often a migrator retries it.
func (r *rehearsal) add(at *place, f Finding) {
	f.File, f.Line, f.source, f.order = at.file, at.line, at.text, at.order
	f.Level = cmp.Or(f.Level, f.Code.level())
	list := &r.report.Findings
	if f.allowed || slices.Contains(r.options.Allow, f.Code) || slices.Contains(at.allowed, f.Code) {
		list = &r.report.Allowed
	}
	if !slices.ContainsFunc(*list, f.repeats) {
		*list = append(*list, f)
	}
}

func (o Options) check() error {
	switch hasCommand := len(o.Command) > 0; {
	case hasCommand == (len(o.Paths) > 0):
		return errors.New("give either the migrations' PATH, or -- and the COMMAND that runs them")
	case hasCommand && (o.From != "" || o.Transaction != "" || o.RunnerWaits != ""):
		return errors.New("--from, --transaction and --runner-waits describe how files are run; a COMMAND decides that itself")
	case !slices.Contains([]Unit{"", Statement, File}, o.Transaction):
		return fmt.Errorf("--transaction is %q, but must be statement or file", o.Transaction)
	case !slices.Contains([]Unit{"", Never, Statement, File}, o.RunnerWaits):
		return fmt.Errorf("--runner-waits is %q, but must be never, statement or file", o.RunnerWaits)
	}
	for _, code := range o.Allow {
		if err := code.check(); err != nil {
			return fmt.Errorf("--allow: %w", err)
		}
	}
	return nil
}
