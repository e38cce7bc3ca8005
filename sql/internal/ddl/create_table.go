package ddl

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// draft is a table being created. Its columns come first, because all else in
// the statement may refer to any of them; the rest waits in these lists.
type draft struct {
	*catalog.Table
	// columnSteps give columns their defaults, expressions and sequences.
	columnSteps []func() error
	checks      []*pg.Constraint
	keys        []*pg.Constraint
	// copySteps bring over the constraints, indexes and statistics of LIKE.
	copySteps   []func() error
	foreignKeys []*pg.Constraint
}

func (c *change) createTable(s *pg.CreateStmt) error {
	meta, err := c.newRelationMeta(s.Relation)
	if err != nil {
		return pgerr.Locate(err, s.Relation.Location)
	}
	taken := c.relationNameFree(meta.Schema, meta.Name)
	if taken != nil && s.IfNotExists {
		return c.skipIf(true, taken)
	}
	d := &draft{Table: &catalog.Table{Meta: meta, RowType: c.txn.NewOID()}}
	if err := each(s.TableElts, func(e *pg.Node) error { return c.addElement(d, e) }); err != nil {
		return err
	}
	keys, err := distinctKeys(d)
	if err != nil {
		return err
	}
	hasKey := len(keys) > 0 && keys[0].Contype == pg.ConstrType_CONSTR_PRIMARY
	if err := cmp.Or(taken, c.rowTypeNameFree(meta), checkColumnCount(d.Columns, hasKey),
		withinQuota(catalog.All[*catalog.Table](c.env.Catalog), rules.MaxTables, rules.Tables)); err != nil {
		return err
	}
	c.save(d.Table)
	return c.finishTable(d, keys)
}

// finishTable keeps PostgreSQL's order, which decides the generated names.
func (c *change) finishTable(d *draft, keys []*pg.Constraint) error {
	steps := append(d.columnSteps, func() error { return checkGeneratedInputs(d.Table) })
	for _, k := range d.checks {
		steps = append(steps, func() error {
			if d.Constraint(k.Conname) != nil {
				return pgerr.New(pgerrcode.DuplicateObject, `check constraint "%s" already exists`, k.Conname)
			}
			return c.addCheck(d.Table, k)
		})
	}
	for _, k := range keys {
		steps = append(steps, func() error { return c.addKey(d.Table, k) })
	}
	steps = append(steps, d.copySteps...)
	for _, k := range d.foreignKeys {
		steps = append(steps, func() error { return c.addForeignKey(d.Table, k) })
	}
	return each(steps, func(step func() error) error {
		defer c.save(d.Table)
		return step()
	})
}

func (c *change) addElement(d *draft, element *pg.Node) error {
	switch n := element.Node.(type) {
	case *pg.Node_ColumnDef:
		return c.defineColumn(d, n.ColumnDef)
	case *pg.Node_TableLikeClause:
		return c.like(d, n.TableLikeClause)
	}
	d.addConstraint(element.GetConstraint())
	return nil
}

func (d *draft) addConstraint(k *pg.Constraint) {
	k.SkipValidation = false // An empty table satisfies any constraint.
	switch k.Contype {
	case pg.ConstrType_CONSTR_CHECK:
		d.checks = append(d.checks, k)
	case pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE:
		d.keys = append(d.keys, k)
	case pg.ConstrType_CONSTR_FOREIGN:
		d.foreignKeys = append(d.foreignKeys, k)
	}
}

func (d *draft) addColumn(column catalog.Column) error {
	if catalog.FindColumn(d.Columns, column.Name) >= 0 {
		return repeatedColumn(column.Name)
	}
	if len(d.Columns) == rules.MaxColumnsEver {
		return rules.Columns.Err()
	}
	d.Columns = append(d.Columns, column)
	return notSystemColumn(column.Name)
}

func repeatedColumn(name string) error {
	return pgerr.New(pgerrcode.DuplicateColumn, `column "%s" specified more than once`, name)
}

func notSystemColumn(name string) error {
	switch name {
	case "tableoid", "xmin", "cmin", "xmax", "cmax", "ctid":
		return pgerr.New(pgerrcode.DuplicateColumn, `column name "%s" conflicts with a system column name`, name)
	}
	return nil
}

func checkColumnCount(columns []catalog.Column, hasPrimaryKey bool) error {
	live := 0
	for _, column := range columns {
		if !column.Dropped {
			live++
		}
	}
	switch {
	case live > rules.MaxColumns && hasPrimaryKey:
		return rules.IndexColumns.Err()
	case live > rules.MaxColumns || len(columns) > rules.MaxColumnsEver:
		return rules.Columns.Err()
	}
	return nil
}

// distinctKeys returns the primary key and then the unique constraints,
// without any that repeats an earlier one.
func distinctKeys(d *draft) (keys []*pg.Constraint, err error) {
	slices.SortStableFunc(d.keys, func(a, b *pg.Constraint) int { return cmp.Compare(a.Contype, b.Contype) })
	for n, k := range d.keys {
		if n > 0 && k.Contype == pg.ConstrType_CONSTR_PRIMARY {
			return nil, secondPrimaryKey(d.Table).At(k.Location)
		}
		i := slices.IndexFunc(keys, func(other *pg.Constraint) bool {
			return k.NullsNotDistinct == other.NullsNotDistinct &&
				slices.Equal(parse.Strings(k.Keys), parse.Strings(other.Keys)) &&
				slices.Equal(parse.Strings(k.Including), parse.Strings(other.Including))
		})
		if i < 0 {
			keys = append(keys, k)
		} else {
			keys[i].Conname = cmp.Or(keys[i].Conname, k.Conname)
		}
	}
	return keys, nil
}
