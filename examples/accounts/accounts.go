// Package accounts is a small application on pgx and Aurora DSQL. Its tests use
// dsqltest to catch three common faults: faulty.go has a function with each, and
// this file has the same functions, mended.
package accounts

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrEmailTaken reports that an address already has an account.
var ErrEmailTaken = errors.New("that email address has an account")

const (
	createEmailIndex = "CREATE UNIQUE INDEX ASYNC accounts_email ON accounts (email)"
	selectBalance    = "SELECT balance FROM accounts WHERE email = $1"
	addToBalance     = "UPDATE accounts SET balance = balance + $2 WHERE email = $1"
	maxAttempts      = 5
)

// AddEmailIndex makes addresses unique, and returns only once they are.
func AddEmailIndex(ctx context.Context, pool *pgxpool.Pool) error {
	var job string
	if err := pool.QueryRow(ctx, createEmailIndex).Scan(&job); err != nil {
		return err
	}
	var succeeded bool
	if err := pool.QueryRow(ctx, "CALL sys.wait_for_job($1)", job).Scan(&succeeded); err != nil {
		return err
	}
	if !succeeded {
		return fmt.Errorf("the index on email failed; see job %s in sys.jobs", job)
	}
	return nil
}

// SignUp opens an account. It relies on the unique index to refuse a second one.
func SignUp(ctx context.Context, pool *pgxpool.Pool, email string) error {
	err := retry(func() error {
		_, err := pool.Exec(ctx, "INSERT INTO accounts (email) VALUES ($1)", email)
		return err
	})
	if hasCode(err, pgerrcode.UniqueViolation) {
		return ErrEmailTaken
	}
	return err
}

// Transfer moves an amount between two accounts. DSQL reports a conflict at
// COMMIT, so it is the whole transaction that is retried.
func Transfer(ctx context.Context, pool *pgxpool.Pool, from, to string, amount int) error {
	return retry(func() error {
		return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return move(ctx, tx, from, to, amount) })
	})
}

func move(ctx context.Context, tx pgx.Tx, from, to string, amount int) error {
	if _, err := tx.Exec(ctx, addToBalance, from, -amount); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, addToBalance, to, amount)
	return err
}

// Balance returns an account's balance. Without the index on email it reads the
// whole table, so a server should take no traffic until it is [Ready].
func Balance(ctx context.Context, pool *pgxpool.Pool, email string) (balance int, err error) {
	err = pool.QueryRow(ctx, selectBalance, email).Scan(&balance)
	return balance, err
}

// Ready reports whether queries can use the index on email.
func Ready(ctx context.Context, pool *pgxpool.Pool) (ready bool, err error) {
	const query = "SELECT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass('accounts_email') AND indisvalid)"
	err = pool.QueryRow(ctx, query).Scan(&ready)
	return ready, err
}

// retry runs f again while it meets conflicts. Under heavy contention it should
// also pause between attempts.
func retry(f func() error) (err error) {
	for range maxAttempts {
		err = f()
		if !hasCode(err, pgerrcode.SerializationFailure) {
			break
		}
	}
	return err
}

func hasCode(err error, code string) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == code
}
