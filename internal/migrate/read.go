// Package migrate reads SQL files and the migration folders of common tools,
// and loads them into a database. It talks to a server through pgx, as any
// client does.
package migrate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// Tool names the layout of a folder.
type Tool string

// The layouts that Read knows.
const (
	Plain         Tool = "plain SQL"
	Goose         Tool = "goose"
	GolangMigrate Tool = "golang-migrate"
	Flyway        Tool = "Flyway"
	Prisma        Tool = "Prisma"
	Drizzle       Tool = "Drizzle"
)

// Source is what one file or folder holds.
type Source struct {
	Tool Tool
	// Files are in the order in which the tool would run them.
	Files   []File
	Skipped []Skipped
}

// File is the up part of one migration, or a whole script.
type File struct {
	Path string
	// NoTransaction is set where the file asks its tool for none.
	NoTransaction bool
	Statements    []Statement
}

// Statement is one statement of a File. It is never a psql meta-command. Its
// offsets count in the file's text without a byte order mark, with LF line ends.
type Statement struct {
	parse.Outline
	File string
	// Line is that of the first token, and DataLine that of a COPY's first row.
	Line, DataLine int
	// Joined marks a statement that its tool sends in one query with the one
	// before, as goose does between StatementBegin and StatementEnd.
	Joined bool
}

// Skipped is a file or folder that is not run.
type Skipped struct{ Path, Reason string }

// Error is a fault at a place in a file. Line is 0 if it concerns the whole file.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

// Unwrap returns the cause, which for a statement that failed is a *pgconn.PgError.
func (e *Error) Unwrap() error { return e.Err }

// Read reads the file or migration folder called name, which may be ".". Its
// errors are of type *Error.
func Read(fsys fs.FS, name string) (*Source, error) {
	return reader{fsys, func(name string) string { return name }}.read(path.Clean(name))
}

// ReadPath is Read for a path of the operating system.
func ReadPath(name string) (*Source, error) {
	if name == "" {
		return nil, errors.New("the path of a file or folder is empty")
	}
	dir, base := name, "."
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		dir, base = filepath.Dir(filepath.Clean(name)), filepath.Base(name)
	}
	return reader{os.DirFS(dir), func(name string) string { return filepath.Join(dir, name) }}.read(base)
}

type reader struct {
	fsys fs.FS
	// shown gives the path by which the user knows a file of fsys.
	shown func(name string) string
}

func (r reader) read(name string) (*Source, error) {
	info, err := fs.Stat(r.fsys, name)
	if err != nil {
		return nil, r.fault(name, err)
	}
	l := &layout{tool: Plain, run: []string{name}}
	if info.IsDir() {
		if l, err = r.layoutOf(name); err != nil {
			return nil, err
		}
	}
	source := &Source{Tool: l.tool}
	for _, s := range l.skipped {
		source.Skipped = append(source.Skipped, Skipped{r.shown(s.Path), s.Reason})
	}
	for _, name := range l.run {
		data, err := fs.ReadFile(r.fsys, name)
		if err != nil {
			return nil, r.fault(name, err)
		}
		s, err := readScript(r.shown(name), data, l.tool)
		if err != nil {
			return nil, err
		}
		if s.goose && source.Tool == Plain {
			source.Tool = Goose
		}
		s.NoTransaction = s.NoTransaction || r.flywayOptsOut(name)
		source.Files = append(source.Files, s.File)
	}
	return source, nil
}

// fault returns an error about a whole file or folder.
func (r reader) fault(name string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return &Error{File: r.shown(name), Err: err}
}
