package dsqltest

import (
	"os"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/testrun"
	"github.com/dsql-local/dsql-local/sql"
)

// Finding is one thing that would break in production.
type Finding struct {
	// Code names its kind, such as "hot-row". Level is "error" or "warning".
	Code, Level   string
	Message, Hint string
	// Statements are those at fault, with parameters in place of values.
	Statements []string
}

// Report returns what `dsql-local run` would report of this database so far, worst
// first, and adds its text to the test's log. What [DB.Exec] runs is left out.
func (db *DB) Report(t testing.TB) (findings []Finding) {
	t.Helper()
	db.mustBeOpen(t)
	report := testrun.Merge([]*testrun.Part{testrun.Examine(db.engine)}, nil)
	var text strings.Builder
	check(t, report.WriteText(&text, false))
	t.Logf("dsqltest: the report:\n%s", &text)
	for _, f := range report.Findings {
		findings = append(findings, Finding{string(f.Code), string(f.Level), f.Message, f.Hint, f.Statements})
	}
	return findings
}

// runFolder returns the folder of the `dsql-local run` that has started the tests, or "".
func runFolder() testrun.Folder { return testrun.Folder(os.Getenv(testrun.Variable)) }

// testDefaults returns the configuration of a test's database, which follows the flags of any such run.
func testDefaults(t testing.TB) config {
	t.Helper()
	c := defaults()
	if folder := runFolder(); folder != "" {
		check(t, folder.Join(&c.Database))
	}
	return c
}

// joinRun has a database, and the forks that its clients make, join the report of any such run.
func (c *config) joinRun(t testing.TB) {
	if folder := runFolder(); folder != "" {
		c.Database.BeforeClose = func(db *sql.Database) {
			if err := folder.Add(db); err != nil {
				t.Errorf("dsqltest: the database cannot join the report of dsql-local run: %v", err)
			}
		}
	}
}
