package growth

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// bounds reports whether conditions that all hold leave a source few rows. Each
// arm of an OR may do so by a key of its own.
func (sc scope) bounds(conditions []*pg.Node, src *source) bool {
	return slices.ContainsFunc(src.keys, func(k key) bool { return src.isCovered(conditions, k) && sc.tiesKey(conditions, src, k.parts) }) ||
		slices.ContainsFunc(parse.Conjuncts(conditions), func(c *pg.Node) bool {
			if constant := c.GetAConst().GetBoolval(); constant != nil {
				return !constant.Boolval
			}
			return c.GetBoolExpr().GetBoolop() == pg.BoolExprType_OR_EXPR &&
				!slices.ContainsFunc(c.GetBoolExpr().Args, func(arm *pg.Node) bool { return !sc.bounds([]*pg.Node{arm}, src) })
		})
}

func (sc scope) tiesKey(conditions []*pg.Node, src *source, key []string) bool {
	return sc.isBatch(conditions, src, key) || !slices.ContainsFunc(key, func(column string) bool { return !sc.ties(conditions, src, column) })
}

// isBatch recognises a whole key that lies between two parameters. As under LIMIT $1,
// the client chooses how many rows that is.
func (sc scope) isBatch(conditions []*pg.Node, src *source, key []string) bool {
	isConstant := func(n *pg.Node) bool { return !isChosen(n) || !sc.isBounded(n) }
	var hasLow, hasHigh bool
	for _, c := range parse.Conjuncts(conditions) {
		e := c.GetAExpr()
		if e == nil || !slices.EqualFunc(members(e.Lexpr), key, src.isKeyPart) || isConstant(e.Rexpr) {
			continue
		}
		switch e.Name[0].GetString_().GetSval() {
		case ">", ">=":
			hasLow = true
		case "<", "<=":
			hasHigh = true
		case "BETWEEN":
			return !slices.ContainsFunc(e.Rexpr.GetList().Items, isConstant)
		}
	}
	return hasLow && hasHigh
}

// ties reports whether conditions that all hold leave a column few values.
func (sc scope) ties(conditions []*pg.Node, src *source, column string) bool {
	isColumn := func(n *pg.Node) bool { return src.isKeyPart(n, column) }
	var low, high []int
	for _, c := range parse.Conjuncts(conditions) {
		switch e := c.GetAExpr(); {
		case c.GetBoolExpr().GetBoolop() == pg.BoolExprType_OR_EXPR:
			if !slices.ContainsFunc(c.GetBoolExpr().Args, func(arm *pg.Node) bool { return !sc.ties([]*pg.Node{arm}, src, column) }) {
				return true
			}
		case c.GetSubLink().GetSubLinkType() == pg.SubLinkType_ANY_SUBLINK:
			link := c.GetSubLink()
			if isEquality(link.OperName) && slices.ContainsFunc(members(link.Testexpr), isColumn) && sc.growsWith(link.Subselect) == "" {
				return true
			}
		case c.GetSubLink().GetSubLinkType() == pg.SubLinkType_EXISTS_SUBLINK:
			if sc.existsTies(c.GetSubLink().Subselect.GetSelectStmt(), src, column) {
				return true
			}
		case e == nil:
		case isEquality(e.Name) && slices.Contains(equalityKinds, e.Kind):
			if slices.ContainsFunc(members(e.Lexpr), isColumn) && sc.isBounded(e.Rexpr) ||
				e.Kind == pg.A_Expr_Kind_AEXPR_OP && isColumn(e.Rexpr) && sc.isBounded(e.Lexpr) {
				return true
			}
		case isColumn(e.Lexpr):
			low, high = addBounds(e, low, high)
		}
	}
	return low != nil && high != nil && slices.Min(high)-slices.Max(low) < maxRows
}

var equalityKinds = []pg.A_Expr_Kind{
	pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_IN, pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT,
}

// existsTies reports whether the subquery of an EXISTS finds rows for only few values of an outer column.
func (sc scope) existsTies(q *pg.SelectStmt, src *source, column string) bool {
	if GivesOneRow(q) {
		return false
	}
	sc.narrow(q.FromClause, q.WhereClause)
	outer := *src
	outer.isOuter = true
	return sc.ties([]*pg.Node{q.WhereClause}, &outer, column)
}

// addBounds adds the integers between which a comparison keeps its left side.
func addBounds(e *pg.A_Expr, low, high []int) (_, _ []int) {
	if e.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN {
		from, hasFrom := integer(e.Rexpr.GetList().Items[0])
		if to, hasTo := integer(e.Rexpr.GetList().Items[1]); hasFrom && hasTo {
			return append(low, from), append(high, to)
		}
	}
	if bound, ok := integer(e.Rexpr); ok {
		switch e.Name[0].GetString_().GetSval() {
		case ">=":
			low = append(low, bound)
		case ">":
			low = append(low, bound+1)
		case "<=":
			high = append(high, bound)
		case "<":
			high = append(high, bound-1)
		}
	}
	return low, high
}

// isEquality counts the IN of a subquery, which names no operator.
func isEquality(operator []*pg.Node) bool {
	return operator == nil || operator[0].GetString_().GetSval() == "="
}

func members(n *pg.Node) []*pg.Node {
	if row := n.GetRowExpr(); row != nil {
		return row.Args
	}
	return []*pg.Node{n}
}

// isBounded reports whether an expression has few values: whether it reads no
// column of a source that grows.
func (sc scope) isBounded(e *pg.Node) bool {
	if link := e.GetSubLink(); link != nil {
		return link.SubLinkType == pg.SubLinkType_EXPR_SUBLINK || sc.growsWith(link.Subselect) == ""
	}
	return !slices.ContainsFunc(parse.Find[*pg.ColumnRef](e), func(ref *pg.ColumnRef) bool {
		table, column := parse.ColumnOf(ref)
		return slices.ContainsFunc(sc.sources, func(src *source) bool {
			return src.growsWith != "" &&
				(table == src.alias || table == "" && (src.columns == nil || slices.Contains(src.columns, column)))
		})
	})
}
