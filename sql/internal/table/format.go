package table

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// inDefaultFormat makes an index's expression ignore the connection's settings.
// Some that count as immutable follow them: a float's text, or a user's function
// that reads the time zone. A row's entry is found by computing it again, so
// every writer must get the one that the backfill does.
func inDefaultFormat(expr Expr) Expr {
	return func(env *fn.Env, row []types.Value) (types.Value, error) {
		own, neutral := *env.Format, types.DefaultFormat()
		neutral.Now, neutral.Names = own.Now, own.Names
		*env.Format = neutral
		defer func() { *env.Format = own }()
		return expr(env, row)
	}
}
