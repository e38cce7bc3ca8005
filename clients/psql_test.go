package clients

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

var rewrite = flag.Bool("rewrite", false, "replace the expected output of psql with what it prints")

func eachPsql(t *testing.T, test func(t *testing.T, psql, version string)) {
	for _, version := range []string{"16", "15"} {
		t.Run(version, func(t *testing.T) { test(t, findProgram(t, "psql", "(PostgreSQL) "+version+"."), version) })
	}
}

// TestPsqlScripts runs each testdata/psql/NAME.sql on the library schema. It
// must print NAME.out, or NAME.15.out where psql 15 lays it out otherwise.
func TestPsqlScripts(t *testing.T) {
	scripts, err := filepath.Glob("testdata/psql/*.sql")
	check(t, err)
	eachPsql(t, func(t *testing.T, psql, version string) {
		for _, script := range scripts {
			t.Run(filepath.Base(script), func(t *testing.T) {
				t.Parallel()
				got := runScript(t, psql, script)
				base := strings.TrimSuffix(script, ".sql")
				common, own := base+".out", base+"."+version+".out"
				if *rewrite {
					rewriteOutput(t, got, common, own, version == "16")
				}
				want, err := os.ReadFile(own)
				if err != nil {
					want, err = os.ReadFile(common)
				}
				check(t, err)
				equal(t, "output", got, string(want))
			})
		}
	})
}

func rewriteOutput(t *testing.T, got, common, own string, newest bool) {
	check(t, os.RemoveAll(own))
	if newest {
		check(t, os.WriteFile(common, []byte(got), 0o644))
	} else if shared, _ := os.ReadFile(common); got != string(shared) {
		check(t, os.WriteFile(own, []byte(got), 0o644))
	}
}

var (
	trailingSpace = regexp.MustCompile(`(?m) +$`)
	jobID         = regexp.MustCompile(`\b[a-z2-7]{26}\b`)
)

func runScript(t *testing.T, psql, script string) string {
	input, err := os.Open(script)
	check(t, err)
	defer input.Close()
	cmd := command(t, psql, "--no-psqlrc", "--echo-all", startLibrary(t))
	cmd.Stdin, cmd.Dir = input, t.TempDir()
	return jobID.ReplaceAllLiteralString(trailingSpace.ReplaceAllString(output(t, cmd), ""), "$job")
}

// startLibrary starts a server with testdata/library.sql, whose paragraphs are statements.
func startLibrary(t *testing.T) string {
	text, err := os.ReadFile("testdata/library.sql")
	check(t, err)
	return startServer(t, strings.Split(string(text), "\n\n")...)
}

func TestPsqlCompletion(t *testing.T) {
	eachPsql(t, func(t *testing.T, psql, _ string) {
		url := startLibrary(t)
		for typed, completed := range map[string]string{
			"SELECT * FROM boo":             "SELECT * FROM book ",
			"SELECT * FROM lending.lo":      "SELECT * FROM lending.loan ",
			"SELECT * FROM sys.jo":          "SELECT * FROM sys.jobs ",
			"SELECT * FROM book WHERE tit":  "SELECT * FROM book WHERE title ",
			"UPDATE author SET bo":          "UPDATE author SET born ",
			"INSERT INTO lending.loan (boo": "INSERT INTO lending.loan (book_id",
			"DROP INDEX book_pk":            "DROP INDEX book_pkey ",
			"DROP FUNCTION books_":          "DROP FUNCTION books_since ",
			`\d recent_`:                    `\d recent_book `,
			`\dD is`:                        `\dD isbn `,
		} {
			t.Run(typed, func(t *testing.T) {
				cmd := command(t, psql, "--no-psqlrc", url)
				terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 200})
				check(t, err)
				t.Cleanup(func() { _, _ = terminal.Close(), cmd.Wait() })
				awaitText(t, cmd, terminal, "postgres=> ")
				_, err = terminal.WriteString(typed + "\t")
				check(t, err)
				awaitText(t, cmd, terminal, completed)
			})
		}
	})
}

// awaitText reads until the terminal has shown some text. If it never does,
// psql is ended, which ends the reading.
func awaitText(t *testing.T, psql *exec.Cmd, terminal *os.File, text string) {
	t.Helper()
	defer time.AfterFunc(30*time.Second, func() { _ = psql.Process.Kill() }).Stop()
	screen, buffer := "", make([]byte, 1024)
	for !strings.Contains(screen, text) {
		n, err := terminal.Read(buffer)
		if err != nil {
			t.Fatalf("the terminal shows %q, and not %q", screen, text)
		}
		screen += string(buffer[:n])
	}
}
