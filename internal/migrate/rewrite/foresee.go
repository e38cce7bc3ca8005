package rewrite

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// Foresee makes the definitions of a new database fit the statements that follow
// them. DSQL cannot alter a column's type, a primary key or a domain's check, so
// each is declared from the start as it will be needed. The files are in their order. The
// downs are those that undo them, and only follow the changes to routines.
func Foresee(files, downs [][]*Draft) {
	f := &foresight{
		tables: map[parse.Name]*table{}, enums: map[parse.Name]*Draft{}, views: map[parse.Name]*enumColumns{},
		narrowSequences: map[parse.Name]*Draft{}, serials: map[parse.Name]*column{},
	}
	for _, file := range files {
		f.path = defaultSearchPath
		for _, d := range withBlocksOpened(file) {
			if !d.Absorbed {
				f.read(d)
			}
		}
	}
	unsortedColumns := map[string]bool{}
	for _, c := range f.columns {
		c.settleType()
		unsortedColumns[c.name] = unsortedColumns[c.name] || isUnsorted(c.enum)
	}
	for _, key := range f.keys {
		fitKey(key)
	}
	for _, o := range f.enumOrders {
		o.keep()
	}
	drafts := slices.Concat(files...)
	opened := withBlocksOpened(drafts)
	for _, d := range opened {
		f.warnOfEnumOrder(d, unsortedColumns)
	}
	f.widenParameters(slices.Concat(opened, slices.Concat(downs...)))
	for _, d := range drafts {
		d.unfoldIfChanged()
	}
}

// foresight is what the statements so far have declared, under its present names.
type foresight struct {
	path   searchPath
	tables map[parse.Name]*table
	enums  map[parse.Name]*Draft
	views  map[parse.Name]*enumColumns
	// serials holds those columns by the names of their sequences.
	serials map[parse.Name]*column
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
	// keyName is that of the primary key's constraint, and drops holds each DROP CONSTRAINT since that was added, or rows were.
	keyName string
	drops   map[string]lateAction
	// hasRows is set once a statement has inserted any, and isReordered once a column has moved to the end.
	hasRows, isReordered bool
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

func (t *table) columnsNamed(list []*pg.Node) []*column {
	return lists.Map(parse.Strings(list), t.column)
}

func (f *foresight) table(name parse.Name) *table {
	t, _ := lookUp(f.tables, f.path, name)
	return t
}

func (f *foresight) read(d *Draft) {
	f.path = f.path.after(d)
	f.readWrites(d)
	f.readSequenceUses(d)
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
		if name := f.path.created(parse.DottedName(n.CreateEnumStmt.TypeName)); f.enums[name] == nil || !d.IsGuarded {
			f.enums[name] = d
		}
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
	case *pg.Node_AlterObjectSchemaStmt:
		f.setSchema(n.AlterObjectSchemaStmt)
	case *pg.Node_DropStmt:
		f.drop(n.DropStmt)
	}
	if len(f.enums) > 0 && d.Node != nil {
		o := f.enumsOf(d)
		f.enumOrders = append(f.enumOrders, o)
		if view := d.Node.GetViewStmt(); view != nil {
			f.views[f.path.created(parse.NameOf(view.View))] = o.shownBy(view)
		}
	}
}

func (f *foresight) createTable(d *Draft, create *pg.CreateStmt) {
	name := f.path.created(parse.NameOf(create.Relation))
	t := &table{create: d, keyName: parse.GeneratedName(name.Name, "", "pkey")}
	if f.tables[name] == nil || !create.IfNotExists {
		f.tables[name] = t
	}
	for _, definition := range d.columns() {
		c := f.addColumn(d, t, definition)
		if isSerial(definition) && f.tables[name] == t {
			f.addSerial(name, c)
		}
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
		t.key, t.hadKey, t.keyName, t.drops = columns, true, cmp.Or(c.Conname, t.keyName), map[string]lateAction{}
	case pg.ConstrType_CONSTR_IDENTITY:
		columns[0].isCounter, columns[0].identity = true, c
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
	name := parse.SequenceOf(value.GetFuncCall())
	if sequence, _ := lookUp(f.narrowSequences, f.path, name); sequence != nil {
		c.isCounter = true
	}
	if owner, _ := lookUp(f.serials, f.path, name); owner != nil {
		c.isCounter, owner.needsSequence = true, true
	}
	c.measure(value.GetAConst().GetFval().GetFval())
}

func (f *foresight) alterTable(d *Draft, t *table) {
	if t == nil {
		t = &table{} // of which only the new columns are known
	}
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
		case kind == pg.AlterTableType_AT_DropConstraint && t.hadKey && action.Behavior != pg.DropBehavior_DROP_CASCADE:
			t.drops[action.Name] = lateAction{action, d}
		case c == nil:
		case kind == pg.AlterTableType_AT_DropNotNull:
			c.needsSequence = true
		case kind == pg.AlterTableType_AT_DropColumn:
			f.forgetSerials(c)
			t.columns = slices.DeleteFunc(t.columns, func(other *column) bool { return other == c })
		case kind == pg.AlterTableType_AT_AddIdentity:
			c.isCounter, c.identity = true, action.Def.GetConstraint()
			if isNarrowInteger(c.definition) {
				d.Changes = append(d.Changes, exact()) // for a bound that it may get
			}
			t.declareNotNull(c)
		case kind == pg.AlterTableType_AT_ColumnDefault:
			c.needsSequence = true
			f.setDefault(c, action.Def)
		case kind == pg.AlterTableType_AT_AlterColumnType:
			f.alterType(d, t, c, action)
		}
	}
}

// declareNotNull prepares a column for an identity, for which no check can stand in for NOT NULL.
func (t *table) declareNotNull(c *column) {
	if c.by != t.create || t.hasRows || slices.Contains(t.key, c) || constraintOf(c.definition, pg.ConstrType_CONSTR_NOTNULL) != nil {
		return
	}
	c.by.note(c.definition, changed("The column is NOT NULL from the start, as its later identity needs.", ""))
	addNotNull(c.definition)
}

// keepKey leaves out the actions that drop a primary key and add it again, as Prisma does
// around a change of its type, and EF Core around a new name for its table.
func (t *table) keepKey(add lateAction) {
	name := add.Def.GetConstraint().Conname
	drop := cmp.Or(t.drops[t.keyName], t.drops[name])
	if drop.of == nil {
		return
	}
	drop.of.absorb(drop.AlterTableCmd)
	add.of.absorb(add.AlterTableCmd)
	table := add.of.Node.GetAlterTableStmt().Relation
	name = cmp.Or(name, parse.GeneratedName(table.Relname, "", "pkey"))
	if name != drop.Name {
		add.of.Following = append(add.of.Following, renameConstraint(table, drop.Name, name))
		t.keyName = name
	}
}

// alterType gives a column its later type from the start, if that holds the same
// values. Otherwise a new column will take its place.
func (f *foresight) alterType(d *Draft, t *table, c *column, action *pg.AlterTableCmd) {
	later := action.Def.GetColumnDef()
	if !c.canStartAs(later) || t.hasRows && c.rowsWouldDifferAs(later) {
		t.isReordered, c.needsSequence = true, true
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
	isLate := func(c *column) bool {
		return c == nil || c.by != t.create || c.name != c.definition.Colname || c.isRewritten
	}
	if c.Contype == pg.ConstrType_CONSTR_PRIMARY && t.key != nil && slices.Equal(columns, t.key) {
		t.keepKey(lateAction{action, d})
	}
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
