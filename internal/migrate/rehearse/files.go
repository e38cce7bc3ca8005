package rehearse

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
)

// runner sends the statements of files, as the user's tool would. After an error
// it brings about what the statement was meant to do, where it can, so that the
// later ones meet the database that they expect.
type runner struct {
	*rehearsal
	conn       *client
	searchPath string
	rewriter   *rewrite.Rewriter

	// block holds the steps of the open transaction, and written their rows.
	block   []*step
	written int64
	// dissolved is set while the statements of a block that DSQL cannot run as
	// one are sent singly.
	dissolved bool
	// left is set while that block has yet to break a rule on transactions.
	left *blockRecord

	file  *migration
	rerun *rerun
	// dumpSettingReported is set once the file has a finding for one of pg_dump's settings.
	dumpSettingReported bool
}

// The table that stands for the one in which the tool records its migrations.
const (
	historyTable = "public.dsql_local_rehearsal"
	historyRow   = "INSERT INTO " + historyTable + " VALUES (true)"
)

func (r *rehearsal) runFiles(in *input) {
	run := &runner{rehearsal: r, conn: r.connect(r.db)}
	defer func() { run.conn.close() }()
	run.searchPath = run.conn.searchPath
	run.rewriter = rewrite.New(rewriterView{r, func() string { return run.searchPath }}, rewrite.Options{})
	if slices.ContainsFunc(in.migrations, (*migration).writesHistory) {
		r.monitor.rows("CREATE TABLE " + historyTable + " (applied boolean)")
	}
	r.stateAssumptions(in.migrations)
	for _, m := range in.migrations {
		if len(in.baseline) == 0 {
			r.beginDeploy()
		}
		if r.stopped() {
			return
		}
		r.tool = m.Tool
		r.createToolsTable(m)
		run.runFile(m)
	}
}

func (m *migration) writesHistory() bool {
	return slices.ContainsFunc(slices.Concat(m.steps, m.undo), func(s *step) bool { return s.Implied && s.Text == historyRow })
}

func (r *runner) runFile(m *migration) {
	r.file, r.dumpSettingReported, r.conn.conn.Variables = m, false, migrate.Variables{}
	if m.Tool == migrate.DSQLLocal && !r.conn.inBlock() { // Our runner gives each file a new connection.
		r.conn.close()
		r.conn = r.connect(r.db)
		r.searchPath = r.conn.searchPath
	}
	r.rerun = r.newRerun(m)
	defer r.rerun.close()
	r.steps += len(m.Statements)
	failuresBefore := r.failures
	r.reportFaults(m)
	for _, planned := range m.steps {
		s := r.conn.expand(planned)
		switch {
		case r.stopped():
			return
		case r.dissolved && (s.Begins() || s.Ends()):
			r.dissolved = s.Begins()
			if s.Ends() {
				r.left = nil
			}
			continue
		case !r.dissolved && !r.conn.inBlock():
			r.rerun.mayStopBefore(s)
		}
		r.checkNumerics(s)
		r.run(s)
		r.rebuildSkipped()
	}
	if r.conn.inBlock() { // the tool's transaction goes on in the next file
		return
	}
	if r.options.RunnerWaits == File {
		r.finishOpenJobs()
	}
	r.rerun.check()
	if r.failures == failuresBefore {
		r.checkDown(m)
	}
}

// reportFaults reports what the tool would fail on, whatever the server says.
func (r *runner) reportFaults(m *migration) {
	for _, fault := range m.Faults {
		r.failures++
		r.add(placeOfFault(fault, m.steps), Finding{Code: Failed, Message: fault.Err.Error(), Hint: r.faultHint()})
	}
	if fault := m.Unfinished(); fault != nil {
		r.failures++
		r.add(placeOfFault(fault, m.steps), Finding{Code: Failed, Message: fault.Err.Error(), Hint: "End it with COMMIT."})
	}
}

// placeOfFault returns the statement on whose lines a fault lies, or else the bare line.
func placeOfFault(fault *migrate.Error, steps []*step) *place {
	at := &place{file: fault.File, line: fault.Line}
	for _, s := range steps {
		if s.covers(fault.Line) {
			return s.place
		}
		if at.order == 0 || s.line <= fault.Line {
			at.order = s.order
		}
	}
	return at
}

// run sends a step, and reports whether its work got done in some way.
func (r *runner) run(s *step) bool {
	s.searchPath = r.searchPath
	if s.WaitsForJob() && !r.conn.inBlock() {
		r.finishJobs(r.jobs.namedBy(s))
	}
	r.starting(s)
	done, failure := r.conn.send(s)
	if failure != nil {
		return r.recover(s, failure)
	}
	r.succeeded(s, done.Rows)
	r.checkLeftBlock(s)
	r.noteSweep(s)
	r.record(s, done)
	if s.is("ALTER TABLE") && s.mayHold("null") {
		r.runStandIns(s, rewrite.Rewrite{Statements: r.rewriter.Follow(s.statement())})
	}
	return true
}

// record adds a step that has run to its transaction, which may have ended.
func (r *runner) record(s *step, done migrate.Result) {
	s.job, r.block = done.JobID, append(r.block, s)
	if r.conn.inBlock() && s.writes() {
		r.written += done.Rows
	}
	if s.maySet() || !r.conn.inBlock() && slices.ContainsFunc(r.block, (*step).maySet) {
		r.searchPath = r.conn.value("SHOW search_path")
	}
	if r.conn.inBlock() {
		return
	}
	block := r.block
	r.block, r.written = nil, 0
	r.transactionEnded(block)
	if s.is("ROLLBACK", "ABORT") {
		r.skipped = nil
		return
	}
	r.rerun.sent = append(r.rerun.sent, block...)
	i := slices.IndexFunc(block, (*step).Defines)
	if i < 0 {
		i = slices.IndexFunc(block, (*step).runsCode)
	}
	if i >= 0 {
		known := len(r.jobs.all)
		r.settle(block[i])
		if block[i].depth > 0 {
			// The statement that this one stands in for would have done its work at once.
			r.finishJobs(r.jobs.all[known:])
		}
	}
	if r.options.RunnerWaits == Statement {
		r.finishOpenJobs()
	}
}
