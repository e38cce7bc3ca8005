package storage

import "iter"

// attachment is the staged contents of a space, on their way to a commit.
type attachment struct {
	space   Space
	staging Staging
}

// Attach stages a stream of ascending keys as the contents of a space, as of the
// transaction's snapshot. Commit replays over them whatever others have written
// to the space since, and then replaces the space at once, so no concurrent
// write or delete is undone. The keys enter no conflict history.
//
// Contents of more than [Txn.RunBytes] come in several calls, with no key in two
// of them. A transaction attaches at most one space, and does not itself see the
// result.
func (t *Txn) Attach(space Space, sorted iter.Seq2[string, string]) error {
	if t.attach == nil {
		t.attach = &attachment{space: space, staging: t.store.engine.Stage()}
	} else if t.attach.space != space {
		panic("storage: a transaction attached two spaces")
	}
	for key, value := range sorted {
		if err := t.attach.staging.Load(key, value); err != nil {
			return err
		}
	}
	return nil
}

// RunBytes is how much one call of Attach should cover. It is unbounded in memory.
func (t *Txn) RunBytes() int { return t.store.engine.RunBytes() }

// replay applies a later commit to the staged contents.
func (a *attachment) replay(r *record) error {
	w := r.sets.find(a.space)
	if w == nil {
		return nil
	}
	if w.cleared {
		return ErrConflict
	}
	for write := range w.writes {
		if err := a.staging.Write(write); err != nil {
			return err
		}
	}
	return nil
}
