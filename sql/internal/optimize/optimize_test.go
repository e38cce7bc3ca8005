package optimize_test

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

// shop has 6,000 users, each with one order of two items, in one tenant.
const shop = `
CREATE TABLE users (id int PRIMARY KEY, email text, created int);
CREATE TABLE orders (id int PRIMARY KEY, user_id int, status text, note text);
CREATE TABLE items (order_id int, n int, product_id int, PRIMARY KEY (order_id, n));
CREATE TABLE products (id int PRIMARY KEY, sku text);
CREATE TABLE notes (tenant int, id int, x int, PRIMARY KEY (tenant, id));
CREATE INDEX ASYNC ON users (email);
CREATE INDEX ASYNC ON users (created);
CREATE INDEX ASYNC ON orders (status);
CREATE INDEX ASYNC ON orders (user_id);
CREATE INDEX ASYNC ON items (product_id);
CREATE FUNCTION shouted(text) RETURNS text LANGUAGE sql AS 'SELECT upper($1)';
CREATE INDEX ASYNC ON products (shouted(sku));
CREATE FUNCTION placed_by(user_id int, id int) RETURNS bool LANGUAGE sql AS 'SELECT user_id = id';
CREATE FUNCTION orders_of(who int) RETURNS SETOF orders STABLE LANGUAGE sql AS 'SELECT * FROM orders WHERE user_id = who';
CREATE FUNCTION having_status(s text) RETURNS TABLE (id int, note text) STABLE LANGUAGE sql AS 'SELECT id, note FROM orders WHERE status = s';
CREATE VIEW counted AS SELECT id, created, (SELECT count(*) FROM orders WHERE user_id = users.id) AS n FROM users;
CREATE VIEW feed AS SELECT id, 'user' AS kind FROM users UNION ALL SELECT id, 'order' FROM orders UNION ALL SELECT id, 'product' FROM products;
INSERT INTO products SELECT g, 'sku' || g FROM generate_series(0, 599) g;
INSERT INTO users SELECT g, 'u' || g || '@example.com', g / 3 FROM generate_series(HALF) g;
INSERT INTO orders SELECT g, 1 + g * 7 % 6000, CASE WHEN g % 1000 = 0 THEN 'new' ELSE 'done' END, md5(g::text) FROM generate_series(HALF) g;
INSERT INTO items SELECT g, 1, g % 600 FROM generate_series(HALF) g;
INSERT INTO items SELECT g, 2, (g + 1) % 600 FROM generate_series(HALF) g;
INSERT INTO notes SELECT 1, g, g FROM generate_series(HALF) g`

type client struct {
	*testing.T
	conn *pgx.Conn
}

func connect(t *testing.T, script string) client {
	t.Helper()
	url, stop, err := testserver.Open([]string{"--job-delay", "0"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(t.Context()) })
	c := client{t, conn}
	c.run(script)
	return c
}

// run runs some statements. One that has HALF runs for each half of 6,000 rows.
func (c client) run(script string) {
	c.Helper()
	for sql := range strings.SplitSeq(script, ";") {
		switch {
		case strings.Contains(sql, "HALF"):
			c.text(strings.Replace(sql, "HALF", "1, 3000", 1))
			c.text(strings.Replace(sql, "HALF", "3001, 6000", 1))
		case strings.Contains(sql, "ASYNC"):
			c.text("CALL sys.wait_for_job($1)", c.text(sql))
		default:
			c.text(sql)
		}
	}
}

// text returns a query's rows as lines.
func (c client) text(sql string, args ...string) string {
	c.Helper()
	var values [][]byte
	for _, arg := range args {
		values = append(values, []byte(arg))
	}
	result := c.conn.PgConn().ExecParams(c.Context(), sql, values, nil, nil, nil).Read()
	if result.Err != nil {
		c.Fatalf("%s: %v", sql, result.Err)
	}
	var lines []string
	for _, row := range result.Rows {
		lines = append(lines, string(bytes.Join(row, []byte("|"))))
	}
	return strings.Join(lines, "\n")
}

