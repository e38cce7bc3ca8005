package dsqltest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/jobs/build"
)

// Conflict is a reason for which DSQL fails a commit with SQLSTATE 40001.
type Conflict string

// The conflicts, by the codes in their messages.
const (
	// OC000 says that another transaction changed the same row.
	OC000 Conflict = "OC000"
	// OC001 says that another transaction changed the schema.
	OC001 Conflict = "OC001"
)

// FailCommits makes the next n commits that write fail, and leave nothing behind.
// It replaces what is left of an earlier call, so 0 cancels that. The commits of
// jobs and of [DB.Exec] do not count.
func (db *DB) FailCommits(t testing.TB, n int, conflict Conflict) {
	t.Helper()
	db.mustBeOpen(t)
	check(t, db.engine.FailCommits(0, n, string(conflict)))
}

// InterruptCommits makes the next n commits that write fail with XX000, "server
// unavailable", which leaves their outcome unknown. With applied, they take effect
// all the same. It replaces what is left of an earlier call, or of [DB.FailCommits].
func (db *DB) InterruptCommits(t testing.TB, n int, applied bool) {
	t.Helper()
	db.mustBeOpen(t)
	check(t, db.engine.InterruptCommits(n, applied))
}

// FailConnections makes the next n connections fail, as they do while an idle
// cluster wakes up.
func (db *DB) FailConnections(t testing.TB, n int) {
	t.Helper()
	db.mustBeOpen(t)
	check(t, db.engine.FailConnections(n))
}

// EachConflict asks whether an application is right whichever of its commits
// conflicts. It runs body in the subtest "no conflict", and then once for each commit
// that wrote there, in a subtest such as "commit 2", where that commit fails with [OC000].
//
// Each subtest has a fork of db, which injects no other conflict. The body must make
// its commits in the same order each time, and must not call t.Parallel.
func (db *DB) EachConflict(t *testing.T, body func(t *testing.T, db *DB)) {
	t.Helper()
	only := Option{func(c *config) { c.Database.ConflictRate, c.Database.ConflictOnce = 0, false }}
	commits := 0
	passed := t.Run("no conflict", func(t *testing.T) {
		fork := db.Fork(t, only)
		body(t, fork)
		commits = fork.engine.Commits()
		if commits == 0 {
			t.Error("dsqltest: the body committed no write to the database that it was given")
		}
	})
	for n := 1; n <= commits && passed; n++ {
		t.Run(fmt.Sprint("commit ", n), func(t *testing.T) {
			fork := db.Fork(t, only)
			check(t, fork.engine.FailCommits(n-1, 1, string(OC000)))
			body(t, fork)
		})
	}
}

// AdvanceClock moves the database's clock forward, and with it now(), the delay
// and retention of jobs, and the age of transactions and connections.
func (db *DB) AdvanceClock(t testing.TB, d time.Duration) {
	t.Helper()
	db.mustBeOpen(t)
	check(t, db.engine.AdvanceClock(d))
}

// Duplicate is a key that a unique index holds more than once.
type Duplicate struct {
	// Key has the form (a, b)=(1, 2).
	Key   string
	Count int
}

// Duplicates returns the keys that failed the build of a unique index, or are
// going to, in the index's order. The index is named as in SQL.
func (db *DB) Duplicates(t testing.TB, index string) []Duplicate {
	t.Helper()
	db.mustBeOpen(t)
	found, err := db.duplicates(index)
	check(t, err)
	return found
}

func (db *DB) duplicates(index string) (found []Duplicate, err error) {
	err = db.engine.Duplicates(context.Background(), index, func(key string, count int) error {
		found = append(found, Duplicate{key, count})
		return nil
	})
	return found, err
}

// Mismatch is a disagreement between an index and its table.
type Mismatch struct {
	// Problem is "missing" for a row without its entry, "extra" for an entry
	// without its row, and "wrong" for an entry with outdated contents.
	Problem string
	// Key is the row's key in the index, in the form (a, b)=(1, 2).
	Key string
}

// CheckIndex compares an index with its table. It returns nothing for a valid
// index, and for one that is half built it returns what is still missing.
func (db *DB) CheckIndex(t testing.TB, index string) (found []Mismatch) {
	t.Helper()
	db.mustBeOpen(t)
	check(t, db.engine.CheckIndex(context.Background(), index, func(problem build.Problem, key string) error {
		found = append(found, Mismatch{string(problem), key})
		return nil
	}))
	return found
}
