package types

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// maxDeclaredBits bounds n in bit(n) and bit varying(n).
const maxDeclaredBits = 8 * maxDeclaredLength

// bitCodec holds a bit string as its text, a character 0 or 1 for each bit.
type bitCodec struct {
	textCodec
	varying bool
}

// parseText reads binary digits, or after an x hexadecimal ones.
func (bitCodec) parseText(s string, _ *Format) (Value, error) {
	base, baseName, width := 2, "binary", 1
	switch {
	case strings.HasPrefix(s, "x") || strings.HasPrefix(s, "X"):
		s, base, baseName, width = s[1:], 16, "hexadecimal", 4
	case strings.HasPrefix(s, "b") || strings.HasPrefix(s, "B"):
		s = s[1:]
	}
	if err := CheckBitLength(len(s) * width); err != nil {
		return Null, err
	}
	bits := make([]byte, 0, len(s)*width)
	for i := range len(s) {
		digit := digitValue(s[i])
		if digit >= base {
			return Null, pgerr.New(pgerrcode.InvalidTextRepresentation, `"%s" is not a valid %s digit`, FirstChar(s[i:]), baseName)
		}
		bits = appendBits(bits, digit, width)
	}
	return NewString(string(bits)), nil
}

// appendBits appends the low bits of n as binary digits.
func appendBits(dst []byte, n, width int) []byte {
	for shift := width - 1; shift >= 0; shift-- {
		dst = append(dst, '0'+byte(n>>shift&1))
	}
	return dst
}

// CheckBitLength fails if a bit string of that length would be too large.
func CheckBitLength(length int) error {
	if length > MaxValueSize {
		return pgerr.New(pgerrcode.ProgramLimitExceeded, "bit string length exceeds the maximum allowed (%d)", MaxValueSize)
	}
	return nil
}

func (bitCodec) parseBinary(b []byte) (Value, error) {
	reader := itemReader{rest: b}
	length := int(reader.int32())
	switch {
	case reader.short:
		return Null, errMessageCutShort
	case length < 0 || length > MaxValueSize:
		return Null, pgerr.New(pgerrcode.InvalidBinaryRepresentation, "invalid length in external bit string")
	}
	if err := checkBinaryLen(reader.rest, (length+7)/8); err != nil {
		return Null, err
	}
	bits := make([]byte, 0, 8*len(reader.rest))
	for _, octet := range reader.rest {
		bits = appendBits(bits, int(octet), 8)
	}
	return NewString(string(bits[:length])), nil
}

func (bitCodec) appendBinary(dst []byte, v Value) []byte {
	bits := v.Str()
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(bits)))
	for i := range len(bits) {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= (bits[i] - '0') << (7 - i%8)
	}
	return dst
}

func (c bitCodec) typmod(args []int32) (Typmod, error) {
	if c.varying {
		return declaredLength("varbit", args, maxDeclaredBits)
	}
	return declaredLength("bit", args, maxDeclaredBits)
}

func (c bitCodec) formatName(m Typmod) string {
	if c.varying {
		return fmt.Sprintf("bit varying(%d)", m)
	}
	return fmt.Sprintf("bit(%d)", m)
}

func (c bitCodec) applyTypmod(v Value, m Typmod, explicit bool) (Value, error) {
	bits, length := v.Str(), int(m)
	switch {
	case len(bits) == length || len(bits) < length && c.varying:
		return v, nil
	case explicit && len(bits) > length:
		return NewString(bits[:length]), nil
	case explicit:
		return NewString(bits + strings.Repeat("0", length-len(bits))), nil
	case c.varying:
		return Null, pgerr.New(pgerrcode.StringDataRightTruncationDataException, "bit string too long for type %s", c.formatName(m))
	}
	return Null, pgerr.New(pgerrcode.StringDataLengthMismatch, "bit string length %d does not match type %s", len(bits), c.formatName(m))
}
