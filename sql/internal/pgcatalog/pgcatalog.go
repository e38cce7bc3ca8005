// Package pgcatalog lists what PostgreSQL 16 has built in, and so DSQL too,
// whether or not dsql-local implements it. The system catalogs show these lists,
// and the binder uses them to tell a gap of ours from the user's mistake.
//
// The files under recorded hold a real server's answers in COPY's text format.
// TestRecordingsAreCurrent has their queries, and rewrites them when it is run
// with -rewrite.
package pgcatalog

import (
	"embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
)

//go:embed recorded
var recordings embed.FS

// Null is the field of a row that stands for NULL.
const Null = `\N`

// Rows returns the built-in rows of a recorded catalog, such as pg_cast, as text.
// A regproc is given as its number.
func Rows(name string) (rows [][]string) {
	data, err := recordings.ReadFile("recorded/" + name + ".tsv")
	if err != nil {
		panic(fmt.Sprintf("pgcatalog: %v", err))
	}
	for line := range strings.Lines(string(data)) {
		rows = append(rows, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
	}
	return rows
}

func number(field string) int {
	n, err := strconv.Atoi(field)
	if err != nil {
		panic(fmt.Sprintf("pgcatalog: %v", err))
	}
	return n
}

func oid(field string) catalog.OID { return catalog.OID(number(field)) }

// schemas has the system's schemas by the first letters of their names.
var schemas = map[string]catalog.OID{"p": catalog.PgCatalogID, "i": catalog.InformationSchemaID}

// ownerOnly returns the grants of an object that only the superuser may use.
func ownerOnly(privileges catalog.Privileges) []catalog.Grant {
	return []catalog.Grant{{Grantee: catalog.SuperuserID, Grantor: catalog.SuperuserID, Privileges: privileges}}
}
