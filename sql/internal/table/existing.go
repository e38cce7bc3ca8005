package table

import (
	"fmt"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// This file applies an index or a constraint to rows that already exist. None of
// it writes or locks.

func (t *Txn) bindIndex(env *fn.Env, desc *catalog.Index) (*bound, *index, error) {
	b, err := t.cache.bind(env, t.Catalog(), desc.Table)
	if err != nil {
		return nil, nil, err
	}
	x := b.index(desc.ID)
	if x == nil {
		return nil, nil, fmt.Errorf("index %s is not in the catalog", desc.Name)
	}
	return b, x, nil
}

// Encoder returns the function from a stored row to its entry in an index.
func (t *Txn) Encoder(env *fn.Env, desc *catalog.Index) (build.Encoder, error) {
	b, x, err := t.bindIndex(env, desc)
	if err != nil {
		return nil, err
	}
	width := x.coverWidth()
	if x.computed {
		width = len(b.desc.Columns)
	}
	row, cover := make([]types.Value, width), make([]types.Value, width)
	return func(e *build.Entry, _, stored string) (bool, error) {
		if err := types.DecodeRow(stored, row); err != nil {
			return false, err
		}
		return x.entry(env, e, row, cover)
	}, nil
}

// ShowKey returns the key that a row has in an index, in the form (a, b)=(1, 2).
// It returns false if there is no such row.
func (t *Txn) ShowKey(env *fn.Env, desc *catalog.Index, rowKey string) (string, bool, error) {
	b, x, err := t.bindIndex(env, desc)
	if err != nil {
		return "", false, err
	}
	stored, found, err := t.Store.Get(b.space, rowKey)
	if !found {
		return "", false, err
	}
	row, err := b.decode(stored)
	if err != nil {
		return "", false, err
	}
	text, err := x.show(env, row)
	return text, true, err
}

// Validate returns the violation of the first row that breaks a table's CHECK or
// FOREIGN KEY constraint. It calls advance for each row that passes.
func (t *Txn) Validate(env *fn.Env, table, constraint catalog.OID, advance func(rows int)) error {
	w, err := t.Statement(env).Open(table)
	if err != nil {
		return err
	}
	verify := w.verifier(constraint)
	if verify == nil {
		return fmt.Errorf("table %s has no constraint %d to validate", w.desc.Name, constraint)
	}
	return w.scanRows(len(w.desc.Columns), func(_ string, row []types.Value) error {
		err := verify(row)
		if err == nil {
			advance(1)
		}
		return err
	})
}

func (w *Writer) verifier(constraint catalog.OID) func(row []types.Value) error {
	for _, fk := range w.parents {
		if fk.ID == constraint {
			return func(row []types.Value) error {
				_, _, err := w.findParent(fk, row)
				return err
			}
		}
	}
	for _, c := range w.checks {
		if c.ID == constraint {
			return func(row []types.Value) error {
				if ok, err := c.holds(w.stmt.env, row); ok || err != nil {
					return err
				}
				return w.about(pgerr.New(pgerrcode.CheckViolation,
					`check constraint "%s" of relation "%s" is violated by some row`, c.Name, w.desc.Name), c.Name)
			}
		}
	}
	return nil
}
