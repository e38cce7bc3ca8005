package rehearse

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// offendingRows explains a failed validation, if rows break the constraint.
func (r *rehearsal) offendingRows(oid string) (Finding, bool) {
	rows := r.monitor.rows(`SELECT quote_ident(conname), conrelid, conrelid::regclass, pg_get_expr(conbin, conrelid, true),
		contype, confrelid::regclass, confmatchtype FROM pg_constraint WHERE oid = $1`, oid)
	if len(rows) == 0 {
		return Finding{}, false
	}
	c := rows[0]
	name, table, where := c[0], c[2], "NOT ("+c[3]+")"
	own := r.constraintColumns(oid, "conrelid", "conkey")
	if c[4] == "f" {
		table += " child"
		where = orphans(own, c[5], r.constraintColumns(oid, "confrelid", "confkey"), c[6] == "f")
	}
	columns := r.identifyingColumns(c[1])
	for _, column := range own {
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	from := " FROM " + table + " WHERE " + where
	total, err := r.monitor.try("SELECT count(*)" + from)
	if err != nil || total[0][0] == "0" {
		return Finding{}, false
	}
	n, _ := strconv.Atoi(total[0][0]) // a count
	all := "SELECT " + list(columns) + from
	return Finding{
		Code: InvalidConstraint, Message: fmt.Sprintf("the validation of constraint %s fails on %s of %s", name, count(n, "row"), c[2]),
		Hint: "The deploy would still succeed, and leave the constraint NOT VALID. Mend the rows before it; this lists them all:\n" + all + ";",
		Rows: showRows(columns, r.monitor.rows(fmt.Sprintf("%s LIMIT %d", all, samples))),
	}, true
}

// constraintColumns names the columns that an array of pg_constraint numbers.
func (r *rehearsal) constraintColumns(oid, table, numbers string) []string {
	return r.monitor.column(fmt.Sprintf(`SELECT quote_ident(attname) FROM pg_constraint c JOIN pg_attribute ON attrelid = c.%s
		WHERE c.oid = $1 AND attnum = ANY (c.%s) ORDER BY array_position(c.%[2]s, attnum)`, table, numbers), oid)
}

// orphans returns the condition of the rows that break a foreign key.
func orphans(columns []string, parent string, referenced []string, matchFull bool) string {
	var present, equal []string
	for i, column := range columns[:min(len(columns), len(referenced))] {
		present = append(present, "child."+column+" IS NOT NULL")
		equal = append(equal, "parent."+referenced[i]+" = child."+column)
	}
	checked := strings.Join(present, " AND ")
	if matchFull {
		checked = "(" + strings.Join(present, " OR ") + ")"
	}
	return fmt.Sprintf("%s AND NOT EXISTS (SELECT 1 FROM %s parent WHERE %s)", checked, parent, strings.Join(equal, " AND "))
}
