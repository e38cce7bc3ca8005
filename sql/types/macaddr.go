package types

import (
	"encoding/hex"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// macBytes is what macaddr and macaddr8 share. Both hold an address as its bytes.
type macBytes struct{ rawString }

func (macBytes) appendText(dst []byte, v Value, _ *Format) []byte {
	return append(dst, net.HardwareAddr(v.Str()).String()...)
}

func (macBytes) appendKey(dst []byte, v Value) []byte { return append(dst, v.Str()...) }

type macaddrCodec struct{ macBytes }

// macLayouts are the spellings of a macaddr. An x stands for an octet of one or
// two digits, and a * for one of any number.
var macLayouts = []string{"*:*:*:*:*:*", "*-*-*-*-*-*", "xxx:xxx", "xxx-xxx", "xx.xx.xx", "xx-xx-xx", "xxxxxx"}

func (macaddrCodec) parseText(s string, _ *Format) (Value, error) {
	for _, layout := range macLayouts {
		octets := matchMacLayout(s, layout)
		if octets == nil {
			continue
		}
		address := make([]byte, len(octets))
		for i, octet := range octets {
			n, err := strconv.ParseUint(octet, 16, 8)
			if err != nil {
				return Null, pgerr.New(pgerrcode.NumericValueOutOfRange, `invalid octet value in "macaddr" value: "%s"`, s)
			}
			address[i] = byte(n)
		}
		return NewString(string(address)), nil
	}
	return Null, errInputSyntax("macaddr", s)
}

// matchMacLayout returns the digits of each octet, or nil if s has another layout.
func matchMacLayout(s, layout string) (octets []string) {
	for _, part := range []byte(layout) {
		if part != 'x' && part != '*' {
			if s == "" || s[0] != part {
				return nil
			}
			s = s[1:]
			continue
		}
		s = strings.TrimLeft(s, ascii.Space)
		size := len(s) - len(strings.TrimLeft(s, ascii.HexDigits))
		if part == 'x' {
			size = min(size, 2)
		}
		if size == 0 {
			return nil
		}
		octets, s = append(octets, s[:size]), s[size:]
	}
	if trimInput(s) != "" {
		return nil
	}
	return octets
}

func (macaddrCodec) parseBinary(b []byte) (Value, error) {
	return NewString(string(b)), checkBinaryLen(b, 6)
}

type macaddr8Codec struct{ macBytes }

// WidenMacaddr returns the macaddr8 for the 6 bytes of a macaddr.
func WidenMacaddr(address string) Value { return NewString(address[:3] + "\xff\xfe" + address[3:]) }

// parseText reads 6 or 8 pairs of digits. One kind of separator may follow any pair.
func (c macaddr8Codec) parseText(s string, _ *Format) (Value, error) {
	rest, separator := trimInput(s), ":"
	if i := strings.IndexAny(rest, ":-."); i >= 0 {
		separator = rest[i : i+1]
	}
	var address []byte
	for len(rest) >= 2 && len(address) < 8 {
		var err error
		address, err = hex.AppendDecode(address, []byte(rest[:2]))
		if err != nil {
			break
		}
		rest = strings.TrimPrefix(rest[2:], separator)
	}
	if rest != "" || len(address) != 6 && len(address) != 8 {
		return Null, errInputSyntax("macaddr8", s)
	}
	return c.parseBinary(address)
}

func (macaddr8Codec) parseBinary(b []byte) (Value, error) {
	if len(b) == 6 {
		return WidenMacaddr(string(b)), nil
	}
	return NewString(string(b)), checkBinaryLen(b, 8)
}
