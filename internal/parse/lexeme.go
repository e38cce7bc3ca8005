package parse

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// lexer finds the bounds of tokens in a file that psql would run. The library's
// scanner cannot: it fails on the whole text for one bad number, and would read
// the rows of a COPY as SQL. This one judges nothing but where quotes and
// comments end.
type lexer struct {
	text string
	pos  int
	// onComment, if set, is told of each comment that next passes.
	onComment func(Token)
}

// next returns the next token that is no comment, or "" at the end. It then
// stands just after that token. Operators come a character at a time.
func (l *lexer) next() (string, error) {
	for {
		rest := l.text[l.pos+spanOf(l.text[l.pos:], isSpace):]
		l.pos = len(l.text) - len(rest)
		if rest == "" {
			return "", nil
		}
		n, what := tokenLength(rest)
		if n < 0 {
			return "", pgerr.New(pgerrcode.SyntaxError, "unterminated %s", what).At(int32(l.pos))
		}
		l.pos += n
		if !strings.HasPrefix(rest, "--") && !strings.HasPrefix(rest, "/*") {
			return rest[:n], nil
		}
		if l.onComment != nil {
			l.onComment(Token{rest[:n], l.pos - n})
		}
	}
}

// accept moves past the next token if it is the given keyword.
func (l *lexer) accept(keyword string) bool {
	ahead := *l
	token, _ := ahead.next()
	if len(token) != len(keyword) || !strings.EqualFold(token, keyword) {
		return false
	}
	*l = ahead
	return true
}

// Token is a word, a quoted text, a run of digits or one sign, as it is written.
type Token struct {
	Text   string
	Offset int
}

// Tokens returns the tokens of a text that need not be valid SQL, without its
// comments, up to any quote that never ends.
func Tokens(text string) (tokens []Token) {
	for l := (lexer{text: text}); ; {
		token, _ := l.next()
		if token == "" {
			return tokens
		}
		tokens = append(tokens, Token{token, l.pos - len(token)})
	}
}

// End returns the offset at which the token ends.
func (t Token) End() int { return t.Offset + len(t.Text) }

// Is reports whether the token is one of some keywords or signs, in any letter case.
func (t Token) Is(words ...string) bool { return isOneOf(t.Text, words...) }

// Name returns the identifier that a token spells, or "" if it is none.
func (t Token) Name() string {
	return (&words{t.Text}).name().Name
}

// restOfLine returns what is left of the line, and moves to the next one.
func (l *lexer) restOfLine() string {
	line, _, _ := strings.Cut(l.text[l.pos:], "\n")
	l.pos = min(l.pos+len(line)+1, len(l.text))
	return strings.TrimSuffix(line, "\r")
}

// tokenLength measures the token or comment that s starts with. If that has no
// end, it returns -1 and PostgreSQL's name for it.
func tokenLength(s string) (n int, what string) {
	switch {
	case strings.HasPrefix(s, "--"):
		return spanOf(s, func(b byte) bool { return b != '\n' && b != '\r' }), ""
	case strings.HasPrefix(s, "/*"):
		return commentLength(s), "/* comment"
	case s[0] == '"':
		return quotedLength(s, 0, false), "quoted identifier"
	case s[0] == '\'':
		return quotedLength(s, 0, false), "quoted string"
	case strings.HasPrefix(s, "E'") || strings.HasPrefix(s, "e'"):
		return quotedLength(s, 1, true), "quoted string"
	case s[0] == '$':
		return dollarLength(s), "dollar-quoted string"
	case isLetter(s[0]):
		return spanOf(s, inWord), ""
	}
	return max(spanOf(s, isDigit), 1), ""
}

func commentLength(s string) int {
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			if depth == 0 {
				return i + 2
			}
			i++
		}
	}
	return -1
}

// quotedLength measures a token whose opening quote is s[open].
func quotedLength(s string, open int, escapes bool) int {
	for i := open + 1; i < len(s); i++ {
		if !escapes {
			plain := strings.IndexByte(s[i:], s[open])
			if plain < 0 {
				break
			}
			i += plain
		}
		switch {
		case escapes && s[i] == '\\':
			i++
		case s[i] != s[open]:
		case i+1 < len(s) && s[i+1] == s[open]:
			i++
		default:
			// A string that goes on in the next line keeps its escapes.
			gap := spanOf(s[i+1:], isSpace)
			if !escapes || !strings.HasPrefix(s[i+1+gap:], "'") || !strings.ContainsAny(s[i+1:i+1+gap], "\n\r") {
				return i + 1
			}
			i += gap + 1
		}
	}
	return -1
}

func dollarLength(s string) int {
	n := 1 + spanOf(s[1:], func(b byte) bool { return isLetter(b) || isDigit(b) })
	if n == len(s) || s[n] != '$' || isDigit(s[1]) {
		return 1 // a parameter, or a mistake
	}
	tag := s[:n+1]
	body := strings.Index(s[len(tag):], tag)
	if body < 0 {
		return -1
	}
	return body + 2*len(tag)
}

func spanOf(s string, within func(byte) bool) int {
	n := 0
	for n < len(s) && within(s[n]) {
		n++
	}
	return n
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' || b == '_' || b >= 0x80 }
func isSpace(b byte) bool  { return b <= ' ' && (b == ' ' || strings.IndexByte(whitespace, b) >= 0) }
func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func inWord(b byte) bool   { return isLetter(b) || isDigit(b) || b == '$' }

// IndexOfWord finds the first of some words outside brackets. Without one, it returns the number of tokens.
func IndexOfWord(tokens []Token, words ...string) int {
	depth := 0
	for i, t := range tokens {
		switch {
		case depth <= 0 && t.Is(words...):
			return i
		case t.Text == "(":
			depth++
		case t.Text == ")":
			depth--
		}
	}
	return len(tokens)
}

// IndexOfWordNotAfter is [IndexOfWord] for a word that means something else right after another.
func IndexOfWordNotAfter(tokens []Token, word, other string) int {
	i := IndexOfWord(tokens, word)
	for 0 < i && i < len(tokens) && tokens[i-1].Is(other) {
		i += 1 + IndexOfWord(tokens[i+1:], word)
	}
	return i
}
