package bind

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (s *scope) subquery(link *pg.SubLink, kind plan.SubqueryKind) *plan.Subquery {
	if s.clause == callClause {
		pgerr.Raise(rules.CallSubquery.Err().At(link.Location))
	} else if s.clause.stored != "" {
		fail(link.Location, pgerrcode.FeatureNotSupported, "cannot use subquery in %s", s.clause.stored)
	}
	s.subqueries++
	atMost(s.subqueries, maxSubqueryDepth, "levels of subqueries")
	r := s.query(link.Subselect, s)
	s.subqueries--
	if kind == plan.Scalar && len(r.outputs) > 0 {
		if s.subqueryNames == nil {
			s.subqueryNames = map[*pg.SubLink]string{}
		}
		s.subqueryNames[link] = r.outputs[0].name
	}
	sub := &plan.Subquery{Kind: kind, T: types.Bool}
	if kind != plan.Exists {
		sub.Columns = s.materialize(r)
	}
	sub.Plan = r.node
	s.reuse(link, sub)
	return sub
}

type listedSubquery struct {
	link *pg.SubLink
	sub  *plan.Subquery
}

// reuse makes a subquery of ORDER BY, GROUP BY or DISTINCT ON the same
// expression as one of the select list that is written alike.
func (s *scope) reuse(link *pg.SubLink, sub *plan.Subquery) {
	switch s.clause.name {
	case selectClause.name:
		s.listed = append(s.listed, listedSubquery{link, sub})
	case "ORDER BY", "GROUP BY", "DISTINCT ON":
		for _, earlier := range s.listed {
			if earlier.sub.Kind == sub.Kind && pgerr.Must(parse.Deparse(earlier.link.Subselect)) == pgerr.Must(parse.Deparse(link.Subselect)) {
				sub.Plan, sub.Columns = earlier.sub.Plan, earlier.sub.Columns
				return
			}
		}
	}
}

func (s *scope) subLink(link *pg.SubLink) plan.Expr {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return s.subquery(link, plan.Exists)
	case pg.SubLinkType_ANY_SUBLINK:
		return s.quantified(link, plan.AnyRow)
	case pg.SubLinkType_ALL_SUBLINK:
		return s.quantified(link, plan.AllRows)
	}
	sub := s.subquery(link, plan.Scalar)
	if len(sub.Columns) != 1 {
		fail(link.Location, pgerrcode.SyntaxError, "subquery must return only one column")
	}
	sub.T = sub.Columns[0].T
	if link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK {
		sub.Kind = plan.ArrayOfRows
		if sub.T.Elem == nil {
			sub.T = arrayOf(sub.T, -1)
		}
	}
	return sub
}

// quantified binds IN, ANY and ALL over a subquery.
func (s *scope) quantified(link *pg.SubLink, kind plan.SubqueryKind) plan.Expr {
	sub := s.subquery(link, kind)
	tested := s.side(link.Testexpr)
	left := []plan.Expr{tested.expr}
	if tested.isRow {
		left = plan.Children(tested.expr)
	}
	subqueryWidth(len(sub.Columns), len(left), link.Location)
	name := "="
	if len(link.OperName) > 0 {
		name = s.operatorName(link.OperName, link.Location)
	}
	sub.Test = s.compareRows(name, left, asExprs(sub.Columns), link.Location)
	return sub
}

func subqueryWidth(have, want int, location int32) {
	if have > want {
		fail(location, pgerrcode.SyntaxError, "subquery has too many columns")
	} else if have < want {
		fail(location, pgerrcode.SyntaxError, "subquery has too few columns")
	}
}

// rowSubquery binds a subquery that gives one row: a record, or its one column.
func (s *scope) rowSubquery(link *pg.SubLink) *plan.Subquery {
	sub := s.subquery(link, plan.Scalar)
	sub.T = makeRow(asExprs(sub.Columns)).T
	if len(sub.Columns) == 1 {
		sub.T = sub.Columns[0].T
	}
	return sub
}

// rowFields takes apart the value of a rowSubquery with so many columns.
func rowFields(row plan.Expr, width int) []plan.Expr {
	if width == 1 {
		return []plan.Expr{row}
	}
	fields := make([]plan.Expr, width)
	for i := range fields {
		fields[i] = fieldAt(row, i)
	}
	return fields
}

// compareToSubquery binds (a, b) op (SELECT ...).
func (s *scope) compareToSubquery(name string, left []plan.Expr, link *pg.SubLink, location int32) plan.Expr {
	before := s.weight
	sub := s.rowSubquery(link)
	subqueryWidth(len(sub.Columns), len(left), link.Location)
	if plan.Volatility(sub) != catalog.Volatile {
		// Each field has a copy of the subquery, which lets it bound an index.
		s.repeat(before, len(left))
		return s.compareRows(name, left, rowFields(sub, len(left)), location)
	}
	// As the operand of a CASE, the subquery runs once for all its fields.
	comparison := s.compareRows(name, left, rowFields(&plan.Operand{T: sub.T}, len(left)), location)
	return &plan.Form{Kind: plan.SimpleCase, T: types.Bool, Args: []plan.Expr{sub, comparison}}
}

func asExprs(columns []*plan.Column) []plan.Expr {
	exprs := make([]plan.Expr, len(columns))
	for i, c := range columns {
		exprs[i] = c
	}
	return exprs
}
