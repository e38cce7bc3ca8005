package convert_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/convert"
)

func (r result) mustHave(t *testing.T, name, text string) {
	t.Helper()
	if r.files[name] != text {
		t.Errorf("%s is\n%s\nwant\n%s", name, r.files[name], text)
	}
}

func TestLayoutAndCommentsStay(t *testing.T) {
	r := converted(t, files{"1.sql": `-- The people.
create unlogged table "users" (
    id     uuid primary key,  -- from the client
    mail   Character Varying(80) COLLATE "C" NOT NULL,
    joined timestamptz default (now())
) with (fillfactor = 70);
SET lock_timeout = '1s';
insert  into users (id, mail) values (gen_random_uuid(), 'a;b'); -- a seed
create index on "users" using btree (mail);
`}).mustPass(t)
	r.mustHave(t, "1.sql", `-- The people.
create table IF NOT EXISTS "users" (
    id     uuid primary key,  -- from the client
    mail varchar(80) NOT NULL,
    joined timestamptz default (now())
);
insert  into users (id, mail) values (gen_random_uuid(), 'a;b'); -- a seed
create index ASYNC IF NOT EXISTS users_mail_idx on "users" (mail);
`)
	if s := r.Summary; s.Statements != 4 || s.Exact != 3 || s.Changed != 0 {
		t.Errorf("the summary is %+v", s)
	}
}

func TestWhatDSQLTakesIsCopied(t *testing.T) {
	input := files{
		"1.sql":     "create table a (id bigint generated always as identity (cache 1) primary key)\r\n;\r\ncreate table b (a int references a)",
		"README.md": "serial",
	}
	if r := converted(t, input).mustPass(t); !maps.Equal(r.files, input) {
		t.Error(r)
	}
}

func TestLaterStatementsShapeDefinitions(t *testing.T) {
	r := converted(t, files{
		"1.sql": `CREATE TYPE mood AS ENUM ('ok');
			CREATE TABLE a (id serial, m mood, name varchar(2) UNIQUE, price numeric, flag bool NOT NULL DEFAULT true);
			CREATE INDEX by_flag ON a (flag);
			INSERT INTO a (m, price) VALUES ('ok', 0.00000000000000000000012);`,
		"2.sql": `ALTER TABLE a ADD PRIMARY KEY (id);
			ALTER TABLE a RENAME TO parents;
			CREATE TABLE b (id int PRIMARY KEY);
			DO $$ BEGIN ALTER TABLE b ADD FOREIGN KEY (id) REFERENCES parents; EXCEPTION WHEN duplicate_object THEN null; END $$;
			CREATE TABLE c (b smallint REFERENCES b);
			CREATE FUNCTION twice("The n" int) RETURNS int LANGUAGE sql RETURN 2 * "The n";
			ALTER TABLE c ADD n int DEFAULT twice("The n" => 4);
			ALTER TYPE mood ADD VALUE 'sad';
			ALTER TABLE parents ALTER name TYPE text, ALTER flag TYPE text USING CASE WHEN flag THEN 'yes' END;`,
	}).mustPass(t)
	expect(t, r.load(t),
		"SELECT id, trim_scale(price), flag FROM parents", "1|0.00000000000000000000012|yes",
		"INSERT INTO parents (m, name) VALUES ('sad', 'longer') RETURNING id, flag", "2|true",
		"INSERT INTO parents (id) VALUES (2)", "ERROR 23505",
		"INSERT INTO parents (m) VALUES ('odd')", "ERROR 23514",
		"INSERT INTO parents (flag) VALUES (NULL)", "ERROR 23514",
		"INSERT INTO c DEFAULT VALUES RETURNING n", "8",
		"INSERT INTO b VALUES (3000000000)", "ERROR 23503",
		"SELECT data_type FROM information_schema.columns WHERE table_name = 'c' ORDER BY column_name", "bigint\ninteger",
		"SELECT indisvalid FROM pg_index WHERE indexrelid = 'by_flag'::regclass", "t")
}

