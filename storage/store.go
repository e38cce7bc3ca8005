package storage

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/dsql-local/dsql-local/internal/budget"
)

// Store runs transactions over an engine. It is safe for concurrent use.
type Store struct {
	engine Engine
	memory *budget.Budget
	// published is the newest durable state, where transactions begin.
	published atomic.Pointer[state]

	mu sync.Mutex // the commit lock
	// head is the newest applied state. It is ahead of published while commits
	// wait for their sync.
	head  *state
	trail trail
	// failure, once set, refuses every commit.
	failure error
}

// state is the outcome of one commit.
type state struct {
	seq    uint64
	meta   any
	commit *record
	// The pin has a hold for each transaction that reads the state, and one each
	// for being the head and being (or waiting to be) published.
	*Pin
}

func newState(seq uint64, snapshot Snapshot, meta any, commit *record) *state {
	s := &state{seq: seq, meta: meta, commit: commit, Pin: &Pin{snapshot: snapshot}}
	s.refs.Store(2)
	return s
}

// Open returns a store that owns the engine.
func Open(engine Engine) *Store { return open(engine, nil, budget.Default()) }

func open(engine Engine, meta any, memory *budget.Budget) *Store {
	s := &Store{engine: engine, head: newState(0, engine.Snapshot(), meta, &record{})}
	s.published.Store(s.head)
	s.SetBudget(memory)
	return s
}

// SetBudget names the budget to which the store and its later forks charge their
// memory. It must be called before any transaction writes.
func (s *Store) SetBudget(memory *budget.Budget) {
	s.memory = memory
	s.engine.SetTracker(&memory.Tracker)
}

// Budget returns that budget.
func (s *Store) Budget() *budget.Budget { return s.memory }

// Begin starts a transaction at the newest published state. The caller must
// end it with Commit or Rollback.
func (s *Store) Begin() *Txn {
	t := new(Txn)
	s.BeginIn(t)
	return t
}

// BeginIn is Begin for a caller that has a zero Txn to use.
func (s *Store) BeginIn(t *Txn) {
	t.store, t.base = s, s.acquire()
	t.under, t.meta, t.memory.Budget = t.base.snapshot, t.base.meta, s.memory
}

func (s *Store) acquire() *state {
	for {
		// A count of zero means that a newer state has just been published.
		st := s.published.Load()
		if n := st.refs.Load(); n > 0 && st.refs.CompareAndSwap(n, n+1) {
			return st
		}
	}
}

// publish makes st the state where transactions begin, unless a later commit,
// whose sync covered st too, got there first.
func (s *Store) publish(st *state) {
	for {
		old := s.published.Load()
		if old.seq > st.seq {
			st.Release()
			return
		}
		if s.published.CompareAndSwap(old, st) {
			old.Release()
			return
		}
	}
}

// Meta returns the value that the newest published state carries; see
// [Commit.SetMeta].
func (s *Store) Meta() any { return s.published.Load().meta }

// Fork returns an independent store that starts from the newest published state.
func (s *Store) Fork() (*Store, error) {
	st := s.acquire()
	defer st.Release()
	engine, err := s.engine.Fork(st.snapshot)
	if err != nil {
		return nil, err
	}
	return open(engine, st.meta, s.memory), nil
}

// Reset takes the store back to the state in which its engine was made. The function
// is given the newest meta, and returns the next. A transaction that is open keeps
// its snapshot, and fails with [ErrConflict] if it writes.
func (s *Store) Reset(meta func(newest any) any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	engine, ok := s.engine.(Resetter)
	if !ok {
		return errors.New("storage: the engine cannot be reset")
	}
	if s.failure != nil {
		return s.failure
	}
	engine.Reset()
	old := s.head
	s.head, s.trail = newState(old.seq+1, s.engine.Snapshot(), meta(old.meta), &record{}), trail{}
	old.commit.next.Store(lost)
	old.Release()
	s.publish(s.head)
	return nil
}

// Close refuses further commits and closes the engine.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == ErrClosed { //nolint:errorlint // set just below, never wrapped
		return nil
	}
	s.failure = ErrClosed
	return s.engine.Close()
}
