package resolve

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// textSearchObjects has the one object of regconfig and of regdictionary.
var textSearchObjects = map[catalog.OID]catalog.OID{
	types.RegConfig.OID: fn.SimpleConfigID, types.RegDictionary.OID: fn.SimpleDictionaryID,
}

// textSearchObject looks up a configuration or a dictionary.
func textSearchObject(reg catalog.OID, name Name) (catalog.OID, error) {
	switch {
	case name.Name == fn.SimpleSearchName && (name.Schema == "" || name.Schema == "pg_catalog"):
		return textSearchObjects[reg], nil
	case reg == types.RegConfig.OID:
		return 0, rules.TextSearch.Err(name)
	}
	return 0, pgerr.New(pgerrcode.UndefinedObject, `text search dictionary "%s" does not exist`, name)
}
