package sysview

import (
	"encoding/json"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/deparse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerExpressions(r *fn.Registry) {
	addStable(r, "pg_get_expr", fn.Args(types.NodeTree, types.Oid), types.Text, getExpr)
	addStable(r, "pg_get_expr", fn.Args(types.NodeTree, types.Oid, types.Bool), types.Text, getExpr)
}

// expression is a list of stored expressions, with what is needed to bind them
// besides their table. As JSON it is the content of a pg_node_tree.
type expression struct {
	Clause bind.Clause    `json:"clause"`
	Exprs  []catalog.Expr `json:"exprs"`
	// Type is that of the column which gets a default, or of a domain's VALUE.
	Type *catalog.TypeRef `json:"type,omitempty"`
}

// stored lists those of exprs that are not nil.
func stored(clause bind.Clause, t *catalog.TypeRef, exprs ...*catalog.Expr) expression {
	e := expression{Clause: clause, Type: t}
	for _, x := range exprs {
		if x != nil {
			e.Exprs = append(e.Exprs, *x)
		}
	}
	return e
}

func (e expression) tree() nodeTree {
	if e.Exprs == nil {
		return ""
	}
	text, _ := json.Marshal(e) // strings and numbers cannot fail
	return nodeTree(text)
}

// print returns the expressions as PostgreSQL prints them, or "" if there are none.
func (e expression) print(env *fn.Env, table *catalog.Table, pretty bool) (string, error) {
	return e.printAs(deparse.Printer.Source, env, table, pretty)
}

func (e expression) printAs(form func(deparse.Printer, *deparse.Source) string, env *fn.Env, table *catalog.Table, pretty bool) (string, error) {
	printer := definitionPrinter(env, pretty)
	texts := make([]string, len(e.Exprs))
	for i := range e.Exprs {
		source, err := bind.ExpressionSource(env, &e.Exprs[i], e.place(env.Catalog, table))
		if err != nil {
			return "", err
		}
		texts[i] = form(printer, source)
	}
	return strings.Join(texts, ", "), nil
}

func (e expression) place(c *catalog.Catalog, table *catalog.Table) bind.Place {
	at := bind.Place{Clause: e.Clause, Table: table}
	switch {
	case e.Type != nil && e.Clause == bind.Check:
		at.Value = resolve.ValueType(c, *e.Type)
	case e.Type != nil:
		at.Target = &catalog.Column{Type: *e.Type}
	}
	return at
}

// isPretty reads an optional argument that asks for fewer parentheses.
func isPretty(args []types.Value, position int) bool {
	return position < len(args) && args[position].Bool()
}

func getExpr(c fn.Call, args []types.Value) (types.Value, error) {
	var e expression
	if json.Unmarshal([]byte(args[0].Str()), &e) != nil || e.Type != nil && e.Type.Type() == nil {
		return types.Null, pgerr.New(pgerrcode.InvalidParameterValue, "input is a query rather than an expression")
	}
	id := oidOf(args[1])
	if id != 0 && kindOf(resolve.Object(c.Env, id)) == "" {
		return types.Null, nil
	}
	text, err := e.print(c.Env, catalog.Get[*catalog.Table](c.Catalog, id), isPretty(args, 2))
	return textOrNull(text), err
}
