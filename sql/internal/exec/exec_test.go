package exec_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/aggfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/arrayfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/comparefn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/mathfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/textfn"
	"github.com/dsql-local/dsql-local/sql/internal/optimize"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// What queries return is tested by the scripts and by package querygen. These
// tests are of what a client cannot see: memory, allocations and cancellation.

var registry = fn.NewRegistry(comparefn.Register, mathfn.Register, textfn.Register, arrayfn.Register, aggfn.Register)

// quota is a session that only counts memory.
type quota struct {
	fn.Session
	held, limit int
}

var errQuota = errors.New("out of memory")

func (*quota) Setting(string) (string, bool) { return "", false }

func (q *quota) Reserve(bytes int) error {
	if q.held += bytes; bytes > 0 && q.held > q.limit {
		return errQuota
	}
	return nil
}

// compile returns a function that runs a query without tables.
func compile(ctx context.Context, t *testing.T, q *quota, sql string) func() error {
	t.Helper()
	env := &fn.Env{Context: ctx, Format: new(types.DefaultFormat()), Catalog: catalog.New(), Registry: registry, Session: q}
	statements, err := parse.Script(sql)
	if err != nil {
		t.Fatal(err)
	}
	s, err := bind.Statement(env, statements[0].Node, nil, false)
	if err == nil {
		err = optimize.Statement(env, s, optimize.Options{})
	}
	if err != nil {
		t.Fatal(err)
	}
	p, err := exec.Compile(s)
	if err != nil {
		t.Fatal(err)
	}
	txn := &table.Txn{Txn: &catalog.Txn{Store: new(storage.Txn)}}
	return func() error {
		_, err := p.Run(env, txn, nil, nil)
		return err
	}
}

// holders are queries that hold about as many rows as the series s has.
var holders = []string{
	"SELECT n FROM s ORDER BY -n",
	"SELECT n, count(*) FROM s GROUP BY n",
	"SELECT count(DISTINCT n) FROM s",
	"SELECT array_agg(n) FROM s",
	"SELECT a.n FROM s a JOIN s b USING (n)",
	"SELECT n FROM s EXCEPT SELECT n FROM s",
	"SELECT n IN (SELECT -n FROM s) FROM s",
	"SELECT sum(n) OVER (ORDER BY n) FROM s",
}

func overSeries(rows int, query string) string {
	return fmt.Sprintf("WITH s AS NOT MATERIALIZED (SELECT n FROM generate_series(1, %d) n) %s", rows, query)
}

// The sizes are a sixteenth of a million rows and of DSQL's 128 MiB.
func TestHeldRowsAreCountedTightlyAndGivenBack(t *testing.T) {
	for _, query := range holders {
		for limit, want := range map[int]error{8 << 20: nil, 256 << 10: errQuota} {
			q := &quota{limit: limit}
			if err := compile(t.Context(), t, q, overSeries(62500, query))(); !errors.Is(err, want) || q.held != 0 {
				t.Errorf("%s in %d bytes: got %v with %d bytes still held, want %v", query, limit, err, q.held, want)
			}
		}
	}
}

func TestRowsThatAreDoneWithAreNotCounted(t *testing.T) {
	for _, query := range []string{
		"SELECT n FROM s ORDER BY -n LIMIT 5",
		"SELECT (SELECT array_agg(m ORDER BY m) FROM generate_series(n, n + 3) m) FROM s",
	} {
		if err := compile(t.Context(), t, &quota{limit: 256 << 10}, overSeries(50000, query))(); err != nil {
			t.Errorf("%s: %v", query, err)
		}
	}
}

func TestEndlessRecursionRunsOutOfMemory(t *testing.T) {
	run := compile(t.Context(), t, &quota{limit: 1 << 20}, "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL TABLE r) SELECT count(*) FROM r")
	if err := run(); !errors.Is(err, errQuota) {
		t.Errorf("got %v", err)
	}
}

func TestCancellationGivesItsCause(t *testing.T) {
	cause := errors.New("cancelled")
	for _, query := range holders {
		ctx, cancel := context.WithCancelCause(t.Context())
		run := compile(ctx, t, &quota{limit: 1 << 20}, overSeries(math.MaxInt32, query))
		cancel(cause)
		if err := run(); !errors.Is(err, cause) {
			t.Errorf("%s: got %v", query, err)
		}
	}
}

func TestStreamingAllocatesNothingForEachRow(t *testing.T) {
	const rows = 10000
	run := compile(t.Context(), t, &quota{limit: 1 << 20}, overSeries(rows, `
		SELECT n % 3, sum(CASE WHEN n > 5 THEN m END) FROM s LEFT JOIN generate_series(1, 5) m ON m = n % 7
		WHERE n NOT IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10) GROUP BY 1`))
	allocations := testing.AllocsPerRun(3, func() {
		if err := run(); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > rows/50 {
		t.Errorf("%d rows took %v allocations", rows, allocations)
	}
}
