package convert

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// filesBelow lists a folder's files, with those of its subfolders that are not hidden.
func filesBelow(dir string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		if entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

// target returns where one of the root's files goes.
func (r root) target(file string) string {
	relative, _ := filepath.Rel(r.from, file) // the one path starts with the other
	return filepath.Join(r.to, relative)
}

// checkOutputIsNew refuses, before any work is done, to write where a file is.
func (in *input) checkOutputIsNew() error {
	sources := map[string]string{}
	for _, r := range in.roots {
		if isInside(in.out, r.from) {
			return fmt.Errorf("--out is %s, which lies in %s; give a folder outside it", in.out, r.from)
		}
		for _, file := range r.files {
			target := r.target(file)
			if other := sources[target]; other != "" {
				return fmt.Errorf("%s and %s would both become %s; rename one", other, file, target)
			}
			sources[target] = file
			if err := checkIsNew(target); err != nil {
				return err
			}
		}
	}
	return nil
}

func isInside(path, dir string) bool {
	path, pathErr := filepath.Abs(path)
	dir, dirErr := filepath.Abs(dir)
	relative, err := filepath.Rel(dir, path)
	return errors.Join(pathErr, dirErr, err) == nil && filepath.IsLocal(relative)
}

func checkIsNew(path string) error {
	_, err := os.Lstat(path)
	if err == nil {
		return fmt.Errorf("%s exists, and convert overwrites nothing; remove it, or give another --out", path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// writeOutput writes all the files or, if it cannot, leaves none.
func (in *input) writeOutput() error {
	contents := map[string][]byte{}
	for _, r := range in.roots {
		if err := in.addContents(r, contents); err != nil {
			return err
		}
	}
	paths := slices.Sorted(maps.Keys(contents))
	for i, path := range paths {
		if err := writeNew(path, contents[path]); err != nil {
			for _, written := range paths[:i] {
				err = errors.Join(err, os.Remove(written))
			}
			return err
		}
	}
	return nil
}

func (in *input) addContents(r root, contents map[string][]byte) error {
	for _, file := range r.files {
		target, d := r.target(file), in.byPath[file]
		if d == nil {
			if _, isWritten := contents[target]; !isWritten {
				data, err := os.ReadFile(file)
				if err != nil {
					return err
				}
				contents[target] = data
			}
			continue
		}
		text := d.render(in.tool)
		if d.hasCRLF {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		contents[target] = []byte(text)
		if d.needsSettings {
			settings, _ := os.ReadFile(file + ".conf") // most scripts have none
			contents[target+".conf"] = []byte(withFlywayOptOut(string(settings)))
		}
	}
	return nil
}

func writeNew(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