func TestEnumsCompareInTheOrderOfTheirLabels(t *testing.T) {
	r := converted(t, files{"1.sql": `CREATE TYPE urgency AS ENUM ('low', 'high');
		ALTER TYPE urgency ADD VALUE 'medium' BEFORE 'high';
		CREATE TABLE t (id int PRIMARY KEY, u urgency, lowest urgency CHECK (lowest <= u), k int);
		CREATE UNIQUE INDEX one ON t (k) WHERE u >= 'medium';
		CREATE VIEW urgent AS SELECT id FROM t WHERE 'low'::urgency < u AND u NOT BETWEEN 'low' AND 'medium';
		CREATE TABLE other (u int, n int); CREATE VIEW both_tables AS SELECT FROM t, other o WHERE o.u > n; CREATE DOMAIN hot AS urgency CHECK (VALUE > 'low');
		CREATE VIEW sorted AS SELECT id FROM t ORDER BY u;
		CREATE FUNCTION worst() RETURNS text LANGUAGE sql AS 'SELECT max(u)::text FROM t';`,
	}).mustPass(t)
	expect(t, r.load(t),
		"INSERT INTO t VALUES (1, 'high', 'low', 1), (2, 'low', 'low', 1), (3, 'medium', NULL, 2)", "INSERT 0 3",
		"INSERT INTO t VALUES (4, 'low', 'high')", "ERROR 23514",
		"INSERT INTO t VALUES (4, 'high', NULL, 2)", "ERROR 23505",
		"SELECT * FROM urgent", "1", "SELECT 'high'::hot", "high")
	if last := r.Findings[len(r.Findings)-2:]; last[0].Line != 7 || last[1].Line != 8 || r.Summary.Changed != 4 {
		t.Error(r)
	}
}

func TestBodyThatCannotRunIsForAHuman(t *testing.T) {
	r := converted(t, files{"1.sql": `CREATE TABLE t (id int PRIMARY KEY);
		CREATE FUNCTION fine() RETURNS int LANGUAGE plpgsql AS $$ DECLARE n int; BEGIN UPDATE t SET id = 1 RETURNING id INTO n; RETURN n; END $$;
		CREATE PROCEDURE empty() LANGUAGE plpgsql AS $$ BEGIN IF true THEN TRUNCATE t; END IF; END $$;`,
	})
	if len(r.Findings) != 1 || r.Findings[0].Line != 3 || r.Passed() {
		t.Error(r)
	}
}

func TestEveryKindOfStatementInABodyIsJudged(t *testing.T) {
	r := converted(t, files{"1.sql": `CREATE TABLE t (id int PRIMARY KEY);
		CREATE FUNCTION fine(q text) RETURNS SETOF int LANGUAGE plpgsql AS $$
			DECLARE lock int; BEGIN SELECT id INTO lock FROM t; lock := 1; RETURN QUERY EXECUTE q; END $$;
		CREATE PROCEDURE granted() LANGUAGE plpgsql AS $$ BEGIN GRANT TRUNCATE ON t TO PUBLIC; END $$;
		CREATE PROCEDURE executed() LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'TRUNCATE t'; END $$;`,
	})
	if len(r.Findings) != 2 || r.Findings[0].Line != 4 || r.Findings[1].Line != 5 {
		t.Error(r)
	}
}

