package sysview

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerAttributes(r *fn.Registry) {
	addCatalog(r, 1249, "pg_attribute", keyed(derived, attributeRows, keys{"attrelid": byOID}))
	addCatalog(r, pgAttrdefID, "pg_attrdef", keyed(derived, attrdefRows, keys{"adrelid": byOID}))
}

// attributes returns the columns of any relation, dropped ones too.
func attributes(cat *catalog.Catalog, o catalog.Object) []catalog.Column {
	switch o := o.(type) {
	case *catalog.Index:
		return indexColumns(cat, o)
	case *catalog.Sequence:
		return sequenceColumns
	}
	return resolve.Columns(o)
}

// liveColumns yields the columns that were not dropped, with their numbers.
func liveColumns(o catalog.Object) iter.Seq2[int, catalog.Column] {
	return func(yield func(int, catalog.Column) bool) {
		for i, c := range resolve.Columns(o) {
			if !c.Dropped && !yield(i+1, c) {
				return
			}
		}
	}
}

// columnNumbers turns positions into attnums.
func columnNumbers(positions []int) []int16 {
	return lists.Map(positions, func(p int) int16 { return int16(p + 1) })
}

// columnList prints columns of a table, with commas between them.
func columnList(t *catalog.Table, positions []int) string {
	return strings.Join(parse.QuoteIdents(t.ColumnNames(positions)), ", ")
}

// declaredTypmod returns the modifier that was written: a domain takes none.
func declaredTypmod(ref catalog.TypeRef) int32 {
	return int32(choose(ref.Domain != 0, types.NoTypmod, ref.Typmod))
}

type pgAttribute struct {
	Attrelid                             oid
	Attname                              name
	Atttypid                             oid
	Attlen, Attnum                       int16
	Attcacheoff, Atttypmod               int32
	Attndims                             int16
	Attbyval                             bool
	Attalign, Attstorage, Attcompression char
	Attnotnull, Atthasdef, Atthasmissing bool
	Attidentity, Attgenerated            char
	Attisdropped, Attislocal             bool
	Attinhcount, Attstattarget           int16
	Attcollation                         oid
	Attacl                               []aclItem
	Attoptions, Attfdwoptions            []string
	Attmissingval                        []string
}

func attributeRows(env *fn.Env, objects []catalog.Object) (rows []pgAttribute, _ error) {
	for _, o := range relationsAmong(objects) {
		for i, c := range attributes(env.Catalog, o) {
			rows = append(rows, attributeRow(env.Catalog, o, i+1, c))
		}
	}
	return rows, nil
}

func attributeRow(cat *catalog.Catalog, o catalog.Object, number int, c catalog.Column) pgAttribute {
	row := pgAttribute{
		Attrelid: o.Header().ID, Attnum: int16(number), Attcacheoff: -1, Atttypmod: -1,
		Attisdropped: c.Dropped, Attislocal: true, Attalign: "i", Attstorage: "p",
	}
	if c.Dropped {
		row.Attname = name(fmt.Sprintf("........pg.dropped.%d........", number))
		return row
	}
	t := c.Type.Type()
	layout := layoutOf(t)
	row.Attname, row.Atttypid, row.Atttypmod = name(c.Name), resolve.TypeID(cat, c.Type), declaredTypmod(c.Type)
	row.Attlen, row.Attbyval, row.Attalign, row.Attcollation = t.Len, layout.ByValue, char(layout.Align), layout.Collation
	row.Attstorage, row.Attstattarget = char(cmp.Or(c.Storage, layout.Storage)), -1
	row.Attnotnull, row.Atthasdef = c.NotNull, c.Default != nil || c.Generated != nil
	row.Attidentity, row.Attgenerated = char(c.Identity), choose[char](c.Generated != nil, "s", "")
	row.Attacl = aclItems(cat, o.Header().Grants, number)
	if system, ok := o.(*fn.SystemTable); ok && !system.IsView && row.Attcollation != 0 {
		row.Attcollation = cCollationID
	}
	if _, stored := o.(*catalog.Table); stored && layout.Storage == "x" && t != types.Bytea {
		row.Attcompression = "l"
	}
	return row
}

type pgAttrdef struct {
	OID, Adrelid oid
	Adnum        int16
	Adbin        nodeTree
}

func attrdefRows(_ *fn.Env, objects []catalog.Object) (rows []pgAttrdef, _ error) {
	for _, o := range objects {
		for number, c := range liveColumns(o) {
			if e := columnExpression(c); e.Exprs != nil {
				id := o.Header().ID
				rows = append(rows, pgAttrdef{partID(id, number), id, int16(number), e.tree()})
			}
		}
	}
	return rows, nil
}

// columnExpression returns a column's default, or the expression that generates it.
func columnExpression(c catalog.Column) expression {
	if c.Generated != nil {
		return stored(bind.Generated, &c.Type, c.Generated)
	}
	return stored(bind.Default, &c.Type, c.Default)
}

// findColumn returns the number of a relation's column.
func findColumn(cat *catalog.Catalog, o catalog.Object, column string) (int, error) {
	if i := catalog.FindColumn(attributes(cat, o), column); i >= 0 {
		return i + 1, nil
	}
	return 0, pgerr.New(pgerrcode.UndefinedColumn, `column "%s" of relation "%s" does not exist`, column, o.Header().Name)
}
