package dsqltest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/scratch"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql"
)

// Template is a database that is set up once, and that tests only fork. It is
// meant for a package-level variable: it is safe for concurrent use, and holds
// nothing but memory, so it needs no closing. The zero Template is not usable.
type Template struct {
	engine func() (*sql.Database, error)
}

// NewTemplate returns a template whose steps run, in order, at its first Fork.
//
// While a step runs, a job moves only when sys.wait_for_job asks, so no build can
// fail a statement with [OC001] by finishing at a bad moment. After each step, all
// jobs run to their end. If a step or a job fails, so does every test that forks
// the template; a failed build is reported with its duplicate keys.
func NewTemplate(steps ...Step) *Template {
	steps = slices.Clone(steps)
	return &Template{sync.OnceValues(func() (*sql.Database, error) { return setUp(steps) })}
}

// Fork returns a copy of the template, which closes when the test ends. The
// options apply to the copy, and never to the template's steps.
func (tp *Template) Fork(t testing.TB, options ...Option) *DB {
	t.Helper()
	engine, err := tp.engine()
	check(t, err)
	return open(t, engine.Fork, testDefaults(t), options)
}

// setUp returns a database that has no goroutine, as all its jobs have ended.
func setUp(steps []Step) (*sql.Database, error) {
	db, err := start(sql.Open, defaults(), "")
	if err != nil {
		return nil, err
	}
	defer db.close()
	for i, step := range steps {
		if err := db.runStep(step); err != nil {
			return nil, fmt.Errorf("step %d of the template: %w", i+1, err)
		}
	}
	db.engine.Jobs().SetMode(jobs.Running)
	return db.engine.Fork(sql.Options{})
}

func (db *DB) runStep(step Step) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	runner := db.engine.Jobs()
	runner.SetMode(jobs.OnDemand)
	if step.run == nil {
		return errors.New("it is the zero Step")
	}
	if err := step.run(ctx, db); err != nil {
		return err
	}
	runner.SetMode(jobs.OnDemand) // in case the step has paused them
	if _, err := runner.WaitAll(ctx); err != nil {
		return err
	}
	states, err := db.engine.JobStates(ctx)
	for _, s := range states {
		err = errors.Join(err, db.failure(s))
	}
	return err
}

// A Step is part of setting up a [Template].
type Step struct {
	run func(context.Context, *DB) error
}

// Migrations runs the up migrations in a folder of fsys, which may be ".", under
// all of DSQL's rules. It knows the layouts and annotations of the tools that --init
// does, and runs other SQL files in the natural order of their names. Each statement
// is a transaction, unless it stands between BEGIN and COMMIT, and no table of
// versions is kept; [Func] can run the tool itself.
func Migrations(fsys fs.FS, dir string) Step {
	return Step{func(ctx context.Context, db *DB) error {
		source, err := migrate.Read(fsys, dir)
		if err != nil {
			return err
		}
		conn, err := scratch.Connect(ctx, db.engine, sql.AdminUser)
		if err != nil {
			return err
		}
		defer conn.Close()
		return migrate.Apply(ctx, conn.PgConn, source)
	}}
}

// Init loads a file or folder of fsys as --init does: free of DSQL's rules on
// transactions and their size, so that it can be a pg_dump of a cluster.
func Init(fsys fs.FS, name string) Step {
	return Step{func(ctx context.Context, db *DB) error {
		source, err := migrate.Read(fsys, name)
		if err != nil {
			return err
		}
		// The jobs that failed are reported after the step, with their keys.
		_, err = migrate.Load(ctx, db.engine, nil, source)
		return err
	}}
}

// Script runs SQL as [DB.Exec] does.
func Script(script string) Step {
	return Step{func(_ context.Context, db *DB) error {
		_, err := db.exec(script, nil)
		return err
	}}
}

// Func calls f with admin's URL, to run a migration tool or any other client. The
// URL works only until the template is set up.
func Func(f func(ctx context.Context, url string) error) Step {
	return Step{func(ctx context.Context, db *DB) error { return f(ctx, db.URL()) }}
}