func TestWhatReadsAWidenedColumnFollowsIt(t *testing.T) {
	r := converted(t, files{
		"1_a.up.sql": `CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE LANGUAGE sql RETURN 2 * n;
			CREATE TABLE u (id serial PRIMARY KEY CHECK (twice(id) < 4), name text);
			CREATE FUNCTION repeated(int, times int) RETURNS text LANGUAGE sql AS 'SELECT repeat(name, times) FROM u WHERE u.id = $1';
			COMMENT ON FUNCTION repeated(integer, integer) IS 'a name';
			CREATE FUNCTION everyone() RETURNS TABLE (id int, name text) LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT * FROM u; END';
			CREATE FUNCTION renamed() RETURNS TABLE (id int, n int) LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT 7, u.id FROM u; END';
			CREATE VIEW days AS SELECT date '2020-01-01' + id AS day, id::bool FROM u;`,
		"1_a.down.sql": "DROP FUNCTION repeated(int, int);",
	}).mustPass(t)
	expect(t, r.load(t),
		"INSERT INTO u (name) VALUES ('a') RETURNING id", "1", "INSERT INTO u (name) VALUES ('b')", "ERROR 23514",
		"SELECT repeated(id, 2) FROM u", "aa", "SELECT * FROM everyone()", "1|a",
		"SELECT * FROM renamed()", "7|1", "SELECT * FROM days", "2020-01-02|t")
	r.mustHave(t, "1_a.down.sql", "DROP FUNCTION repeated(bigint, int);")
}

func TestDefaultsAndSequencesKeepTheirValues(t *testing.T) {
	r := converted(t, files{"1.sql": `CREATE TABLE t (id int PRIMARY KEY);
		INSERT INTO t VALUES (1);
		ALTER TABLE t ADD n int GENERATED BY DEFAULT AS IDENTITY (START 100 INCREMENT 10),
			ADD a text DEFAULT NULL::text, ADD b text DEFAULT nullif('a', 'a'), ADD c text DEFAULT upper('c');
		CREATE SEQUENCE ring AS smallint START 32767 NO MAXVALUE CYCLE;`,
	}).mustPass(t)
	expect(t, r.load(t), "SELECT * FROM t", "1|100|||C", "INSERT INTO t VALUES (2) RETURNING n", "110", "SELECT nextval('ring'), nextval('ring')", "32767|1")
}

func TestBlocksOfPlainStatementsAreUnfolded(t *testing.T) {
	r := converted(t, files{"1.sql": `DO $$ BEGIN
		CREATE TABLE t (id serial PRIMARY KEY, price numeric, name text);
		IF to_regclass('t') IS NULL THEN
			DROP TABLE t;
		ELSIF NOT EXISTS (SELECT FROM pg_constraint WHERE conname = 'one') THEN
			RAISE NOTICE 'adding';
			ALTER TABLE t ADD CONSTRAINT one UNIQUE (name);
			IF true THEN ALTER TABLE t ADD note text DEFAULT 'it''s'; END IF;
		ELSE
			NULL;
		END IF;
	END $$;`}).mustPass(t)
	expect(t, r.load(t),
		"INSERT INTO t (price, name) VALUES (0.12345678, 'a') RETURNING id, trim_scale(price), note", "1|0.12345678|it's",
		"INSERT INTO t (name) VALUES ('a')", "ERROR 23505")
}

func TestOtherBlocksAreForAHuman(t *testing.T) {
	r := converted(t, files{"1.sql": `CREATE TABLE t (id int PRIMARY KEY);
		DO $$ DECLARE n int; BEGIN ALTER TABLE t ADD CONSTRAINT one UNIQUE (id); END $$;
		ALTER TABLE t DROP CONSTRAINT one;
		DO $$ BEGIN ALTER TABLE t ADD price numeric; END $$;`,
	})
	if r.Summary.Manual != 2 {
		t.Error(r)
	}
	expect(t, r.load(t), "INSERT INTO t VALUES (1, 0.12345678) RETURNING trim_scale(price)", "0.12345678")
}

func TestDumpLosesTheTwinsOfItsIndexes(t *testing.T) {
	r := converted(t, files{"dump.sql": `SET xmloption = content;
		CREATE TABLE t (a text, b text, c text);
		ALTER TABLE t ADD UNIQUE (a);
		CREATE INDEX a_like ON t (a text_pattern_ops);
		CREATE INDEX b_like ON t (b text_pattern_ops);
		CREATE INDEX b ON t (b);
		CREATE INDEX c_like ON t (c text_pattern_ops);`,
	}).mustPass(t)
	expect(t, r.load(t), "SELECT indexname FROM pg_indexes WHERE tablename = 't' ORDER BY 1", "b\nc_like\nt_a_key")
}

