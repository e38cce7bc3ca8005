package rules_test

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/dsql-local/dsql-local/internal/rules"
)

const mebibyte = 1 << 20

// noise returns n characters that do not compress.
func noise(n int) string {
	random := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random) // never fails
	return base64.RawStdEncoding.EncodeToString(random)[:n]
}

func list(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

// write sends values as parameters, so that the parser need not read them.
func (c *client) write(statement string, values ...any) error {
	_, err := c.conn.Exec(c.Context(), statement, values...)
	return err
}

func (c *client) mustWrite(statement string, values ...any) {
	c.Helper()
	if err := c.write(statement, values...); err != nil {
		c.Fatal(err)
	}
}

func rowLimit(c *client) {
	c.run("CREATE TABLE child (id int UNIQUE REFERENCES t ON DELETE CASCADE)")
	c.run("CREATE SEQUENCE q CACHE 1")
	c.refused("INSERT INTO t SELECT nextval('q') FROM generate_series(1, 1e12::bigint)")
	c.equal(c.text("SELECT currval('q') || ' tried, ' || count(*) || ' kept' FROM t"), "3001 tried, 0 kept")

	c.run("INSERT INTO t SELECT generate_series(1, 3000)")
	c.run("INSERT INTO child SELECT generate_series(1, 3000)") // index entries are free
	c.run("INSERT INTO t VALUES (3001)")
	c.refused("UPDATE t SET v = 1")
	c.run("SELECT FROM t FOR UPDATE")

	// Statements add up, and the one that crosses the limit fails.
	c.run("BEGIN; UPDATE t SET v = 1 WHERE id < 3000; DELETE FROM t WHERE id = 3001")
	c.refused("INSERT INTO t VALUES (0)")
	c.run("ROLLBACK")

	// So do the catalogs' rows for the tables that a statement drops.
	c.run("CREATE SCHEMA many %s", strings.ReplaceAll(list("CREATE TABLE t%d ()", rules.MaxTablesDropped+1), ",", ""))
	c.refused("DROP SCHEMA many CASCADE")
	c.run("DROP TABLE many.t0")
	c.run("DROP SCHEMA many CASCADE")

	// So do the rows of foreign key actions, and of COPY.
	c.refused("DELETE FROM t WHERE id <= 1500 OR id = 3001")
	c.run("DELETE FROM t WHERE id <= 1500")
	_, err := c.conn.PgConn().CopyFrom(c.Context(), strings.NewReader(strings.Repeat("\\N\n", 3001)), "COPY child FROM STDIN")
	c.meets(err)
}

func transactionSize(c *client) {
	// Besides its text, a row here counts a hidden id, a length, and DSQL's overhead.
	const insert, overhead = "INSERT INTO blob SELECT $1 FROM generate_series(1, $2)", 8 + 5 + 128
	c.run("CREATE TABLE blob (s text)")
	full := noise(mebibyte - overhead)
	c.mustWrite(insert, full, 10)
	c.run("BEGIN")
	c.mustWrite(insert, full, 9)
	c.mustWrite(insert, noise(mebibyte-overhead+1), 1)
	c.equal(c.refused("COMMIT").Detail, "Current transaction size 11mb > 10mb")
	c.equal(c.text("SELECT count(*)::text FROM blob"), "10")

	c.mustWrite(insert, strings.Repeat("ab", mebibyte/2), 20)

	// The batches that AWS measured fit, to within their rounding, and 0.02 MiB more does not.
	for i, batch := range []struct {
		key string
		mib float64
	}{{"", 9.93}, {"UNIQUE", 9.11}} {
		c.run("CREATE TABLE m%d (id int PRIMARY KEY, s text, %s)", i, list("k%d text "+batch.key, 4))
		fill := fmt.Sprintf("INSERT INTO m%d SELECT g, $1, k, k, k, k FROM generate_series(1, 500) g, lpad(g::text, 100) k", i)
		c.meets(c.write(fill, noise(int((batch.mib+0.02)*mebibyte/500)-400)))
		c.mustWrite(fill, noise(int((batch.mib-0.005)*mebibyte/500)-400))
	}

	// The columns that an index includes count again.
	const indexed = "INSERT INTO t SELECT g, g, $1 FROM generate_series($2::int + 1, $2 + 6) g"
	c.mustWrite(indexed, full, 0)
	c.run("CREATE INDEX ASYNC ON t (v) INCLUDE (s)")
	c.meets(c.write(indexed, full, 6))
}

func rowSize(c *client) {
	const insert, lengths = "INSERT INTO wide VALUES ($1, $2)", 2 * 5
	c.run("CREATE TABLE wide (a text, b text)")
	c.mustWrite(insert, noise(mebibyte), noise(mebibyte-lengths))
	c.meets(c.write(insert, noise(mebibyte), noise(mebibyte-lengths+1)))
	c.refused("UPDATE wide SET b = a")
	c.mustWrite(insert, strings.Repeat("a", 2*mebibyte), strings.Repeat("b", 2*mebibyte))
}

func valueSize(c *client) {
	c.run("CREATE DOMAIN body AS text")
	for i, column := range []struct {
		declared, named string
		limit           int
		value           string
	}{
		{"text", "text", mebibyte, "$1"},
		{"body", "text", mebibyte, "$1::text"},
		{"varchar", "varchar", 65535, "$1"},
		{"bpchar", "char", 4096, "$1"},
		{"bytea", "bytea", mebibyte, "convert_to($1, 'UTF8')"},
		{"json", "json", mebibyte, `('"' || substr($1, 3) || '"')::json`},
	} {
		c.run("CREATE TABLE v%d (a %s, plain %[2]s STORAGE PLAIN)", i, column.declared)
		insert := fmt.Sprintf("INSERT INTO v%d (%%s) VALUES (%s)", i, column.value)
		c.mustWrite(fmt.Sprintf(insert, "a"), noise(column.limit))
		c.equal(c.meets(c.write(fmt.Sprintf(insert, "a"), noise(column.limit+1))).Message,
			fmt.Sprintf("datatype limit greater than %d bytes not supported for %s", column.limit, column.named))
		if compressible := strings.Repeat("a", 2*column.limit); column.declared == "bytea" {
			c.meets(c.write(fmt.Sprintf(insert, "a"), compressible))
		} else {
			c.mustWrite(fmt.Sprintf(insert, "a"), compressible)
		}
		c.meets(c.write(fmt.Sprintf(insert, "plain"), strings.Repeat("a", column.limit+1)))
	}
	const insert = "INSERT INTO t (id, j) VALUES (length($1), to_jsonb($1))"
	c.mustWrite(insert, noise(mebibyte-16))
	c.mustWrite(insert, strings.Repeat("a", 2*mebibyte))
	c.meets(c.write(insert, noise(mebibyte+1)))
}

func keySize(c *client) {
	c.run("CREATE TABLE k (id text PRIMARY KEY, s text UNIQUE)")
	c.run("CREATE TABLE p (id text PRIMARY KEY)")
	c.run("INSERT INTO p VALUES (repeat('a', 1981))")
	c.refused("INSERT INTO p VALUES (repeat('a', 1982))")
	// A secondary key includes the primary key.
	c.run("INSERT INTO k VALUES (repeat('a', 500), repeat('a', 1474))")
	c.refused("INSERT INTO k VALUES (repeat('b', 500), repeat('b', 1475))")
}

func queryMemory(c *client) {
	const sorted = "SELECT count(*) FROM (SELECT s FROM t, generate_series(1, %d) g ORDER BY -g, s OFFSET 0) sorted WHERE s <> ''"
	c.run("INSERT INTO t (id, s) VALUES (1, repeat('a', %d))", mebibyte-100)
	c.run(sorted, 128)
	c.refused(sorted, 129)
	c.refused("WITH RECURSIVE r (n, s) AS (SELECT 1, s FROM t UNION ALL SELECT n + 1, s FROM r) SELECT max(length(s)) FROM r")
	c.refused("SELECT array_agg(s) FROM t, generate_series(1, 200)")
	c.run("SELECT max(length(s)) FROM t, generate_series(1, 200)") // rows that stream are not held
}

func messageSize(c *client) {
	const header = 4 + 1 // the length field, and the text's final zero
	c.run("%s", strings.Repeat(" ", 10*mebibyte-header))
	if _, err := c.conn.PgConn().Conn().Write(binary.BigEndian.AppendUint32([]byte{'Q'}, 10*mebibyte+1)); err != nil {
		c.Fatal(err)
	}
	c.equal(c.meets(c.nextError()).Severity, "FATAL")
}

func declaredSize(c *client) {
	c.run("CREATE TABLE u (a varchar(65535), b char(4096))")
	c.refused("ALTER TABLE u ADD c varchar(65536)")
	c.refused("ALTER TABLE u ADD c char(4097)")
}

func declaredKeySize(c *client) {
	c.run("CREATE TABLE u (a varchar(1000), b varchar(1000), c varchar(1001), PRIMARY KEY (a, b))")
	c.refused("CREATE INDEX ASYNC ON u (a, c)")
}

func keyColumns(c *client) {
	c.refused("CREATE TABLE u (%s, PRIMARY KEY (%s))", list("c%d int", 256), list("c%d", 9))
	c.run("CREATE TABLE u (%s, PRIMARY KEY (%s))", list("c%d int", 256), list("c%d", 8))
}

func columns(c *client) {
	c.refused("CREATE TABLE wide (%s)", list("c%d int", 257))
	c.run("CREATE TABLE wide (%s)", list("c%d int", 256))
	// Dropped columns count towards 1,600.
	c.run("CREATE TABLE u ()")
	for range 8 {
		c.run("ALTER TABLE u %s", list("ADD c%d int", 200))
		c.run("ALTER TABLE u %s", list("DROP c%d", 200))
	}
	c.refused("ALTER TABLE u ADD c int")
}

func viewSize(c *client) {
	const room = 512<<10 - len("SELECT ''::text AS s")
	c.refused("CREATE VIEW v AS SELECT '%s' AS s", strings.Repeat("x", room+1))
	c.run("CREATE VIEW v AS SELECT '%s' AS s", strings.Repeat("x", room))
}

func statisticsTarget(c *client) {
	c.run("CREATE STATISTICS o ON id, v FROM t")
	c.run("ALTER STATISTICS o SET STATISTICS 100")
	c.refused("ALTER STATISTICS o SET STATISTICS 101")
}

// objectQuota fills the room that the fixture leaves, and then frees one place.
func objectQuota(room int, create, drop string) func(*client) {
	return func(c *client) {
		for i := range room {
			c.run(create, i)
		}
		c.refused(create, room)
		c.run("%s", drop)
		c.run(create, room)
	}
}
