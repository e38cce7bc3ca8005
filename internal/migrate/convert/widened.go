package convert

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// followWidened takes the columns that a unit widens, and warns of what it does with any widened one.
func (c *converter) followWidened(u *unit) {
	for _, column := range u.Widened {
		c.widened[column] = true
	}
	if len(c.widened) == 0 {
		return
	}
	trees := treesOf(u)
	c.followNewNames(trees)
	c.warnOfWiderResults(u, trees)
}

// followNewNames takes the names that renames and aliases give to widened columns.
func (c *converter) followNewNames(trees []*pg.Node) {
	for _, tree := range trees {
		if rename := tree.GetRenameStmt(); rename.GetRenameType() == pg.ObjectType_OBJECT_COLUMN && c.widened[rename.Subname] {
			c.widened[rename.Newname] = true
		}
		// An inner query comes later in the tree than the one that uses its names.
		for _, query := range slices.Backward(parse.Find[*pg.SelectStmt](tree)) {
			for _, node := range query.TargetList {
				if target := node.GetResTarget(); target.Name != "" && c.isWidened(target.Val) {
					c.widened[target.Name] = true
				}
			}
		}
	}
}

// treesOf returns a unit's statement, and those of its body.
func treesOf(u *unit) (trees []*pg.Node) {
	if u.Node == nil {
		return nil
	}
	body, _ := parse.BodyOf(u.Node.GetCreateFunctionStmt())
	for _, s := range bodies.Read(cmp.Or(body, bodies.OfBlock(u.Node))).Statements {
		if tree, err := parse.Tree(s.Text); err == nil {
			trees = append(trees, tree)
		}
	}
	return append(trees, u.Node)
}

// warnOfWiderResults reports what a server takes with a widened column as before, but answers otherwise.
func (c *converter) warnOfWiderResults(u *unit, trees []*pg.Node) {
	warn := func(summary, note string) {
		u.record(rewrite.Rewrite{Fidelity: rewrite.Changed, Summary: summary, Note: note}, nil)
	}
	const castIt = "For the old result, cast the column to integer."
	for _, tree := range trees {
		isCast := map[*pg.FuncCall]bool{}
		for _, cast := range parse.Find[*pg.TypeCast](tree) {
			isCast[cast.Arg.GetFuncCall()] = true
		}
		for _, call := range parse.Find[*pg.FuncCall](tree) {
			switch name := parse.FunctionName(call); {
			case !slices.ContainsFunc(call.Args, c.isWidened):
			case name == "sum" && !isCast[call]:
				warn("The sum of a column that has become a bigint is a numeric.", "Dividing it then keeps the fraction. For the old result, write sum(...)::bigint.")
			case name == "to_hex" || c.isOverloaded(name):
				warn("A column that has become a bigint may get another form of "+parse.QuoteIdent(name)+".", castIt)
			}
		}
		for _, e := range parse.Find[*pg.A_Expr](tree) {
			if parse.LastName(e.Name) == "<<" && c.isWidened(e.Lexpr) {
				warn("A column that has become a bigint is shifted within 64 bits.", castIt)
			}
		}
	}
}

// isOverloaded reports whether the user has defined several functions of a name.
func (c *converter) isOverloaded(name string) bool {
	return c.Value("SELECT count(*) > 1 FROM pg_catalog.pg_proc WHERE pronamespace <> 'pg_catalog'::regnamespace AND proname = "+parse.QuoteLiteral(name)) == "t"
}

// isWidened reports whether an expression takes its type from a widened column, as far as names tell.
func (c *converter) isWidened(e *pg.Node) bool {
	sources := parse.Alternatives(e)
	switch n := e.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return c.widened[parse.LastName(n.ColumnRef.Fields)]
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF || slices.Contains([]string{"+", "-", "*", "/", "%"}, parse.LastName(n.AExpr.Name)) {
			sources = append(sources, n.AExpr.Lexpr, n.AExpr.Rexpr)
		}
	case *pg.Node_FuncCall:
		if slices.Contains([]string{"abs", "min", "max", "mod"}, parse.FunctionName(n.FuncCall)) {
			sources = n.FuncCall.Args
		}
	case *pg.Node_MinMaxExpr:
		sources = n.MinMaxExpr.Args
	}
	return slices.ContainsFunc(sources, c.isWidened)
}
