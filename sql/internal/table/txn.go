// Package table writes rows. It computes generated columns, enforces NOT NULL,
// CHECK, unique and foreign key constraints, and keeps indexes in step.
//
// A table's rows are in the space of its oid. A row's key is the key encoding of
// its primary key, or a hidden id; its value is types.AppendRow of all columns
// by position. A secondary index's entries are in the space of its oid, in the
// form of package build.
//
// An error leaves a write half done, so the transaction must then roll back.
package table

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/storage"
)

// Txn is a transaction that can write tables. Readers scan Store.View(), and
// call Use with the schema of each table that they read.
type Txn struct {
	*catalog.Txn
	cache      *Cache
	usage      activity.Usage
	indexBytes []activity.IndexBytes
	claims     build.Claims

	// unlimited lifts the quotas on a transaction.
	unlimited bool
	// compressible holds the large values that usage counts at their plain size.
	compressible []string
	// overhead is what DSQL adds to the bytes of usage for its size quota.
	overhead int

	// deferred are the foreign key checks that wait for the commit.
	deferred []event
	timing   timing
	// unindexed holds, by constraint, the children of foreign keys without an index.
	unindexed map[catalog.OID]*childMap
	// ended has, in order, the writes of the statements that have ended. A
	// statement's span replaces those of the statements inside it.
	ended []writeSpan
	// batch is that of the COPY under way, if any.
	batch *batch
}

// writeSpan is the writes after one mark and up to another.
type writeSpan struct{ start, end storage.Mark }

// countWrite counts a write of so many bytes, and returns what it is billed as.
func (t *Txn) countWrite(bytes int) (billed int) {
	billed = max(bytes, activity.MinBytesBilled)
	t.usage.BytesWritten += bytes
	t.usage.Billed += billed
	return billed
}

func (t *Txn) countIndexWrite(x *index, bytes int) {
	i := slices.IndexFunc(t.indexBytes, func(b activity.IndexBytes) bool { return b.Index == uint32(x.ID) })
	if i < 0 {
		i, t.indexBytes = len(t.indexBytes), append(t.indexBytes, activity.IndexBytes{Index: uint32(x.ID)})
	}
	t.indexBytes[i].Bytes += t.countWrite(bytes)
}

// CountScan counts what one scan of a statement has read.
func (t *Txn) CountScan(rows, bytes int) {
	t.usage.RowsRead += rows
	t.usage.BytesRead += max(bytes, activity.MinBytesBilled)
}

// Begin starts a transaction. The caller must end it with Commit or Rollback.
func Begin(db *catalog.Database, cache *Cache) *Txn {
	return &Txn{Txn: db.Begin(), cache: cache}
}

// Clear readies an ended transaction for [catalog.Database.BeginIn]. Fresh memory is far
// from the processor, which costs a point read more than its snapshot does.
func (t *Txn) Clear() {
	*t.Store = storage.Txn{}
	*t.Txn = catalog.Txn{Store: t.Store}
	*t = Txn{Txn: t.Txn, cache: t.cache}
}

// Usage returns what the transaction has read and written so far.
func (t *Txn) Usage() activity.Usage { return t.usage }

// IndexBytes returns the part of the billed bytes that went to each index.
func (t *Txn) IndexBytes() []activity.IndexBytes { return t.indexBytes }

// Commit runs the deferred checks and ends the transaction, whatever it returns.
// Even one that only read can fail, so a lone reading statement, which must not,
// ends with Rollback.
func (t *Txn) Commit(env *fn.Env) error {
	defer t.Rollback()
	if err := t.runDeferred(env, func(*foreignKey) bool { return true }); err != nil {
		return err
	}
	if err := t.checkSize(); err != nil {
		return err
	}
	// A load runs before any client does, so it may use the room that is kept for them.
	if !t.unlimited {
		if err := t.Store.ReserveForCommit(); err != nil {
			return err
		}
	}
	if !t.claims.Empty() {
		t.Store.Check(t.claims.Check)
	}
	return t.Txn.Commit()
}

// Statement is the writes of one SQL statement, its WITH clauses included. A
// statement inside a function has one of its own.
type Statement struct {
	txn     *Txn
	env     *fn.Env
	start   storage.Mark
	writers []*Writer
	// events is the foreign key work that waits for the statement's end.
	events []event
	// endedBefore is the length that Txn.ended had at the statement's start.
	endedBefore int
	batch       *batch
}

// Statement starts a statement that writes or locks rows.
func (t *Txn) Statement(env *fn.Env) *Statement {
	return &Statement{txn: t, env: env, start: t.Store.Mark(), endedBefore: len(t.ended)}
}

// Open returns the statement's writer for a table.
func (s *Statement) Open(table catalog.OID) (*Writer, error) {
	for _, w := range s.writers {
		if w.desc.ID == table {
			return w, nil
		}
	}
	b, err := s.txn.cache.bind(s.env, s.txn.Catalog(), table)
	if err != nil {
		return nil, err
	}
	s.txn.Use(b.desc.Schema)
	w := &Writer{bound: b, stmt: s, store: s.txn.Store}
	w.buf = w.small[:0]
	s.writers = append(s.writers, w)
	return w, nil
}

// End runs the statement's foreign key actions, and the checks that are not
// deferred. As in PostgreSQL, they run in the order of the writes, and what an
// action sets off goes to the back of the queue.
func (s *Statement) End() error {
	for len(s.events) > 0 {
		e := s.events[0]
		s.events = s.events[1:]
		if e.deferrable() && s.txn.timing.defers(e.fk) {
			s.txn.deferred = append(s.txn.deferred, e)
		} else if err := s.fire(e); err != nil {
			return err
		}
	}
	if end := s.txn.Store.Mark(); end != s.start {
		s.txn.ended = append(s.txn.ended[:s.endedBefore], writeSpan{s.start, end})
	}
	return nil
}
