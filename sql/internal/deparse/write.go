package deparse

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// Writes are stored in the bodies of functions and procedures.

// target prints the table or view that is written.
func (w *writer) target(rv *pg.RangeVar) {
	r := w.source.Relations[rv]
	name := w.table(rv, r)
	if alias := w.namings[r].name; r.Alias != nil || alias != name {
		w.write(" AS ", parse.QuoteIdent(alias))
	}
}

// targetColumn prints the column of a write's target that was bound by that name.
func (w *writer) targetColumn(r *Relation, name string) {
	c := r.Columns[slices.IndexFunc(r.Columns, func(c *Column) bool { return c.Name == name })]
	own, _ := w.ownName(c)
	w.write(parse.QuoteIdent(own))
	w.useColumn(c)
}

// assignedPart prints such a column with its subscripts, if it has any.
func (w *writer) assignedPart(r *Relation, item *pg.ResTarget) {
	w.targetColumn(r, item.Name)
	for _, step := range item.Indirection {
		w.write("[")
		w.node(step.GetAIndices().Uidx)
		w.write("]")
	}
}

// enterWrite opens the level of a write. Its target can have no column aliases.
func (w *writer) enterWrite(target *Relation, others []*Relation) (leave func()) {
	leave = w.enter(append([]*Relation{target}, others...))
	for _, c := range target.Columns {
		w.namings[target].columns[c], _ = w.ownName(c)
	}
	return leave
}

func (w *writer) insert(s *pg.InsertStmt, h heading) {
	target := w.source.Relations[s.Relation]
	var others []*Relation
	if excluded := w.source.Relations[s.OnConflictClause]; excluded != nil {
		others = append(others, excluded)
	}
	defer w.enterWrite(target, others)()
	w.with(s.WithClause)
	w.begin("INSERT INTO ")
	w.target(s.Relation)
	w.write(" ")
	query := s.SelectStmt.GetSelectStmt()
	w.insertedColumns(s, target, w.width(query))
	w.writeIf(s.Override == pg.OverridingKind_OVERRIDING_SYSTEM_VALUE, "OVERRIDING SYSTEM VALUE ")
	w.writeIf(s.Override == pg.OverridingKind_OVERRIDING_USER_VALUE, "OVERRIDING USER VALUE ")
	switch {
	case query == nil:
		w.write("DEFAULT VALUES")
	case len(query.ValuesLists) == 0 || hasOwnClauses(query):
		w.query(query, heading{})
	case len(query.ValuesLists) > 1:
		w.values(query.ValuesLists)
	default:
		w.clause("VALUES (", 2)
		w.valueList(query.ValuesLists[0].GetList().Items, ", ")
		w.write(")")
	}
	if s.OnConflictClause != nil {
		w.onConflict(s.OnConflictClause, target)
	}
	w.returning(s.ReturningList, h)
}

// width counts the outputs of a query, which may be nil.
func (w *writer) width(query *pg.SelectStmt) int {
	switch {
	case query.GetLarg() != nil:
		return w.width(query.Larg)
	case len(query.GetValuesLists()) > 0:
		return len(w.valuesOf(query.ValuesLists[0].GetList().Items))
	}
	return len(w.source.outputs(query.GetTargetList()))
}

func (w *writer) insertedColumns(s *pg.InsertStmt, target *Relation, width int) {
	for i := range width {
		w.writeIf(i == 0, "(")
		w.writeIf(i > 0, ", ")
		if len(s.Cols) > 0 {
			w.assignedPart(target, s.Cols[i].GetResTarget())
		} else {
			w.targetColumn(target, target.Columns[i].Name)
		}
	}
	w.writeIf(width > 0, ") ")
}

