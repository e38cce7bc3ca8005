package jobs

import (
	"context"
	"sync/atomic"

	"github.com/dsql-local/dsql-local/catalog"
)

// Kind is what jobs of one type do. Any function may be nil, and each must bear
// being run again. An error fails the job, with its text as the details.
type Kind struct {
	// Start joins the transaction that takes the job out of PhaseSubmitted,
	// even if that is to end it.
	Start func(*catalog.Txn, Job) error
	// Backfill and Validate are the long phases. They run their own
	// transactions, and return soon after the context ends. A backfill reads the
	// target's table, waits its turn for memory, and is run again after a conflict.
	Backfill, Validate func(context.Context, *Work) error
	// Activate joins the transaction that completes the job.
	Activate func(*catalog.Txn, Job) error
	// Abandon joins the transaction that fails the job.
	Abandon func(*catalog.Txn, Job) error
	// Moot reports whether the job's object is gone, and how the job then ends.
	Moot func(*catalog.Txn, Job) (Outcome, bool)
}

func (k Kind) moot(txn *catalog.Txn, job Job) (Outcome, bool) {
	if k.Moot == nil {
		return Outcome{}, false
	}
	return k.Moot(txn, job)
}

// mootNow is moot in the newest state.
func (k Kind) mootNow(db *catalog.Database, job Job) bool {
	txn := db.Begin()
	defer txn.Rollback()
	_, moot := k.moot(txn, job)
	return moot
}

// Hook lets a test act at a named point inside a job, on the job's goroutine.
// An error fails the job there.
type Hook func(point string, job Job) error

// PointActivating is inside the transaction that completes a job, just before
// its commit. Kinds name further points.
const PointActivating = "activating"

// Work is one run of a long phase.
type Work struct {
	DB  *catalog.Database
	Job Job
	// Details, if the phase sets it, goes into the job's record and the log.
	Details string

	hook     Hook
	progress *progress
	memory   int
}

// At marks a named point for the runner's [Hook].
func (w *Work) At(point string) error {
	if w.hook == nil {
		return nil
	}
	return w.hook(point, w.Job)
}

// Memory returns how many bytes a backfill may sort at a time.
func (w *Work) Memory() int { return w.memory }

// Expect starts the count of progress anew, out of total rows.
func (w *Work) Expect(total int) {
	w.progress.done.Store(0)
	w.progress.total.Store(int64(total))
}

// Advance counts rows as done. It is safe for concurrent use.
func (w *Work) Advance(rows int) { w.progress.done.Add(int64(rows)) }

type progress struct {
	done, total atomic.Int64
}
