// Package migrate reads SQL files and the migration folders of common tools,
// and loads them into a database. It talks to a server through pgx, as any
// client does.
//
// A folder is read in three steps. Its layout says which files run, and in which
// order. Each file's markup, the tool's comments in it, divides it into up and
// down parts. Those are cut into statements where psql would cut them. [Plan]
// then adds the transactions that the tool would make.
package migrate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Read reads the file or migration folder called name, which may be ".", for the
// state that it describes. So it forgives what only the tool would trip over,
// such as a missing last semicolon. Its errors are of type *Error.
func Read(fsys fs.FS, name string) (*Source, error) {
	return reader{fsys: fsys, shown: func(name string) string { return name }}.read(path.Clean(name))
}

// ReadPath is Read for a path of the operating system.
func ReadPath(name string) (*Source, error) { return reader{}.readPath(name) }

// ReadMigrations reads a path as a tool would, or if tool is "", as the one that
// it seems to be written for. Unlike ReadPath it skips the files whose names the
// tool ignores, and it fills in [File.Faults].
func ReadMigrations(name string, tool Tool) (*Source, error) {
	return reader{exact: true, tool: tool}.readPath(name)
}

// ReadText is Read for a plain script that is in no file.
func ReadText(name, text string) (*Source, error) {
	s := newScript(File{Path: name, Name: name}, text, Plain)
	err := s.read()
	return &Source{Tool: Plain, Files: s.files}, err
}

type reader struct {
	fsys fs.FS
	// shown gives the path by which the user knows a file of fsys.
	shown func(name string) string
	// exact follows the tool in its failings too, and tool is the user's choice of it.
	exact bool
	tool  Tool
}

func (r reader) readPath(name string) (*Source, error) {
	if name == "" {
		return nil, errors.New("the path of a file or folder is empty")
	}
	dir, base := name, "."
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		dir, base = filepath.Dir(filepath.Clean(name)), filepath.Base(name)
	}
	r.fsys, r.shown = os.DirFS(dir), func(name string) string { return filepath.Join(dir, name) }
	return r.read(base)
}

func (r reader) read(name string) (*Source, error) {
	l, err := r.layoutOfPath(name)
	if err != nil {
		return nil, err
	}
	source := &Source{Tool: cmp.Or(r.tool, l.tool)}
	for _, s := range l.skipped {
		s.Path = r.shown(s.Path)
		source.Skipped = append(source.Skipped, s)
	}
	for _, name := range l.run {
		s, err := r.readScript(name, l.tool)
		if err != nil {
			return nil, err
		}
		if source.Tool == Plain {
			source.Tool = s.tool
		}
		if down := l.down[name]; down != "" && r.exact && len(s.files) == 1 {
			s.files[0].Down = r.readDown(down, l.tool)
		}
		source.Files, source.Skipped = append(source.Files, s.files...), append(source.Skipped, s.skipped...)
	}
	for i, f := range source.Files {
		// One file's mark shows tern, which runs the others alike.
		if f.Tool == Plain && source.Tool == Tern {
			source.Files[i].Tool = source.Tool
		}
	}
	return source, nil
}

func (r reader) layoutOfPath(name string) (*layout, error) {
	info, err := fs.Stat(r.fsys, name)
	if err != nil {
		return nil, r.fault(name, err)
	}
	if !info.IsDir() {
		return r.layoutOfFile(name), nil
	}
	l, err := r.layoutOf(name)
	if err != nil {
		return nil, err
	}
	if r.exact && !cmp.Or(r.tool, l.tool).readsPsql() {
		l.skipMisnamed()
	}
	if len(l.run) == 0 && len(l.skipped) > 0 {
		first := l.skipped[0]
		return nil, r.fault(name, fmt.Errorf("the folder holds nothing to run; %s is %s", r.shown(first.Path), first.Reason))
	}
	return l, nil
}

// readScript reads a file of a folder that is laid out for a tool.
func (r reader) readScript(name string, layout Tool) (*script, error) {
	data, err := fs.ReadFile(r.fsys, name)
	if err != nil {
		return nil, r.fault(name, err)
	}
	text, err := cleanText(r.shown(name), data)
	if err != nil {
		return nil, err
	}
	s := newScript(File{Path: r.shown(name), Name: r.nameOf(name)}, text, layout)
	s.up.HasCRLF = hasCRLF(data)
	s.up.Repeatable = layout == Flyway && flywayRepeatable.MatchString(s.up.Name)
	s.tool = cmp.Or(r.tool, s.tool)
	s.exact = r.exact
	s.up.NoTransaction = layout == Flyway && r.flywayTurnsOff(name, "executeInTransaction") ||
		layout == Diesel && r.dieselOptsOut(name) ||
		s.tool == Sqlx && strings.HasPrefix(text, sqlxOptOut)
	if (s.tool == Goose || s.tool == GolangMigrate) && bytes.HasPrefix(data, []byte(byteOrderMark)) {
		s.toolFails(1, "%s cannot read a file that starts with a byte order mark; save it as UTF-8 without one", s.tool)
	}
	return s, s.read()
}

// readDown reads a down file. Its errors are no reason to refuse the way up.
func (r reader) readDown(name string, layout Tool) *File {
	s, err := r.readScript(name, layout)
	if e, ok := errors.AsType[*Error](err); ok {
		return &File{Path: r.shown(name), Name: r.nameOf(name), Tool: cmp.Or(r.tool, layout), Faults: []*Error{e}}
	}
	if err != nil || len(s.files) == 0 {
		return nil
	}
	return &s.files[0]
}

// nameOf returns a file's name, or that of its folder if all files share theirs.
func (r reader) nameOf(name string) string {
	dir, base := filepath.Base(filepath.Dir(r.shown(name))), strings.ToLower(path.Base(name))
	if base == subfolderMigration && dir != "." || base == dieselMigration && versionPrefix.MatchString(dir) {
		return dir
	}
	return path.Base(name)
}

// fault returns an error about a whole file or folder.
func (r reader) fault(name string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return &Error{File: r.shown(name), Err: err}
}
