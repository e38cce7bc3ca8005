package rewrite

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// Foresee makes the definitions of a new database fit the statements that follow
// them. DSQL cannot alter a column's type, a primary key or a domain's check, so
// each is declared from the start as it will be needed. The files are in their order. The
// downs are those that undo them, and only follow the changes to routines.
func Foresee(files, downs [][]*Draft) {
	f := &foresight{tables: map[parse.Name]*table{}, enums: map[parse.Name]*Draft{}, narrowSequences: map[parse.Name]*Draft{}}
	for _, file := range files {
		f.path = defaultSearchPath
		for _, d := range file {
			if !d.Absorbed {
				f.read(d)
			}
		}
	}
	for _, c := range f.columns {
		c.settleType()
	}
	for _, key := range f.keys {
		fitKey(key)
	}
	for _, o := range f.enumOrders {
		o.keep()
	}
	for _, d := range slices.Concat(files...) {
		f.warnOfEnumOrder(d)
	}
	f.widenParameters(slices.Concat(slices.Concat(files, downs)...))
}

// foresight is what the statements so far have declared, under its present names.
type foresight struct {
	path   searchPath
	tables map[parse.Name]*table
	enums  map[parse.Name]*Draft
	// narrowSequences are those of a type less than bigint.
	narrowSequences map[parse.Name]*Draft
	// columns holds all that there have ever been.
	columns []*column
	// keys holds the columns of every index and unique constraint.
	keys       [][]*column
	enumOrders []enumOrder
}

type table struct {
	create  *Draft
	columns []*column
	// key is the primary key, and hadKey stays set when that is dropped.
	key    []*column
	hadKey bool
}

// column returns the one of a name, or nil. The table may be nil too.
func (t *table) column(name string) *column {
	if t == nil {
		return nil
	}
	if i := slices.IndexFunc(t.columns, func(c *column) bool { return c.name == name }); i >= 0 {
		return t.columns[i]
	}
	return nil
}

func (t *table) columnsNamed(list []*pg.Node) (columns []*column) {
	for _, name := range parse.Strings(list) {
		columns = append(columns, t.column(name))
	}
	return columns
}

func (f *foresight) table(name parse.Name) *table {
	t, _ := lookUp(f.tables, f.path, name)
	return t
}

func (f *foresight) read(d *Draft) {
	f.path = f.path.after(d)
	if d.WritesRows() && len(d.Source.Objects) > 0 {
		f.table(d.Source.Objects[0]).measureRows(d)
	}
	switch n := d.Node.GetNode().(type) {
	case *pg.Node_CreateStmt:
		f.createTable(d, n.CreateStmt)
	case *pg.Node_AlterTableStmt:
		f.alterTable(d, f.table(parse.NameOf(n.AlterTableStmt.Relation)))
	case *pg.Node_CreateSeqStmt:
		if isNarrowSequence(n.CreateSeqStmt) {
			f.narrowSequences[f.path.created(parse.NameOf(n.CreateSeqStmt.Sequence))] = d
		}
	case *pg.Node_CreateEnumStmt:
		f.enums[f.path.created(parse.DottedName(n.CreateEnumStmt.TypeName))] = d
	case *pg.Node_AlterEnumStmt:
		f.addLabel(d, n.AlterEnumStmt)
	case *pg.Node_IndexStmt:
		var key []*column
		for _, part := range n.IndexStmt.IndexParams {
			key = append(key, f.table(parse.NameOf(n.IndexStmt.Relation)).column(part.GetIndexElem().Name))
		}
		f.keys = append(f.keys, key)
	case *pg.Node_DoStmt:
		d.scaleNumericsInBlock()
	case *pg.Node_RenameStmt:
		f.rename(n.RenameStmt)
	case *pg.Node_DropStmt:
		if n.DropStmt.RemoveType == pg.ObjectType_OBJECT_TABLE {
			for _, object := range n.DropStmt.Objects {
				_, name := lookUp(f.tables, f.path, parse.DottedName(object.GetList().GetItems()))
				delete(f.tables, name)
			}
		}
	}
	if len(f.enums) > 0 && d.Node != nil {
		f.enumOrders = append(f.enumOrders, f.enumsOf(d))
	}
}

