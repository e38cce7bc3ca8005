package rehearse

import (
	"cmp"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// query is a statement of the application.
type query struct {
	*step
	// writeStatements are its INSERT, UPDATE and DELETE, and functions the names of those that it calls.
	writeStatements []*pg.Node
	functions       []string
	// generated is nil unless the query is one of sqlc's.
	generated *generatedCode
	// filesPath is the search path that a statement above it in its file has set, or "" for the role's.
	filesPath string

	first, plan plan
	// worksSince is the number of the first deploy that finds it working.
	worksSince int
	// brokenBy is the statement after which it last began to fail.
	brokenBy *place
	// broken and retyped are set once that has been reported, and scanned holds
	// the tables whose full scan has been.
	broken, retyped bool
	scanned         []string
}

func newQuery(at *place) *query {
	q := &query{step: derive(at, numberParameters(at.text))}
	parse.Walk(q.tree(), func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.FuncCall:
			q.functions = append(q.functions, parse.FunctionName(n))
		case *pg.Node:
			if parse.WrittenTable(n) != nil {
				q.writeStatements = append(q.writeStatements, n)
			}
		}
		return true
	})
	return q
}

// changesSetting reports whether the query sets a setting that its own text names.
func (q *query) changesSetting() bool {
	return q.is("SET", "RESET") || q.Begins() || slices.ContainsFunc(parse.Find[*pg.FuncCall](q.tree()), func(call *pg.FuncCall) bool {
		return parse.FunctionName(call) == "set_config" && len(call.Args) > 0 && call.Args[0].GetAConst() != nil
	})
}

// pathBelow returns the filesPath of the query that follows this one.
func (q *query) pathBelow() string {
	set := q.tree().GetVariableSetStmt()
	if set.GetKind() != pg.VariableSetKind_VAR_RESET_ALL && set.GetName() != "search_path" || set.GetIsLocal() {
		return q.filesPath
	}
	var schemas []string
	for _, arg := range set.Args {
		schemas = append(schemas, parse.QuoteIdent(arg.GetAConst().GetSval().GetSval()))
	}
	return list(schemas)
}

// usePathOf makes the client resolve names as a query does, until restore is called.
func (c *client) usePathOf(q *query) (restore func()) {
	own := c.searchPath
	if q.filesPath != "" && c.refusal == nil {
		c.under(q.filesPath)
	}
	return func() { c.under(own) }
}

// application is the user's queries, with the names that each depends on.
type application struct {
	queries []*query
	// byName holds the queries that mention a name, and callers the functions whose bodies do.
	byName  map[string][]*query
	callers map[string][]catalog.OID
	// hasWorked holds the statements of routines that have been found without a fault.
	hasWorked map[routineStatement]bool
	// baseline is the catalog before the migration.
	baseline *catalog.Catalog
	// parents holds the rows that the queries' constants refer to, each under its printed key.
	parents map[string]*parentRow
	// conn is logged in as the application's role. It is nil until it is needed.
	conn *client
}

func newApplication(queries []*query) *application {
	a := &application{queries: queries, byName: map[string][]*query{}, callers: map[string][]catalog.OID{}, hasWorked: map[routineStatement]bool{}}
	a.parents = map[string]*parentRow{}
	for _, q := range queries {
		for _, name := range distinctNamesIn(q.Text) {
			a.byName[name] = append(a.byName[name], q)
		}
	}
	return a
}

func (a *application) disconnect() {
	if a.conn != nil {
		a.conn.close()
		a.conn = nil
	}
}

// touchedBy returns the queries that changes of the catalog may bear on, in their order.
func (a *application) touchedBy(changes []change, cat *catalog.Catalog) []*query {
	if len(a.queries) == 0 {
		return nil
	}
	reached, touchesAll := reach{a, cat, map[string]bool{}, map[catalog.OID]bool{}}, false
	for _, c := range changes {
		switch object := cmp.Or(c.after, c.before).(type) {
		case *catalog.Role, *catalog.Schema:
			touchesAll = true
		case *catalog.Function:
			// The catalog knows nothing of what a body that is a string uses.
			for _, name := range distinctNamesIn(object.Body.SQL) {
				a.callers[name] = append(a.callers[name], object.ID)
			}
		}
		reached.addObject(c.after)
		if c.before != nil {
			reached.addObject(c.before)
			reached.addName(c.before.Header().Name)
		}
	}
	if touchesAll {
		a.disconnect() // a role's settings take effect at its login
		return a.queries
	}
	touched := map[*query]bool{}
	for name := range reached.names {
		for _, q := range a.byName[name] {
			touched[q] = true
		}
	}
	return inOrder(touched)
}

func inOrder(queries map[*query]bool) []*query {
	return slices.SortedFunc(maps.Keys(queries), func(p, q *query) int { return cmp.Compare(p.order, q.order) })
}

// reach collects the names through which a query can meet a changed object.
type reach struct {
	app     *application
	catalog *catalog.Catalog
	names   map[string]bool
	seen    map[catalog.OID]bool
}

func (r reach) addObject(object catalog.Object) {
	if object == nil || r.seen[object.Header().ID] {
		return
	}
	r.seen[object.Header().ID] = true
	r.addName(object.Header().Name)
	if x, isIndex := object.(*catalog.Index); isIndex {
		r.addObject(r.catalog.Object(x.Table))
		return
	}
	_, isTable := object.(*catalog.Table)
	for dependent := range catalog.Dependents[catalog.Object](r.catalog, object.Header().ID) {
		// A foreign key changes no plan of its own table's, and would soon lead to every table.
		if _, refersByKey := dependent.(*catalog.Table); !isTable || !refersByKey {
			r.addObject(dependent)
		}
	}
}

func (r reach) addName(name string) {
	if !r.names[name] {
		r.names[name] = true
		for _, function := range r.app.callers[name] {
			r.addObject(r.catalog.Object(function))
		}
	}
}
