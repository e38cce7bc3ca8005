package exec

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// layout lists what a node keeps of each row: columns, and then other values.
type layout struct {
	carry []plan.ColumnID
	extra []plan.Expr
	// guards has, for each of extra, the position of an earlier value that must be
	// true for it to be computed, or none.
	guards []int
}

// position returns where the row has e, which it adds if it must.
func (l *layout) position(e plan.Expr) int {
	if column, ok := e.(*plan.Column); ok {
		if i := slices.Index(l.carry, column.ID); i >= 0 {
			return i
		}
	}
	return l.guardedPosition(e, none)
}

// guardedPosition adds e to the row, as NULL where the value at guard is not true.
func (l *layout) guardedPosition(e plan.Expr, guard int) int {
	l.extra, l.guards = append(l.extra, e), append(l.guards, guard)
	return len(l.carry) + len(l.extra) - 1
}

func (l *layout) ordering(keys []plan.SortKey) ordering {
	o := make(ordering, len(keys))
	for i, k := range keys {
		o[i] = newSortKey(k, l.position(k.Expr))
	}
	return o
}

// capture returns a function that makes the row, which lasts until its next call.
func (c *compiler) capture(l *layout) func(*run) []types.Value {
	carry, extra, at := l.carry, c.exprs(l.extra), c.scratch(len(l.carry)+len(l.extra))
	return func(r *run) []types.Value {
		row := at.in(r)
		r.save(carry, row)
		for i, e := range extra {
			v := types.Null
			if guard := l.guards[i]; guard == none || row[guard].IsTrue() {
				v = e(r)
			}
			row[len(carry)+i] = v
		}
		return row
	}
}

// sortKey orders rows by the value at one position.
type sortKey struct {
	at               int
	typ              *types.Type
	compareValues    func(a, b types.Value) int
	desc, nullsFirst bool
}

func newSortKey(k plan.SortKey, at int) sortKey {
	t := k.Expr.Type()
	return sortKey{at: at, typ: t, compareValues: t.Comparer(), desc: k.Desc, nullsFirst: k.NullsFirst}
}

func (k *sortKey) compare(a, b types.Value) int {
	switch {
	case !a.IsNull() && !b.IsNull():
		if k.desc {
			a, b = b, a
		}
		return k.compareValues(a, b)
	case a.IsNull() == b.IsNull():
		return 0
	case a.IsNull() == k.nullsFirst:
		return -1
	}
	return 1
}

// abbreviated lists the common types whose key encodings sort as they do.
var abbreviated = []*types.Type{
	types.Bool, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric, types.Text,
	types.Varchar, types.Bpchar, types.Name, types.UUID, types.Date, types.Time, types.Timestamp, types.TimestampTZ,
}

// abbreviate returns a number that sorts as v does, unless it ties.
func (k *sortKey) abbreviate(r *run, v types.Value) uint64 {
	switch {
	case v.IsNull() && k.nullsFirst:
		return 0
	case v.IsNull():
		return math.MaxUint64
	}
	r.key = binary.BigEndian.AppendUint64(k.typ.AppendKey(r.key[:0], v, false), 0)
	if k.desc {
		return ^binary.BigEndian.Uint64(r.key[1:])
	}
	return binary.BigEndian.Uint64(r.key[1:])
}

// ordering orders rows by several keys.
type ordering []sortKey

func (o ordering) compare(a, b []types.Value) int {
	for i := range o {
		k := &o[i]
		if order := k.compare(a[k.at], b[k.at]); order != 0 {
			return order
		}
	}
	return 0
}

// ranked stands for a row while it is sorted, so that most comparisons need
// not visit the row.
type ranked struct {
	abbreviation uint64
	index        int
}

// sorter is a buffer that can be read in order.
type sorter struct {
	buffer
	order []ranked
}

// sort orders the rows, stably.
func (s *sorter) sort(r *run, by ordering) {
	s.number()
	s.sortPart(r, s.order, by)
}

// sortPart orders some rows, which stand as they came. It goes by their abbreviations first,
// so that rows with equal keys are each visited once, and not for each comparison.
func (s *sorter) sortPart(r *run, part []ranked, by ordering) {
	if len(part) < 2 || len(by) == 0 {
		return
	}
	s.abbreviate(r, part, by[0])
	slices.SortFunc(part, func(a, b ranked) int {
		if a.abbreviation != b.abbreviation {
			return cmp.Compare(a.abbreviation, b.abbreviation)
		}
		return a.index - b.index
	})
	for len(part) > 0 {
		size := 1
		for size < len(part) && part[size].abbreviation == part[0].abbreviation {
			size++
		}
		if size > 1 {
			s.sortTies(r, part[:size], by)
		}
		part = part[size:]
	}
}

