// Package bind turns parse trees into plans. It resolves every name once, to a
// descriptor or a column ID, and gives every expression its type, by
// PostgreSQL's rules.
//
// The binder is one deep recursion that stops at its first error, so inside the
// package an error travels by pgerr.Raise. No exported function lets one out.
package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// binder binds one statement.
type binder struct {
	context
	stmt *plan.Statement
	// owners has the query level that each ColumnID belongs to.
	owners []*scope
	// paramRefs are the parameters that had no type when they were met.
	paramRefs  []paramRef
	openParams bool
	// weight counts the expressions bound, each as often as the plan will hold it.
	weight int
	access []*plan.Access
	// beneath has, for each relation under a view that is written, the view's access.
	beneath map[*plan.Access]*plan.Access
	// subqueryNames has the name of each scalar subquery's output.
	subqueryNames map[*pg.SubLink]string
	// views are those being expanded, and depth counts them with other definitions.
	views       []catalog.Object
	depth       int
	viewQueries map[string]*pg.Node
	// height counts the expressions and queries around the one being bound, and
	// subqueries those that are subqueries in an expression.
	height, subqueries int
	// relations and withQueries count those bound so far.
	relations, withQueries int
	// databaseNames is what env.DatabaseNames was at the start.
	databaseNames int
}

// context is what changes while the binder is inside a stored definition.
type context struct {
	env *fn.Env
	// as is the owner of the view being expanded, or 0.
	as catalog.OID
	// function is the one whose body is being bound, or nil.
	function *catalog.Function
	// variables are those of the PL/pgSQL code around the statement, or nil.
	variables Variables
	// pin is nil unless the text being bound is to be printed.
	pin *pinner
}

// fail stops binding with an error at a location, which may be -1.
func fail(location int32, code, format string, args ...any) {
	pgerr.Raise(pgerr.New(code, format, args...).At(location))
}

func missing(location int32, format string, args ...any) {
	pgerr.Raise(pgerr.NotImplemented(format, args...).At(location))
}

func newBinder(env *fn.Env) *binder {
	return &binder{
		context: context{env: env}, databaseNames: env.DatabaseNames,
		stmt:   &plan.Statement{Columns: make([]plan.ColumnInfo, 1, 16)},
		owners: make([]*scope, 1, 16),
	}
}

// Statement binds a SELECT, INSERT, UPDATE, DELETE or CALL. params has the types
// that the client declared, with nil for those to infer; with open set, the
// statement may use further parameters, as in the extended protocol.
func Statement(env *fn.Env, node *pg.Node, params []*types.Type, open bool) (*plan.Statement, error) {
	b := newBinder(env)
	b.stmt.Params, b.openParams = slices.Clone(params), open
	return b.bind(node)
}

func (b *binder) bind(node *pg.Node) (*plan.Statement, error) {
	if err := pgerr.Try(func() { b.finish(b.statement(node)) }); err != nil {
		return nil, err
	}
	return b.stmt, nil
}

// statement binds the outermost level of a statement.
func (b *binder) statement(node *pg.Node) *result {
	switch n := node.Node.(type) {
	case *pg.Node_CallStmt:
		b.stmt.Command = "CALL"
		return b.callStatement(n.CallStmt)
	case *pg.Node_InsertStmt:
		b.stmt.Command = "INSERT"
	case *pg.Node_UpdateStmt:
		b.stmt.Command = "UPDATE"
	case *pg.Node_DeleteStmt:
		b.stmt.Command = "DELETE"
	default:
		b.stmt.Command = "SELECT"
	}
	return b.query(node, nil)
}

// query binds a SELECT, or a write, as a new level inside parent.
func (b *binder) query(node *pg.Node, parent *scope) *result {
	s := b.newScope(parent)
	switch n := node.Node.(type) {
	case *pg.Node_SelectStmt:
		return s.selectStatement(n.SelectStmt)
	case *pg.Node_InsertStmt:
		return s.insert(n.InsertStmt)
	case *pg.Node_UpdateStmt:
		return s.update(n.UpdateStmt)
	case *pg.Node_DeleteStmt:
		return s.delete(n.DeleteStmt)
	case *pg.Node_ReturnStmt:
		value := &pg.Node{Node: &pg.Node_ResTarget{ResTarget: &pg.ResTarget{Val: n.ReturnStmt.Returnval}}}
		return s.selectStatement(&pg.SelectStmt{TargetList: []*pg.Node{value}})
	}
	missing(-1, "%s in this place", parse.Kind(node))
	return nil
}

// finish makes r the statement's result.
func (b *binder) finish(r *result) {
	columns := b.materialize(r)
	b.stmt.Root, b.stmt.ReturnsRows = r.node, !r.noRows
	for i, o := range r.outputs {
		c := columns[i]
		b.stmt.Output = append(b.stmt.Output, plan.Output{
			Field: b.fieldOf(o.name, c), Column: c.ID, Origin: o.origin,
		})
	}
	b.checkParams()
	b.stmt.Expressions = b.weight
	if b.env.DatabaseNames != b.databaseNames {
		b.stmt.Private = true
	}
	for _, a := range b.access {
		if view := b.beneath[a]; view != nil {
			a.Privileges = view.Privileges
		}
		b.stmt.Access = append(b.stmt.Access, *a)
	}
}

// newColumn adds a column to the statement. owner may be nil.
func (b *binder) newColumn(owner *scope, qualifier, name string, t *types.Type, m types.Typmod) *plan.Column {
	atMost(len(b.owners), maxColumns, "columns")
	b.stmt.Columns = append(b.stmt.Columns, plan.ColumnInfo{Qualifier: qualifier, Name: name, Type: t})
	b.owners = append(b.owners, owner)
	return &plan.Column{ID: plan.ColumnID(len(b.owners) - 1), T: t, Typmod: m, Location: -1}
}

// project adds e to p under a new column.
func (b *binder) project(p *plan.Project, name string, e plan.Expr) *plan.Column {
	c := b.newColumn(nil, "", name, e.Type(), plan.TypmodOf(e))
	b.stmt.Columns[c.ID].Domain = b.domainOf(e)
	p.Columns, p.Exprs = append(p.Columns, c.ID), append(p.Exprs, e)
	return c
}

// orInput returns p, or its input if it computes nothing.
func orInput(p *plan.Project) plan.Node {
	if len(p.Columns) == 0 {
		return p.Input
	}
	return p
}

// use records that the statement needs privileges on an object.
func (b *binder) use(o catalog.Object, privileges catalog.Privileges) *plan.Access {
	a := &plan.Access{Object: o, Privileges: privileges, As: b.as}
	b.access = append(b.access, a)
	return a
}

// useBeneath records that a relation needs whatever privileges a view over it
// does, and no others: what the view's definition reads counts only if the
// statement reads the view.
func (b *binder) useBeneath(view, base *plan.Access) {
	if b.beneath == nil {
		b.beneath = map[*plan.Access]*plan.Access{}
	}
	b.access, b.beneath[base] = append(b.access, base), view
}

// useColumn records that the statement needs a privilege on a column.
func (b *binder) useColumn(a *plan.Access, position int, privilege catalog.Privileges) {
	if a.Columns == nil {
		a.Columns = map[int]catalog.Privileges{}
	}
	a.Privileges |= privilege
	a.Columns[position] |= privilege
}

func oneRow() plan.Node { return &plan.Values{Rows: [][]plan.Expr{nil}} }

func filtered(input plan.Node, cond plan.Expr) plan.Node {
	if cond == nil {
		return input
	}
	return &plan.Filter{Input: input, Cond: cond}
}
