package rewrite

// DSQL refuses a varchar for its declared length, alone or in a key. Text with a check
// of that length takes the same values.

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

const longKeyNote = "A key above about 1,981 bytes is then refused when it is written."

// varcharLength returns the n of a column of varchar(n), or else 0.
func varcharLength(column *pg.ColumnDef) int {
	if typeOf(column) != "varchar" || len(column.TypeName.Typmods) != 1 || column.TypeName.ArrayBounds != nil {
		return 0
	}
	return int(column.TypeName.Typmods[0].GetAConst().GetIval().GetIval())
}

// makeCheckedText changes a column of varchar(n) in place, and says so.
func makeCheckedText(column *pg.ColumnDef, note string) Rewrite {
	name := parse.GeneratedName(column.Colname, "", "max_length") // Unnamed, it would take the name of the next check.
	check := statementf("ALTER TABLE t ADD CONSTRAINT %s CHECK (char_length(%s) <= %d)",
		parse.QuoteIdent(name), parse.QuoteIdent(column.Colname), varcharLength(column))
	column.TypeName = typeName("text")
	column.Constraints = append(column.Constraints, constraintNode(parse.Find[*pg.Constraint](check.Node)[0]))
	return changed("The column becomes text, with a check of its length.", withSentence("A longer value fails with 23514, not 22001.", note))
}

func compareLengths(a, b *pg.ColumnDef) int { return cmp.Compare(varcharLength(a), varcharLength(b)) }

// unboundKeyColumn makes text of the longest varchar in a new table's keys.
func unboundKeyColumn(stmt Statement) Rewrite {
	columns := slices.DeleteFunc(parse.Find[*pg.ColumnDef](stmt.Node), func(c *pg.ColumnDef) bool {
		return varcharLength(c) == 0 || !isInKey(c, stmt)
	})
	if len(columns) == 0 {
		return manual("")
	}
	longest := slices.MaxFunc(columns, compareLengths)
	rewrite := makeCheckedText(longest, longKeyNote)
	rewrite.Statements, rewrite.Column = []Statement{stmt}, longest.Colname
	return rewrite
}

// fitKey makes text of a key's longest columns, until the varchars that remain are short enough.
// Those that are unknown are nil.
func fitKey(key []*column) {
	key = slices.DeleteFunc(slices.Clone(key), func(c *column) bool {
		return c == nil || varcharLength(c.definition) == 0 || c.by.Node.GetCreateStmt() == nil && !c.by.addsColumn(c.definition)
	})
	slices.SortStableFunc(key, func(a, b *column) int { return compareLengths(a.definition, b.definition) })
	size := 0
	for _, c := range key {
		size += varcharLength(c.definition)
		if size > rules.MaxDeclaredKeySize {
			c.by.note(c.definition, makeCheckedText(c.definition, longKeyNote))
		}
	}
}

func (d *Draft) addsColumn(column *pg.ColumnDef) bool {
	return slices.ContainsFunc(d.actions(), func(action *pg.AlterTableCmd) bool {
		return action.Subtype == pg.AlterTableType_AT_AddColumn && action.Def.GetColumnDef() == column
	})
}
