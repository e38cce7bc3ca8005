package table

import (
	"context"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

type eventKind uint8

const (
	childWritten eventKind = iota
	parentUpdated
	parentDeleted
)

// event is a write that a foreign key has yet to answer.
type event struct {
	kind eventKind
	fk   *foreignKey
	// key is the child's. The rows are in their stored form.
	key, old, next string
}

func (e event) action() catalog.Action {
	switch e.kind {
	case parentUpdated:
		return e.fk.Parent.OnUpdate
	case parentDeleted:
		return e.fk.Parent.OnDelete
	}
	return catalog.NoAction
}

// deferrable is false for actions, RESTRICT among them: only checks can wait.
func (e event) deferrable() bool { return e.fk.Parent.Deferrable && e.action() == catalog.NoAction }

// enqueue notes what a row's change means to foreign keys.
func (w *Writer) enqueue(c change) error {
	s, old, next := w.stmt, c.old, c.next
	for _, fk := range w.children {
		switch {
		case old == nil || countNulls(old.row, fk.Parent.Columns) > 0:
		case next == nil:
			s.events = append(s.events, event{kind: parentDeleted, fk: fk, old: old.stored})
		case differ(old.row, next.row, fk.Parent.Columns):
			s.events = append(s.events, event{kind: parentUpdated, fk: fk, old: old.stored, next: next.stored})
		}
	}
	if next == nil {
		return nil
	}
	for _, fk := range w.parents {
		changed := old == nil || differ(old.row, next.row, fk.Columns)
		if !changed && old.key == next.key {
			continue
		}
		if err := s.txn.unindexed[fk.ID].add(s.env, fk, next.key, next.row); err != nil {
			return err
		}
		// A row that moves takes its pending check along. One that the transaction
		// has not written has none, and may fail one: its references can be NOT VALID,
		// or be waiting for a cascade.
		if changed || c.movesOwn {
			s.events = append(s.events, event{kind: childWritten, fk: fk, key: next.key, next: next.stored})
		}
	}
	return nil
}

func (s *Statement) fire(e event) error {
	if err := context.Cause(s.env.Context); err != nil {
		return err
	}
	// Where DDL may follow DML, the foreign key can be gone by now.
	if s.txn.Catalog().Object(e.fk.child.ID) == nil {
		return nil
	}
	child, err := s.Open(e.fk.child.ID)
	if err != nil || child.childSides[e.fk.ID] == nil {
		return err
	}
	if e.kind == childWritten {
		return child.recheck(e)
	}
	parent, err := s.Open(e.fk.parent.ID)
	if err != nil {
		return err
	}
	return child.react(parent, e)
}

// recheck checks a written child, unless a later write has taken over.
func (w *Writer) recheck(e event) error {
	now, found, err := w.fetch(e.key, w.old)
	if err != nil || !found {
		return err
	}
	w.old = now.row
	if now.stored != e.next {
		written, err := w.decode(e.next)
		if err != nil || differ(written, now.row, e.fk.Columns) {
			return err
		}
	}
	parent, key, err := w.findParent(e.fk, now.row)
	if parent != nil {
		parent.Lock(key, storage.KeyShare)
	}
	return err
}

// findParent returns the parent row that a child row needs, nil if it needs none,
// and the violation if there is none.
func (w *Writer) findParent(fk *foreignKey, row []types.Value) (parent *Writer, key string, err error) {
	if nulls := countNulls(row, fk.Columns); nulls > 0 {
		if fk.Parent.MatchFull && nulls < len(fk.Columns) {
			return nil, "", w.errOrphan(fk).WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.")
		}
		return nil, "", nil
	}
	parent, err = w.stmt.Open(fk.parent.ID)
	if err != nil {
		return nil, "", err
	}
	var found bool
	w.buf, found, err = fk.appendWanted(w.stmt.env, w.buf[:0], row)
	if found {
		key, found, err = parent.index(fk.Index).holder(w.store, string(w.buf))
	}
	switch {
	case err != nil:
		return nil, "", err
	case !found:
		return nil, "", w.errOrphan(fk).WithDetail(`Key%s is not present in table "%s".`,
			showColumns(w.stmt.env, w.desc, fk.Columns, row), fk.parent.Name)
	}
	return parent, key, nil
}

// react applies a foreign key's action to the children of a parent row that was
// updated or deleted.
func (w *Writer) react(parent *Writer, e event) error {
	old, err := parent.decode(e.old)
	if err != nil {
		return err
	}
	action := e.action()
	if action.WritesRows() {
		if err := w.changeChildren(parent, e, old); err != nil {
			return w.inAction(err, e)
		}
		// A default may be the very key that is gone, so that action checks too.
		if action != catalog.SetDefault {
			return nil
		}
	}
	if action != catalog.Restrict {
		if _, replaced, err := parent.index(e.fk.Index).holder(w.store, e.fk.parentKey(old)); replaced || err != nil {
			return err
		}
	}
	return w.eachChild(e.fk, old, func(version) error { return w.errReferenced(w.stmt.env, e.fk, old) })
}

func (w *Writer) changeChildren(parent *Writer, e event, old []types.Value) error {
	if e.kind == parentDeleted && e.action() == catalog.Cascade {
		return w.eachChild(e.fk, old, w.delete)
	}
	next, err := parent.decode(e.next)
	if err != nil {
		return err
	}
	// As in PostgreSQL, the child's defaults and checks run as its owner.
	if env := w.stmt.env; env.User != w.desc.Owner {
		leave, err := env.Session.ActAs(w.desc.Owner)
		defer leave()
		if err != nil {
			return err
		}
	}
	return w.eachChild(e.fk, old, func(child version) (err error) {
		row := slices.Clone(child.row)
		for _, a := range w.assignments(e) {
			row[a.column], err = a.expr(w.stmt.env, next)
			if err != nil {
				return err
			}
		}
		return w.update(child, row)
	})
}

// assignments returns what an action sets in each child. One that deletes it has none.
func (w *Writer) assignments(e event) []assignment {
	if e.kind == parentDeleted {
		return w.childSides[e.fk.ID].onDelete
	}
	return w.childSides[e.fk.ID].onUpdate
}
