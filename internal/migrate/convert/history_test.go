package convert_test

import (
	"strings"
	"testing"
)

// Each history is followed by statements, and by what PostgreSQL answers after the original.
var histories = map[string][]string{
	"actions run in PostgreSQL's order": {`CREATE TABLE t (id int PRIMARY KEY, s varchar DEFAULT 'none', a int);
		INSERT INTO t VALUES (1, '1', 1);
		ALTER TABLE t ALTER s TYPE integer USING s::integer, ALTER s DROP DEFAULT;
		ALTER TABLE t ADD IF NOT EXISTS a text DEFAULT 'x', DROP a;`,
		"SELECT s + 1, a FROM t", "2|x"},
	"a serial gets another sequence": {`CREATE TABLE t (id serial PRIMARY KEY);
		DROP SEQUENCE IF EXISTS t_id_seq CASCADE;
		CREATE SEQUENCE t_id_seq START 7;
		ALTER TABLE t ALTER id SET DEFAULT nextval('t_id_seq');`,
		"INSERT INTO t DEFAULT VALUES RETURNING id", "7"},
	"a serial may be null": {"CREATE TABLE t (n serial); ALTER TABLE t ALTER n DROP NOT NULL;",
		"INSERT INTO t VALUES (NULL), (DEFAULT) RETURNING n", "\n1"},
	"a serial's sequence outlives its table": {`CREATE TABLE a (id serial); CREATE TABLE b (id int DEFAULT nextval('a_id_seq'));
		INSERT INTO a DEFAULT VALUES; ALTER SEQUENCE a_id_seq OWNED BY b.id; DROP TABLE a;`,
		"INSERT INTO b DEFAULT VALUES RETURNING id", "2"},
	"LIKE shares a sequence and copies NOT NULL": {`CREATE TABLE a (id serial PRIMARY KEY); ALTER TABLE a ADD n int NOT NULL DEFAULT 1;
		CREATE TABLE b (LIKE a INCLUDING DEFAULTS); INSERT INTO a DEFAULT VALUES;`,
		"INSERT INTO b DEFAULT VALUES RETURNING id", "2", "UPDATE b SET n = NULL", "ERROR 23514"},
	"a key is dropped and added around a rename": {`CREATE TABLE a (id int, CONSTRAINT pk_a PRIMARY KEY (id));
		ALTER TABLE a DROP CONSTRAINT pk_a; ALTER TABLE a RENAME TO b; ALTER TABLE b ADD CONSTRAINT pk_b PRIMARY KEY (id);
		ALTER TABLE b DROP CONSTRAINT pk_b; ALTER TABLE b RENAME TO c; ALTER TABLE c ADD PRIMARY KEY (id);`,
		"SELECT conname FROM pg_constraint WHERE contype = 'p' AND conrelid = 'c'::regclass", "c_pkey"},
	"values reach a column that has moved": {`CREATE TABLE t (id int PRIMARY KEY, a int, b text); ALTER TABLE t ALTER a TYPE text;
		INSERT INTO t VALUES (1, 'a', 'b'); INSERT INTO t SELECT 2, 'c';`,
		"SELECT a, b FROM t ORDER BY id", "a|b\nc|"},
	"earlier rows keep their rounding and their room": {`CREATE TABLE t (id int PRIMARY KEY, n numeric(9), at timestamp(0), v text);
		INSERT INTO t VALUES (1, 2.6, '2020-01-01 00:00:00.7', 'abcdef'); UPDATE t SET v = left(v, 3);
		ALTER TABLE t ALTER n TYPE numeric(9,2), ALTER at TYPE timestamp(3), ALTER v TYPE varchar(3);`,
		"SELECT n, at, v FROM t", "3.00|2020-01-01 00:00:01|abc"},
	"objects are followed into other schemas": {`CREATE SCHEMA s; CREATE TYPE k AS ENUM ('a'); CREATE TABLE t (v varchar(2));
		ALTER TYPE k SET SCHEMA s; ALTER TABLE t SET SCHEMA s; ALTER SCHEMA s RENAME TO r;
		ALTER TYPE r.k ADD VALUE 'b'; ALTER TABLE r.t ALTER v TYPE varchar(3);
		CREATE SCHEMA s; CREATE TABLE IF NOT EXISTS s.t (v varchar(2)); ALTER TABLE s.t ALTER v TYPE text;`,
		"SELECT 'b'::r.k", "b", "INSERT INTO r.t VALUES ('abcd')", "ERROR 22001", "INSERT INTO s.t VALUES ('abcd')", "INSERT 0 1"},
	"a table is dropped at its commit": {`CREATE TABLE t (n int);
		BEGIN; CREATE TEMP TABLE ids (n int) ON COMMIT DROP; INSERT INTO ids VALUES (1); COMMIT;
		CREATE TEMP TABLE IF NOT EXISTS ids (n int) ON COMMIT DROP; INSERT INTO ids VALUES (2); INSERT INTO t SELECT n FROM ids;`,
		"SELECT n FROM t", "2", "SELECT FROM ids", "ERROR 42P01"},
	"an enum keeps its order through views and inserts": {`CREATE TYPE e AS ENUM ('low'); CREATE TABLE t (e e); CREATE TABLE hot (e e);
		DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_enum WHERE enumlabel = 'high') THEN ALTER TYPE e ADD VALUE 'high'; END IF; END $$;
		INSERT INTO t VALUES ('low'), ('high'); CREATE VIEW v AS SELECT e AS level FROM t; CREATE VIEW w AS SELECT * FROM v;
		INSERT INTO hot WITH c AS (SELECT level AS k FROM w) SELECT k FROM c WHERE coalesce(k, 'low') > 'low';`,
		"SELECT e FROM hot", "high"},
	"inserts and results follow a widened column": {`CREATE TABLE t (id serial); CREATE TABLE d (day date); INSERT INTO t DEFAULT VALUES;
		INSERT INTO d SELECT date '2020-01-01' + id FROM t;
		CREATE FUNCTION ids() RETURNS SETOF integer LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT id FROM t; END';`,
		"SELECT * FROM d, ids()", "2020-01-02|1"},
	"constraints get PostgreSQL's names": {`CREATE TABLE t (url varchar(3000) UNIQUE, ` + strings.Repeat("c", 60) + ` int);
		ALTER TABLE t ADD CHECK (url <> ''), ADD UNIQUE (` + strings.Repeat("c", 60) + `);
		ALTER TABLE t DROP CONSTRAINT t_url_check, DROP CONSTRAINT t_` + strings.Repeat("c", 57) + `_key;`,
		"INSERT INTO t VALUES ('', 1), ('a', 1)", "INSERT 0 2"},
	"a serial takes a free name": {`CREATE TABLE t (id serial); INSERT INTO t DEFAULT VALUES; ALTER TABLE t RENAME TO old;
		CREATE TABLE t (id serial); ALTER TABLE t ALTER id SET DEFAULT nextval('t_id_seq');`,
		"INSERT INTO t DEFAULT VALUES RETURNING id, nextval('t_id_seq1')", "2|1"},
	"a new type keeps the sequence": {"CREATE TABLE t (k int PRIMARY KEY, n serial); INSERT INTO t VALUES (1); ALTER TABLE t ALTER n TYPE numeric(9,1);",
		"INSERT INTO t VALUES (2) RETURNING n", "2.0"},
	"an upsert compares an enum": {`CREATE TYPE e AS ENUM ('z', 'a'); CREATE TABLE t (id int PRIMARY KEY, e e); INSERT INTO t VALUES (1, 'z');
		INSERT INTO t VALUES (1, 'a') ON CONFLICT (id) DO UPDATE SET e = excluded.e WHERE t.e < excluded.e;`,
		"SELECT e FROM t", "a"},
	"guards are repeated": {"CREATE TABLE t (v int);" + strings.Repeat(`
		DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_constraint WHERE conname = 'u') THEN ALTER TABLE t ADD CONSTRAINT u UNIQUE (v); END IF; END $$;
		DO $$ BEGIN CREATE TYPE k AS ENUM ('a'); EXCEPTION WHEN duplicate_object THEN null; END $$;`, 2) + "ALTER TYPE k ADD VALUE 'b';",
		"SELECT 'b'::k", "b", "INSERT INTO t VALUES (1), (1)", "ERROR 23505"},
	"a guard has a second condition": {`CREATE TABLE t (v int);
		DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_constraint WHERE conname = 'u') AND EXISTS (SELECT FROM pg_class WHERE relname = 'old')
		THEN ALTER TABLE t ADD CONSTRAINT u UNIQUE (v); END IF; END $$;`,
		"INSERT INTO t VALUES (1), (1)", "INSERT 0 2"},
	"a transaction is rolled back": {"CREATE TABLE t (v varchar(1)); BEGIN; ALTER TABLE t ALTER v TYPE text; ROLLBACK;",
		"INSERT INTO t VALUES ('ab')", "ERROR 22001"},
	"an identity follows SET NOT NULL": {"CREATE TABLE t (n int); ALTER TABLE t ALTER n SET NOT NULL, ALTER n ADD GENERATED ALWAYS AS IDENTITY;",
		"INSERT INTO t DEFAULT VALUES RETURNING n", "1"},
	"a view comes to show a serial": {`CREATE TABLE t (id serial); INSERT INTO t DEFAULT VALUES;
		CREATE VIEW v AS SELECT 0 AS id; CREATE OR REPLACE VIEW v AS SELECT id FROM t;`,
		"SELECT * FROM v", "1"},
	"a constraint has the name of a check for NOT NULL": {`CREATE TABLE t (a int, b int); ALTER TABLE t ALTER a SET NOT NULL, ALTER b SET NOT NULL;
		ALTER TABLE t DROP CONSTRAINT IF EXISTS a_not_null, ADD CONSTRAINT b_not_null CHECK (b > 0); ALTER TABLE t ALTER b DROP NOT NULL;`,
		"INSERT INTO t VALUES (NULL, 1)", "ERROR 23514", "INSERT INTO t VALUES (1, 0)", "ERROR 23514", "INSERT INTO t VALUES (1)", "INSERT 0 1"},
	"guarded blocks are followed like plain statements": {"CREATE TABLE done (name text PRIMARY KEY);" + guardedBy("first",
		"CREATE TABLE a (id integer GENERATED BY DEFAULT AS IDENTITY, v varchar(1), CONSTRAINT pk_a PRIMARY KEY (id))",
		"CREATE TABLE b (a integer REFERENCES a, later integer, n integer)",
		"INSERT INTO done VALUES ('first')") + guardedBy("first", "ALTER TABLE b ALTER n TYPE bigint", "DROP TABLE a") + guardedBy("second",
		"ALTER TABLE a DROP CONSTRAINT pk_a", "ALTER TABLE a RENAME TO c", "ALTER TABLE c ADD CONSTRAINT pk_c PRIMARY KEY (id)",
		"ALTER TABLE c ALTER v TYPE text", "ALTER TABLE b ADD FOREIGN KEY (later) REFERENCES c"),
		"INSERT INTO c VALUES (3000000000, 'long')", "INSERT 0 1", "INSERT INTO b VALUES (3000000000, 3000000000)", "INSERT 0 1",
		"UPDATE b SET n = 3000000000", "ERROR 22003"},
	"blocks define and write in one transaction": {`CREATE TABLE t (n int);
		BEGIN; DO $$ BEGIN ALTER TABLE t ADD m int; END $$; DO $$ BEGIN INSERT INTO t VALUES (1, 2); END $$; COMMIT;`,
		"SELECT * FROM t", "1|2"},
	"a key of char becomes text": {`CREATE TABLE a (id char(4) PRIMARY KEY); CREATE TABLE b (a char(4) REFERENCES a);
		CREATE TABLE c (v char(4)); INSERT INTO c VALUES ('x ');
		ALTER TABLE a ALTER id TYPE varchar(5); ALTER TABLE b ALTER a TYPE text; ALTER TABLE c ALTER v TYPE text;`,
		"INSERT INTO a VALUES ('abcde'), ('x') RETURNING id", "abcde\nx", "SELECT v FROM c", "x"},
	"a unique constraint stays beside the same primary key": {`CREATE TABLE t (id int UNIQUE, n int UNIQUE); ALTER TABLE t ADD PRIMARY KEY (id);`,
		"SELECT conname FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1", "t_id_key\nt_n_key\nt_pkey"},
	"a dump has the same key three times": {`SET xmloption = content; CREATE TABLE t (id int NOT NULL);
		ALTER TABLE t ADD CONSTRAINT a UNIQUE (id); ALTER TABLE t ADD CONSTRAINT b PRIMARY KEY (id); ALTER TABLE t ADD CONSTRAINT c UNIQUE (id);`,
		"SELECT conname, contype FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1", "a|u\nb|p\nc|u"},
	"a narrow identity starts over where it did": {`CREATE TABLE t (a smallint GENERATED ALWAYS AS IDENTITY (START 32767 CYCLE), b smallint NOT NULL);
		ALTER TABLE t ALTER b ADD GENERATED ALWAYS AS IDENTITY (START 32767 CYCLE CACHE 1);`,
		"INSERT INTO t VALUES (DEFAULT), (DEFAULT) RETURNING *", "32767|32767\n1|1"},
	"a dump's serial starts over where it did": {`SET xmloption = content; CREATE TABLE t (a smallint NOT NULL);
		CREATE SEQUENCE public.s AS smallint START 32767 NO MAXVALUE CACHE 1 CYCLE; ALTER SEQUENCE s OWNED BY t.a; ALTER TABLE t ALTER a SET DEFAULT nextval('s');`,
		"INSERT INTO t VALUES (DEFAULT), (DEFAULT) RETURNING a", "32767\n1"},
	"a block compares an enum": {`CREATE TYPE e AS ENUM ('z', 'a'); CREATE TABLE t (e e); INSERT INTO t VALUES ('z'), ('a');
		DO $$ BEGIN DELETE FROM t WHERE e > 'z'; END $$;`,
		"SELECT e FROM t", "z"},
	"an identity gets a cache": {"CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY); ALTER TABLE t ALTER id SET CACHE 10 SET INCREMENT 2;",
		"INSERT INTO t VALUES (DEFAULT), (DEFAULT) RETURNING id", "1\n3"},
}