func TestLongColumnsKeepTheirLengths(t *testing.T) {
	r := converted(t, files{"1.sql": `CREATE TABLE t (id uuid, k varchar(2000), short varchar(2) UNIQUE, url varchar(2048), body varchar(70000), UNIQUE (id, k));
		CREATE UNIQUE INDEX ON t (url);
		ALTER TABLE t ADD link varchar(3000), ADD UNIQUE (link);`,
	}).mustPass(t)
	expect(t, r.load(t),
		"INSERT INTO t (short) VALUES ('abc')", "ERROR 22001",
		"INSERT INTO t (body) VALUES (repeat('a', 70000))", "INSERT 0 1",
		"INSERT INTO t (body) VALUES (repeat('a', 70001))", "ERROR 23514",
		"INSERT INTO t (url) VALUES ('a'), ('a')", "ERROR 23505",
		"INSERT INTO t (link) VALUES ('a'), ('a')", "ERROR 23505")
}

func TestWritesUnderADeferredKeyStayTogether(t *testing.T) {
	r := converted(t, files{"1.sql": `BEGIN;
		CREATE TABLE t (id int PRIMARY KEY, other int REFERENCES t DEFERRABLE INITIALLY DEFERRED);
		INSERT INTO t VALUES (1, 2);
		INSERT INTO t VALUES (2, 1);
		COMMIT;`,
		"2.sql": "UPDATE t SET other = 3 WHERE id = 1; INSERT INTO t VALUES (3)",
	}).mustPass(t)
	expect(t, r.load(t), "SELECT * FROM t ORDER BY 1", "1|3\n2|1\n3|")
}

func TestGuardsAndRoles(t *testing.T) {
	const guarded = `
		DO $$ BEGIN IF NOT EXISTS (SELECT 1 FROM pg_type WHERE typname = 'mood') THEN CREATE TYPE mood AS ENUM ('ok'); END IF; END $$;
		CREATE TABLE IF NOT EXISTS app.t (id int PRIMARY KEY);
		DO $$ BEGIN ALTER TABLE app.t ADD m mood DEFAULT 'ok'; EXCEPTION WHEN duplicate_column THEN NULL; END; $$;
		DO $$ BEGIN ALTER TABLE app.t ADD CONSTRAINT positive CHECK (id > 0); EXCEPTION WHEN duplicate_object THEN NULL; END $$;`
	r := converted(t, files{
		"1.sql": "CREATE SCHEMA app AUTHORIZATION owner; CREATE ROLE bob LOGIN PASSWORD 'secret';" + guarded,
		"2.sql": guarded + "ALTER TABLE app.t ADD n serial;",
	}).mustPass(t)
	if strings.Contains(r.String(), "secret") {
		t.Error(r)
	}
	expect(t, r.load(t), "INSERT INTO app.t VALUES (1) RETURNING m, n", "ok|1", "INSERT INTO app.t VALUES (0)", "ERROR 23514")
}

// This is how Prisma takes a label out of an enum, and replaces a unique index.
func TestEnumAndKeyAreReplaced(t *testing.T) {
	r := converted(t, files{
		"1.sql": `CREATE TYPE "Role" AS ENUM ('A', 'B');
			CREATE TABLE u (id serial PRIMARY KEY, n int, role "Role" NOT NULL DEFAULT 'A');
			CREATE UNIQUE INDEX one ON u (role);
			INSERT INTO u DEFAULT VALUES;`,
		"2.sql": `BEGIN;
			CREATE TYPE "Role_new" AS ENUM ('A', 'C');
			ALTER TABLE u ALTER role DROP DEFAULT;
			ALTER TABLE u ALTER role TYPE "Role_new" USING (role::text::"Role_new");
			ALTER TYPE "Role" RENAME TO "Role_old";
			ALTER TYPE "Role_new" RENAME TO "Role";
			DROP TYPE "Role_old";
			COMMIT;`,
		"2a.sql": "ALTER TABLE u DROP CONSTRAINT u_pkey, ALTER id SET DATA TYPE bigint, ADD CONSTRAINT u_pkey PRIMARY KEY (id);",
		"3.sql":  "DROP INDEX one; CREATE UNIQUE INDEX two ON u (role, n); ALTER TABLE u ALTER id DROP DEFAULT; DROP SEQUENCE u_id_seq;",
	}).mustPass(t)
	expect(t, r.load(t),
		"SELECT role FROM u", "A", "UPDATE u SET role = 'B'", "ERROR 23514", "UPDATE u SET role = NULL", "ERROR 23514",
		"INSERT INTO u (role) VALUES ('C')", "ERROR 23502")
}

