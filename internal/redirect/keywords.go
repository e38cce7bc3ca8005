package redirect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// keywordSyntax is a way to write a connection as pairs of a key and a value.
type keywordSyntax struct {
	// whole matches a string of this syntax. Its first group is what precedes the pairs.
	whole *regexp.Regexp
	// pair matches a pair. Its first group is the key.
	pair      *regexp.Regexp
	separator string
	// format takes the host, port, user, password, database and SSL mode.
	format string
}

const (
	libpqPair     = `(\w+)\s*=\s*(?:'(?:[^'\\]|\\.)*'|(?:[^\s;'\\]|\\.)(?:[^\s\\]|\\.)*|$)`
	semicolonPair = `(\w[\w ]*?)\s*=\s*(?:"[^"]*"|'[^']*'|[^;]*)`
	// optionName lets a connection string be the value of a flag or an assignment.
	optionName = `(?:--?[\w-]+=)?`
)

var (
	// libpq's is "host=h dbname=d".
	libpq = keywordSyntax{
		regexp.MustCompile(`^\s*(` + optionName + `)(?:` + libpqPair + `\s*)+$`), regexp.MustCompile(libpqPair), " ",
		"host=%s port=%s user=%s password=%s dbname=%s sslmode=%s",
	}
	// PHP's and Perl's are "pgsql:host=h;dbname=d" and "dbi:Pg:host=h;dbname=d".
	prefixed = keywordSyntax{
		regexp.MustCompile(`(?i)^\s*(pgsql:|dbi:pg:)(?:` + semicolonPair + `\s*;?\s*)*$`), regexp.MustCompile(semicolonPair), ";",
		"host=%s;port=%s;user=%s;password=%s;dbname=%s;sslmode=%s",
	}
	// Npgsql's is "Host=h;Database=d".
	npgsql = keywordSyntax{
		regexp.MustCompile(`^\s*(` + optionName + `)(?:` + semicolonPair + `\s*;\s*)+(?:` + semicolonPair + `)?$`), regexp.MustCompile(semicolonPair), ";",
		"Host=%s;Port=%s;Username=%s;Password=%s;Database=%s;SSL Mode=%s",
	}
)

// redirectKeywords rewrites a connection string of keywords. For any other text
// it returns "".
func (s Server) redirectKeywords(text string) string {
	for _, syntax := range []keywordSyntax{prefixed, npgsql, libpq} {
		match := syntax.whole.FindStringSubmatchIndex(text)
		if match == nil {
			continue
		}
		prefix, rest := text[match[2]:match[3]], text[match[3]:]
		pairs := []string{fmt.Sprintf(syntax.format, s.Host, s.Port, s.User, s.Password, s.Database, s.sslMode())}
		var keys []string
		for _, pair := range syntax.pair.FindAllStringSubmatch(rest, -1) {
			keys = append(keys, strings.ToLower(pair[1]))
			if isSessionParameter(pair[1]) {
				pairs = append(pairs, pair[0])
			}
		}
		if namesServer(keys) {
			return prefix + strings.Join(pairs, syntax.separator)
		}
	}
	return ""
}

// namesServer tells a connection string from other lists of pairs, by its keys.
func namesServer(keys []string) bool {
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(wanted, key) })
	}
	return has("host", "hostaddr", "dbname", "service") || has("server", "port") && has("user", "username", "user id", "password", "database")
}

var quotedText = regexp.MustCompile(`"[^"]*"|'[^']*'`)

// redirectQuotedKeywords rewrites the strings of keywords that stand in quotes within
// a longer text, such as a line for a shell.
func (s Server) redirectQuotedKeywords(text string) string {
	return quotedText.ReplaceAllStringFunc(text, func(quoted string) string {
		quote, inner := quoted[:1], quoted[1:len(quoted)-1]
		return quote + cmp.Or(s.redirectKeywords(inner), inner) + quote
	})
}
