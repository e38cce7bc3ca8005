package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/deparse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// scope is one level of a query: the names that it brings in, and the
// aggregates, window functions and set-returning calls met in it so far.
type scope struct {
	*binder
	parent *scope
	// visible are the relations that names can refer to at this point; all has
	// every one bound so far, for the hints of errors.
	visible, all []*relation
	// needLateral are those hidden from the subquery in FROM that is being bound.
	needLateral []*relation
	ctes        []*cte
	// innermost is the one of ctes that is being bound and was the last to start.
	innermost *cte
	clause    clause
	// collation is that of the operands bound so far of the innermost expression.
	collation collation
	// operand is VALUE, in a domain's constraint.
	operand *plan.Operand

	// listed are the subqueries of the select list.
	listed []listedSubquery

	aggregates []*plan.AggregateCall
	groupings  []grouping
	windows    windows
	setCalls   []setCall
	// derived holds the columns of the four above.
	derived plan.ColumnSet
}

// clause is the part of a statement being bound, and what it allows.
type clause struct {
	name                      string
	aggregates, windows, sets bool
	// stored is the clause's name in the singular, where it allows no subquery.
	stored string
}

var (
	selectClause = clause{name: "SELECT", aggregates: true, windows: true, sets: true}
	callClause   = clause{name: "CALL arguments"}
	whereClause  = clause{name: "WHERE"}
)

// relation is an item of FROM, as names see it.
type relation struct {
	name    string
	columns []column
	// A join without an alias shows only its columns, and its parts only their names.
	hideName, hideColumns bool
	// forbidden is the error for naming it, if it is visible but out of reach.
	forbidden *pgerr.Error
	// object is the table or view, if it is one. aliased says that name is not its own.
	object  catalog.Object
	aliased bool
	access  *plan.Access
	// pinned is the note on it, while a definition is pinned.
	pinned *deparse.Relation
	// unstored marks the row that an INSERT proposes, which has no system columns.
	unstored bool
	// function marks functions in FROM, and scalar one whose whole row is its one column.
	function, scalar bool
	// rowType is set for a function that returns the rows of a table or view.
	rowType *types.Type
	// present is NULL exactly where an outer join has made up the row, which
	// can happen if nullable is set.
	present  plan.Expr
	nullable bool
	// lock finds the table rows behind it, for a locking clause of the given name.
	lock func(strength string) []lockable
}

// column is a column of a relation.
type column struct {
	name string
	expr plan.Expr
	// from is the table or view that has it at position, unless nil.
	from     *relation
	position int
	pinned   *deparse.Column
	origin   catalog.Ref
	// hidden keeps it out of a star.
	hidden bool
}

func (b *binder) newScope(parent *scope) *scope { return &scope{binder: b, parent: parent} }

// in binds an expression as a part of the given clause.
func (s *scope) in(c clause, node *pg.Node) plan.Expr {
	defer s.enter(c)()
	return s.expr(node)
}

// enter switches to a clause until the returned function is called.
func (s *scope) enter(c clause) (leave func()) {
	outer := s.clause
	s.clause = c
	return func() { s.clause = outer }
}

// condition binds a clause that is a boolean, and may be absent.
func (s *scope) condition(c clause, keyword string, node *pg.Node) plan.Expr {
	if node == nil {
		return nil
	}
	return s.require(s.in(c, node), types.Bool, keyword, node)
}

// seeing runs f with other relations visible at this level.
func (s *scope) seeing(relations []*relation, f func()) {
	outer := s.visible
	s.visible = relations
	f()
	s.visible = outer
}

// show makes relations visible.
func (s *scope) show(relations ...*relation) {
	checkNames(s.visible, relations)
	s.visible = append(slices.Clip(s.visible), relations...)
}

// checkNames refuses a name that both lists have, unless it is that of two
// different tables.
func checkNames(left, right []*relation) {
	for _, l := range left {
		for _, r := range right {
			if l.name != r.name || l.name == "" || l.hideName || r.hideName {
				continue
			}
			if l.object == nil || r.object == nil || l.aliased || r.aliased || l.object == r.object {
				fail(-1, pgerrcode.DuplicateAlias, `table name "%s" specified more than once`, l.name)
			}
		}
	}
}

