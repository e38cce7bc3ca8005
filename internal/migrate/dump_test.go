package migrate_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/pgtest"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

var rewrite = flag.Bool("rewrite", false, "replace testdata/library.dump.sql with pg_dump's output")

const (
	dumpPath = "testdata/library.dump.sql"
	// Unlike on PostgreSQL, admin is no superuser, and needs the owner's rights.
	libraryRoles = "CREATE ROLE librarian; CREATE ROLE visitor; GRANT librarian TO admin"
)

func text(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestDumpLoadsWithoutItsRoles(t *testing.T) {
	l := mustLoad(t, text(t, dumpPath))
	if strings.Count(l.log, "level=WARN") != 2 || !strings.Contains(l.log, `role \"librarian\" does not exist`) {
		t.Errorf("want a warning for each role in:\n%s", l.log)
	}
	l.expect(t,
		"SELECT * FROM lib.output ORDER BY id", "1|Zoë|1\n2|O'Neil|2\n3|漢字|0",
		"SELECT bio FROM lib.author WHERE name = 'O''Neil'", `\.`,
		"SELECT worth FROM lib.book WHERE isbn = '9-2'", "24.50",
		"SELECT lib.shelved(), twice(2), nextval('lib.ticket')", "2|4|110",
		"INSERT INTO lib.author (name) VALUES ('New') RETURNING id", "4",
		"INSERT INTO lib.author (name) VALUES ('Zoë')", "23505",
		"INSERT INTO lib.book (isbn, author, title) VALUES ('7', 99, 'x')", "23503",
		"SELECT count(*) FROM pg_index WHERE NOT indisvalid", "0",
		"SELECT conname FROM pg_constraint WHERE NOT convalidated ORDER BY 1", "dear\nsample_vacant",
		"SELECT tableowner FROM pg_tables WHERE tablename = 'author'", "admin")
}

func TestDumpKeepsOwnersAndGrantsOfRolesThatExist(t *testing.T) {
	mustLoad(t, libraryRoles, text(t, dumpPath)).expect(t,
		"SELECT tableowner FROM pg_tables WHERE tablename = 'author'", "librarian",
		"SELECT has_column_privilege('visitor', 'lib.book', 'title', 'SELECT'), has_table_privilege('visitor', 'lib.book', 'SELECT')", "t|f")
}

// A dump of DSQL itself differs from PostgreSQL's in these statements.
func TestDumpOfACluster(t *testing.T) {
	mustLoad(t, `SET transaction_timeout = 0; SET default_table_access_method = btree_table;
		ALTER SCHEMA public OWNER TO admin; COMMENT ON SCHEMA public IS ''; GRANT ALL ON SCHEMA public TO PUBLIC;
		CREATE TABLE public.pet (tag integer NOT NULL, kind text);
		ALTER TABLE ONLY public.pet ALTER COLUMN kind SET COMPRESSION lz4;
		ALTER TABLE ONLY public.pet ADD CONSTRAINT pet_pkey PRIMARY KEY (tag) INCLUDE (kind);
		CREATE INDEX by_kind ON public.pet USING btree_index (kind);`).expect(t,
		"SELECT indexdef FROM pg_indexes WHERE tablename = 'pet' ORDER BY indexname",
		"CREATE INDEX by_kind ON public.pet USING btree_index (kind)\nCREATE UNIQUE INDEX pet_pkey ON public.pet USING btree_index (tag) INCLUDE (kind)")
}

// libraryQueries have the same answers on PostgreSQL and on a restored dump.
var libraryQueries = []string{
	"SELECT a::text FROM lib.author a ORDER BY id",
	"SELECT b::text FROM lib.book b ORDER BY isbn",
	`SELECT l::text FROM lib."Loan Record" l ORDER BY ticket`,
	"SELECT s::text FROM sample s ORDER BY small",
	"SELECT * FROM lib.catalogue ORDER BY title",
	"SELECT * FROM lib.output ORDER BY id",
	"SELECT lib.shelved(1), twice(4), lib.titles()",
	"SELECT sequencename, start_value, increment_by, max_value, cycle, cache_size, last_value FROM pg_sequences ORDER BY 1",
	"SELECT conname, contype, convalidated, condeferred, conkey FROM pg_constraint WHERE connamespace = 'lib'::regnamespace ORDER BY 1",
	"SELECT indexname, tablename FROM pg_indexes WHERE schemaname IN ('lib', 'public') ORDER BY 1",
	"SELECT tablename, tableowner FROM pg_tables WHERE schemaname = 'lib' ORDER BY 1",
	"SELECT obj_description('lib.book'::regclass), col_description('lib.book'::regclass, 4), obj_description('lib.book_by_title'::regclass)",
	"SELECT stxname FROM pg_statistic_ext",
	"SELECT split_part(unnest(relacl)::text, '/', 1) FROM pg_class WHERE relname IN ('author', 'catalogue', 'ticket') ORDER BY 1",
}

func TestDumpOfPostgreSQL(t *testing.T) {
	url := pgtest.Server(t)
	original := testserver.Connect(t, url)
	if _, err := original.Exec(t.Context(), text(t, "testdata/library.sql")); err != nil {
		t.Fatal(err)
	}
	for _, option := range []string{"--format=plain", "--column-inserts", "--rows-per-insert=2", "--quote-all-identifiers", "--use-set-session-authorization"} {
		t.Run(option, func(t *testing.T) {
			dump, err := exec.CommandContext(t.Context(), filepath.Join(os.Getenv(pgtest.BinVariable), "pg_dump"), option, url).Output()
			if err == nil && *rewrite && option == "--format=plain" {
				err = os.WriteFile(dumpPath, dump, 0o644)
			}
			if err != nil {
				t.Fatal(err)
			}
			mustLoad(t, string(dump))
			l := mustLoad(t, libraryRoles, string(dump))
			for _, query := range libraryQueries {
				l.expect(t, query, answer(t, original, query))
			}
		})
	}
}

func TestDumpThatIsCutShortIsRefused(t *testing.T) {
	dump := text(t, dumpPath)
	first, last := strings.Index(dump, "SET "), strings.Index(dump, "complete\n--")
	for end := first; end < last; end += 97 {
		if _, err := read("dump.sql", files{"dump.sql": dump[:end]}); err == nil {
			t.Fatalf("the first %d bytes of %d are taken for a whole dump", end, len(dump))
		}
	}
	faked := dump[:first] + "COPY t FROM stdin;\n-- PostgreSQL database dump complete\n\\.\n"
	for _, text := range []string{faked, dump + dump[:first]} {
		if _, err := read("dump.sql", files{"dump.sql": text}); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("got %v", err)
		}
	}
}

