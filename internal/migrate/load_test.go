package migrate_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

// loaded is the outcome of a load, with an ordinary connection to its database.
type loaded struct {
	conn   *pgx.Conn
	failed []migrate.FailedJob
	log    string
	err    error
}

// load loads scripts as the files 1.sql, 2.sql and so on. A job that it failed
// to hurry would take an hour.
func load(t *testing.T, scripts ...string) loaded {
	t.Helper()
	content := files{}
	for i, script := range scripts {
		content[fmt.Sprintf("%d.sql", i+1)] = script
	}
	source, err := read(".", content)
	if err != nil {
		t.Fatal(err)
	}
	url, db := testserver.StartWith(t, sql.Options{JobDelay: time.Hour})
	var log bytes.Buffer
	failed, err := migrate.Load(t.Context(), db, slog.New(slog.NewTextHandler(&log, nil)), source)
	return loaded{testserver.Connect(t, url), failed, log.String(), err}
}

func mustLoad(t *testing.T, scripts ...string) loaded {
	t.Helper()
	l := load(t, scripts...)
	if l.err != nil {
		t.Fatal(l.err)
	}
	return l
}

// answer returns a query's rows as text, or its SQLSTATE.
func answer(t *testing.T, conn *pgx.Conn, query string) string {
	t.Helper()
	results, err := conn.PgConn().Exec(t.Context(), query).ReadAll()
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	} else if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, result := range results {
		for _, row := range result.Rows {
			rows = append(rows, string(bytes.Join(row, []byte("|"))))
		}
	}
	return strings.Join(rows, "\n")
}

// expect takes queries and their answers in turn.
func (l loaded) expect(t *testing.T, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := answer(t, l.conn, pairs[i]); got != pairs[i+1] {
			t.Errorf("%s:\ngot  %s\nwant %s", pairs[i], got, pairs[i+1])
		}
	}
}

func TestLoadLiftsTransactionRulesAndQuotas(t *testing.T) {
	l := mustLoad(t, `BEGIN;
		CREATE TABLE t (id int PRIMARY KEY, s text); CREATE TABLE u (id int); CREATE INDEX i ON t (id);
		INSERT INTO t SELECT n, repeat('x', 3000) FROM generate_series(1, 4000) n; ANALYZE t;
		COMMIT;
		DROP TABLE u;
		BEGIN; CREATE INDEX ASYNC undone ON t (id); ROLLBACK;
		INSERT INTO t VALUES (0, '') /*`+strings.Repeat(" ", rules.MaxMessageSize)+`*/ RETURNING id`)
	l.expect(t,
		"SELECT count(*) FROM t", "4001",
		"SELECT indisvalid FROM pg_index WHERE indexrelid = 'i'::regclass", "t",
		"SELECT DISTINCT status FROM sys.jobs", "completed")
}

func TestOtherConnectionsKeepTheRules(t *testing.T) {
	lifted := []string{
		"SET statement_timeout = 0", "SET check_function_bodies = false", "CREATE INDEX ON t (a)",
		"ALTER TABLE t ADD UNIQUE (a)", "ALTER TABLE t ALTER s SET COMPRESSION lz4",
		"GRANT SELECT, REFERENCES ON t TO r", "ALTER ROLE r NOSUPERUSER NOCREATEDB",
	}
	l := mustLoad(t, "CREATE ROLE r; CREATE TABLE t (a int, s text);"+strings.Join(lifted, ";"))
	for _, statement := range lifted {
		l.expect(t, statement, "0A000")
	}
}

func TestSettingsEndWithTheirFile(t *testing.T) {
	for name, value := range map[string]string{
		"PGOPTIONS": "-c search_path=nowhere", "PGSSLMODE": "require", "PGCHANNELBINDING": "require", "PGREQUIREAUTH": "md5",
		"PGSERVICE": "absent", "PGMINPROTOCOLVERSION": "3.2", "PGSSLCERTMODE": "require", "PGTZ": "nowhere",
	} {
		t.Setenv(name, value)
	}
	source, err := read(".", files{"1.sql": "CREATE SCHEMA s; SET search_path = s; CREATE TABLE a (v int)", "2.sql": "CREATE TABLE b (v int); SELECT FROM s.a, public.b"})
	if err != nil {
		t.Fatal(err)
	}
	_, db := testserver.StartWith(t, sql.Options{})
	if _, err := migrate.Load(t.Context(), db, nil, source); err != nil {
		t.Error(err)
	}
}

