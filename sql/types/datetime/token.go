package datetime

import "strings"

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
		case isDigit(c):
			t.shape, i = scanDigits(s, i)
		case c == '.':
			t.shape, i = numberShape, skip(s, i+1, isDigit)
		case isLetter(c):
			t.shape, i = scanLetters(s, i)
		case c == '+' || c == '-':
			t, i = scanSigned(s, i)
		case isSpace(c) || '!' <= c && c <= '~':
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
	i = skip(s, i, isDigit)
	separator := peek(s, i)
	switch {
	case separator == ':':
		return clockShape, skip(s, i, func(c byte) bool { return isDigit(c) || c == ':' || c == '.' })
	case separator != '-' && separator != '/' && separator != '.':
		return numberShape, i
	case !isDigit(peek(s, i+1)):
		return compoundShape, skip(s, i, func(c byte) bool { return isAlnum(c) || c == separator })
	}
	i = skip(s, i+1, isDigit)
	if separator == '.' && peek(s, i) != '.' {
		return numberShape, i
	}
	return compoundShape, skip(s, i, func(c byte) bool { return isDigit(c) || c == separator })
}

// scanLetters tells a word from the start of a date or a zone. A keyword ends
// before digits, as the t of 19990108t0405 does; utc+3 goes on.
func scanLetters(s string, start int) (_ shape, end int) {
	end = skip(s, start, isLetter)
	switch next := peek(s, end); {
	case next == '-' || next == '/' || next == '.':
	case (next == '+' || isDigit(next)) && keywords[strings.ToLower(s[start:end])].role == noRole:
	default:
		return wordShape, end
	}
	return compoundShape, skip(s, end, func(c byte) bool { return isAlnum(c) || strings.IndexByte("+-/_.:", c) >= 0 })
}

// scanSigned joins a sign to what follows it, and reads nothing if it cannot.
func scanSigned(s string, start int) (t token, end int) {
	body := skip(s, start+1, isSpace)
	switch c := peek(s, body); {
	case isDigit(c):
		t.shape, end = signedShape, skip(s, body, func(c byte) bool { return isDigit(c) || c == ':' || c == '.' || c == '-' })
	case isLetter(c):
		t.shape, end = wordShape, skip(s, body, isLetter)
	default:
		return t, start
	}
	if body > start+1 {
		t.text = s[start:start+1] + s[body:end]
	}
	return t, end
}
