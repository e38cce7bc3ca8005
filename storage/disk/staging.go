package disk

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/dsql-local/dsql-local/storage"
)

const (
	// stagingBytes is how much a staging writes at a time. Clients' commits
	// queue behind such a batch, so it is small.
	stagingBytes = 256 << 10
	// stagingWrites is how many changes it gathers before it looks them up.
	stagingWrites = 256
)

// staging fills a loose area, without syncs: the log keeps its order, so the
// sync of the commit that attaches the area covers them.
type staging struct {
	engine *Engine
	contents
	key   []byte
	batch *pebble.Batch
	// pending holds the last write of each key that is not in the batch yet.
	pending map[string]storage.Write
}

// Stage implements [storage.Engine].
func (e *Engine) Stage() storage.Staging {
	a := e.newArea()
	return &staging{engine: e, contents: contents{area: a}, key: a.start(), batch: e.db.NewBatch(), pending: map[string]storage.Write{}}
}

// RunBytes implements [storage.Engine]. Pebble's compactions merge the runs.
func (e *Engine) RunBytes() int { return cmp.Or(e.options.RunBytes, defaultRunBytes) }

func (s *staging) Load(key, value string) error {
	s.key = append(s.key[:prefixLen], key...)
	s.len++
	if err := s.batch.Set(s.key, []byte(value), nil); err != nil || s.batch.Len() < stagingBytes {
		return err
	}
	return s.flush()
}

func (s *staging) Write(w storage.Write) error {
	s.pending[w.Key] = w
	if len(s.pending) < stagingWrites {
		return nil
	}
	return s.flush()
}

func (s *staging) flush() (err error) {
	err = s.engine.enter()
	if err != nil {
		return err
	}
	defer s.engine.busy.Done()
	err = s.commit()
	if err != nil || len(s.pending) == 0 {
		return err
	}
	writes := slices.SortedFunc(maps.Values(s.pending), func(a, b storage.Write) int { return cmp.Compare(a.Key, b.Key) })
	clear(s.pending)
	s.contents, err = s.engine.write(s.batch, s.contents, slices.Values(writes))
	if err != nil {
		return err
	}
	return s.commit()
}

// commit writes the batch, with the mark by which a restart finds the area.
func (s *staging) commit() error {
	b := s.batch
	if b.Empty() {
		return nil
	}
	s.batch = s.engine.db.NewBatch()
	if err := b.Set(s.area.looseKey(), nil, nil); err != nil {
		return err
	}
	return s.engine.commit(b, pebble.NoSync)
}

// finish returns the staged contents, which the commit of b is to attach.
func (s *staging) finish(b *pebble.Batch) (contents, error) {
	err := errors.Join(s.flush(), b.Delete(s.area.looseKey(), nil))
	return s.contents, err
}

func (s *staging) Discard() {
	if s.engine.enter() == nil {
		defer s.engine.busy.Done()
		_ = s.engine.discard(s.area) // if this fails, the next Open does it
	}
}
