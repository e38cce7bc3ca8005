package rehearse

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
)

// offendingRows explains a failed validation. It returns nil unless rows break the constraint.
func (c *client) offendingRows(table *catalog.Table, constraint *catalog.Constraint) *Finding {
	name, own := sqlName(c.catalog(), table), columnNames(table, constraint.Columns)
	var from string
	if reference := constraint.Parent; reference != nil {
		parent := catalog.Get[*catalog.Table](c.catalog(), reference.Table)
		from = " FROM " + name + " child WHERE " + orphans(own, sqlName(c.catalog(), parent), columnNames(parent, reference.Columns), reference.MatchFull)
	} else {
		from = " FROM " + name + " WHERE NOT (" + constraint.Check.SQL + ")"
	}
	columns := identifyingColumns(table)
	for _, column := range own {
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	total, err := c.try("SELECT count(*)" + from)
	if err != nil || total[0][0] == "0" {
		return nil
	}
	n, _ := strconv.Atoi(total[0][0]) // a count
	all := "SELECT " + list(columns) + from
	return &Finding{
		Code: InvalidConstraint, Message: fmt.Sprintf("the validation of constraint %s fails on %s of %s", quote(constraint.Name), count(n, "row"), name),
		Hint: "The deploy would still succeed, and leave the constraint NOT VALID. Mend the rows before it; this lists them all:\n" + all + ";",
		Rows: showRows(columns, c.rows(fmt.Sprintf("%s LIMIT %d", all, samples))),
	}
}

// orphans returns the condition of the rows that break a foreign key.
func orphans(columns []string, parent string, referenced []string, matchFull bool) string {
	var present, equal []string
	for i, column := range columns {
		present = append(present, "child."+column+" IS NOT NULL")
		equal = append(equal, "parent."+referenced[i]+" = child."+column)
	}
	checked := strings.Join(present, " AND ")
	if matchFull {
		checked = "(" + strings.Join(present, " OR ") + ")"
	}
	return fmt.Sprintf("%s AND NOT EXISTS (SELECT 1 FROM %s parent WHERE %s)", checked, parent, strings.Join(equal, " AND "))
}
