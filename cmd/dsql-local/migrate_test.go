package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

// Each command meets the database that the one before has left.
func TestDeployCommands(t *testing.T) {
	dir, dsn := t.TempDir(), testserver.Start(t, "--job-delay=1h")
	must(t, os.Mkdir(filepath.Join(dir, "db"), 0o755))
	for name, text := range map[string]string{
		"db/1.sql": "CREATE TABLE m (id int PRIMARY KEY, mail text); INSERT INTO m VALUES (1, 'a'), (2, 'a')",
		"db/2.sql": "CREATE UNIQUE INDEX ASYNC one ON m (mail);\nALTER TABLE m ADD UNIQUE USING INDEX one",
		"open.sql": "BEGIN; DELETE FROM m",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	for _, c := range []struct {
		line   string
		status int
		want   string
	}{
		{"migrate --dry-run db", 0, "Would apply 1.sql\nWould apply 2.sql\n2 migrations are pending.\n"},
		{"migrate db/1.sql", 0, "Applied 1.sql\nUp to date: applied 1 migration.\n"},
		{`rehearse --tool dsql-local --baseline "$DATABASE_URL" --from 2 db`, 1, "error[duplicate-keys]"},
		{"migrate db", 1, "db/2.sql:1: the build of public.one has failed"},
		{"migrate --dry-run db", 0, "Would resume 2.sql\n"},
		{"wait", 1, "\n  (mail) = (a) in 2 rows\n"},
		{"wait --ignore one", 0, "Ready"},
		{"dump", 0, "CREATE UNIQUE INDEX ASYNC one ON public.m (mail);\n\n-- dsql-local dump complete\n"},
		{"backfill --table m --delete --where 'id = 2'", 0, "Complete"},
		{"migrate db", 0, "Applied 2.sql"},
		{"wait", 0, "Ready"},
		{"wait no-such-job", 1, "sys.jobs does not list it"},
		{"migrate open.sql", 2, "open.sql:1: the file ends before this transaction is committed"},
		{"migrate", 2, "migrate --help"},
		{"migrate --from 7 db", 2, `no migration is called "7"`},
		{"migrate --unknown-outcome maybe db", 2, "must be rerun or skip"},
		{"dump --table absent", 2, `"absent" does not exist`},
		{"migrate postgres://admin:hunter2@127.0.0.1/postgres", 2, "xxxxx"},
		{"wait postgres://admin:hunter2@127.0.0.1/postgres", 2, "with --dsn"},
		{"dump postgres://admin:hunter2@127.0.0.1/postgres", 2, "flags only"},
		{"rehearse --baseline postgres://admin:hunter2@127.0.0.1:port/postgres db", 2, "not a valid connection string"},
	} {
		cmd := shell(t, dsn, "dsql-local "+c.line)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "DSQL_LOCAL_DSN="+dsn)
		out, _ := cmd.CombinedOutput()
		if status := cmd.ProcessState.ExitCode(); status != c.status || !strings.Contains(string(out), c.want) || strings.Contains(string(out), "hunter2") {
			t.Errorf("%s: status %d, want %d and %q:\n%s", c.line, status, c.status, c.want, out)
		}
	}
}