// guardedBy writes statements as EF Core's idempotent scripts do.
func guardedBy(migration string, statements ...string) (script string) {
	for _, s := range statements {
		script += "\nDO $$ BEGIN IF NOT EXISTS (SELECT FROM done WHERE name = '" + migration + "') THEN " + s + "; END IF; END $$;"
	}
	return script
}

func TestAChangeIsReportedAtItsStatement(t *testing.T) {
	const tables = "CREATE TABLE t (id serial, n int, big bigserial, i bigint NOT NULL); ALTER TABLE t ADD late serial; CREATE SEQUENCE s; " +
		"CREATE EXTENSION pgcrypto; CREATE FUNCTION g(numeric) RETURNS int RETURN 2;\n"
	for statement, message := range map[string]string{
		"CREATE VIEW v AS SELECT sum(id) / 2 FROM t":                                           "The sum of",
		"CREATE VIEW v AS SELECT sum(k) FROM (SELECT coalesce(late, 0) * 2 AS k FROM t) q":     "The sum of",
		"ALTER TABLE t RENAME id TO k; INSERT INTO t (i) SELECT sum(k) / 2 FROM t GROUP BY n":  "The sum of",
		"CREATE FUNCTION f() RETURNS numeric LANGUAGE sql AS 'SELECT sum(id) / 2 FROM t'":      "The sum of",
		"DO $$ DECLARE v text; BEGIN v := (SELECT sum(id) / 2 FROM t); END $$":                 "The sum of",
		"CREATE VIEW v AS SELECT id << 31 AS bits FROM t":                                      "within 64 bits",
		"CREATE FUNCTION g(int) RETURNS int RETURN 1; CREATE VIEW v AS SELECT g(id) FROM t":    "another form of g",
		"CREATE VIEW v AS SELECT g(id), abs(id), n << 31 AS bits FROM t":                       "",
		"BEGIN; SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; DELETE FROM t; COMMIT":           "REPEATABLE READ",
		"CREATE VIEW v AS SELECT sum(id)::bigint / 2 AS a, sum(n) + sum(big) AS b FROM t":      "",
		"CREATE VIEW v AS SELECT sum(CASE WHEN id > 1 THEN 1 END) / count(id) AS share FROM t": "",

		"CREATE FUNCTION f() RETURNS bytea LANGUAGE plpgsql AS 'BEGIN RETURN gen_random_bytes(8); END'":         "left out: gen_random_bytes",
		"CREATE FUNCTION f() RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN md5(gen_random_uuid()::text); END'": "",

		"CREATE SEQUENCE c CACHE 20":                                            "cache becomes 1",
		"ALTER SEQUENCE s CACHE 20":                                             "cache becomes 1",
		"CREATE TABLE u (id bigint GENERATED ALWAYS AS IDENTITY (CACHE 20))":    "cache becomes 1",
		"ALTER TABLE t ALTER i ADD GENERATED ALWAYS AS IDENTITY (CACHE 20)":     "cache becomes 1",
		"ALTER TABLE t ADD j bigint GENERATED BY DEFAULT AS IDENTITY (CACHE 2)": "cache becomes 1",
		"CREATE SEQUENCE c; CREATE SEQUENCE d CACHE 65536":                      "",
	} {
		var found string
		for _, f := range convertFolder(t, files{"1.sql": tables + statement}.write(t)).mustPass(t).Findings {
			if f.Line == 2 {
				found += f.Message
			}
		}
		if !strings.Contains(found, message) || message == "" && found != "" {
			t.Errorf("%s gives %q, want %q", statement, found, message)
		}
	}
}

