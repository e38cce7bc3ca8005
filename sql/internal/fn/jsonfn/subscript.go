package jsonfn

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

// Element returns doc[s1][s2]... for a jsonb and subscripts of type text. It is
// NULL if any argument is.
func Element(doc types.Value, subscripts []types.Value) types.Value {
	if doc.IsNull() {
		return types.Null
	}
	if n, ok := follow(doc.JSONB(), subscripts); ok {
		return types.NewJSONB(n)
	}
	return types.Null
}

// SetElement returns the jsonb that SET doc[s1][s2]... = value leaves, for
// subscripts of type text. A NULL doc counts as an empty object; where s1 was
// written as an integer, the caller puts an empty array in its place.
func SetElement(doc types.Value, subscripts []types.Value, value types.Value) (types.Value, error) {
	if slices.ContainsFunc(subscripts, types.Value.IsNull) {
		return types.Null, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "jsonb subscript in assignment must not be null")
	}
	root, e := jsondoc.EmptyObject, edit{action: assignValue, path: subscripts, value: jsondoc.Null}
	if !doc.IsNull() {
		root = doc.JSONB()
	}
	if !value.IsNull() {
		e.value = value.JSONB()
	}
	return jsonbResult(e.apply(root, 0))
}
