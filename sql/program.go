package sql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// program is a statement that is ready to run. It is immutable, and any
// connection that it fits may run it.
type program struct {
	// command names the statement in errors.
	command     string
	effect      effect
	params      []*types.Type
	description Description
	run         runFunc
	// schemas are those whose change would fail the transaction.
	schemas []catalog.OID
	// tables are the users' objects that it reads or writes.
	tables []*catalog.Meta

	// slots counts its plan's columns and expressions.
	slots int
	// conversions and needsLiterals are those of its plan.Statement.
	conversions   []*plan.Cast
	needsLiterals bool

	// What it was compiled under. With no catalog, it fits any environment.
	catalog  *catalog.Catalog
	settings string
	sizes    map[catalog.OID]int
	asked    parameterTypes
	// private marks a program that holds the moment of its compiling, as in
	// timestamp 'now'. Only the statement prepared then may run it again.
	private bool
}

type (
	rowFunc = func(row []types.Value) error
	runFunc = func(c *Conn, args []types.Value, yield rowFunc) (Tag, error)
)

// effect is what a statement does to the database.
type effect uint8

const (
	reads effect = iota
	locksRows
	changesRows
	changesCatalog
)

// parameterTypes are the types that a client gave, with nil for each to infer.
// Unless they are fixed, the statement may have further parameters.
type parameterTypes struct {
	declared []*types.Type
	fixed    bool
}

// takes reports whether compiling with t would give the program's parameters.
func (p *program) takes(t parameterTypes) bool {
	return slices.Equal(p.params, t.declared) || p.asked.fixed == t.fixed && slices.Equal(p.asked.declared, t.declared)
}

// fits reports whether a program is still right, and still good, for the
// connection's environment.
func (c *Conn) fits(p *program) bool {
	if p.catalog == nil {
		return p.run != nil // an outline fits none
	}
	if p.catalog != c.env.Catalog || p.settings != c.envSettings.planKey {
		return false
	}
	if len(p.sizes) == 0 || c.txn == nil {
		return true
	}
	// A join order outlives anything but a tenfold change in a table's size.
	for table, then := range p.sizes {
		now := c.txn.Store.Len(storage.Space(table))
		if max(now, then) >= 10*max(min(now, then), 1) {
			return false
		}
	}
	return true
}

// programFor returns a program for the statement that fits the environment.
func (c *Conn) programFor(stmt *statement, params parameterTypes) (*program, error) {
	if c.loading() {
		return c.loadingProgram(stmt, params)
	}
	if stmt.refusal != nil && !c.allowsSyncIndex(stmt) {
		return nil, stmt.refusal
	}
	if p := stmt.last.Load(); p != nil && p.takes(params) && c.fits(p) {
		return p, nil
	}
	p, err := c.compile(stmt, params)
	if err != nil {
		return nil, err
	}
	if p.asked = params; p.params == nil {
		p.params = params.declared
	}
	if !p.private {
		stmt.last.Store(p)
	}
	return p, nil
}

func (c *Conn) compile(stmt *statement, params parameterTypes) (*program, error) {
	if stmt.isEmpty() {
		return utility(func(*Conn) (Tag, error) { return Tag{}, nil }), nil
	}
	switch n := stmt.Node.Node.(type) {
	case *pg.Node_SelectStmt, *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_MergeStmt, *pg.Node_CallStmt:
		return c.compileQuery(stmt.Node, params)
	case *pg.Node_ExplainStmt:
		return c.compileExplain(n.ExplainStmt, params)
	case *pg.Node_CopyStmt:
		return c.compileCopy(n.CopyStmt)
	case *pg.Node_VariableShowStmt:
		return c.compileShow(n.VariableShowStmt.Name)
	case *pg.Node_VariableSetStmt:
		return utility(func(c *Conn) (Tag, error) { return c.set(n.VariableSetStmt) }), nil
	case *pg.Node_TransactionStmt:
		return utility(func(c *Conn) (Tag, error) { return c.control(n.TransactionStmt) }), nil
	case *pg.Node_ConstraintsSetStmt:
		return utility(func(c *Conn) (Tag, error) {
			return Tag{Command: "SET CONSTRAINTS"}, c.setConstraints(n.ConstraintsSetStmt)
		}), nil
	case *pg.Node_AlterSystemStmt:
		return utility(func(c *Conn) (Tag, error) {
			return Tag{Command: "ALTER SYSTEM"}, c.alterSystem(n.AlterSystemStmt.Setstmt)
		}), nil
	case *pg.Node_DeallocateStmt: // the rules refuse it with a name
		return utility(func(c *Conn) (Tag, error) {
			c.deallocateAll()
			return Tag{Command: "DEALLOCATE ALL"}, nil
		}), nil
	}
	return compileDDL(stmt.Statement), nil
}

// utility returns a program that has no plan and gives no rows.
func utility(run func(*Conn) (Tag, error)) *program {
	return &program{run: func(c *Conn, _ []types.Value, _ rowFunc) (Tag, error) { return run(c) }}
}
