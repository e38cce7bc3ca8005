package migrate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// A bare numeric column holds any number on PostgreSQL. On DSQL it is
// numeric(18,6), and rounds without a word.
const (
	bareScale    = 6
	bareModifier = (18<<16 | bareScale) + 4
)

// numericGuard finds the values of a fixture that such a column has rounded.
type numericGuard struct {
	// declared holds the names of the columns that have been declared bare. The
	// catalog cannot tell them from those that ask for numeric(18,6).
	declared map[string]bool
	// columns holds the columns of each table, until a statement may have changed them.
	columns map[parse.Name][]pgconn.FieldDescription
}

// checkNumerics looks at a statement that has succeeded. Rounded rows of a dump
// or a COPY are an error. An INSERT that someone wrote for DSQL does there what
// it has done here, and gets a warning.
func (l *loader) checkNumerics(ctx context.Context, conn *pgconn.PgConn, s Statement, inDump bool) error {
	g := &l.numerics
	if s.Kind != "INSERT" && !s.CopyIn {
		g.columns = nil
		g.noteDeclarations(s)
		return nil
	}
	if !inDump && len(g.declared) == 0 || len(s.Objects) == 0 {
		return nil
	}
	all, suspects, err := g.describe(ctx, conn, s.Objects[0], inDump)
	if err != nil || len(suspects) == 0 {
		return locate(err, []Statement{s}, 0)
	}
	names, rows := s.GivenRows(all)
	for line, row := range rows {
		for i, value := range row[:min(len(row), len(names))] {
			if !suspects[names[i]] {
				continue
			}
			_, places := DigitsOf(value)
			if places <= bareScale {
				continue
			}
			column := s.Objects[0].String() + "." + parse.QuoteIdent(names[i])
			const problem = "a bare numeric is numeric(18,6) on DSQL, so %s rounds %s; declare the column with enough places, such as numeric(%d,%d)"
			if !inDump && !s.CopyIn {
				l.warnOnce(fmt.Sprintf(problem, column, "some of its values", 38, 18))
				continue
			}
			// The value is not quoted, since this may go to the log of a CI.
			scale := max(places, 18)
			return &Error{s.File, line, fmt.Errorf(problem, column, fmt.Sprintf("a value of %d places", places), scale+20, scale)}
		}
	}
	return nil
}

// explainOverflow adds the cure to the error of a number with too many digits before its point.
func (g *numericGuard) explainOverflow(err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || len(g.declared) == 0 || !strings.Contains(e.Detail, "precision 18, scale 6") {
		return err
	}
	if e.Where != "" {
		place, _, _ := strings.Cut(e.Where, `: "`) // the value follows
		err = fmt.Errorf("%w\nCONTEXT: %s", err, place)
	}
	return fmt.Errorf("%w\nA bare numeric is numeric(18,6) on DSQL; declare the column with enough digits, such as numeric(38,18)", err)
}

func (g *numericGuard) noteDeclarations(s Statement) {
	if s.Kind != "CREATE TABLE" && s.Kind != "ALTER TABLE" {
		return
	}
	tree, _ := parse.Tree(s.Text) // the server has parsed it
	if rename := tree.GetRenameStmt(); g.declared[rename.GetSubname()] {
		g.declared[rename.Newname] = true
	}
	for _, column := range parse.Find[*pg.ColumnDef](tree) {
		if IsBareNumeric(column) {
			g.declared[column.Colname] = true
		}
	}
}

// describe returns a table's columns, and those of them that may be bare. In a
// dump, no value has more places than its column had, so any may be.
func (g *numericGuard) describe(ctx context.Context, conn *pgconn.PgConn, table parse.Name, inDump bool) (all []string, suspects map[string]bool, err error) {
	if g.columns == nil {
		g.columns = map[parse.Name][]pgconn.FieldDescription{}
	}
	if g.columns[table] == nil {
		described, err := conn.Prepare(ctx, "", "SELECT * FROM "+table.String(), nil)
		if err != nil {
			return nil, nil, err
		}
		g.columns[table] = described.Fields
	}
	suspects = map[string]bool{}
	for _, f := range g.columns[table] {
		all = append(all, f.Name)
		if f.DataTypeOID == pgtype.NumericOID && f.TypeModifier == bareModifier && (inDump || g.declared[f.Name]) {
			suspects[f.Name] = true
		}
	}
	return all, suspects, nil
}

// IsBareNumeric reports whether a column is declared as a numeric without precision and scale.
func IsBareNumeric(column *pg.ColumnDef) bool {
	declared := column.GetTypeName()
	return parse.LastName(declared.GetNames()) == "numeric" && declared.Typmods == nil && declared.ArrayBounds == nil
}

// DigitsOf returns the digits that a number needs before its point and after it. Any other text needs none.
func DigitsOf(text string) (digits, places int) {
	number, _, err := apd.NewFromString(strings.TrimSpace(text))
	if err != nil {
		return 0, 0
	}
	number.Reduce(number)
	return int(number.NumDigits()) + int(number.Exponent), int(-number.Exponent)
}
