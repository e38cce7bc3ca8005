// Package plan defines bound statements: typed expressions and a tree of
// relational nodes. The binder makes the tree, the optimizer rewrites it with
// the same node types, and the executor compiles it. Trees are never changed in
// place, and may share subtrees.
//
// Every column of a statement has one ColumnID, and a running statement has one
// frame of values indexed by it. A node yields a row by leaving its columns in
// the frame, where its ancestors read them. An outer query's columns are in the
// frame too, so correlated subqueries, LATERAL and index joins need no
// parameters. A node that holds rows back saves and restores its Carry columns.
package plan

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// ColumnID is a column's slot in the frame; 0 is no column. In a stored
// expression, the table's column at position p has the ID p+1.
type ColumnID int32

// Expr is a pointer to one of the expression types of this file.
type Expr interface{ Type() *types.Type }

// Const is a constant.
type Const struct {
	Value types.Value
	T     *types.Type
	// Location is where an Unknown literal stands, for errors in reading it.
	Location int32
	// FoldedCast is the cast that has computed it, or nil.
	FoldedCast *Cast
}

// Param is $Index+1.
type Param struct {
	Index int
	T     *types.Type
}

// Column reads the frame.
type Column struct {
	ID     ColumnID
	T      *types.Type
	Typmod types.Typmod
	// Location is where the query names it, for errors about grouping.
	Location int32
}

// Operand is the value that the nearest enclosing SimpleCase or Domain tests.
// In a domain's own stored constraint it is VALUE.
type Operand struct{ T *types.Type }

// Call applies a function or an operator. Omitted defaults are filled in, and
// variadic arguments gathered.
type Call struct {
	Func *fn.Func
	Site *fn.Site
	Args []Expr
	Mode CallMode
	// Spread says that the last argument, an array written with VARIADIC, is
	// passed element by element.
	Spread bool
	// Immutable says that with these types of arguments the call is so, although
	// Func is not.
	Immutable bool
	// Domain is that of the result, or of its elements, or 0.
	Domain catalog.OID
	// Written counts the Args that are not omitted defaults. Keyword is the SQL
	// spelling of a call without parentheses, such as CURRENT_USER.
	Written int
	Keyword string
}

// CallMode says how a Call uses its Func. In all but Function it is an operator.
type CallMode uint8

// The call modes.
const (
	Function   CallMode = iota // f(args)
	Operator                   // a op b, or op a
	AnyOf                      // a op ANY (array); also IN (list)
	AllOf                      // a op ALL (array); also NOT IN (list)
	IsDistinct                 // a IS DISTINCT FROM b, by the operator =
	NullIf                     // NULLIF(a, b), by the operator =
)

// Cast converts a value. NULL stays NULL.
type Cast struct {
	Arg    Expr
	T      *types.Type
	Typmod types.Typmod
	// Convert also applies the modifier. It is nil if the value stays as it is.
	Convert    fn.Convert
	Volatility catalog.Volatility
	// Context is Explicit for a cast that the user wrote.
	Context fn.CastContext
	// Keyword is the SQL spelling of a cast of now(), such as CURRENT_DATE.
	Keyword string
}

// Domain checks a value against a domain's constraints, and returns it.
type Domain struct {
	Arg     Expr
	Domain  *catalog.Domain
	NotNull bool
	// Names and Checks pair up. A check reads the Operand, and fails if false.
	Names    []string
	Checks   []Expr
	Explicit bool
	// Field, unless 0, counts from 1 and picks the field to check, of the record Arg
	// or of each record in that array.
	// Elements says that the value to check is an array of the domain.
	Field    int
	Elements bool
}

// Form is an expression that SQL's grammar defines, rather than the registry.
type Form struct {
	Kind FormKind
	Args []Expr
	T    *types.Type
	// Index is the position of the field that a FieldOf selects.
	Index int
}

// FormKind says what a Form computes from its Args.
type FormKind uint8

// The forms.
const (
	And FormKind = iota
	Or
	Not
	// IsNull and IsNotNull look into the fields of a composite argument.
	IsNull
	IsNotNull
	IsTrue
	IsNotTrue
	IsFalse
	IsNotFalse
	// Case has a condition and a result for each WHEN, and then the ELSE.
	Case
	// SimpleCase has its operand, and then Case's Args, whose conditions are
	// Calls of = with the Operand, perhaps cast, on the left. Without a WHEN, it
	// only names a value for its ELSE to read.
	SimpleCase
	Coalesce
	Greatest
	Least
	// MakeArray has the elements, or sub-arrays if their type is an array.
	MakeArray
	MakeRow
	FieldOf
	// Element has an array and its int4 subscripts, or a jsonb and text ones.
	Element
	// Slice has an array and then a lower and an upper bound for each dimension.
	// An omitted bound is the least or the greatest int4.
	Slice
	// SetElement has a jsonb, text subscripts, and last the jsonb to put there.
	SetElement
	// RowCompare has one Call for each field, all of the same one of <, <=, >
	// and >=. The first pair of fields that is unequal or holds a NULL decides.
	RowCompare
)

// Subquery is a query inside an expression. Its result may be kept for as long
// as its Free columns keep their values.
type Subquery struct {
	Kind    SubqueryKind
	Plan    Node
	Columns []*Column
	// Test is evaluated on each row of an AnyRow or AllRows subquery, and reads
	// both the outer row and Columns.
	Test Expr
	T    *types.Type

	// Free lists the outer columns that Plan reads. The optimizer sets it.
	Free []ColumnID
	// Probes and Keys are set by the optimizer where Plan is uncorrelated, Kind
	// is AnyRow, and Test is Probes[i] = Keys[i] for all i by their key
	// encodings. Keys read only Columns, and Probes none of them.
	Probes, Keys []Expr
}

// SubqueryKind says what a Subquery makes of its rows.
type SubqueryKind uint8

// The kinds of subquery.
const (
	// Scalar gives its one column, or a record of type T if it has several. No
	// row gives NULL, and a second row is an error.
	Scalar SubqueryKind = iota
	Exists
	AnyRow
	AllRows
	// ArrayOfRows gathers its one column, whose values may be sub-arrays.
	ArrayOfRows
)

// Type implements Expr.
func (e *Const) Type() *types.Type { return e.T }

// Type implements Expr.
func (e *Param) Type() *types.Type { return e.T }

// Type implements Expr.
func (e *Column) Type() *types.Type { return e.T }

// Type implements Expr.
func (e *Operand) Type() *types.Type { return e.T }

// Type implements Expr.
func (e *Call) Type() *types.Type {
	if e.Mode == NullIf {
		return e.Args[0].Type()
	}
	return e.Site.ResultType
}

// Type implements Expr.
func (e *Cast) Type() *types.Type { return e.T }

// Type implements Expr.
func (e *Domain) Type() *types.Type { return e.Arg.Type() }

// Type implements Expr.
func (e *Form) Type() *types.Type { return e.T }

// Type implements Expr.
func (e *Subquery) Type() *types.Type { return e.T }
