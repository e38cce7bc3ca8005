package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var fromClause = clause{name: "FROM clause of their own query level"}

// from binds a FROM list, joined to left unless that is nil, and shows its relations.
func (s *scope) from(left plan.Node, items []*pg.Node) plan.Node {
	defer s.enter(fromClause)()
	for _, item := range items {
		node, relations := s.fromItem(item)
		s.show(relations...)
		if left != nil {
			node = &plan.Join{Left: left, Right: node}
		}
		left = node
	}
	if left == nil {
		return oneRow()
	}
	return left
}

// fromItem returns the relations that an item shows. The last has all its columns.
func (s *scope) fromItem(item *pg.Node) (plan.Node, []*relation) {
	var node plan.Node
	var r *relation
	switch n := item.Node.(type) {
	case *pg.Node_JoinExpr:
		return s.join(n.JoinExpr)
	case *pg.Node_RangeVar:
		node, r = s.rangeVar(n.RangeVar)
	case *pg.Node_RangeSubselect:
		node, r = s.subselect(n.RangeSubselect)
	case *pg.Node_RangeFunction:
		node, r = s.rangeFunction(n.RangeFunction)
	case *pg.Node_RangeTableSample:
		pgerr.Raise(rules.TableSample.Err())
	default:
		missing(locate(item), "%s in FROM", parse.Kind(item))
	}
	s.pin.fromItem(s, item, node, r)
	if r.present == nil {
		// The optimizer drops this again unless a whole-row reference reads it.
		p := &plan.Project{Input: node}
		c := s.project(p, "present", boolean(true))
		node, r.present, s.owners[c.ID] = p, c, s
	}
	s.all, s.relations = append(s.all, r), s.relations+1
	atMost(len(s.all), maxFromItems, "items in one FROM")
	atMost(s.relations, maxRelations, "items of FROM in all")
	s.weigh(1)
	return node, []*relation{r}
}

func (s *scope) rangeVar(rv *pg.RangeVar) (plan.Node, *relation) {
	if c := s.findCTE(rv.Relname); c != nil && rv.Schemaname == "" {
		return s.cteScan(c, rv)
	}
	object := pgerr.Must(resolve.Relation(s.env, rv))
	access := s.use(object, catalog.Select)
	alias := cmp.Or(rv.Alias.GetAliasname(), rv.Relname)
	var node plan.Node
	var r *relation
	switch o := object.(type) {
	case *catalog.Table:
		scan, row := s.scan(o, alias)
		node, r = scan, tableRelation(o, alias, asExprs(row), access)
		r.present = &plan.Column{ID: scan.Key, T: types.Bytea, Typmod: types.NoTypmod}
		r.lock = func(string) []lockable { return []lockable{{scan, access}} }
	case *catalog.View:
		node, r = s.view(o, o.Query, viewOwner(o), alias, access)
	case *fn.SystemTable:
		if o.Rows == nil {
			node, r = s.view(o, catalog.Expr{SQL: o.Query}, o.Owner, alias, access)
			break
		}
		row := s.newRow(resolve.Columns(o), alias)
		node, r = &plan.SystemScan{Table: o, Alias: alias, Columns: plan.IDs(row)}, tableRelation(o, alias, asExprs(row), access)
		r.lock = refuseLock(resolve.Denied(o))
	case *catalog.Sequence:
		node, r = s.sequenceScan(o, alias)
		r.lock = refuseLock(pgerr.New(pgerrcode.WrongObjectType, `cannot lock rows in sequence "%s"`, o.Name))
	default:
		pgerr.Raise(resolve.UnsupportedFor(o, `cannot open relation "%s"`).At(rv.Location))
	}
	r.rename(rv.Alias, "table")
	return node, r
}

// newRow adds a column for each position of a table.
func (s *scope) newRow(columns []catalog.Column, alias string) []*plan.Column {
	row := make([]*plan.Column, len(columns))
	for i, c := range columns {
		row[i] = s.newColumn(s, alias, c.Name, cmp.Or(c.Type.Type(), types.Text), c.Type.Typmod)
		s.stmt.Columns[row[i].ID].Domain = c.Type.Domain
	}
	return row
}

func (s *scope) scan(t *catalog.Table, alias string) (*plan.Scan, []*plan.Column) {
	row := s.newRow(t.Columns, alias)
	key := s.newColumn(s, alias, "row key", types.Bytea, types.NoTypmod)
	return &plan.Scan{Table: t, Alias: alias, Columns: plan.IDs(row), Key: key.ID}, row
}

