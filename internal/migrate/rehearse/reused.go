package rehearse

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// skippedIndex is an index whose name a CREATE INDEX IF NOT EXISTS has found in use.
type skippedIndex struct {
	index *catalog.Index
	by    *step
}

// checkNameReused runs before the catalog is read again, so an index that has
// the statement's name is one that it skipped.
func (r *rehearsal) checkNameReused(s *step) {
	if !s.is("CREATE INDEX") || len(s.Objects) == 0 || !r.hasIndexCalled(s.Objects[0].Name) {
		return
	}
	stmt := s.tree().GetIndexStmt()
	x := r.indexBeside(s, stmt.GetRelation(), s.Objects[0].Name)
	if x == nil {
		return
	}
	build := r.jobs.byObject[x.ID]
	isBuilding := build != nil && build.open()
	if r.tool == migrate.DSQLLocal && !x.Valid && !isBuilding {
		r.skipped = &skippedIndex{x, s}
		return
	}
	found := Finding{Code: IndexNameReused, Message: "IF NOT EXISTS skips this statement: index " + r.name(x)}
	existing, differs := r.definedDifferently(s, x)
	switch {
	case differs:
		found.Message += " exists, but is defined differently"
		found.Detail, found.Hint = existing, "Give the new index a name of its own, and drop the old one once the new one is valid."
	case x.Valid:
		return
	case isBuilding:
		found.Message += " exists, but is not valid yet"
		found.Hint = fmt.Sprintf("Remove this statement. It returns no job to wait for, and %s has started the build.", build.by.place)
	default:
		found.Message += " exists, but is invalid, for its build has failed"
		found.Hint = "Put DROP INDEX IF EXISTS " + r.name(x) + " before this statement."
	}
	r.add(s.place, found)
}

// hasIndexCalled reports whether any schema has an index of a name.
func (r *rehearsal) hasIndexCalled(name string) bool {
	return len(inAnySchema[*catalog.Index](r.schema.catalog, name)) > 0
}

// definedDifferently creates the statement's index under a spare name, in a
// transaction that is rolled back, so that the server prints both definitions.
func (r *rehearsal) definedDifferently(s *step, x *catalog.Index) (existing string, differs bool) {
	spare := parse.Name{Schema: r.schema.catalog.SchemaName(x), Name: "dsql_local_rehearsal_index"}
	stmt := rewrite.Statement{Node: proto.CloneOf(s.tree()), Async: true}
	stmt.Node.GetIndexStmt().Idxname = spare.Name
	probe := r.probe.under(s.searchPath)
	probe.rows("BEGIN")
	defer probe.rows("ROLLBACK")
	if _, err := probe.try(stmt.SQL()); err != nil {
		return "", false // as at the limit on indexes
	}
	existing = probe.value("SELECT pg_catalog.pg_get_indexdef($1::oid)", oidText(x.ID))
	wanted := probe.value("SELECT pg_catalog.pg_get_indexdef($1::regclass)", spare.String())
	return existing, strings.Replace(wanted, spare.Name, parse.QuoteIdent(x.Name), 1) != existing
}
