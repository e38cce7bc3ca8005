package rehearse_test

import (
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

// These migrations succeed on the baseline with their jobs held back, and fail on other rows or at another pace.

func TestConstantsThatBreakAForeignKey(t *testing.T) {
	const (
		broken  = "query-broken@1:1"
		addKey  = "ALTER TABLE users ADD CONSTRAINT k FOREIGN KEY (team) REFERENCES teams NOT VALID;"
		noTeam  = "UPDATE users SET team = 0 WHERE id = $1;"
		addTeam = "INSERT INTO teams VALUES (0);"
		grants  = "CREATE TABLE roles (org int, name text, PRIMARY KEY (org, name)); INSERT INTO roles VALUES (1, 'admin');" +
			"CREATE TABLE grants (org int NOT NULL, role text); CREATE TABLE wishes (org int, role text);"
		newTable = "CREATE TABLE n (id int, team int REFERENCES teams)"
	)
	pair := func(table, role string) scene {
		return files("ALTER TABLE " + table + " ADD FOREIGN KEY (org, role) REFERENCES roles NOT VALID").on(grants).
			serving("INSERT INTO " + table + " VALUES ($1, '" + role + "')")
	}
	runAll(t, []example{
		{"an update", files(addKey).serving(noTeam), broken, says(`constraint "k"`)},
		{"an insert", files(addKey).serving("INSERT INTO users (id, team) VALUES ($1, 0); INSERT INTO teams VALUES ($1)"), broken, nil},
		{"a new default", files("ALTER TABLE users ALTER team SET DEFAULT 0").on(addKey).serving("INSERT INTO users (id) VALUES ($1)"), broken, nil},
		{"a part of the key", pair("grants", "owner"), broken, nil},
		{"in a routine", files(addKey).on("CREATE PROCEDURE leave(int) LANGUAGE sql AS '" + noTeam + "'").serving("CALL leave($1)"), broken, nil},
		{"the parent comes too late", files(addKey, addTeam).serving(noTeam), broken, nil},
		{"the parent goes", files("DELETE FROM teams WHERE id = 0").on(addTeam + addKey).serving(noTeam), broken, nil},
		{"a migrator removes it", migrator("send:UPDATE teams SET id = 5 WHERE id = 0").on(addTeam + addKey).serving(noTeam), "query-broken@<command>:1", nil},
		{"it goes by a cascade", files("DELETE FROM orgs WHERE id = 1").allowing(rehearse.UnboundedWrite).serving(noTeam).on(addKey +
			"CREATE TABLE orgs (id int PRIMARY KEY); ALTER TABLE teams ADD org int; INSERT INTO orgs VALUES (1); INSERT INTO teams VALUES (0, '', 1);" +
			"ALTER TABLE teams ADD FOREIGN KEY (org) REFERENCES orgs ON DELETE CASCADE NOT VALID"), broken, nil},
		{"it goes through a view", files("DELETE FROM crews WHERE id = 0").on(addTeam + addKey + "CREATE VIEW crews AS TABLE teams").serving(noTeam), broken, nil},
		{"a new parent table", files("CREATE TABLE p (id int PRIMARY KEY)", "ALTER TABLE users ADD FOREIGN KEY (team) REFERENCES p NOT VALID").serving(noTeam), "query-broken@2:1", nil},
		{"new code", files(newTable).serving("INSERT INTO n VALUES ($1, 0)"), "query-broken@q:1", nil},

		{"near miss: the parent comes first", files(addTeam, addKey).serving(noTeam), "", nil},
		{"near miss: it comes before new code", files(newTable, addTeam).serving("INSERT INTO n VALUES ($1, 0)"), "", nil},
		{"near miss: new code makes its parents", files(newTable).serving("INSERT INTO teams VALUES ($1); INSERT INTO n VALUES ($1, 0)"), "", nil},
		{"near miss: the application adds it", files(addKey).serving(addTeam + noTeam), "", nil},
		{"near miss: a routine adds it", files(addKey).on("CREATE PROCEDURE leave(int) LANGUAGE sql AS '" + addTeam + noTeam + "'").serving("CALL leave($1)"), "", nil},
		{"near miss: the query looks for it", files(addKey).serving("INSERT INTO users (id, team) SELECT $1, 0 FROM teams WHERE id = 0"), "", nil},
		{"near miss: a parameter or NULL", files(addKey).serving("UPDATE users SET team = $1; UPDATE users SET team = NULL"), "", nil},
		{"near miss: a part that exists", pair("grants", "admin"), "", nil},
		{"near miss: the other part may be NULL", pair("wishes", "owner"), "", nil},
		{"near miss: the fixture lacks it", files("ALTER TABLE users DROP CONSTRAINT k", "ALTER TABLE teams RENAME id TO number", addKey).on(addKey).serving(noTeam), "", nil},
		{"near miss: a schema alone", files(addKey).on("DELETE FROM users; DELETE FROM teams").serving(noTeam), "", says("has no rows to check")},
	})
}

func TestDuplicatesBetweenLaterStatements(t *testing.T) {
	const (
		double = "UPDATE teams SET code = 'red' WHERE id = 2;"
		mend   = "UPDATE teams SET code = 'blue' WHERE id = 1;"
		second = "duplicate-keys@2:1"
	)
	held := func(texts ...string) scene {
		return files(texts...).allowing(rehearse.UniquenessGap, rehearse.NotRerunnable)
	}
	runAll(t, []example{
		{"a swap", held(uniqueCode, double, mend), second, says("build of one_code", "(code)=(red)")},
		{"in one transaction", held(uniqueCode, "BEGIN;"+double+mend+"COMMIT"), second, nil},
		{"in a block", held(uniqueCode, "DO $$ BEGIN "+double+mend+" END $$"), second, nil},
		{"in a new table", held("CREATE TABLE n (id int PRIMARY KEY, a int); CREATE UNIQUE INDEX ASYNC ON n (a)", "INSERT INTO n VALUES (1, 1), (2, 1)",
			"DELETE FROM n WHERE id = 2"), second, nil},
		{"after other changes", held(uniqueCode, "INSERT INTO teams VALUES (3, 'x'); ALTER TABLE teams RENAME TO crews",
			"INSERT INTO crews VALUES (4, 'x')", "DELETE FROM crews WHERE id = 3"), "duplicate-keys@3:1", nil},
		{"the index is dropped later", held(uniqueCode, double, "DROP INDEX one_code"), second, nil},
		{"a migrator's", migrator("send:"+uniqueCode, "send:"+double+mend).allowing(rehearse.UniquenessGap), "duplicate-keys@<command>:2", nil},
		{"one finding if they stay", held(uniqueCode, double), "duplicate-keys@1:1", nil},
		{"too many writes that differ", held("CREATE TABLE n (id uuid PRIMARY KEY DEFAULT gen_random_uuid()); "+uniqueCode,
			strings.Repeat("INSERT INTO n DEFAULT VALUES RETURNING id \\gset\nDELETE FROM n WHERE id = :'id';\n", 25)), "", says("are not checked")},

		{"near miss: before the build", held(double, mend, uniqueCode), "", nil},
		{"near miss: after the index has gone", held(uniqueCode, "DELETE FROM users WHERE id = 4", "DROP INDEX one_code", double), "", nil},
		{"near miss: by way of NULL", held(uniqueCode, "UPDATE teams SET code = NULL WHERE id = 1;"+double+mend), "", nil},
		{"near miss: after a rollback", held(uniqueCode, "BEGIN; INSERT INTO teams VALUES (3, 'x'); ROLLBACK; INSERT INTO teams VALUES (4, 'x')"), "", nil},
		{"near miss: random ids", held("CREATE TABLE n (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), a int); CREATE UNIQUE INDEX ASYNC ON n (a)",
			"INSERT INTO n (a) VALUES (1) RETURNING id \\gset\nDELETE FROM n WHERE id = :'id'; INSERT INTO n (a) VALUES (1)"), "", nil},
	})
}

func TestBranchesThatOtherRowsTake(t *testing.T) {
	const (
		refused, clash = "refused@1:1", "transaction-rule@1:1"
		old            = "EXISTS (SELECT FROM users WHERE age > 99)"
		hasTable       = "to_regclass('users') IS NOT NULL"
		addColumn      = "ALTER TABLE users ADD n int;"
		write          = "DELETE FROM users WHERE id = 9;"
		createEach     = "EXECUTE format('CREATE TABLE t%s (id int)', r.id);"
		batches        = "LOOP " + write + " EXIT WHEN NOT FOUND; COMMIT; END LOOP;"
		done           = "CREATE PROCEDURE done() LANGUAGE plpgsql AS 'BEGIN COMMIT; END'"
	)
	block := func(code string) scene {
		return files("DO $$ DECLARE r record; n int; b boolean := false; BEGIN " + code + " END $$")
	}
	when := func(condition, code string) string { return "IF " + condition + " THEN " + code + " END IF;" }
	lock := "LOCK users;"
	routine := "CREATE PROCEDURE tidy(b boolean) LANGUAGE plpgsql AS $$ BEGIN " + when("b", lock) + " END $$"
	runAll(t, []example{
		{"IF", block(when(old, "TRUNCATE teams;")), refused, says("may lead to TRUNCATE teams")},
		{"ELSE", block("IF NOT " + old + " THEN NULL; ELSIF false THEN NULL; ELSE " + lock + " END IF;"), refused, nil},
		{"CASE", block("CASE (SELECT count(*) FROM users) WHEN 0, 1 THEN " + lock + " ELSE NULL; END CASE;"), refused, nil},
		{"a loop without turns", block("FOR r IN SELECT id FROM users WHERE age > 99 LOOP PERFORM FROM teams WHERE id = r.id FOR SHARE; END LOOP;"), refused, nil},
		{"a variable", block("SELECT count(*) INTO n FROM users; " + when("n > 99", "ALTER TABLE users ADD w int DEFAULT 0;")), refused, nil},
		{"a flag", block(when(old, "b := true;") + when("b", "CREATE INDEX ON users (team);")), refused, nil},
		{"FOUND", block(write + when("FOUND", "PERFORM pg_advisory_lock(1);")), refused, nil},
		{"a count of rows", block(write + "GET DIAGNOSTICS n = ROW_COUNT;" + when("n > 0", "SET statement_timeout = 0;")), refused, nil},
		{"after RETURN", block(when("NOT "+old, "RETURN;") + "EXECUTE 'CREATE TABLE n (id serial)';"), refused, nil},
		{"rows and the catalog", block(when(hasTable+" AND "+old, lock)), refused, nil},
		{"a procedure", block("b := " + old + "; CALL tidy(b);").on(routine), refused, nil},
		{"a misspelt column", block(when(old, "UPDATE users SET aeg = n WHERE id = 1;")), "failed@1:1", nil},
		{"a build without INTO", block(when(old, "CREATE INDEX ASYNC ON users (team);")), "failed@1:1", says("no destination")},
		{"a query without INTO", block(when(old, "SELECT 1;")), "failed@1:1", says("no destination")},
		{"a write beside DDL", block(when(old, write) + addColumn), clash, nil},
		{"two DDL", block(when(old, addColumn+"DROP TABLE teams;")), clash, nil},
		{"DDL beside the history row", block(when(old, addColumn)).wrapped(), clash, says("history row")},
		{"a statement that EXECUTE builds", block(when(old, "EXECUTE format('TRUNCATE %I', n);")), refused, says("TRUNCATE ...")},
		{"DDL for each row", block("FOR r IN SELECT id FROM users WHERE age > 50 LOOP " + createEach + " END LOOP;"), clash, says("turns")},
		{"batches in the tool's transaction", block(batches).wrapped(), "failed@1:1", says("invalid transaction termination")},
		{"a migrator's", migrator("send:DO $$ BEGIN " + when(old, lock) + " END $$"), "refused@<command>:1", nil},

		{"near miss: the catalog decides", block(when("NOT "+hasTable, lock+addColumn) + write), "", nil},
		{"near miss: it decides first", block(when(hasTable, "RETURN;") + when(old, lock)), "", nil},
		{"near miss: it decides too", block(when(old+" AND NOT "+hasTable, lock)), "", nil},
		{"near miss: through a variable", block(write + "PERFORM FROM pg_extension WHERE extname = 'postgis';" + when("FOUND", lock)), "", nil},
		{"near miss: a constant argument", files("CALL tidy(false)").on(routine), "", nil},
		{"near miss: a named argument", block("b := " + old + "; CALL mend(n => b::int);").
			on(strings.Replace(routine, "tidy(b boolean", "mend(b boolean = false, n int = 0", 1)), "", nil},
		{"near miss: a result that is taken", block(when(old, "CREATE INDEX ASYNC ON users (team) INTO r; PERFORM 1; EXECUTE 'SELECT 1';")), "", nil},
		{"near miss: a function in SQL", block(when(old, "PERFORM f();")).on("CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'"), "", nil},
		{"near miss: its own search path", block("SET LOCAL search_path = s, public;" + when(old, "DELETE FROM far WHERE id = 1;")).
			on("CREATE SCHEMA s; CREATE TABLE s.far (id int PRIMARY KEY)"), "", nil},
		{"near miss: it has asked for the table", block("b := to_regclass('gone') IS NOT NULL AND " + old + ";" + when("b", "PERFORM FROM gone;")), "", nil},
		{"near miss: one turn is picked", block("FOR r IN SELECT id FROM users LOOP " + when("r.id = 9", "DROP TABLE teams;") + " END LOOP;"), "", nil},
		{"near miss: a call commits each turn", block("FOR r IN SELECT id FROM users LOOP " + createEach + " CALL done(); END LOOP;").on(done), "", nil},
		{"near miss: a second call commits", block("CALL done();" + when(old, addColumn) + "CALL done();" + write).on(done), "", nil},
		{"near miss: a new table", files("CREATE TABLE n (id int)", "DO $$ BEGIN "+when("EXISTS (TABLE n)", lock)+" END $$"), "", nil},
		{"near miss: one or the other", block("IF " + old + " THEN " + write + " ELSE " + addColumn + " END IF;"), "", nil},
		{"near miss: opposite tests", block(when(old, write) + when("NOT "+old, addColumn)), "", nil},
		{"near miss: it returns", block(when(old, write+"RETURN;") + addColumn), "", nil},
		{"near miss: it commits", block(when(old, addColumn+"COMMIT; UPDATE users SET n = 1 WHERE id = 1;")), "", nil},
		{"near miss: batches that stand alone", block(batches), "", nil},
		{"near miss: each turn commits", block("FOR r IN SELECT id FROM users LOOP " + createEach + " COMMIT; END LOOP;"), "", nil},
		{"near miss: the first turn alone", block("FOR r IN SELECT id FROM users LOOP " + createEach + " EXIT; END LOOP;"), "", nil},
		{"near miss: a computed name", block(when(old, "EXECUTE 'SELECT FROM t' || n; EXECUTE format('SET %s = 1', n);")), "", nil},
		{"near miss: an assertion", block(when(old, "RAISE 'too old';") + addColumn), "", nil},
	})
}

func TestWritesFromFunctionsAndViews(t *testing.T) {
	const (
		unbounded = "unbounded-write@1:1"
		defined   = `CREATE TABLE n (id int PRIMARY KEY);
CREATE FUNCTION ids() RETURNS SETOF int LANGUAGE sql AS 'SELECT id FROM users';
CREATE FUNCTION nested() RETURNS TABLE (id int) LANGUAGE sql BEGIN ATOMIC SELECT * FROM ids(); END;
CREATE FUNCTION queried() RETURNS SETOF int LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT id FROM users; END';
CREATE FUNCTION looped() RETURNS TABLE (i int) LANGUAGE plpgsql AS 'BEGIN FOR i IN SELECT id FROM users LOOP RETURN NEXT; END LOOP; END';
CREATE FUNCTION up_to(last bigint) RETURNS SETOF int LANGUAGE plpgsql AS 'BEGIN FOR i IN 1..last LOOP RETURN NEXT i; END LOOP; END';
CREATE FUNCTION first(most int DEFAULT NULL) RETURNS SETOF int LANGUAGE sql AS 'SELECT id FROM users LIMIT most';
CREATE FUNCTION one(int) RETURNS SETOF int LANGUAGE sql AS 'SELECT id FROM users WHERE id = $1';
CREATE FUNCTION either(text) RETURNS SETOF int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION either(int) RETURNS SETOF int LANGUAGE sql AS 'SELECT id FROM users';
CREATE SCHEMA s; CREATE TABLE s.far (id int); CREATE FUNCTION far() RETURNS SETOF int LANGUAGE sql SET search_path = s AS 'TABLE far';
CREATE FUNCTION total() RETURNS int RETURN (SELECT count(*) FROM users);
CREATE FUNCTION gathered() RETURNS int[] LANGUAGE sql AS 'SELECT array_agg(id) FROM users';
CREATE FUNCTION down(i int) RETURNS SETOF int LANGUAGE plpgsql AS 'BEGIN RETURN NEXT i; IF i > 0 THEN RETURN QUERY SELECT down(i - 1); END IF; END';`
		copyUsers = "DO $$ BEGIN LOOP INSERT INTO m SELECT id FROM users EXCEPT TABLE m LIMIT 9; EXIT WHEN NOT FOUND; COMMIT; END LOOP; END $$"
	)
	insert := func(source string) scene { return files("INSERT INTO n " + source).on(defined) }
	block := func(code string) scene {
		return files("DO $$ DECLARE a int[]; i int; BEGIN " + code + " END $$").on(defined)
	}
	countTo := func(last string) string {
		return "WITH RECURSIVE c(i) AS (SELECT 1 UNION SELECT i + 1 FROM c WHERE i < " + last + ") TABLE c"
	}
	view := func(query string) scene {
		return files("CREATE VIEW v AS "+query, "INSERT INTO n TABLE v").on(defined)
	}
	runAll(t, []example{
		{"in FROM", insert("SELECT * FROM ids()"), unbounded, says("those of users")},
		{"in the select list", insert("SELECT nested()"), unbounded, nil},
		{"in VALUES", insert("VALUES (ids())"), unbounded, nil},
		{"RETURN QUERY", insert("SELECT * FROM queried()"), unbounded, nil},
		{"RETURN NEXT", insert("SELECT * FROM looped()"), unbounded, nil},
		{"up to a count", insert("SELECT up_to(count(*)) FROM users"), unbounded, nil},
		{"up to a function's count", insert("SELECT generate_series(1, total())"), unbounded, nil},
		{"a recursion up to a count", insert(countTo("(SELECT count(*) FROM users)")), unbounded, nil},
		{"a large limit", insert("SELECT first(most => 5000)"), unbounded, nil},
		{"no limit", insert("SELECT first()"), unbounded, nil},
		{"a function's array", insert("SELECT unnest(gathered())"), unbounded, nil},
		{"a document's members", insert("SELECT key::int FROM jsonb_each((SELECT jsonb_object_agg(id, age) FROM users))"), unbounded, nil},
		{"as the keys of an update", files("UPDATE users SET age = 1 WHERE id IN (SELECT ids())", "DELETE FROM users WHERE id = ANY (gathered())").on(defined),
			unbounded + " unbounded-write@2:1", nil},
		{"one of several", insert("SELECT either(1)"), unbounded, nil},
		{"its own search path", insert("SELECT far()"), unbounded, nil},
		{"a variable's count", block("SELECT count(*) INTO i FROM users; INSERT INTO n SELECT generate_series(1, i);"), unbounded, nil},
		{"a variable's array", block("SELECT array_agg(id) INTO a FROM users; DELETE FROM users WHERE id = ANY (a);"), unbounded, nil},
		{"a loop over one", block("a := ARRAY(SELECT id FROM users); FOREACH i IN ARRAY a LOOP INSERT INTO n VALUES (i); END LOOP;"), unbounded, nil},
		{"a new view", view("SELECT id FROM users"), "unbounded-write@2:1", nil},
		{"a new table, filled in batches", files("CREATE TABLE m (id int PRIMARY KEY)", copyUsers, "DELETE FROM m"), "unbounded-write@3:1", nil},

		{"near miss: a small limit", insert("SELECT first(10)"), "", nil},
		{"near miss: the caller's limit", insert("SELECT * FROM ids() LIMIT 10"), "", nil},
		{"near miss: a short recursion", insert(countTo("9")), "", nil},
		{"near miss: a few after the last", block("SELECT max(id) INTO i FROM users; INSERT INTO n SELECT generate_series(i, i + 9);"), "", nil},
		{"near miss: listed members", insert("SELECT value::int FROM jsonb_each_text(jsonb_build_object('users', total()))"), "", nil},
		{"near miss: a batch's progress", files("CREATE TABLE m (id int)",
			strings.Replace(copyUsers, "id FROM users EXCEPT TABLE m", "max(id) FROM users HAVING false", 1), "DELETE FROM m"), "", nil},
		{"near miss: by key", insert("SELECT one(max(id)) FROM users"), "", nil},
		{"near miss: constants", insert("SELECT up_to(3) UNION SELECT down(3)"), "", nil},
		{"near miss: one value", insert("SELECT total() + (SELECT count(*) FROM ids())"), "", nil},
		{"near miss: a short array", block("a := ARRAY(SELECT id FROM users LIMIT 9); DELETE FROM users WHERE id = ANY (a);"), "", nil},
		{"near miss: a view of few rows", view("SELECT max(id) FROM users"), "", nil},
	})
}

func TestNewColumnsThatNothingFills(t *testing.T) {
	const (
		notes    = "CREATE TABLE notes (id int PRIMARY KEY, body text);"
		add      = "ALTER TABLE notes ADD title text; ALTER TABLE notes ALTER title SET DEFAULT '';"
		fill     = "-- dsql-local: backfill\nUPDATE notes SET title = '' WHERE title IS NULL;"
		unproven = "unproven@2:1"
	)
	check := func(condition string) string {
		return "ALTER TABLE notes ADD CONSTRAINT c CHECK (" + condition + ") NOT VALID; ALTER TABLE ASYNC notes VALIDATE CONSTRAINT c;"
	}
	empty := func(texts ...string) scene { return files(texts...).on(notes).by("dsql-local") }
	hasTitle := check("title IS NOT NULL")
	runAll(t, []example{
		{"a check", empty(add, hasTitle), unproven, says("only while the table is empty")},
		{"filled too late", empty(add, hasTitle, fill), unproven, nil},
		{"NULLs that are compared", empty(add, "CREATE UNIQUE INDEX ASYNC ON notes (title) NULLS NOT DISTINCT"), unproven, nil},
		{"one finding with rows", empty(add, hasTitle).on(notes + "INSERT INTO notes VALUES (1)"), "invalid-constraint@2:1", nil},
		{"near miss: filled", empty(add, fill, hasTitle), "", nil},
		{"near miss: emptied", empty(add, "-- dsql-local: backfill\nDELETE FROM notes", hasTitle), "", nil},
		{"near miss: emptied first", empty("-- dsql-local: backfill\nDELETE FROM notes", add, hasTitle), "", nil},
		{"near miss: NULL passes", empty(add, check("title <> ''")), "", nil},
		{"near miss: an old column may pass", empty(add, check("title IS NOT NULL OR body IS NOT NULL")), "", nil},
		{"near miss: a new table", empty(notes, add, hasTitle).on(""), "", nil},
		{"near miss: an earlier deploy", empty(notes, add, hasTitle).bare(), "", nil},
	})
}
