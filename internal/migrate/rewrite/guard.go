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
	condition, guarded := cutGuard(bodies.Clauses(body))
	if len(guarded) == 0 {
		return
	}
	inner, err := parse.Tree(bodies.TextOf(body, guarded))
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

// cutGuard returns the statement that a block guards, and the condition if that is the
// guard. It returns neither for a block of any other form.
func cutGuard(block []bodies.Clause) (condition, guarded bodies.Clause) {
	if len(block) != 5 || !block[0].Starts("begin") || !block[4].Starts("end") {
		return nil, nil
	}
	first, second, third := block[1], block[2], block[3]
	isHandler := len(second) == 3 && second.Starts("exception", "when") && second[2].Is("duplicate_object", "duplicate_column")
	switch {
	case isHandler && third.Starts("null"):
		return nil, first
	case asksCatalogAlone(first) && third.Starts("end", "if"):
		return first, second
	}
	return nil, nil
}

// asksCatalogAlone recognises an IF whose whole condition is one NOT EXISTS on the catalogs.
func asksCatalogAlone(head bodies.Clause) bool {
	start := []string{"if", "not", "exists", "("}
	if !head.Starts(start...) {
		return false
	}
	query := head[len(start):]
	namesCatalog := func(t parse.Token) bool {
		return strings.HasPrefix(t.Name(), "pg_") || t.Name() == "information_schema"
	}
	return parse.IndexOfWord(query, ")") == len(query)-1 && slices.ContainsFunc(query, namesCatalog)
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
