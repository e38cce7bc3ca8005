package deploy

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// DSQL has no advisory locks. So a runner holds a row of the history table, and
// renews it several times within the length of the lease, by the server's clock.
const renewalsPerLease = 5

// underLease runs work once no other runner is alive. Its context ends if the lease is lost.
func (h *history) underLease(ctx context.Context, server client.Options, length time.Duration, work func(context.Context) error) error {
	db, err := client.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := h.acquire(ctx, db, length); err != nil {
		return err
	}
	held, end := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() { end(h.renew(held, db, length)) })
	err = work(held)
	if err != nil && held.Err() != nil {
		err = context.Cause(held)
	}
	end(nil)
	renewing.Wait()

	releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), length)
	defer cancel()
	_, _ = db.Query(releasing, "DELETE FROM "+h.table+" WHERE name = '' AND runner = $1", h.runner) // else it runs out
	return err
}

// acquire also takes a lease from the future, which a clock that was set back leaves.
func (h *history) acquire(ctx context.Context, db *client.Conn, length time.Duration) error {
	take := "INSERT INTO " + h.table + ` AS lease (name, runner) VALUES ('', $1)
		ON CONFLICT (name) DO UPDATE SET runner = $1, updated_at = now()
		WHERE lease.runner = $1 OR lease.updated_at NOT BETWEEN now() - $2::interval AND now() + $2::interval RETURNING 1`
	for first := true; ; first = false {
		taken, err := db.Query(ctx, take, h.runner, fmt.Sprintf("%d milliseconds", length.Milliseconds()))
		if err != nil || len(taken) > 0 {
			return err
		}
		if first {
			db.Notify(fmt.Sprintf("waiting for another runner; if that has died, for %v at most", length))
		}
		db.Progress("still waiting for another runner")
		if err := client.Sleep(ctx, length/(2*renewalsPerLease)); err != nil {
			return err
		}
	}
}

// renew goes on until ctx ends, or the lease is lost.
func (h *history) renew(ctx context.Context, db *client.Conn, length time.Duration) error {
	for {
		if err := client.Sleep(ctx, length/renewalsPerLease); err != nil {
			return err
		}
		renewed, err := db.Query(ctx, "UPDATE "+h.table+" SET updated_at = now() WHERE name = '' AND runner = $1 RETURNING 1", h.runner)
		if err != nil {
			return fmt.Errorf("renewing the lease: %w", err)
		}
		if len(renewed) == 0 {
			return errTakenOver
		}
	}
}
