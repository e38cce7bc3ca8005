package rehearse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// gaps records how the scratch database differs from what the migration meant,
// because statements have failed. An error that a gap explains follows from one
// that has been reported, and is not reported itself. Names are bare, and each
// leads to the statement that has failed.
type gaps struct {
	// missing holds the names that would have been defined.
	missing map[string]*place
	// lingering holds those that would have been dropped, renamed or defined anew.
	lingering map[string]*place
	// otherRows holds the tables whose rows would have been written.
	otherRows map[string]*place
	// unlike holds the columns and tables that are defined otherwise than was meant.
	unlike map[string][]likeness
	// extension is the first one that has been refused.
	extension *place
}

// likeness is a column of a table, or a whole table, that only resembles what was meant.
type likeness struct {
	table    string
	isColumn bool
	fidelity rewrite.Fidelity
	by       *place
}

func newGaps() gaps {
	return gaps{missing: map[string]*place{}, lingering: map[string]*place{}, otherRows: map[string]*place{}, unlike: map[string][]likeness{}}
}

func mark(names map[string]*place, name string, by *place) {
	if name != "" && names[name] == nil {
		names[name] = by
	}
}

// undefined takes a statement that has failed through the user's own mistake.
func (g *gaps) undefined(s *step) {
	if strings.HasPrefix(s.Kind, "CREATE") {
		for _, object := range s.Objects {
			mark(g.missing, object.Name, s.place)
		}
	}
	for _, column := range parse.Find[*pg.ColumnDef](s.tree()) {
		mark(g.missing, column.Colname, s.place)
	}
	for _, constraint := range parse.Find[*pg.Constraint](s.tree()) {
		mark(g.missing, constraint.Conname, s.place)
	}
	mark(g.missing, s.tree().GetRenameStmt().GetNewname(), s.place)
	mark(g.missing, s.tree().GetSelectStmt().GetIntoClause().GetRel().GetRelname(), s.place)
	for _, inner := range statementsInBlock(s) {
		g.undefined(inner)
	}
}

// undone takes a statement that PostgreSQL would have run, and that has not run here.
func (g *gaps) undone(s *step) {
	g.undefined(s)
	for _, inner := range statementsInBlock(s) {
		g.undone(inner)
	}
	for _, write := range parse.Writes(s.tree()) {
		mark(g.otherRows, parse.WrittenTable(write).Relname, s.place)
	}
	switch n := s.tree().GetNode().(type) {
	case *pg.Node_AlterTableStmt:
		for _, action := range n.AlterTableStmt.Cmds {
			g.undoneAction(n.AlterTableStmt.Relation.Relname, action.GetAlterTableCmd(), s.place)
		}
	case *pg.Node_RenameStmt:
		if n.RenameStmt.Subname != "" {
			mark(g.lingering, n.RenameStmt.Subname, s.place)
		} else {
			g.linger(s)
		}
	case *pg.Node_DropStmt, *pg.Node_CreateStmt, *pg.Node_ViewStmt, *pg.Node_CreateFunctionStmt, *pg.Node_AlterObjectSchemaStmt:
		g.linger(s)
	case *pg.Node_IndexStmt:
		if n.IndexStmt.Unique {
			g.resemble(n.IndexStmt.Relation.Relname, "", rewrite.Manual, s.place)
		}
	case *pg.Node_CreateTrigStmt:
		mark(g.otherRows, n.CreateTrigStmt.Relation.Relname, s.place)
	case *pg.Node_MergeStmt:
		mark(g.otherRows, n.MergeStmt.Relation.Relname, s.place)
	case *pg.Node_CopyStmt:
		mark(g.otherRows, n.CopyStmt.Relation.GetRelname(), s.place)
	case *pg.Node_CreateExtensionStmt:
		g.extension = s.place
	}
}

func (g *gaps) linger(s *step) {
	for _, object := range s.Objects {
		mark(g.lingering, object.Name, s.place)
	}
}

func (g *gaps) undoneAction(table string, action *pg.AlterTableCmd, by *place) {
	g.resemble(table, rewrite.ColumnOf(action), rewrite.Manual, by)
	if action.Subtype == pg.AlterTableType_AT_DropColumn || action.Subtype == pg.AlterTableType_AT_DropConstraint {
		mark(g.lingering, action.Name, by)
		mark(g.otherRows, table, by) // what stays may refuse rows
	}
}

// rewritten takes a statement whose stand-ins are about to run.
func (g *gaps) rewritten(s *step, w rewrite.Rewrite) {
	if w.Fidelity == rewrite.Exact || len(w.Statements) == 1 && w.Statements[0].LoadOnly {
		return
	}
	for _, object := range s.Objects {
		g.resemble(object.Name, w.Column, w.Fidelity, s.place)
	}
	for _, constraint := range parse.Find[*pg.Constraint](s.tree()) {
		mark(g.missing, constraint.Conname, s.place)
	}
	if s.tree().GetCreateExtensionStmt() != nil {
		g.undone(s)
	}
}

