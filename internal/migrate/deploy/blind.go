package deploy

import (
	"context"
	"errors"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// runBlind does a unit whose outcome nothing would show to a later run.
func (r *runner) runBlind(ctx context.Context, u unit, commitsInside bool) error {
	i := &intent{Unit: u.checksum, Blind: true, Everything: commitsInside}
	if err := i.observe(ctx, r.history.db); err != nil {
		return err
	}
	if err := r.announce(ctx, i); err != nil {
		return err
	}
	var variables migrate.Variables
	var unknown error
	err := r.work.Retry(ctx, func() error {
		variables = r.variables()
		if commitsInside {
			_, unknown = r.send(ctx, u.statements, variables)
			return nil
		}
		err := r.work.Transact(ctx, u.begin(), func() error {
			_, err := r.send(ctx, u.body(), variables)
			return err
		})
		if errors.Is(err, client.ErrUnconfirmed) {
			unknown, err = err, nil
		}
		return err
	})
	switch {
	case unknown != nil:
		return errors.Join(unknown, errUnknownOutcome(u.first().File, u.first().Line))
	case err != nil:
		return errors.Join(err, r.announce(ctx, nil))
	case commitsInside:
		return r.finishRoutine(ctx, u, definition{variables: variables})
	}
	return r.count(ctx, u, variables)
}

func errUnknownOutcome(file string, line int) error {
	return failure(file, line, "this statement has been begun, and nothing shows how much of it has committed. "+
		"Look at the data, and run again with --unknown-outcome %s or --unknown-outcome %s", Rerun, Skip)
}

func (r *runner) settleUnknownOutcome(ctx context.Context, u unit) error {
	switch r.options.UnknownOutcome {
	case Skip:
		return r.count(ctx, u, r.variables())
	case Rerun:
		if err := r.announce(ctx, nil); err != nil {
			return err
		}
		return r.run(ctx, u)
	}
	return errUnknownOutcome(u.first().File, u.first().Line)
}