func TestFailedBuildStaysInvalid(t *testing.T) {
	l := mustLoad(t, "CREATE TABLE t (id int, v int); INSERT INTO t VALUES (1, 1), (2, 1);\nCREATE UNIQUE INDEX u ON t (v);\nALTER TABLE t ADD PRIMARY KEY (id)")
	if len(l.failed) != 1 || l.failed[0].Statement.Line != 2 || !strings.Contains(l.log, `stays invalid" at=1.sql:2 object=public.u`) {
		t.Errorf("the failed jobs are %v, and the log is:\n%s", l.failed, l.log)
	}
	l.expect(t, "SELECT indisvalid FROM pg_index WHERE indexrelid = 'u'::regclass", "f", "INSERT INTO t VALUES (3, 1)", "23505")
}

func TestLateKeysCoverRowsAndIndexes(t *testing.T) {
	for _, around := range [][2]string{{}, {"BEGIN;", "COMMIT"}} {
		l := mustLoad(t, `CREATE TABLE t (id int, v int, w int); CREATE INDEX by_w ON t (w);`+around[0]+`
			INSERT INTO t VALUES (2, 20, 1), (1, 10, 2), (3, NULL, 3), (4, NULL, 3);
			ALTER TABLE t ADD FOREIGN KEY (w) REFERENCES t, ADD UNIQUE (v), ADD CHECK (id > 0), ADD PRIMARY KEY (id);`+around[1])
		l.expect(t,
			"SELECT v FROM t WHERE id = 1", "10", "SELECT id, w FROM t WHERE v = 20", "2|1", "SELECT id, v FROM t WHERE w = 2", "1|10",
			"SELECT * FROM emulator.check_index('by_w') UNION ALL SELECT * FROM emulator.check_index('t_v_key')", "",
			"SELECT count(*) FROM pg_constraint WHERE conrelid = 't'::regclass AND convalidated", "4",
			"INSERT INTO t VALUES (1)", "23505", "INSERT INTO t VALUES (5, 10)", "23505", "INSERT INTO t VALUES (NULL)", "23502",
			"INSERT INTO t VALUES (0)", "23514", "DELETE FROM t WHERE id = 1", "23503",
			"DELETE FROM t WHERE id = 4", "", "SELECT count(*) FROM t WHERE w = 3", "1")
	}
}

func TestLoadErrorsHaveFileAndLine(t *testing.T) {
	const setup = "CREATE TABLE t (id int, v int, j jsonb); INSERT INTO t VALUES (1, NULL), (1, 2); CREATE TABLE p (id int PRIMARY KEY)"
	for script, want := range map[string]string{
		"SELECT 'é',\n\n  nothing FROM t":                `2.sql:3: ERROR: column "nothing" does not exist (SQLSTATE 42703)` + "\nin the SELECT that starts at line 1",
		"DELETE\u00a0FROM t":                             "no-break space",
		"SELECT 1;\nslect 2":                             `2.sql:2: ERROR: syntax error at or near "slect"`,
		"\nCOPY p FROM stdin;\n1\n2\nx\n\\.":             `2.sql:5: ERROR: invalid input syntax for type integer: "x"`,
		"COPY p FROM stdin;\n1\n1\n\\.":                  `2.sql:3: ERROR: duplicate key`,
		"COPY absent FROM stdin;\n1\n\\.":                `2.sql:1: ERROR: relation "absent" does not exist`,
		"SELECT 1;\nBEGIN;\nDELETE FROM t":               "2.sql:2: the file ends before this transaction is committed",
		"ALTER TABLE t ADD PRIMARY KEY (id)":             "could not create unique index \"t_pkey\" (SQLSTATE 23505)\nDETAIL: Key (id)=(1) is duplicated.",
		"ALTER TABLE t ADD UNIQUE (id)":                  `could not create unique index "t_id_key"`,
		"ALTER TABLE t ADD PRIMARY KEY (v)":              `column "v" of relation "t" contains null values`,
		"ALTER TABLE p ADD PRIMARY KEY (id)":             "multiple primary keys",
		"ALTER TABLE t ADD CHECK (v > 2)":                "is violated by some row",
		"ALTER TABLE t ADD FOREIGN KEY (v) REFERENCES p": "23503",
		"SELECT id FROM t \\gset":                        `2.sql:1: \gset needs one row, but the statement returned 2`,
		"INSERT INTO p VALUES (1); ALTER TABLE p ADD w int;\n-- dsql-local: backfill\nUPDATE p SET w = NULL WHERE w IS NULL": "2.sql:3: the backfill is incomplete: 1 row still matches.\n  (id) = (1)",

		// No DSQL database could be in these states.
		"ALTER TABLE t ADD UNIQUE (v) DEFERRABLE":   "0A000",
		"ALTER TABLE t ADD UNIQUE (j)":              "0A000",
		"ALTER TABLE t ADD EXCLUDE (v WITH =)":      "0A000",
		"CREATE INDEX ON t USING gin (j)":           "0A000",
		"CREATE INDEX ON t USING btree (v DESC)":    "0A000",
		"CREATE ROLE r CREATEDB":                    "0A000",
		"CREATE TYPE e AS ENUM ('a')":               "0A000",
		"CREATE TABLE a (v int[])":                  "0A000",
		"CREATE SEQUENCE s AS integer CACHE 1":      "0A000",
		"SET default_tablespace = fast":             "0A000",
		"SET standard_conforming_strings = off":     "0A000",
		"ALTER TABLE t ENABLE ROW LEVEL SECURITY":   "0A000",
		"ALTER TABLE absent OWNER TO nobody_at_all": "42P01",
	} {
		if err := load(t, setup, script).err; err == nil || !strings.HasPrefix(err.Error(), "2.sql:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\ngot  %v\nwant %s", script, err, want)
		}
	}
}

