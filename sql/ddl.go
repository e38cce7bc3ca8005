package sql

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/ddl"
	"github.com/dsql-local/dsql-local/sql/types"
)

// compileDDL returns the program of a statement that package ddl runs. It has
// no plan: names are resolved each time that it runs.
func compileDDL(stmt parse.Statement) *program {
	p := &program{command: ddl.Tag(stmt), effect: changesCatalog}
	switch stmt.Node.Node.(type) {
	case *pg.Node_VacuumStmt, *pg.Node_DoStmt:
		p.effect = reads // DSQL does not count these as DDL
	}
	if stmt.Async {
		p.description = textColumns("job_id")
	}
	p.run = func(c *Conn, _ []types.Value, yield rowFunc) (Tag, error) {
		if stmt.Node.GetVacuumStmt() != nil && c.inBlock() {
			return Tag{}, rules.AnalyzeInBlock.Err()
		}
		result, err := ddl.Execute(ddl.Context{Env: &c.env, Txn: c.txn, Jobs: c.db.jobs, CheckSettings: c.checkSettings}, stmt)
		if err == nil && stmt.Async && result.JobID != "" {
			err = yield([]types.Value{types.NewString(result.JobID)})
		}
		return Tag{Command: result.Tag}, err
	}
	return p
}

// allowsSyncIndex reports whether a statement is refused only as a CREATE INDEX
// without ASYNC, and the connection has turned that refusal off.
func (c *Conn) allowsSyncIndex(stmt *statement) bool {
	return c.settings.current.values["disable_sync_create_index"] == "off" &&
		stmt.Node.GetIndexStmt() != nil && rules.SyncIndex.Raised(stmt.refusal)
}