func (f *foresight) createTable(d *Draft, create *pg.CreateStmt) {
	name := f.path.created(parse.NameOf(create.Relation))
	t := &table{create: d}
	if f.tables[name] == nil || !create.IfNotExists {
		f.tables[name] = t
	}
	for _, definition := range d.columns() {
		f.addColumn(d, t, definition)
	}
	// Keys come first, since a foreign key may refer to its own table's.
	for _, wantsKeys := range []bool{true, false} {
		for _, element := range create.TableElts {
			if c := element.GetConstraint(); c != nil && isKey(c) == wantsKeys {
				f.constrain(t, c, t.columnsNamed(slices.Concat(c.Keys, c.FkAttrs)))
			}
			for _, node := range element.GetColumnDef().GetConstraints() {
				if c := node.GetConstraint(); isKey(c) == wantsKeys {
					f.constrain(t, c, []*column{t.column(element.GetColumnDef().Colname)})
				}
			}
		}
	}
}

func (f *foresight) addColumn(d *Draft, t *table, definition *pg.ColumnDef) *column {
	c := &column{name: definition.Colname, definition: definition, by: d, enum: f.enum(definition.TypeName)}
	t.columns, f.columns = append(t.columns, c), append(f.columns, c)
	return c
}

// constrain takes a constraint on some columns, of which those that are unknown are nil.
func (f *foresight) constrain(t *table, c *pg.Constraint, columns []*column) {
	if slices.Contains(columns, nil) {
		return
	}
	if isKey(c) {
		f.keys = append(f.keys, columns)
	}
	switch c.Contype {
	case pg.ConstrType_CONSTR_PRIMARY:
		t.key, t.hadKey = columns, true
	case pg.ConstrType_CONSTR_IDENTITY:
		columns[0].isCounter = true
	case pg.ConstrType_CONSTR_DEFAULT:
		f.setDefault(columns[0], c.RawExpr)
	case pg.ConstrType_CONSTR_FOREIGN:
		parent := f.table(parse.NameOf(c.Pktable))
		referred := parent.columnsNamed(c.PkAttrs)
		if parent != nil && referred == nil {
			referred = parent.key
		}
		for i, child := range columns[:min(len(columns), len(referred))] {
			if referred[i] != nil {
				child.parents = append(child.parents, referred[i])
			}
		}
	}
}

func (f *foresight) setDefault(c *column, value *pg.Node) {
	if sequence, _ := lookUp(f.narrowSequences, f.path, sequenceOf(value)); sequence != nil {
		c.isCounter = true
	}
	c.measure(value.GetAConst().GetFval().GetFval())
}

func (f *foresight) alterTable(d *Draft, t *table) {
	if t == nil {
		t = &table{} // of which only the new columns are known
	}
	t.keepKey(d)
	for _, action := range d.actions() {
		c := t.column(action.Name)
		switch kind := action.Subtype; {
		case kind == pg.AlterTableType_AT_AddColumn && t.column(ColumnOf(action)) == nil:
			added := f.addColumn(d, t, action.Def.GetColumnDef())
			for _, node := range added.definition.Constraints {
				f.constrain(t, node.GetConstraint(), []*column{added})
			}
		case kind == pg.AlterTableType_AT_AddConstraint:
			f.addConstraint(d, t, action)
		case c == nil:
		case kind == pg.AlterTableType_AT_DropColumn:
			t.columns = slices.DeleteFunc(t.columns, func(other *column) bool { return other == c })
		case kind == pg.AlterTableType_AT_AddIdentity:
			c.isCounter = true
		case kind == pg.AlterTableType_AT_ColumnDefault:
			f.setDefault(c, action.Def)
		case kind == pg.AlterTableType_AT_AlterColumnType:
			f.alterType(d, c, action)
		}
	}
}

