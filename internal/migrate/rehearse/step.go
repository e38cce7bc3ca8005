package rehearse

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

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
}

func (p *place) String() string {
	if p.line == 0 {
		return p.file
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

// step is a statement that is sent: the user's, or one on its behalf.
type step struct {
	*place
	parse.Outline
	params     server.Params
	searchPath string
	// implied marks what the user's tool would add: BEGIN, COMMIT, a history row.
	implied bool
	// standIn counts the refused statements that this one replaces in turn.
	standIn int
	// logged is set once the timeline has its failure, after which it may be retried.
	logged bool

	parsed bool
	node   *pg.Node
}

// derive returns a step that the rehearsal sends for the statement at a place.
func derive(at *place, text string) *step {
	s := &step{place: at, Outline: parse.Outline{Text: text}}
	if outlines, _ := parse.Outlines(text); len(outlines) == 1 { // else the server says what is wrong
		s.Outline = outlines[0]
	}
	return s
}

// tree returns the statement's parse tree, or nil if it has none.
func (s *step) tree() *pg.Node {
	if !s.parsed {
		s.node, _ = parse.Tree(s.Text) // the server reports syntax errors
		s.parsed = true
	}
	return s.node
}

func (s *step) is(kinds ...string) bool { return slices.Contains(kinds, s.Kind) }

func (s *step) begins() bool  { return s.is("BEGIN", "START") }
func (s *step) commits() bool { return s.is("COMMIT", "END") }

func (s *step) ends() bool {
	return s.commits() || s.tree().GetTransactionStmt().GetKind() == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK
}

// onlyAction returns the action of an ALTER TABLE that has just one, or nil.
func (s *step) onlyAction() *pg.AlterTableCmd {
	if cmds := s.tree().GetAlterTableStmt().GetCmds(); len(cmds) == 1 {
		return cmds[0].GetAlterTableCmd()
	}
	return nil
}

// invented reports whether a stand-in does something that the user has not written.
func (s *step) invented() bool {
	return s.standIn > 0 && (derive(s.place, s.text).Kind != s.Kind ||
		addsUnvalidated(s) && !strings.Contains(strings.ToLower(s.text), strings.ToLower(s.onlyAction().Def.GetConstraint().Conname)))
}

// defines reports whether the statement may change the catalog.
func (s *step) defines() bool {
	verb, _, _ := strings.Cut(s.Kind, " ")
	return slices.Contains([]string{"CREATE", "ALTER", "DROP", "GRANT", "REVOKE", "COMMENT"}, verb)
}

// writes reports whether the statement may change rows.
func (s *step) writes() bool {
	return s.is("INSERT", "UPDATE", "DELETE") || s.CopyIn || s.is("SELECT") && len(writesOf(s.tree())) > 0
}

// writesOf returns the INSERT, UPDATE and DELETE statements in a tree.
func writesOf(tree *pg.Node) []*pg.Node {
	return slices.DeleteFunc(parse.Find[*pg.Node](tree), func(n *pg.Node) bool {
		return n.GetInsertStmt() == nil && n.GetUpdateStmt() == nil && n.GetDeleteStmt() == nil
	})
}

// deparse prints a part of a tree that the parser has made, which it always can.
func deparse(node *pg.Node) string {
	text, _ := parse.Deparse(node)
	return text
}

func quote(name string) string { return parse.Name{Name: name}.String() }

func nameOf(relation *pg.RangeVar) string {
	return parse.Name{Schema: relation.GetSchemaname(), Name: relation.GetRelname()}.String()
}

// quoteAll returns a tree's list of names as SQL.
func quoteAll(names []*pg.Node) (quoted []string) {
	for _, n := range names {
		quoted = append(quoted, quote(n.GetString_().GetSval()))
	}
	return quoted
}

// columnOf splits a column reference. The column of * is "".
func columnOf(ref *pg.ColumnRef) (table, column string) {
	for _, field := range ref.GetFields() {
		table, column = column, field.GetString_().GetSval()
	}
	return table, column
}
