package pgcatalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Relation is a table or view of pg_catalog or information_schema.
type Relation struct {
	// Meta has the ID 0 where PostgreSQL gives no lasting oid.
	catalog.Meta
	IsView bool
	// columns has each column as name:type.
	columns string
}

// readableByAdmin are closed to most roles in PostgreSQL, but DSQL's guide lists them as supported.
var readableByAdmin = []string{"pg_backend_memory_contexts", "pg_shadow", "pg_shmem_allocations", "pg_statistic"}

// Relations returns the system's tables and views.
func Relations() (all []Relation) {
	const id, schema, name, kind, public, columns = 0, 1, 2, 3, 4, 5
	for _, row := range Rows("relations") {
		meta := catalog.Meta{ID: oid(row[id]), Schema: schemas[row[schema]], Name: row[name]}
		if row[public] != "t" {
			meta.Grants = ownerOnly(catalog.TablePrivileges)
		}
		if slices.Contains(readableByAdmin, meta.Name) {
			meta.Grants = append(meta.Grants, catalog.Grant{Grantee: catalog.AdminID, Grantor: catalog.SuperuserID, Privileges: catalog.Select})
		}
		all = append(all, Relation{meta, row[kind] == "v", row[columns]})
	}
	return all
}

// Columns returns the relation's columns. That of a domain has the base type, and
// that of a type which we lack has text.
func (r Relation) Columns() (columns []types.Field) {
	for column := range strings.FieldsSeq(r.columns) {
		name, typeName, _ := strings.Cut(column, ":")
		t := cmp.Or(types.ByName(typeName), types.Text)
		if t == types.AnyArray { // No value of ours has that type.
			t = types.Text.ArrayOf()
		}
		columns = append(columns, types.NewField(name, t))
	}
	return columns
}

// IsIndex reports whether one of PostgreSQL's catalogs has an index of that name. Ours have none.
func IsIndex(name string) bool {
	return strings.HasPrefix(name, "pg_") && slices.ContainsFunc(Rows("indexes"), func(row []string) bool { return row[0] == name })
}
