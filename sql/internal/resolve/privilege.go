package resolve

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Require fails unless the current role has one of the privileges on o.
func Require(env *fn.Env, o catalog.Object, privileges catalog.Privileges) error {
	if env.Holds(o, 0, privileges) {
		return nil
	}
	return Denied(o)
}

// Denied returns the error for a missing privilege on o.
func Denied(o catalog.Object) *pgerr.Error {
	kind := Kind(o)
	if f, ok := o.(*catalog.Function); ok && f.Procedure {
		kind = "procedure"
	}
	return pgerr.New(pgerrcode.InsufficientPrivilege, "permission denied for %s %s", kind, o.Header().Name)
}

// mayLookIn fails if a name is qualified with a schema on which the current role
// lacks USAGE. The search path leaves such schemas out.
func mayLookIn(env *fn.Env, schema string) error {
	if schema == "" || env.Stored {
		return nil
	}
	if s := catalog.Find[*catalog.Schema](env.Catalog, 0, schema); s != nil && s.ID >= catalog.FirstUserID {
		return Require(env, s, catalog.Usage)
	}
	return nil
}
