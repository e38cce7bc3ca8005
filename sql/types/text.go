package types

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

const (
	// lengthBias is what the modifier of a varchar, bpchar or numeric adds to
	// its content.
	lengthBias = 4
	// maxDeclaredLength bounds n in varchar(n) and char(n).
	maxDeclaredLength = 10 << 20
	maxNameBytes      = 63
)

// CheckEncoding fails unless s is UTF-8 without NUL, as every text value must be.
func CheckEncoding(s string) error {
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRuneInString(s)
		if r == 0 || r == utf8.RuneError && size == 1 {
			return pgerr.New(pgerrcode.CharacterNotInRepertoire,
				`invalid byte sequence for encoding "UTF8": % #x`, []byte(s[:min(announcedLen(s[0]), len(s))]))
		}
		s = s[size:]
	}
}

// announcedLen returns the length of the UTF-8 sequence that starts with lead.
func announcedLen(lead byte) int {
	switch {
	case lead&0xe0 == 0xc0:
		return 2
	case lead&0xf0 == 0xe0:
		return 3
	case lead&0xf8 == 0xf0:
		return 4
	}
	return 1
}

// CharOffset returns the byte offset that follows the first n characters of s,
// or len(s) if it has fewer.
func CharOffset(s string, n int) int {
	if n >= len(s) {
		return len(s)
	}
	for i := range s {
		if n <= 0 {
			return i
		}
		n--
	}
	return len(s)
}

// FirstChar returns the first character of s, if it has one.
func FirstChar(s string) string { return s[:CharOffset(s, 1)] }

// rawString writes a string's bytes as they are, and orders by them.
type rawString struct{}

func (rawString) appendBinary(dst []byte, v Value) []byte { return append(dst, v.Str()...) }
func (rawString) compare(a, b Value) int                  { return strings.Compare(a.Str(), b.Str()) }

type textCodec struct{ rawString }

func (textCodec) parseText(s string, _ *Format) (Value, error) { return NewString(s), CheckEncoding(s) }
func (c textCodec) parseBinary(b []byte) (Value, error)        { return c.parseText(string(b), nil) }

func (textCodec) appendText(dst []byte, v Value, _ *Format) []byte { return append(dst, v.Str()...) }

// appendKey needs no escapes, because text holds no NUL.
func (textCodec) appendKey(dst []byte, v Value) []byte { return append(append(dst, v.Str()...), 0) }

type varcharCodec struct{ textCodec }

func (varcharCodec) typmod(args []int32) (Typmod, error) { return lengthTypmod("varchar", args) }

func (varcharCodec) formatName(m Typmod) string {
	return fmt.Sprintf("character varying(%d)", m-lengthBias)
}

func (c varcharCodec) applyTypmod(v Value, m Typmod, explicit bool) (Value, error) {
	s, fits := cutToLength(v.Str(), m)
	if !fits && !explicit {
		return Null, errTooLong(c.formatName(m))
	}
	return NewString(s), nil
}

// bpcharCodec keeps a value's trailing spaces, but compares without them.
type bpcharCodec struct{ textCodec }

func (bpcharCodec) compare(a, b Value) int { return strings.Compare(Unpad(a.Str()), Unpad(b.Str())) }

func (bpcharCodec) appendKey(dst []byte, v Value) []byte {
	return append(append(dst, Unpad(v.Str())...), 0)
}

func (bpcharCodec) typmod(args []int32) (Typmod, error) { return lengthTypmod("char", args) }
func (bpcharCodec) formatName(m Typmod) string          { return fmt.Sprintf("character(%d)", m-lengthBias) }

func (c bpcharCodec) applyTypmod(v Value, m Typmod, explicit bool) (Value, error) {
	s, fits := cutToLength(v.Str(), m)
	if !fits && !explicit {
		return Null, errTooLong(c.formatName(m))
	}
	return NewString(s + strings.Repeat(" ", int(m-lengthBias)-utf8.RuneCountInString(s))), nil
}

// Unpad returns a bpchar's content without its trailing spaces.
func Unpad(s string) string { return strings.TrimRight(s, " ") }

// cutToLength shortens s to a modifier's length, and reports whether it lost only spaces.
func cutToLength(s string, m Typmod) (string, bool) {
	end := CharOffset(s, int(m-lengthBias))
	return s[:end], Unpad(s[end:]) == ""
}

func errTooLong(typeName string) error {
	return pgerr.New(pgerrcode.StringDataRightTruncationDataException, "value too long for type %s", typeName)
}

func lengthTypmod(typeName string, args []int32) (Typmod, error) {
	length, err := declaredLength(typeName, args, maxDeclaredLength)
	return length + lengthBias, err
}

func declaredLength(typeName string, args []int32, limit int32) (Typmod, error) {
	switch {
	case len(args) != 1:
		return NoTypmod, pgerr.InvalidParameter("invalid type modifier")
	case args[0] < 1:
		return NoTypmod, pgerr.InvalidParameter("length for type %s must be at least 1", typeName)
	case args[0] > limit:
		return NoTypmod, pgerr.InvalidParameter("length for type %s cannot exceed %d", typeName, limit)
	}
	return Typmod(args[0]), nil
}

type nameCodec struct{ textCodec }

// NewName returns a value of type name, cut to 63 bytes between characters.
func NewName(s string) Value { return NewString(Clip(s, maxNameBytes)) }

// Clip cuts a text to at most so many bytes, between characters.
func Clip(s string, bytes int) string {
	if len(s) <= bytes {
		return s
	}
	for bytes > 0 && !utf8.RuneStart(s[bytes]) {
		bytes--
	}
	return s[:bytes]
}

func (nameCodec) parseText(s string, _ *Format) (Value, error) { return NewName(s), CheckEncoding(s) }

func (c nameCodec) parseBinary(b []byte) (Value, error) {
	if len(b) > maxNameBytes {
		return Null, pgerr.New(pgerrcode.NameTooLong, "identifier too long").
			WithDetail("Identifier must be less than %d characters.", maxNameBytes+1)
	}
	return c.textCodec.parseBinary(b)
}

// charCodec holds one byte. The empty string stands for byte 0, and the text
// of a byte above 127 is an octal escape.
type charCodec struct{ textCodec }

// NewChar returns a value of type "char".
func NewChar(c byte) Value {
	if c == 0 {
		return NewString("")
	}
	return NewString(string([]byte{c}))
}

func (charCodec) parseText(s string, _ *Format) (Value, error) {
	if len(s) == 4 && s[0] == '\\' {
		if n, err := strconv.ParseUint(s[1:], 8, 16); err == nil {
			return NewChar(byte(n)), nil
		}
	}
	return NewString(s[:min(len(s), 1)]), nil
}

func (charCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	if s := v.Str(); s != "" && s[0] >= utf8.RuneSelf {
		return fmt.Appendf(dst, `\%03o`, s[0])
	}
	return append(dst, v.Str()...)
}

func (charCodec) parseBinary(b []byte) (Value, error) {
	if err := checkBinaryLen(b, 1); err != nil {
		return Null, err
	}
	return NewChar(b[0]), nil
}

func (charCodec) appendBinary(dst []byte, v Value) []byte {
	if v.Str() == "" {
		return append(dst, 0)
	}
	return append(dst, v.Str()[0])
}
