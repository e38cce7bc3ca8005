package rewrite

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// ArrangeDump moves into each CREATE TABLE what pg_dump adds to the table later:
// its defaults, identities, keys and foreign keys. It returns the statements in an
// order that then works.
func ArrangeDump(drafts []*Draft) []*Draft {
	a := &arrangement{
		tables: map[parse.Name]*Draft{}, sequences: map[parse.Name]*dumpedSequence{}, paths: map[*Draft]searchPath{},
		rows: map[*Draft][]*Draft{}, foreignKeys: map[*Draft][]lateAction{}, views: map[parse.Name]*Draft{},
	}
	absorbCleaning(drafts)
	path := defaultSearchPath
	for _, d := range drafts {
		path = path.after(d)
		a.paths[d] = path
		if !d.Absorbed {
			a.read(d)
		}
	}
	a.countSequenceUses(drafts)
	a.absorbPatternIndexes(drafts)
	for _, d := range drafts {
		a.declareSerials(d)
	}
	// A dump from before 2018 changes its search path as it goes, so nothing may move past that.
	hasOtherPath := func(d *Draft) bool {
		return !slices.Equal(a.paths[d], path) && !slices.Equal(a.paths[d], defaultSearchPath)
	}
	if slices.ContainsFunc(drafts, hasOtherPath) {
		return drafts
	}
	progress := map[*Draft]visit{}
	for _, d := range drafts {
		a.declareForeignKeys(d, progress)
	}
	return a.sort(drafts)
}

// absorbCleaning leaves out what pg_dump --clean writes to prepare its DROPs. A new
// database has nothing to drop.
func absorbCleaning(drafts []*Draft) {
	end := slices.IndexFunc(drafts, func(d *Draft) bool {
		return strings.HasPrefix(d.Source.Kind, "CREATE") && !d.Node.GetViewStmt().GetReplace()
	})
	hasDropBelow := false
	for _, d := range slices.Backward(drafts[:max(end, 0)]) {
		if hasDropBelow && (d.Source.Kind == "ALTER TABLE" || d.Source.Kind == "CREATE VIEW") {
			d.absorbWhole()
		}
		hasDropBelow = hasDropBelow || d.Node.GetDropStmt() != nil
	}
}

type arrangement struct {
	// tables holds the CREATE TABLE of each name, by which the other maps know a table.
	tables      map[parse.Name]*Draft
	views       map[parse.Name]*Draft
	functions   []*Draft
	sequences   map[parse.Name]*dumpedSequence
	paths       map[*Draft]searchPath
	rows        map[*Draft][]*Draft
	foreignKeys map[*Draft][]lateAction
}

// lateAction is an action of an ALTER TABLE.
type lateAction struct {
	*pg.AlterTableCmd
	of *Draft
}

type dumpedSequence struct {
	create *Draft
	// ownedBy is the statement that gives it to a column, and uses counts the definitions that name it.
	ownedBy *Draft
	uses    int
}

// table returns the CREATE TABLE of a name that a statement uses, or nil.
func (a *arrangement) table(d *Draft, name parse.Name) *Draft {
	create, _ := lookUp(a.tables, a.paths[d], name)
	return create
}

func (a *arrangement) read(d *Draft) {
	if d.WritesRows() && len(d.Source.Objects) > 0 {
		table := a.table(d, d.Source.Objects[0])
		a.rows[table] = append(a.rows[table], d)
	}
	switch n := d.Node.GetNode().(type) {
	case *pg.Node_CreateStmt:
		a.tables[a.paths[d].created(parse.NameOf(n.CreateStmt.Relation))] = d
	case *pg.Node_CreateFunctionStmt:
		a.functions = append(a.functions, d)
	case *pg.Node_ViewStmt:
		a.readView(d, n.ViewStmt)
	case *pg.Node_CreateSeqStmt:
		a.sequences[a.paths[d].created(parse.NameOf(n.CreateSeqStmt.Sequence))] = &dumpedSequence{create: d}
	case *pg.Node_AlterSeqStmt:
		sequence, _ := lookUp(a.sequences, a.paths[d], parse.NameOf(n.AlterSeqStmt.Sequence))
		if sequence != nil && len(n.AlterSeqStmt.Options) == 1 && n.AlterSeqStmt.Options[0].GetDefElem().Defname == "owned_by" {
			sequence.ownedBy = d
		}
	case *pg.Node_AlterTableStmt:
		if table := a.table(d, parse.NameOf(n.AlterTableStmt.Relation)); table != nil {
			for _, action := range d.actions() {
				a.moveInto(table, lateAction{action, d})
			}
		}
	}
}

