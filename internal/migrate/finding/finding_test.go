package finding_test

import (
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/finding"
)

func TestAbridgeSQLLeavesOutComments(t *testing.T) {
	const statement, want = "-- name: Get :one\nSELECT '--', a/* all */FROM t -- of them\nWHERE b", "SELECT '--', a FROM t WHERE b"
	if got := finding.AbridgeSQL(statement); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTextShowsTheConditionsOfAWideQuery(t *testing.T) {
	columns := strings.Repeat(`"books"."title", `, 10) + "extract(year FROM at), a IS DISTINCT FROM b"
	var text finding.Text
	text.Finding(finding.Finding{Statements: []string{"SELECT " + columns + " FROM books WHERE due < $1", "SELECT id FROM books"}})
	for _, want := range []string{"| SELECT ... FROM books WHERE due < $1\n", "| SELECT id FROM books\n"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the text lacks %q:\n%s", want, text.String())
		}
	}
}
