package dsqltest_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/dsqltest"
)

func connectTo(t *testing.T, db *dsqltest.DB, role, database string) *pgx.Conn {
	t.Helper()
	return connect(t, strings.Replace(db.URLFor(role), "/postgres?", "/"+database+"?", 1))
}

func holds(t *testing.T, conn *pgx.Conn, query string) (result bool) {
	t.Helper()
	if err := conn.QueryRow(t.Context(), query).Scan(&result); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return result
}

// background runs a statement, and gives its code when it ends.
func background(t *testing.T, conn *pgx.Conn, statement string) <-chan string {
	ended := make(chan string, 1)
	go func() { ended <- code(conn.Exec(t.Context(), statement)) }()
	return ended
}

func TestOnlyARunnerDoesBookkeeping(t *testing.T) {
	plain, db := dsqltest.New(t), dsqltest.New(t, dsqltest.TestDatabases())
	plain.Exec(t, "CREATE ROLE app")
	db.Exec(t, "CREATE ROLE app")
	want(t, "a copy", try(t, db, "CREATE DATABASE copy TEMPLATE postgres"), "ok")
	inCopy := connectTo(t, db, "admin", "copy")
	for statement, refusal := range map[string]string{
		"SELECT pg_advisory_lock(1) WHERE false":                          "0A000",
		"SELECT pg_advisory_unlock(1, 2)":                                 "0A000",
		"ALTER ROLE app PASSWORD 'x' NOSUPERUSER":                         "0A000",
		"UPDATE pg_database SET datistemplate = false WHERE datname = ''": "42501",
		"CREATE DATABASE owned OWNER app":                                 "0A000",
	} {
		for range 3 { // Later runs find what earlier ones have cached.
			want(t, "without the option: "+statement, try(t, plain, statement), refusal)
			want(t, statement, try(t, db, statement), "ok")
			want(t, "in a test database: "+statement, code(inCopy.Exec(t.Context(), statement)), refusal)
			want(t, "drop", try(t, db, "DROP DATABASE IF EXISTS owned"), "ok")
		}
	}
	for statement, refusal := range map[string]string{
		"SELECT pg_advisory_xact_lock(1)":                               "0A000",
		"ALTER ROLE app PASSWORD 'x' SUPERUSER":                         "0A000",
		"ALTER ROLE missing PASSWORD 'x'":                               "42704",
		"CREATE DATABASE x OWNER missing":                               "42704",
		"CREATE DATABASE x OWNER dbowner":                               "0A000",
		"UPDATE pg_database SET datistemplate = true, datconnlimit = 1": "42501",
		"UPDATE pg_database SET datistemplate = true RETURNING 1":       "42501",
		"SELECT 1; UPDATE pg_database SET datistemplate = true":         "25001",
	} {
		want(t, statement, try(t, db, statement), refusal)
	}
}

func TestAdvisoryLocksOfRunners(t *testing.T) {
	db := dsqltest.New(t, dsqltest.TestDatabases())
	a, b := connect(t, db.URL()), connect(t, db.URL())
	want(t, "twice", <-background(t, a, "SELECT pg_advisory_lock(1), pg_advisory_lock(1)"), "ok")
	want(t, "other keys", <-background(t, b, "SELECT pg_advisory_lock(2), pg_advisory_lock(1, 0)"), "ok")
	want(t, "unlocking another's", holds(t, b, "SELECT pg_advisory_unlock(1)"), false)
	want(t, "unlocking once", holds(t, a, "SELECT pg_advisory_unlock(1)"), true)

	// Each waits for the other. The later one fails, which shows that the earlier one waits.
	ended := map[*pgx.Conn]<-chan string{a: background(t, a, "SELECT pg_advisory_lock(2)"), b: background(t, b, "SELECT pg_advisory_lock(1)")}
	waiter, loser := a, b
	select {
	case got := <-ended[a]:
		waiter, loser = b, a
		want(t, "the deadlock", got, "40P01")
	case got := <-ended[b]:
		want(t, "the deadlock", got, "40P01")
	}
	want(t, "cancelling", waiter.PgConn().CancelRequest(t.Context()), nil)
	want(t, "the cancelled wait", <-ended[waiter], "57014")

	both := background(t, waiter, "SELECT pg_advisory_lock(1), pg_advisory_lock(2)")
	want(t, "closing", loser.Close(t.Context()), nil)
	want(t, "after the holder has gone", <-both, "ok")
}

func TestOwnersAndTemplates(t *testing.T) {
	db := dsqltest.New(t, dsqltest.TestDatabases())
	db.Exec(t, "CREATE ROLE app LOGIN")
	want(t, "create", try(t, db, "CREATE DATABASE model OWNER app"), "ok")
	owner := connectTo(t, db, "app", "model")
	for _, statement := range []string{"CREATE TABLE gone (id int)", "CALL emulator.reset()", "CREATE SCHEMA shop", "CREATE TABLE gone (id int)"} {
		want(t, statement, code(owner.Exec(t.Context(), statement)), "ok")
	}
	want(t, "the owner elsewhere", code(connect(t, db.URLFor("app")).Exec(t.Context(), "CREATE SCHEMA shop")), "42501")
	want(t, "a mark by another role", code(connect(t, db.URLFor("app")).Exec(t.Context(), "UPDATE pg_database SET datistemplate = true")), "42501")

	tag, err := db.Pool().Exec(t.Context(), "UPDATE pg_database d SET datistemplate = true WHERE d.datname = $1", "model")
	want(t, "the mark", tag.String()+" "+code(tag, err), "UPDATE 1 ok")
	want(t, "dropping a template", try(t, db, "DROP DATABASE model"), "42809")
	want(t, "a copy of the owner's", try(t, db, "CREATE DATABASE mine TEMPLATE model OWNER app"), "ok")
	want(t, "a copy of admin's", try(t, db, "CREATE DATABASE theirs TEMPLATE model"), "ok")
	want(t, "databases", column(t, db, "SELECT concat_ws(' ', datname, datdba::regrole, datistemplate) FROM pg_database ORDER BY oid"),
		"postgres admin f,model app t,mine app f,theirs admin f")
	want(t, "in its copy", code(connectTo(t, db, "app", "mine").Exec(t.Context(), "CREATE SCHEMA more")), "ok")
	want(t, "in admin's", code(connectTo(t, db, "app", "theirs").Exec(t.Context(), "CREATE SCHEMA more")), "42501")

	want(t, "unmark", try(t, db, "UPDATE pg_database SET datistemplate = false"), "ok")
	want(t, "drop", try(t, db, "DROP DATABASE model"), "ok")
}
