package sql

import (
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// registerEmulator adds the schema through which tests in any language control a
// database. A control acts at once, and no rollback undoes it.
func registerEmulator(r *fn.Registry) {
	addControl(r, "pause_jobs", (*Conn).pauseJobs)
	addControl(r, "resume_jobs", (*Conn).resumeJobs)
	addControl(r, "run_job", (*Conn).runJob, field("job_id", types.Text), field("phase", types.Text))
	addControl(r, "fail_job", (*Conn).failJob, field("job_id", types.Text), field("details", types.Text))
	addControl(r, "hold_dynamodb_lag", (*Conn).holdLag)
	addControl(r, "release_dynamodb_lag", (*Conn).releaseLag)
	addControl(r, "fail_commits", (*Conn).failCommits, field("n", types.Int4), field("conflict", types.Text))
	addControl(r, "advance_clock", (*Conn).advanceClock, field("duration", types.Interval))
	addControl(r, "drop_fork", (*Conn).dropFork, field("name", types.Text))
	r.Add(fn.Func{Schema: catalog.EmulatorID, Name: "fork", Result: types.Text, Volatility: catalog.Volatile, Eval: evalFork})
	addIndexReport(r, "duplicates", duplicateRows, field("key", types.Text), field("count", types.Int8))
	addIndexReport(r, "check_index", problemRows, field("problem", types.Text), field("key", types.Text))
	r.AddTable(&fn.SystemTable{
		Meta: catalog.Meta{Schema: catalog.EmulatorID, Name: "jobs"}, IsView: true, Rows: jobRows,
		Columns: []types.Field{
			field("job_id", types.Text), field("job_type", types.Text), field("object_name", types.Text),
			field("status", types.Text), field("phase", types.Text),
			field("rows_done", types.Int8), field("rows_total", types.Int8), field("details", types.Text),
		},
	})
}

func field(name string, t *types.Type) types.Field {
	return types.Field{Name: name, Type: t, Typmod: types.NoTypmod}
}

// controller returns the connection of a statement that may use the schema: one
// of the administrator's, and not a stored expression that a job evaluates.
func controller(env *fn.Env) (*Conn, error) {
	c := env.Session.(session).c
	if env.User != catalog.AdminID || c.client == nil {
		return nil, pgerr.New(pgerrcode.InsufficientPrivilege, "permission denied for schema %s", catalog.EmulatorName).
			WithHint("Only %s may use it.", AdminUser)
	}
	return c, nil
}

func addControl(r *fn.Registry, name string, control func(*Conn, []types.Value) error, params ...types.Field) {
	f := r.Add(fn.Func{
		Schema: catalog.EmulatorID, Name: name, Procedure: true, Result: types.Void, Volatility: catalog.Volatile, CalledOnNull: true,
	})
	for _, p := range params {
		f.Args, f.ArgNames = append(f.Args, p.Type), append(f.ArgNames, p.Name)
	}
	f.Eval = func(call fn.Call, args []types.Value) (types.Value, error) {
		c, err := controller(call.Env)
		if err != nil {
			return types.Null, err
		}
		for i, arg := range args {
			if arg.IsNull() {
				return types.Null, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "%s must not be null", params[i].Name)
			}
		}
		// A statement pipelined after this one must see what the control has done.
		if !c.inBlock() && !c.txn.Wrote() && c.callWeight == 0 {
			c.txn.Rollback()
			c.txn = nil
		}
		return types.Null, control(c, args)
	}
}

func (c *Conn) pauseJobs([]types.Value) error {
	c.db.jobs.SetMode(jobs.Paused)
	return nil
}

func (c *Conn) resumeJobs([]types.Value) error {
	c.db.jobs.SetMode(jobs.Running)
	return nil
}

func (c *Conn) holdLag([]types.Value) error {
	c.db.jobs.Lag().Hold()
	return nil
}

func (c *Conn) releaseLag([]types.Value) error {
	c.db.jobs.Lag().Release()
	return nil
}

func (c *Conn) runJob(args []types.Value) error {
	missed, err := c.db.RunJob(c.env.Context, args[0].Str(), jobs.Phase(args[1].Str()))
	if missed != nil {
		c.client.Notice(missed)
	}
	return err
}

func (c *Conn) failJob(args []types.Value) error {
	return c.db.FailJob(c.env.Context, args[0].Str(), args[1].Str())
}

func (c *Conn) failCommits(args []types.Value) error {
	return c.db.FailCommits(int(args[0].Int()), args[1].Str())
}

// advanceClock counts months and days by the calendar, as now() + interval does.
func (c *Conn) advanceClock(args []types.Value) error {
	now := datetime.FromGo(c.db.now())
	then, err := now.Add(args[0].Interval(), time.UTC)
	if err != nil {
		return err
	}
	d := then.Go().Sub(now.Go())
	if err = c.db.AdvanceClock(d); err == nil {
		c.forgiveClockMove(d)
	}
	return err
}

func evalFork(call fn.Call, _ []types.Value) (types.Value, error) {
	c, err := controller(call.Env)
	if err != nil {
		return types.Null, err
	}
	name, err := c.db.forks.add(c.db)
	return types.NewString(name), err
}

func (c *Conn) dropFork(args []types.Value) error {
	switch name := args[0].Str(); {
	case name == DatabaseName:
		return pgerr.New(pgerrcode.WrongObjectType, `database "%s" is not a fork`, name)
	case name == c.identity.Database:
		return pgerr.New(pgerrcode.ObjectInUse, "cannot drop the currently open database").
			WithHint("Drop it from a connection to %s.", DatabaseName)
	case !c.db.forks.drop(name):
		return pgerr.New(pgerrcode.InvalidCatalogName, `database "%s" does not exist`, name)
	}
	return nil
}

func addIndexReport(r *fn.Registry, name string, rows func(*Conn, catalog.OID, rowFunc) error, columns ...types.Field) {
	r.Add(fn.Func{
		Schema: catalog.EmulatorID, Name: name, Args: fn.Args(types.RegClass), ArgNames: []string{"index"},
		Result: types.AnyRecord, Columns: columns, Volatility: catalog.Stable,
		Rows: func(call fn.Call, args []types.Value, yield rowFunc) error {
			c, err := controller(call.Env)
			if err != nil {
				return err
			}
			return rows(c, catalog.OID(args[0].Int()), yield)
		},
	})
}

func duplicateRows(c *Conn, index catalog.OID, yield rowFunc) error {
	return c.duplicates(index, func(key string, count int) error {
		return yield([]types.Value{types.NewString(key), types.NewInt(int64(count))})
	})
}

func problemRows(c *Conn, index catalog.OID, yield rowFunc) error {
	return c.checkIndex(index, func(problem build.Problem, key string) error {
		return yield([]types.Value{types.NewString(string(problem)), types.NewString(key)})
	})
}

func jobRows(env *fn.Env, yield rowFunc) error {
	c, err := controller(env)
	if err != nil {
		return err
	}
	states, err := c.jobStates()
	for i := 0; i < len(states) && err == nil; i++ {
		s := &states[i]
		err = yield([]types.Value{
			types.NewString(string(s.ID)), types.NewString(string(s.Type)), textOrNull(s.ObjectName),
			types.NewString(string(s.Status)), types.NewString(string(s.Phase)),
			types.NewInt(s.RowsDone), types.NewInt(s.RowsTotal), textOrNull(s.Details),
		})
	}
	return err
}

func textOrNull(s string) types.Value {
	if s == "" {
		return types.Null
	}
	return types.NewString(s)
}
