package schemajob_test

import (
	"context"
	"fmt"

	"github.com/jackc/pgerrcode"
	"pgregory.net/rapid"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/schemajob"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/memory"
)

// These tests sit below SQL, to stop a build inside its phases and to try
// thousands of interleavings a second. They all use one table:
//
//	t (id bigint PRIMARY KEY, v bigint, w bigint)

// null stands for NULL among a row's integers.
const null = -1

var bigint = catalog.TypeOf(types.Int8, types.NoTypmod)

// stops lists, in order, every place where a build can be held.
var stops = []string{
	string(jobs.PhaseSubmitted), string(jobs.PhaseBackfill), build.PointSnapshot, build.PointStaged,
	string(jobs.PhaseValidate), build.PointValidated, string(jobs.PhaseActivate), jobs.PointActivating, string(jobs.PhaseDone),
}

var expressions = map[string]table.Expr{
	"w > 0": func(_ *fn.Env, row []types.Value) (types.Value, error) {
		return types.NewBool(!row[2].IsNull() && row[2].Int() > 0), nil
	},
	"12 / v": func(_ *fn.Env, row []types.Value) (types.Value, error) {
		if row[1].IsNull() {
			return types.Null, nil
		}
		if row[1].Int() == 0 {
			return types.Null, pgerr.New(pgerrcode.DivisionByZero, "division by zero")
		}
		return types.NewInt(12 / row[1].Int()), nil
	},
}

func compile(_ *fn.Env, _ *catalog.Table, e *catalog.Expr, _ catalog.TypeRef) (table.Expr, error) {
	return expressions[e.SQL], nil
}

func newEnv(ctx context.Context, txn *table.Txn, _ catalog.OID) *fn.Env {
	format := types.DefaultFormat()
	return &fn.Env{Context: ctx, Format: &format, Catalog: txn.Catalog()}
}

type rig struct {
	rapid.TB
	db     *catalog.Database
	tables *table.Cache
	runner *jobs.Runner
	table  *catalog.Table
	pkey   *catalog.Index

	// parked gets the point where a build has stopped, and a way to release it.
	parked chan parking
	closed chan struct{}
}

type parking struct {
	point  string
	resume chan struct{}
}

// newRig returns a database whose jobs are paused. The caller closes it.
func newRig(t rapid.TB) *rig {
	r := &rig{TB: t}
	r.open(catalog.NewDatabase(storage.Open(memory.New())))
	txn := r.db.Begin()
	r.table = &catalog.Table{Meta: meta(txn, "t"), PrimaryKey: []int{0}}
	for _, name := range []string{"id", "v", "w"} {
		r.table.Columns = append(r.table.Columns, catalog.Column{Name: name, Type: bigint})
	}
	r.pkey = &catalog.Index{
		Meta: meta(txn, "t_pkey"), Table: r.table.ID, Keys: []catalog.IndexKey{{Type: bigint}},
		Primary: true, Unique: true, Valid: true,
	}
	txn.Put(r.table)
	txn.Put(r.pkey)
	r.must(txn.Commit())
	return r
}

func meta(txn *catalog.Txn, name string) catalog.Meta {
	return catalog.Meta{ID: txn.NewOID(), Schema: catalog.PublicID, Name: name}
}

func (r *rig) open(db *catalog.Database) {
	parked, closed := make(chan parking), make(chan struct{})
	r.db, r.tables, r.parked, r.closed = db, table.NewCache(compile), parked, closed
	hook := func(point string, job jobs.Job) error {
		if job.Type != schemajob.IndexBuild {
			return nil
		}
		p := parking{point, make(chan struct{})}
		select {
		case parked <- p:
		case <-closed:
		}
		select {
		case <-p.resume:
		case <-closed:
		}
		return nil
	}
	var err error
	r.runner, err = jobs.NewRunner(db, jobs.Config{Kinds: schemajob.Host{Tables: r.tables, NewEnv: newEnv}.Kinds(), Mode: jobs.Paused, Hook: hook})
	r.must(err)
}

