package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// describer turns a plan into items.
type describer struct {
	*Options
	env       *fn.Env
	statement *plan.Statement
	profile   exec.Profile

	qualify    bool
	bare       plan.ColumnSet
	defined    map[plan.ColumnID]string
	subqueries map[plan.Node]string
	ctes       map[*plan.CTE]bool
	// subplans wait for the node whose expressions are being printed, and
	// ctePlans for the root.
	subplans, ctePlans []*item
}

func describe(env *fn.Env, o *Options, s *plan.Statement, profile exec.Profile) *item {
	d := &describer{
		Options: o, env: env, statement: s, profile: profile, qualify: hasSeveralSources(s),
		defined: map[plan.ColumnID]string{}, subqueries: map[plan.Node]string{}, ctes: map[*plan.CTE]bool{},
	}
	for _, w := range s.Writers {
		d.cte(w)
	}
	var columns []plan.ColumnID
	for _, o := range s.Output {
		columns = append(columns, o.Column)
	}
	root := d.apart(s.Root, columns)
	root.children = append(d.ctePlans, root.children...)
	return root
}

// apart describes a tree whose result is the given columns.
func (d *describer) apart(n plan.Node, columns []plan.ColumnID) *item {
	defer func(bare plan.ColumnSet) { d.bare = bare }(d.bare)
	d.bare = nil
	it := d.node(n, plan.SetOf(columns...))
	d.setOutput(it, columns)
	return it
}

func (d *describer) cte(c *plan.CTE) {
	if !d.ctes[c] {
		d.ctes[c] = true
		it := d.apart(c.Plan, c.Columns)
		it.role, it.label = "InitPlan", "CTE "+c.Name
		d.ctePlans = append(d.ctePlans, it)
	}
}

// node describes n, of whose columns its ancestors read those that are wanted.
func (d *describer) node(n plan.Node, wanted plan.ColumnSet) *item {
	if scan, ok := n.(*plan.CTEScan); ok && scan.CTE.Name == "" {
		return d.node(scan.CTE.Plan, plan.SetOf(scan.CTE.Columns...))
	}
	outer := d.subplans
	d.subplans = nil
	needed := wanted.Union(plan.NodeReads(n))
	var inputs []*item
	for i, input := range plan.Inputs(n) {
		if j, ok := n.(*plan.Join); ok && i == 0 {
			inputs = append(inputs, d.node(input, needed.Union(plan.Free(j.Right))))
		} else {
			inputs = append(inputs, d.node(input, needed))
		}
	}
	it := d.operator(n, inputs)
	it.rows, it.stats = n.Estimate().Rows, d.stats(n)
	if h, ok := n.(*plan.Hash); ok && len(h.Keys) > 0 {
		if it.stats != nil {
			it.buckets, it.kilobytes = it.stats.Buckets, (it.stats.Memory+1023)/1024
		}
		it.rows, it.stats = inputs[0].rows, inputs[0].stats
	}
	d.setOutput(it, plan.Sets(n).Intersect(wanted).List())
	for _, sub := range d.subplans {
		it.cost += sub.cost
		if sub.role == "InitPlan" {
			it.children = slices.Insert(it.children, slices.IndexFunc(append(it.children, nil), isNoInitPlan), sub)
		} else {
			it.children = append(it.children, sub)
		}
	}
	d.subplans = outer
	return it
}

func isNoInitPlan(it *item) bool { return it == nil || it.role != "InitPlan" }

func (d *describer) stats(n plan.Node) *exec.Stats {
	if !d.Analyze {
		return nil
	}
	return cmp.Or(d.profile[n], new(exec.Stats))
}

// variableWidth is the guess at a value whose type has no one length.
const variableWidth = 32

func (d *describer) width(columns []plan.ColumnID) (width int) {
	for _, id := range columns {
		if t := d.statement.Columns[id].Type; t != nil && t.Len > 0 {
			width += int(t.Len)
		} else {
			width += variableWidth
		}
	}
	return width
}

