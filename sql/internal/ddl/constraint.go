package ddl

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The functions that add a constraint change t, which their caller then saves.

func (c *change) addCheck(t *catalog.Table, k *pg.Constraint) error {
	stored, _, err := bind.PinExpression(c.env, k.RawExpr, bind.Place{Clause: bind.Check, Table: t})
	if err != nil {
		return err
	}
	check := catalog.Constraint{Name: k.Conname, Kind: catalog.Check, Columns: positionsRead(t, stored), Check: stored}
	check.NotValid, check.NoInherit = k.SkipValidation, k.IsNoInherit
	switch {
	case check.Name != "":
	case len(check.Columns) == 1:
		check.Name = c.generateName(&t.Meta, t.ColumnNames(check.Columns), "check", constraints)
	default:
		check.Name = c.generateName(&t.Meta, nil, "check", constraints)
	}
	return c.addConstraint(t, check)
}

func (c *change) addConstraint(t *catalog.Table, k catalog.Constraint) error {
	if err := constraintNameFree(t, k.Name); err != nil {
		return err
	}
	k.ID = c.txn.NewOID()
	t.Constraints = append(t.Constraints, k)
	return nil
}

func secondPrimaryKey(t *catalog.Table) *pgerr.Error {
	return pgerr.New(pgerrcode.InvalidTableDefinition, `multiple primary keys for table "%s" are not allowed`, t.Name)
}

// addKey gives a new table a primary key or a unique constraint, with its index.
func (c *change) addKey(t *catalog.Table, k *pg.Constraint) error { return c.addCommentedKey(t, k, "") }

// addCommentedKey is addKey with a comment for the key's index.
func (c *change) addCommentedKey(t *catalog.Table, k *pg.Constraint, comment string) error {
	if k.Indexname != "" {
		return pgerr.New(pgerrcode.FeatureNotSupported, "cannot use an existing index in CREATE TABLE").At(k.Location)
	}
	x, columns, err := keyIndex(t, k)
	if err != nil {
		return pgerr.Locate(err, k.Location)
	}
	x.Comment = comment
	kind, label, words := catalog.Unique, "key", parse.KeyNames(slices.Concat(k.Keys, k.Including))
	if x.Primary {
		if t.PrimaryKey != nil {
			return secondPrimaryKey(t)
		}
		// The table is its primary key's index, which so includes every column.
		kind, label, words, x.Include, t.PrimaryKey = catalog.PrimaryKey, "pkey", nil, nil, columns
		for _, position := range columns {
			t.Columns[position].NotNull = true
		}
	}
	x.Name = k.Conname
	if x.Name == "" {
		x.Name = c.generateName(&t.Meta, words, label, relations, constraints)
	}
	if err := c.addIndex(t, x); err != nil {
		return err
	}
	return c.addConstraint(t, catalog.Constraint{Name: x.Name, Kind: kind, Columns: columns, Index: x.ID})
}

// keyIndex returns the unnamed index for a key constraint, and the key's columns.
func keyIndex(t *catalog.Table, k *pg.Constraint) (x *catalog.Index, columns []int, err error) {
	x = &catalog.Index{Primary: k.Contype == pg.ConstrType_CONSTR_PRIMARY, Unique: true, NullsNotDistinct: k.NullsNotDistinct, Valid: true}
	columns, err = positions(t, k.Keys, "named in key")
	if err != nil {
		return nil, nil, err
	}
	for i, position := range columns {
		if slices.Contains(columns[:i], position) {
			kind := map[bool]string{true: "primary key", false: "unique"}[x.Primary]
			return nil, nil, pgerr.New(pgerrcode.DuplicateColumn, `column "%s" appears twice in %s constraint`, t.Columns[position].Name, kind)
		}
		x.Keys = append(x.Keys, columnKey(t, position))
	}
	x.Include, err = positions(t, k.Including, "named in key")
	return x, columns, err
}

func indexElements(names []*pg.Node) (elements []*pg.Node) {
	for _, name := range parse.Strings(names) {
		element := &pg.IndexElem{Name: name, Ordering: pg.SortByDir_SORTBY_DEFAULT, NullsOrdering: pg.SortByNulls_SORTBY_NULLS_DEFAULT}
		elements = append(elements, &pg.Node{Node: &pg.Node_IndexElem{IndexElem: element}})
	}
	return elements
}

// positions finds columns by name; where says, for an error, what listed them.
func positions(t *catalog.Table, names []*pg.Node, where string) (found []int, err error) {
	for _, name := range parse.Strings(names) {
		i := catalog.FindColumn(t.Columns, name)
		if i < 0 {
			return nil, pgerr.New(pgerrcode.UndefinedColumn, `column "%s" %s does not exist`, name, where)
		}
		found = append(found, i)
	}
	return found, nil
}

// adoptIndex is ADD UNIQUE USING INDEX.
func (c *change) adoptIndex(t *catalog.Table, k *pg.Constraint) error {
	found := c.env.Catalog.Relation(t.Schema, k.Indexname)
	if found == nil {
		return pgerr.New(pgerrcode.UndefinedObject, `index "%s" does not exist`, k.Indexname).At(k.Location)
	}
	x, ok := found.(*catalog.Index)
	if !ok {
		return wantKind(found, pg.ObjectType_OBJECT_INDEX)
	}
	if err := adoptable(t, x); err != nil {
		return pgerr.Locate(err, k.Location)
	}
	name := cmp.Or(k.Conname, x.Name)
	if name != x.Name {
		c.notice(`ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index "%s" to "%s"`, x.Name, name)
		if err := c.relationNameFree(t.Schema, name); err != nil {
			return err
		}
		c.edit(x, func(m *catalog.Meta) { m.Name = name })
	}
	return c.addConstraint(t, catalog.Constraint{Name: name, Kind: catalog.Unique, Columns: keyColumns(x), Index: x.ID})
}

func adoptable(t *catalog.Table, x *catalog.Index) error {
	unfit := func(format string, args ...any) error {
		return pgerr.New(pgerrcode.WrongObjectType, format, args...).WithDetail("Cannot create a primary key or unique constraint using such an index.")
	}
	switch nullsFirst := slices.IndexFunc(x.Keys, func(k catalog.IndexKey) bool { return k.NullsFirst }); {
	case t.KeyConstraint(x.ID) != nil:
		return pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, `index "%s" is already associated with a constraint`, x.Name)
	case x.Table != t.ID:
		return pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, `index "%s" does not belong to table "%s"`, x.Name, t.Name)
	case !x.Valid:
		return rules.IndexNotValid.Err(x.Name)
	case !x.Unique:
		return unfit(`"%s" is not a unique index`, x.Name)
	case keyColumns(x) == nil:
		return unfit(`index "%s" contains expressions`, x.Name)
	case x.Predicate != nil:
		return unfit(`"%s" is a partial index`, x.Name)
	case nullsFirst >= 0:
		return unfit(`index "%s" column number %d does not have default sorting behavior`, x.Name, nullsFirst+1)
	}
	return nil
}

// keyColumns returns the columns of an index's keys, or nil if one is an expression.
func keyColumns(x *catalog.Index) (columns []int) {
	for _, key := range x.Keys {
		if key.Expr != nil {
			return nil
		}
		columns = append(columns, key.Column)
	}
	return columns
}
