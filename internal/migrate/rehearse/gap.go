package rehearse

import "fmt"

func (r *rehearsal) checkUniquenessGaps() {
	for _, j := range r.jobs {
		if x := r.indexByOID(j.object); j.open() && x != nil && x.unique {
			r.add(j.by, Finding{
				Code:    UniquenessGap,
				Message: fmt.Sprintf("the migration ends before unique index %s enforces: duplicates written meanwhile get in, and fail its build", x.name),
				Hint: r.waitHint("Hold back the code that relies on the index until pg_index.indisvalid is true for it. " +
					"In a new table, declare UNIQUE in CREATE TABLE, which needs no build."),
			})
		}
	}
}