func (g *gaps) resemble(table, column string, fidelity rewrite.Fidelity, by *place) {
	name := cmp.Or(column, table)
	g.unlike[name] = append(g.unlike[name], likeness{table, column != "", fidelity, by})
}

// follow takes a statement that has succeeded. What it creates is as it was meant,
// and what it renames takes its likeness along.
func (g *gaps) follow(s *step) {
	if len(g.lingering) > 0 && s.is("CREATE TABLE", "CREATE VIEW") && len(s.Objects) > 0 && !s.tree().GetCreateStmt().GetIfNotExists() {
		delete(g.lingering, s.Objects[0].Name)
	}
	if len(g.unlike) == 0 || !s.is("ALTER TABLE") || s.tree().GetRenameStmt() == nil {
		return
	}
	rename := s.tree().GetRenameStmt()
	table := rename.Relation.Relname
	if rename.Subname != "" {
		g.unlike[rename.Newname] = append(g.unlike[rename.Newname], g.unlike[rename.Subname]...)
		return
	}
	for _, likenesses := range g.unlike {
		for i := range likenesses {
			if likenesses[i].table == table {
				likenesses[i].table = rename.Newname
			}
		}
	}
	g.unlike[rename.Newname] = append(g.unlike[rename.Newname], g.unlike[table]...)
}

// explain returns the failed statement that is the cause of an error, or nil.
func (g *gaps) explain(s *step, e *pgconn.PgError) *place {
	if codeOf(e) != Failed || s.tree() == nil {
		return nil
	}
	if cause := g.explainUndefined(s, e); cause != nil {
		return cause
	}
	// The server also names what is in the way, such as a view that depends on a table.
	names := slices.Concat(namesIn(s.Text), namesIn(e.Message), namesIn(e.Detail), []string{e.TableName, e.ConstraintName})
	dependsOnRows := pgerrcode.IsIntegrityConstraintViolation(e.Code) || pgerrcode.IsCardinalityViolation(e.Code) ||
		pgerrcode.IsDataException(e.Code) && e.Position == 0
	for _, name := range names {
		if cause := g.lingering[name]; cause != nil {
			return cause
		}
		if cause := g.otherRows[name]; cause != nil && dependsOnRows {
			return cause
		}
		for _, l := range g.unlike[name] {
			if l.explains(s, e, names) {
				return l.by
			}
		}
	}
	return nil
}

// typeErrors are those that a column of the wrong type causes.
var typeErrors = []string{
	pgerrcode.DatatypeMismatch, pgerrcode.UndefinedFunction, pgerrcode.WrongObjectType, pgerrcode.CannotCoerce, pgerrcode.InvalidTextRepresentation,
}

func (l likeness) explains(s *step, e *pgconn.PgError, names []string) bool {
	switch {
	case e.Code == pgerrcode.UndefinedTable, e.Code == pgerrcode.UndefinedColumn, pgerrcode.IsIntegrityConstraintViolation(e.Code):
		return false
	case l.fidelity == rewrite.Changed:
		// Only DDL can tell the difference, or an expression for which an integer has become a bigint.
		return slices.Contains(names, l.table) && (s.Defines() && e.Position == 0 || l.isColumn && strings.Contains(e.Message, "bigint"))
	case l.isColumn:
		// A view hides the table's name.
		return slices.Contains(names, l.table) || slices.Contains(typeErrors, e.Code)
	}
	return !pgerrcode.IsDataException(e.Code) && e.Code != pgerrcode.UndefinedFunction
}

// explainUndefined looks for the name that an error misses. Not every error says
// where that name is; then any will do.
func (g *gaps) explainUndefined(s *step, e *pgconn.PgError) *place {
	if !isUndefined(e) {
		return nil
	}
	text := s.Text
	if chars := []rune(text); e.Position > 0 && int(e.Position) <= len(chars) {
		text = leadingName(string(chars[e.Position-1:]))
	} else if e.Where != "" { // it is in a function's body
		text = e.Message
	}
	for _, name := range namesIn(text) {
		for _, owner := range possibleOwners(name) {
			if cause := g.missing[owner]; cause != nil {
				return cause
			}
		}
	}
	return nil
}

// possibleOwners returns a name and, if it is one that the server gives to a table's
// sequence, index or constraint, each name that the table may have.
func possibleOwners(name string) []string {
	words := strings.Split(name, "_")
	owners := []string{name}
	if slices.Contains([]string{"seq", "pkey", "key", "fkey", "check", "idx"}, strings.TrimRight(words[len(words)-1], "0123456789")) {
		for n := len(words) - 1; n > 0; n-- {
			owners = append(owners, strings.Join(words[:n], "_"))
		}
	}
	return owners
}
