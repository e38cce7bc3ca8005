package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// runner applies one migration.
type runner struct {
	options Options
	history *history
	// work is the connection of the migration's own statements.
	work *client.Conn
	file migrate.File

	record record
	// settings are the statements that make a new connection like the old one.
	settings []migrate.Statement
}

func (r *runner) apply(ctx context.Context, follows string) (err error) {
	r.record, err = r.history.claim(ctx, r.file.Name, follows)
	if err != nil || r.record.checksum == r.file.Checksum {
		return err
	}
	units, p := unitsOf(r.file), &r.record.progress
	if !p.fits(units) && !r.file.Repeatable {
		return errPartChanged(r.file)
	}
	if r.record.checksum != "" || !p.fits(units) {
		r.record.checksum, *p = "", progress{}
	}
	if err := r.dropStaleIntent(ctx, units); err != nil {
		return err
	}
	r.work.AfterReconnect = r.restoreSession
	defer r.endSession()
	for _, u := range units[:p.Done] {
		r.settings = append(r.settings, u.settings()...)
	}
	if len(r.settings) > 0 {
		r.work.Close() // the next statement connects again, and restores the session
	}
	for _, u := range units[p.Done:] {
		if err := r.run(ctx, u); err != nil {
			return r.classify(err, u)
		}
		r.settings = append(r.settings, u.settings()...)
		r.work.Progress("applying %s: at line %d", r.file.Name, u.first().Line)
	}
	r.record.checksum = r.file.Checksum
	return r.history.save(ctx, &r.record)
}

func (r *runner) restoreSession(ctx context.Context) error {
	_, err := r.send(ctx, r.settings, r.variables())
	return err
}

// endSession keeps a file's settings from the next file. A routine can change
// them too, so the connection is always given up.
func (r *runner) endSession() {
	r.work.AfterReconnect = nil
	r.work.Close()
}

// variables returns a copy for an attempt, which may fail halfway.
func (r *runner) variables() migrate.Variables {
	variables := migrate.Variables{}
	maps.Copy(variables, r.record.progress.Variables)
	return variables
}

// classify marks the errors that are the migration's own, and gives them their place.
func (r *runner) classify(err error, u unit) error {
	placed := errors.As(err, new(*migrate.Error))
	switch {
	case errors.As(err, new(Failure)) || r.work.Lost() || r.history.db.Lost() || errors.Is(err, errTakenOver):
		return err
	case placed:
		return Failure{err}
	}
	return failure(u.first().File, u.first().Line, "%w", err)
}

// run does a unit and counts it.
func (r *runner) run(ctx context.Context, u unit) error {
	announced := r.record.progress.Intent
	switch {
	case u.first().WaitsForJob() && u.first().Gset == nil:
		// The job has been awaited, and had it been purged since, DSQL would never answer.
		return r.count(ctx, u, r.variables())
	case u.isRepeatable():
		return r.repeat(ctx, u)
	case announced != nil && announced.Blind:
		return r.settleUnknownOutcome(ctx, u)
	case announced != nil || u.definition() != nil:
		return r.define(ctx, u)
	}
	err := r.write(ctx, u)
	if client.Says(err, rules.DDLWithDML.Message) {
		err = r.define(ctx, u) // a routine has run DDL
	}
	commitsInside := client.SQLState(err) == pgerrcode.InvalidTransactionTermination && !u.isBlock()
	if commitsInside || client.Says(err, rules.RowLimit.Message) { // the row of the history may be the one too many
		err = r.runBlind(ctx, u, commitsInside)
	}
	return err
}

// send returns the id of the last job that the statements have started.
func (r *runner) send(ctx context.Context, statements []migrate.Statement, variables migrate.Variables) (jobID string, err error) {
	for _, s := range statements {
		stop := r.work.Busy(fmt.Sprintf("running %s:%d", s.File, s.Line))
		id, err := s.Exec(ctx, r.work.PgConn, variables)
		stop()
		if err != nil {
			return "", err
		}
		jobID = cmp.Or(id, jobID)
	}
	return jobID, nil
}

// after returns the progress once a unit is done.
func (r *runner) after(u unit, variables migrate.Variables) progress {
	return progress{Done: r.record.progress.Done + 1, Checksum: u.checksum, Variables: variables}
}

func (r *runner) count(ctx context.Context, u unit, variables migrate.Variables) error {
	r.record.progress = r.after(u, variables)
	return r.history.save(ctx, &r.record)
}

// announce records an intent, or with nil, that there is none.
func (r *runner) announce(ctx context.Context, i *intent) error {
	r.record.progress.Intent = i
	return r.history.save(ctx, &r.record)
}

// repeat does a unit that is harmless to repeat, and counts it afterwards.
func (r *runner) repeat(ctx context.Context, u unit) error {
	variables := r.variables()
	if s := u.first(); s.Backfill != nil {
		changed, err := s.Sweep(ctx, r.work)
		if err != nil {
			return err
		}
		r.work.Notify(fmt.Sprintf("%s:%d: the backfill has changed %s", s.File, s.Line, plural.Count(changed, "row")))
		return r.count(ctx, u, variables)
	}
	err := r.work.Retry(ctx, func() error {
		variables = r.variables()
		_, err := r.send(ctx, u.statements, variables)
		if err != nil && r.work.TxStatus() != 'I' {
			_ = r.work.Exec(ctx, "ROLLBACK").Close() // the first error is the one that counts
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.count(ctx, u, variables)
}

// errDone rolls back an attempt at a unit that turns out to have committed before.
var errDone = errors.New("the unit is done")

// write does DML in one transaction with its count. It counts first, before a
// SET LOCAL ROLE of the unit can take away the right to.
func (r *runner) write(ctx context.Context, u unit) error {
	next := r.record
	err := r.work.Retry(ctx, func() error {
		return r.work.Transact(ctx, u.begin(), func() error {
			variables := r.variables()
			next.revision, next.progress = r.record.revision+1, r.after(u, variables)
			updated, err := r.history.update(ctx, r.work, next)
			if err != nil {
				return err
			}
			if !updated {
				return errDone
			}
			return r.sendAndKeepVariables(ctx, u, &next)
		})
	})
	if errors.Is(err, errDone) {
		next, err = r.history.confirm(ctx, next)
	}
	if err == nil {
		r.record = next
	}
	return err
}

// sendAndKeepVariables sends a unit's body, and adds what \gset has set to its count.
func (r *runner) sendAndKeepVariables(ctx context.Context, u unit, next *record) error {
	_, err := r.send(ctx, u.body(), next.progress.Variables)
	if err != nil || maps.Equal(next.progress.Variables, r.record.progress.Variables) {
		return err
	}
	next.revision++
	_, err = r.history.update(ctx, r.work, *next)
	return err
}