// tableRelation names the values of a table's or view's row. access may be nil.
func tableRelation(o catalog.Object, alias string, row []plan.Expr, access *plan.Access) *relation {
	m := o.Header()
	r := &relation{name: alias, object: o, aliased: alias != m.Name, access: access, columns: make([]column, 0, len(row))}
	for i, c := range resolve.Columns(o) {
		if !c.Dropped {
			r.columns = append(r.columns, column{name: c.Name, expr: row[i], from: r, position: i, origin: catalog.Ref{ID: m.ID, Column: i + 1}})
		}
	}
	return r
}

// viewOwner returns the role with whose privileges a view's tables are reached.
func viewOwner(v *catalog.View) catalog.OID {
	if v.SecurityInvoker {
		return 0
	}
	return v.Owner
}

func (s *scope) view(o catalog.Object, query catalog.Expr, owner catalog.OID, alias string, access *plan.Access) (plan.Node, *relation) {
	if s.pin != nil {
		return s.unexpandedView(o, alias, access)
	}
	defer s.expanding(o)()
	var inner *result
	s.inDefinition(owner, query.Uses, func() {
		inner = s.query(s.viewQuery(query.SQL), nil)
		for i, c := range resolve.Columns(o) {
			inner.outputs[i].expr = s.explicitIfOther(inner.outputs[i].expr, c.Type)
		}
	})
	r := tableRelation(o, alias, asExprs(s.adopt(inner)), access)
	if inner.lock != nil {
		r.lock = func(strength string) []lockable {
			access.Privileges |= catalog.Update
			return inner.lock(strength)
		}
	}
	return guarded(inner.node, o), r
}

// expanding notes, until the returned function is called, that a view is being
// expanded, and refuses one that is defined by itself.
func (b *binder) expanding(view catalog.Object) (done func()) {
	if slices.Contains(b.views, view) {
		fail(-1, pgerrcode.InvalidObjectDefinition, `infinite recursion detected in rules for relation "%s"`, view.Header().Name)
	}
	b.views = append(b.views, view)
	return func() { b.views = b.views[:len(b.views)-1] }
}

func (b *binder) explicitIfOther(e plan.Expr, ref catalog.TypeRef) plan.Expr {
	if t := e.Type(); t.OID == ref.Base || t.IsComposite() || t.Elem != nil && t.Elem.IsComposite() {
		return e
	}
	return b.explicitCast(e, ref.Type(), ref.Typmod, -1)
}

// adopt makes a subquery's outputs columns of this level.
func (s *scope) adopt(inner *result) []*plan.Column {
	columns := s.materialize(inner)
	for _, c := range columns {
		s.owners[c.ID] = s
	}
	return columns
}

func (s *scope) subselect(sub *pg.RangeSubselect) (plan.Node, *relation) {
	var inner *result
	seen := s.visible
	if !sub.Lateral {
		seen, s.needLateral = nil, seen
	}
	s.seeing(seen, func() { inner = s.query(sub.Subquery, s) })
	s.needLateral = nil
	r := &relation{lock: inner.lock}
	for i, c := range s.adopt(inner) {
		r.columns = append(r.columns, column{name: inner.outputs[i].name, expr: c, origin: inner.outputs[i].origin})
	}
	r.rename(sub.Alias, "table")
	return inner.node, r
}

// sequenceScan reads a sequence as the one-row table that PostgreSQL shows.
func (s *scope) sequenceScan(seq *catalog.Sequence, alias string) (plan.Node, *relation) {
	fields := []types.Field{
		types.NewField("last_value", types.Int8),
		types.NewField("log_cnt", types.Int8),
		types.NewField("is_called", types.Bool),
	}
	table := &fn.SystemTable{Meta: seq.Meta, Columns: fields, Rows: func(env *fn.Env, yield func([]types.Value) error) error {
		state := env.Session.SequenceState(seq)
		return yield([]types.Value{types.NewInt(state.Last), types.NewInt(0), types.NewBool(state.Called)})
	}}
	row := s.newRow(resolve.Columns(table), alias)
	return &plan.SystemScan{Table: table, Alias: alias, Columns: plan.IDs(row)}, tableRelation(table, alias, asExprs(row), nil)
}
