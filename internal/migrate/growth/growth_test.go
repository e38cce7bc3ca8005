package growth_test

import (
	"testing"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/growth"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// keyedTable is a schema in which every name stands for a table with the unique keys (id) and (a, b).
type keyedTable struct{}

func (keyedTable) Relation(*pg.RangeVar) catalog.Object {
	return &catalog.Table{Columns: []catalog.Column{{Name: "id"}, {Name: "a"}, {Name: "b"}, {Name: "v"}}}
}

func (keyedTable) Indexes(*catalog.Table) []*catalog.Index {
	return []*catalog.Index{
		{Unique: true, Valid: true, Keys: []catalog.IndexKey{{Column: 0}}},
		{Unique: true, Valid: true, Keys: []catalog.IndexKey{{Column: 1}, {Column: 2}}},
	}
}

func TestAKeyBetweenParametersIsABatch(t *testing.T) {
	for condition, want := range map[string]string{
		"t.id >= $1 AND t.id <= $2 AND v IS NULL":  "",
		"id BETWEEN $1 AND $1 + 1000":              "",
		"(a, b) > ($1, $2) AND (a, b) <= ($3, $4)": "",
		"id >= $1":                       "t",
		"id > 0 AND id <= $1":            "t",
		"id BETWEEN 0 AND $1":            "t",
		"id NOT BETWEEN $1 AND $2":       "t",
		"id >= $1 OR id <= $2":           "t",
		"a = $1 AND b BETWEEN $2 AND $3": "t",
		"v BETWEEN $1 AND $2":            "t",
	} {
		tree, err := parse.Tree("DELETE FROM t WHERE " + condition)
		if err != nil {
			t.Fatal(err)
		}
		if got := growth.OfWrites(tree, keyedTable{}); got != want {
			t.Errorf("%s: grows with %q, want %q", condition, got, want)
		}
	}
}
