package sql

import (
	"cmp"
	"context"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/schemajob"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// registerProcedures adds the procedures that act on the connection itself.
func registerProcedures(r *fn.Registry) {
	r.Add(fn.Func{
		Schema: catalog.SysID, Name: "wait_for_job", Procedure: true, Volatility: catalog.Volatile, CalledOnNull: true,
		Args: fn.Args(types.Text, types.Bool), ArgNames: []string{"job_uuid_base32", "succeeded"},
		Defaults: []types.Value{types.NewBool(false)},
		Result:   types.Bool, Columns: []types.Field{{Name: "succeeded", Type: types.Bool, Typmod: types.NoTypmod}},
		Eval: func(call fn.Call, args []types.Value) (types.Value, error) {
			succeeded, err := call.Session.(session).c.waitForJob(args[0])
			return types.NewBool(succeeded), err
		},
	})
}

// waitForJob is sys.wait_for_job.
func (c *Conn) waitForJob(arg types.Value) (bool, error) {
	// Statements pipelined before it may have left writes, as in a block.
	if c.inBlock() || c.txn.Wrote() || c.callWeight > 0 {
		return false, rules.WaitInBlock.Err()
	}
	if arg.IsNull() {
		return false, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "job id must not be null")
	}
	if _, err := jobs.ParseID(arg.Str()); err != nil {
		return false, rules.MalformedJobID.Err()
	}
	// An open snapshot would pin old rows for the whole wait, and hide the job's
	// outcome from a statement pipelined after this one.
	c.txn.Rollback()
	c.txn = nil
	succeeded, notice, err := schemajob.Wait(c.env.Context, c.db.jobs, arg.Str())
	if err != nil {
		return false, cmp.Or(context.Cause(c.env.Context), err)
	}
	c.refreshCatalog()
	c.client.Notice(notice)
	return succeeded, nil
}
