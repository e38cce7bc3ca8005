package growth_test

import (
	"strings"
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

func (keyedTable) Functions(*pg.FuncCall) []*catalog.Function { return nil }

func (k keyedTable) Within(*catalog.Function) growth.Schema { return k }

func TestAKeyBetweenParametersIsABatch(t *testing.T) {
	checkDeletes(t, map[string]string{
		"t.id >= $1 AND t.id <= $2 AND v IS NULL":  "",
		"id BETWEEN $1 AND $1 + 1000":              "",
		"(a, b) > ($1, $2) AND (a, b) <= ($3, $4)": "",
		"id >= $1":                                    "t",
		"id > 0 AND id <= $1":                         "t",
		"id BETWEEN 0 AND $1":                         "t",
		"id NOT BETWEEN $1 AND $2":                    "t",
		"id >= $1 OR id <= $2":                        "t",
		"a = $1 AND b BETWEEN $2 AND $3":              "",
		"a = 7 AND $1 <= b AND b < $2":                "",
		"b BETWEEN $1 AND $2":                         "t",
		"a BETWEEN $1 AND $2":                         "t",
		"a BETWEEN $1 AND $2 AND b BETWEEN $3 AND $4": "t",
		"v BETWEEN $1 AND $2":                         "t",
	})
}

func TestRangesAreCounted(t *testing.T) {
	checkDeletes(t, map[string]string{
		"1 <= id AND 3000 >= id":                            "",
		"0 < id AND id < 3001":                              "",
		"0 <= id AND id < 3001":                             "t",
		"id BETWEEN 5000000000 AND 5000000100":              "",
		"id BETWEEN 1 AND 1000 OR id BETWEEN 5001 AND 7000": "",
		"id BETWEEN 1 AND 2000 OR id BETWEEN 5001 AND 7000": "t",
		"a BETWEEN 1 AND 3 AND b BETWEEN 1 AND 1000":        "",
		"a BETWEEN 1 AND 100 AND b BETWEEN 1 AND 1000":      "t",
		"(1, 2) = (a, b)":                                   "",
	})
}

func TestSubqueriesAndJoinsBoundOnlyWhatTheyFilter(t *testing.T) {
	checkDeletes(t, map[string]string{
		"id = (SELECT max(id) FROM t) - 1":                                   "",
		"id = (SELECT max(id) FROM t o WHERE o.v = t.v)":                     "t",
		"id IN (SELECT id FROM t LIMIT 5)":                                   "",
		"id IN (SELECT id FROM t o WHERE o.v = t.v LIMIT 5)":                 "t",
		"id IN (SELECT c.v FROM c JOIN d ON c.id = 1 AND d.id = c.v)":        "",
		"id IN (SELECT c.v FROM c LEFT JOIN d ON d.id = c.v WHERE c.id = 1)": "",
		"id IN (SELECT c.v FROM c LEFT JOIN d ON c.id = 1 AND d.id = c.v)":   "t",
	})
}

func TestNamesAreFollowedIntoSubqueries(t *testing.T) {
	checkDeletes(t, map[string]string{
		"EXISTS (SELECT FROM t WHERE t.id = 1)":                                               "t",
		"EXISTS (SELECT FROM c WHERE c.id = 1 AND t.id = c.v)":                                "",
		strings.Repeat("EXISTS (SELECT FROM c WHERE ", 40) + "true" + strings.Repeat(")", 40): "t",
	})
	for from, want := range map[string]string{
		"c, unnest(c.v) x (i) WHERE t.id = x.i":                          "t",
		"c, unnest(c.v) x (i) WHERE t.id = x.i AND c.id = 1":             "",
		"c, LATERAL (SELECT c.v AS i LIMIT 1) x WHERE t.id = x.i":        "t",
		"c, LATERAL (SELECT c.v AS i) x WHERE t.id = x.i AND c.id = $1":  "",
		"c, LATERAL (SELECT d.v AS i FROM d LIMIT 1) x WHERE t.id = x.i": "",
	} {
		checkWrite(t, "DELETE FROM t USING "+from, want)
	}
}

// checkDeletes takes conditions, each with the table that its DELETE grows with.
func checkDeletes(t *testing.T, examples map[string]string) {
	t.Helper()
	for condition, want := range examples {
		checkWrite(t, "DELETE FROM t WHERE "+condition, want)
	}
}

func checkWrite(t *testing.T, write, want string) {
	t.Helper()
	tree, err := parse.Tree(write)
	if err != nil {
		t.Fatal(err)
	}
	if got := growth.OfWrites(tree, keyedTable{}); got != want {
		t.Errorf("%s: grows with %q, want %q", write, got, want)
	}
}

func TestSetsMadeFromATableGrowWithIt(t *testing.T) {
	checkDeletes(t, map[string]string{
		"id IN (SELECT i FROM generate_series(1, (SELECT count(*) FROM o)) i)":          "t",
		"id IN (SELECT generate_series(1, max(id)) FROM o)":                             "t",
		"id IN (SELECT i FROM (SELECT count(*) c FROM o) n, generate_series(1, n.c) i)": "t",
		"id IN (SELECT unnest(ARRAY(SELECT id FROM o)))":                                "t",
		"id = ANY ((SELECT array_agg(id) FROM o)::int[])":                               "t",
		"id IN (SELECT id FROM t ORDER BY v FETCH FIRST 1 ROW WITH TIES)":               "t",
		"id IS NOT DISTINCT FROM NULL":                                                  "t",
		"id IN (SELECT (SELECT max(id) FROM o) - i FROM generate_series(1, 10) i)":      "",
		"id IN (SELECT unnest($1::int[]))":                                              "",
		"id = ANY ((SELECT array_agg(v) FROM o WHERE o.id BETWEEN 1 AND 9)::int[])":     "",
	})
}
