package wait_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/wait"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

type database struct {
	*testing.T
	*client.Conn
}

// open returns a database whose jobs move only when they are awaited.
func open(t *testing.T) database {
	db, err := client.Connect(t.Context(), client.Options{DSN: testserver.Start(t, "--job-delay=1h"), RetryTimeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	d := database{t, db}
	d.exec("CREATE TABLE t (id int PRIMARY KEY, mail text, up int)",
		"INSERT INTO t VALUES (1, 'a', 1), (2, 'A', 9), (3, NULL, NULL), (4, NULL, 1), (5, 'b', 1), (-6, 'b', 1)")
	return d
}

// exec returns the first value of the last statement, such as a job's id.
func (d database) exec(statements ...string) (value string) {
	d.Helper()
	for _, sql := range statements {
		rows, err := d.Query(d.Context(), sql)
		if err != nil {
			d.Fatalf("%s: %v", sql, err)
		}
		if len(rows) > 0 {
			value = rows[0][0]
		}
	}
	return value
}

func (d database) expect(o wait.Options, want ...string) {
	d.Helper()
	if o.Timeout == 0 {
		o.Timeout = time.Hour
	}
	problems, err := wait.Run(d.Context(), d.Conn, o)
	if err != nil || len(problems) != len(want) {
		d.Fatalf("got %q, %v; want %q", problems, err, want)
	}
	for i, problem := range problems {
		start, end, _ := strings.Cut(want[i], "...")
		if !strings.HasPrefix(problem, start) || !strings.HasSuffix(problem, end) {
			d.Errorf("got  %s\nwant %s", problem, want[i])
		}
	}
}

// purge has the ended jobs deleted, which takes 30 minutes and another job.
func (d database) purge() {
	d.exec("CALL emulator.advance_clock('31 minutes')")
	d.exec("CALL sys.wait_for_job('" + d.exec("CREATE INDEX ASYNC ON t (up)") + "')")
}

func TestFailedBuild(t *testing.T) {
	d := open(t)
	d.expect(wait.Options{})
	d.exec("CREATE INDEX ASYNC fine ON t (mail)")
	id := d.exec("CREATE UNIQUE INDEX ASYNC one ON t (lower(mail)) WHERE id > 0")
	const keys = "\n  (lower(mail)) = (a) in 2 rows"
	d.expect(wait.Options{}, "the build of public.one has failed: ...UCVs"+keys)
	d.expect(wait.Options{Ignore: []string{"public.one"}})
	d.purge()
	d.expect(wait.Options{}, "index public.one is invalid, and its job has been purged...purged"+keys)
	d.exec("DROP INDEX one")
	d.expect(wait.Options{})
	d.expect(wait.Options{Jobs: []string{id}}, "job "+id+": sys.jobs does not list it")
}

func TestFailedValidations(t *testing.T) {
	d := open(t)
	d.exec("ALTER TABLE t ADD CONSTRAINT positive CHECK (id > 0) NOT VALID", "ALTER TABLE ASYNC t VALIDATE CONSTRAINT positive",
		"ALTER TABLE t ADD CONSTRAINT parent FOREIGN KEY (up) REFERENCES t NOT VALID", "ALTER TABLE ASYNC t VALIDATE CONSTRAINT parent",
		"ALTER TABLE t ADD CONSTRAINT unchecked CHECK (id < 100) NOT VALID")
	d.expect(wait.Options{}, "the validation of parent on public.t has failed...\n  (id, up) = (2,9)", "the validation of positive...\n  (id) = (-6)")
	d.exec("DELETE FROM t WHERE id < 0", "ALTER TABLE ASYNC t VALIDATE CONSTRAINT positive")
	d.expect(wait.Options{Ignore: []string{"parent"}})
	d.purge()
	d.expect(wait.Options{}, "constraint parent on public.t is NOT VALID and rows break it...(2,9)")
}

func TestNamedJobsAndTimeout(t *testing.T) {
	d := open(t)
	first, second := d.exec("CREATE INDEX ASYNC a ON t (mail)"), d.exec("CREATE INDEX ASYNC b ON t (mail)")
	d.expect(wait.Options{Jobs: []string{first}})
	d.exec("CALL emulator.pause_jobs()")
	d.expect(wait.Options{Timeout: 20 * time.Millisecond}, "the build of public.b has not ended within 20ms")
	d.exec("DROP INDEX b")
	d.expect(wait.Options{Jobs: []string{second}}, "job "+second+" has ")
}

// The keys take more than DSQL's 128 MiB to group at once.
func TestDuplicatesOfALargeTable(t *testing.T) {
	if testing.Short() {
		t.Skip("it groups 150 MB of keys")
	}
	d := open(t)
	for from := 10; from < 90_000; from += 3000 {
		d.exec(fmt.Sprintf("INSERT INTO t SELECT n, n / 2 FROM generate_series(%d, %d + 2999) n", from, from))
	}
	d.exec("UPDATE t SET up = 1 WHERE id < 10", "CREATE UNIQUE INDEX ASYNC wide ON t (rpad((CASE WHEN id < 1000 THEN mail ELSE id || 'x' END), 1700, '.'))")
	problems, err := wait.Run(t.Context(), d.Conn, wait.Options{Timeout: time.Hour})
	if err != nil || len(problems) != 1 || strings.Count(problems[0], " in 2 rows") != 10 {
		t.Errorf("got %.300q, %v", problems, err)
	}
}

func TestIgnoreTakesAQuotedName(t *testing.T) {
	d := open(t)
	d.exec(`CREATE UNIQUE INDEX ASYNC "One mail" ON t (mail)`)
	for _, name := range []string{"One mail", `"One mail"`, `PUBLIC."One mail"`} {
		d.expect(wait.Options{Ignore: []string{name}})
	}
	d.expect(wait.Options{Ignore: []string{`"one mail"`}}, "the build of public.One mail has failed...")
}
