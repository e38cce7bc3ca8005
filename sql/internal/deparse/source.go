package deparse

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Source is a statement or an expression with the binder's notes on it. A plan
// has lost the layout of its clauses, and a parse tree lacks types and the
// meanings of names, so the printer follows the tree and prints what the notes
// say each expression became.
type Source struct {
	// Catalog is the one in which it was bound.
	Catalog *catalog.Catalog
	// Function is the one in whose body it stands, or nil.
	Function *catalog.Function
	// Statement is nil for a stored expression. That is Expr, which may read Table.
	Statement *pg.Node
	Expr      plan.Expr
	Table     *Relation
	// StoresValues says that Expr is that of an index or a generated column.
	StoresValues bool

	// Exprs has what each expression was bound to, before its context converted it.
	Exprs map[*pg.Node]plan.Expr
	// Items has the same for the items of lists in which a star may stand.
	Items map[*pg.Node][]Output
	// Positions has the output, from 0, that a key of ORDER BY, GROUP BY or
	// DISTINCT ON names, if it names one.
	Positions map[*pg.Node]int
	Types     map[*pg.TypeName]catalog.TypeRef
	// Relations has the items of FROM and the targets of writes, by their *pg.RangeVar,
	// *pg.JoinExpr and so on. EXCLUDED is found by its *pg.OnConflictClause, the
	// rows of VALUES by its *pg.SelectStmt, and Table by its *catalog.Table.
	Relations map[any]*Relation

	// Typed has the constant that each untyped literal became.
	Typed map[plan.Expr]plan.Expr
	// Reads has the column that each reference reads.
	Reads map[plan.Expr]*Column
	// Calls has the function calls, which a plan may replace with a column.
	Calls map[plan.Expr]*Call
	// Syntax has the other expressions that a plan does not keep as written.
	Syntax map[plan.Expr]*pg.Node
	// DomainOf returns the domain that is an expression's type, or 0.
	DomainOf func(plan.Expr) catalog.OID
}

// NewSource returns a Source without notes.
func NewSource(c *catalog.Catalog) *Source {
	return &Source{
		Catalog: c, Exprs: map[*pg.Node]plan.Expr{}, Items: map[*pg.Node][]Output{}, Positions: map[*pg.Node]int{},
		Types: map[*pg.TypeName]catalog.TypeRef{}, Relations: map[any]*Relation{}, Typed: map[plan.Expr]plan.Expr{},
		Reads: map[plan.Expr]*Column{}, Calls: map[plan.Expr]*Call{}, Syntax: map[plan.Expr]*pg.Node{},
	}
}

// Output is a named value of a select list.
type Output struct {
	Name string
	Expr plan.Expr
}

// Call is a call of a function, an aggregate or a window function.
type Call struct {
	Written *pg.FuncCall
	Bound   *plan.Call
	// Positions has each written argument's place in Bound, in a call with names.
	Positions []int
}

// Relation is an item of FROM, or the target of a write.
type Relation struct {
	// Name is what the query calls it. It is empty for a join without an alias.
	Name  string
	Alias *pg.Alias
	// Object is nil unless it is a table, view or sequence.
	Object  catalog.Object
	Columns []*Column
	// Left and Right are the sides of a join, whose first Merged columns are those of USING.
	Left, Right *Relation
	Merged      int
	// Using is the alias of a join's USING, or nil. Only its whole row is read by that name.
	Using *Relation
	// Outer is shared by the relations of one query.
	Outer *Outer
	// Whole says that its row is read as one value.
	Whole bool
	// Lateral says that it is a function which reads the relations before it.
	Lateral bool
}

// Column is a column of a Relation.
type Column struct {
	Relation *Relation
	// Name is what the query calls it. It is empty for the whole row.
	Name string
	// Of is the column of a table or view that it is, or whose row type declares it.
	Of catalog.Ref
	// Inputs are the one or two columns of a join's sides that it is made of.
	// Same is the one of them that it always equals, if any.
	Inputs []*Column
	Same   *Column
	// Listed says that a select list has it.
	Listed bool
}

// Outer is what a query and its subqueries read of the queries around it. Its own
// relations and columns must not hide their names.
type Outer struct {
	Relations map[*Relation]bool
	Columns   map[*Column]bool
}

// isUnnamedJoin reports whether r is a join whose sides keep their names.
func (r *Relation) isUnnamedJoin() bool { return r.Left != nil && r.Alias == nil }

// Referent returns the column that a reference to c names. A join without an
// alias passes the reference on to one of its sides, if it can.
func (c *Column) Referent() *Column {
	for c.Relation.isUnnamedJoin() && c.Same != nil {
		c = c.Same
	}
	return c
}

// typedExpr returns e, with its type if it is a literal that has been given one.
func (s *Source) typedExpr(e plan.Expr) plan.Expr { return cmp.Or(s.Typed[e], e) }

// outputs returns the values of a select list, with its stars spelled out.
func (s *Source) outputs(list []*pg.Node) (outputs []Output) {
	for _, node := range list {
		target := node.GetResTarget()
		items := s.Items[target.Val]
		for _, item := range items {
			if target.Name != "" && len(items) == 1 {
				item.Name = target.Name
			}
			item.Expr = s.typedExpr(item.Expr)
			if c, ok := item.Expr.(*plan.Const); ok && c.T == types.Unknown && s.isPlain(c) {
				// Nothing reads it, as under EXISTS, so it has not been given a type.
				item.Expr = &plan.Const{Value: c.Value, T: types.Text}
			}
			outputs = append(outputs, item)
		}
	}
	return outputs
}

// isPlain reports whether e prints as what it is, because no note says otherwise.
func (s *Source) isPlain(e plan.Expr) bool {
	return s.Reads[e] == nil && s.Calls[e] == nil && s.Syntax[e] == nil
}

// isColumn reports whether e is written as the name of a column or a row.
func (s *Source) isColumn(e plan.Expr) bool {
	_, ok := e.(*plan.Column)
	return s.Reads[e] != nil || ok && s.isPlain(e)
}
