package emulator

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// ErrClosed is the answer of a database that has been closed.
var ErrClosed = pgerr.New(pgerrcode.AdminShutdown, "the database has been closed")

// RunJob runs a job up to the start of a phase, whether or not jobs are paused.
// If the job had passed that phase, or ended before it, missed says so.
func (c *Controls) RunJob(ctx context.Context, id string, phase jobs.Phase) (missed *pgerr.Error, err error) {
	if !phase.Valid() {
		return nil, pgerr.New(pgerrcode.InvalidParameterValue, `there is no phase "%s"`, phase).
			WithHint("A job goes from submitted through backfill, validate and activate to done.")
	}
	parsed, err := jobs.ParseID(id)
	if err != nil {
		return nil, rules.MalformedJobID.Err()
	}
	job, err := c.db.Jobs.RunTo(ctx, parsed, phase)
	const code = pgerrcode.Warning
	switch {
	case err != nil:
		return nil, jobError(id, err)
	case phase == jobs.PhaseDone:
	case job.Status.Ended() && job.Status != jobs.StatusCompleted:
		missed = pgerr.Warning(code, `job "%s" has ended as %s, in phase %s`, id, job.Status, job.Phase)
		missed.Detail = job.Details
	case job.Phase != phase || job.Status.Ended():
		missed = pgerr.Warning(code, `job "%s" is already past phase %s`, id, phase).
			WithHint("Pause jobs before you submit one that is to stop in a phase.")
	}
	return missed, nil
}

// FinishJobs runs every open job to its end, whether or not jobs are paused, and
// returns those that have failed.
func (c *Controls) FinishJobs(ctx context.Context) (failed []jobs.Job, err error) {
	ended, err := c.db.Jobs.FinishAll(ctx)
	if err != nil {
		return nil, jobError("", err)
	}
	return slices.DeleteFunc(ended, func(job jobs.Job) bool { return job.Status != jobs.StatusFailed }), nil
}

// FailJob fails a job where it stands.
func (c *Controls) FailJob(ctx context.Context, id, details string) error {
	parsed, err := jobs.ParseID(id)
	if err != nil {
		return rules.MalformedJobID.Err()
	}
	return jobError(id, c.db.Jobs.Fail(ctx, parsed, details))
}

// jobError puts an error of the runner into a client's terms.
func jobError(id string, err error) error {
	switch {
	case errors.Is(err, jobs.ErrUnknown):
		return pgerr.New(pgerrcode.UndefinedObject, `job "%s" does not exist`, id).
			WithHint("A job exists once its transaction commits, and is purged some 30 minutes after its end.")
	case errors.Is(err, jobs.ErrEnded):
		return pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, `job "%s" has already ended`, id)
	case errors.Is(err, jobs.ErrStopped):
		return ErrClosed
	}
	return err
}
