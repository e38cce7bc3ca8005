package jobs_test

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/memory"
)

// The tests run in synctest bubbles: time is fake, synctest.Wait returns once
// every job is blocked, and a goroutine that outlives Close fails the test.

const (
	testType jobs.Type = "TEST"
	delay              = 10 * time.Second
)

type rig struct {
	*testing.T
	*jobs.Runner
	db *catalog.Database
}

func run(t *testing.T, kind jobs.Kind, body func(r rig)) {
	synctest.Test(t, func(t *testing.T) {
		db := catalog.NewDatabase(storage.Open(memory.New()))
		runner, err := jobs.NewRunner(db, jobs.Config{Kinds: map[jobs.Type]jobs.Kind{testType: kind}, Delay: delay})
		if err != nil {
			t.Fatal(err)
		}
		defer runner.Close()
		body(rig{t, runner, db})
	})
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) submit() jobs.ID {
	r.Helper()
	txn := r.db.Begin()
	id, err := r.Submit(txn, testType, jobs.Target{Object: catalog.PublicID})
	r.must(errors.Join(err, txn.Commit()))
	return id
}

// expect checks a job's record once all jobs have moved as far as they can.
func (r rig) expect(id jobs.ID, status jobs.Status, phase jobs.Phase) jobs.Job {
	r.Helper()
	synctest.Wait()
	job, err := jobs.Get(r.db.Begin().Store, id)
	if err != nil || job.Status != status || job.Phase != phase {
		r.Fatalf("the job is %s in %s (%v), want %s in %s", job.Status, job.Phase, err, status, phase)
	}
	return job
}

func (r rig) wait(id jobs.ID) {
	r.Helper()
	_, err := r.Wait(r.Context(), id)
	r.must(err)
}

func blocking(ctx context.Context, w *jobs.Work) error {
	w.Expect(10)
	w.Advance(3)
	<-ctx.Done()
	return ctx.Err()
}

func TestPace(t *testing.T) {
	run(t, jobs.Kind{}, func(r rig) {
		id := r.submit()
		time.Sleep(delay/2 - 1)
		if job := r.expect(id, jobs.StatusSubmitted, jobs.PhaseSubmitted); !job.Updated.IsZero() {
			r.Errorf("a submitted job was updated at %v", job.Updated)
		}
		time.Sleep(time.Nanosecond)
		r.expect(id, jobs.StatusProcessing, jobs.PhaseActivate)
		time.Sleep(delay/2 - 1)
		r.expect(id, jobs.StatusProcessing, jobs.PhaseActivate)
		r.Clock().Advance(1)
		if job := r.expect(id, jobs.StatusCompleted, jobs.PhaseDone); job.Updated.Sub(job.Submitted) != delay {
			r.Errorf("the job took from %v to %v", job.Submitted, job.Updated)
		}

		id, start := r.submit(), time.Now()
		if r.wait(id); time.Since(start) != 0 {
			r.Errorf("a wait took %v", time.Since(start))
		}
	})
}

func TestFailuresKeepThePace(t *testing.T) {
	for details, validate := range map[string]func(context.Context, *jobs.Work) error{
		"bad row":              func(context.Context, *jobs.Work) error { return errors.New("bad row") },
		"internal error: oops": func(context.Context, *jobs.Work) error { panic("oops") },
		"too large":            func(context.Context, *jobs.Work) error { panic(pgerr.New("54000", "too large")) },
	} {
		run(t, jobs.Kind{Validate: validate}, func(r rig) {
			id := r.submit()
			time.Sleep(delay - 1)
			r.expect(id, jobs.StatusProcessing, jobs.PhaseValidate)
			time.Sleep(time.Nanosecond)
			if job := r.expect(id, jobs.StatusFailed, jobs.PhaseValidate); job.Details != details {
				r.Errorf("details are %q, want %q", job.Details, details)
			}
		})
	}
}

