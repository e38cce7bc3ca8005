package exec

import (
	"runtime"
	"slices"
	"sync"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/storage"
)

const maxWorkers = 8

// parallel aggregates parts of a table side by side, each in a run of its own. The parts
// are merged in their order, so the result is that of one run, row for row.
type parallel struct {
	*aggregation
	input step
	// driver is the scan that is split, and hashes are built once for all workers.
	driver *plan.Scan
	hashes []*hash
}

// part is the keys that a worker reads in its driving scan.
type part struct {
	driver *plan.Scan
	keys   storage.Range
}

// parallel returns a step that does what input does, which feeds an aggregation.
func (c *compiler) parallel(a *aggregation, input step) step {
	p := &parallel{aggregation: a, input: input}
	for n := a.Input; p.driver == nil; {
		if join, ok := n.(*plan.Join); ok {
			if h, ok := join.Right.(*plan.Hash); ok {
				p.hashes = append(p.hashes, c.hashes[h])
			}
		}
		if scan, ok := n.(*plan.Scan); ok {
			p.driver = scan
		} else {
			n = plan.Inputs(n)[0]
		}
	}
	return p.run
}

func (p *parallel) run(r *run) error {
	count := min(runtime.GOMAXPROCS(0), maxWorkers)
	if count == 1 {
		return p.input(r)
	}
	for _, h := range p.hashes {
		if _, err := h.table(r); err != nil {
			return err
		}
	}
	session := &sharedSession{Session: r.env.Session}
	workers, results := make([]*run, count), make([]*groups, count)
	var running sync.WaitGroup
	for i := range workers {
		// Memory that one goroutine allocates for all would share cache lines.
		running.Go(func() {
			workers[i] = p.newWorker(r, session, i, count)
			results[i] = p.work(workers[i])
		})
	}
	running.Wait()
	for _, w := range workers {
		w.finishWorker()
	}
	// One run meets the same error in its proper place, or needs less memory.
	if slices.Contains(results, nil) {
		return p.input(r)
	}
	for _, result := range results {
		p.merge(r, result)
	}
	return nil
}

// newWorker returns the run for the ith of so many parts.
func (p *parallel) newWorker(r *run, session fn.Session, i, count int) *run {
	env := *r.env
	env.Session = session
	if env.Meter != nil {
		env.Meter = env.Meter.ForWorker()
	}
	w := &run{env: &env, txn: r.txn, view: r.view, params: r.params, part: &part{driver: p.driver}}
	w.fit(shape{values: len(r.frame), counters: len(r.counters), states: len(r.states), cursors: len(r.cursors)})
	copy(w.frame, r.frame)
	for _, h := range p.hashes {
		w.states[h.place] = r.states[h.place]
	}
	bounds := slices.Concat([]string{""}, p.Splits, []string{""})
	last := len(bounds) - 1
	w.part.keys = storage.Range{Start: bounds[i*last/count], End: bounds[(i+1)*last/count]}
	return w
}

// work returns a worker's groups, or nil if it fails in any way.
func (p *parallel) work(w *run) *groups {
	defer func() { _ = recover() }()
	g := p.open(w)
	if err := p.input(w); err != nil {
		return nil
	}
	return g
}

// finishWorker ends a worker, on the goroutine of its statement.
func (r *run) finishWorker() {
	for _, c := range r.cursors {
		if c != nil && c.scan != nil {
			r.txn.Use(c.Table.Schema)
		}
	}
	meter := r.env.Meter
	r.finish()
	if meter != nil {
		meter.Reset()
	}
}

func (p *parallel) merge(r *run, from *groups) {
	into := p.place.in(r)
	for i := range from.rows.len {
		r.tick()
		group := p.group(r, into, 0, from.rows.row(i))
		for _, call := range p.calls {
			pgerr.Check(call.total(into, group).(fn.Mergeable).Merge(call.total(from, i)))
		}
	}
}

// sharedSession lets workers call what immutable functions and the quota need of a session.
type sharedSession struct {
	fn.Session
	mu sync.Mutex
}

// Reserve implements fn.Session.
func (s *sharedSession) Reserve(bytes int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Session.Reserve(bytes)
}

// Notice implements fn.Session.
func (s *sharedSession) Notice(notice *pgerr.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Session.Notice(notice)
}
