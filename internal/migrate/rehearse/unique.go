package rehearse

import (
	"fmt"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
)

func (r *rehearsal) checkUniquenessGaps() {
	for _, j := range onlyOpen(r.jobs.all) {
		if x := r.indexOf(j); x != nil && x.Unique {
			r.add(j.by.place, Finding{
				Code:    UniquenessGap,
				Message: fmt.Sprintf("the migration ends before unique index %s enforces: duplicates written meanwhile get in, and fail its build", r.name(x)),
				Hint: r.waitHint("Hold back the code that relies on the index until it is valid, as dsql-local wait does. " +
					"In a new table, declare UNIQUE in CREATE TABLE, which needs no build."),
			})
		}
	}
}

// checkProof looks at a build that has succeeded, for a unique one that has had no keys to compare.
func (r *rehearsal) checkProof(j *job) {
	x := r.indexOf(j)
	if x == nil || !x.Unique {
		return
	}
	hasRow := func(condition string) bool { return r.monitor.hasRow(x.Table, condition) }
	complete := r.completeKey(x)
	switch {
	case hasRow(predicateOf(x) + " AND " + complete):
	case !j.by.invented && (hasRow(predicateOf(x)) || hasRow("true") && !hasRow(complete)):
		r.add(j.by.place, Finding{
			Code:    Unproven,
			Message: fmt.Sprintf("every key of unique index %s holds a NULL, so its build says nothing about the values to come", r.name(x)),
			Hint: `Fill the column before the build, by an UPDATE under the comment "-- dsql-local: backfill", so that the build meets the real duplicates. ` +
				"If only new rows will have a value, allow this finding.",
		})
	default:
		r.note(j.by.place, "unique index %s saw no rows, so its build proves nothing; load production's with --baseline", r.name(x))
	}
}

// predicateOf returns the condition of the rows that an index holds.
func predicateOf(x *catalog.Index) string {
	if x.Predicate == nil {
		return "true"
	}
	return "(" + x.Predicate.SQL + ")"
}

// completeKey returns the condition of the rows whose key a unique index compares with others.
func (r *rehearsal) completeKey(x *catalog.Index) string {
	if x.NullsNotDistinct {
		return "true"
	}
	return strings.Join(r.keysOf(x), " IS NOT NULL AND ") + " IS NOT NULL"
}