func TestTheDropOfAnIndexThatIsLeftOutStillApplies(t *testing.T) {
	r := converted(t, files{"1.sql": "CREATE TABLE t (doc jsonb); CREATE INDEX ON t USING gin (doc);", "2.sql": "DROP INDEX t_doc_idx;"})
	if r.Summary.Manual != 1 {
		t.Error(r)
	}
	expect(t, r.load(t), "SELECT count(*) FROM t", "0")
}

func TestARenameCanBeRunAgain(t *testing.T) {
	r := converted(t, files{
		"1.sql": "CREATE TABLE a (n int); CREATE TABLE c (n int);",
		"2.sql": "ALTER TABLE a RENAME TO b; CREATE INDEX i ON b (n);",
		"3.sql": "DROP TABLE b; ALTER TABLE c RENAME TO b; CREATE INDEX i ON b (n);",
	}).mustPass(t)
	if !strings.Contains(r.files["2.sql"], "ALTER TABLE IF EXISTS a RENAME") || !strings.Contains(r.files["3.sql"], "ALTER TABLE c RENAME") {
		t.Error(r)
	}
}

func TestHistoriesKeepTheirMeaning(t *testing.T) {
	for name, history := range histories {
		t.Run(name, func(t *testing.T) {
			expect(t, converted(t, files{"1.sql": history[0]}).mustPass(t).load(t), history[1:]...)
		})
	}
}