// keepKey leaves out the two actions of a statement that drops a primary key and adds
// it again, as Prisma does around a change of its type.
func (t *table) keepKey(d *Draft) {
	actions := d.actions()
	if slices.ContainsFunc(actions, func(a *pg.AlterTableCmd) bool { return a.Subtype == pg.AlterTableType_AT_DropColumn }) {
		return
	}
	for _, add := range actions {
		c := add.Def.GetConstraint()
		drop := slices.IndexFunc(actions, func(a *pg.AlterTableCmd) bool {
			return a.Subtype == pg.AlterTableType_AT_DropConstraint && a.Name == c.GetConname()
		})
		if c.GetContype() == pg.ConstrType_CONSTR_PRIMARY && drop >= 0 && t.key != nil && slices.Equal(t.columnsNamed(c.Keys), t.key) {
			d.absorb(actions[drop])
			d.absorb(add)
		}
	}
}

// alterType gives a column its later type from the start, if that holds the same
// values. Otherwise a new column will take its place.
func (f *foresight) alterType(d *Draft, c *column, action *pg.AlterTableCmd) {
	later := action.Def.GetColumnDef()
	if !c.canStartAs(later) {
		// What refers to the column now refers to its successor, so the old one moves.
		old := *c
		f.columns = append(f.columns, &old)
		later.Colname = c.name
		*c = column{name: c.name, definition: later, by: d, parents: c.parents, enum: f.enum(later.TypeName)}
		return
	}
	if !isSerial(c.definition) {
		c.by.note(c.definition, changed("The column has from the start the type that a later ALTER TABLE gives it.", "DSQL cannot alter a type."))
		c.definition.TypeName = later.TypeName
	}
	d.absorb(action)
}

// addConstraint moves a table's first primary key into its CREATE TABLE.
func (f *foresight) addConstraint(d *Draft, t *table, action *pg.AlterTableCmd) {
	c := action.Def.GetConstraint()
	columns := t.columnsNamed(slices.Concat(c.Keys, c.FkAttrs))
	isLate := func(c *column) bool { return c == nil || c.by != t.create || c.name != c.definition.Colname }
	if c.Contype == pg.ConstrType_CONSTR_PRIMARY && !t.hadKey && columns != nil && !slices.ContainsFunc(columns, isLate) {
		if t.create.Source.File != d.Source.File {
			t.create.Changes = append(t.create.Changes,
				changed("The table has from the start the primary key that a later migration adds.", "DSQL cannot add one."))
		}
		t.create.declare(c)
		d.absorb(action)
	}
	f.constrain(t, c, columns)
}

// addLabel moves a new label of an enum into its CREATE TYPE.
func (f *foresight) addLabel(d *Draft, alter *pg.AlterEnumStmt) {
	create, _ := lookUp(f.enums, f.path, parse.DottedName(alter.TypeName))
	if create == nil || alter.OldVal != "" {
		return
	}
	enum := create.Node.GetCreateEnumStmt()
	labels := parse.Strings(enum.Vals)
	place := slices.Index(labels, alter.NewValNeighbor)
	if alter.NewValNeighbor == "" || place < 0 {
		place = len(labels)
	} else if alter.NewValIsAfter {
		place++
	}
	if !slices.Contains(labels, alter.NewVal) {
		enum.Vals = slices.Insert(enum.Vals, place, pg.MakeStrNode(alter.NewVal))
	}
	d.Absorbed = true
	d.Changes = append(d.Changes, changed("The label "+parse.QuoteLiteral(alter.NewVal)+" is in the domain from the start.", "DSQL cannot alter a domain's check."))
}

func (f *foresight) rename(rename *pg.RenameStmt) {
	switch rename.RenameType {
	case pg.ObjectType_OBJECT_TABLE:
		renameIn(f.tables, f.path, parse.NameOf(rename.Relation), rename.Newname)
	case pg.ObjectType_OBJECT_TYPE:
		renameIn(f.enums, f.path, parse.DottedName(rename.Object.GetList().GetItems()), rename.Newname)
	case pg.ObjectType_OBJECT_COLUMN:
		if c := f.table(parse.NameOf(rename.Relation)).column(rename.Subname); c != nil {
			c.name = rename.Newname
		}
	}
}

func renameIn[T any](objects map[parse.Name]*T, path searchPath, name parse.Name, newName string) {
	if object, old := lookUp(objects, path, name); object != nil {
		delete(objects, old)
		objects[parse.Name{Schema: old.Schema, Name: newName}] = object
	}
}
