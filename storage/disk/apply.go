package disk

import (
	"bytes"
	"errors"
	"fmt"
	"iter"

	"github.com/cockroachdb/pebble/v2"

	"github.com/dsql-local/dsql-local/storage"
)

// maxBatchBytes stays clear of the 4 GiB at which Pebble panics. Only a loading
// transaction, which has no quota, can get there.
const maxBatchBytes = 3 << 30

var errTooLarge = fmt.Errorf("a transaction cannot write more than %d GiB to a data directory", maxBatchBytes>>30)

// Apply implements [storage.Engine].
func (e *Engine) Apply(batch storage.Batch) error {
	if err := e.enter(); err != nil {
		return err
	}
	defer e.busy.Done()
	for _, change := range batch {
		if !e.spaces.Get(change.Space).isWorn() {
			continue
		}
		if err := e.renew(change.Space); err != nil {
			return err
		}
	}
	b := e.db.NewBatch()
	spaces := *e.spaces
	var dropped []area
	for _, change := range batch {
		old := spaces.Get(change.Space)
		next, err := e.change(b, old, change)
		if errors.Is(err, errTooLarge) || errors.Is(err, storage.ErrClosed) {
			return err
		} else if err != nil {
			// The commit's checks have run, and count on it to save what they added.
			return e.fail(err)
		}
		if old.area != 0 && old.area != next.area {
			dropped = append(dropped, old.area)
			err = loosen(b, old.area)
		}
		err = errors.Join(err, record(b, change.Space, old, next))
		if err != nil {
			return err
		}
		spaces.Set(change.Space, next)
	}
	if err := e.commit(b, pebble.NoSync); err != nil {
		return err
	}
	e.spaces = &spaces
	e.reclaim(dropped...)
	return nil
}

// change adds one space's change to b, and returns the space's new contents.
func (e *Engine) change(b *pebble.Batch, c contents, change storage.SpaceChange) (_ contents, err error) {
	if change.Attach != nil {
		c, err = change.Attach.(*staging).finish(b)
		if err != nil {
			return c, err
		}
	} else if change.Clear {
		c = contents{}
	}
	return e.write(b, c, change.Writes)
}

// write adds ascending writes to b. It looks each key up, to keep the length
// exact: plans, and so results' order, must not depend on the engine.
func (e *Engine) write(b *pebble.Batch, c contents, writes iter.Seq[storage.Write]) (_ contents, err error) {
	existing := finder{db: e.db, contents: c}
	defer func() { err = errors.Join(err, existing.close()) }()
	e.mu.Lock()
	nextSnapshot := e.taken + 1
	e.mu.Unlock()
	var key []byte
	for w := range writes {
		if c.area == 0 {
			c.area = e.newArea()
		}
		if key == nil {
			key = c.area.start()
		}
		key = append(key[:prefixLen], w.Key...)
		had, known := e.recent.slot(c.area, w.Key).change(nextSnapshot, c.area, w.Key)
		if !known {
			had, err = existing.has(key)
		}
		switch {
		case err != nil:
		case b.Len() > maxBatchBytes:
			err = errTooLarge
		case !w.Delete:
			err = b.Set(key, []byte(w.Value), nil)
			if !had {
				c.len++
			}
		case had:
			err = b.Delete(key, nil)
			c.len, c.deleted = c.len-1, c.deleted+1
		}
		if err != nil {
			return c, err
		}
	}
	return c, nil
}

// finder looks for ascending keys in the newest state of an area.
type finder struct {
	db *pebble.DB
	contents
	it *pebble.Iterator
}

func (f *finder) has(key []byte) (found bool, err error) {
	if f.len == 0 {
		return false, nil
	}
	if f.it == nil {
		f.it, err = f.db.NewIter(&pebble.IterOptions{LowerBound: f.area.start(), UpperBound: f.area.end()})
		if err != nil {
			return false, err
		}
	}
	found = f.it.SeekPrefixGE(key) && bytes.Equal(f.it.Key(), key)
	return found, f.it.Error()
}

func (f *finder) close() error {
	if f.it == nil {
		return nil
	}
	return f.it.Close()
}

// record adds a space's own record to b, if that has changed.
func record(b *pebble.Batch, space storage.Space, old, next contents) error {
	switch next {
	case old:
		return nil
	case contents{}:
		return b.Delete(spaceKey(space), nil)
	}
	return b.Set(spaceKey(space), next.encode(), nil)
}

// Sync implements [storage.Engine].
func (e *Engine) Sync() error {
	if e.IsNew() {
		return nil
	}
	return e.sync()
}

// sync waits for an empty record to reach the log, behind all earlier ones.
// Pebble's log writer serves all who wait with one fdatasync.
func (e *Engine) sync() error {
	if err := e.enter(); err != nil {
		return err
	}
	defer e.busy.Done()
	b := e.db.NewBatch()
	if err := b.LogData(nil, nil); err != nil {
		return err
	}
	return e.commit(b, pebble.Sync)
}

// commit writes a batch, and closes it.
func (e *Engine) commit(b *pebble.Batch, options *pebble.WriteOptions) error {
	if err := e.failed(); err != nil {
		return err
	}
	if err := e.db.Apply(b, options); err != nil {
		return e.fail(err)
	}
	return b.Close()
}
