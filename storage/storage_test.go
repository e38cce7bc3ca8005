package storage_test

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/memory"
)

const space storage.Space = 7

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scan(t rapid.TB, from storage.Reader, r storage.Range) []string {
	t.Helper()
	var pairs []string
	must(t, from.Scan(space, r, func(key, value string) error {
		pairs = append(pairs, key+"="+value)
		return nil
	}))
	return pairs
}

func commit(t rapid.TB, s *storage.Store, write func(*storage.Txn)) {
	t.Helper()
	txn := s.Begin()
	write(txn)
	must(t, txn.Commit())
}

func put(key, value string) func(*storage.Txn) {
	return func(txn *storage.Txn) { txn.Put(space, key, value, storage.KeyWrite) }
}

func expect(t rapid.TB, s *storage.Store, want ...string) {
	t.Helper()
	txn := s.Begin()
	defer txn.Rollback()
	if got := scan(t, txn, storage.Range{}); !slices.Equal(got, want) {
		t.Fatalf("the store holds %q, want %q", got, want)
	}
}

func TestConflictMatrix(t *testing.T) {
	actions := []struct {
		name string
		do   func(*storage.Txn, string)
	}{
		{"delete", func(txn *storage.Txn, key string) { txn.Delete(space, key, storage.KeyWrite) }},
		{"for update", func(txn *storage.Txn, key string) { txn.Lock(space, key, storage.ForUpdate) }},
		{"non-key update", func(txn *storage.Txn, key string) { txn.Put(space, key, "v", storage.NonKeyWrite) }},
		{"key share", func(txn *storage.Txn, key string) { txn.Lock(space, key, storage.KeyShare) }},
		{"no intent", func(txn *storage.Txn, key string) { txn.Put(space, key, "v", storage.NoIntent) }},
		{"delete, then key share", func(txn *storage.Txn, key string) {
			txn.Delete(space, key, storage.KeyWrite)
			txn.Lock(space, key, storage.KeyShare)
		}},
	}
	conflicts := []string{
		"xxxx.x",
		"xxxx.x",
		"xxx..x",
		"xx...x",
		"......",
		"xxxx.x",
	}
	for i, first := range actions {
		for j, second := range actions {
			t.Run(first.name+" against "+second.name, func(t *testing.T) {
				s := storage.Open(memory.New())
				commit(t, s, put("k", "0"))
				a, b, elsewhere := s.Begin(), s.Begin(), s.Begin()
				first.do(a, "k")
				second.do(b, "k")
				second.do(elsewhere, "other")
				must(t, a.Commit())
				must(t, elsewhere.Commit())
				if err := b.Commit(); errors.Is(err, storage.ErrConflict) != (conflicts[i][j] == 'x') {
					t.Errorf("the later commit returned %v", err)
				}
				commit(t, s, func(later *storage.Txn) { second.do(later, "k") })
			})
		}
	}
}

// model is a transaction, and the map that it should read as.
type model struct {
	reader storage.Reader
	want   map[string]string
}

func (m model) check(t *rapid.T, key *rapid.Generator[string]) {
	r := storage.Range{Start: key.Draw(t, "start"), End: key.Draw(t, "end"), Reverse: rapid.Bool().Draw(t, "reverse")}
	var want []string
	for _, k := range slices.Sorted(maps.Keys(m.want)) {
		if k >= r.Start && (r.End == "" || k < r.End) {
			want = append(want, k+"="+m.want[k])
		}
	}
	if r.Reverse {
		slices.Reverse(want)
	}
	if got := scan(t, m.reader, r); !slices.Equal(got, want) {
		t.Fatalf("scan of %+v gave %q, want %q", r, got, want)
	}
	value, found, err := m.reader.Get(space, r.Start)
	if wanted, has := m.want[r.Start]; err != nil || found != has || value != wanted {
		t.Fatalf("Get(%q) = %q, %v, %v", r.Start, value, found, err)
	}
	if n := m.reader.Len(space); n != len(m.want) {
		t.Fatalf("Len = %d, want %d", n, len(m.want))
	}
}

