package storage_test

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"pgregory.net/rapid"

	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/disk"
	"github.com/dsql-local/dsql-local/storage/memory"
)

func openDisk(t rapid.TB, fs vfs.FS) *storage.Store {
	engine, err := disk.Open("/", disk.Options{FS: fs})
	must(t, err)
	must(t, engine.Complete())
	return storage.Open(engine)
}

// TestEnginesMatchAMap holds each engine, and its forks, to one model.
func TestEnginesMatchAMap(t *testing.T) {
	t.Run("memory", rapid.MakeCheck(func(t *rapid.T) { checkEngine(t, storage.Open(memory.New()), nil) }))
	t.Run("disk", rapid.MakeCheck(func(t *rapid.T) {
		fs := vfs.NewCrashableMem()
		checkEngine(t, openDisk(t, fs), func() *storage.Store {
			fs = fs.CrashClone(vfs.CrashCloneCfg{})
			return openDisk(t, fs)
		})
	}))
}

type modelledStore struct {
	*storage.Store
	want map[string]string
}

func checkEngine(t *rapid.T, root *storage.Store, crash func() *storage.Store) {
	key := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 'a', 'b', 0xff}), 0, 5), func(b []byte) string { return string(b) })
	stores := []*modelledStore{{root, map[string]string{}}}
	var frozen []model
	opened := []*storage.Store{root}
	defer func() {
		for _, s := range opened {
			must(t, s.Close())
		}
	}()
	step := 0
	write := func(t *rapid.T, s *modelledStore) (written map[string]bool) {
		written = map[string]bool{}
		commit(t, s.Store, func(txn *storage.Txn) {
			for _, k := range rapid.SliceOfN(key, 0, 300).Draw(t, "keys") {
				if step++; step%3 == 0 {
					txn.Delete(space, k, storage.NoIntent)
					delete(s.want, k)
				} else {
					s.want[k] = strconv.Itoa(step)
					txn.Put(space, k, s.want[k], storage.NoIntent)
				}
				written[k] = true
			}
		})
		return written
	}
	pick := func(t *rapid.T) *modelledStore { return rapid.SampledFrom(stores).Draw(t, "store") }
	t.Repeat(map[string]func(*rapid.T){
		"write": func(t *rapid.T) { write(t, pick(t)) },
		"drop": func(t *rapid.T) {
			s := pick(t)
			commit(t, s.Store, func(txn *storage.Txn) { txn.DropSpace(space) })
			clear(s.want)
		},
		"attach": func(t *rapid.T) {
			s := pick(t)
			builder := s.Begin()
			defer builder.Rollback()
			keys := rapid.SliceOfDistinct(key, rapid.ID).Draw(t, "staged")
			for _, run := range [][]string{keys[:len(keys)/2], keys[len(keys)/2:]} {
				must(t, builder.Attach(space, func(yield func(string, string) bool) {
					for _, k := range slices.Sorted(slices.Values(run)) {
						if !yield(k, "staged") {
							return
						}
					}
				}))
			}
			written := write(t, s)
			if rapid.Bool().Draw(t, "abandon") {
				return
			}
			must(t, builder.Commit())
			maps.DeleteFunc(s.want, func(k, _ string) bool { return !written[k] })
			for _, k := range keys {
				if !written[k] {
					s.want[k] = "staged"
				}
			}
		},
		"snapshot": func(t *rapid.T) {
			s := pick(t)
			frozen = append(frozen, model{s.Begin(), maps.Clone(s.want)})
		},
		"fork": func(t *rapid.T) {
			s := pick(t)
			fork, err := s.Fork()
			must(t, err)
			stores, opened = append(stores, &modelledStore{fork, maps.Clone(s.want)}), append(opened, fork)
		},
		"crash": func(t *rapid.T) {
			if crash == nil {
				t.Skip()
			}
			stores[0].Store = crash()
			opened = append(opened, stores[0].Store)
		},
		"": func(t *rapid.T) {
			for _, s := range stores {
				txn := s.Begin()
				model{txn, s.want}.check(t, key)
				txn.Rollback()
			}
			for _, m := range frozen {
				m.check(t, key)
			}
		},
	})
}
