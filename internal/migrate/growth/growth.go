// Package growth tells from a statement and the unique keys of its tables whether the
// rows that it writes grow with the data. It reads no row, since a test has few.
package growth

import (
	"cmp"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// Schema is what the names in a statement stand for.
type Schema interface {
	// Relation returns the view or the table with a name, or nil if there is none that may be large.
	Relation(name *pg.RangeVar) catalog.Object
	// Indexes returns those of a table.
	Indexes(*catalog.Table) []*catalog.Index
	// Functions returns those of the user's that a call may mean.
	Functions(*pg.FuncCall) []*catalog.Function
	// Within returns what the names in a function's body stand for.
	Within(*catalog.Function) Schema
}

const maxRows = rules.MaxRowsWritten

// OfWrites returns a table with whose rows those that a statement writes grow, or "".
func OfWrites(stmt *pg.Node, schema Schema) string {
	outer := newScope(schema).of(stmt)
	for _, write := range parse.Writes(stmt) {
		if table := outer.growsWith(write); table != "" {
			return table
		}
	}
	return ""
}

// OfQuery returns a table with whose rows those of a query grow, or "".
func OfQuery(query *pg.Node, schema Schema) string {
	return newScope(schema).of(query).growsWith(query)
}

func newScope(schema Schema) scope {
	return scope{schema: schema, definitions: map[definition]extent{}}
}

// of returns the outermost scope of a statement, or of the statements of a function.
func (sc scope) of(statements ...*pg.Node) scope {
	outer := scope{schema: sc.schema, definitions: sc.definitions, ctes: map[string]string{}}
	for _, stmt := range statements {
		for _, cte := range parse.Find[*pg.CommonTableExpr](stmt) {
			outer = outer.with(cte)
		}
		outer.summarized = cmp.Or(outer.summarized, outer.summarizedBy(stmt))
	}
	return outer
}

// summarizedBy returns a table of which a statement makes one value out of any number of rows, or "".
func (sc scope) summarizedBy(stmt *pg.Node) (table string) {
	parse.Walk(stmt, func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.SelectStmt:
			if GivesOneRow(n) {
				table = cmp.Or(table, sc.rowsRead(n))
			}
		case *pg.SubLink:
			if n.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK {
				table = cmp.Or(table, sc.growsWith(n.Subselect))
			}
		case *pg.FuncCall:
			table = cmp.Or(table, sc.extentOfCall(n).value)
		}
		return table == ""
	})
	return table
}

// source is an item of FROM, or the table that is written.
type source struct {
	alias string
	// growsWith names the existing table on whose size the source's rows depend.
	// It is "" once they are known to be bounded.
	growsWith string
	columns   []string
	keys      []key
	// conditions hold for each of its rows that takes part in the result.
	conditions []*pg.Node
	// reads are the columns that a function or a LATERAL subquery takes from the items before it.
	// It is set only if the item has few rows for each of theirs.
	reads []*pg.ColumnRef
	// isOuter is set inside a subquery, where a bare name may be another table's column.
	isOuter bool
}

// scope is what the names in one level of a statement mean.
type scope struct {
	schema  Schema
	ctes    map[string]string
	sources []*source
	// summarized names a table of which the statement aggregates any number of rows.
	summarized string
	// definitions holds what is known of views and functions. All scopes share it.
	definitions map[definition]extent
}

func (sc scope) with(cte *pg.CommonTableExpr) scope {
	grows := sc.growsWith(cte.Ctequery)
	// A recursion may go on until it reaches a count.
	turn := cte.Ctequery.GetSelectStmt().GetRarg()
	if slices.ContainsFunc(turn.GetFromClause(), func(item *pg.Node) bool { return item.GetRangeVar().GetRelname() == cte.Ctename }) {
		grows = cmp.Or(grows, sc.summarizedBy(turn.WhereClause))
	}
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
	sc.sources = nil
	return sc.narrow(append([]*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: table}}}, from...), where)[0].growsWith
}

func (sc scope) query(q *pg.SelectStmt) string {
	if isSmallLimit(q.LimitCount) && q.LimitOption != pg.LimitOption_LIMIT_OPTION_WITH_TIES {
		return ""
	}
	for _, target := range slices.Concat(q.TargetList, q.ValuesLists) {
		if table := sc.expansion(target); table != "" {
			return table
		}
	}
	if GivesOneRow(q) {
		return ""
	}
	return sc.rowsRead(q)
}

// rowsRead is query for the rows before any aggregate or LIMIT.
func (sc scope) rowsRead(q *pg.SelectStmt) string {
	if q.Larg != nil {
		if q.Op == pg.SetOperation_SETOP_EXCEPT {
			return sc.query(q.Larg)
		}
		return cmp.Or(sc.query(q.Larg), sc.query(q.Rarg))
	}
	sc.sources = nil
	sources := sc.narrow(q.FromClause, q.WhereClause)
	if q.GroupClause != nil && !slices.ContainsFunc(q.GroupClause, sc.makesManyGroups) {
		return ""
	}
	for _, source := range sources {
		if source.growsWith != "" {
			return source.growsWith
		}
	}
	return ""
}

// isSmallLimit counts a parameter or a variable as small, since the client chooses it.
func isSmallLimit(count *pg.Node) bool {
	limit, isConstant := integer(count)
	return isConstant && limit <= maxRows || isChosen(count) && parse.Find[*pg.SubLink](count) == nil
}

