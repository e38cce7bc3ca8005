package rehearse

import (
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate"
)

// recover reports a step's failure, and goes on as well as it can.
func (r *runner) recover(s *step, e *pgconn.PgError) bool {
	written := r.written
	block := r.abort()
	if s.commits() && len(block) > 0 {
		r.commitFailed(s, e, block)
		return false
	}
	f := failureIn(&r.file.File, recordOf(block), s, e)
	f.written = written
	switch code := codeOf(e); {
	case code == TransactionRule && len(block) > 0:
		r.dissolve(block)
		r.failed(f)
		return r.run(s)
	case code == TransactionRule, code == Quota, s.Backfill != nil && e.Code == "":
		r.dissolve(block)
		r.failed(f)
		return r.force(s)
	case r.isDumpSetting(f):
		r.replay(block)
		r.passOverDumpSetting(f)
		return true
	case s.is("CREATE FUNCTION", "CREATE PROCEDURE") && isUndefined(e) && r.file.defersBodyChecks():
		r.leaveBlock(block)
		return r.createUnchecked(f)
	}
	if awaited := r.awaitedJob(f); awaited != nil {
		r.failed(f)
		r.note(s.place, "went on as if the runner had waited")
		r.finishJobs([]*job{awaited})
		r.replay(block)
		return r.run(s)
	}
	if codeOf(e) == Refused && !s.is("SET") || e.Code == pgerrcode.UndefinedObject {
		r.leaveBlock(block) // the rewriter sees only what is committed
	} else {
		r.replay(block)
	}
	return r.replace(f)
}

// failureIn returns the failure of a step in a file's block. That of the tool's history
// row is put at the block's DDL.
func failureIn(file *migrate.File, block blockRecord, s *step, e *pgconn.PgError) failure {
	if s.Implied && block.ddl != nil {
		s.place = block.ddl
	}
	return failure{step: s, err: e, ddl: block.ddl, inToolsBlock: block.isTools, fileOptsOut: file.NoTransaction}
}

// abort ends the open transaction, and returns its steps.
func (r *runner) abort() []*step {
	block := r.block
	r.block, r.written = nil, 0
	if r.conn.inBlock() {
		r.conn.rows("ROLLBACK")
	}
	return block
}

// commitFailed blames the last statement that changed anything.
func (r *runner) commitFailed(commit *step, e *pgconn.PgError, block []*step) {
	blamed := commit
	for _, s := range block {
		if s.changes() {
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

// replay sends again what has been reported on before.
func (r *runner) replay(steps []*step) {
	for _, s := range steps {
		done, e := r.conn.send(s)
		switch {
		case e == nil:
			r.record(s, done)
		case r.conn.inBlock():
			r.abort()
			r.dissolved = true
		case codeOf(e) == Quota:
			r.force(s)
		}
	}
}

// force runs a step past the rules on transactions, as a backfill or a dump would have.
func (r *runner) force(s *step) bool {
	r.starting(s)
	lifted := r.connectLifted(r.db)
	defer lifted.close()
	lifted.rows("SET check_function_bodies = false")
	done, e := lifted.under(r.searchPath).send(s)
	if e == nil {
		s.rows = done.Rows
		r.repeatOnEagerCopy([]*step{s})
		r.settle(s)
		return true
	}
	if codeOf(e) != Quota {
		r.failed(failure{step: s, err: e})
	}
	r.gaps.undone(s)
	return false
}
