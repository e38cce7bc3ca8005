package clients

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
)

// binary is the server that TestMain builds.
var binary string

func TestMain(m *testing.M) {
	flag.Parse()
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "dsql-local-clients")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "dsql-local")
	// In the parent module, so that it gets the versions that users get.
	if out, err := exec.Command("go", "build", "-C", "..", "-o", binary, "./cmd/dsql-local").CombinedOutput(); err != nil {
		return fmt.Errorf("building the server: %w\n%s", err, out)
	}
	m.Run()
	return nil
}

// startServer runs the binary until the test ends, and returns its URL. Index
// builds stay unfinished unless they are waited for.
func startServer(t *testing.T, setup ...string) string {
	t.Helper()
	return startServerWith(t, nil, setup...)
}

func startServerWith(t *testing.T, flags []string, setup ...string) string {
	t.Helper()
	flags = append([]string{"--listen", "127.0.0.1:0", "--job-delay", "1h", "--log-level", "error"}, flags...)
	cmd := exec.CommandContext(t.Context(), binary, flags...)
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it

	line, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	url := regexp.MustCompile(`postgres://\S+`).FindString(line)
	if url == "" {
		t.Fatalf("the server printed no URL: %q", line)
	}
	conn := connect(t, url)
	for _, sql := range setup {
		_, err := conn.Exec(t.Context(), sql)
		check(t, err)
	}
	return url
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { conn.Close(t.Context()) })
	return conn
}

// queryText returns the one text column of a query's rows.
func queryText(t *testing.T, url, sql string) []string {
	t.Helper()
	rows, _ := connect(t, url).Query(t.Context(), sql)
	texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
	check(t, err)
	return texts
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
