package rehearse

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// markMissing notes the names that a failed statement would have defined, so
// that the statements which use them are not reported as well.
func (r *rehearsal) markMissing(s *step) {
	var names []string
	if strings.HasPrefix(s.Kind, "CREATE") {
		for _, object := range s.Objects {
			names = append(names, object.Name)
		}
	}
	for _, cmd := range parse.Find[*pg.AlterTableCmd](s.tree()) {
		if cmd.Subtype == pg.AlterTableType_AT_AddColumn || cmd.Subtype == pg.AlterTableType_AT_AddConstraint {
			names = append(names, cmd.Def.GetColumnDef().GetColname(), cmd.Def.GetConstraint().GetConname())
		}
		if cmd.Subtype == pg.AlterTableType_AT_AlterColumnType {
			r.retyped = append(r.retyped, retyped{s.tree().GetAlterTableStmt().GetRelation().GetRelname(), cmd.Name, s.place})
		}
	}
	for _, inner := range definitionsIn(s) {
		r.markMissing(inner)
	}
	names = append(names, s.tree().GetRenameStmt().GetNewname(), s.tree().GetSelectStmt().GetIntoClause().GetRel().GetRelname())
	for _, name := range names {
		if name != "" && r.missing[name] == nil {
			r.missing[name] = s.place
		}
	}
}

var definition = regexp.MustCompile(`(?is)\b(?:CREATE|ALTER)\s.*`)

// definitionsIn returns the DDL of a DO block, whatever conditions surround it.
func definitionsIn(s *step) (steps []*step) {
	for _, arg := range s.tree().GetDoStmt().GetArgs() {
		outlines, _ := parse.Outlines(arg.GetDefElem().Arg.GetString_().GetSval()) // those before a fault will do
		for _, o := range outlines {
			if text := definition.FindString(o.Text); text != "" {
				steps = append(steps, derive(s.place, text))
			}
		}
	}
	return steps
}

// retyped is a column whose type a failed statement would have set.
type retyped struct {
	table, column string
	by            *place
}

// markRetyped notes the columns that a stand-in has made text.
func (r *rehearsal) markRetyped(s, standIn *step) {
	meant, made := parse.Find[*pg.ColumnDef](s.tree()), parse.Find[*pg.ColumnDef](standIn.tree())
	for i, column := range made[:min(len(made), len(meant))] {
		if isText(column.TypeName) && !isText(meant[i].TypeName) && len(s.Objects) > 0 {
			r.retyped = append(r.retyped, retyped{s.Objects[0].Name, column.Colname, s.place})
		}
	}
}

func isText(t *pg.TypeName) bool {
	return len(t.GetNames()) == 1 && t.ArrayBounds == nil && proto.Equal(t.Names[0], pg.MakeStrNode("text"))
}

// causeOf returns the statement whose failure, already reported, explains this
// one, or nil.
func (r *rehearsal) causeOf(f failure) *place {
	if x := r.neededIndex(f); x != nil {
		if j := r.jobOf(x); j != nil && !j.open() {
			return j.by
		}
	}
	if slices.Contains(standInErrors, f.err.Code) && f.invented() {
		return f.place
	}
	return r.lacks(f.Text, f.err)
}

var (
	// standInErrors are those by which a stand-in shows that it is only a likeness.
	standInErrors = []string{pgerrcode.DuplicateObject, pgerrcode.DependentObjectsStillExist, pgerrcode.ForeignKeyViolation}
	// typeErrors are those that a column of the wrong type causes.
	typeErrors = []string{
		pgerrcode.DatatypeMismatch, pgerrcode.UndefinedFunction, pgerrcode.WrongObjectType, pgerrcode.CannotCoerce,
		pgerrcode.StringDataRightTruncationDataException, pgerrcode.NumericValueOutOfRange, pgerrcode.InvalidTextRepresentation,
	}
)

const identifier = `"(?:[^"]|"")+"|[\pL_][\pL\pN_$]*`

var (
	anyName    = regexp.MustCompile(identifier)
	dottedName = regexp.MustCompile(`^'?(?:` + identifier + `)(?:\.(?:` + identifier + `))*`)
	// impliedName matches what the server calls a table's sequences and constraints.
	impliedName = regexp.MustCompile(`_(?:seq|pkey|key|fkey|check|idx)\d*$`)
)

// lacks returns the failed statement that would have defined the name, or set the
// type, which an error misses. Not every error says where that name is; then any will do.
func (r *rehearsal) lacks(text string, e *pgconn.PgError) *place {
	if e.Routine == "" && slices.Contains(typeErrors, e.Code) {
		names := namesIn(text)
		for _, c := range r.retyped {
			if slices.Contains(names, c.table) && slices.Contains(names, c.column) {
				return c.by
			}
		}
	}
	if !isUndefined(e) {
		return nil
	}
	if chars := []rune(text); e.Position > 0 && int(e.Position) <= len(chars) {
		text = dottedName.FindString(string(chars[e.Position-1:]))
	}
	for _, name := range namesIn(text) {
		end := len(name)
		for impliedName.MatchString(name) && end > 0 && r.missing[name[:end]] == nil {
			end = max(strings.LastIndexByte(name[:end], '_'), 0)
		}
		if cause := r.missing[name[:end]]; cause != nil {
			return cause
		}
	}
	return nil
}

func namesIn(text string) []string {
	names := anyName.FindAllString(text, -1)
	for i, name := range names {
		if names[i] = strings.ToLower(name); name[0] == '"' {
			names[i] = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		}
	}
	return names
}
