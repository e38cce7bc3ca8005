package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

// shop has more rows than a transaction may write, and one product with as many orders.
const shop = `
CREATE TABLE p (id int PRIMARY KEY, price numeric(8,2), a text, b text, token uuid, at timestamptz);
INSERT INTO p SELECT g, g, 'A' || g % 100, 'b', '00000000-0000-4000-8000-000000000000' FROM generate_series(1, 3200) g;
CREATE TABLE o (id int PRIMARY KEY, p int REFERENCES p ON DELETE CASCADE);
CREATE INDEX ASYNC ON o (p);
INSERT INTO o SELECT g, CASE WHEN g < 3100 THEN 1 ELSE g END FROM generate_series(1, 3200) g;
CREATE TABLE note (id int PRIMARY KEY, o int REFERENCES o ON DELETE SET NULL);
CREATE INDEX ASYNC ON note (o);
INSERT INTO note VALUES (1, 1), (2, 3200);
CREATE TABLE tag (id int PRIMARY KEY, label int);
CREATE INDEX ASYNC ON tag (label);
INSERT INTO tag SELECT g, g % 150 FROM generate_series(1, 3200) g;
CREATE TABLE archive (id int PRIMARY KEY, label int);
`

// shopContents leaves out the columns that a cure adds, and the values that differ between runs.
const shopContents = `SELECT md5(string_agg(r, ' ' ORDER BY r)) FROM (
	SELECT ROW(id, price, a, b, token::text LIKE '00000000-0000%', at IS NULL)::text FROM p UNION ALL SELECT ROW('o', id, p)::text FROM o
	UNION ALL SELECT ROW('note', id, o)::text FROM note UNION ALL SELECT ROW('tag', id, label)::text FROM tag
	UNION ALL SELECT ROW('archive', id, label)::text FROM archive) rows (r)`

func scriptFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "script.sql")
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// serveScript returns a server whose database a script has filled, past DSQL's quotas.
func serveScript(t *testing.T, script string) (url string, conn *pgx.Conn) {
	url, db := testserver.StartWith(t, sql.Options{})
	source, err := migrate.ReadPath(scriptFile(t, script))
	must(t, err)
	_, err = migrate.Load(t.Context(), db, nil, source)
	must(t, err)
	return url, testserver.Connect(t, url)
}

// hintFor returns the hint of a statement's only error.
func hintFor(t *testing.T, baseline, statement string) string {
	report, err := rehearse.Run(t.Context(), rehearse.Options{
		Baseline: []string{scriptFile(t, baseline)}, Paths: []string{scriptFile(t, statement)}, RunnerWaits: rehearse.File,
	})
	must(t, err)
	if len(report.Findings) != 1 {
		t.Fatalf("got the findings %+v, want one", report.Findings)
	}
	return report.Findings[0].Hint
}

// follow runs the commands of a hint.
func follow(t *testing.T, url, hint string) {
	for line := range strings.Lines(hint) {
		if !strings.HasPrefix(line, "dsql-local ") {
			continue
		}
		if out, err := shell(t, url, line).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
}

func valueOf(t *testing.T, conn *pgx.Conn, query string) (value string) {
	must(t, conn.QueryRow(t.Context(), query).Scan(&value))
	return value
}

func TestBatchesDoWhatTheStatementWould(t *testing.T) {
	for statement, needsMarker := range map[string]bool{
		"UPDATE p SET price = price * 100":                                       true,
		"UPDATE p SET a = b, b = a":                                              true,
		"UPDATE p SET token = gen_random_uuid()":                                 true,
		"UPDATE p SET price = 0 WHERE price > (SELECT avg(price) / 20 FROM p)":   true,
		"DELETE FROM tag WHERE id IN (SELECT id FROM tag ORDER BY 1 LIMIT 3100)": true,
		"DELETE FROM p WHERE id IN (SELECT p FROM o)":                            true,
		"UPDATE p SET at = now() WHERE at IS NULL":                               false,
		"UPDATE p SET a = lower(a), price = id / 7.0, b = 'it''s $HOME'":         false,
		"UPDATE p SET price = t.label FROM tag t WHERE t.id = p.id":              false,
		"UPDATE p SET b = 'x' WHERE (id > 9 OR at < now()) IS NOT NULL":          false,
		"DELETE FROM p WHERE id = 1":                                             false,
		"DELETE FROM tag a USING tag b WHERE a.label = b.label AND a.id > b.id":  false,
		"INSERT INTO archive SELECT * FROM tag WHERE id > 1":                     false,
	} {
		t.Run(statement, func(t *testing.T) {
			t.Parallel()
			_, model := serveScript(t, shop+statement)
			url, conn := serveScript(t, shop)
			hint := hintFor(t, shop, statement)
			if strings.Contains(hint, "--marker") != needsMarker {
				t.Errorf("whether it adds a column is not %v:\n%s", needsMarker, hint)
			}
			var whole []string
			for run := 1; run <= 2; run++ {
				follow(t, url, hint)
				if valueOf(t, conn, shopContents) != valueOf(t, model, shopContents) {
					t.Fatalf("after run %d, the rows are not those that the statement leaves:\n%s", run, hint)
				}
				whole = append(whole, valueOf(t, conn, "SELECT md5(string_agg(p::text, ' ' ORDER BY id)) FROM p"))
			}
			if whole[0] != whole[1] {
				t.Errorf("the second run has changed rows:\n%s", hint)
			}
		})
	}
}

func TestNoCommandWhereBatchesWouldDiffer(t *testing.T) {
	for _, statement := range []string{
		"UPDATE p SET price = price / (SELECT max(price) FROM p)",
		"UPDATE tag SET id = -id",
		"INSERT INTO tag SELECT id + 3200, label FROM tag",
	} {
		if hint := hintFor(t, shop, statement); strings.Contains(hint, "--dsn") {
			t.Errorf("%s has the cure\n%s", statement, hint)
		}
	}
}

// The heavy run makes the keys long, so that few rows pass the quota when they are grouped all at once.
func TestDuplicatesAreListedWithinTheMemoryQuota(t *testing.T) {
	const baseline = `CREATE TABLE k (id int PRIMARY KEY, n float8);
		INSERT INTO k SELECT g, g FROM generate_series(1, 9000) g;
		INSERT INTO k VALUES (-1, 7), (-2, 0), (-3, '-0');`
	hint := hintFor(t, baseline, "CREATE UNIQUE INDEX ASYNC ON k (n, (repeat('x', 16) || abs(n)::text))")
	_, query, _ := strings.Cut(hint, ":\n")
	_, conn := serveScript(t, baseline)
	if *heavy {
		query = strings.ReplaceAll(query, ", 16)", ", 16000)")
		_, err := conn.Exec(t.Context(), "SELECT count(*) FROM k GROUP BY repeat('x', 16000) || n")
		if !strings.Contains(fmt.Sprint(err), "54000") {
			t.Fatalf("grouping all keys at once gives %v, so the test shows nothing", err)
		}
	}
	rows, _ := conn.Query(t.Context(), query)
	keys, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (n float64, err error) {
		err = row.Scan(&n, nil, nil)
		return n, err
	})
	slices.Sort(keys)
	if err != nil || !slices.Equal(keys, []float64{0, 7}) {
		t.Errorf("%s\ngives %v, %v; want 0 and 7", query, keys, err)
	}
}
