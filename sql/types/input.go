package types

import (
	"errors"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func trimInput(s string) string {
	if s != "" && s[0] > ' ' && s[len(s)-1] > ' ' {
		return s
	}
	return strings.Trim(s, ascii.Space)
}

// cutNumberSign removes one leading + or -.
func cutNumberSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

// cutRadix removes a leading 0x, 0o or 0b, and returns the base that it names.
func cutRadix(s string) (rest string, base int) {
	if len(s) >= 2 && s[0] == '0' {
		switch s[1] {
		case 'x', 'X':
			return s[2:], 16
		case 'o', 'O':
			return s[2:], 8
		case 'b', 'B':
			return s[2:], 2
		}
	}
	return s, 10
}

// parseCInteger reads an integer in C's syntax, where a leading 0 means octal.
func parseCInteger(typeName, s string) (magnitude uint64, negative bool, err error) {
	body, negative := cutNumberSign(trimInput(s))
	magnitude, err = strconv.ParseUint(body, 0, 64)
	_, base := cutRadix(body)
	switch {
	case errors.Is(err, strconv.ErrSyntax) || base < 10 || strings.Contains(body, "_"):
		return 0, false, errInputSyntax(typeName, s)
	case err != nil:
		return 0, false, errInputRange(typeName, s)
	}
	return magnitude, negative, nil
}

// digitValue returns the value of a digit in any base up to 16, or else 16.
func digitValue(c byte) int {
	switch {
	case '0' <= c && c <= '9':
		return int(c - '0')
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return int(c|0x20-'a') + 10
	}
	return 16
}

// cutDigitRun splits off the leading digits of s, without their underscores.
// An underscore must precede a digit, and in base 10 must also follow one.
func cutDigitRun(s string, base int) (digits, rest string) {
	n, grouped := 0, false
	for ; n < len(s); n++ {
		if digitValue(s[n]) < base {
			continue
		}
		if s[n] != '_' || n == 0 && base == 10 || n+1 == len(s) || digitValue(s[n+1]) >= base {
			break
		}
		grouped = true
	}
	if grouped {
		return strings.ReplaceAll(s[:n], "_", ""), s[n:]
	}
	return s[:n], s[n:]
}

func errInputSyntax(typeName, input string) *pgerr.Error {
	return pgerr.New(pgerrcode.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, typeName, input)
}

func errInputRange(typeName, input string) error {
	return pgerr.New(pgerrcode.NumericValueOutOfRange, `value "%s" is out of range for type %s`, input, typeName)
}

// parseBinaryText reads the binary format of a type that sends its text.
func parseBinaryText(c codec, b []byte) (Value, error) {
	text := string(b)
	if err := CheckEncoding(text); err != nil {
		return Null, err
	}
	return c.parseText(text, nil)
}

// checkBinaryLen fails unless a binary value has exactly n bytes.
func checkBinaryLen(b []byte, n int) error {
	switch {
	case len(b) < n:
		return errMessageCutShort
	case len(b) > n:
		return errMessageTooLong
	}
	return nil
}
