// Package growth tells from a statement and the unique keys of its tables whether the
// rows that it writes grow with the data. It reads no row, since a test has few.
package growth

import (
	"cmp"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// Schema is what the names in a statement stand for.
type Schema interface {
	// Relation returns the table or view with a name, or nil if there is none that may be large.
	Relation(name *pg.RangeVar) catalog.Object
	// UniqueKeys returns, as SQL, the keys of each valid unique index on all of a table's rows.
	UniqueKeys(*catalog.Table) [][]string
}

const maxRows = rules.MaxRowsWritten

// OfWrites returns a table with whose rows those that a statement writes grow, or "".
func OfWrites(stmt *pg.Node, schema Schema) string {
	outer := scope{schema: schema, ctes: map[string]string{}}
	for _, cte := range parse.Find[*pg.CommonTableExpr](stmt) {
		outer = outer.with(cte)
	}
	for _, write := range parse.Writes(stmt) {
		if table := outer.growsWith(write); table != "" {
			return table
		}
	}
	return ""
}

// source is an item of FROM, or the table that is written.
type source struct {
	alias string
	// growsWith names the existing table on whose size the source's rows depend.
	// It is "" once they are known to be bounded.
	growsWith string
	columns   []string
	keys      [][]string
}

// scope is what the names in one level of a statement mean.
type scope struct {
	schema  Schema
	ctes    map[string]string
	sources []*source
}

func (sc scope) with(cte *pg.CommonTableExpr) scope {
	grows := sc.growsWith(cte.Ctequery)
	sc.ctes = maps.Clone(sc.ctes)
	sc.ctes[cte.Ctename] = grows
	return sc
}

// growsWith returns the table with which a statement's rows grow, or "".
func (sc scope) growsWith(stmt *pg.Node) string {
	switch n := stmt.GetNode().(type) {
	case *pg.Node_InsertStmt:
		return sc.growsWith(n.InsertStmt.SelectStmt)
	case *pg.Node_UpdateStmt:
		return sc.target(n.UpdateStmt.Relation, n.UpdateStmt.FromClause, n.UpdateStmt.WhereClause)
	case *pg.Node_DeleteStmt:
		return sc.target(n.DeleteStmt.Relation, n.DeleteStmt.UsingClause, n.DeleteStmt.WhereClause)
	case *pg.Node_SelectStmt:
		return sc.query(n.SelectStmt)
	}
	return ""
}

func (sc scope) target(table *pg.RangeVar, from []*pg.Node, where *pg.Node) string {
	return sc.narrow(append([]*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: table}}}, from...), where)[0].growsWith
}

func (sc scope) query(q *pg.SelectStmt) string {
	if limit, ok := integer(q.LimitCount); ok && limit <= maxRows || q.LimitCount.GetParamRef() != nil || GivesOneRow(q) {
		return ""
	}
	if q.Larg != nil {
		if q.Op == pg.SetOperation_SETOP_EXCEPT {
			return sc.query(q.Larg)
		}
		return cmp.Or(sc.query(q.Larg), sc.query(q.Rarg))
	}
	for _, source := range sc.narrow(q.FromClause, q.WhereClause) {
		if source.growsWith != "" {
			return source.growsWith
		}
	}
	return ""
}

var aggregates = []string{"count", "sum", "min", "max", "avg", "bool_and", "bool_or", "string_agg", "array_agg", "json_agg", "jsonb_agg"}

// IsAggregate recognises a call of one of the common aggregates.
func IsAggregate(call *pg.FuncCall) bool {
	return slices.Contains(aggregates, parse.FunctionName(call))
}

// GivesOneRow recognises a query that aggregates without GROUP BY.
func GivesOneRow(q *pg.SelectStmt) bool {
	return q.GroupClause == nil && slices.ContainsFunc(q.TargetList, func(target *pg.Node) bool {
		return len(parse.Find[*pg.SubLink](target)) == 0 && slices.ContainsFunc(parse.Find[*pg.FuncCall](target), func(f *pg.FuncCall) bool {
			return f.Over == nil && IsAggregate(f)
		})
	})
}

func integer(n *pg.Node) (int, bool) {
	value := n.GetAConst().GetIval()
	return int(value.GetIval()), value != nil
}