// sortTies orders rows whose first keys have the same abbreviation.
func (s *sorter) sortTies(r *run, ties []ranked, by ordering) {
	first := s.row(ties[0].index)
	differs := slices.ContainsFunc(ties[1:], func(other ranked) bool {
		r.tick()
		return by[:1].compare(first, s.row(other.index)) != 0
	})
	if !differs {
		s.sortPart(r, ties, by[1:])
		return
	}
	slices.SortFunc(ties, func(a, b ranked) int {
		r.tick()
		return cmp.Or(by.compare(s.row(a.index), s.row(b.index)), a.index-b.index)
	})
}

// sortUnstably orders the rows, and leaves those that tie as quicksort does.
func (s *sorter) sortUnstably(r *run, by ordering) {
	s.number()
	if len(by) > 0 {
		s.abbreviate(r, s.order, by[0])
	}
	quicksort(s.order, func(a, b ranked) int {
		if a.abbreviation != b.abbreviation {
			return cmp.Compare(a.abbreviation, b.abbreviation)
		}
		r.tick()
		return by.compare(s.row(a.index), s.row(b.index))
	})
}

// number fills order with the rows as they came.
func (s *sorter) number() {
	s.order = slices.Grow(s.order[:0], s.len)[:s.len]
	for i := range s.order {
		s.order[i] = ranked{index: i}
	}
}

// abbreviate gives some rows the abbreviations of a key. If its type has none, they keep those they have.
func (s *sorter) abbreviate(r *run, part []ranked, key sortKey) {
	if !slices.Contains(abbreviated, key.typ) {
		return
	}
	for i := range part {
		part[i].abbreviation = key.abbreviate(r, s.row(part[i].index)[key.at])
	}
}

// nth returns a row by its place in the last sort.
func (s *sorter) nth(i int) []types.Value { return s.row(s.order[i].index) }

// topSorter keeps only the rows that can be among the first few. Whenever it
// has twice as many it drops the worse half, whose best then bars later rows.
type topSorter struct {
	sorter
	spare  buffer
	wanted int64
	bar    []types.Value
}

// minSurplus keeps a small LIMIT from sorting at every other row.
const minSurplus = 64

func (s *topSorter) offer(r *run, by ordering, row []types.Value) {
	if s.bar != nil && by.compare(row, s.bar) >= 0 {
		return
	}
	s.push(r, row)
	if int64(s.len)-s.wanted < max(s.wanted, minSurplus) {
		return
	}
	s.sort(r, by)
	for i := range int(s.wanted) {
		s.spare.push(r, s.nth(i))
	}
	s.buffer, s.spare = s.spare, s.buffer
	s.spare.reset(r)
	s.bar = s.row(s.len - 1)
}

func (c *compiler) sort(n *plan.Sort, next step) step {
	l := &layout{carry: n.Carry}
	by := l.ordering(n.Keys)
	capture, place, count, offset := c.capture(l), newState[topSorter](c), c.expr(n.Count), c.expr(n.Offset)
	flush := func(r *run, s *topSorter) error {
		if n.Unstable {
			s.sortUnstably(r, by)
		} else {
			s.sort(r, by)
		}
		for i := range int(min(int64(s.len), s.wanted)) {
			r.tick()
			r.load(n.Carry, s.nth(i))
			if err := next(r); err != nil {
				return err
			}
		}
		return nil
	}
	presorted := by[:n.Presorted]
	input := c.node(n.Input, func(r *run) error {
		s, row := place.in(r), capture(r)
		// Once the presorted keys have moved on, no later row comes before those held.
		if len(presorted) > 0 && s.len > 0 && presorted.compare(row, s.row(0)) != 0 {
			if err := flush(r, s); err != nil {
				return err
			}
			s.reset(r)
			s.bar = nil
			r.load(n.Carry, row) // The input still needs its columns.
		}
		s.offer(r, by, row)
		return nil
	})
	return func(r *run) error {
		s := place.in(r)
		defer s.reset(r)
		skipped := rowCount(r, offset, 0, errNegativeOffset)
		s.bar, s.wanted = nil, max(1, skipped+min(rowCount(r, count, noLimit, errNegativeLimit), noLimit-skipped))
		if err := input(r); err != nil {
			return err
		}
		return flush(r, s)
	}
}
