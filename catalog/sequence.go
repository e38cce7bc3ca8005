package catalog

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// SequenceState is where a sequence stands. Until Called, Last is the value to
// be handed out next.
type SequenceState struct {
	Last   int64
	Called bool
}

// SequenceState returns where a sequence stands.
func (db *Database) SequenceState(s *Sequence) SequenceState {
	db.counters.mu.Lock()
	defer db.counters.mu.Unlock()
	return db.counters.stateOf(s)
}

func (c *counters) stateOf(s *Sequence) SequenceState {
	if state, ok := c.sequences[s.ID]; ok {
		return state
	}
	return SequenceState{Last: s.Start}
}

// reserve advances a sequence by a block of at most its CACHE values.
func (t *Txn) reserve(s *Sequence) (first, stop int64, err error) {
	c := t.db.counters
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.stateOf(s)
	first = state.Last
	if state.Called {
		first, err = s.after(first)
		if err != nil {
			return 0, 0, err
		}
	}
	stop = s.blockEnd(first)
	c.set(s.ID, &SequenceState{Last: stop, Called: true})
	t.drew = true
	return first, stop, nil
}

func (s *Sequence) after(last int64) (int64, error) {
	next := last + s.Increment // wraps on overflow, which the comparisons with last detect
	limit, bound, restart := "maximum", s.Max, s.Min
	within := next > last && next <= s.Max
	if s.Increment < 0 {
		limit, bound, restart = "minimum", s.Min, s.Max
		within = next < last && next >= s.Min
	}
	switch {
	case within:
		return next, nil
	case s.Cycle:
		return restart, nil
	}
	return 0, pgerr.New(pgerrcode.SequenceGeneratorLimitExceeded,
		`nextval: reached %s value of sequence "%s" (%d)`, limit, s.Name, bound)
}

// SetValue moves a sequence, as setval does. No rollback undoes that.
func (t *Txn) SetValue(s *Sequence, value int64, called bool) error {
	if value < s.Min || value > s.Max {
		return pgerr.New(pgerrcode.NumericValueOutOfRange,
			`setval: value %d is out of bounds for sequence "%s" (%d..%d)`, value, s.Name, s.Min, s.Max)
	}
	c := t.db.counters
	c.mu.Lock()
	defer c.mu.Unlock()
	c.set(s.ID, &SequenceState{Last: value, Called: called})
	t.drew = true
	return nil
}

// RestartSequence makes value a sequence's next one, if the transaction commits.
func (t *Txn) RestartSequence(id OID, value int64) { t.resetSequence(id, &SequenceState{Last: value}) }

// resetSequence sets a sequence's state at the commit, or forgets it if state is nil.
func (t *Txn) resetSequence(id OID, state *SequenceState) {
	if t.resets == nil {
		t.resets = map[OID]*SequenceState{}
	}
	t.resets[id] = state
}

func (c *counters) reset(states map[OID]*SequenceState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, state := range states {
		c.set(id, state)
	}
}

// pin records the state of a sequence that is about to be altered, so that a new
// START does not move one that was never used.
func (c *counters) pin(s *Sequence) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.set(s.ID, new(c.stateOf(s)))
}
