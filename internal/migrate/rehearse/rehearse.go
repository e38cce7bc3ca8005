// Package rehearse runs migrations on a scratch database, and reports what they
// would do on Aurora DSQL.
//
// Two drivers feed one rehearsal: files.go sends the statements of migration
// files itself, and command.go watches those that the user's migrator sends.
// The rehearsal compares the catalog before and after each committed change, so
// it never has to work out from a statement's text what the statement did.
package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql"
)

// Run rehearses a migration. An error means that it could not; what is wrong
// with the migration is in the report.
func Run(ctx context.Context, o Options) (*Report, error) {
	in, err := readInput(ctx, o)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(o.Tool, string(migrate.DSQLLocal)) && o.RunnerWaits == "" {
		o.RunnerWaits = Statement
	}
	db, err := sql.Open(sql.Options{})
	if err != nil {
		return nil, err
	}
	defer db.Close()
	r := &rehearsal{
		ctx: ctx, options: o, db: db, reported: map[findingKey]bool{}, volatilities: map[string]catalog.Volatility{},
		jobs: newJobList(), gaps: newGaps(), app: newApplication(in.queries), unguarded: map[catalog.OID][]droppedIndex{},
		filledFrom: map[tableColumn][]int{},
	}
	db.Jobs().SetMode(jobs.OnDemand)
	if err := r.load(in); err != nil {
		return nil, err
	}
	r.monitor, r.probe = r.connectLifted(db), r.connect(db)
	defer r.monitor.close()
	defer r.probe.close()
	defer r.app.disconnect()
	defer r.dropEagerCopy()

	if err := r.skipApplied(in); err != nil {
		return nil, err
	}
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
	// monitor reads any table, under the default search path and no quota. probe
	// is an ordinary connection, which takes the search path of each statement.
	monitor, probe *client
	// eager is connected to a copy on which no build is held back. It is nil until it is needed.
	eager *client
	// divergences counts the copies that have been given up for answering otherwise.
	divergences int
	// err is the first fault of the rehearsal's own. After one, the connections
	// answer nothing, so that no caller has to check.
	err error

	report   Report
	findings []*Finding
	reported map[findingKey]bool
	// steps counts the user's statements, and failures those that have failed.
	steps, failures int
	// tool is that of the file being run.
	tool migrate.Tool

	schema schema
	deploy deployment
	jobs   jobList
	app    *application
	gaps   gaps
	// unguarded holds, by table, the dropped unique indexes that nothing has replaced.
	unguarded map[catalog.OID][]droppedIndex
	// skipped is the invalid index that dsql-local migrate is about to build again.
	skipped *skippedIndex
	// filledFrom holds, for each column that an UPDATE has set, the columns that its values came from.
	filledFrom map[tableColumn][]int
	// laggedAtFirst holds the sequences that are behind their columns in the baseline.
	laggedAtFirst map[tableColumn]*catalog.Sequence
	// volatilities holds those of the built-in functions that have been looked up.
	volatilities map[string]catalog.Volatility
}

// deployment is the run of statements that is taken to reach production at once. With
// a baseline, that is all of them. Without one, nothing says how far production
// has got, and so it is each file in turn.
type deployment struct {
	number int
	// lastOID is that of the newest object from before the deploy.
	lastOID catalog.OID
	// copies are the tables that it has filled from older ones, and emptied those of which it has deleted each row.
	copies, emptied []catalog.OID
	// unfilled holds the columns that it has added to older tables, until an UPDATE may have set them.
	unfilled map[tableColumn]bool
	// over is set once the last statement has run.
	over bool
}

func (r *rehearsal) beginDeploy() {
	r.deploy = deployment{number: r.deploy.number + 1, lastOID: r.schema.lastOID, unfilled: map[tableColumn]bool{}}
}

// mayHaveRows reports whether a table or view is in production before the deploy, or is filled from one that is.
func (r *rehearsal) mayHaveRows(relation catalog.OID) bool {
	return catalog.FirstUserID <= relation && relation <= r.deploy.lastOID || slices.Contains(r.deploy.copies, relation)
}

func (r *rehearsal) fail(err error) { r.err = cmp.Or(r.err, err) }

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
		r.noteSkipped(s)
	}
	return nil
}

func (r *rehearsal) noteSkipped(s migrate.Skipped) {
	at := &place{file: s.Path}
	if !s.Suspect {
		r.note(at, "not run: %s", s.Reason)
		return
	}
	r.add(at, Finding{
		Code: FileSkipped, Message: "the file looks like a migration, but is not rehearsed: it is " + s.Reason,
		Hint: "If your tool should run it and does not, give it a name that the tool takes. If your tool does run it, " +
			"rehearse the tool itself with -- COMMAND.",
	})
}

func (r *rehearsal) begin() {
	r.app.baseline = catalogOf(r.db)
	r.checkQueries(r.app.touchedBy(r.schema.update(catalogOf(r.db)), r.schema.catalog), nil, nil)
	r.laggedAtFirst = r.laggingSequences()
	r.beginDeploy()
}

// end deals with the moment at which the tool reports success, and then lets
// the jobs finish.
func (r *rehearsal) end() {
	r.deploy.over = true
	r.checkUniquenessGaps()
	r.checkQueriesWork()
	r.checkSequences()
	r.finishOpenJobs()
}

// starting takes a statement that is about to run.
func (r *rehearsal) starting(s *step) {
	if !s.Implied && !s.Defines() && !s.is("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "SET") {
		r.tryJobsEarly()
	}
	r.prepareEagerCopy(s)
	r.noteFilledColumns(s)
	r.noteWrittenColumns(s)
	s.possible = r.possibleStatements(s)
	s.unbounded = r.checkBounded(s) // now, as its cure depends on the rows before it
}

// succeeded takes a statement that has run, in a transaction that may be open.
func (r *rehearsal) succeeded(s *step, rows int64) {
	s.rows = rows
	r.logStep(s, rows)
	r.gaps.follow(s)
	if s.unbounded != nil {
		r.add(s.place, *s.unbounded)
	}
	r.checkNameReused(s)
	r.checkBranches(s)
}

// transactionEnded takes the statements of a transaction in which none has failed.
func (r *rehearsal) transactionEnded(block []*step) {
	r.checkBranchesTogether(block)
	if len(block) == 0 || block[len(block)-1].is("ROLLBACK", "ABORT") {
		return
	}
	r.repeatOnEagerCopy(block)
	r.checkParentsRemain(block)
}

// settle takes in what a statement has done to the catalog, once it is committed.
func (r *rehearsal) settle(s *step) {
	changes := r.schema.update(catalogOf(r.db))
	r.noteAddedColumns(changes)
	r.followJobs(s, changes)
	r.checkReplacements(s, changes)
	r.checkLoginKept(s, changes)
	r.checkQueries(r.app.touchedBy(changes, r.schema.catalog), s.place, nil)
}
