package shop_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/dsql-local/dsql-local/dsqltest"
	"github.com/dsql-local/dsql-local/examples/shop"
)

type application interface {
	SignUp(ctx context.Context, email string) error
	Order(ctx context.Context, email string, cents int) error
	Sales(ctx context.Context) (int, error)
	Forget(ctx context.Context, email string) error
}

// version is the application as it was, or as it is mended.
type version struct {
	name   string
	schema *dsqltest.Template
	open   func(shop.Shop) application
}

var (
	faulty = version{"faulty", schemaOf("faulty.sql"), func(s shop.Shop) application { return shop.Faulty{Shop: s} }}
	mended = version{"mended", schemaOf("mended.sql"), func(s shop.Shop) application { return s }}
)

func schemaOf(file string) *dsqltest.Template {
	return dsqltest.NewTemplate(dsqltest.Init(os.DirFS("."), file))
}

// customerLife is an ordinary test: a customer comes, orders and leaves.
func (v version) customerLife(ctx context.Context, db *dsqltest.DB, orders int) error {
	const email, price = "a@example.com", 250
	receipts := 0
	app := v.open(shop.Shop{Pool: db.Pool(), SendReceipt: func(string) { receipts++ }})
	if err := app.SignUp(ctx, email); err != nil {
		return fmt.Errorf("signing up: %w", err)
	}
	for range orders {
		if err := app.Order(ctx, email, price); err != nil {
			return err
		}
	}
	sales, err := app.Sales(ctx)
	if err != nil {
		return err
	}
	if sales != orders*price || receipts != orders {
		return fmt.Errorf("%d orders gave sales of %d and %d receipts", orders, sales, receipts)
	}
	return app.Forget(ctx, email)
}

func TestOrdinary(t *testing.T) {
	for _, v := range []version{faulty, mended} {
		t.Run(v.name, func(t *testing.T) {
			if err := v.customerLife(t.Context(), v.schema.Fork(t), 20); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func (v version) reported(t *testing.T) (codes []string) {
	db := v.schema.Fork(t)
	if err := v.customerLife(t.Context(), db, 20); err != nil {
		t.Fatal(err)
	}
	for _, finding := range db.Report(t) {
		codes = append(codes, finding.Code)
	}
	return codes
}

func TestTheReportFindsThreeFaults(t *testing.T) {
	if got, want := faulty.reported(t), []string{"unbounded-write", "hot-row", "full-scan"}; !slices.Equal(got, want) {
		t.Errorf("the faulty version has the findings %v, want %v", got, want)
	}
	if got := mended.reported(t); got != nil {
		t.Errorf("the mended version has the findings %v", got)
	}
}

// failures gathers what a real test would pass to t.Fatal.
func (v version) failures(t *testing.T) (failures []string) {
	v.schema.Fork(t).EachConflict(t, func(t *testing.T, db *dsqltest.DB) {
		if err := v.customerLife(t.Context(), db, 1); err != nil {
			failures = append(failures, err.Error())
		}
	})
	return failures
}

func TestEachConflictFindsTheOtherTwo(t *testing.T) {
	want := []string{
		"signing up: ERROR: change conflicts with another transaction (OC000) (SQLSTATE 40001)",
		"1 orders gave sales of 250 and 2 receipts",
	}
	if got := faulty.failures(t); !slices.Equal(got, want) {
		t.Errorf("the faulty version fails with %q, want %q", got, want)
	}
	if got := mended.failures(t); got != nil {
		t.Errorf("the mended version fails with %q", got)
	}
}
