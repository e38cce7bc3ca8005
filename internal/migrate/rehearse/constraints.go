package rehearse

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/wait"
)

// offendingRows explains a failed validation. It returns nil unless rows break the constraint.
func (c *client) offendingRows(table *catalog.Table, constraint *catalog.Constraint) *Finding {
	name, own := sqlName(c.catalog(), table), columnNames(table, constraint.Columns)
	var from string
	if reference := constraint.Parent; reference != nil {
		parent := catalog.Get[*catalog.Table](c.catalog(), reference.Table)
		from = " FROM " + name + " child WHERE " + wait.Orphans(own, sqlName(c.catalog(), parent), columnNames(parent, reference.Columns), reference.MatchFull)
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
		Code: InvalidConstraint, Message: fmt.Sprintf("the validation of constraint %s fails on %s of %s", quote(constraint.Name), finding.Count(n, "row"), name),
		Hint: "The deploy would still succeed, and leave the constraint NOT VALID. Mend the rows before it; this lists them all:\n" + all + ";",
		Rows: showRows(columns, c.rows(fmt.Sprintf("%s LIMIT %d", all, samples))),
	}
}
