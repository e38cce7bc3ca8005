package rehearse

import (
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"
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
	for _, cmd := range find[*pg.AlterTableCmd](s.tree()) {
		if cmd.Subtype == pg.AlterTableType_AT_AddColumn || cmd.Subtype == pg.AlterTableType_AT_AddConstraint {
			names = append(names, cmd.Def.GetColumnDef().GetColname(), cmd.Def.GetConstraint().GetConname())
		}
	}
	names = append(names, s.tree().GetRenameStmt().GetNewname(), s.tree().GetSelectStmt().GetIntoClause().GetRel().GetRelname())
	for _, name := range names {
		if name != "" && r.missing[name] == nil {
			r.missing[name] = s.place
		}
	}
}

// causeOf returns the statement whose failure, already reported, explains this
// one, or nil.
func (r *rehearsal) causeOf(f failure) *place {
	if x := r.neededIndex(f); x != nil {
		if j := r.jobOf(x); j != nil && !j.open() {
			return j.by
		}
	}
	return r.lacks(f.Text, f.err)
}

const identifier = `"(?:[^"]|"")+"|[\pL_][\pL\pN_$]*`

var (
	anyName    = regexp.MustCompile(identifier)
	dottedName = regexp.MustCompile(`^(?:` + identifier + `)(?:\.(?:` + identifier + `))*`)
)

// lacks returns the failed statement that would have defined the name which an
// error misses. Not every error says where that name is; then any will do.
func (r *rehearsal) lacks(text string, e *pgconn.PgError) *place {
	if !isUndefined(e) {
		return nil
	}
	if chars := []rune(text); e.Position > 0 && int(e.Position) <= len(chars) {
		text = dottedName.FindString(string(chars[e.Position-1:]))
	}
	for _, name := range anyName.FindAllString(text, -1) {
		if name[0] == '"' {
			name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		} else {
			name = strings.ToLower(name)
		}
		if cause := r.missing[name]; cause != nil {
			return cause
		}
	}
	return nil
}
