package testrun

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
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
		if !isTable {
			continue
		}
		growing := e.followKeys(s, growth.Referrers(e.catalog, table, write))
		if len(growing) > 0 {
			// The weight puts these first, as nothing in the statement's text shows them.
			e.add("cascade "+subjectOf(s), rules.MaxRowsWritten*len(growing), finding.Finding{
				Code: finding.UnboundedWrite, Statements: textsOf(s),
				Message: fmt.Sprintf("foreign keys cascade this to any number of rows of %s, and above %d it fails",
					strings.Join(growing, ", "), rules.MaxRowsWritten),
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

// followKeys advises an index for each foreign key that lacks one, and returns the
// tables that can have many rows to change for one of their parent's.
func (e *examination) followKeys(s *activity.Statement, referrers iter.Seq[growth.Referrer]) (growing []string) {
	for r := range referrers {
		name := activity.Name(e.catalog, r.Child)
		if !slices.ContainsFunc(e.catalog.Indexes(r.Child.ID), func(x *catalog.Index) bool { return serves(x, r.Key) }) {
			keys := parse.QuoteIdents(r.Child.ColumnNames(r.Key.Columns))
			e.advise(s, createIndex(name, keys), fmt.Sprintf("foreign key %s makes this scan all of %s", parse.QuoteIdent(r.Key.Name), name))
		}
		if r.Grows && !slices.Contains(growing, name) {
			growing = append(growing, name)
		}
	}
	return growing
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

// searched returns the schemas in which a name with a qualifier, or with "", is looked for.
func (s schema) searched(qualifier string) (schemas []catalog.OID) {
	path, _ := parse.NameList(strings.ReplaceAll(s.searchPath, "$user", sql.AdminUser), ',')
	if qualifier != "" {
		path = []string{qualifier}
	}
	for _, name := range path {
		if in := catalog.Find[*catalog.Schema](s.catalog, 0, name); in != nil {
			schemas = append(schemas, in.ID)
		}
	}
	return schemas
}

func (s schema) Relation(name *pg.RangeVar) catalog.Object {
	for _, in := range s.searched(name.Schemaname) {
		if relation := s.catalog.Relation(in, name.Relname); relation != nil {
			return relation
		}
	}
	return nil
}

func (s schema) Functions(call *pg.FuncCall) (functions []*catalog.Function) {
	name := parse.DottedName(call.Funcname)
	for _, in := range s.searched(name.Schema) {
		functions = slices.AppendSeq(functions, catalog.Named[*catalog.Function](s.catalog, in, name.Name))
	}
	return functions
}

func (s schema) Within(f *catalog.Function) growth.Schema {
	return schema{s.catalog, bodies.SearchPath(f.Settings, s.searchPath)}
}

func (s schema) Indexes(table *catalog.Table) []*catalog.Index { return s.catalog.Indexes(table.ID) }
