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
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.stateOf(s)
}

func (db *Database) stateOf(s *Sequence) SequenceState {
	if state, ok := db.sequences[s.ID]; ok {
		return state
	}
	return SequenceState{Last: s.Start}
}

// reserve advances a sequence by a block of at most its CACHE values.
func (db *Database) reserve(s *Sequence) (first, stop int64, err error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	state := db.stateOf(s)
	first = state.Last
	if state.Called {
		if first, err = s.after(first); err != nil {
			return 0, 0, err
		}
	}
	stop = s.blockEnd(first)
	db.sequences[s.ID] = SequenceState{Last: stop, Called: true}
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

// SetValue moves a sequence, as setval does.
func (db *Database) SetValue(s *Sequence, value int64, called bool) error {
	if value < s.Min || value > s.Max {
		return pgerr.New(pgerrcode.NumericValueOutOfRange,
			`setval: value %d is out of bounds for sequence "%s" (%d..%d)`, value, s.Name, s.Min, s.Max)
	}
	db.setSequence(s.ID, SequenceState{Last: value, Called: called})
	return nil
}

// RestartSequence makes value a sequence's next one, if the transaction commits.
func (t *Txn) RestartSequence(id OID, value int64) {
	t.AfterCommit(func() {
		if t.catalog.Object(id) != nil {
			t.db.setSequence(id, SequenceState{Last: value})
		}
	})
}

func (db *Database) setSequence(id OID, state SequenceState) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.sequences[id] = state
}

// pinSequence records the state of a sequence that is about to be altered, so
// that a new START does not move one that was never used.
func (db *Database) pinSequence(s *Sequence) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.sequences[s.ID] = db.stateOf(s)
}

func (db *Database) forgetSequence(id OID) {
	db.mu.Lock()
	defer db.mu.Unlock()
	delete(db.sequences, id)
}
