package rehearse

import "slices"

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
	// notNull holds the checks that stand in for NOT NULL, by table oid and name.
	notNull map[[2]string]bool
}

const historyTable = "public.dsql_local_rehearsal"

func (r *rehearsal) runFiles(in *input) {
	run := &runner{rehearsal: r, conn: r.connect(r.db), searchPath: defaultSearchPath, notNull: map[[2]string]bool{}}
	defer run.conn.close()
	if r.options.Transaction == File {
		r.monitor.rows("CREATE TABLE " + historyTable + " (applied boolean)")
	}
	r.noteAssumedTransactions(in.migrations)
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
	r.followDropNotNull(s)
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
