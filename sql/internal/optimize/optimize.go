// Package optimize rewrites a bound statement into one that runs fast.
package optimize

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// Statement replaces the statement's trees with optimized ones, which the
// executor needs. rows returns the number of rows in a table.
func Statement(env *fn.Env, s *plan.Statement, rows func(table catalog.OID) int) error { return nil }
