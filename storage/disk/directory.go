package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// formatVersion covers every byte in a directory, those of the layers above too.
const formatVersion = 1

const (
	formatPrefix = "dsql-local data directory, format "

	formatName = "FORMAT"
	// pendingName is what the format file is called until the directory is complete.
	pendingName = "FORMAT.new"
	lockName    = "LOCK"
	storeName   = "store"
)

// clutter is what a folder may hold and still count as empty.
var clutter = []string{lockName, "lost+found", ".DS_Store", "Thumbs.db", "desktop.ini", ".gitignore", ".gitkeep"}

// directory is a locked data directory.
type directory struct {
	fs   vfs.FS
	path string
	lock io.Closer
}

func (d *directory) join(name string) string { return d.fs.PathJoin(d.path, name) }

func openDirectory(fsys vfs.FS, path string) (d *directory, isNew bool, err error) {
	d = &directory{fs: fsys, path: path}
	// Once before the lock, which is a file that a refused folder must not get,
	// and once under it, when no other server can be changing the answer.
	_, err = d.inspect()
	if err != nil {
		return nil, false, err
	}
	err = d.create(path)
	if err != nil {
		return nil, false, err
	}
	d.lock, err = fsys.Lock(d.join(lockName))
	if err != nil {
		return nil, false, d.errLock(err)
	}
	isNew, err = d.inspect()
	switch {
	case err != nil:
	case isNew:
		err = d.begin()
	default:
		err = d.unseal()
	}
	if err != nil {
		return nil, false, errors.Join(err, d.lock.Close())
	}
	return d, isNew, nil
}

// errLock tells a lock that another holds from one that cannot be had at all.
func (d *directory) errLock(cause error) error {
	_, cannotCreate := errors.AsType[*fs.PathError](cause)
	errno, _ := errors.AsType[syscall.Errno](cause)
	if cannotCreate || errno != 0 && errno != syscall.EAGAIN && errno != syscall.EACCES {
		return fmt.Errorf("cannot lock %s: %w", d.path, cause)
	}
	return fmt.Errorf("%s is in use by another dsql-local; stop that one, or choose another directory", d.path)
}

// create makes a folder and its parents, in a way that lasts through a power cut.
func (d *directory) create(path string) error {
	parent := d.fs.PathDir(path)
	if _, err := d.fs.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := d.create(parent); err != nil {
		return err
	}
	if err := d.fs.MkdirAll(path, 0o700); err != nil {
		return err
	}
	return d.syncNames(parent)
}

// inspect reports whether the directory is yet to be filled, or why it cannot be used.
func (d *directory) inspect() (isNew bool, err error) {
	names, err := d.fs.List(d.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return true, nil
	case errors.Is(err, syscall.ENOTDIR):
		return false, d.errForeign("it is not a folder")
	case err != nil:
		return false, err
	case slices.Contains(names, formatName) && !slices.Contains(names, storeName):
		return false, cmp.Or(d.checkFormat(), fmt.Errorf("cannot open the data in %s: its folder %s is missing", d.path, storeName))
	case slices.Contains(names, formatName):
		return false, d.checkFormat()
	}
	ours := clutter
	if slices.Contains(names, pendingName) {
		ours = append([]string{pendingName, storeName}, clutter...)
	}
	slices.Sort(names)
	for _, name := range names {
		if !slices.Contains(ours, name) {
			return false, d.errForeign(fmt.Sprintf("it holds %q and no %s file", name, formatName))
		}
	}
	return true, nil
}

func (d *directory) errForeign(why string) error {
	return fmt.Errorf("%s is not a dsql-local data directory: %s; choose a new or empty folder", d.path, why)
}

// readFile reads one of the directory's own files, which are all short.
func (d *directory) readFile(name string) (string, error) {
	file, err := d.fs.Open(d.join(name))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(file, 16<<20))
	return string(text), errors.Join(err, file.Close())
}

func (d *directory) writeFile(name, text string) error {
	file, err := d.fs.Create(d.join(name), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = io.WriteString(file, text)
	return errors.Join(err, file.Sync(), file.Close())
}

func (d *directory) checkFormat() error {
	text, err := d.readFile(formatName)
	if err != nil {
		return err
	}
	line, _, _ := strings.Cut(text, "\n")
	number, ours := strings.CutPrefix(strings.Trim(line, "\ufeff \r"), formatPrefix)
	switch version, err := strconv.Atoi(number); {
	case !ours || err != nil || version < 1:
		return d.errForeign("its " + formatName + " file is not ours")
	case version > formatVersion:
		return fmt.Errorf("%s has format version %d, and this dsql-local reads up to %d; use a newer dsql-local", d.path, version, formatVersion)
	}
	return nil
}

// begin marks the directory as being filled, and clears away an earlier attempt.
func (d *directory) begin() error {
	if err := d.fs.RemoveAll(d.join(storeName)); err != nil {
		return err
	}
	if err := d.writeFile(pendingName, fmt.Sprintf("%s%d\n", formatPrefix, formatVersion)); err != nil {
		return err
	}
	return d.syncNames(d.path)
}

func (d *directory) complete() error {
	return d.fs.Rename(d.join(pendingName), d.join(formatName))
}

func (d *directory) syncNames(path string) error {
	dir, err := d.fs.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// close unlocks the directory. With discard, it empties it first.
func (d *directory) close(discard bool) (err error) {
	if discard {
		// The marker outlasts the store, which without it would look foreign.
		err = errors.Join(d.fs.RemoveAll(d.join(storeName)), d.syncNames(d.path))
		if err == nil {
			err = errors.Join(d.fs.Remove(d.join(pendingName)), d.fs.Remove(d.join(lockName)))
		}
	}
	return errors.Join(err, d.lock.Close())
}
