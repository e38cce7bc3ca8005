package rehearse

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql"
)

// job is an index build or a validation that the migration has started.
type job struct {
	id jobs.ID
	by *step
	// object is the index or the constraint, and title says what is done to it.
	object, table catalog.OID
	title         string
	// onExisting marks a build on a table that may have rows in production.
	onExisting bool
	status     jobs.Status
	// early is why the job fails on the rows as they were at its statement, if it does.
	early *Finding
	// raced is the first later statement that fails if the job has finished before it.
	raced *failure
}

func (j *job) open() bool { return !j.status.Ended() }

func onlyOpen(list []*job) []*job {
	return slices.DeleteFunc(slices.Clone(list), func(j *job) bool { return !j.open() })
}

// jobList holds the migration's jobs.
type jobList struct {
	// all are in the order of their statements. Those before firstOpen have ended,
	// and those before firstUntried have been tried on the rows that they first met.
	all                     []*job
	firstOpen, firstUntried int
	byID                    map[jobs.ID]*job
	byObject                map[catalog.OID]*job
	byTable                 map[catalog.OID][]*job
}

func newJobList() jobList {
	return jobList{byID: map[jobs.ID]*job{}, byObject: map[catalog.OID]*job{}, byTable: map[catalog.OID][]*job{}}
}

func (l *jobList) add(j *job) {
	l.all, l.byTable[j.table] = append(l.all, j), append(l.byTable[j.table], j)
	l.byID[j.id], l.byObject[j.object] = j, j
}

// namedBy returns the jobs whose ids stand in a statement or in its parameters.
func (l *jobList) namedBy(s *step) (named []*job) {
	given := s.Text + " " + string(bytes.Join(s.params.Values, []byte(" ")))
	for word := range strings.FieldsFuncSeq(given, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if j := l.byID[jobs.ID(word)]; j != nil {
			named = append(named, j)
		}
	}
	return named
}

// followJobs finds the jobs that a statement has brought to an end, or started.
func (r *rehearsal) followJobs(s *step, changes []change) {
	startsBuild := false
	for _, c := range changes {
		switch before := c.before.(type) {
		case *catalog.Index:
			r.noticeEnds(before.Table)
		case *catalog.Table:
			r.noticeEnds(before.ID)
		case nil:
			x, isIndex := c.after.(*catalog.Index)
			startsBuild = startsBuild || isIndex && !x.Valid
		}
	}
	switch {
	case s.job != "":
		state, err := r.db.Jobs().RunTo(r.ctx, jobs.ID(s.job), jobs.PhaseSubmitted)
		r.fail(err)
		r.started(s, state)
	case startsBuild || s.Async && s.is("ALTER TABLE") || s.is("DO"):
		// The id has gone to the user's migrator, or to a block of code.
		states, err := r.db.JobStates(r.ctx)
		r.fail(err)
		for _, state := range states {
			r.started(s, state.Job)
		}
	}
}

// started takes a job, unless it is known, over, or that of a DROP.
func (r *rehearsal) started(s *step, state jobs.Job) {
	j := &job{id: state.ID, by: s, object: state.Target.Object, table: state.Target.Table, status: state.Status}
	if r.jobs.byID[j.id] != nil || !j.open() {
		return
	}
	table := catalog.Get[*catalog.Table](r.schema.catalog, j.table)
	if x := r.indexOf(j); x != nil {
		j.title, j.onExisting = "build of "+r.name(x), r.mayHaveRows(j.table)
	} else if c := table.ConstraintByID(j.object); c != nil {
		j.title = "validation of " + parse.QuoteIdent(c.Name) + " on " + r.name(table)
	} else {
		return
	}
	r.jobs.add(j)
	r.log(JobEvent, s.place, "%s: submitted", j.title)
	r.checkUnfilled(j, table)
}

// indexOf returns the index that a job builds, or nil.
func (r *rehearsal) indexOf(j *job) *catalog.Index {
	return catalog.Get[*catalog.Index](r.schema.catalog, j.object)
}

