package table

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/storage"
)

// The jobs on a global index. Their target has the table's name, and the spaces
// of its items (Table) and of the index (Object).
const (
	BuildJob  jobs.Type = "DYNAMODB_INDEX_BUILD"
	UpdateJob jobs.Type = "DYNAMODB_INDEX_UPDATE"
	DeleteJob jobs.Type = "DYNAMODB_INDEX_DELETE"
)

// JobKinds returns what the jobs do. DynamoDB has no state for an index whose job
// failed, so a failed build removes its index, and the others take effect anyway.
func JobKinds() map[jobs.Type]jobs.Kind {
	updated := alter(func(x *Index) { x.Updating = false })
	return map[jobs.Type]jobs.Kind{
		BuildJob: {
			Start: alter(startBackfill), Backfill: backfill, Activate: alter(func(x *Index) { x.State = Active }),
			Abandon: removeIndex, Moot: indexGoing,
		},
		UpdateJob: {Activate: updated, Abandon: updated, Moot: indexGoing},
		DeleteJob: {Activate: removeIndex, Abandon: removeIndex},
	}
}

// Submit starts a job on an index if the transaction commits.
func (tx *Txn) Submit(job jobs.Type, t *Table, x *Index) error {
	if job == DeleteJob {
		tx.txn.AfterCommit(tx.db.runner.Review) // to cancel the index's other jobs
		tx.db.buckets.Delete(x.Entries)
	}
	_, err := tx.db.runner.Submit(tx.txn, job, jobs.Target{
		External: true, Object: catalog.OID(x.Entries), Table: catalog.OID(t.Items), Name: t.Name + "." + x.Name, TableName: t.Name,
	})
	return err
}

// target returns a job's table and index, which the caller may change. The index
// is nil if it is gone.
func target(from storage.Reader, job jobs.Job) (*Table, *Index, error) {
	t, err := load(from, job.Target.TableName, nil)
	if t == nil {
		return nil, nil, err
	}
	return t, t.Find(func(x *Index) bool { return x.Entries == storage.Space(job.Target.Object) }), nil
}

func indexGoing(txn *catalog.Txn, job jobs.Job) (jobs.Outcome, bool) {
	_, x, err := target(txn.Store, job)
	return jobs.Outcome{Status: jobs.StatusCancelled}, err == nil && (x == nil || x.State == Deleting)
}

func alter(change func(*Index)) func(*catalog.Txn, jobs.Job) error {
	return func(txn *catalog.Txn, job jobs.Job) error {
		t, x, err := target(txn.Store, job)
		if x == nil {
			return err
		}
		change(x)
		return save(txn, t)
	}
}

func startBackfill(x *Index) {
	if x.State == Allocating {
		x.State = Backfilling
	}
}

func removeIndex(txn *catalog.Txn, job jobs.Job) error {
	t, x, err := target(txn.Store, job)
	if x == nil {
		return err
	}
	entries := x.Entries
	txn.Store.DropSpace(entries)
	txn.Store.Check(func(c *storage.Commit) error {
		c.Write(t.Sizes, storage.Write{Key: spaceKey(entries), Delete: true})
		return nil
	})
	t.Indexes = slices.DeleteFunc(t.Indexes, func(x Index) bool { return x.Entries == entries })
	return save(txn, t)
}
