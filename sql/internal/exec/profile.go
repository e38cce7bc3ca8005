package exec

import (
	"time"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// Profile records what each node of a statement did, for EXPLAIN ANALYZE.
type Profile map[plan.Node]*Stats

// Stats are a node's totals over all its loops.
type Stats struct {
	Loops, Rows int64
	// Startup is the time to the first row, and Total that to the last. Both
	// include the node's inputs, and neither what its parent does with a row.
	Startup, Total time.Duration
	// Rejected counts the rows that failed each conjunct of its condition.
	Rejected []int64
	// Entries counts what a Scan read from its index.
	Entries int64
	// Conflicts counts the rows for which an Insert found one in the way.
	Conflicts int64
	// Buckets and Memory are the most slots that a Hash had, and the most bytes that
	// it held against the statement's quota.
	Buckets, Memory int
}

// CompileProfiled is Compile for a Program that fills a Profile as it runs, and
// so must not be shared.
func CompileProfiled(s *plan.Statement) (*Program, Profile, error) {
	profile := Profile{}
	p, err := compile(s, profile)
	return p, profile, err
}

// of returns n's Stats, or nil if there is no profile.
func (p Profile) of(n plan.Node) *Stats {
	if p != nil && p[n] == nil {
		p[n] = new(Stats)
	}
	return p[n]
}

// meter times a node. Its clock stands still while the parent has the row.
type meter struct {
	*Stats
	resumed time.Time
	started bool
}

func (p Profile) meter(n plan.Node) *meter { return &meter{Stats: p.of(n)} }

func (m *meter) pause() {
	spent := time.Since(m.resumed)
	m.Total += spent
	if !m.started {
		m.Startup += spent
		m.started = true
	}
}

func (m *meter) around(node step) step {
	return func(r *run) error {
		m.Loops++
		m.resumed, m.started = time.Now(), false
		err := node(r)
		m.pause()
		return err
	}
}

func (m *meter) before(next step) step {
	return func(r *run) error {
		m.Rows++
		m.pause()
		err := next(r)
		m.resumed = time.Now()
		return err
	}
}

func (c *compiler) countedTest(n plan.Node, cond plan.Expr) test {
	stats, tests := c.profile.of(n), c.tests(plan.Conjuncts(cond))
	stats.Rejected = make([]int64, len(tests))
	return func(r *run) bool {
		for i, holds := range tests {
			if !holds(r) {
				stats.Rejected[i]++
				return false
			}
		}
		return true
	}
}
