package rehearse_test

import (
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

const (
	uniqueMail = "CREATE UNIQUE INDEX ASYNC one_mail ON users (lower(mail))"
	uniqueCode = "CREATE UNIQUE INDEX ASYNC one_code ON teams (code)"
	upsert     = "INSERT INTO teams VALUES (3, 'red') ON CONFLICT (code) DO NOTHING"
)

func TestRefused(t *testing.T) {
	runAll(t, []example{
		{"a plain index", files(`CREATE INDEX "By mail" ON users USING btree (mail DESC)`), "refused@1:1",
			says(`CREATE INDEX ASYNC "By mail" ON users (mail)`, "completed")},
		{"near miss", files("CREATE INDEX ASYNC ON users (mail)"), "", nil},
		{"the index is still built", files("CREATE UNIQUE INDEX ON users (lower(mail))").waiting(rehearse.File), "refused@1:1 duplicate-keys@1:1", nil},
		{"each fault of a table", files("CREATE TABLE n (id serial PRIMARY KEY, tags text[])", "INSERT INTO n (tags) VALUES ('{a}')"),
			"refused@1:1 refused@1:1", says("(1 row)")},
		{"an enum", files("CREATE TYPE mood AS ENUM ('ok')", "CREATE TABLE n (m mood)", "INSERT INTO n VALUES ('ok')"), "refused@1:1", says("(1 row)")},
		{"a sequence", files("CREATE SEQUENCE s", "SELECT nextval('s')"), "refused@1:1", says("CACHE 1")},
		{"a default", files("ALTER TABLE users ADD w int NOT NULL DEFAULT 7", "ALTER TABLE users ALTER w SET NOT NULL"), "refused@1:1 refused@2:1", nil},
		{"NOT NULL is still checked", files("ALTER TABLE users ALTER mail SET NOT NULL"), "refused@1:1 invalid-constraint@1:1", says("2 rows")},
		{"an unnamed constraint", files("ALTER TABLE users ADD CHECK (age > 0)"), "refused@1:1 invalid-constraint@1:1", nil},
		{"a unique constraint", files("ALTER TABLE users ADD UNIQUE (team)").waiting(rehearse.File), "refused@1:1", says("build of users_team_key")},
		{"truncate", files("TRUNCATE users", uniqueMail).waiting(rehearse.File), "refused@1:1", says("saw no rows")},
		{"no index takes a GIN's place", files("CREATE TABLE n (j jsonb)", "CREATE INDEX g ON n USING gin (j)", "DROP INDEX g"), "refused@2:1", says("skipped: it needs")},
		{"a primary key", files("CREATE TABLE n (id int)", "ALTER TABLE n ADD PRIMARY KEY (id)", "CREATE TABLE c (n int REFERENCES n)"), "refused@2:1", nil},
		{"a primary key in a block", files("CREATE TABLE n (id int)", "BEGIN; ALTER TABLE n ADD PRIMARY KEY (id); COMMIT", "INSERT INTO n VALUES (1), (1)"),
			"refused@2:1 failed@3:1", says("n_pkey")},
		{"a unique column", files("ALTER TABLE teams ADD k int UNIQUE", "INSERT INTO teams VALUES (3) ON CONFLICT (k) DO NOTHING").waiting(rehearse.File),
			"refused@1:1", says("(1 row)")},
		{"uuid-ossp", files(`CREATE EXTENSION "uuid-ossp"`, "CREATE TABLE n (id uuid DEFAULT uuid_generate_v4())", "INSERT INTO n DEFAULT VALUES"),
			"refused@1:1", says("(1 row)")},
		{"a unique constraint is dropped again", files("ALTER TABLE users ADD CONSTRAINT u UNIQUE (team)", "ALTER TABLE users DROP CONSTRAINT u").waiting(rehearse.File),
			"refused@1:1", nil},
		{"a stand-in need not run twice", files("CREATE TYPE mood AS ENUM ('ok');\nCREATE TABLE n (m mood);\nDROP TABLE n"), "refused@1:1 not-rerunnable@1:2", nil},
		{"no cascade", files("CREATE MATERIALIZED VIEW n AS SELECT 1 x", "CREATE VIEW v AS TABLE public.n", "GRANT SELECT ON v TO public", "SELECT FROM typo, n"),
			"refused@1:1 failed@4:1", says("skipped: it needs")},
	})
}

func TestTransactionRule(t *testing.T) {
	const two = "CREATE TABLE IF NOT EXISTS a (id int);\nCREATE TABLE IF NOT EXISTS b (id int);\n"
	runAll(t, []example{
		{"two DDL", files("BEGIN;\n"+two+"INSERT INTO a VALUES (1);\nCOMMIT;", "INSERT INTO b SELECT * FROM a"), "transaction-rule@1:3", nil},
		{"after a refused BEGIN", files("BEGIN ISOLATION LEVEL SERIALIZABLE;\n" + two + "COMMIT"), "refused@1:1 transaction-rule@1:3", nil},
		{"DDL after DML", files("BEGIN;\nDELETE FROM users WHERE id = 1;\nCREATE TABLE a (id int);\nCOMMIT"), "transaction-rule@1:3", nil},
		{"after another error", files("BEGIN;\nCREATE INDEX ON users (team);\nCREATE TABLE a (id int);\nCOMMIT"), "refused@1:2 transaction-rule@1:3", nil},
		{"near miss", files(two, "BEGIN; CREATE TABLE c (id int); SELECT 1; COMMIT"), "", nil},
		{"the history row", files("SELECT 1;\nCREATE TABLE a (id int);\nSELECT 2", "INSERT INTO a VALUES (1)").wrapped(), "transaction-rule@1:2", says("history row")},
		{"once for a file", files(two).wrapped(), "transaction-rule@1:2", nil},
		{"goose's cure", files("-- +goose Up\n" + two).wrapped(), "transaction-rule@1:3", says("-- +goose NO TRANSACTION")},
		{"goose cured", files("-- +goose NO TRANSACTION\n-- +goose Up\n" + two).wrapped(), "", nil},
		{"one query", files("-- +goose Up\n-- +goose StatementBegin\n" + two + "-- +goose StatementEnd\n"), "transaction-rule@1:4", nil},
	})
}

func TestQuota(t *testing.T) {
	const noise = `(SELECT string_agg(md5(id || ' ' || n), '') FROM generate_series(1, 32) n)`
	wide := crowd + "CREATE TABLE blobs (id int PRIMARY KEY, s text); ALTER TABLE blobs ALTER s SET STORAGE EXTERNAL;"
	quiet := func(texts ...string) scene { return files(texts...).on(crowd).allowing(rehearse.UnboundedWrite) }
	runAll(t, []example{
		{"update", quiet("UPDATE events SET w = v * 2 WHERE w IS NULL", "ALTER TABLE events ALTER w SET NOT NULL"), "quota@1:1 refused@2:1",
			says("3001 rows", `--table events --set 'w = v * 2' --where '(w IS NULL) AND (w IS DISTINCT FROM (v * 2))'`)},
		{"near miss", quiet("UPDATE events SET w = v * 2 WHERE id > 1"), "", says("(3000 rows)")},
		{"delete", quiet("DELETE FROM events e WHERE s IS DISTINCT FROM 'x'"), "quota@1:1",
			says(`--table events --alias e --where 's IS DISTINCT FROM '\''x'\''' --delete`)},
		{"join", quiet("UPDATE events SET s = t.code FROM teams t WHERE t.id = 1"), "quota@1:1", says("s = (SELECT t.code FROM teams t WHERE t.id = 1 LIMIT 1)")},
		{"a change of key", quiet("UPDATE events SET id = -id"), "quota@1:1", says("cannot change a primary key")},
		{"a copy with a random key", quiet("CREATE TABLE n (id uuid PRIMARY KEY)", "INSERT INTO n SELECT gen_random_uuid() FROM events"), "quota@2:1",
			says("compute it from the row")},
		{"copy", quiet("CREATE TABLE n (a int PRIMARY KEY)", "INSERT INTO n (a) SELECT v FROM events"), "quota@2:1", says("--table events --copy-to n --columns a --select v")},
		{"one message", files("INSERT INTO teams VALUES (3, '"+strings.Repeat("x", 10<<20)+"')", "SELECT typo"), "quota@1:1 failed@2:1", nil},
		{"in all", quiet("BEGIN;\nDELETE FROM events WHERE id <= 2000;\nDELETE FROM events;\nCOMMIT"), "quota@1:3", says("to 3001 rows")},
		{"in one file", quiet("DELETE FROM events WHERE id <= 2000;\nDELETE FROM events").wrapped(), "quota@1:2", says("a file of its own")},
		{"with the history row", quiet("DELETE FROM events WHERE id > 1").wrapped(), "quota@1:1", says("history row brings the transaction to 3001 rows")},
		{"a cascade", files("DELETE FROM teams WHERE id = 1").
			on("CREATE TABLE seats (id int, t int REFERENCES teams ON DELETE CASCADE); INSERT INTO seats SELECT generate_series(1, 3000), 1"),
			"quota@1:1", says("that foreign keys", "What ON DELETE does to seats counts too")},
		{"search path", files("SET search_path = app;\nDELETE FROM big").
			on("CREATE SCHEMA app; CREATE TABLE app.big (id int PRIMARY KEY); INSERT INTO app.big SELECT generate_series(1, 3456)"), "quota@1:2", says("3456 rows", "--table app.big --where true --delete")},
		{"no key to page by", files("DELETE FROM big").on("CREATE TABLE big (id int); INSERT INTO big SELECT generate_series(1, 3456)"),
			"quota@1:1", says("that has a primary key")},
		{"bytes", files("BEGIN;\nINSERT INTO blobs SELECT id, repeat(" + noise + ", 1000) FROM generate_series(1, 11) id;\nCOMMIT").on(wide),
			"quota@1:2", says("11 rows", "11mb")},
	})
}

func TestFailedJobs(t *testing.T) {
	validate := func(constraint string) scene {
		return files("ALTER TABLE users ADD CONSTRAINT c "+constraint+" NOT VALID", "ALTER TABLE ASYNC users VALIDATE CONSTRAINT c")
	}
	built := func(texts ...string) scene { return files(texts...).waiting(rehearse.Statement) }
	runAll(t, []example{
		{"duplicates", built("\n" + uniqueMail), "duplicate-keys@1:2",
			says("(lower(mail))=(ann@example.org) in 2 rows: (id)=(1), (id)=(2)", "GROUP BY lower(mail) HAVING count(*) > 1")},
		{"near miss: nulls and case", built("CREATE UNIQUE INDEX ASYNC ON users (mail)"), "", nil},
		{"near miss: partial", built(uniqueMail + " WHERE age > 0"), "", nil},
		{"nulls not distinct", built("CREATE UNIQUE INDEX ASYNC ON users (mail, (age > 0)) NULLS NOT DISTINCT"), "duplicate-keys@1:1", says("(id)=(3), (id)=(4)")},
		{"no cascade", built("INSERT INTO teams VALUES (5, 'red')", uniqueCode, upsert), "duplicate-keys@2:1", nil},
		{"a bad row", built("CREATE UNIQUE INDEX ASYNC ON users ((1 / (age - 30)))"), "failed@1:1", says("division by zero")},
		{"check", validate("CHECK (age >= 0)"), "invalid-constraint@2:1", says("1 row of users", "(id, age)=(2, -4)")},
		{"near miss: check", validate("CHECK (team > 0)"), "", nil},
		{"foreign key", validate("FOREIGN KEY (team) REFERENCES teams"), "invalid-constraint@2:1", says("1 row of users", "(id, team)=(3, 9)")},
	})
}

func TestOtherErrors(t *testing.T) {
	runAll(t, []example{
		{"failed", files("INSERT INTO teams VALUES (1)"), "failed@1:1", says("duplicate key")},
		{"near miss", files("INSERT INTO teams VALUES (3)"), "", nil},
		{"syntax", files("SELECT 1;\nSELECT 'é',\n\t2,\n\t3 FORM users x;\nSELECT 2"), "failed@1:2",
			says("    2 | SELECT 'é',\n      | ...\n    4 |  3 FORM users x\n      |         ^\n")},
		{"a placeholder", files("CREATE TABLE ${schema}.t (id int)"), "failed@1:1", says("placeholders such as ${schema}")},
		{"a parameter", files("SELECT $1"), "failed@1:1", says("no parameter $1")},
		{"never committed", files("BEGIN;\nCREATE TABLE a (id int)", "INSERT INTO a VALUES (1)"), "failed@1:1", nil},
		{"rolled back", files("BEGIN; " + uniqueMail + "; ROLLBACK"), "", nil},
		{"an empty file", files(""), "", says("1.sql: not run: it holds no statements")},
		{"near miss: our gap", files("EXPLAIN (FORMAT JSON) SELECT 1"), "", nil},
		{"our gap", files("EXPLAIN (FORMAT XML) SELECT 1"), "not-implemented@1:1", says("not a restriction of Aurora DSQL")},
	})
}

func TestUnfinishedIndex(t *testing.T) {
	const child = "CREATE TABLE c (code text REFERENCES teams (code))"
	runAll(t, []example{
		{"upsert", files(uniqueCode, upsert, upsert), "unfinished-index@2:1", says("needs index one_code")},
		{"foreign key", files(uniqueCode, child, "INSERT INTO c VALUES ('red')"), "unfinished-index@2:1", says("(1 row)")},
		{"constraint", files(uniqueCode, "ALTER TABLE teams ADD UNIQUE USING INDEX one_code"), "unfinished-index@2:1", nil},
		{"in a block", files(uniqueCode, "BEGIN;\nINSERT INTO teams VALUES (7, 'x');\n"+upsert+";\nCOMMIT"), "unfinished-index@2:3", nil},
		{"same file", files(uniqueCode + ";\n" + upsert).waiting(rehearse.File).allowing(rehearse.NotRerunnable), "unfinished-index@1:2", says("a later file")},
		{"near miss: waits", files(uniqueCode, upsert, child).waiting(rehearse.File), "", nil},
		{"near miss: no index at all", files(upsert, child), "failed@1:1 failed@2:1", nil},
	})
}

func TestIndexWarnings(t *testing.T) {
	const replacement = "CREATE INDEX ASYNC by_age_team ON users (age, team)"
	const foldedNick = "CREATE UNIQUE INDEX ASYNC ON users (lower(nick))"
	runAll(t, []example{
		{"gap", files(uniqueCode), "uniqueness-gap@1:1", nil},
		{"near miss: waits", files(uniqueCode).waiting(rehearse.File), "", nil},
		{"near miss: dropped again", files(uniqueCode, "DROP INDEX one_code"), "", says("cancelled")},
		{"no rows", files("CREATE TABLE a (id int)", "CREATE UNIQUE INDEX ASYNC ON a (id)").waiting(rehearse.File), "", says("a_id_idx saw no rows")},

		{"dropped early", files(replacement, "DROP INDEX by_age"), "index-dropped-early@2:1", says("warning[index-dropped-early]")},
		{"unique dropped early", files(foldedNick, "DROP INDEX one_nick"), "uniqueness-gap@1:1 index-dropped-early@2:1", says("error[index-dropped-early]")},
		{"dropped first", files("DROP INDEX one_nick", foldedNick).waiting(rehearse.Statement), "index-dropped-early@1:1", says("error[index-dropped-early]")},
		{"a constraint dropped first", files("ALTER TABLE n DROP CONSTRAINT n_a_key", "CREATE UNIQUE INDEX ASYNC ON n (b, a)").
			on("CREATE TABLE n (a int UNIQUE, b int)").waiting(rehearse.Statement), "index-dropped-early@1:1", nil},
		{"near miss: an unrelated one", files(replacement, "DROP INDEX one_nick"), "", nil},
		{"near miss: an unrelated one comes later", files("DROP INDEX one_nick", "CREATE UNIQUE INDEX ASYNC ON users (team)").waiting(rehearse.File), "", nil},
		{"near miss: only the tenant in common", files("CREATE UNIQUE INDEX ASYNC ON users (team, age)", "DROP INDEX u").
			on("CREATE UNIQUE INDEX ASYNC u ON users (team, nick)").allowing(rehearse.UniquenessGap), "", nil},
		{"near miss: replaced in time", files(foldedNick, "DROP INDEX one_nick").waiting(rehearse.File), "", nil},
		{"near miss: a failed one is built again", files("DROP INDEX one_mail", "DELETE FROM users WHERE id = 2", uniqueMail).on(uniqueMail).waiting(rehearse.File), "", nil},
		{"both are held", files(uniqueCode, "CREATE INDEX ASYNC ON teams (code, id)", "DROP INDEX one_code"), "index-dropped-early@3:1", says("error[index-dropped-early]")},
		{"near miss: deployed together", files("CREATE INDEX ASYNC a ON teams (code);\nCREATE INDEX ASYNC ON teams (code, id)", "DROP INDEX a").allowing(rehearse.NotRerunnable), "", nil},
		{"near miss: a failed one is dropped", files(uniqueMail, "CREATE UNIQUE INDEX ASYNC ON users ((mail IS NULL))", "DROP INDEX one_mail").
			waiting(rehearse.File).allowing(rehearse.DuplicateKeys), "", nil},
		{"near miss: built", files(replacement, "DROP INDEX by_age").waiting(rehearse.Statement), "", nil},
		{"near miss: another table", files("CREATE INDEX ASYNC ON teams (code)", "DROP INDEX by_age"), "", nil},
		{"near miss: with its column", files(replacement, "ALTER TABLE users DROP nick"), "", nil},

		{"name reused", files("CREATE INDEX ASYNC IF NOT EXISTS by_age ON users (age, team)"), "index-name-reused@1:1", says("defined differently")},
		{"name reused for a unique one", files("CREATE UNIQUE INDEX ASYNC IF NOT EXISTS by_age ON users (age)"), "index-name-reused@1:1", nil},
		{"name of a failed build", files("CREATE UNIQUE INDEX ASYNC IF NOT EXISTS one_mail ON users (lower(mail))").on(uniqueMail), "index-name-reused@1:1", says("is invalid")},
		{"near miss: the same", files(`CREATE INDEX ASYNC IF NOT EXISTS BY_AGE ON public.users ("age")`), "", nil},
		{"near miss: a free name", files("CREATE INDEX ASYNC IF NOT EXISTS fresh ON users (age)"), "", nil},
	})
}

func TestAUniqueKeyMovesToANewColumn(t *testing.T) {
	const build, drop = "CREATE UNIQUE INDEX ASYNC ON users (handle)", "DROP INDEX one_nick"
	moving := func(value string, rest ...string) scene {
		fill := "-- dsql-local: backfill\nUPDATE users SET handle = " + value + " WHERE handle IS NULL"
		return files(append([]string{"ALTER TABLE users ADD handle text", fill}, rest...)...).allowing(rehearse.UniquenessGap)
	}
	runAll(t, []example{
		{"dropped early", moving("lower(nick)", build, drop), "index-dropped-early@4:1", says("error[index-dropped-early]")},
		{"dropped first", moving("nick", drop, build).waiting(rehearse.File), "index-dropped-early@3:1", nil},
		{"dropped with its column", moving("nick", build, "ALTER TABLE users DROP nick"), "index-dropped-early@4:1", nil},
		{"near miss: in time", moving("nick", build, "ALTER TABLE users DROP nick").waiting(rehearse.File), "", nil},
		{"near miss: filled from another", moving("age::text", build, drop), "", nil},
	})
}

func TestNotRerunnable(t *testing.T) {
	const safe, unsafe = "CREATE TABLE IF NOT EXISTS a (id int PRIMARY KEY);\n", "CREATE TABLE b (id int);\n"
	runAll(t, []example{
		{"create", files(safe + unsafe + "ALTER TABLE b ADD v int"), "not-rerunnable@1:2", says("stops before line 3", "Add IF NOT EXISTS")},
		{"insert", files(safe + "INSERT INTO a VALUES (1);\n" + unsafe), "not-rerunnable@1:2", says("ON CONFLICT DO NOTHING")},
		{"undone by a later statement", files("UPDATE teams SET code = 'x' WHERE id = 1;\nALTER TABLE teams DROP IF EXISTS code;\n" + safe), "not-rerunnable@1:1", nil},
		{"at the end of a long file", files(strings.Repeat(safe, 49) + unsafe + safe), "not-rerunnable@1:50", nil},
		{"near miss: it comes last", files(safe + unsafe), "", nil},
		{"near miss: a file each", files(unsafe, safe), "", nil},
		{"near miss: one transaction", files("BEGIN; INSERT INTO teams VALUES (3); INSERT INTO teams VALUES (4); COMMIT"), "", nil},
		{"near miss: the tool's transaction", files("INSERT INTO teams VALUES (3); INSERT INTO teams VALUES (4)").wrapped(), "", nil},
	})
}

func TestUnboundedWriteOutOfSight(t *testing.T) {
	const routines = `
CREATE FUNCTION forget() RETURNS void LANGUAGE sql AS 'UPDATE users SET age = NULL';
CREATE PROCEDURE tidy() LANGUAGE plpgsql AS $$ BEGIN PERFORM forget(); END $$;
CREATE FUNCTION forget_one(id int) RETURNS void LANGUAGE sql AS 'UPDATE users SET age = NULL WHERE id = $1';
CREATE PROCEDURE forget_some(low int, high int) LANGUAGE sql AS 'UPDATE users SET age = NULL WHERE id BETWEEN low AND high';`
	const posts = "CREATE TABLE posts (id int PRIMARY KEY, author int REFERENCES users ON DELETE CASCADE);"
	const deleteOne = "DELETE FROM users WHERE id = 1"
	runAll(t, []example{
		{"in a function", files("SELECT forget()").on(routines), "unbounded-write@1:1", says("out of forget,")},
		{"in one that another calls", files("DO $$ BEGIN CALL tidy(); END $$").on(routines), "unbounded-write@1:1", nil},
		{"near miss: by key", files("SELECT forget_one(1)").on(routines), "", nil},
		{"near miss: between parameters", files("CALL forget_some(1, 9)").on(routines), "", nil},
		{"by a foreign key", files(deleteOne).on(posts), "unbounded-write@1:1", says("those of posts", "--table posts")},
		{"near miss: one to one", files(deleteOne).on("CREATE TABLE bios (id int PRIMARY KEY REFERENCES users ON DELETE CASCADE);"), "", nil},
		{"near miss: a new table", files(posts, deleteOne), "", nil},
		{"near miss: an update", files("UPDATE users SET age = 1 WHERE id = 1").on(posts), "", nil},
	})
}

func TestUnboundedWrite(t *testing.T) {
	const more = "CREATE TABLE pairs (a int, b int, v int, PRIMARY KEY (a, b));"
	for statement, unbounded := range map[string]bool{
		"UPDATE users SET age = 0":                                                                 true,
		"UPDATE users SET age = 0 WHERE age = 999":                                                 true,
		"UPDATE users SET age = 0 WHERE id > 3":                                                    true,
		"UPDATE users SET age = 0 WHERE id = age":                                                  true,
		"UPDATE users SET age = 0 WHERE id = 1 OR age = 2":                                         true,
		"UPDATE users SET age = 0 WHERE id NOT IN (1, 2)":                                          true,
		"UPDATE users SET age = 0 WHERE id BETWEEN 1 AND 3001":                                     true,
		"UPDATE users u SET age = 0 FROM teams t WHERE t.id = u.team AND t.id = 1":                 true,
		"DELETE FROM users WHERE id IN (SELECT id FROM users)":                                     true,
		"DELETE FROM users WHERE id IN (SELECT id FROM users LIMIT 5000)":                          true,
		"DELETE FROM pairs WHERE a = 1":                                                            true,
		"INSERT INTO pairs SELECT id, id FROM users":                                               true,
		"WITH gone AS (DELETE FROM users RETURNING id) SELECT count(*) FROM gone":                  true,
		"UPDATE users SET age = 0 WHERE id = 1 AND age > 0":                                        false,
		"UPDATE users SET age = 0 WHERE id = 1 OR nick = 'bo'":                                     false,
		"DELETE FROM users WHERE false":                                                            false,
		"UPDATE users SET age = 0 WHERE 'ann' = nick":                                              false,
		"UPDATE users SET age = 0 WHERE id IN (1, 2) OR id = ANY ('{3}')":                          false,
		"UPDATE users SET age = 0 WHERE id >= 1 AND id < 3001":                                     false,
		"UPDATE users SET age = 0 WHERE id = (SELECT max(id) FROM users)":                          false,
		"UPDATE users u SET age = v.n FROM (VALUES (1, 2)) v (id, n) WHERE u.id = v.id":            false,
		"WITH b AS (SELECT id FROM users LIMIT 9) DELETE FROM users USING b WHERE b.id = users.id": false,
		"DELETE FROM users WHERE id IN (SELECT id FROM users LIMIT 1000)":                          false,
		"DELETE FROM pairs WHERE (a, b) = (1, 2)":                                                  false,
		"INSERT INTO pairs VALUES (1, 2)":                                                          false,
		"INSERT INTO pairs SELECT 1, count(*) FROM users":                                          false,
		"INSERT INTO pairs SELECT id, id FROM users WHERE id = 1":                                  false,
		"INSERT INTO pairs SELECT 1, 2 WHERE NOT EXISTS (SELECT FROM users)":                       false,
	} {
		want := ""
		if unbounded {
			want = "unbounded-write@1:1"
		}
		t.Run(statement, func(t *testing.T) { expect(t, files(statement).on(more).run(t), want) })
	}
	const create, update = "CREATE TABLE IF NOT EXISTS a (id int);\n", "UPDATE a SET id = 1"
	runAll(t, []example{
		{"a new table", files(create, update), "", nil},
		{"of this file", files(create + update).bare(), "", nil},
		{"of an earlier file, with no baseline", files(create, update).bare(), "unbounded-write@2:1", nil},
	})
}

func TestQueries(t *testing.T) {
	const byAge, byTeam = "SELECT mail FROM users WHERE age = $1;\n", "UPDATE users SET age = $2 WHERE team = $1;\n"
	const newTable = "CREATE TABLE IF NOT EXISTS notes (id int PRIMARY KEY, author int);\nCREATE INDEX ASYNC by_author ON notes (author)"
	runAll(t, []example{
		{"broken", files("ALTER TABLE users RENAME mail TO email").serving(byAge), "query-broken@1:1", says("q.sql:1 fails")},
		{"broken for a moment", files("ALTER TABLE users DROP mail", "ALTER TABLE users ADD mail text").serving(byAge), "query-broken@1:1", nil},
		{"never works", files("SELECT 1").serving(byAge + "SELECT typo FROM users"), "query-broken@q:2", nil},
		{"does not parse", files("SELECT 1").serving("SELECT\u00a01"), "query-broken@q:1", says("no-break space")},
		{"needs the index", files(uniqueCode).serving(upsert), "uniqueness-gap@1:1 query-broken@q:1", says("until index one_code is valid")},
		{"near miss: new code", files("ALTER TABLE users ADD w int").serving("SELECT w FROM users WHERE id = $1"), "", says("before: fails")},
		{"near miss: another column", files("ALTER TABLE users DROP team").serving(byAge), "", nil},

		{"loses its index", files("DROP INDEX by_age").serving(byAge), "full-scan@1:1", says("before: users by index by_age", "after:  full scan of users")},
		{"for the length of a build", files("DROP INDEX by_age", "CREATE INDEX ASYNC ON users (age, team)").serving(byAge), "full-scan@1:1", nil},
		{"has none yet", files("CREATE INDEX ASYNC by_team ON users (team)").serving(byTeam), "full-scan@1:1", says("until index by_team is built")},
		{"left with the order alone", files("DROP INDEX by_age").serving("SELECT * FROM users WHERE age = $1 ORDER BY id LIMIT 9"), "full-scan@1:1", nil},
		{"has the order alone", files("CREATE INDEX ASYNC ON users (team, id)").serving("SELECT * FROM users WHERE team = $1 ORDER BY id LIMIT 9"), "full-scan@1:1", nil},
		{"a driver's parameter", files("SELECT 1").serving("SELECT * FROM users WHERE id = :id"), "query-broken@q:1", says("If :id is a parameter")},
		{"near miss: replaced in time", files("CREATE INDEX ASYNC ON users (age, team)", "DROP INDEX by_age").waiting(rehearse.File).serving(byAge), "", nil},
		{"near miss: a new table", files(newTable).serving("SELECT * FROM notes WHERE author = $1"), "", says("after:  notes by index by_author")},
		{"a new table with rows", files(newTable, "INSERT INTO notes VALUES (1, 1)").serving("SELECT * FROM notes WHERE author = $1"), "full-scan@1:2", nil},
		{"near miss: never had one", files("CREATE INDEX ASYNC ON users (mail)").serving(byTeam), "", nil},
		{"allowed at the query", files("DROP INDEX by_age").serving("-- dsql-local: allow full-scan\n" + byAge), "", says("1 allowed")},
	})
}

func TestHeldJobsMeetTheRowsOfTheirStatement(t *testing.T) {
	const dedupe, check = "DELETE FROM users WHERE id = 2", "ALTER TABLE users ADD CONSTRAINT c CHECK (age > 0) NOT VALID"
	held := func(texts ...string) scene { return files(texts...).allowing(rehearse.UniquenessGap) }
	runAll(t, []example{
		{"duplicates go too late", held(uniqueMail, dedupe), "duplicate-keys@1:1", says("races it", "(id)=(1), (id)=(2)")},
		{"duplicates stay", held(uniqueMail, "DELETE FROM users WHERE id = 4"), "duplicate-keys@1:1", nil},
		{"a validation", held(check, "ALTER TABLE ASYNC users VALIDATE CONSTRAINT c", dedupe), "invalid-constraint@2:1", says("races it")},
		{"under a role's search path", held("CREATE UNIQUE INDEX ASYNC ON public.users (lower(mail))", "DELETE FROM public.users WHERE id = 2").
			on("CREATE SCHEMA app; ALTER ROLE admin SET search_path = app"), "duplicate-keys@1:1", nil},
		{"near miss: they go first", held(dedupe, uniqueMail, "DELETE FROM users WHERE id = 4"), "", nil},
		{"a migrator's", migrator("send:"+uniqueMail, "send:"+dedupe).allowing(rehearse.UniquenessGap), "duplicate-keys@<command>:1", nil},
	})
}

func TestUnproven(t *testing.T) {
	built := func(texts ...string) scene {
		return files(append([]string{"ALTER TABLE users ADD folded text"}, texts...)...).waiting(rehearse.File)
	}
	runAll(t, []example{
		{"all NULL", built("CREATE UNIQUE INDEX ASYNC ON users (folded)"), "unproven@2:1", nil},
		{"a part of the key", built("CREATE UNIQUE INDEX ASYNC ON users (team, folded)"), "unproven@2:1", nil},
		{"left out by the predicate", built("CREATE UNIQUE INDEX ASYNC ON users (folded) WHERE folded IS NOT NULL"), "unproven@2:1", nil},
		{"near miss: one value", built("UPDATE users SET folded = 'a' WHERE id = 1", "CREATE UNIQUE INDEX ASYNC ON users (folded)"), "", nil},
		{"near miss: NULLs are compared", built("CREATE UNIQUE INDEX ASYNC ON users (id, folded) NULLS NOT DISTINCT"), "", nil},
		{"near miss: not unique", built("CREATE INDEX ASYNC ON users (folded)"), "", nil},
	})
}

func TestSilentChange(t *testing.T) {
	runAll(t, []example{
		{"each column", files("CREATE TABLE n (a numeric, b DECIMAL, c dec)"), "silent-change@1:1 silent-change@1:1 silent-change@1:1", says("column b", "0.000000")},
		{"an added one", files("ALTER TABLE users ADD rate numeric"), "silent-change@1:1", nil},
		{"beside a refusal", files("CREATE TABLE n (id serial, a numeric)"), "silent-change@1:1 refused@1:1", nil},
		{"a migrator's", migrator("send:CREATE TABLE n (a numeric)"), "silent-change@<command>:1", nil},
		{"near miss", files("CREATE TABLE n (a numeric(18,6), b numeric(5), numeric int)", "CREATE VIEW v AS SELECT a::numeric FROM n"), "", nil},
	})
}

func TestBackfillStep(t *testing.T) {
	const step, fold = "-- dsql-local: backfill\n", "UPDATE users SET folded = lower(mail) WHERE folded IS DISTINCT FROM lower(mail);"
	const fill = step + "UPDATE events SET w = v WHERE w IS NULL;\n"
	runAll(t, []example{
		{"past the quota", files(fill).on(crowd), "", says("3001 rows, in batches", "by hand", "--table events --set 'w = v' --where 'w IS NULL'")},
		{"a delete", files(step + "DELETE FROM events").on(crowd), "", says("3001 rows, in batches")},
		{"the build meets the duplicates", files("ALTER TABLE users ADD folded text", step+fold, "CREATE UNIQUE INDEX ASYNC ON users (folded)").waiting(rehearse.File),
			"duplicate-keys@3:1", nil},
		{"in the tool's transaction", files("-- +goose Up\n" + fill).on(crowd), "", says("goose does not know the backfill comment")},
		{"after DDL in it", files("-- +goose Up\nCREATE TABLE n (a int);\n" + fill).on(crowd), "transaction-rule@1:4", nil},
		{"it would run twice", files(step + "UPDATE events SET v = v + 1 WHERE v > 0").on(crowd), "failed@1:2", says("still matches")},
	})
	if report := files(fill).on(crowd).by("dsql-local").run(t); len(report.Notices) > 0 {
		t.Errorf("our own runner has the notices %q", report.Notices)
	}
}

func TestBlocksOfCode(t *testing.T) {
	const batches = `DO $$ BEGIN LOOP UPDATE events SET w = 1 WHERE id IN (SELECT id FROM events WHERE w IS NULL LIMIT 2000);
		EXIT WHEN NOT FOUND; COMMIT; END LOOP; END $$`
	runAll(t, []example{
		{"two DDL", files("DO $$ BEGIN CREATE TABLE a (id int); CREATE TABLE b (id int); END $$", "TABLE b"), "transaction-rule@1:1", says("block of code")},
		{"a build", files("DO $$ BEGIN EXECUTE '" + uniqueMail + "'; END $$").waiting(rehearse.File), "duplicate-keys@1:1", nil},
		{"a query breaks", files("DO $$ BEGIN ALTER TABLE users DROP mail; END $$").serving("SELECT mail FROM users"), "query-broken@1:1", nil},
		{"past the quota", files("DO $$ BEGIN UPDATE events SET w = 1; END $$").on(crowd), "quota@1:1", nil},
		{"unbounded", files("DO $$ BEGIN IF true THEN UPDATE users SET age = 1; END IF; END $$"), "unbounded-write@1:1", nil},
		{"near miss: by key", files("DO $$ DECLARE n int := 1; BEGIN UPDATE users SET age = 1 WHERE id = n; END $$"), "", nil},
		{"near miss: its own batches", files(batches).on(crowd), "", nil},
	})
	report := files("DO $$ BEGIN RAISE unique_violation USING MESSAGE = (SELECT max(mail) FROM users); END $$").run(t)
	if got := annotations(t, report); len(report.Findings) != 1 || strings.Contains(got, "example.org") {
		t.Errorf("the annotations quote a row that a block has raised, or lack its error:\n%s", got)
	}
}
