package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// spareName is that of an object which is made only on a copy of the database.
const spareName = "dsql_local_trial"

const (
	immediateKey  = "The key is not deferrable."
	partitionNote = "DSQL spreads a table over its storage by itself. Keep the rows of all the partitions in the one table."
)

// mendCreateTable leaves an ordinary table. One that takes its columns from
// another stays refused.
func (r *Rewriter) mendCreateTable(stmt Statement, e *pgconn.PgError) Rewrite {
	create := stmt.Node.GetCreateStmt()
	if create.Partbound != nil {
		return manual(partitionNote)
	}
	if create.InhRelations != nil || create.OfTypename != nil {
		return manual("")
	}
	switch rules.ByID(e.Routine) {
	case rules.UnloggedTable:
		create.Relation.Relpersistence = "p"
		return exact(stmt)
	case rules.TemporaryTable:
		if r.options.NewDatabase && r.db.Relation(&pg.RangeVar{Relname: create.Relation.Relname}) != nil {
			return manual("An ordinary table could not hide the other one of its name. Rename it, or drop that one first.")
		}
		if create.Oncommit == pg.OnCommitAction_ONCOMMIT_DELETE_ROWS {
			return manual("Use an ordinary table, and delete its rows before each COMMIT.")
		}
		create.Relation.Relpersistence, create.Relation.Schemaname, create.Oncommit = "p", "", pg.OnCommitAction_ONCOMMIT_NOOP
		return changed("The temporary table becomes an ordinary one.", "Every connection then sees the table, and it stays until it is dropped.", stmt)
	case rules.Partition:
		create.Partspec = nil
		return manual(partitionNote, stmt)
	case rules.TableClause:
		create.AccessMethod, create.Options, create.Tablespacename, create.Oncommit = "", nil, "", pg.OnCommitAction_ONCOMMIT_NOOP
		for _, c := range parse.Find[*pg.Constraint](create) {
			if isKey(c) {
				c.Options, c.Indexspace = nil, ""
			}
		}
		return exact(stmt)
	case rules.Exclusion:
		create.TableElts = withoutConstraints(create.TableElts, pg.ConstrType_CONSTR_EXCLUSION)
		return manual("", stmt)
	case rules.DeferrableKey:
		makeKeysImmediate(create)
		return changed(immediateKey, "The key is then checked at each row.", stmt)
	case rules.DeclaredKeySize:
		return unboundKeyColumn(stmt)
	}
	return r.mendColumn(stmt, e)
}

// DropAtCommit takes a statement that has yet to run. If that makes a new table with
// ON COMMIT DROP, it returns the DROP.
func (r *Rewriter) DropAtCommit(node *pg.Node) []Statement {
	table, action := node.GetCreateStmt().GetRelation(), node.GetCreateStmt().GetOncommit()
	if into := node.GetCreateTableAsStmt().GetInto(); into != nil {
		table, action = into.Rel, into.OnCommit
	}
	if action != pg.OnCommitAction_ONCOMMIT_DROP || r.db.Relation(&pg.RangeVar{Relname: table.Relname}) != nil {
		return nil
	}
	return []Statement{statementf("DROP TABLE IF EXISTS %s", parse.QuoteIdent(table.Relname))}
}

// StandInTable leaves out of a CREATE TABLE the default or the constraint that meets
// an error, so that there is a table for later statements. Where no such part is at
// fault, the result has no statements.
func (r *Rewriter) StandInTable(failed Statement, e *pgconn.PgError) Rewrite {
	if failed.Node.GetCreateStmt() == nil {
		return manual("")
	}
	trial := Statement{Node: proto.CloneOf(failed.Node)}
	standIn := Statement{Node: proto.CloneOf(failed.Node)}
	twins := parse.Find[*pg.Constraint](standIn.Node)
	kinds := []pg.ConstrType{
		pg.ConstrType_CONSTR_DEFAULT, pg.ConstrType_CONSTR_GENERATED, pg.ConstrType_CONSTR_CHECK, pg.ConstrType_CONSTR_FOREIGN, pg.ConstrType_CONSTR_UNIQUE,
	}
	// Several may meet the same error, so each stays out of the later trials.
	for i, c := range parse.Find[*pg.Constraint](trial.Node) {
		if !slices.Contains(kinds, c.Contype) {
			continue
		}
		removeConstraint(trial.Node.GetCreateStmt(), c)
		if _, again := r.db.Try(trial); again == nil || again.Message != e.Message {
			rewrite := manual("", standIn)
			rewrite.Column = removeConstraint(standIn.Node.GetCreateStmt(), twins[i])
			rewrite.Summary, rewrite.Location = "Until then the table lacks that default or constraint.", max(int(c.Location), 0)
			return rewrite
		}
	}
	return manual("")
}

// removeConstraint returns the name of the column that had it, or "" if the table had.
func removeConstraint(create *pg.CreateStmt, c *pg.Constraint) string {
	isIt := func(n *pg.Node) bool { return n.GetConstraint() == c }
	create.TableElts = slices.DeleteFunc(create.TableElts, isIt)
	for _, column := range parse.Find[*pg.ColumnDef](create) {
		start := slices.IndexFunc(column.Constraints, isIt)
		if start < 0 {
			continue
		}
		end := start + 1
		for end < len(column.Constraints) && column.Constraints[end].GetConstraint().Contype >= pg.ConstrType_CONSTR_ATTR_DEFERRABLE {
			end++
		}
		column.Constraints = slices.Delete(column.Constraints, start, end)
		return column.Colname
	}
	return ""
}

func isKey(c *pg.Constraint) bool {
	return c.Contype == pg.ConstrType_CONSTR_PRIMARY || c.Contype == pg.ConstrType_CONSTR_UNIQUE
}

