package rewrite

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// Follow returns what must run after a statement that DSQL has taken, because of
// an earlier rewrite: DROP NOT NULL must drop the check that stands for it, and LIKE must copy that.
func (r *Rewriter) Follow(taken Statement) (statements []Statement) {
	if create := taken.Node.GetCreateStmt(); create != nil {
		return r.copyNotNull(create)
	}
	alter := taken.Node.GetAlterTableStmt()
	for _, node := range alter.GetCmds() {
		action := node.GetAlterTableCmd()
		if action.Subtype != pg.AlterTableType_AT_DropNotNull || len(r.notNull) == 0 {
			continue
		}
		table, exists := r.db.Relation(alter.Relation).(*catalog.Table)
		if !exists {
			return nil
		}
		if check := r.notNullCheck(table, catalog.FindColumn(table.Columns, action.Name)); check != "" {
			a := alteration{name: relationName(alter.Relation)}
			statements = append(statements, a.dropping(check))
		}
	}
	return statements
}

func (r *Rewriter) copyNotNull(create *pg.CreateStmt) (statements []Statement) {
	for _, element := range create.TableElts {
		like := element.GetTableLikeClause()
		if like == nil {
			continue
		}
		model, isTable := r.db.Relation(like.Relation).(*catalog.Table)
		for i := 0; isTable && i < len(model.Columns); i++ {
			if r.notNullCheck(model, i) != "" {
				statements = append(statements, statementf("ALTER TABLE %s ALTER %s SET NOT NULL", relationName(create.Relation), parse.QuoteIdent(model.Columns[i].Name)))
			}
		}
	}
	return statements
}

// Yield renames each check that stands for NOT NULL, if a statement of the user's is about
// to add or drop a constraint of its name. The statements must run before that one.
func (r *Rewriter) Yield(d *Draft) (statements []Statement) {
	for _, action := range d.actions() {
		name := action.Def.GetConstraint().GetConname()
		if action.Subtype == pg.AlterTableType_AT_DropConstraint {
			name = action.Name
		}
		if !strings.Contains(name, "_not_null") {
			continue
		}
		relation := d.Node.GetAlterTableStmt().Relation
		table, exists := r.db.Relation(relation).(*catalog.Table)
		if !exists || !r.notNull[tableConstraint{table.ID, name}] || table.Constraint(name) == nil {
			continue
		}
		other := freeName(name, func(name string) bool { return table.Constraint(name) != nil })
		delete(r.notNull, tableConstraint{table.ID, name})
		r.notNull[tableConstraint{table.ID, other}] = true
		statements = append(statements, renameConstraint(relation, name, other))
	}
	return statements
}

// Adapt rewrites a statement that has yet to run, if it speaks of something that
// an earlier rewrite has made otherwise. It reports whether it has.
func (r *Rewriter) Adapt(stmt Statement) (Rewrite, bool) {
	if rename := stmt.Node.GetRenameStmt(); rename.GetRenameType() == pg.ObjectType_OBJECT_TABCONSTRAINT {
		return r.adaptRename(rename)
	}
	alter := stmt.Node.GetAlterTableStmt()
	for _, node := range alter.GetCmds() {
		rewrite, isAdapted := r.adaptAction(alter.Relation, node.GetAlterTableCmd())
		if isAdapted && len(alter.Cmds) > 1 {
			return part(proto.CloneOf(stmt.Node)), true
		}
		if isAdapted {
			return rewrite, true
		}
	}
	return Rewrite{}, false
}

func (r *Rewriter) adaptRename(rename *pg.RenameStmt) (Rewrite, bool) {
	table, exists := r.db.Relation(rename.Relation).(*catalog.Table)
	if !exists || !r.uniqueIndexes[tableConstraint{table.ID, rename.Subname}] {
		return Rewrite{}, false
	}
	r.uniqueIndexes[tableConstraint{table.ID, rename.Newname}] = true
	index := parse.Name{Schema: rename.Relation.Schemaname, Name: rename.Subname}
	return exact(statementf("ALTER INDEX %s RENAME TO %s", index, parse.QuoteIdent(rename.Newname))), true
}

func (r *Rewriter) adaptAction(relation *pg.RangeVar, action *pg.AlterTableCmd) (Rewrite, bool) {
	if !slices.Contains([]pg.AlterTableType{pg.AlterTableType_AT_DropConstraint, pg.AlterTableType_AT_ColumnDefault}, action.Subtype) {
		return Rewrite{}, false
	}
	table, exists := r.db.Relation(relation).(*catalog.Table)
	if !exists {
		return Rewrite{}, false
	}
	if action.Subtype == pg.AlterTableType_AT_DropConstraint {
		drop := statementf("DROP INDEX IF EXISTS %s", parse.Name{Schema: relation.Schemaname, Name: action.Name})
		drop.Node.GetDropStmt().Behavior = action.Behavior
		return exact(drop), r.uniqueIndexes[tableConstraint{table.ID, action.Name}] && table.Constraint(action.Name) == nil
	}
	// A serial column could be given another default, and the identity that it has become cannot.
	position := catalog.FindColumn(table.Columns, action.Name)
	if position < 0 || table.Columns[position].Identity != catalog.IdentityByDefault {
		return Rewrite{}, false
	}
	alter := "ALTER TABLE " + relationName(relation) + " ALTER " + parse.QuoteIdent(action.Name)
	rewrite := changed("The column ceases to be an identity.", "Its sequence is dropped with that.", statementf("%s DROP IDENTITY IF EXISTS", alter))
	if action.Def != nil {
		rewrite.then(exact(statementf("%s SET DEFAULT %s", alter, sqlOf(action.Def))))
	}
	rewrite.Column = action.Name
	return rewrite, true
}
