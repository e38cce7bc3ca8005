package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/wait"
)

// definition is what is known of a unit of DDL that has committed.
type definition struct {
	// sent is false if an earlier run has committed it.
	sent      bool
	jobID     string
	variables migrate.Variables
}

// define does a unit of DDL, and counts it once its job has completed. An index
// that an earlier run has left invalid is dropped, and made again.
func (r *runner) define(ctx context.Context, u unit) error {
	for replaced := false; ; replaced = true {
		d, err := r.commitDefinition(ctx, u)
		if err != nil {
			return err
		}
		if r.record.progress.Intent.Everything {
			return r.finishRoutine(ctx, u, d)
		}
		if !r.record.progress.Intent.CreatesIndex && d.jobID != "" {
			return r.awaitValidation(ctx, u, d)
		}
		failed, inherited, err := r.awaitIndexes(ctx, u, d)
		switch {
		case err != nil:
			return err
		case failed == nil:
			return r.count(ctx, u, d.variables)
		case replaced || !inherited:
			return r.failBuild(ctx, u, *failed)
		}
		if err := r.dropInvalid(ctx, *failed); err != nil {
			return err
		}
	}
}

// commitDefinition looks at the catalog, and records its intent, only after BEGIN.
// So a COMMIT of the same DDL that is still on its way, from a lost connection or
// a runner that was thought dead, is either seen here or conflicts with this one.
func (r *runner) commitDefinition(ctx context.Context, u unit) (d definition, err error) {
	inherited, unconfirmed := r.record.progress.Intent != nil, false
	d.variables = r.variables()
	err = r.work.Retry(ctx, func() error {
		err := r.work.Transact(ctx, u.begin(), func() (err error) {
			if err := r.prepare(ctx, u, inherited || unconfirmed); err != nil {
				return err
			}
			d.sent, d.variables = true, r.variables()
			d.jobID, err = r.send(ctx, u.body(), d.variables)
			return err
		})
		unconfirmed = unconfirmed || errors.Is(err, client.ErrUnconfirmed)
		return err
	})
	switch {
	case errors.Is(err, errDone):
		return d, nil
	case err != nil && d.sent && !unconfirmed && ctx.Err() == nil:
		// What the user now does to these objects must not be taken for this unit.
		return d, errors.Join(err, r.announce(ctx, nil))
	}
	return d, err
}

// prepare announces a unit, or returns errDone if an attempt in doubt has committed.
func (r *runner) prepare(ctx context.Context, u unit, inDoubt bool) error {
	if inDoubt {
		committed, err := r.record.progress.Intent.hasCommitted(ctx, r.history.db)
		if err != nil {
			return err
		}
		if committed {
			return errDone
		}
	}
	i := intentFor(u, r.record.progress.Variables)
	if inDoubt {
		i = r.record.progress.Intent
	} else if err := i.observe(ctx, r.history.db); err != nil {
		return err
	}
	return r.announce(ctx, i)
}

func (r *runner) awaitValidation(ctx context.Context, u unit, d definition) error {
	job, err := wait.For(ctx, r.history.db, d.jobID)
	if err != nil {
		return err
	}
	if job.Completed() {
		return r.count(ctx, u, d.variables)
	}
	if err := r.announce(ctx, nil); err != nil {
		return err
	}
	return r.explain(ctx, u, job, "Mend the rows, and run the same command again.")
}

// finishRoutine waits for the jobs that a routine may have started, and counts it.
func (r *runner) finishRoutine(ctx context.Context, u unit, d definition) error {
	failed, _, err := r.awaitIndexes(ctx, u, d)
	if err != nil {
		return err
	}
	if failed != nil {
		return r.explain(ctx, u, failed.job, fmt.Sprintf("Mend the rows, drop the index %s and build it again, and then run the same command again.", failed.name))
	}
	ids, err := wait.Validations(ctx, r.history.db)
	if err != nil {
		return err
	}
	var jobs []wait.Job
	for _, id := range ids {
		if !slices.Contains(r.record.progress.Intent.Validations, id) {
			job, err := wait.For(ctx, r.history.db, id)
			if err != nil {
				return err
			}
			jobs = append(jobs, job)
		}
	}
	for _, job := range jobs {
		invalid, err := r.history.db.Query(ctx, "SELECT FROM pg_catalog.pg_constraint WHERE oid = $1 AND NOT convalidated", job.Object)
		if err != nil {
			return err
		}
		if len(invalid) > 0 {
			return r.explain(ctx, u, job, "Mend the rows, validate the constraint, and then run the same command again.")
		}
	}
	return r.count(ctx, u, d.variables)
}

// failedBuild is an index that is invalid, and that no job is building.
type failedBuild struct {
	index
	job wait.Job
}