func withoutConstraints(list []*pg.Node, kinds ...pg.ConstrType) []*pg.Node {
	return slices.DeleteFunc(list, func(n *pg.Node) bool { return slices.Contains(kinds, n.GetConstraint().GetContype()) })
}

// foldAttributes moves each DEFERRABLE and its like, which in a column is a node of
// its own, into the constraint that it follows.
func foldAttributes(list []*pg.Node) (constraints []*pg.Constraint) {
	last := &pg.Constraint{}
	for _, node := range list {
		switch c := node.GetConstraint(); c.Contype {
		case pg.ConstrType_CONSTR_ATTR_DEFERRABLE:
			last.Deferrable = true
		case pg.ConstrType_CONSTR_ATTR_DEFERRED:
			last.Deferrable, last.Initdeferred = true, true
		case pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_IMMEDIATE:
		default:
			last = c
			constraints = append(constraints, c)
		}
	}
	return constraints
}

func constraintNode(c *pg.Constraint) *pg.Node {
	return &pg.Node{Node: &pg.Node_Constraint{Constraint: c}}
}

func makeKeysImmediate(create *pg.CreateStmt) {
	for _, column := range parse.Find[*pg.ColumnDef](create) {
		constraints := foldAttributes(column.Constraints)
		column.Constraints = nil
		for _, c := range constraints {
			column.Constraints = append(column.Constraints, constraintNode(c))
		}
	}
	for _, c := range parse.Find[*pg.Constraint](create) {
		if isKey(c) {
			c.Deferrable, c.Initdeferred = false, false
		}
	}
}

// isInKey reports whether a column of a new table is part of one of its keys.
func isInKey(column *pg.ColumnDef, stmt Statement) bool {
	return slices.ContainsFunc(parse.Find[*pg.Constraint](column), isKey) ||
		slices.ContainsFunc(parse.Find[*pg.Constraint](stmt.Node), func(c *pg.Constraint) bool {
			return isKey(c) && slices.Contains(parse.Strings(c.Keys), column.Colname)
		})
}

func (r *Rewriter) mendSelectInto(query *pg.Node) Rewrite {
	first := parse.FirstSelect(query.GetSelectStmt())
	into := first.IntoClause
	if into == nil {
		return manual("")
	}
	first.IntoClause = nil
	return r.mendTableAs(&pg.CreateTableAsStmt{Query: query, Into: into, Objtype: pg.ObjectType_OBJECT_TABLE})
}

// mendTableAs parts CREATE TABLE AS into a table and its rows. A view of the
// query, on a copy of the database, tells the columns.
func (r *Rewriter) mendTableAs(as *pg.CreateTableAsStmt) Rewrite {
	if as.Objtype == pg.ObjectType_OBJECT_MATVIEW {
		return manual("For a materialized view, use an ordinary view, or a table that the application fills.")
	}
	if as.Query.GetSelectStmt() == nil || r.db.Relation(as.Into.Rel) != nil {
		return manual("")
	}
	view := statementf("CREATE VIEW public.%s AS SELECT", spareName)
	view.Node.GetViewStmt().Query, view.Node.GetViewStmt().Aliases = proto.CloneOf(as.Query), as.Into.ColNames
	after, e := r.db.Try(view)
	if e != nil {
		return manual("")
	}
	var columns []string
	for _, column := range catalog.Find[*catalog.View](after, catalog.PublicID, spareName).Columns {
		declared := column.Type.Type().Format(column.Type.Typmod)
		if declared == "numeric" && r.options.NewDatabase {
			declared = fmt.Sprintf("numeric(%d,%d)", generousDigits+generousPlaces, generousPlaces)
		}
		columns = append(columns, parse.QuoteIdent(column.Name)+" "+declared)
	}
	table := relationName(as.Into.Rel)
	create := statementf("CREATE TABLE %s (%s)", table, strings.Join(columns, ", "))
	if create.Node.GetCreateStmt() == nil {
		return manual("")
	}
	create.Node.GetCreateStmt().IfNotExists = as.IfNotExists
	create.Node.GetCreateStmt().Relation.Relpersistence = as.Into.Rel.Relpersistence
	if as.Into.SkipData {
		return exact(create)
	}
	fill := statementf("INSERT INTO %s %s", table, sqlOf(as.Query))
	fill.Backfill = !r.options.NewDatabase
	return manual("Give the table a primary key, and fill it with dsql-local backfill --copy-to.", create, fill)
}

// sweep returns a backfill, which needs a primary key. A new database can mostly do without it.
func (r *Rewriter) sweep(table *catalog.Table, write Statement) Rewrite {
	switch {
	case table != nil && table.PrimaryKey != nil:
		return exact(write)
	case r.options.NewDatabase:
		write.Backfill = false
		return changed("", "The table has no primary key to make batches by, so the statement fails if it writes more than 3,000 rows.", write)
	}
	return manual("dsql-local backfill needs a primary key, so write this table's rows yourself, at most 3,000 at a time.", write)
}

func (r *Rewriter) truncateAsDelete(truncate *pg.TruncateStmt) Rewrite {
	rewrite := exact()
	for _, name := range truncate.Relations {
		table, _ := r.db.Relation(name.GetRangeVar()).(*catalog.Table)
		rewrite.then(r.sweep(table, backfillf("DELETE FROM %s WHERE true", relationName(name.GetRangeVar()))))
	}
	if truncate.Behavior == pg.DropBehavior_DROP_CASCADE || len(truncate.Relations) > 1 {
		rewrite.then(manual("Empty each table before those that it refers to."))
	}
	if truncate.RestartSeqs {
		rewrite.then(changed("TRUNCATE becomes DELETE, which restarts no sequence.", "Restart the table's sequences with ALTER SEQUENCE."))
	}
	return rewrite
}
