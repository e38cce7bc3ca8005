package emulator

import (
	"context"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/schemajob"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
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
func (c *Controls) JobStates(ctx context.Context) ([]JobState, error) {
	txn := table.Begin(c.db.Data, c.db.Tables)
	defer txn.Rollback()
	return jobStates(c.db.InspectionContext(ctx, txn))
}

// Duplicates yields each key that a unique index holds more than once. The
// index's name is as in SQL.
func (c *Controls) Duplicates(ctx context.Context, index string, yield func(key string, count int) error) error {
	return c.inspect(ctx, index, func(s *statement.Context, id catalog.OID) error { return duplicates(s, id, yield) })
}

// CheckIndex yields each disagreement between an index and its table.
func (c *Controls) CheckIndex(ctx context.Context, index string, yield func(problem build.Problem, key string) error) error {
	return c.inspect(ctx, index, func(s *statement.Context, id catalog.OID) error { return checkIndex(s, id, yield) })
}

// inspect looks an index up in the newest state of the database, and calls f with it.
func (c *Controls) inspect(ctx context.Context, index string, f func(*statement.Context, catalog.OID) error) error {
	txn := table.Begin(c.db.Data, c.db.Tables)
	defer txn.Rollback()
	s := c.db.InspectionContext(ctx, txn)
	id, err := s.Env.Format.Names.Lookup(types.RegClass.OID, index)
	if err != nil {
		return err
	}
	return f(s, id)
}

func jobStates(s *statement.Context) ([]JobState, error) {
	list, err := jobs.List(s.Txn.Store)
	cat := s.Env.Catalog
	states := make([]JobState, len(list))
	for i, job := range list {
		if done, total, open := s.DB.Jobs.Progress(job.ID); open {
			job.RowsDone, job.RowsTotal = done, total
		}
		// A job counts its rows only once it gets to work.
		if job.RowsTotal == 0 && !job.Status.Ended() && job.Target.Table != 0 {
			job.RowsTotal = int64(s.Txn.Store.Len(storage.Space(job.Target.Table)))
		}
		states[i].Job = job
		states[i].ObjectName, _ = schemajob.ObjectName(cat, job)
		if x := catalog.Get[*catalog.Index](cat, job.Target.Object); x != nil && x.Unique {
			states[i].UniqueIndex = resolve.QualifiedName(cat, x)
		}
	}
	return states, err
}

func findIndex(s *statement.Context, id catalog.OID) (*catalog.Index, error) {
	switch o := resolve.Object(&s.Env, id).(type) {
	case *catalog.Index:
		return o, nil
	case nil:
		return nil, pgerr.New(pgerrcode.UndefinedTable, "relation with OID %d does not exist", id)
	default:
		return nil, pgerr.New(pgerrcode.WrongObjectType, `"%s" is not an index`, o.Header().Name)
	}
}

func duplicates(s *statement.Context, id catalog.OID, yield func(key string, count int) error) error {
	x, err := findIndex(s, id)
	if err != nil {
		return err
	}
	if !x.Unique {
		return pgerr.New(pgerrcode.WrongObjectType, `"%s" is not a unique index`, x.Name)
	}
	return schemajob.Duplicates(&s.Env, s.Txn, x, yield)
}

func checkIndex(s *statement.Context, id catalog.OID, yield func(problem build.Problem, key string) error) error {
	x, err := findIndex(s, id)
	if err != nil {
		return err
	}
	return schemajob.CheckIndex(&s.Env, s.Txn, x, yield)
}
