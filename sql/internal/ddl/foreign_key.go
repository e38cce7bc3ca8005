package ddl

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

const inForeignKey = "referenced in foreign key constraint"

func (c *change) addForeignKey(t *catalog.Table, k *pg.Constraint) error {
	parent, err := c.parentTable(k.Pktable)
	if err != nil {
		return err
	}
	fk := catalog.Constraint{Name: k.Conname, Kind: catalog.ForeignKey, NotValid: k.SkipValidation, Parent: &catalog.Reference{
		Table: parent.ID, MatchFull: k.FkMatchtype == "f",
		OnUpdate: catalog.Action(k.FkUpdAction), OnDelete: catalog.Action(k.FkDelAction),
		Deferrable: k.Deferrable, InitiallyDeferred: k.Initdeferred,
	}}
	if fk.Name == "" {
		fk.Name = c.generateName(&t.Meta, parse.Strings(k.FkAttrs), "fkey", constraints)
	}
	for _, name := range parse.Strings(slices.Concat(k.FkAttrs, k.PkAttrs, k.FkDelSetCols)) {
		if notSystemColumn(name) != nil {
			return pgerr.New(pgerrcode.FeatureNotSupported, "system columns cannot be used in foreign keys")
		}
	}
	fk.Columns, err = positions(t, k.FkAttrs, inForeignKey)
	if err != nil {
		return err
	}
	fk.Parent.SetColumns, err = positions(t, k.FkDelSetCols, inForeignKey)
	if err != nil {
		return err
	}
	fk.Index, fk.Parent.Columns, err = c.referencedKey(parent, k.PkAttrs)
	if err != nil {
		return err
	}
	if err := cmp.Or(c.mayReference(parent, fk.Parent.Columns), checkActions(t, fk), c.checkPairs(t, parent, fk)); err != nil {
		return err
	}
	return c.addConstraint(t, fk)
}

func (c *change) parentTable(rv *pg.RangeVar) (*catalog.Table, error) {
	o, err := c.anyRelation(rv)
	if err != nil {
		return nil, err
	}
	if parent, ok := o.(*catalog.Table); ok {
		return parent, nil
	}
	return nil, pgerr.New(pgerrcode.WrongObjectType, `referenced relation "%s" is not a table`, o.Header().Name)
}

// referencedKey returns the parent's valid unique index on the named columns,
// or its primary key if none are named.
func (c *change) referencedKey(parent *catalog.Table, names []*pg.Node) (index catalog.OID, columns []int, err error) {
	columns, err = positions(parent, names, inForeignKey)
	if err != nil {
		return 0, nil, err
	}
	if len(names) == 0 {
		columns = parent.PrimaryKey
		if columns == nil {
			return 0, nil, pgerr.New(pgerrcode.UndefinedObject, `there is no primary key for referenced table "%s"`, parent.Name)
		}
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(columns)))
	if len(sorted) < len(columns) {
		return 0, nil, pgerr.New(pgerrcode.InvalidForeignKey, "foreign key referenced-columns list must not contain duplicates")
	}
	for _, x := range c.env.Catalog.Indexes(parent.ID) {
		if x.Unique && x.Valid && x.Predicate == nil && slices.Equal(slices.Sorted(slices.Values(keyColumns(x))), sorted) {
			return x.ID, columns, nil
		}
	}
	return 0, nil, pgerr.New(pgerrcode.InvalidForeignKey, `there is no unique constraint matching given keys for referenced table "%s"`, parent.Name)
}

func checkActions(t *catalog.Table, fk catalog.Constraint) error {
	for _, position := range fk.Parent.SetColumns {
		if !slices.Contains(fk.Columns, position) {
			return pgerr.New(pgerrcode.InvalidColumnReference,
				`column "%s" referenced in ON DELETE SET action must be part of foreign key`, t.Columns[position].Name)
		}
	}
	if !slices.ContainsFunc(fk.Columns, func(position int) bool { return t.Columns[position].Generated != nil }) {
		return nil
	}
	const message = "invalid %s action for foreign key constraint containing generated column"
	if fk.Parent.OnUpdate.WritesRows() {
		return pgerr.New(pgerrcode.SyntaxError, message, "ON UPDATE")
	}
	if a := fk.Parent.OnDelete; a == catalog.SetNull || a == catalog.SetDefault {
		return pgerr.New(pgerrcode.SyntaxError, message, "ON DELETE")
	}
	return nil
}

func (c *change) checkPairs(t, parent *catalog.Table, fk catalog.Constraint) error {
	if len(fk.Columns) != len(fk.Parent.Columns) {
		return pgerr.New(pgerrcode.InvalidForeignKey, "number of referencing and referenced columns for foreign key disagree")
	}
	for i, position := range fk.Columns {
		own, other := t.Columns[position], parent.Columns[fk.Parent.Columns[i]]
		if !c.canReference(own.Type.Type(), other.Type.Type()) {
			return pgerr.New(pgerrcode.DatatypeMismatch, `foreign key constraint "%s" cannot be implemented`, fk.Name).
				WithDetail(`Key columns "%s" and "%s" are of incompatible types: %s and %s.`, own.Name, other.Name,
					resolve.TypeName(c.env, own.Type.Unmodified()), resolve.TypeName(c.env, other.Type.Unmodified()))
		}
	}
	return nil
}

// families are the types that one of PostgreSQL's B-trees compares with each other.
var families = [][]*types.Type{
	{types.Int2, types.Int4, types.Int8},
	{types.Float4, types.Float8},
	{types.Inet, types.CIDR},
	{types.Date, types.Timestamp, types.TimestampTZ},
}

func (c *change) canReference(child, parent *types.Type) bool {
	cast := c.env.Registry.Cast(child, parent)
	return child == parent || cast != nil && cast.Context == fn.Implicit ||
		slices.ContainsFunc(families, func(f []*types.Type) bool { return slices.Contains(f, child) && slices.Contains(f, parent) })
}
