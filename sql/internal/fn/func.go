// Package fn is the registry of what SQL can name without creating it:
// functions, operators, casts and system tables. The packages below it fill
// the registry, and the binder resolves names against it by type.
package fn

import (
	"strings"
	"sync/atomic"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Eval computes a scalar function. It must not keep args, which are reused.
type Eval func(c Call, args []types.Value) (types.Value, error)

// Rows yields a set-returning function's rows, each with one value for each of its
// Columns, or with one if there are none. It may reuse the row.
type Rows func(c Call, args []types.Value, yield func(row []types.Value) error) error

// Window computes a window function for the partition's current row.
type Window func(c Call, p Partition) (types.Value, error)

// Func is one signature of a function, procedure, aggregate, window function
// or operator. Exactly one of Eval, Rows, NewAggregate and Window is set.
type Func struct {
	// ID is set by the registry, or is that of a user's function.
	ID catalog.OID
	// User is the user's function that it stands for, or nil.
	User *catalog.Function
	// Schema is pg_catalog if left 0.
	Schema catalog.OID
	Name   string
	// Args may hold pseudo-types. The binder casts each argument to its declared
	// type, and passes those declared Any as they are, even if of type Unknown.
	Args []*types.Type
	// ArgNames, if set, allow named notation.
	ArgNames []string
	// Defaults are the values of the last arguments, where a call omits them.
	Defaults []types.Value
	// Variadic lets the last argument repeat. Declared as an array, it receives
	// one array. Declared as Any, it receives the values one by one, and an
	// array written with VARIADIC is spread first.
	Variadic bool
	// SpreadsNull makes a NULL that is written with VARIADIC count as an empty
	// array. Otherwise it makes the result NULL.
	SpreadsNull bool
	// Result may be a pseudo-type that the arguments settle.
	Result *types.Type
	// Columns are the OUT parameters. With several, Result is AnyRecord.
	Columns    []types.Field
	Volatility catalog.Volatility
	// CastsToText marks a function that is stable only because it casts its
	// arguments to text. A call of it is no more volatile than those casts.
	CastsToText bool
	// CalledOnNull is false for a strict function, which gives NULL or no rows
	// for a NULL argument, and for an aggregate that skips rows with one.
	CalledOnNull bool
	// Compares marks an operator that agrees with its left type's Compare, so
	// that indexes and hash tables can stand in for it.
	Compares Comparison
	// Mixed is set for a comparison of two types that must be brought to a common one.
	Mixed *Mixed
	// Cost, unless 0, says as how many operators a call counts when conditions are ordered.
	Cost float64
	// Procedure marks what only CALL may run. Its Columns are its result's.
	Procedure bool
	// DirectArgs counts the arguments of an OrderedSet aggregate that stand
	// before WITHIN GROUP. If it is also Variadic, half of the arguments do.
	OrderedSet bool
	DirectArgs int

	Eval   Eval
	Rows   Rows
	Window Window
	// NewAggregate starts one group.
	NewAggregate func(c Call) Aggregate
}

// Mixed lets hash tables and indexes serve a comparison of a narrow type with a wide one.
type Mixed struct {
	Comparison
	// Narrow is the position of the narrow operand.
	Narrow int
	// Widen gives what a narrow value compares as. Unlike a cast, it never fails.
	Widen Convert
	// Least and Greatest bound the narrow values: none before the one is as great as a
	// given wide value, and none after the other is as small.
	Least, Greatest Convert
}

// Comparison is one of the six comparison operators, or none.
type Comparison uint8

// The comparisons.
const (
	NoComparison Comparison = iota
	Equal
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
)

// String returns the operator's name.
func (c Comparison) String() string { return [...]string{"", "=", "<>", "<", "<=", ">", ">="}[c] }

// Holds reports whether the comparison is true of a result of Type.Compare.
func (c Comparison) Holds(order int) bool {
	switch c {
	case Equal:
		return order == 0
	case NotEqual:
		return order != 0
	case Less:
		return order < 0
	case LessOrEqual:
		return order <= 0
	case Greater:
		return order > 0
	}
	return order >= 0
}

// Mirror returns the comparison that holds with the operands swapped.
func (c Comparison) Mirror() Comparison {
	return [...]Comparison{NoComparison, Equal, NotEqual, Greater, GreaterOrEqual, Less, LessOrEqual}[c]
}

// Negation returns the comparison that holds where this one does not.
func (c Comparison) Negation() Comparison {
	return [...]Comparison{NoComparison, NotEqual, Equal, GreaterOrEqual, Greater, LessOrEqual, Less}[c]
}

// Call is what a function knows besides its arguments.
type Call struct {
	*Env
	*Site
}

// Site is one place in a plan where a function is called. Connections share it.
type Site struct {
	// ArgTypes and ResultType have their pseudo-types resolved. Where a column
	// definition list follows the call, ResultType has those fields.
	ArgTypes   []*types.Type
	ResultType *types.Type
	// Order is how WITHIN GROUP sorts each of an ordered-set aggregate's inputs.
	Order []Direction
	// Cache may keep work between calls, such as a compiled pattern.
	Cache atomic.Value
}

// Cached returns what parse makes of a text, such as a template. The site keeps the last
// result, so that a constant argument is parsed once.
func Cached[T any](s *Site, text string, parse func(string) (T, error)) (T, error) {
	if last, ok := s.Cache.Load().(*cacheEntry[T]); ok && last.text == text {
		return last.parsed, nil
	}
	// The text may be a slice of a large row, which the site must not keep alive.
	text = strings.Clone(text)
	parsed, err := parse(text)
	if err == nil {
		s.Cache.Store(&cacheEntry[T]{text, parsed})
	}
	return parsed, err
}

type cacheEntry[T any] struct {
	text   string
	parsed T
}

// Direction is the direction of a sort key.
type Direction struct{ Desc, NullsFirst bool }

// Aggregate accumulates one group.
type Aggregate interface {
	// Add takes one row's arguments, and must not keep the slice. An ordered-set
	// aggregate gets those after WITHIN GROUP, sorted.
	Add(args []types.Value) error
	// Result returns the value so far; a window calls it between Adds. An
	// ordered-set aggregate gets its direct arguments here.
	Result(direct []types.Value) (types.Value, error)
}

// Mergeable is an Aggregate whose rows can be divided among several, with the same result.
type Mergeable interface {
	// Merge adds the rows of another of its kind, as though they came after its own.
	Merge(later Aggregate) error
}

// MovingAggregate is an Aggregate that can follow a window's frame as rows leave it.
type MovingAggregate interface {
	Aggregate
	// Remove takes out the oldest row that was added. It returns false if it
	// cannot do so exactly, and the aggregate is then of no more use.
	Remove(args []types.Value) bool
}

// Movable is an Aggregate that needs a larger state to follow a frame.
type Movable interface {
	// Moving returns an empty aggregate with that state.
	Moving() MovingAggregate
}

// Partition is a window function's view of its partition. Rows count from 0.
type Partition interface {
	Len() int
	// Row returns the current row.
	Row() int
	// Peers returns the rows [first, end) that sort equal to the current one,
	// and how many such groups come before them.
	Peers() (first, end, group int)
	// FrameLen returns the number of rows in the current row's frame, and
	// FrameRow the nth of them.
	FrameLen() int
	FrameRow(n int) int
	// Arg returns the value of an argument on some row.
	Arg(arg, row int) types.Value
}