var treeRead = regexp.MustCompile(`B-Tree .*actual rows=(\d+) loops=(\d+)`)

// reads fails the test if a query seeks and reads more than so many keys.
func (c client) reads(most int, sql string, args ...string) {
	c.Helper()
	plan, keys := c.text("EXPLAIN (ANALYZE, COSTS OFF) "+sql, args...), 0
	for _, match := range treeRead.FindAllStringSubmatch(plan, -1) {
		rows, _ := strconv.Atoi(match[1])
		loops, _ := strconv.Atoi(match[2])
		keys += max(rows, 1) * loops
	}
	if keys == 0 || keys > most {
		c.Errorf("%s\nreads %d keys, where %d would do:\n%s", sql, keys, most, plan)
	}
}

func TestQueriesReadLittleMoreThanTheyNeed(t *testing.T) {
	const orderOfUser = "FROM orders o JOIN items i ON i.order_id = o.id JOIN products p ON p.id = i.product_id WHERE o.user_id = u.id"
	c := connect(t, shop)
	for _, q := range []struct {
		sql, want string
		most      int
	}{
		{"SELECT count(*) FROM notes a JOIN notes b USING (tenant, x)", "6000", 12_000},
		// No sample can test the subqueries, so the estimate for a is far too low.
		{"SELECT count(*) FROM notes a LEFT JOIN notes b USING (tenant, x) WHERE a.x BETWEEN (SELECT 1) AND (SELECT 6000) AND a.id / 9999 = (SELECT 0)", "6000", 12_000},
		{"SELECT count(*) FROM users u WHERE EXISTS (SELECT " + orderOfUser + ")", "6000", 40_000},
		{"SELECT count(*) FROM users u WHERE EXISTS (SELECT " + orderOfUser + " AND p.sku = 'sku7')", "20", 800},
		{"SELECT count(*) FROM users u WHERE NOT EXISTS (SELECT " + orderOfUser + " AND p.sku = 'sku7')", "5980", 7000},
		{"SELECT sum(n) FROM orders a, LATERAL (SELECT count(note) n FROM orders b WHERE b.status = a.status) s", "35928072", 20_000},
		{"SELECT sum((SELECT count(note) FROM orders b WHERE b.status = a.status)) FROM orders a", "35928072", 20_000},
		{"SELECT count(*) FROM orders JOIN (SELECT DISTINCT status, note FROM orders) b USING (status, note)", "6000", 12_000},
		{"SELECT count(*) FROM users u LEFT JOIN orders o ON o.user_id = u.id OR o.id = u.id", "12000", 30_000},
		{"SELECT id FROM users WHERE id = 5 AND id IN (SELECT user_id FROM orders)", "5", 5},
		{"SELECT o.id FROM users u JOIN orders o ON placed_by(o.user_id, u.id) WHERE u.id = 8", "1", 3},
		{"SELECT count(*) FROM orders_of(8) o JOIN items ON order_id = o.id", "2", 4},
		{"SELECT u.id FROM users u, orders_of(u.id) o ORDER BY o.id LIMIT 2", "8\n15", 6},
		{"UPDATE orders SET note = note WHERE id = (SELECT id FROM orders WHERE status = 'new' ORDER BY id LIMIT 1 FOR UPDATE) RETURNING id", "1000", 8},
		{"UPDATE orders SET note = note WHERE id IN (SELECT id FROM orders WHERE status = 'new' ORDER BY id LIMIT 2 FOR UPDATE) RETURNING 1", "1\n1", 9},
		{"SELECT count(*) FROM users u JOIN orders o USING (id) WHERE id = (SELECT 1 + (random() * 5000)::int)", "1", 2},
		{"SELECT count(*) FROM users WHERE NOT (id > 5 OR id <= 2)", "3", 4},
		{"SELECT lag(id) OVER (ORDER BY id) FROM users ORDER BY id LIMIT 2 OFFSET 1", "1\n2", 5},
		{"SELECT rank() OVER (PARTITION BY order_id ORDER BY n) FROM items ORDER BY order_id, n LIMIT 3", "1\n2\n1", 5},
		{"SELECT note = md5('5') FROM having_status('done') WHERE id = 5", "t", 2},
		{"SELECT id FROM products WHERE shouted(sku) = shouted('Sku7')", "7", 2},
		{"SELECT id, n FROM counted ORDER BY id DESC LIMIT 2 OFFSET 1", "5999|1\n5998|1", 6},
		{"SELECT id, n FROM counted ORDER BY id % 3000, id LIMIT 2", "3000|1\n6000|1", 6002},
		{"SELECT id FROM counted WHERE n = 1 ORDER BY id DESC LIMIT 2", "6000\n5999", 6},
		{"SELECT EXISTS (SELECT FROM counted WHERE n = 1)", "t", 4},
		{"SELECT id, kind FROM feed WHERE id < 601 ORDER BY id DESC, kind LIMIT 2 OFFSET 1", "600|user\n599|order", 15},
		{"SELECT min(id), max(id) FROM feed", "0|6000", 6},
		{"SELECT id FROM users WHERE email LIKE 'u599@%'", "599", 2},
		{"SELECT min(id), max(id), max(created) FROM users", "1|6000|2000", 3},
		{"SELECT id FROM users WHERE id = 5 OR email IN ('u5@example.com', 'u7@example.com') ORDER BY 1", "5\n7", 6},
		{"SELECT id FROM orders WHERE status = 'done' AND user_id = 8", "1", 2},
		{"SELECT count(note) FROM orders WHERE status = 'new' AND id > 10", "6", 12},
		{"SELECT n FROM items WHERE order_id > 5000 OR order_id = 5000 AND n > 1 ORDER BY order_id, n LIMIT 2", "2\n1", 3},
		{"SELECT id FROM users ORDER BY created DESC, id LIMIT 3", "6000\n5997\n5998", 10},
		{"SELECT u.id, count(n) FROM users u LEFT JOIN items ON order_id = u.id GROUP BY 1 ORDER BY 1 LIMIT 2", "1|2\n2|2", 10},
		{"SELECT DISTINCT u.id, u.created FROM users u JOIN items ON order_id = u.id ORDER BY u.id LIMIT 2", "1|0\n2|0", 10},
		{"SELECT id FROM (SELECT id, row_number() OVER (ORDER BY id DESC) r FROM orders) s WHERE r < 3", "6000\n5999", 4},
		{"SELECT sum(id) OVER (ORDER BY created) FROM users ORDER BY created LIMIT 2 OFFSET 1", "3\n15", 12},
		{"SELECT DISTINCT ON (created) id FROM users ORDER BY created, id DESC LIMIT 2", "2\n5", 10},
		{"SELECT id FROM users WHERE id > 5 AND id > 5999 AND id >= 7", "6000", 2},
		{"SELECT id FROM users WHERE email ~ '^u5990?@' ORDER BY 1", "599\n5990", 25},
		{"SELECT count(*) FROM users u LEFT JOIN orders o ON o.id = u.created", "6000", 6000},
		{"SELECT count(*) FROM users WHERE EXISTS (SELECT FROM products WHERE id = -1)", "0", 1},
		{"SELECT count(*) FROM users u JOIN orders o ON o.id = u.created JOIN items i ON i.order_id = o.id WHERE u.created = 9", "6", 20},
		{"SELECT total FROM users JOIN (SELECT order_id, sum(n) total FROM items GROUP BY 1) s ON order_id = id WHERE created = 4", "3\n3\n3", 20},
		{`SELECT count(*) FROM items i JOIN products p ON p.id = i.product_id
			WHERE p.sku = 'sku1' AND i.n = 1 OR p.sku = 'sku2' AND i.n = 2`, "20", 700},
	} {
		if got := c.text(q.sql); got != q.want {
			t.Errorf("%s\ngives %q, want %q", q.sql, got, q.want)
		}
		c.reads(q.most, q.sql)
	}
}

