package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// pinner notes what a text that is to be stored uses, and how to change its parse
// tree so that it goes on meaning the same. The changes wait until all is bound,
// because some nodes are bound twice. A nil pinner notes nothing.
type pinner struct {
	after *catalog.Catalog
	uses  []catalog.Ref
	edits []func()
	// relations counts the FROM items. With only one, columns stay unqualified.
	relations int
	// aliased are the relations whose columns keep their present names.
	aliased  []*relation
	literals map[*plan.Const]*pg.Node
}

// Pin binds a view's query, or one statement of the standard body of f, and
// returns it as text whose meaning no search path or new column can change. The
// text names objects as they are called in the catalog after, which is env's own
// except in a rename. Pin changes node.
func Pin(env *fn.Env, node *pg.Node, f *catalog.Function, after *catalog.Catalog) (pinned catalog.Expr, columns []catalog.Column, err error) {
	err = pgerr.Try(func() {
		b := newBinder(env)
		if f != nil {
			b = functionBinder(env, f)
		}
		b.pin = &pinner{after: after}
		b.finish(b.statement(node))
		if f == nil && b.stmt.Writes {
			fail(-1, pgerrcode.FeatureNotSupported, "views must not contain data-modifying statements in WITH")
		}
		for _, edit := range b.pin.edits {
			edit()
		}
		pinned = catalog.Expr{SQL: pgerr.Must(parse.Deparse(node)), Uses: b.pin.uses}
		for _, o := range b.stmt.Output {
			columns = append(columns, catalog.Column{Name: o.Name, Type: declaredType(env, o)})
		}
	})
	return pinned, columns, err
}

// declaredType returns the type of a view's column, which keeps its origin's domain.
func declaredType(env *fn.Env, o plan.Output) catalog.TypeRef {
	if columns := resolve.Columns(resolve.Object(env, o.Origin.ID)); o.Origin.Column > 0 && o.Origin.Column <= len(columns) {
		if ref := columns[o.Origin.Column-1].Type; ref.Base == o.Type.OID {
			return ref
		}
	}
	if ref, ok := resolve.TypeByID(env.Catalog, o.Type.OID); ok && ref.RowOf != 0 {
		return ref
	}
	return catalog.TypeOf(o.Type, o.Typmod)
}

func (p *pinner) edit(f func()) {
	if p != nil {
		p.edits = append(p.edits, f)
	}
}

func (p *pinner) countRelation() {
	if p != nil {
		p.relations++
	}
}

// use notes a user's object, or its column with that number.
func (p *pinner) use(o catalog.Object, column int) {
	ref := catalog.Ref{ID: o.Header().ID, Column: column}
	if p != nil && ref.ID >= catalog.FirstUserID && !slices.Contains(p.uses, ref) {
		p.uses = append(p.uses, ref)
	}
}

// later returns an object as it is in the catalog after.
func (p *pinner) later(o catalog.Object) catalog.Object {
	return cmp.Or(p.after.Object(o.Header().ID), o)
}

// name qualifies the name of a function or type.
func (p *pinner) name(o catalog.Object, parts *[]*pg.Node) {
	p.use(o, 0)
	p.edit(func() {
		o := p.later(o)
		*parts = []*pg.Node{pg.MakeStrNode(p.after.SchemaName(o)), pg.MakeStrNode(o.Header().Name)}
	})
}

// rangeVar qualifies a relation. One that is renamed keeps its old name as an alias.
func (p *pinner) rangeVar(rv *pg.RangeVar, o catalog.Object) {
	p.edit(func() {
		o := p.later(o)
		if name := o.Header().Name; rv.Alias == nil && name != rv.Relname {
			rv.Alias = &pg.Alias{Aliasname: rv.Relname}
		}
		rv.Catalogname, rv.Schemaname, rv.Relname = "", p.after.SchemaName(o), o.Header().Name
	})
}

func (p *pinner) columnName(c *column) string {
	if c.from == nil || c.renamed || slices.Contains(p.aliased, c.from) {
		return c.name
	}
	return resolve.Columns(p.later(c.from.object))[c.position].Name
}

