package rewrite

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// UnwrapGuard takes a statement out of the DO block in which it stands only for want
// of IF NOT EXISTS, if DSQL would refuse the block.
func (d *Draft) UnwrapGuard() {
	body := bodies.OfBlock(d.Node)
	tokens := parse.Tokens(strings.TrimRight(body, "; \t\n"))
	condition, guarded := cutGuard(tokens)
	if len(guarded) == 0 {
		return
	}
	inner, err := parse.Tree(body[guarded[0].Offset:guarded[len(guarded)-1].Offset])
	unwrapped := Draft{Statement: Statement{Node: inner}}
	name, isCreation := unwrapped.createdName()
	if err != nil || !isCreation {
		return
	}
	asksForIt := slices.ContainsFunc(condition, func(t parse.Token) bool { return t.Text == parse.QuoteLiteral(name) })
	if condition == nil || asksForIt && unwrapped.Refusal("") != nil {
		d.Node, d.IsGuarded, d.Changes = inner, true, append(d.Changes, exact())
	}
}

// IsDone reports whether a guarded statement adds a constraint that its table has.
func (r *Rewriter) IsDone(d *Draft) bool {
	if !d.IsGuarded || len(d.actions()) != 1 {
		return false
	}
	name := d.actions()[0].Def.GetConstraint().GetConname()
	table, exists := r.db.Relation(d.Node.GetAlterTableStmt().Relation).(*catalog.Table)
	return exists && name != "" && (table.Constraint(name) != nil || r.uniqueIndexes[tableConstraint{table.ID, name}])
}

// cutGuard returns the tokens that a block guards, up to their semicolon, and the
// condition if that is the guard. It returns none for a block of any other form.
func cutGuard(block []parse.Token) (condition, guarded []parse.Token) {
	for _, handled := range []string{"duplicate_object", "duplicate_column"} {
		if inner := between(block, "begin", "exception when "+handled+" then null ; end"); inner != nil {
			return nil, inner
		}
	}
	inner := between(block, "begin if not exists", "end if ; end")
	then := slices.IndexFunc(inner, func(t parse.Token) bool { return t.Is("then") })
	readsCatalog := func(t parse.Token) bool {
		return strings.HasPrefix(t.Name(), "pg_") || t.Name() == "information_schema"
	}
	if then < 1 || inner[then-1].Text != ")" || !slices.ContainsFunc(inner[:then], readsCatalog) {
		return nil, nil
	}
	return inner[:then], inner[then+1:]
}

// between returns the tokens between some first and last words, or nil if those are others.
func between(tokens bodies.Clause, firstWords, lastWords string) []parse.Token {
	first, last := strings.Fields(firstWords), strings.Fields(lastWords)
	end := len(tokens) - len(last)
	if end <= len(first) || !tokens.Starts(first...) || !tokens[end:].Starts(last...) {
		return nil
	}
	return tokens[len(first):end]
}

// createdName returns that of the one enum, label, column or constraint that a statement creates.
func (d *Draft) createdName() (name string, isCreation bool) {
	if enum := d.Node.GetCreateEnumStmt(); enum != nil {
		return parse.LastName(enum.TypeName), true
	}
	if alter := d.Node.GetAlterEnumStmt(); alter != nil {
		return alter.NewVal, alter.OldVal == ""
	}
	actions := d.actions()
	if len(actions) != 1 {
		return "", false
	}
	if actions[0].Subtype == pg.AlterTableType_AT_AddColumn {
		return ColumnOf(actions[0]), true
	}
	return actions[0].Def.GetConstraint().GetConname(), actions[0].Subtype == pg.AlterTableType_AT_AddConstraint
}
