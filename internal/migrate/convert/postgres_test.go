package convert_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/pgtest"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

var schemas = flag.Int("schemas", 4, "how many schemas TestWritesFareAsOnPostgreSQL generates")

var dumpOptions = []string{"--format=plain", "--inserts", "--quote-all-identifiers", "--use-set-session-authorization"}

// Each schema is converted from its migrations and from its dump.
func TestWritesFareAsOnPostgreSQL(t *testing.T) {
	server := pgtest.Server(t)
	for seed := range *schemas {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			url, drop, err := pgtest.NewDatabase(server)
			must(t, err)
			t.Cleanup(drop)
			postgres := testserver.Connect(t, url)
			g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
			migrations := g.migrations()
			for _, name := range slices.Sorted(maps.Keys(migrations)) {
				_, err := postgres.Exec(t.Context(), migrations[name])
				must(t, err)
			}
			bare, _, _ := strings.Cut(url, "?") // pg_dump does not know its parameters
			dump, err := exec.Command(filepath.Join(os.Getenv(pgtest.BinVariable), "pg_dump"), dumpOptions[seed%len(dumpOptions)], bare).CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, dump)
			}
			results := []result{converted(t, migrations).mustPass(t), converted(t, files{"dump.sql": string(dump)}).mustPass(t)}
			compareWrites(t, g, postgres, results)
		})
	}
}

func compareWrites(t *testing.T, g *generator, postgres *pgx.Conn, results []result) {
	var statements []string
	for _, table := range g.tables {
		// A statement that fails may or may not draw an id, so the counters are tried first.
		if table.hasCounter {
			statements = append(statements, fmt.Sprintf("SELECT nextval(pg_get_serial_sequence(%s, (parse_ident(%s))[1]))",
				parse.QuoteLiteral(table.name), parse.QuoteLiteral(table.columns[0].name)))
		}
	}
	for range 200 {
		statements = append(statements, g.write())
	}
	for _, table := range g.tables {
		statements = append(statements, table.contents())
	}
	answers := func(conn *pgx.Conn) (all []string) {
		answer(t, conn, "SET timezone = 'UTC'")
		for _, statement := range statements {
			all = append(all, answer(t, conn, statement))
		}
		return all
	}
	wanted := answers(postgres)
	for _, r := range results {
		for i, got := range answers(r.load(t)) {
			if got != wanted[i] && !isReportedDifference(got, wanted[i]) {
				t.Fatalf("%s gives\n%s\nand on PostgreSQL\n%s\n\n%s", statements[i], got, wanted[i], r.files)
			}
		}
	}
}

// isReportedDifference allows other codes, as for NOT NULL, and that what is no label
// of an enum fails only when it is stored.
func isReportedDifference(got, wanted string) bool {
	return strings.HasPrefix(got, "ERROR") && strings.HasPrefix(wanted, "ERROR") || got == "UPDATE 0" && wanted == "ERROR 22P02"
}
