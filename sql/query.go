package sql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/optimize"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// compileQuery compiles a SELECT, INSERT, UPDATE, DELETE or CALL.
func (c *Conn) compileQuery(node *pg.Node, params parameterTypes) (*program, error) {
	s, err := bind.Statement(&c.env, node, params.declared, !params.fixed)
	if err != nil {
		return nil, err
	}
	p, err := c.compileBound(s)
	if err != nil {
		return nil, &planningError{err, &program{params: s.Params, description: describe(s)}}
	}
	return p, nil
}

// planningError is the failure of a statement whose names and types are in order.
type planningError struct {
	error
	// outline describes the statement, and cannot run.
	outline *program
}

func (e *planningError) Unwrap() error { return e.error }

func (c *Conn) compileBound(s *plan.Statement) (*program, error) {
	code, err := c.generate(s)
	if err != nil {
		return nil, err
	}
	tag := Tag{Command: s.Command, Counted: s.Procedure == nil}
	if s.Command == "INSERT" {
		tag.Command = "INSERT 0" // once the oid of the row
	}
	return c.planned(s, func(c *Conn, args []types.Value, yield rowFunc) (Tag, error) {
		count, err := code.Run(&c.env, c.txn, args, yield)
		return Tag{Command: tag.Command, Count: count, Counted: tag.Counted}, err
	}), nil
}

// generate optimizes a bound statement and compiles it for the executor.
func (c *Conn) generate(s *plan.Statement) (*exec.Program, error) {
	if err := optimize.Statement(&c.env, s, c.rowCount); err != nil {
		return nil, err
	}
	return exec.Compile(s)
}

// rowCount returns a table's size. A statement may be prepared before its
// transaction has a snapshot.
func (c *Conn) rowCount(table catalog.OID) int {
	if c.txn != nil {
		return c.txn.Store.Len(storage.Space(table))
	}
	txn := c.db.data.Begin()
	defer txn.Rollback()
	return txn.Store.Len(storage.Space(table))
}

// planned returns the program that carries out a plan by calling run.
func (c *Conn) planned(s *plan.Statement, run runFunc) *program {
	p := &program{
		command: s.Command, params: s.Params, description: describe(s), run: c.authorized(s, run),
		catalog: c.env.Catalog, settings: c.envSettings.planKey, sizes: s.Sizes, private: s.ReadFormat,
		slots: len(s.Columns) + s.Expressions, conversions: s.Conversions, needsLiterals: s.NeedsLiterals,
	}
	switch {
	case s.Writes:
		p.effect = changesRows
	case s.Locks:
		p.effect, p.command = locksRows, "SELECT FOR UPDATE"
	}
	for _, access := range s.Access {
		meta := access.Object.Header()
		if meta.ID < catalog.FirstUserID {
			continue
		}
		p.tables = append(p.tables, meta)
		if !slices.Contains(p.schemas, meta.Schema) {
			p.schemas = append(p.schemas, meta.Schema)
		}
	}
	return p
}

func describe(s *plan.Statement) Description {
	if !s.ReturnsRows {
		return Description{}
	}
	d := Description{HasRows: true, Columns: make([]types.Field, len(s.Output)), Origins: make([]Origin, len(s.Output))}
	for i, out := range s.Output {
		d.Columns[i], d.Origins[i] = out.Field, Origin{Table: out.Origin.ID, Column: out.Origin.Column}
	}
	return d
}
