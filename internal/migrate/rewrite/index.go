package rewrite

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// indexClauseRules refuse a clause that an index can do without.
var indexClauseRules = []*rules.Rule{
	rules.SyncIndex, rules.IndexConcurrently, rules.IndexMethod, rules.IndexOrder, rules.IndexOpclass, rules.IndexClause, rules.Collate,
}

// mendIndex takes out every refused clause at once.
func mendIndex(index *pg.IndexStmt, rule *rules.Rule) Rewrite {
	if !slices.Contains(indexClauseRules, rule) {
		return manual("")
	}
	if !slices.Contains([]string{"btree", "btree_index", "hash", "brin"}, index.AccessMethod) {
		return manual("No index of DSQL's serves the queries of a GIN or a GiST index. For one key of a document, index an expression " +
			"such as (doc->>'key'). For elements or words, keep each in a row of a child table, and index that; or use a search service.")
	}
	rewrite := exact(Statement{Node: &pg.Node{Node: &pg.Node_IndexStmt{IndexStmt: index}}, Async: true})
	if index.AccessMethod == "hash" || index.AccessMethod == "brin" {
		rewrite.then(changed("The "+index.AccessMethod+" index becomes a B-tree.", "A row whose key is above about 1,981 bytes is then refused."))
	}
	index.Concurrent, index.AccessMethod, index.Options, index.TableSpace = false, "btree", nil, ""
	descending, ordersOtherwise := 0, false
	for _, node := range index.IndexParams {
		key := node.GetIndexElem()
		if key.Ordering == pg.SortByDir_SORTBY_DESC {
			descending++
			key.NullsOrdering = reversedNulls[key.NullsOrdering]
		}
		if key.Opclass != nil {
			rewrite.then(changed("The index loses its operator class.", "Drop it if the same keys have another index, which serves LIKE too."))
		}
		ordersOtherwise = ordersOtherwise || key.Collation != nil && !isCCollation(key.Collation)
		key.Ordering, key.Opclass, key.Opclassopts, key.Collation = pg.SortByDir_SORTBY_DEFAULT, nil, nil, nil
	}
	const ascending = "The index loses its DESC."
	if descending == len(index.IndexParams) {
		rewrite.then(changed(ascending, "It is read backwards instead."))
	} else if descending > 0 {
		rewrite.then(changed(ascending, "The index can be read in either direction, but not in one for some keys and the other for the rest."))
	}
	if ordersOtherwise {
		rewrite.then(changed(noCollation, byteOrder))
	}
	return rewrite
}

// reversedNulls gives the place of NULL in a key that is to be read backwards.
var reversedNulls = map[pg.SortByNulls]pg.SortByNulls{
	pg.SortByNulls_SORTBY_NULLS_DEFAULT: pg.SortByNulls_SORTBY_NULLS_DEFAULT,
	pg.SortByNulls_SORTBY_NULLS_FIRST:   pg.SortByNulls_SORTBY_NULLS_DEFAULT,
	pg.SortByNulls_SORTBY_NULLS_LAST:    pg.SortByNulls_SORTBY_NULLS_FIRST,
}

const (
	noCollation = "The collation is left out."
	byteOrder   = "Text then sorts by its bytes."
)

func isCCollation(name []*pg.Node) bool {
	return slices.Contains([]string{"C", "POSIX", "ucs_basic"}, parse.LastName(name))
}
