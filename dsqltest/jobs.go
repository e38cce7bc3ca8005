package dsqltest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql"
)

// Phase is how far a job has got. A job that fails keeps the phase in which it did.
type Phase string

// The phases, in order, with what is true of an index at the start of each.
const (
	// PhaseSubmitted is before any work: a unique index accepts duplicates.
	PhaseSubmitted Phase = "submitted"
	// PhaseBackfill refuses duplicates only of rows written since the CREATE.
	PhaseBackfill Phase = "backfill"
	// PhaseValidate has every row in the index, and refuses all duplicates.
	PhaseValidate Phase = "validate"
	// PhaseActivate has found no duplicate, but the index is not yet valid.
	PhaseActivate Phase = "activate"
	// PhaseDone is a valid index, which the planner and ON CONFLICT use.
	PhaseDone Phase = "done"
)

// Status is a job's status in sys.jobs.
type Status string

// The statuses. The last three are final.
const (
	StatusSubmitted  Status = "submitted"
	StatusProcessing Status = "processing"
	StatusCompleted  Status = "completed"
	StatusFailed     Status = "failed"
	StatusCancelled  Status = "cancelled"
)

// Job is a job at one moment: a row of emulator.jobs.
type Job struct {
	ID string
	// Type is "INDEX_BUILD", "VALIDATE_CONSTRAINT" or "DROP"; or for a global
	// secondary index "DYNAMODB_INDEX_BUILD", "DYNAMODB_INDEX_UPDATE" or
	// "DYNAMODB_INDEX_DELETE".
	Type string
	// ObjectName is as in sys.jobs, and empty once the object is dropped.
	ObjectName string
	Status     Status
	Phase      Phase
	// RowsDone and RowsTotal are those of the latest phase that reads rows.
	RowsDone, RowsTotal int
	// Details says why a job failed, or what a DynamoDB build left out.
	Details string
}

func jobOf(s sql.JobState) Job {
	return Job{
		ID: string(s.ID), Type: string(s.Type), ObjectName: s.ObjectName, Status: Status(s.Status), Phase: Phase(s.Phase),
		RowsDone: int(s.RowsDone), RowsTotal: int(s.RowsTotal), Details: s.Details,
	}
}

// Jobs returns the database's jobs, in the order of their submission.
func (db *DB) Jobs(t testing.TB) (all []Job) {
	t.Helper()
	for _, s := range db.jobStates(t) {
		all = append(all, jobOf(s))
	}
	return all
}

func (db *DB) jobStates(t testing.TB) []sql.JobState {
	t.Helper()
	db.mustBeOpen(t)
	states, err := db.engine.JobStates(context.Background())
	check(t, err)
	return states
}

func (db *DB) jobState(t testing.TB, id string) sql.JobState {
	t.Helper()
	states := db.jobStates(t)
	i := slices.IndexFunc(states, func(s sql.JobState) bool { return string(s.ID) == id })
	if i < 0 {
		t.Fatalf("dsqltest: job %s has been purged", id)
	}
	return states[i]
}

// PauseJobs holds every job, present or future, at the start of its next phase.
// Only [DB.RunJob] and [DB.FailJob] then move one; sys.wait_for_job blocks.
func (db *DB) PauseJobs(t testing.TB) {
	t.Helper()
	db.mustBeOpen(t)
	db.engine.Jobs().SetMode(jobs.Paused)
}

// ResumeJobs lets jobs move at their own pace again.
func (db *DB) ResumeJobs(t testing.TB) {
	t.Helper()
	db.mustBeOpen(t)
	db.engine.Jobs().SetMode(jobs.Running)
}

// RunJob runs a job up to the start of a phase, without its delay, and returns it.
// It stays there only while jobs are paused.
//
// [PhaseDone] runs the job to its end, which may be a failure: see [Job.Status].
// For any other phase, the test fails if the job has passed it or ends before it.
func (db *DB) RunJob(t testing.TB, jobID string, phase Phase) Job {
	t.Helper()
	db.mustBeOpen(t)
	missed, err := db.engine.RunJob(context.Background(), jobID, jobs.Phase(phase))
	check(t, err)
	state := db.jobState(t, jobID)
	if missed != nil {
		check(t, cmp.Or[error](db.failure(state), missed))
	}
	return jobOf(state)
}

// FinishJobs runs every open job to its end, whether or not jobs are paused. The test
// fails if one of them does.
func (db *DB) FinishJobs(t testing.TB) {
	t.Helper()
	db.mustBeOpen(t)
	failed, err := db.engine.FinishJobs(context.Background())
	for _, job := range failed {
		err = errors.Join(err, db.failure(db.jobState(t, string(job.ID))))
	}
	check(t, err)
}

// FailJob fails a job where it stands, with those details in sys.jobs, and
// returns it. The test fails if the job has ended.
func (db *DB) FailJob(t testing.TB, jobID, details string) Job {
	t.Helper()
	db.mustBeOpen(t)
	check(t, db.engine.FailJob(context.Background(), jobID, details))
	return jobOf(db.jobState(t, jobID))
}

// shownDuplicates bounds the keys in the report of a failed build.
const shownDuplicates = 20

// failure says why a job has failed, with any duplicate keys. It returns nil if
// the job has not, or if its object has since been dropped.
func (db *DB) failure(s sql.JobState) error {
	if s.Status != jobs.StatusFailed || s.ObjectName == "" {
		return nil
	}
	lines := []string{fmt.Sprintf("the %s job of %s failed: %s", s.Type, s.ObjectName, s.Details)}
	if s.UniqueIndex == "" {
		return errors.New(lines[0])
	}
	found, err := db.duplicates(s.UniqueIndex)
	for _, d := range found[:min(len(found), shownDuplicates)] {
		lines = append(lines, fmt.Sprintf("%s is in %d rows", d.Key, d.Count))
	}
	if more := len(found) - shownDuplicates; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more keys", more))
	}
	return errors.Join(errors.New(strings.Join(lines, "\n")), err)
}

// EachPhase asks whether an application is right at every moment of a migration.
// It runs body in a subtest for each phase of a statement such as CREATE INDEX
// ASYNC, from "submitted" to "done", and then in one called "failed", where the
// job has failed in validation and left its index behind, invalid.
//
// Each subtest has a fork of db, on which the statement has run. There a job moves
// only when [DB.RunJob] or sys.wait_for_job asks. The body may call t.Parallel.
func (db *DB) EachPhase(t *testing.T, statement string, body func(t *testing.T, db *DB, job Job)) {
	t.Helper()
	for _, phase := range []Phase{PhaseSubmitted, PhaseBackfill, PhaseValidate, PhaseActivate, PhaseDone} {
		t.Run(string(phase), func(t *testing.T) {
			fork, job := db.forkAt(t, statement, phase)
			body(t, fork, job)
		})
	}
	t.Run(string(StatusFailed), func(t *testing.T) {
		fork, job := db.forkAt(t, statement, PhaseValidate)
		body(t, fork, fork.FailJob(t, job.ID, "failed on purpose by dsqltest"))
	})
}

func (db *DB) forkAt(t testing.TB, statement string, phase Phase) (*DB, Job) {
	t.Helper()
	fork := db.Fork(t)
	fork.engine.Jobs().SetMode(jobs.OnDemand)
	job := fork.RunJob(t, fork.Submit(t, statement), phase)
	check(t, fork.failure(fork.jobState(t, job.ID)))
	return fork, job
}
