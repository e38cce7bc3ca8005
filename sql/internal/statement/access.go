package statement

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// survey gathers how an optimized statement reads and writes tables.
type survey struct {
	catalog *catalog.Catalog
	scans   []*plan.Scan
	// writes, fills and updates are as in an activity.Plan.
	writes, fills []string
	updates       bool
	// comparisons are those of all its conditions, and leading the keys by which it
	// wants only the first rows.
	comparisons []comparison
	leading     []plan.Expr
	// alternatives are the expressions that the arms of an OR compare.
	alternatives []plan.Expr
	seen         map[*plan.CTE]bool
	// limited are the nodes that a LIMIT stops after a few rows.
	limited []plan.Node
}

type comparison struct {
	left, right plan.Expr
	isEquality  bool
}

// describeAccess returns a statement's plan as the database's record keeps it.
func describeAccess(cat *catalog.Catalog, s *plan.Statement) *activity.Plan {
	v := &survey{catalog: cat, seen: map[*plan.CTE]bool{}}
	v.node(s.Root)
	for _, cte := range s.Writers {
		v.cte(cte)
	}
	p := &activity.Plan{Writes: v.writes, Fills: v.fills, Updates: v.updates}
	for _, scan := range v.scans {
		read := activity.Read{Table: activity.Name(cat, scan.Table), IsFull: scan.IndexCond == nil}
		form, _ := scan.Filter.(*plan.Form)
		skipsOnlyNulls := form != nil && form.Kind == plan.IsNotNull && plan.Among(v.leading, form.Args[0])
		if (scan.Filter == nil || skipsOnlyNulls) && slices.Contains(v.limited, plan.Node(scan)) {
			read.IsFull = false
		}
		if x := scan.Index; x != nil {
			read.Index, read.IsPartial = activity.Name(cat, x), x.Predicate != nil
		}
		switch {
		case read.IsFull && !read.IsPartial:
			read.Keys, _ = v.keysFor(scan)
		case scan.Filter != nil && scan.Prefix == nil && (scan.Lower.Values == nil || scan.Upper.Values == nil):
			// A partial index or an open range leaves any number of rows for an equality to filter.
			if keys, fixed := v.keysFor(scan); fixed > 0 && !v.leadsAnIndex(scan.Table, keys[:fixed]) {
				read.IsFull, read.Keys = true, keys
			}
		}
		read.IsBoundedByRow = v.isBoundedByRow(scan)
		p.Reads = append(p.Reads, read)
	}
	return p
}

// leadsAnIndex reports whether an index starts with one of some columns. The planner may pass it over for a test's few rows.
func (v *survey) leadsAnIndex(table *catalog.Table, columns []string) bool {
	return slices.ContainsFunc(v.catalog.Indexes(table.ID), func(x *catalog.Index) bool {
		return x.Keys[0].Expr != nil && slices.ContainsFunc(columns, func(key string) bool { return strings.HasSuffix(key, ")") }) ||
			x.Keys[0].Expr == nil && slices.Contains(columns, parse.QuoteIdent(table.Columns[x.Keys[0].Column].Name))
	})
}

// isBoundedByRow reports whether a comparison of rows is all that bounds a scan, and nothing
// else compares the row's first column.
func (v *survey) isBoundedByRow(scan *plan.Scan) bool {
	row, isForm := scan.IndexCond.(*plan.Form)
	if !isForm || row.Kind != plan.RowCompare {
		return false
	}
	first := plan.Reads(row.Args[0])
	return !slices.ContainsFunc(v.comparisons, func(c comparison) bool { return plan.Reads(c.left).Meets(first) && plan.Reads(c.right).IsEmpty() })
}

func (v *survey) cte(cte *plan.CTE) {
	if !v.seen[cte] {
		v.seen[cte] = true
		v.node(cte.Plan)
	}
}

func (v *survey) node(n plan.Node) {
	switch n := n.(type) {
	case *plan.Scan:
		v.scans = append(v.scans, n)
		v.condition(n.IndexCond)
		v.condition(n.Filter)
	case *plan.Filter:
		v.condition(n.Cond)
	case *plan.Join:
		v.condition(n.On)
	case *plan.Hash:
		for i, key := range n.Keys {
			v.compare(key, n.Probes[i], true)
		}
	case *plan.Sort:
		if n.Count != nil {
			v.leading = append(v.leading, n.Keys[0].Expr)
		}
	case *plan.Aggregate:
		if len(n.Keys) == 0 && len(n.Calls) == 1 && slices.Contains([]string{"min", "max"}, n.Calls[0].Func.Name) {
			v.leading = append(v.leading, n.Calls[0].Args...)
		}
	case *plan.Limit:
		input := n.Input
		for project, ok := input.(*plan.Project); ok; project, ok = input.(*plan.Project) {
			input = project.Input
		}
		if n.Count != nil {
			v.limited = append(v.limited, input)
		}
	case *plan.CTEScan:
		v.cte(n.CTE)
	case *plan.Insert:
		v.writes = append(v.writes, activity.Name(v.catalog, n.Table))
		if n.OnConflict != nil && n.OnConflict.Set != nil {
			v.updates = true
		} else {
			v.fills = append(v.fills, activity.Name(v.catalog, n.Table))
		}
	case *plan.Update:
		v.writes, v.updates = append(v.writes, activity.Name(v.catalog, n.Table)), true
	case *plan.Delete:
		v.writes = append(v.writes, activity.Name(v.catalog, n.Table))
	}
	plan.EachExpr(n, func(e plan.Expr) {
		plan.Contains(e, func(e plan.Expr) bool {
			if sub, ok := e.(*plan.Subquery); ok {
				v.node(sub.Plan)
			}
			return false
		})
	})
	for _, input := range plan.Inputs(n) {
		v.node(input)
	}
}

