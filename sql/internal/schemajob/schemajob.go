// Package schemajob defines the jobs that DDL starts: building an index, freeing
// what was dropped, and validating a constraint.
package schemajob

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The values of sys.jobs.job_type.
const (
	IndexBuild         jobs.Type = "INDEX_BUILD"
	Drop               jobs.Type = "DROP"
	ValidateConstraint jobs.Type = "VALIDATE_CONSTRAINT"
)

// The values of sys.jobs.class_id.
const (
	pgClassID      catalog.OID = 1259
	pgConstraintID catalog.OID = 2606
)

// Host is what the jobs need of their database.
type Host struct {
	Tables *table.Cache
	// NewEnv returns an Env, with a Session, in which one goroutine can evaluate
	// stored expressions in txn, with default settings and as their table's owner.
	NewEnv func(ctx context.Context, txn *table.Txn, owner catalog.OID) *fn.Env
}

// Kinds returns the kinds of job, for a [jobs.Runner].
func (h Host) Kinds() map[jobs.Type]jobs.Kind {
	return map[jobs.Type]jobs.Kind{
		IndexBuild: {
			Start: startEnforcing, Backfill: h.backfill, Validate: validateIndex,
			Activate: activateIndex, Moot: indexGone,
		},
		Drop:               {Activate: h.free},
		ValidateConstraint: {Validate: h.validateConstraint, Activate: activateConstraint, Moot: constraintGone},
	}
}

func qualified(cat *catalog.Catalog, o catalog.Object) string {
	return cat.SchemaName(o) + "." + o.Header().Name
}

// tableGone ends a job whose table was dropped. DSQL counts that as a success.
func tableGone(cat *catalog.Catalog, job jobs.Job) (jobs.Outcome, bool) {
	if cat.Object(job.Target.Table) != nil {
		return jobs.Outcome{}, false
	}
	details := fmt.Sprintf(`relation "%s" does not exist`, job.Target.TableName)
	return jobs.Outcome{Status: jobs.StatusCompleted, Details: details}, true
}

// ObjectName returns sys.jobs.object_name: what the job's object is called in
// cat. It returns false once the object is dropped.
func ObjectName(cat *catalog.Catalog, job jobs.Job) (string, bool) {
	if job.Target.External {
		return job.Target.Name, true
	}
	if job.Target.Class == pgConstraintID {
		if t, c := constraintOf(cat, job); c != nil {
			return c.Name + " on " + qualified(cat, t), true
		}
	} else if o := cat.Object(job.Target.Object); o != nil {
		return qualified(cat, o), true
	}
	return "", false
}

// Wait is sys.wait_for_job. It returns whether the job succeeded, and the notice
// that says so. The caller should hold no transaction meanwhile.
func Wait(ctx context.Context, runner *jobs.Runner, jobID string) (succeeded bool, notice *pgerr.Error, err error) {
	id, err := jobs.ParseID(jobID)
	if err != nil {
		return false, nil, rules.MalformedJobID.Err()
	}
	job, err := runner.Wait(ctx, id)
	switch {
	case errors.Is(err, jobs.ErrUnknown):
		return false, nil, pgerr.New(pgerrcode.UndefinedObject, `job "%s" does not exist`, id).
			WithDetail("Aurora DSQL would wait for ever here; dsql-local answers at once.").
			WithHint("A job exists once its transaction commits, and is purged some 30 minutes after its end.")
	case errors.Is(err, jobs.ErrStopped):
		return false, nil, pgerr.New(pgerrcode.AdminShutdown, "the database stopped before job %s ended", id)
	case err != nil:
		return false, nil, err
	}
	verdict := "failed"
	switch job.Status {
	case jobs.StatusCompleted:
		verdict = "succeeded"
	case jobs.StatusCancelled:
		verdict = "was cancelled"
	}
	notice = pgerr.Notice(pgerrcode.SuccessfulCompletion, "Job execution %s for job with id %s", verdict, id)
	return job.Status == jobs.StatusCompleted, notice, nil
}
