// Package ascii classifies and scans text as the C locale does, where only ASCII
// characters are letters, digits or space, and only they have a case.
package ascii

import "strconv"

// Sets of characters, for package strings and for Cursor.
const (
	Space     = " \t\n\v\f\r"
	Digits    = "0123456789"
	HexDigits = Digits + "abcdefABCDEF"
)

// CaseBit is set in a lower-case letter, and clear in its capital.
const CaseBit = 'a' - 'A'

// IsDigit reports whether c is one of Digits.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsLetter reports whether c is a letter of either case.
func IsLetter(c byte) bool { return 'a' <= c|CaseBit && c|CaseBit <= 'z' }

// IsAlnum reports whether c is a letter or a digit.
func IsAlnum(c byte) bool { return IsDigit(c) || IsLetter(c) }

// IsSpace reports whether c is one of Space.
func IsSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// Lower returns s with its letters in lower case.
func Lower(s string) string { return flipCase(s, 'A', 'Z') }

// Upper returns s with its letters in upper case.
func Upper(s string) string { return flipCase(s, 'a', 'z') }

// flipCase changes the case of the letters from first to last, and allocates
// only if s has one.
func flipCase(s string, first, last byte) string {
	i := 0
	for i < len(s) && s[i]-first > last-first {
		i++
	}
	if i == len(s) {
		return s
	}
	b := []byte(s)
	for ; i < len(b); i++ {
		if b[i]-first <= last-first {
			b[i] ^= CaseBit
		}
	}
	return string(b)
}

// At returns s[i], or 0 past the end.
func At(s string, i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// Skip returns the first position from i whose byte is not in the class.
func Skip(s string, i int, class func(byte) bool) int {
	for i < len(s) && class(s[i]) {
		i++
	}
	return i
}

// CutInt reads the signed integer that starts s. Without digits it reads nothing,
// and gives 0. If the integer does not fit, it gives the nearest that does.
func CutInt(s string) (n int64, rest string, fits bool) {
	start := 0
	if c := At(s, 0); c == '+' || c == '-' {
		start = 1
	}
	end := Skip(s, start, IsDigit)
	if end == start {
		return 0, s, true
	}
	n, err := strconv.ParseInt(s[:end], 10, 64)
	return n, s[end:], err == nil
}