func TestCopyThatFailsEarlyDoesNotHang(t *testing.T) {
	err := load(t, "CREATE TABLE t (v int);\nCOPY t FROM stdin;\nx\n"+strings.Repeat("1\n", 500_000)+`\.`).err
	if err == nil || !strings.HasPrefix(err.Error(), "1.sql:3: ") {
		t.Errorf("got %v", err)
	}
}

func TestApplyKeepsTheRules(t *testing.T) {
	const block = "-- +goose Up\nCREATE TABLE t (v int);\nCOPY t FROM stdin;\n7\n\\.\n-- +goose StatementBegin\nCREATE TABLE a (v int);\n"
	for script, want := range map[string]string{
		block + "CREATE TABLE b (v int);\n-- +goose StatementEnd":  "f:8: ERROR: multiple ddl statements",
		block + "SELECT 1;\nSELECT\n);\n-- +goose StatementEnd":    "f:10: ERROR: syntax error",
		block + "-- +goose StatementEnd\nCREATE INDEX i ON t (v);": "f:9: ERROR: unsupported mode",
	} {
		source, err := read("f", files{"f": script})
		if err != nil {
			t.Fatal(err)
		}
		conn := testserver.Connect(t, testserver.Start(t))
		err = migrate.Apply(t.Context(), conn.PgConn(), source)
		if _, ok := errors.AsType[*pgconn.PgError](err); !ok || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		loaded{conn: conn}.expect(t, "TABLE t", "7")
	}
}

// The steps work alike under DSQL's rules and without them.
func TestBackfillStepsAndVariables(t *testing.T) {
	const script = `CREATE TABLE t (id int PRIMARY KEY, v int, w int);
		INSERT INTO t SELECT n, n FROM generate_series(1, 2500) n;
		INSERT INTO t SELECT n, n FROM generate_series(2501, 5000) n;
		-- dsql-local: backfill
		UPDATE t AS x SET (w, v) = (x.v * 2, (SELECT 0 WHERE true)) -- both
		WHERE w IS NULL;
		/* DSQL-LOCAL: Backfill */ DELETE FROM public.t WHERE id > 1500;
		CREATE UNIQUE INDEX ASYNC one ON t (w) \gset
		CALL sys.wait_for_job(:'job_id');
		SELECT 'it''s' AS a, 'W' AS "int", 3 AS n \gset my_
		CREATE VIEW seen AS SELECT :'my_a' AS :"my_int", :my_n::int AS n, ':my_n' AS quoted`
	source, err := read("f", files{"f": script})
	if err != nil {
		t.Fatal(err)
	}
	conn := testserver.Connect(t, testserver.Start(t))
	if err := migrate.Apply(t.Context(), conn.PgConn(), source); err != nil {
		t.Fatal(err)
	}
	for _, l := range []loaded{{conn: conn}, mustLoad(t, script)} {
		l.expect(t, "SELECT count(*), count(*) FILTER (WHERE w = 2 * id AND v = 0) FROM t", "1500|1500",
			`SELECT "W", n, quoted FROM seen`, "it's|3|:my_n", "SELECT indisvalid FROM pg_index WHERE indexrelid = 'one'::regclass", "t")
	}
}
