package rehearse

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/migrate/dump"
)

// input is all that a rehearsal reads, which it does before it runs anything.
type input struct {
	baseline   []*migrate.Source
	migrations []*migration
	queries    []*query
	skipped    []migrate.Skipped
	// places holds the place of each statement, so far, that the user has written.
	places map[position]*place
}

// position tells a file's statements apart, also those of one line.
type position struct {
	file   string
	offset int
}

// migration is a file, with all that its tool would send for it.
type migration struct {
	migrate.File
	steps []*step
	// undo holds the steps of its down part.
	undo []*step
}

func readInput(ctx context.Context, o Options) (*input, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	in := &input{places: map[position]*place{}}
	for _, path := range o.Baseline {
		source, err := o.readBaseline(ctx, path)
		if err == nil {
			err = in.take(path, source, false)
		}
		if err != nil {
			return nil, fmt.Errorf("--baseline: %w", o.baselineError(err))
		}
		source.KeepInvalidIndexes()
		in.baseline = append(in.baseline, source)
	}
	if err := in.readMigrations(o); err != nil {
		return nil, err
	}
	for _, path := range o.Queries {
		if err := in.readQueries(path); err != nil {
			return nil, fmt.Errorf("--queries: %w", err)
		}
	}
	return in, nil
}

// connectionString matches a URL, and libpq's other form.
var connectionString = regexp.MustCompile(`://|(^|\s)(host|password)\s*=`)

// readBaseline never shows a connection string, which may hold a password.
func (o Options) readBaseline(ctx context.Context, path string) (*migrate.Source, error) {
	if !connectionString.MatchString(path) {
		return migrate.ReadPath(path)
	}
	o.Server.DSN = path
	return dump.Source(ctx, "the dump of the database", o.Server)
}

// take notes what a source leaves out, and the files without statements, such as
// a failed dump leaves. Only among the migrations is a skipped file a finding.
func (in *input) take(path string, source *migrate.Source, areMigrations bool) error {
	if len(source.Files) == 0 {
		return fmt.Errorf("%s holds no SQL files", path)
	}
	for _, skipped := range source.Skipped {
		skipped.Suspect = skipped.Suspect && areMigrations
		if !skipped.Down {
			in.skipped = append(in.skipped, skipped)
		}
	}
	for _, file := range source.Files {
		if len(file.Statements) == 0 {
			in.skipped = append(in.skipped, migrate.Skipped{Path: file.Path, Reason: "it holds no statements"})
		}
	}
	return nil
}

func (in *input) readMigrations(o Options) error {
	files, err := in.readPaths(o)
	if err == nil && o.From != "" {
		files, err = in.startAt(o.From, files)
	}
	if err != nil {
		return err
	}
	mode := migrate.Transaction(o.Transaction)
	for i, plan := range migrate.Plan(files, mode, historyRow) {
		m := &migration{File: files[i]}
		m.steps, err = in.stepsOf(plan)
		if err == nil && m.Down != nil {
			m.undo, err = in.stepsOf(migrate.Plan([]migrate.File{*m.Down}, mode, historyRow)[0])
		}
		if err != nil {
			return err
		}
		in.migrations = append(in.migrations, m)
	}
	return nil
}

func (in *input) readPaths(o Options) (files []migrate.File, err error) {
	tool, err := migrate.ToolNamed(o.Tool)
	if err != nil {
		return nil, err
	}
	for _, path := range o.Paths {
		source, err := migrate.ReadMigrations(path, tool)
		if err == nil {
			err = in.take(path, source, true)
		}
		if err == nil && tool == migrate.DSQLLocal {
			err = deploy.CheckFolder(source)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, source.Files...)
	}
	return files, nil
}

// startAt leaves out the migrations before the named one. Without a baseline
// they become it, for nothing else would make the schema.
func (in *input) startAt(name string, files []migrate.File) ([]migrate.File, error) {
	first, err := migrate.Index(files, name)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	if len(in.baseline) == 0 {
		in.baseline = append(in.baseline, &migrate.Source{Files: files[:first]})
		return files[first:], nil
	}
	// The baseline has the work of the earlier migrations, also of those in code.
	for i, skipped := range in.skipped {
		if migrate.HasEarlierVersion(filepath.Base(skipped.Path), files[first].Name) {
			in.skipped[i].Suspect = false
		}
	}
	return files[first:], nil
}

// stepsOf gives each statement its place. One that the tool adds has the place of
// the user's statement before it, or at the start of a file, after it.
func (in *input) stepsOf(plan []migrate.Statement) ([]*step, error) {
	steps := make([]*step, len(plan))
	for i, stmt := range plan {
		steps[i] = &step{Statement: stmt}
		if stmt.Implied {
			continue
		}
		at, err := in.placeOf(stmt)
		if err != nil {
			return nil, err
		}
		steps[i].place = at
	}
	var near *place
	if first := slices.IndexFunc(steps, func(s *step) bool { return !s.Implied }); first >= 0 {
		near = steps[first].place
	}
	for _, s := range steps {
		if !s.Implied {
			near = s.place
		} else if near == nil { // the COMMIT of a transaction that spans files, in an empty one
			near = &place{file: s.File, line: s.Line, order: len(in.places)}
		}
		s.place = near
	}
	return steps, nil
}

func (in *input) placeOf(s migrate.Statement) (*place, error) {
	key := position{s.File, s.Offset}
	if in.places[key] == nil {
		allowed, err := allowedBy(s.Directives)
		if err != nil {
			return nil, &migrate.Error{File: s.File, Line: s.Line, Err: fmt.Errorf("in the comment above: %w", err)}
		}
		in.places[key] = &place{file: s.File, line: s.Line, text: s.Text, order: len(in.places) + 1, allowed: allowed, isBackfill: s.Backfill != nil}
	}
	return in.places[key], nil
}

func (in *input) readQueries(path string) error {
	source, err := migrate.ReadPath(path)
	if err == nil {
		err = in.take(path, source, false)
	}
	if err != nil {
		return err
	}
	before := len(in.queries)
	for _, file := range source.Files {
		end, searchPath := 0, ""
		for _, s := range file.Statements {
			commentsAbove := file.Text[end:s.Offset]
			end = s.End()
			namesIsolation := strings.Contains(strings.ToLower(s.Text), "isolation")
			if s.Begins() && !namesIsolation || s.Ends() {
				continue
			}
			at, err := in.placeOf(s)
			if err != nil {
				return err
			}
			q := newQuery(at)
			q.filesPath = searchPath
			searchPath = q.pathBelow()
			if q.Defines() && q.tree() != nil && q.statement().Refusal(q.Text) == nil {
				return &migrate.Error{File: s.File, Line: s.Line, Err: errors.New("only SELECT, INSERT, UPDATE, DELETE and CALL can be checked; DDL belongs in a migration")}
			}
			if sqlcHeader.MatchString(commentsAbove) {
				q.generated = new(generatedCode)
			}
			in.queries = append(in.queries, q)
		}
	}
	if len(in.queries) == before {
		return fmt.Errorf("%s holds no query to check", path)
	}
	return nil
}
