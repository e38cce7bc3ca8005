package rehearse

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// The rehearsal holds builds back, and so lets a statement write a duplicate that a later one
// removes. On DSQL the build may have finished by then. So while a unique build is open, each
// transaction is repeated on a copy of the database where every job finishes at once.

// maxDivergences bounds the copies that are made anew, since each repeats all open builds.
const maxDivergences = 24

// openUniqueBuild returns the first whose index has a name, or any name if that is "".
func (r *rehearsal) openUniqueBuild(schema, name string) *job {
	for _, j := range r.jobs.all[r.jobs.firstOpen:] {
		x := r.indexOf(j)
		if j.open() && x != nil && x.Unique && (name == "" || x.Name == name && r.schema.catalog.SchemaName(x) == schema) {
			return j
		}
	}
	return nil
}

// prepareEagerCopy makes the copy before the first statement that may write beside a unique build.
func (r *rehearsal) prepareEagerCopy(s *step) {
	if r.eager != nil || r.divergences == maxDivergences || s.Defines() || r.openUniqueBuild("", "") == nil || !s.changes() && !r.callsWriter(s) {
		return
	}
	if fork := r.fork(r.db); fork != nil {
		r.eager = r.connectLifted(fork)
	}
}

func (r *rehearsal) dropEagerCopy() {
	if r.eager != nil {
		r.eager.close()
		r.eager.db.Close()
		r.eager = nil
	}
}

// repeatOnEagerCopy takes a transaction that has been committed. The copy is given up once it
// answers otherwise, as it may after a random value, and the next write makes a new one.
func (r *rehearsal) repeatOnEagerCopy(block []*step) {
	if r.eager == nil || r.openUniqueBuild("", "") == nil {
		r.dropEagerCopy()
		return
	}
	_, err := r.eager.db.Jobs().FinishAll(r.ctx)
	r.fail(err)
	at := block[0].place
	if len(block) > 1 && !block[0].Begins() { // a query of several statements
		block = slices.Concat([]*step{derive(nil, "BEGIN")}, block, []*step{derive(nil, "COMMIT")})
	}
	for _, s := range block {
		if s.WaitsForJob() {
			continue
		}
		done, e := r.eager.under(s.searchPath).send(s)
		if e != nil {
			r.noteRace(s, e)
		}
		if e != nil || s.writes() && done.Rows != s.rows {
			r.dropEagerCopy()
			r.divergences++
			if r.divergences == maxDivergences {
				r.note(at, "later writes are not checked for duplicates beside a build, as too many had another result when repeated")
			}
			return
		}
	}
}

// noteRace keeps an error on the copy for the end of the build that has caused it, if one has.
func (r *rehearsal) noteRace(s *step, e *pgconn.PgError) {
	if e.Code != pgerrcode.UniqueViolation || e.ConstraintName == "" {
		return
	}
	if j := r.openUniqueBuild(e.SchemaName, e.ConstraintName); j != nil && j.raced == nil {
		j.raced = &failure{step: s, err: e}
	}
}

func (r *rehearsal) raceOf(j *job) Finding {
	return Finding{
		Code: DuplicateKeys, SQLState: j.raced.err.Code, Detail: j.raced.err.Detail,
		Message: fmt.Sprintf("the statement writes a duplicate key during the %s, which began at %s", j.title, j.by.place),
		Hint: "On DSQL the build may run at any moment, and then this statement or the build fails. " +
			"Create the index after the statements that change its keys, or order those so that none makes a duplicate.",
	}
}