// readView puts a view in the place of its dummy. pg_dump writes one where the query
// relies on a key, and the dummy's columns would keep their old types. A view that
// a function needs keeps its dummy, since it may call that function.
func (a *arrangement) readView(d *Draft, view *pg.ViewStmt) {
	name := a.paths[d].created(parse.NameOf(view.View))
	dummy := a.views[name]
	needsView := func(function *Draft) bool {
		return slices.ContainsFunc(needsOf(function), func(need parse.Reference) bool { return need.Name.Name == name.Name })
	}
	if dummy == nil {
		a.views[name] = d
	} else if view.Replace && !slices.ContainsFunc(a.functions, needsView) {
		dummy.Node, dummy.Changes = d.Node, append(dummy.Changes, exact())
		d.absorbWhole()
	}
}

// moveInto makes an action part of its table's definition, where it can be.
func (a *arrangement) moveInto(table *Draft, action lateAction) {
	c, column := action.Def.GetConstraint(), columnCalled(table, action.Name)
	isUndeclared := func(name string) bool { return columnCalled(table, name) == nil }
	switch kind := action.Subtype; {
	case slices.ContainsFunc(parse.Strings(slices.Concat(c.GetKeys(), c.GetIncluding(), c.GetFkAttrs())), isUndeclared):
		return
	case kind == pg.AlterTableType_AT_AddConstraint && c.Contype == pg.ConstrType_CONSTR_FOREIGN:
		if !c.SkipValidation {
			a.foreignKeys[table] = append(a.foreignKeys[table], action)
		}
		return
	case kind == pg.AlterTableType_AT_AddConstraint && isKey(c) && c.Indexname == "":
		table.declare(c)
	case column == nil:
		return
	case kind == pg.AlterTableType_AT_AddIdentity:
		column.Constraints = append(column.Constraints, action.Def)
	case kind == pg.AlterTableType_AT_ColumnDefault && parse.SequenceOf(action.Def.GetFuncCall()).Name != "" && constraintOf(column, pg.ConstrType_CONSTR_DEFAULT) == nil:
		column.Constraints = append(column.Constraints, constraintNode(&pg.Constraint{Contype: pg.ConstrType_CONSTR_DEFAULT, RawExpr: action.Def}))
	default:
		return
	}
	table.Changes = append(table.Changes, exact())
	action.of.absorb(action.AlterTableCmd)
}

// absorbPatternIndexes leaves out each index that serves LIKE beside a plain one, as
// Django's do. Text sorts by its bytes on DSQL, so the plain one does that too.
func (a *arrangement) absorbPatternIndexes(drafts []*Draft) {
	type indexed struct {
		table  *Draft
		column string
	}
	hasPlain, patterns := map[indexed]bool{}, map[*Draft]indexed{}
	for _, d := range drafts {
		for _, c := range d.constraints() {
			if isKey(c) && len(c.Keys) == 1 {
				hasPlain[indexed{d, parse.LastName(c.Keys)}] = true
			}
		}
		index := d.Node.GetIndexStmt()
		if len(index.GetIndexParams()) != 1 || index.AccessMethod != "btree" || index.WhereClause != nil {
			continue
		}
		key := index.IndexParams[0].GetIndexElem()
		switch on := (indexed{a.table(d, parse.NameOf(index.Relation)), key.Name}); {
		case key.Name == "":
		case key.Opclass == nil:
			hasPlain[on] = true
		case strings.HasSuffix(parse.LastName(key.Opclass), "_pattern_ops") && !index.Unique && index.IndexIncludingParams == nil:
			patterns[d] = on
		}
	}
	for d, on := range patterns {
		if hasPlain[on] {
			d.Absorbed = true
			d.Changes = append(d.Changes, changed("The index is left out.", "The column's other index serves LIKE too."))
		}
	}
}

