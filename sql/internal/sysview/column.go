package sysview

import (
	"fmt"
	"reflect"
	"slices"
	"time"
	"unicode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// The Go types of columns, besides bool, string, numbers and times. An empty
// string of any type but char is NULL, as are a zero time, a nil pointer and a
// nil slice of any type but a vector. A pointer to an empty string is that string.
type (
	oid        = catalog.OID
	name       string
	char       string
	varchar    string
	nodeTree   string
	aclItem    string
	regproc    oid
	regtype    oid
	regclass   oid
	xid        uint32
	int2vector []int16
	oidvector  []oid
	// yesOrNo is the standard's boolean: the text YES or NO.
	yesOrNo bool
)

var sqlTypes = map[reflect.Type]*types.Type{
	reflect.TypeFor[bool]():          types.Bool,
	reflect.TypeFor[int16]():         types.Int2,
	reflect.TypeFor[int32]():         types.Int4,
	reflect.TypeFor[int64]():         types.Int8,
	reflect.TypeFor[int]():           types.Int8,
	reflect.TypeFor[float32]():       types.Float4,
	reflect.TypeFor[float64]():       types.Float8,
	reflect.TypeFor[string]():        types.Text,
	reflect.TypeFor[time.Time]():     types.TimestampTZ,
	reflect.TypeFor[time.Duration](): types.Interval,
	reflect.TypeFor[oid]():           types.Oid,
	reflect.TypeFor[name]():          types.Name,
	reflect.TypeFor[char]():          types.Char,
	reflect.TypeFor[varchar]():       types.Varchar,
	reflect.TypeFor[yesOrNo]():       types.Varchar,
	reflect.TypeFor[nodeTree]():      types.NodeTree,
	reflect.TypeFor[aclItem]():       types.ACLItem,
	reflect.TypeFor[regproc]():       types.RegProc,
	reflect.TypeFor[regtype]():       types.RegType,
	reflect.TypeFor[regclass]():      types.RegClass,
	reflect.TypeFor[xid]():           types.Xid,
	reflect.TypeFor[int2vector]():    types.Int2Vector,
	reflect.TypeFor[oidvector]():     types.OidVector,
}

// column reads one field of a row's struct.
type column struct {
	types.Field
	index []int
	value func(reflect.Value) types.Value
}

// columnsOf makes a column of each field: TableName becomes table_name. The
// fields of an inner struct are columns too, prefixed with its name unless it
// is embedded.
func columnsOf(row reflect.Type, prefix string, path []int) []column {
	columns := make([]column, 0, row.NumField())
	for f := range row.Fields() {
		index := slices.Concat(path, f.Index)
		switch {
		case f.Anonymous:
			columns = append(columns, columnsOf(f.Type, prefix, index)...)
		case f.Type.Kind() == reflect.Struct && sqlTypes[f.Type] == nil:
			columns = append(columns, columnsOf(f.Type, prefix+snakeCase(f.Name)+"_", index)...)
		default:
			t, value := converter(f.Type, true)
			columns = append(columns, column{types.Field{Name: prefix + snakeCase(f.Name), Type: t, Typmod: typmodOf(f.Type)}, index, value})
		}
	}
	return columns
}

func typmodOf(field reflect.Type) types.Typmod {
	if field == reflect.TypeFor[yesOrNo]() || field == reflect.TypeFor[*yesOrNo]() {
		return types.Typmod(len("YES") + typmodBias)
	}
	return types.NoTypmod
}

func snakeCase(field string) string {
	isLower := func(i int) bool { return i < len(field) && unicode.IsLower(rune(field[i])) }
	out := make([]byte, 0, len(field)+4)
	for i, c := range field {
		if i > 0 && unicode.IsUpper(c) && (isLower(i-1) || isLower(i+1)) {
			out = append(out, '_')
		}
		out = append(out, byte(unicode.ToLower(c)))
	}
	return string(out)
}

// converter returns the SQL type of a Go type, and how to convert its values.
func converter(from reflect.Type, emptyIsNull bool) (*types.Type, func(reflect.Value) types.Value) {
	t := sqlTypes[from]
	switch kind := from.Kind(); {
	case kind == reflect.Pointer:
		t, value := converter(from.Elem(), false)
		return t, nullIfZero(func(v reflect.Value) types.Value { return value(v.Elem()) })
	case kind == reflect.Slice:
		return sliceConverter(from, t)
	case t == nil:
		panic(fmt.Sprintf("sysview: %v has no SQL type", from))
	case kind == reflect.Struct:
		return t, nullIfZero(func(v reflect.Value) types.Value { return types.NewTimestampTZ(v.Interface().(time.Time)) })
	case kind == reflect.Bool && t == types.Varchar:
		return t, func(v reflect.Value) types.Value { return types.NewString(choose(v.Bool(), "YES", "NO")) }
	case kind == reflect.Bool:
		return t, func(v reflect.Value) types.Value { return types.NewBool(v.Bool()) }
	case t == types.Interval:
		return t, func(v reflect.Value) types.Value {
			return types.NewInterval(datetime.Interval{Micros: time.Duration(v.Int()).Microseconds()})
		}
	case kind == reflect.Float32 || kind == reflect.Float64:
		return t, func(v reflect.Value) types.Value { return types.NewFloat(v.Float()) }
	case kind == reflect.Uint32:
		return t, func(v reflect.Value) types.Value { return types.NewInt(int64(v.Uint())) }
	case kind != reflect.String:
		return t, func(v reflect.Value) types.Value { return types.NewInt(v.Int()) }
	case emptyIsNull && t != types.Char:
		return t, func(v reflect.Value) types.Value { return textOrNull(v.String()) }
	}
	return t, func(v reflect.Value) types.Value { return types.NewString(v.String()) }
}

func sliceConverter(from reflect.Type, vector *types.Type) (*types.Type, func(reflect.Value) types.Value) {
	elem, value := converter(from.Elem(), false)
	elements := func(v reflect.Value) []types.Value {
		values := make([]types.Value, v.Len())
		for i := range values {
			values[i] = value(v.Index(i))
		}
		return values
	}
	if vector != nil {
		return vector, func(v reflect.Value) types.Value { return types.NewVector(elem, elements(v)) }
	}
	return elem.ArrayOf(), nullIfZero(func(v reflect.Value) types.Value { return types.NewList(elem, elements(v)) })
}

func nullIfZero(value func(reflect.Value) types.Value) func(reflect.Value) types.Value {
	return func(v reflect.Value) types.Value {
		if v.IsZero() {
			return types.Null
		}
		return value(v)
	}
}

func textOrNull(s string) types.Value {
	if s == "" {
		return types.Null
	}
	return types.NewString(s)
}

func textList[S ~string](elem *types.Type, list []S) types.Value {
	return types.NewList(elem, lists.Map(list, func(s S) types.Value { return types.NewString(string(s)) }))
}

func oidOf(v types.Value) oid { return oid(v.Int()) }

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
