package datumfn

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

// A value of varying size starts with its length, in a word. Inside a row or a
// range, a short one has it in a byte.
const (
	wordSize     = 4
	maxShortSize = 127
)

// columnSize gives the size of a value as it is computed, without compression.
func columnSize(c fn.Call, a []types.Value) (_ types.Value, err error) {
	defer pgerr.Catch(&err)
	return types.NewInt(int64(sizeOf(c.ArgTypes[0], a[0]))), nil
}

func sizeOf(t *types.Type, v types.Value) int {
	switch {
	case t.Len > 0:
		return int(t.Len)
	case t.Elem != nil:
		return arraySize(v.Array())
	case t.IsComposite():
		return rowSize(v.Record())
	case t.Subtype != nil:
		const header, flags = 2 * wordSize, 1
		return pack(pack(header, t.Subtype, v.Range().Lower.Value), t.Subtype, v.Range().Upper.Value) + flags
	}
	switch t {
	case types.Unknown, types.CString:
		return len(v.Str()) + 1
	case types.Text, types.Varchar, types.Bpchar, types.Bytea, types.JSON, types.Bit, types.Varbit:
		return wordSize + len(t.AppendBinary(nil, v))
	case types.Inet, types.CIDR:
		return wordSize + len(inetBytes(v))
	case types.Numeric:
		return numericSize(v)
	case types.JSONB:
		if v.JSONB().Kind().IsScalar() { // It is held as an array of itself.
			return wordSize + LayOutJSONB(v.JSONB(), 2*wordSize, nil)
		}
		return wordSize + LayOutJSONB(v.JSONB(), 0, nil)
	}
	pgerr.Raise(pgerr.NotImplemented("pg_column_size of the type %s", t))
	return 0
}

func numericSize(v types.Value) int {
	const shortHeader, maxShortField = 2, 63
	if !types.NumericIsFinite(v) {
		return wordSize + shortHeader
	}
	parts := splitNumeric(v)
	if parts.scale > maxShortField || parts.weight > maxShortField || parts.weight < -maxShortField-1 {
		return wordSize + 2*shortHeader + len(parts.digits)
	}
	return wordSize + shortHeader + len(parts.digits)
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func align(offset int, t *types.Type) int {
	if builtin := pgcatalog.TypeByOID(t.OID); builtin != nil {
		return roundUp(offset, map[string]int{"c": 1, "s": 2, "i": 4, "d": 8}[builtin.Align])
	}
	return roundUp(offset, 8)
}

// pack returns the offset after a field of a row or a bound of a range.
func pack(offset int, t *types.Type, v types.Value) int {
	if v.IsNull() {
		return offset
	}
	size := sizeOf(t, v)
	if short := size - wordSize + 1; t.Len == -1 && short <= maxShortSize {
		return offset + short
	}
	return align(offset, t) + size
}

// withNullBitmap returns the size of a header that has a bit for each value if any is NULL.
func withNullBitmap(header int, values []types.Value) int {
	if slices.ContainsFunc(values, types.Value.IsNull) {
		header += (len(values) + 7) / 8
	}
	return roundUp(header, 8)
}

func rowSize(r *types.Record) int {
	const header = 23
	size := withNullBitmap(header, r.Values)
	for i, field := range r.Values {
		size = pack(size, r.Type.Fields[i].Type, field)
	}
	return size
}

func arraySize(a *types.Array) int {
	size := withNullBitmap((4+2*len(a.Dims))*wordSize, a.Values)
	for _, element := range a.Values {
		if !element.IsNull() {
			size = align(size+sizeOf(a.Elem, element), a.Elem)
		}
	}
	return size
}

// LayOutJSONB returns the offset at which a node would end in PostgreSQL's
// encoding, if it began at start. Unless visit is nil, it calls that with each
// object and its offset.
func LayOutJSONB(n jsondoc.Node, start int, visit func(object jsondoc.Node, offset int)) (end int) {
	switch n.Kind() {
	case jsondoc.KindString:
		return start + len(n.Content())
	case jsondoc.KindNumber:
		return roundUp(start, wordSize) + numericSize(types.NumericFromJSON(n))
	case jsondoc.KindArray:
		end = roundUp(start, wordSize) + wordSize*(1+n.Len())
		for element := range n.Elements() {
			end = LayOutJSONB(element, end, visit)
		}
		return end
	case jsondoc.KindObject:
		if visit != nil {
			visit(n, roundUp(start, wordSize))
		}
		end = roundUp(start, wordSize) + wordSize*(1+2*n.Len())
		for key := range n.Members() {
			end += len(key)
		}
		for _, value := range n.Members() {
			end = LayOutJSONB(value, end, visit)
		}
		return end
	}
	return start
}
