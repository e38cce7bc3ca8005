package querygen

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// growth is how many times as large the second set of tables is.
	growth = 4
	// A query is slow if it takes slowness times as long as on PostgreSQL, and at least noticeable.
	slowness   = 3
	noticeable = 5 * time.Millisecond
	// patience is how long PostgreSQL gets. A query that needs more is not judged.
	patience = 150 * time.Millisecond
)

// Slow is a query that dsql-local answers too slowly.
type Slow struct {
	Seed uint64
	SQL  string
	// Ours and Theirs are the times on the small tables and on the large ones.
	Ours, Theirs [2]time.Duration
}

func (s Slow) String() string {
	return fmt.Sprintf("seed %d: %s;\n  took %v, and on PostgreSQL %v", s.Seed, s.SQL, s.Ours, s.Theirs)
}

// isSlow reports whether the query is slow, or grows twice as fast as both its tables
// and PostgreSQL's time do.
func (s Slow) isSlow() bool {
	needed := max(growth, s.Theirs[1].Seconds()/s.Theirs[0].Seconds())
	return s.Ours[1] > noticeable && (s.Ours[1] > slowness*s.Theirs[1] || s.Ours[1].Seconds() > 2*needed*s.Ours[0].Seconds())
}

// SkewedRows returns the statements that fill each table up to so many rows. In every
// other column a few values are far commoner than the rest.
func (g *Generator) SkewedRows(count int) (inserts []string) {
	const firstID, batch = 20, 2500
	random := rand.New(rand.NewPCG(uint64(count), 0))
	for _, t := range g.relations[:g.tables] {
		var rows []string
		for id := firstID; id < count; id++ {
			row := []string{strconv.Itoa(id)}
			for i, c := range t.columns[1:] {
				row = append(row, skewedValue(random, c.kind, min(count, math.MaxInt16), i%2 == 1))
			}
			rows = append(rows, "("+strings.Join(row, ", ")+")")
		}
		for some := range slices.Chunk(rows, batch) {
			inserts = append(inserts, "INSERT INTO "+t.name+" VALUES "+strings.Join(some, ", "))
		}
	}
	return inserts
}

func skewedValue(random *rand.Rand, k kind, distinct int, isSkewed bool) string {
	rank := random.IntN(distinct)
	if isSkewed {
		rank = int(math.Pow(float64(distinct), random.Float64())) - 1
	}
	values := k.info().values
	switch {
	case random.IntN(20) == 0:
		return "NULL"
	case rank < len(values):
	case k == "int" || k == "big" || k == "num" || k == "float":
		return strconv.Itoa(rank)
	case k == "text":
		return fmt.Sprintf("'%s%d'", values[rank%len(values)], rank)
	}
	return "'" + values[rank%len(values)] + "'"
}

// CheckTimes runs a seed's first queries on dsql-local and on the PostgreSQL server at
// postgres, with tables of so many rows and of four times as many. It compares their
// answers, and notes the queries that are slow.
func (o *Outcome) CheckTimes(ctx context.Context, seed uint64, queries, rows int, postgres string) error {
	g := New(seed)
	var pairs [2]servers
	for size, count := range []int{rows, growth * rows} {
		pair, setup := &pairs[size], slices.Concat(g.Indexed, g.SkewedRows(count))
		defer pair.close()
		if err := errors.Join(pair.addLocal(ctx, setup), pair.addPostgres(ctx, postgres, append(setup, "VACUUM ANALYZE"))); err != nil {
			return fmt.Errorf("seed %d: %w", seed, err)
		}
	}
	for range queries {
		q := g.Query()
		o.Queries++
		if err := o.race(ctx, seed, q, &pairs); err != nil {
			return fmt.Errorf("seed %d: %s: %w", seed, q.SQL, err)
		}
	}
	return nil
}

// race times one query. One that looks slow gets more tries, and keeps its best times.
func (o *Outcome) race(ctx context.Context, seed uint64, q Query, pairs *[2]servers) error {
	const tries = 3
	best := Slow{Seed: seed, SQL: q.SQL, Ours: [2]time.Duration{time.Hour, time.Hour}, Theirs: [2]time.Duration{time.Hour, time.Hour}}
	for range tries {
		for size := range pairs {
			want, theirs, err := askWithin(ctx, pairs[size].conns[1], q, patience)
			if err != nil || want.err != nil {
				o.Unjudged++
				return err
			}
			got, ours, err := askWithin(ctx, pairs[size].conns[0], q, 2*slowness*patience)
			if err != nil {
				return err
			}
			if a, b := firstDifference(got, want); a != b && (got.err == nil || got.err.Code != pgerrcode.QueryCanceled && !excusable(got.err.Code)) {
				o.Differences = append(o.Differences, Difference{Seed: seed, SQL: q.SQL, Reference: "PostgreSQL", Got: a, Want: b})
				return nil
			}
			best.Ours[size], best.Theirs[size] = min(best.Ours[size], ours), min(best.Theirs[size], theirs)
		}
		if !best.isSlow() {
			o.WithRows++
			return nil
		}
	}
	o.Slow = append(o.Slow, best)
	return nil
}

// askWithin is ask, but cancels the query after a limit, and also returns its time.
func askWithin(ctx context.Context, conn *pgconn.PgConn, q Query, limit time.Duration) (answer, time.Duration, error) {
	cancelled, began := make(chan error, 1), time.Now()
	timer := time.AfterFunc(limit, func() { cancelled <- conn.CancelRequest(ctx) })
	a, err := ask(ctx, conn, q)
	took := time.Since(began)
	if !timer.Stop() {
		err = errors.Join(err, <-cancelled)
	}
	return a, took, err
}
