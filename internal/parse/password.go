package parse

import (
	"regexp"
	"strings"
	"sync"
)

// passwordInString matches a string that may hold a password: a function's body,
// a connection string or a URL.
var passwordInString = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bpassword\b|://[^/@\s]*:[^/@\s]*@`)
})

const hidden = "'***'"

// HidePasswords makes a text, which need not be valid SQL, fit for a log. It
// replaces each string that mentions a password, and in each statement all strings
// after the word PASSWORD, and a role's password that lacks its quotes.
func HidePasswords(text string) string {
	var out strings.Builder
	var before []string // the statement's first two tokens, and its latest
	copied, afterWord := 0, false
	for l := (lexer{text: text}); ; {
		token, err := l.next()
		if err != nil { // The last quote or comment never ends.
			token, l.pos = text[l.pos:], len(text)
		}
		// U starts the string U&'...'.
		isUnquoted := endsInRolePassword(before) && !strings.EqualFold(token, "null") && !strings.EqualFold(token, "u")
		before = append(before[:min(len(before), 2)], token)
		switch {
		case token == "":
			return out.String() + text[copied:]
		case token == ";":
			before, afterWord = nil, false
		case strings.EqualFold(strings.Trim(token, `"`), "password"):
			afterWord = true
		case err == nil && !isString(token) && !isUnquoted:
		case afterWord || passwordInString().MatchString(token):
			out.WriteString(text[copied:l.pos-len(token)] + hidden)
			copied = l.pos
		}
	}
}

func endsInRolePassword(tokens []string) bool {
	return len(tokens) == 3 && isOneOf(tokens[0], "create", "alter") && isOneOf(tokens[1], "role", "user", "group") && isOneOf(tokens[2], "password")
}

// HideQuotedPassword takes out of a syntax error's message the part of a statement
// that it quotes, if [HidePasswords] hides that part.
func HideQuotedPassword(message, statement string) string {
	const near = ` at or near "`
	start, quoted, found := strings.Cut(message, near)
	quoted = strings.TrimSuffix(quoted, `"`)
	if !found || strings.Count(HidePasswords(statement), quoted) >= strings.Count(statement, quoted) {
		return message
	}
	return start + near + hidden + `"`
}

func isString(token string) bool {
	last := token[len(token)-1]
	return last == '\'' || last == '$' && token[0] == '$' && len(token) > 1
}