func TestWhatNeedsAHumanIsReportedAndQuoted(t *testing.T) {
	statements := []string{
		"CREATE TABLE posts (id int PRIMARY KEY, tags text[], doc jsonb);",
		"CREATE INDEX by_doc ON posts USING gin (doc);",
		"CREATE TRIGGER touch BEFORE UPDATE ON posts EXECUTE FUNCTION touch();",
		"CREATE TABLE logs (at date) PARTITION BY RANGE (at);",
		"CREATE TABLE logs_1 PARTITION OF logs DEFAULT;",
		"CREATE TABLE blobs (hash bytea PRIMARY KEY);",
		"DO $$ BEGIN PERFORM 1; EXCEPTION WHEN others THEN RAISE NOTICE '+goose Down'; END $$;",
		"CREATE VIEW tags AS SELECT unnest(tags) FROM posts;",
	}
	r := converted(t, files{"1.sql": strings.Join(statements, "\n") + "\nDROP INDEX by_doc;\nALTER TABLE posts DISABLE TRIGGER touch;\n" +
		"ALTER TRIGGER touch ON posts RENAME TO t;\nDROP TRIGGER t ON posts;\n"})
	var lines []int
	for _, f := range r.Findings {
		if f.Code == convert.Manual && f.Hint != "" {
			lines = append(lines, f.Line)
		}
	}
	if !slices.Equal(lines, []int{1, 2, 3, 4, 5, 6, 7, 8}) || r.Summary.Manual != len(lines) {
		t.Error(r)
	}
	for _, statement := range statements[:6] {
		if !strings.Contains(r.files["1.sql"], "-- | "+statement) {
			t.Errorf("the output does not quote %s", statement)
		}
	}
	expect(t, r.load(t), "SELECT count(*) FROM posts, logs, blobs", "0")
}

func TestMistakeStaysAndIsReported(t *testing.T) {
	const text = "ALTER TABLE absent ADD n int;\nCREAT TABLE t ();\n"
	r := converted(t, files{"1.sql": text})
	r.mustHave(t, "1.sql", text)
	if r.Summary.Manual != 2 {
		t.Error(r)
	}
	if twice := converted(t, files{"1.sql": "CREATE TABLE t (id serial); CREATE TABLE t (n int);"}); twice.Passed() {
		t.Error(twice)
	}
}

func TestRowsComeInTransactionsThatFit(t *testing.T) {
	var copied, quoted, values []string
	for i := range 3001 {
		copied, quoted = append(copied, fmt.Sprintf("%d\ta\\nb\n", i)), append(quoted, fmt.Sprintf("%d,\"a\nb\"\n", -i-1))
		values = append(values, fmt.Sprintf("(%d, ('),('))", 5000+i))
	}
	r := converted(t, files{"1.sql": "CREATE TABLE t (id int PRIMARY KEY, v text);\n" +
		"COPY t FROM stdin;\n" + strings.Join(copied, "") + "\\.\n" +
		"COPY t FROM stdin (FORMAT csv, HEADER);\nid,v\n" + strings.Join(quoted, "") + "\\.\n" +
		"INSERT INTO t VALUES " + strings.Join(values, ",") + " ON CONFLICT (id) DO NOTHING;\n" +
		"DELETE FROM t WHERE id > 2999;\n",
	}).mustPass(t)
	expect(t, r.load(t), "SELECT count(*), min(id), max(id), min(v), max(v) FROM t", "6001|-3001|2999|a\nb|a\nb")
}

