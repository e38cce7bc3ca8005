package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/dsql-local/dsql-local/storage"
)

const space storage.Space = 7

// soon is a reclaimer's pace in tests.
const soon = time.Millisecond

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string, options Options) (*Engine, *storage.Store) {
	t.Helper()
	e, err := Open(path, options)
	must(t, err)
	must(t, e.Complete())
	return e, storage.Open(e)
}

func put(s *storage.Store, key, value string) error {
	txn := s.Begin()
	txn.Put(space, key, value, storage.KeyWrite)
	return txn.Commit()
}

func count(t *testing.T, s *storage.Store) (n int) {
	t.Helper()
	txn := s.Begin()
	defer txn.Rollback()
	must(t, txn.Scan(space, storage.Range{}, func(_, _ string) error { n++; return nil }))
	if txn.Len(space) != n {
		t.Errorf("Len is %d, but the space holds %d keys", txn.Len(space), n)
	}
	return n
}

func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		all[path] = string(text)
		return err
	}))
	return all
}

func TestARefusedDirectoryIsLeftAlone(t *testing.T) {
	for name, c := range map[string]struct{ file, text, want string }{
		"newer":          {"FORMAT", "dsql-local data directory, format 2\nand more\n", "has format version 2, and this dsql-local reads up to 1"},
		"other FORMAT":   {"FORMAT", "7\n", "its FORMAT file is not ours"},
		"store deleted":  {"FORMAT", "\ufeffdsql-local data directory, format 1\r\n", "its folder store is missing"},
		"documents":      {"notes.txt", "mine", `is not a dsql-local data directory: it holds "notes.txt"`},
		"FORMAT deleted": {"store/000002.log", "rows", `it holds "store" and no FORMAT file`},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, c.file)
			must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(c.text), 0o600)))
			before := files(t, dir)
			if _, err := Open(dir, Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("Open returned %v, want %q", err, c.want)
			}
			if after := files(t, dir); !maps.Equal(before, after) {
				t.Errorf("the folder now holds %q", after)
			}
		})
	}
}

func TestAnIncompleteDirectoryStartsAgain(t *testing.T) {
	mem := vfs.NewCrashableMem()
	e, err := Open("/", Options{FS: mem})
	must(t, err)
	must(t, put(storage.Open(e), "half", "filled"))
	must(t, e.sync())
	crashed := mem.CrashClone(vfs.CrashCloneCfg{})
	must(t, e.Close())
	if names, _ := mem.List("/"); len(names) > 0 {
		t.Errorf("Close left %q", names)
	}
	e, err = Open("/", Options{FS: crashed})
	must(t, err)
	if s := storage.Open(e); !e.IsNew() || count(t, s) != 0 {
		t.Error("the crash left a half filled directory")
	}
	must(t, e.Close())
}

func TestANewDirectorySurvivesAPowerCut(t *testing.T) {
	mem := vfs.NewCrashableMem()
	_, s := open(t, "/a/b", Options{FS: mem})
	must(t, put(s, "k", "v"))
	_, after := open(t, "/a/b", Options{FS: mem.CrashClone(vfs.CrashCloneCfg{})})
	if count(t, after) != 1 {
		t.Error("the commit is lost")
	}
	must(t, errors.Join(s.Close(), after.Close()))
}

func TestDroppedAndAbandonedSpacesAreFreed(t *testing.T) {
	mem := vfs.NewCrashableMem()
	e, s := open(t, "/", Options{FS: mem, ReclaimEvery: soon})
	attach := func() *storage.Txn {
		txn := s.Begin()
		must(t, txn.Attach(space, func(yield func(string, string) bool) {
			for i := 0; i < 20_000 && yield(fmt.Sprintf("%06d", i), rand.Text()); i++ {
			}
		}))
		return txn
	}
	size := func(e *Engine) uint64 {
		e.busy.Wait() // for the reclaimer
		must(t, e.db.Flush())
		n, err := e.db.EstimateDiskUsage([]byte{dataTag}, []byte{dataTag + 1})
		must(t, err)
		return n
	}
	// A fork holds only what is older than itself.
	fork, err := s.Fork()
	must(t, err)
	defer fork.Close()
	must(t, attach().Commit())
	full := size(e)
	cutOff := attach()
	must(t, e.db.Flush())
	crashed, restarted := open(t, "/", Options{FS: mem.CrashClone(vfs.CrashCloneCfg{}), ReclaimEvery: soon})
	if after := size(crashed); after > full*11/10 || count(t, restarted) != 20_000 {
		t.Errorf("after a crash in a build the keys take %d bytes, and before it %d", after, full)
	}
	cutOff.Rollback()
	txn := s.Begin()
	txn.DropSpace(space)
	must(t, txn.Commit())
	if after := size(e); full < 300_000 || after > full/100 {
		t.Errorf("the keys took %d bytes, and %d after the drop", full, after)
	}
	must(t, errors.Join(s.Close(), restarted.Close()))
}

// The disk fills at each of many points, in the log, in flushes and in the manifest.
func TestAFullDiskLosesNothingAcknowledged(t *testing.T) {
	for _, room := range []int64{0, 1, 2, 3, 50, 51, 120, 125, 130, 135, 140, 145, 200, 400} {
		mem := vfs.NewCrashableMem()
		var left atomic.Int64
		left.Store(1 << 40)
		failed := make(chan error, 1)
		_, s := open(t, "/", Options{
			OnFailure: func(err error) { failed <- err },
			FS: errorfs.Wrap(mem, errorfs.InjectorFunc(func(op errorfs.Op) error {
				if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && left.Add(-1) < 0 {
					return syscall.ENOSPC
				}
				return nil
			})),
		})
		left.Store(room)
		var acknowledged atomic.Int64
		go func() {
			for put(s, fmt.Sprint(acknowledged.Load()), strings.Repeat("v", 20_000)) == nil {
				acknowledged.Add(1)
			}
		}()
		if err := <-failed; !strings.Contains(err.Error(), syscall.ENOSPC.Error()) {
			t.Errorf("with room for %d writes, the failure is %v", room, err)
		}
		want := int(acknowledged.Load())
		_, after := open(t, "/", Options{FS: mem.CrashClone(vfs.CrashCloneCfg{})})
		if got := count(t, after); got < want {
			t.Errorf("with room for %d writes, %d of %d commits are left", room, got, want)
		}
		must(t, after.Close())
	}
}

func TestReadsAfterCloseFail(t *testing.T) {
	_, s := open(t, "/", Options{FS: vfs.NewMem()})
	must(t, put(s, "k", "v"))
	fork, err := s.Fork()
	must(t, err)
	must(t, put(s, "k", "w"))
	inFork, inRoot := fork.Begin(), s.Begin()
	must(t, fork.Close())
	if _, _, err := inFork.Get(space, "k"); !errors.Is(err, storage.ErrClosed) {
		t.Errorf("a read of a closed fork returned %v", err)
	}
	must(t, s.Close())
	if _, _, _, err := storage.Find(inRoot, space, storage.Range{}, nil); !errors.Is(err, storage.ErrClosed) {
		t.Errorf("a read of a closed store returned %v", err)
	}
	inRoot.Rollback()
}
