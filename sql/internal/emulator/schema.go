package emulator

import (
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// Connection is what the schema asks of the connection that uses it.
type Connection interface {
	Controls() *Controls
	// DropIdleSnapshot ends the transaction, if no more than this statement depends on it.
	DropIdleSnapshot()
	// ForgiveClockMove keeps a move of the clock from ageing the statement that made it.
	ForgiveClockMove(time.Duration)
	Fork() (name string, err error)
	DropFork(name string) error
	Reset() error
}

// caller is a statement that may use the schema.
type caller struct {
	*statement.Context
	conn Connection
}

// Register adds the schema through which tests in any language control a
// database. A control acts at once, and no rollback undoes it.
func Register(r *fn.Registry) {
	addSwitch(r, "pause_jobs", func(c caller) { c.DB.Jobs.SetMode(jobs.Paused) })
	addSwitch(r, "resume_jobs", func(c caller) { c.DB.Jobs.SetMode(jobs.Running) })
	addControl(r, "run_job", caller.runJob, types.NewField("job_id", types.Text), types.NewField("phase", types.Text))
	addControl(r, "finish_jobs", caller.finishJobs)
	addControl(r, "fail_job", caller.failJob, types.NewField("job_id", types.Text), types.NewField("details", types.Text))
	addSwitch(r, "hold_dynamodb_lag", func(c caller) { c.withDynamoDB(Endpoint.HoldLag) })
	addSwitch(r, "release_dynamodb_lag", func(c caller) { c.withDynamoDB(Endpoint.ReleaseLag) })
	addControl(r, "fail_commits", caller.failCommits, types.NewField("n", types.Int4), types.NewField("conflict", types.Text))
	addControl(r, "interrupt_commits", caller.interruptCommits, types.NewField("n", types.Int4), types.NewField("applied", types.Bool))
	addControl(r, "fail_connections", caller.failConnections, types.NewField("n", types.Int4))
	addControl(r, "advance_clock", caller.advanceClock, types.NewField("duration", types.Interval))
	addControl(r, "reset", caller.reset)
	addControl(r, "drop_fork", caller.dropFork, types.NewField("name", types.Text))
	r.Add(fn.Func{Schema: catalog.EmulatorID, Name: "fork", Result: types.Text, Volatility: catalog.Volatile, Eval: evalFork})
	addIndexReport(r, "duplicates", duplicateRows, types.NewField("key", types.Text), types.NewField("count", types.Int8))
	addIndexReport(r, "check_index", problemRows, types.NewField("problem", types.Text), types.NewField("key", types.Text))
	registerViews(r)
}

// callerOf lets in the statements of admin, or of a test database's owner, and not a stored
// expression that a job evaluates.
func callerOf(env *fn.Env) (caller, error) {
	s := statement.Of(env)
	conn, isClient := s.Conn.(Connection)
	if !env.Catalog.HasRole(env.User, catalog.AdminID) || !isClient {
		return caller{}, pgerr.New(pgerrcode.InsufficientPrivilege, "permission denied for schema %s", catalog.EmulatorName).
			WithHint("Only admin may use it.")
	}
	return caller{s, conn}, nil
}

// addSwitch adds a control that has no arguments and cannot fail.
func addSwitch(r *fn.Registry, name string, control func(caller)) {
	addControl(r, name, func(c caller, _ []types.Value) error {
		control(c)
		return nil
	})
}

func addControl(r *fn.Registry, name string, control func(caller, []types.Value) error, params ...types.Field) {
	f := r.Add(fn.Func{
		Schema: catalog.EmulatorID, Name: name, Procedure: true, Result: types.Void, Volatility: catalog.Volatile, CalledOnNull: true,
	})
	for _, p := range params {
		f.Args, f.ArgNames = append(f.Args, p.Type), append(f.ArgNames, p.Name)
	}
	f.Eval = func(call fn.Call, args []types.Value) (types.Value, error) {
		c, err := callerOf(call.Env)
		if err != nil {
			return types.Null, err
		}
		for i, arg := range args {
			if arg.IsNull() {
				return types.Null, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "%s must not be null", params[i].Name)
			}
		}
		// A statement pipelined after this one must see what the control has done.
		if !c.InFunction() {
			c.conn.DropIdleSnapshot()
		}
		return types.Null, control(c, args)
	}
}

func (c caller) runJob(args []types.Value) error {
	missed, err := c.conn.Controls().RunJob(c.Env.Context, args[0].Str(), jobs.Phase(args[1].Str()))
	if missed != nil {
		c.Notice(missed)
	}
	return err
}

func (c caller) finishJobs([]types.Value) error {
	failed, err := c.conn.Controls().FinishJobs(c.Env.Context)
	for _, job := range failed {
		c.Notice(pgerr.Warning(pgerrcode.Warning, `job "%s" of %s has failed`, job.ID, job.Target.Name).WithDetail("%s", job.Details))
	}
	return err
}

func (c caller) reset([]types.Value) error { return c.conn.Reset() }

func (c caller) withDynamoDB(f func(Endpoint)) {
	if endpoint := c.conn.Controls().DynamoDB; endpoint != nil {
		f(endpoint)
	}
}

func (c caller) failJob(args []types.Value) error {
	return c.conn.Controls().FailJob(c.Env.Context, args[0].Str(), args[1].Str())
}

func (c caller) failCommits(args []types.Value) error {
	return c.conn.Controls().FailCommits(0, int(args[0].Int()), args[1].Str())
}

func (c caller) interruptCommits(args []types.Value) error {
	return c.conn.Controls().InterruptCommits(int(args[0].Int()), args[1].Bool())
}

func (c caller) failConnections(args []types.Value) error {
	return c.conn.Controls().FailConnections(int(args[0].Int()))
}

// advanceClock counts months and days by the calendar, as now() + interval does.
func (c caller) advanceClock(args []types.Value) error {
	now := datetime.FromGo(c.Now())
	then, err := now.Add(args[0].Interval(), time.UTC)
	if err != nil {
		return err
	}
	d := then.Go().Sub(now.Go())
	err = c.conn.Controls().AdvanceClock(d)
	if err == nil {
		c.conn.ForgiveClockMove(d)
	}
	return err
}

func evalFork(call fn.Call, _ []types.Value) (types.Value, error) {
	c, err := callerOf(call.Env)
	if err != nil {
		return types.Null, err
	}
	name, err := c.conn.Fork()
	return types.NewString(name), err
}

func (c caller) dropFork(args []types.Value) error { return c.conn.DropFork(args[0].Str()) }

func addIndexReport(r *fn.Registry, name string, rows func(caller, catalog.OID, statement.RowFunc) error, columns ...types.Field) {
	r.Add(fn.Func{
		Schema: catalog.EmulatorID, Name: name, Args: fn.Args(types.RegClass), ArgNames: []string{"index"},
		Result: types.AnyRecord, Columns: columns, Volatility: catalog.Stable,
		Rows: func(call fn.Call, args []types.Value, yield statement.RowFunc) error {
			c, err := callerOf(call.Env)
			if err != nil {
				return err
			}
			return rows(c, catalog.OID(args[0].Int()), yield)
		},
	})
}

func duplicateRows(c caller, index catalog.OID, yield statement.RowFunc) error {
	return duplicates(c.Context, index, func(key string, count int) error {
		return yield([]types.Value{types.NewString(key), types.NewInt(int64(count))})
	})
}

func problemRows(c caller, index catalog.OID, yield statement.RowFunc) error {
	return checkIndex(c.Context, index, func(problem build.Problem, key string) error {
		return yield([]types.Value{types.NewString(string(problem)), types.NewString(key)})
	})
}
