package types

import (
	"math"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// Range is the content of a range value. An empty range has no bounds.
type Range struct {
	Lower, Upper Bound
	Empty        bool
}

// Bound is one end of a range. Its Value is NULL if the range is unbounded there.
type Bound struct {
	Value     Value
	Inclusive bool
	// IsUpper says which end it is. NewRange sets it.
	IsUpper bool
}

// The flags that start a range's binary format.
const (
	rangeEmpty = 1 << iota
	rangeLowerInclusive
	rangeUpperInclusive
	rangeLowerUnbounded
	rangeUpperUnbounded
)

// NewRange returns a value of the range type t. A range of integers or dates
// gets its canonical form, which includes the lower bound and not the upper.
func (t *Type) NewRange(r Range) (Value, error) {
	r.Lower.IsUpper, r.Upper.IsUpper = false, true
	if !r.Empty && !r.Lower.Value.IsNull() && !r.Upper.Value.IsNull() && t.Subtype.Compare(r.Lower.Value, r.Upper.Value) > 0 {
		return Null, pgerr.New(pgerrcode.DataException, "range lower bound must be less than or equal to range upper bound")
	}
	for _, b := range []*Bound{&r.Lower, &r.Upper} {
		r.Empty = r.Empty || t.CompareBounds(r.Lower, r.Upper) > 0
		if r.Empty {
			break
		}
		if err := b.canonicalize(t.Subtype); err != nil {
			return Null, err
		}
	}
	if r.Empty || t.CompareBounds(r.Lower, r.Upper) > 0 {
		r = Range{Empty: true}
	}
	return t.packRange(r), nil
}

func (b *Bound) canonicalize(subtype *Type) error {
	if b.Value.IsNull() {
		b.Inclusive = false
		return nil
	}
	if b.Inclusive != b.IsUpper {
		return nil
	}
	if subtype != Int4 && subtype != Int8 && subtype != Date {
		return nil
	}
	n := b.Value.Int()
	switch {
	case subtype == Date && !datetime.Date(n).Finite():
		return nil
	case subtype == Date && !datetime.Date(n+1).Valid():
		return pgerr.New(pgerrcode.DatetimeFieldOverflow, "date out of range")
	case subtype == Int4 && n == math.MaxInt32, n == math.MaxInt64:
		return subtype.RangeError()
	}
	b.Value, b.Inclusive = NewInt(n+1), !b.Inclusive
	return nil
}

// packRange holds a range as a record of its two bounds and its flags.
func (t *Type) packRange(r Range) Value {
	return NewRecord(t, []Value{r.Lower.Value, r.Upper.Value, NewInt(int64(r.flags()))})
}

// Range returns the content of a range.
func (v Value) Range() Range {
	parts := v.Record().Values
	return rangeOf(parts[0], parts[1], byte(parts[2].Int()))
}

func rangeOf(lower, upper Value, flags byte) Range {
	return Range{
		Lower: Bound{Value: lower, Inclusive: flags&rangeLowerInclusive != 0},
		Upper: Bound{Value: upper, Inclusive: flags&rangeUpperInclusive != 0, IsUpper: true},
		Empty: flags&rangeEmpty != 0,
	}
}

func (r Range) flags() byte {
	if r.Empty {
		return rangeEmpty
	}
	return r.Lower.flag(rangeLowerInclusive, rangeLowerUnbounded) | r.Upper.flag(rangeUpperInclusive, rangeUpperUnbounded)
}

func (b Bound) flag(inclusive, unbounded byte) byte {
	switch {
	case b.Value.IsNull():
		return unbounded
	case b.Inclusive:
		return inclusive
	}
	return 0
}

// CompareBounds orders two bounds of the range type t, of either end.
func (t *Type) CompareBounds(a, b Bound) int {
	if a.infinity() != 0 || b.infinity() != 0 {
		return a.infinity() - b.infinity()
	}
	if order := t.Subtype.Compare(a.Value, b.Value); order != 0 {
		return order
	}
	return a.nudge() - b.nudge()
}

// infinity is -1 or 1 for a bound that lies below or above all values, and else 0.
func (b Bound) infinity() int {
	switch {
	case !b.Value.IsNull():
		return 0
	case b.IsUpper:
		return 1
	}
	return -1
}

// nudge is -1 or 1 for a bound that lies just below or above its value, and else 0.
func (b Bound) nudge() int {
	switch {
	case b.Inclusive:
		return 0
	case b.IsUpper:
		return -1
	}
	return 1
}

// Adjacent reports whether a range that ends at upper and one that starts at
// lower meet, with no value in both and none between them.
func (t *Type) Adjacent(upper, lower Bound) bool {
	return !upper.Value.IsNull() && !lower.Value.IsNull() && upper.Inclusive != lower.Inclusive &&
		t.Subtype.Compare(upper.Value, lower.Value) == 0
}
