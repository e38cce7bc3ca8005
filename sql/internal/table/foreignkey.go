package table

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// foreignKey is a foreign key with both of its tables.
type foreignKey struct {
	*catalog.Constraint
	child, parent *catalog.Table
	// pairs are in the order of the keys of the parent's unique index.
	pairs []pair
}

// pair is a column of the child, and the parent's that it refers to.
type pair struct {
	child, parent int
	from, to      *types.Type
	nullsFirst    bool
}

// childSide is what a foreign key's actions need of the child.
type childSide struct {
	// index finds the children of a parent, if any can.
	index *index
	// onUpdate and onDelete compute the child's new values from the parent's new row.
	onUpdate, onDelete []assignment
}

func (b binder) foreignKeys(t *bound) (err error) {
	cat := b.env.Catalog
	t.parents, err = foreignKeysOf(cat, b.desc, 0)
	if err != nil {
		return err
	}
	t.childSides = make(map[catalog.OID]*childSide, len(t.parents))
	for _, fk := range t.parents {
		t.childSides[fk.ID], err = b.childSide(t, fk)
		if err != nil {
			return err
		}
	}
	for child := range catalog.Dependents[*catalog.Table](cat, b.desc.ID) {
		keys, err := foreignKeysOf(cat, child, b.desc.ID)
		if err != nil {
			return err
		}
		t.children = append(t.children, keys...)
	}
	slices.SortFunc(t.children, func(x, y *foreignKey) int { return cmp.Compare(x.ID, y.ID) })
	return nil
}

// foreignKeysOf returns a table's foreign keys: those to one parent, or with 0 all.
func foreignKeysOf(cat *catalog.Catalog, child *catalog.Table, parent catalog.OID) ([]*foreignKey, error) {
	var keys []*foreignKey
	for i := range child.Constraints {
		c := &child.Constraints[i]
		if c.Kind != catalog.ForeignKey || parent != 0 && c.Parent.Table != parent {
			continue
		}
		fk := &foreignKey{Constraint: c, child: child, parent: catalog.Get[*catalog.Table](cat, c.Parent.Table)}
		unique := catalog.Get[*catalog.Index](cat, c.Index)
		if fk.parent == nil || unique == nil {
			return nil, fmt.Errorf("foreign key %s has lost its parent", c.Name)
		}
		for _, k := range unique.Keys {
			column := c.Columns[slices.Index(c.Parent.Columns, k.Column)]
			fk.pairs = append(fk.pairs, pair{column, k.Column, child.Columns[column].Type.Type(), k.Type.Type(), k.NullsFirst})
		}
		keys = append(keys, fk)
	}
	return keys, nil
}

func (b binder) childSide(t *bound, fk *foreignKey) (side *childSide, err error) {
	side = new(childSide)
	if !slices.ContainsFunc(fk.pairs, func(p pair) bool { return !types.SameKeys(p.from, p.to) }) {
		for _, x := range t.allIndexes() {
			if x.Valid && x.predicate == nil && x.leadsWith(fk.Columns) {
				side.index = x
				break
			}
		}
	}
	side.onUpdate, err = b.action(fk, fk.Parent.OnUpdate, fk.Columns)
	if err != nil {
		return nil, err
	}
	columns := fk.Parent.SetColumns
	if len(columns) == 0 {
		columns = fk.Columns
	}
	if fk.Parent.OnDelete != catalog.Cascade {
		side.onDelete, err = b.action(fk, fk.Parent.OnDelete, columns)
	}
	return side, err
}

// action binds the assignments of an action that updates the child.
func (b binder) action(fk *foreignKey, action catalog.Action, columns []int) ([]assignment, error) {
	if action != catalog.Cascade && action != catalog.SetNull && action != catalog.SetDefault {
		return nil, nil
	}
	var set []assignment
	for _, position := range columns {
		c := &b.desc.Columns[position]
		source := &catalog.Expr{SQL: "NULL"}
		switch action {
		case catalog.Cascade:
			source.SQL = parse.QuoteIdent(fk.parent.Columns[fk.Parent.Columns[slices.Index(fk.Columns, position)]].Name)
		case catalog.SetDefault:
			source = cmp.Or(b.defaultOf(c), source)
		}
		expr, err := b.compile(b.env, fk.parent, source, c.Type)
		if err != nil {
			return nil, err
		}
		set = append(set, assignment{position, expr})
	}
	return set, nil
}

func (b binder) defaultOf(c *catalog.Column) *catalog.Expr {
	if c.Identity != "" {
		return &catalog.Expr{SQL: fmt.Sprintf("pg_catalog.nextval(%d::pg_catalog.regclass)", c.Sequence)}
	}
	source := c.Default
	for typ := c.Type; source == nil && typ.Domain != 0; {
		domain := catalog.Get[*catalog.Domain](b.env.Catalog, typ.Domain)
		source, typ = domain.Default, domain.Type
	}
	return source
}

// parentKey returns a parent row's key in its unique index.
func (fk *foreignKey) parentKey(row []types.Value) string {
	var key []byte
	for _, p := range fk.pairs {
		key = p.to.AppendKey(key, row[p.parent], p.nullsFirst)
	}
	return string(key)
}

// appendWanted appends the key of the parent that a child row needs. It returns
// false if no parent could match: the row has a NULL, or a value that the
// parent's type cannot hold.
func (fk *foreignKey) appendWanted(env *fn.Env, dst []byte, row []types.Value) ([]byte, bool, error) {
	for _, p := range fk.pairs {
		v, err := p.convert(env, row[p.child])
		if err != nil || v.IsNull() {
			return dst, false, err
		}
		dst = p.to.AppendKey(dst, v, p.nullsFirst)
	}
	return dst, true, nil
}

// convert returns the value of the parent's type that equals v, or NULL.
func (p pair) convert(env *fn.Env, v types.Value) (types.Value, error) {
	if v.IsNull() || types.SameKeys(p.from, p.to) {
		return v, nil
	}
	converted, implicit, err := cast(env, v, p.from, p.to)
	if err != nil || implicit {
		return converted, err
	}
	// The cast may have rounded, as from timestamp to date.
	back, _, err := cast(env, converted, p.to, p.from)
	if err != nil || p.from.Compare(back, v) != 0 {
		return types.Null, err
	}
	return converted, nil
}

func cast(env *fn.Env, v types.Value, from, to *types.Type) (_ types.Value, implicit bool, err error) {
	c := env.Registry.Cast(from, to)
	if c == nil {
		return types.Null, false, fmt.Errorf("a foreign key joins %s and %s, which have no cast", from, to)
	}
	if c.Convert != nil {
		v, err = c.Convert(env, v)
	}
	return v, c.Context == fn.Implicit, err
}

func countNulls(row []types.Value, columns []int) (n int) {
	for _, c := range columns {
		if row[c].IsNull() {
			n++
		}
	}
	return n
}
