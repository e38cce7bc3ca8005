package jsonpath

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

// maxTokens bounds a path, and with that every recursion over it.
const maxTokens = 20000

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenSymbol
	tokenWord
	tokenString
	tokenVariable
	tokenNumber
)

// token has its spelling in text, or its characters if it may hold escapes.
type token struct {
	kind tokenKind
	text string
	// near is what a syntax error quotes.
	near string
}

const (
	blanks    = " \t\n\r\f"
	wordStops = `?%$.[]{}()|&!=<>@#,*:-+/"` + blanks
	digits    = `[0-9](?:_?[0-9])*`
)

var (
	symbolPattern  = regexp.MustCompile(`^(?:&&|\|\||\*\*|[<>=!]=|<>|.)`)
	radixPattern   = regexp.MustCompile(`^0(?:[xX][0-9a-fA-F](?:_?[0-9a-fA-F])*|[oO][0-7](?:_?[0-7])*|[bB][01](?:_?[01])*)`)
	decimalPattern = regexp.MustCompile(`^(?:(?:0|[1-9](?:_?[0-9])*)(?:\.(?:` + digits + `)?)?|\.` + digits + `)(?:[eE][-+]?` + digits + `)?`)
	codePattern    = regexp.MustCompile(`^\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]{1,6})\})`)
)

func syntaxError(problem, near string) error {
	if near == "" {
		return pgerr.New(pgerrcode.SyntaxError, "%s at end of jsonpath input", problem)
	}
	return pgerr.New(pgerrcode.SyntaxError, `%s at or near "%s" of jsonpath input`, problem, near)
}

// scan returns the tokens of s, of which the last is tokenEnd.
func scan(s string) ([]token, error) {
	var tokens []token
	for len(tokens) < maxTokens {
		s = strings.TrimLeft(s, blanks)
		if comment, ok := strings.CutPrefix(s, "/*"); ok {
			_, s, ok = strings.Cut(comment, "*/")
			if !ok {
				return nil, syntaxError("unexpected end of comment", "")
			}
			continue
		}
		if s == "" {
			return append(tokens, token{}), nil
		}
		t, rest, err := cutToken(s)
		if err != nil {
			return nil, err
		}
		tokens, s = append(tokens, t), rest
	}
	return nil, pgerr.New(pgerrcode.StatementTooComplex, "jsonpath has more than %d tokens", maxTokens)
}

func startsWord(s string) bool { return s != "" && strings.IndexByte(wordStops, s[0]) < 0 }

func cutToken(s string) (t token, rest string, err error) {
	if number := decimalPattern.FindString(s); number != "" {
		return cutNumber(s, max(len(number), len(radixPattern.FindString(s))))
	}
	switch {
	case s[0] == '$' && (startsWord(s[1:]) || strings.HasPrefix(s, `$"`)):
		t, rest, err = cutText(s[1:])
		t.kind = tokenVariable
		return t, rest, err
	case s[0] == '"' || startsWord(s):
		return cutText(s)
	}
	symbol := symbolPattern.FindString(s)
	t = token{tokenSymbol, symbol, symbol}
	if symbol == "<>" {
		t.text = string(NotEqual)
	}
	return t, s[len(symbol):], nil
}

func cutNumber(s string, size int) (token, string, error) {
	if startsWord(s[size:]) {
		_, junk := utf8.DecodeRuneInString(s[size:])
		return token{}, "", syntaxError("trailing junk after numeric literal", s[:size+junk])
	}
	return token{tokenNumber, strings.ReplaceAll(s[:size], "_", ""), s[:size]}, s[size:], nil
}

// number returns the value of a number's text.
func number(text string) (jsondoc.Node, error) {
	const maxRadixDigits = 1 << 16
	if radixPattern.MatchString(text) {
		if len(text) > maxRadixDigits {
			return "", pgerr.ErrNumericOverflow
		}
		n, _ := new(big.Int).SetString(text, 0)
		text = n.String()
	}
	return jsondoc.NewNumber(text)
}

// cutText reads a word or a quoted string. PostgreSQL reports an error at a
// word by the blank after it, if any, and at a string by its closing quote.
func cutText(s string) (t token, rest string, err error) {
	t.kind = tokenWord
	stops := wordStops
	if s[0] == '"' {
		t.kind, stops, s = tokenString, `"`, s[1:]
	}
	var text []byte
	for s != "" && strings.IndexByte(stops, s[0]) < 0 {
		if s[0] != '\\' {
			text, s = append(text, s[0]), s[1:]
			continue
		}
		var r rune
		r, s, err = cutEscape(s)
		if err != nil {
			return t, "", err
		}
		text = utf8.AppendRune(text, r)
	}
	t.text, t.near = string(text), s[:len(s)-len(strings.TrimLeft(s, blanks))]
	if t.kind == tokenString {
		if s == "" {
			return t, "", syntaxError("unterminated quoted string", "")
		}
		t.near, s = `"`, s[1:]
	}
	return t, s, nil
}

func cutEscape(s string) (r rune, rest string, err error) {
	if r, rest, ok := cutCode(s); ok {
		return completeCode(r, rest)
	}
	r, size := utf8.DecodeRuneInString(s[1:])
	switch at := strings.IndexRune("bfnrtv", r); {
	case size == 0:
		return 0, "", syntaxError("unexpected end after backslash", s)
	case r == 'u':
		return 0, "", syntaxError("invalid Unicode escape sequence", s[:2])
	case r == 'x':
		return 0, "", syntaxError("invalid hexadecimal character sequence", s[:2])
	case at >= 0:
		r = rune("\b\f\n\r\t\v"[at])
	}
	return r, s[1+size:], nil
}

func cutCode(s string) (r rune, rest string, ok bool) {
	m := codePattern.FindStringSubmatch(s)
	if m == nil {
		return 0, s, false
	}
	n, _ := strconv.ParseInt(m[1]+m[2]+m[3], 16, 32)
	return rune(n), s[len(m[0]):], true
}

// completeCode checks a code point, and joins a surrogate with the one after it.
func completeCode(r rune, rest string) (rune, string, error) {
	switch {
	case r == 0:
		return 0, "", pgerr.New(pgerrcode.UntranslatableCharacter, "unsupported Unicode escape sequence").WithDetail(`\u0000 cannot be converted to text.`)
	case r > utf8.MaxRune:
		return 0, "", pgerr.New(pgerrcode.SyntaxError, "invalid Unicode code point")
	case !utf16.IsSurrogate(r):
		return r, rest, nil
	}
	low, rest, _ := cutCode(rest)
	r = utf16.DecodeRune(r, low)
	if r == utf8.RuneError {
		return 0, "", pgerr.New(pgerrcode.InvalidTextRepresentation, "invalid input syntax for type jsonpath").
			WithDetail("Unicode low surrogate must follow a high surrogate.")
	}
	return r, rest, nil
}
