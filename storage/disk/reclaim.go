package disk

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// reclaimEvery gathers the drops of a whole migration or test into one pass.
const reclaimEvery = time.Second

// drop is a deleted area.
type drop struct {
	area area
	// taken counts the snapshots from before the deletion.
	taken uint64
}

// heldBy reports whether Pebble keeps the area's keys for a snapshot, as it does
// even for one that cannot reach them.
func (d drop) heldBy(s *snapshot) bool { return s.number <= d.taken && d.area <= s.lastArea }

// loosen adds the deletion of an area to b.
func loosen(b *pebble.Batch, a area) error {
	return errors.Join(b.DeleteRange(a.start(), a.end(), nil), b.Set(a.looseKey(), nil, nil))
}

// discard deletes an area that no snapshot reads.
func (e *Engine) discard(a area) error {
	b := e.db.NewBatch()
	if err := loosen(b, a); err != nil {
		return err
	}
	if err := e.commit(b, pebble.NoSync); err != nil {
		return err
	}
	e.reclaim(a)
	return nil
}

// reclaim gives the space of areas that were just deleted back, once no snapshot
// holds them. Pebble would wait for further writes to do so.
func (e *Engine) reclaim(areas ...area) {
	if len(areas) == 0 {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.dropped) == 0 && e.ctx.Err() == nil {
		e.busy.Go(e.runReclaimer)
	}
	for _, a := range areas {
		e.dropped = append(e.dropped, drop{a, e.taken})
	}
}

// runReclaimer runs while e.dropped lists anything.
func (e *Engine) runReclaimer() {
	for more := true; more; {
		select {
		case <-time.After(cmp.Or(e.options.ReclaimEvery, reclaimEvery)):
		case <-e.ctx.Done():
			return
		}
		unread := e.unreadDrops()
		for _, d := range unread {
			if err := e.compact(d.area); err != nil {
				if e.ctx.Err() == nil {
					_ = e.fail(err) // OnFailure hears of it
				}
				return
			}
		}
		e.mu.Lock()
		e.dropped = slices.DeleteFunc(e.dropped, func(d drop) bool { return slices.Contains(unread, d) })
		more = len(e.dropped) > 0
		e.mu.Unlock()
	}
}

func (e *Engine) unreadDrops() []drop {
	e.mu.Lock()
	defer e.mu.Unlock()
	unread := slices.Clone(e.dropped)
	for s := range e.open {
		unread = slices.DeleteFunc(unread, func(d drop) bool { return d.heldBy(s) })
	}
	return unread
}

func (e *Engine) compact(a area) error {
	if err := e.db.Compact(e.ctx, a.start(), a.end(), false); err != nil {
		return err
	}
	b := e.db.NewBatch()
	if err := b.Delete(a.looseKey(), nil); err != nil {
		return err
	}
	return e.commit(b, pebble.NoSync)
}
