package bind

import (
	"cmp"
	"reflect"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/deparse"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

// pinner notes what each part of a definition is bound to, so that deparse can
// print it with that meaning. Notes find an expression by its address, so one that
// is written twice must not be shared. A nil pinner notes nothing.
type pinner struct {
	*deparse.Source
	// levels has the query level of each relation.
	levels map[*deparse.Relation]*scope
	outer  map[*scope]*deparse.Outer
}

// startPinning makes b take notes, and returns them.
func (b *binder) startPinning() *deparse.Source {
	source := deparse.NewSource(b.env.Catalog)
	source.Function, source.DomainOf = b.function, b.domainOf
	b.pin = &pinner{Source: source, levels: map[*deparse.Relation]*scope{}, outer: map[*scope]*deparse.Outer{}}
	return source
}

// shallowCopy returns the same expression at an address of its own.
func shallowCopy(e plan.Expr) plan.Expr {
	copied := reflect.New(reflect.TypeOf(e).Elem())
	copied.Elem().Set(reflect.ValueOf(e).Elem())
	return copied.Interface().(plan.Expr)
}

// expr notes that node was bound to e, and returns the expression to use for it.
func (p *pinner) expr(node *pg.Node, e plan.Expr) plan.Expr {
	if p == nil {
		return e
	}
	if node.GetCollateClause() != nil {
		e = shallowCopy(e)
	}
	// An index's expression must stay as the optimizer will meet it in queries.
	if node.GetAExpr().GetKind() == pg.A_Expr_Kind_AEXPR_IN && !p.StoresValues {
		e = inPairs(e, len(node.GetAExpr().Rexpr.GetList().Items))
	}
	if deparse.NeedsSyntax(node) || p.callsCast(node.GetFuncCall(), e) {
		p.Syntax[e] = node
	}
	p.Exprs[node] = e
	return e
}

// inPairs nests the comparisons of an IN list two by two, as PostgreSQL prints
// them. Those of a long list stay side by side, lest they be too deep to parse.
func inPairs(e plan.Expr, items int) plan.Expr {
	const mostNested = 100
	list, ok := e.(*plan.Form)
	if !ok || items < 3 || len(list.Args) > mostNested {
		return e
	}
	nested := list.Args[0]
	for _, next := range list.Args[1:] {
		nested = test(list.Kind, nested, next)
	}
	return nested
}

// callsCast reports whether a call such as date(x), which may be nil, was bound to
// one of the casts that are functions of that name in PostgreSQL.
func (p *pinner) callsCast(c *pg.FuncCall, e plan.Expr) bool {
	cast, ok := e.(*plan.Cast)
	return ok && len(c.GetArgs()) == 1 && cast.Arg == p.Exprs[c.Args[0]] && pgcatalog.CastIsFunction(cast.Arg.Type().OID, cast.T.OID)
}

// item notes the values that an item of a list stands for.
func (p *pinner) item(node *pg.Node, outputs []output) {
	if p == nil {
		return
	}
	p.Items[node] = nil
	for _, o := range outputs {
		p.Items[node] = append(p.Items[node], deparse.Output{Name: o.name, Expr: o.expr})
		if c := p.Reads[o.expr]; c != nil {
			c.Listed = true
		}
	}
}

// typed notes the constant that an untyped literal has become, and returns it.
func (p *pinner) typed(literal plan.Expr, c *plan.Const) *plan.Const {
	if p == nil {
		return c
	}
	p.Typed[literal] = c
	if node := p.Syntax[literal]; node != nil {
		// The literal has a COLLATE clause, which the constant keeps.
		p.Syntax[c] = node
		p.typed(p.Exprs[node.GetCollateClause().Arg], constant(c.T, c.Value))
	}
	return c
}

// position notes the output that a sort key or a grouping key names.
func (p *pinner) position(key *pg.Node, output int) {
	if p != nil {
		p.Positions[key] = output
	}
}

func (p *pinner) typeName(name *pg.TypeName, ref catalog.TypeRef) {
	if p != nil {
		p.Types[name] = ref
	}
}

// call notes that e is the value of a call.
func (p *pinner) call(e plan.Expr, written *pg.FuncCall, bound *plan.Call, chosen *candidate) {
	if p != nil {
		p.Calls[e] = &deparse.Call{Written: written, Bound: bound, Positions: chosen.positions}
	}
}

// read notes that e, at level s, reads c, and returns the expression to use for it.
func (p *pinner) read(s *scope, c *deparse.Column, e plan.Expr) plan.Expr {
	if p == nil || c == nil {
		return e
	}
	e, c = shallowCopy(e), c.Referent()
	p.Reads[e] = c
	for level := s; level != nil && level != p.levels[c.Relation]; level = level.parent {
		outer := p.outerOf(level)
		outer.Relations[c.Relation], outer.Columns[c] = true, true
	}
	return e
}

func (p *pinner) outerOf(s *scope) *deparse.Outer {
	if p.outer[s] == nil {
		p.outer[s] = &deparse.Outer{Relations: map[*deparse.Relation]bool{}, Columns: map[*deparse.Column]bool{}}
	}
	return p.outer[s]
}

// add puts a relation at level s, and returns it.
func (p *pinner) add(s *scope, r *deparse.Relation) *deparse.Relation {
	p.levels[r], r.Outer = s, p.outerOf(s)
	return r
}

// wholeRow is read for a relation's row.
func (p *pinner) wholeRow(s *scope, r *relation, e plan.Expr) plan.Expr {
	if p == nil || r.pinned == nil {
		return e
	}
	r.pinned.Whole = true
	return p.read(s, &deparse.Column{Relation: r.pinned}, e)
}

// pinnedSystemColumn returns the note on a hidden column of r, or nil if r has none itself.
func (r *relation) pinnedSystemColumn(name string) *deparse.Column {
	if r.pinned == nil {
		return nil
	}
	return &deparse.Column{Relation: r.pinned, Name: name}
}

// relation notes a relation of level s under a key of Source.Relations. If the
// key has one already, r is another row of the same.
func (p *pinner) relation(s *scope, key any, alias *pg.Alias, r *relation) {
	if p == nil {
		return
	}
	pinned := p.Relations[key]
	if p.levels[pinned] != s {
		pinned = &deparse.Relation{Name: cmp.Or(r.name, "unnamed_subquery"), Alias: alias, Object: r.object}
		for _, c := range r.columns {
			pinned.Columns = append(pinned.Columns, &deparse.Column{Relation: pinned, Name: c.name})
			if r.object != nil {
				pinned.Columns[len(pinned.Columns)-1].Of = c.origin
			}
		}
		p.Relations[key] = p.add(s, pinned)
	}
	r.pinned = pinned
	for i := range r.columns {
		r.columns[i].pinned = pinned.Columns[i]
	}
}

// fromItem notes an item of FROM other than a join.
func (p *pinner) fromItem(s *scope, item *pg.Node, node plan.Node, r *relation) {
	if p == nil {
		return
	}
	alias := cmp.Or(item.GetRangeVar().GetAlias(), item.GetRangeSubselect().GetAlias(), item.GetRangeFunction().GetAlias())
	p.relation(s, deparse.Item(item), alias, r)
	if item.GetRangeFunction() == nil {
		return
	}
	columns := r.pinned.Columns
	for _, source := range node.(*plan.Generate).Sources {
		r.pinned.Lateral = r.pinned.Lateral || s.readsOwn(source.Expr)
		if t := source.Expr.Type(); source.Expand && t.Category == types.CategoryComposite {
			for i, of := range resolve.FieldColumns(p.Catalog, t) {
				columns[i].Of = of
			}
		}
		columns = columns[len(source.Columns):]
	}
}

// join notes a join of left and right, whose first columns are merged ones.
func (p *pinner) join(s *scope, j *pg.JoinExpr, whole, left, right *relation, merged int) {
	if p == nil {
		return
	}
	pinned := &deparse.Relation{Name: j.Alias.GetAliasname(), Alias: j.Alias, Left: left.pinned, Right: right.pinned, Merged: merged}
	p.Relations[j], whole.pinned = p.add(s, pinned), pinned
	if alias := j.JoinUsingAlias; alias != nil {
		pinned.Using = p.add(s, &deparse.Relation{Name: alias.Aliasname})
	}
	aliases := parse.Strings(j.Alias.GetColnames())
	for i, c := range whole.columns {
		note := &deparse.Column{Relation: pinned, Name: c.name, Inputs: []*deparse.Column{c.pinned}, Same: c.pinned}
		if i < merged {
			l, r := left.find(c.name, -1), right.find(c.name, -1)
			note.Inputs, note.Same = []*deparse.Column{l.pinned, r.pinned}, p.mergedFrom(j.Jointype, c.expr, l, r)
		}
		if i < len(aliases) {
			note.Name = aliases[i]
		}
		pinned.Columns, whole.columns[i].pinned = append(pinned.Columns, note), note
	}
}

// mergedFrom returns the side's column that a merged one equals without a cast, or nil.
func (p *pinner) mergedFrom(kind pg.JoinType, merged plan.Expr, left, right *column) *deparse.Column {
	sides := map[pg.JoinType][]*column{pg.JoinType_JOIN_INNER: {left, right}, pg.JoinType_JOIN_LEFT: {left}, pg.JoinType_JOIN_RIGHT: {right}}[kind]
	i := slices.IndexFunc(sides, func(c *column) bool {
		keepsDomain := p.DomainOf(c.expr) == 0 || p.DomainOf(left.expr) == p.DomainOf(right.expr)
		return keepsDomain && c.expr.Type().OID == merged.Type().OID && plan.TypmodOf(c.expr) == plan.TypmodOf(merged)
	})
	if i < 0 {
		return nil
	}
	return sides[i].pinned
}

// unexpandedView stands for a view in a definition that is being pinned. Nothing
// runs that plan, and the view's own definition is of no concern to it.
func (s *scope) unexpandedView(o catalog.Object, alias string, access *plan.Access) (plan.Node, *relation) {
	columns := resolve.Columns(o)
	row := s.newRow(columns, alias)
	for i, c := range columns {
		row[i].T = resolve.ValueType(s.env.Catalog, c.Type)
	}
	r := tableRelation(o, alias, asExprs(row), access)
	r.lock = func(string) []lockable { return nil }
	return &plan.Values{Columns: plan.IDs(row)}, r
}
