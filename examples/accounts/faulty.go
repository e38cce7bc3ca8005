package accounts

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// FaultyAddEmailIndex takes the end of the statement for the end of the build.
func FaultyAddEmailIndex(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, createEmailIndex)
	return err
}

// FaultyTransfer retries its statements, which on DSQL never conflict, and not
// its commit, which does.
func FaultyTransfer(ctx context.Context, pool *pgxpool.Pool, from, to string, amount int) error {
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		return retry(func() error { return move(ctx, tx, from, to, amount) })
	})
}

// FaultyReady asks whether the index exists, which it does long before it is
// valid, and still does after a failed build.
func FaultyReady(ctx context.Context, pool *pgxpool.Pool) (ready bool, err error) {
	err = pool.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_indexes WHERE indexname = 'accounts_email')").Scan(&ready)
	return ready, err
}
