package optimize

// The conditions that a query states imply others, which can be tested sooner or can
// bound an index. This file derives them.

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// maxBranches bounds the ORs that are taken apart.
const maxBranches = 1000

func branchesOf(e plan.Expr) []plan.Expr {
	if or, ok := e.(*plan.Form); ok && or.Kind == plan.Or && len(or.Args) <= maxBranches {
		return or.Args
	}
	return nil
}

// compare returns left op right for a built-in operator, or nil if none takes their types.
func (o *optimizer) compare(left plan.Expr, op string, right plan.Expr) plan.Expr {
	args := fn.Args(left.Type(), right.Type())
	f := o.env.Registry.ExactOperator(op, args...)
	if f == nil {
		return nil
	}
	return &plan.Call{Func: f, Site: &fn.Site{ArgTypes: args, ResultType: types.Bool}, Mode: plan.Operator, Args: []plan.Expr{left, right}}
}

// useFixedValues puts into the conditions the constants and parameters that members
// select, as in WITH args AS (SELECT $1 AS kind). Such a condition then restricts its
// table at once, before the dearer ones that it may guard.
func (g *graph) useFixedValues() {
	for _, m := range g.members {
		if m.optional {
			continue
		}
		if columns, values := fixedValues(m.node); len(columns) > 0 {
			moved, stuck := substitute(g.conds, columns, values)
			g.conds = append(moved, stuck...)
		}
	}
}

// fixedValues returns those columns of a tree that are constants or parameters.
func fixedValues(n plan.Node) (columns []plan.ColumnID, values []plan.Expr) {
	var own []plan.ColumnID
	var exprs []plan.Expr
	switch n := n.(type) {
	case *plan.Values:
		if len(n.Rows) == 1 {
			own, exprs = n.Columns, n.Rows[0]
		}
	case *plan.Project:
		columns, values = fixedValues(n.Input)
		own, exprs = n.Columns, n.Exprs
	}
	for i, e := range exprs {
		if c, ok := e.(*plan.Column); ok && slices.Contains(columns, c.ID) {
			e = values[slices.Index(columns, c.ID)]
		}
		if _, isConst := e.(*plan.Const); isConst || isParam(e) {
			columns, values = append(columns, own[i]), append(values, e)
		}
	}
	return columns, values
}

// addRestrictions takes an OR that reads several members. For each member that all
// branches restrict, it adds the OR of those restrictions.
func (g *graph) addRestrictions() {
	if !g.hasStatistics() || len(g.members) > wideJoin {
		return
	}
	for i, c := range g.conds {
		for _, m := range g.members {
			others := g.sets.Minus(m.sets)
			if m.optional || branchesOf(c.expr) == nil || !c.reads.Meets(others) {
				continue
			}
			if e := restriction(c.expr, m.sets, others); e != nil {
				implied := newCond(e)
				// The rows that the new condition drops must not be counted off twice.
				g.conds[i].share = min(g.selectivity(g.conds[i:i+1], guessedRows)/g.selectivity([]cond{implied}, guessedRows), 1)
				g.conds = append(g.conds, implied)
			}
		}
	}
}

// restriction returns what an OR implies of some columns without the others, or nil.
func restriction(or plan.Expr, own, others plan.ColumnSet) plan.Expr {
	implied := &plan.Form{Kind: plan.Or, T: types.Bool}
	for _, branch := range branchesOf(or) {
		local := lists.Filter(condsOf(branch), func(c cond) bool {
			return c.reads.Meets(own) && !c.reads.Meets(others) && !plan.HasSubquery(c.expr)
		})
		if len(local) == 0 {
			return nil
		}
		implied.Args = append(implied.Args, conjoin(local))
	}
	return implied
}