// awaitIndexes waits for the indexes of a unit. A failed one is inherited if it
// is that of a CREATE INDEX, and this run has not made it.
func (r *runner) awaitIndexes(ctx context.Context, u unit, d definition) (failed *failedBuild, inherited bool, err error) {
	i := r.record.progress.Intent
	indexes, err := i.newIndexes(ctx, r.history.db)
	inherited = i.CreatesIndex && (!d.sent || len(indexes) == 0)
	if err == nil && i.CreatesIndex && len(indexes) == 0 {
		// IF NOT EXISTS has found the name in use, by an index that may well be invalid.
		table := d.variables.Expand(*u.definition()).Table
		indexes, err = indexesWhere(ctx, r.work, "t.oid = pg_catalog.to_regclass($1) AND c.relname = $2", table.String(), i.Index)
	}
	if err != nil {
		return nil, false, err
	}
	var jobID string
	if i.CreatesIndex && len(indexes) == 1 {
		jobID = d.jobID
	}
	for _, x := range indexes {
		build, valid, err := r.awaitIndex(ctx, x, jobID)
		if err != nil || !valid {
			return &build, inherited, err
		}
		if s := u.definition(); s != nil && s.Gset != nil && build.job.ID != "" {
			d.variables[*s.Gset+"job_id"] = build.job.ID
		}
	}
	return nil, false, nil
}

// awaitIndex has to search all jobs for the index's build, unless it is given the id.
func (r *runner) awaitIndex(ctx context.Context, x index, jobID string) (build failedBuild, valid bool, err error) {
	var job wait.Job
	if jobID == "" {
		job, err = wait.BuildOf(ctx, r.history.db, x.oid)
	} else {
		job, err = wait.For(ctx, r.history.db, jobID)
	}
	if err != nil {
		return build, false, err
	}
	now, err := indexesWhere(ctx, r.history.db, "c.oid = $1", x.oid)
	return failedBuild{x, job}, len(now) == 1 && now[0].valid, err
}

// failBuild leaves the intent, by which the next run finds the index.
func (r *runner) failBuild(ctx context.Context, u unit, failed failedBuild) error {
	i := r.record.progress.Intent
	i.Index = failed.name.Name
	if err := r.announce(ctx, i); err != nil {
		return err
	}
	return r.explain(ctx, u, failed.job, "Mend the rows, and run the same command again: it replaces the invalid index.")
}

func (r *runner) explain(ctx context.Context, u unit, job wait.Job, cure string) error {
	reason, err := wait.Explain(ctx, r.history.db, job)
	if err != nil {
		return err
	}
	at := cmp.Or(u.definition(), new(u.first()))
	return failure(at.File, at.Line, "%s\n%s", reason, cure)
}

// dropInvalid drops a failed index, and with it the intent to make it.
func (r *runner) dropInvalid(ctx context.Context, failed failedBuild) error {
	r.work.Notify(fmt.Sprintf("dropping the invalid index %s", failed.name))
	err := r.work.Retry(ctx, func() error {
		return r.work.Transact(ctx, "BEGIN", func() error {
			// If the row is still ours, no other runner has made a new index of this name.
			if err := r.history.save(ctx, &r.record); err != nil {
				return err
			}
			return r.work.Exec(ctx, "DROP INDEX IF EXISTS "+failed.name.String()).Close()
		})
	})
	if err != nil {
		return err
	}
	return r.announce(ctx, nil)
}

// dropStaleIntent deals with an intent whose unit has been edited since, which is
// fine as long as that has left nothing behind but an invalid index.
func (r *runner) dropStaleIntent(ctx context.Context, units []unit) error {
	p := r.record.progress
	if p.Intent == nil || p.Done < len(units) && units[p.Done].checksum == p.Intent.Unit {
		return nil
	}
	if p.Intent.Blind && r.options.UnknownOutcome != Rerun {
		return failure(r.file.Path, 0, "a statement of %s has been edited after it was begun, and nothing shows how much of it has committed. "+
			"Look at the data, and run again with --unknown-outcome %s", r.file.Name, Rerun)
	}
	if p.Intent.Blind {
		return r.announce(ctx, nil)
	}
	committed, err := p.Intent.hasCommitted(ctx, r.history.db)
	if err != nil {
		return err
	}
	if !committed {
		return r.announce(ctx, nil)
	}
	indexes, err := p.Intent.newIndexes(ctx, r.history.db)
	if err != nil {
		return err
	}
	if p.Intent.CreatesIndex && len(indexes) > 0 {
		build, valid, err := r.awaitIndex(ctx, indexes[0], "")
		if err != nil {
			return err
		}
		if !valid {
			return r.dropInvalid(ctx, build)
		}
	}
	return errPartChanged(r.file)
}
