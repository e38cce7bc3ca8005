package exec

import (
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// cte is a compiled WITH query, which all its scans share.
type cte struct {
	*plan.CTE
	place state[cteRows]
	fill  step
}

// cteRows holds the rows of a WITH query, while its outer columns keep their values.
type cteRows struct {
	memo
	rows buffer
	// While the query runs as a coroutine, resume makes it add one more row, pause
	// is how it waits for that, and abandon ends it. Otherwise all three are nil.
	resume  func() (error, bool)
	pause   func(error) bool
	abandon func()
}

var errCTEAbandoned = errors.New("exec: the WITH query's rows are no longer wanted")

func (c *compiler) cte(n *plan.CTE) *cte {
	if w := c.ctes[n]; w != nil {
		return w
	}
	w, at := &cte{CTE: n, place: newState[cteRows](c)}, c.scratch(len(n.Columns))
	w.fill = c.node(n.Plan, func(r *run) error {
		s, row := w.place.in(r), at.in(r)
		r.save(n.Columns, row)
		s.rows.push(r, row)
		if s.pause != nil && !s.pause(nil) {
			return errCTEAbandoned
		}
		return nil
	})
	if c.ctes == nil {
		c.ctes = map[*plan.CTE]*cte{}
	}
	c.ctes[n] = w
	return w
}

// rows runs the query to its end, unless it has done so already.
func (w *cte) rows(r *run) (*buffer, error) {
	s := w.place.in(r)
	if s.stale(r, w.Free) {
		s.discard(r)
		return &s.rows, w.fill(r)
	}
	return &s.rows, s.reach(math.MaxInt)
}

// start makes the query ready to run row by row, unless its rows still hold.
func (w *cte) start(r *run) *cteRows {
	s := w.place.in(r)
	if s.stale(r, w.Free) {
		s.discard(r)
		s.resume, s.abandon = iter.Pull(func(pause func(error) bool) {
			s.pause = pause
			if err := w.fill(r); err != nil {
				pause(err)
			}
		})
	}
	return s
}

// reach resumes the query until it has so many rows, or has ended.
func (s *cteRows) reach(rows int) error {
	for s.resume != nil && s.rows.len < rows {
		if err, running := s.resume(); err != nil || !running {
			s.stop()
			return err
		}
	}
	return nil
}

func (s *cteRows) stop() {
	if s.abandon != nil {
		s.abandon()
	}
	s.resume, s.pause, s.abandon = nil, nil, nil
}

func (s *cteRows) discard(r *run) {
	s.stop()
	s.rows.reset(r)
}

// cteScan reads a WITH query. Under a reader that may stop early, such as LIMIT,
// the query runs only as far as it is read, if running further would show.
func (c *compiler) cteScan(n *plan.CTEScan, next step) step {
	w := c.cte(n.CTE)
	if c.stoppables > 0 && canPause(n.CTE.Plan) && (plan.NodeVolatility(n.CTE.Plan) == catalog.Volatile || isRecursive(n.CTE.Plan)) {
		c.paused = append(c.paused, w)
		return w.scanLazily(n.Columns, next)
	}
	return func(r *run) error {
		rows, err := w.rows(r)
		if err != nil {
			return err
		}
		return rows.replay(r, n.Columns, next)
	}
}

func (w *cte) scanLazily(columns []plan.ColumnID, next step) step {
	return func(r *run) error {
		s := w.start(r)
		for i := 0; ; i++ {
			if err := s.reach(i + 1); err != nil || i == s.rows.len {
				return err
			}
			r.tick()
			r.load(columns, s.rows.row(i))
			if err := next(r); err != nil {
				return err
			}
		}
	}
}

// canPause reports whether a query may stand still while others run. A write may
// not, and neither may a user's function, which has changed the connection's state.
func canPause(query plan.Node) bool {
	return !plan.HasNode(query, func(n plan.Node) bool {
		switch n := n.(type) {
		case *plan.Insert, *plan.Update, *plan.Delete:
			return true
		case *plan.Generate:
			return slices.ContainsFunc(n.Sources, func(s plan.Source) bool {
				call, ok := s.Expr.(*plan.Call)
				return ok && call.Func.User != nil
			})
		}
		return false
	})
}

// isRecursive reports whether a query is recursive.
func isRecursive(query plan.Node) bool {
	return plan.HasNode(query, func(n plan.Node) bool {
		union, ok := n.(*plan.SetOp)
		return ok && union.Work != 0
	})
}

// finishCTEs extends a statement's root to run the data-modifying WITH queries
// that it has left unread, and to end those that it has left paused. As in
// PostgreSQL, the last of the unread ones runs first.
func (c *compiler) finishCTEs(root step, writers []*plan.CTE) step {
	unread := lists.Map(writers, c.cte)
	paused := c.paused
	if len(unread)+len(paused) == 0 {
		return root
	}
	return func(r *run) error {
		defer func() {
			for _, w := range paused {
				w.place.in(r).stop()
			}
		}()
		if err := root(r); err != nil {
			return err
		}
		for _, w := range slices.Backward(unread) {
			if _, err := w.rows(r); err != nil {
				return err
			}
		}
		return nil
	}
}
