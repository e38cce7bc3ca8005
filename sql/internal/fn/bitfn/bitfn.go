// Package bitfn registers the operators, functions and casts of bit strings,
// whose values are strings of the characters 0 and 1. The functions that slice
// them are textfn's, and their aggregates aggfn's.
package bitfn

import (
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var (
	bit  = types.Bit
	int4 = types.Int4
)

// Register adds the package's operators, functions and casts.
func Register(r *fn.Registry) {
	r.Operator("&", fn.Args(bit, bit), bit, bitwise("AND", func(x, y byte) byte { return x & y }))
	r.Operator("|", fn.Args(bit, bit), bit, bitwise("OR", func(x, y byte) byte { return x | y }))
	r.Operator("#", fn.Args(bit, bit), bit, bitwise("XOR", func(x, y byte) byte { return x ^ y }))
	r.Operator("~", fn.Args(bit), bit, bitwise("NOT", func(x, _ byte) byte { return x ^ 1 }))
	r.Operator("<<", fn.Args(bit, int4), bit, shift(1))
	r.Operator(">>", fn.Args(bit, int4), bit, shift(-1))
	r.Operator("||", fn.Args(types.Varbit, types.Varbit), types.Varbit, concatenate)

	addMeasure(r, "length", int4, func(bits string) int { return len(bits) })
	addMeasure(r, "bit_length", int4, func(bits string) int { return len(bits) })
	addMeasure(r, "octet_length", int4, func(bits string) int { return (len(bits) + 7) / 8 })
	addMeasure(r, "bit_count", types.Int8, func(bits string) int { return strings.Count(bits, "1") })
	r.Scalar("get_bit", fn.Args(bit, int4), int4, getBit)
	r.Scalar("set_bit", fn.Args(bit, int4, int4), bit, setBit)

	r.AddCast(bit, types.Varbit, fn.Implicit, nil)
	r.AddCast(types.Varbit, bit, fn.Implicit, nil)
	for _, t := range fn.Args(int4, types.Int8) {
		r.AddCast(bit, t, fn.Explicit, toInteger(t))
		r.AddCast(t, bit, fn.Explicit, fromInteger(types.NoTypmod)).ForTypmod = fromInteger
	}
}

func addMeasure(r *fn.Registry, name string, result *types.Type, measure func(bits string) int) {
	r.Scalar(name, fn.Args(bit), result, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewInt(int64(measure(a[0].Str()))), nil
	})
}

// bitwise combines the first argument with the last, bit by bit.
func bitwise(verb string, op func(x, y byte) byte) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) {
		bits, other := []byte(a[0].Str()), a[len(a)-1].Str()
		if len(bits) != len(other) {
			return types.Null, pgerr.New(pgerrcode.StringDataLengthMismatch, "cannot %s bit strings of different sizes", verb)
		}
		for i := range bits {
			bits[i] = '0' + op(bits[i]-'0', other[i]-'0')
		}
		return types.NewString(string(bits)), nil
	}
}

// shift moves bits to the left by the second argument times direction.
func shift(direction int) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) {
		bits, left := a[0].Str(), direction*int(a[1].Int())
		zeros := strings.Repeat("0", min(max(left, -left), len(bits)))
		if left > 0 {
			return types.NewString(bits[len(zeros):] + zeros), nil
		}
		return types.NewString(zeros + bits[:len(bits)-len(zeros)]), nil
	}
}

func concatenate(_ fn.Call, a []types.Value) (types.Value, error) {
	if err := types.CheckBitLength(len(a[0].Str()) + len(a[1].Str())); err != nil {
		return types.Null, err
	}
	return types.NewString(a[0].Str() + a[1].Str()), nil
}

func checkIndex(bits string, i int64) error {
	if i < 0 || i >= int64(len(bits)) {
		return pgerr.New(pgerrcode.ArraySubscriptError, "bit index %d out of valid range (0..%d)", i, len(bits)-1)
	}
	return nil
}

func getBit(_ fn.Call, a []types.Value) (types.Value, error) {
	bits, i := a[0].Str(), a[1].Int()
	if err := checkIndex(bits, i); err != nil {
		return types.Null, err
	}
	return types.NewInt(int64(bits[i] - '0')), nil
}

func setBit(_ fn.Call, a []types.Value) (types.Value, error) {
	bits, i, value := a[0].Str(), a[1].Int(), a[2].Int()
	if err := checkIndex(bits, i); err != nil {
		return types.Null, err
	}
	if value != 0 && value != 1 {
		return types.Null, pgerr.InvalidParameter("new bit must be 0 or 1")
	}
	return types.NewString(bits[:i] + strconv.FormatInt(value, 2) + bits[i+1:]), nil
}

// toInteger reads bits as the low ones of a two's complement number.
func toInteger(t *types.Type) fn.Convert {
	width := 8 * int(t.Len)
	return func(_ *fn.Env, v types.Value) (types.Value, error) {
		if len(v.Str()) > width {
			return types.Null, t.RangeError()
		}
		n, err := strconv.ParseUint("0"+v.Str(), 2, width)
		return types.NewInt(int64(n) << (64 - width) >> (64 - width)), err
	}
}

// fromInteger keeps as many low bits as the modifier says, and repeats the sign
// to their left if there are too few.
func fromInteger(m types.Typmod) fn.Convert {
	return func(_ *fn.Env, v types.Value) (types.Value, error) {
		bits := make([]byte, max(m, 1))
		for i := range bits {
			bits[i] = '0' + byte(v.Int()>>(len(bits)-1-i)&1)
		}
		return types.NewString(string(bits)), nil
	}
}