func TestCatalogsAreReadOnlyForTheObjectsAskedAbout(t *testing.T) {
	c := connect(t, shop)
	for _, sql := range []string{
		"SELECT attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE relname = 'users'",
		"SELECT x.relname FROM pg_class x, pg_index i, pg_class t WHERE x.oid = indexrelid AND t.oid = indrelid AND t.relname IN ('users', 'items')",
		"SELECT conname FROM pg_class c LEFT JOIN pg_constraint ON conrelid = c.oid WHERE c.oid = 'orders'::regclass",
		"SELECT attname FROM pg_type JOIN pg_attribute ON attrelid = typrelid WHERE typname = 'notes'",
	} {
		// A catalog that is read whole is either filtered or hashed.
		if plan := c.text("EXPLAIN ANALYZE " + sql); strings.Contains(plan, "Rows Removed") || strings.Contains(plan, "Hash") {
			t.Errorf("%s\nreads rows that it does not need:\n%s", sql, plan)
		}
	}
}

// The answers are those of PostgreSQL's sequential scan. Its index scan loses the wall
// times that a change of the clocks skips.
func TestKeysServeAComparisonWithAWiderType(t *testing.T) {
	c := connect(t, `CREATE TABLE walls (ts timestamp PRIMARY KEY); CREATE TABLE days (d date PRIMARY KEY);
		INSERT INTO walls SELECT generate_series(timestamp '2024-03-01', '2024-04-01', '30 min');
		INSERT INTO days SELECT date '2024-01-01' + generate_series(0, 999); SET timezone = 'America/New_York'`)
	for _, q := range []struct {
		sql, want string
		most      int
	}{
		{"SELECT ts::time FROM walls WHERE ts = timestamptz '2024-03-10 07:30+00' ORDER BY 1", "02:30:00\n03:30:00", 4},
		{"SELECT count(*) FROM walls WHERE ts > timestamptz '2024-03-31 23:00'", "2", 4},
		{"SELECT count(*) FROM days WHERE d < timestamp '2024-01-03 12:00'", "3", 4},
		{"SELECT count(*) FROM days JOIN (SELECT ts + interval '1 day' FROM walls OFFSET 0) s(next) ON d = next", "32", 3000},
	} {
		if got := c.text(q.sql); got != q.want {
			t.Errorf("%s\ngives %q, want %q", q.sql, got, q.want)
		}
		c.reads(q.most, q.sql)
	}
}

