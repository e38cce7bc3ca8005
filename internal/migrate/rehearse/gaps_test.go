package rehearse_test

import (
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

// A refused table must still be there for the later statements' faults to show.
func TestTablesThatStandIn(t *testing.T) {
	for _, create := range []string{
		"CREATE TABLE n (a int) PARTITION BY RANGE (a)",
		"CREATE TABLE n (a int, b int, PRIMARY KEY (b) WITH (fillfactor = 70)) WITH (fillfactor = 70)",
		"CREATE TABLE n (a int, EXCLUDE (a WITH =))",
		"CREATE TABLE n (a int, b int UNIQUE DEFERRABLE, UNIQUE (a, b) INITIALLY DEFERRED)",
		"CREATE TABLE n (a) AS SELECT age FROM users WITH NO DATA",
	} {
		t.Run(create, func(t *testing.T) {
			expect(t, files(create, "SELECT a FROM n", "SELECT typo FROM n").run(t), "refused@1:1 failed@3:1")
		})
	}
}

func TestNoFollowOnErrors(t *testing.T) {
	const (
		enum    = "CREATE TYPE mood AS ENUM ('ok')"
		notNull = "ALTER TABLE users ALTER nick SET NOT NULL"
	)
	runAll(t, []example{
		{"the rows of CREATE TABLE AS", files("CREATE TABLE n AS SELECT lower(mail) m FROM users", "CREATE UNIQUE INDEX ASYNC ON n (m)").waiting(rehearse.File),
			"refused@1:1 duplicate-keys@2:1", nil},
		{"an extension's type", files("CREATE EXTENSION citext", "CREATE TABLE n (m citext, tags text[])", "SELECT typo FROM n"),
			"refused@1:1 refused@2:1 failed@3:1", nil},
		{"near miss: a mistyped type", files("CREATE TABLE n (m txet)", "SELECT m FROM n"), "failed@1:1", says("txet")},
		{"a DO block", files("DO $$ BEGIN IF true THEN "+enum+"; END IF; ALTER TABLE users ADD CONSTRAINT c CHECK (id > 0); END $$",
			"CREATE TABLE n (m mood)", "ALTER TABLE users DROP CONSTRAINT c", "SELECT typo FROM n"), "refused@1:1 refused@1:1 failed@4:1", says("The block holds ALTER TABLE")},
		{"an enum is replaced", files(enum, "ALTER TYPE mood RENAME TO old", enum, "CREATE TABLE n (m mood, o old)", "DROP TYPE old", enum),
			"refused@1:1 refused@2:1 refused@3:1 refused@5:1 refused@6:1", nil},
		{"every kind of statement in a block", files("DO $$ BEGIN TRUNCATE users; LOCK users; END $$"), "refused@1:1 refused@1:1", says("The block holds LOCK")},
		{"near miss: a loop over EXECUTE", files("DO $$ DECLARE r record; q text; BEGIN TRUNCATE users; FOR r IN EXECUTE q LOOP END LOOP; END $$"), "refused@1:1", nil},
		{"a sequence of integers", files("CREATE SEQUENCE s AS integer CACHE 1", "SELECT nextval('s') / 0"), "refused@1:1 failed@2:1", nil},
		{"a skipped table's sequence", files("CREATE TABLE my_n () INHERITS (users)", "SELECT nextval('my_n_id_seq')", "SELECT nextval('my_id_seq')"),
			"refused@1:1 failed@3:1", nil},
		{"a changed type", files("ALTER TABLE users ALTER age TYPE text", "UPDATE users SET age = 'old' WHERE id = 1", "UPDATE users SET team = 'x' WHERE id = 1"),
			"refused@1:1 failed@3:1", nil},
		{"an array", files("CREATE TABLE n (tags text[])", "SELECT FROM n WHERE 'a' = ANY (tags)").serving("SELECT cardinality(tags) FROM n"), "refused@1:1", nil},
		{"the actions after a refused one", files("ALTER TABLE users ALTER age TYPE bigint, ADD w int, DROP team", "SELECT w FROM users", "SELECT team FROM users"),
			"refused@1:1 failed@3:1", nil},
		{"the server's name for a constraint", files("ALTER TABLE users ADD CHECK (id > 0)", "ALTER TABLE users DROP CONSTRAINT users_id_check"), "refused@1:1", nil},
		{"a new column's foreign key", files("ALTER TABLE users ADD t int DEFAULT 7 REFERENCES teams"), "refused@1:1 invalid-constraint@1:1", says("users_t_fkey")},
		{"a generated column", files("ALTER TABLE users ADD m text GENERATED ALWAYS AS (lower(mail)) STORED", "CREATE UNIQUE INDEX ASYNC ON users (m)").waiting(rehearse.File),
			"refused@1:1 duplicate-keys@2:1", nil},
		{"NOT NULL comes and goes", files(notNull, notNull, "ALTER TABLE users ALTER nick DROP NOT NULL", "INSERT INTO users VALUES (9)"), "refused@1:1 refused@2:1", nil},
		{"NOT NULL can be set twice", files(notNull + ";\nDROP INDEX by_age"), "refused@1:1", nil},
		{"a serial key is replaced", files("CREATE TABLE w (id serial PRIMARY KEY)",
			"ALTER TABLE w DROP CONSTRAINT w_pkey, ALTER id DROP DEFAULT, ALTER id TYPE text, ADD CONSTRAINT w_pkey PRIMARY KEY (id)", "DROP SEQUENCE w_id_seq"),
			"refused@1:1 refused@2:1 refused@2:1 refused@2:1", nil},
		{"a serial is an integer", files("CREATE TABLE w (id serial)", "SELECT id::boolean FROM w", "SELECT nofunc(), id FROM w"), "refused@1:1 failed@3:1", nil},
		{"a changed type is renamed", files("ALTER TABLE users ALTER age TYPE text", "ALTER TABLE users RENAME age TO years", "SELECT lower(years) FROM users"),
			"refused@1:1", nil},
		{"a column that could not be dropped", files("ALTER TABLE teams DROP id", "ALTER TABLE teams ADD id text", "INSERT INTO teams (code) VALUES ('x')"), "refused@1:1", nil},
		{"rows that would have gone", files("MERGE INTO users USING teams ON users.id = 2 WHEN MATCHED THEN DELETE", uniqueMail).waiting(rehearse.File), "refused@1:1", nil},
		{"a plain index is built at once", files("CREATE UNIQUE INDEX ON teams (code)", upsert), "refused@1:1", nil},
		{"an enum grows", files(enum, "CREATE TABLE n (m mood)", "INSERT INTO n VALUES ('sad')", "ALTER TYPE mood ADD VALUE 'sad'", "INSERT INTO n VALUES ('sad')"),
			"refused@1:1 failed@3:1 refused@4:1", nil},
		{"in the block that made the table", files("BEGIN;\nCREATE TABLE n (t int);\nALTER TABLE n ADD FOREIGN KEY (t) REFERENCES teams;\nCOMMIT", "INSERT INTO n VALUES (9)"),
			"refused@1:3 transaction-rule@1:3 failed@2:1", nil},
		{"a table from a prepared statement", files("CREATE TABLE n AS EXECUTE p", "TABLE n"), "refused@1:1", nil},
		{"an extension's function", files("CREATE EXTENSION pgcrypto", "UPDATE users SET mail = gen_salt('bf')", "ALTER TABLE users ALTER mail SET NOT NULL"),
			"refused@1:1 failed@2:1 refused@3:1", says("comes from an extension")},
		{"a role is missed once", files("GRANT SELECT ON users TO app", "ALTER TABLE teams OWNER TO app"), "failed@1:1", says("Create the role")},
		{"TRUNCATE CASCADE", files("TRUNCATE teams CASCADE").on("CREATE TABLE n (t int REFERENCES teams); INSERT INTO n VALUES (1)"), "refused@1:1", nil},
	})
}

func TestEveryRefusalInOneRun(t *testing.T) {
	const addColumn = "ALTER TABLE users ADD w int DEFAULT 1;\n"
	const dump = "--\n-- PostgreSQL database dump\n--\nSET statement_timeout = 0;\nSET row_security = off;\nCREATE TABLE n (a int);\n--\n-- PostgreSQL database dump complete\n--\n"
	runAll(t, []example{
		{"each bad column", files("CREATE TABLE n (a money, b text[], c serial, d text[], e bytea UNIQUE, f text COLLATE \"C\")"),
			strings.TrimSpace(strings.Repeat("refused@1:1 ", 6)), says("column a", "column b", "column c", "column d", "column e", "column f")},
		{"each bad action", files("ALTER TABLE users ALTER age TYPE text, ALTER team TYPE text"), "refused@1:1 refused@1:1", says("column age", "column team")},
		{"the history row too", files("-- +goose Up\n" + addColumn), "refused@1:2 transaction-rule@1:2", nil},
		{"a later statement too", files("BEGIN;\n" + addColumn + "CREATE TABLE n (a int);\nCOMMIT"), "refused@1:2 transaction-rule@1:3", nil},
		{"near miss: alone in its block", files("BEGIN;\n" + addColumn + "COMMIT;\nCREATE TABLE n (a int)"), "refused@1:2", nil},
		{"a dump's settings", files(dump), "", says("passed over")},
		{"a function before its table", files(strings.Replace(dump, "CREATE TABLE n (a int);",
			"SET check_function_bodies = false;\nCREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'TABLE n';\nCREATE TABLE n (a int);\nSELECT f();", 1)).
			allowing(rehearse.NotRerunnable), "refused@1:7", says("Move the function")},
		{"near miss: a tool stops at them", files(dump).by("flyway"), "refused@1:4", says("Remove the SET statements")},
		{"near miss: the user's own", files("SET statement_timeout = 0"), "refused@1:1", nil},
		{"serial", files("CREATE TABLE n (id serial)"), "refused@1:1", says("do not follow the order of the inserts")},
		{"no key to sweep by", files("CREATE TABLE n (a int)", "TRUNCATE n"), "refused@2:1", says("needs a primary key")},
		{"GIN", files("CREATE INDEX ON users USING gin (nick)"), "refused@1:1", says("child table")},
	})
}
