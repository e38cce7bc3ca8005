// Package ddl runs the statements that define objects. Each one changes
// descriptors in its transaction's catalog, step by step, so a later step sees
// an earlier one and an error undoes them all. None reads or writes a row:
// that is left to the jobs that it submits.
package ddl

import (
	"iter"

	"github.com/jackc/pgerrcode"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Context is where a statement runs.
type Context struct {
	// Env gives the search path and the user, and takes notices. Execute does not change it.
	Env  *fn.Env
	Txn  *table.Txn
	Jobs *jobs.Runner
	// CheckPLpgSQL fails unless a function in that language compiles.
	CheckPLpgSQL func(*fn.Env, *catalog.Function) error
}

// change is one running statement. Its env always has the transaction's
// newest catalog.
type change struct {
	env    *fn.Env
	txn    *catalog.Txn
	runner *jobs.Runner
	stmt   parse.Statement
	job    jobs.ID
	// created lists the new objects that have yet to get their default privileges.
	created      []catalog.OID
	checkPLpgSQL func(*fn.Env, *catalog.Function) error
}

func newChange(ctx Context, stmt parse.Statement) *change {
	env := resolve.WithCatalog(ctx.Env, ctx.Txn.Catalog())
	return &change{env: env, txn: ctx.Txn.Txn, runner: ctx.Jobs, stmt: stmt, checkPLpgSQL: ctx.CheckPLpgSQL}
}

// Execute runs a statement that has passed rules.Check, and returns the job of an
// ASYNC one, if it has started any. After an error the transaction must roll back.
func Execute(ctx Context, stmt parse.Statement) (jobs.ID, error) {
	// A prepared statement may run again, so the steps get a tree that they may change.
	stmt.Node = proto.CloneOf(stmt.Node)
	c := newChange(ctx, stmt)
	if err := commandOf(stmt).run(c); err != nil {
		return "", err
	}
	c.applyDefaults()
	return c.job, nil
}

// put adds or replaces an object, which must not be changed afterwards.
func (c *change) put(o catalog.Object) {
	if id := o.Header().ID; defaultKind(o) != "" && c.env.Catalog.Object(id) == nil {
		c.created = append(c.created, id)
	}
	c.txn.Put(o)
	c.env.Catalog = c.txn.Catalog()
	// Whoever drops what o relies on, at the same time, must conflict with us.
	for _, ref := range o.Dependencies() {
		if used := c.env.Catalog.Object(ref.ID); used != nil {
			c.txn.Use(used.Header().Schema)
		}
	}
}

// save puts a copy of a table that the caller goes on changing.
func (c *change) save(t *catalog.Table) { c.put(t.Clone()) }

// edit puts a copy of o with a changed header.
func (c *change) edit(o catalog.Object, update func(*catalog.Meta)) {
	o = catalog.Clone(o)
	update(o.Header())
	c.put(o)
}

func (c *change) table(id catalog.OID) *catalog.Table {
	return catalog.Get[*catalog.Table](c.env.Catalog, id)
}

func (c *change) index(id catalog.OID) *catalog.Index {
	return catalog.Get[*catalog.Index](c.env.Catalog, id)
}

// notice tells the client of something that is no error.
func (c *change) notice(format string, args ...any) {
	c.env.Session.Notice(pgerr.Notice(pgerrcode.SuccessfulCompletion, format, args...))
}

// skipIf returns err, unless the statement said IF EXISTS or IF NOT EXISTS and
// err is that the object is missing or there. It then becomes a notice.
func (c *change) skipIf(allowed bool, err error) error {
	if !allowed || err == nil {
		return err
	}
	switch e := pgerr.From(err); e.Code {
	case pgerrcode.UndefinedTable, pgerrcode.UndefinedColumn, pgerrcode.UndefinedObject,
		pgerrcode.UndefinedFunction, pgerrcode.InvalidSchemaName:
		c.notice("%s, skipping", e.Message)
	case pgerrcode.DuplicateTable, pgerrcode.DuplicateColumn, pgerrcode.DuplicateObject, pgerrcode.DuplicateSchema:
		c.env.Session.Notice(pgerr.Notice(e.Code, "%s, skipping", e.Message))
	default:
		return err
	}
	return nil
}

// each calls f on the items in turn, until one fails.
func each[T any](items []T, f func(T) error) error {
	for _, item := range items {
		if err := f(item); err != nil {
			return err
		}
	}
	return nil
}

// withinQuota fails if there is no room for one more of the objects.
func withinQuota[T catalog.Object](objects iter.Seq[T], limit int, quota *rules.Rule) error {
	for o := range objects {
		if o.Header().ID >= catalog.FirstUserID {
			limit--
		}
	}
	if limit <= 0 {
		return quota.Err()
	}
	return nil
}
