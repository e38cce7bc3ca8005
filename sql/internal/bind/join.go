package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (s *scope) join(j *pg.JoinExpr) (plan.Node, []*relation) {
	first := len(s.all)
	left, leftNames := s.fromItem(j.Larg)
	middle := len(s.all)
	lateral := leftNames
	if j.Jointype == pg.JoinType_JOIN_RIGHT || j.Jointype == pg.JoinType_JOIN_FULL {
		lateral = outOfReach(lateral, func(err *pgerr.Error, _ *relation) *pgerr.Error {
			return err.WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference.")
		})
	}
	node := &plan.Join{Left: left}
	var rightNames []*relation
	s.seeing(slices.Concat(s.visible, lateral), func() { node.Right, rightNames = s.fromItem(j.Rarg) })
	checkNames(leftNames, rightNames)
	parts := slices.Concat(leftNames, rightNames)

	whole := &relation{hideName: true}
	leftSide, rightSide := leftNames[len(leftNames)-1], rightNames[len(rightNames)-1]
	merged := s.joinColumns(j, node, whole, leftSide, rightSide)
	s.pin.join(s, j, whole, leftSide, rightSide, merged)
	if j.Quals != nil {
		s.seeing(parts, func() { node.On = s.condition(clause{name: "JOIN conditions"}, "JOIN/ON", j.Quals) })
	}
	var nullable []*relation
	switch j.Jointype {
	case pg.JoinType_JOIN_LEFT:
		node.Kind, nullable = plan.LeftJoin, s.all[middle:]
	case pg.JoinType_JOIN_RIGHT:
		node.Kind, node.Left, node.Right, nullable = plan.LeftJoin, node.Right, node.Left, s.all[first:middle]
	case pg.JoinType_JOIN_FULL:
		node.Kind, nullable = plan.FullJoin, s.all[first:]
	}
	for _, r := range nullable {
		r.nullable = true
	}
	if j.Alias != nil {
		whole.hideName = false
		whole.rename(j.Alias, "join expression")
		return node, []*relation{whole}
	}
	for _, r := range parts {
		r.hideColumns = true
	}
	if alias := j.JoinUsingAlias; alias != nil {
		using := []*relation{{name: alias.Aliasname, columns: whole.columns[:merged], hideColumns: true}}
		if whole.pinned != nil {
			using[0].pinned = whole.pinned.Using
		}
		checkNames(parts, using)
		parts = append(parts, using...)
	}
	return node, append(parts, whole)
}

// joinColumns gives whole the columns of a join, and node the condition of its
// USING. It returns the number of merged columns, which come first.
func (s *scope) joinColumns(j *pg.JoinExpr, node *plan.Join, whole, left, right *relation) int {
	names := parse.Strings(j.UsingClause)
	if j.IsNatural {
		for _, c := range left.columns {
			if !slices.Contains(names, c.name) && slices.ContainsFunc(right.columns, func(o column) bool { return o.name == c.name }) {
				names = append(names, c.name)
			}
		}
	}
	var equal []plan.Expr
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			fail(-1, pgerrcode.DuplicateColumn, `column name "%s" appears more than once in USING clause`, name)
		}
		l, r := s.usingColumn(left, name, "left"), s.usingColumn(right, name, "right")
		pair := []plan.Expr{l.expr, r.expr}
		t := s.unify("JOIN/USING", pair, nil)
		if m := plan.CommonTypmod(pair); m == types.NoTypmod {
			for i, e := range pair {
				if plan.TypmodOf(e) != m {
					pair[i] = conversion{}.apply(e, t, m, fn.Implicit)
				}
			}
		}
		equal = append(equal, s.operator("=", l.expr, r.expr, -1))
		c := column{name: name, expr: pair[0], origin: l.origin}
		switch j.Jointype {
		case pg.JoinType_JOIN_RIGHT:
			c.expr, c.origin = pair[1], r.origin
		case pg.JoinType_JOIN_FULL:
			c.expr, c.origin = &plan.Form{Kind: plan.Coalesce, Args: pair, T: t}, catalog.Ref{}
		}
		whole.columns = append(whole.columns, c)
	}
	node.On = plan.Conjoin(equal)
	for _, c := range slices.Concat(left.columns, right.columns) {
		if !slices.Contains(names, c.name) {
			whole.columns = append(whole.columns, c)
		}
	}
	return len(names)
}

func (s *scope) usingColumn(r *relation, name, which string) output {
	found := lists.Filter(r.columns, func(c column) bool { return c.name == name })
	if len(found) == 0 {
		fail(-1, pgerrcode.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, which)
	} else if len(found) > 1 {
		fail(-1, pgerrcode.AmbiguousColumn, `common column name "%s" appears more than once in %s table`, name, which)
	}
	return s.read(&found[0], -1)
}
