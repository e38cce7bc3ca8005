package rehearse_test

import (
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

const accounts = `CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE accounts (id int PRIMARY KEY, mail text CHECK (mail LIKE '%@%'), plan text NOT NULL DEFAULT 'free', org int, seats positive);
CREATE VIEW signups AS SELECT id, plan FROM accounts;`

func TestWritesAreRun(t *testing.T) {
	const (
		insert      = "INSERT INTO accounts (id, mail) VALUES ($1, $2)"
		dropDefault = "ALTER TABLE accounts ALTER plan DROP DEFAULT"
		broken      = "query-broken@1:1"
	)
	app := func(migration, query string) scene { return files(migration).on(accounts).serving(query) }
	check := func(condition, query string) scene {
		return app("ALTER TABLE accounts ADD CHECK ("+condition+") NOT VALID", query)
	}
	withRow := func(s scene, values string) scene { return s.on(accounts + "INSERT INTO accounts VALUES " + values) }
	runAll(t, []example{
		{"a dropped default", app(dropDefault, insert), broken, says("not-null")},
		{"through a view", app(dropDefault, "INSERT INTO signups (id) VALUES ($1)"), broken, nil},
		{"from a query without rows", app(dropDefault, "INSERT INTO accounts (id) SELECT id FROM teams WHERE code = $1"), broken, nil},
		{"in a WITH query", app(dropDefault, "WITH new AS ("+insert+" RETURNING id) SELECT id FROM new"), broken, nil},
		{"an update to the default", app(dropDefault, "UPDATE accounts SET plan = DEFAULT WHERE id = $1"), broken, nil},
		{"an omitted column", check("org IS NOT NULL", insert), broken, nil},
		{"a constant", check("plan <> 'gold' AND org > 0", "UPDATE accounts SET plan = 'gold', org = $2 WHERE id = $1"), broken, nil},
		{"an upsert's constant", check("plan <> 'gold'", insert+" ON CONFLICT (id) DO UPDATE SET plan = 'gold'"), broken, nil},
		{"computed from constants", check("plan <> 'gold'", "UPDATE accounts SET (org, plan) = ($2, lower('GOLD')) WHERE id = $1"), broken, nil},
		{"near miss: a count", check("org > 1", "INSERT INTO accounts (id, org) SELECT $1, count(*) FROM teams"), "", nil},
		{"a default", check("plan IN ('paid')", insert), broken, nil},
		{"every old row", withRow(check("org IS NOT NULL", "UPDATE accounts SET mail = $2 WHERE id = $1"), "(7)"), broken, nil},
		{"a domain", app("SELECT 1", "UPDATE accounts SET seats = 0 WHERE id = $1"), "query-broken@q:1", nil},
		{"a function's body", files("ALTER TABLE teams DROP code").serving("SELECT rename($1)").
			on("CREATE FUNCTION rename(int) RETURNS void LANGUAGE sql AS 'UPDATE teams SET code = NULL WHERE id = $1'"), broken, nil},
		{"a view's table", files("DROP VIEW signups").on(accounts).serving("SELECT id FROM signups"), broken, nil},

		{"near miss: the column is given", app(dropDefault, "INSERT INTO accounts (id, plan) VALUES ($1, $2)"), "", nil},
		{"near miss: a check on a parameter", check("id > 1000", insert), "", nil},
		{"near miss: a parameter may satisfy it", check("org IS NOT NULL OR mail IS NOT NULL", insert), "", nil},
		{"near miss: NULL passes", check("org > 0", insert), "", nil},
		{"near miss: some old rows pass", withRow(check("org IS NOT NULL", "UPDATE accounts SET mail = $2 WHERE id = $1"), "(1, NULL, 'a', NULL), (2, NULL, 'a', 5)"), "", nil},
		{"near miss: a key that is taken", files("ALTER TABLE teams ADD n int").serving("INSERT INTO teams (id) VALUES ($1)"), "", nil},
		{"near miss: new code", files("CREATE TABLE n (a int, b int NOT NULL)", "ALTER TABLE n ALTER b SET DEFAULT 0").serving("INSERT INTO n (a) VALUES ($1)"), "", nil},
		{"they leave no trace", files("CREATE TABLE n (id bigint GENERATED ALWAYS AS IDENTITY (CACHE 1) CHECK (id = 1))", "INSERT INTO n DEFAULT VALUES").
			serving("INSERT INTO n DEFAULT VALUES; DELETE FROM users"), "", nil},
	})
}

func TestResultTypeChanged(t *testing.T) {
	const add = "ALTER TABLE users ADD w int"
	runAll(t, []example{
		{"once", files(add, "ALTER TABLE users DROP team").serving("SELECT * FROM users WHERE id = $1"), "result-type-changed@1:1", nil},
		{"RETURNING", files(add).serving("DELETE FROM users WHERE id = $1 RETURNING *"), "result-type-changed@1:1", nil},
		{"a new name", files("ALTER TABLE users RENAME team TO squad").serving("TABLE users"), "result-type-changed@1:1", nil},
		{"near miss: named columns", files(add).serving("SELECT id, (SELECT count(*) FROM users) FROM users WHERE EXISTS (SELECT * FROM users)"), "", nil},
		{"near miss: new code", files("CREATE TABLE n (a int)", "ALTER TABLE n ADD b int").serving("SELECT * FROM n"), "", nil},
	})
}

// sqlc writes the columns in place of *, so its code does not do what its files say.
func TestStarOfSqlc(t *testing.T) {
	const get = "-- name: Get :one\nSELECT * FROM users WHERE id = $1;\n"
	unwrapped := func(migration string) scene { return files(migration).by("dsql-local") }
	runAll(t, []example{
		{"a new column", unwrapped("ALTER TABLE users ADD w int").serving(get), "", nil},
		{"a column for a while", unwrapped("ALTER TABLE users ADD w int;\nALTER TABLE users DROP w").serving(get), "", nil},
		{"a dropped column", unwrapped("ALTER TABLE users DROP team").serving(get), "query-broken@1:1", says("column team in place of *")},
		{"a new name", unwrapped("ALTER TABLE users RENAME team TO squad").serving(get), "query-broken@1:1", nil},
		{"near miss: the next query", unwrapped("ALTER TABLE users ADD w int").serving(get + "TABLE users"), "result-type-changed@1:1", says("q.sql:3")},
	})
}

func TestQueriesAlone(t *testing.T) {
	const sqlc = `-- name: Get :one
SELECT sqlc.embed(users) FROM users WHERE id = @id AND '@x' <> nick;
-- name: Find :many
SELECT id FROM users WHERE age=@age AND (sqlc.narg('team')::int IS NULL OR team = sqlc.narg('team')) AND ARRAY[1]<@ARRAY[id] LIMIT $1;
-- name: Rename :exec
UPDATE users SET nick = sqlc.arg(nick) WHERE id = sqlc.arg(id);`
	runAll(t, []example{
		{"sqlc's", files().serving(sqlc), "", says("after:  users by index users_pkey", "after:  users by index by_age")},
		{"broken", files().serving("SELECT typo;\nTRUNCATE users;\nINSERT INTO users (nick) VALUES ($1)"), "query-broken@q:1 query-broken@q:2 query-broken@q:3", nil},
	})
}

// Each case's cure is followed, twice, and must leave nothing to report.
func TestForgottenGrants(t *testing.T) {
	const role = "CREATE ROLE app WITH LOGIN; GRANT SELECT ON users TO app;"
	for _, c := range []struct{ migration, query, want string }{
		{"CREATE TABLE n (id int)", "SELECT n.id FROM n, users", "GRANT SELECT ON n TO app;"},
		{"CREATE TABLE n (id int)", "INSERT INTO n VALUES ($1)", "GRANT INSERT ON n TO app;"},
		{"CREATE TABLE n (id int)", "UPDATE n SET id = $2 WHERE id = $1", "GRANT SELECT, UPDATE ON n TO app;"},
		{`CREATE SCHEMA s; CREATE TABLE s."N" (id int)`, `DELETE FROM s."N"`, "GRANT DELETE ON s.\"N\" TO app;\nGRANT USAGE ON SCHEMA s TO app;"},
		{"CREATE SEQUENCE q CACHE 1; CREATE TABLE n (id int DEFAULT nextval('q')); GRANT INSERT ON n TO app", "INSERT INTO n DEFAULT VALUES",
			"GRANT USAGE ON SEQUENCE q TO app;"},
		{"CREATE FUNCTION f(int) RETURNS int RETURN 1; REVOKE ALL ON FUNCTION f FROM public", "SELECT f($1)", "GRANT EXECUTE ON ROUTINE f(integer) TO app;"},
		{"REVOKE ALL ON users FROM app", "SELECT id FROM users", "GRANT SELECT ON users TO app;"},
		{"ALTER ROLE app NOLOGIN", "SELECT 1", "ALTER ROLE app LOGIN;"},
	} {
		t.Run(c.query, func(t *testing.T) {
			s := files(c.migration).on(role).serving(c.query).allowing(rehearse.NotRerunnable)
			expect(t, s.run(t), "") // admin needs no grant
			found := s.asApp().run(t).Findings
			if len(found) != 1 || found[0].Code != rehearse.QueryBroken || !strings.HasSuffix(found[0].Hint, ":\n"+c.want) {
				t.Fatalf("got %+v, want the cure %s", found, c.want)
			}
			s.files = append(s.files, c.want, c.want)
			if after := s.asApp().run(t).Queries[0].After; strings.HasPrefix(after, "fails") {
				t.Errorf("after the cure, the query %s", after)
			}
		})
	}
}

func TestQueriesThatAPlanDoesNotJudge(t *testing.T) {
	const (
		notes = `CREATE TABLE notes (id int PRIMARY KEY, state text NOT NULL DEFAULT 'new');
INSERT INTO notes VALUES (1);
CREATE VIEW memos (number, stage) AS SELECT id, state FROM notes;
CREATE VIEW stages AS SELECT stage, number FROM memos;
CREATE FUNCTION add_note(int) RETURNS void LANGUAGE sql AS 'INSERT INTO notes VALUES ($1)';`
		noDefault = "ALTER TABLE notes ALTER state DROP DEFAULT"
		check     = "ALTER TABLE notes ADD CHECK (state <> 'old') NOT VALID"
	)
	runAll(t, []example{
		{"an insert into a view", files(noDefault).on(notes).serving("INSERT INTO memos VALUES ($1)"), "query-broken@1:1", nil},
		{"an update of a view's view", files(check).on(notes).serving("UPDATE stages SET stage = 'old' WHERE number = $1"), "query-broken@1:1", nil},
		{"near miss: the view's own order", files(noDefault, check).on(notes).serving("INSERT INTO stages VALUES ('new', $1)"), "", nil},
		{"near miss: the view's own default", files(noDefault).on(notes + "ALTER VIEW memos ALTER stage SET DEFAULT 'new';").
			serving("INSERT INTO memos VALUES ($1)"), "", nil},
		{"a function whose sample is a duplicate", files(noDefault).on(notes).serving("SELECT add_note($1)"), "query-broken@1:1", nil},
		{"a refused setting", files().serving("SET statement_timeout = 5;\nSELECT set_config('lock_timeout', $1, true);"), "query-broken@q:1 query-broken@q:2", nil},
		{"a refused isolation level", files().serving("BEGIN ISOLATION LEVEL SERIALIZABLE"), "query-broken@q:1", nil},
		{"near miss: other settings", files().serving("BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL timezone = 'UTC'; RESET ALL; SELECT set_config($1, $2, true);"), "", nil},
	})
}

func TestWhatFollowsFromAWritesValues(t *testing.T) {
	const boxes = "CREATE TABLE boxes (id int PRIMARY KEY, label text, note text, side int, area int GENERATED ALWAYS AS (side * side) STORED)"
	app := func(migration, query string) scene {
		return files(migration).on(boxes).serving(query).waiting(rehearse.Statement)
	}
	const small, byNumber = "ALTER TABLE boxes ADD CHECK (area < 10) NOT VALID", "CREATE INDEX ASYNC ON boxes ((label::int))"
	runAll(t, []example{
		{"a generated column", app(small, "UPDATE boxes SET side = 4 WHERE id = $1"), "query-broken@1:1", nil},
		{"an index's key", app(byNumber, "INSERT INTO boxes (id, label) VALUES ($1, 'none')"), "query-broken@1:1", nil},
		{"values that shift", app("ALTER TABLE boxes DROP label", "INSERT INTO boxes VALUES ($1, $2)"), "query-broken@1:1", says("value for label in note")},
		{"near miss: a generated column", app(small, "UPDATE boxes SET side = $2 WHERE id = $1"), "", nil},
		{"near miss: an index's key", app(byNumber, "INSERT INTO boxes (id, label) VALUES ($1, '7')"), "", nil},
		{"near miss: a new name", app("ALTER TABLE boxes RENAME label TO title", "INSERT INTO boxes VALUES ($1, $2)"), "", nil},
	})
}

func TestAViewsCheckOption(t *testing.T) {
	app := func(query string) scene {
		return files("ALTER VIEW adults SET (check_option = local)").serving(query).
			on("CREATE VIEW adults AS SELECT id, age AS years FROM users WHERE age >= 18 AND id > 0")
	}
	runAll(t, []example{
		{"a constant", app("UPDATE adults SET years = 3 WHERE id = $1"), "query-broken@1:1", says("check option")},
		{"an omitted column", app("INSERT INTO adults (id) VALUES ($1)"), "query-broken@1:1", nil},
		{"near miss", app("INSERT INTO adults VALUES ($1, 18), ($2, $3)"), "", nil},
	})
}

func TestTheRoleLosesItsLastIdentity(t *testing.T) {
	const (
		grantOld, grantNew = "AWS IAM GRANT app TO 'arn:aws:iam::123456789012:role/old'", "AWS IAM GRANT app TO 'arn:aws:iam::123456789012:role/new'"
		revokeOld          = "AWS IAM REVOKE app FROM 'arn:aws:iam::123456789012:role/old'"
	)
	app := func(steps ...string) scene {
		return files(steps...).on("CREATE ROLE app LOGIN;" + grantOld).serving("SELECT 1").asApp()
	}
	runAll(t, []example{
		{"revoked first", app(revokeOld, grantNew), "query-broken@1:1", nil},
		{"near miss: granted first", app(grantNew, revokeOld), "", nil},
	})
}

func TestQueriesFollowTheSearchPathOfTheirFile(t *testing.T) {
	const queries = "SET search_path TO 'My app', public;\nINSERT INTO teams (id, size) VALUES ($1, $2);\nRESET search_path;\nSELECT code FROM teams"
	app := func(migration string) scene {
		return files(migration).serving(queries).on(`CREATE SCHEMA "My app"; CREATE TABLE "My app".teams (id int PRIMARY KEY, size int, code text)`)
	}
	runAll(t, []example{
		{"below SET", app(`ALTER TABLE "My app".teams DROP size`), "query-broken@1:1", says("q.sql:2 fails")},
		{"below RESET", app("ALTER TABLE teams DROP code"), "query-broken@1:1", says("q.sql:4 fails")},
		{"near miss", app(`ALTER TABLE "My app".teams DROP code`), "", nil},
	})
}
