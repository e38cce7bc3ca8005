// Package wait waits for a database's jobs, and explains those that have failed.
// It sends only SQL that a real cluster takes.
package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// Job is a row of sys.jobs.
type Job struct {
	ID, Status, Details string
	// Object is the oid of the index or constraint.
	Object     string
	kind, name string
}

func (j Job) isOpen() bool { return j.Status == "submitted" || j.Status == "processing" }

// Completed reports whether the job has ended well.
func (j Job) Completed() bool { return j.Status == "completed" }

func (j Job) String() string {
	switch {
	case j.name == "":
		return "job " + j.ID
	case j.kind == indexBuild:
		return "the build of " + j.name
	case j.kind == validation:
		return "the validation of " + j.name
	}
	return fmt.Sprintf("the %s job of %s", j.kind, j.name)
}

const (
	indexBuild = "INDEX_BUILD"
	validation = "VALIDATE_CONSTRAINT"
	// gating is the condition of the jobs that a deploy depends on. A busy cluster
	// may never be without one of ANALYZE.
	gating = "job_type IN ('" + indexBuild + "', '" + validation + "')"
)

// jobsWhere returns jobs, the newest first.
func jobsWhere(ctx context.Context, db *client.Conn, condition string, args ...string) (jobs []Job, err error) {
	rows, err := db.Query(ctx, `SELECT job_id, status, details, object_id, job_type, object_name FROM sys.jobs
		WHERE `+condition+` ORDER BY start_time DESC, update_time DESC, job_id`, args...)
	for _, row := range rows {
		jobs = append(jobs, Job{ID: row[0], Status: row[1], Details: row[2], Object: row[3], kind: row[4], name: row[5]})
	}
	return jobs, err
}

// errUnknown is the error for a job that sys.jobs does not list.
var errUnknown = errors.New("sys.jobs does not list it: the id is wrong, or the job has been purged, 30 minutes after its end")

// For returns a job once it has ended.
func For(ctx context.Context, db *client.Conn, id string) (Job, error) {
	for asked := false; ; asked = true {
		// DSQL would wait for ever for a job that it does not know.
		jobs, err := jobsWhere(ctx, db, "job_id = $1", id)
		switch {
		case err != nil:
			return Job{}, err
		case len(jobs) == 0:
			return Job{}, fmt.Errorf("job %s: %w", id, errUnknown)
		case !jobs[0].isOpen():
			return jobs[0], nil
		case asked:
			err = client.Sleep(ctx, time.Second)
		default:
			db.Notify("waiting for " + jobs[0].String())
		}
		if err != nil {
			return Job{}, err
		}
		stop := db.Busy("waiting for " + jobs[0].String())
		_, err = db.Query(ctx, "CALL sys.wait_for_job($1)", id)
		stop()
		if err != nil {
			return Job{}, err
		}
	}
}

// BuildOf returns the build of an index once it has ended. Its ID is "" if it has been purged.
func BuildOf(ctx context.Context, db *client.Conn, indexOID string) (Job, error) {
	jobs, err := jobsWhere(ctx, db, "job_type = $1 AND object_id = $2", indexBuild, indexOID)
	if err != nil || len(jobs) == 0 {
		return Job{Object: indexOID, kind: indexBuild}, err
	}
	return For(ctx, db, jobs[0].ID)
}

// Validations returns the ids of the jobs that validate a constraint, open or not.
func Validations(ctx context.Context, db *client.Conn) ([]string, error) {
	return db.Column(ctx, "SELECT job_id FROM sys.jobs WHERE job_type = $1", validation)
}

// Options are the arguments of the command.
type Options struct {
	// Jobs are the ids to wait for. With none, it waits for every build and validation.
	Jobs []string
	// Ignore names the indexes and constraints that may stay invalid.
	Ignore  []string
	Timeout time.Duration
}

// Run waits, and returns what stands in the way of a deploy.
func Run(ctx context.Context, db *client.Conn, o Options) (problems []string, err error) {
	limited, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	err = o.await(limited, db)
	if err != nil && (limited.Err() == nil || ctx.Err() != nil) {
		return nil, err
	}
	// The faults are listed first, so that a job that starts meanwhile is seen as open.
	faults, err := listFaults(ctx, db)
	if err != nil {
		return nil, err
	}
	jobs, err := jobsWhere(ctx, db, "true")
	if err != nil {
		return nil, err
	}
	problems = o.judgeJobs(jobs, faults)
	for _, f := range faults {
		problem, err := o.judgeFault(ctx, db, f, jobs)
		if err != nil {
			return nil, err
		}
		if problem != "" {
			problems = append(problems, problem)
		}
	}
	return problems, nil
}

func (o Options) await(ctx context.Context, db *client.Conn) error {
	for _, id := range o.Jobs {
		if _, err := For(ctx, db, id); err != nil && !errors.Is(err, errUnknown) {
			return err
		}
	}
	for len(o.Jobs) == 0 {
		open, err := jobsWhere(ctx, db, gating+" AND status IN ('submitted', 'processing')")
		if err != nil || len(open) == 0 {
			return err
		}
		if _, err := For(ctx, db, open[len(open)-1].ID); err != nil {
			return err
		}
	}
	return nil
}

// judgeJobs returns the problems that no index or constraint shows.
func (o Options) judgeJobs(jobs []Job, faults []fault) (problems []string) {
	for _, id := range o.Jobs {
		if !slices.ContainsFunc(jobs, func(j Job) bool { return j.ID == id }) {
			problems = append(problems, fmt.Sprintf("job %s: %v", id, errUnknown))
		}
	}
	for _, j := range jobs {
		named := slices.Contains(o.Jobs, j.ID)
		switch {
		case j.isOpen() && (named || len(o.Jobs) == 0 && (j.kind == indexBuild || j.kind == validation)):
			problems = append(problems, fmt.Sprintf("%s has not ended within %v: it is %s", j, o.Timeout, j.Status))
		case named && !j.Completed() && !slices.ContainsFunc(faults, func(f fault) bool { return f.isObjectOf(j) }):
			problems = append(problems, j.outcome())
		}
	}
	return problems
}

func (j Job) outcome() string {
	if j.Details == "" {
		return fmt.Sprintf("%s has ended as %s", j, j.Status)
	}
	return fmt.Sprintf("%s has %s: %s", j, j.Status, j.Details)
}

// judgeFault returns "" for one that is ignored, or whose job is open or has just completed.
func (o Options) judgeFault(ctx context.Context, db *client.Conn, f fault, jobs []Job) (string, error) {
	var last Job
	for _, j := range jobs {
		if f.isObjectOf(j) && (j.isOpen() || j.Completed()) {
			return "", nil
		}
		if f.isObjectOf(j) && last.ID == "" {
			last = j
		}
	}
	if slices.ContainsFunc(o.Ignore, f.isCalled) {
		return "", nil
	}
	if last.ID != "" || f.kind == indexBuild {
		return f.explain(ctx, db, last)
	}
	if len(o.Jobs) > 0 {
		return "", nil
	}
	return f.explainUnvalidated(ctx, db)
}