func TestDump(t *testing.T) {
	r := converted(t, files{"dump.sql": `--
-- PostgreSQL database dump
--
SET check_function_bodies = false;
SELECT pg_catalog.set_config('search_path', '', false);
CREATE OR REPLACE VIEW public.leads AS SELECT NULL::integer AS id, NULL::integer AS lead;
ALTER TABLE ONLY public.people DROP CONSTRAINT in_team;
DROP TABLE public.teams;
CREATE FUNCTION public.total() RETURNS bigint LANGUAGE sql AS $$ SELECT count(*) FROM public.teams $$;
CREATE FUNCTION public.ticket() RETURNS bigint LANGUAGE sql AS $$ SELECT nextval('tickets') $$;
CREATE SEQUENCE public.tickets CACHE 1;
CREATE TABLE public.people (id integer NOT NULL, team integer, boss integer);
ALTER TABLE public.people OWNER TO postgres;
CREATE SEQUENCE public.people_id_seq AS integer START WITH 1 INCREMENT BY 1 NO MINVALUE NO MAXVALUE CACHE 1;
ALTER SEQUENCE public.people_id_seq OWNED BY public.people.id;
CREATE TABLE public.teams (id integer NOT NULL, lead integer);
CREATE VIEW public.leads AS SELECT NULL::integer AS id, NULL::integer AS lead;
ALTER TABLE ONLY public.people ALTER COLUMN id SET DEFAULT nextval('public.people_id_seq'::regclass);
COPY public.people (id, team, boss) FROM stdin;
1	7	2
2	7	\N
\.
COPY public.teams (id, lead) FROM stdin;
7	2
\.
SELECT pg_catalog.setval('public.people_id_seq', 2, true);
ALTER TABLE ONLY public.people ADD CONSTRAINT people_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.teams ADD CONSTRAINT teams_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.people ADD CONSTRAINT in_team FOREIGN KEY (team) REFERENCES public.teams(id);
ALTER TABLE ONLY public.people ADD CONSTRAINT under FOREIGN KEY (boss) REFERENCES public.people(id);
ALTER TABLE ONLY public.teams ADD CONSTRAINT led FOREIGN KEY (lead) REFERENCES public.people(id);
CREATE OR REPLACE VIEW public.leads AS SELECT id, lead FROM public.teams GROUP BY id;
GRANT SELECT, TRUNCATE ON public.teams TO reader;
-- PostgreSQL database dump complete
`, "later.sql": "ALTER TABLE teams ADD name text;"}).mustPass(t)
	expect(t, r.load(t),
		"INSERT INTO people (team) VALUES (7) RETURNING id, pg_typeof(boss), total()", "3|bigint|1",
		"SELECT conname FROM pg_constraint WHERE contype = 'f' AND convalidated ORDER BY 1", "in_team\nled\nunder",
		"SELECT * FROM leads", "7|2",
		"SELECT has_table_privilege('reader', 'teams', 'SELECT')", "t")
}