// narrow returns the sources of a FROM list. One whose unique key the conditions
// tie to bounded values is bounded, and may then bound another.
func (sc scope) narrow(from []*pg.Node, where *pg.Node) []*source {
	sc.sources = nil
	conditions := []*pg.Node{where}
	for _, item := range from {
		conditions = append(conditions, sc.addSources(item)...)
	}
	for progress := true; progress; {
		progress = false
		for _, src := range sc.sources {
			if src.growsWith != "" && sc.bounds(conditions, src) {
				src.growsWith, progress = "", true
			}
		}
	}
	return sc.sources
}

// addSources takes an item of FROM, and returns its join conditions.
func (sc *scope) addSources(item *pg.Node) []*pg.Node {
	switch n := item.Node.(type) {
	case *pg.Node_JoinExpr:
		return slices.Concat(sc.addSources(n.JoinExpr.Larg), sc.addSources(n.JoinExpr.Rarg), []*pg.Node{n.JoinExpr.Quals})
	case *pg.Node_RangeSubselect:
		sc.sources = append(sc.sources, &source{alias: n.RangeSubselect.Alias.GetAliasname(), growsWith: sc.growsWith(n.RangeSubselect.Subquery)})
	case *pg.Node_RangeVar:
		sc.sources = append(sc.sources, sc.table(n.RangeVar))
	}
	return nil
}

func (sc scope) table(name *pg.RangeVar) *source {
	src := &source{alias: cmp.Or(name.Alias.GetAliasname(), name.Relname)}
	if grows, ok := sc.ctes[name.Relname]; ok && name.Schemaname == "" {
		src.growsWith = grows
		return src
	}
	var columns []catalog.Column
	switch relation := sc.schema.Relation(name).(type) {
	case *catalog.View:
		columns = relation.Columns
	case *catalog.Table:
		columns, src.keys = relation.Columns, sc.schema.UniqueKeys(relation)
	default:
		return src
	}
	src.growsWith = parse.Name{Schema: name.Schemaname, Name: name.Relname}.String()
	for _, column := range columns {
		src.columns = append(src.columns, column.Name)
	}
	return src
}

// bounds reports whether conditions that all hold leave a source few rows. Each
// arm of an OR may do so by a key of its own.
func (sc scope) bounds(conditions []*pg.Node, src *source) bool {
	return slices.ContainsFunc(src.keys, func(key []string) bool { return sc.tiesKey(conditions, src, key) }) ||
		slices.ContainsFunc(parse.Conjuncts(conditions), func(c *pg.Node) bool {
			if constant := c.GetAConst().GetBoolval(); constant != nil {
				return !constant.Boolval
			}
			return c.GetBoolExpr().GetBoolop() == pg.BoolExprType_OR_EXPR &&
				!slices.ContainsFunc(c.GetBoolExpr().Args, func(arm *pg.Node) bool { return !sc.bounds([]*pg.Node{arm}, src) })
		})
}

func (sc scope) tiesKey(conditions []*pg.Node, src *source, key []string) bool {
	return isBatch(conditions, src, key) || !slices.ContainsFunc(key, func(column string) bool { return !sc.ties(conditions, src, column) })
}

// isBatch recognises a whole key that lies between two parameters. As under LIMIT $1,
// the client chooses how many rows that is.
func isBatch(conditions []*pg.Node, src *source, key []string) bool {
	isConstant := func(n *pg.Node) bool { return len(parse.Find[*pg.ParamRef](n)) == 0 }
	var hasLow, hasHigh bool
	for _, c := range parse.Conjuncts(conditions) {
		e := c.GetAExpr()
		if e == nil || !slices.EqualFunc(members(e.Lexpr), key, src.isColumn) || isConstant(e.Rexpr) {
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

// isColumn reports whether an expression is a given part of one of the source's keys.
func (src *source) isColumn(n *pg.Node, column string) bool {
	table, name := parse.ColumnOf(n.GetColumnRef())
	return (table == "" || table == src.alias) && name != "" && parse.QuoteIdent(name) == column || isExpression(n, column)
}

// ties reports whether conditions that all hold leave a column few values.
func (sc scope) ties(conditions []*pg.Node, src *source, column string) bool {
	isColumn := func(n *pg.Node) bool { return src.isColumn(n, column) }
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
		case e == nil:
		case isEquality(e.Name) && slices.Contains([]pg.A_Expr_Kind{pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_IN, pg.A_Expr_Kind_AEXPR_OP_ANY}, e.Kind):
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

func isExpression(n *pg.Node, text string) bool {
	if n.GetFuncCall() == nil {
		return false
	}
	printed, _ := parse.Deparse(n)
	return printed == text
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
