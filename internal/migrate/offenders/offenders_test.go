package offenders_test

import (
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/offenders"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

func TestEqualKeysOfDifferentTextAreDuplicates(t *testing.T) {
	db, err := client.Connect(t.Context(), client.Options{DSN: testserver.Start(t, "--job-delay=1h"), RetryTimeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	query := func(sql string) [][]string {
		t.Helper()
		rows, err := db.Query(t.Context(), sql)
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	query("CREATE DOMAIN measure AS float8")
	query("CREATE DOMAIN weight AS measure")
	query("CREATE TABLE t (id int PRIMARY KEY, w weight, n text)")
	query("INSERT INTO t SELECT i, CASE WHEN i % 2 = 0 THEN '0' ELSE '-0' END::float8, i / 2 || repeat('.0', i % 2) FROM generate_series(0, 39) i")
	query("CREATE UNIQUE INDEX ASYNC u ON t (w, (n::numeric)) WHERE id < 30")
	duplicates, err := offenders.OfIndex(t.Context(), db, query("SELECT 'u'::regclass::oid")[0][0])
	if err != nil {
		t.Fatal(err)
	}
	if rows := query(duplicates.Query()); len(rows) != 15 {
		t.Errorf("%s lists %d keys, want 15", duplicates.Query(), len(rows))
	}
}
