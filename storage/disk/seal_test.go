package disk

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/dsql-local/dsql-local/storage"
)

const stoppedKeys = 50

// stoppedDirectory returns a directory that was written in two runs.
func stoppedDirectory(t *testing.T) string {
	dir := t.TempDir()
	for run := range 2 {
		_, s := open(t, dir, Options{})
		for i := range stoppedKeys / 2 {
			must(t, put(s, fmt.Sprint(run, i), "value"))
		}
		must(t, s.Close())
	}
	return dir
}

func TestAStoppedDirectoryOpensWholeOrIsRefused(t *testing.T) {
	flip := func(at func(size int) int) func(string, []byte) error {
		return func(path string, content []byte) error {
			content[at(len(content))] ^= 0x10
			return os.WriteFile(path, content, 0o600)
		}
	}
	harms := map[string]func(path string, content []byte) error{
		"deleted":     func(path string, _ []byte) error { return os.Remove(path) },
		"cut short":   func(path string, content []byte) error { return os.Truncate(path, int64(len(content)*3/4)) },
		"first byte":  flip(func(int) int { return 0 }),
		"middle byte": flip(func(size int) int { return size / 2 }),
		"last byte":   flip(func(size int) int { return size - 1 }),
	}
	source := stoppedDirectory(t)
	for path, content := range files(t, source) {
		name := strings.TrimPrefix(path, source)
		for how, harm := range harms {
			if content == "" && how != "deleted" {
				continue
			}
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(source)))
			must(t, harm(filepath.Join(dir, name), []byte(content)))
			before := files(t, dir)
			e, err := Open(dir, Options{})
			if err != nil {
				if errors.Is(err, ErrDamaged) && !maps.Equal(before, files(t, dir)) {
					t.Errorf("%s, %s: the refusal has changed the directory", name, how)
				}
				if isLogFile(name) && how == "deleted" {
					t.Errorf("a clean stop has left commits in %s: %v", name, err)
				}
				continue
			}
			s := storage.Open(e)
			if n := count(t, s); n != stoppedKeys {
				t.Errorf("%s, %s: the directory opened with %d keys of %d", name, how, n, stoppedKeys)
			}
			must(t, s.Close())
		}
	}
}

// A release from before seals leaves one in place while it changes the store.
func TestAnOutdatedSealIsIgnored(t *testing.T) {
	dir := stoppedDirectory(t)
	seal, err := os.ReadFile(filepath.Join(dir, sealName))
	must(t, err)
	_, s := open(t, dir, Options{})
	must(t, errors.Join(put(s, "later", "value"), s.Close()))
	must(t, os.WriteFile(filepath.Join(dir, sealName), seal, 0o600))
	_, s = open(t, dir, Options{})
	if n := count(t, s); n != stoppedKeys+1 {
		t.Errorf("the directory opened with %d keys", n)
	}
	must(t, s.Close())
}

func TestACrashedDirectoryWithoutItsLogIsRefused(t *testing.T) {
	mem := vfs.NewCrashableMem()
	_, s := open(t, "/", Options{FS: mem})
	must(t, put(s, "k", "v"))
	crashed := mem.CrashClone(vfs.CrashCloneCfg{})
	must(t, s.Close())
	names, err := crashed.List("/" + storeName)
	must(t, err)
	for _, name := range names {
		if isLogFile(name) {
			must(t, crashed.Remove("/"+storeName+"/"+name))
		}
	}
	if _, err := Open("/", Options{FS: crashed}); !errors.Is(err, ErrDamaged) {
		t.Errorf("Open returned %v", err)
	}
}
