package sql_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

// planNode is what EXPLAIN (ANALYZE, FORMAT JSON) says of a node's work.
type planNode struct {
	Rows     float64    `json:"Actual Rows"`
	Loops    float64    `json:"Actual Loops"`
	Filtered float64    `json:"Rows Removed by Filter"`
	Joined   float64    `json:"Rows Removed by Join Filter"`
	Plans    []planNode `json:"Plans"`
}

// work returns the most rows that any one node handled.
func (n planNode) work() float64 {
	most := (n.Rows + n.Filtered + n.Joined) * n.Loops
	for _, child := range n.Plans {
		most = max(most, child.work())
	}
	return most
}

func (c indexClient) work(query string) float64 {
	c.Helper()
	var plans []struct{ Plan planNode }
	if err := json.Unmarshal([]byte(c.text("EXPLAIN (ANALYZE, FORMAT JSON) "+query)), &plans); err != nil {
		c.Fatal(err)
	}
	return plans[0].Plan.work()
}

// The work is counted in rows, so that the test needs no clock.
func TestPlansDoNotGrowQuadratically(t *testing.T) {
	t.Parallel()
	rows := 100_000
	if testing.Short() {
		rows = 5000
	}
	c := indexClient{t, testserver.Connect(t, testserver.Start(t))}
	for _, table := range []string{"a", "b"} {
		c.exec("CREATE TABLE " + table + " (id int PRIMARY KEY, k bigint, s varchar(20))")
		for from := 0; from < rows; from += 2500 {
			c.exec("INSERT INTO "+table+" SELECT g, 2 * g, 'x' || g FROM generate_series($1::int + 1, $1 + 2500) g", from)
		}
	}
	linear, few := float64(4*rows), 100.0
	for _, test := range []struct {
		from     string
		want     int
		mostWork float64
	}{
		{"a JOIN b ON a.k = b.k", rows, linear},
		{"a, b WHERE a.s = b.s AND a.id <= b.id", rows, linear},
		{"a JOIN b ON a.id + 0 = b.k", rows / 2, linear},
		{"a JOIN b ON (a.k = b.k AND a.id > 0) OR (a.k = b.k AND b.id < 0)", rows, linear},
		{"a LEFT JOIN b ON b.k = a.id WHERE b.id IS NULL", rows / 2, linear},
		{"a FULL JOIN b ON a.id = b.k", rows * 3 / 2, linear},
		{"a JOIN (SELECT k, count(*) FROM b GROUP BY k) g USING (k)", rows, linear},
		{"a JOIN (SELECT k FROM b UNION ALL SELECT k + 1 FROM b) u USING (k)", rows, linear},
		{"a, LATERAL (SELECT 1 FROM b WHERE b.k = a.k ORDER BY b.s LIMIT 1) l", rows, linear},
		{"a WHERE k IN (SELECT id FROM b)", rows / 2, linear},
		{"a WHERE id IN (SELECT k FROM b)", rows / 2, linear},
		{"a WHERE k NOT IN (SELECT id FROM b)", rows / 2, linear},
		{"a WHERE (k, s) IN (SELECT k, s FROM b)", rows, linear},
		{"a WHERE k IN (SELECT k FROM b WHERE b.id >= a.id)", rows, linear},
		{"a WHERE id < 0 OR EXISTS (SELECT FROM b WHERE b.k = a.id)", rows / 2, linear},
		{"a WHERE NOT EXISTS (SELECT FROM b WHERE b.s = a.s)", 0, linear},
		{"a WHERE (SELECT count(*) FROM b WHERE b.k = a.k) = 1", rows, linear},
		{"a JOIN b ON b.id = a.k WHERE a.id = 7", 1, few},
		{"a WHERE id IN (SELECT id FROM b ORDER BY id DESC LIMIT 5)", 5, few},
		{"a WHERE id = (SELECT max(id) FROM b)", 1, few},
		{"a WHERE id = 1 OR id = 4000", 2, few},
		{"(SELECT * FROM a JOIN b USING (id) WHERE a.id > 2000 ORDER BY a.id LIMIT 10) page", 10, few},
		{"(SELECT id, k + 1 AS next FROM a) v WHERE id BETWEEN 3 AND 5", 3, few},
	} {
		query := "SELECT count(*)::text FROM " + test.from
		if got := c.text(query); got != fmt.Sprint(test.want) {
			t.Errorf("%s = %s, want %d", query, got, test.want)
		}
		if got := c.work(query); got == 0 || got > test.mostWork {
			t.Errorf("%s: a node handles %.0f rows, want at most %.0f", query, got, test.mostWork)
		}
	}
}

