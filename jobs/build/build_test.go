package build_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/memory"
)

const rows, entries storage.Space = 1, 2

var errBadRow = errors.New("bad row")

// byValue indexes each row by its whole value, apart from a few special ones.
var byValue = build.Index{Rows: rows, Entries: entries, NewEncoder: func() (build.Encoder, error) {
	return func(e *build.Entry, _, row string) (bool, error) {
		switch row {
		case "skip":
			return false, nil
		case "bad":
			return false, errBadRow
		case "panic":
			panic("oops")
		}
		e.Key, e.Cover, e.Exempt = append(append(e.Key[:0], row...), 0), append(e.Cover[:0], 'c'), row == "null"
		return true, nil
	}, nil
}}

type monitor struct {
	total int
	done  atomic.Int64
}

func (m *monitor) At(string) error  { return nil }
func (m *monitor) Memory() int      { return 1 << 30 }
func (m *monitor) Expect(total int) { m.total = total }
func (m *monitor) Advance(rows int) { m.done.Add(int64(rows)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rowKey(i int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(i))) }

func load(t testing.TB, n int, value func(i int) string) *storage.Store {
	s := storage.Open(sortedEngine{memory.New()})
	txn := s.Begin()
	must(t, txn.Attach(rows, func(yield func(string, string) bool) {
		for i := 0; i < n && yield(rowKey(i), value(i)); i++ {
		}
	}))
	must(t, txn.Commit())
	return s
}

func indexed(t *testing.T, values ...string) *storage.Store {
	s := load(t, len(values), func(i int) string { return values[i] })
	txn := s.Begin()
	must(t, build.Backfill(t.Context(), txn, byValue, new(monitor)))
	must(t, txn.Commit())
	return s
}

func faults(t *testing.T, from storage.Reader) (found []build.Fault) {
	must(t, build.Check(t.Context(), from, byValue, func(f build.Fault) error {
		found = append(found, f)
		return nil
	}))
	return found
}

var shapes = map[string]func(r *rand.Rand, i int) string{
	"random":        func(r *rand.Rand, _ int) string { return fmt.Sprintf("%016x", r.Uint64()) },
	"shared prefix": func(r *rand.Rand, _ int) string { return fmt.Sprint("https://example.com/users/", r.Uint32()) },
	"few values":    func(r *rand.Rand, _ int) string { return strings.Repeat("x", r.IntN(3)*70) },
	"ascending":     func(_ *rand.Rand, i int) string { return fmt.Sprintf("%09d", i) },
	"descending":    func(_ *rand.Rand, i int) string { return fmt.Sprintf("%09d", 1e8-i) },
}

// sortedEngine fails a stream that is out of order, which the memory engine
// would only load more slowly.
type sortedEngine struct{ storage.Engine }

type sortedStaging struct {
	storage.Staging
	last string
}

func (e sortedEngine) Stage() storage.Staging { return &sortedStaging{Staging: e.Engine.Stage()} }

func (e sortedEngine) Apply(batch storage.Batch) error {
	for i := range batch {
		batch[i].Attach = batch[i].Attach.(*sortedStaging).Staging
	}
	return e.Engine.Apply(batch)
}

func (s *sortedStaging) Load(key, value string) error {
	if key <= s.last {
		return fmt.Errorf("key %q came after %q", key, s.last)
	}
	s.last = key
	return s.Staging.Load(key, value)
}

func TestBackfillMatchesTheTable(t *testing.T) {
	for name, shape := range shapes {
		for _, n := range []int{0, 1, 47, 1024, 20000, 70000} {
			t.Run(fmt.Sprint(name, " ", n), func(t *testing.T) {
				random := rand.New(rand.NewPCG(1, uint64(n)))
				s := load(t, n, func(i int) string { return shape(random, i) })
				txn, m := s.Begin(), new(monitor)
				must(t, build.Backfill(t.Context(), txn, byValue, m))
				must(t, txn.Commit())
				txn = s.Begin()
				if found := faults(t, txn); found != nil || txn.Len(entries) != n {
					t.Errorf("%d entries, with faults %v", txn.Len(entries), found)
				}
				if m.total != n || m.done.Load() != int64(n) {
					t.Errorf("progress ended at %d of %d", m.done.Load(), m.total)
				}
			})
		}
	}
}

func TestBackfillStops(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for value, c := range map[string]struct {
		ctx  context.Context
		want string
	}{"bad": {t.Context(), "bad row"}, "panic": {t.Context(), "internal error: oops"}, "fine": {cancelled, "context canceled"}} {
		s := load(t, 10000, func(i int) string {
			if i == 3000 {
				return value
			}
			return "v"
		})
		if err := build.Backfill(c.ctx, s.Begin(), byValue, new(monitor)); err == nil || err.Error() != c.want {
			t.Errorf("with a %s row, the backfill returned %v", value, err)
		}
	}
}

func TestDuplicates(t *testing.T) {
	s := indexed(t, "null", "a", "null", "ab", "skip", "skip")
	must(t, build.Validate(t.Context(), s.Begin(), entries, new(monitor)))

	s = indexed(t, "z", "a", "m", "z", "a", "z")
	if err := build.Validate(t.Context(), s.Begin(), entries, new(monitor)); !errors.Is(err, build.ErrDuplicate) {
		t.Errorf("validation returned %v", err)
	}
	var got []build.Duplicate
	must(t, build.Duplicates(t.Context(), s.Begin(), entries, func(d build.Duplicate) error {
		got = append(got, d)
		return nil
	}))
	if want := []build.Duplicate{{RowKey: rowKey(1), Count: 2}, {RowKey: rowKey(0), Count: 3}}; !slices.Equal(got, want) {
		t.Errorf("the duplicates are %v, want %v", got, want)
	}
}

func TestCheckFindsEveryKindOfFault(t *testing.T) {
	txn := indexed(t, "a", "b", "c", "d", "e").Begin()
	txn.Delete(rows, rowKey(0), storage.NoIntent)
	txn.Put(rows, rowKey(1), "moved", storage.NoIntent)
	key := "c\x00" + rowKey(2)
	value, _, _ := txn.Get(entries, key)
	txn.Put(entries, key, value+"stale", storage.NoIntent)
	txn.Put(rows, rowKey(3), "skip", storage.NoIntent)
	want := []build.Fault{
		{Problem: build.Missing, RowKey: rowKey(1)}, {Problem: build.Wrong, RowKey: rowKey(2)},
		{Problem: build.Extra, RowKey: rowKey(0)}, {Problem: build.Extra, RowKey: rowKey(1)}, {Problem: build.Extra, RowKey: rowKey(3)},
	}
	if got := faults(t, txn); !slices.Equal(got, want) {
		t.Errorf("the faults are %q, want %q", got, want)
	}
}

func BenchmarkBackfill(b *testing.B) {
	for name, shape := range shapes {
		b.Run(name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			s := load(b, 1_000_000, func(i int) string { return shape(random, i) })
			for b.Loop() {
				txn := s.Begin()
				must(b, build.Backfill(b.Context(), txn, byValue, new(monitor)))
				txn.Rollback()
			}
		})
	}
}
