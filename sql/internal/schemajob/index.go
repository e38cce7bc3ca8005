package schemajob

import (
	"context"
	"errors"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/storage"
)

var (
	errDuplicates = errors.New("Found duplicate key while validating index for UCVs")
	errIndexGone  = errors.New("the index was dropped")
)

// SubmitIndexBuild starts the build of an index that txn has put, not valid, in
// the catalog.
func SubmitIndexBuild(runner *jobs.Runner, txn *catalog.Txn, x *catalog.Index) (jobs.ID, error) {
	if x.Unique {
		build.Relax(txn.Store, storage.Space(x.ID))
	}
	cat := txn.Catalog()
	return runner.Submit(txn, IndexBuild, jobs.Target{
		Class: pgClassID, Object: x.ID, Table: x.Table,
		Name: qualified(cat, x), TableName: qualified(cat, cat.Object(x.Table)),
	})
}

func indexOf(cat *catalog.Catalog, job jobs.Job) *catalog.Index {
	return catalog.Get[*catalog.Index](cat, job.Target.Object)
}

func indexGone(txn *catalog.Txn, job jobs.Job) (jobs.Outcome, bool) {
	cat := txn.Catalog()
	if outcome, gone := tableGone(cat, job); gone {
		return outcome, true
	}
	return jobs.Outcome{Status: jobs.StatusCancelled}, indexOf(cat, job) == nil
}

func startEnforcing(txn *catalog.Txn, job jobs.Job) error {
	build.Enforce(txn.Store, storage.Space(job.Target.Object))
	return nil
}

// backfill's transaction uses no schema, so that other DDL does not restart it.
// Only the index's own end matters, and that is checked at the commit.
func (h Host) backfill(ctx context.Context, w *jobs.Work) error {
	txn := table.Begin(w.DB, h.Tables)
	defer txn.Rollback()
	x := indexOf(txn.Catalog(), w.Job)
	if x == nil {
		return errIndexGone
	}
	owner := catalog.Get[*catalog.Table](txn.Catalog(), x.Table).Owner
	// A function in a key runs in a transaction, and each goroutine needs its own.
	var own []*table.Txn
	defer func() {
		for _, t := range own {
			t.Rollback()
		}
	}()
	spec := build.Index{Rows: storage.Space(x.Table), Entries: storage.Space(x.ID), NewEncoder: func() (build.Encoder, error) {
		own = append(own, table.Begin(w.DB, h.Tables))
		return txn.Encoder(h.NewEnv(ctx, own[len(own)-1], owner), x)
	}}
	if err := build.Backfill(ctx, txn.Store, spec, w); err != nil {
		return err
	}
	txn.Require(x.ID)
	return txn.Txn.Commit()
}

func validateIndex(ctx context.Context, w *jobs.Work) error {
	txn := w.DB.Begin()
	defer txn.Rollback()
	x := indexOf(txn.Catalog(), w.Job)
	if x == nil || !x.Unique {
		return nil
	}
	err := build.Validate(ctx, txn.Store, storage.Space(x.ID), w)
	if errors.Is(err, build.ErrDuplicate) {
		return errDuplicates
	}
	return err
}

func activateIndex(txn *catalog.Txn, job jobs.Job) error {
	valid := *indexOf(txn.Catalog(), job)
	valid.Valid = true
	txn.Put(&valid)
	return nil
}
