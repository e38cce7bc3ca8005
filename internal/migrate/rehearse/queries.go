package rehearse

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql"
)

// role returns the one that the application connects as.
func (r *rehearsal) role() string { return cmp.Or(r.options.Role, sql.AdminUser) }

// appConn returns a connection that is logged in as that role.
func (r *rehearsal) appConn() *client {
	if r.app.conn == nil {
		r.app.conn = r.connectAs(r.db, r.role())
	}
	return r.app.conn
}

// checkQueries examines queries again after a statement, or after the end of the
// job that the statement has started. With no statement, it is the first time.
func (r *rehearsal) checkQueries(queries []*query, after *place, finished *job) {
	if len(queries) == 0 {
		return
	}
	e := &examiner{r: r, conn: r.appConn()}
	defer e.close()
	for _, q := range queries {
		before := q.plan
		q.plan = e.examine(q)
		if after == nil || q.plan.String() != before.String() {
			r.log(PlanEvent, q.place, "%s", q.plan)
		}
		// A query that began to work only in this deploy is new code, which comes after it.
		isRunning := q.worksSince <= r.deploy.number
		switch {
		case after == nil:
			q.first = q.plan
		case before.err != nil:
			q.worksSince = r.deploy.number + 1
		case q.plan.err != nil:
			q.brokenBy = after
			if isRunning {
				r.queryBroke(q)
			}
		default:
			r.checkScans(q, before, after, finished)
			if isRunning {
				r.checkShiftedValues(q, before, after)
			}
			if isRunning && q.generated != nil {
				r.checkGeneratedCode(q, before, after)
			} else if isRunning {
				r.checkResultType(q, before.columns, q.plan.columns, after)
			}
		}
	}
}

// addAbout records at a statement a finding about a query, whose own comment can allow it.
func (r *rehearsal) addAbout(q *query, at *place, f Finding) {
	f.Detail, f.IsAllowed = finding.AbridgeSQL(q.text), slices.Contains(q.allowed, f.Code)
	r.add(at, f)
}

func (r *rehearsal) queryBroke(q *query) {
	q.broken = true
	const message = "after this statement, the query at %s fails: %s"
	e := q.plan.err
	found := Finding{
		Code: QueryBroken, Message: fmt.Sprintf(message, q.place, e.Message), Redacted: fmt.Sprintf(message, q.place, redact(q.step, q.plan.err)),
		SQLState: e.Code,
		Hint:     "The old code runs during the migration. Deploy code that does without this first, and move the statement to a later deploy.",
	}
	if pgerrcode.IsIntegrityConstraintViolation(e.Code) {
		found.Hint = "The old code runs during the migration. Deploy code that writes rows which pass first, and move the statement to a later deploy."
	}
	found.Hint = cmp.Or(r.privilegeHint(q), found.Hint)
	r.addAbout(q, q.brokenBy, found)
}

// checkResultType warns where a statement that is prepared would return other columns.
func (r *rehearsal) checkResultType(q *query, before, now []pgconn.FieldDescription, after *place) {
	isSame := slices.EqualFunc(before, now, func(a, b pgconn.FieldDescription) bool {
		return a.Name == b.Name && a.DataTypeOID == b.DataTypeOID && a.TypeModifier == b.TypeModifier
	})
	if isSame || q.retyped {
		return
	}
	q.retyped = true
	r.addAbout(q, after, Finding{
		Code: ResultTypeChanged,
		Message: fmt.Sprintf("after this statement, the query at %s returns other columns, so it fails where it is prepared: "+
			"cached plan must not change result type", q.place),
		Hint: "Name the columns in place of *, and deploy that first. Some drivers never prepare the statement again on DSQL, and fail until they reconnect.",
	})
}

