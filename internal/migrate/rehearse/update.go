package rehearse

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// updateFlags turns an UPDATE into flags of backfill. It adds to the condition
// that the row is not done yet, by which backfill checks its coverage.
func (r *rehearsal) updateFlags(s *step, u *pg.UpdateStmt) (flags []string, caveat string) {
	var sets, undone []string
	for _, node := range u.TargetList {
		target := node.GetResTarget()
		if u.WithClause != nil || target.Indirection != nil || target.Val.GetMultiAssignRef() != nil {
			return nil, ""
		}
		column, value := quote(target.Name), "DEFAULT"
		switch {
		case target.Val.GetSetToDefault() != nil:
		case len(u.FromClause) > 0:
			value = "(" + subquery(target.Val, u.FromClause, u.WhereClause) + ")"
		default:
			value = deparse(target.Val)
		}
		sets = append(sets, column+" = "+value)
		if value == "DEFAULT" || r.varies(target.Val) {
			undone = append(undone, column+" IS NULL")
			caveat += "\nThis takes any value of " + column + " but NULL for done, as there is no fixed one to compare it with."
		} else {
			undone = append(undone, r.differs(s, u.Relation, target.Name, value))
		}
	}
	if readsWhatItSets(u) {
		caveat += "\nThe new value depends on the old one: check that --where stops matching a row once it is done."
	}
	where := strings.Join(undone, " OR ")
	if own := condition(u.FromClause, u.WhereClause); own != "" {
		where = "(" + own + ") AND (" + where + ")"
	}
	return append(tableFlags(u.Relation), flag("set", strings.Join(sets, ", ")), flag("where", where)), caveat
}

// differs returns the condition that a column does not hold a value as it would
// store it, which for a number or a time may be rounded.
func (r *rehearsal) differs(s *step, table *pg.RangeVar, column, value string) string {
	columnType := r.monitor.value("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid::text = $1 AND attname = $2",
		r.resolve(s, nameOf(table)), column)
	column = quote(column)
	if columnType == "json" { // which has no equality
		return column + "::text IS DISTINCT FROM CAST(" + value + " AS json)::text"
	}
	from := nameOf(table)
	if table.Alias != nil {
		from += " " + quote(table.Alias.Aliasname)
	}
	// With no row to read, each subquery gives a NULL of its type.
	valueType, err := r.probe.under(s.searchPath).try("SELECT pg_typeof((SELECT " + value + " FROM " + from + " LIMIT 0))::text")
	if columnType == "" || err == nil && valueType[0][0] == columnType {
		return column + " IS DISTINCT FROM (" + value + ")"
	}
	return column + " IS DISTINCT FROM CAST(" + value + " AS " + columnType + ")"
}

// varies reports whether an expression may have another value in the next
// transaction, as now() and gen_random_uuid() do.
func (r *rehearsal) varies(value *pg.Node) bool {
	return len(parse.Find[*pg.SQLValueFunction](value)) > 0 || slices.ContainsFunc(parse.Find[*pg.FuncCall](value), func(f *pg.FuncCall) bool {
		name := f.Funcname[len(f.Funcname)-1].GetString_().GetSval()
		return r.monitor.value("SELECT 1 FROM pg_proc WHERE proname = $1 AND (provolatile = 'v' OR provolatile = 's' AND pronargs = 0)", name) != ""
	})
}

func (r *rehearsal) movesRows(s *step, u *pg.UpdateStmt) bool {
	key := r.primaryKey(r.resolve(s, nameOf(u.Relation)))
	return key != nil && slices.ContainsFunc(r.keysOf(key), func(column string) bool {
		return slices.Contains(assignedColumns(u.TargetList), column)
	})
}

func readsWhatItSets(u *pg.UpdateStmt) bool {
	return slices.ContainsFunc(u.TargetList, func(target *pg.Node) bool {
		return slices.ContainsFunc(parse.Find[*pg.ColumnRef](target), func(ref *pg.ColumnRef) bool {
			_, column := columnOf(ref)
			return column == target.GetResTarget().Name
		})
	})
}
