package jsondoc

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// A token is known by its first byte, except that every number is tokenNumber.
const (
	tokenEnd    = 0
	tokenNumber = '0'
)

const whitespace = " \t\r\n"

// lexer splits JSON into tokens. The current one is input[start:end].
type lexer struct {
	input      string
	start, end int
	token      byte
	// decode asks for each string's characters in value. Only then must escapes
	// spell characters that text can hold.
	decode bool
	value  string
}

func (l *lexer) text() string { return l.input[l.start:l.end] }

// at returns a byte of the input, or 0 past its end.
func (l *lexer) at(i int) byte { return ascii.At(l.input, i) }

func (l *lexer) next() error {
	for isSpace(l.at(l.end)) {
		l.end++
	}
	l.start, l.token = l.end, l.at(l.end)
	switch c := l.token; {
	case l.start == len(l.input):
		return nil
	case c == '"':
		return l.scanString()
	case c == '-' || ascii.IsDigit(c):
		l.token = tokenNumber
		return l.scanNumber()
	case isWord(c):
		l.skip(isWord)
		if word := l.text(); word == "true" || word == "false" || word == "null" {
			return nil
		}
	default:
		l.end++
		if strings.IndexByte("{}[],:", c) >= 0 {
			return nil
		}
	}
	return l.invalidToken()
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
func isWord(c byte) bool  { return ascii.IsAlnum(c) || c == '_' || c >= utf8.RuneSelf }

// skip passes a run of bytes, and reports whether there was one.
func (l *lexer) skip(class func(byte) bool) bool {
	from := l.end
	for class(l.at(l.end)) {
		l.end++
	}
	return l.end > from
}

func (l *lexer) accept(c byte) bool {
	if l.at(l.end) != c {
		return false
	}
	l.end++
	return true
}

func (l *lexer) scanNumber() error {
	l.accept('-')
	valid := l.accept('0') || l.skip(ascii.IsDigit)
	if l.accept('.') {
		valid = l.skip(ascii.IsDigit) && valid
	}
	if l.accept('e') || l.accept('E') {
		_ = l.accept('+') || l.accept('-')
		valid = l.skip(ascii.IsDigit) && valid
	}
	if l.skip(isWord) || !valid {
		return l.invalidToken()
	}
	return nil
}

func (l *lexer) scanString() error {
	var decoded []byte
	l.end++
	for plain := l.end; l.end < len(l.input); {
		switch c := l.input[l.end]; {
		case c == '"':
			l.value = l.input[plain:l.end]
			if decoded != nil {
				l.value = string(decoded) + l.value
			}
			l.end++
			return nil
		case c < ' ':
			return l.syntaxError("Character with value 0x%02x must be escaped.", c)
		case c == '\\':
			run := l.input[plain:l.end]
			r, err := l.scanCharacter()
			if err != nil {
				return err
			}
			plain = l.end
			if l.decode {
				decoded = utf8.AppendRune(append(decoded, run...), r)
			}
		default:
			l.end++
		}
	}
	return l.invalidToken()
}

// scanCharacter reads an escape, or two that make a surrogate pair.
func (l *lexer) scanCharacter() (rune, error) {
	const lowAlone = "Unicode low surrogate must follow a high surrogate."
	isHigh := func(r rune) bool { return r&^0x3ff == 0xd800 }
	r, err := l.scanEscape()
	switch {
	case err != nil || !l.decode:
		return r, err
	case r == 0:
		return 0, l.locate(pgerr.New(pgerrcode.UntranslatableCharacter, "unsupported Unicode escape sequence").
			WithDetail(`\u0000 cannot be converted to text.`))
	case !utf16.IsSurrogate(r):
		return r, nil
	case !isHigh(r):
		return 0, l.syntaxError(lowAlone)
	case l.end == len(l.input):
		return 0, l.invalidToken()
	case !strings.HasPrefix(l.input[l.end:], `\u`):
		l.accept('\\')
		l.skipRune()
		return 0, l.syntaxError(lowAlone)
	}
	low, err := l.scanEscape()
	switch {
	case err != nil:
		return 0, err
	case isHigh(low):
		return 0, l.syntaxError("Unicode high surrogate must not follow a high surrogate.")
	case !utf16.IsSurrogate(low):
		return 0, l.syntaxError(lowAlone)
	}
	return utf16.DecodeRune(r, low), nil
}

func (l *lexer) scanEscape() (rune, error) {
	l.end++
	letter := l.skipRune()
	switch at := strings.Index(escapeLetters, letter); {
	case letter == "":
		return 0, l.invalidToken()
	case at >= 0:
		return rune(escapedBytes[at]), nil
	case letter != "u":
		return 0, l.syntaxError(`Escape sequence "\%s" is invalid.`, letter)
	}
	var r rune
	for range 4 {
		digit := l.skipRune()
		if digit == "" {
			return 0, l.invalidToken()
		}
		n, err := strconv.ParseUint(digit, 16, 4)
		if err != nil {
			return 0, l.syntaxError(`"\u" must be followed by four hexadecimal digits.`)
		}
		r = r<<4 | rune(n)
	}
	return r, nil
}

func (l *lexer) skipRune() string {
	_, size := utf8.DecodeRuneInString(l.input[l.end:])
	l.end += size
	return l.input[l.end-size : l.end]
}

func (l *lexer) invalidToken() error { return l.syntaxError(`Token "%s" is invalid.`, l.text()) }

func (l *lexer) expected(what string) error {
	if l.token == tokenEnd {
		return l.syntaxError("The input string ended unexpectedly.")
	}
	return l.syntaxError(`Expected %s, but found "%s".`, what, l.text())
}

func (l *lexer) syntaxError(detail string, args ...any) error {
	return l.locate(pgerr.New(pgerrcode.InvalidTextRepresentation, "invalid input syntax for type json").WithDetail(detail, args...))
}

// locate adds the end of the line that was read so far as the error's context.
func (l *lexer) locate(e *pgerr.Error) error {
	const width = 49
	lineStart := strings.LastIndexByte(l.input[:l.start], '\n') + 1
	from, before, after := max(lineStart, l.end-width), "...", ""
	for from < l.end && !utf8.RuneStart(l.input[from]) {
		from++
	}
	if from-lineStart <= len(before) {
		from, before = lineStart, ""
	}
	if c := l.at(l.end); c != 0 && c != '\n' && c != '\r' {
		after = "..."
	}
	line := 1 + strings.Count(l.input[:lineStart], "\n")
	e.Where = fmt.Sprintf("JSON data, line %d: %s%s%s", line, before, l.input[from:l.end], after)
	return e
}
