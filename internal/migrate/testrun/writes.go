package testrun

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/growth"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql"
)

// checkGrowth warns of a statement whose writes grow with the data, and of what its
// foreign keys add.
func (e *examination) checkGrowth(s *activity.Statement, tree *pg.Node) {
	names := schema{e.catalog, s.SearchPath}
	if table := growth.OfWrites(tree, names); table != "" {
		e.add(subjectOf(s), s.RowsWritten, finding.Finding{
			Code: finding.UnboundedWrite, Statements: textsOf(s),
			Message: fmt.Sprintf("the rows that this writes grow with those of %s, and above %d it fails", table, rules.MaxRowsWritten),
			Hint:    "Write in batches, each in a transaction of its own: WHERE id IN (SELECT id ... LIMIT 1000).",
		})
	}
	for _, write := range parse.Writes(tree) {
		table, isTable := names.Relation(parse.WrittenTable(write)).(*catalog.Table)
		if !isTable || write.GetInsertStmt() != nil {
			continue
		}
		var changed []int
		for _, item := range write.GetUpdateStmt().GetTargetList() {
			changed = append(changed, catalog.FindColumn(table.Columns, item.GetResTarget().Name))
		}
		c := &cascade{examination: e, statement: s}
		c.follow(table, changed)
		if len(c.growing) > 0 {
			// The weight puts these first, as nothing in the statement's text shows them.
			e.add("cascade "+subjectOf(s), rules.MaxRowsWritten*len(c.growing), finding.Finding{
				Code: finding.UnboundedWrite, Statements: textsOf(s),
				Message: fmt.Sprintf("foreign keys cascade this to any number of rows of %s, and above %d it fails",
					strings.Join(c.growing, ", "), rules.MaxRowsWritten),
				Hint: "Change the children first, in batches, and give their foreign keys no action.",
			})
		}
	}
}

// checkLoops warns of a transaction that has written each row that one of its queries found.
func (e *examination) checkLoops(t *activity.Transaction) {
	for _, loop := range t.Loops {
		query, write := t.Statements[loop.Query], t.Statements[loop.Write]
		tree, err := parse.Tree(query.Example)
		if err != nil || query.IsSetup || !slices.ContainsFunc(write.Writes, func(table string) bool { return !isHistory(table) }) {
			continue
		}
		if table := growth.OfQuery(tree, schema{e.catalog, query.SearchPath}); table != "" {
			e.add(subjectOf(write), write.RowsWritten, finding.Finding{
				Code: finding.UnboundedWrite, Statements: []string{query.Text(), write.Text()},
				Message: fmt.Sprintf("one transaction writes each row of %s that it has found, and above %d it fails", table, rules.MaxRowsWritten),
				Hint:    "Give the query a LIMIT, and repeat the transaction until it finds nothing.",
			})
		}
	}
}

// cascade follows a DELETE, or an UPDATE, through the foreign keys that refer to its table.
type cascade struct {
	*examination
	statement *activity.Statement
	// growing names the tables that can have many rows for one of their parent's.
	growing []string
	seen    []catalog.OID
}

// follow takes the columns of a table that change, or nil if its rows are deleted.
func (c *cascade) follow(parent *catalog.Table, changed []int) {
	isChanged := func(column int) bool { return changed == nil || slices.Contains(changed, column) }
	for child := range catalog.All[*catalog.Table](c.catalog) {
		for _, k := range child.Constraints {
			if k.Parent != nil && k.Parent.Table == parent.ID && slices.ContainsFunc(k.Parent.Columns, isChanged) && !slices.Contains(c.seen, k.ID) {
				c.seen = append(c.seen, k.ID)
				c.followKey(child, k, changed != nil)
			}
		}
	}
}

func (c *cascade) followKey(child *catalog.Table, k catalog.Constraint, isUpdate bool) {
	name, indexes, action := activity.Name(c.catalog, child), c.catalog.Indexes(child.ID), k.Parent.OnDelete
	if isUpdate {
		action = k.Parent.OnUpdate
	}
	if !slices.ContainsFunc(indexes, func(x *catalog.Index) bool { return serves(x, k) }) {
		keys := make([]string, len(k.Columns))
		for i, column := range k.Columns {
			keys[i] = parse.QuoteIdent(child.Columns[column].Name)
		}
		c.advise(c.statement, createIndex(name, keys), fmt.Sprintf("foreign key %s makes this scan all of %s", parse.QuoteIdent(k.Name), name))
	}
	if action == catalog.NoAction || action == catalog.Restrict {
		return
	}
	isOneToOne := slices.ContainsFunc(indexes, func(x *catalog.Index) bool { return x.Unique && len(x.Keys) == len(k.Columns) && serves(x, k) })
	if !isOneToOne && !slices.Contains(c.growing, name) {
		c.growing = append(c.growing, name)
	}
	if action == catalog.Cascade && !isUpdate {
		c.follow(child, nil)
	} else {
		c.follow(child, k.Columns)
	}
}

// serves reports whether an index finds the rows that refer to a parent through a constraint.
func serves(x *catalog.Index, k catalog.Constraint) bool {
	return k.Parent != nil && x.Predicate == nil && len(x.Keys) >= len(k.Columns) &&
		!slices.ContainsFunc(x.Keys[:len(k.Columns)], func(key catalog.IndexKey) bool {
			return key.Expr != nil || !slices.Contains(k.Columns, key.Column)
		})
}

// schema is the growth.Schema of a statement.
type schema struct {
	catalog    *catalog.Catalog
	searchPath string
}

func (s schema) Relation(name *pg.RangeVar) catalog.Object {
	path, _ := parse.NameList(strings.ReplaceAll(s.searchPath, "$user", sql.AdminUser), ',')
	if name.Schemaname != "" {
		path = []string{name.Schemaname}
	}
	for _, schemaName := range path {
		if in := catalog.Find[*catalog.Schema](s.catalog, 0, schemaName); in != nil && s.catalog.Relation(in.ID, name.Relname) != nil {
			return s.catalog.Relation(in.ID, name.Relname)
		}
	}
	return nil
}

func (s schema) Indexes(table *catalog.Table) []*catalog.Index { return s.catalog.Indexes(table.ID) }
