package migrate

import (
	"cmp"
	"encoding/csv"
	"iter"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// GivenRows returns the columns that a COPY or an INSERT fills, and the constants
// of each row with its line.
func (s Statement) GivenRows(all []string) (names []string, rows iter.Seq2[int, []string]) {
	tree, _ := parse.Tree(s.Text) // the server has parsed it
	names = append(names, parse.Strings(tree.GetCopyStmt().GetAttlist())...)
	for _, column := range tree.GetInsertStmt().GetCols() {
		names = append(names, column.GetResTarget().Name)
	}
	if names == nil {
		names = all
	}
	if s.CopyIn {
		return names, copiedRows(s, tree.GetCopyStmt())
	}
	return names, func(yield func(int, []string) bool) {
		for _, values := range tree.GetInsertStmt().GetSelectStmt().GetSelectStmt().GetValuesLists() {
			var row []string
			for _, value := range values.GetList().Items {
				row = append(row, value.GetAConst().GetFval().GetFval()+value.GetAConst().GetSval().GetSval())
			}
			if !yield(s.Line, row) {
				return
			}
		}
	}
}

// copiedRows undoes no escapes, since a number has none.
func copiedRows(s Statement, copyStmt *pg.CopyStmt) iter.Seq2[int, []string] {
	options := parse.OptionsByName(copyStmt.GetOptions())
	delimiter, _ := parse.OptionText(options["delimiter"])
	if format, _ := parse.OptionText(options["format"]); format == "csv" {
		return csvRows(s, rune(cmp.Or(delimiter, ",")[0]))
	}
	return func(yield func(int, []string) bool) {
		number := s.DataLine
		for line := range strings.Lines(s.Data) {
			if !yield(number, strings.Split(line, cmp.Or(delimiter, "\t"))) {
				return
			}
			number++
		}
	}
}

func csvRows(s Statement, delimiter rune) iter.Seq2[int, []string] {
	reader := csv.NewReader(strings.NewReader(s.Data))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = delimiter, true, -1
	return func(yield func(int, []string) bool) {
		for row, err := reader.Read(); err == nil; row, err = reader.Read() {
			line, _ := reader.FieldPos(0)
			if !yield(s.DataLine+line-1, row) {
				return
			}
		}
	}
}
