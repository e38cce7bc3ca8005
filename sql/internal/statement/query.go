package statement

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/optimize"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/types"
)

// compileQuery compiles a SELECT, INSERT, UPDATE, DELETE or CALL.
func (c *Context) compileQuery(node *pg.Node, params Parameters) (*Program, error) {
	s, err := params.bind(&c.Env, node)
	if err != nil {
		return nil, err
	}
	p, err := c.compileBound(s)
	if err != nil {
		return nil, &PlanningError{err, &Program{Params: s.Params, ParamTypmods: s.ParamTypmods, Result: describe(s)}}
	}
	return p, nil
}

// PlanningError is the failure of a statement whose names and types are in order.
type PlanningError struct {
	error
	// Outline describes the statement, and cannot run.
	Outline *Program
}

func (e *PlanningError) Unwrap() error { return e.error }

func (c *Context) compileBound(s *plan.Statement) (*Program, error) {
	if s.Call != nil {
		return c.compileCall(s)
	}
	bound := *s
	code, err := c.generate(s)
	if err != nil {
		return nil, err
	}
	command := s.Command
	if s.Command == "INSERT" {
		command = "INSERT 0" // once the oid of the row
	}
	run := code.Run
	if s.WantsValues {
		run = (&replanner{bound: bound, generic: code}).run
	}
	p := c.planned(s, func(c *Context, args []types.Value, yield RowFunc) (Tag, error) {
		count, err := run(&c.Env, c.Txn, args, yield)
		return Tag{Command: command, Count: count, Counted: true}, err
	})
	if e := s.OnlyValue(); e != nil && c.InFunction() && c.firstLacking(s) == nil && !mixesVolatilities(s) {
		p.Scalar, err = exec.CompileScalar(e)
	}
	return p, err
}

// mixesVolatilities reports whether a statement calls both a volatile and a stable
// function of a user. It then needs a view, so that the one's writes stay hidden from the other.
func mixesVolatilities(s *plan.Statement) bool {
	calls := func(v catalog.Volatility) bool {
		return slices.ContainsFunc(s.Access, func(a plan.Access) bool {
			f, ok := a.Object.(*catalog.Function)
			return ok && f.Volatility == v
		})
	}
	return calls(catalog.Volatile) && calls(catalog.Stable)
}

// generate optimizes a bound statement and compiles it for the executor.
func (c *Context) generate(s *plan.Statement) (*exec.Program, error) {
	madeBefore := c.Env.Meter.Made
	if err := c.optimize(s, optimize.Options{}); err != nil {
		return nil, err
	}
	if c.InFunction() {
		c.bodiesBytes += programBytes(len(s.Columns)+s.Expressions) + c.Env.Meter.Made - madeBefore
	}
	return exec.Compile(s)
}

// optimize optimizes a bound statement for the rows that the transaction sees. A
// statement may be prepared before its transaction has a snapshot.
func (c *Context) optimize(s *plan.Statement, options optimize.Options) error {
	options.Samples = &c.DB.Samples
	if c.Txn != nil {
		options.Data = c.Txn.Store
	} else {
		txn := c.DB.Data.Begin()
		defer txn.Rollback()
		options.Data = txn.Store
	}
	uses := len(s.Access)
	err := optimize.Statement(&c.Env, s, options)
	if err != nil || options.Args == nil || len(s.Access) == uses {
		return err
	}
	// A plan for these arguments may hold the body of a function that the authorized plan only calls.
	return c.checkPrivileges(s)
}

// planned returns the program that carries out a plan by calling run.
func (c *Context) planned(s *plan.Statement, run runFunc) *Program {
	p := &Program{
		Command: s.Command, Params: s.Params, ParamTypmods: s.ParamTypmods, Result: describe(s), run: c.authorized(s, run),
		catalog: c.Env.Catalog, settings: c.state.PlanKey, sizes: s.Sizes, private: s.Private,
		Slots: len(s.Columns) + s.Expressions, conversions: s.Conversions, isVolatile: s.Volatile,
	}
	if s.Private {
		p.literals = &literalContext{c.literalFormat(), c.Env.SearchPath}
	}
	switch {
	case s.Writes:
		p.Effect = ChangesRows
	case s.Locks:
		p.Effect, p.Command = LocksRows, "SELECT FOR UPDATE"
	}
	p.replans, p.plannedColumns = s.WantsValues, plannedColumns(s)
	budget.Keep(c.DB.Data.Budget(), p, p.Bytes())
	p.NeverWrites, p.Plan = !s.Writes, describeAccess(c.Env.Catalog, s)
	for _, access := range s.Access {
		meta := access.Object.Header()
		if meta.ID < catalog.FirstUserID {
			continue
		}
		if _, isFunction := access.Object.(*catalog.Function); isFunction {
			p.NeverWrites, p.Plan.Routines = false, append(p.Plan.Routines, meta.Name)
		}
		p.Tables = append(p.Tables, meta)
		if !slices.Contains(p.Schemas, meta.Schema) {
			p.Schemas = append(p.Schemas, meta.Schema)
		}
	}
	return p
}

func describe(s *plan.Statement) Result {
	if !s.ReturnsRows {
		return Result{}
	}
	d := Result{HasRows: true, Columns: make([]types.Field, len(s.Output)), Origins: make([]Origin, len(s.Output))}
	for i, out := range s.Output {
		d.Columns[i], d.Origins[i] = out.Field, Origin{Table: out.Origin.ID, Column: out.Origin.Column}
	}
	return d
}

func plannedColumns(s *plan.Statement) []types.Field {
	if len(s.FoldedTypmods) == 0 || s.Command != "SELECT" {
		return nil
	}
	columns := describe(s).Columns
	for i := range columns {
		if m, ok := s.FoldedTypmods[s.Output[i].Column]; ok {
			columns[i].Typmod = m
		}
	}
	return columns
}

// CompileStored is the table.Compiler. Package table lies below the binder and
// the executor, and so cannot call them itself.
func CompileStored(env *fn.Env, t *catalog.Table, e *catalog.Expr, want catalog.TypeRef) (table.Expr, error) {
	// Each stored expression is legal as a generated column of the wanted type,
	// once DDL has checked it.
	bound, err := bind.Stored(env, e, bind.Place{Clause: bind.Generated, Table: t, Target: &catalog.Column{Type: want}})
	if err != nil {
		return nil, err
	}
	return exec.CompileExpr(bound)
}
