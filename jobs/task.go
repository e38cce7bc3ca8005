package jobs

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

var errMoot = errors.New("the job's object is gone")

// task is an open job's goroutine, and what the runner has told it.
type task struct {
	runner *Runner
	kind   Kind
	// ctx ends when the runner closes, or with the reason for an early end.
	ctx       context.Context
	interrupt context.CancelCauseFunc
	progress  progress
	turn      turn

	// The runner's lock guards the rest.
	job     Job   // as last published
	goal    Phase // the furthest phase that RunTo has asked for
	awaited bool
	working bool
	exited  bool
	changed chan struct{} // closed, and replaced, when any of these changes
}

func (t *task) run(job Job) {
	r := t.runner
	defer t.exit()
	for !job.Status.Ended() {
		next, err := t.guarded(job, func() (Job, error) { return t.step(job) })
		if err != nil && !t.isStopped() {
			next, err = t.guarded(job, func() (Job, error) { return t.fail(job, err) })
		}
		if err != nil {
			if !t.isStopped() {
				r.config.Logger.Error("job stopped", "job", job.ID, "error", err)
			}
			return
		}
		level := slog.LevelInfo
		if next.Status == job.Status {
			level = slog.LevelDebug
		}
		job = next
		r.log(level, job)
		r.mu.Lock()
		t.job, t.working = job, false
		t.signal()
		r.mu.Unlock()
	}
}

// isStopped reports whether the task must end, and leave its job's record as it is.
func (t *task) isStopped() bool {
	return t.runner.ctx.Err() != nil || errors.Is(context.Cause(t.ctx), ErrStopped)
}

func (t *task) exit() {
	t.interrupt(nil)
	t.endTurn()
	t.runner.mu.Lock()
	defer t.runner.mu.Unlock()
	t.exited = true
	delete(t.runner.tasks, t.job.ID)
	t.signal()
}

// step waits until the job may go on, does its phase's work, and records the next phase.
func (t *task) step(job Job) (Job, error) {
	if err := t.await(job); err != nil {
		return job, err
	}
	work := &Work{DB: t.runner.db, Job: job, hook: t.runner.config.Hook, progress: &t.progress, memory: t.turn.bytes}
	if err := t.work(work); err != nil {
		return job, err
	}
	return t.record(job, func(txn *catalog.Txn, next *Job) error {
		next.Status, next.Phase = StatusProcessing, job.Phase.next()
		next.Details = cmp.Or(work.Details, job.Details)
		if next.Phase != PhaseDone {
			return nil
		}
		next.Status = StatusCompleted
		if t.kind.Activate != nil {
			if err := t.kind.Activate(txn, job); err != nil {
				return err
			}
		}
		return work.At(PointActivating)
	})
}

// await waits for the job's time, and then for its memory. A job that is held back
// gives its memory up, and so may have to wait for that again.
func (t *task) await(job Job) error {
	for {
		err := t.hold(job, job.Phase == PhaseActivate, true)
		if err != nil || !t.needsTurn(job) {
			return err
		}
		if err := t.takeTurn(job); err != nil {
			return err
		}
	}
}

func (t *task) work(w *Work) error {
	if t.kind.mootNow(w.DB, w.Job) {
		return nil
	}
	switch {
	case w.Job.Phase == PhaseBackfill && t.kind.Backfill != nil:
		return t.backfill(w)
	case w.Job.Phase == PhaseValidate && t.kind.Validate != nil:
		return t.kind.Validate(t.ctx, w)
	}
	return nil
}

// backfill starts again if writers have outrun the history that the store keeps.
func (t *task) backfill(w *Work) error {
	defer t.endTurn()
	for {
		if err := t.kind.Backfill(t.ctx, w); !catalog.IsConflict(err) {
			return err
		}
	}
}

// fail records a failure. One that the job met by itself keeps the pace of a
// success, so that code which does not wait cannot see it early either.
func (t *task) fail(job Job, cause error) (Job, error) {
	if !t.kind.mootNow(t.runner.db, job) {
		if interruption := t.hold(job, true, false); interruption != nil {
			cause = interruption
		}
	}
	if t.isStopped() {
		return job, ErrStopped
	}
	return t.record(job, func(txn *catalog.Txn, next *Job) error {
		next.Status, next.Details = StatusFailed, details(cause)
		if t.kind.Abandon == nil {
			return nil
		}
		return t.kind.Abandon(txn, job)
	})
}

// details makes an error read well in a job's record.
func details(cause error) string {
	e, ok := errors.AsType[*pgerr.Error](cause)
	switch {
	case !ok:
		return cause.Error()
	case budget.IsShortage(e):
		return e.Message + ". " + e.Detail + " " + e.Hint
	}
	return e.Message
}

// record commits a change of the job's record, and retries its own conflicts.
// If the job's object is gone, the job ends instead.
func (t *task) record(job Job, change func(*catalog.Txn, *Job) error) (Job, error) {
	done := t.yieldToLoneClient(job)
	defer done()
	for {
		next, err := t.tryRecord(job, change)
		if !catalog.IsConflict(err) {
			return next, err
		}
	}
}

func (t *task) tryRecord(job Job, change func(*catalog.Txn, *Job) error) (Job, error) {
	txn := t.runner.db.Begin()
	defer txn.Rollback()
	next := job
	next.Updated = t.runner.config.Clock.Now()
	next.RowsDone, next.RowsTotal = t.progress.done.Load(), t.progress.total.Load()
	if job.Phase == PhaseSubmitted {
		if err := t.start(txn, next); err != nil {
			return job, err
		}
	}
	if outcome, moot := t.kind.moot(txn, job); moot {
		next.Status, next.Details = outcome.Status, outcome.Details
	} else if err := change(txn, &next); err != nil {
		return job, err
	}
	if err := put(txn, next); err != nil {
		return job, err
	}
	return next, txn.Commit()
}

func (t *task) start(txn *catalog.Txn, job Job) error {
	if err := purge(txn, job.Updated); err != nil || t.kind.Start == nil {
		return err
	}
	return t.kind.Start(txn, job)
}
