package rehearse

import (
	"strings"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
)

// samples is how many keys or rows a finding shows.
const samples = 5

func list(items []string) string { return strings.Join(items, ", ") }

// showRow prints values as DSQL's errors do: (a, b)=(1, 2).
func showRow(columns, values []string) string {
	short := lists.Map(values, finding.Abridge)
	return "(" + list(columns) + ")=(" + list(short) + ")"
}

func showRows(columns []string, rows [][]string) (shown []string) {
	for _, row := range rows {
		shown = append(shown, showRow(columns, row))
	}
	return shown
}
