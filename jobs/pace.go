package jobs

import (
	"context"
	"time"
)

// signal wakes all who wait on the task. The caller holds the runner's lock.
func (t *task) signal() {
	close(t.changed)
	t.changed = make(chan struct{})
}

// hold blocks until the job may leave its phase, or returns why it must stop.
// Unless someone hurries it, a job starts at half of its delay, and ends (last)
// no sooner than all of it. With toWork, the task is marked as working.
func (t *task) hold(job Job, last, toWork bool) error {
	r := t.runner
	due := job.Submitted.Add(r.config.Delay / 2)
	if last {
		due = job.Submitted.Add(r.config.Delay)
	}
	for {
		moved := r.config.Clock.Moved()
		left := due.Sub(r.config.Clock.Now())
		r.mu.Lock()
		cause, changed := context.Cause(t.ctx), t.changed
		free := job.Phase.before(t.goal) || t.awaited && r.mode != Paused || left <= 0 && r.mode == Running
		t.working = cause == nil && free && toWork && !t.needsTurn(job)
		r.mu.Unlock()
		if cause != nil || free {
			return cause
		}
		t.endTurn()
		var timeout <-chan time.Time
		if left > 0 {
			timeout = time.After(left)
		}
		select {
		case <-timeout:
		case <-moved:
		case <-changed:
		case <-t.ctx.Done():
		}
	}
}

// reach waits until the job has reached a phase, or has ended.
func (t *task) reach(ctx context.Context, phase Phase) (Job, error) {
	for {
		t.runner.mu.Lock()
		job, exited, changed := t.job, t.exited, t.changed
		t.runner.mu.Unlock()
		switch {
		case job.Status.Ended() || !job.Phase.before(phase):
			return job, nil
		case exited:
			return job, ErrStopped
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return job, context.Cause(ctx)
		}
	}
}
