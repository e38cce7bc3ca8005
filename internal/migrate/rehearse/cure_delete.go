package rehearse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/growth"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// maxChildSweeps bounds the commands for the tables that a delete reaches.
const maxChildSweeps = 12

// deleteRows first sweeps the rows that foreign keys would write, since one row
// may have more of them than a transaction holds.
func (c *cure) deleteRows(d *pg.DeleteStmt) {
	if d.WithClause != nil {
		return
	}
	keys := growth.KeysReferringTo(c.r.schema.catalog, c.table)
	if slices.ContainsFunc(keys, func(k growth.Referrer) bool { return k.Child.ID == c.table.ID && !k.Key.Parent.OnDelete.WritesRows() }) {
		c.advise("Rows of this table refer to each other, so a batch may delete one that a later batch's rows still need. " +
			"Set those references to NULL with dsql-local backfill --set, and then remove the rows with --delete.")
		return
	}
	where, selection := condition(d.UsingClause, d.WhereClause), append(slices.Clone(d.UsingClause), d.WhereClause)
	readsWhatGoes := c.reads(c.table.ID, selection...) && !c.keepsOneOfEach(d) ||
		slices.ContainsFunc(c.reachedTables(), func(table catalog.OID) bool { return c.reads(table, selection...) })
	if readsWhatGoes || c.r.volatility(selection...) == catalog.Volatile {
		where = c.decideFirst(where)
	}
	c.deleteFrom(c.relation, where, []*catalog.Table{c.table})
}

// reachedTables returns those that foreign keys write when rows of the cure's table go.
func (c *cure) reachedTables() (reached []catalog.OID) {
	for parents := []*catalog.Table{c.table}; len(parents) > 0; parents = parents[1:] {
		for _, k := range growth.KeysReferringTo(c.r.schema.catalog, parents[0]) {
			if k.Key.Parent.OnDelete.WritesRows() && !slices.Contains(reached, k.Child.ID) {
				reached, parents = append(reached, k.Child.ID), append(parents, k.Child)
			}
		}
	}
	return reached
}

// deleteFrom adds the sweeps that delete rows of the last table of a path along foreign keys.
func (c *cure) deleteFrom(relation *pg.RangeVar, where string, path []*catalog.Table) {
	o := backfill.Options{Delete: true, Where: where}
	for _, k := range growth.KeysReferringTo(c.r.schema.catalog, path[len(path)-1]) {
		if k.Key.Parent.OnDelete.WritesRows() {
			o.Cascade = true // for the rows that the application adds meanwhile
			c.sweepChildren(k, relation, where, path)
		}
	}
	c.sweep(relation, o)
}

// sweepChildren does what a foreign key would do to the rows that refer to some of its parent's.
func (c *cure) sweepChildren(k growth.Referrer, parent *pg.RangeVar, where string, path []*catalog.Table) {
	nulled := k.Key.Columns
	if k.Key.Parent.SetColumns != nil {
		nulled = k.Key.Parent.SetColumns
	}
	isFull := len(c.commands)+len(path) > maxChildSweeps // each table of the path is yet to get its command
	if isFull || slices.Contains(path, k.Child) || k.Child.PrimaryKey == nil || k.Key.Parent.OnDelete == catalog.SetDefault {
		c.advise("What ON DELETE does to %s counts too. If one row has 3,000 or more there, sweep those first.", c.r.name(k.Child))
		return
	}
	child := &pg.RangeVar{Relname: k.Child.Name, Alias: &pg.Alias{Aliasname: fmt.Sprint("child", len(path))}}
	if k.Child.Schema != catalog.PublicID {
		child.Schemaname = c.r.schema.catalog.SchemaName(k.Child)
	}
	parentAlias := parse.QuoteIdent(cmp.Or(parent.Alias.GetAliasname(), parent.Relname))
	var equal []string
	for i, column := range columnNames(k.Child, k.Key.Columns) {
		referenced := path[len(path)-1].Columns[k.Key.Parent.Columns[i]].Name
		equal = append(equal, fmt.Sprintf("%s.%s = %s.%s", parentAlias, parse.QuoteIdent(referenced), child.Alias.Aliasname, column))
	}
	refers := fmt.Sprintf("EXISTS (SELECT 1 FROM %s AS %s WHERE %s)", parse.NameOf(parent).String(), parentAlias, both(where, strings.Join(equal, " AND ")))
	if k.Key.Parent.OnDelete == catalog.Cascade {
		c.deleteFrom(child, refers, append(slices.Clone(path), k.Child))
	} else {
		c.sweep(child, backfill.Options{Set: strings.Join(columnNames(k.Child, nulled), " = NULL, ") + " = NULL", Where: refers})
	}
}

// keepsOneOfEach recognises the usual way to remove duplicates: a row goes if another
// has the same values and comes before it. The first of each group never goes, so the
// condition holds for the same rows after any batch.
func (c *cure) keepsOneOfEach(d *pg.DeleteStmt) bool {
	from, where := d.UsingClause, d.WhereClause
	if link := where.GetSubLink(); from == nil && link.GetSubLinkType() == pg.SubLinkType_EXISTS_SUBLINK {
		inner := link.Subselect.GetSelectStmt()
		if inner.GroupClause != nil || inner.HavingClause != nil || inner.LimitOffset != nil {
			return false
		}
		from, where = inner.FromClause, inner.WhereClause
	}
	if len(from) != 1 || from[0].GetRangeVar().GetAlias() == nil || c.r.table(c.s, from[0].GetRangeVar()) != c.table {
		return false
	}
	own, other := cmp.Or(c.relation.Alias.GetAliasname(), c.relation.Relname), from[0].GetRangeVar().Alias.Aliasname
	orderings := 0
	for _, condition := range parse.Conjuncts([]*pg.Node{where}) {
		e := condition.GetAExpr()
		if e.GetKind() != pg.A_Expr_Kind_AEXPR_OP && e.GetKind() != pg.A_Expr_Kind_AEXPR_NOT_DISTINCT || !areMirrored(e.Lexpr, e.Rexpr, own, other) {
			return false
		}
		switch parse.LastName(e.Name) {
		case "=":
		case "<", ">":
			orderings++
		default:
			return false
		}
	}
	return orderings == 1
}

// areMirrored reports whether two expressions are the same, each of one of two tables.
func areMirrored(left, right *pg.Node, a, b string) bool {
	leftTable, leftText := withoutTable(left)
	rightTable, rightText := withoutTable(right)
	return leftText == rightText && (leftTable == a && rightTable == b || leftTable == b && rightTable == a)
}

// withoutTable returns the one table that qualifies all of an expression's columns,
// or "", and the expression without it.
func withoutTable(e *pg.Node) (table, text string) {
	if e == nil || len(parse.Find[*pg.SubLink](e)) > 0 {
		return "", ""
	}
	bare := proto.CloneOf(e)
	for _, ref := range parse.Find[*pg.ColumnRef](bare) {
		qualifier, _ := parse.ColumnOf(ref)
		if qualifier == "" || table != "" && qualifier != table {
			return "", ""
		}
		table, ref.Fields = qualifier, ref.Fields[len(ref.Fields)-1:]
	}
	return table, deparse(bare)
}
