package sysview

import (
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/schemajob"
	"github.com/dsql-local/dsql-local/sql/types"
)

type sysJobs struct {
	JobID, Status, Details, JobType string
	ClassID, ObjectID               oid
	ObjectName                      string
	StartTime, UpdateTime           time.Time
}

// registerJobs adds sys.jobs. A migration polls it for each of its jobs, so one is found by its
// id, the first column, without reading the others.
func registerJobs(r *fn.Registry) {
	all := live(func(env *fn.Env) ([]sysJobs, error) {
		list, err := jobs.List(sessionOf(env).Snapshot())
		return jobRows(env, list...), err
	})
	columns := shapeOf(reflect.TypeFor[sysJobs]())
	byID := func(env *fn.Env, id types.Value, yield func([]types.Value) error) error {
		job, err := jobs.Get(sessionOf(env).Snapshot(), jobs.ID(id.Str()))
		if errors.Is(err, jobs.ErrUnknown) {
			return nil
		}
		if err != nil {
			return err
		}
		return yieldAll(columns.convert(jobRows(env, job)), yield)
	}
	all.lookups = map[int]fn.Lookup{0: byID}
	addView(r, catalog.SysID, "jobs", all)
}

func jobRows(env *fn.Env, list ...jobs.Job) []sysJobs {
	list = slices.DeleteFunc(list, func(j jobs.Job) bool { return j.Target.External })
	return lists.Map(list, func(j jobs.Job) sysJobs {
		object, _ := schemajob.ObjectName(env.Catalog, j)
		return sysJobs{
			string(j.ID), string(j.Status), j.Details, string(j.Type), j.Target.Class, j.Target.Object,
			object, j.Submitted.Truncate(time.Second), j.Updated.Truncate(time.Second),
		}
	})
}
