// Package searchfn registers full-text search: the functions and operators of
// tsvector and tsquery, with the configuration simple, which is DSQL's only one.
// It splits text with PostgreSQL's default parser and lowers the case of each
// word, but has no stemming and no stop words.
package searchfn

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Short names keep each signature on one line.
var (
	text      = types.Text
	textArray = types.Text.ArrayOf()
	tsvector  = types.TSVector
	tsquery   = types.TSQuery
)

// Register adds the package's operators and functions.
func Register(r *fn.Registry) {
	registerDocuments(r)
	registerVectors(r)
	registerQueryParsers(r)
	registerQueries(r)
	registerMatching(r)
	registerRanking(r)
	registerHeadlines(r)
	registerDebugging(r)
}

// addConfigured registers f twice: as it is, for the default configuration, and
// with a configuration before its other arguments.
func addConfigured(r *fn.Registry, f fn.Func) {
	explicit := f
	explicit.Args = slices.Concat(fn.Args(types.RegConfig), f.Args)
	if f.Rows != nil {
		explicit.Rows = func(c fn.Call, a []types.Value, yield func([]types.Value) error) error {
			if err := checkObject("configuration", a[0], fn.SimpleConfigID); err != nil {
				return err
			}
			return f.Rows(c, a[1:], yield)
		}
	} else {
		explicit.Eval = func(c fn.Call, a []types.Value) (types.Value, error) {
			if err := checkObject("configuration", a[0], fn.SimpleConfigID); err != nil {
				return types.Null, err
			}
			return f.Eval(c, a[1:])
		}
	}
	r.Add(explicit)
	r.Add(f).Volatility = catalog.Stable
}

// checkObject fails unless id is that of the one object of its kind.
func checkObject(kind string, id types.Value, only catalog.OID) error {
	if id.Int() != int64(only) {
		return pgerr.New(pgerrcode.UndefinedObject, "text search %s with OID %d does not exist", kind, id.Int())
	}
	return nil
}
