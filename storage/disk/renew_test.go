package disk

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/dsql-local/dsql-local/storage"
)

// churn passes enough keys through the space to wear it.
func churn(t *testing.T, s *storage.Store) {
	t.Helper()
	adding := s.Begin()
	for i := range minDeleted {
		adding.Put(space, fmt.Sprint("job", i), "", storage.KeyWrite)
	}
	must(t, adding.Commit())
	removing := s.Begin()
	for i := range minDeleted {
		removing.Delete(space, fmt.Sprint("job", i), storage.KeyWrite)
	}
	must(t, removing.Commit())
}

func TestAQueueLeavesItsDeletedKeysBehind(t *testing.T) {
	for value, moves := range map[string]bool{"small": true, strings.Repeat("x", maxRenewedBytes): false} {
		mem := vfs.NewCrashableMem()
		e, s := open(t, "/", Options{FS: mem, ReclaimEvery: soon})
		must(t, put(s, "stays", value))
		before, old := s.Begin(), e.spaces.Get(space).area
		churn(t, s)
		must(t, put(s, "later", "v"))
		if now := e.spaces.Get(space); (now.area != old) != moves || now.deleted != 0 {
			t.Errorf("with a value of %d bytes, area %d became %+v", len(value), old, now)
		}
		_, restarted := open(t, "/", Options{FS: mem.CrashClone(vfs.CrashCloneCfg{})})
		for _, txn := range []*storage.Txn{before, s.Begin(), restarted.Begin()} {
			if got, _, err := txn.Get(space, "stays"); got != value || err != nil {
				t.Errorf("a value of %d bytes now has %d: %v", len(value), len(got), err)
			}
			txn.Rollback()
		}
		if count(t, s) != 2 || count(t, restarted) != 2 {
			t.Error("the space must hold two keys")
		}
		must(t, s.Close())
		must(t, restarted.Close())
	}
}

func TestARecentReadServesOnlyItsOwnState(t *testing.T) {
	_, s := open(t, "/", Options{FS: vfs.NewMem()})
	must(t, put(s, "other", "v"))
	states := []string{"", "one", "two"}
	txns := []*storage.Txn{s.Begin()}
	for _, value := range states[1:] {
		for _, txn := range txns {
			_, _, err := txn.Get(space, "k")
			must(t, err)
		}
		must(t, put(s, "k", value))
		txns = append(txns, s.Begin())
	}
	for _, i := range []int{0, 2, 1, 2, 0, 1, 1} {
		if got, found, err := txns[i].Get(space, "k"); got != states[i] || found != (i > 0) || err != nil {
			t.Errorf("state %d has %q, %v, %v", i, got, found, err)
		}
	}
	if count(t, s) != 2 {
		t.Error("the space must hold two keys")
	}
	must(t, s.Close())
}
