package netfn

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// vendorBytes is how many bytes of a MAC address name its manufacturer.
const vendorBytes = 3

func registerMacs(r *fn.Registry) {
	for _, t := range fn.Args(types.Macaddr, types.Macaddr8) {
		r.Operator("&", fn.Args(t, t), t, macBitwise(func(x, y byte) byte { return x & y }))
		r.Operator("|", fn.Args(t, t), t, macBitwise(func(x, y byte) byte { return x | y }))
		r.Operator("~", fn.Args(t), t, macBitwise(func(x, _ byte) byte { return ^x }))
		r.Scalar("trunc", fn.Args(t), t, func(_ fn.Call, a []types.Value) (types.Value, error) {
			address := a[0].Str()
			return types.NewString(address[:vendorBytes] + strings.Repeat("\x00", len(address)-vendorBytes)), nil
		})
	}
	r.Scalar("macaddr8_set7bit", fn.Args(types.Macaddr8), types.Macaddr8, func(_ fn.Call, a []types.Value) (types.Value, error) {
		const locallyAdministered = 0x02
		address := []byte(a[0].Str())
		address[0] |= locallyAdministered
		return types.NewString(string(address)), nil
	})
	r.AddCast(types.Macaddr, types.Macaddr8, fn.Implicit, func(_ *fn.Env, v types.Value) (types.Value, error) {
		return types.WidenMacaddr(v.Str()), nil
	})
	r.AddCast(types.Macaddr8, types.Macaddr, fn.Implicit, narrowMacaddr)
}

// macBitwise combines the first argument with the last, byte by byte.
func macBitwise(op func(x, y byte) byte) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewString(string(combine([]byte(a[0].Str()), []byte(a[len(a)-1].Str()), op))), nil
	}
}

func narrowMacaddr(_ *fn.Env, v types.Value) (types.Value, error) {
	wide := v.Str()
	narrow := wide[:vendorBytes] + wide[vendorBytes+2:]
	if types.WidenMacaddr(narrow).Str() != wide {
		return types.Null, pgerr.New(pgerrcode.NumericValueOutOfRange, "macaddr8 data out of range to convert to macaddr").
			WithHint("Only addresses that have FF and FE as values in the 4th and 5th bytes from the left, " +
				"for example xx:xx:xx:ff:fe:xx:xx:xx, are eligible to be converted from macaddr8 to macaddr.")
	}
	return types.NewString(narrow), nil
}
