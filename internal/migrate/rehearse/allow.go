package rehearse

import (
	"errors"
	"strings"
	"unicode"
)

// allowedBy returns the findings that a statement's directives allow. A directive
// is "allow", a list of codes with commas, and any text.
func allowedBy(directives []string) (codes []Code, err error) {
	for _, directive := range directives {
		verb, rest := cutWord(directive)
		if verb != "allow" {
			return nil, errors.New(`write "-- dsql-local: allow CODE" or "-- dsql-local: backfill"`)
		}
		for more := true; more; rest, more = strings.CutPrefix(rest, ",") {
			var name string
			name, rest = cutWord(rest)
			if err := Code(name).Check(Codes()); err != nil {
				return nil, err
			}
			codes = append(codes, Code(name))
		}
	}
	return codes, nil
}

// cutWord returns a text's first word in lower case, and what follows it.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsLetter(r) || r == '-' || r == '_' })
	return strings.ToLower(text[:len(text)-len(rest)]), strings.TrimSpace(rest)
}
