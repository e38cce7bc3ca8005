package rehearse

import (
	"fmt"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// checkNumerics warns of each column that is declared as a bare numeric. On
// PostgreSQL that holds any number, and on DSQL it rounds without a word.
func (r *rehearsal) checkNumerics(s *step) {
	if !s.is("CREATE TABLE", "ALTER TABLE", "CREATE SCHEMA", "DO") || !s.mayHold("numeric", "dec") {
		return
	}
	for _, inner := range statementsInBlock(s) {
		r.checkNumerics(inner)
	}
	for _, column := range parse.Find[*pg.ColumnDef](s.tree()) {
		if column.Colname == "" || !migrate.IsBareNumeric(column) {
			continue
		}
		found := Finding{
			Code:    SilentChange,
			Message: fmt.Sprintf("column %s is a bare numeric, which DSQL makes numeric(18,6): 0.0000001 is stored as 0.000000", parse.QuoteIdent(column.Colname)),
			Hint: "Declare the precision and scale that the values need, such as numeric(38,18); a column's type cannot be changed later. " +
				"If 12 digits and 6 places are enough, write numeric(18,6).",
		}
		if s.Text == s.text {
			found.Position = utf8.RuneCountInString(s.Text[:column.TypeName.Location]) + 1
		}
		r.add(s.place, found)
	}
}
