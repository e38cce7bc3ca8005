package backfill_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/pgtest"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

// database is an empty database and a connection to it.
type database struct {
	*testing.T
	url  string
	conn *pgx.Conn
	// server is how a run connects.
	server client.Options
}

func open(t *testing.T, url string) database {
	return database{t, url, testserver.Connect(t, url), client.Options{DSN: url, RetryTimeout: client.DefaultRetryTimeout}}
}

// via returns the database with another way to it.
func (d database) via(dsn string) database {
	d.server.DSN = dsn
	return d
}

func local(t *testing.T, flags ...string) database { return open(t, testserver.Start(t, flags...)) }

func (d database) exec(statements ...string) {
	d.Helper()
	for _, sql := range statements {
		if _, err := d.conn.Exec(d.Context(), sql); err != nil {
			d.Fatalf("%s: %v", sql, err)
		}
	}
}

// want checks the one value of a query.
func (d database) want(query string, want any) {
	d.Helper()
	var got any
	if err := d.conn.QueryRow(d.Context(), query).Scan(&got); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		d.Errorf("%s: got %v, %v; want %v", query, got, err, want)
	}
}

// numbers creates t with the ids 1 to n, v equal to id, and w NULL.
func (d database) numbers(n int) {
	d.Helper()
	d.exec("CREATE TABLE t (id int PRIMARY KEY, v int, w int)")
	for from := 1; from <= n; from += 3000 {
		d.exec(fmt.Sprintf("INSERT INTO t SELECT n, n FROM generate_series(%d, %d) AS n", from, min(n, from+2999)))
	}
}

func (d database) try(ctx context.Context, o backfill.Options) (backfill.Result, error) {
	db, err := client.Connect(ctx, d.server)
	if err != nil {
		return backfill.Result{}, err
	}
	defer db.Close()
	o.Table, o.Batch = cmp.Or(o.Table, "t"), cmp.Or(o.Batch, backfill.DefaultBatch)
	return backfill.Run(ctx, db, o)
}

// run checks how many rows a run changes and leaves.
func (d database) run(o backfill.Options, changed, remaining int64) backfill.Result {
	d.Helper()
	r, err := d.try(d.Context(), o)
	if err != nil || r.Changed != changed || r.Remaining.Count != remaining {
		d.Fatalf("got %+v, %v; want %d changed and %d remaining", r, err, changed, remaining)
	}
	return r
}

func (d database) fails(o backfill.Options, want string) {
	d.Helper()
	if _, err := d.try(d.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
		d.Errorf("%+v: got %v, want %q", o, err, want)
	}
}

// doubling is the usual backfill of the table that numbers makes.
func doubling(batch int) backfill.Options {
	return backfill.Options{Set: "w = v * 2", Where: "w IS NULL", Batch: batch}
}

// portable are the tests that hold on PostgreSQL too.
var portable = map[string]func(database){
	"update": testUpdate, "delete": testDelete, "key types": testKeyTypes, "names": testNames,
	"fragments": testFragments, "refusals": testRefusals, "coverage": testCoverage, "rate": testRate,
	"copy": testCopy, "key change": testKeyChange, "copy refusals": testCopyRefusals,
	"unsettled": testUnsettled, "generated key": testGeneratedKey, "collisions": testCollisions, "long keys": testLongKeys,
	"first matches":      testFirstMatches,
	"set null on itself": testSetNullOnItself,
	"sequences":          testSequences, "cascades": testCascades, "late cascade": testLateCascade, "tree": testTree,
	"notes": testNotes, "marker": testMarker, "stop": testStop, "lost connection": testLostConnection, "write after the read": testWriteAfterTheRead,
}

func TestOnDSQLLocal(t *testing.T) {
	for name, test := range portable {
		t.Run(name, func(t *testing.T) { test(local(t)) })
	}
}

func TestOnPostgreSQL(t *testing.T) {
	server := pgtest.Server(t)
	for name, test := range portable {
		t.Run(name, func(t *testing.T) {
			url, drop, err := pgtest.NewDatabase(server)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(drop)
			test(open(t, url))
		})
	}
}

