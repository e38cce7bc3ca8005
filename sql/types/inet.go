package types

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The address families of inet's binary format.
const (
	inetFamily4 = 2
	inetFamily6 = 3
)

// inetCodec holds the address's bytes, then one byte for the netmask's length.
type inetCodec struct{}

// NewInet returns a value of type inet or cidr. The address keeps its host bits.
func NewInet(p netip.Prefix) Value {
	return NewString(string(append(p.Addr().AsSlice(), byte(p.Bits()))))
}

// Inet returns what NewInet was given.
func (v Value) Inet() netip.Prefix {
	s := v.Str()
	addr, _ := netip.AddrFromSlice([]byte(s[:len(s)-1]))
	return netip.PrefixFrom(addr, int(s[len(s)-1]))
}

func (inetCodec) parseText(s string, _ *Format) (Value, error) {
	host, mask, masked := strings.Cut(s, "/")
	addr, given := parseInetHost(host)
	bits := uint64(addr.BitLen())
	var err error
	if masked {
		bits, err = strconv.ParseUint(mask, 10, 8)
	}
	// Bytes may be left out only past those that the netmask covers in full.
	p := netip.PrefixFrom(addr, int(bits))
	if err != nil || !p.IsValid() || p.Bits()/8 > given {
		return Null, errInputSyntax("inet", s)
	}
	return NewInet(p), nil
}

// parseInetHost returns an address, invalid if s is none, and how many of its
// bytes s gave. Unlike netip, it allows leading zeros and missing bytes in IPv4.
func parseInetHost(s string) (netip.Addr, int) {
	if strings.Contains(s, ":") {
		addr, err := netip.ParseAddr(s)
		if err != nil || addr.Zone() != "" {
			return netip.Addr{}, 0
		}
		return addr, 16
	}
	var octets [4]byte
	given := 0
	for part := range strings.SplitSeq(strings.TrimSuffix(s, "."), ".") {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil || given == len(octets) {
			return netip.Addr{}, 0
		}
		octets[given] = byte(n)
		given++
	}
	return netip.AddrFrom4(octets), given
}

func (inetCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	p := v.Inet()
	dst = AppendInetHost(dst, p.Addr())
	if p.IsSingleIP() {
		return dst
	}
	return strconv.AppendInt(append(dst, '/'), int64(p.Bits()), 10)
}

// AppendInetHost appends an address as PostgreSQL prints it, with a dotted
// tail for IPv4-compatible addresses as well as IPv4-mapped ones.
func AppendInetHost(dst []byte, addr netip.Addr) []byte {
	if b := addr.As16(); addr.Is6() && [12]byte(b[:12]) == [12]byte{} && b[12]|b[13] != 0 {
		return netip.AddrFrom4([4]byte(b[12:])).AppendTo(append(dst, "::"...))
	}
	return addr.AppendTo(dst)
}

func (inetCodec) parseBinary(b []byte) (Value, error) { return parseInetBinary(b, "inet") }

func parseInetBinary(b []byte, typeName string) (Value, error) {
	const header = 4
	if len(b) < header {
		return Null, checkBinaryLen(b, header)
	}
	size := 4
	if b[0] == inetFamily6 {
		size = 16
	}
	var invalid string
	switch {
	case b[0] != inetFamily4 && b[0] != inetFamily6:
		invalid = "address family"
	case int(b[1]) > size*8:
		invalid = "bits"
	case int(b[3]) != size:
		invalid = "length"
	default:
		return NewString(string(b[header:]) + string(b[1:2])), checkBinaryLen(b, header+size)
	}
	return Null, pgerr.New(pgerrcode.InvalidBinaryRepresentation, `invalid %s in external "%s" value`, invalid, typeName)
}

func (inetCodec) appendBinary(dst []byte, v Value) []byte { return appendInetBinary(dst, v.Inet(), 0) }

func appendInetBinary(dst []byte, p netip.Prefix, isCIDR byte) []byte {
	family := byte(inetFamily6)
	if p.Addr().Is4() {
		family = inetFamily4
	}
	return append(append(dst, family, byte(p.Bits()), isCIDR, byte(p.Addr().BitLen()/8)), p.Addr().AsSlice()...)
}

// compare orders by family, network, netmask and then host.
func (inetCodec) compare(a, b Value) int {
	p, q := a.Inet(), b.Inet()
	return cmp.Or(p.Masked().Addr().Compare(q.Masked().Addr()), cmp.Compare(p.Bits(), q.Bits()), p.Addr().Compare(q.Addr()))
}

func (inetCodec) appendKey(dst []byte, v Value) []byte {
	p := v.Inet()
	dst = append(append(dst, byte(p.Addr().BitLen())), p.Masked().Addr().AsSlice()...)
	return append(append(dst, byte(p.Bits())), p.Addr().AsSlice()...)
}
