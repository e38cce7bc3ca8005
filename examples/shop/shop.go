// Package shop is a small application on pgx and Aurora DSQL, in two versions. [Faulty]
// passes ordinary tests, and has five faults that would show only in production.
// [Shop] is the same, mended. To see three of the faults reported:
//
//	dsql-local run -- go test ./examples/shop -run TestOrdinary/faulty
package shop

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// salesSlots is how many rows share the total of sales, so that orders seldom conflict.
	salesSlots  = 1000
	maxAttempts = 5
)

// Shop works on the schema in mended.sql.
type Shop struct {
	Pool *pgxpool.Pool
	// SendReceipt mails a customer, which no rollback can undo.
	SendReceipt func(email string)
}

// SignUp adds a customer.
func (s Shop) SignUp(ctx context.Context, email string) error {
	return retry(func() error { return s.addCustomer(ctx, email) })
}

func (s Shop) addCustomer(ctx context.Context, email string) error {
	_, err := s.Pool.Exec(ctx, "INSERT INTO customers (email) VALUES ($1)", email)
	return err
}

func (s Shop) customer(ctx context.Context, email string) (id string, err error) {
	err = s.Pool.QueryRow(ctx, "SELECT id FROM customers WHERE email = $1", email).Scan(&id)
	return id, err
}

// Order records an order, and sends its receipt once it is committed.
func (s Shop) Order(ctx context.Context, email string, cents int) error {
	id, err := s.customer(ctx, email)
	if err != nil {
		return err
	}
	err = retry(func() error {
		return pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error { return addOrder(ctx, tx, id, cents, rand.IntN(salesSlots)) })
	})
	if err == nil {
		s.SendReceipt(email)
	}
	return err
}

func addOrder(ctx context.Context, tx pgx.Tx, customer string, cents, slot int) error {
	if _, err := tx.Exec(ctx, "INSERT INTO orders (customer_id, cents) VALUES ($1, $2)", customer, cents); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, "UPDATE sales SET total = total + $1 WHERE slot = $2", cents, slot)
	return err
}

// Sales returns the sum of all orders ever made.
func (s Shop) Sales(ctx context.Context) (cents int, err error) {
	err = s.Pool.QueryRow(ctx, "SELECT sum(total)::bigint FROM sales").Scan(&cents)
	return cents, err
}

// Forget deletes a customer's orders, in batches that fit a transaction, and then the customer.
func (s Shop) Forget(ctx context.Context, email string) error {
	const deleteSome = "DELETE FROM orders WHERE id IN (SELECT id FROM orders WHERE customer_id = $1 LIMIT 1000)"
	id, err := s.customer(ctx, email)
	for more := true; more && err == nil; {
		err = retry(func() error {
			deleted, err := s.Pool.Exec(ctx, deleteSome, id)
			more = deleted.RowsAffected() > 0
			return err
		})
	}
	if err != nil {
		return err
	}
	return s.deleteCustomer(ctx, id)
}

func (s Shop) deleteCustomer(ctx context.Context, id string) error {
	return retry(func() error {
		_, err := s.Pool.Exec(ctx, "DELETE FROM customers WHERE id = $1", id)
		return err
	})
}

// retry runs a transaction again while it conflicts. Real code also waits between attempts.
func retry(transaction func() error) (err error) {
	for range maxAttempts {
		err = transaction()
		if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != pgerrcode.SerializationFailure {
			break
		}
	}
	return err
}
