package backfill

import (
	"cmp"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// A fragment is the user's SQL, which goes into a statement of ours. It must stay
// in its place there, or a write would leave its batch's range of keys. So it has
// to parse in that place, and a newline always follows it, to end a comment.

// parseFragment parses a flag's text as the end of a statement.
func parseFragment(flag, start, text string) (*pg.Node, error) {
	if slices.ContainsFunc(parse.Tokens(text), func(t parse.Token) bool { return t.Text == ";" }) {
		return nil, fmt.Errorf("%s must not hold a semicolon", flag)
	}
	tree, err := parse.Tree(start + text)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", flag, pgerr.From(err).Message)
	}
	if len(parse.Find[*pg.ParamRef](tree)) > 0 {
		return nil, fmt.Errorf("%s must not hold a parameter, such as $1", flag)
	}
	update := tree.GetUpdateStmt()
	if update.GetFromClause() != nil || update.GetWhereClause() != nil || update.GetReturningList() != nil || tree.GetDeleteStmt().GetReturningList() != nil {
		return nil, fmt.Errorf("%s must not hold FROM, WHERE or RETURNING outside a subquery", flag)
	}
	return tree, nil
}

// selectStart can be followed by a select list and by nothing else.
const selectStart = "INSERT INTO t DEFAULT VALUES RETURNING "

func (o Options) checkFragments() error {
	_, whereErr := parseFragment("--where", "DELETE FROM t WHERE ", cmp.Or(o.Where, "true"))
	_, selectErr := parseFragment("--select", selectStart, cmp.Or(o.Select, "1"))
	_, setErr := assigned(cmp.Or(o.Set, "v = 1"))
	return cmp.Or(whereErr, setErr, selectErr)
}

// assigned returns the columns to the left of the equals signs of --set.
func assigned(set string) ([]string, error) {
	tree, err := parseFragment("--set", "UPDATE t SET ", set)
	return lists.Map(tree.GetUpdateStmt().GetTargetList(), func(target *pg.Node) string { return target.GetResTarget().Name }), err
}

// names reads identifiers with commas between them.
func names(flag, text string) ([]string, error) {
	list, ok := parse.NameList(text, ',')
	if !ok || len(list) == 0 {
		return nil, fmt.Errorf("%s takes names only, with commas between them", flag)
	}
	return list, nil
}

func oneName(flag, text string) (string, error) {
	list, err := names(flag, text)
	if err != nil {
		return "", err
	}
	if len(list) > 1 {
		return "", fmt.Errorf("%s takes one name, but holds %d", flag, len(list))
	}
	return list[0], nil
}
