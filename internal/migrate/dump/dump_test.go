package dump_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/migrate/dump"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

type database struct {
	*testing.T
	server client.Options
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func file(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

// load starts a server as --init does.
func load(t *testing.T, scripts ...string) database {
	t.Helper()
	url, db := testserver.StartWith(t, sql.Options{JobDelay: time.Hour})
	for _, script := range scripts {
		source, err := migrate.ReadText("script", script)
		check(t, err)
		_, err = migrate.Load(t.Context(), db, nil, source)
		check(t, err)
	}
	return database{t, client.Options{DSN: url, RetryTimeout: time.Minute}}
}

// migrate runs a script under all of DSQL's rules.
func (d database) migrate(script, historyTable string) error {
	path := filepath.Join(d.TempDir(), "dump.sql")
	check(d.T, os.WriteFile(path, []byte(script), 0o644))
	source, err := migrate.ReadMigrations(path, migrate.DSQLLocal)
	check(d.T, err)
	return deploy.Run(d.Context(), source, deploy.Options{Server: d.server, HistoryTable: historyTable, Report: func(deploy.Event) {}})
}

func (d database) dump(o dump.Options) string {
	d.Helper()
	var out strings.Builder
	o.Server = d.server
	check(d.T, dump.Write(d.Context(), &out, o))
	return out.String()
}

func (d database) query(statement string) string {
	d.Helper()
	db, err := client.Connect(d.Context(), d.server)
	check(d.T, err)
	defer db.Close()
	rows, err := db.Query(d.Context(), statement)
	check(d.T, err)
	return fmt.Sprint(rows)
}

func same(t *testing.T, what, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s differs at line %d:\ngot  %.600s\nwant %.600s", what, i+1, gotLines[i], wantLines[i])
		}
	}
}

// facts ask the catalogs in other ways than the dump does, so that what it omits shows.
var facts = []string{
	"SELECT table_schema, table_name, column_name, column_default, is_nullable, data_type, domain_name, numeric_scale, identity_generation, generation_expression" +
		" FROM information_schema.columns WHERE table_schema IN ('lib', 'My Shop', 'public') ORDER BY 1, 2, ordinal_position",
	"SELECT indexdef FROM pg_indexes WHERE schemaname IN ('lib', 'My Shop', 'public') ORDER BY 1",
	"SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE oid > 16383 AND conname NOT LIKE 'reprinted%' ORDER BY 1, 2",
	"SELECT * FROM pg_sequences ORDER BY 1, 2",
	"SELECT relname, relowner::regrole, reloptions FROM pg_class WHERE oid > 16383 ORDER BY 1",
	"SELECT DISTINCT relname, grantee::regrole::text, privilege_type, is_grantable FROM pg_class, aclexplode(relacl) WHERE oid > 16383 AND grantee <> relowner ORDER BY 1, 2, 3",
	"SELECT attname, attstorage, attacl FROM pg_attribute WHERE attrelid > 16383 AND attnum > 0 AND NOT attisdropped ORDER BY attrelid::regclass::text, 1",
	"SELECT oid::regprocedure::text, proowner::regrole, prosecdef, provolatile, has_function_privilege('public', oid, 'EXECUTE') FROM pg_proc WHERE oid > 16383 ORDER BY 1",
	"SELECT nspname, nspowner::regrole, has_schema_privilege('typist', oid, 'CREATE') FROM pg_namespace ORDER BY 1",
	"SELECT description FROM pg_description WHERE objoid > 16383 ORDER BY 1",
	"SELECT rolname, rolcanlogin, rolinherit, rolcreaterole, (SELECT array_agg(c ORDER BY c) FROM unnest(rolconfig) c) FROM pg_roles ORDER BY 1",
	"SELECT roleid::regrole::text, member::regrole::text, admin_option, inherit_option, set_option FROM pg_auth_members ORDER BY 1, 2, 3",
	"SELECT defaclrole::regrole::text, defaclobjtype, defaclacl::text FROM pg_default_acl ORDER BY 1, 2",
	"SELECT arn, pg_role_name FROM sys.iam_pg_role_mappings",
	`SELECT count(*), sum(exact::numeric), bool_and(span = '-1 day +2 hours'), count(DISTINCT "using") FROM "My Shop".a_keyed`,
	`SELECT count(*) FROM "My Shop".no_columns`,
	"SELECT * FROM sample ORDER BY 1",
}

func everything(t *testing.T) database {
	return load(t, "CREATE ROLE librarian; CREATE ROLE visitor; GRANT librarian TO admin",
		file(t, "../testdata/library.dump.sql"), file(t, "testdata/awkward.sql"))
}

func TestRoundTrip(t *testing.T) {
	original := everything(t)
	script := original.dump(dump.Options{})
	migrated := load(t)
	check(t, migrated.migrate(script, "history"))
	migrated.query("DROP TABLE history")
	for name, again := range map[string]database{"loaded": load(t, script), "migrated": migrated} {
		same(t, "the dump of the "+name+" copy", again.dump(dump.Options{}), script)
		for _, fact := range facts {
			rows := strings.NewReplacer("] [", "]\n[").Replace
			same(t, name+": "+fact, rows(again.query(fact)), rows(original.query(fact)))
		}
	}
}

