// Package exec runs optimized plans.
//
// A plan is compiled once into closures that never change, so connections share
// a Program; all that changes while a statement runs lives in one run. Nodes
// push: each is compiled with the step that its parent takes for a row, and
// calls that step once the row is in the frame.
//
// Steps return errors. Expressions raise theirs as a panic that never leaves
// the package, as the comparisons of package types do, which keeps a test and a
// branch out of every operand of every row.
package exec

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Program is a compiled statement. It is safe for concurrent use.
type Program struct {
	shape  shape
	root   step
	writes bool
	// needsView is false for the INSERT of one given row that uses no other table or function.
	needsView bool
}

// Feed yields the rows of a COPY FROM. It may reuse the row.
type Feed = func(yield func(row []types.Value) error) error

// Compile compiles an optimized statement.
func Compile(s *plan.Statement) (*Program, error) { return compile(s, nil) }

func compile(s *plan.Statement, profile Profile) (p *Program, err error) {
	defer pgerr.Catch(&err)
	c := &compiler{shape: shape{values: len(s.Columns)}, profile: profile}
	root := c.finishCTEs(c.node(s.Root, c.output(s)), s.Writers)
	return &Program{shape: c.shape, root: root, writes: s.Writes || s.Locks, needsView: !insertsOneRow(s)}, nil
}

func insertsOneRow(s *plan.Statement) bool {
	insert, ok := s.Root.(*plan.Insert)
	if !ok || len(s.Writers) > 0 || len(s.Access) > 1 {
		return false
	}
	input := insert.Input
	for project, ok := input.(*plan.Project); ok; project, ok = input.(*plan.Project) {
		input = project.Input
	}
	values, ok := input.(*plan.Values)
	return ok && len(values.Rows) == 1
}

// output returns the step that counts a row and gives it to the caller.
func (c *compiler) output(s *plan.Statement) step {
	columns := make([]plan.ColumnID, len(s.Output))
	for i, o := range s.Output {
		columns[i] = o.Column
	}
	out, returnsRows := c.scratch(len(columns)), s.ReturnsRows
	return func(r *run) error {
		r.count++
		if !returnsRows || r.yield == nil {
			return nil
		}
		row := out.in(r)
		for i, id := range columns {
			row[i] = r.frame[id]
		}
		return r.yield(row)
	}
}

// Run runs the statement and returns the count for its command tag. If it
// returns rows, yield gets them unless it is nil. Yield may keep the values,
// but not the slice.
func (p *Program) Run(env *fn.Env, txn *table.Txn, params []types.Value, yield func(row []types.Value) error) (int64, error) {
	r := p.start(env, txn)
	defer r.finish()
	r.params, r.yield = params, yield
	return p.run(r)
}

// Load runs a COPY FROM, and returns the number of rows that it wrote. An error
// that a row causes is returned to feed first, which can say where it was, or
// else is given to source.
func (p *Program) Load(env *fn.Env, txn *table.Txn, source table.Source, feed Feed) (int64, error) {
	r := p.start(env, txn)
	defer r.finish()
	r.feed = func(yield func(row []types.Value) error) error {
		return r.writes.Batch(source, func() error { return feed(yield) })
	}
	return p.run(r)
}

func (p *Program) start(env *fn.Env, txn *table.Txn) *run {
	r := runs.Get().(*run)
	r.fit(p.shape)
	r.env, r.txn = env, txn
	return r
}

func (p *Program) run(r *run) (count int64, err error) {
	defer pgerr.Catch(&err)
	if err := r.txn.CompleteIndexes(); err != nil {
		return 0, err
	}
	// A view makes the next write copy part of the transaction's earlier writes.
	r.view = r.env.View
	if r.view == nil && p.needsView {
		r.view = r.txn.Store.View()
		r.env.View = r.view
		defer func() { r.env.View = nil }()
	}
	if p.writes {
		r.writes = r.txn.Statement(r.env)
	}
	if err := p.root(r); err != nil {
		return 0, err
	}
	if p.writes {
		err = r.writes.End()
	}
	return r.count, err
}
