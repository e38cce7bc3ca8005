package rehearse

import (
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// runner sends the statements of files, as the user's tool would. After an error
// it brings about what the statement was meant to do, where it can, so that the
// later ones meet the database that they expect.
type runner struct {
	*rehearsal
	conn       *client
	searchPath string

	// block holds the steps of the open transaction, and written their rows.
	block   []*step
	written int64
	// dissolved is set while the statements of a block that DSQL cannot run as
	// one are sent singly.
	dissolved bool
	rerun     *rerun
}

const historyTable = "public.dsql_local_rehearsal"

func (r *rehearsal) runFiles(in *input) {
	run := &runner{rehearsal: r, conn: r.connect(r.db), searchPath: defaultSearchPath}
	defer run.conn.close()
	if r.options.Transaction == File {
		r.monitor.rows("CREATE TABLE " + historyTable + " (applied boolean)")
	}
	for _, m := range in.migrations {
		if len(in.baseline) == 0 {
			// Nothing says how far production has got, so it may be just here.
			r.existing = r.listTables()
		}
		r.tool = m.tool
		run.file(m)
	}
}

func (r *runner) file(m *migration) {
	r.rerun = newRerun(m, r.searchPath)
	defer r.rerun.close()
	r.steps += len(m.Statements)
	for _, s := range m.steps(r.options.Transaction == File) {
		switch {
		case r.stopped():
			return
		case r.dissolved && s.ends():
			r.dissolved = false
			continue
		case r.dissolved && s.begins():
			continue
		case !r.dissolved && !r.conn.inBlock():
			r.rerun.mayStopBefore(r.rehearsal, s)
		}
		r.run(s)
	}
	if r.dissolved = false; r.conn.inBlock() {
		r.add(r.block[0].place, Finding{
			Code: Failed, Message: "the file ends before this transaction is committed", Hint: "End it with COMMIT.",
		})
		r.run(implied(r.block[0].place, "COMMIT"))
	}
	if r.options.RunnerWaits == File {
		r.finishJobs(r.jobs)
	}
	r.checkRerun(r.rerun)
}

func implied(at *place, text string) *step {
	s := derive(at, text)
	s.implied = true
	return s
}

// steps returns the file's statements, with the transactions that its tool makes.
func (m *migration) steps(wrap bool) (steps []*step) {
	wrap = wrap && !m.NoTransaction && len(m.Statements) > 0
	explicit, joining := wrap, false
	for i, stmt := range m.Statements {
		s := &step{place: m.places[i], Outline: stmt.Outline}
		joinsNext := i+1 < len(m.Statements) && m.Statements[i+1].Joined
		// Statements that are sent as one query are one transaction.
		if joinsNext && !joining && !explicit && !s.begins() {
			steps, joining = append(steps, implied(s.place, "BEGIN")), true
		}
		steps = append(steps, s)
		if s.begins() || s.is("COMMIT", "END", "ROLLBACK") && s.ends() {
			explicit, joining = s.begins(), false
		}
		if joining && !joinsNext {
			steps, joining = append(steps, implied(s.place, "COMMIT")), false
		}
	}
	if !wrap {
		return steps
	}
	last := m.places[len(m.places)-1]
	return slices.Concat([]*step{implied(m.places[0], "BEGIN")}, steps,
		[]*step{implied(last, "INSERT INTO "+historyTable+" VALUES (true)"), implied(last, "COMMIT")})
}

// run sends a step, and reports whether its work got done in some way.
func (r *runner) run(s *step) bool {
	s.searchPath = r.searchPath
	rows, failure := r.conn.send(s)
	if failure != nil {
		return r.recover(s, failure)
	}
	r.succeeded(s, rows)
	r.record(s, rows)
	return true
}

// record adds a step that has run to its transaction, which may have ended.
func (r *runner) record(s *step, rows int64) {
	if r.block = append(r.block, s); s.writes() {
		r.written += rows
	}
	if s.is("SET", "RESET", "SELECT") || !r.conn.inBlock() && len(r.block) > 1 {
		r.searchPath = r.conn.value("SHOW search_path")
	}
	if r.conn.inBlock() {
		return
	}
	block := r.block
	r.block, r.written = nil, 0
	if s.is("ROLLBACK", "ABORT") {
		return
	}
	r.rerun.sent = append(r.rerun.sent, block...)
	if i := slices.IndexFunc(block, func(s *step) bool { return s.defines() || s.is("CALL") }); i >= 0 {
		r.settle(block[i])
	}
	if r.options.RunnerWaits == Statement {
		r.finishJobs(r.jobs)
	}
}

// recover reports a step's failure, and goes on as well as it can.
func (r *runner) recover(s *step, e *pgconn.PgError) bool {
	block, written := r.block, r.written
	r.block, r.written = nil, 0
	if r.conn.inBlock() {
		r.conn.rows("ROLLBACK")
	}
	if s.commits() && len(block) > 0 {
		r.commitFailed(s, e, block)
		return false
	}
	f := failure{step: s, err: e, written: written}
	if i := slices.IndexFunc(block, (*step).defines); i >= 0 {
		if f.ddl = block[i].place; s.implied {
			s.place = f.ddl
		}
	}
	code := codeOf(e)
	if code == TransactionRule || code == Quota {
		r.dissolve(block)
		r.failed(f)
		return len(block) > 0 && code == TransactionRule && r.run(s) || code == Quota && r.force(s)
	}
	r.failed(f)
	awaited := r.awaitedJob(f)
	if awaited != nil {
		r.note(s.place, "went on as if the runner had waited")
		r.finishJobs([]*job{awaited})
	}
	r.replay(block)
	if awaited != nil && r.run(s) || r.replace(s, e) {
		return true
	}
	r.markMissing(s)
	return false
}

// commitFailed blames the last statement that changed anything.
func (r *runner) commitFailed(commit *step, e *pgconn.PgError, block []*step) {
	blamed := commit
	for _, s := range block {
		if !s.implied && (s.writes() || s.defines()) {
			blamed = s
		}
	}
	if codeOf(e) != Quota {
		r.failed(failure{step: blamed, err: e})
		return
	}
	r.dissolve(slices.DeleteFunc(block, func(s *step) bool { return s == blamed }))
	r.dissolved = false
	r.failed(failure{step: blamed, err: e})
	r.force(blamed)
}

// dissolve runs each statement of an aborted block as its own transaction.
func (r *runner) dissolve(block []*step) {
	if len(block) > 0 {
		r.dissolved, r.rerun.moot = true, true
		r.replay(slices.DeleteFunc(slices.Clone(block), (*step).begins))
	}
}

// replay sends again what has been reported on before.
func (r *runner) replay(steps []*step) {
	for _, s := range steps {
		switch rows, e := r.conn.send(s); {
		case e == nil:
			r.record(s, rows)
		case r.conn.inBlock():
			r.conn.rows("ROLLBACK")
			r.block, r.written, r.dissolved = nil, 0, true
		case codeOf(e) == Quota:
			r.force(s)
		}
	}
}

// force runs a step past the quotas, as a backfill would have.
func (r *runner) force(s *step) bool {
	lifted := r.connectLifted(r.db)
	defer lifted.close()
	_, e := lifted.under(s.searchPath).send(s)
	if e != nil && codeOf(e) != Quota {
		r.failed(failure{step: s, err: e})
	}
	return e == nil
}

// maxStandIns bounds how often a statement is rewritten.
const maxStandIns = 20

// replace runs what DSQL takes in place of a statement that it refuses.
func (r *runner) replace(s *step, e *pgconn.PgError) bool {
	texts := standIns(s, e)
	if len(texts) == 0 || s.standIn >= maxStandIns {
		return false
	}
	if len(texts) > 1 && r.conn.inBlock() {
		block := r.block
		r.block, r.written = nil, 0
		r.conn.rows("ROLLBACK")
		r.dissolve(block)
	}
	for i, text := range texts {
		next := derive(s.place, text)
		next.standIn, next.searchPath = s.standIn+1, r.searchPath
		if next.writes() && !r.conn.inBlock() {
			r.force(next)
		} else if !r.run(next) && i == 0 {
			return false
		}
	}
	return true
}
