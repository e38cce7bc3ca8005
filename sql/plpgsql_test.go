package sql_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql/types"
)

func stateOf(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

func TestEndlessCodeMeetsTheLimitsOnAge(t *testing.T) {
	for _, c := range []struct{ body, advance, want string }{
		{"LOOP END LOOP", "301 s", "transaction age limit"},
		{"WHILE true LOOP PERFORM 1; END LOOP", "301 s", "transaction age limit"},
		{"PERFORM twice(100)", "301 s", "transaction age limit"},
		{"LOOP ROLLBACK; END LOOP", "61 min", " 60 minutes"},
	} {
		url := testserver.Start(t)
		clock := testserver.Connect(t, url)
		config, err := pgx.ParseConfig(url)
		if err != nil {
			t.Fatal(err)
		}
		config.OnNotice = func(*pgconn.PgConn, *pgconn.Notice) {
			if _, err := clock.Exec(t.Context(), "CALL emulator.advance_clock($1)", c.advance); err != nil {
				t.Error(err)
			}
		}
		conn, err := pgx.ConnectConfig(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		const twice = `CREATE FUNCTION twice(n int) RETURNS int LANGUAGE plpgsql AS
			'BEGIN RETURN CASE WHEN n = 0 THEN 0 ELSE twice(n - 1) + twice(n - 1) END; END'`
		if _, err := conn.Exec(t.Context(), twice); err != nil {
			t.Fatal(err)
		}
		_, err = conn.Exec(t.Context(), "DO $$ BEGIN RAISE NOTICE 'started'; "+c.body+"; END $$")
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v", c.body, err)
		}
		conn.Close(t.Context())
	}
}

func TestNestingOfStatementsIsLimited(t *testing.T) {
	conn := testserver.Connect(t, testserver.Start(t))
	for depth, want := range map[int]string{200: "", 201: "54001", 100_000: "54001"} {
		_, err := conn.Exec(t.Context(), "DO $$ "+strings.Repeat("BEGIN ", depth)+strings.Repeat("END; ", depth)+"$$")
		if stateOf(err) != want || want == "" && err != nil {
			t.Errorf("at depth %d: %v", depth, err)
		}
	}
}

// FuzzPLpgSQL checks that no body makes the parser fail in a way of its own.
func FuzzPLpgSQL(f *testing.F) {
	for _, body := range []string{
		"#variable_conflict use_column\n<<b>> DECLARE a CONSTANT t.id%TYPE NOT NULL := 1; r t%ROWTYPE; x ALIAS FOR $1; BEGIN END b",
		"DECLARE a int[]; BEGIN a[1:2][3] := '{}'; FOREACH n SLICE 1 IN ARRAY a LOOP CONTINUE WHEN n > 1; END LOOP; END",
		"BEGIN IF n THEN NULL; ELSIF n THEN CASE n WHEN 1, 2 THEN RETURN; ELSE COMMIT AND NO CHAIN; END CASE; END IF; END",
		"BEGIN FOR i IN REVERSE 2..1 BY 1 LOOP EXIT; END LOOP; FOR n IN EXECUTE 'x' USING 1 LOOP END LOOP; END",
		"BEGIN SELECT 1 INTO STRICT n; EXECUTE 'x' INTO n USING 1, 2; PERFORM 1; CALL p(n); GET DIAGNOSTICS n = ROW_COUNT; END",
		"BEGIN RAISE NOTICE E'%' , 1 USING HINT = 'x'; RAISE SQLSTATE '22012'; ASSERT true, $q$x$q$; RETURN QUERY SELECT 1; END",
	} {
		f.Add(body)
	}
	conn := testserver.Connect(f, testserver.Start(f))
	if _, err := conn.Exec(f.Context(), "CREATE TABLE t (id int)"); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if types.CheckEncoding(body) != nil {
			return
		}
		_, err := conn.Exec(t.Context(), "CREATE OR REPLACE FUNCTION f(n int) RETURNS SETOF int LANGUAGE plpgsql AS "+parse.QuoteLiteral(body))
		if state := stateOf(err); err != nil && (state == "" || state == "XX000") {
			t.Fatalf("%q: %v", body, err)
		}
	})
}
