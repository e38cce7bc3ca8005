package rehearse

import (
	"slices"

	"github.com/dsql-local/dsql-local/jobs"
)

// checkDown runs a migration's down part on a copy of the database, as if this
// migration were the last. It reports the first failure.
func (r *runner) checkDown(m *migration) {
	if m.Down == nil {
		return
	}
	for _, fault := range m.Down.Faults {
		r.add(placeOfFault(fault, m.undo), Finding{Code: DownFails, Message: downFails + fault.Err.Error(), Hint: r.faultHint()})
	}
	if len(m.undo) == 0 || len(m.Down.Faults) > 0 {
		return
	}
	r.onFork(r.connect, func(conn *client) {
		if !slices.ContainsFunc(m.undo, func(s *step) bool { return s.Async }) {
			stopJobs(conn.db, m.undo)
		}
		r.runDown(m, conn.under(r.searchPath))
	})
}

const downFails = "the migration cannot be rolled back: "

func (r *runner) runDown(m *migration, conn *client) {
	var block, started []*step
	for _, planned := range m.undo {
		s := conn.expand(planned)
		if !conn.inBlock() {
			block = nil
		}
		done, e := conn.send(s)
		if e != nil {
			r.downFailed(failureIn(m.Down, recordOf(block), s, e))
			return
		}
		block = append(block, s)
		if done.JobID != "" {
			s.job, started = done.JobID, append(started, s)
		}
	}
	for _, s := range started {
		state, _ := conn.db.Jobs().RunTo(r.ctx, jobs.ID(s.job), jobs.PhaseDone) // one that was rolled back is unknown
		if state.Status == jobs.StatusFailed {
			r.add(s.place, Finding{
				Code: DownFails, Message: downFails + "this statement's job fails: " + state.Details,
				Redacted: downFails + "this statement's job fails on a row", Hint: "Mend the rows in the down part, before this statement.",
			})
		}
	}
}

func (r *runner) downFailed(f failure) {
	f.searchPath = r.searchPath
	// An index that is still being built would be valid by the time of a rollback.
	if r.gaps.explain(f.step, f.err) != nil || r.neededIndex(f) != nil || codeOf(f.err) == NotImplemented {
		return
	}
	found := f.finding()
	if found.Code == TransactionRule {
		r.describeTransactionRule(&found, f)
	}
	if found.Hint == "" {
		found.Hint = "Mend the down part, or remove it if the migration cannot be undone."
	}
	found.Code, found.Message, found.Redacted = DownFails, downFails+found.Message, downFails+found.Redacted
	r.add(f.place, found)
}
