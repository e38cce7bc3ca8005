// Package netfn registers the operators, functions and casts of the network
// address types: inet, cidr, macaddr and macaddr8.
package netfn

import (
	"math/big"
	"net"
	"net/netip"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var (
	oneInet  = fn.Args(types.Inet)
	twoInets = fn.Args(types.Inet, types.Inet)

	errRange = pgerr.New(pgerrcode.NumericValueOutOfRange, "result is out of range")
)

// Register adds the package's operators, functions and casts.
func Register(r *fn.Registry) {
	r.Operator("<<", twoInets, types.Bool, relation(func(p, q netip.Prefix) bool { return p.Bits() > q.Bits() && p.Overlaps(q) }))
	r.Operator("<<=", twoInets, types.Bool, relation(func(p, q netip.Prefix) bool { return p.Bits() >= q.Bits() && p.Overlaps(q) }))
	r.Operator(">>", twoInets, types.Bool, relation(func(p, q netip.Prefix) bool { return p.Bits() < q.Bits() && p.Overlaps(q) }))
	r.Operator(">>=", twoInets, types.Bool, relation(func(p, q netip.Prefix) bool { return p.Bits() <= q.Bits() && p.Overlaps(q) }))
	r.Operator("&&", twoInets, types.Bool, relation(netip.Prefix.Overlaps))
	r.Scalar("inet_same_family", twoInets, types.Bool, relation(sameFamily))
	registerArithmetic(r)
	registerParts(r)
	registerNetworks(r)
	registerMacs(r)
	for _, to := range fn.Args(types.Text, types.Varchar, types.Bpchar) {
		r.AddCast(types.Inet, to, fn.Assignment, withNetmask)
		r.AddCast(types.CIDR, to, fn.Assignment, withNetmask)
	}
}

// withNetmask prints an address as a cidr does, even if it is a single host.
func withNetmask(_ *fn.Env, v types.Value) (types.Value, error) {
	return types.NewString(types.CIDR.Text(v, nil)), nil
}

func registerArithmetic(r *fn.Registry) {
	r.Operator("&", twoInets, types.Inet, bitwise("AND", func(x, y byte) byte { return x & y }))
	r.Operator("|", twoInets, types.Inet, bitwise("OR", func(x, y byte) byte { return x | y }))
	r.Operator("~", oneInet, types.Inet, withMask(func(x, _ byte) byte { return ^x }, netip.Prefix.Bits))
	r.Operator("-", twoInets, types.Int8, distance)
	r.Operator("+", fn.Args(types.Inet, types.Int8), types.Inet, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return advance(a[0].Inet(), a[1].Int())
	})
	r.Operator("+", fn.Args(types.Int8, types.Inet), types.Inet, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return advance(a[1].Inet(), a[0].Int())
	})
	r.Operator("-", fn.Args(types.Inet, types.Int8), types.Inet, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return advance(a[0].Inet(), -a[1].Int())
	})
}

func registerParts(r *fn.Registry) {
	r.Scalar("broadcast", oneInet, types.Inet, withMask(func(x, mask byte) byte { return x | ^mask }, netip.Prefix.Bits))
	r.Scalar("netmask", oneInet, types.Inet, withMask(func(_, mask byte) byte { return mask }, addressBits))
	r.Scalar("hostmask", oneInet, types.Inet, withMask(func(_, mask byte) byte { return ^mask }, addressBits))
	r.Scalar("set_masklen", fn.Args(types.Inet, types.Int4), types.Inet, setMaskLen)
	r.Scalar("host", oneInet, types.Text, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewString(host(a[0].Inet())), nil
	})
	r.Scalar("abbrev", oneInet, types.Text, func(c fn.Call, a []types.Value) (types.Value, error) {
		return types.NewString(types.Inet.Text(a[0], c.Format)), nil
	})
	r.Scalar("masklen", oneInet, types.Int4, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewInt(int64(a[0].Inet().Bits())), nil
	})
	r.Scalar("family", oneInet, types.Int4, func(_ fn.Call, a []types.Value) (types.Value, error) {
		if a[0].Inet().Addr().Is4() {
			return types.NewInt(4), nil
		}
		return types.NewInt(6), nil
	})
}

func host(p netip.Prefix) string        { return string(types.AppendInetHost(nil, p.Addr())) }
func addressBits(p netip.Prefix) int    { return p.Addr().BitLen() }
func sameFamily(p, q netip.Prefix) bool { return addressBits(p) == addressBits(q) }
func number(p netip.Prefix) *big.Int    { return new(big.Int).SetBytes(p.Addr().AsSlice()) }

func fromBytes(address []byte, bits int) types.Value {
	addr, _ := netip.AddrFromSlice(address)
	return types.NewInet(netip.PrefixFrom(addr, bits))
}

func relation(holds func(p, q netip.Prefix) bool) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewBool(holds(a[0].Inet(), a[1].Inet())), nil
	}
}

func combine(address, other []byte, op func(x, y byte) byte) []byte {
	for i := range address {
		address[i] = op(address[i], other[i])
	}
	return address
}

// withMask combines an address with its own netmask.
func withMask(op func(x, mask byte) byte, resultBits func(netip.Prefix) int) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) {
		p := a[0].Inet()
		return fromBytes(combine(p.Addr().AsSlice(), net.CIDRMask(p.Bits(), addressBits(p)), op), resultBits(p)), nil
	}
}

func errMixedFamilies(verb string) error {
	return pgerr.InvalidParameter("cannot %s inet values of different sizes", verb)
}

func bitwise(verb string, op func(x, y byte) byte) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) {
		p, q := a[0].Inet(), a[1].Inet()
		if !sameFamily(p, q) {
			return types.Null, errMixedFamilies(verb)
		}
		return fromBytes(combine(p.Addr().AsSlice(), q.Addr().AsSlice(), op), max(p.Bits(), q.Bits())), nil
	}
}

func advance(p netip.Prefix, offset int64) (types.Value, error) {
	sum := new(big.Int).Add(number(p), big.NewInt(offset))
	if sum.Sign() < 0 || sum.BitLen() > addressBits(p) {
		return types.Null, errRange
	}
	return fromBytes(sum.FillBytes(p.Addr().AsSlice()), p.Bits()), nil
}

func distance(_ fn.Call, a []types.Value) (types.Value, error) {
	p, q := a[0].Inet(), a[1].Inet()
	if !sameFamily(p, q) {
		return types.Null, errMixedFamilies("subtract")
	}
	difference := new(big.Int).Sub(number(p), number(q))
	if !difference.IsInt64() {
		return types.Null, errRange
	}
	return types.NewInt(difference.Int64()), nil
}

func setMaskLen(_ fn.Call, a []types.Value) (types.Value, error) {
	p, bits := a[0].Inet(), int(a[1].Int())
	if bits == -1 {
		bits = addressBits(p)
	}
	if bits < 0 || bits > addressBits(p) {
		return types.Null, pgerr.InvalidParameter("invalid mask length: %d", bits)
	}
	return types.NewInet(netip.PrefixFrom(p.Addr(), bits)), nil
}
