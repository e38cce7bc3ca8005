package growth

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// key is a unique key. Its parts, and the conjuncts of a partial index's predicate,
// are as [spelling] gives them.
type key struct{ parts, predicate []string }

func keysOfTable(table *catalog.Table, indexes []*catalog.Index) (keys []key) {
	for _, x := range indexes {
		if !x.Unique || !x.Valid {
			continue
		}
		var k key
		for _, part := range x.Keys {
			if part.Expr != nil {
				k.parts = append(k.parts, spelling(storedTree(part.Expr)))
			} else {
				k.parts = append(k.parts, parse.QuoteIdent(table.Columns[part.Column].Name))
			}
		}
		if x.Predicate != nil {
			for _, conjunct := range parse.Conjuncts([]*pg.Node{storedTree(x.Predicate)}) {
				k.predicate = append(k.predicate, spelling(conjunct))
			}
		}
		keys = append(keys, k)
	}
	return keys
}

func storedTree(e *catalog.Expr) *pg.Node {
	tree, _ := parse.Expr(e.SQL) // The server has printed it.
	return tree
}

// keysOfView returns the keys that a view of one table shows whole.
func (sc scope) keysOfView(view *catalog.View) (keys []key) {
	tree, _ := parse.Tree(view.Query.SQL) // The server has printed it.
	q := tree.GetSelectStmt()
	if len(q.GetFromClause()) != 1 || q.FromClause[0].GetRangeVar() == nil || q.WithClause != nil {
		return nil
	}
	base := sc.of().table(q.FromClause[0].GetRangeVar())
	for _, k := range base.keys {
		var shown key
		for _, part := range k.parts {
			i := slices.IndexFunc(q.TargetList, func(target *pg.Node) bool { return base.isKeyPart(target.GetResTarget().Val, part) })
			if i >= 0 {
				shown.parts = append(shown.parts, parse.QuoteIdent(view.Columns[i].Name))
			}
		}
		if len(shown.parts) == len(k.parts) && base.isCovered([]*pg.Node{q.WhereClause}, k) {
			keys = append(keys, shown)
		}
	}
	return keys
}

// isCovered reports whether conditions repeat all of a key's predicate.
func (src *source) isCovered(conditions []*pg.Node, k key) bool {
	return !slices.ContainsFunc(k.predicate, func(wanted string) bool {
		return !slices.ContainsFunc(parse.Conjuncts(conditions), func(c *pg.Node) bool { return src.isKeyPart(c, wanted) })
	})
}

// isKeyPart reports whether an expression reads only the source's columns, and has a given spelling.
func (src *source) isKeyPart(e *pg.Node, part string) bool {
	if e == nil {
		return false
	}
	columns := parse.Find[*pg.ColumnRef](e)
	isAnothers := func(ref *pg.ColumnRef) bool {
		table, _ := parse.ColumnOf(ref)
		return table != src.alias && (table != "" || src.isOuter)
	}
	return columns != nil && !slices.ContainsFunc(columns, isAnothers) && spelling(e) == part
}

// spelling prints an expression without what a query and the catalog write differently:
// the qualifiers of names, and the casts that lose nothing.
func spelling(e *pg.Node) string {
	if e == nil {
		return ""
	}
	e = proto.CloneOf(e)
	parse.Walk(e, func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.Node:
			for losesNothing(n.GetTypeCast()) {
				n.Node = n.GetTypeCast().Arg.Node
			}
		case *pg.ColumnRef:
			n.Fields = n.Fields[len(n.Fields)-1:]
		case *pg.FuncCall:
			n.Funcname = n.Funcname[len(n.Funcname)-1:]
		}
		return true
	})
	if ref := e.GetColumnRef(); ref != nil {
		return parse.QuoteIdent(parse.LastName(ref.Fields))
	}
	text, _ := parse.Deparse(e) // What cannot be printed is no part of a key.
	return text
}

func losesNothing(cast *pg.TypeCast) bool {
	if cast == nil || cast.TypeName.Typmods != nil {
		return false
	}
	return cast.Arg.GetAConst() != nil || slices.Contains([]string{"text", "varchar"}, parse.LastName(cast.TypeName.Names))
}
