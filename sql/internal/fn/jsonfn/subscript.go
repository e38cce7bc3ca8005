package jsonfn

import (
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

// Element returns doc[s1][s2]... for a jsonb. Each subscript is an int4 or a
// text, as subscriptTypes says. The result is NULL if any argument is.
func Element(doc types.Value, subscripts []types.Value, subscriptTypes []*types.Type) types.Value {
	if doc.IsNull() {
		return types.Null
	}
	if n, ok := follow(doc.JSONB(), subscriptPath(subscripts, subscriptTypes)); ok {
		return types.NewJSONB(n)
	}
	return types.Null
}

// Assign returns the jsonb that SET doc[s1][s2]... = value leaves. Its
// subscripts are like those of Element, and any argument may be NULL.
func Assign(doc types.Value, subscripts []types.Value, subscriptTypes []*types.Type, value types.Value) (types.Value, error) {
	if slices.ContainsFunc(subscripts, types.Value.IsNull) {
		return types.Null, pgerr.New(pgerrcode.NullValueNotAllowed, "jsonb subscript in assignment must not be null")
	}
	root := jsondoc.EmptyObject
	switch {
	case !doc.IsNull():
		root = doc.JSONB()
	case subscriptTypes[0] == types.Int4:
		root = jsondoc.EmptyArray
	}
	e := edit{action: assignValue, path: subscriptPath(subscripts, subscriptTypes), value: jsondoc.Null}
	if !value.IsNull() {
		e.value = value.JSONB()
	}
	return jsonbResult(e.apply(root, 0))
}

// subscriptPath spells each subscript as text: what it means depends on the
// container that it meets, and not on its type.
func subscriptPath(subscripts []types.Value, subscriptTypes []*types.Type) []types.Value {
	if !slices.Contains(subscriptTypes, types.Int4) {
		return subscripts
	}
	path := slices.Clone(subscripts)
	for i, s := range path {
		if subscriptTypes[i] == types.Int4 && !s.IsNull() {
			path[i] = types.NewString(strconv.FormatInt(s.Int(), 10))
		}
	}
	return path
}
