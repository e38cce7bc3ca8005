package bind

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// windows are the windows of one level.
type windows struct {
	// defined is the WINDOW clause.
	defined []*pg.WindowDef
	nodes   []*plan.Window
	columns plan.ColumnSet
}

func (s *scope) defineWindows(nodes []*pg.Node) {
	atMost(len(nodes), maxWindows, "windows in one query")
	for _, node := range nodes {
		def := node.GetWindowDef()
		if slices.ContainsFunc(s.windows.defined, func(o *pg.WindowDef) bool { return o.Name == def.Name }) {
			fail(def.Location, pgerrcode.WindowingError, `window "%s" is already defined`, def.Name)
		}
		s.windows.defined = append(s.windows.defined, s.inherit(def))
	}
}

func (s *scope) namedWindow(name string, location int32) *pg.WindowDef {
	i := slices.IndexFunc(s.windows.defined, func(o *pg.WindowDef) bool { return o.Name == name })
	if i < 0 {
		fail(location, pgerrcode.UndefinedObject, `window "%s" does not exist`, name)
	}
	return s.windows.defined[i]
}

// inherit fills in what a definition takes from the window that it names.
func (s *scope) inherit(def *pg.WindowDef) *pg.WindowDef {
	if def.Refname == "" {
		return def
	}
	base := s.namedWindow(def.Refname, def.Location)
	switch {
	case len(def.PartitionClause) > 0:
		fail(def.Location, pgerrcode.WindowingError, `cannot override PARTITION BY clause of window "%s"`, def.Refname)
	case len(def.OrderClause) > 0 && len(base.OrderClause) > 0:
		fail(def.Location, pgerrcode.WindowingError, `cannot override ORDER BY clause of window "%s"`, def.Refname)
	case base.FrameOptions&parse.FrameWritten != 0:
		fail(def.Location, pgerrcode.WindowingError, `cannot copy window "%s" because it has a frame clause`, def.Refname)
	}
	return &pg.WindowDef{
		Name: def.Name, PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, def.OrderClause),
		FrameOptions: def.FrameOptions, StartOffset: def.StartOffset, EndOffset: def.EndOffset, Location: def.Location,
	}
}

