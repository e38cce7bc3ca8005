package rehearse_test

import (
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

func TestWritesInLoops(t *testing.T) {
	const (
		unbounded = "unbounded-write@1:1"
		touch     = "CREATE FUNCTION touch(i int) RETURNS void LANGUAGE sql AS 'UPDATE users SET age = 1 WHERE id = i'"
		some      = "DELETE FROM users WHERE id IN (SELECT id FROM users LIMIT 1000); EXIT WHEN NOT FOUND; "
	)
	block := func(code string) scene {
		return files("DO $$ DECLARE r record; i int := 0; BEGIN " + code + " END $$").on(touch)
	}
	runAll(t, []example{
		{"over rows", block("FOR r IN SELECT id FROM users LOOP UPDATE users SET age = 1 WHERE id = r.id; END LOOP;"), unbounded, says("All turns")},
		{"over ranges", block("WHILE i < (SELECT max(id) FROM users) LOOP UPDATE users SET age = 1 WHERE id BETWEEN i AND i + 999; i := i + 1000; END LOOP;"), unbounded, nil},
		{"up to a count", block("SELECT count(*) INTO i FROM users; FOR k IN 1..i LOOP INSERT INTO teams VALUES (k + 9); END LOOP;"), unbounded, nil},
		{"until none is left", block("<<sweep>> LOOP " + some + "END LOOP sweep; COMMIT;"), unbounded, nil},
		{"by a routine", block("FOR r IN SELECT id FROM users LOOP PERFORM touch(r.id); END LOOP;"), unbounded, nil},
		{"a routine for each row", files("SELECT touch(id) FROM users").on(touch), unbounded, nil},
		{"whole, and then committed", block("UPDATE users SET age = 1; COMMIT;"), unbounded, nil},
		{"EXECUTE", block("EXECUTE 'UPDATE users SET age = 1';"), unbounded, nil},
		{"from a WITH query", block("WITH u AS (SELECT id FROM users) INSERT INTO teams SELECT id + 9 FROM u;"), unbounded, nil},
		{"near miss: each turn commits", block("LOOP " + some + "COMMIT; END LOOP;"), "", nil},
		{"near miss: constants", block("FOR k IN REVERSE 20..10 LOOP INSERT INTO teams VALUES (k); END LOOP;"), "", nil},
		{"near miss: a counter", block("WHILE i < 3 LOOP i := i + 1; UPDATE users SET age = 1 WHERE id = i; END LOOP;"), "", nil},
		{"near miss: few rows", block("FOR r IN SELECT id FROM users LIMIT 5 LOOP PERFORM touch(r.id); END LOOP;"), "", nil},
		{"near miss: after the loop", block("FOR r IN SELECT id FROM users LOOP i := r.id; END LOOP; PERFORM touch(i);"), "", nil},
	})
}

func TestQueriesThatCallRoutines(t *testing.T) {
	const (
		broken   = "query-broken@1:1"
		routines = `CREATE ROLE app LOGIN; GRANT ALL ON users, teams TO app;
CREATE FUNCTION code_of(i int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE c text; BEGIN SELECT code INTO STRICT c FROM teams WHERE id = i; RETURN c; END $$;
CREATE FUNCTION lent(int) RETURNS text LANGUAGE sql SECURITY DEFINER AS 'SELECT code_of($1)';
CREATE VIEW members AS SELECT id, code_of(team) AS code FROM users;
CREATE TABLE badges (id int PRIMARY KEY, code text DEFAULT code_of(1));
CREATE PROCEDURE retire(i int) LANGUAGE plpgsql AS $$
BEGIN IF i > 100 THEN UPDATE users SET age = 0, mail = NULL WHERE id = i; END IF; END $$;
CREATE SCHEMA s; CREATE TABLE s.teams (id int PRIMARY KEY, code text);
CREATE FUNCTION other(int) RETURNS text LANGUAGE sql SET search_path = s AS 'SELECT code FROM teams WHERE id = $1';`
		dropCode = "ALTER TABLE teams DROP code"
		revoke   = "REVOKE SELECT ON teams FROM app"
	)
	app := func(migration, query string) scene { return files(migration).on(routines).serving(query) }
	forNoRow := func(function string) string { return "SELECT " + function + "(team) FROM users WHERE nick = $1" }
	runAll(t, []example{
		{"for no row", app(dropCode, forNoRow("code_of")), broken, says("in code_of")},
		{"through another", app(dropCode, forNoRow("lent")), broken, nil},
		{"through a view", app(dropCode, "SELECT code FROM members WHERE id = $1"), broken, nil},
		{"through a default", app(dropCode, "INSERT INTO badges (id) VALUES ($1)"), broken, nil},
		{"in a branch", app("ALTER TABLE users DROP mail", "CALL retire($1)"), broken, nil},
		{"a constant", app("ALTER TABLE users ADD CHECK (age <> 0) NOT VALID", "CALL retire($1)"), broken, nil},
		{"a privilege", app(revoke, forNoRow("code_of")).asApp(), broken, says("GRANT SELECT ON teams TO app")},
		{"its own search path", app("ALTER TABLE s.teams DROP code", forNoRow("other")), broken, nil},
		{"near miss: its own search path", app(dropCode, forNoRow("other")+";\nSELECT 1 FROM users"), "", nil},
		{"near miss: its owner's privilege", app(revoke, forNoRow("lent")).asApp(), "", nil},
		{"near miss: another column", app("ALTER TABLE users DROP nick", "CALL retire($1)"), "", nil},
	})
}

func TestStatementsInBranchesOfARoutine(t *testing.T) {
	branch := func(condition, code string) scene {
		return files("ALTER TABLE users DROP mail").serving("SELECT f($1)").on(`CREATE FUNCTION f(i int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE a int := 1; m text; r record; BEGIN IF ` + condition + " THEN " + code + " END IF; RETURN 1; END $$")
	}
	const rare, broken = "i > 100", "query-broken@1:1"
	runAll(t, []example{
		{"variables alone in an expression", branch(rare, "UPDATE users SET mail = m, age = a + i WHERE m IS NULL;"), broken, nil},
		{"a record", branch(rare, "SELECT * INTO r FROM teams; UPDATE users SET mail = r.code WHERE id = r.id;"), broken, nil},
		{"a loop's query", branch(rare, "FOR m IN SELECT mail || '...' FROM users LOOP NULL; END LOOP;"), broken, nil},
		{"an inner block", branch(rare, "<<b>> DECLARE n text := (SELECT mail FROM users); BEGIN m := b.n; END;"), broken, nil},
		{"near miss: it asks the catalog", branch("EXISTS (SELECT FROM pg_attribute WHERE attname = 'mail')", "PERFORM mail FROM users;"), "", nil},
		{"near miss: a built-in's name", files("ALTER TABLE users DROP mail").serving("SELECT lower($1::text), s.nextval()").on(`CREATE SCHEMA s;
CREATE FUNCTION s.lower(int) RETURNS text LANGUAGE sql AS 'SELECT mail FROM users'; CREATE FUNCTION s.nextval() RETURNS int LANGUAGE sql RETURN 1`), "", nil},
	})
}

func TestQueriesThatDrawFromSequences(t *testing.T) {
	const (
		notes = `CREATE TABLE notes (id bigint GENERATED BY DEFAULT AS IDENTITY (CACHE 1) PRIMARY KEY, n int);
INSERT INTO notes (n) VALUES (1), (2);
CREATE ROLE app LOGIN; GRANT ALL ON users TO app; CREATE SEQUENCE s CACHE 1; GRANT USAGE ON SEQUENCE s TO app;`
		seed = "INSERT INTO notes VALUES (3, 0), (4, 0);\n"
		lags = "query-broken@q:1"
		cure = "SELECT setval('notes_id_seq', max(id)) FROM notes;"
	)
	app := func(migration string) scene {
		return files(migration).on(notes).serving("INSERT INTO notes (n) VALUES ($1)").allowing(rehearse.NotRerunnable)
	}
	runAll(t, []example{
		{"rows with their own ids", app(seed), lags, says(cure)},
		{"restarted", app("ALTER TABLE notes ALTER id RESTART"), lags, nil},
		{"a new default", app("ALTER TABLE teams ALTER id SET DEFAULT nextval('s')").serving("INSERT INTO teams (code) VALUES ($1)"), lags, nil},
		{"used up", app("ALTER TABLE notes ALTER id SET MAXVALUE 2"), "query-broken@1:1", nil},
		{"a privilege", app("REVOKE ALL ON SEQUENCE s FROM app").serving("UPDATE users SET age = nextval('s') WHERE nick = $1").asApp(), "query-broken@1:1", nil},
		{"near miss: cured", app(seed + cure), "", nil},
		{"near miss: far away", app("INSERT INTO notes VALUES (999999999, 0), (-1, 0)"), "", nil},
		{"near miss: the query gives the id", app(seed).serving("INSERT INTO notes VALUES ($1, $2)"), "", nil},
		{"near miss: the fixture lags", app("ALTER TABLE notes ADD m int").on(notes + seed), "", nil},
	})
}
