package plan

import "github.com/dsql-local/dsql-local/sql/internal/fn"

// Aggregate groups its input, and yields only its own columns. Without Keys,
// and for an empty grouping set, it yields a row even for no input.
type Aggregate struct {
	Estimated
	Input Node
	// KeyColumns get the values of Keys. A key that is a plain Column keeps its ID.
	Keys       []Expr
	KeyColumns []ColumnID
	// Sets lists the grouping sets as indexes of Keys; a key outside the current
	// set is NULL. Nil stands for one set of all keys.
	Sets      [][]int
	Calls     []*AggregateCall
	Groupings []Grouping
	// Sorted says that the rows of each group come together, and that there are no Sets.
	Sorted bool
	// Splits, unless nil, are keys in order that divide the table of the input's first
	// Scan evenly. The parts can be aggregated in parallel, and all Calls are fn.Mergeable.
	Splits []string
}

// AggregateCall is a call of an aggregate, or of a window function.
type AggregateCall struct {
	Func *fn.Func
	Site *fn.Site
	Args []Expr
	// Direct are an ordered-set aggregate's direct arguments, which are
	// evaluated once the group's KeyColumns are set.
	Direct   []Expr
	Distinct bool
	Order    []SortKey
	Filter   Expr
	Column   ColumnID
}

// Grouping is a call of GROUPING: an int4 with one bit for each of its Keys,
// the last one lowest, which is set if the key is outside the current set.
type Grouping struct {
	Keys   []int
	Column ColumnID
}

// Window sorts its input by Partition and Order, and computes Calls over it.
type Window struct {
	Estimated
	Input     Node
	Partition []Expr
	Order     []SortKey
	Frame     Frame
	Calls     []*AggregateCall
	Carry     []ColumnID
}

// SortKeys returns the order in which the Window takes its rows.
func (n *Window) SortKeys() (keys []SortKey) {
	for _, e := range n.Partition {
		keys = append(keys, SortKey{Expr: e})
	}
	return append(keys, n.Order...)
}

// Frame is a window frame.
type Frame struct {
	Unit       FrameUnit
	Start, End FrameBound
	Exclude    FrameExclusion
}

// FrameBound is one end of a Frame.
type FrameBound struct {
	Kind BoundKind
	// Offset is the same for all rows, and must be neither NULL nor negative. It
	// is a bigint, except under Range.
	Offset Expr
	// Under Range with an Offset, the frame ends at the rows whose Key reaches
	// the current row's Edge: the ordering key moved by Offset in the right
	// direction. The two have one type.
	Key, Edge Expr
}

// FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The frame units.
const (
	Range FrameUnit = iota
	Rows
	Groups
)

// BoundKind is the kind of a FrameBound.
type BoundKind uint8

// The kinds of frame bound.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// FrameExclusion is a frame's EXCLUDE clause.
type FrameExclusion uint8

// The frame exclusions.
const (
	ExcludeNothing FrameExclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)
