package simulation

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/jobs"
)

var phases = []jobs.Phase{jobs.PhaseSubmitted, jobs.PhaseBackfill, jobs.PhaseValidate, jobs.PhaseActivate, jobs.PhaseDone}

func rank(p jobs.Phase) int { return slices.Index(phases, p) }

var errInjected = errors.New("an injected failure")

// job is one that is open, or that built an index which still exists.
type job struct {
	// Job is the record as last acknowledged.
	jobs.Job
	// table and kind are empty for a DROP.
	table, kind string
	// run is set while it waits at a point inside a phase.
	run *run
}

// builds reports whether a job's index exists.
func (s *simulation) builds(j *job) bool {
	return s.state[j.table] != nil && s.state[j.table].indexes[j.kind]
}

func (s *simulation) records() (all []jobs.Job) {
	db := s.machine.db.Data()
	txn := db.Begin()
	defer txn.Rollback()
	all, err := jobs.List(txn.Store)
	if s.checkUp(); err != nil {
		s.failf("listing the jobs: %v", err)
	}
	return all
}

// settleJobs follows DDL: it ends the builds of what is gone, and finds new jobs.
func (s *simulation) settleJobs() {
	for _, j := range slices.Clone(s.jobs) {
		if j.kind == "" || s.builds(j) {
			continue
		}
		if !j.Status.Ended() {
			s.counts["builds dropped in phase "+string(j.Phase)]++
			for !j.Status.Ended() {
				s.advance(j, nil)
			}
			if j.Status == jobs.StatusFailed {
				s.failf("the build of a dropped index failed: %s", j.Details)
			}
		}
		s.forget(j)
	}
	for _, record := range s.records() {
		if record.Status.Ended() || slices.ContainsFunc(s.jobs, func(j *job) bool { return j.ID == record.ID }) {
			continue
		}
		j := &job{Job: record}
		if record.Type == "INDEX_BUILD" {
			j.table, j.kind, _ = strings.Cut(strings.TrimPrefix(record.Target.Name, "public."), "_")
		}
		s.jobs = append(s.jobs, j)
	}
}

func (s *simulation) forget(j *job) {
	s.jobs = slices.DeleteFunc(s.jobs, func(other *job) bool { return other == j })
}

// recoverJobs follows a restart. Only a job that was moving may have changed.
func (s *simulation) recoverJobs() {
	records := s.records()
	for _, j := range slices.Clone(s.jobs) {
		i := slices.IndexFunc(records, func(r jobs.Job) bool { return r.ID == j.ID })
		if i < 0 {
			s.failf("the job for %s is lost", j.Target.Name)
		}
		got, moving := records[i], j.run != nil || j.kind != "" && !s.builds(j)
		if rank(got.Phase) < rank(j.Phase) || !moving && (got.Phase != j.Phase || got.Status != j.Status) {
			s.failf("a restart turned the job\n%+v into\n%+v", j.Job, got)
		}
		if j.kind != "" && !j.Status.Ended() {
			s.counts["builds restarted in phase "+string(j.Phase)]++
		}
		if j.Job, j.run = got, nil; j.kind == "" && got.Status.Ended() {
			s.forget(j)
		}
	}
	s.settleJobs()
}

func (s *simulation) openJobs() []*job {
	return slices.DeleteFunc(slices.Clone(s.jobs), func(j *job) bool { return j.Status.Ended() })
}

func (s *simulation) moveJob() {
	open := s.openJobs()
	if len(open) == 0 || s.oneIn(2) && len(open) < 3 {
		return
	}
	j := pick(s, open)
	if j.run != nil && j.kind != "" && s.oneIn(25) {
		s.advance(j, errInjected)
	} else {
		s.advance(j, nil)
	}
}

func (s *simulation) finishJobs() {
	for _, j := range s.openJobs() {
		for !j.Status.Ended() {
			s.advance(j, nil)
		}
	}
}

// advance moves a job to its next point or phase. It passes a waiting job an outcome.
func (s *simulation) advance(j *job, outcome error) {
	m := s.machine
	s.note("moving the job for %s, in phase %s (%v)", j.Target.Name, j.Phase, outcome)
	r := j.run
	if r == nil {
		r = &run{parked: make(chan string, 1), resume: make(chan error, 1), ended: make(chan error, 1)}
		j.run = r
		m.runs.Store(j.ID, r)
		go func(id jobs.ID, next jobs.Phase) {
			var err error
			r.record, err = m.db.Jobs().RunTo(m.ctx, id, next)
			r.ended <- err
		}(j.ID, phases[rank(j.Phase)+1])
	} else {
		r.resume <- outcome
	}
	select {
	case point := <-r.parked:
		s.note("    it waits at %s", point)
	case err := <-r.ended:
		if s.checkUp(); err != nil {
			s.failf("moving a job: %v", err)
		}
		m.runs.Delete(j.ID)
		j.Job, j.run = r.record, nil
		s.judgeJob(j, outcome)
	case <-m.ctx.Done():
	}
	s.checkUp()
}

func (s *simulation) judgeJob(j *job, injected error) {
	s.note("    it is %s, in phase %s %s", j.Status, j.Phase, j.Details)
	switch {
	case j.kind == "" && j.Status == jobs.StatusCompleted:
		s.forget(j)
	case j.kind != "" && !s.builds(j):
	case injected != nil:
		if j.Status != jobs.StatusFailed {
			s.failf("the job has ignored a failure")
		}
		s.counts["builds failed on purpose"]++
	case j.Status == jobs.StatusFailed:
		if j.Phase != jobs.PhaseValidate || !s.state[j.table].duplicates(j.kind) {
			s.failf("a job failed for no reason")
		}
		s.counts["builds failed over duplicates"]++
	case j.Status == jobs.StatusCancelled:
		s.failf("a job was cancelled for no reason")
	case j.Status == jobs.StatusCompleted:
		s.schema++
		s.counts["builds completed"]++
		s.checkUnique()
		s.checkIndex(j)
	}
}

func (s *simulation) checkUnique() {
	for _, j := range s.jobs {
		if s.builds(j) && rank(j.Phase) >= rank(jobs.PhaseActivate) && s.state[j.table].duplicates(j.kind) {
			s.failf("the validated index %s holds a duplicate", j.Target.Name)
		}
	}
}

func (s *simulation) checkIndex(j *job) {
	valid := "f;"
	if j.Status == jobs.StatusCompleted {
		valid = "t;"
	}
	s.expect(s.admin, fmt.Sprintf("SELECT indisvalid FROM pg_index WHERE indexrelid = '%s'::regclass", j.Target.Name), valid)
	if rank(j.Phase) > rank(jobs.PhaseBackfill) {
		s.expect(s.admin, fmt.Sprintf("SELECT * FROM emulator.check_index('%s')", j.Target.Name), "")
		s.counts["indexes compared with their tables"]++
	}
}

// audit checks every row and index.
func (s *simulation) audit() {
	if got := s.observe(s.admin); got != s.state.String() {
		s.failf("the database holds\n%s\nand should hold\n%v", got, s.state)
	}
	indexes := 0
	for _, t := range s.state {
		indexes += len(t.indexes)
	}
	for _, j := range s.jobs {
		if s.builds(j) {
			s.checkIndex(j)
			indexes--
		}
	}
	if indexes != 0 {
		s.failf("%d indexes have no job", indexes)
	}
	if s.state["t2"] != nil {
		s.expect(s.admin, "SELECT * FROM emulator.check_index('t2_id_key')", "")
	}
	s.checkUnique()
}
