package rehearse

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// query is a statement of the application.
type query struct {
	*place
	first, plan plan
	// broken is set once a failure has been reported, and scanned holds the
	// tables whose full scan has been.
	broken  bool
	scanned []string
}

// plan is how a query reads its tables, or why it cannot.
type plan struct {
	reads []read
	err   *pgconn.PgError
}

// read is a scan of a table. Its index is "" if it goes through every row.
type read struct{ table, alias, index string }

func (p plan) String() string {
	if p.err != nil {
		return "fails: " + p.err.Message
	}
	var parts []string
	for _, read := range p.reads {
		if read.index == "" {
			parts = append(parts, "full scan of "+read.table)
		} else {
			parts = append(parts, read.table+" by index "+read.index)
		}
	}
	if parts == nil {
		return "reads no table"
	}
	return list(parts)
}

// planNode is the part of EXPLAIN's JSON that tells how a table is read.
type planNode struct {
	Type      string `json:"Node Type"`
	Table     string `json:"Relation Name"`
	Alias     string
	Index     string `json:"Index Name"`
	Condition string `json:"Index Cond"`
	Plans     []planNode
}

// reads counts a scan of a whole index as a full scan, unless a LIMIT stops it.
func (n planNode) reads(limited bool) (reads []read) {
	switch n.Type {
	case "Full Scan", "Index Scan", "Index Only Scan":
		if n.Condition == "" && !limited {
			n.Index = ""
		}
		reads = append(reads, read{n.Table, n.Alias, n.Index})
	case "Limit":
		limited = true
	case "Sort", "Aggregate", "Hash":
		limited = false
	}
	for _, child := range n.Plans {
		reads = append(reads, child.reads(limited)...)
	}
	return reads
}

const explain = "EXPLAIN (GENERIC_PLAN, FORMAT JSON) "

func (r *rehearsal) planOf(q *query) plan {
	rows, err := r.monitor.try(explain + q.text)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		e.Position = max(e.Position-int32(len(explain)), 0)
		return plan{err: e}
	}
	var plans []struct{ Plan planNode }
	if err == nil {
		err = json.Unmarshal([]byte(rows[0][0]), &plans)
	}
	if err != nil {
		r.fail(fmt.Errorf("planning %s: %w", q.place, err))
		return plan{}
	}
	return plan{reads: plans[0].Plan.reads(false)}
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
		case then.index != "" && now.index == "" && !r.hasIndex(then.index):
			found.Message = fmt.Sprintf("the query at %s loses index %s, and scans all of %s", q.place, then.index, now.table)
			found.Hint = "Build an index that serves the query, under another name, and drop this one in a later deploy."
		case then.index == "" && now.index != "" && moved != nil && (moved.onExisting || r.over):
			found.Message = fmt.Sprintf("the query at %s scans all of %s until index %s is built", q.place, now.table, now.index)
			found.Hint = "Deploy the index first, and the code with this query once the index is valid."
		default:
			continue
		}
		q.scanned = append(q.scanned, now.table)
		r.add(after, found)
	}
}

// hasIndex tells an index that is gone from one that the planner has passed over.
func (r *rehearsal) hasIndex(name string) bool {
	return r.monitor.value("SELECT 1 FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indisvalid AND relname = $1", name) != ""
}