func TestPartialDumps(t *testing.T) {
	original := everything(t)
	empty := load(t, original.dump(dump.Options{SchemaOnly: true}))
	same(t, "an empty copy", empty.query("SELECT count(*), nextval('lib.ticket') FROM lib.book"), "[[0 100]]")

	part := load(t, original.dump(dump.Options{Tables: []string{`"My Shop".a_keyed`, `lib."Loan Record"`, "lib.book"}}))
	same(t, "the tables", part.query("SELECT tablename FROM pg_tables WHERE schemaname IN ('lib', 'My Shop', 'public') ORDER BY 1"), "[[Loan Record] [a_keyed] [book]]")
	same(t, "the foreign keys", part.query("SELECT conname FROM pg_constraint WHERE contype = 'f'"), "[[Loan Record_isbn_fkey]]")
	same(t, "the rows", part.query(`SELECT count(*), nextval('lib.ticket') FROM "My Shop".a_keyed`), "[[3002 110]]")

	for _, name := range []string{"absent", "lib.ticket", "pg_class"} {
		if err := dump.Write(t.Context(), io.Discard, dump.Options{Server: original.server, Tables: []string{name}}); err == nil {
			t.Errorf("--table %s is taken", name)
		}
	}
}

func TestInvalidIndexComesLast(t *testing.T) {
	const validity = "SELECT indisvalid FROM pg_index WHERE indexrelid = 'one'::regclass"
	original := load(t, "CREATE TABLE m (id int PRIMARY KEY, mail text); INSERT INTO m VALUES (1, 'a'), (2, 'a'); CREATE UNIQUE INDEX one ON m (mail)")
	script := original.dump(dump.Options{})
	again := load(t, script)
	same(t, "the dump", again.dump(dump.Options{}), script)
	same(t, "the index", again.query(validity), "[[f]]")

	migrated := load(t)
	if err := migrated.migrate(script, deploy.DefaultHistoryTable); !errors.As(err, new(deploy.Failure)) {
		t.Fatalf("got %v", err)
	}
	migrated.query("DELETE FROM m WHERE id = 2")
	check(t, migrated.migrate(script, deploy.DefaultHistoryTable))
	same(t, "the index", migrated.query(validity), "[[t]]")

	// A dump with a history in it can be migrated too.
	check(t, load(t).migrate(migrated.dump(dump.Options{}), deploy.DefaultHistoryTable))
	check(t, load(t, migrated.dump(dump.Options{})).migrate(script, deploy.DefaultHistoryTable))
}

// Neither the number of rows nor their size takes a COPY past DSQL's limits.
func TestLargeTablesKeepToTheQuotas(t *testing.T) {
	original := load(t, `CREATE TABLE many (n int); INSERT INTO many SELECT generate_series(1, 7000);
		CREATE TABLE wide (id int PRIMARY KEY, pad text); ALTER TABLE wide ALTER pad SET STORAGE EXTERNAL;
		INSERT INTO wide SELECT n, repeat('x', 900000) FROM generate_series(1, 13) n`)
	migrated := load(t)
	check(t, migrated.migrate(original.dump(dump.Options{}), "history"))
	same(t, "the rows", migrated.query("SELECT (SELECT sum(n) FROM many), count(*) FROM wide"), "[[24503500 13]]")
}

// interrupter calls a function at the first write, which ends the first page.
type interrupter struct {
	bytes.Buffer
	interrupt func()
}

func (w *interrupter) Write(p []byte) (int, error) {
	if w.Len() == 0 {
		w.interrupt()
	}
	return w.Buffer.Write(p)
}

func TestSnapshot(t *testing.T) {
	for _, outlasts := range []bool{false, true} {
		d := load(t, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 2000)")
		var notes []string
		d.server.Notify = func(message string) { notes = append(notes, message) }
		out := &interrupter{interrupt: func() {
			d.query("DELETE FROM t WHERE id IN (1, 2000)")
			if outlasts {
				d.query("CALL emulator.advance_clock('301 seconds')")
			}
		}}
		check(t, dump.Write(t.Context(), out, dump.Options{Server: d.server}))
		const note = "not of one snapshot, but of 2"
		told := slices.ContainsFunc(notes, func(message string) bool { return strings.Contains(message, note) })
		if told != outlasts || strings.Contains(out.String(), note) != outlasts {
			t.Errorf("the notes are %q", notes)
		}
		want := map[bool]string{false: "[[2000 1]]", true: "[[1999 1]]"}[outlasts]
		same(t, "the rows", load(t, out.String()).query("SELECT count(*), min(id) FROM t"), want)
	}
}

func TestDumpThatIsCutShortDoesNotLoad(t *testing.T) {
	script := load(t, "CREATE TABLE t (s text PRIMARY KEY); INSERT INTO t VALUES ('-- dsql-local dump complete')").dump(dump.Options{})
	for end := len(migrate.DumpHeader); end < len(script)-1; end++ {
		if _, err := migrate.ReadText("dump", script[:end]); err == nil {
			t.Fatalf("this loads:\n%s", script[:end])
		}
	}
}
