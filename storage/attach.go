package storage

import "iter"

// attachment is the staged contents of a space, on their way to a commit.
type attachment struct {
	space   Space
	staging Staging
	// seen is the last commit whose writes the contents have.
	seen *record
}

// Attach stages a stream of ascending keys as the contents of a space, as of the
// transaction's snapshot. Commit replays over them whatever others have written
// to the space since, and then replaces the space at once, so no concurrent
// write or delete is undone. The keys enter no conflict history.
//
// The stream may be cut into shares, which the engine may read concurrently.
// Contents of more than [Txn.RunBytes] come in several calls, with no key in two
// of them. A transaction attaches at most one space, and does not itself see the
// result.
func (t *Txn) Attach(space Space, shares ...iter.Seq2[string, string]) error {
	if t.attach == nil {
		t.attach = &attachment{space: space, staging: t.store.engine.Stage(), seen: t.base.commit}
		if staging, ok := t.attach.staging.(ParallelStaging); ok && len(shares) > 1 {
			staging.LoadFirst(shares)
			return nil
		}
	} else if t.attach.space != space {
		panic("storage: a transaction attached two spaces")
	}
	for _, share := range shares {
		for key, value := range share {
			if err := t.attach.staging.Load(key, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// RunBytes is how much one call of Attach should cover. It is unbounded in memory.
func (t *Txn) RunBytes() int { return t.store.engine.RunBytes() }

// catchUpEarly does most of the work of catchUp before the commit lock is taken.
func (a *attachment) catchUpEarly(s *Store) error {
	if a == nil {
		return nil
	}
	st := s.acquire()
	defer st.Release()
	return a.catchUp(st)
}

// catchUp brings the staged contents, if there are any, up to a later state.
func (a *attachment) catchUp(st *state) error {
	for a != nil && a.seen != st.commit {
		a.seen = a.seen.next.Load()
		if a.seen == lost {
			return ErrConflict
		}
		if err := a.replay(a.seen.find(a.space), st.snapshot); err != nil {
			return err
		}
	}
	return nil
}

// replay gives each key that a commit wrote the value that it has in a later state.
func (a *attachment) replay(written *keySet, later Reader) error {
	if written == nil {
		return nil
	}
	if written.cleared {
		return ErrConflict
	}
	for i, e := range written.entries {
		if e.op() == opLock {
			continue
		}
		value, found, err := later.Get(a.space, written.key(i))
		if err != nil {
			return err
		}
		if err := a.staging.Write(Write{Key: written.key(i), Value: value, Delete: !found}); err != nil {
			return err
		}
	}
	return nil
}
