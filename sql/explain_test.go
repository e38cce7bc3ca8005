package sql_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

func execAll(t testing.TB, conn *pgx.Conn, statements ...string) {
	t.Helper()
	for _, s := range statements {
		if _, err := conn.Exec(t.Context(), s); err != nil {
			t.Fatalf("%s: %v", s, err)
		}
	}
}

func TestExplainBillsTheBytesTouched(t *testing.T) {
	conn := testserver.Connect(t, testserver.Start(t))
	bill := func(statement string) map[string]float64 {
		t.Helper()
		var out []struct {
			DPU map[string]float64 `json:"Statement DPU Estimate"`
		}
		if err := conn.QueryRow(t.Context(), "EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) "+statement).Scan(&out); err != nil {
			t.Fatal(err)
		}
		return out[0].DPU
	}
	execAll(t, conn, "CREATE TABLE t (id int PRIMARY KEY, u int UNIQUE, pad text)")
	// Three small rows and their index entries count as 128 bytes each.
	if got := bill("INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)")["Write"]; got != 0.0375 {
		t.Errorf("three rows with an index cost %v DPU to write", got)
	}
	execAll(t, conn, "INSERT INTO t SELECT n, n, repeat('x', 1000) FROM generate_series(4, 103) n")
	if covered, fetched := bill("SELECT u FROM t WHERE u = 9"), bill("SELECT pad FROM t WHERE u = 9"); covered["Read"] != 0.00023 || fetched["Read"] < 0.00183 || fetched["Write"] != 0 {
		t.Errorf("an index alone costs %v, and with a lookup %v", covered, fetched)
	}
	if got := bill("SELECT id FROM t WHERE pad = ''")["Read"]; got < 0.183 {
		t.Errorf("100 kB of rows that a filter drops cost %v DPU to read", got)
	}
	// AWS's guide has about 0.029 for the keys of a thousand new rows.
	execAll(t, conn, "CREATE TABLE keyed (id uuid PRIMARY KEY)")
	if got := bill("INSERT INTO keyed SELECT gen_random_uuid() FROM generate_series(1, 1000)")["Read"]; got < 0.026 || got > 0.032 {
		t.Errorf("a thousand inserts cost %v DPU to read", got)
	}
	rows, _ := conn.Query(t.Context(), "EXPLAIN ANALYZE VERBOSE SELECT u FROM t WHERE id = 1")
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if want := "  Read: 0.00023 DPU (Transaction minimum: 0.00375)"; err != nil || !slices.Contains(lines, want) {
		t.Errorf("no line is %q: %v\n%s", want, err, strings.Join(lines, "\n"))
	}
}
