package rehearse

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	migrateclient "github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/offenders"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// duplicateKeys explains a failed unique build. It returns nil unless duplicates are the cause.
func (c *client) duplicateKeys(table *catalog.Table, x *catalog.Index) *Finding {
	type duplicate struct {
		key  string
		rows int
	}
	var first []duplicate
	total := 0
	err := c.db.Duplicates(c.r.ctx, qualifiedName(c.catalog(), x), func(key string, rows int) error {
		total++
		if total <= samples {
			first = append(first, duplicate{key, rows})
		}
		return nil
	})
	if err != nil || total == 0 {
		return nil
	}
	index, err := offenders.OfIndex(c.r.ctx, migrateclient.Borrow(c.conn.PgConn), oidText(x.ID))
	if err != nil {
		c.r.fail(err)
		return nil
	}
	found := &Finding{
		Code:     DuplicateKeys,
		Redacted: fmt.Sprintf("unique index %s fails to build: %s has %s", activity.Name(c.catalog(), x), index.Table, plural.Count(total, "duplicate key")),
		Hint: "The deploy would still succeed, and leave the index invalid. Remove the duplicates before it; this lists them all:\n" +
			index.Query() + ";",
	}
	found.Message = found.Redacted + ", starting with " + finding.Abridge(first[0].key)
	for _, d := range first {
		found.Rows = append(found.Rows, fmt.Sprintf("%s in %d rows%s", finding.Abridge(d.key), d.rows, c.holders(index, identifyingColumns(table), d.key)))
	}
	return found
}

// holders names the first rows with a key, which is given as (a, b)=(1, 2). It
// finds one of them by that text, and the others by equality, under which 1.0
// and 1.00 are one key. Unlike grouping, that needs no memory on a large table.
func (c *client) holders(index *offenders.Duplicates, ids []string, key string) string {
	var shown, named, same []string
	for i, column := range index.Parts {
		shown = append(shown, fmt.Sprintf("CASE WHEN %s IS NULL THEN 'null' ELSE concat(%[1]s) END", column))
		named = append(named, fmt.Sprintf("%s AS k%d", column, i))
		same = append(same, fmt.Sprintf("%s IS NOT DISTINCT FROM (SELECT k%d FROM first_holder)", column, i))
	}
	text := "')=(' || concat_ws(', ', " + list(shown) + ") || ')'"
	rows, _ := c.try(fmt.Sprintf( // the key is worth reporting without its rows
		`WITH first_holder AS (SELECT %[1]s FROM %[2]s WHERE %[3]s AND right($1, length(%[4]s)) = (%[4]s) LIMIT 1)
		SELECT %[5]s FROM %[2]s WHERE %[3]s AND %[6]s LIMIT %[7]d`,
		list(named), index.Table, index.Where, text, list(ids), strings.Join(same, " AND "), samples), key)
	if len(rows) == 0 {
		return ""
	}
	return ": " + list(showRows(ids, rows))
}

// offendingRows explains a failed validation. It returns nil unless rows break the constraint.
func (c *client) offendingRows(table *catalog.Table, constraint *catalog.Constraint) *Finding {
	rows, err := offenders.OfConstraint(c.r.ctx, migrateclient.Borrow(c.conn.PgConn), oidText(constraint.ID), identifyingColumns(table))
	if err != nil {
		c.r.fail(err)
		return nil
	}
	total, err := c.try("SELECT count(*) " + rows.From)
	if err != nil || total[0][0] == "0" {
		return nil
	}
	n, _ := strconv.Atoi(total[0][0]) // a count
	name, all := activity.Name(c.catalog(), table), "SELECT "+list(rows.Columns)+" "+rows.From
	return &Finding{
		Code: InvalidConstraint, Message: fmt.Sprintf("the validation of constraint %s fails on %s of %s", parse.QuoteIdent(constraint.Name), plural.Count(n, "row"), name),
		Hint: "The deploy would still succeed, and leave the constraint NOT VALID. Mend the rows before it; this lists them all:\n" + all + ";",
		Rows: showRows(rows.Columns, c.rows(fmt.Sprintf("%s LIMIT %d", all, samples))),
	}
}

// explainJob returns the finding for a job that has failed in the client's database.
func (c *client) explainJob(j *job, details string) Finding {
	table := catalog.Get[*catalog.Table](c.catalog(), j.table)
	var found *Finding
	if x := catalog.Get[*catalog.Index](c.catalog(), j.object); x != nil && x.Unique {
		found = c.duplicateKeys(table, x)
	} else if constraint := table.ConstraintByID(j.object); constraint != nil {
		found = c.offendingRows(table, constraint)
	}
	if found != nil {
		return *found
	}
	return Finding{
		Code: Failed, Message: "the " + j.title + " fails: " + details, Redacted: "the " + j.title + " fails on a row",
		Hint: "Mend the rows first. A failed job does not fail the deploy: it only leaves its index or constraint invalid.",
	}
}
