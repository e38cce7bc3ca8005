package pgcatalog

import (
	"cmp"
	"sync"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/types"
)

// DefaultOpclass returns the operator class of an index key of that type, or 0.
func DefaultOpclass(t *types.Type) catalog.OID {
	return defaultOpclasses()[cmp.Or(comparedAs[t.Name], t.OID)]
}

// comparedAs has the types that borrow another's operators.
var comparedAs = map[string]catalog.OID{"varchar": types.Text.OID, "cidr": types.Inet.OID}

var defaultOpclasses = sync.OnceValue(func() map[catalog.OID]catalog.OID {
	const id, keyType, isDefault = 0, 6, 7
	classes := map[catalog.OID]catalog.OID{}
	for _, row := range Rows("pg_opclass") {
		if row[isDefault] == "t" {
			classes[oid(row[keyType])] = oid(row[id])
		}
	}
	return classes
})
