package table

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// DSQL gives all columns of a key one budget, and charges for each further
// column. A secondary index's key includes the primary key.
const keyColumnCost = 7

// index is a bound index.
type index struct {
	*catalog.Index
	table     *catalog.Table
	space     storage.Space
	keys      []keyColumn
	predicate Expr
	// computed says that it has an expression or a predicate.
	computed bool
	// covered lists, in order, the columns that an entry holds.
	covered []int
}

type keyColumn struct {
	column     int
	expr       Expr
	typ        *types.Type
	nullsFirst bool
}

func (b binder) index(desc *catalog.Index) (x *index, err error) {
	x = &index{Index: desc, table: b.desc, space: storage.Space(desc.ID), covered: Covered(b.desc, desc)}
	if desc.Predicate != nil {
		x.computed = true
		x.predicate, err = b.condition(desc.Predicate)
		if err != nil {
			return nil, err
		}
		x.predicate = inDefaultFormat(x.predicate)
	}
	for _, k := range desc.Keys {
		key := keyColumn{column: k.Column, typ: k.Type.Type(), nullsFirst: k.NullsFirst}
		if k.Expr != nil {
			x.computed = true
			key.expr, err = b.compile(b.env, b.desc, k.Expr, k.Type)
			if err != nil {
				return nil, err
			}
			key.expr = inDefaultFormat(key.expr)
		}
		x.keys = append(x.keys, key)
	}
	return x, nil
}

func (k *keyColumn) value(env *fn.Env, row []types.Value) (types.Value, error) {
	if k.expr != nil {
		return k.expr(env, row)
	}
	return row[k.column], nil
}

// key computes the Key and Exempt of a row's entry, and reports whether the row
// has one. The predicate comes first, as it may guard the key's expressions.
func (x *index) key(env *fn.Env, e *build.Entry, row []types.Value) (bool, error) {
	if x.predicate != nil {
		if v, err := x.predicate(env, row); err != nil || !v.IsTrue() {
			return false, err
		}
	}
	e.Key, e.Exempt = e.Key[:0], !x.Unique
	size := -keyColumnCost
	for i := range x.keys {
		k := &x.keys[i]
		v, err := k.value(env, row)
		if err != nil {
			return false, err
		}
		e.Key = k.typ.AppendKey(e.Key, v, k.nullsFirst)
		e.Exempt = e.Exempt || v.IsNull() && !x.NullsNotDistinct
		size += keyCost(k.typ.OID, v)
	}
	if !x.Primary {
		for _, c := range x.table.PrimaryKey {
			size += keyCost(x.table.Columns[c].Type.Base, row[c])
		}
	}
	if size > rules.MaxKeySize {
		return false, rules.KeySize.Err()
	}
	return true, nil
}

// keyCost counts a string's bytes, DSQL's size for a network address, and eight
// for any other value.
func keyCost(typ types.OID, v types.Value) int {
	switch {
	case v.IsNull():
		return keyColumnCost
	case typ != types.Inet.OID && typ != types.CIDR.OID:
	case v.Inet().Addr().Is4():
		return keyColumnCost + rules.IPv4Size
	default:
		return keyColumnCost + rules.IPv6Size
	}
	if bytes := v.Size() - types.Null.Size(); bytes > 0 {
		return keyColumnCost + bytes
	}
	return keyColumnCost + 8
}

// entry computes a row's whole entry. The slice cover is scratch, with room for
// the covered columns.
func (x *index) entry(env *fn.Env, e *build.Entry, row, cover []types.Value) (bool, error) {
	if has, err := x.key(env, e, row); !has {
		return false, err
	}
	cover = cover[:x.coverWidth()]
	clear(cover)
	for _, c := range x.covered {
		cover[c] = row[c]
	}
	e.Cover = types.AppendRow(e.Cover[:0], cover)
	return true, nil
}

func (x *index) coverWidth() int {
	if len(x.covered) == 0 {
		return 0
	}
	return x.covered[len(x.covered)-1] + 1
}

// holder returns the key of a row that has the given key in a unique index.
func (x *index) holder(from storage.Reader, key string) (rowKey string, found bool, err error) {
	if !x.Primary {
		return build.Holder(from, x.space, key)
	}
	_, found, err = from.Get(storage.Space(x.Table), key)
	return key, found, err
}

// leadsWith reports whether the index's first keys are these columns, in any order.
func (x *index) leadsWith(columns []int) bool {
	if len(columns) > len(x.keys) {
		return false
	}
	lead := x.keys[:len(columns)]
	for _, c := range columns {
		if !slices.ContainsFunc(lead, func(k keyColumn) bool { return k.expr == nil && k.column == c }) {
			return false
		}
	}
	return !slices.ContainsFunc(lead, func(k keyColumn) bool { return k.expr != nil || !slices.Contains(columns, k.column) })
}
