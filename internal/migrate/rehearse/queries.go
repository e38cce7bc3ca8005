package rehearse

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/jackc/pgerrcode"
)

// foreignParameter matches a parameter as JDBC, Python's drivers or sqlc write it.
var foreignParameter = regexp.MustCompile(`[=<>(,]\s*(\?|[:@]\pL\w*|%(?:\(\w+\))?s|sqlc\.n?arg)`)

// query is a statement of the application.
type query struct {
	*place
	first, plan plan
	// broken is set once a failure has been reported, and scanned holds the
	// tables whose full scan has been.
	broken  bool
	scanned []string
}

// replan plans every query again after a statement, or after a phase of the job
// that the statement has started. With no statement, it makes the first plans.
func (r *rehearsal) replan(after *place, moved *job) {
	for _, q := range r.queries {
		before := q.plan
		if q.plan = r.planOf(q); after == nil {
			q.first = q.plan
		} else if q.plan.String() == before.String() {
			continue
		}
		r.log(PlanEvent, q.place, "%s", q.plan)
		switch {
		case after == nil || before.err != nil:
		case q.plan.err != nil:
			r.queryBroke(q, after)
		default:
			r.checkScans(q, before, after, moved)
		}
	}
}

func (r *rehearsal) queryBroke(q *query, after *place) {
	q.broken = true
	found := Finding{
		Code: QueryBroken, Message: fmt.Sprintf("after this statement, the query at %s fails: %s", q.place, q.plan.err.Message),
		Detail: abridge(q.text), SQLState: q.plan.err.Code, allowed: slices.Contains(q.allowed, QueryBroken),
		Hint: "The old code runs during the migration. Deploy code that does without this first, and move the statement to a later deploy.",
	}
	r.add(after, found)
}

// checkQueriesWork reports the queries that have never worked when the migration
// ends. One that fails only at first is taken for new code, which comes later.
func (r *rehearsal) checkQueriesWork() {
	for _, q := range r.queries {
		if q.plan.err == nil || q.broken || r.lacks(q.text, q.plan.err) != nil {
			continue
		}
		f := failure{step: derive(q.place, q.text), err: q.plan.err}
		f.searchPath = defaultSearchPath
		found := f.finding()
		found.Message, found.redacted = "the query fails when the migration ends: "+found.Message, ""
		if found.Code != NotImplemented {
			found.Code = QueryBroken
		}
		if x := r.neededIndex(f); x != nil {
			found.Hint = r.waitHint(fmt.Sprintf("Hold this code back until index %s is valid.", x.name))
		} else if m := foreignParameter.FindStringSubmatch(q.text); m != nil {
			found.Hint = "If " + m[1] + " is a parameter, write $1, $2 and so on in this file."
		} else if found.SQLState == pgerrcode.IndeterminateDatatype || found.SQLState == pgerrcode.AmbiguousParameter {
			found.Hint = "If your driver sends this parameter's type, give it here by a cast, as in $1::text."
		} else if found.Hint == "" {
			found.Hint = "Mend the query, or add what it needs to the migration or to --baseline."
		}
		r.add(q.place, found)
	}
}

// checkScans compares how a query reads each table now with how it did.
func (r *rehearsal) checkScans(q *query, before plan, after *place, moved *job) {
	for _, now := range q.plan.reads {
		i := slices.IndexFunc(before.reads, func(then read) bool { return then.table == now.table && then.alias == now.alias })
		if i < 0 || slices.Contains(q.scanned, now.table) {
			continue
		}
		found := Finding{Code: FullScan, Detail: abridge(q.text), allowed: slices.Contains(q.allowed, FullScan)}
		switch then := before.reads[i]; {
		case now.worseThan(then) && !r.hasIndex(then.index):
			found.Message = fmt.Sprintf("the query at %s loses index %s, and scans all of %s", q.place, then.index, now.table)
			found.Hint = "Build an index that serves the query, under another name, and drop this one in a later deploy."
		case then.worseThan(now) && moved != nil && (moved.onExisting || r.over && r.indexesRows(moved)):
			found.Message = fmt.Sprintf("the query at %s scans all of %s until index %s is built", q.place, now.table, now.index)
			found.Hint = "Deploy the index first, and the code with this query once the index is valid."
		default:
			continue
		}
		q.scanned = append(q.scanned, now.table)
		r.add(after, found)
	}
}

// indexesRows reports whether a build's table has rows. A scan of a table that
// the migration has made, and left empty, costs nothing.
func (r *rehearsal) indexesRows(build *job) bool {
	x := r.indexByOID(build.object)
	return x != nil && r.monitor.value("SELECT 1 FROM "+x.table+" LIMIT 1") != ""
}

// hasIndex tells an index that is gone from one that the planner has passed over.
func (r *rehearsal) hasIndex(name string) bool {
	return r.monitor.value("SELECT 1 FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indisvalid AND relname = $1", name) != ""
}
