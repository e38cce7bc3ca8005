package rehearse

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql"
)

// catalogOf returns a database's catalog as last committed. The rehearsal reads
// it directly: the system views are made anew after each change, at a cost that
// grows with the whole schema.
func catalogOf(db *sql.Database) *catalog.Catalog { return db.Data().Catalog() }

// schema is the catalog as the rehearsal last saw it.
type schema struct {
	catalog *catalog.Catalog
	// objects are in the order of their oids. spare is room for the next version's.
	objects, spare []entry
	lastOID        catalog.OID
}

type entry struct {
	id     catalog.OID
	object catalog.Object
}

// change is an object before and after a transaction. One of the two may be nil.
type change struct{ before, after catalog.Object }

// update moves on to a newer catalog, and returns what differs. Descriptors are
// immutable, so it only compares pointers.
func (s *schema) update(newer *catalog.Catalog) (changes []change) {
	if newer == s.catalog {
		return nil
	}
	old, objects := s.objects, s.spare[:0]
	for object := range catalog.All[catalog.Object](newer) {
		if len(old) > 0 && old[0].object == object {
			objects, old = append(objects, old[0]), old[1:]
			continue
		}
		id := object.Header().ID
		for ; len(old) > 0 && old[0].id < id; old = old[1:] {
			changes = append(changes, change{before: old[0].object})
		}
		c := change{after: object}
		if len(old) > 0 && old[0].id == id {
			c.before, old = old[0].object, old[1:]
		}
		if c.before != c.after {
			changes = append(changes, c)
		}
		objects, s.lastOID = append(objects, entry{id, object}), max(s.lastOID, id)
	}
	for _, dropped := range old {
		changes = append(changes, change{before: dropped.object})
	}
	s.catalog, s.objects, s.spare = newer, objects, s.objects
	return changes
}

// relation returns what a name means to the client, or nil.
func (c *client) relation(name *pg.RangeVar) catalog.Object {
	if name == nil || c.r.stopped() {
		return nil
	}
	return c.conn.Relation(c.r.ctx, name)
}

// relation returns what a name means to a step, or nil.
func (r *rehearsal) relation(s *step, name *pg.RangeVar) catalog.Object {
	return r.probe.under(s.searchPath).relation(name)
}

// table returns the table that a name means to a step, or nil.
func (r *rehearsal) table(s *step, name *pg.RangeVar) *catalog.Table {
	table, _ := r.relation(s, name).(*catalog.Table)
	return table
}

// inAnySchema returns the user's objects that are a T and have a name.
func inAnySchema[T catalog.Object](cat *catalog.Catalog, name string) (found []T) {
	for o := range cat.InSchema(0) { // the schemas and the roles
		found = slices.AppendSeq(found, catalog.Named[T](cat, o.Header().ID, name))
	}
	return found
}

// indexBeside returns the index of that bare name in the schema of a table, or nil.
func (r *rehearsal) indexBeside(s *step, table *pg.RangeVar, name string) *catalog.Index {
	t := r.table(s, table)
	if t == nil {
		return nil
	}
	return catalog.Find[*catalog.Index](r.schema.catalog, t.Schema, name)
}

func (r *rehearsal) name(o catalog.Object) string { return activity.Name(r.schema.catalog, o) }

// qualifiedName returns an object's name as SQL, with its schema even if that is public.
func qualifiedName(cat *catalog.Catalog, o catalog.Object) string {
	return parse.Name{Schema: cat.SchemaName(o), Name: o.Header().Name}.String()
}

// keysOf returns an index's key columns and expressions, as SQL.
func (r *rehearsal) keysOf(x *catalog.Index) (keys []string) {
	table := catalog.Get[*catalog.Table](r.schema.catalog, x.Table)
	for _, key := range x.Keys {
		if key.Expr == nil {
			keys = append(keys, parse.QuoteIdent(table.Columns[key.Column].Name))
		} else {
			keys = append(keys, "("+key.Expr.SQL+")")
		}
	}
	return keys
}

func oidText(id catalog.OID) string { return strconv.FormatUint(uint64(id), 10) }

// columnNames returns, as SQL, the names of the columns at some positions.
func columnNames(table *catalog.Table, positions []int) []string {
	return parse.QuoteIdents(table.ColumnNames(positions))
}

// allColumns returns, as SQL, the names of the columns that have not been dropped.
func allColumns(columns []catalog.Column) (names []string) {
	for _, column := range columns {
		if !column.Dropped {
			names = append(names, parse.QuoteIdent(column.Name))
		}
	}
	return names
}

// identifyingColumns returns a table's primary key or, without one, all its columns.
func identifyingColumns(table *catalog.Table) []string {
	if table.PrimaryKey == nil {
		return allColumns(table.Columns)
	}
	return columnNames(table, table.PrimaryKey)
}

// baseType returns, as SQL, the type of a column's values.
func baseType(column catalog.Column) string { return column.Type.Type().Format(column.Type.Typmod) }

// hasRow reports whether any row of a table meets a condition.
func (c *client) hasRow(table catalog.OID, condition string) bool {
	t := catalog.Get[*catalog.Table](c.catalog(), table)
	if t == nil {
		return false
	}
	rows, _ := c.try("SELECT 1 FROM " + activity.Name(c.catalog(), t) + " WHERE " + condition + " LIMIT 1") // an error shows no row
	return len(rows) > 0
}
