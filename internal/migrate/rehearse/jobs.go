package rehearse

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/jobs"
)

// job is an index build or a validation that the migration has started.
type job struct {
	id jobs.ID
	by *place
	// object is the oid of the index or constraint, and title says what is done to it.
	object, title string
	isBuild       bool
	// onExisting marks a build on a table that may have rows in production.
	onExisting bool
	status     jobs.Status
}

func (j *job) open() bool { return !j.status.Ended() }

// jobOf returns the build of an index, or nil if the index is of the baseline.
func (r *rehearsal) jobOf(x *index) *job {
	if i := slices.IndexFunc(r.jobs, func(j *job) bool { return j.isBuild && j.object == x.oid }); i >= 0 {
		return r.jobs[i]
	}
	return nil
}

// followJobs finds the jobs that a statement has started, or brought to an end.
func (r *rehearsal) followJobs(s *step) {
	known := make(map[jobs.ID]*job, len(r.jobs))
	for _, j := range r.jobs {
		known[j.id] = j
	}
	const query = "SELECT job_id, status, coalesce(details, ''), job_type, object_id, object_name FROM sys.jobs WHERE job_type <> 'DROP'"
	for _, row := range r.monitor.rows(query) {
		id, status := jobs.ID(row[0]), jobs.Status(row[1])
		switch j := known[id]; {
		case j == nil && !status.Ended():
			j = &job{id: id, by: s.place, object: row[4], title: "validation of " + row[5], status: status}
			if x := r.indexByOID(j.object); x != nil && row[3] == "INDEX_BUILD" {
				j.title, j.isBuild, j.onExisting = "build of "+x.name, true, r.existing[x.tableOID]
			}
			r.jobs = append(r.jobs, j)
			r.log(JobEvent, j.by, "%s: submitted", j.title)
		case j != nil && j.open() && status.Ended():
			r.ended(j, status, row[2])
		}
	}
}

// finishJobs takes each open job through its phases, and plans the
// application's queries in each.
func (r *rehearsal) finishJobs(list []*job) {
	for _, j := range list {
		for _, phase := range []jobs.Phase{jobs.PhaseBackfill, jobs.PhaseValidate, jobs.PhaseActivate, jobs.PhaseDone} {
			if !j.open() || r.stopped() {
				break
			}
			state, err := r.db.Jobs().RunTo(r.ctx, j.id, phase)
			r.fail(err)
			if state.Status.Ended() {
				r.ended(j, state.Status, state.Details)
			} else {
				r.log(JobEvent, j.by, "%s: %s", j.title, phase)
			}
			r.replan(j.by, j)
		}
	}
}

func (r *rehearsal) ended(j *job, status jobs.Status, details string) {
	j.status = status
	r.log(JobEvent, j.by, "%s: %s", j.title, status)
	x := r.indexByOID(j.object)
	if x != nil {
		x.valid = status == jobs.StatusCompleted
	}
	switch {
	case status == jobs.StatusFailed:
		found, explained := Finding{}, false
		if !j.isBuild {
			found, explained = r.offendingRows(j.object)
		} else if x != nil && x.unique {
			found, explained = r.duplicateKeys(x)
		}
		if !explained {
			found = Finding{
				Code: Failed, Message: "the " + j.title + " fails: " + details, redacted: "the " + j.title + " fails on a row",
				Hint: "Mend the rows first. A failed job does not fail the deploy: it only leaves its index or constraint invalid.",
			}
		}
		r.add(j.by, found)
	case status == jobs.StatusCompleted && x != nil && x.unique:
		if r.monitor.value("SELECT 1 FROM "+x.table+" WHERE "+cmp.Or(r.predicateOf(x), "true")+" LIMIT 1") == "" {
			r.note(j.by, "unique index %s saw no rows, so its build proves nothing; load production's with --baseline", x.name)
		}
	}
}