func TestReadsMatchAMap(t *testing.T) {
	key := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 'a', 'b', 0xff}), 0, 3), func(b []byte) string { return string(b) })
	rapid.Check(t, func(t *rapid.T) {
		s := storage.Open(memory.New())
		txn, own, committed := s.Begin(), map[string]string{}, map[string]string{}
		var frozen []model
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				for _, k := range rapid.SliceOf(key).Draw(t, "keys") {
					own[k] = strconv.Itoa(int(txn.Mark()))
					txn.Put(space, k, own[k], storage.KeyWrite)
				}
			},
			"delete": func(t *rapid.T) {
				for _, k := range rapid.SliceOf(key).Draw(t, "keys") {
					delete(own, k)
					txn.Delete(space, k, storage.KeyWrite)
				}
			},
			"lock": func(t *rapid.T) { txn.Lock(space, key.Draw(t, "key"), storage.ForUpdate) },
			"drop": func(*rapid.T) { txn.DropSpace(space); clear(own) },
			"view": func(*rapid.T) { frozen = append(frozen, model{txn.View(), maps.Clone(own)}) },
			"commit": func(t *rapid.T) {
				frozen = []model{{s.Begin(), committed}}
				must(t, txn.Commit())
				txn, committed = s.Begin(), maps.Clone(own)
			},
			"rollback": func(*rapid.T) {
				txn.Rollback()
				txn, own, frozen = s.Begin(), maps.Clone(committed), nil
			},
			"": func(t *rapid.T) {
				for _, m := range append(frozen, model{txn, own}) {
					m.check(t, key)
				}
			},
		})
	})
}

func TestSpacesAreIndependent(t *testing.T) {
	const spaces = 5000
	s := storage.Open(memory.New())
	for i := range storage.Space(spaces) {
		commit(t, s, func(txn *storage.Txn) { txn.Put(i, "k", fmt.Sprint(i), storage.KeyWrite) })
	}
	before := s.Begin()
	for i := storage.Space(0); i < spaces; i += 2 {
		commit(t, s, func(txn *storage.Txn) { txn.DropSpace(i) })
	}
	after := s.Begin()
	for i := range storage.Space(spaces) {
		old, _, _ := before.Get(i, "k")
		if _, kept, _ := after.Get(i, "k"); old != fmt.Sprint(i) || kept != (i%2 == 1) {
			t.Fatalf("space %d held %q, and was kept: %v", i, old, kept)
		}
	}
}

func TestPrefix(t *testing.T) {
	for prefix, want := range map[string]string{"": "", "a": "b", "a\xff": "b", "\xff\xff": "", "a\x00": "a\x01"} {
		if got := storage.PrefixEnd(prefix); got != want {
			t.Errorf("PrefixEnd(%q) = %q, want %q", prefix, got, want)
		}
	}
}

func TestAttachReplaysLaterWrites(t *testing.T) {
	s := storage.Open(memory.New())
	commit(t, s, put("replaced", "0"))
	builder, writer := s.Begin(), s.Begin()
	commit(t, s, func(txn *storage.Txn) { txn.Delete(space, "a", storage.NoIntent) })
	must(t, builder.Attach(space, func(yield func(string, string) bool) {
		_ = yield("a", "old") && yield("b", "old") && yield("c", "old") && yield("d", "old")
	}))
	commit(t, s, put("b", "new"))
	expect(t, s, "b=new", "replaced=0")
	must(t, builder.Commit())
	expect(t, s, "b=new", "c=old", "d=old")

	writer.Put(space, "c", "mine", storage.KeyWrite)
	must(t, writer.Commit()) // attached keys are no writes
	expect(t, s, "b=new", "c=mine", "d=old")
}

func TestAttachLosesToADrop(t *testing.T) {
	s := storage.Open(memory.New())
	builder := s.Begin()
	must(t, builder.Attach(space, maps.All(map[string]string{"a": "1"})))
	commit(t, s, func(txn *storage.Txn) { txn.DropSpace(space) })
	if err := builder.Commit(); !errors.Is(err, storage.ErrConflict) {
		t.Errorf("commit returned %v", err)
	}
	expect(t, s)
}

func TestChecksSeeTheNewestState(t *testing.T) {
	s := storage.Open(memory.New())
	txn, before := s.Begin(), s.Begin()
	txn.Put(space, "mine", "1", storage.KeyWrite)
	commit(t, s, put("theirs", "2"))
	txn.Check(func(c *storage.Commit) error {
		if got := scan(t, c, storage.Range{}); len(got) != 2 || c.Before().Len(space) != 1 || !c.Contended(space) {
			t.Errorf("the check saw %q", got)
		}
		c.SetMeta("new")
		return nil
	})
	must(t, txn.Commit())

	refusal := errors.New("refused")
	txn = s.Begin()
	txn.Delete(space, "mine", storage.KeyWrite)
	txn.Check(func(c *storage.Commit) error { c.SetMeta("refused"); return refusal })
	if err := txn.Commit(); !errors.Is(err, refusal) {
		t.Errorf("commit returned %v", err)
	}
	commit(t, s, put("theirs", "3"))
	expect(t, s, "mine=1", "theirs=3")
	if before.Meta() != nil || s.Begin().Meta() != "new" {
		t.Errorf("snapshots carry %v and %v", before.Meta(), s.Meta())
	}
	if err := txn.Commit(); !errors.Is(err, storage.ErrDone) {
		t.Errorf("a second commit returned %v", err)
	}
}

