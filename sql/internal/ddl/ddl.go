// Package ddl runs the statements that define objects.
package ddl

import (
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Context is where a statement runs.
type Context struct {
	// Env gives the search path and the user, and takes notices. Execute does not change it.
	Env  *fn.Env
	Txn  *table.Txn
	Jobs *jobs.Runner
}

// Result is a statement's answer.
type Result struct {
	Tag string
	// JobID is the one row of an ASYNC statement, which has none if this is empty.
	JobID string
}

// Execute runs a statement that has passed rules.Check. After an error the
// transaction must roll back.
func Execute(ctx Context, stmt parse.Statement) (Result, error) {
	return Result{}, pgerr.NotImplemented("%s", parse.Kind(stmt.Node))
}
