package textfn

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// similarChars holds the characters that SIMILAR TO and regular expressions read differently.
var similarChars = map[string]string{"%": ".*", "_": ".", "(": "(?:", `\`: `\\`, ".": `\.`, "^": `\^`, "$": `\$`}

// similarMarkers stand for the two escaped quotes around what substring returns.
// The part before them matches as little as it can, the part between as much.
var similarMarkers = []string{"){1,1}?(", "){1,1}(?:"}

func registerSimilar(r *fn.Registry) {
	addOptional(r, fn.Func{Name: "similar_to_escape", Args: fn.Args(text, text), Result: text, Eval: similarToEscape}, 1)
	// This older name takes NULL for the default escape character.
	r.Scalar("similar_escape", fn.Args(text, text), text, func(c fn.Call, a []types.Value) (types.Value, error) {
		switch {
		case a[0].IsNull():
			return types.Null, nil
		case a[1].IsNull():
			return similarToEscape(c, a[:1])
		}
		return similarToEscape(c, a)
	}).CalledOnNull = true
	r.Scalar("substring", fn.Args(text, text, text), text, func(c fn.Call, a []types.Value) (types.Value, error) {
		pattern, err := similarToEscape(c, a[1:])
		if err != nil {
			return types.Null, err
		}
		return substringByRegexp(c, []types.Value{a[0], pattern})
	})
}

// similarToEscape rewrites a pattern of SIMILAR TO as a regular expression.
func similarToEscape(_ fn.Call, a []types.Value) (types.Value, error) {
	escape := optionalStr(a, 1, `\`)
	if inChars.count(escape) > 1 {
		return types.Null, errEscapeString
	}
	var b builder
	var class bracketState
	markers, escaped := similarMarkers, false
	b.add("^(?:")
	for _, r := range a[0].Str() {
		char := string(r)
		switch {
		case escaped && char == `"` && class.depth == 0:
			if len(markers) == 0 {
				return types.Null, pgerr.New(pgerrcode.InvalidUseOfEscapeCharacter,
					"SQL regular expression may not contain more than two escape-double-quote separators")
			}
			char, markers = markers[0], markers[1:]
		case escaped:
			char, class.read = `\`+char, `\`
		case char == escape:
			escaped = true
			continue
		case class.step(char) && char != `\`:
		case similarChars[char] != "":
			char = similarChars[char]
		}
		escaped = false
		b.add(char)
	}
	b.add(")$")
	return b.value()
}

// bracketState follows bracket expressions, in which wildcards mean nothing.
type bracketState struct {
	depth int
	// read is the start of the expression's content; a ] that comes first is a member.
	read string
}

// step takes a character, and reports whether it belongs to a bracket expression.
func (s *bracketState) step(char string) bool {
	switch {
	case s.depth == 0 && char == "[":
		*s = bracketState{depth: 1}
		return true
	case s.depth == 0:
		return false
	case char == "[":
		s.depth++
	case char == "]" && s.read != "" && s.read != "^":
		s.depth--
	}
	s.read = s.read[:min(len(s.read), 1)] + char
	return true
}
