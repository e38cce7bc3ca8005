package storage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Commit is a transaction inside the commit's critical section. As a [Reader]
// it shows the state that is about to be: the newest one, with the
// transaction's writes laid over it. It is valid only during the check that
// received it.
type Commit struct {
	overlay
	txn  *Txn
	meta any
	// seen is the last commit that the transaction has been compared with.
	seen *record
	// contended lists the spaces that both it and a later commit wrote.
	contended []Space
	// late holds the writes of checks.
	late writeSets
}

// Before returns the newest state without the transaction's writes.
func (c *Commit) Before() Reader { return c.under }

// Meta returns the value that the newest state carries.
func (c *Commit) Meta() any { return c.meta }

// SetMeta sets the value that the new state, and all after it, will carry. The
// value must be immutable. It lives in memory alone, and suits a decoded form of
// what the same commit writes.
func (c *Commit) SetMeta(meta any) { c.meta = meta }

// Write adds a write to the commit, in a space that transactions leave alone. It
// suits a value that must be stored in the order of commits, and enters no history.
func (c *Commit) Write(space Space, w Write) { c.late.open(space).write(w) }

// Contended reports whether a space that the transaction wrote has had keys
// written by another since its snapshot.
func (c *Commit) Contended(space Space) bool { return slices.Contains(c.contended, space) }

// Conflict says on which key a commit has lost, and gives the winner's label.
type Conflict struct {
	Space Space
	Key   string
	Rival any
}

// Watch gives the transaction a label, by which those that lose to it know it. If it
// loses on a key itself, onConflict runs while it can still be read.
func (t *Txn) Watch(label any, onConflict func(Conflict)) { t.label, t.onConflict = label, onConflict }

// Clash returns [ErrConflict], for a check that has found another's key with the
// same prefix as one that the transaction wrote.
func (c *Commit) Clash(space Space, prefix string) error {
	own, _ := c.sets.find(space).next(Range{Start: prefix})
	c.txn.lostOn = &Conflict{Space: space, Key: own.Key}
	for r := range c.txn.base.commit.later {
		if theirs := r.find(space); theirs != nil {
			if i, _ := theirs.search(prefix); i < len(theirs.entries) && strings.HasPrefix(theirs.key(i), prefix) {
				c.txn.lostOn.Rival = r.label
			}
		}
	}
	return ErrConflict
}

// Check adds a function to run in the commit's critical section, after those
// added before it. Its error fails the commit. Every other commit waits for it,
// so it must be brief.
func (t *Txn) Check(check func(*Commit) error) { t.checks = append(t.checks, check) }

// Commit ends the transaction, whatever it returns. It keeps three rules.
//
//  1. Of two overlapping transactions with conflicting intents on a key, the
//     later to commit fails with [ErrConflict].
//  2. A state is published only once it is durable, so no reader sees what a
//     crash could undo.
//  3. A commit fails only once what it lost to is published, so a transaction
//     that begins afterwards does not lose to the same commit again.
func (t *Txn) Commit() error {
	if t.base == nil {
		return ErrDone
	}
	defer t.Rollback()
	if !t.Wrote() && len(t.checks) == 0 {
		return nil
	}
	// A commit that adds no row is never refused, so a full store can still be emptied.
	if t.grows {
		if err := t.store.memory.CheckGrowth(); err != nil {
			return err
		}
	}
	// Most of the history is compared before taking the lock, which then covers
	// only the commits that slip in between.
	c := &Commit{overlay: overlay{sets: t.sets}, txn: t, seen: t.base.commit}
	if err := cmp.Or(t.catchUp(c), t.attach.catchUpEarly(t.store)); err != nil {
		return t.failCommit(err)
	}
	batch := t.batch()
	st, err := t.apply(c, batch, newRecord(t.sets, t.label))
	if err != nil {
		return t.failCommit(err)
	}
	return t.store.syncAndPublish(st)
}

func (t *Txn) failCommit(err error) error {
	if t.lostOn != nil && t.onConflict != nil {
		t.onConflict(*t.lostOn)
	}
	return cmp.Or(t.store.publishHead(), err)
}

// syncAndPublish takes over one hold on an applied state.
func (s *Store) syncAndPublish(st *state) error {
	if err := s.engine.Sync(); err != nil {
		st.Release()
		return s.fail(err)
	}
	s.publish(st)
	return nil
}

// publishHead returns once every commit that has been applied is published. It
// shares the sync that those commits are waiting for.
func (s *Store) publishHead() error {
	s.mu.Lock()
	head := s.head
	if s.failure != nil || head == s.published.Load() {
		s.mu.Unlock()
		return nil
	}
	head.Retain()
	s.mu.Unlock()
	return s.syncAndPublish(head)
}

// catchUp compares the transaction with the commits that it has not yet seen.
func (t *Txn) catchUp(c *Commit) error {
	for r := range c.seen.later {
		if r == lost && t.Wrote() {
			return ErrConflict
		}
		for i := range t.sets {
			mine := &t.sets[i]
			theirs := r.find(mine.space)
			if theirs == nil {
				continue
			}
			if key, clash := theirs.conflicts(mine); clash {
				t.lostOn = &Conflict{mine.space, key, r.label}
				return ErrConflict
			}
			if theirs.changes && !c.Contended(mine.space) {
				c.contended = append(c.contended, mine.space)
			}
		}
		c.seen = r
	}
	return nil
}

func (t *Txn) batch() Batch {
	if t.attach != nil {
		t.sets.open(t.attach.space)
	}
	batch := make(Batch, 0, len(t.sets))
	for i := range t.sets {
		w := &t.sets[i]
		change := SpaceChange{Space: w.space, Clear: w.cleared, Writes: w.writes}
		if t.attach != nil && t.attach.space == w.space {
			change.Attach = t.attach.staging
		}
		if w.changes || change.Attach != nil {
			batch = append(batch, change)
		}
	}
	return batch
}

// apply is the critical section. It returns the new head.
func (t *Txn) apply(c *Commit, batch Batch, r *record) (*state, error) {
	s := t.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil {
		return nil, s.failure
	}
	if err := t.catchUp(c); err != nil {
		return nil, err
	}
	old := s.head
	if err := t.attach.catchUp(old); err != nil {
		return nil, err
	}
	c.under, c.meta = old.snapshot, old.meta
	for _, check := range t.checks {
		if err := check(c); err != nil {
			return nil, err
		}
	}
	for i := range c.late {
		batch = append(batch, SpaceChange{Space: c.late[i].space, Writes: c.late[i].writes})
	}
	if err := s.engine.Apply(batch); err != nil {
		return nil, fmt.Errorf("storage: applying a commit: %w", err)
	}
	t.attach = nil
	s.head = newState(old.seq+1, s.engine.Snapshot(), c.meta, r)
	old.commit.next.Store(s.head.commit)
	s.trail.extend(r, s.memory)
	old.Release()
	return s.head, nil
}

// fail stops the store after a failed sync: the head then holds a commit that
// may be lost, and nothing can be built on it.
func (s *Store) fail(cause error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil {
		s.failure = fmt.Errorf("storage: a commit could not be made durable: %w", cause)
	}
	return s.failure
}
