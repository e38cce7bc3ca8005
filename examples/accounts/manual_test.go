package accounts

// The manual quotes these tests.

import (
	"testing"

	"github.com/dsql-local/dsql-local/dsqltest"
)

func TestConflict(t *testing.T) {
	db := dsqltest.New(t)
	db.Exec(t, "CREATE TABLE seats (id int PRIMARY KEY)")
	db.FailCommits(t, 1, dsqltest.OC000)
	if _, err := db.Pool().Exec(t.Context(), "INSERT INTO seats VALUES (1)"); err == nil {
		t.Fatal("want a conflict")
	}
}

func TestTransferIsRetried(t *testing.T) {
	t.Parallel()
	db := schema.Fork(t)
	db.FailCommits(t, 1, dsqltest.OC000)
	if err := Transfer(t.Context(), db.Pool(), one, two, 30); err != nil {
		t.Fatal(err)
	}
}

func TestBalanceInEveryPhase(t *testing.T) {
	schema.Fork(t).EachPhase(t, "CREATE UNIQUE INDEX ASYNC ON accounts (email)",
		func(t *testing.T, db *dsqltest.DB, _ dsqltest.Job) {
			if balance, err := Balance(t.Context(), db.Pool(), one); balance != 100 {
				t.Errorf("the balance is %d: %v", balance, err)
			}
		})
}

func TestTransferAfterEveryConflict(t *testing.T) {
	schema.Fork(t).EachConflict(t, func(t *testing.T, db *dsqltest.DB) {
		err := Transfer(t.Context(), db.Pool(), one, two, 30)
		if balance, _ := Balance(t.Context(), db.Pool(), two); balance != 130 {
			t.Errorf("the balance is %d: %v", balance, err)
		}
	})
}
