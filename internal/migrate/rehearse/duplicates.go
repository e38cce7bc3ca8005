package rehearse

import (
	"fmt"
	"strconv"
	"strings"
)

// duplicateKeys explains a failed unique build, if duplicates are the cause.
func (r *rehearsal) duplicateKeys(x *index) (Finding, bool) {
	keys := r.monitor.rows(fmt.Sprintf("SELECT key, count, count(*) OVER () FROM emulator.duplicates($1::oid::regclass) LIMIT %d", samples), x.oid)
	if len(keys) == 0 {
		return Finding{}, false
	}
	columns, where := r.keysOf(x), r.indexedRows(x)
	all := fmt.Sprintf("SELECT %s, count(*) FROM %s WHERE %s GROUP BY %[1]s HAVING count(*) > 1", list(columns), x.table, where)
	total, _ := strconv.Atoi(keys[0][2]) // a count
	found := Finding{
		Code:     DuplicateKeys,
		redacted: fmt.Sprintf("unique index %s fails to build: %s has %s", x.name, x.table, count(total, "duplicate key")),
		Hint: "The deploy would still succeed, and leave the index invalid. Remove the duplicates before it; this lists them all:\n" +
			all + ";",
	}
	found.Message = found.redacted + ", starting with " + abridge(keys[0][0])
	for _, key := range keys {
		found.Rows = append(found.Rows, fmt.Sprintf("%s in %s rows%s", abridge(key[0]), key[1], r.holders(x, columns, where, key[0])))
	}
	return found, true
}

// indexedRows returns the condition of the rows that a unique index compares.
func (r *rehearsal) indexedRows(x *index) string {
	var conditions []string
	if predicate := r.predicateOf(x); predicate != "" {
		conditions = append(conditions, "("+predicate+")")
	}
	if r.monitor.value("SELECT indnullsnotdistinct FROM pg_index WHERE indexrelid = $1", x.oid) != "t" {
		for _, key := range r.keysOf(x) {
			conditions = append(conditions, key+" IS NOT NULL")
		}
	}
	if conditions == nil {
		return "true"
	}
	return strings.Join(conditions, " AND ")
}

// holders names the first rows with a key, which is given as (a, b)=(1, 2). It
// finds one of them by that text, and the others by equality, under which 1.0
// and 1.00 are one key. Unlike grouping, that needs no memory on a large table.
func (r *rehearsal) holders(x *index, columns []string, where, key string) string {
	shown := make([]string, len(columns))
	for i, column := range columns {
		shown[i] = fmt.Sprintf("CASE WHEN %s IS NULL THEN 'null' ELSE concat(%[1]s) END", column)
	}
	text := "')=(' || concat_ws(', ', " + list(shown) + ") || ')'"
	var same []string
	for i, column := range columns {
		same = append(same, fmt.Sprintf("%s IS NOT DISTINCT FROM (SELECT k%d FROM first_holder)", column, i))
		shown[i] = fmt.Sprintf("%s AS k%d", column, i)
	}
	ids := r.identifyingColumns(x.tableOID)
	rows, _ := r.monitor.try(fmt.Sprintf( // the key is worth reporting without its rows
		`WITH first_holder AS (SELECT %[1]s FROM %[2]s WHERE %[3]s AND right($1, length(%[4]s)) = (%[4]s) LIMIT 1)
		SELECT %[5]s FROM %[2]s WHERE %[3]s AND %[6]s LIMIT %[7]d`,
		list(shown), x.table, where, text, list(ids), strings.Join(same, " AND "), samples), key)
	if len(rows) == 0 {
		return ""
	}
	return ": " + list(showRows(ids, rows))
}
