package dsqltest_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/dsqltest"
)

func TestAWakingClusterAndAnUnknownCommit(t *testing.T) {
	db := dsqltest.New(t)
	db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY)")
	db.FailConnections(t, 1)
	if _, err := pgx.Connect(t.Context(), db.URL()); err == nil || !strings.Contains(err.Error(), "waking up cluster") {
		t.Errorf("the first connection: %v", err)
	}
	db.InterruptCommits(t, 1, true)
	for _, want := range []string{"server unavailable", "duplicate key"} {
		if _, err := db.Pool().Exec(t.Context(), "INSERT INTO t VALUES (1)"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}
