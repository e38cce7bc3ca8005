package rehearse

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/types"
)

// examiner finds out whether the application's queries work on a database as it is now.
type examiner struct {
	r *rehearsal
	// conn is logged in as the application's role.
	conn *client
	// trial is connected to a copy, on which the queries run, since no rollback takes
	// back a sequence's values. It is nil until it is needed.
	trial *client
	// query is the one being examined, with the plan that it had before.
	query *query
}

func (e *examiner) close() {
	if e.trial != nil {
		e.trial.close()
		e.trial.db.Close()
	}
}

// examine plans a query and, if it has effects, runs it.
func (e *examiner) examine(q *query) plan {
	e.query = q
	restorePath := e.conn.usePathOf(q)
	defer restorePath()
	p := e.conn.planOf(q)
	p.hasRun = q.plan.hasRun
	if p.err == nil {
		p.filled, p.err = e.conn.filledByPosition(q), e.checkRoutines(q)
	}
	if p.err != nil || !e.hasEffects(q) {
		return p
	}
	err := e.run(q, p.parameters)
	if err != nil && holdsForAnyValues(err, p.hasRun) {
		p.err = err
	}
	p.err = cmp.Or(p.err, e.checkWrittenRows(e.conn, q), e.checkDraws(q))
	// A row meets the keys only once it has passed NOT NULL.
	p.hasRun = p.hasRun || err == nil || err.Code == pgerrcode.UniqueViolation || err.Code == pgerrcode.ForeignKeyViolation
	return p
}

// hasEffects reports whether running a query can show more than its plan does.
func (e *examiner) hasEffects(q *query) bool {
	return q.writeStatements != nil || q.is("CALL") || q.changesSetting() || slices.ContainsFunc(q.functions, func(name string) bool {
		return slices.Contains([]string{"nextval", "setval"}, name) || len(inAnySchema[*catalog.Function](e.conn.catalog(), name)) > 0
	})
}

// run runs a query with a sample for each parameter, and rolls it back.
func (e *examiner) run(q *query, parameters []uint32) *pgconn.PgError {
	if e.trial == nil {
		fork := e.r.fork(e.conn.db)
		if fork == nil {
			return nil
		}
		e.trial = e.r.connectAs(fork, e.r.role())
	}
	s := *q.step
	s.params.Values = nil
	for _, id := range parameters {
		s.params.Values = append(s.params.Values, []byte(sampleOf(e.conn.catalog(), catalog.OID(id))))
	}
	e.trial.under(e.conn.searchPath).rows("BEGIN")
	defer e.trial.rows("ROLLBACK")
	_, err := e.trial.send(&s)
	return err
}

// holdsForAnyValues tells an error of the query's from one of our samples' or of the
// baseline's rows, such as a duplicate key or a check on a parameter. No sample is NULL.
func holdsForAnyValues(e *pgconn.PgError, hasRunBefore bool) bool {
	switch {
	case e.Code == pgerrcode.InsufficientPrivilege, e.Code == pgerrcode.SequenceGeneratorLimitExceeded, codeOf(e) == Refused:
		return true
	case e.Code == pgerrcode.NotNullViolation:
		return hasRunBefore
	case pgerrcode.IsSyntaxErrororAccessRuleViolation(e.Code):
		return hasRunBefore || e.Where != "" // in the body of a function
	}
	return false
}

// sampleOf returns a value of a type, as text.
func sampleOf(cat *catalog.Catalog, id catalog.OID) string {
	if domain := catalog.Get[*catalog.Domain](cat, id); domain != nil {
		id = domain.Type.Base
	}
	switch t := types.ByOID(id); {
	case t == nil:
		return "1"
	case t == types.UUID:
		return "00000000-0000-4000-8000-000000000001"
	case t == types.JSON, t == types.JSONB, t.Elem != nil:
		return "{}"
	case t.Category == types.CategoryDateTime:
		return "2030-01-01 12:00:00"
	case t.Category == types.CategoryNetwork:
		return "192.0.2.1"
	}
	return "1"
}
