package disk

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// guardedFS is the file system as Pebble sees it: a write that fails is reported,
// and never returns. Pebble has no way on from there. It retries a flush for
// ever; when it cannot change logs it panics, with its locks in a state that makes
// the runtime end the process; and an Open that fails late leaves a goroutine
// running on what it has closed.
type guardedFS struct {
	vfs.FS
	engine *Engine
}

// halt returns only if err is nil.
func (e *Engine) halt(err error) {
	if err != nil {
		_ = e.fail(err) // OnFailure hears of it
		select {}
	}
}

func (g guardedFS) guard(file vfs.File, err error) (vfs.File, error) {
	g.engine.halt(err)
	return guardedFile{file, g.engine}, nil
}

func (g guardedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	// Pebble points to a new manifest before it syncs the folder, so a power cut
	// could keep the pointer and lose the manifest.
	if strings.HasPrefix(g.PathBase(name), "marker.manifest.") {
		g.engine.halt(g.engine.dir.syncNames(g.PathDir(name)))
	}
	return g.guard(g.FS.Create(name, category))
}

func (g guardedFS) ReuseForWrite(from, to string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return g.guard(g.FS.ReuseForWrite(from, to, category))
}

func (g guardedFS) OpenDir(name string) (vfs.File, error) {
	dir, err := g.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return guardedFile{dir, g.engine}, nil
}

func (g guardedFS) Rename(from, to string) error { g.engine.halt(g.FS.Rename(from, to)); return nil }

func (g guardedFS) Remove(name string) error {
	err := g.FS.Remove(name)
	if !errors.Is(err, fs.ErrNotExist) {
		g.engine.halt(err)
	}
	return err
}

func (g guardedFS) Unwrap() vfs.FS { return g.FS }

type guardedFile struct {
	vfs.File
	engine *Engine
}

func (f guardedFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	f.engine.halt(err)
	return n, nil
}

func (f guardedFile) SyncTo(length int64) (bool, error) {
	full, err := f.File.SyncTo(length)
	f.engine.halt(err)
	return full, nil
}

func (f guardedFile) Sync() error     { f.engine.halt(f.File.Sync()); return nil }
func (f guardedFile) SyncData() error { f.engine.halt(f.File.SyncData()); return nil }
func (f guardedFile) Close() error    { f.engine.halt(f.File.Close()); return nil }
