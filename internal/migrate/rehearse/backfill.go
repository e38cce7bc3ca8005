package rehearse

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// backfillHint says how to make a write in batches.
func (r *rehearsal) backfillHint(s *step) string {
	var flags []string
	var caveat string
	switch n := r.qualified(s).GetNode().(type) {
	case *pg.Node_UpdateStmt:
		if r.movesRows(s, n.UpdateStmt) {
			return "Take it out of the migration. A batch cannot change a primary key, so copy the rows to a new table " +
				"with dsql-local backfill --copy-to, and then remove the old ones with --delete."
		}
		flags, caveat = r.updateFlags(s, n.UpdateStmt)
	case *pg.Node_DeleteStmt:
		flags, caveat = deleteFlags(n.DeleteStmt), r.cascadeCaveat(s, n.DeleteStmt.Relation)
	case *pg.Node_InsertStmt:
		if flags = copyFlags(n.InsertStmt); flags != nil && !r.derivesKey(s, n.InsertStmt) {
			caveat = "\nFirst give the target a primary key, and compute it from the row in --select: by that key, backfill tells what it has copied."
		}
	}
	if flags == nil || !r.hasPrimaryKey(s, sweptTable(s.tree())) {
		return "Write at most 3,000 rows and 10 MiB in each transaction. " +
			"dsql-local backfill does so for an UPDATE, a DELETE or a copy of one table that has a primary key."
	}
	if len(parse.Find[*pg.ParamRef](s.tree())) > 0 {
		caveat += "\nPut the parameters' values in place of $1 and the others."
	}
	return "Take it out of the migration, and run it in batches:\n" +
		`dsql-local backfill --dsn "$DATABASE_URL" ` + strings.Join(flags, " ") + caveat
}

// qualified returns a statement's tree with the schema of each table that only
// the migration's own search path finds.
func (r *rehearsal) qualified(s *step) *pg.Node {
	if s.tree() == nil || s.searchPath == defaultSearchPath {
		return s.tree()
	}
	tree := proto.CloneOf(s.tree())
	for _, table := range parse.Find[*pg.RangeVar](tree) {
		table.Schemaname = r.monitor.value(`SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
			WHERE c.oid::text = $1`, r.resolve(s, nameOf(table)))
	}
	return tree
}

// sweptTable returns the table through which backfill would page.
func sweptTable(write *pg.Node) *pg.RangeVar {
	if insert := write.GetInsertStmt(); insert != nil {
		return insert.SelectStmt.GetSelectStmt().FromClause[0].GetRangeVar()
	}
	return cmp.Or(write.GetUpdateStmt().GetRelation(), write.GetDeleteStmt().GetRelation())
}

func (r *rehearsal) hasPrimaryKey(s *step, table *pg.RangeVar) bool {
	return r.primaryKey(r.resolve(s, nameOf(table))) != nil
}

// flag quotes a value for a POSIX shell, unless it is a plain name.
func flag(name, value string) string {
	if strings.Trim(value, "abcdefghijklmnopqrstuvwxyz0123456789_.") != "" {
		value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return "--" + name + " " + value
}

func tableFlags(table *pg.RangeVar) []string {
	if table.Alias == nil {
		return []string{flag("table", nameOf(table))}
	}
	return []string{flag("table", nameOf(table)), flag("alias", quote(table.Alias.Aliasname))}
}

// subquery turns the other tables of a join into a subquery, since backfill
// takes one table.
func subquery(value *pg.Node, from []*pg.Node, where *pg.Node) string {
	return deparse(&pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: &pg.SelectStmt{
		TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(value, -1)}, FromClause: from, WhereClause: where,
		Op: pg.SetOperation_SETOP_NONE, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT,
	}}})
}

// condition prints a write's WHERE, or "" if it has none.
func condition(from []*pg.Node, where *pg.Node) string {
	if len(from) > 0 {
		return "EXISTS (" + subquery(pg.MakeAConstIntNode(1, -1), from, where) + ")"
	}
	return deparse(where)
}

func deleteFlags(d *pg.DeleteStmt) []string {
	if d.WithClause != nil {
		return nil
	}
	where := condition(d.UsingClause, d.WhereClause)
	if where == "" {
		where = "true"
	}
	return append(tableFlags(d.Relation), "--delete", flag("where", where))
}

// cascadeCaveat names the tables whose rows a batch of deletes writes too.
func (r *rehearsal) cascadeCaveat(s *step, table *pg.RangeVar) string {
	children := r.monitor.column(`SELECT DISTINCT conrelid::regclass::text FROM pg_constraint
		WHERE confrelid::text = $1 AND confdeltype IN ('c', 'n', 'd') ORDER BY 1`, r.resolve(s, nameOf(table)))
	if children == nil {
		return ""
	}
	return "\nWhat ON DELETE does to " + list(children) + " counts too. If one row has 3,000 or more there, sweep those first."
}

// derivesKey reports whether a copy gives a row the same primary key each time.
func (r *rehearsal) derivesKey(s *step, insert *pg.InsertStmt) bool {
	target := r.resolve(s, nameOf(insert.Relation))
	key, columns := r.primaryKey(target), assignedColumns(insert.Cols)
	if key == nil {
		return false
	}
	if columns == nil {
		columns = r.columnsOf(target)
	}
	values := insert.SelectStmt.GetSelectStmt().TargetList
	return !slices.ContainsFunc(r.keysOf(key), func(column string) bool {
		i := slices.Index(columns, column)
		return i < 0 || i < len(values) && r.varies(values[i])
	})
}

func assignedColumns(targets []*pg.Node) (columns []string) {
	for _, target := range targets {
		columns = append(columns, quote(target.GetResTarget().Name))
	}
	return columns
}

// copyFlags serves an INSERT that takes a row for each row of one table.
func copyFlags(insert *pg.InsertStmt) []string {
	q := insert.SelectStmt.GetSelectStmt()
	if len(q.GetFromClause()) != 1 || q.FromClause[0].GetRangeVar() == nil || insert.WithClause != nil || q.WithClause != nil ||
		q.GroupClause != nil || q.DistinctClause != nil || q.LimitCount != nil || q.LimitOffset != nil ||
		insert.OnConflictClause.GetAction() == pg.OnConflictAction_ONCONFLICT_UPDATE ||
		slices.ContainsFunc(parse.Find[*pg.FuncCall](insert.SelectStmt), func(f *pg.FuncCall) bool { return f.Over != nil }) {
		return nil
	}
	flags := append(tableFlags(q.FromClause[0].GetRangeVar()), flag("copy-to", nameOf(insert.Relation)))
	var values []string
	for _, target := range q.TargetList {
		values = append(values, deparse(target.GetResTarget().Val))
	}
	if columns := assignedColumns(insert.Cols); columns != nil {
		flags = append(flags, flag("columns", strings.Join(columns, ", ")))
	}
	flags = append(flags, flag("select", strings.Join(values, ", ")))
	if q.WhereClause != nil {
		flags = append(flags, flag("where", deparse(q.WhereClause)))
	}
	return flags
}
