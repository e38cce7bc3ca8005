package dsqltest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/dsqltest"
)

func folder(script string) fstest.MapFS {
	return fstest.MapFS{"db/1_first.sql": {Data: []byte(script)}}
}

func TestTemplateRunsOnce(t *testing.T) {
	var runs atomic.Int32
	template := dsqltest.NewTemplate(
		dsqltest.Migrations(folder("CREATE TABLE seats (id int PRIMARY KEY, seat int);\n"+soldOnce), "db"),
		// ON CONFLICT needs the index of the step before to be valid.
		dsqltest.Script("INSERT INTO seats VALUES (1, 1), (2, 1) ON CONFLICT (seat) DO NOTHING"),
		dsqltest.Func(func(context.Context, string) error { runs.Add(1); return nil }))
	t.Cleanup(func() { want(t, "runs", runs.Load(), 1) })
	for i := range 4 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			want(t, "rows", column(t, template.Fork(t, dsqltest.ConflictRate(1)), "SELECT id::text FROM seats"), "1")
		})
	}
}

func TestJobsRestDuringAStep(t *testing.T) {
	template := dsqltest.NewTemplate(dsqltest.Func(func(ctx context.Context, url string) error {
		conn, err := pgx.Connect(ctx, url)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		// The build's delay passes under an open transaction.
		for _, statement := range []string{
			"CREATE TABLE seats (id int PRIMARY KEY, seat int)", soldOnce,
			"BEGIN", "CALL emulator.advance_clock('1 minute')", "INSERT INTO seats SELECT g, g FROM generate_series(1, 3000) g", "COMMIT",
		} {
			if _, err := conn.Exec(ctx, statement); err != nil {
				return err
			}
		}
		var status string
		if err := conn.QueryRow(ctx, "SELECT status FROM sys.jobs").Scan(&status); status != "submitted" {
			return errors.Join(err, fmt.Errorf("the job is %s", status))
		}
		return nil
	}))
	want(t, "afterwards", template.Fork(t).Jobs(t)[0].Status, dsqltest.StatusCompleted)
}

func TestOnlyInitLiftsTheRules(t *testing.T) {
	dump := folder(`CREATE TABLE t (id int PRIMARY KEY, v int);
		INSERT INTO t SELECT g, g FROM generate_series(1, 4000) g;`)
	db := dsqltest.NewTemplate(dsqltest.Init(dump, "db/1_first.sql")).Fork(t)
	want(t, "rows", column(t, db, "SELECT count(*)::text FROM t"), "4000")
	wantFailure(t, func(t testing.TB) { dsqltest.NewTemplate(dsqltest.Migrations(dump, "db")).Fork(t) }, "db/1_first.sql:2", "54000", "HINT")
}

func TestAFailedTemplateFailsEveryTest(t *testing.T) {
	const clash = `CREATE TABLE seats (id int PRIMARY KEY, seat int);
		INSERT INTO seats SELECT g, g % 22 FROM generate_series(1, 44) g;` + soldOnce
	for _, c := range []struct {
		step  dsqltest.Step
		words []string
	}{
		{dsqltest.Migrations(folder(clash), "db"), []string{"public.sold_once failed", "(seat)=(0) is in 2 rows", "and 2 more keys"}},
		{dsqltest.Init(folder(clash), "db"), []string{"(seat)=(19) is in 2 rows"}},
		{dsqltest.Migrations(folder(""), "absent"), []string{"absent"}},
		{dsqltest.Migrations(fstest.MapFS{"main.go": {}}, "."), []string{"step 1 of the template"}},
		{dsqltest.Func(func(context.Context, string) error { return errors.New("no luck") }), []string{"step 1 of the template: no luck"}},
		{dsqltest.Step{}, []string{"zero Step"}},
	} {
		template := dsqltest.NewTemplate(c.step)
		for range 2 {
			wantFailure(t, func(t testing.TB) { template.Fork(t) }, c.words...)
		}
	}
}

func TestVariablesForOtherServersAreIgnored(t *testing.T) {
	for name, value := range map[string]string{
		"PGCHANNELBINDING": "require", "PGREQUIREAUTH": "scram-sha-256", "PGSSLNEGOTIATION": "direct",
		"PGSSLROOTCERT": "absent.pem", "PGTARGETSESSIONATTRS": "standby",
	} {
		t.Setenv(name, value)
	}
	template := dsqltest.NewTemplate(dsqltest.Migrations(os.DirFS("testdata"), "migrations"))
	for _, db := range []*dsqltest.DB{template.Fork(t), template.Fork(t, dsqltest.AuthToken())} {
		want(t, "a query", try(t, db, "TABLE users"), "ok")
	}
}
