package statement

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// Program is a statement that is ready to run. It is immutable, and may run in
// any context for which it is valid.
type Program struct {
	// Command names the statement in errors.
	Command string
	Effect  Effect
	// NeverWrites marks a query that changes no row and calls no function of a user.
	NeverWrites bool
	Params      []*types.Type
	Result      Result
	// ParamTypmods has the modifiers under which the texts of some parameters are read.
	ParamTypmods map[int]types.Typmod
	// Schemas are those whose change would fail the transaction.
	Schemas []catalog.OID
	// Tables are the users' objects that it reads or writes.
	Tables []*catalog.Meta
	// Slots counts its plan's columns and expressions.
	Slots int
	// Plan is how it reads and writes tables. It is nil unless it is a query, a write or a COPY.
	Plan *activity.Plan
	// InnerText is its text, if it is part of a function.
	InnerText string
	// OutputArgs are a CALL's arguments for the procedure's output parameters.
	OutputArgs []plan.Expr
	// Scalar is set, inside a function, for a query that only computes one value.
	Scalar *exec.Scalar

	run runFunc
	// plannedColumns is nil unless planning has changed a modifier among Result's.
	plannedColumns []types.Field
	// utility names a statement that is neither a query, a write nor DDL.
	utility    string
	isVolatile bool
	// replans marks a program that is run by a replanner.
	replans bool
	// conversions are those of its plan.Statement.
	conversions []*plan.Cast

	// These say what it was compiled under. With no catalog, it is always valid.
	catalog  *catalog.Catalog
	settings string
	sizes    map[catalog.OID]int
	asked    Parameters
	// private marks a program that holds the moment of its compiling, as in
	// timestamp 'now'. Only the statement prepared then may run it again.
	private bool
	// literals is what the literals of a private program were read under, or nil.
	literals *literalContext
}

// RowFunc takes a row, which is valid only during the call.
type RowFunc = func(row []types.Value) error

// Discard is the RowFunc that wants no row.
func Discard([]types.Value) error { return nil }

type runFunc = func(c *Context, args []types.Value, yield RowFunc) (Tag, error)

// Effect is what a statement does to the database.
type Effect uint8

// The effects.
const (
	Reads Effect = iota
	LocksRows
	ChangesRows
	ChangesCatalog
)

// Result describes the rows that a statement returns.
type Result struct {
	// HasRows tells a result of no columns from no result.
	HasRows bool
	Columns []types.Field
	// Origins is empty, or has an entry for each column.
	Origins []Origin
}

// PlannedResult is Result with the modifiers that planning has found. As in PostgreSQL, it
// describes a portal or a simple query, and Result a prepared statement.
func (p *Program) PlannedResult() Result {
	result := p.Result
	if p.plannedColumns != nil {
		result.Columns = p.plannedColumns
	}
	return result
}

// Origin is the table and column number that a result's column comes from, or
// zero for one that is computed.
type Origin struct {
	Table  catalog.OID
	Column int
}

// Tag is a command tag. That of an empty query has no Command.
type Tag struct {
	Command string
	// Count follows Command if the tag is Counted.
	Count   int64
	Counted bool
}

// Parameters are the types that a client gave, with nil for each to infer.
// Unless they are Fixed, the statement may have further parameters.
type Parameters struct {
	Declared []*types.Type
	Fixed    bool
	// Variables take the place of parameters in PL/pgSQL code.
	Variables bind.Variables
}

func (t Parameters) bind(env *fn.Env, node *pg.Node) (*plan.Statement, error) {
	if t.Variables != nil {
		return bind.WithVariables(env, node, t.Variables)
	}
	return bind.Statement(env, node, t.Declared, !t.Fixed)
}

// takes reports whether compiling with t would give the program's parameters.
func (p *Program) takes(t Parameters) bool {
	return slices.Equal(p.Params, t.Declared) && p.ParamTypmods == nil || p.asked.Fixed == t.Fixed && slices.Equal(p.asked.Declared, t.Declared)
}

// IsValidFor reports whether the program is still right, and still good, in a context.
func (p *Program) IsValidFor(c *Context) bool {
	if p.catalog == nil {
		return p.run != nil // An outline cannot run.
	}
	if p.catalog != c.Env.Catalog || p.settings != c.state.PlanKey {
		return false
	}
	if len(p.sizes) == 0 || c.Txn == nil {
		return true
	}
	// A plan outlives anything but a fourfold change in a table's size.
	for table, then := range p.sizes {
		now := c.Txn.Store.Len(storage.Space(table))
		if max(now, then) >= 4*max(min(now, then), 8) {
			return false
		}
	}
	return true
}
