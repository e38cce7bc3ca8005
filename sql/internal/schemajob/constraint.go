package schemajob

import (
	"context"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/storage"
)

// SubmitValidation starts the validation of a table's CHECK or FOREIGN KEY
// constraint. For one that is valid already, the job does nothing and succeeds.
func SubmitValidation(runner *jobs.Runner, txn *catalog.Txn, t *catalog.Table, c *catalog.Constraint) (jobs.ID, error) {
	name := qualified(txn.Catalog(), t)
	txn.Use(t.Schema)
	return runner.Submit(txn, ValidateConstraint, jobs.Target{
		Class: pgConstraintID, Object: c.ID, Table: t.ID, Name: c.Name + " on " + name, TableName: name,
	})
}

// constraintOf returns the job's constraint, or nil.
func constraintOf(cat *catalog.Catalog, job jobs.Job) (*catalog.Table, *catalog.Constraint) {
	t := catalog.Get[*catalog.Table](cat, job.Target.Table)
	return t, t.ConstraintByID(job.Target.Object)
}

func constraintGone(txn *catalog.Txn, job jobs.Job) (jobs.Outcome, bool) {
	cat := txn.Catalog()
	if outcome, gone := tableGone(cat, job); gone {
		return outcome, true
	}
	_, c := constraintOf(cat, job)
	return jobs.Outcome{Status: jobs.StatusCancelled}, c == nil
}

// validateConstraint needs only one snapshot: the constraint has bound every
// write since before it.
func (h Host) validateConstraint(ctx context.Context, w *jobs.Work) error {
	txn := table.Begin(w.DB, h.Tables)
	defer txn.Rollback()
	t, c := constraintOf(txn.Catalog(), w.Job)
	if c == nil || !c.NotValid {
		return nil
	}
	w.Expect(txn.Store.Len(storage.Space(t.ID)))
	return txn.Validate(h.NewEnv(ctx, txn, t.Owner), t.ID, c.ID, w.Advance)
}

func activateConstraint(txn *catalog.Txn, job jobs.Job) error {
	if t, c := constraintOf(txn.Catalog(), job); c.NotValid {
		valid := t.Clone()
		valid.Constraint(c.Name).NotValid = false
		txn.Put(valid)
	}
	return nil
}
