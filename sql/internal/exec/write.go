package exec

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

var errSecondWrite = pgerr.New(pgerrcode.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time").
	WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")

// writer returns the statement's writer for a table.
func (r *run) writer(t *catalog.Table) *table.Writer {
	w, err := r.writes.Open(t.ID)
	pgerr.Check(err)
	return w
}

// written returns the step for a row that was stored from the scratch values at.
func (c *compiler) written(t plan.Target, at span, next step) step {
	conditions := make([]test, len(t.Checks))
	for i, view := range t.Checks {
		conditions[i] = c.test(view.Cond)
	}
	return func(r *run) error {
		r.load(t.Row, at.in(r))
		for i, holds := range conditions {
			if !holds(r) {
				err := pgerr.New(pgerrcode.WithCheckOptionViolation, `new row violates check option for view "%s"`, t.Checks[i].View)
				return r.writer(t.Table).WithRow(err, r.env, at.in(r))
			}
		}
		return next(r)
	}
}

// assign computes the values of row that have an expression.
func assign(r *run, row []types.Value, exprs []expr) {
	for i, e := range exprs {
		if e != nil {
			row[i] = e(r)
		}
	}
}

// assignments returns a function that applies a SET list to a row.
func (c *compiler) assignments(a plan.Assignments) func(r *run, row []types.Value) {
	subqueries, set := c.exprs(a.Subqueries), c.exprs(a.Set)
	return func(r *run, row []types.Value) {
		for i, subquery := range subqueries {
			r.frame[a.Records[i]] = subquery(r)
		}
		assign(r, row, set)
	}
}

func (c *compiler) insert(n *plan.Insert, next step) step {
	values, at := c.exprs(n.Values), c.scratch(len(n.Table.Columns))
	written := c.written(n.Target, at, next)
	store := func(r *run) error {
		pgerr.Check(r.writer(n.Table).Insert(at.in(r)))
		return written(r)
	}
	if n.OnConflict != nil {
		store = c.upsert(n, at, written)
	}
	return c.node(n.Input, func(r *run) error {
		row := at.in(r)
		clear(row)
		assign(r, row, values)
		return store(r)
	})
}

// upsert returns the step that stores a proposed row under ON CONFLICT.
func (c *compiler) upsert(n *plan.Insert, at span, written step) step {
	on, stats := n.OnConflict, c.profile.of(n)
	arbiters := make([]catalog.OID, len(on.Arbiters))
	for i, x := range on.Arbiters {
		arbiters[i] = x.ID
	}
	set, key := c.assignments(on.Assignments), c.scratch(1).start
	update := c.where(n, on.Where, func(r *run) error {
		set(r, at.in(r))
		// A writing CTE that set or the condition has just read may have taken the row.
		w, rowKey := r.writer(n.Table), r.frame[key].Str()
		if w.Written(rowKey) {
			return skipWritten(w, rowKey, "updated")
		}
		pgerr.Check(w.Update(rowKey, at.in(r)))
		return written(r)
	})
	return func(r *run) error {
		w, row := r.writer(n.Table), at.in(r)
		conflict, err := w.TryInsert(row, arbiters)
		pgerr.Check(err)
		if conflict == nil {
			return written(r)
		}
		if stats != nil {
			stats.Conflicts++
		}
		switch {
		case on.Set == nil:
			return nil
		case w.Written(conflict.Key):
			return errSecondWrite
		}
		r.load(on.Excluded, row)
		r.load(on.Existing, conflict.Row)
		r.frame[key] = types.NewString(conflict.Key)
		copy(row, conflict.Row)
		return update(r)
	}
}

// skipWritten passes over a row that the statement has written already. If a
// function wrote it, neither write may give way to the other, so that is an error.
func skipWritten(w *table.Writer, key, verb string) error {
	if !w.WrittenByFunction(key) {
		return nil
	}
	return pgerr.New(pgerrcode.TriggeredDataChangeViolation, "tuple to be %s was already modified by an operation triggered by the current command", verb).
		WithHint("A function that the statement calls has written the same row.")
}

func (c *compiler) update(n *plan.Update, next step) step {
	set, at := c.assignments(n.Assignments), c.scratch(len(n.Table.Columns))
	written := c.written(n.Target, at, next)
	return c.node(n.Input, func(r *run) error {
		w, key, row := r.writer(n.Table), r.frame[n.Key].Str(), at.in(r)
		if w.Written(key) {
			return skipWritten(w, key, "updated")
		}
		r.save(n.Old, row)
		set(r, row)
		// A writing CTE that set has just read may have taken the row.
		if w.Written(key) {
			return skipWritten(w, key, "updated")
		}
		pgerr.Check(w.Update(key, row))
		return written(r)
	})
}

func (c *compiler) delete(n *plan.Delete, next step) step {
	return c.node(n.Input, func(r *run) error {
		w, key := r.writer(n.Table), r.frame[n.Key].Str()
		if w.Written(key) {
			return skipWritten(w, key, "deleted")
		}
		pgerr.Check(w.Delete(key))
		return next(r)
	})
}

func (c *compiler) lock(n *plan.Lock, next step) step {
	return c.node(n.Input, func(r *run) error {
		for _, row := range n.Rows {
			intent := storage.ForUpdate
			if row.KeyShare {
				intent = storage.KeyShare
			}
			if key := r.frame[row.Key]; !key.IsNull() {
				r.writer(row.Table).Lock(key.Str(), intent)
			}
		}
		pgerr.Check(r.txn.Store.Reserve())
		return next(r)
	})
}
