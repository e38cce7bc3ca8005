package sql_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

// TestPreparedStatementFollowsPrivileges prepares one statement once, while its
// role's privileges and its role change.
func TestPreparedStatementFollowsPrivileges(t *testing.T) {
	url, _ := testserver.StartWith(t, sql.Options{})
	run := func(conn *pgx.Conn, script string) {
		t.Helper()
		for statement := range strings.SplitSeq(script, ";") {
			if _, err := conn.Exec(t.Context(), statement); err != nil {
				t.Fatalf("%s: %v", statement, err)
			}
		}
	}
	admin := testserver.Connect(t, url)
	run(admin, "CREATE TABLE t (id int); CREATE ROLE app LOGIN NOINHERIT; CREATE ROLE reader ROLE app; GRANT SELECT ON t TO reader")
	app := testserver.Connect(t, strings.Replace(url, "//admin", "//app", 1))
	for _, conn := range []*pgx.Conn{admin, app} {
		if _, err := conn.Prepare(t.Context(), "read", "SELECT * FROM t"); err != nil {
			t.Fatalf("preparing needs no privilege: %v", err)
		}
	}
	for _, step := range []struct {
		conn    *pgx.Conn
		script  string
		allowed bool
	}{
		{admin, "read", false},
		{admin, "GRANT SELECT ON t TO app", true},
		{admin, "REVOKE SELECT ON t FROM app", false},
		{app, "BEGIN; SET LOCAL ROLE reader", true},
		{app, "COMMIT", false},
		{admin, "GRANT reader TO app WITH INHERIT TRUE", true},
		{admin, "REVOKE reader FROM app", false},
	} {
		run(step.conn, step.script)
		_, err := app.Exec(t.Context(), "read")
		e, _ := errors.AsType[*pgconn.PgError](err)
		if step.allowed && err != nil || !step.allowed && (e == nil || e.Code != pgerrcode.InsufficientPrivilege) {
			t.Errorf("after %s: got %v, want allowed = %v", step.script, err, step.allowed)
		}
	}
}
