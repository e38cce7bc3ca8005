package rules

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// checkIndex keeps the order in which a cluster was seen to check. SyncIndex
// comes last, so a caller that lifts it has passed all the others.
func checkIndex(s *pg.IndexStmt, stmt parse.Statement) error {
	return cmp.Or(
		refuseIf(s.Concurrent, IndexConcurrently),
		refuseIf(namesMethod(s, stmt), IndexMethod),
		refuseIf(len(s.IndexParams) > MaxKeyColumns, keyColumns),
		refuseIf(len(s.Options) > 0, IndexClause, "WITH"),
		refuseIf(s.TableSpace != "", IndexClause, "TABLESPACE"),
		checkEach(s.IndexParams, checkIndexKey),
		refuseIf(!stmt.Async, SyncIndex))
}

func checkIndexKey(node *pg.Node) error {
	key := node.GetIndexElem()
	return cmp.Or(
		refuseIf(key.Ordering != pg.SortByDir_SORTBY_DEFAULT, IndexOrder),
		refuseIf(len(key.Opclass) > 0, IndexOpclass),
		refuseIf(len(key.Collation) > 0, Collate))
}

// namesMethod reports whether USING names anything but DSQL's own method. The
// tree says btree where nothing was written, so only the tokens can tell.
func namesMethod(s *pg.IndexStmt, stmt parse.Statement) bool {
	if s.AccessMethod != "btree" {
		return s.AccessMethod != "btree_index"
	}
	for _, t := range parse.Tokens(stmt.Text) {
		afterTable := stmt.Offset+t.Offset > int(s.Relation.Location)
		if afterTable && (t.Text == "(" || strings.EqualFold(t.Text, "using")) {
			return t.Text != "("
		}
	}
	return false
}
