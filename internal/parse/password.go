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

// HidePasswords makes a text, which need not be valid SQL, fit for a log. It
// replaces each string that mentions a password, and in each statement all strings
// after the word PASSWORD.
func HidePasswords(text string) string {
	const hidden = "'***'"
	var out strings.Builder
	copied, afterWord := 0, false
	for l := (lexer{text: text}); ; {
		token, err := l.next()
		if err != nil { // The last quote or comment never ends.
			token, l.pos = text[l.pos:], len(text)
		}
		switch {
		case token == "":
			return out.String() + text[copied:]
		case token == ";":
			afterWord = false
		case strings.EqualFold(strings.Trim(token, `"`), "password"):
			afterWord = true
		case err == nil && !isString(token):
		case afterWord || passwordInString().MatchString(token):
			out.WriteString(text[copied:l.pos-len(token)] + hidden)
			copied = l.pos
		}
	}
}

func isString(token string) bool {
	last := token[len(token)-1]
	return last == '\'' || last == '$' && token[0] == '$' && len(token) > 1
}
