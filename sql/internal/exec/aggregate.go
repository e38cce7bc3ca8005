package exec

import (
	"encoding/binary"
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// aggregation is a compiled plan.Aggregate. The groups of all its grouping sets
// share one table, in which a key starts with its set's number.
type aggregation struct {
	*plan.Aggregate
	keys  *tuple
	sets  []groupingSet
	calls []*aggregateCall
	// at is scratch for a group's row: its keys, and then its set's number if
	// there are several.
	at    span
	place state[groups]
}

type groupingSet struct {
	keys []int
	// hashed leaves out keys that cannot be compared. Such a key is there only
	// because the others determine it.
	hashed []int
}

// groups is the state of an aggregation.
type groups struct {
	keys keyTable
	rows buffer
	// totals has an accumulator for each call of each group.
	totals []fn.Aggregate
	room   allowance
	// current has the input row's group in each set.
	current []int
}

// accumulatorSize is what each call counts against the quota for each group.
const accumulatorSize = 2 * wordSize

func (c *compiler) aggregate(n *plan.Aggregate, next step) step {
	a := &aggregation{Aggregate: n, keys: c.tuple(n.Keys), sets: groupingSets(n), place: newState[groups](c)}
	a.at = c.scratch(len(n.Keys) + min(len(a.sets)-1, 1))
	for i, call := range n.Calls {
		a.calls = append(a.calls, c.aggregateCall(call, i, len(n.Calls)))
		a.calls[i].hasOneGroup = n.Sorted || len(n.Keys) == 0 && n.Sets == nil
	}
	take := a.take
	if n.Sorted {
		take = a.takeSorted(next)
	}
	input := c.node(n.Input, take)
	if n.Splits != nil && c.profile == nil {
		input = c.parallel(a, input)
	}
	return func(r *run) error {
		g := a.open(r)
		defer a.reset(r, g)
		if err := input(r); err != nil {
			return err
		}
		return a.emit(r, g, next)
	}
}

// open returns the state of a run, with the groups that exist even without rows.
func (a *aggregation) open(r *run) *groups {
	g := a.place.in(r)
	g.current = slices.Grow(g.current[:0], len(a.sets))[:len(a.sets)]
	for i, set := range a.sets {
		if len(set.keys) == 0 {
			g.current[i] = a.group(r, g, i, nil)
		}
	}
	return g
}

// emit takes a step for each group.
func (a *aggregation) emit(r *run, g *groups, next step) error {
	for _, call := range a.calls {
		call.flush(r, g)
	}
	for i := range g.rows.len {
		r.tick()
		a.load(r, g, i)
		if err := next(r); err != nil {
			return err
		}
	}
	return nil
}

// takeSorted returns the step for an input in which each group's rows come together.
// It holds one group, and yields that when the next begins.
func (a *aggregation) takeSorted(next step) step {
	var by ordering
	for _, k := range a.sets[0].hashed {
		by = append(by, newSortKey(plan.SortKey{Expr: a.Keys[k]}, k))
	}
	return func(r *run) error {
		g, keys := a.place.in(r), a.keys.eval(r)
		if g.rows.len == 0 || by.compare(keys, g.rows.row(0)) != 0 {
			if err := a.emit(r, g, next); err != nil {
				return err
			}
			// A key that is a plain column is the input's too, which still needs its value.
			r.load(a.KeyColumns, keys)
			a.reset(r, g)
			a.start(r, g, 0, keys)
		}
		a.accumulate(r, g)
		return nil
	}
}

func groupingSets(n *plan.Aggregate) []groupingSet {
	lists := n.Sets
	if lists == nil {
		lists = [][]int{nil}
		for i := range n.Keys {
			lists[0] = append(lists[0], i)
		}
	}
	sets := make([]groupingSet, len(lists))
	for i, keys := range lists {
		hashed := slices.DeleteFunc(slices.Clone(keys), func(k int) bool { return !n.Keys[k].Type().Comparable() })
		sets[i] = groupingSet{keys, hashed}
	}
	return sets
}

func (a *aggregation) take(r *run) error {
	g := a.place.in(r)
	if len(a.Keys) > 0 {
		keys := a.keys.peek(r)
		for i := range a.sets {
			g.current[i] = a.group(r, g, i, keys)
		}
	}
	a.accumulate(r, g)
	return nil
}

// accumulate adds the input row to its current groups.
func (a *aggregation) accumulate(r *run, g *groups) {
	for _, call := range a.calls {
		if !call.plain {
			call.take(r, g)
			continue
		}
		if args := call.inputs.column.in(r); len(args) == 0 || !args[0].IsNull() {
			for _, group := range g.current {
				pgerr.Check(call.total(g, group).Add(args))
			}
		}
	}
}

// group returns the number of a row's group in one set, and starts it if it is new.
func (a *aggregation) group(r *run, g *groups, set int, keys []types.Value) int {
	var number int
	var added bool
	if a.keys.isInteger && a.Sets == nil && !keys[0].IsNull() {
		number, added = g.keys.insertInteger(r, keys[0].Int())
	} else {
		number, added = g.keys.insert(r, a.encode(r, set, keys))
	}
	if added {
		a.start(r, g, set, keys)
	}
	return number
}

func (a *aggregation) encode(r *run, set int, keys []types.Value) []byte {
	key := r.key[:0]
	if len(a.sets) > 1 {
		key = binary.AppendUvarint(key, uint64(set))
	}
	for _, k := range a.sets[set].hashed {
		key = a.keys.types[k].AppendKey(key, keys[k], false)
	}
	r.key = key
	return key
}

// start adds a group to a set.
func (a *aggregation) start(r *run, g *groups, set int, keys []types.Value) {
	row := a.at.in(r)
	clear(row)
	for _, k := range a.sets[set].keys {
		row[k] = keys[k]
	}
	if len(a.sets) > 1 {
		row[len(a.Keys)] = types.NewInt(int64(set))
	}
	g.rows.push(r, row)
	g.room.add(r, len(a.Calls)*accumulatorSize)
	for _, call := range a.Calls {
		g.totals = append(g.totals, g.room.newAggregate(r, call.Func, call.Site))
	}
}

// load puts a finished group in the frame.
func (a *aggregation) load(r *run, g *groups, group int) {
	row, set := g.rows.row(group), a.sets[0]
	r.load(a.KeyColumns, row)
	if len(a.sets) > 1 {
		set = a.sets[row[len(a.Keys)].Int()]
	}
	for _, grouping := range a.Groupings {
		var outside int64
		for _, k := range grouping.Keys {
			outside <<= 1
			if !slices.Contains(set.keys, k) {
				outside |= 1
			}
		}
		r.frame[grouping.Column] = types.NewInt(outside)
	}
	for _, call := range a.calls {
		r.frame[call.Column] = r.computed(call.total(g, group).Result(call.direct.eval(r)))
	}
}

func (a *aggregation) reset(r *run, g *groups) {
	g.keys.reset(r)
	g.rows.reset(r)
	g.room.release(r)
	clear(g.totals)
	g.totals = g.totals[:0]
	for _, call := range a.calls {
		call.reset(r)
	}
}

// aggregateCall feeds one aggregate of each group.
type aggregateCall struct {
	*plan.AggregateCall
	index, of int
	filter    test
	direct    *tuple
	// inputs are the arguments, then the keys of order that are not among them,
	// and then, if there is an order, room for the group's number.
	inputs *tuple
	order  ordering
	place  state[pendingInputs]
	// plain marks a call of at most one column, that skips NULLs and has no clause.
	plain bool
	// hasOneGroup says that only one group is held at a time.
	hasOneGroup bool
}

// pendingInputs serves all groups of a call with DISTINCT or ORDER BY. Sorting
// their rows together puts those of each group in order too.
type pendingInputs struct {
	seen keyTable
	rows sorter
}

func (c *compiler) aggregateCall(n *plan.AggregateCall, index, of int) *aggregateCall {
	call := &aggregateCall{AggregateCall: n, index: index, of: of, direct: c.tuple(n.Direct), place: newState[pendingInputs](c)}
	if n.Filter != nil {
		call.filter = c.test(n.Filter)
	}
	inputs := slices.Clone(n.Args)
	for _, k := range inputOrder(n) {
		at := plan.Index(inputs, k.Expr)
		if at < 0 {
			at, inputs = len(inputs), append(inputs, k.Expr)
		}
		call.order = append(call.order, newSortKey(k, at))
	}
	if call.order != nil {
		inputs = append(inputs, &plan.Const{T: types.Int8})
	}
	call.inputs = c.tuple(inputs)
	call.plain = call.inputs.inFrame() && n.Filter == nil && !n.Distinct && (len(inputs) == 0 || !n.Func.CalledOnNull)
	return call
}

// inputOrder returns the order in which an aggregate takes its rows. PostgreSQL
// finds distinct ones by sorting, and queries rely on that wherever it shows.
func inputOrder(n *plan.AggregateCall) []plan.SortKey {
	order := slices.Clip(n.Order)
	if n.Distinct && n.Func.Name != "count" {
		for _, arg := range n.Args {
			order = append(order, plan.SortKey{Expr: arg})
		}
	}
	return order
}

func (a *aggregateCall) total(g *groups, group int) fn.Aggregate { return g.totals[group*a.of+a.index] }

func (a *aggregateCall) take(r *run, g *groups) {
	if a.filter != nil && !a.filter(r) {
		return
	}
	row := a.inputs.peek(r)
	args := row[:len(a.Args)]
	if !a.Func.CalledOnNull && hasNull(args) {
		return
	}
	for _, group := range g.current {
		switch {
		case a.Distinct && !a.isNew(r, group, args):
		case a.order != nil:
			row[len(row)-1] = types.NewInt(int64(group))
			a.place.in(r).rows.push(r, row)
		default:
			pgerr.Check(a.total(g, group).Add(args))
		}
	}
}

func (a *aggregateCall) isNew(r *run, group int, args []types.Value) bool {
	if a.hasOneGroup && a.inputs.isInteger && !args[0].IsNull() {
		_, added := a.place.in(r).seen.insertInteger(r, args[0].Int())
		return added
	}
	r.key = binary.AppendUvarint(r.encode(a.inputs.types[:len(args)], args), uint64(group))
	_, added := a.place.in(r).seen.insert(r, r.key)
	return added
}

// flush adds the rows that waited to be sorted.
func (a *aggregateCall) flush(r *run, g *groups) {
	if a.order == nil {
		return
	}
	rows := &a.place.in(r).rows
	rows.sort(r, a.order)
	for i := range rows.len {
		r.tick()
		row := rows.nth(i)
		pgerr.Check(a.total(g, int(row[len(row)-1].Int())).Add(row[:len(a.Args)]))
	}
	a.reset(r)
}

func (a *aggregateCall) reset(r *run) {
	if a.Distinct || a.order != nil {
		p := a.place.in(r)
		p.seen.reset(r)
		p.rows.reset(r)
	}
}