func TestForksAreIndependent(t *testing.T) {
	s := storage.Open(memory.New())
	commit(t, s, put("shared", "0"))
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			fork, err := s.Fork()
			if err != nil {
				t.Error(err)
				return
			}
			commit(t, fork, put("shared", strconv.Itoa(i)))
			expect(t, fork, "shared="+strconv.Itoa(i))
		})
	}
	group.Wait()
	expect(t, s, "shared=0")
}

func TestNoIncrementIsLost(t *testing.T) {
	const workers, each = 8, 300
	s := storage.Open(memory.New())
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for done := 0; done < each; {
				txn := s.Begin()
				value, _, _ := txn.Get(space, "n")
				n, _ := strconv.Atoi(value)
				runtime.Gosched()
				txn.Put(space, "n", strconv.Itoa(n+1), storage.NonKeyWrite)
				if txn.Commit() == nil {
					done++
				}
			}
		})
	}
	group.Wait()
	expect(t, s, fmt.Sprint("n=", workers*each))
}

// tracked returns how much memory a store holds.
func tracked(s *storage.Store) int {
	s.Budget().Collect()
	return s.Budget().Bytes()
}

func TestHistoryIsFreed(t *testing.T) {
	const mebibyte = 1 << 20
	s := storage.Open(memory.New())
	s.SetBudget(budget.New(64 * mebibyte))
	open := s.Begin()
	commit(t, s, func(txn *storage.Txn) { txn.Lock(space, string(make([]byte, 2*mebibyte)), storage.ForUpdate) })
	for range 20 {
		commit(t, s, put("large", string(make([]byte, mebibyte))))
	}
	// The history keeps the claim, and none of the values.
	if bytes := tracked(s); bytes < 3*mebibyte || bytes > 4*mebibyte {
		t.Errorf("with a transaction open, the store holds %d bytes", bytes)
	}
	open.Rollback()
	if bytes := tracked(s); bytes > 2*mebibyte {
		t.Errorf("%d bytes outlived the last transaction that began before them", bytes)
	}
	runtime.KeepAlive(open)
	runtime.KeepAlive(s)
}

func TestHistoryIsBounded(t *testing.T) {
	const mebibyte = 1 << 20
	s := storage.Open(memory.New())
	s.SetBudget(budget.New(64 * mebibyte))
	claim := func(times int) {
		for range times {
			commit(t, s, func(txn *storage.Txn) { txn.Lock(space, string(make([]byte, mebibyte)), storage.ForUpdate) })
		}
	}
	reader, outrun := s.Begin(), s.Begin()
	claim(100)
	patient := s.Begin()
	claim(7)
	if bytes := tracked(s); bytes > 12*mebibyte {
		t.Errorf("open transactions keep %d bytes of history", bytes)
	}
	put("a", "")(outrun)
	if err := outrun.Commit(); !errors.Is(err, storage.ErrConflict) {
		t.Errorf("a writer from before the cut got %v", err)
	}
	put("b", "")(patient)
	must(t, patient.Commit())
	if got := scan(t, reader, storage.Range{}); got != nil {
		t.Errorf("the old snapshot has %d rows", len(got))
	}
	reader.Check(func(*storage.Commit) error { return nil })
	must(t, reader.Commit())
}

func BenchmarkReadOnly(b *testing.B) {
	s := storage.Open(memory.New())
	commit(b, s, put("k", "v"))
	for b.Loop() {
		txn := s.Begin()
		_, _, _ = txn.View().Get(space, "k")
		_ = txn.Commit()
	}
}

func BenchmarkCommit(b *testing.B) {
	for _, spaces := range []int{10, 1000} {
		b.Run(fmt.Sprint(spaces, " spaces"), func(b *testing.B) {
			s := storage.Open(memory.New())
			for i := range spaces {
				commit(b, s, func(txn *storage.Txn) {
					for k := range 1000 {
						txn.Put(storage.Space(i), strconv.Itoa(k), "", storage.KeyWrite)
					}
				})
			}
			runtime.GC()
			for b.Loop() {
				commit(b, s, put("500", "v"))
			}
		})
	}
}
