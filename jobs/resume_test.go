package jobs_test

import (
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/jobs"
)

// A restart forgets how far the clock was moved, so a job can seem to come from
// the future.
func TestAJobFromTheFutureIsPacedFromItsResumption(t *testing.T) {
	run(t, jobs.Kind{}, func(r rig) {
		r.Clock().Advance(24 * time.Hour)
		id := r.submit()
		r.Close()
		resumed, err := jobs.NewRunner(r.db, jobs.Config{Kinds: map[jobs.Type]jobs.Kind{testType: {}}, Delay: delay})
		r.must(err)
		defer resumed.Close()
		time.Sleep(delay - 1)
		r.expect(id, jobs.StatusProcessing, jobs.PhaseActivate)
		time.Sleep(time.Nanosecond)
		r.expect(id, jobs.StatusCompleted, jobs.PhaseDone)
	})
}
