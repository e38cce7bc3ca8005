package parse

import (
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// maxNameLength is the length in bytes at which identifiers are cut.
const maxNameLength = 63

// Keywords returns the grammar's keywords, in lower case, with their kinds.
// The caller must not change the map.
//
// The library exports no keyword list, but it names a token after each keyword,
// and its scanner tells which of those names are keywords of which kind.
var Keywords = sync.OnceValue(func() map[string]pg.KeywordKind {
	var b strings.Builder
	for name := range pg.Token_value {
		b.WriteString(strings.ToLower(strings.TrimSuffix(name, "_P")) + " ")
	}
	text := b.String()
	scanned, err := pg.Scan(text)
	if err != nil {
		panic(err) // the text is a list of plain words
	}
	kinds := map[string]pg.KeywordKind{}
	for _, t := range scanned.Tokens {
		if t.KeywordKind != pg.KeywordKind_NO_KEYWORD {
			kinds[text[t.Start:t.End]] = t.KeywordKind
		}
	}
	return kinds
})

// QuoteIdent returns name as an identifier, quoted only where quote_ident would.
func QuoteIdent(name string) string {
	plain := name != ""
	for i := 0; i < len(name) && plain; i++ {
		c := name[i]
		plain = 'a' <= c && c <= 'z' || c == '_' || i > 0 && '0' <= c && c <= '9'
	}
	if plain && Keywords()[name] <= pg.KeywordKind_UNRESERVED_KEYWORD {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteIdents is [QuoteIdent] for each of some names.
func QuoteIdents(names []string) []string {
	return lists.Map(names, QuoteIdent)
}

// QuoteLiteral returns s as a string constant, as quote_literal does.
func QuoteLiteral(s string) string {
	quoted := "'" + strings.ReplaceAll(s, "'", "''") + "'"
	if strings.Contains(s, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

// QualifiedName splits a name held in a string, such as `lib."Books"`, at its
// dots. Unquoted parts are folded to lower case.
func QualifiedName(text string) ([]string, error) {
	names, ok := NameList(text, '.')
	if !ok || len(names) == 0 {
		return nil, pgerr.New(pgerrcode.InvalidName, "invalid name syntax")
	}
	return names, nil
}

// NameList splits text into identifiers at a separator, and reports whether it
// is well formed. Blank text is an empty list.
func NameList(text string, separator byte) ([]string, bool) {
	text = strings.TrimLeft(text, whitespace)
	if text == "" {
		return nil, true
	}
	var names []string
	for {
		name, rest, ok := cutName(text, separator)
		if !ok {
			return nil, false
		}
		names = append(names, TruncateName(name))
		rest = strings.TrimLeft(rest, whitespace)
		if rest == "" {
			return names, true
		}
		if rest[0] != separator {
			return nil, false
		}
		text = strings.TrimLeft(rest[1:], whitespace)
	}
}

func cutName(text string, separator byte) (name, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text, whitespace+string(separator))
		if end < 0 {
			end = len(text)
		}
		return ascii.Lower(text[:end]), text[end:], end > 0
	}
	return CutQuotedName(text)
}

// CutQuotedName reads the identifier in double quotes that starts text, and reports
// whether the quotes are closed.
func CutQuotedName(text string) (name, rest string, closed bool) {
	for i := 1; i < len(text); i++ {
		if text[i] != '"' {
			continue
		}
		if !strings.HasPrefix(text[i:], `""`) {
			return strings.ReplaceAll(text[1:i], `""`, `"`), text[i+1:], true
		}
		i++
	}
	return "", "", false
}

// TruncateName cuts name to maxNameLength bytes, between characters.
func TruncateName(name string) string { return types.Clip(name, maxNameLength) }

// GeneratedName shortens the longer of first and second until the whole is a name.
func GeneratedName(first, second, suffix string) string {
	room := maxNameLength - len(suffix) - 1
	if second == "" {
		return types.Clip(first, room) + "_" + suffix
	}
	room--
	secondRoom := min(len(second), max(room/2, room-len(first)))
	return types.Clip(first, room-secondRoom) + "_" + types.Clip(second, secondRoom) + "_" + suffix
}

// UnusedName is [GeneratedName], with the least number after the suffix that gives a name which is not taken.
func UnusedName(first, second, suffix string, isTaken func(name string) bool) string {
	name := GeneratedName(first, second, suffix)
	for n := 1; isTaken(name); n++ {
		name = GeneratedName(first, second, suffix+strconv.Itoa(n))
	}
	return name
}
