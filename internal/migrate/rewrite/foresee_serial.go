package rewrite

// A serial is a default and a sequence, which later statements may take apart or share.
// An identity allows neither, so such a serial is declared as what it is.

import (
	"maps"
	"slices"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// readSequenceUses finds the serials whose sequence a statement gives to another column.
func (f *foresight) readSequenceUses(d *Draft) {
	if alter := d.Node.GetAlterSeqStmt(); alter != nil && parse.OptionsByName(alter.Options)["owned_by"] != nil {
		f.keepSequence(parse.NameOf(alter.Sequence))
	}
	const includingDefaults = 1 << 3
	for _, element := range d.Node.GetCreateStmt().GetTableElts() {
		like := element.GetTableLikeClause()
		if like.GetOptions()&includingDefaults == 0 {
			continue
		}
		if model := f.table(parse.NameOf(like.Relation)); model != nil {
			for _, c := range model.columns {
				c.needsSequence = true
			}
		}
	}
}

func (f *foresight) keepSequence(name parse.Name) {
	if c, _ := lookUp(f.serials, f.path, name); c != nil {
		c.needsSequence = true
	}
}

// addSerial takes such a column of a new table, and names its sequence as PostgreSQL would.
func (f *foresight) addSerial(table parse.Name, c *column) {
	isTaken := func(name string) bool { return f.serials[parse.Name{Schema: table.Schema, Name: name}] != nil }
	c.sequence = parse.UnusedName(table.Name, c.name, "seq", isTaken)
	f.serials[parse.Name{Schema: table.Schema, Name: c.sequence}] = c
}

// forgetSerials frees the names of the sequences that go with some columns.
func (f *foresight) forgetSerials(columns ...*column) {
	maps.DeleteFunc(f.serials, func(_ parse.Name, c *column) bool { return slices.Contains(columns, c) })
}

// declareSequence makes of a serial a bigint, whose sequence and default follow the table.
func (c *column) declareSequence() {
	d, table := c.by, c.by.Node.GetCreateStmt().Relation
	d.widen(c.definition, changed("The serial column becomes a bigint with a sequence, since a later statement needs that.", widerNote))
	addNotNull(c.definition)
	sequence, column := parse.Name{Schema: table.Schemaname, Name: c.sequence}.String(), parse.QuoteIdent(c.definition.Colname)
	d.Following = append(d.Following,
		statementf("CREATE SEQUENCE %s CACHE 1 OWNED BY %s.%s", sequence, relationName(table), column),
		statementf("ALTER TABLE %s ALTER %s SET DEFAULT nextval(%s)", relationName(table), column, parse.QuoteLiteral(sequence)))
}