// Taken in the written order, these tables would make a product of 10^30 rows.
func TestJoinOfSixtyTables(t *testing.T) {
	t.Parallel()
	c := indexClient{t, testserver.Connect(t, testserver.Start(t))}
	var tables, conds []string
	for i := range 60 {
		c.exec(fmt.Sprintf("CREATE TABLE t%d (id int PRIMARY KEY, next int)", i))
		c.exec(fmt.Sprintf("INSERT INTO t%d SELECT g, (g + 1) %% 10 FROM generate_series(0, 9) g", i))
		tables = append(tables, fmt.Sprint("t", i*7%60))
		if i > 0 {
			conds = append(conds, fmt.Sprintf("t%d.next = t%d.id", i-1, i))
		}
	}
	query := fmt.Sprintf("SELECT t0.id || '>' || t59.id FROM %s WHERE %s AND t30.next = 4", strings.Join(tables, ", "), strings.Join(conds, " AND "))
	if got := c.text(query); got != "3>2" {
		t.Errorf("got %q, want 3>2", got)
	}
	if got := c.work(query); got > 100 {
		t.Errorf("a node handles %.0f rows", got)
	}
}

// Each of these doubles in size with every level of nesting, unless it is bounded.
func TestNestingDoesNotGrowExponentially(t *testing.T) {
	t.Parallel()
	c := indexClient{t, testserver.Connect(t, testserver.Start(t))}
	nest := func(format, innermost string) string {
		for range 40 {
			innermost = fmt.Sprintf(format, innermost)
		}
		return innermost
	}
	for _, format := range []string{"(%s BETWEEN b AND b)", "(%s IN (b, NOT b))", "((b, b) = (SELECT %s, b))"} {
		_, err := c.conn.Exec(t.Context(), "SELECT "+nest(format, "b")+" FROM (VALUES (true)) v(b)")
		if e, _ := errors.AsType[*pgconn.PgError](err); e == nil || e.Code != pgerrcode.StatementTooComplex {
			t.Errorf("%s: got %v, want 54001", format, err)
		}
	}
	doubled := nest("(SELECT x + x AS x FROM %s q)", "(SELECT generate_series(1::int8, 2) AS x)")
	if got := c.text("SELECT x::text FROM " + doubled + " q WHERE x = 1::int8 << 40"); got != "1099511627776" {
		t.Errorf("got %q, want 2^40", got)
	}
}

func TestParameterTypesAreInferred(t *testing.T) {
	t.Parallel()
	c := indexClient{t, testserver.Connect(t, testserver.Start(t))}
	c.exec("CREATE TABLE t (id int PRIMARY KEY, s varchar(9), at timestamptz, j jsonb)")
	// The answers are PostgreSQL 16's.
	for query, want := range map[string]string{
		"SELECT $1, $2 + 1, $3 = 1.5, NOT $4":                              "text int4 numeric bool",
		"SELECT FROM t WHERE s = $1 AND id = ANY ($2) LIMIT $3":            "text _int4 int8",
		"SELECT FROM t WHERE (at, id) > ($1, $2) AND j @> $3":              "timestamptz int4 jsonb",
		"SELECT FROM t WHERE id = $1 OR $1 IS NULL":                        "int4",
		"INSERT INTO t (id, s) SELECT $1, $2":                              "int4 varchar",
		"INSERT INTO t VALUES ($1) ON CONFLICT (id) DO UPDATE SET at = $2": "int4 timestamptz",
		"SELECT FROM t WHERE $1 IS NULL OR id = $1":                        pgerrcode.AmbiguousParameter,
		"UPDATE t SET id = $1, s = $1":                                     pgerrcode.AmbiguousParameter,
		"SELECT $2::int":                                                   pgerrcode.IndeterminateDatatype,
		"SELECT json_build_object('a', $1)":                                pgerrcode.IndeterminateDatatype,
	} {
		var got []string
		described, err := c.conn.PgConn().Prepare(t.Context(), "", query, nil)
		if e, ok := errors.AsType[*pgconn.PgError](err); ok {
			got = []string{e.Code}
		} else if err != nil {
			t.Fatal(err)
		} else {
			for _, oid := range described.ParamOIDs {
				typ, _ := c.conn.TypeMap().TypeForOID(oid)
				got = append(got, typ.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", query, got, want)
		}
	}
}
