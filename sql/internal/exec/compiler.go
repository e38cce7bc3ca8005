package exec

import (
	"errors"
	"fmt"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// step runs a node to its end, or takes one row that lies in the frame.
type step func(*run) error

// compiler hands out the places in a run as it compiles one statement.
type compiler struct {
	shape
	profile Profile
	// operand is the slot that a plan.Operand reads.
	operand int
	// varying counts the expressions so far that may differ from row to row.
	varying int
	// oneShot is set while compiling expressions that are evaluated about once.
	oneShot bool
	// stored is set for an expression whose runs outlast a statement.
	stored bool
	ctes   map[*plan.CTE]*cte
	hashes map[*plan.Hash]*hash
	// stoppables counts the nodes around the one being compiled that may stop early,
	// and paused lists the WITH queries that such a node can leave unfinished.
	stoppables int
	paused     []*cte
	work       map[plan.ColumnID]state[recursion]
}

func (c *compiler) scratch(n int) span {
	c.values += n
	return span{c.values - n, c.values}
}

func (c *compiler) counter() int {
	c.counters++
	return c.counters - 1
}

// node returns the step that runs n, and takes next for each of its rows.
func (c *compiler) node(n plan.Node, next step) step {
	return c.metered(n, next, func(next step) step { return c.bareNode(n, next) })
}

// metered compiles a node so that EXPLAIN ANALYZE can count its rows and its time.
func (c *compiler) metered(n plan.Node, next step, compile func(next step) step) step {
	if c.profile == nil {
		return compile(next)
	}
	m := c.profile.meter(n)
	return m.around(compile(m.before(next)))
}

func (c *compiler) bareNode(n plan.Node, next step) step {
	switch n := n.(type) {
	case *plan.Scan:
		return c.scan(n, next)
	case *plan.SystemScan:
		return c.systemScan(n, nil, next)
	case *plan.Values:
		return c.valuesNode(n, next)
	case *plan.Feed:
		return feed(n, next)
	case *plan.Generate:
		return c.generate(n, next)
	case *plan.Filter:
		if scan, isSystem := n.Input.(*plan.SystemScan); isSystem {
			return c.metered(scan, c.where(n, n.Cond, next), func(next step) step { return c.systemScan(scan, scan.LookupBy(n.Cond), next) })
		}
		return c.node(n.Input, c.where(n, n.Cond, next))
	case *plan.Project:
		return c.project(n, next)
	case *plan.Join:
		return c.join(n, next)
	case *plan.Hash:
		return c.hash(n).probe(next)
	case *plan.Memoize:
		return c.memoize(n, next)
	case *plan.Sort:
		return c.sort(n, next)
	case *plan.Limit:
		return c.limit(n, next)
	case *plan.Distinct:
		return c.distinct(n, next)
	case *plan.SetOp:
		return c.setOp(n, next)
	case *plan.WorkScan:
		return c.workScan(n, next)
	case *plan.CTEScan:
		return c.cteScan(n, next)
	case *plan.Aggregate:
		return c.aggregate(n, next)
	case *plan.Window:
		return c.window(n, next)
	case *plan.Insert:
		return c.insert(n, next)
	case *plan.Update:
		return c.update(n, next)
	case *plan.Delete:
		return c.delete(n, next)
	case *plan.Lock:
		return c.lock(n, next)
	}
	panic(fmt.Sprintf("exec: unknown node %T", n))
}

// stoppable compiles a node whose rows may stop being wanted. It gives consume
// the error with which to say so, which ends this node and no other.
func (c *compiler) stoppable(n plan.Node, consume func(stop error) step) step {
	stop := errors.New("exec: enough rows")
	c.stoppables++
	input := c.node(n, consume(stop))
	c.stoppables--
	return func(r *run) error {
		if err := input(r); !errors.Is(err, stop) {
			return err
		}
		return nil
	}
}

// where returns a step that takes next if n's condition, unless nil, is true.
func (c *compiler) where(n plan.Node, cond plan.Expr, next step) step {
	if cond == nil {
		return next
	}
	holds := c.condition(n, cond)
	return func(r *run) error {
		if !holds(r) {
			return nil
		}
		return next(r)
	}
}

// condition compiles n's condition, and nil to nil.
func (c *compiler) condition(n plan.Node, cond plan.Expr) test {
	switch {
	case cond == nil:
		return nil
	case c.profile == nil:
		return c.test(cond)
	}
	return c.countedTest(n, cond)
}

// gather compiles a node whose rows are added to the buffer that into returns.
func (c *compiler) gather(n plan.Node, columns []plan.ColumnID, into func(*run) *buffer) step {
	at := c.scratch(len(columns))
	return c.node(n, func(r *run) error {
		row := at.in(r)
		r.save(columns, row)
		into(r).push(r, row)
		return nil
	})
}
