package sql

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/internal/parse"
)

// Tree parses one statement, for a tool that must know more of it than Split
// tells. The tree has no place for DSQL's ASYNC, which the Outline records.
func Tree(statement string) (*pg.Node, error) {
	stmts, err := parse.Script(statement)
	if err != nil {
		return nil, err
	}
	if len(stmts) != 1 {
		return nil, fmt.Errorf("the text holds %d statements, not one", len(stmts))
	}
	return stmts[0].Node, nil
}

// Deparse prints a statement or an expression of such a tree as SQL.
func Deparse(node *pg.Node) (string, error) { return parse.Deparse(node) }