// impliedBounds returns comparisons of an index's key that follow from a condition.
func (m matcher) impliedBounds(e, key plan.Expr) (bounds []plan.Expr) {
	if subject, start := fixedStart(e); start != "" && plan.Same(bare(subject), key) {
		bounds = append(bounds, m.compare(subject, ">=", constant(types.Text, types.NewString(start))))
		if end := textAfter(start); end != "" {
			bounds = append(bounds, m.compare(subject, "<", constant(types.Text, types.NewString(end))))
		}
	}
	bounds = append(bounds, m.narrowedBounds(e, key)...)
	if branches := branchesOf(e); branches != nil {
		bounds = append(bounds,
			m.outermost(branches, key, fn.Greater, fn.GreaterOrEqual, ">=", plan.Least),
			m.outermost(branches, key, fn.Less, fn.LessOrEqual, "<=", plan.Greatest))
	}
	return slices.DeleteFunc(bounds, func(e plan.Expr) bool { return e == nil })
}

// outermost returns a bound that holds in all branches of an OR, as a >= 1 does in
// a > 1 OR a = 1 AND b > 2. It returns nil if some branch has no bound on that side.
func (m matcher) outermost(branches []plan.Expr, key plan.Expr, strict, inclusive fn.Comparison, op string, extreme plan.FormKind) plan.Expr {
	var values []plan.Expr
	for _, value := range m.branchValues(branches, key, strict, inclusive, fn.Equal) {
		if !plan.Among(values, value) {
			values = append(values, value)
		}
	}
	switch len(values) {
	case 0:
		return nil
	case 1:
		return m.compare(key, op, values[0])
	}
	return m.compare(key, op, &plan.Form{Kind: extreme, Args: values, T: values[0].Type()})
}

// asPatternMatch returns e if it is a LIKE, a ~ or a starts_with of text, and else nil.
func asPatternMatch(e plan.Expr) *plan.Call {
	call, ok := e.(*plan.Call)
	if !ok || call.Mode != plan.Operator && call.Mode != plan.Function || call.Func.User != nil {
		return nil
	}
	if !slices.Contains([]string{"~~", "~", "^@", "starts_with"}, call.Func.Name) || !types.SameKeys(call.Args[0].Type(), types.Text) {
		return nil
	}
	return call
}

// fixedStart takes apart a match against a constant pattern, and returns how all text
// that matches starts.
func fixedStart(e plan.Expr) (subject plan.Expr, start string) {
	call := asPatternMatch(e)
	if call == nil {
		return nil, ""
	}
	pattern, ok := call.Args[1].(*plan.Const)
	switch {
	case !ok || pattern.Value.IsNull():
		return nil, ""
	case call.Func.Name == "~~":
		return call.Args[0], likeStart(pattern.Value.Str())
	case call.Func.Name == "~":
		return call.Args[0], regexStart(pattern.Value.Str())
	}
	return call.Args[0], pattern.Value.Str()
}

func likeStart(pattern string) string {
	var start strings.Builder
	for i := 0; i < len(pattern) && pattern[i] != '%' && pattern[i] != '_'; i++ {
		if pattern[i] == '\\' {
			i++
		}
		if i == len(pattern) {
			return "" // The pattern is an error, which some row must raise.
		}
		start.WriteByte(pattern[i])
	}
	return start.String()
}

// regexStart returns the plain characters with which an anchored regular expression starts.
func regexStart(pattern string) string {
	start, isAnchored := strings.CutPrefix(pattern, "^")
	if !isAnchored || strings.Contains(start, "|") {
		return ""
	}
	end := strings.IndexAny(start, `\^$.[]()*+?{}`)
	if end < 0 {
		return start
	}
	if strings.IndexByte("*?{(", start[end]) >= 0 { // The last may be optional, even with a comment after it.
		_, size := utf8.DecodeLastRuneInString(start[:end])
		end -= size
	}
	return start[:end]
}

// textAfter returns text that sorts after all that has a start, or "" if there is none.
func textAfter(start string) string {
	for start != "" {
		last, size := utf8.DecodeLastRuneInString(start)
		start = start[:len(start)-size]
		if utf8.ValidRune(last + 1) {
			return start + string(last+1)
		}
	}
	return ""
}