func TestRoundedNumericStopsTheLoad(t *testing.T) {
	const table = "CREATE TABLE r (id int, note text, rate numeric, price numeric(18,6));\n"
	inDump := func(rows string) string {
		return "-- PostgreSQL database dump\n" + rows + ";\n-- PostgreSQL database dump complete"
	}
	for rows, want := range map[string]string{
		"COPY r FROM stdin;\n1\ta\t0.5\t1\n2\ta\\tb\t0.00000004\t1\n\\.":                                           "2.sql:3: a bare numeric is numeric(18,6) on DSQL, so r.rate rounds a value of 8 places; declare",
		"COPY r (note, rate) FROM stdin CSV;\n\"a,\nb\",1\nc,4e-8\n\\.":                                            "2.sql:4: a bare numeric",
		inDump("INSERT INTO public.r VALUES (1, '', 1), (2, '', -0.00000004)"):                                     "2.sql:2: a bare numeric",
		"SELECT pg_catalog.set_config('search_path', '', false);\nINSERT INTO public.r (rate) VALUES (0.00000004)": "2.sql:2: a bare numeric",
		inDump("INSERT INTO r (rate, id) VALUES ('1.0000001', 1)"):                                                 "2.sql:2: a bare numeric",
		"COPY r FROM stdin;\n1\t0.00000004\t0.50000000\t0.00000004\n2\t\tNaN\t\\N\n\\.":                            "<nil>",
	} {
		if got := fmt.Sprint(load(t, table, rows).err); !strings.HasPrefix(got, want) {
			t.Errorf("%q:\ngot  %s\nwant %s", rows, got, want)
		}
	}
	if err := load(t, table, "COPY r (rate) FROM stdin;\n1e13\n\\.").err; !strings.Contains(fmt.Sprint(err), "column rate\nA bare numeric") {
		t.Errorf("got %v", err)
	}
	if l := mustLoad(t, table, "INSERT INTO r (rate) VALUES (3.14159265)"); !strings.Contains(l.log, "r.rate rounds") {
		t.Errorf("no warning in:\n%s", l.log)
	}
}
