package rewrite

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/internal/migrate/scratch"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Statement is a parse tree, with what the tree has no place for.
type Statement struct {
	Node  *pg.Node
	Async bool
	// Backfill marks a write of any number of rows, which must run in batches.
	Backfill bool
	// NeedsBuild marks a statement that must wait for the index build before it.
	NeedsBuild bool
	// LoadOnly marks a stand-in that DSQL refuses, and a loading connection takes.
	LoadOnly bool
}

// SQL prints the statement, without a semicolon.
func (s Statement) SQL() string {
	node, keyword := s.Node, "TABLE "
	if index := node.GetIndexStmt(); index != nil {
		node, keyword = printableIndex(index), "INDEX "
	}
	text, _ := parse.Deparse(node) // a whole statement can always be printed
	text = withoutStraySpaces(text)
	if s.Async {
		return strings.Replace(text, keyword, keyword+"ASYNC ", 1)
	}
	return text
}

// Refusal returns what DSQL's rules say to the tree alone, or nil. That spares printing and
// sending it. The text, if there is one, shows what the tree does not.
func (s Statement) Refusal(text string) *pgconn.PgError {
	if s.Node.GetNode() == nil {
		return nil
	}
	if err := rules.Check(parse.Statement{Node: s.Node, Text: text, Async: s.Async}); err != nil {
		return scratch.AsClientSees(pgerr.From(err))
	}
	return nil
}

// withoutStraySpaces mends the printer's "(CACHE 1 )" and "numeric(6, 2)".
func withoutStraySpaces(text string) string {
	if !strings.Contains(text, " )") && !strings.Contains(text, "numeric(") {
		return text
	}
	var tidy strings.Builder
	tokens, copied := parse.Tokens(text), 0
	for i, t := range tokens {
		isScale := i >= 4 && tokens[i-4].Text == "numeric" && tokens[i-3].Text == "(" && tokens[i-1].Text == ","
		if t.Text == ")" || isScale {
			tidy.WriteString(strings.TrimRight(text[copied:t.Offset], " "))
			copied = t.Offset
		}
	}
	return tidy.String() + text[copied:]
}

// printableIndex keeps the printer from writing the USING btree that the parser has assumed.
func printableIndex(index *pg.IndexStmt) *pg.Node {
	index = proto.CloneOf(index)
	if index.AccessMethod == "btree" {
		index.AccessMethod = ""
	}
	return &pg.Node{Node: &pg.Node_IndexStmt{IndexStmt: index}}
}

// statementf parses a statement of ours. Each argument is SQL, and so is quoted already.
func statementf(format string, args ...any) Statement {
	stmts, err := parse.Dump(fmt.Sprintf(format, args...))
	if err != nil || len(stmts) == 0 {
		// The printer has failed on a part of the user's tree. An empty statement does no harm.
		return Statement{Node: &pg.Node{}}
	}
	return Statement{Node: stmts[0].Node, Async: stmts[0].Async}
}

func backfillf(format string, args ...any) Statement {
	stmt := statementf(format, args...)
	stmt.Backfill = true
	return stmt
}

// setExpr replaces an expression in place. Each argument is SQL.
func setExpr(node *pg.Node, format string, args ...any) {
	if e, err := parse.Expr(fmt.Sprintf(format, args...)); err == nil {
		node.Node = e.Node
	}
}

func sqlOf(node *pg.Node) string { return Statement{Node: node}.SQL() }

func relationName(relation *pg.RangeVar) string {
	return parse.NameOf(relation).String()
}

// joinNames quotes a tree's list of names, and puts a separator between them.
func joinNames(names []*pg.Node, separator string) string {
	return strings.Join(parse.QuoteIdents(parse.Strings(names)), separator)
}
