package ddl_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql/internal/rules"
)

// Most of this package is tested by the scripts in sql/testdata. Here is what
// needs more statements than a script can hold, or a client's own features.

func run(t *testing.T, conn *pgx.Conn, format string, args ...any) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), fmt.Sprintf(format, args...)); err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, conn *pgx.Conn, rule *rules.Rule, format string, args ...any) {
	t.Helper()
	_, err := conn.Exec(t.Context(), fmt.Sprintf(format, args...))
	if got, ok := errors.AsType[*pgconn.PgError](err); !ok || got.Routine != rule.ID || got.Code != rule.Code || got.Message != rule.Message {
		t.Fatalf("got %v, want %s", err, rule.Message)
	}
}

func TestObjectQuotas(t *testing.T) {
	for _, quota := range []struct {
		rule         *rules.Rule
		room         int // what is left beside the table t and its primary key
		create, drop string
	}{
		{rules.Schemas, 10, "CREATE SCHEMA o%d", "DROP SCHEMA o0"},
		{rules.Tables, 999, "CREATE TABLE o%d ()", "DROP TABLE o0"},
		{rules.Views, 5000, "CREATE VIEW o%d AS SELECT 1", "DROP VIEW o0"},
		{rules.Sequences, 5000, "CREATE SEQUENCE o%d CACHE 1", "DROP SEQUENCE o0"},
		{rules.Indexes, 23, "CREATE INDEX ASYNC o%d ON t (v)", "DROP INDEX o0"},
		{rules.Statistics, 5, "CREATE STATISTICS o%d ON id, v FROM t", "DROP STATISTICS o0"},
		{rules.IndexColumns, 254, "ALTER TABLE t ADD o%d int", "ALTER TABLE t DROP o0"},
	} {
		t.Run(quota.rule.ID, func(t *testing.T) {
			t.Parallel()
			conn := testserver.Connect(t, testserver.Start(t, "--job-delay", "1h"))
			run(t, conn, "CREATE TABLE t (id int PRIMARY KEY, v int)")
			for i := range quota.room {
				run(t, conn, quota.create, i)
			}
			refused(t, conn, quota.rule, quota.create, quota.room)
			run(t, conn, "%s", quota.drop)
			run(t, conn, quota.create, quota.room)
		})
	}
}

func list(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func TestColumnQuotas(t *testing.T) {
	conn := testserver.Connect(t, testserver.Start(t))
	refused(t, conn, rules.Columns, "CREATE TABLE t (%s)", list("c%d int", 257))
	refused(t, conn, rules.KeyColumns, "CREATE TABLE t (%s, PRIMARY KEY (%s))", list("c%d int", 256), list("c%d", 9))
	run(t, conn, "CREATE TABLE t (%s, PRIMARY KEY (%s))", list("c%d int", 256), list("c%d", 8))

	// Dropped columns count towards 1,600.
	run(t, conn, "CREATE TABLE u ()")
	for range 8 {
		run(t, conn, "ALTER TABLE u %s", list("ADD c%d int", 200))
		run(t, conn, "ALTER TABLE u %s", list("DROP c%d", 200))
	}
	refused(t, conn, rules.Columns, "ALTER TABLE u ADD c int")
}

func TestViewSizeQuota(t *testing.T) {
	conn := testserver.Connect(t, testserver.Start(t))
	refused(t, conn, rules.ViewSize, "CREATE VIEW v AS SELECT '%s'", strings.Repeat("x", 2<<20))
	run(t, conn, "CREATE VIEW v AS SELECT '%s'", strings.Repeat("x", 2<<20-100))
}

func TestPreparedStatementResolvesNamesEachTime(t *testing.T) {
	conn := testserver.Connect(t, testserver.Start(t))
	if _, err := conn.Prepare(t.Context(), "define", "CREATE VIEW v AS SELECT * FROM t"); err != nil {
		t.Fatal(err)
	}
	for _, schema := range []string{"a", "b"} {
		run(t, conn, "CREATE SCHEMA %[1]s CREATE VIEW t AS SELECT '%[1]s' AS %[1]s", schema)
		run(t, conn, "SET search_path = %s", schema)
		run(t, conn, "define")
		var got string
		if err := conn.QueryRow(t.Context(), "SELECT "+schema+" FROM v").Scan(&got); err != nil || got != schema {
			t.Errorf("got %q, %v, want %q", got, err, schema)
		}
	}
}

// Neither transaction sees the other's change, so one must fail, or the view
// would outlive its table.
func TestDropConflictsWithNewDependentInAnotherSchema(t *testing.T) {
	statements := [2]string{"DROP TABLE t", "CREATE VIEW s.v AS SELECT * FROM t"}
	for first := range statements {
		url := testserver.Start(t)
		winner, loser := testserver.Connect(t, url), testserver.Connect(t, url)
		run(t, winner, "CREATE TABLE t (id int)")
		run(t, winner, "CREATE SCHEMA s")
		run(t, loser, "BEGIN; %s", statements[1-first])
		run(t, winner, "%s", statements[first])
		if _, err := loser.Exec(t.Context(), "COMMIT"); err == nil || !strings.Contains(err.Error(), "OC001") {
			t.Errorf("after %s: got %v", statements[first], err)
		}
	}
}
