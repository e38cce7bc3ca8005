package sql_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

func TestPreparedStatementsAreListed(t *testing.T) {
	url := testserver.Start(t)
	conn, other := testserver.Connect(t, url), testserver.Connect(t, url)
	for name, text := range map[string]string{"add": "SELECT $1::int + 1, 'a'", "end": "COMMIT"} {
		if _, err := conn.Prepare(t.Context(), name, text); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := conn.Exec(t.Context(), "add", 1); err != nil {
		t.Fatal(err)
	}
	const query = `SELECT coalesce(string_agg(concat_ws(' ', name, statement, parameter_types, result_types, from_sql,
		generic_plans + custom_plans, prepare_time <= now()), '; ' ORDER BY name), '') FROM pg_prepared_statements`
	for conn, want := range map[*pgx.Conn]string{
		conn:  "add SELECT $1::int + 1, 'a' {integer} {integer,text} f 1 t; end COMMIT {} f 0 t",
		other: "",
	} {
		var got string
		if err := conn.QueryRow(t.Context(), query, pgx.QueryExecModeExec).Scan(&got); err != nil || got != want {
			t.Errorf("got %q (%v), want %q", got, err, want)
		}
	}
}

// For {? = call f(?)}, JDBC passes a void parameter in the place of the result.
func TestVoidParameterIsNoArgument(t *testing.T) {
	conn := testserver.Connect(t, testserver.Start(t))
	const voidOID = 2278
	result := conn.PgConn().ExecParams(t.Context(), "select * from upper($1, $2) as result",
		[][]byte{[]byte("null"), []byte("a")}, []uint32{voidOID, pgtype.TextOID}, nil, nil).Read()
	if result.Err != nil || string(result.Rows[0][0]) != "A" {
		t.Errorf("got %q (%v), want A", result.Rows, result.Err)
	}
}

func TestAParameterIsReadUnderItsDomainsFields(t *testing.T) {
	conn := testserver.Connect(t, testserver.Start(t))
	if _, err := conn.Exec(t.Context(), "CREATE DOMAIN hours AS interval hour"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		query string
		oid   uint32
		want  string
	}{
		{"SELECT $1::hours", 0, "05:00:00"},
		{"SELECT $1::hours", pgtype.IntervalOID, "00:00:00"},
		{"SELECT $1::interval hour", 0, "00:00:00"},
	} {
		result := conn.PgConn().ExecParams(t.Context(), c.query, [][]byte{[]byte("5")}, []uint32{c.oid}, nil, nil).Read()
		if result.Err != nil || string(result.Rows[0][0]) != c.want {
			t.Errorf("%s with a parameter of type %d gives %s (%v), want %s", c.query, c.oid, result.Rows, result.Err, c.want)
		}
	}
}

func TestAPreparedLiteralKeepsItsTimeZoneUntilItsTableChanges(t *testing.T) {
	conn := testserver.Connect(t, testserver.Start(t))
	const query = "SELECT extract(epoch FROM timestamptz '1970-01-02')::int / 3600 + count(*) * 0 FROM t"
	for _, step := range []struct {
		before string
		hour   int
	}{
		{"CREATE TABLE t (id int PRIMARY KEY)", 24},
		{"SET TimeZone = 'Asia/Tokyo'", 24},
		{"INSERT INTO t SELECT generate_series(1, 1000)", 24},
		{"CREATE TABLE other (id int)", 24},
		{"ALTER TABLE t ADD COLUMN v int", 15},
		{"SET TimeZone = 'UTC'", 15},
		{"SET search_path = pg_catalog, public", 24},
	} {
		if _, err := conn.Exec(t.Context(), step.before); err != nil {
			t.Fatal(err)
		}
		// pgx prepares the query at its first use.
		var hour int
		if err := conn.QueryRow(t.Context(), query).Scan(&hour); err != nil || hour != step.hour {
			t.Errorf("after %s: got hour %d (%v), want %d", step.before, hour, err, step.hour)
		}
	}
}
