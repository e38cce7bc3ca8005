package deparse

import (
	"cmp"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// keyExpr returns the expression of a key of ORDER BY, GROUP BY or DISTINCT ON.
func (w *writer) keyExpr(node *pg.Node) plan.Expr {
	if position, named := w.source.Positions[node]; named {
		return w.level.outputs[position].Expr
	}
	return w.bound(node)
}

// outputKey prints a key that may name an output. Stored text gives such a key by
// its position, which no column can hide, and so does a set operation.
func (w *writer) outputKey(node *pg.Node, byPosition bool) {
	if position, named := w.source.Positions[node]; named && (byPosition || w.storing) {
		w.write(strconv.Itoa(position + 1))
	} else {
		w.key(w.keyExpr(node))
	}
}

// groupingKey is outputKey for GROUP BY, where a bare name means a column first.
func (w *writer) groupingKey(node *pg.Node) {
	if e := w.keyExpr(node); w.source.Reads[e] != nil && !w.storing {
		w.expr(e, true)
	} else {
		w.outputKey(node, false)
	}
}

// key prints a sort key or a grouping key so that it is taken neither for a
// position or an output's name, nor for ROLLUP or CUBE.
func (w *writer) key(e plan.Expr) {
	if c := w.source.Reads[e]; c != nil {
		w.column(c, slices.ContainsFunc(w.level.outputs, func(o Output) bool {
			return o.Name == w.columnName(c) && w.source.Reads[o.Expr] != c
		}))
		return
	}
	if c, ok := e.(*plan.Const); ok && w.source.isPlain(e) {
		w.literal(c)
		w.label(c.T)
		return
	}
	enclose := !w.source.isColumn(e) && (w.Style == Pretty || w.isFunction(e))
	w.writeIf(enclose, "(")
	w.expr(e, true)
	w.writeIf(enclose, ")")
}

// isFunction reports whether PostgreSQL takes e for the call of a function, as it
// does most casts.
func (w *writer) isFunction(e plan.Expr) bool {
	if !w.source.isPlain(e) {
		return w.source.looksLikeCall(e)
	}
	if call, ok := e.(*plan.Call); ok {
		return call.Mode == plan.Function && call.Keyword == ""
	}
	cast, ok := e.(*plan.Cast)
	return ok && cast.Keyword == "" && callsFunction(cast)
}

// withoutRepeats leaves out the keys that PostgreSQL finds redundant.
func (w *writer) withoutRepeats(keys []*pg.Node) (kept []*pg.Node) {
	if w.storing {
		return keys
	}
	for _, key := range keys {
		if !slices.ContainsFunc(kept, func(earlier *pg.Node) bool { return w.sameKey(earlier, key) }) {
			kept = append(kept, key)
		}
	}
	return kept
}

// sameKey reports whether two keys, with or without directions, stand for one
// output or for equal expressions.
func (w *writer) sameKey(a, b *pg.Node) bool {
	a, b = cmp.Or(a.GetSortBy().GetNode(), a), cmp.Or(b.GetSortBy().GetNode(), b)
	if a.GetGroupingSet() != nil || b.GetGroupingSet() != nil {
		return false
	}
	i, aNamed := w.source.Positions[a]
	j, bNamed := w.source.Positions[b]
	if aNamed && bNamed {
		return i == j
	}
	return plan.Same(w.keyExpr(a), w.keyExpr(b))
}

// orderBy prints sort keys with their directions.
func (w *writer) orderBy(keys []*pg.Node, print func(key *pg.Node)) {
	separated(w, ", ", w.withoutRepeats(keys), func(node *pg.Node) {
		print(node.GetSortBy().Node)
		w.direction(node.GetSortBy())
	})
}

func (w *writer) direction(by *pg.SortBy) {
	descending := by.SortbyDir == pg.SortByDir_SORTBY_DESC || slices.Contains(parse.Strings(by.UseOp), ">")
	w.writeIf(descending, " DESC")
	w.writeIf(descending && by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_LAST, " NULLS LAST")
	w.writeIf(!descending && by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST, " NULLS FIRST")
}

func (w *writer) groupBy(s *pg.SelectStmt) {
	if len(s.GroupClause) == 0 {
		return
	}
	w.clause(" GROUP BY ", 1)
	w.writeIf(s.GroupDistinct, "DISTINCT ")
	items := flatten(s.GroupClause)
	if keys, single := singleSet(items); single && !w.storing {
		items = keys
	}
	items = slices.DeleteFunc(items, func(item *pg.Node) bool {
		return item.GetGroupingSet().GetKind() == pg.GroupingSetKind_GROUPING_SET_EMPTY
	})
	w.writeIf(len(items) == 0, "()")
	separated(w, ", ", w.withoutRepeats(items), func(item *pg.Node) { w.groupingItem(item, false) })
}

// singleSet returns the keys of a GROUP BY, and whether they make only one grouping set.
func singleSet(items []*pg.Node) (keys []*pg.Node, single bool) {
	for _, item := range flatten(items) {
		switch set := item.GetGroupingSet(); {
		case set == nil:
			keys = append(keys, item)
		case set.Kind == pg.GroupingSetKind_GROUPING_SET_EMPTY:
		case set.Kind == pg.GroupingSetKind_GROUPING_SET_SETS && len(set.Content) == 1:
			inner, single := singleSet(set.Content)
			if !single {
				return nil, false
			}
			keys = append(keys, inner...)
		default:
			return nil, false
		}
	}
	return keys, len(keys) > 0
}

// flatten replaces each list of keys in brackets with its keys.
func flatten(items []*pg.Node) (flat []*pg.Node) {
	for _, item := range items {
		if row := item.GetRowExpr(); row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST {
			flat = append(flat, flatten(row.Args)...)
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}

// groupingItem prints a key, a list of keys or a grouping set. bracket puts even
// a single key in brackets.
func (w *writer) groupingItem(item *pg.Node, bracket bool) {
	set := item.GetGroupingSet()
	if set == nil {
		keys := w.withoutRepeats(flatten([]*pg.Node{item}))
		bracket = bracket || len(keys) > 1
		w.writeIf(bracket, "(")
		separated(w, ", ", keys, w.groupingKey)
		w.writeIf(bracket, ")")
		return
	}
	content := set.Content
	switch set.Kind {
	case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
		w.write("ROLLUP")
	case pg.GroupingSetKind_GROUPING_SET_CUBE:
		w.write("CUBE")
	case pg.GroupingSetKind_GROUPING_SET_SETS:
		w.write("GROUPING SETS ")
		content = mergeSets(content)
	}
	w.write("(")
	separated(w, ", ", content, func(inner *pg.Node) { w.groupingItem(inner, set.Kind == pg.GroupingSetKind_GROUPING_SET_SETS) })
	w.write(")")
}

// mergeSets replaces each GROUPING SETS inside another with its content.
func mergeSets(items []*pg.Node) (merged []*pg.Node) {
	for _, item := range items {
		if set := item.GetGroupingSet(); set.GetKind() == pg.GroupingSetKind_GROUPING_SET_SETS {
			merged = append(merged, mergeSets(set.Content)...)
		} else {
			merged = append(merged, item)
		}
	}
	return merged
}
