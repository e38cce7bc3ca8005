package build

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/storage"
)

// A batch, which goes to an encoding goroutine, ends at either of these.
const (
	batchRows  = 1024
	batchBytes = 1 << 20
)

type row struct{ key, value string }

// batch is a run of rows, and then of their entries.
type batch struct {
	rows  []row
	block string
	count int
}

// source turns a table's rows into entries, a run at a time.
type source struct {
	from     storage.Reader
	rows     storage.Space
	encoders []Encoder
	monitor  Monitor
	// rest is the rows that no run has covered, unless done.
	rest storage.Range
	done bool
	// held counts the bytes of the current run.
	held atomic.Int64
}

func newSource(from storage.Reader, x Index, m Monitor) (_ *source, err error) {
	total := from.Len(x.Rows)
	m.Expect(total)
	encoders := make([]Encoder, min(runtime.GOMAXPROCS(0), (total+batchRows-1)/batchRows))
	for i := range encoders {
		encoders[i], err = x.NewEncoder()
		if err != nil {
			return nil, err
		}
	}
	return &source{from: from, rows: x.Rows, encoders: encoders, monitor: m}, nil
}

// encodeRun returns the entries of the next rows, in the rows' order. It stops
// soon after they take up limit bytes.
func (s *source) encodeRun(ctx context.Context, limit int) (*entries, error) {
	s.done = len(s.encoders) == 0
	if s.done {
		return &entries{}, nil // the table is empty, as most are in a migration
	}
	s.held.Store(0)
	group, ctx := errgroup.WithContext(ctx)
	queue := make(chan *batch, len(s.encoders))
	// Row slices go round, so that a table of any size needs only a few.
	spare := make(chan []row, 2*len(s.encoders)+1)
	for _, encode := range s.encoders {
		group.Go(guard(func() error { return s.encodeBatches(ctx, encode, queue, spare) }))
	}
	var batches []*batch
	group.Go(guard(func() (err error) {
		defer close(queue)
		batches, err = s.readBatches(ctx, limit, queue, spare)
		return err
	}))
	if err := group.Wait(); err != nil {
		return nil, err
	}
	blocks, count := make([]string, len(batches)), 0
	for i, b := range batches {
		blocks[i], count = b.block, count+b.count
	}
	return newEntries(blocks, count), nil
}

// guard makes f fit to run on a goroutine of its own.
func guard(f func() error) func() error {
	return func() error { return jobs.Guard(f) }
}

func (s *source) readBatches(ctx context.Context, limit int, queue chan<- *batch, spare <-chan []row) ([]*batch, error) {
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
	size := 0
	err := s.from.Scan(s.rows, s.rest, func(key, value string) error {
		if s.held.Load() >= int64(limit) {
			s.rest.Start = key
			return errScanned
		}
		rows, size = append(rows, row{key, value}), size+len(value)
		if len(rows) < batchRows && size < min(batchBytes, limit) {
			return nil
		}
		size = 0
		return send()
	})
	s.done = err == nil
	if s.done || errors.Is(err, errScanned) {
		err = send()
	}
	return batches, err
}

func (s *source) encodeBatches(ctx context.Context, encode Encoder, queue <-chan *batch, spare chan<- []row) error {
	var e Entry
	var buf []byte
	for b := range queue {
		buf = buf[:0]
		for _, r := range b.rows {
			has, err := encode(&e, r.key, r.value)
			if err != nil {
				return err
			}
			if has {
				buf, b.count = appendEntry(buf, &e, r.key), b.count+1
			}
		}
		s.monitor.Advance(len(b.rows))
		s.held.Add(int64(len(buf) + b.count*refBytes))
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
