package sysview

import (
	_ "embed" // for the list of tables
	"fmt"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

//go:embed empty.txt
var emptyTables string

// registerEmpty adds the tables that describe what DSQL lacks, such as
// triggers. Tools join them all the same.
func registerEmpty(r *fn.Registry) {
	for entry := range strings.Lines(strings.ReplaceAll(emptyTables, "\n\t", " ")) {
		if words := strings.Fields(entry); words[0] != "#" {
			addEmpty(r, words[0], words[1:])
		}
	}
}

func addEmpty(r *fn.Registry, table string, words []string) {
	if id, err := strconv.Atoi(words[0]); err == nil {
		addCatalog(r, oid(id), table, emptySource(words[1:]))
		return
	}
	schema := catalog.PgCatalogID
	if prefix, rest, qualified := strings.Cut(table, "."); qualified {
		schema, table = choose(prefix == "sys", catalog.SysID, catalog.InformationSchemaID), rest
	}
	addView(r, schema, table, emptySource(words))
}

func emptySource(words []string) source {
	columns := make([]types.Field, len(words))
	for i, word := range words {
		column, typeName, _ := strings.Cut(word, ":")
		columns[i] = types.Field{Name: column, Type: types.ByName(typeName), Typmod: types.NoTypmod}
		if columns[i].Type == nil {
			panic(fmt.Sprintf("sysview: column %s has no type", word))
		}
	}
	return source{columns: columns}
}
