package dsqltest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/dsqltest"
)

func TestEachPhase(t *testing.T) {
	db := seats.Fork(t, dsqltest.JobDelay(0))
	var seen []string
	db.EachPhase(t, soldOnce, func(t *testing.T, db *dsqltest.DB, job dsqltest.Job) {
		seen = append(seen, fmt.Sprint(t.Name(), " ", job.Phase, " ", job.Status,
			" ", column(t, db, "SELECT indisvalid::text FROM pg_index WHERE indexrelid = 'sold_once'::regclass"),
			" ", try(t, db, "INSERT INTO seats VALUES (3, 10)")))
		want(t, "waiting", try(t, db, "CALL sys.wait_for_job('"+job.ID+"')"), "ok")
	})
	want(t, "subtests", strings.Join(seen, "\n"), `TestEachPhase/submitted submitted submitted false ok
TestEachPhase/backfill backfill processing false ok
TestEachPhase/validate validate processing false 23505
TestEachPhase/activate activate processing false 23505
TestEachPhase/done done completed true 23505
TestEachPhase/failed validate failed false 23505`)
	want(t, "the original's jobs", len(db.Jobs(t)), 0)
}

func TestSteeringAJob(t *testing.T) {
	db := seats.Fork(t, dsqltest.JobDelay(0))
	db.PauseJobs(t)
	id := db.Submit(t, soldOnce)
	job := dsqltest.Job{
		ID: id, Type: "INDEX_BUILD", ObjectName: "public.sold_once",
		Status: dsqltest.StatusProcessing, Phase: dsqltest.PhaseBackfill, RowsTotal: 2,
	}
	want(t, "before the backfill", db.RunJob(t, id, dsqltest.PhaseBackfill), job)
	want(t, "mismatch", db.CheckIndex(t, "sold_once")[0], dsqltest.Mismatch{Problem: "missing", Key: "(seat)=(10)"})

	job.Phase, job.RowsDone = dsqltest.PhaseValidate, 2
	want(t, "after the backfill", db.RunJob(t, id, dsqltest.PhaseValidate), job)
	fork := db.Fork(t)
	want(t, "in a fork", fork.Jobs(t)[0], job)

	job.Status, job.Details = dsqltest.StatusFailed, "no luck"
	want(t, "failed", db.FailJob(t, id, "no luck"), job)
	fork.ResumeJobs(t)
	fork.Exec(t, "CALL sys.wait_for_job($1)", id)
	want(t, "the fork's job", fork.Jobs(t)[0].Status, dsqltest.StatusCompleted)
}

func TestAMissedPhaseFailsTheTest(t *testing.T) {
	submit := func(t testing.TB) (*dsqltest.DB, string) {
		db := seats.Fork(t, dsqltest.JobDelay(time.Hour))
		return db, db.Submit(t, soldOnce)
	}
	wantFailure(t, func(t testing.TB) {
		db, id := submit(t)
		db.RunJob(t, id, dsqltest.PhaseValidate)
		db.RunJob(t, id, dsqltest.PhaseBackfill)
	}, "already past phase backfill")
	wantFailure(t, func(t testing.TB) {
		db, id := submit(t)
		db.Exec(t, "UPDATE seats SET seat = 7")
		db.RunJob(t, id, dsqltest.PhaseActivate)
	}, "INDEX_BUILD job of public.sold_once failed", "(seat)=(7) is in 2 rows")
	wantFailure(t, func(t testing.TB) {
		db, id := submit(t)
		db.RunJob(t, id, dsqltest.PhaseDone)
		db.FailJob(t, id, "too late")
	}, "has already ended")
}
