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
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// registerProcedures adds the procedures that act on the connection itself.
func registerProcedures(r *fn.Registry) {
	r.Add(fn.Func{
		Schema: catalog.SysID, Name: "wait_for_job", Procedure: true, Volatility: catalog.Volatile, CalledOnNull: true,
		Args: fn.Args(types.Text, types.Bool), ArgNames: []string{"job_uuid_base32", "succeeded"},
		Defaults: []types.Value{types.NewBool(false)},
		Result:   types.Bool, Columns: []types.Field{types.NewField("succeeded", types.Bool)},
		Eval: func(call fn.Call, args []types.Value) (types.Value, error) {
			succeeded, err := waitForJob(statement.Of(call.Env), args[0])
			return types.NewBool(succeeded), err
		},
	})
}

// waitForJob is sys.wait_for_job.
func waitForJob(s *statement.Context, arg types.Value) (bool, error) {
	if s.InFunction() || s.Conn.(host).needsSnapshot() {
		return false, rules.WaitInBlock.Err()
	}
	// An open snapshot would pin old rows for the whole wait, and hide the job's
	// outcome from a statement pipelined after this one.
	s.Conn.(host).dropSnapshot()
	if arg.IsNull() {
		return false, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "job id must not be null")
	}
	if _, err := jobs.ParseID(arg.Str()); err != nil {
		return false, rules.MalformedJobID.Err()
	}
	succeeded, notice, err := schemajob.Wait(s.Env.Context, s.DB.Jobs, arg.Str())
	if err != nil {
		return false, cmp.Or(context.Cause(s.Env.Context), err)
	}
	s.Conn.(host).refreshCatalog()
	s.Notice(notice)
	return succeeded, nil
}
