package testrun_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/testrun"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

var schema = []string{
	"CREATE TABLE users (id int PRIMARY KEY, email text, name varchar(50), active boolean, seen timestamptz, doc jsonb)",
	"CREATE TABLE posts (id int PRIMARY KEY, author int, title text, at timestamptz)",
	"CREATE TABLE teams (id int PRIMARY KEY)",
	"INSERT INTO users (id) VALUES (1), (2)",
}

// report runs statements after the schema, whether or not they fail. In one, {i}
// repeats it for 1 to 12.
func report(t *testing.T, statements ...string) *testrun.Report {
	url, db := testserver.StartWith(t, sql.Options{})
	conn := testserver.Connect(t, url).PgConn()
	for _, text := range slices.Concat(schema, statements) {
		for i := 1; i == 1 || i <= 12 && strings.Contains(text, "{i}"); i++ {
			_, _ = conn.Exec(t.Context(), strings.ReplaceAll(text, "{i}", fmt.Sprint(i))).ReadAll()
		}
		if _, err := db.Jobs().WaitAll(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	return testrun.Merge([]*testrun.Part{testrun.Examine(db)}, nil)
}

func TestFindings(t *testing.T) {
	const (
		failOne  = "CALL emulator.fail_commits(1, 'OC000')"
		touch    = "UPDATE users SET seen = now() WHERE id = 1"
		children = "CREATE TABLE members (id int PRIMARY KEY, team int REFERENCES teams "
		indexed  = "CREATE INDEX ASYNC ON members (team)"
		pairs    = "CREATE TABLE pairs (a int, b int, PRIMARY KEY (a, b))"

		oneLiveEmail = "CREATE UNIQUE INDEX ASYNC ON users (lower(email)) WHERE seen IS NULL"
		uuid1, uuid2 = "'6f9619ff-8b86-d011-b42d-00cf4fc964ff'", "'7f9619ff-8b86-d011-b42d-00cf4fc964ff'"
		keyedByUUID  = "CREATE TABLE keyed (id uuid PRIMARY KEY, token uuid)"
		twoKeyed     = "INSERT INTO keyed VALUES (" + uuid1 + "), (" + uuid2 + ")"
	)
	// A case without a code is a near miss, and has no finding.
	for _, c := range []struct {
		code       finding.Code
		says       string
		statements []string
	}{
		{"full-scan", "ON users (email);", []string{"SELECT * FROM users WHERE email = 'a'"}},
		{"full-scan", "ON users (name, seen);", []string{"SELECT * FROM users WHERE seen > now() AND name = 'a' AND active = true"}},
		{"full-scan", "ON users (lower(email));", []string{"SELECT * FROM users WHERE lower(email) = 'a'"}},
		{"full-scan", "ON posts (author);", []string{"SELECT * FROM posts p JOIN users u ON u.id = p.author WHERE u.id = 1"}},
		{"full-scan", "ON posts (at);", []string{"SELECT * FROM posts ORDER BY at DESC LIMIT 10"}},
		{"", "", []string{"SELECT count(*) FROM users", "SELECT * FROM users WHERE active", "SELECT * FROM users WHERE doc = '{}'"}},
		{"", "", []string{"CREATE INDEX ASYNC ON users (email)", "SELECT * FROM users WHERE email = 'a'"}},
		{"full-scan", "ON users ((doc->>'kind'));", []string{"SELECT * FROM users WHERE doc->>'kind' = 'a'"}},
		{"full-scan", "ON users (email);", []string{"SELECT * FROM users WHERE id = 1 OR email = 'a'"}},
		{"full-scan", "ON users (seen);", []string{"SELECT max(seen) FROM users"}},
		{"", "", []string{"SELECT max(id) FROM users", "SELECT max(seen) FROM users WHERE id < 5"}},
		{"full-scan", "ON users ((id::text));", []string{"SELECT * FROM users WHERE id::text = '1'"}},
		{"full-scan", "ON users (email);", []string{"SELECT * FROM users WHERE email LIKE 'a%'"}},
		{"", "", []string{"SELECT * FROM users WHERE email LIKE '%a'"}},
		{"full-scan", "ON posts (author, id);", []string{"SELECT * FROM posts WHERE author = 1 AND id > 5 ORDER BY id LIMIT 10"}},
		{"", "", []string{"CREATE INDEX ASYNC ON posts (author)", "SELECT * FROM posts WHERE author = 1 AND id > 5 ORDER BY id LIMIT 10"}},
		{"full-scan", "ON users (name);", []string{oneLiveEmail, "SELECT * FROM users WHERE seen IS NULL AND name = 'a'"}},
		{"full-scan", "first column", []string{pairs, "SELECT * FROM pairs WHERE (a, b) > (1, 2) ORDER BY a, b LIMIT 10"}},
		{"", "", []string{pairs, "SELECT * FROM pairs WHERE a >= 1 AND (a, b) > (1, 2) ORDER BY a, b LIMIT 10"}},
		{"full-scan", "ON posts (title);", []string{
			"CREATE FUNCTION f(t text) RETURNS int LANGUAGE plpgsql AS $$ DECLARE n int; BEGIN SELECT id INTO n FROM posts WHERE title = f.t AND id <> n; RETURN n; END $$",
			"SELECT f('a')",
		}},
		{"full-scan", "ON posts (title);", []string{
			"CREATE FUNCTION f(t text, int) RETURNS int BEGIN ATOMIC SELECT id FROM posts WHERE title = t AND id <> $2; END", "SELECT f('a', 1)",
		}},
		{"full-scan", "ON members (team);", []string{children + ")", "DELETE FROM teams WHERE id = 1"}},

		{"unbounded-write", "those of users", []string{"UPDATE users SET active = false"}},
		{"unbounded-write", "rows of members", []string{children + "ON DELETE CASCADE)", indexed, "DELETE FROM teams WHERE id = 1"}},
		{"unbounded-write", "rows of members", []string{children + "ON UPDATE SET NULL)", indexed, "UPDATE teams SET id = 2 WHERE id = 1"}},
		{"", "", []string{children + "ON DELETE CASCADE UNIQUE)", "DELETE FROM teams WHERE id = 1"}},
		{"", "", []string{"DELETE FROM users WHERE id IN (SELECT id FROM users LIMIT 100)"}},
		{"", "", []string{"UPDATE posts SET title = ''", "ALTER TABLE posts ADD COLUMN body text"}},
		{"", "", []string{oneLiveEmail, "UPDATE users u SET name = '' WHERE lower(u.email) = 'a' AND u.seen IS NULL"}},
		{"", "", []string{"CREATE VIEW live (n) AS SELECT id FROM users WHERE active", "DELETE FROM live WHERE n = 1"}},
		{"", "", []string{"DELETE FROM users WHERE EXISTS (SELECT FROM posts WHERE posts.id = 1 AND author = users.id)"}},
		{"unbounded-write", "those of users", []string{"DELETE FROM users WHERE EXISTS (SELECT FROM posts WHERE id = 1)"}},
		{"", "", []string{"INSERT INTO teams SELECT p.id FROM users u JOIN posts p USING (id) WHERE u.id = 1"}},
		{"unbounded-write", "those of users", []string{"INSERT INTO teams SELECT u.id FROM users u LEFT JOIN posts p ON p.id = u.id AND u.id = 1"}},
		{"", "", []string{pairs, "INSERT INTO posts SELECT a, count(*) FROM pairs WHERE a = 1 GROUP BY a"}},
		{"", "", []string{"DELETE FROM users WHERE id IN (SELECT id FROM users LIMIT 100::bigint)"}},
		{"unbounded-write", "those of pairs", []string{pairs, "DELETE FROM pairs WHERE a IN (1, 2)", "DELETE FROM pairs WHERE a IN (1, 2, 3)"}},
		{"unbounded-write", "those of pairs", []string{pairs, "CREATE PROCEDURE p(n int) LANGUAGE sql AS 'DELETE FROM pairs WHERE a = n'", "CALL p(1)"}},
		{"", "", []string{"DO $$ DECLARE n int = 9; BEGIN DELETE FROM users WHERE id IN (SELECT id FROM users LIMIT n); DELETE FROM posts WHERE id = n; END $$"}},
		{"unbounded-write", "those of immigration", []string{"CREATE TABLE immigration (id int)", "DELETE FROM immigration"}},
		{"", "", []string{"CREATE TABLE schema_migrations (id int)", "DELETE FROM schema_migrations"}},
		{"unbounded-write", "each row of users", []string{"BEGIN; SELECT id FROM users; DELETE FROM users WHERE id = 1; DELETE FROM users WHERE id = 2; COMMIT"}},
		{"", "", []string{"BEGIN; SELECT id FROM users LIMIT 9; DELETE FROM users WHERE id IN (1, 2); COMMIT"}},
		{"", "", []string{"BEGIN; SELECT id FROM users; DELETE FROM users WHERE id = 1; COMMIT"}},

		{"hot-row", "users, (id)=(1)", []string{"UPDATE users SET name = 'n{i}' WHERE id = 1"}},
		{"", "", []string{"INSERT INTO teams VALUES ({i})"}},

		{"near-quota", "2000 rows", []string{"INSERT INTO teams SELECT generate_series(1, 2000)"}},
		{"", "", []string{"INSERT INTO teams SELECT generate_series(1, 1000)"}},
		{"quota", "row limit", []string{"INSERT INTO teams SELECT generate_series(1, 4000)"}},
		{"refused", "Truncate", []string{"TRUNCATE teams"}},
		{"failed", "duplicate key", []string{"BEGIN", "INSERT INTO users VALUES (1)", "SELECT 1", "ROLLBACK"}},

		{"unretried-conflict", "1 time", []string{failOne, "INSERT INTO posts VALUES (1, 7)", "INSERT INTO posts VALUES (2, 7)"}},
		{"", "", []string{failOne, "INSERT INTO posts VALUES (1, 7, '2027-01-01 10:00:01')", "INSERT INTO posts VALUES (1, 7, '2027-01-01 10:00:02')"}},
		{"", "", []string{
			failOne, "BEGIN; SELECT * FROM users WHERE id = 1; UPDATE users SET name = 'a' WHERE id = 1; COMMIT",
			"BEGIN; SELECT * FROM users WHERE id = 1; UPDATE users SET name = 'b' WHERE id = 1; COMMIT",
		}},
		{"", "", []string{failOne, "INSERT INTO posts VALUES (1, 7, 'V1StGXR_Z5jdHi-myTaQx')", " INSERT INTO posts VALUES (1, 7, 'kQzPb7LwoRa_XeNcuYtHd') /* again */;"}},
		{"unretried-conflict", "1 time", []string{keyedByUUID, twoKeyed, failOne, "DELETE FROM keyed WHERE id = " + uuid1, "DELETE FROM keyed WHERE id = " + uuid2}},
		{"", "", []string{
			keyedByUUID, twoKeyed, failOne, "UPDATE keyed SET token = " + uuid1 + " WHERE id = " + uuid1, "UPDATE keyed SET token = " + uuid2 + " WHERE id = " + uuid1,
		}},
		{"", "", []string{failOne, touch, "INSERT INTO posts (id, title) VALUES (1, 'a conflict')", touch}},
		{"", "", []string{failOne, touch, "INSERT INTO posts (id, title) VALUES (1, 'a retry'); " + touch}},
		{"", "", []string{failOne, touch + "; INSERT INTO posts VALUES (1, 1, 'try 1')", touch + "; INSERT INTO posts VALUES (1, 1, 'try 2')"}},
		{"unretried-conflict", "1 time", []string{failOne, touch + "; INSERT INTO teams VALUES (1)", touch}},
		{"", "", []string{failOne, touch + "; INSERT INTO teams VALUES (1)", touch, touch + "; INSERT INTO teams VALUES (1)"}},

		{"unused-index", "index by_title", []string{"CREATE INDEX ASYNC by_title ON posts (title)", "INSERT INTO posts VALUES (1)"}},
		{"", "", []string{
			"CREATE INDEX ASYNC by_title ON posts (title)", "INSERT INTO posts VALUES (1)", "DO $$ BEGIN PERFORM FROM posts WHERE title = 'a'; END $$",
		}},
	} {
		found := report(t, c.statements...).Findings
		if c.code == "" && len(found) == 0 || len(found) == 1 && found[0].Code == c.code && strings.Contains(found[0].Message+found[0].Hint, c.says) {
			continue
		}
		t.Errorf("%q: want %s with %q, got %+v", c.statements, c.code, c.says, found)
	}
}

func TestFixturesDoNotHideAHotRow(t *testing.T) {
	statements := slices.Repeat([]string{"UPDATE users SET name = 'n{i}' WHERE id = 1"}, 2)
	for n := range 20 {
		statements = append(statements, fmt.Sprintf("INSERT INTO teams VALUES (%d + {i})", 100*n))
	}
	if found := report(t, statements...).Findings; len(found) != 1 || found[0].Code != testrun.HotRow {
		t.Errorf("got %+v", found)
	}
}

func TestARetryMayFindWhatTheRivalHasWritten(t *testing.T) {
	const (
		read  = "SELECT name FROM users WHERE id = 1"
		claim = "UPDATE users SET name = 'b' WHERE id = 1"
	)
	for _, c := range []struct {
		loser, next string
		isRetry     bool
	}{
		{read + "|" + claim, "BEGIN|" + read + "|ROLLBACK", true},
		{read + "|" + claim, "BEGIN|" + read + "|INSERT INTO teams VALUES (1)|COMMIT", true},
		{claim + "|INSERT INTO teams VALUES (1)", claim, true},
		{claim, read + "|UPDATE users SET name = 'ab' WHERE id = 1", true},
		{read + "|" + claim, read, false},
		{read + "|" + claim, "BEGIN|SELECT name FROM users WHERE id = 2|COMMIT", false},
		{claim, "UPDATE users SET name = 'c' WHERE id = 2", false},
	} {
		url, db := testserver.StartWith(t, sql.Options{})
		winner, loser := testserver.Connect(t, url), testserver.Connect(t, url)
		run(t, winner, schema...)
		run(t, loser, strings.Split("BEGIN|"+c.loser, "|")...)
		run(t, winner, "UPDATE users SET name = 'a' WHERE id = 1")
		if _, err := loser.Exec(t.Context(), "COMMIT"); err == nil {
			t.Fatal("the commit has not failed")
		}
		run(t, winner, strings.Split(c.next, "|")...)
		found := testrun.Merge([]*testrun.Part{testrun.Examine(db)}, []finding.Code{testrun.Conflict}).Findings
		if c.isRetry != (len(found) == 0) {
			t.Errorf("%s, then %s: got %+v", c.loser, c.next, found)
		}
	}
}

func TestRetriesOverlap(t *testing.T) {
	const bump = "UPDATE users SET seen = now() WHERE id = 1"
	url, db := testserver.StartWith(t, sql.Options{})
	a, b := testserver.Connect(t, url), testserver.Connect(t, url)
	run(t, a, append(slices.Clone(schema), "CALL emulator.fail_commits(2, 'OC000')")...)
	for _, conn := range []*pgx.Conn{a, b} {
		if _, err := conn.Exec(t.Context(), bump); err == nil {
			t.Fatal("the commit has not failed")
		}
		run(t, conn, "BEGIN", bump)
	}
	run(t, b, "COMMIT")
	run(t, a, "ROLLBACK")
	if found := testrun.Merge([]*testrun.Part{testrun.Examine(db)}, nil).Findings; len(found) != 0 {
		t.Errorf("got %+v", found)
	}
}

func run(t *testing.T, conn *pgx.Conn, statements ...string) {
	t.Helper()
	for _, text := range statements {
		if _, err := conn.Exec(t.Context(), text); err != nil {
			t.Fatal(text, err)
		}
	}
}

func TestARowIsHotOverManyDatabases(t *testing.T) {
	const upsert = "INSERT INTO posts VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET author = posts.author + 1"
	for test, want := range map[string]string{
		"INSERT INTO teams VALUES (1)|UPDATE users SET seen = now() WHERE id = 1": "users, (id)=(1)",
		upsert: "posts, (id)=(1)",
		"INSERT INTO posts VALUES (1)|UPDATE posts SET title = '' WHERE id = 1": "",
		"UPDATE users SET seen = now() WHERE id = 1 + {i} % 2":                  "",
	} {
		var parts []*testrun.Part
		for i := range 12 {
			url, db := testserver.StartWith(t, sql.Options{})
			conn := testserver.Connect(t, url)
			run(t, conn, append(slices.Clone(schema), "CREATE VIEW ends_the_migration AS SELECT 1")...)
			run(t, conn, strings.Split(strings.ReplaceAll(test, "{i}", fmt.Sprint(i)), "|")...)
			parts = append(parts, testrun.Examine(db))
		}
		found := testrun.Merge(parts, nil).Findings
		if len(found) != min(len(want), 1) || want != "" && !strings.Contains(found[0].Message, want) {
			t.Errorf("%s: want %q, got %+v", test, want, found)
		}
	}
}

func TestRecordedQueriesHaveParametersAndCanBePrepared(t *testing.T) {
	const find = "CREATE FUNCTION find(s text, n int) RETURNS int LANGUAGE sql AS 'SELECT id FROM users WHERE id = n'"
	r := report(t,
		find, "SELECT find('secret', n => 2)", "INSERT INTO users (id) VALUES (3), (4)",
		"UPDATE users SET name = 'secret{i}', seen = '2027-01-01'::timestamptz WHERE id = -{i} AND email LIKE 'secret%'",
		"SELECT id % 2, count(*) FROM users WHERE id IN (1e1, 2.5) AND seen > now() - interval '1 day' GROUP BY id % 2 ORDER BY 1 LIMIT 5 -- why",
	)
	want := "INSERT INTO users (id) VALUES ($1), ($2);\n" +
		"SELECT find($1, n => $2);\n" +
		"SELECT id % 2, count(*) FROM users WHERE id IN ($1, $2) AND seen > now() - interval '1 day' GROUP BY id % 2 ORDER BY 1 LIMIT 5 -- why\n;\n" +
		"UPDATE users SET name = $1, seen = $2::timestamptz WHERE id = $3 AND email LIKE $4;\n"
	if got := r.Queries(); got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
	conn := testserver.Connect(t, testserver.Start(t))
	for _, text := range []string{schema[0], find} {
		if _, err := conn.Exec(t.Context(), text); err != nil {
			t.Fatal(err)
		}
	}
	for query := range strings.SplitSeq(want, ";\n") {
		if _, err := conn.PgConn().Prepare(t.Context(), "", query, nil); err != nil {
			t.Errorf("%s: %v", query, err)
		}
	}
}

func TestGitHubShowsNoValueOfARow(t *testing.T) {
	r := report(t, "UPDATE users SET name = 'secret{i}' WHERE id = 1", "SELECT name::int FROM users", "ALTER ROLE admin PASSWORD 'secret'")
	var text strings.Builder
	if err := r.WriteGitHub(&text); err != nil || len(r.Findings) != 3 || strings.Contains(text.String(), "secret") || strings.Contains(text.String(), "=(1)") {
		t.Errorf("%v:\n%s", err, &text)
	}
}
