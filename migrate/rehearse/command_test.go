package rehearse_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/migrate/rehearse"
)

const migratorFlag = "-be-a-migrator"

// TestMain lets the test binary stand in for a user's migrator.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != migratorFlag {
		os.Exit(m.Run())
	}
	if err := migrate(context.Background(), os.Args[2:]); err != nil {
		fmt.Println(err)
		os.Exit(3)
	}
}

// migrate takes orders of the form "verb" or "verb:SQL".
func migrate(ctx context.Context, orders []string) error {
	if len(orders) == 0 {
		return nil
	}
	url := os.Getenv("DATABASE_URL")
	if url == "" || os.Getenv("PGHOST") != "127.0.0.1" || os.Getenv("PGHOSTADDR")+os.Getenv("PGSERVICE") != "" {
		return fmt.Errorf("the environment does not name the scratch server alone")
	}
	if orders[0] == "by PG*" {
		url, orders = "", orders[1:]
	}
	conn, err := pgx.Connect(ctx, url)
	var job string
	for i := 0; err == nil && i < len(orders); i++ {
		switch verb, statement, _ := strings.Cut(orders[i], ":"); verb {
		case "send":
			_, err = conn.Exec(ctx, statement)
		case "try":
			_, _ = conn.Exec(ctx, statement)
		case "bind":
			_, err = conn.Exec(ctx, statement, 7)
		case "copy":
			_, err = conn.PgConn().CopyFrom(ctx, strings.NewReader("8\n9\n"), statement)
		case "start":
			err = conn.QueryRow(ctx, statement).Scan(&job)
		case "wait":
			_, err = conn.Exec(ctx, "CALL sys.wait_for_job($1)", job)
		case "poll":
			for done, tries := false, 0; !done && err == nil; tries++ {
				if err = conn.QueryRow(ctx, strings.ReplaceAll(statement, "JOB", job)).Scan(&done); tries > 3 {
					err = fmt.Errorf("the job does not end")
				}
			}
		default:
			err = fmt.Errorf("giving up")
		}
	}
	return err
}

func migrator(orders ...string) scene {
	return scene{options: rehearse.Options{Command: append([]string{os.Args[0], migratorFlag}, orders...)}}
}

func TestCommand(t *testing.T) {
	t.Setenv("PGHOSTADDR", "127.0.0.1")
	const (
		start      = "start:" + uniqueCode
		startOther = "start:CREATE UNIQUE INDEX ASYNC ON users (team)"
		isValid    = "SELECT indisvalid FROM pg_index WHERE indexrelid = 'one_code'::regclass"
	)
	runAll(t, []example{
		{"waits", migrator(start, "wait", "send:"+upsert), "", says("backfill > validate > activate > completed")},
		{"polls", migrator("by PG*", start, "poll:SELECT status = 'completed' FROM sys.jobs WHERE job_id = 'JOB'", "send:"+upsert), "", nil},
		{"polls for all", migrator(start, "send:DROP INDEX by_age", "poll:SELECT bool_and(status = 'completed') FROM sys.jobs"), "", nil},
		{"polls the index", migrator(start, "poll:"+isValid), "", nil},
		{"only looks", migrator(start, "send:"+isValid), "uniqueness-gap@<command>:1", nil},
		{"waits for another", migrator(start, startOther, "wait"), "uniqueness-gap@<command>:1", nil},
		{"does not wait", migrator(start, "send:"+upsert), "uniqueness-gap@<command>:1 unfinished-index@<command>:2", nil},
		{"ignores the outcome", migrator("start:"+uniqueMail, "wait"), "duplicate-keys@<command>:1", says("(id)=(1), (id)=(2)")},
		{"refused at Parse", migrator("start:CREATE INDEX ON users (team)"), "refused@<command>:1", nil},
		{"one query", migrator("send:SELECT 1; CREATE TABLE a (id int); CREATE TABLE b (id int)"), "transaction-rule@<command>:3", says("Django")},
		{"blocks in one query", migrator("send:BEGIN; " + uniqueCode + "; COMMIT; BEGIN; CREATE TABLE a (id int); COMMIT"), "uniqueness-gap@<command>:2", nil},
		{"copy", migrator("copy:COPY teams (id) FROM stdin", "copy:COPY users (id) FROM stdin;"), "", says("teams (id) FROM stdin (2 rows)", "users (id) FROM stdin (2 rows)")},
		{"syntax", migrator("send:SELECT 1; SELECT 2 2"), "failed@<command>:2", nil},
		{"quota", migrator("bind:UPDATE events SET w = $1").on(crowd), "quota@<command>:1", says("3001 rows")},
		{"unbounded", migrator("bind:UPDATE users SET age = $1", "bind:DELETE FROM users WHERE id = $1"), "unbounded-write@<command>:1", nil},
		{"allowed", migrator("send:-- dsql-local: allow unbounded-write\nDELETE FROM users"), "", nil},
		{"search path", migrator("send:SET search_path = app", "send:DELETE FROM n").on("CREATE SCHEMA app; CREATE TABLE app.n (id int)"), "unbounded-write@<command>:2", nil},
		{"breaks a query", migrator("send:ALTER TABLE users DROP mail").serving("SELECT mail FROM users"), "query-broken@<command>:1", nil},
		{"looks for its history", migrator("try:SELECT * FROM history", "send:CREATE TABLE history (id int)"), "", nil},
		{"stops at a read", migrator("send:SELECT * FROM history"), "failed@<command>:1", nil},
		{"swallows a refusal", migrator("try:LOCK users", "try:LOCK users"), "refused@<command>:1", nil},
		{"fails by itself", migrator("send:SELECT 1", "quit"), "failed@<command>:0", says("exit status 3")},
	})
}

func TestCommandNeverConnects(t *testing.T) {
	if _, err := migrator().try(t); err == nil || !strings.Contains(err.Error(), "never connected") {
		t.Errorf("got %v, want an error", err)
	}
}
