package rehearse

import (
	"fmt"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/types"
)

// duplicateKeys explains a failed unique build. It returns nil unless duplicates are the cause.
func (c *client) duplicateKeys(table *catalog.Table, x *catalog.Index) *Finding {
	type duplicate struct {
		key  string
		rows int
	}
	var first []duplicate
	total := 0
	qualified := parse.Name{Schema: c.catalog().SchemaName(x), Name: x.Name}.String()
	err := c.db.Duplicates(c.r.ctx, qualified, func(key string, rows int) error {
		total++
		if total <= samples {
			first = append(first, duplicate{key, rows})
		}
		return nil
	})
	if err != nil || total == 0 {
		return nil
	}
	index := comparedRows{table: sqlName(c.catalog(), table), keys: c.keysOf(x), where: c.completeKey(x)}
	if x.Predicate != nil {
		index.where = predicateOf(x) + " AND " + index.where
	}
	found := &Finding{
		Code:     DuplicateKeys,
		Redacted: fmt.Sprintf("unique index %s fails to build: %s has %s", sqlName(c.catalog(), x), index.table, finding.Count(total, "duplicate key")),
		Hint: "The deploy would still succeed, and leave the index invalid. Remove the duplicates before it; this lists them all:\n" +
			index.duplicatesQuery(x) + ";",
	}
	found.Message = found.Redacted + ", starting with " + finding.Abridge(first[0].key)
	for _, d := range first {
		found.Rows = append(found.Rows, fmt.Sprintf("%s in %d rows%s", finding.Abridge(d.key), d.rows, c.holders(index, identifyingColumns(table), d.key)))
	}
	return found
}

// comparedRows describes, in SQL, the rows that a unique index compares.
type comparedRows struct {
	table, where string
	keys         []string
}

// duplicatesQuery groups a sixteenth of the keys at a time, chosen by the first digit
// of their hash. All at once, two million keys would pass DSQL's quota on a query's memory.
func (rows comparedRows) duplicatesQuery(x *catalog.Index) string {
	hashed := make([]string, len(rows.keys))
	for i, key := range rows.keys {
		// Equal values must have one text, which 1.0 and 1.00, or 0 and -0, do not.
		switch x.Keys[i].Type.Type() {
		case types.Numeric:
			key = "trim_scale(" + key + ")"
		case types.Float4, types.Float8:
			key = "abs(" + key + ")"
		case types.Bpchar:
			key += "::text"
		}
		hashed[i] = key
	}
	return fmt.Sprintf("SELECT duplicates.* FROM generate_series(0, 15) AS sixteenth (hash_digit), LATERAL (SELECT %s, count(*) FROM %s "+
		"WHERE %s AND starts_with(md5(concat(%s)), to_hex(sixteenth.hash_digit)) GROUP BY %[1]s HAVING count(*) > 1) AS duplicates",
		list(rows.keys), rows.table, rows.where, list(hashed))
}

// holders names the first rows with a key, which is given as (a, b)=(1, 2). It
// finds one of them by that text, and the others by equality, under which 1.0
// and 1.00 are one key. Unlike grouping, that needs no memory on a large table.
func (c *client) holders(index comparedRows, ids []string, key string) string {
	var shown, named, same []string
	for i, column := range index.keys {
		shown = append(shown, fmt.Sprintf("CASE WHEN %s IS NULL THEN 'null' ELSE concat(%[1]s) END", column))
		named = append(named, fmt.Sprintf("%s AS k%d", column, i))
		same = append(same, fmt.Sprintf("%s IS NOT DISTINCT FROM (SELECT k%d FROM first_holder)", column, i))
	}
	text := "')=(' || concat_ws(', ', " + list(shown) + ") || ')'"
	rows, _ := c.try(fmt.Sprintf( // the key is worth reporting without its rows
		`WITH first_holder AS (SELECT %[1]s FROM %[2]s WHERE %[3]s AND right($1, length(%[4]s)) = (%[4]s) LIMIT 1)
		SELECT %[5]s FROM %[2]s WHERE %[3]s AND %[6]s LIMIT %[7]d`,
		list(named), index.table, index.where, text, list(ids), strings.Join(same, " AND "), samples), key)
	if len(rows) == 0 {
		return ""
	}
	return ": " + list(showRows(ids, rows))
}