func TestWhatCannotKeepItsMeaningIsReported(t *testing.T) {
	const table = "CREATE TYPE e AS ENUM ('b', 'a'); CREATE TABLE t (id int PRIMARY KEY, a int, b text, e e); INSERT INTO t VALUES (1);\n"
	for statements, message := range map[string]string{
		"DO $$ BEGIN PERFORM FROM pg_type WHERE typname = 'e' AND typtype = 'e'; END $$;":                          "asks the catalogs",
		"ALTER TABLE t DROP CONSTRAINT t_pkey; INSERT INTO t VALUES (2); ALTER TABLE t ADD PRIMARY KEY (id);":      "primary key cannot change",
		"ALTER TABLE t ALTER a TYPE text, ALTER b TYPE int USING a;":                                               "USING reads a column",
		"ALTER TABLE t ALTER a TYPE text; INSERT INTO t SELECT * FROM t;":                                          "in another order",
		"ALTER TABLE t ALTER a TYPE text; COPY t FROM stdin;\n1\t2\t\\N\t\\N\n\\.\n":                               "order of the columns",
		"CREATE TABLE u (n int); INSERT INTO u VALUES (1); UPDATE u SET n = 2; ALTER TABLE u ADD PRIMARY KEY (n);": "belongs in CREATE TABLE",
		"DO $$ BEGIN PERFORM FROM t WHERE e > 'b'; END $$;":                                                        "may order the values",
		"CREATE VIEW v AS SELECT e FROM t ORDER BY 1;":                                                             "orders the values",
		"BEGIN; CREATE TEMP TABLE u (n int) ON COMMIT DELETE ROWS; COMMIT;":                                        "before each COMMIT",
	} {
		if r := converted(t, files{"1.sql": table + statements}); !strings.Contains(r.String(), message) {
			t.Errorf("%s does not give %q, but\n%s", statements, message, r)
		}
	}
}

func TestTemporaryTableLeavesItsNamesakeAlone(t *testing.T) {
	r := converted(t, files{"1.sql": `CREATE TABLE t (n int); INSERT INTO t VALUES (1);
		BEGIN; CREATE TEMP TABLE IF NOT EXISTS t (n int) ON COMMIT DROP; COMMIT;`})
	if r.Summary.Manual != 1 {
		t.Error(r)
	}
	expect(t, r.load(t), "SELECT n FROM t", "1")
}