// noticeEnds finds a table's jobs that have ended without our doing: their object
// is gone, or a block of code has waited for them.
func (r *rehearsal) noticeEnds(table catalog.OID) {
	for _, j := range onlyOpen(r.jobs.byTable[table]) {
		x, c := r.indexOf(j), catalog.Get[*catalog.Table](r.schema.catalog, table).ConstraintByID(j.object)
		if x == nil && c == nil || x != nil && x.Valid {
			r.ended(j, r.runToEnd(r.monitor, j))
		}
	}
}

func (r *rehearsal) runToEnd(in *client, j *job) jobs.Job {
	state, err := in.db.Jobs().RunTo(r.ctx, j.id, jobs.PhaseDone)
	r.fail(err)
	return state
}

func (r *rehearsal) finishOpenJobs() {
	r.finishJobs(r.jobs.all[r.jobs.firstOpen:])
	r.jobs.firstOpen = len(r.jobs.all)
}

// finishJobs runs each open job to its end, and then checks the application's
// queries on what it has changed.
func (r *rehearsal) finishJobs(list []*job) {
	for _, j := range list {
		if !j.open() || r.stopped() {
			continue
		}
		state := r.runToEnd(r.monitor, j)
		for _, phase := range []jobs.Phase{jobs.PhaseBackfill, jobs.PhaseValidate, jobs.PhaseActivate} {
			r.log(JobEvent, j.by.place, "%s: %s", j.title, phase)
			if phase == state.Phase {
				break
			}
		}
		changes := r.schema.update(catalogOf(r.db))
		r.ended(j, state)
		r.checkQueries(r.app.touchedBy(changes, r.schema.catalog), j.by.place, j)
	}
}

func (r *rehearsal) ended(j *job, state jobs.Job) {
	j.status = state.Status
	r.log(JobEvent, j.by.place, "%s: %s", j.title, j.status)
	switch {
	case j.status == jobs.StatusFailed:
		r.jobFailed(j, j.by.place, r.monitor.explainJob(j, state.Details))
	case j.raced != nil && j.early == nil:
		r.jobFailed(j, j.raced.place, r.raceOf(j))
	case j.status != jobs.StatusCompleted:
	case j.early != nil:
		j.early.Detail = "A later statement mends the rows, but on DSQL the job starts at once, and races it. Move that statement before this one."
		r.jobFailed(j, j.by.place, *j.early)
	default:
		r.checkProof(j)
	}
}

func (r *rehearsal) jobFailed(j *job, at *place, found Finding) {
	r.failures++
	if table := r.schema.catalog.Object(j.table); table != nil && r.gaps.otherRows[table.Header().Name] != nil {
		r.note(j.by.place, "the %s may fail only for want of %s", j.title, r.gaps.otherRows[table.Header().Name])
		return
	}
	r.add(at, found)
}

// tryJobsEarly is called before rows may change. The rehearsal holds jobs back, but
// DSQL may run one at once, so each must also survive the rows as they are now.
func (r *rehearsal) tryJobsEarly() {
	untried := onlyOpen(r.jobs.all[r.jobs.firstUntried:])
	r.jobs.firstUntried = len(r.jobs.all)
	untried = slices.DeleteFunc(untried, func(j *job) bool { return !r.monitor.hasRow(j.table, "true") })
	if len(untried) == 0 {
		return
	}
	r.onFork(r.connectLifted, func(fork *client) {
		for _, j := range untried {
			state := r.runToEnd(fork, j)
			if state.Status == jobs.StatusFailed {
				j.early = new(fork.explainJob(j, state.Details))
			}
		}
	})
}

// stopJobs is for a copy of the database on which some steps are about to run. Unless
// one may wait for a job, the copy's jobs are stopped, since each DROP would
// otherwise look at all that the migration holds.
func stopJobs(fork *sql.Database, steps []*step) {
	if !slices.ContainsFunc(steps, func(s *step) bool { return s.is("CALL", "DO") }) {
		fork.Jobs().Close()
	}
}
