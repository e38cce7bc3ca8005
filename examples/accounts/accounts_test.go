package accounts

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/dsqltest"
)

var schema = dsqltest.NewTemplate(
	dsqltest.Migrations(os.DirFS("."), "migrations"),
	dsqltest.Script("INSERT INTO accounts (email, balance) SELECT g || '@example.com', 100 FROM generate_series(1, 200) g"),
)

const one, two = "1@example.com", "2@example.com"

// Duplicates get in before a unique index enforces. With a long delay, the build
// starts only if someone waits for it.
func TestDuplicatesBeforeTheIndexEnforces(t *testing.T) {
	t.Parallel()
	t.Run("caught", func(t *testing.T) {
		db := schema.Fork(t, dsqltest.JobDelay(time.Hour))
		must(t, FaultyAddEmailIndex(t.Context(), db.Pool()))
		must(t, SignUp(t.Context(), db.Pool(), one)) // a second account for one address

		job := db.RunJob(t, db.Jobs(t)[0].ID, dsqltest.PhaseDone)
		duplicates := db.Duplicates(t, "accounts_email")
		if job.Status != dsqltest.StatusFailed || len(duplicates) != 1 {
			t.Errorf("the build is %s, with duplicates %v", job.Status, duplicates)
		}
	})
	t.Run("mended", func(t *testing.T) {
		db := schema.Fork(t, dsqltest.JobDelay(time.Hour))
		must(t, AddEmailIndex(t.Context(), db.Pool()))
		if err := SignUp(t.Context(), db.Pool(), one); !errors.Is(err, ErrEmailTaken) {
			t.Errorf("a second sign-up gave %v", err)
		}
	})
}

// A retry loop never fires.
func TestRetryOfAConflict(t *testing.T) {
	t.Parallel()
	t.Run("caught", func(t *testing.T) {
		db := schema.Fork(t)
		db.FailCommits(t, 1, dsqltest.OC000)
		if err := FaultyTransfer(t.Context(), db.Pool(), one, two, 30); !hasCode(err, pgerrcode.SerializationFailure) {
			t.Errorf("the transfer gave %v", err)
		}
	})
	t.Run("mended", func(t *testing.T) {
		db := schema.Fork(t)
		db.FailCommits(t, 2, dsqltest.OC000)
		must(t, Transfer(t.Context(), db.Pool(), one, two, 30))
		if balance, err := Balance(t.Context(), db.Pool(), two); balance != 130 {
			t.Errorf("the balance is %d, %v", balance, err)
		}
	})
}

// A query's plan needs an index that is not valid yet.
func TestReadyMeansNoFullScan(t *testing.T) {
	t.Parallel()
	t.Run("caught", func(t *testing.T) {
		schema.Fork(t).EachPhase(t, createEmailIndex, func(t *testing.T, db *dsqltest.DB, job dsqltest.Job) {
			ready, err := FaultyReady(t.Context(), db.Pool())
			must(t, err)
			// It sends traffic to a full scan in every phase but one.
			if wrong := ready && scansAll(t, db); wrong != (job.Phase != dsqltest.PhaseDone) {
				t.Errorf("ready with a full scan: %v", wrong)
			}
		})
	})
	t.Run("mended", func(t *testing.T) {
		schema.Fork(t).EachPhase(t, createEmailIndex, func(t *testing.T, db *dsqltest.DB, _ dsqltest.Job) {
			ready, err := Ready(t.Context(), db.Pool())
			must(t, err)
			if slow := scansAll(t, db); ready == slow {
				t.Errorf("ready: %v, full scan: %v", ready, slow)
			}
		})
	})
}

// scansAll reports whether Balance reads the whole table, which EXPLAIN shows as a
// scan of the primary key.
func scansAll(t *testing.T, db *dsqltest.DB) bool {
	t.Helper()
	rows, _ := db.Pool().Query(t.Context(), "EXPLAIN "+selectBalance, one)
	plan, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(t, err)
	return !strings.Contains(strings.Join(plan, "\n"), "using accounts_email")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
