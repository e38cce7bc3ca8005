package sql

import (
	"context"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/schemajob"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// JobState is a row of emulator.jobs.
type JobState struct {
	jobs.Job
	// ObjectName is as in sys.jobs, and empty once the object is dropped.
	ObjectName string
	// UniqueIndex is the quoted name of the unique index that the job builds, if
	// it builds one that still exists.
	UniqueIndex string
}

// JobStates returns every job, in the order of submission.
func (db *Database) JobStates(ctx context.Context) (states []JobState, err error) {
	err = db.inspect(ctx, func(c *Conn) error {
		states, err = c.jobStates()
		return err
	})
	return states, err
}

// Duplicates yields each key that a unique index holds more than once. The
// index's name is as in SQL.
func (db *Database) Duplicates(ctx context.Context, index string, yield func(key string, count int) error) error {
	return db.inspectIndex(ctx, index, func(c *Conn, id catalog.OID) error { return c.duplicates(id, yield) })
}

// CheckIndex yields each disagreement between an index and its table.
func (db *Database) CheckIndex(ctx context.Context, index string, yield func(problem build.Problem, key string) error) error {
	return db.inspectIndex(ctx, index, func(c *Conn, id catalog.OID) error { return c.checkIndex(id, yield) })
}

// inspect calls f with a connection that reads the newest state.
func (db *Database) inspect(ctx context.Context, f func(*Conn) error) error {
	txn := table.Begin(db.data, db.tables)
	defer txn.Rollback()
	return f(db.jobEnv(ctx, txn).Session.(session).c)
}

func (db *Database) inspectIndex(ctx context.Context, name string, f func(*Conn, catalog.OID) error) error {
	return db.inspect(ctx, func(c *Conn) error {
		id, err := c.format.Names.Lookup(types.RegClass.OID, name)
		if err != nil {
			return err
		}
		return f(c, id)
	})
}

func (c *Conn) jobStates() ([]JobState, error) {
	list, err := jobs.List(c.txn.Store)
	cat := c.env.Catalog
	states := make([]JobState, len(list))
	for i, job := range list {
		if done, total, open := c.db.jobs.Progress(job.ID); open {
			job.RowsDone, job.RowsTotal = done, total
		}
		// A job counts its rows only once it gets to work.
		if job.RowsTotal == 0 && !job.Status.Ended() && job.Target.Table != 0 {
			job.RowsTotal = int64(c.txn.Store.Len(storage.Space(job.Target.Table)))
		}
		states[i].Job = job
		states[i].ObjectName, _ = schemajob.ObjectName(cat, job)
		if x := catalog.Get[*catalog.Index](cat, job.Target.Object); x != nil && x.Unique {
			states[i].UniqueIndex = resolve.QualifiedName(cat, x)
		}
	}
	return states, err
}

func (c *Conn) index(id catalog.OID) (*catalog.Index, error) {
	switch o := resolve.Object(&c.env, id).(type) {
	case *catalog.Index:
		return o, nil
	case nil:
		return nil, pgerr.New(pgerrcode.UndefinedTable, "relation with OID %d does not exist", id)
	default:
		return nil, pgerr.New(pgerrcode.WrongObjectType, `"%s" is not an index`, o.Header().Name)
	}
}

func (c *Conn) duplicates(id catalog.OID, yield func(key string, count int) error) error {
	x, err := c.index(id)
	if err != nil {
		return err
	}
	if !x.Unique {
		return pgerr.New(pgerrcode.WrongObjectType, `"%s" is not a unique index`, x.Name)
	}
	return schemajob.Duplicates(&c.env, c.txn, x, yield)
}

func (c *Conn) checkIndex(id catalog.OID, yield func(problem build.Problem, key string) error) error {
	x, err := c.index(id)
	if err != nil {
		return err
	}
	return schemajob.CheckIndex(&c.env, c.txn, x, yield)
}
