package rehearse

import (
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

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
	if e.Routine == "add-constraint" && addsPrimaryKey(s) {
		return r.addPrimaryKey(s)
	}
	texts := standIns(s, e)
	if e.Routine == "create-table-as" {
		r.leaveBlock()
		texts = r.tableAs(s)
	}
	if len(texts) == 0 || s.standIn >= maxStandIns {
		return false
	}
	if len(texts) > 1 {
		r.leaveBlock()
	}
	parted := len(s.tree().GetAlterTableStmt().GetCmds()) > 1
	for i, text := range texts {
		switch next := r.standIn(s, text); {
		case next.writes() && !r.conn.inBlock():
			r.force(next)
		case parted:
			r.run(next)
		case addsUnvalidated(next) && !addsUnvalidated(s):
			r.addConstraint(s, next)
		case !r.run(next) && i == 0:
			return false
		case next.is("CREATE INDEX") && e.Routine == "add-constraint":
			r.markMissing(s) // the index stands in for a constraint, but is none
		default:
			r.markRetyped(s, next)
		}
	}
	return true
}

func (r *runner) standIn(s *step, text string) *step {
	next := derive(s.place, text)
	next.standIn, next.searchPath = s.standIn+1, r.searchPath
	return next
}

// addConstraint adds a constraint NOT VALID, and validates it under whichever
// name the server gives it.
func (r *runner) addConstraint(s, add *step) {
	if r.leaveBlock(); !r.run(add) {
		return
	}
	table := nameOf(add.tree().GetAlterTableStmt().Relation)
	oid := r.resolve(add, table)
	name := r.monitor.value("SELECT conname FROM pg_constraint WHERE conrelid::text = $1 AND NOT convalidated ORDER BY oid DESC LIMIT 1", oid)
	if name == "" { // ALTER TABLE IF EXISTS has found no table
		return
	}
	if s.onlyAction().GetSubtype() == pg.AlterTableType_AT_SetNotNull {
		r.notNull[[2]string{oid, name}] = true
	}
	r.run(r.standIn(s, validation(table, name)))
}

// followDropNotNull drops the checks that stood in for what a statement has dropped.
func (r *runner) followDropNotNull(s *step) {
	if len(r.notNull) == 0 || !s.is("ALTER TABLE") {
		return
	}
	for _, cmd := range parse.Find[*pg.AlterTableCmd](s.tree()) {
		table, check := nameOf(s.tree().GetAlterTableStmt().GetRelation()), notNullCheck(cmd.Name)
		if cmd.Subtype == pg.AlterTableType_AT_DropNotNull && r.notNull[[2]string{r.resolve(s, table), check}] {
			r.leaveBlock()
			r.run(r.standIn(s, "ALTER TABLE "+table+" DROP CONSTRAINT IF EXISTS "+quote(check)))
		}
	}
}

// leaveBlock dissolves the open transaction, if there is one.
func (r *runner) leaveBlock() {
	if r.conn.inBlock() {
		block := r.block
		r.block, r.written = nil, 0
		r.conn.rows("ROLLBACK")
		r.dissolve(block)
	}
}

func addsPrimaryKey(s *step) bool {
	return s.onlyAction().GetDef().GetConstraint().GetContype() == pg.ConstrType_CONSTR_PRIMARY
}

// addPrimaryKey adds the key as a dump may, since no statement of DSQL's can.
func (r *runner) addPrimaryKey(s *step) bool {
	if r.leaveBlock(); !r.force(s) {
		return false
	}
	r.note(s.place, "went on as if CREATE TABLE had declared the key")
	r.settle(s)
	return true
}