func (d *describer) setOutput(it *item, columns []plan.ColumnID) {
	it.width = d.width(columns)
	if d.verbose {
		it.output = lists.Map(columns, d.column)
	}
}

// condition shows a node's condition, and how many rows failed it.
func (d *describer) condition(it *item, n plan.Node, name string, cond plan.Expr) *item {
	it.stats = d.stats(n)
	if cond == nil {
		return it
	}
	it.show(name, d.qualified(cond))
	if it.stats != nil {
		var removed int64
		for _, n := range it.stats.Rejected {
			removed += n
		}
		it.count("Rows Removed by "+name, removed)
	}
	return it
}

// qualified prints a condition or a key, which VERBOSE always qualifies.
func (d *describer) qualified(e plan.Expr) string {
	defer func(qualify bool) { d.qualify = qualify }(d.qualify)
	d.qualify = d.qualify || d.verbose
	return d.expr(e)
}

func (d *describer) operator(n plan.Node, inputs []*item) *item {
	switch n := n.(type) {
	case *plan.Scan:
		return d.scan(n)
	case *plan.SystemScan:
		return d.relation(newItem("Seq Scan"), n.Table, n.Alias)
	case *plan.Values:
		return d.values(n)
	case *plan.Generate:
		return d.generate(n, inputs[0])
	case *plan.Filter:
		if inputs[0].has("Filter") {
			return d.condition(newItem("Result", inputs...), n, "Filter", n.Cond)
		}
		return d.condition(inputs[0], n, "Filter", n.Cond)
	case *plan.Project:
		for i, e := range n.Exprs {
			d.define(n.Columns[i], d.expr(e))
		}
		return inputs[0]
	case *plan.Join:
		return d.join(n, inputs)
	case *plan.Hash:
		if len(n.Keys) == 0 {
			return newItem("Materialize", inputs...)
		}
		return newItem("Hash", inputs...).blocking().show("Hash Cond", d.hashCondition(n))
	case *plan.Memoize:
		return newItem("Memoize", inputs...).show("Cache Key", strings.Join(lists.Map(n.Keys, d.qualified), ", "))
	case *plan.Sort:
		if n.Presorted > 0 {
			keys := lists.Map(n.Keys, d.sortKey)
			return newItem("Incremental Sort", inputs...).list("Sort Key", keys).list("Presorted Key", keys[:n.Presorted])
		}
		return newItem("Sort", inputs...).blocking().list("Sort Key", lists.Map(n.Keys, d.sortKey))
	case *plan.Limit:
		return newItem("Limit", inputs...)
	case *plan.Distinct:
		if inputs[0].kind == "Sort" {
			return newItem("Unique", inputs...)
		}
		return hashAggregate(inputs[0]).list("Group Key", d.exprs(n.Keys))
	case *plan.SetOp:
		return d.setOp(n, inputs)
	case *plan.WorkScan:
		return on(newItem("WorkTable Scan").is("CTE Name", n.Name), n.Name, parse.QuoteIdent(n.Name), "")
	case *plan.CTEScan:
		d.cte(n.CTE)
		return on(newItem("CTE Scan").is("CTE Name", n.CTE.Name), n.CTE.Name, parse.QuoteIdent(n.CTE.Name), n.Alias)
	case *plan.Aggregate:
		return d.aggregate(n, inputs[0])
	case *plan.Window:
		return d.window(n, inputs[0])
	case *plan.Insert:
		return d.insert(n, inputs[0])
	case *plan.Update:
		d.exprs(slices.Concat(n.Subqueries, n.Set)) // for their subplans
		return d.modify("Update", n.Target, inputs[0])
	case *plan.Delete:
		return d.modify("Delete", n.Target, inputs[0])
	case *plan.Lock:
		return newItem("LockRows", inputs...)
	}
	panic(fmt.Sprintf("explain: unknown node %T", n))
}