func columnCalled(table *Draft, name string) *pg.ColumnDef {
	columns := table.columns()
	if i := slices.IndexFunc(columns, func(c *pg.ColumnDef) bool { return c.Colname == name }); i >= 0 {
		return columns[i]
	}
	return nil
}

func (a *arrangement) countSequenceUses(drafts []*Draft) {
	for _, d := range drafts {
		if d.Absorbed || !d.Source.Defines() {
			continue
		}
		for _, call := range parse.Find[*pg.FuncCall](d.Node) {
			if sequence, _ := lookUp(a.sequences, a.paths[d], parse.SequenceOf(call)); sequence != nil {
				sequence.uses++
			}
		}
	}
}

// declareSerials makes an identity of each column that has a sequence to itself,
// which is how pg_dump writes a serial.
func (a *arrangement) declareSerials(table *Draft) {
	for _, column := range table.columns() {
		value := constraintOf(column, pg.ConstrType_CONSTR_DEFAULT)
		sequence, name := lookUp(a.sequences, a.paths[table], parse.SequenceOf(value.GetRawExpr().GetFuncCall()))
		isInteger := isNarrowInteger(column) || typeOf(column) == "int8"
		if sequence == nil || sequence.ownedBy == nil || sequence.uses > 1 || !isInteger || constraintOf(column, pg.ConstrType_CONSTR_NOTNULL) == nil {
			continue
		}
		table.widen(column, serialChange(column))
		identity, options := newIdentity(), sequence.create.Node.GetCreateSeqStmt().Options
		identity.Options = identityOptions(name, withCycleBound(options, typeOfSequence(options)))
		column.Constraints = append(withoutConstraints(column.Constraints, pg.ConstrType_CONSTR_DEFAULT), constraintNode(identity))
		sequence.create.absorbWhole()
		sequence.ownedBy.absorbWhole()
	}
}

// identityOptions returns a sequence's name, and those of its options that are not the default.
func identityOptions(name parse.Name, options []*pg.Node) []*pg.Node {
	options = slices.DeleteFunc(withoutOption(options, "as"), func(option *pg.Node) bool {
		def := option.GetDefElem()
		return def.Arg == nil || def.Defname == "increment" && def.Arg.GetInteger().GetIval() == 1
	})
	path := pg.MakeListNode([]*pg.Node{pg.MakeStrNode(name.Schema), pg.MakeStrNode(name.Name)})
	return slices.Insert(options, 0, pg.MakeSimpleDefElemNode("sequence_name", path, -1))
}

// visit is how far a depth-first search has got with a statement.
type visit int

const (
	unseen visit = iota
	open
	closed
)

// declareForeignKeys moves a table's foreign keys into it, after those of its
// parents. One that closes a cycle stays behind the rows, as does one whose parent
// has no more than a unique index for it.
func (a *arrangement) declareForeignKeys(table *Draft, progress map[*Draft]visit) {
	if progress[table] != unseen {
		return
	}
	progress[table] = open
	for _, action := range a.foreignKeys[table] {
		c := action.Def.GetConstraint()
		parent := a.table(action.of, parse.NameOf(c.Pktable))
		if parent == nil || !hasKeyOn(parent, c.PkAttrs) || parent.Node.GetCreateStmt().Partspec != nil {
			continue
		}
		a.declareForeignKeys(parent, progress)
		if progress[parent] == closed || parent == table && !slices.ContainsFunc(a.rows[table], holdsRows) {
			table.declare(c)
			action.of.absorb(action.AlterTableCmd)
		}
	}
	progress[table] = closed
}

func holdsRows(d *Draft) bool { return !d.Source.CopyIn || d.Source.Data != "" }

func hasKeyOn(table *Draft, columns []*pg.Node) bool {
	wanted := slices.Sorted(slices.Values(parse.Strings(columns)))
	return slices.ContainsFunc(table.constraints(), func(c *pg.Constraint) bool {
		return isKey(c) && slices.Equal(slices.Sorted(slices.Values(parse.Strings(c.Keys))), wanted)
	})
}
