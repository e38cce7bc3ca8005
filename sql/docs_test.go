package sql

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/manual"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
)

func TestBuiltinReference(t *testing.T) {
	const introduction = "# Built-in names\n\nThese work in dsql-local. [SQL](../sql.md) says what is missing.\n"
	manual.CheckReference(t, "../docs/reference/builtins.md", introduction+registryLists())
}

func registryLists() string {
	lists := map[string]map[string]bool{}
	add := func(heading string, schema catalog.OID, name string) {
		prefix, shown := map[catalog.OID]string{catalog.PgCatalogID: "", catalog.SysID: "sys.", catalog.InformationSchemaID: "information_schema."}[schema]
		if lists[heading] == nil {
			lists[heading] = map[string]bool{}
		}
		if shown {
			lists[heading][prefix+name] = true
		}
	}
	for f := range registry().AllFuncs() {
		switch {
		case slices.Contains(pgcatalog.UndescribedSysRoutines, f.Name):
		case f.NewAggregate != nil:
			add("Aggregates", f.Schema, f.Name)
		case f.Window != nil:
			add("Window functions", f.Schema, f.Name)
		case f.Rows != nil:
			add("Set-returning functions", f.Schema, f.Name)
		default:
			add("Scalar functions and procedures", f.Schema, f.Name)
		}
	}
	for f := range registry().AllOperators() {
		add("Operators", f.Schema, f.Name)
	}
	var page strings.Builder
	for _, heading := range []string{
		"Scalar functions and procedures", "Set-returning functions", "Aggregates", "Window functions",
		"Operators",
	} {
		line := ""
		page.WriteString("\n## " + heading + "\n\n")
		for _, name := range slices.Sorted(maps.Keys(lists[heading])) {
			if len(line)+len(name) > 116 {
				page.WriteString(strings.TrimSpace(line) + "\n")
				line = ""
			}
			line += "`" + name + "` "
		}
		page.WriteString(strings.TrimSpace(line) + "\n")
	}
	return page.String()
}
