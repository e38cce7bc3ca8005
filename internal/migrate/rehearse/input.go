package rehearse

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate"
)

// input is all that a rehearsal reads, which it does before it runs anything.
type input struct {
	baseline   []*migrate.Source
	migrations []*migration
	queries    []*query
	skipped    []migrate.Skipped
	places     int
}

// migration is a file, with a place for each of its statements.
type migration struct {
	migrate.File
	tool   migrate.Tool
	places []*place
}

func readInput(o Options) (*input, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	in := &input{}
	for _, path := range o.Baseline {
		source, err := migrate.ReadPath(path)
		if err != nil {
			return nil, fmt.Errorf("--baseline: %w", o.baselineError(err))
		}
		if len(source.Files) == 0 {
			return nil, fmt.Errorf("--baseline: %s holds no SQL files to load", path)
		}
		in.baseline, in.skipped = append(in.baseline, source), append(in.skipped, source.Skipped...)
		in.noteEmpty(source)
	}
	var err error
	if in.migrations, err = in.read(o.Paths); err != nil {
		return nil, err
	}
	if err := in.startAt(o.From); err != nil {
		return nil, err
	}
	if err := in.readQueries(o.Queries); err != nil {
		return nil, fmt.Errorf("--queries: %w", err)
	}
	return in, nil
}

func (in *input) read(paths []string) (files []*migration, err error) {
	for _, path := range paths {
		source, err := migrate.ReadPath(path)
		if err != nil {
			return nil, err
		}
		if len(source.Files) == 0 {
			return nil, fmt.Errorf("%s holds no SQL files to run", path)
		}
		in.skipped = append(in.skipped, source.Skipped...)
		in.noteEmpty(source)
		for _, file := range source.Files {
			m := &migration{File: file, tool: source.Tool}
			if m.places, err = in.placesOf(file); err != nil {
				return nil, err
			}
			files = append(files, m)
		}
	}
	return files, nil
}

// noteEmpty names the files without statements, such as a failed dump leaves.
func (in *input) noteEmpty(source *migrate.Source) {
	for _, file := range source.Files {
		if len(file.Statements) == 0 {
			in.skipped = append(in.skipped, migrate.Skipped{Path: file.Path, Reason: "it holds no statements"})
		}
	}
}

var lineBreak = regexp.MustCompile(`\r\n|\n`)

func (in *input) placesOf(file migrate.File) ([]*place, error) {
	data, err := os.ReadFile(file.Path)
	if err != nil {
		return nil, err
	}
	lines := lineBreak.Split(strings.TrimPrefix(string(data), "\ufeff"), -1)
	if len(lines) == 1 {
		lines = strings.Split(lines[0], "\r")
	}
	places, from := make([]*place, len(file.Statements)), 0
	for i, s := range file.Statements {
		in.places++
		places[i] = &place{file: s.File, line: s.Line, text: s.Text, order: in.places}
		to := min(s.Line-1, len(lines))
		if places[i].allowed, err = allowedBy(lines[min(from, to):to]); err != nil {
			return nil, &migrate.Error{File: s.File, Line: s.Line, Err: fmt.Errorf("in the comment above: %w", err)}
		}
		from = s.Line + strings.Count(s.Text, "\n")
	}
	return places, nil
}

// startAt leaves out the migrations before the named one. Without a baseline
// they become it, for nothing else would make the schema.
func (in *input) startAt(name string) error {
	if name == "" {
		return nil
	}
	first := slices.IndexFunc(in.migrations, func(m *migration) bool { return m.isCalled(name) })
	if first < 0 {
		return fmt.Errorf("--from: no migration is called %q; give a file's name or version, such as %s",
			name, in.migrations[len(in.migrations)-1].name())
	}
	if len(in.baseline) == 0 {
		applied := &migrate.Source{}
		for _, m := range in.migrations[:first] {
			applied.Files = append(applied.Files, m.File)
		}
		in.baseline = append(in.baseline, applied)
	}
	in.migrations = in.migrations[first:]
	return nil
}

func (m *migration) name() string {
	if m.tool == migrate.Prisma {
		return filepath.Base(filepath.Dir(m.Path))
	}
	return filepath.Base(m.Path)
}

var versionPrefix = regexp.MustCompile(`^[Vv]?0*(\d+(?:[._]\d+)*)`)

// isCalled accepts a path, a name with or without its extensions, or a version.
func (m *migration) isCalled(name string) bool {
	own := m.name()
	bare := strings.TrimSuffix(own, ".sql")
	if slices.Contains([]string{m.Path, filepath.Dir(m.Path), own, bare, strings.TrimSuffix(bare, ".up")}, filepath.Clean(name)) {
		return true
	}
	given, version := versionPrefix.FindStringSubmatch(name), versionPrefix.FindStringSubmatch(own)
	return given != nil && version != nil && given[0] == name && given[1] == version[1]
}

func (in *input) readQueries(paths []string) error {
	files, err := in.read(paths)
	if err != nil {
		return err
	}
	for _, file := range files {
		for i, s := range file.Statements {
			if slices.Contains([]string{"BEGIN", "START", "COMMIT", "END", "ROLLBACK"}, s.Kind) {
				continue
			}
			// One that does not parse is planned, so that the server names its fault.
			if !slices.Contains([]string{"SELECT", "INSERT", "UPDATE", "DELETE", "VALUES", "TABLE"}, s.Kind) && derive(nil, s.Text).tree() != nil {
				return &migrate.Error{File: s.File, Line: s.Line, Err: errors.New("only SELECT, INSERT, UPDATE and DELETE can be planned")}
			}
			in.queries = append(in.queries, &query{place: file.places[i]})
		}
	}
	return nil
}
