package types

import (
	"encoding/hex"
	"net/netip"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// cidrCodec is an inet that has no bit set to the right of its netmask.
type cidrCodec struct{ inetCodec }

const hostBitsDetail = "Value has bits set to right of mask."

func (cidrCodec) parseText(s string, _ *Format) (Value, error) {
	host, mask, masked := strings.Cut(s, "/")
	addr, given := parseNetworkHost(host)
	bits := uint64(impliedMask(addr, given))
	var err error
	if masked {
		bits, err = strconv.ParseUint(mask, 10, 8)
	}
	p := netip.PrefixFrom(addr, int(bits))
	switch {
	case err != nil || !p.IsValid():
		return Null, errInputSyntax("cidr", s)
	case p != p.Masked():
		return Null, pgerr.New(pgerrcode.InvalidTextRepresentation, `invalid cidr value: "%s"`, s).WithDetail(hostBitsDetail)
	}
	return NewInet(p), nil
}

// parseNetworkHost is parseInetHost, but takes IPv4 in hexadecimal too, and no final dot.
func parseNetworkHost(s string) (netip.Addr, int) {
	digits, base := cutRadix(s)
	switch {
	case strings.HasSuffix(s, "."):
		return netip.Addr{}, 0
	case base != 16:
		return parseInetHost(s)
	}
	octets, err := hex.DecodeString(digits + strings.Repeat("0", len(digits)%2))
	if err != nil || len(octets) == 0 || len(octets) > 4 {
		return netip.Addr{}, 0
	}
	return netip.AddrFrom4([4]byte(append(octets, 0, 0, 0))), len(octets)
}

// impliedMask returns the netmask of a network that was written without one:
// that of its class, or longer if it takes that to cover the bytes given.
func impliedMask(addr netip.Addr, given int) int {
	if !addr.Is4() {
		return addr.BitLen()
	}
	class := 8
	switch first := addr.As4()[0]; {
	case first == 224 && given == 1:
		return 4
	case first >= 240:
		class = 32
	case first >= 224:
	case first >= 192:
		class = 24
	case first >= 128:
		class = 16
	}
	return max(class, 8*given)
}

func (cidrCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	p := v.Inet()
	return strconv.AppendInt(append(AppendInetHost(dst, p.Addr()), '/'), int64(p.Bits()), 10)
}

func (cidrCodec) parseBinary(b []byte) (Value, error) {
	v, err := parseInetBinary(b, "cidr")
	if err == nil && v.Inet() != v.Inet().Masked() {
		return Null, pgerr.New(pgerrcode.InvalidBinaryRepresentation, `invalid external "cidr" value`).WithDetail(hostBitsDetail)
	}
	return v, err
}

func (cidrCodec) appendBinary(dst []byte, v Value) []byte { return appendInetBinary(dst, v.Inet(), 1) }
