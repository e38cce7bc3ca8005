package catalog

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/dsql-local/dsql-local/storage"
)

// counters are the numbers that a database has handed out. No rollback takes them
// back, so they live outside transactions. In a durable database each commit
// carries along those that have moved, so a restart repeats no number that a
// finished transaction has seen.
type counters struct {
	lastOID   atomic.Uint32
	lastRowID atomic.Uint64

	mu        sync.Mutex
	sequences map[OID]SequenceState
	// unsaved lists the sequences that have moved since the last commit, and saved
	// holds the ids as of then. unsaved is nil unless the database is durable.
	unsaved map[OID]struct{}
	saved   lastIDs
}

// CounterSpace holds lastIDs under idsKey, and each SequenceState under its
// sequence's big-endian oid, as JSON.
const idsKey = "ids"

type lastIDs struct {
	OID   uint32
	RowID uint64
}

func oidKey(id OID) string { return string(binary.BigEndian.AppendUint32(nil, uint32(id))) }

func newCounters(ids lastIDs, sequences map[OID]SequenceState) *counters {
	c := &counters{sequences: sequences, saved: ids}
	c.lastOID.Store(max(ids.OID, uint32(FirstUserID-1)))
	c.lastRowID.Store(ids.RowID)
	return c
}

// loadCounters returns the counters of a durable database.
func loadCounters(from storage.Reader) (*counters, error) {
	var ids lastIDs
	sequences := map[OID]SequenceState{}
	err := from.Scan(storage.CounterSpace, storage.Range{}, func(key, value string) error {
		if key == idsKey {
			return json.Unmarshal([]byte(value), &ids)
		}
		if len(key) != len(oidKey(0)) {
			return fmt.Errorf("the key %x is unknown", key)
		}
		var state SequenceState
		err := json.Unmarshal([]byte(value), &state)
		sequences[OID(binary.BigEndian.Uint32([]byte(key)))] = state
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("decoding the counters: %w", err)
	}
	c := newCounters(ids, sequences)
	c.unsaved = map[OID]struct{}{}
	return c, nil
}

func (c *counters) ids() lastIDs { return lastIDs{c.lastOID.Load(), c.lastRowID.Load()} }

func (c *counters) durable() bool { return c.unsaved != nil }

// fork returns a copy that is not durable.
func (c *counters) fork() *counters {
	c.mu.Lock()
	defer c.mu.Unlock()
	return newCounters(c.ids(), maps.Clone(c.sequences))
}

// restore puts every sequence of a database that is not durable into a given state.
func (c *counters) restore(sequences map[OID]SequenceState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.sequences)
	maps.Copy(c.sequences, sequences)
}

// set moves a sequence, or forgets it if state is nil. The caller holds the lock.
func (c *counters) set(id OID, state *SequenceState) {
	if state != nil {
		c.sequences[id] = *state
	} else {
		delete(c.sequences, id)
	}
	if c.durable() {
		c.unsaved[id] = struct{}{}
	}
}

// save adds what has moved to a commit. That happens in the critical section, so
// older numbers never overwrite newer ones.
func (c *counters) save(commit *storage.Commit) error {
	if !c.durable() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	put := func(key string, value any) error {
		text, err := json.Marshal(value)
		commit.Write(storage.CounterSpace, storage.Write{Key: key, Value: string(text)})
		return err
	}
	for id := range c.unsaved {
		if state, ok := c.sequences[id]; !ok {
			commit.Write(storage.CounterSpace, storage.Write{Key: oidKey(id), Delete: true})
		} else if err := put(oidKey(id), state); err != nil {
			return err
		}
	}
	clear(c.unsaved)
	if ids := c.ids(); ids != c.saved {
		c.saved = ids
		return put(idsKey, ids)
	}
	return nil
}