func TestRollbackLeavesNoJob(t *testing.T) {
	run(t, jobs.Kind{}, func(r rig) {
		txn := r.db.Begin()
		id, err := r.Submit(txn, testType, jobs.Target{})
		r.must(err)
		txn.Rollback()
		if _, err := r.Wait(r.Context(), id); !errors.Is(err, jobs.ErrUnknown) {
			r.Errorf("the wait returned %v", err)
		}
		if _, err := jobs.ParseID(string(id)); err != nil || !regexp.MustCompile(`^[a-z2-7]{26}$`).MatchString(string(id)) {
			r.Errorf("the id is %q (%v)", id, err)
		}
		for _, bad := range []jobs.ID{"", "no-such-job", id[1:], id + "a", id + "\n", "A" + id[1:]} {
			if _, err := jobs.ParseID(string(bad)); err == nil {
				r.Errorf("%q passed for an id", bad)
			}
		}
	})
}

func TestPausedJobsMoveOnlyWhenTold(t *testing.T) {
	run(t, jobs.Kind{}, func(r rig) {
		r.SetMode(jobs.Paused)
		id := r.submit()
		ctx, cancel := context.WithTimeout(r.Context(), time.Hour)
		defer cancel()
		if _, err := r.Wait(ctx, id); !errors.Is(err, context.DeadlineExceeded) {
			r.Fatalf("the wait returned %v", err)
		}
		r.expect(id, jobs.StatusSubmitted, jobs.PhaseSubmitted)
		for _, phase := range []jobs.Phase{jobs.PhaseBackfill, jobs.PhaseValidate, jobs.PhaseActivate} {
			job, err := r.RunTo(r.Context(), id, phase)
			if err != nil || job.Phase != phase {
				r.Fatalf("RunTo(%s) returned at %s: %v", phase, job.Phase, err)
			}
			r.expect(id, jobs.StatusProcessing, phase)
		}
		r.SetMode(jobs.Running)
		r.expect(id, jobs.StatusCompleted, jobs.PhaseDone)
	})
}

func TestOnDemandJobsMoveWhenAwaited(t *testing.T) {
	run(t, jobs.Kind{}, func(r rig) {
		r.SetMode(jobs.OnDemand)
		first, second := r.submit(), r.submit()
		time.Sleep(time.Hour)
		r.wait(first)
		r.expect(second, jobs.StatusSubmitted, jobs.PhaseSubmitted)
		if ended, err := r.WaitAll(r.Context()); err != nil || len(ended) != 1 || ended[0].Status != jobs.StatusCompleted {
			r.Errorf("WaitAll returned %v, %v", ended, err)
		}
	})
}

func TestFail(t *testing.T) {
	starts := 0
	run(t, jobs.Kind{Start: func(*catalog.Txn, jobs.Job) error { starts++; return nil }, Backfill: blocking}, func(r rig) {
		working := r.submit()
		time.Sleep(delay / 2)
		idle := r.submit()
		synctest.Wait()
		if done, total, _ := r.Progress(working); done != 3 || total != 10 {
			r.Errorf("progress is %d of %d", done, total)
		}
		for id, phase := range map[jobs.ID]jobs.Phase{working: jobs.PhaseBackfill, idle: jobs.PhaseSubmitted} {
			r.must(r.Fail(r.Context(), id, "told to"))
			if job := r.expect(id, jobs.StatusFailed, phase); job.Details != "told to" {
				r.Errorf("details are %q", job.Details)
			}
			if err := r.Fail(r.Context(), id, "again"); !errors.Is(err, jobs.ErrEnded) {
				r.Errorf("a second Fail returned %v", err)
			}
		}
		if starts != 2 {
			r.Errorf("Start ran %d times for two jobs", starts)
		}
	})
}

