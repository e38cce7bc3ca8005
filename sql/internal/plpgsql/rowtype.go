package plpgsql

// The columns of a table can change while a variable holds one of its rows: by DDL in
// the code itself or, after a COMMIT, by another connection. The variable follows.

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// followCatalog brings the variables that hold rows up to the transaction's catalog.
func (f *frame) followCatalog() {
	if f.valuesCatalog != f.context.Env.Catalog {
		f.updateRows()
	}
}

func (f *frame) updateRows() {
	change := catalogChange{f.valuesCatalog, f.context.Env.Catalog, map[types.OID]rowChange{}}
	for _, v := range f.rowVariables {
		f.values[v.slot] = change.value(f.values[v.slot], v.Type)
		v.Type = change.newType(v.Type)
	}
	f.valuesCatalog, f.typesCatalog = change.after, change.after
}

// holdsRows reports whether a type is a record or an array of records.
func holdsRows(t *types.Type) bool { return t.IsComposite() || t.Elem != nil && t.Elem.IsComposite() }

// catalogChange carries types and values from one catalog to another.
type catalogChange struct {
	before, after *catalog.Catalog
	rows          map[types.OID]rowChange
}

// rowChange is what has become of the row type of a table or view.
type rowChange struct {
	// newType is nil if the relation has been dropped.
	newType       *types.Type
	before, after []catalog.Ref
}

func (c catalogChange) row(t *types.Type) rowChange {
	change, isKnown := c.rows[t.OID]
	if isKnown {
		return change
	}
	if ref, exists := resolve.TypeByID(c.after, t.OID); exists && ref.RowOf != 0 {
		change = rowChange{resolve.ValueType(c.after, ref), resolve.FieldColumns(c.before, t), resolve.FieldColumns(c.after, t)}
	}
	c.rows[t.OID] = change
	return change
}

func (c catalogChange) newType(t *types.Type) *types.Type {
	switch {
	case !holdsRows(t) || t == types.AnyRecord:
		return t
	case t.Elem != nil:
		if elem := c.newType(t.Elem); elem != t.Elem {
			return elem.ArrayOf()
		}
		return t
	case t.Category == types.CategoryComposite:
		if row := c.row(t); row.newType != nil {
			return row.newType
		}
		return t
	}
	fields := slices.Clone(t.Fields)
	for i, field := range fields {
		fields[i].Type = c.newType(field.Type)
	}
	return types.RowType(fields)
}

// value returns v without the columns that have been dropped, and with NULL for new ones.
func (c catalogChange) value(v types.Value, t *types.Type) types.Value {
	switch {
	case v.IsNull() || !holdsRows(t):
		return v
	case t.Elem != nil:
		return pgerr.Must(types.MapArray(v, c.newType(v.Array().Elem), func(item types.Value) (types.Value, error) {
			return c.value(item, t.Elem), nil
		}))
	}
	old := v.Record()
	values := make([]types.Value, len(old.Values))
	for i, field := range old.Type.Fields {
		values[i] = c.value(old.Values[i], field.Type)
	}
	if old.Type.Category != types.CategoryComposite {
		return types.NewRecord(c.newType(old.Type), values)
	}
	row := c.row(old.Type)
	if row.newType == nil || len(row.before) != len(values) {
		return v
	}
	moved := make([]types.Value, len(row.after))
	for i, column := range row.after {
		if from := slices.Index(row.before, column); from >= 0 {
			moved[i] = values[from]
		}
	}
	return types.NewRecord(row.newType, moved)
}