// findRelation returns the nearest visible relation with that name, or nil.
func (s *scope) findRelation(name resolve.Name, location int32) *relation {
	for level := s; level != nil; level = level.parent {
		var found *relation
		for _, r := range level.visible {
			if r.hideName || r.name != name.Name {
				continue
			}
			if name.Schema != "" && (r.object == nil || r.aliased || s.env.Catalog.SchemaName(r.object) != name.Schema) {
				continue
			}
			if found != nil {
				fail(location, pgerrcode.AmbiguousAlias, `table reference "%s" is ambiguous`, name.Name)
			}
			found = r
		}
		if found != nil {
			return found
		}
	}
	return nil
}

func (r *relation) checkReach(location int32) {
	if r.forbidden != nil {
		pgerr.Raise(r.forbidden.At(location))
	}
}

const invalidReference = `invalid reference to FROM-clause entry for table "%s"`

// outOfReach returns copies of relations that it is an error to refer to.
func outOfReach(relations []*relation, explain func(*pgerr.Error, *relation) *pgerr.Error) []*relation {
	copies := make([]*relation, len(relations))
	for i, r := range relations {
		copies[i] = new(*r)
		copies[i].forbidden = explain(pgerr.New(pgerrcode.InvalidColumnReference, invalidReference, r.name), r)
	}
	return copies
}

func unreachable(r *relation) string {
	return `There is an entry for table "` + r.name + `", but it cannot be referenced from this part of the query.`
}

// suggestLateral adds a hint to err if LATERAL would bring r within reach.
func (s *scope) suggestLateral(err *pgerr.Error, r *relation, what string) *pgerr.Error {
	if slices.Contains(s.needLateral, r) {
		return err.WithHint("To reference that %s, you must mark this subquery with LATERAL.", what)
	}
	return err
}

func (s *scope) noRelation(name string, location int32) {
	invalid := pgerr.New(pgerrcode.UndefinedTable, invalidReference, name).At(location)
	for level := s; level != nil; level = level.parent {
		for _, r := range level.all {
			if r.name == name {
				pgerr.Raise(level.suggestLateral(invalid.WithDetail("%s", unreachable(r)), r, "table"))
			}
			if r.object != nil && r.object.Header().Name == name {
				pgerr.Raise(invalid.WithHint(`Perhaps you meant to reference the table alias "%s".`, r.name))
			}
		}
	}
	fail(location, pgerrcode.UndefinedTable, `missing FROM-clause entry for table "%s"`, name)
}

// find returns the relation's column with that name, or nil.
func (r *relation) find(name string, location int32) (found *column) {
	for i := range r.columns {
		if r.columns[i].name == name {
			if found != nil {
				ambiguousColumn(name, location)
			}
			found = &r.columns[i]
		}
	}
	if found == nil && !r.unstored {
		return r.systemColumn(name, location)
	}
	return found
}

func ambiguousColumn(name string, location int32) {
	fail(location, pgerrcode.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
}

// findColumn returns the column of this level that a bare name stands for, or nil.
func (s *scope) findColumn(name string, location int32) (found *column, in *relation) {
	for _, r := range s.visible {
		if r.hideColumns {
			continue
		}
		if c := r.find(name, location); c != nil {
			if found != nil {
				ambiguousColumn(name, location)
			}
			found, in = c, r
		}
	}
	return found, in
}

// rename applies an alias's column list. kind is the word for r in errors.
func (r *relation) rename(alias *pg.Alias, kind string) {
	if alias == nil {
		return
	}
	r.name, r.aliased = alias.Aliasname, true
	if len(alias.Colnames) > len(r.columns) {
		fail(-1, pgerrcode.InvalidColumnReference, `%s "%s" has %d columns available but %d columns specified`,
			kind, r.name, len(r.columns), len(alias.Colnames))
	}
	for i, name := range parse.Strings(alias.Colnames) {
		r.columns[i].name = name
	}
}
