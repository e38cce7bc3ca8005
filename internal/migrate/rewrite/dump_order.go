package rewrite

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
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
		for _, need := range needsOf(d) {
			name := need.Name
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

// needsOf returns the objects that must exist before a statement, with those that a function's text may name.
// pg_dump turns the check of bodies off, and DSQL cannot. Of PL/pgSQL, it checks only the declarations.
func needsOf(d *Draft) []parse.Reference {
	body, language := parse.BodyOf(d.Node.GetCreateFunctionStmt())
	tokens := parse.Tokens(body)
	if language != "sql" {
		tokens = tokens[:parse.IndexOfWord(tokens, "begin")]
	}
	return append(parse.References(d.Node), bodies.Mentions(tokens)...)
}

// UnderDefaultPath creates a function of a dump under the search path that its
// callers will have. The dump's own is empty, so a body with bare names fails its check.
func UnderDefaultPath(function Statement) Rewrite {
	rewrite := exact(statementf("RESET search_path"), function, statementf("SELECT pg_catalog.set_config('search_path', '', false)"))
	rewrite.Parted = true
	return rewrite
}