func (r *rig) close() {
	close(r.closed)
	r.runner.Close()
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// client is an open transaction on the table.
type client struct {
	*table.Txn
	rig *rig
}

func (r *rig) begin() client { return client{table.Begin(r.db, r.tables), r} }

func (c client) env() *fn.Env  { return newEnv(context.Background(), c.Txn, catalog.AdminID) }
func (c client) commit() error { return c.Commit(c.env()) }

func values(ints ...int) []types.Value {
	row := make([]types.Value, len(ints))
	for i, n := range ints {
		if n != null {
			row[i] = types.NewInt(int64(n))
		}
	}
	return row
}

// write is one statement.
type write func(r *rig, w *table.Writer) error

func (r *rig) key(id int) string { return string(types.Int8.AppendKey(nil, values(id)[0], false)) }

func insert(id, v, w int) write {
	return func(_ *rig, to *table.Writer) error { return to.Insert(values(id, v, w)) }
}

func update(id, newID, v, w int) write {
	return func(r *rig, to *table.Writer) error { return to.Update(r.key(id), values(newID, v, w)) }
}

func remove(id int) write {
	return func(r *rig, to *table.Writer) error { return to.Delete(r.key(id)) }
}

func (c client) do(writes ...write) error {
	for _, write := range writes {
		w, err := c.Statement(c.env()).Open(c.rig.table.ID)
		if err == nil {
			err = write(c.rig, w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// run commits writes in a transaction of their own.
func (r *rig) run(writes ...write) error {
	c := r.begin()
	defer c.Rollback()
	if err := c.do(writes...); err != nil {
		return err
	}
	return c.commit()
}

// building is an index's job, moved one stop at a time.
type building struct {
	*rig
	id     jobs.ID
	index  *catalog.Index
	job    jobs.Job // as of the last phase's start
	at     string
	resume chan struct{}
	phase  chan jobs.Job // the outcome of the phase that is under way
}

// onV returns an index on the column v.
func onV(unique bool) catalog.Index {
	return catalog.Index{Keys: []catalog.IndexKey{{Column: 1, Type: bigint}}, Unique: unique}
}

func (r *rig) createIndex(x catalog.Index) *building {
	txn := r.db.Begin()
	x.Meta, x.Table = meta(txn, "by_v"), r.table.ID
	txn.Put(&x)
	id, err := schemajob.SubmitIndexBuild(r.runner, txn, &x)
	r.must(err)
	r.must(txn.Commit())
	b := &building{rig: r, id: id, index: &x}
	b.reload()
	return b
}

func (b *building) reload() {
	job, err := jobs.Get(b.db.Begin().Store, b.id)
	b.must(err)
	b.job, b.at, b.resume, b.phase = job, string(job.Phase), nil, nil
}

func (b *building) ended() bool { return b.job.Status.Ended() }

// step moves the build to its next stop.
func (b *building) step() {
	if b.resume != nil {
		close(b.resume)
		b.resume = nil
	} else {
		next := map[jobs.Phase]jobs.Phase{
			jobs.PhaseSubmitted: jobs.PhaseBackfill, jobs.PhaseBackfill: jobs.PhaseValidate,
			jobs.PhaseValidate: jobs.PhaseActivate, jobs.PhaseActivate: jobs.PhaseDone,
		}[b.job.Phase]
		runner, outcome := b.runner, make(chan jobs.Job, 1)
		b.phase = outcome
		go func() {
			job, _ := runner.RunTo(context.Background(), b.id, next)
			outcome <- job
		}()
	}
	select {
	case p := <-b.parked:
		b.at, b.resume = p.point, p.resume
	case b.job = <-b.phase:
		b.at = string(b.job.Phase)
	}
}

// until moves the build to a stop, or to its end if it never gets there.
func (b *building) until(stop string) *building {
	for b.at != stop && !b.ended() {
		b.step()
	}
	return b
}

// finish runs the build to its end, which must be the given one.
func (b *building) finish(want jobs.Status) {
	b.Helper()
	if b.until(string(jobs.PhaseDone)); b.job.Status != want {
		b.Fatalf("the job ended %s (%s), want %s", b.job.Status, b.job.Details, want)
	}
	b.check()
}

// drop drops the index, and returns a function that runs the DROP job.
func (b *building) drop() (free func()) {
	txn := b.db.Begin()
	txn.Drop(b.index)
	id, err := schemajob.SubmitDrop(b.runner, txn, b.index)
	b.must(err)
	b.must(txn.Commit())
	return func() {
		_, err := b.runner.RunTo(context.Background(), id, jobs.PhaseDone)
		b.must(err)
	}
}

func (b *building) entries() int { return b.db.Begin().Store.Len(storage.Space(b.index.ID)) }

// check holds the index to its invariants: none has a stale entry, and a valid
// one has no fault at all.
func (b *building) check() {
	b.Helper()
	c := b.begin()
	defer c.Rollback()
	x := catalog.Get[*catalog.Index](c.Catalog(), b.index.ID)
	if x == nil {
		return
	}
	b.must(schemajob.CheckIndex(c.env(), c.Txn, x, func(problem build.Problem, key string) error {
		if problem == build.Missing && !x.Valid {
			return nil
		}
		return fmt.Errorf("at %s, the entry of %s is %s", b.at, key, problem)
	}))
	if x.Valid {
		b.must(schemajob.Duplicates(c.env(), c.Txn, x, func(key string, count int) error {
			return fmt.Errorf("the valid index holds %s %d times", key, count)
		}))
	}
}