func TestGoose(t *testing.T) {
	r := converted(t, files{
		"1_a.sql": `-- +goose Up
-- +goose StatementBegin
CREATE TABLE t (id int PRIMARY KEY); CREATE INDEX i ON t (id);
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$ SELECT 1;
$$;
-- +goose StatementEnd

-- +goose Down
DROP FUNCTION f; DROP TABLE t;
`,
		"2_b.sql": "-- +goose Up\nALTER TABLE t ADD CONSTRAINT one UNIQUE (id);\n-- +goose Down\nALTER TABLE t DROP CONSTRAINT one;\n",
		"3_c.sql": "-- +goose Up\nINSERT INTO t VALUES (1);\nINSERT INTO t VALUES (2);\n",
	}).mustPass(t)
	r.mustHave(t, "1_a.sql", `-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS t (id int PRIMARY KEY);
CREATE INDEX ASYNC IF NOT EXISTS i ON t (id);
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION f() RETURNS int LANGUAGE sql AS $$ SELECT 1;
$$;
-- +goose StatementEnd

-- +goose Down
DROP FUNCTION IF EXISTS f;
DROP TABLE IF EXISTS t;
`)
	if r.Tool != "goose" || !strings.HasSuffix(r.files["2_b.sql"], "DROP INDEX IF EXISTS one;\n") || strings.Contains(r.files["3_c.sql"], "NO TRANSACTION") {
		t.Error(r)
	}
}

func TestOtherTools(t *testing.T) {
	const two = "CREATE TABLE t (id int PRIMARY KEY);\nCREATE INDEX i ON t (id);\n"
	const twoConverted = "CREATE TABLE IF NOT EXISTS t (id int PRIMARY KEY);\nCREATE INDEX ASYNC IF NOT EXISTS i ON t (id);\n"
	for name, c := range map[string]struct {
		input, output files
		tool          string
	}{
		"Flyway": {files{"V1__a.sql": two}, files{"V1__a.sql": twoConverted, "V1__a.sql.conf": "executeInTransaction=false\n"}, "Flyway"},
		"Liquibase": {
			files{"log.sql": "--liquibase formatted sql\n--changeset a:1\n" + two + "--rollback DROP INDEX CONCURRENTLY i;\n--changeset a:2\nSELECT 1;\n"},
			files{"log.sql": "--liquibase formatted sql\n--changeset a:1 runInTransaction:false\n" + twoConverted + "--rollback DROP INDEX i;\n--changeset a:2\nSELECT 1;\n"},
			"Liquibase",
		},
		"sql-migrate": {
			files{"1.sql": "-- +migrate Up\n" + two + "INSERT INTO t VALUES (1);\n-- +migrate Down\nDROP TABLE t;\n"},
			files{"1.sql": "-- +migrate Up notransaction\n" + twoConverted +
				"INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING;\n-- +migrate Down notransaction\nDROP TABLE t;\n"},
			"dsql-local",
		},
		"dbmate": {files{"1.sql": "-- migrate:up\n" + two}, files{"1.sql": "-- migrate:up transaction:false\n" + twoConverted}, "dsql-local"},
		"golang-migrate": {
			files{"1_a.up.sql": two, "1_a.down.sql": "DROP INDEX CONCURRENTLY i;"},
			files{"1_a.up.sql": twoConverted, "1_a.down.sql": "DROP INDEX i;"}, "dsql-local",
		},
		"Prisma": {
			files{"1_a/migration.sql": "\ufeff" + strings.ReplaceAll(two, "\n", "\r\n"), "migration_lock.toml": "x"},
			files{"1_a/migration.sql": strings.ReplaceAll(twoConverted, "\n", "\r\n"), "migration_lock.toml": "x"}, "dsql-local",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if r := converted(t, c.input).mustPass(t); !maps.Equal(r.files, c.output) || r.Tool != c.tool {
				t.Error(r)
			}
		})
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	in := files{"1.sql": "CREATE TABLE a (id serial);", "2.sql": "CREATE TABLE b (id serial);"}.write(t)
	before := files{"2.sql": "mine"}
	out := before.write(t)
	for _, o := range []convert.Options{
		{Paths: []string{in}, Out: out},
		{Paths: []string{in}, Out: filepath.Join(in, "out")},
		{Paths: []string{filepath.Join(in, "1.sql"), filepath.Join(in, "1.sql")}, Out: out},
	} {
		if _, err := convert.Run(t.Context(), o); err == nil || !maps.Equal(read(t, out), before) || len(read(t, in)) != 2 {
			t.Errorf("%+v gives %v, and leaves %v", o, err, read(t, out))
		}
	}
}
