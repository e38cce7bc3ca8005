package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

// FailedJob is an index build or a validation that failed while loading.
type FailedJob struct {
	// Statement is the one that started the job.
	Statement Statement
	Details   string
}

// Load puts a database that nobody else is using into the state that the sources
// describe. It lifts DSQL's rules on transactions and their size, takes what
// pg_dump writes, and finishes each job before it goes on. Settings end with
// their file.
//
// It stops at the first error, an *Error, and what came before stays. A failed
// job is no error: its index stays invalid. Such jobs and skipped files are
// warnings on log, which may be nil.
func Load(ctx context.Context, db *sql.Database, log *slog.Logger, sources ...*Source) ([]FailedJob, error) {
	l := &loader{db: db, log: cmp.Or(log, slog.New(slog.DiscardHandler)), warned: map[string]bool{}}
	l.numerics.declared = map[string]bool{}
	for _, source := range sources {
		for _, s := range source.Skipped {
			if !s.Down {
				l.log.Warn("skipped", "path", s.Path, "reason", s.Reason)
			}
		}
		for _, file := range joinChangesets(source.Files) {
			if err := l.load(ctx, file); err != nil {
				return l.failed, err
			}
			if len(file.Statements) == 0 {
				l.log.Warn("the file holds no statement", "path", file.Path)
			} else {
				l.log.Info("loaded", "path", file.Path, "statements", len(file.Statements))
			}
		}
	}
	return l.failed, nil
}

// joinChangesets makes one File of those that have come from one file.
func joinChangesets(files []File) (joined []File) {
	for i, f := range files {
		if i > 0 && f.Tool == Liquibase && f.Path == files[i-1].Path {
			last := &joined[len(joined)-1]
			last.Statements = append(last.Statements, f.Statements...)
		} else {
			f.Statements = slices.Clip(f.Statements)
			joined = append(joined, f)
		}
	}
	return joined
}

type loader struct {
	db  *sql.Database
	log *slog.Logger
	// current is the statement being run, and started the jobs not yet awaited.
	current Statement
	started []startedJob
	failed  []FailedJob
	// warned holds the server's warnings, each of which is logged once.
	warned   map[string]bool
	numerics numericGuard
}

type startedJob struct {
	id jobs.ID
	by Statement
}

func (l *loader) load(ctx context.Context, file File) error {
	socket, stop := server.Loader(l.db, l.log)
	defer stop()
	conn, err := client.Attach(ctx, socket, client.Login{OnNotice: l.notice})
	if err != nil {
		return fmt.Errorf("opening the loading connection: %w", err)
	}
	defer func() { _ = conn.Close(ctx) }()
	variables := Variables{}
	l.numerics.columns = nil
	isDump := file.Dump || file.hasDumpPreamble()
	err = file.run(conn, func(query []Statement) error {
		for _, s := range query {
			if err := l.exec(ctx, conn, s, variables); err != nil {
				return l.numerics.explainOverflow(err)
			}
			if err := l.checkNumerics(ctx, conn, s, isDump); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = l.db.Jobs().FinishAll(ctx) // No statement returns the ids of the jobs of DROP.
	return err
}

func (l *loader) notice(_ *pgconn.PgConn, n *pgconn.Notice) {
	if n.Severity == "WARNING" {
		l.warnOnce(n.Message)
	}
}

func (l *loader) warnOnce(message string) {
	if !l.warned[message] {
		l.warned[message] = true
		l.log.Warn(message, "at", l.current.place())
	}
}

func (s Statement) place() string { return fmt.Sprintf("%s:%d", s.File, s.Line) }

func (l *loader) exec(ctx context.Context, conn *pgconn.PgConn, s Statement, variables Variables) error {
	l.current = s
	id, err := s.Exec(ctx, conn, variables)
	if id != "" {
		l.started = append(l.started, startedJob{jobs.ID(id), s})
	}
	// A job exists once its transaction has committed.
	for ; err == nil && conn.TxStatus() == 'I' && len(l.started) > 0; l.started = l.started[1:] {
		err = l.finish(ctx, l.started[0])
	}
	return err
}

func (l *loader) finish(ctx context.Context, started startedJob) error {
	if started.by.failsBuild {
		if err := l.failLate(ctx, started.id); err != nil {
			return err
		}
	}
	job, err := l.db.Jobs().RunTo(ctx, started.id, jobs.PhaseDone)
	if job.Status == jobs.StatusFailed {
		l.failed = append(l.failed, FailedJob{started.by, job.Details})
		what := "the build failed, and its index stays invalid"
		if started.by.Kind != "CREATE INDEX" {
			what = "the validation failed, and its constraint stays NOT VALID"
		}
		l.log.Warn(what, "at", started.by.place(), "object", job.Target.Name, "details", job.Details)
	}
	if errors.Is(err, jobs.ErrUnknown) {
		return nil // it was rolled back
	}
	return err
}

// failLate fails a build at its last phase, unless its rows have failed it before.
func (l *loader) failLate(ctx context.Context, id jobs.ID) error {
	job, err := l.db.Jobs().RunTo(ctx, id, jobs.PhaseActivate)
	if err != nil || job.Status.Ended() {
		return err
	}
	return l.db.Jobs().Fail(ctx, id, "the index was invalid when it was dumped")
}