func TestPlansFollowTheValuesOfParameters(t *testing.T) {
	c := connect(t, shop+"; CREATE INDEX ASYNC open_notes ON orders (note) WHERE status = 'new'")
	const byPrefix = "SELECT count(created) FROM users WHERE email LIKE $1"
	for pattern, want := range map[string]string{"u599@%": "1", "u599%": "11", "%99@%": "60", `u\599@%`: "1"} {
		if got := c.text(byPrefix, pattern); got != want {
			t.Errorf("%s finds %s users, want %s", pattern, got, want)
		}
	}
	c.reads(2, byPrefix, "u599@%")
	c.reads(6000, "SELECT count(note) FROM orders WHERE status = $1", "done")
	if plan := c.text("EXPLAIN SELECT id FROM orders WHERE status = $1 AND note = $2", "new", "x"); !strings.Contains(plan, "open_notes") {
		t.Errorf("the partial index is not used:\n%s", plan)
	}
}

// EXPLAIN always plans for the values, so this asks the record what the statements have read.
func TestAPageIsPlannedForItsParameters(t *testing.T) {
	c := connect(t, shop)
	for _, page := range []struct {
		sql, want string
		args      []string
	}{
		{"SELECT id FROM feed ORDER BY id DESC, kind LIMIT $1 OFFSET $2", "5999", []string{"1", "2"}},
		{"SELECT id FROM users ORDER BY CASE WHEN $1::text = 'id' THEN id END DESC, CASE WHEN $1 = 'email' THEN email END LIMIT 1", "6000", []string{"id"}},
	} {
		if got := c.text(page.sql, page.args...); got != page.want {
			t.Errorf("%s gives %s, want %s", page.sql, got, page.want)
		}
		if got := c.text("SELECT rows_read < 20 FROM emulator.statements WHERE query = $1", page.sql); got != "t" {
			t.Errorf("%s reads too many rows, or has no record: %q", page.sql, got)
		}
	}
}

