package textfn

import (
	"strings"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// splitter yields the pieces of a string.
type splitter func(c fn.Call, a []types.Value, yield func(types.Value) error) error

func registerSplitting(r *fn.Registry) {
	three := fn.Args(text, text, text)
	addOptional(r, fn.Func{Name: "string_to_table", Args: three, Result: text, CalledOnNull: true, Rows: asRows(splitString)}, 2)
	addOptional(r, fn.Func{Name: "string_to_array", Args: three, Result: textArray, CalledOnNull: true, Eval: asArray(splitString)}, 2)
	r.Scalar("split_part", fn.Args(text, text, int4), text, splitPart)
	r.Add(fn.Func{
		Name: "parse_ident", Args: fn.Args(text, types.Bool), ArgNames: []string{"str", "strict"},
		Defaults: []types.Value{types.NewBool(true)}, Result: textArray, Eval: asArray(splitIdentifier),
	})
}

func asRows(split splitter) fn.Rows {
	return func(c fn.Call, a []types.Value, yield func([]types.Value) error) error {
		row := make([]types.Value, 1)
		return split(c, a, func(v types.Value) error {
			row[0] = v
			return yield(row)
		})
	}
}

func asArray(split splitter) fn.Eval {
	return func(c fn.Call, a []types.Value) (types.Value, error) {
		if a[0].IsNull() {
			return types.Null, nil
		}
		var pieces []types.Value
		size := 0
		err := split(c, a, func(v types.Value) error {
			size += v.Size()
			if size > types.MaxValueSize {
				return errTooLarge
			}
			pieces = append(pieces, v)
			return c.Env.Expect(fn.Growing * size)
		})
		return types.NewList(text, pieces), err
	}
}

// splitString splits between characters for a NULL delimiter, and nowhere for an empty one.
func splitString(_ fn.Call, a []types.Value, yield func(types.Value) error) error {
	if a[0].IsNull() || a[0].Str() == "" {
		return nil
	}
	emit := func(piece string) error {
		if len(a) == 3 && !a[2].IsNull() && a[2].Str() == piece {
			return yield(types.Null)
		}
		return yield(types.NewString(piece))
	}
	delimiter := ""
	if !a[1].IsNull() {
		delimiter = a[1].Str()
		if delimiter == "" {
			return emit(a[0].Str())
		}
	}
	for piece := range strings.SplitSeq(a[0].Str(), delimiter) {
		if err := emit(piece); err != nil {
			return err
		}
	}
	return nil
}

func splitPart(_ fn.Call, a []types.Value) (types.Value, error) {
	s, delimiter, n := a[0].Str(), a[1].Str(), int(a[2].Int())
	switch {
	case n == 0:
		return types.Null, pgerr.InvalidParameter("field position must not be zero")
	case delimiter == "" && (n == 1 || n == -1):
		return a[0], nil
	case delimiter == "":
		return types.NewString(""), nil
	case n < 0:
		n += strings.Count(s, delimiter) + 2
	}
	for piece := range strings.SplitSeq(s, delimiter) {
		n--
		if n == 0 {
			return types.NewString(piece), nil
		}
	}
	return types.NewString(""), nil
}

// splitIdentifier is parse_ident, which unlike the parser cuts no name short.
func splitIdentifier(_ fn.Call, a []types.Value, yield func(types.Value) error) error {
	const space = " \t\n\r\f"
	invalid := func(detail string) error {
		e := pgerr.InvalidParameter(`string is not a valid identifier: "%s"`, a[0].Str())
		e.Detail = detail
		return e
	}
	for s, afterDot := a[0].Str(), false; ; afterDot = true {
		s = strings.TrimLeft(s, space)
		name, rest, problem := cutIdentifier(s)
		switch {
		case name != "":
		case strings.HasPrefix(s, "."):
			return invalid(`No valid identifier before ".".`)
		case problem == "" && afterDot:
			return invalid(`No valid identifier after ".".`)
		default:
			return invalid(problem)
		}
		if err := yield(types.NewString(name)); err != nil {
			return err
		}
		var more bool
		s, more = strings.CutPrefix(strings.TrimLeft(rest, space), ".")
		if more {
			continue
		}
		if s != "" && a[1].Bool() {
			return invalid("")
		}
		return nil
	}
}

// cutIdentifier returns the identifier that starts s, or "" and perhaps a reason.
func cutIdentifier(s string) (name, rest, problem string) {
	if !strings.HasPrefix(s, `"`) {
		n := 0
		for n < len(s) && (ascii.IsLetter(s[n]) || s[n] == '_' || s[n] >= 0x80 || n > 0 && (ascii.IsDigit(s[n]) || s[n] == '$')) {
			n++
		}
		return ascii.Lower(s[:n]), s[n:], ""
	}
	name, rest, closed := parse.CutQuotedName(s)
	switch {
	case !closed:
		return "", "", "String has unclosed double quotes."
	case name == "":
		return "", "", "Quoted identifier must not be empty."
	}
	return name, rest, ""
}