func isChosen(e *pg.Node) bool {
	return e != nil && (parse.Find[*pg.ParamRef](e) != nil || parse.Find[*pg.ColumnRef](e) != nil)
}

func (sc *scope) makesManyGroups(group *pg.Node) bool {
	_, name := parse.ColumnOf(group.GetColumnRef())
	column := parse.QuoteIdent(name)
	return !slices.ContainsFunc(sc.sources, func(src *source) bool {
		return slices.Contains(src.columns, name) && src.isKeyPart(group, column) && (src.growsWith == "" || sc.ties(src.conditions, src, column))
	})
}

var aggregates = []string{
	"count", "sum", "min", "max", "avg", "bool_and", "bool_or", "string_agg", "array_agg", "json_agg", "jsonb_agg", "json_object_agg", "jsonb_object_agg",
}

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

// narrow adds the sources of a FROM list, and returns them. One whose unique key the
// conditions tie to bounded values is bounded, and may then bound another.
func (sc *scope) narrow(from []*pg.Node, where *pg.Node) (added []*source) {
	for _, item := range from {
		added = append(added, sc.sourcesOf(item)...)
	}
	restrict(added, []*pg.Node{where})
	sc.sources = slices.Concat(sc.sources, added)
	followLaterals(added)
	for progress := true; progress; {
		progress = false
		for _, src := range added {
			if src.growsWith != "" && src.reads == nil && sc.rowsLeft(src.conditions, src) <= maxRows {
				src.growsWith, progress = "", true
			}
		}
		followLaterals(added)
	}
	return added
}

// followLaterals lets each source grow while one that it reads does.
func followLaterals(sources []*source) {
	for i, src := range sources {
		if src.reads == nil {
			continue
		}
		src.growsWith = ""
		for _, earlier := range sources[:i] {
			if slices.ContainsFunc(src.reads, earlier.mayHave) {
				src.growsWith = cmp.Or(src.growsWith, earlier.growsWith)
			}
		}
	}
}

func restrict(sources []*source, conditions []*pg.Node) {
	for _, src := range sources {
		src.conditions = append(src.conditions, conditions...)
	}
}

// sourcesOf returns those of an item of FROM.
func (sc scope) sourcesOf(item *pg.Node) []*source {
	switch n := item.Node.(type) {
	case *pg.Node_JoinExpr:
		return sc.join(n.JoinExpr)
	case *pg.Node_RangeSubselect:
		src := &source{alias: n.RangeSubselect.Alias.GetAliasname(), growsWith: sc.growsWith(n.RangeSubselect.Subquery)}
		if n.RangeSubselect.Lateral && src.growsWith == "" {
			// A bare name is mostly one of the subquery's own.
			src.reads = slices.DeleteFunc(parse.Find[*pg.ColumnRef](item), func(ref *pg.ColumnRef) bool { return len(ref.Fields) == 1 })
		}
		return []*source{src}
	case *pg.Node_RangeVar:
		return []*source{sc.table(n.RangeVar)}
	case *pg.Node_RangeFunction:
		if table := sc.expansion(item); table != "" {
			return []*source{{alias: n.RangeFunction.Alias.GetAliasname(), growsWith: table}}
		}
		if reads := parse.Find[*pg.ColumnRef](item); reads != nil {
			return []*source{{alias: n.RangeFunction.Alias.GetAliasname(), reads: reads}}
		}
	}
	return nil
}

// join gives a join's conditions to each side but one whose rows an outer join keeps.
func (sc scope) join(j *pg.JoinExpr) []*source {
	left, right := sc.sourcesOf(j.Larg), sc.sourcesOf(j.Rarg)
	conditions := []*pg.Node{j.Quals}
	for _, name := range parse.Strings(j.UsingClause) {
		if a, b := columnAmong(left, name), columnAmong(right, name); a != nil && b != nil {
			conditions = append(conditions, pg.MakeAExprNode(pg.A_Expr_Kind_AEXPR_OP, []*pg.Node{pg.MakeStrNode("=")}, a, b, -1))
		}
	}
	if j.Jointype == pg.JoinType_JOIN_INNER || j.Jointype == pg.JoinType_JOIN_RIGHT {
		restrict(left, conditions)
	}
	if j.Jointype == pg.JoinType_JOIN_INNER || j.Jointype == pg.JoinType_JOIN_LEFT {
		restrict(right, conditions)
	}
	return append(left, right...)
}

// columnAmong returns a reference to the first column of a name, or nil.
func columnAmong(sources []*source, name string) *pg.Node {
	for _, src := range sources {
		if src.columns == nil || slices.Contains(src.columns, name) {
			return pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(src.alias), pg.MakeStrNode(name)}, -1)
		}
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
		if sc.extentOfView(relation).rows == "" {
			return src
		}
		columns, src.keys = relation.Columns, sc.keysOfView(relation)
	case *catalog.Table:
		columns, src.keys = relation.Columns, keysOfTable(relation, sc.schema.Indexes(relation))
	default:
		return src
	}
	src.growsWith = parse.Name{Schema: name.Schemaname, Name: name.Relname}.String()
	for _, column := range columns {
		src.columns = append(src.columns, column.Name)
	}
	return src
}
