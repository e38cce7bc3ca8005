package table

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// bound is a table made ready for writing. It is immutable.
type bound struct {
	desc   *catalog.Table
	schema string
	space  storage.Space

	generated []assignment
	checks    []check // by name, the order in which PostgreSQL runs them

	primary *index // nil if rows have hidden ids
	indexes []*index
	// keyColumns are those whose change conflicts with FOR KEY SHARE.
	keyColumns []int

	// parents are the table's own foreign keys; children are those that refer to it.
	parents, children []*foreignKey
	// childSides tells how each of parents finds and changes this table's rows.
	childSides map[catalog.OID]*childSide
}

// assignment computes one column.
type assignment struct {
	column int
	expr   Expr
}

type check struct {
	*catalog.Constraint
	expr Expr
}

// holds is true unless the condition is false: NULL passes.
func (c check) holds(env *fn.Env, row []types.Value) (bool, error) {
	v, err := c.expr(env, row)
	return v.IsNull() || v.IsTrue(), err
}

// binder makes a bound table.
type binder struct {
	env     *fn.Env
	compile Compiler
	desc    *catalog.Table
}

func (b binder) table() (*bound, error) {
	t := &bound{desc: b.desc, schema: b.env.Catalog.SchemaName(b.desc), space: storage.Space(b.desc.ID)}
	for _, bind := range []func(*bound) error{b.generated, b.checks, b.indexes, b.foreignKeys} {
		if err := bind(t); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (b binder) condition(e *catalog.Expr) (Expr, error) {
	return b.compile(b.env, b.desc, e, catalog.TypeOf(types.Bool, types.NoTypmod))
}

func (b binder) generated(t *bound) error {
	for i, c := range b.desc.Columns {
		if c.Generated == nil || c.Dropped {
			continue
		}
		expr, err := b.compile(b.env, b.desc, c.Generated, c.Type)
		if err != nil {
			return err
		}
		t.generated = append(t.generated, assignment{i, expr})
	}
	return nil
}

func (b binder) checks(t *bound) error {
	for i := range b.desc.Constraints {
		c := &b.desc.Constraints[i]
		if c.Kind != catalog.Check {
			continue
		}
		expr, err := b.condition(c.Check)
		if err != nil {
			return err
		}
		t.checks = append(t.checks, check{c, expr})
	}
	slices.SortFunc(t.checks, func(x, y check) int { return cmp.Compare(x.Name, y.Name) })
	return nil
}

func (b binder) indexes(t *bound) error {
	for _, desc := range b.env.Catalog.Indexes(b.desc.ID) {
		x, err := b.index(desc)
		if err != nil {
			return err
		}
		if desc.Primary {
			t.primary = x
		} else {
			t.indexes = append(t.indexes, x)
		}
		if desc.Unique && !x.computed {
			for _, k := range x.keys {
				t.keyColumns = append(t.keyColumns, k.column)
			}
		}
	}
	return nil
}

// index returns one of the table's indexes, or nil.
func (t *bound) index(id catalog.OID) *index {
	if t.primary != nil && t.primary.ID == id {
		return t.primary
	}
	if i := slices.IndexFunc(t.indexes, func(x *index) bool { return x.ID == id }); i >= 0 {
		return t.indexes[i]
	}
	return nil
}

// allIndexes returns the primary key's index, if any, and then the others.
func (t *bound) allIndexes() []*index {
	if t.primary == nil {
		return t.indexes
	}
	return append([]*index{t.primary}, t.indexes...)
}

func (t *bound) decode(stored string) ([]types.Value, error) {
	row := make([]types.Value, len(t.desc.Columns))
	return row, types.DecodeRow(stored, row)
}

// differ reports whether two rows differ in any of the columns.
func differ(a, b []types.Value, columns []int) bool {
	return slices.ContainsFunc(columns, func(c int) bool { return !types.Identical(a[c], b[c]) })
}
