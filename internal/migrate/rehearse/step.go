package rehearse

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/server"
)

// place is a statement as the user wrote it, at which findings point.
type place struct {
	file string
	line int
	text string
	// order ranks it among all the statements.
	order   int
	allowed []Code
	// isBackfill is set under the comment "-- dsql-local: backfill".
	isBackfill bool
}

func (p *place) String() string { return finding.Where(p.file, p.line) }

// covers reports whether a line of the file is one of the statement's.
func (p *place) covers(line int) bool {
	return p.line <= line && line <= p.line+strings.Count(p.text, "\n")
}

// step is a statement that is sent: the user's, or one on its behalf.
type step struct {
	*place
	migrate.Statement
	params     server.Params
	searchPath string
	// unexpanded is the step as planned, if psql's variables have changed its text.
	unexpanded *step
	// job is the id that it has returned, if any.
	job string
	// rows is the count that it has succeeded with.
	rows int64
	// possible holds the statements of its code that production may run.
	possible []possibleStatement
	// unbounded is the warning that it gets if it succeeds.
	unbounded *Finding
	// logged is set once the timeline has its failure, after which it may be retried.
	logged bool

	// A stand-in replaces a refused statement, which may be a stand-in itself.
	// depth counts those, and fidelity is the worst of their rewrites'. invented
	// marks a stand-in that does something which the user has not written.
	depth    int
	fidelity rewrite.Fidelity
	invented bool

	parsed bool
	node   *pg.Node
}

// derive returns a step that the rehearsal sends for the statement at a place.
func derive(at *place, text string) *step {
	s := &step{place: at, searchPath: defaultSearchPath}
	s.Text = text
	if outlines, _ := parse.Outlines(text); len(outlines) == 1 { // else the server says what is wrong
		s.Outline = outlines[0]
	}
	return s
}

// expanded returns the step with the values of psql's variables in its text.
func (s *step) expanded(variables migrate.Variables) *step {
	planned := cmp.Or(s.unexpanded, s)
	stmt := variables.Expand(planned.Statement)
	if stmt.Text == planned.Text {
		return planned
	}
	return &step{place: s.place, Statement: stmt, unexpanded: planned}
}

// tree returns the statement's parse tree, or nil if it has none.
func (s *step) tree() *pg.Node {
	if !s.parsed {
		s.node, _ = parse.Tree(s.Text) // the server reports syntax errors
		s.parsed = true
	}
	return s.node
}

func (s *step) statement() rewrite.Statement {
	return rewrite.Statement{Node: s.tree(), Async: s.Async}
}

func (s *step) is(kinds ...string) bool { return slices.Contains(kinds, s.Kind) }

func (s *step) commits() bool { return s.is("COMMIT", "END") }

// runsCode reports whether the statement may run others, and so DDL too.
func (s *step) runsCode() bool { return s.is("CALL", "DO", "SELECT") }

func (s *step) takesParameters() bool { return s.is("SELECT", "INSERT", "UPDATE", "DELETE", "CALL") }

// maySet reports whether the statement may change a setting.
func (s *step) maySet() bool { return s.is("SET", "RESET") || s.runsCode() }

// changes reports whether the statement is one of the user's that may change the database.
func (s *step) changes() bool {
	return !s.Implied && (s.Defines() || s.writes() || s.is("DO") || s.is("CALL") && !s.WaitsForJob())
}

// mayHold reports whether the statement's text holds any of some words, in any
// letter case. It spares the parsing of the many statements that hold none.
func (s *step) mayHold(words ...string) bool {
	text := strings.ToLower(s.Text)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// writes reports whether the statement may change rows.
func (s *step) writes() bool {
	return s.is("INSERT", "UPDATE", "DELETE") || s.CopyIn || s.is("SELECT") && len(parse.Writes(s.tree())) > 0
}

// deparse prints a part of a tree that the parser has made, which it always can.
func deparse(node *pg.Node) string {
	text, _ := parse.Deparse(node)
	return text
}