func testUpdate(d database) {
	d.numbers(0)
	d.run(doubling(10), 0, 0)
	d.exec("INSERT INTO t SELECT n, n FROM generate_series(1, 100) AS n", "UPDATE t SET w = -1 WHERE id % 10 = 5")
	o := doubling(10)
	var last backfill.Progress
	o.Progress = func(p backfill.Progress) { last = p }
	if r := d.run(o, 90, 0); r.Batches != 10 || last != (backfill.Progress{Checking: true, Read: 100, Total: 100}) {
		d.Errorf("%d batches, ending with %+v", r.Batches, last)
	}
	d.want("SELECT count(*) FROM t WHERE w = CASE WHEN id % 10 = 5 THEN -1 ELSE v * 2 END", 100)
	d.run(o, 0, 0)
}

func testDelete(d database) {
	d.numbers(3500)
	d.run(backfill.Options{Delete: true, Where: "id > 100"}, 3400, 0)
	d.want("SELECT count(*) || ' ' || max(id) FROM t", "100 100")
}

// Each type is a key alone, and at both ends of a composite one, under settings
// that would spoil a key sent back as text.
func testKeyTypes(d database) {
	d.exec("CREATE DOMAIN code AS varchar(5)")
	types := [][2]string{
		{"smallint", "-32768|0|32767"}, {"int", "-1|2|10"}, {"bigint", "9007199254740992|9007199254740993|-5"},
		{"real", "0.1|0.10000001|NaN|-Infinity"}, {"double precision", "0.3|0.30000000000000004|NaN|1e-300"},
		{"numeric(30,10)", "-1.5|0|12345678901234567890.0000000001|NaN"}, {"boolean", "true|false"},
		{"uuid", "00000000-0000-0000-0000-000000000000|ffffffff-0000-0000-0000-000000000000"},
		{"text", `|a|a |A|it''s|\|é|NULL`}, {"varchar(9)", "|b|b,c"}, {"char(3)", "|a|a b"}, {"code", "x|y|Z"},
		{"date", "-infinity|0044-03-15 BC|2024-02-29"}, {"time", "00:00|12:00:00.000001|24:00"},
		{"timestamp", "2024-01-01|2024-01-01 00:00:00.000001|infinity"},
		{"timestamptz", "2024-01-01 00:00Z|2024-01-01 00:00:00.000001Z|2024-01-01 01:00Z"},
	}
	separator := "?"
	if strings.Contains(d.url, "?") {
		separator = "&"
	}
	dsn := d.url + separator + "extra_float_digits=-3&timezone=Asia/Kolkata&datestyle=SQL,DMY"
	for _, c := range types {
		values := fmt.Sprintf("unnest(string_to_array('%s', '|'))", c[1])
		n := int64(strings.Count(c[1], "|") + 1)
		d.exec(fmt.Sprintf("CREATE TABLE one (k %s PRIMARY KEY, n int DEFAULT 0)", c[0]),
			fmt.Sprintf("INSERT INTO one (k) SELECT v::%s FROM %s AS v", c[0], values),
			fmt.Sprintf("CREATE TABLE three (n int DEFAULT 0, c %[1]s, b int, a %[1]s, PRIMARY KEY (a, b, c))", c[0]),
			"INSERT INTO three (a, b, c) SELECT x.k, b, y.k FROM one x, one y, generate_series(1, 2) AS b")
		d.via(dsn).run(backfill.Options{Table: "one", Set: "n = n + 1", Where: "n < 1", Batch: 1}, n, 0)
		d.via(dsn).run(backfill.Options{Table: "three", Set: "n = n + 1", Where: "n < 1", Batch: 3}, 2*n*n, 0)
		d.exec("DROP TABLE one", "DROP TABLE three")
	}
}

func testNames(d database) {
	d.exec(`CREATE SCHEMA "My.App"`, `CREATE TABLE "My.App"."Or""der" (gone int, "Key, 1" int, "from" text, w int, PRIMARY KEY ("from", "Key, 1"))`,
		`ALTER TABLE "My.App"."Or""der" DROP COLUMN gone`, `INSERT INTO "My.App"."Or""der" SELECT n, 'x' FROM generate_series(1, 5) AS n`)
	d.run(backfill.Options{Table: `"My.App"."Or""der"`, Set: `w = "Or""der"."Key, 1"`, Where: "w IS NULL", Batch: 2}, 5, 0)
	d.run(backfill.Options{Table: `"My.App"."Or""der"`, Alias: "O", Delete: true, Where: `o.from = 'x' AND o.w > 3`}, 2, 0)
	d.numbers(3)
	d.run(backfill.Options{Table: "Public.T", Delete: true, Where: "true"}, 3, 0)
	d.fails(backfill.Options{Table: `"T"`, Delete: true, Where: "true"}, `relation "T" does not exist`)
}