func (s *scope) windowCall(c *pg.FuncCall, call *plan.Call, setsBefore int) plan.Expr {
	switch f := call.Func; {
	case f.Window == nil && f.NewAggregate == nil:
		fail(c.Location, pgerrcode.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", f.Name)
	case f.OrderedSet:
		fail(c.Location, pgerrcode.FeatureNotSupported, "OVER is not supported for ordered-set aggregate %s", f.Name)
	case c.AggDistinct:
		fail(c.Location, pgerrcode.FeatureNotSupported, "DISTINCT is not implemented for window functions")
	case len(c.AggOrder) > 0:
		fail(c.Location, pgerrcode.FeatureNotSupported, "aggregate ORDER BY is not implemented for window functions")
	case c.AggFilter != nil && f.Window != nil:
		fail(c.Location, pgerrcode.FeatureNotSupported, "FILTER is not implemented for non-aggregate window functions")
	case len(s.setCalls) > setsBefore:
		pgerr.Raise(misplacedSet("window function calls cannot contain set-returning function calls", s.setCalls[setsBefore].location))
	case plan.Reads(call).Meets(s.windows.columns):
		fail(locateRead(s.windows.columns, call), pgerrcode.WindowingError, "window function calls cannot be nested")
	case !s.clause.windows:
		fail(c.Location, pgerrcode.WindowingError, "window functions are not allowed in %s", s.clause.name)
	}
	def := c.Over
	if def.Name != "" {
		def = s.namedWindow(def.Name, def.Location)
	} else {
		def = s.inherit(def)
	}
	column := s.addCall(&s.window(def).Calls, s.aggregateParts(c, call), call.Domain, c.Location)
	s.windows.columns.Add(column.ID)
	return column
}

// window returns this level's node for a definition.
func (s *scope) window(def *pg.WindowDef) *plan.Window {
	defer s.enter(clause{name: "window definitions", aggregates: true, sets: true})()
	defer s.collateApart()()
	w := &plan.Window{}
	checkOutputs(len(def.PartitionClause) + len(def.OrderClause))
	atMost(len(s.windows.nodes), maxWindows, "windows in one query")
	for _, node := range def.PartitionClause {
		e := s.typed(s.expr(node))
		needEquality(e.Type(), locate(node))
		w.Partition = append(w.Partition, e)
	}
	for _, node := range def.OrderClause {
		by := node.GetSortBy()
		w.Order = append(w.Order, sortKey(s.typed(s.expr(by.Node)), by))
	}
	w.Frame = s.frame(def, w.Order)
	for _, o := range s.windows.nodes {
		if sameExprs(o.Partition, w.Partition) && sameOrder(o.Order, w.Order) && sameFrame(o.Frame, w.Frame) {
			return o
		}
	}
	s.windows.nodes = append(s.windows.nodes, w)
	return w
}

// addWindows puts this level's windows on input, in PostgreSQL's order: it numbers
// the keys as the query names them, those of ORDER BY first, and runs the window
// with the lowest numbers last. That decides how rows which tie reach each window.
func (s *scope) addWindows(input plan.Node, order *ordering) plan.Node {
	windows := lists.Filter(s.windows.nodes, func(w *plan.Window) bool { return len(w.Calls) > 0 })
	if len(windows) == 0 {
		return input
	}
	var named []plan.Expr
	number := func(e plan.Expr) int {
		s.weigh(0)
		if plan.Index(named, e) < 0 {
			named = append(named, e)
		}
		return plan.Index(named, e)
	}
	for _, key := range order.keys {
		number(key.Expr)
	}
	var reads plan.ColumnSet
	keys := map[*plan.Window][]int{}
	for _, w := range windows {
		var sorted []int
		for _, key := range w.Order {
			// Of two directions of one key, the descending one runs first.
			sorted = append(sorted, 2*number(key.Expr))
			if key.Desc {
				sorted[len(sorted)-1]++
			}
		}
		for _, e := range w.Partition {
			keys[w] = append(keys[w], 2*number(e))
		}
		keys[w], reads = append(keys[w], sorted...), reads.Union(plan.NodeReads(w))
	}
	slices.SortStableFunc(windows, func(a, b *plan.Window) int { return slices.Compare(keys[b], keys[a]) })
	input = s.generate(input, reads)
	for _, w := range windows {
		w.Input, input = input, w
	}
	return input
}

func sameFrame(a, b plan.Frame) bool {
	same := func(x, y plan.FrameBound) bool { return x.Kind == y.Kind && plan.Same(x.Offset, y.Offset) }
	return a.Unit == b.Unit && a.Exclude == b.Exclude && same(a.Start, b.Start) && same(a.End, b.End)
}

func (s *scope) frame(def *pg.WindowDef, order []plan.SortKey) (f plan.Frame) {
	options, keyword := def.FrameOptions, "RANGE"
	switch {
	case options&parse.FrameRows != 0:
		f.Unit, keyword = plan.Rows, "ROWS"
	case options&parse.FrameGroups != 0:
		f.Unit, keyword = plan.Groups, "GROUPS"
		if len(order) == 0 {
			fail(def.Location, pgerrcode.WindowingError, "GROUPS mode requires an ORDER BY clause")
		}
	}
	switch {
	case options&parse.FrameExcludeCurrentRow != 0:
		f.Exclude = plan.ExcludeCurrentRow
	case options&parse.FrameExcludeGroup != 0:
		f.Exclude = plan.ExcludeGroup
	case options&parse.FrameExcludeTies != 0:
		f.Exclude = plan.ExcludeTies
	}
	bound := func(options int32, offset *pg.Node) (b plan.FrameBound) {
		kinds := []int32{parse.FrameUnboundedPreceding, parse.FramePreceding, parse.FrameCurrentRow, parse.FrameFollowing, parse.FrameUnboundedFollowing}
		b.Kind = plan.BoundKind(slices.IndexFunc(kinds, func(bit int32) bool { return options&bit != 0 }))
		switch {
		case offset == nil:
		case f.Unit != plan.Range:
			b.Offset = s.require(s.fixedValue(keyword, "window "+keyword, offset), types.Int8, keyword, offset)
		case len(order) != 1:
			fail(def.Location, pgerrcode.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
		default:
			s.rangeBound(&b, order[0], offset)
		}
		return b
	}
	f.Start, f.End = bound(options, def.StartOffset), bound(options>>1, def.EndOffset)
	return f
}

// rangeTypes gives, for an ordering key's type, the type in which it is moved
// and the type of the offset.
var rangeTypes = map[*types.Type][2]*types.Type{
	types.Int2: {types.Numeric, types.Int8}, types.Int4: {types.Numeric, types.Int8}, types.Int8: {types.Numeric, types.Int8},
	types.Float4: {types.Float8, types.Float8}, types.Float8: {types.Float8, types.Float8}, types.Numeric: {types.Numeric, types.Numeric},
	types.Date: {types.Timestamp, types.Interval}, types.Timestamp: {types.Timestamp, types.Interval},
	types.TimestampTZ: {types.TimestampTZ, types.Interval}, types.Interval: {types.Interval, types.Interval},
	types.Time: {types.Numeric, types.Interval}, types.TimeTZ: {types.Numeric, types.Interval},
}

func (s *scope) rangeBound(b *plan.FrameBound, key plan.SortKey, node *pg.Node) {
	const unsupported = "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s"
	offset, t := s.fixedValue("RANGE", "window RANGE", node), key.Expr.Type()
	as, ok := rangeTypes[t]
	if !ok {
		fail(locate(node), pgerrcode.FeatureNotSupported, unsupported, strings.Replace(t.SQLName, "character varying", "text", 1))
	}
	b.Offset = s.cast(offset, as[1], types.NoTypmod, fn.Implicit)
	if b.Offset == nil {
		pgerr.Raise(pgerr.New(pgerrcode.FeatureNotSupported, unsupported+" and offset type %s", t, offset.Type()).
			WithHint("Cast the offset value to an appropriate type.").At(locate(node)))
	}
	sign := "+"
	if (b.Kind == plan.Preceding) != key.Desc {
		sign = "-"
	}
	if t == types.Time || t == types.TimeTZ {
		b.Key, b.Offset = onTimeLine(key.Expr), onTimeLine(b.Offset)
	} else {
		b.Key = s.implicitly(key.Expr, as[0])
	}
	b.Edge = s.operator(sign, b.Key, b.Offset, -1)
}

// onTimeLine converts a time of day, or an offset from one, to a number of
// microseconds, which does not wrap at midnight. An offset's days and months do
// not count. A time's zone goes after the decimal point, where it only breaks ties.
func onTimeLine(e plan.Expr) plan.Expr {
	const zoneDigits, zoneUnit = 6, 1_000_000
	from := e.Type()
	convert := func(_ *fn.Env, v types.Value) (types.Value, error) {
		switch from {
		case types.Interval:
			return types.NumericFromInt(v.Interval().Micros), nil
		case types.TimeTZ:
			t := v.TimeTZ()
			return types.NumericFromScaled(t.UTC()*zoneUnit-int64(t.Offset), zoneDigits), nil
		}
		return types.NumericFromInt(v.Int()), nil
	}
	return conversion{convert: convert}.apply(e, types.Numeric, types.NoTypmod, fn.Implicit)
}
