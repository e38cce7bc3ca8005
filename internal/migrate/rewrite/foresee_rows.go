package rewrite

// The rows that a script writes limit what can be declared from the start, and must
// still reach their columns when one of those has moved.

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

const reorderedNote = "A column whose type has changed is now the table's last."

func (f *foresight) readWrites(d *Draft) {
	if d.WritesRows() && len(d.Source.Objects) > 0 {
		if t := f.table(d.Source.Objects[0]); t != nil {
			t.hasRows = true
			clear(t.drops)
			t.measureRows(d)
			t.nameColumns(d)
		}
	}
	if d.Node == nil {
		return
	}
	for _, write := range parse.Writes(d.Node) {
		t := f.table(parse.NameOf(parse.WrittenTable(write)))
		if t == nil {
			continue
		}
		t.hasRows = t.hasRows || write.GetInsertStmt() != nil
		for _, c := range t.columns {
			isSet := slices.ContainsFunc(write.GetUpdateStmt().GetTargetList(), func(n *pg.Node) bool { return n.GetResTarget().Name == c.name })
			c.isRewritten = c.isRewritten || t.hasRows && (isSet || write.GetDeleteStmt() != nil)
		}
	}
	f.warnOfStar(d)
}

// nameColumns gives an INSERT the list of columns that it has left out, if their order has changed.
func (t *table) nameColumns(d *Draft) {
	if !t.isReordered {
		return
	}
	tree, _ := parse.Tree(d.Source.Text) // the server reports syntax errors
	if tree.GetCopyStmt() != nil && tree.GetCopyStmt().Attlist == nil {
		d.Changes = append(d.Changes, Rewrite{Fidelity: Manual, Summary: "COPY relies on the order of the columns.", Note: "Name them. " + reorderedNote})
	}
	insert := tree.GetInsertStmt()
	if insert.GetSelectStmt() == nil || insert.Cols != nil {
		return
	}
	query := parse.FirstSelect(insert.SelectStmt.GetSelectStmt())
	given := query.TargetList
	if query.ValuesLists != nil {
		given = query.ValuesLists[0].GetList().Items
	}
	count := len(given)
	if slices.ContainsFunc(given, isStar) {
		count = len(t.columns)
	}
	for _, c := range t.columns[:min(count, len(t.columns))] {
		insert.Cols = append(insert.Cols, pg.MakeResTargetNodeWithName(c.name, -1))
	}
	d.Node, d.Changes = tree, append(d.Changes, exact())
}

func isStar(target *pg.Node) bool {
	fields := target.GetResTarget().GetVal().GetColumnRef().GetFields()
	return fields != nil && fields[len(fields)-1].GetAStar() != nil
}

// warnOfStar reports an INSERT whose values may come in another order now.
func (f *foresight) warnOfStar(d *Draft) {
	query := d.Node.GetInsertStmt().GetSelectStmt()
	isReordered := func(name *pg.RangeVar) bool {
		t := f.table(parse.NameOf(name))
		return t != nil && t.isReordered
	}
	if query != nil && slices.ContainsFunc(parse.Find[*pg.RangeVar](query), isReordered) && slices.ContainsFunc(parse.Find[*pg.Node](query), isStar) {
		d.Changes = append(d.Changes, Rewrite{Fidelity: Manual, Summary: "The * gives its columns in another order.", Note: "Name them. " + reorderedNote})
	}
}

// rowsWouldDifferAs reports whether the rows so far might have been rounded otherwise, or
// refused, under a later type of the same family.
func (c *column) rowsWouldDifferAs(later *pg.ColumnDef) bool {
	room, places := capacityOf(c.definition)
	laterRoom, laterPlaces := capacityOf(later)
	losesSpaces := typeOf(c.definition) == "bpchar"
	return losesSpaces || laterPlaces > places || c.isRewritten && laterRoom < room
}

// capacityOf returns a type's bytes, characters or whole digits, and the places to which it rounds.
func capacityOf(column *pg.ColumnDef) (room, places int) {
	var modifiers []int
	for _, modifier := range column.TypeName.Typmods {
		modifiers = append(modifiers, int(modifier.GetAConst().GetIval().GetIval()))
	}
	const microseconds = 6
	switch name := typeOf(column); {
	case typeFamilies[name] == "integer":
		return map[string]int{"int2": 2, "smallserial": 2, "int4": 4, "serial": 4, "int8": 8, "bigserial": 8}[name], 0
	case name == "timestamp" || name == "timestamptz":
		return 0, append(modifiers, microseconds)[0]
	case name == "numeric" && modifiers == nil:
		return math.MaxInt, math.MaxInt
	case name == "numeric":
		places = append(modifiers, 0)[1]
		return modifiers[0] - places, places
	}
	return append(modifiers, math.MaxInt)[0], 0
}
