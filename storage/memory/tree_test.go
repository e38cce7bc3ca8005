package memory

import (
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/storage"
)

// TestTreeMatchesAMap grows trees of several levels and empties them again, with
// keys and values from tiny to larger than a page can address.
func TestTreeMatchesAMap(t *testing.T) {
	for seed, prefix := range []int{0, 3, 200, 9000, 70_000} {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		universe := min(20_000, 20_000_000/(prefix+1))
		key := func() string { return strings.Repeat("k", prefix) + strconv.Itoa(random.IntN(universe)) }
		m := merger{tracker: new(budget.Tracker)}
		var got, earlier tree
		want, wantEarlier := map[string]string{}, map[string]string{}
		for round := range 40 {
			writes := map[string]storage.Write{}
			for range random.IntN(1 + universe>>random.IntN(12)) {
				size := []int{0, 20, 100, 2000, 100_000}[random.IntN(1+random.IntN(5))*random.IntN(20)/19]
				k := key()
				writes[k] = storage.Write{Key: k, Value: strings.Repeat(string(rune('a'+round)), size), Delete: random.IntN(40) < round}
			}
			if round%13 == 12 { // whole subtrees go, and at last everything
				from := key()
				for k := range want {
					if k < from == (round == 12) || round == 38 {
						writes[k] = storage.Write{Key: k, Delete: true}
					}
				}
			}
			var sorted []storage.Write
			for _, k := range slices.Sorted(maps.Keys(writes)) {
				if sorted = append(sorted, writes[k]); writes[k].Delete {
					delete(want, k)
				} else {
					want[k] = writes[k].Value
				}
			}
			got = m.apply(got, sorted)
			checkTree(t, got, want, key)
			if round%10 == 0 {
				checkTree(t, earlier, wantEarlier, key)
				earlier, wantEarlier = got, maps.Clone(want)
			}
		}
	}
}

func checkTree(t *testing.T, got tree, want map[string]string, key func() string) {
	t.Helper()
	if got.len != len(want) || got.len == 0 && got != (tree{}) {
		t.Fatalf("the tree counts %d keys, want %d", got.len, len(want))
	}
	for range 100 {
		k := key()
		wanted, exists := want[k]
		if value, found := got.root.get(k); value != wanted || found != exists {
			t.Fatalf("get(%.20q) = %.20q, %v; want %.20q, %v", k, value, found, wanted, exists)
		}
	}
	keys := slices.Sorted(maps.Keys(want))
	for i, r := range []storage.Range{{}, {Start: key()}, {End: key()}, {Start: key(), End: key()}, {Start: key(), End: key()}} {
		r.Reverse = (i+len(keys))%2 == 0
		wanted := slices.DeleteFunc(slices.Clone(keys), func(k string) bool { return k < r.Start || r.End != "" && k >= r.End })
		if r.Reverse {
			slices.Reverse(wanted)
		}
		var seen []string
		err := got.root.scan(r, func(k, value string) error {
			if seen = append(seen, k); value != want[k] {
				t.Fatalf("scan gave %.20q = %.20q, want %.20q", k, value, want[k])
			}
			return nil
		})
		if err != nil || !slices.Equal(seen, wanted) {
			t.Fatalf("range %d gave %d keys and %v, want %d", i, len(seen), err, len(wanted))
		}
	}
}

func TestSharesMakeOneTree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	key := func() string { return strconv.Itoa(random.IntN(5000)) }
	for _, size := range []int{0, 1, 30, 3000} {
		want := map[string]string{}
		for range size {
			want[key()] = strings.Repeat("v", []int{0, 20, 100, 70_000}[random.IntN(4)*random.IntN(20)/19])
		}
		share := func(keys []string) iter.Seq2[string, string] {
			return func(yield func(key, value string) bool) {
				for i := 0; i < len(keys) && yield(keys[i], want[keys[i]]); i++ {
				}
			}
		}
		keys, s := slices.Sorted(maps.Keys(want)), New().Stage().(*staging)
		third := len(keys) / 3
		s.LoadFirst([]iter.Seq2[string, string]{share(keys[:third]), share(nil), share(keys[third : 2*third]), share(keys[2*third:])})
		checkTree(t, s.flush(), want, key)
		for range 50 {
			k := key()
			want[k] = "later"
			if err := s.Load(k, want[k]); err != nil {
				t.Fatal(err)
			}
		}
		checkTree(t, s.flush(), want, key)
	}
}
