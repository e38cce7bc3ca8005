package netfn

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerNetworks(r *fn.Registry) {
	r.AddCast(types.CIDR, types.Inet, fn.Implicit, nil)
	r.AddCast(types.Inet, types.CIDR, fn.Assignment, func(_ *fn.Env, v types.Value) (types.Value, error) {
		return network(v), nil
	})
	r.Scalar("network", oneInet, types.CIDR, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return network(a[0]), nil
	})
	r.Scalar("inet_merge", twoInets, types.CIDR, merge)
	r.Scalar("set_masklen", fn.Args(types.CIDR, types.Int4), types.CIDR, func(c fn.Call, a []types.Value) (types.Value, error) {
		v, err := setMaskLen(c, a)
		if err != nil {
			return types.Null, err
		}
		return network(v), nil
	})
	r.Scalar("abbrev", fn.Args(types.CIDR), types.Text, func(_ fn.Call, a []types.Value) (types.Value, error) {
		p := a[0].Inet()
		return types.NewString(abbreviate(p) + "/" + strconv.Itoa(p.Bits())), nil
	})
}

func network(v types.Value) types.Value { return types.NewInet(v.Inet().Masked()) }

// merge returns the smallest network that includes both arguments.
func merge(_ fn.Call, a []types.Value) (types.Value, error) {
	p, q := a[0].Inet(), a[1].Inet()
	if !sameFamily(p, q) {
		return types.Null, pgerr.InvalidParameter("cannot merge addresses from different families")
	}
	merged := netip.PrefixFrom(p.Addr(), min(p.Bits(), q.Bits()))
	for !merged.Contains(q.Addr()) {
		merged = netip.PrefixFrom(p.Addr(), merged.Bits()-1)
	}
	return types.NewInet(merged.Masked()), nil
}

// abbreviate prints only as much of a network's address as its netmask reaches.
func abbreviate(p netip.Prefix) string {
	address := p.Addr().AsSlice()
	switch {
	case p.Addr().Is4():
		return dotted(address[:max((p.Bits()+7)/8, 1)])
	case p.Bits() == 0:
		return "::"
	}
	groups := make([]string, max((p.Bits()+15)/16, 2))
	for i := range groups {
		groups[i] = strconv.FormatUint(uint64(binary.BigEndian.Uint16(address[2*i:])), 16)
	}
	start, end := longestZeros(groups)
	if start == 0 && len(groups) > 6 && embedsIPv4(address, end) && end < len(groups) {
		tail := address[12:]
		if p.Bits() <= 120 {
			tail = tail[:len(tail)-1]
		}
		groups = append(groups[:6], dotted(tail[:min(len(tail), 2*len(groups)-12)]))
		end = min(end, 6)
	}
	if start == end {
		return strings.Join(groups, ":")
	}
	return strings.Join(groups[:start], ":") + "::" + strings.Join(groups[end:], ":")
}

// embedsIPv4 reports whether an address that starts with that many groups of
// zeros ends in an IPv4 address.
func embedsIPv4(address []byte, zeros int) bool {
	return zeros == 6 || zeros == 5 && slices.Equal(address[10:12], []byte{0xff, 0xff})
}

func longestZeros(groups []string) (start, end int) {
	first := 0
	for i, group := range groups {
		if group != "0" {
			first = i + 1
		} else if i+1-first > end-start {
			start, end = first, i+1
		}
	}
	return start, end
}

func dotted(octets []byte) string {
	parts := make([]string, len(octets))
	for i, octet := range octets {
		parts[i] = strconv.Itoa(int(octet))
	}
	return strings.Join(parts, ".")
}
