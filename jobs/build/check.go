package build

import (
	"context"

	"github.com/dsql-local/dsql-local/storage"
)

// Duplicate is a key that a unique index holds more than once.
type Duplicate struct {
	// RowKey is the key of the first of the rows.
	RowKey string
	Count  int
}

// Duplicates yields the duplicates among an index's entries, in key order.
func Duplicates(ctx context.Context, from storage.Reader, index storage.Space, yield func(Duplicate) error) error {
	return eachDuplicate(ctx, from, index, func(int) {}, yield)
}

func eachDuplicate(ctx context.Context, from storage.Reader, index storage.Space, advance func(int), yield func(Duplicate) error) error {
	var run Duplicate
	var runKey string
	flush := func() error {
		if run.Count < 2 {
			return nil
		}
		return yield(run)
	}
	n := 0
	err := from.Scan(index, storage.Range{}, func(key, value string) error {
		n++
		if n%reportEvery == 0 {
			advance(reportEvery)
			if err := breathe(ctx); err != nil {
				return err
			}
		}
		unique, counts := UniqueKey(key, value)
		if counts && run.Count > 0 && unique == runKey {
			run.Count++
			return nil
		}
		err := flush()
		run, runKey = Duplicate{RowKey: key[len(unique):], Count: 1}, unique
		return err
	})
	if err != nil {
		return err
	}
	advance(n % reportEvery)
	return flush()
}

// Problem is a way in which an index can disagree with its table.
type Problem string

// The problems.
const (
	// Missing: a row has no entry.
	Missing Problem = "missing"
	// Extra: an entry's row is gone, or should have another key or no entry.
	Extra Problem = "extra"
	// Wrong: an entry has the right key and the wrong value.
	Wrong Problem = "wrong"
)

// Fault is one disagreement between an index and its table.
type Fault struct {
	Problem Problem
	RowKey  string
}

// Check compares an index with its table, and yields every fault. It shares only
// the encoder with the build, so as not to repeat the build's mistakes. A row
// whose entry cannot be computed counts as missing.
func Check(ctx context.Context, from storage.Reader, x Index, yield func(Fault) error) error {
	encode, err := x.NewEncoder()
	if err != nil {
		return err
	}
	c := checker{ctx: ctx, from: from, index: x, encode: encode, yield: yield}
	if err := from.Scan(x.Rows, storage.Range{}, c.row); err != nil {
		return err
	}
	return from.Scan(x.Entries, storage.Range{}, c.entry)
}

type checker struct {
	ctx     context.Context
	from    storage.Reader
	index   Index
	encode  Encoder
	yield   func(Fault) error
	scratch Entry
	buf     []byte
}

// want returns a row's entry, or an empty key if it has none.
func (c *checker) want(rowKey, row string) (key, value string, err error) {
	if has, err := c.encode(&c.scratch, rowKey, row); !has {
		return "", "", err
	}
	var n int
	c.buf, n = c.scratch.Append(c.buf[:0], rowKey)
	both := string(c.buf)
	return both[:n], both[n:], nil
}

func (c *checker) row(rowKey, row string) error {
	key, value, rowErr := c.want(rowKey, row)
	if err := context.Cause(c.ctx); err != nil {
		return err
	}
	if rowErr != nil {
		return c.yield(Fault{Missing, rowKey})
	}
	if key == "" {
		return nil
	}
	held, found, err := c.from.Get(c.index.Entries, key)
	switch {
	case err != nil:
		return err
	case !found:
		return c.yield(Fault{Missing, rowKey})
	case held != value:
		return c.yield(Fault{Wrong, rowKey})
	}
	return nil
}

func (c *checker) entry(key, value string) error {
	if err := context.Cause(c.ctx); err != nil {
		return err
	}
	rowKey, _ := Split(key, value)
	row, found, err := c.from.Get(c.index.Rows, rowKey)
	if err != nil {
		return err
	}
	if found {
		// A row whose entry cannot be computed should have none.
		if want, _, _ := c.want(rowKey, row); want == key {
			return nil
		}
	}
	return c.yield(Fault{Extra, rowKey})
}
