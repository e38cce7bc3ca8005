package schemajob

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/storage"
)

// SubmitDrop queues the job that frees the data of a table or an index that txn
// drops, and with it that of the table's indexes. The commit also ends any job
// that was working on them.
func SubmitDrop(runner *jobs.Runner, txn *catalog.Txn, dropped catalog.Object, indexes ...*catalog.Index) (jobs.ID, error) {
	target := jobs.Target{Class: pgClassID, Object: dropped.Header().ID, Name: dropped.Header().Name}
	for _, x := range indexes {
		target.Others = append(target.Others, x.ID)
	}
	txn.AfterCommit(runner.Review)
	return runner.Submit(txn, Drop, target)
}

// free needs no care for writers: any that still knows the object fails its
// commit, since the DROP changed its schema.
func (h Host) free(txn *catalog.Txn, job jobs.Job) error {
	for _, id := range append([]catalog.OID{job.Target.Object}, job.Target.Others...) {
		table.ForgetAnalysis(txn, id)
		txn.Store.DropSpace(storage.Space(id))
	}
	h.Tables.Forget(job.Target.Object)
	return nil
}