// checkQueriesWork reports the queries that fail when the migration ends. One
// that fails only at first is taken for new code, which comes later.
func (r *rehearsal) checkQueriesWork() {
	if catalog.Find[*catalog.Role](r.schema.catalog, 0, r.role()) == nil && r.gaps.missing[r.role()] == nil {
		r.fail(fmt.Errorf("--as: there is no role %q; create it in --baseline, as pg_dump writes no roles", r.role()))
	}
	failing := slices.DeleteFunc(slices.Clone(r.app.queries), func(q *query) bool { return q.plan.err == nil || q.broken })
	r.checkQueries(failing, &place{}, nil) // rows may have been mended since
	for _, q := range failing {
		switch {
		case q.plan.err == nil || r.gaps.explain(q.step, q.plan.err) != nil:
		case q.brokenBy != nil:
			r.queryBroke(q)
		default:
			r.queryNeverWorks(q)
		}
	}
}

func (r *rehearsal) queryNeverWorks(q *query) {
	f := failure{step: q.step, err: q.plan.err}
	found, lead := f.finding(), "the query fails when the migration ends: "
	if r.steps == 0 {
		lead = "the query fails: "
	}
	found.Message, found.Redacted = lead+found.Message, lead+redact(q.step, q.plan.err)
	if found.Code != NotImplemented {
		found.Code = QueryBroken
	}
	switch x, parameter := r.neededIndex(f), foreignParameter(q.Text); {
	case x != nil:
		found.Hint = r.waitHint(fmt.Sprintf("Hold this code back until index %s is valid.", r.name(x)))
	case parameter != "":
		found.Hint = "If " + parameter + " is a parameter, write $1, $2 and so on in this file."
	case found.SQLState == pgerrcode.IndeterminateDatatype || found.SQLState == pgerrcode.AmbiguousParameter:
		found.Hint = "If your driver sends this parameter's type, give it here by a cast, as in $1::text."
	default:
		found.Hint = cmp.Or(r.privilegeHint(q), found.Hint, "Mend the query, or add what it needs to the migration or to --baseline.")
	}
	r.add(q.place, found)
}

// privilegeHint returns the cure for a query that its role may not run, or "".
func (r *rehearsal) privilegeHint(q *query) string {
	switch {
	case ruleOf(q.plan.err) == rules.LoginDenied:
		return "Let the role connect:\nALTER ROLE " + parse.QuoteIdent(r.role()) + " LOGIN;"
	case q.plan.err.Code == pgerrcode.InsufficientPrivilege || isUndefined(q.plan.err) && r.options.Role != "":
		return r.grantHint(q)
	}
	return ""
}

// checkScans compares how a query reads each table now with how it did.
func (r *rehearsal) checkScans(q *query, before plan, after *place, finished *job) {
	for _, now := range q.plan.reads {
		i := slices.IndexFunc(before.reads, func(then read) bool { return then.table == now.table && then.alias == now.alias })
		if i < 0 || slices.Contains(q.scanned, now.table) {
			continue
		}
		found := Finding{Code: FullScan}
		switch then := before.reads[i]; {
		case now.worseThan(then) && !r.hasIndexCalled(then.index): // else the planner has only passed it over
			found.Message = fmt.Sprintf("the query at %s loses index %s, and scans all of %s", q.place, then.index, now.table)
			found.Hint = "Build an index that serves the query, under another name, and drop this one in a later deploy."
		case then.worseThan(now) && finished != nil && r.scanCosts(finished):
			found.Message = fmt.Sprintf("the query at %s scans all of %s until index %s is built", q.place, now.table, now.index)
			found.Hint = "Deploy the index first, and the code with this query once the index is valid."
		default:
			continue
		}
		q.scanned = append(q.scanned, now.table)
		r.addAbout(q, after, found)
	}
}

// scanCosts reports whether a table has rows to scan while a build runs. One that
// the migration has made, and left empty, has none.
func (r *rehearsal) scanCosts(build *job) bool {
	return build.onExisting || r.deploy.over && r.monitor.hasRow(build.table, "true")
}