// Whatever the text, the first batch changes its own ten rows and no others.
func testFragments(d database) {
	d.numbers(30)
	for _, c := range [][2]string{
		{"w = 1", "w IS NULL OR w = 0"},
		{"w = 1 -- the new form", "w IS NULL -- old rows"},
		{"w = 1 /* ) ; */", "w IS NULL AND ');$1' <> $$ where $$"},
		{"(v, w) = (id, (SELECT max(id) FROM t WHERE id < 2))", "w IS DISTINCT FROM 1"},
		{"w = (v IS NOT DISTINCT FROM id)::int, v = id", "NOT EXISTS (SELECT 1 WHERE t.w = 1)"},
	} {
		d.exec("UPDATE t SET w = NULL")
		d.run(backfill.Options{Set: c[0], Where: c[1], Batch: 10, Progress: func(p backfill.Progress) {
			if !p.Checking {
				d.want("SELECT count(w) FROM t", p.Read)
			}
		}}, 30, 0)
	}
}

func testRefusals(d database) {
	d.numbers(30)
	d.exec("CREATE TABLE heap (v int UNIQUE, w int)", "CREATE VIEW seen AS SELECT * FROM t")
	for want, o := range map[string]backfill.Options{
		`public.heap has no primary key`:       {Table: "heap"},
		"seen is not a table":                  {Table: "seen"},
		`--where: syntax error at or near ")"`: {Where: "false) OR (true"},
		"--where: syntax error at end":         {Where: "(true"},
		"--where must not hold a semicolon":    {Where: "w IS NULL;"},
		"--where must not hold a parameter":    {Where: "id = $1"},
		`at or near "where"`:                   {Where: "where w IS NULL"},
		"--where must not hold FROM":           {Where: "true RETURNING 1"},
		"--set: unterminated /* comment":       {Set: "w = 1 /*"},
		"--set: unterminated quoted string":    {Set: "w = '1"},
		"--set must not hold FROM":             {Set: "w = 1 WHERE true"},
		"outside a subquery":                   {Set: "w = 1 FROM heap"},
		`--set changes id`:                     {Set: "w=-1, ID = id + 100"},
		"which is in the primary key":          {Set: `(w, "id") = (1, 2)`},
		`column "x" does not exist`:            {Set: "w = x", DryRun: true},
		"only one of --set, --delete":          {Delete: true},
		"--columns and --select need":          {Select: "1"},
		"--batch is -1":                        {Batch: -1},
		"--rate is -1":                         {Rate: -1},
		"--alias takes names only":             {Alias: "a b"},
		"of (id) from (1) to (30): ERROR: di":  {Set: "w = 1 / (v - 7)"},
	} {
		o.Set, o.Where = cmp.Or(o.Set, "w = 1"), cmp.Or(o.Where, "w IS NULL")
		d.fails(o, want)
	}
	d.fails(backfill.Options{Delete: true}, "--where is required")
	d.fails(backfill.Options{Where: "true"}, "give one of")
	d.want("SELECT count(*) FROM t WHERE w IS NULL", 30)
}

func testCoverage(d database) {
	d.numbers(2500)
	o := doubling(0)
	o.DryRun = true
	if r := d.run(o, 0, 2500); !strings.HasPrefix(r.Statement, `UPDATE public.t SET w = v * 2`) || len(r.Remaining.Samples) != 10 {
		d.Errorf("the dry run gave %+v", r)
	}
	d.run(backfill.Options{Check: true, Delete: true, Where: "w IS NULL"}, 0, 2500)

	// An old writer inserts behind the sweep and ahead of it, and one row defeats --set.
	d.exec("UPDATE t SET v = NULL WHERE id = 1500")
	o.DryRun, o.Progress = false, func(p backfill.Progress) {
		if !p.Checking && p.Read == 1000 {
			d.exec("INSERT INTO t VALUES (0, 0), (9000, 9000)")
		}
	}
	if r := d.run(o, 2500, 3); r.Key != "(id)" || !slices.Equal(r.Remaining.Samples, []string{"(0)", "(1500)", "(9000)"}) || r.Unchanged != 1 {
		d.Errorf("got %+v", r)
	}
	d.run(backfill.Options{Check: true, Where: "w IS NULL AND v > 9000"}, 0, 0)
}