func TestJobsEndWithTheirObject(t *testing.T) {
	moot := func(txn *catalog.Txn, job jobs.Job) (jobs.Outcome, bool) {
		return jobs.Outcome{Status: jobs.StatusCancelled}, txn.Catalog().Object(job.Target.Object) == nil
	}
	run(t, jobs.Kind{Backfill: blocking, Moot: moot}, func(r rig) {
		working := r.submit()
		time.Sleep(delay / 2)
		r.expect(working, jobs.StatusProcessing, jobs.PhaseBackfill)
		r.SetMode(jobs.Paused)
		idle := r.submit()
		txn := r.db.Begin()
		txn.Drop(txn.Catalog().Object(catalog.PublicID))
		txn.AfterCommit(r.Review)
		r.must(txn.Commit())
		if job, _ := jobs.Get(r.db.Begin().Store, idle); job.Status != jobs.StatusCancelled {
			r.Errorf("right after the commit, the idle job is %s", job.Status)
		}
		r.expect(working, jobs.StatusCancelled, jobs.PhaseBackfill)
	})
}

func TestActivationRetriesItsConflicts(t *testing.T) {
	tries := 0
	activate := func(txn *catalog.Txn, _ jobs.Job) error {
		txn.Use(catalog.PublicID)
		if tries++; tries > 2 {
			return nil
		}
		rival := txn.Database().Begin()
		rival.Put(&catalog.Table{Meta: catalog.Meta{ID: rival.NewOID(), Schema: catalog.PublicID}})
		return rival.Commit()
	}
	run(t, jobs.Kind{Activate: activate}, func(r rig) {
		id := r.submit()
		r.wait(id)
		if r.expect(id, jobs.StatusCompleted, jobs.PhaseDone); tries != 3 {
			r.Errorf("activation ran %d times", tries)
		}
	})
}

func TestEndedJobsGoWhenANewOneRuns(t *testing.T) {
	run(t, jobs.Kind{}, func(r rig) {
		r.SetMode(jobs.OnDemand)
		expect := func(want ...jobs.ID) {
			r.Helper()
			all, err := jobs.List(r.db.Begin().Store)
			if err != nil || !slices.EqualFunc(all, want, func(job jobs.Job, id jobs.ID) bool { return job.ID == id }) {
				r.Fatalf("the jobs are %v (%v), want %v", all, err, want)
			}
		}
		open := r.submit()
		r.Clock().Advance(time.Second)
		old := r.submit()
		r.wait(old)
		r.Clock().Advance(30 * time.Minute)
		recent := r.submit()
		r.wait(recent)
		r.Clock().Advance(time.Second)
		latest := r.submit()
		expect(open, old, recent, latest)
		r.wait(latest)
		expect(open, recent, latest)
	})
}

func TestAForkResumesFromTheRecord(t *testing.T) {
	run(t, jobs.Kind{Backfill: blocking}, func(r rig) {
		id := r.submit()
		r.Clock().Advance(delay / 2)
		r.expect(id, jobs.StatusProcessing, jobs.PhaseBackfill)

		db, err := r.db.Fork()
		r.must(err)
		backfills := 0
		runner, err := jobs.NewRunner(db, jobs.Config{Delay: delay, Clock: r.Clock().Fork(), Kinds: map[jobs.Type]jobs.Kind{testType: {
			Backfill: func(context.Context, *jobs.Work) error { backfills++; return nil },
		}}})
		r.must(err)
		defer runner.Close()
		fork := rig{r.T, runner, db}
		fork.Clock().Advance(delay / 2)
		if fork.expect(id, jobs.StatusCompleted, jobs.PhaseDone); backfills != 1 {
			r.Errorf("the fork ran %d backfills", backfills)
		}
		if lead := fork.Clock().Now().Sub(r.Clock().Now()); lead != delay/2 {
			r.Errorf("the fork's clock leads by %v", lead)
		}

		waited := make(chan error)
		go func() { _, err := r.Wait(r.Context(), id); waited <- err }()
		synctest.Wait()
		r.Close()
		if err := <-waited; !errors.Is(err, jobs.ErrStopped) {
			r.Errorf("a wait across Close returned %v", err)
		}
		r.expect(id, jobs.StatusProcessing, jobs.PhaseBackfill)
	})
}
