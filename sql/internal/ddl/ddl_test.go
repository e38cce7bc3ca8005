package ddl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

// Most of this package is tested by the scripts in sql/testdata. Here is what
// needs a client's own features; the quotas are tested with package rules.

func run(t *testing.T, conn *pgx.Conn, format string, args ...any) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), fmt.Sprintf(format, args...)); err != nil {
		t.Fatal(err)
	}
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
