package rewrite

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// sorter puts each statement of a dump after what it needs, and otherwise keeps their order.
type sorter struct {
	*arrangement
	// definitions holds the statements that create something, by its bare name.
	definitions map[string][]*Draft
	placed      map[*Draft]bool
	sorted      []*Draft
}

func (a *arrangement) sort(drafts []*Draft) []*Draft {
	s := &sorter{arrangement: a, definitions: map[string][]*Draft{}, placed: map[*Draft]bool{}}
	kinds := []string{"CREATE TABLE", "CREATE VIEW", "CREATE SEQUENCE", "CREATE TYPE", "CREATE DOMAIN", "CREATE FUNCTION", "CREATE PROCEDURE"}
	for _, d := range drafts {
		if slices.Contains(kinds, d.Source.Kind) && len(d.Source.Objects) > 0 && !d.Absorbed {
			// A view that is first created as a dummy is there from then on.
			if name := d.Source.Objects[0].Name; s.definitions[name] == nil || !d.Node.GetViewStmt().GetReplace() {
				s.definitions[name] = append(s.definitions[name], d)
			}
		}
	}
	for _, d := range drafts {
		if d.WritesRows() && len(d.Source.Objects) > 0 {
			s.placeRows(a.table(d, d.Source.Objects[0]))
		}
		s.place(d)
	}
	return s.sorted
}

func (s *sorter) place(d *Draft) {
	if s.placed[d] {
		return
	}
	s.placed[d] = true
	if !d.Absorbed && strings.HasPrefix(d.Source.Kind, "CREATE") {
		for _, name := range neededNames(d) {
			for _, definition := range s.definitions[name.Name] {
				if name.Schema == "" || name == s.paths[definition].created(definition.Source.Objects[0]) {
					s.place(definition)
				}
			}
		}
	}
	s.sorted = append(s.sorted, d)
}

// placeRows puts a table's rows after those of the parents that it declares.
func (s *sorter) placeRows(table *Draft) {
	rows, isPending := s.rows[table]
	if table == nil || !isPending {
		return
	}
	delete(s.rows, table)
	for _, c := range table.constraints() {
		if c.Pktable != nil {
			s.placeRows(s.table(table, parse.NameOf(c.Pktable)))
		}
	}
	for _, d := range rows {
		s.place(d)
	}
}

// neededNames returns those of the objects that must exist before a statement.
func neededNames(d *Draft) (needed []parse.Name) {
	for _, r := range parse.References(d.Node) {
		needed = append(needed, r.Name)
	}
	return append(needed, namesInBody(d.Node.GetCreateFunctionStmt())...)
}

// namesInBody returns the words of a function's text that may name what it needs.
// pg_dump turns the check of bodies off, and DSQL cannot. Of PL/pgSQL, it checks only the declarations.
func namesInBody(function *pg.CreateFunctionStmt) (needed []parse.Name) {
	body, language := parse.BodyOf(function)
	for _, token := range parse.Tokens(body) {
		if language != "sql" && token.Name() == "begin" {
			break
		}
		if quoted, isString := strings.CutPrefix(token.Text, "'"); isString { // as in nextval('ids')
			parts, _ := parse.QualifiedName(strings.TrimSuffix(quoted, "'"))
			for _, part := range parts {
				needed = append(needed, parse.Name{Name: part})
			}
		}
		needed = append(needed, parse.Name{Name: token.Name()})
	}
	return needed
}

// UnderDefaultPath creates a function of a dump under the search path that its
// callers will have. The dump's own is empty, so a body with bare names fails its check.
func UnderDefaultPath(function Statement) Rewrite {
	rewrite := exact(statementf("RESET search_path"), function, statementf("SELECT pg_catalog.set_config('search_path', '', false)"))
	rewrite.Parted = true
	return rewrite
}
