package rehearse_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

// baseline has one duplicate mail, one negative age and one member of no team.
const baseline = `
CREATE TABLE teams (id int PRIMARY KEY, code text);
CREATE TABLE users (id int PRIMARY KEY, mail text, nick text, age int, team int);
CREATE INDEX ASYNC by_age ON users (age);
CREATE UNIQUE INDEX ASYNC one_nick ON users (nick);
INSERT INTO teams VALUES (1, 'red'), (2, 'blue');
INSERT INTO users VALUES (1, 'ann@example.org', 'ann', 30, 1), (2, 'Ann@example.org', 'anna', -4, 2),
  (3, NULL, 'bo', 41, 9), (4, NULL, 'cy', 52, NULL);
`

// crowd adds a table with one row more than a transaction may write.
const crowd = `CREATE TABLE events (id int PRIMARY KEY, v int, w int, s text);
INSERT INTO events SELECT i, i FROM generate_series(1, 3001) i;`

// scene is a rehearsal's input. Its files are called 1.sql, 2.sql and so on.
type scene struct {
	files      []string
	named      map[string]string // further files, by their paths
	more       string            // of the baseline
	noBaseline bool
	queries    string
	options    rehearse.Options
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func (s scene) try(t *testing.T) (*rehearse.Report, error) {
	t.Helper()
	return rehearse.Run(t.Context(), s.prepare(t))
}

// prepare writes the scene's files, and returns the options that name them.
func (s scene) prepare(t *testing.T) rehearse.Options {
	t.Helper()
	dir, o := t.TempDir(), s.options
	for i, text := range s.files {
		name := fmt.Sprintf("%d.sql", i+1)
		if strings.Contains(text, "+goose") {
			name = fmt.Sprintf("%d_goose.sql", i+1)
		}
		write(t, filepath.Join(dir, "m", name), text)
		o.Paths = []string{filepath.Join(dir, "m")}
	}
	for name, text := range s.named {
		write(t, filepath.Join(dir, "m", name), text)
		o.Paths = []string{filepath.Join(dir, "m")}
	}
	if !s.noBaseline {
		o.Baseline = []string{write(t, filepath.Join(dir, "baseline.sql"), baseline+s.more)}
	}
	if s.queries != "" {
		o.Queries = []string{write(t, filepath.Join(dir, "q.sql"), s.queries)}
	}
	return o
}

func (s scene) run(t *testing.T) *rehearse.Report {
	t.Helper()
	report, err := s.try(t)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func text(t *testing.T, report *rehearse.Report) string {
	t.Helper()
	var b strings.Builder
	if err := report.WriteText(&b, false); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// expect checks all of a report's findings, given as "code@file:line ...", and
// some of its text.
func expect(t *testing.T, report *rehearse.Report, want string, phrases ...string) {
	t.Helper()
	var got []string
	for _, f := range report.Findings {
		name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(f.File), ".sql"), "_goose")
		got = append(got, fmt.Sprintf("%s@%s:%d", f.Code, name, f.Line))
		if f.Message == "" || f.Hint == "" {
			t.Errorf("a finding lacks its cause or its cure: %+v", f)
		}
	}
	printed := text(t, report)
	if strings.Join(got, " ") != want {
		t.Errorf("found %q, want %q\n%s", strings.Join(got, " "), want, printed)
	}
	for _, phrase := range phrases {
		if !strings.Contains(printed, phrase) {
			t.Errorf("the report lacks %q\n%s", phrase, printed)
		}
	}
}

type example struct {
	name string
	scene
	want    string
	phrases []string
}

func runAll(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) { expect(t, e.run(t), e.want, e.phrases...) })
	}
}

// files returns a scene in which each text is a file.
func files(texts ...string) scene { return scene{files: texts} }

// folder returns a scene of files, given as a path and a text in turn.
func folder(pathsAndTexts ...string) scene {
	s := scene{named: map[string]string{}}
	for pair := range slices.Chunk(pathsAndTexts, 2) {
		s.named[pair[0]] = pair[1]
	}
	return s
}

func (s scene) with(change func(*rehearse.Options)) scene {
	change(&s.options)
	return s
}

func (s scene) asApp() scene { return s.with(func(o *rehearse.Options) { o.Role = "app" }) }

func (s scene) by(tool string) scene { return s.with(func(o *rehearse.Options) { o.Tool = tool }) }

func (s scene) unwrapped() scene {
	return s.with(func(o *rehearse.Options) { o.Transaction = rehearse.Statement })
}

func (s scene) waiting(after rehearse.Unit) scene {
	s.options.RunnerWaits = after
	return s
}

func (s scene) wrapped() scene {
	s.options.Transaction = rehearse.File
	return s
}

func (s scene) allowing(codes ...rehearse.Code) scene {
	s.options.Allow = codes
	return s
}

func (s scene) on(more string) scene {
	s.more = more
	return s
}

func (s scene) bare() scene {
	s.noBaseline = true
	return s
}

func (s scene) serving(queries string) scene {
	s.queries = queries
	return s
}

func says(phrases ...string) []string { return phrases }
