package rehearse

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
)

// standIns returns statements that leave the database much as a refused one was
// meant to, or none. They may be refused in turn, for another reason.
func standIns(s *step, e *pgconn.PgError) []string {
	if codeOf(e) != Refused && e.Code != pgerrcode.UndefinedObject || s.tree() == nil {
		return nil
	}
	tree := proto.CloneOf(s.tree())
	switch n := tree.Node.(type) {
	case *pg.Node_IndexStmt:
		if !slices.Contains([]string{"", "btree", "btree_index", "hash", "brin"}, n.IndexStmt.AccessMethod) {
			return nil // no ordered index serves the queries of a GIN or a GiST
		}
		if slices.Contains([]string{"sync-index", "index-concurrently", "index-method", "index-order", "index-opclass", "index-clause", "collate"}, e.Routine) {
			return []string{asyncIndex(n.IndexStmt)}
		}
		return nil
	case *pg.Node_CreateEnumStmt:
		return []string{"CREATE DOMAIN " + strings.Join(quoteAll(n.CreateEnumStmt.TypeName), ".") + " AS text"}
	case *pg.Node_TransactionStmt:
		if e.Routine == "isolation-level" {
			return []string{"BEGIN"}
		}
	case *pg.Node_RenameStmt:
		if n.RenameStmt.RenameType == pg.ObjectType_OBJECT_TYPE {
			n.RenameStmt.RenameType = pg.ObjectType_OBJECT_DOMAIN
		}
	case *pg.Node_DropStmt:
		if n.DropStmt.RemoveType == pg.ObjectType_OBJECT_TYPE {
			n.DropStmt.RemoveType, n.DropStmt.Behavior = pg.ObjectType_OBJECT_DOMAIN, pg.DropBehavior_DROP_RESTRICT
		}
	case *pg.Node_CreateExtensionStmt:
		if n.CreateExtensionStmt.Extname != "uuid-ossp" {
			return nil
		}
		return []string{"CREATE OR REPLACE FUNCTION uuid_generate_v4() RETURNS uuid LANGUAGE sql AS 'SELECT gen_random_uuid()'"}
	case *pg.Node_TruncateStmt:
		var deletes []string
		for _, table := range n.TruncateStmt.Relations {
			deletes = append(deletes, "DELETE FROM "+nameOf(table.GetRangeVar()))
		}
		return deletes
	case *pg.Node_AlterTableStmt:
		if codeOf(e) != Refused {
			break
		}
		if texts := alterStandIns(tree, e.Routine); texts != nil {
			return texts
		}
	}
	if mend(tree, s.Text, e); proto.Equal(tree, s.tree()) {
		return nil
	}
	return []string{deparse(tree)}
}

// asyncIndex prints a CREATE INDEX without the clauses that DSQL refuses.
func asyncIndex(x *pg.IndexStmt) string {
	x.Concurrent, x.AccessMethod, x.Options, x.TableSpace = false, "", nil, ""
	for _, node := range x.IndexParams {
		key := node.GetIndexElem()
		key.Ordering, key.Opclass, key.Opclassopts, key.Collation = pg.SortByDir_SORTBY_DEFAULT, nil, nil, nil
	}
	// The printer leaves a name unquoted, so the name is added here.
	head := "CREATE INDEX ASYNC "
	if x.Unique {
		head = "CREATE UNIQUE INDEX ASYNC "
	}
	if x.IfNotExists {
		head += "IF NOT EXISTS "
	}
	if x.Idxname != "" {
		head += quote(x.Idxname) + " "
	}
	x.Unique, x.IfNotExists, x.Idxname = false, false, ""
	return head + strings.TrimPrefix(deparse(&pg.Node{Node: &pg.Node_IndexStmt{IndexStmt: x}}), "CREATE INDEX ")
}

// tableAs parts CREATE TABLE AS into a table and its rows. A view, in a
// transaction that is rolled back, tells the columns.
func (r *rehearsal) tableAs(s *step) []string {
	as := s.tree().GetCreateTableAsStmt()
	if as.GetObjtype() != pg.ObjectType_OBJECT_TABLE || r.resolve(s, nameOf(as.Into.Rel)) != null {
		return nil
	}
	const spare = "public.dsql_local_rehearsal_view"
	table, query, view := nameOf(as.Into.Rel), deparse(as.Query), spare
	if as.Into.ColNames != nil {
		view += " (" + list(quoteAll(as.Into.ColNames)) + ")"
	}
	probe := r.probe.under(s.searchPath)
	probe.rows("BEGIN")
	defer probe.rows("ROLLBACK")
	if _, err := probe.try("CREATE VIEW " + view + " AS " + query); err != nil {
		return nil
	}
	columns := probe.column(`SELECT quote_ident(attname) || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute
		WHERE attrelid = $1::regclass AND attnum > 0 ORDER BY attnum`, spare)
	create := "CREATE TABLE " + table + " (" + list(columns) + ")"
	if as.IfNotExists {
		create = "CREATE TABLE IF NOT EXISTS " + table + " (" + list(columns) + ")"
	}
	if as.Into.SkipData {
		return []string{create}
	}
	return []string{create, "INSERT INTO " + table + " " + query}
}
