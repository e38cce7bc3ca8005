package plpgsql

import (
	"strings"
	"sync"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// codeCharacters are those that a SQLSTATE is made of.
const codeCharacters = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"

func isSQLState(text string) bool { return len(text) == 5 && strings.Trim(text, codeCharacters) == "" }

// codeOf returns the SQLSTATE that RAISE gives for a condition's name or code.
func codeOf(condition string) (string, error) {
	code := condition
	if !isSQLState(code) {
		code = conditions()[strings.ReplaceAll(condition, "_", "")]
	}
	switch {
	case code == "":
		return "", pgerr.New(pgerrcode.UndefinedObject, `unrecognized exception condition "%s"`, condition)
	case pgerrcode.IsInternalError(code) || code == pgerrcode.IOError:
		return "", rules.PLpgSQLSystemCode.Err(code)
	}
	return code, nil
}

// conditions has the codes of errors, by their names without underscores. Package
// pgerrcode can name a code but not list them, so it is asked for each that may exist.
var conditions = sync.OnceValue(func() map[string]string {
	codes := map[string]string{}
	for _, class := range pairsOf(codeCharacters, codeCharacters) {
		className := pgerrcode.Name(class + "000")
		if className == "" || class < "03" { // The first classes are success and warnings.
			continue
		}
		for _, start := range pairsOf("0123456789P", codeCharacters) {
			for _, last := range codeCharacters {
				code := class + start + string(last)
				name := pgerrcode.Name(code)
				// The package adds the class's name to one that several classes have.
				// PostgreSQL takes the first of those.
				if name != className {
					name = strings.TrimSuffix(name, className)
				}
				if key := strings.ToLower(name); name != "" && codes[key] == "" {
					codes[key] = code
				}
			}
		}
	}
	return codes
})

func pairsOf(firsts, seconds string) (pairs []string) {
	for _, first := range firsts {
		for _, second := range seconds {
			pairs = append(pairs, string(first)+string(second))
		}
	}
	return pairs
}