func (w *writer) onConflict(c *pg.OnConflictClause, target *Relation) {
	w.write(" ON CONFLICT")
	if name := c.Infer.GetConname(); name != "" {
		w.write(" ON CONSTRAINT ", parse.QuoteIdent(w.constraintName(target.Object, name)))
	} else if c.Infer != nil {
		w.write("(")
		separated(w, ", ", c.Infer.IndexElems, func(node *pg.Node) { w.conflictKey(node.GetIndexElem(), target) })
		w.write(")")
		w.where(c.Infer.WhereClause)
	}
	if c.Action != pg.OnConflictAction_ONCONFLICT_UPDATE {
		w.write(" DO NOTHING")
		return
	}
	w.write(" DO UPDATE SET ")
	w.assignments(c.TargetList, target)
	w.where(c.WhereClause)
}

func (w *writer) conflictKey(key *pg.IndexElem, target *Relation) {
	if key.Expr == nil {
		w.targetColumn(target, key.Name)
		return
	}
	bare := w.source.looksLikeCall(w.bound(key.Expr))
	w.writeIf(!bare, "(")
	w.node(key.Expr)
	w.writeIf(!bare, ")")
}

// constraintName returns the present name of the constraint that was bound by that name.
func (w *writer) constraintName(o catalog.Object, name string) string {
	if table, ok := o.(*catalog.Table); ok {
		for _, k := range w.current(table).(*catalog.Table).Constraints {
			if k.ID == table.Constraint(name).ID {
				w.usage.use(k.Index, 0)
				return k.Name
			}
		}
	}
	return name
}

func (w *writer) update(s *pg.UpdateStmt, h heading) {
	target := w.source.Relations[s.Relation]
	defer w.enterWrite(target, w.relationsOf(s.FromClause))()
	w.with(s.WithClause)
	w.begin("UPDATE ")
	w.target(s.Relation)
	w.write(" SET ")
	w.assignments(s.TargetList, target)
	w.from(" FROM ", s.FromClause)
	w.where(s.WhereClause)
	w.returning(s.ReturningList, h)
}

func (w *writer) delete(s *pg.DeleteStmt, h heading) {
	defer w.enterWrite(w.source.Relations[s.Relation], w.relationsOf(s.UsingClause))()
	w.with(s.WithClause)
	w.begin("DELETE FROM ")
	w.target(s.Relation)
	w.from(" USING ", s.UsingClause)
	w.where(s.WhereClause)
	w.returning(s.ReturningList, h)
}

func (w *writer) returning(list []*pg.Node, h heading) {
	if len(list) > 0 {
		w.clause(" RETURNING", 1)
		w.selectList(w.source.outputs(list), h.visible)
	}
}

// assignments prints a SET list. Columns that share a ROW get one value each.
func (w *writer) assignments(items []*pg.Node, target *Relation) {
	separated(w, ", ", items, func(node *pg.Node) {
		item := node.GetResTarget()
		multi := item.Val.GetMultiAssignRef()
		link := multi.GetSource().GetSubLink()
		w.writeIf(link != nil && multi.Colno == 1, "(")
		w.assignedPart(target, item)
		if link == nil {
			w.write(" = ")
			w.value(w.assigned(items, item))
		} else if multi.Colno == multi.Ncolumns {
			w.write(") = ")
			w.subquery(firstSource(items, item).GetSubLink().Subselect)
		}
	})
}

// assigned returns the value of an item of SET, or nil for DEFAULT.
func (w *writer) assigned(items []*pg.Node, item *pg.ResTarget) plan.Expr {
	multi := item.Val.GetMultiAssignRef()
	if multi == nil {
		return w.bound(item.Val)
	}
	return w.valuesOf(firstSource(items, item).GetRowExpr().Args)[multi.Colno-1]
}

// firstSource returns the right side of SET (a, b) = .... Each of the columns
// has a copy of it, and the first one's was bound.
func firstSource(items []*pg.Node, item *pg.ResTarget) *pg.Node {
	i := slices.IndexFunc(items, func(node *pg.Node) bool { return node.GetResTarget() == item })
	first := items[i-int(item.Val.GetMultiAssignRef().Colno-1)]
	return first.GetResTarget().Val.GetMultiAssignRef().Source
}
