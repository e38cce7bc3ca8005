package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/storage"
)

var errIndexGone = errors.New("the index was deleted")

func backfill(ctx context.Context, w *jobs.Work) error {
	txn := w.DB.Begin()
	defer txn.Rollback()
	t, x, err := target(txn.Store, w.Job)
	if x == nil {
		return cmp.Or(err, errIndexGone)
	}
	counted, err := readSize(txn.Store, t.Sizes, spaceKey(x.Entries))
	if err != nil {
		return err
	}
	c := &census{index: x, flaws: make([][tooLong + 1]atomic.Int64, x.Key.Len())}
	spec := build.Index{Rows: t.Items, Entries: x.Entries, NewEncoder: func() (build.Encoder, error) { return c.encode, nil }}
	if err := build.Backfill(ctx, txn.Store, spec, w); err != nil {
		return err
	}
	txn.Store.Check(func(commit *storage.Commit) error {
		if _, x, err := target(commit.Before(), w.Job); x == nil {
			return cmp.Or(err, errIndexGone)
		}
		// What writers have added since the snapshot stays, on top of its true size.
		_, err := growth{t.Sizes, spaceKey(x.Entries), c.bytes.Load() - counted}.add(commit)
		return err
	})
	w.Details = c.String()
	return txn.Commit()
}

// census makes a backfill's entries, and counts the items that get none.
type census struct {
	index          *Index
	entries, bytes atomic.Int64
	// flaws counts the items left out, by their first flawed attribute and its flaw.
	flaws [][tooLong + 1]atomic.Int64
}

func (c *census) encode(e *build.Entry, itemKey, stored string) (bool, error) {
	x, item := c.index, attr.Item(stored)
	if i, f := x.Key.firstFlaw(item); f != sound {
		c.flaws[i][f].Add(1)
		return false, nil
	}
	projected := x.project(item)
	e.Key, e.Cover = x.appendKey(e.Key[:0], itemKey, item), append(e.Cover[:0], projected...)
	c.entries.Add(1)
	c.bytes.Add(int64(projected.Size() + entryOverhead))
	return true, nil
}

func (c *census) String() string {
	var reasons []string
	var leftOut int64
	for i := range c.flaws {
		a, limit := c.index.Key.at(i)
		for f, why := range []string{
			missing: "is missing", wrongType: "has the wrong type (not " + a.Type.String() + ")",
			empty: "is empty", tooLong: fmt.Sprintf("is longer than %d bytes", limit),
		} {
			if n := c.flaws[i][f].Load(); n > 0 {
				leftOut += n
				reasons = append(reasons, fmt.Sprintf("%d where %s %s", n, a.Name, why))
			}
		}
	}
	text := fmt.Sprintf("indexed %d of %d items", c.entries.Load(), c.entries.Load()+leftOut)
	if leftOut == 0 {
		return text
	}
	return fmt.Sprintf("%s; left out %d: %s", text, leftOut, strings.Join(reasons, ", "))
}
