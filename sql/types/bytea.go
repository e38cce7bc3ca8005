package types

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

type byteaCodec struct{ rawString }

func (byteaCodec) parseText(s string, _ *Format) (Value, error) {
	if digits, ok := strings.CutPrefix(s, `\x`); ok {
		return ByteaFromHex(digits)
	}
	return ByteaFromEscapes(s)
}

// ByteaFromHex reads pairs of hexadecimal digits, which white space may separate.
func ByteaFromHex(s string) (Value, error) {
	out := make([]byte, 0, len(s)/2)
	for ; ; s = s[2:] {
		s = strings.TrimLeft(s, " \t\r\n")
		if s == "" {
			return NewString(string(out)), nil
		}
		for i := range min(len(s), 2) {
			if digitValue(s[i]) >= 16 {
				return Null, pgerr.InvalidParameter(`invalid hexadecimal digit: "%s"`, FirstChar(s[i:]))
			}
		}
		if len(s) == 1 {
			return Null, pgerr.InvalidParameter("invalid hexadecimal data: odd number of digits")
		}
		out = append(out, byte(digitValue(s[0])<<4|digitValue(s[1])))
	}
}

// ByteaFromEscapes reads the escape format, in which a backslash comes before
// another or before three octal digits.
func ByteaFromEscapes(s string) (Value, error) {
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(s, `\`)
		out.WriteString(plain)
		if !found {
			return NewString(out.String()), nil
		}
		if strings.HasPrefix(rest, `\`) {
			out.WriteByte('\\')
			s = rest[1:]
			continue
		}
		n, err := strconv.ParseUint(rest[:min(len(rest), 3)], 8, 8)
		if err != nil || len(rest) < 3 {
			return Null, pgerr.New(pgerrcode.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
		out.WriteByte(byte(n))
		s = rest[3:]
	}
}

func (byteaCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	return hex.AppendEncode(append(dst, `\x`...), []byte(v.Str()))
}

func (byteaCodec) parseBinary(b []byte) (Value, error) { return NewString(string(b)), nil }

// appendKey writes a zero byte as 00 ff, and ends with 00 00.
func (byteaCodec) appendKey(dst []byte, v Value) []byte {
	for s := v.Str(); ; {
		plain, rest, found := strings.Cut(s, "\x00")
		dst = append(dst, plain...)
		if !found {
			return append(dst, 0, 0)
		}
		dst, s = append(dst, 0, 0xff), rest
	}
}
