package rehearse

import (
	"slices"
	"strings"
)

// index is a row of pg_index. Oids are kept as text, and names as SQL.
type index struct {
	oid, name              string
	tableOID, table        string
	unique, valid, primary bool
}

// listIndexes returns the indexes that it is given, followed by any newer ones.
func (r *rehearsal) listIndexes(indexes []*index) []*index {
	const query = `SELECT indexrelid, indexrelid::regclass, indrelid, indrelid::regclass, indisunique, indisvalid, indisprimary
		FROM pg_index WHERE indexrelid > $1 ORDER BY 1`
	newest := "0"
	if len(indexes) > 0 {
		newest = indexes[len(indexes)-1].oid
	}
	for _, row := range r.monitor.rows(query, newest) {
		indexes = append(indexes, &index{row[0], row[1], row[2], row[3], row[4] == "t", row[5] == "t", row[6] == "t"})
	}
	return indexes
}

func (r *rehearsal) listTables() map[string]bool {
	tables := map[string]bool{}
	const query = `SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'v') AND n.nspname NOT IN ('pg_catalog', 'information_schema', 'sys')`
	for _, oid := range r.monitor.column(query) {
		tables[oid] = true
	}
	return tables
}

// findIndex returns the first index that matches, or nil.
func (r *rehearsal) findIndex(matches func(*index) bool) *index {
	if i := slices.IndexFunc(r.indexes, matches); i >= 0 {
		return r.indexes[i]
	}
	return nil
}

func (r *rehearsal) indexByOID(oid string) *index {
	return r.findIndex(func(x *index) bool { return x.oid == oid })
}

func (r *rehearsal) primaryKey(tableOID string) *index {
	return r.findIndex(func(x *index) bool { return x.primary && x.tableOID == tableOID })
}

// resolve returns the oid of the relation that a name means to a step, or null.
func (r *rehearsal) resolve(s *step, name string) string {
	return r.probe.under(s.searchPath).value("SELECT pg_catalog.to_regclass($1)::oid", name)
}

// indexBeside returns the index of that bare name in the schema of a table, or nil.
func (r *rehearsal) indexBeside(tableOID, name string) *index {
	quoted := quote(name)
	if r.findIndex(func(x *index) bool { return strings.HasSuffix(x.name, quoted) }) == nil {
		return nil // spares a scan of pg_class
	}
	return r.indexByOID(r.monitor.value(`SELECT x.oid FROM pg_class x JOIN pg_class t USING (relnamespace)
		WHERE t.oid::text = $1 AND x.relname = $2`, tableOID, name))
}

// keysOf returns an index's key columns and expressions, as SQL.
func (r *rehearsal) keysOf(x *index) []string {
	return r.monitor.column(`SELECT pg_get_indexdef(indexrelid, k, true) FROM pg_index, generate_series(1, indnkeyatts) k
		WHERE indexrelid = $1 ORDER BY k`, x.oid)
}

// predicateOf returns a partial index's condition, or "".
func (r *rehearsal) predicateOf(x *index) string {
	return r.monitor.value("SELECT coalesce(pg_get_expr(indpred, indrelid, true), '') FROM pg_index WHERE indexrelid = $1", x.oid)
}

func (r *rehearsal) columnsOf(tableOID string) []string {
	return r.monitor.column(`SELECT quote_ident(attname) FROM pg_attribute
		WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, tableOID)
}

// identifyingColumns returns a table's primary key or, without one, all its columns.
func (r *rehearsal) identifyingColumns(tableOID string) []string {
	if x := r.primaryKey(tableOID); x != nil {
		return r.keysOf(x)
	}
	return r.columnsOf(tableOID)
}
