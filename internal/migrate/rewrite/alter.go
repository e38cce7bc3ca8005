package rewrite

import (
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// declareLast is the way out of what a new database cannot be altered to.
const declareLast = "Declare the table as it is in the end, or convert a pg_dump of the migrated database."

// alteration collects the statements that replace one action of ALTER TABLE.
type alteration struct {
	*Rewriter
	Rewrite
	relation *pg.RangeVar
	// table is as it was before the action, and name is its name as SQL.
	table *catalog.Table
	name  string
}

func (r *Rewriter) mendAlterTable(stmt Statement, e *pgconn.PgError) Rewrite {
	alter, rule := stmt.Node.GetAlterTableStmt(), rules.ByID(e.Routine)
	if rule == rules.AsyncAction {
		return exact(Statement{Node: stmt.Node})
	}
	if len(alter.Cmds) > 1 {
		return part(stmt.Node)
	}
	action := alter.Cmds[0].GetAlterTableCmd()
	table, _ := r.db.Relation(alter.Relation).(*catalog.Table)
	a := &alteration{Rewriter: r, relation: alter.Relation, table: table, name: relationName(alter.Relation)}
	switch {
	case slices.Contains(tuningActions, action.Subtype):
	case slices.Contains(absentKinds, alter.Objtype):
	case action.Subtype == pg.AlterTableType_AT_AttachPartition, action.Subtype == pg.AlterTableType_AT_DetachPartition:
		a.then(manual(partitionNote))
	case table == nil && alter.MissingOk && r.options.NewDatabase:
	case table == nil:
		a.then(manual(""))
	case rule == rules.SyncValidate:
		a.validate(action.Name)
	case rule == rules.SetDataType && r.options.NewDatabase:
		a.replaceColumn(action.Name, action.Def.GetColumnDef())
	case (rule == rules.DropPrimaryKey || rule == rules.DropKeyColumn) && r.options.NewDatabase:
		a.then(manual("A table's primary key cannot change. " + declareLast))
	case rule == rules.SetNotNull:
		a.setNotNull(action.Name)
	case rule == rules.AddConstraint:
		a.addConstraint(action.Def.GetConstraint())
	case rule == rules.AddColumnConstraint, rule == rules.Serial && action.Subtype == pg.AlterTableType_AT_AddColumn:
		a.addColumn(stmt, action)
	case action.Subtype == pg.AlterTableType_AT_AddColumn:
		return r.mendColumn(stmt, e)
	case action.Subtype == pg.AlterTableType_AT_AddIdentity && (rule == rules.IdentityCache || rule == rules.CacheSize):
		setCacheOne(action)
		a.then(cacheChange(rule, stmt))
	case action.Subtype == pg.AlterTableType_AT_SetIdentity && rule == rules.CacheSize:
		action.Def = pg.MakeListNode(withCacheOne(action.Def.GetList().GetItems()))
		a.then(cacheChange(rule, stmt))
	default:
		a.then(manual(""))
	}
	a.Column = ColumnOf(action)
	return a.Rewrite
}

// ColumnOf returns the column that an action of ALTER TABLE is about, or "".
func ColumnOf(action *pg.AlterTableCmd) string {
	switch action.Subtype {
	case pg.AlterTableType_AT_AddColumn:
		return action.Def.GetColumnDef().Colname
	case pg.AlterTableType_AT_AlterColumnType, pg.AlterTableType_AT_ColumnDefault, pg.AlterTableType_AT_DropColumn,
		pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_DropNotNull, pg.AlterTableType_AT_DropExpression,
		pg.AlterTableType_AT_AddIdentity, pg.AlterTableType_AT_SetIdentity, pg.AlterTableType_AT_DropIdentity,
		pg.AlterTableType_AT_SetStatistics, pg.AlterTableType_AT_SetCompression:
		return action.Name
	}
	return ""
}

// part makes a statement of each action.
func part(node *pg.Node) Rewrite {
	alter := node.GetAlterTableStmt()
	rewrite := Rewrite{Parted: true}
	var retyped []string
	for _, action := range inRunningOrder(alter) {
		if action.Subtype == pg.AlterTableType_AT_AlterColumnType {
			isRetyped := func(ref *pg.ColumnRef) bool { return slices.Contains(retyped, parse.LastName(ref.Fields)) }
			if slices.ContainsFunc(parse.Find[*pg.ColumnRef](action), isRetyped) {
				return manual("USING reads a column whose type the same statement changes. Change one type in each statement.")
			}
			retyped = append(retyped, action.Name)
		}
		alter.Cmds = []*pg.Node{{Node: &pg.Node_AlterTableCmd{AlterTableCmd: action}}}
		rewrite.Statements = append(rewrite.Statements, Statement{Node: proto.CloneOf(node)})
	}
	return rewrite
}

// inRunningOrder returns a statement's actions as PostgreSQL runs them: what drops, what
// changes a type, what adds a column, the rest, and then what adds a constraint.
func inRunningOrder(alter *pg.AlterTableStmt) []*pg.AlterTableCmd {
	var drops, types, columns, others, constraints []*pg.AlterTableCmd
	for _, node := range alter.GetCmds() {
		switch action := node.GetAlterTableCmd(); action.Subtype {
		case pg.AlterTableType_AT_DropColumn, pg.AlterTableType_AT_DropConstraint, pg.AlterTableType_AT_DropNotNull,
			pg.AlterTableType_AT_DropIdentity, pg.AlterTableType_AT_DropExpression:
			drops = append(drops, action)
		case pg.AlterTableType_AT_AlterColumnType:
			types = append(types, action)
		case pg.AlterTableType_AT_AddColumn:
			columns = append(columns, action)
		case pg.AlterTableType_AT_AddConstraint, pg.AlterTableType_AT_ValidateConstraint:
			constraints = append(constraints, action)
		case pg.AlterTableType_AT_ColumnDefault:
			if action.Def == nil {
				drops = append(drops, action)
			} else {
				others = append(others, action)
			}
		default:
			others = append(others, action)
		}
	}
	return slices.Concat(drops, types, columns, others, constraints)
}

func (a *alteration) add(statements ...Statement) { a.Statements = append(a.Statements, statements...) }

// addColumn adds the bare column, then its values, and then its constraints.
// Each of the statements can be run again.
func (a *alteration) addColumn(stmt Statement, action *pg.AlterTableCmd) {
	column := action.Def.GetColumnDef()
	constraints := foldAttributes(column.Constraints)
	column.Constraints = nil
	if catalog.FindColumn(a.table.Columns, column.Colname) >= 0 {
		a.add(stmt) // which is skipped or fails, as the original would be
		return
	}
	action.MissingOk = true
	if isSerial(column) {
		column.TypeName, constraints = bigint(), append(constraints, newIdentity())
		a.then(changed("The serial column becomes a bigint.", widerNote))
	}
	a.add(stmt)
	for _, c := range constraints {
		a.fill(column.Colname, c)
	}
	for _, c := range constraints {
		own := []*pg.Node{pg.MakeStrNode(column.Colname)}
		switch c.Contype {
		case pg.ConstrType_CONSTR_NOTNULL, pg.ConstrType_CONSTR_IDENTITY:
			a.setNotNull(column.Colname)
		case pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE:
			c.Keys = own
			a.addConstraint(c)
		case pg.ConstrType_CONSTR_FOREIGN:
			c.FkAttrs = own
			a.addConstraint(c)
		case pg.ConstrType_CONSTR_CHECK:
			a.addConstraint(c)
		}
	}
}

// fill gives a new column the values that one of its constraints would have.
func (a *alteration) fill(column string, c *pg.Constraint) {
	name := parse.QuoteIdent(column)
	switch c.Contype {
	case pg.ConstrType_CONSTR_DEFAULT:
		if !parse.Uncast(c.RawExpr).GetAConst().GetIsnull() {
			a.fillByDefault(name, sqlOf(c.RawExpr), mayBeNull(c.RawExpr))
		}
	case pg.ConstrType_CONSTR_IDENTITY:
		sequence := parse.Name{Schema: a.relation.Schemaname, Name: a.newRelationName(column, "seq")}.String()
		create := statementf("CREATE SEQUENCE IF NOT EXISTS %s OWNED BY %s.%s", sequence, a.name, name)
		options := withoutOption(slices.Clone(c.Options), "sequence_name")
		if parse.OptionsByName(options)["cache"] == nil {
			options = withCacheOne(options)
		}
		create.Node.GetCreateSeqStmt().Options = append(options, create.Node.GetCreateSeqStmt().Options...)
		a.add(create)
		a.fillByDefault(name, "nextval("+parse.QuoteLiteral(sequence)+")", false)
		a.then(changed("", "The column gets a sequence for its default, and is no identity."))
	case pg.ConstrType_CONSTR_GENERATED:
		a.then(manual("Only CREATE TABLE can declare a generated column. Compute the value in the application, or in a view."))
		a.then(a.fillWith(name, sqlOf(c.RawExpr)))
	}
}

// fillWith returns the backfill of a new column from an expression. Both are SQL.
func (a *alteration) fillWith(column, value string) Rewrite {
	return a.sweep(a.table, backfillf("UPDATE %s SET %s = %s WHERE %[2]s IS NULL AND (%[3]s) IS NOT NULL", a.name, column, value))
}

// mayBeNull reports whether a default is more than a constant, the time or a new id.
func mayBeNull(value *pg.Node) bool {
	neverNull := []string{"now", "clock_timestamp", "statement_timestamp", "transaction_timestamp", "gen_random_uuid", "uuid_generate_v4", "nextval"}
	value = parse.Uncast(value)
	return value.GetAConst() == nil && value.GetSqlvalueFunction() == nil &&
		!slices.ContainsFunc(parse.Find[*pg.FuncCall](value), func(call *pg.FuncCall) bool { return slices.Contains(neverNull, parse.FunctionName(call)) })
}

func (a *alteration) fillByDefault(column, value string, mayBeNull bool) {
	a.then(changed("The column is added bare, and then gets its default and a backfill.", "Until that ends, old rows have NULL.",
		statementf("ALTER TABLE %s ALTER %s SET DEFAULT %s", a.name, column, value)))
	if mayBeNull { // A backfill would never be done with such rows.
		a.then(a.fillWith(column, value))
		return
	}
	a.then(a.sweep(a.table, backfillf("UPDATE %s SET %s = DEFAULT WHERE %[2]s IS NULL", a.name, column)))
}
