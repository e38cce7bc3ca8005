package shop

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Faulty works on the schema in faulty.sql, which has no index for finding a customer.
type Faulty struct{ Shop }

// SignUp does not retry.
func (s Faulty) SignUp(ctx context.Context, email string) error { return s.addCustomer(ctx, email) }

// Order adds every order to the same row, and sends a receipt for each attempt.
func (s Faulty) Order(ctx context.Context, email string, cents int) error {
	id, err := s.customer(ctx, email)
	if err != nil {
		return err
	}
	return retry(func() error {
		return pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error {
			s.SendReceipt(email)
			return addOrder(ctx, tx, id, cents, 0)
		})
	})
}

// Forget leaves the orders to a cascade, which fails once a customer has 3,000.
func (s Faulty) Forget(ctx context.Context, email string) error {
	id, err := s.customer(ctx, email)
	if err != nil {
		return err
	}
	return s.deleteCustomer(ctx, id)
}