// columnRef names a column as it will be called, and qualifies it if it can.
func (p *pinner) columnRef(s *scope, ref *pg.ColumnRef, c *column) {
	if p == nil {
		return
	}
	qualifier := s.qualifierOf(c)
	if n := len(ref.Fields); n > 1 {
		qualifier = ref.Fields[n-2].GetString_().Sval
	}
	p.edit(func() {
		qualify := qualifier != "" && (p.relations > 1 || s.function != nil)
		if ref.Fields = []*pg.Node{pg.MakeStrNode(p.columnName(c))}; qualify {
			ref.Fields = slices.Insert(ref.Fields, 0, pg.MakeStrNode(qualifier))
		}
	})
}

// qualifierOf returns a name by which c's relation is reached from here, or "".
func (s *scope) qualifierOf(c *column) string {
	var hidden []string
	for level := s; level != nil; level = level.parent {
		for _, r := range level.visible {
			if r.hideName || r.name == "" || slices.Contains(hidden, r.name) {
				continue
			}
			hidden = append(hidden, r.name)
			if same := keep(r.columns, func(o column) bool { return o.name == c.name }); len(same) == 1 && same[0].expr == c.expr {
				return r.name
			}
		}
	}
	return ""
}

// spell returns a reference to a column that a star stands for, or nil if its
// name is ambiguous.
func (p *pinner) spell(s *scope, c *column) *pg.Node {
	if p == nil {
		return nil
	}
	if s.qualifierOf(c) == "" && pgerr.Try(func() { s.findColumn(c.name, -1) }) != nil {
		return nil
	}
	node := pg.MakeColumnRefNode(nil, -1)
	p.columnRef(s, node.GetColumnRef(), c)
	return node
}

// selectList spells out stars, and gives an alias to each output whose name
// would change. items has the outputs of each item of the list.
func (p *pinner) selectList(b *binder, list *[]*pg.Node, items [][]output) {
	written := *list
	p.edit(func() {
		*list = nil
		for i, node := range written {
			outputs := items[i]
			starred := !slices.ContainsFunc(outputs, func(o output) bool { return o.spelled == nil })
			if !starred {
				*list = append(*list, node)
			}
			for _, o := range outputs {
				if starred {
					node = pg.MakeResTargetNodeWithVal(o.spelled, -1)
					*list = append(*list, node)
				}
				target := node.GetResTarget()
				if ref := target.Val.GetColumnRef(); (starred || len(outputs) == 1) && (ref == nil || !isStar(ref.Fields)) &&
					target.Name == "" && b.outputName(target.Val) != o.name {
					target.Name = o.name
				}
			}
		}
	})
}

// assignment names a column of an INSERT's list or an UPDATE's SET.
func (p *pinner) assignment(item *pg.ResTarget, o catalog.Object, position int) {
	p.edit(func() { item.Name = resolve.Columns(p.later(o))[position].Name })
}

// natural turns a natural join into one that names its columns.
func (p *pinner) natural(j *pg.JoinExpr, names []string) {
	p.edit(func() {
		j.IsNatural, j.UsingClause = false, nil
		for _, name := range names {
			j.UsingClause = append(j.UsingClause, pg.MakeStrNode(name))
		}
		if len(names) == 0 {
			j.Quals = &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Val: &pg.A_Const_Boolval{Boolval: &pg.Boolean{Boolval: true}}}}}
		}
	})
}

// using keeps the name of a column that a join is USING through a rename, by
// giving its relation a list of column aliases.
func (p *pinner) using(c *column) {
	if p == nil || p.columnName(c) == c.name {
		return
	}
	r := c.from
	p.aliased = append(p.aliased, r)
	p.edit(func() {
		r.written.Alias = &pg.Alias{Aliasname: r.name}
		for _, c := range r.columns {
			r.written.Alias.Colnames = append(r.written.Alias.Colnames, pg.MakeStrNode(c.name))
		}
	})
}

// literal remembers the node of a string that may turn out to name a relation.
func (p *pinner) literal(e plan.Expr, node *pg.Node) {
	if c, ok := e.(*plan.Const); ok && p != nil && c.T == types.Unknown {
		if p.literals == nil {
			p.literals = map[*plan.Const]*pg.Node{}
		}
		p.literals[c] = node
	}
}

// regclass qualifies a literal that names a relation.
func (p *pinner) regclass(b *binder, c *plan.Const, id catalog.OID) {
	o := b.env.Catalog.Object(id)
	if p == nil || o == nil {
		return
	}
	p.use(o, 0)
	if text := p.literals[c].GetAConst().GetSval(); text != nil {
		p.edit(func() { text.Sval = resolve.QualifiedName(p.after, p.later(o)) })
	}
}
