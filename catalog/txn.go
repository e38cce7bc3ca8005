package catalog

import (
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/storage"
)

// Conflicts are judged for each scope: a schema's oid, or one of these two.
const (
	// RolesScope covers all roles.
	RolesScope OID = 1
	// schemaNamesScope keeps two transactions from giving one name to two schemas.
	schemaNamesScope OID = 2
)

// DataConflict returns the error of a transaction that lost a race for a row.
func DataConflict() *pgerr.Error {
	return pgerr.New(pgerrcode.SerializationFailure, "change conflicts with another transaction (OC000)")
}

// SchemaConflict returns the error of a transaction whose catalog went stale.
func SchemaConflict() *pgerr.Error {
	return pgerr.New(pgerrcode.SerializationFailure, "schema has been updated by another transaction (OC001)")
}

// IsConflict reports whether err is one of the two, which a retry may not meet again.
func IsConflict(err error) bool { return pgerr.Is(err, pgerrcode.SerializationFailure) }

// Txn is a transaction over rows and descriptors alike.
//
// It fails at commit with [SchemaConflict] if, since it began, another has
// changed a schema that it used. A transaction that changes any descriptor
// changes every schema that it used, not only those that it wrote in: what it
// read there, such as the parent of a new foreign key, has a new dependent that
// open transactions know nothing of.
type Txn struct {
	// Store reads and writes rows. The transaction must end through Txn.
	Store *storage.Txn

	db      *Database
	base    *version
	catalog *Catalog
	used    []OID
	// changed holds the last version of each object that was put, or nil if dropped.
	changed map[OID]Object
	// resets holds the sequences that restart at the commit, or nil if dropped.
	resets map[OID]*SequenceState
	// drew says that the transaction has moved a sequence, and not yet saved it.
	drew  bool
	after []func()
	few   [2]OID // backs used, which is rarely longer
}

// Begin starts a transaction. The caller must end it with Commit or Rollback.
func (db *Database) Begin() *Txn {
	t := &Txn{Store: new(storage.Txn)}
	db.BeginIn(t)
	return t
}

// BeginIn is Begin for a caller that has a Txn to use, which is zero but for a zero Store.
func (db *Database) BeginIn(t *Txn) {
	db.store.BeginIn(t.Store)
	t.db, t.base = db, db.versionOf(t.Store.Meta())
	t.catalog, t.used = t.base.catalog, t.few[:0]
}

// Database returns the database that the transaction runs in.
func (t *Txn) Database() *Database { return t.db }

// Catalog returns the snapshot's catalog, with the transaction's own changes.
func (t *Txn) Catalog() *Catalog { return t.catalog }

// NewOID returns an oid that the database has never used.
func (t *Txn) NewOID() OID { return OID(t.db.counters.lastOID.Add(1)) }

// Use notes that the transaction relies on the objects of a schema, or on
// [RolesScope].
func (t *Txn) Use(schema OID) {
	if !slices.Contains(t.used, schema) {
		t.used = append(t.used, schema)
	}
}

// Require makes a writing transaction's commit fail with [SchemaConflict] if an
// object is gone by then, whatever else has changed in its schema.
func (t *Txn) Require(id OID) {
	t.Store.Check(func(c *storage.Commit) error {
		if t.db.versionOf(c.Meta()).catalog.Object(id) == nil {
			return SchemaConflict()
		}
		return nil
	})
}

// SchemaVersion returns a number that grows with each committed change of a
// schema, as of the snapshot.
func (t *Txn) SchemaVersion(schema OID) uint64 { return t.base.changes[schema] }

// Put adds an object, or replaces the one with its oid. The object must not be
// changed afterwards.
func (t *Txn) Put(o Object) {
	id := o.Header().ID
	if old, ok := t.catalog.Object(id).(*Sequence); ok {
		t.db.counters.pin(old)
	}
	t.change(id, o)
	t.catalog = t.catalog.With([]Object{o}, nil)
}

// Drop removes an object's descriptor, and neither its data nor its dependents.
func (t *Txn) Drop(o Object) {
	id := o.Header().ID
	if _, ok := o.(*Sequence); ok {
		t.resetSequence(id, nil)
	}
	t.change(id, nil)
	t.catalog = t.catalog.With(nil, []OID{id})
}

func (t *Txn) change(id OID, to Object) {
	for _, o := range []Object{t.catalog.Object(id), to} {
		switch o.(type) {
		case nil:
		case *Role:
			t.Use(RolesScope)
		case *Schema:
			t.Use(schemaNamesScope)
			t.Use(id)
		default:
			t.Use(o.Header().Schema)
		}
	}
	if t.changed == nil {
		t.changed = map[OID]Object{}
	}
	t.changed[id] = to
}

// Wrote reports whether the transaction has changed or locked anything.
func (t *Txn) Wrote() bool { return t.changed != nil || t.resets != nil || t.Store.Wrote() }

// AfterCommit adds a function to run once the transaction has committed, before
// Commit returns.
func (t *Txn) AfterCommit(f func()) { t.after = append(t.after, f) }

// Commit ends the transaction, whatever it returns. Even one that only read can
// fail, so a lone reading statement, which must not, ends with Rollback.
func (t *Txn) Commit() error {
	defer t.Rollback()
	wrote := t.Wrote()
	if wrote {
		if err := save(t.Store, t.changed); err != nil {
			return err
		}
		t.Store.Check(t.install)
	} else if t.stale(t.db.newest()) {
		return SchemaConflict()
	}
	switch err := t.Store.Commit(); {
	case errors.Is(err, storage.ErrConflict) && t.stale(t.db.newest()):
		return SchemaConflict()
	case errors.Is(err, storage.ErrConflict):
		return DataConflict()
	case err != nil:
		return err
	}
	t.drew = t.drew && !wrote
	for _, f := range t.after {
		f()
	}
	return nil
}

// Rollback ends the transaction and discards its changes. It does nothing to
// one that has ended, so it can be deferred.
func (t *Txn) Rollback() {
	t.Store.Rollback()
	if t.drew && t.db.counters.durable() {
		saving := t.db.store.Begin()
		saving.Check(t.db.counters.save)
		_ = saving.Commit() // it fails only when the store has stopped
	}
	t.drew = false
}

func (t *Txn) stale(newest *version) bool {
	return newest != t.base && slices.ContainsFunc(t.used, func(scope OID) bool {
		return newest.changes[scope] != t.base.changes[scope]
	})
}

// install runs in the commit's critical section. It carries the transaction's
// changes over to the newest catalog, where other schemas may have changed.
func (t *Txn) install(c *storage.Commit) error {
	newest := t.db.versionOf(c.Meta())
	if t.stale(newest) {
		return SchemaConflict()
	}
	if t.resets != nil {
		t.db.counters.reset(t.resets)
	}
	if err := t.db.counters.save(c); err != nil || t.changed == nil {
		return err
	}
	next := &version{catalog: t.catalog, changes: make(map[OID]uint64, len(newest.changes))}
	if newest != t.base {
		next.catalog = newest.catalog.With(t.changes())
	}
	maps.Copy(next.changes, newest.changes)
	for _, scope := range t.used {
		next.changes[scope]++
	}
	c.SetMeta(next)
	return nil
}

func (t *Txn) changes() (put []Object, drop []OID) {
	for id, o := range t.changed {
		if o == nil {
			drop = append(drop, id)
		} else {
			put = append(put, o)
		}
	}
	return put, drop
}