func TestSamplesFollowUpdates(t *testing.T) {
	c := connect(t, shop)
	const query = "SELECT count(note) FROM orders WHERE status = 'done'"
	c.reads(6000, query)
	c.run("UPDATE orders SET status = 'old' WHERE id > 10 AND id IN (SELECT generate_series(HALF))")
	c.reads(20, query)
}

func TestParallelAggregatesGiveTheAnswerOfOneRun(t *testing.T) {
	c := connect(t, "CREATE TABLE t (id int PRIMARY KEY, k int, v bigint, x numeric); CREATE TABLE kinds (k int, name text)")
	for part := range 4 {
		c.run("INSERT INTO t SELECT 4 * g + " + strconv.Itoa(part) + ", nullif(g % 50, 7), 9e18 - g, g / 8.0 FROM generate_series(HALF) g")
	}
	c.run("INSERT INTO kinds SELECT g % 40, 'kind ' || g % 3 FROM generate_series(1, 60) g")
	c.run("BEGIN; DELETE FROM t WHERE id % 100 = 0; INSERT INTO t VALUES (-1, 1, 1, 1), (99999, 99, 1, 'NaN')")
	for _, query := range []string{
		"SELECT count(*), count(k), sum(k), sum(v), avg(v), min(x), max(x), bool_or(k > 60) FROM t WHERE ALONE",
		"SELECT k, sum(x), avg(x), max(id) FROM t WHERE ALONE GROUP BY k",
		"SELECT count(*), sum(x) FROM t WHERE k < 0 AND ALONE",
		"SELECT name, count(*), sum(id) FROM t LEFT JOIN kinds USING (k) WHERE ALONE GROUP BY name",
		"SELECT count(*) FROM t WHERE NOT EXISTS (SELECT FROM t next WHERE next.id = t.id + 1) AND ALONE",
	} {
		// A volatile function keeps a query in one run.
		want := c.text(strings.Replace(query, "ALONE", "random() < 2", 1))
		if got := c.text(strings.Replace(query, "ALONE", "true", 1)); got != want {
			t.Errorf("%s\ngives %s\nwant %s", query, got, want)
		}
	}
	_, err := c.conn.Exec(t.Context(), "SELECT sum(1 / (id - 20001)) FROM t")
	if err == nil || !strings.Contains(err.Error(), "division by zero") {
		t.Errorf("a worker's error comes as %v", err)
	}
}

func TestSmallTablesUseAFittingIndex(t *testing.T) {
	c := connect(t, "CREATE TABLE t (id int PRIMARY KEY, kind int, v int); CREATE INDEX ASYNC by_kind ON t (kind)")
	for _, ids := range []string{"1, 0", "1, 3", "4, 500"} {
		c.run("INSERT INTO t SELECT g, 1, g FROM generate_series(" + ids + ") g")
		if plan := c.text("EXPLAIN SELECT v FROM t WHERE kind = 1"); !strings.Contains(plan, "by_kind") {
			t.Errorf("with the rows %s, the index is not used:\n%s", ids, plan)
		}
	}
}
