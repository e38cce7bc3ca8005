package rehearse

import (
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// cure is the commands that do a write's work in batches. They must leave the rows
// that the write would, also if they are stopped at any point or run twice. Where no
// such commands are known, it has none.
type cure struct {
	r *rehearsal
	s *step
	// relation is the written table as the statement names it.
	relation *pg.RangeVar
	table    *catalog.Table

	commands []string
	// advice follows the commands or, if there are none, says what to do in their place.
	advice []string
}

// batchHint says how to make a write in batches.
func (r *rehearsal) batchHint(s *step) string {
	tree := r.qualified(s)
	c := &cure{r: r, s: s, relation: parse.WrittenTable(tree)}
	c.table = r.table(s, c.relation)
	switch {
	case c.table == nil:
	case tree.GetInsertStmt() != nil:
		c.copyRows(tree.GetInsertStmt())
	case c.table.PrimaryKey == nil:
	case tree.GetUpdateStmt() != nil:
		c.updateRows(tree.GetUpdateStmt())
	default:
		c.deleteRows(tree.GetDeleteStmt())
	}
	switch {
	case c.commands == nil && c.advice == nil:
		return "Write at most 3,000 rows and 10 MiB in each transaction. " +
			"dsql-local backfill does so for an UPDATE, a DELETE or a copy of one table that has a primary key."
	case c.commands == nil:
		return "Take it out of the migration. " + strings.Join(c.advice, " ")
	case len(parse.Find[*pg.ParamRef](tree)) > 0:
		c.advise("Put the parameters' values in place of $1 and the others.")
	}
	return "Take it out of the migration, and run it in batches:\n" + strings.Join(slices.Concat(c.commands, c.advice), "\n")
}

func (c *cure) advise(format string, args ...any) {
	c.advice = append(c.advice, fmt.Sprintf(format, args...))
}

// sweep adds a backfill of a table.
func (c *cure) sweep(table *pg.RangeVar, o backfill.Options) {
	o.Table = parse.NameOf(table).String()
	if table.Alias != nil {
		o.Alias = parse.QuoteIdent(table.Alias.Aliasname)
	}
	c.commands = append(c.commands, o.Command())
}

// newMarker names the column in which backfill records what it has done, for a write
// whose rows do not show that. The name is the statement's own.
func (c *cure) newMarker() string {
	marker := fmt.Sprintf("swept_%08x", crc32.ChecksumIEEE(fmt.Append(nil, filepath.Base(c.s.file), c.s.line, c.s.text)))
	c.advise("--marker adds a column that records which rows are done, so that a second run changes nothing. "+
		"It is NULL in the rows that the application adds meanwhile, which are therefore swept too. Drop %s in a later deploy.", marker)
	return marker
}

// decideFirst records for each row whether it meets a condition, before any is written.
// It returns the marker, which then takes the condition's place.
func (c *cure) decideFirst(condition string) string {
	marker := c.newMarker()
	c.sweep(c.relation, backfill.Options{Set: marker + " = (" + condition + ") IS TRUE", Marker: marker})
	return marker
}

// qualified returns a statement's tree with the schema of each table that only
// the migration's own search path finds.
func (r *rehearsal) qualified(s *step) *pg.Node {
	if s.tree() == nil || s.searchPath == defaultSearchPath {
		return s.tree()
	}
	tree := proto.CloneOf(s.tree())
	for _, name := range parse.Find[*pg.RangeVar](tree) {
		if relation := r.relation(s, name); relation != nil {
			name.Schemaname = r.schema.catalog.SchemaName(relation)
		}
	}
	return tree
}

// reads reports whether some expressions or FROM items read a table, by its name or through a view.
func (c *cure) reads(table catalog.OID, nodes ...*pg.Node) bool {
	var isOrUses func(relation catalog.Object) bool
	isOrUses = func(relation catalog.Object) bool {
		if view, isView := relation.(*catalog.View); isView {
			return slices.ContainsFunc(view.Query.Uses, func(use catalog.Ref) bool { return isOrUses(c.r.schema.catalog.Object(use.ID)) })
		}
		return relation != nil && relation.Header().ID == table
	}
	return slices.ContainsFunc(findAll[*pg.RangeVar](nodes), func(name *pg.RangeVar) bool { return isOrUses(c.r.relation(c.s, name)) })
}

func findAll[T proto.Message](nodes []*pg.Node) (found []T) {
	for _, node := range nodes {
		found = append(found, parse.Find[T](node)...)
	}
	return found
}

// subquery turns the other tables of a join into a subquery, since backfill
// takes one table.
func subquery(value *pg.Node, from []*pg.Node, where *pg.Node) string {
	return deparse(&pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: &pg.SelectStmt{
		TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(value, -1)}, FromClause: from, WhereClause: where,
		Op: pg.SetOperation_SETOP_NONE, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT,
	}}})
}

// condition prints the rows that a write takes.
func condition(from []*pg.Node, where *pg.Node) string {
	switch {
	case len(from) > 0:
		return "EXISTS (" + subquery(pg.MakeAConstIntNode(1, -1), from, where) + ")"
	case where == nil:
		return "true"
	}
	return deparse(where)
}

// both joins two conditions.
func both(first, second string) string {
	if first == "true" {
		return second
	}
	return "(" + first + ") AND (" + second + ")"
}
