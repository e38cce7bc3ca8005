package exec

import (
	"math"
	"sort"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var errInvalidRange = pgerr.New(pgerrcode.InvalidPrecedingOrFollowingSize, "invalid preceding or following size in window function")

// interval is the rows from start up to, but without, end.
type interval struct{ start, end int }

func (i interval) len() int { return max(i.end-i.start, 0) }

func (i interval) within(j interval) interval {
	return interval{max(i.start, j.start), min(i.end, j.end)}
}

// frameBound is a compiled plan.FrameBound.
type frameBound struct {
	plan.FrameBound
	// name is "starting" or "ending", for errors.
	name   string
	offset expr
	// Under RANGE with an offset, key orders the rows, and edge is a position in them.
	key  sortKey
	edge int
	// If the key's type has a NaN, far is the infinity at this end of the order.
	nan, far types.Value
}

func (c *compiler) frameBound(n *plan.Window, b plan.FrameBound, name string, l *layout) frameBound {
	compiled := frameBound{FrameBound: b, name: name, offset: c.expr(b.Offset)}
	if b.Edge != nil {
		key := n.Order[0]
		key.Expr = b.Key
		compiled.key, compiled.edge = newSortKey(key, l.position(b.Key)), l.position(b.Edge)
		if t := b.Key.Type(); t == types.Numeric || types.SameKeys(t, types.Float8) {
			far := "-Infinity"
			if (name == "ending") != key.Desc {
				far = "Infinity"
			}
			compiled.nan, compiled.far = pgerr.Must(t.ParseText("NaN", nil)), pgerr.Must(t.ParseText(far, nil))
		}
	}
	return compiled
}

// evalOffset checks the offset, and returns the rows or groups by which it moves forward.
func (b *frameBound) evalOffset(r *run) int64 {
	if b.offset == nil {
		return 0
	}
	v := b.offset(r)
	switch {
	case v.IsNull():
		pgerr.Raise(pgerr.New(pgerrcode.NullValueNotAllowedDataException, "frame %s offset must not be null", b.name))
	case b.Edge != nil:
		t := b.Offset.Type()
		if t.Compare(v, pgerr.Must(t.ParseText("0", r.env.Format))) < 0 || t.Text(v, r.env.Format) == "NaN" {
			pgerr.Raise(errInvalidRange)
		}
		return 0
	case v.Int() < 0:
		pgerr.Raise(pgerr.New(pgerrcode.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", b.name))
	}
	// No partition is this long, and adding a row's number cannot overflow.
	distance := min(v.Int(), math.MaxInt32)
	if b.Kind == plan.Preceding {
		return -distance
	}
	return distance
}

// edgeOf returns a row's edge. Where infinities cancel, every number is in range.
func (b *frameBound) edgeOf(row []types.Value) types.Value {
	edge := row[b.edge]
	if !b.nan.IsNull() && b.key.compare(edge, b.nan) == 0 && b.key.compare(row[b.key.at], b.nan) != 0 {
		return b.far
	}
	return edge
}

// findFrame sets the frame of the current row.
func (p *partition) findFrame() {
	whole := interval{p.locate(&p.start, p.startOffset, 0), p.locate(&p.end, p.endOffset, 1)}
	whole.end = max(whole.start, whole.end)
	self, excluded := interval{p.current, p.current + 1}, interval{p.peers[p.group], p.peers[p.group+1]}
	p.frame = [3]interval{whole}
	switch p.Frame.Exclude {
	case plan.ExcludeNothing:
		return
	case plan.ExcludeCurrentRow:
		excluded = self
	case plan.ExcludeTies:
		p.frame[1] = self.within(whole)
	}
	p.frame[0] = interval{0, excluded.start}.within(whole)
	p.frame[2] = interval{excluded.end, p.Len()}.within(whole)
}

// locate returns the first row at a bound if past is 0, and the first beyond
// it if past is 1.
func (p *partition) locate(b *frameBound, offset int64, past int) int {
	switch {
	case b.Kind == plan.UnboundedPreceding:
		return 0
	case b.Kind == plan.UnboundedFollowing:
		return p.Len()
	case b.Edge != nil:
		edge := b.edgeOf(p.row(p.current))
		return sort.Search(p.Len(), func(i int) bool { return b.key.compare(p.row(i)[b.key.at], edge) >= past })
	case p.Frame.Unit == plan.Rows:
		return clamp(int64(p.current+past)+offset, p.Len())
	}
	return p.peers[clamp(int64(p.group+past)+offset, len(p.peers)-1)]
}

func clamp(n int64, limit int) int { return int(min(max(n, 0), int64(limit))) }