// Only a lower bound is checked, which no slow machine can break.
func testRate(d database) {
	d.numbers(30)
	o, start := doubling(10), time.Now()
	o.Rate = 200
	d.run(o, 30, 0)
	if took := time.Since(start); took < 150*time.Millisecond {
		d.Errorf("30 rows at 200 a second took %v", took)
	}
}

func testCopy(d database) {
	d.numbers(50)
	d.exec(`CREATE TABLE u (w int, v int, id bigint GENERATED ALWAYS AS IDENTITY (CACHE 1) PRIMARY KEY,
		twice int GENERATED ALWAYS AS (v * 2) STORED, note text DEFAULT 'new')`,
		"INSERT INTO u (id, v) OVERRIDING SYSTEM VALUE VALUES (5, -5)")
	o := backfill.Options{CopyTo: "u", Where: "id <= 20 OR id > 40", Batch: 7}
	if r := d.run(o, 29, 0); r.Present != 1 {
		d.Errorf("%d rows were present", r.Present)
	}
	d.run(backfill.Options{CopyTo: "u", Check: true}, 0, 20)
	d.run(backfill.Options{CopyTo: "u"}, 20, 0)
	d.want("SELECT count(*) FROM u WHERE v = id AND twice = 2 * id AND note = 'new'", 49)
	d.want("SELECT v FROM u WHERE id = 5", -5)
}

func testKeyChange(d database) {
	d.numbers(50)
	// The target's id and v must not be taken for the source's.
	d.exec(`CREATE TABLE "U" (id uuid, v numeric(5,1), "Old" int, PRIMARY KEY (v, id))`)
	o := backfill.Options{CopyTo: `"U"`, Columns: `"Old", ID, v`, Select: "id, md5(id::text)::uuid, v / 3.0 -- rounded", Batch: 8}
	d.run(o, 50, 0)
	d.run(o, 0, 0)
	d.run(backfill.Options{Delete: true, Where: `EXISTS (SELECT 1 FROM "U" WHERE "Old" = t.id)`, Batch: 8}, 50, 0)
	d.want(`SELECT count(*) FROM "U" WHERE id = md5("Old"::text)::uuid`, 50)
}

func testCopyRefusals(d database) {
	d.numbers(5)
	d.exec("CREATE TABLE u (id uuid PRIMARY KEY, v int UNIQUE)", "CREATE TABLE heap (id int, v int, w int)")
	for want, o := range map[string]backfill.Options{
		"another table":                             {CopyTo: "public.t"},
		"has no primary key":                        {CopyTo: "heap"},
		`has no column w`:                           {CopyTo: "u"},
		`no value for id`:                           {CopyTo: "u", Columns: "v"},
		"--columns takes names only":                {CopyTo: "u", Columns: "id, v + 1"},
		"a different key each time":                 {CopyTo: "u", Select: "gen_random_uuid(), v"},
		`--select: syntax error at or near "UNION"`: {CopyTo: "u", Select: "NULL, 1 UNION SELECT NULL, v"},
		"23505": {CopyTo: "u", Select: "md5(id::text)::uuid, 1"},
	} {
		d.fails(o, want)
	}
	d.want("SELECT count(*) FROM u", 0)
}

func testNotes(d database) {
	d.numbers(20)
	var notes string
	d.server.Notify = func(message string) { notes += message + "\n" }
	for where, scans := range map[string]bool{
		"v < (SELECT max(v) FROM t AS o WHERE o.w > t.w)":            true,
		"v < (SELECT min(v) FROM t) OR id IN (SELECT w FROM t AS o)": false,
	} {
		notes = ""
		d.run(backfill.Options{Check: true, Where: where}, 0, 0)
		if strings.Contains(notes, "scans all of t for each row") != scans {
			d.Errorf("%s: got %q", where, notes)
		}
	}
	notes, d.server.ProgressInterval = "", time.Nanosecond
	d.run(doubling(10), 20, 0)
	if !strings.HasPrefix(notes, "sweeping public.t: 10 rows read, 10 changed\n") {
		d.Errorf("got %q", notes)
	}
}
