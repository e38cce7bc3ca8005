package exec

import (
	"bytes"
	"math"
	"slices"
	"unsafe"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// scan is a compiled plan.Scan.
type scan struct {
	*plan.Scan
	// space has the index's entries, which are the rows unless it is secondary.
	space     storage.Space
	secondary bool
	// point says that the prefix is the whole primary key.
	point        bool
	prefix       []match
	lower, upper *tuple
	filter       test
	next         step
	stats        *Stats
}

// match is a compiled plan.Match.
type match struct {
	value           expr
	typ             *types.Type
	any, nullsFirst bool
}

// cursor is the state of a scan. It outlasts the run, so that opening a scan
// allocates nothing.
type cursor struct {
	*scan
	r *run
	// visit is the method entry, bound once.
	visit func(key, value string) error
	// choices has the encoded values of each match that has several.
	choices    [][]string
	start, end []byte
	// entries and bytes count what it has read in this run.
	entries, bytes int
	// readsCopies says that the rows come from disk.
	readsCopies bool
}

func (c *cursor) release() {
	if c != nil && c.scan != nil {
		c.r.txn.CountScan(c.entries, c.bytes)
		*c = cursor{visit: c.visit, start: reusable(c.start), end: reusable(c.end)}
	}
}

func (c *compiler) scan(n *plan.Scan, next step) step {
	s := &scan{Scan: n, space: storage.Space(n.Table.ID), filter: c.condition(n, n.Filter), next: next, stats: c.profile.of(n)}
	if x := n.Index; x != nil {
		s.space, s.secondary, s.point = table.IndexSpace(x), !x.Primary, x.Primary && len(n.Prefix) == len(x.Keys)
	}
	for i, m := range n.Prefix {
		key := n.Index.Keys[i]
		s.prefix = append(s.prefix, match{c.expr(m.Value), key.Type.Type(), m.Any, key.NullsFirst})
	}
	if len(n.Lower.Values)+len(n.Upper.Values) > 0 {
		s.lower, s.upper = c.tuple(n.Lower.Values), c.tuple(n.Upper.Values)
	}
	place := c.cursors
	c.cursors++
	return func(r *run) error {
		cur := r.cursors[place]
		if cur == nil {
			cur = new(cursor)
			cur.visit, r.cursors[place] = cur.entry, cur
		}
		if cur.scan == nil {
			cur.scan, cur.r, cur.readsCopies = s, r, r.txn.Store.ReadsCopies()
			if r.part == nil {
				r.txn.Use(n.Table.Schema)
			}
		}
		if r.part != nil && r.part.driver == n {
			return r.view.Scan(s.space, r.part.keys, cur.visit)
		}
		cur.start, cur.choices = cur.start[:0], cur.choices[:0]
		return cur.descend(0)
	}
}

// descend reads the keys that begin with start, which holds the matches before
// the ith, for each way in which the rest can match.
func (c *cursor) descend(i int) error {
	if i == len(c.prefix) {
		return c.read()
	}
	m, v := &c.prefix[i], types.Null
	if m.value != nil {
		v = m.value(c.r)
		if v.IsNull() {
			return nil
		}
	}
	if !m.any {
		c.start = m.typ.AppendKey(c.start, v, m.nullsFirst)
		return c.descend(i + 1)
	}
	before := len(c.start)
	for _, choice := range c.choicesOf(i, v.Array()) {
		c.r.tick()
		c.start = append(c.start[:before], choice...)
		if err := c.descend(i + 1); err != nil {
			return err
		}
	}
	return nil
}

// choicesOf returns the distinct keys of the ith match's array, in the scan's order.
func (c *cursor) choicesOf(i int, array *types.Array) []string {
	for len(c.choices) <= i {
		c.choices = append(c.choices, nil)
	}
	if c.choices[i] != nil {
		return c.choices[i]
	}
	keys := make([]string, 0, len(array.Values))
	for _, v := range array.Values {
		if !v.IsNull() {
			c.end = c.prefix[i].typ.AppendKey(c.end[:0], v, false)
			keys = append(keys, string(c.end))
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	if c.Reverse {
		slices.Reverse(keys)
	}
	c.choices[i] = keys
	return keys
}

// read reads the keys that begin with start and lie within the bounds.
func (c *cursor) read() error {
	if c.point {
		return c.get()
	}
	c.end = append(c.end[:0], c.start...)
	if c.lower == nil {
		c.end = successor(c.end)
	} else {
		var startOK, endOK bool
		c.start, startOK = appendBound(c.start, c.lower.types, c.lower.eval(c.r), !c.Lower.Inclusive, false)
		c.end, endOK = appendBound(c.end, c.upper.types, c.upper.eval(c.r), c.Upper.Inclusive, true)
		if !startOK || !endOK || bytes.Compare(c.start, c.end) >= 0 {
			return nil
		}
	}
	return c.r.view.Scan(c.space, storage.Range{Start: borrow(c.start), End: borrow(c.end), Reverse: c.Reverse}, c.visit)
}

func (c *cursor) get() error {
	value, found, err := c.r.view.Get(c.space, borrow(c.start))
	if !found {
		return err
	}
	if c.Key == 0 {
		return c.entry(borrow(c.start), value)
	}
	return c.entry(string(c.start), value)
}

// borrow returns a string that is good until b changes. Storage keeps no key
// that it is asked to read.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// appendBound extends a prefix to one end of a range, which lies past the keys
// that equal values, or else before them. It returns false if no key can match.
func appendBound(key []byte, of []*types.Type, values []types.Value, past, upper bool) ([]byte, bool) {
	switch n := slices.IndexFunc(values, types.Value.IsNull); {
	case len(values) == 0:
		key, past = append(key, types.KeyNotNull), upper
	case n == 0:
		return key, false
	case n > 0: // a row comparison holds only where the fields before the NULL decide it
		key, past = appendKeys(key, of[:n], values), !upper
	default:
		key = appendKeys(key, of, values)
	}
	if past {
		key = successor(key)
	}
	return key, true
}

// successor is storage.PrefixEnd in place.
func successor(key []byte) []byte {
	for len(key) > 0 && key[len(key)-1] == math.MaxUint8 {
		key = key[:len(key)-1]
	}
	if len(key) > 0 {
		key[len(key)-1]++
	}
	return key
}

// entry takes one entry of the index.
func (c *cursor) entry(key, row string) (err error) {
	r := c.r
	r.tick()
	c.entries, c.bytes = c.entries+1, c.bytes+len(key)+len(row)
	if c.stats != nil {
		c.stats.Entries++
	}
	if c.secondary {
		key, row = table.SplitEntry(key, row)
		if !c.IndexOnly {
			row, err = c.lookUp(key)
			if err != nil {
				return err
			}
		}
	}
	if err := types.DecodeColumns(row, c.Columns, r.frame); err != nil {
		return err
	}
	if c.Key != 0 {
		r.frame[c.Key] = types.NewString(key)
	}
	if c.filter != nil && !c.filter(r) {
		return nil
	}
	if c.readsCopies {
		c.detach()
	}
	return c.next(r)
}

// detach gives each of the row's values memory of its own, which counts. A sort of one
// short column would otherwise keep the whole table alive.
func (c *cursor) detach() {
	for _, id := range c.Columns {
		if id != 0 {
			c.r.detach(id)
		}
	}
	if c.Key != 0 {
		c.r.detach(c.Key)
	}
}

func (c *cursor) lookUp(key string) (string, error) {
	row, found, err := c.r.view.Get(storage.Space(c.Table.ID), key)
	if !found && err == nil {
		err = pgerr.New(pgerrcode.IndexCorrupted, `index "%s" has an entry without a row`, c.Index.Name).
			WithHint("If it calls a function whose results have changed, drop the index and create it again.")
	}
	c.bytes += len(key) + len(row)
	return row, err
}
