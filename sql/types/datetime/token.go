package datetime

import (
	"strings"

	"github.com/dsql-local/dsql-local/internal/ascii"
)

// shape is what a token looks like. Its place decides what it means.
type shape uint8

const (
	numberShape   shape = iota // 19990108, 8, 1999.008, .5
	wordShape                  // jan, pst, -infinity
	clockShape                 // 04:05:06.789
	signedShape                // -08:00, +1-2
	compoundShape              // 1999-01-08, jan-08-99, america/new_york, 040506-08
)

// token is a run of input, in lower case.
type token struct {
	text  string
	shape shape
}

// PostgreSQL's bounds on an input. A token takes its length and one more byte.
const (
	maxTokens         = 25
	maxDateBytes      = 129
	maxTimestampBytes = 153
	maxIntervalBytes  = 256
)

// tokenize appends the tokens of s. Spaces and punctuation only separate them.
func tokenize(tokens []token, s string, room int) ([]token, error) {
	for i := 0; i < len(s); {
		var t token
		start, c := i, s[i]
		switch {
		case ascii.IsDigit(c):
			t.shape, i = scanDigits(s, i)
		case c == '.':
			t.shape, i = numberShape, ascii.Skip(s, i+1, ascii.IsDigit)
		case ascii.IsLetter(c):
			t.shape, i = scanLetters(s, i)
		case c == '+' || c == '-':
			t, i = scanSigned(s, i)
		case ascii.IsSpace(c) || '!' <= c && c <= '~':
			i++
			continue
		}
		if t.text == "" {
			t.text = s[start:i]
		}
		room -= len(t.text) + 1
		if i == start || room < 0 || len(tokens) == maxTokens {
			return nil, errSyntax
		}
		t.text = strings.ToLower(t.text)
		tokens = append(tokens, t)
	}
	return tokens, nil
}

func scanDigits(s string, i int) (_ shape, end int) {
	i = ascii.Skip(s, i, ascii.IsDigit)
	separator := ascii.At(s, i)
	switch {
	case separator == ':':
		return clockShape, ascii.Skip(s, i, func(c byte) bool { return ascii.IsDigit(c) || c == ':' || c == '.' })
	case separator != '-' && separator != '/' && separator != '.':
		return numberShape, i
	case !ascii.IsDigit(ascii.At(s, i+1)):
		return compoundShape, ascii.Skip(s, i, func(c byte) bool { return ascii.IsAlnum(c) || c == separator })
	}
	i = ascii.Skip(s, i+1, ascii.IsDigit)
	if separator == '.' && ascii.At(s, i) != '.' {
		return numberShape, i
	}
	return compoundShape, ascii.Skip(s, i, func(c byte) bool { return ascii.IsDigit(c) || c == separator })
}

// scanLetters tells a word from the start of a date or a zone. A keyword ends
// before digits, as the t of 19990108t0405 does; utc+3 goes on.
func scanLetters(s string, start int) (_ shape, end int) {
	end = ascii.Skip(s, start, ascii.IsLetter)
	switch next := ascii.At(s, end); {
	case next == '-' || next == '/' || next == '.':
	case (next == '+' || ascii.IsDigit(next)) && keywords[strings.ToLower(s[start:end])].role == noRole:
	default:
		return wordShape, end
	}
	return compoundShape, ascii.Skip(s, end, func(c byte) bool { return ascii.IsAlnum(c) || strings.IndexByte("+-/_.:", c) >= 0 })
}

// scanSigned joins a sign to what follows it, and reads nothing if it cannot.
func scanSigned(s string, start int) (t token, end int) {
	body := ascii.Skip(s, start+1, ascii.IsSpace)
	switch c := ascii.At(s, body); {
	case ascii.IsDigit(c):
		t.shape, end = signedShape, ascii.Skip(s, body, func(c byte) bool { return ascii.IsDigit(c) || c == ':' || c == '.' || c == '-' })
	case ascii.IsLetter(c):
		t.shape, end = wordShape, ascii.Skip(s, body, ascii.IsLetter)
	default:
		return t, start
	}
	if body > start+1 {
		t.text = s[start:start+1] + s[body:end]
	}
	return t, end
}
