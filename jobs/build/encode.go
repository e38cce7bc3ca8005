package build

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/dsql-local/dsql-local/storage"
)

// batchRows is how many rows go to an encoding goroutine at a time.
const batchRows = 1024

// entries is an index's contents on their way to storage. The bytes lie in a few
// blocks and the refs hold no pointers, which spares the garbage collector.
type entries struct {
	blocks []string
	refs   []ref
}

// ref locates an entry: its key, followed by its value.
type ref struct {
	// digits caches eight bytes of the key, for the sort.
	digits         uint64
	block, offset  uint32
	keyLen, length uint32
}

func (e *entries) key(r *ref) string { return e.blocks[r.block][r.offset : r.offset+r.keyLen] }

type row struct{ key, value string }

// batch is a run of rows, and then of their entries.
type batch struct {
	rows  []row
	block string
	refs  []ref
}

// encodeAll returns the entries of all rows, in the rows' order.
func encodeAll(ctx context.Context, from storage.Reader, x Index, m Monitor) (*entries, error) {
	total := from.Len(x.Rows)
	m.Expect(total)
	encoders := make([]Encoder, min(runtime.GOMAXPROCS(0), total/batchRows+1))
	for i := range encoders {
		var err error
		if encoders[i], err = x.NewEncoder(); err != nil {
			return nil, err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	queue := make(chan *batch, len(encoders))
	// Row slices go round, so that a table of any size needs only a few.
	spare := make(chan []row, 2*len(encoders)+1)
	for _, encode := range encoders {
		group.Go(guard(func() error { return encodeBatches(ctx, encode, queue, spare, m) }))
	}
	var batches []*batch
	group.Go(guard(func() (err error) {
		defer close(queue)
		batches, err = readBatches(ctx, from, x.Rows, queue, spare)
		return err
	}))
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return gather(batches), nil
}

// guard turns a panic into an error, since on a goroutine of ours it would end
// the process.
func guard(f func() error) func() error {
	return func() (err error) {
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("internal error: %v", p)
			}
		}()
		return f()
	}
}

func readBatches(ctx context.Context, from storage.Reader, space storage.Space, queue chan<- *batch, spare <-chan []row) ([]*batch, error) {
	var batches []*batch
	var rows []row
	send := func() error {
		b := &batch{rows: rows}
		batches = append(batches, b)
		select {
		case queue <- b:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		select {
		case rows = <-spare:
		default:
			rows = nil
		}
		return nil
	}
	err := from.Scan(space, storage.Range{}, func(key, value string) error {
		if rows = append(rows, row{key, value}); len(rows) < batchRows {
			return nil
		}
		return send()
	})
	if err == nil {
		err = send()
	}
	return batches, err
}

func encodeBatches(ctx context.Context, encode Encoder, queue <-chan *batch, spare chan<- []row, m Monitor) error {
	var e Entry
	var buf []byte
	for b := range queue {
		buf, b.refs = buf[:0], make([]ref, 0, len(b.rows))
		for _, r := range b.rows {
			has, err := encode(&e, r.key, r.value)
			if err != nil {
				return err
			}
			if has {
				start, keyLen := len(buf), 0
				buf, keyLen = e.Append(buf, r.key)
				b.refs = append(b.refs, ref{offset: uint32(start), keyLen: uint32(keyLen), length: uint32(len(buf) - start)})
			}
		}
		m.Advance(len(b.rows))
		select {
		case spare <- b.rows[:0]:
		default:
		}
		b.rows, b.block = nil, string(buf)
		if err := breathe(ctx); err != nil {
			return err
		}
	}
	return nil
}

func gather(batches []*batch) *entries {
	n := 0
	for _, b := range batches {
		n += len(b.refs)
	}
	e := &entries{refs: make([]ref, 0, n)}
	for i, b := range batches {
		e.blocks = append(e.blocks, b.block)
		for _, r := range b.refs {
			r.block = uint32(i)
			e.refs = append(e.refs, r)
		}
	}
	return e
}
