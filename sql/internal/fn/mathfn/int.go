package mathfn

import (
	"math"
	"math/bits"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// width is an integer type, and does the arithmetic whose result has that type.
type width struct {
	typ *types.Type
	// spare counts the bits of an int64 that the type does not use.
	spare    uint8
	overflow error
}

var widths = []*width{newWidth(types.Int2), newWidth(types.Int4), newWidth(types.Int8)}

func newWidth(t *types.Type) *width {
	return &width{typ: t, spare: uint8(64 - 8*t.Len), overflow: t.RangeError()}
}

func widthOf(t *types.Type) *width { return widths[t.Len/4] }

func registerIntegers(r *fn.Registry) {
	for i, left := range widths {
		for j, right := range widths {
			w, args := widths[max(i, j)], fn.Args(left.typ, right.typ)
			r.Operator("+", args, w.typ, w.add)
			r.Operator("-", args, w.typ, w.subtract)
			r.Operator("*", args, w.typ, w.multiply)
			r.Operator("/", args, w.typ, w.divide)
		}
	}
	for _, w := range widths {
		one, two := fn.Args(w.typ), fn.Args(w.typ, w.typ)
		r.Operator("%", two, w.typ, remainder)
		r.Scalar("mod", two, w.typ, remainder)
		r.Operator("+", one, w.typ, identity)
		r.Operator("-", one, w.typ, w.negate)
		r.Operator("@", one, w.typ, w.abs)
		r.Scalar("abs", one, w.typ, w.abs)
		if w.typ != types.Int2 {
			r.Scalar("gcd", two, w.typ, w.gcd)
			r.Scalar("lcm", two, w.typ, w.lcm)
		}
		w.registerBitwise(r)
	}
}

// wrap drops the bits of n that the type has no room for.
func (w *width) wrap(n int64) int64 { return n << (w.spare & 63) >> (w.spare & 63) }

// fit returns n, unless it is too wide or its computation has overflowed already.
func (w *width) fit(n int64, ok bool) (types.Value, error) {
	if !ok || w.wrap(n) != n {
		return types.Null, w.overflow
	}
	return types.NewInt(n), nil
}

func identity(_ fn.Call, a []types.Value) (types.Value, error) { return a[0], nil }

func (w *width) add(_ fn.Call, a []types.Value) (types.Value, error) {
	x, y := a[0].Int(), a[1].Int()
	return w.fit(x+y, (x+y > x) == (y > 0))
}

func (w *width) subtract(_ fn.Call, a []types.Value) (types.Value, error) {
	x, y := a[0].Int(), a[1].Int()
	return w.fit(x-y, (x-y < x) == (y > 0))
}

func (w *width) multiply(_ fn.Call, a []types.Value) (types.Value, error) {
	x, y := a[0].Int(), a[1].Int()
	high, low := bits.Mul64(magnitude(x), magnitude(y))
	return w.fit(x*y, high == 0 && (low <= math.MaxInt64 || low == 1<<63 && (x < 0) != (y < 0)))
}

func (w *width) divide(_ fn.Call, a []types.Value) (types.Value, error) {
	x, y := a[0].Int(), a[1].Int()
	if y == 0 {
		return types.Null, pgerr.ErrDivisionByZero
	}
	return w.fit(x/y, x != math.MinInt64 || y != -1)
}

func remainder(_ fn.Call, a []types.Value) (types.Value, error) {
	if a[1].Int() == 0 {
		return types.Null, pgerr.ErrDivisionByZero
	}
	return types.NewInt(a[0].Int() % a[1].Int()), nil
}

func (w *width) negate(_ fn.Call, a []types.Value) (types.Value, error) {
	return w.fit(-a[0].Int(), a[0].Int() != math.MinInt64)
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

func (w *width) fitMagnitude(n uint64) (types.Value, error) {
	return w.fit(int64(n), n <= math.MaxInt64)
}

func (w *width) abs(_ fn.Call, a []types.Value) (types.Value, error) {
	return w.fitMagnitude(magnitude(a[0].Int()))
}

func euclid(x, y uint64) uint64 {
	for y != 0 {
		x, y = y, x%y
	}
	return x
}

func (w *width) gcd(_ fn.Call, a []types.Value) (types.Value, error) {
	return w.fitMagnitude(euclid(magnitude(a[0].Int()), magnitude(a[1].Int())))
}

func (w *width) lcm(_ fn.Call, a []types.Value) (types.Value, error) {
	x, y := magnitude(a[0].Int()), magnitude(a[1].Int())
	high, low := bits.Mul64(x/max(euclid(x, y), 1), y)
	return w.fit(int64(low), high == 0 && low <= math.MaxInt64)
}

func (w *width) registerBitwise(r *fn.Registry) {
	add := func(name string, right *types.Type, op func(x, y int64) int64) {
		r.Operator(name, fn.Args(w.typ, right), w.typ, func(_ fn.Call, a []types.Value) (types.Value, error) {
			return types.NewInt(w.wrap(op(a[0].Int(), a[1].Int()))), nil
		})
	}
	// As in C, a shift counts modulo the width, and a smallint shifts as an integer.
	countMask := int64(8*max(w.typ.Len, 4) - 1)
	add("&", w.typ, func(x, y int64) int64 { return x & y })
	add("|", w.typ, func(x, y int64) int64 { return x | y })
	add("#", w.typ, func(x, y int64) int64 { return x ^ y })
	add("<<", types.Int4, func(x, y int64) int64 { return x << (y & countMask) })
	add(">>", types.Int4, func(x, y int64) int64 { return x >> (y & countMask) })
	r.Operator("~", fn.Args(w.typ), w.typ, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewInt(^a[0].Int()), nil
	})
}
