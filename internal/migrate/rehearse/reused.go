package rehearse

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
)

// checkNameReused runs before the catalog is read again, so an index that has
// the statement's name is one that it skipped.
func (r *rehearsal) checkNameReused(s *step) {
	if !s.is("CREATE INDEX") || !s.tree().GetIndexStmt().GetIfNotExists() {
		return
	}
	stmt := s.tree().GetIndexStmt()
	x := r.indexBeside(r.resolve(s, nameOf(stmt.Relation)), stmt.Idxname)
	if x == nil {
		return
	}
	found := Finding{Code: IndexNameReused, Message: "IF NOT EXISTS skips this statement: index " + x.name}
	switch existing, differs := r.definedDifferently(s, x); {
	case differs:
		found.Message += " exists, but is defined differently"
		found.Detail, found.Hint = existing, "Give the new index a name of its own, and drop the old one once the new one is valid."
	case x.valid:
		return
	case r.jobOf(x) != nil && r.jobOf(x).open():
		found.Message += " exists, but is not valid yet"
		found.Hint = fmt.Sprintf("Remove this statement. It returns no job to wait for, and %s has started the build.", r.jobOf(x).by)
	default:
		found.Message += " exists, but is invalid, for its build has failed"
		found.Hint = "Put DROP INDEX IF EXISTS " + x.name + " before this statement."
	}
	r.add(s.place, found)
}

// definedDifferently creates the statement's index under a spare name, in a
// transaction that is rolled back, so that the server prints both definitions.
func (r *rehearsal) definedDifferently(s *step, x *index) (existing string, differs bool) {
	const spare = "dsql_local_rehearsal_index"
	stmt := proto.CloneOf(s.tree().GetIndexStmt())
	name := quote(stmt.Idxname)
	stmt.Idxname = spare
	probe := r.probe.under(s.searchPath)
	probe.rows("BEGIN")
	defer probe.rows("ROLLBACK")
	if _, err := probe.try(asyncIndex(stmt)); err != nil {
		return "", false // as at the limit on indexes
	}
	existing = probe.value("SELECT pg_get_indexdef($1::oid)", x.oid)
	wanted := probe.value("SELECT pg_get_indexdef(oid) FROM pg_class WHERE relname = $1", spare)
	return existing, strings.Replace(wanted, spare, name, 1) != existing
}
