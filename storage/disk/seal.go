package disk

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// Pebble takes a damaged end of its log or its manifest for the trace of a crash,
// and opens the store without the commits that were there. So a clean stop empties
// the logs and leaves a seal, which has a line for each other file of the store:
// its name, a space and its checksum. A start checks the seal and removes it.
const sealName = "SEAL"

func isLogFile(name string) bool { return strings.HasSuffix(name, ".log") }

// seal is called once Pebble is flushed and closed.
func (d *directory) seal() error {
	names, err := d.fs.List(d.join(storeName))
	if err != nil {
		return err
	}
	slices.Sort(names)
	var lines strings.Builder
	for _, name := range names {
		if isLogFile(name) || slices.Contains(clutter, name) {
			continue
		}
		sum, err := d.checksum(name)
		if err != nil {
			return err
		}
		fmt.Fprintln(&lines, name, sum)
	}
	const draftName = sealName + ".new"
	if err := d.writeFile(draftName, lines.String()); err != nil {
		return err
	}
	if err := d.fs.Rename(d.join(draftName), d.join(sealName)); err != nil {
		return err
	}
	return d.syncNames(d.path)
}

// checksum returns the CRC-32C of a file of the store, in hexadecimal.
func (d *directory) checksum(name string) (string, error) {
	file, err := d.fs.Open(d.fs.PathJoin(d.join(storeName), name))
	if err != nil {
		return "", err
	}
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%08x", sum.Sum32()), errors.Join(err, file.Close())
}

// unseal refuses a store that has lost anything, as far as that can be told.
func (d *directory) unseal() error {
	names, err := d.fs.List(d.join(storeName))
	if err != nil {
		return err
	}
	seal, err := d.readFile(sealName)
	if errors.Is(err, fs.ErrNotExist) {
		return d.checkLogs(names)
	}
	if err != nil {
		return err
	}
	// Each start writes a new file of options. One that the seal lacks comes from a
	// release that knows no seal, and has used the store since.
	outdated := slices.ContainsFunc(names, func(name string) bool {
		return strings.HasPrefix(name, "OPTIONS-") && !strings.Contains(seal, name)
	})
	if outdated {
		err = d.checkLogs(names)
	} else {
		err = d.checkSeal(seal)
	}
	if err != nil {
		return err
	}
	return errors.Join(d.fs.Remove(d.join(sealName)), d.syncNames(d.path))
}

// checkLogs is for a store without a seal, whose last commits are in its log.
func (d *directory) checkLogs(names []string) error {
	if slices.ContainsFunc(names, isLogFile) {
		return nil
	}
	return d.errIncomplete("*.log", "is missing")
}

func (d *directory) checkSeal(seal string) error {
	for line := range strings.Lines(seal) {
		name, want, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name == "" {
			continue
		}
		switch sum, err := d.checksum(name); {
		case errors.Is(err, fs.ErrNotExist):
			return d.errIncomplete(name, "is missing")
		case err != nil:
			return err
		case sum != want:
			return d.errIncomplete(name, "has changed since the server stopped")
		}
	}
	return nil
}

func (d *directory) errIncomplete(name, why string) error {
	return fmt.Errorf("cannot open the data in %s: %w: %s %s; restore the directory from a copy, or delete it to start afresh",
		d.path, ErrDamaged, d.fs.PathJoin(storeName, name), why)
}
