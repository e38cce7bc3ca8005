package deparse

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// aggregate prints a call of an aggregate or of a window function.
func (w *writer) aggregate(c *Call) {
	written, args := c.Written, w.arguments(c.Bound)[:c.Bound.Written]
	w.write(w.functionName(c.Bound.Func), "(")
	w.writeIf(written.AggStar, "*")
	w.writeIf(written.AggDistinct, "DISTINCT ")
	if written.AggWithinGroup {
		direct := len(written.Args)
		w.enclosed("", args[:direct], ") WITHIN GROUP (ORDER BY ")
		for i, key := range written.AggOrder {
			w.writeIf(i > 0, ", ")
			w.key(args[direct+i])
			w.direction(key.GetSortBy())
		}
	} else {
		// A key must go on matching its argument, so in stored text neither shows a
		// cast that the other lacks.
		showCasts := !w.storing || len(written.AggOrder) == 0
		separated(w, ", ", args, func(arg plan.Expr) { w.expr(arg, showCasts) })
		w.aggregateOrder(written.AggOrder, args)
	}
	w.write(")")
	w.filterAndWindow(written.AggFilter, written.Over)
}

// aggregateOrder prints the ORDER BY inside an aggregate. PostgreSQL sorts by an
// argument where that is a key with an implicit cast.
func (w *writer) aggregateOrder(keys []*pg.Node, args []plan.Expr) {
	w.writeIf(len(keys) > 0, " ORDER BY ")
	w.orderBy(keys, func(node *pg.Node) {
		e := w.bound(node)
		i := slices.IndexFunc(args, func(arg plan.Expr) bool {
			cast, ok := arg.(*plan.Cast)
			return ok && cast.Context != fn.Explicit && plan.Same(cast.Arg, e)
		})
		if i >= 0 && !w.storing {
			e = args[i]
		}
		w.key(e)
	})
}

func (w *writer) filterAndWindow(filter *pg.Node, over *pg.WindowDef) {
	if filter != nil {
		w.write(" FILTER (WHERE ")
		w.node(filter)
		w.write(")")
	}
	if over == nil {
		return
	}
	w.write(" OVER ")
	if name := cmp.Or(over.Name, w.windowName(over)); name != "" {
		w.write(parse.QuoteIdent(name))
	} else {
		w.window(over)
	}
}

// windowName returns the name that WINDOW gives to a definition like def, or "".
func (w *writer) windowName(def *pg.WindowDef) string {
	sameSortKey := func(a, b *pg.Node) bool {
		x, y := a.GetSortBy(), b.GetSortBy()
		return x.SortbyDir == y.SortbyDir && x.SortbyNulls == y.SortbyNulls && w.sameKey(a, b)
	}
	for _, node := range w.level.windows {
		other := node.GetWindowDef()
		if !w.storing && other.Refname == def.Refname && other.FrameOptions == def.FrameOptions &&
			w.sameKey(other.StartOffset, def.StartOffset) && w.sameKey(other.EndOffset, def.EndOffset) &&
			slices.EqualFunc(other.PartitionClause, def.PartitionClause, w.sameKey) && slices.EqualFunc(other.OrderClause, def.OrderClause, sameSortKey) {
			return other.Name
		}
	}
	return ""
}

func (w *writer) window(def *pg.WindowDef) {
	var parts []func()
	if def.Refname != "" {
		parts = append(parts, func() { w.write(parse.QuoteIdent(def.Refname)) })
	}
	key := func(node *pg.Node) { w.key(w.bound(node)) }
	if len(def.PartitionClause) > 0 {
		parts = append(parts, func() {
			w.write("PARTITION BY ")
			separated(w, ", ", w.withoutRepeats(def.PartitionClause), key)
		})
	}
	if len(def.OrderClause) > 0 {
		parts = append(parts, func() {
			w.write("ORDER BY ")
			w.orderBy(def.OrderClause, key)
		})
	}
	if def.FrameOptions&parse.FrameWritten != 0 {
		parts = append(parts, func() { w.frame(def) })
	}
	w.write("(")
	separated(w, " ", parts, func(print func()) { print() })
	w.write(")")
}

func (w *writer) frame(def *pg.WindowDef) {
	has := func(bit int32) bool { return def.FrameOptions&bit != 0 }
	switch {
	case has(parse.FrameRows):
		w.write("ROWS ")
	case has(parse.FrameGroups):
		w.write("GROUPS ")
	default:
		w.write("RANGE ")
	}
	w.writeIf(has(parse.FrameBetween), "BETWEEN ")
	w.frameBound(def.FrameOptions, def.StartOffset)
	if has(parse.FrameBetween) {
		w.write(" AND ")
		w.frameBound(def.FrameOptions>>1, def.EndOffset)
	}
	w.writeIf(has(parse.FrameExcludeCurrentRow), " EXCLUDE CURRENT ROW")
	w.writeIf(has(parse.FrameExcludeGroup), " EXCLUDE GROUP")
	w.writeIf(has(parse.FrameExcludeTies), " EXCLUDE TIES")
}

func (w *writer) frameBound(options int32, offset *pg.Node) {
	if offset != nil {
		w.rowCount(offset)
	}
	w.writeIf(options&parse.FrameUnboundedPreceding != 0, "UNBOUNDED PRECEDING")
	w.writeIf(options&parse.FramePreceding != 0, " PRECEDING")
	w.writeIf(options&parse.FrameCurrentRow != 0, "CURRENT ROW")
	w.writeIf(options&parse.FrameFollowing != 0, " FOLLOWING")
	w.writeIf(options&parse.FrameUnboundedFollowing != 0, "UNBOUNDED FOLLOWING")
}
