package plan

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Statement is a bound SELECT, INSERT, UPDATE, DELETE or CALL.
type Statement struct {
	// Command is the first word of the command tag. Its count is the number of
	// rows that Root yields.
	Command string
	Root    Node
	// ReturnsRows is false for a write without RETURNING.
	ReturnsRows bool
	Output      []Output
	Params      []*types.Type
	// ParamTypmods has the modifier of each parameter that was inferred to be of a domain with one.
	ParamTypmods map[int]types.Typmod
	// Columns describes each ColumnID, and so has the frame's length.
	Columns []ColumnInfo
	// Expressions counts those that were bound, with the ones in views.
	Expressions int
	// Writers are the data-modifying CTEs. Those that Root has not read run after it.
	Writers []*CTE
	// Call is what a CALL evaluates in place of Root. OutputArgs are the arguments
	// that it gives for the output parameters.
	Call       *Call
	OutputArgs []Expr

	// Writes is set if the statement inserts, updates or deletes, and Locks if it
	// has a locking clause.
	Writes, Locks bool
	// Volatile is set if it calls a volatile function.
	Volatile bool
	Access   []Access
	// Private says that a literal was read under the connection's time zone,
	// date style or clock, or that a name began with its database's. The plan then
	// suits no other connection or moment.
	Private bool
	// Sizes holds the row counts on which the optimizer based its choices.
	Sizes map[catalog.OID]int
	// Conversions are what it would have evaluated if the parameters were literals.
	Conversions []*Cast
	// WantsValues says that the plan is dear enough, and depends enough on the values
	// of its parameters, to be made anew for each set of them.
	WantsValues bool
	// FoldedParams are the indexes of the parameters whose values the plan holds.
	FoldedParams []int
	// FoldedTypmods has the modifiers that columns have gained, as a CASE does that
	// folds to one operand.
	FoldedTypmods map[ColumnID]types.Typmod
}

// OnlyValue returns the expression of a query that has nothing else, or nil.
func (s *Statement) OnlyValue() Expr {
	project, ok := s.Root.(*Project)
	if !ok || len(s.Output) != 1 || len(project.Exprs) != 1 || project.Columns[0] != s.Output[0].Column || s.Writes {
		return nil
	}
	if !IsOneRow(project.Input) || HasSubquery(project.Exprs[0]) {
		return nil
	}
	return project.Exprs[0]
}

// Output is a column of a statement's result.
type Output struct {
	types.Field
	Column ColumnID
	// Origin is the table column that it shows unchanged, if any.
	Origin catalog.Ref
}

// ColumnInfo names a column for EXPLAIN. Qualifier is its table's alias.
type ColumnInfo struct {
	Qualifier, Name string
	Type            *types.Type
	// Domain is as in types.Field.
	Domain catalog.OID
}

// Access is one use of a table, view or user's function.
type Access struct {
	Object     catalog.Object
	Privileges catalog.Privileges
	// Columns has the privileges needed on each column, by position.
	Columns map[int]catalog.Privileges
	// As is the owner of the view through which it is reached, or 0 for the user.
	As catalog.OID
}
