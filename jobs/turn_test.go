package jobs_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/storage"
)

func TestABuildStaysSubmittedUntilItsTurn(t *testing.T) {
	run(t, jobs.Kind{Backfill: blocking}, func(r rig) {
		r.db.SetBudget(budget.New(64 << 20))
		txn := r.db.Begin()
		for i := range 5000 {
			txn.Store.Put(0, fmt.Sprint(i), strings.Repeat("v", 1000), storage.NoIntent)
		}
		r.must(txn.Commit())
		first, second := r.submit(), r.submit()
		r.Clock().Advance(delay)
		r.expect(second, jobs.StatusProcessing, jobs.PhaseBackfill)
		third, fourth := r.submit(), r.submit()
		r.Clock().Advance(delay)
		r.expect(third, jobs.StatusSubmitted, jobs.PhaseSubmitted)

		r.must(r.Fail(r.Context(), fourth, "while it waits"))
		r.must(r.Fail(r.Context(), first, "to make room"))
		r.expect(third, jobs.StatusProcessing, jobs.PhaseBackfill)
	})
}

func TestADormantRunnerStartsNothingUntilItIsUsed(t *testing.T) {
	run(t, jobs.Kind{}, func(r rig) {
		named, other := r.submit(), r.submit()
		db, err := r.db.Fork()
		r.must(err)
		backfills := 0
		count := jobs.Kind{Backfill: func(context.Context, *jobs.Work) error { backfills++; return nil }}
		runner, err := jobs.NewRunner(db, jobs.Config{Kinds: map[jobs.Type]jobs.Kind{testType: count}, Dormant: true})
		r.must(err)
		defer runner.Close()
		fork := rig{r.T, runner, db}
		synctest.Wait()
		fork.wait(named)
		fork.expect(other, jobs.StatusSubmitted, jobs.PhaseSubmitted)
		fork.Wake()
		fork.expect(other, jobs.StatusCompleted, jobs.PhaseDone)
		if backfills != 2 {
			r.Errorf("the fork ran %d backfills", backfills)
		}
	})
}