func (v *survey) condition(cond plan.Expr) {
	if cond == nil {
		return
	}
	for _, part := range plan.Conjuncts(cond) {
		if left, op, right := plan.AsComparison(part); left != nil && op != fn.NotEqual {
			v.compare(left, right, op == fn.Equal)
		} else if left, array := plan.AsMembership(part); left != nil {
			v.compare(left, array, true)
		} else if like, isCall := part.(*plan.Call); isCall && like.Mode == plan.Operator && like.Func.Name == "~~" {
			v.compare(like.Args[0], like.Args[1], false)
		} else if or, isForm := part.(*plan.Form); isForm && or.Kind == plan.Or {
			for _, arm := range or.Args {
				if left, op, _ := plan.AsComparison(arm); left != nil && op == fn.Equal {
					v.alternatives = append(v.alternatives, left)
				}
			}
		}
	}
}

func (v *survey) compare(a, b plan.Expr, isEquality bool) {
	v.comparisons = append(v.comparisons, comparison{a, b, isEquality}, comparison{b, a, isEquality})
}

// keysFor suggests the keys of an index for a scan: the columns that the statement
// sets equal to values, and then one that it bounds or sorts by. Failing those, it
// suggests a column by which the table is joined, or that an OR lacks an index for.
// The first so many keys are fixed by equalities.
func (v *survey) keysFor(scan *plan.Scan) (keys []string, fixed int) {
	own := plan.SetOf(scan.Columns...)
	var equal, ordered, joined []string
	for _, c := range v.comparisons {
		key, other := keyText(scan, c.left), plan.Reads(c.right)
		switch {
		case key == "" || other.Meets(own) || slices.Contains(equal, key):
		case c.isEquality && other.IsEmpty():
			equal = append(equal, key)
		case c.isEquality:
			joined = append(joined, key)
		case other.IsEmpty():
			ordered = append(ordered, key)
		}
	}
	for _, e := range v.leading {
		if key := keyText(scan, e); key != "" && !slices.Contains(equal, key) {
			ordered = append(ordered, key)
		}
	}
	for _, e := range v.alternatives {
		if key := keyText(scan, e); key != "" && !v.leadsAnIndex(scan.Table, []string{key}) {
			joined = append(joined, key)
		}
	}
	keys = append(equal, ordered[:min(len(ordered), 1)]...)
	if len(keys) == 0 {
		keys = joined[:min(len(joined), 1)]
	}
	return keys, len(equal)
}

// keyText spells an expression as the key of an index, if it is a column of the scan or
// a built-in function, a cast or a JSON field of one. A Boolean divides too few rows to be worth an index.
func keyText(scan *plan.Scan, e plan.Expr) string {
	switch e := e.(type) {
	case *plan.Column:
		if i := slices.Index(scan.Columns, e.ID); i >= 0 && e.T != types.Bool {
			return parse.QuoteIdent(scan.Table.Columns[i].Name)
		}
	case *plan.Cast:
		if e.Convert == nil {
			return keyText(scan, e.Arg)
		}
		if arg := keyText(scan, e.Arg); arg != "" && e.Context == fn.Explicit && e.Volatility == catalog.Immutable {
			return "(" + arg + "::" + e.T.Format(e.Typmod) + ")"
		}
	case *plan.Call:
		isSimple := e.Mode == plan.Function && len(e.Args) == 1 && e.Func.Schema == catalog.PgCatalogID && e.Func.Volatility == catalog.Immutable
		if isSimple && keyText(scan, e.Args[0]) != "" {
			return e.Func.Name + "(" + keyText(scan, e.Args[0]) + ")"
		}
		if e.Mode == plan.Operator && strings.HasPrefix(e.Func.Name, "->") && keyText(scan, e.Args[0]) != "" {
			if field, isConstant := e.Args[1].(*plan.Const); isConstant && field.T == types.Text && !field.Value.IsNull() {
				return "(" + keyText(scan, e.Args[0]) + e.Func.Name + parse.QuoteLiteral(field.Value.Str()) + ")"
			}
		}
	}
	return ""
}
