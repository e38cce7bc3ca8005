package pgcatalog

import (
	"strings"
	"sync"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Type is a built-in type.
type Type struct {
	// Type is our own, or a stand-in if we lack the type. A stand-in has names and
	// a category, and no values.
	*types.Type
	// ByValue, Align, Storage and Collation are as in pg_type. They say nothing of
	// how we store a value.
	ByValue        bool
	Align, Storage string
	Collation      catalog.OID
	// Input is the function that reads a value, and Output and Send those that print one.
	Input, Output, Send catalog.OID
	// Array is the oid of the type's array type, or 0.
	Array catalog.OID
}

type typeIndex struct {
	byOID  map[catalog.OID]*Type
	byName map[string]*Type
}

// The positions of pg_type's columns.
const (
	typeOID, typeName, typeLen, typeByValue = 0, 1, 4, 5
	typeCategory, typePreferred, typeArray  = 7, 8, 14
	typeInput, typeOutput, typeSend         = 15, 16, 18
	typeAlign, typeStorage, typeCollation   = 22, 23, 28
)

var builtinTypes = sync.OnceValue(func() typeIndex {
	index := typeIndex{map[catalog.OID]*Type{}, map[string]*Type{}}
	for _, row := range Rows("pg_type") {
		t := &Type{
			Type: types.ByOID(oid(row[typeOID])), ByValue: row[typeByValue] == "t", Align: row[typeAlign], Storage: row[typeStorage],
			Collation: oid(row[typeCollation]), Array: oid(row[typeArray]), Output: oid(row[typeOutput]), Send: oid(row[typeSend]),
			Input: oid(row[typeInput]),
		}
		if t.Type == nil {
			t.Type = &types.Type{
				OID: oid(row[typeOID]), Name: row[typeName], SQLName: row[typeName], Len: int16(number(row[typeLen])),
				Category: types.Category(row[typeCategory][0]), Preferred: row[typePreferred] == "t",
			}
		}
		index.byOID[t.OID], index.byName[t.Name] = t, t
	}
	for _, t := range index.byOID {
		if array := index.byOID[t.Array]; array != nil && types.ByOID(t.Array) == nil {
			array.Elem, array.SQLName = t.Type, t.SQLName+"[]"
		}
	}
	return index
})

// TypeByOID returns the built-in type with that oid, or nil.
func TypeByOID(id catalog.OID) *Type { return builtinTypes().byOID[id] }

// TypeByName returns the built-in type with that pg_type.typname, or nil.
func TypeByName(name string) *Type { return builtinTypes().byName[name] }

// HasCast reports whether pg_cast has a cast between two types in one of the
// contexts, which are the letters of pg_cast.castcontext.
func HasCast(from, to catalog.OID, contexts string) bool {
	row, ok := castRows()[[2]catalog.OID{from, to}]
	return ok && strings.Contains(contexts, row[castContext])
}

// CastIsFunction reports whether pg_cast converts between two types by a function.
func CastIsFunction(from, to catalog.OID) bool {
	row, ok := castRows()[[2]catalog.OID{from, to}]
	return ok && row[castMethod] == "f"
}

// The columns of pg_cast.
const castSource, castTarget, castContext, castMethod = 1, 2, 4, 5

var castRows = sync.OnceValue(func() map[[2]catalog.OID][]string {
	rows := map[[2]catalog.OID][]string{}
	for _, row := range Rows("pg_cast") {
		rows[[2]catalog.OID{oid(row[castSource]), oid(row[castTarget])}] = row
	}
	return rows
})
