package disk

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/dsql-local/dsql-local/storage"
)

// A scan steps over every deleted key until a compaction has removed it, which would
// make a queue's table ever slower. So a small space that has lost many keys is copied
// to a new area. Other commits wait for that, hence the bounds on its size.
const (
	minDeleted      = 2048
	maxRenewedKeys  = 4096
	maxRenewedBytes = 2 << 20
)

func (c contents) isWorn() bool {
	return c.len <= maxRenewedKeys && c.deleted >= max(minDeleted, 2*c.len)
}

// renew moves a space to a new area, in a batch that changes nothing else.
func (e *Engine) renew(space storage.Space) error {
	old := e.spaces.Get(space)
	b, next := e.db.NewBatch(), contents{area: e.newArea(), len: old.len}
	if err := e.copyArea(b, old, next.area); err != nil {
		return e.fail(err)
	}
	if b.Len() > maxRenewedBytes {
		old.deleted = 0
		e.setContents(space, old)
		return b.Close()
	}
	if err := errors.Join(loosen(b, old.area), record(b, space, old, next)); err != nil {
		return err
	}
	if err := e.commit(b, pebble.NoSync); err != nil {
		return err
	}
	e.setContents(space, next)
	e.reclaim(old.area)
	return nil
}

func (e *Engine) setContents(space storage.Space, c contents) {
	spaces := *e.spaces
	spaces.Set(space, c)
	e.spaces = &spaces
}

// copyArea adds the keys to b, and stops once that is past maxRenewedBytes.
func (e *Engine) copyArea(b *pebble.Batch, from contents, to area) error {
	if from.len == 0 {
		return nil
	}
	it, err := e.db.NewIter(&pebble.IterOptions{LowerBound: from.area.start(), UpperBound: from.area.end()})
	if err != nil {
		return err
	}
	key := to.start()
	for ok := it.First(); ok && err == nil && b.Len() <= maxRenewedBytes; ok = it.Next() {
		key = append(key[:prefixLen], it.Key()[prefixLen:]...)
		err = b.Set(key, it.Value(), nil)
	}
	return errors.Join(err, it.Close())
}
