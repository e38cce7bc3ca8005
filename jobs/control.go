package jobs

import (
	"context"
	"errors"
	"fmt"
)

// Mode says when jobs move. [Runner.RunTo] and [Runner.Fail] work in every mode,
// and so does the end of a job whose object is dropped.
type Mode uint8

const (
	// Running moves jobs at their own pace.
	Running Mode = iota
	// OnDemand moves a job only when someone waits for it.
	OnDemand
	// Paused holds every job at the start of its next phase, awaited or not.
	Paused
)

// Mode returns the runner's mode.
func (r *Runner) Mode() Mode {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.mode
}

// SetMode pauses or resumes jobs. A phase that is under way runs to its end.
func (r *Runner) SetMode(mode Mode) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mode = mode
	if mode == Running {
		r.resumeOrLog()
	}
	for _, t := range r.tasks {
		t.signal()
	}
}

// Wait returns a job once it has ended, and spares it the rest of its delay. It
// holds no snapshot meanwhile.
func (r *Runner) Wait(ctx context.Context, id ID) (Job, error) {
	return r.order(ctx, id, PhaseDone, func(t *task) { t.awaited = true })
}

// WaitAll waits for every job that is open now, and returns them, ended.
func (r *Runner) WaitAll(ctx context.Context) ([]Job, error) { return r.endAll(ctx, r.Wait) }

// FinishAll is [Runner.WaitAll] that also moves paused jobs.
func (r *Runner) FinishAll(ctx context.Context) ([]Job, error) {
	return r.endAll(ctx, func(ctx context.Context, id ID) (Job, error) { return r.RunTo(ctx, id, PhaseDone) })
}

func (r *Runner) endAll(ctx context.Context, end func(context.Context, ID) (Job, error)) ([]Job, error) {
	txn := r.db.Begin()
	open, err := listOpen(txn.Store)
	txn.Rollback()
	if err != nil {
		return nil, err
	}
	var ended []Job
	for _, job := range open {
		job, err := end(ctx, job.ID)
		if errors.Is(err, ErrUnknown) {
			continue // a reset has taken it away
		}
		if err != nil {
			return nil, err
		}
		ended = append(ended, job)
	}
	return ended, nil
}

// RunTo runs a job up to the start of a phase, whatever the mode and the delay.
// It returns the job once it is there or beyond, or has ended.
func (r *Runner) RunTo(ctx context.Context, id ID, phase Phase) (Job, error) {
	if !phase.Valid() {
		return Job{}, fmt.Errorf("jobs: there is no phase %q", phase)
	}
	return r.order(ctx, id, phase, func(t *task) {
		if t.goal.before(phase) {
			t.goal = phase
		}
	})
}

// Fail fails a job where it stands, or returns [ErrEnded] if it is too late.
func (r *Runner) Fail(ctx context.Context, id ID, details string) error {
	ordered := false
	job, err := r.order(ctx, id, PhaseDone, func(t *task) {
		ordered = true
		t.interrupt(errors.New(details))
	})
	if err == nil && (!ordered || job.Status != StatusFailed) {
		return ErrEnded
	}
	return err
}

// order gives an open job an order, and waits until it reaches a phase or ends.
func (r *Runner) order(ctx context.Context, id ID, until Phase, give func(*task)) (Job, error) {
	r.mu.Lock()
	t, job, err := r.find(id)
	if t != nil {
		give(t)
		t.signal()
	}
	r.mu.Unlock()
	if t == nil {
		return job, err
	}
	job, err = t.reach(ctx, until)
	if errors.Is(err, ErrStopped) && r.ctx.Err() == nil {
		return job, ErrUnknown // a reset has taken it away
	}
	return job, err
}

// Review ends the jobs whose objects are gone; call it after committing a DROP.
// Those between phases have ended when it returns. Those at work are only told
// to stop, so that a build never holds up a client.
func (r *Runner) Review() {
	var idle []*task
	r.mu.Lock()
	r.resumeOrLog()
	for _, t := range r.tasks {
		if t.kind.mootNow(r.db, t.job) {
			t.interrupt(errMoot)
			if !t.working {
				idle = append(idle, t)
			}
		}
	}
	r.mu.Unlock()
	for _, t := range idle {
		_, _ = t.reach(r.ctx, PhaseDone) // an error means that the runner has stopped
	}
}

// Progress returns how many rows an open job has dealt with, and of how many, in
// its latest phase that counts any.
func (r *Runner) Progress(id ID) (done, total int64, open bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t, ok := r.tasks[id]
	if !ok {
		return 0, 0, false
	}
	return t.progress.done.Load(), t.progress.total.Load(), true
}
