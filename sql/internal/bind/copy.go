package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// CopyFrom binds a COPY FROM as an Insert over a Feed, and returns the fields of
// the data. The Feed's values need not fit their columns' modifiers or domains yet.
// With the DEFAULT option, a boolean for each field follows them, which asks for
// the column's default.
func CopyFrom(env *fn.Env, stmt *pg.CopyStmt) (_ *plan.Statement, fields []types.Field, err error) {
	defer pgerr.Catch(&err)
	b := newBinder(env)
	b.stmt.Command = "COPY"
	in, _ := b.newScope(nil).newInsertion(copyAsInsert(env, stmt))
	feed := &plan.Feed{}
	for _, i := range in.listed {
		c := in.columns[i]
		fields = append(fields, types.Field{Name: c.Name, Type: c.Type.Type(), Typmod: c.Type.Typmod})
		feed.Columns = append(feed.Columns, b.newColumn(in.scope, in.alias, c.Name, c.Type.Type(), types.NoTypmod))
	}
	in.node.Input = feed
	in.setValues(asExprs(feed.Columns), nil)
	if slices.ContainsFunc(stmt.Options, func(o *pg.Node) bool { return o.GetDefElem().Defname == "default" }) {
		in.takeDefaultMarks(feed)
	}
	in.addDefaults()
	if stmt.WhereClause != nil {
		in.filterCopied(stmt.WhereClause)
	}
	b.finish(&result{node: in.node, noRows: true})
	return b.stmt, fields, nil
}

// takeDefaultMarks adds the Feed's booleans, and lets each choose its column's value.
func (in *insertion) takeDefaultMarks(feed *plan.Feed) {
	for _, i := range in.listed {
		marked := in.newColumn(nil, "", "default", types.Bool, types.NoTypmod)
		feed.Columns = append(feed.Columns, marked)
		given, fallback := in.node.Values[i], in.defaultAt(i)
		if c := in.columns[i]; c.Identity == "" && in.declaredDefault(c) == nil {
			fallback = noDefault(c)
		}
		in.node.Values[i] = &plan.Form{Kind: plan.Case, T: given.Type(), Args: []plan.Expr{marked, fallback, given}}
	}
}

// noDefault returns an expression that fails because the data asks for a default
// which the column does not have.
func noDefault(c catalog.Column) plan.Expr {
	refuse := func(*fn.Env, types.Value) (types.Value, error) {
		return types.Null, pgerr.New(pgerrcode.BadCopyFileFormat, "unexpected default marker in COPY data").
			WithDetail(`Column "%s" has no default value.`, c.Name)
	}
	return conversion{refuse, catalog.Stable}.apply(boolean(true), c.Type.Type(), types.NoTypmod, fn.Implicit)
}

// filterCopied binds COPY's WHERE, which sees the row as it would be stored, with
// the defaults of the columns that the data leaves out.
func (in *insertion) filterCopied(where *pg.Node) {
	p, row := &plan.Project{Input: in.node.Input}, in.newRow(in.table.Columns, in.alias)
	for i, c := range row {
		p.Columns, p.Exprs = append(p.Columns, c.ID), append(p.Exprs, cmp.Or[plan.Expr](in.node.Values[i], null(c.T)))
	}
	in.node.Values = asExprs(row)
	in.show(tableRelation(in.table, in.alias, in.node.Values, nil))
	c := clause{name: "COPY FROM WHERE conditions", stored: "COPY FROM WHERE condition"}
	in.node.Input = filtered(p, in.condition(c, "WHERE", where))
}

func copyAsInsert(env *fn.Env, stmt *pg.CopyStmt) *pg.InsertStmt {
	names := parse.Strings(stmt.Attlist)
	switch o := pgerr.Must(resolve.Relation(env, stmt.Relation)).(type) {
	case *catalog.View:
		pgerr.Raise(pgerr.New(pgerrcode.WrongObjectType, `cannot copy to view "%s"`, o.Name))
	case *catalog.Table:
		names = pgerr.Must(CopiedColumns(o, names))
	}
	insert := &pg.InsertStmt{Relation: stmt.Relation, Override: pg.OverridingKind_OVERRIDING_SYSTEM_VALUE}
	for _, name := range names {
		insert.Cols = append(insert.Cols, pg.MakeResTargetNodeWithName(name, -1))
	}
	return insert
}

// CopiedColumns checks the column list of a COPY. An empty one stands for all columns that
// COPY FROM could read back.
func CopiedColumns(relation catalog.Object, names []string) ([]string, error) {
	columns := resolve.Columns(relation)
	for i, name := range names {
		switch at, err := resolve.Column(relation, name); {
		case err != nil:
			return nil, err
		case columns[at].Generated != nil:
			return nil, pgerr.New(pgerrcode.InvalidColumnReference, `column "%s" is a generated column`, name).
				WithDetail("Generated columns cannot be used in COPY.")
		case slices.Contains(names[:i], name):
			return nil, pgerr.New(pgerrcode.DuplicateColumn, `column "%s" specified more than once`, name)
		}
	}
	if len(names) > 0 {
		return names, nil
	}
	for _, c := range columns {
		if !c.Dropped && c.Generated == nil {
			names = append(names, c.Name)
		}
	}
	return names, nil
}
