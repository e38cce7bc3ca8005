package explain

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

func (d *describer) values(n *plan.Values) *item {
	if len(n.Rows) > 1 {
		return on(newItem("Values Scan"), "*VALUES*", `"*VALUES*"`, "")
	}
	if len(n.Rows) == 0 {
		return newItem("Result").show("One-Time Filter", "false")
	}
	for i, e := range n.Rows[0] {
		d.define(n.Columns[i], d.expr(e))
	}
	it := newItem("Result")
	it.cost = rowCost
	return it
}

func (d *describer) generate(n *plan.Generate, input *item) *item {
	calls := lists.Map(n.Sources, func(s plan.Source) string { return d.expr(s.Expr) })
	if v, ok := n.Input.(*plan.Values); !ok || len(v.Columns) > 0 || n.Alias == "" {
		for i, s := range n.Sources {
			if len(s.Columns) == 1 {
				d.define(s.Columns[0], calls[i])
			}
		}
		return newItem("ProjectSet", input)
	}
	it, name := newItem("Function Scan"), n.Alias
	if call, ok := n.Sources[0].Expr.(*plan.Call); ok && len(n.Sources) == 1 {
		name = call.Func.Name
		it.is("Function Name", name)
	}
	if d.verbose {
		it.show("Function Call", strings.Join(calls, ", "))
	}
	return on(it, name, parse.QuoteIdent(name), n.Alias)
}

func (d *describer) join(n *plan.Join, inputs []*item) *item {
	kind := [...]string{plan.InnerJoin: "Inner", plan.LeftJoin: "Left", plan.FullJoin: "Full"}[n.Kind]
	it, stem := newItem("Nested Loop", inputs...).is("Join Type", kind), "Nested Loop"
	if h, ok := n.Right.(*plan.Hash); ok && len(h.Keys) > 0 {
		it.kind, it.title, stem = "Hash Join", "Hash Join", "Hash"
		it.details, inputs[1].details = inputs[1].details, nil
		it.startup += inputs[1].cost
	} else if !ok {
		it.cost += inputs[0].rows * inputs[1].rows * storageCost
	}
	if n.Kind != plan.InnerJoin {
		it.title = stem + " " + kind + " Join"
	}
	return d.condition(it, n, "Join Filter", n.On)
}

func (d *describer) hashCondition(n *plan.Hash) string {
	pairs := make([]string, len(n.Keys))
	for i, key := range n.Keys {
		pairs[i] = "(" + d.qualified(n.Probes[i]) + " = " + d.qualified(key) + ")"
	}
	if len(pairs) == 1 {
		return pairs[0]
	}
	return "(" + strings.Join(pairs, " AND ") + ")"
}

func hashAggregate(input *item) *item {
	it := newItem("Aggregate", input).blocking().is("Strategy", "Hashed")
	it.title = "HashAggregate"
	return it
}

func (d *describer) aggregate(n *plan.Aggregate, input *item) *item {
	keys := d.exprs(n.Keys)
	for i, key := range keys {
		if c, ok := n.Keys[i].(*plan.Column); !ok || c.ID != n.KeyColumns[i] {
			d.define(n.KeyColumns[i], key)
		}
	}
	joined := func(set []int) string {
		return strings.Join(lists.Map(set, func(k int) string { return keys[k] }), ", ")
	}
	for _, g := range n.Groupings {
		d.define(g.Column, "GROUPING("+joined(g.Keys)+")")
	}
	d.defineCalls(n.Calls, "")
	switch {
	case len(keys) == 0:
		return newItem("Aggregate", input).blocking().is("Strategy", "Plain")
	case n.Sorted:
		it := newItem("Aggregate", input).is("Strategy", "Sorted")
		it.title = "GroupAggregate"
		return it.list("Group Key", keys)
	case n.Sets == nil:
		return hashAggregate(input).list("Group Key", keys)
	}
	return hashAggregate(input).list("Grouping Sets", lists.Map(n.Sets, func(set []int) string { return "(" + joined(set) + ")" }))
}

// window shows the sort that a Window does as a node of its own.
func (d *describer) window(n *plan.Window, input *item) *item {
	if keys := append(d.exprs(n.Partition), lists.Map(n.Order, d.sortKey)...); len(keys) > 0 {
		input = passing(newItem("Sort", input).blocking().list("Sort Key", keys), input)
	}
	d.defineCalls(n.Calls, " OVER (?)")
	return newItem("WindowAgg", input)
}

// passing gives a node that the plan lacks the figures of another.
func passing(it, like *item) *item {
	it.rows, it.width, it.output, it.stats = like.rows, like.width, like.output, like.stats
	return it
}

func (d *describer) setOp(n *plan.SetOp, inputs []*item) *item {
	for i, c := range n.Columns {
		d.define(c.ID, d.column(n.LeftColumns[i]))
	}
	if n.Work != 0 {
		return newItem("Recursive Union", inputs...)
	}
	both := passing(newItem("Append", inputs...), inputs[0])
	both.rows += inputs[1].rows
	if both.stats != nil {
		sum := *both.stats
		sum.Rows, sum.Total = sum.Rows+inputs[1].stats.Rows, sum.Total+inputs[1].stats.Total
		both.stats = &sum
	}
	inputs[0].role, inputs[1].role = "Member", "Member"
	switch {
	case n.Kind == plan.Union && n.All:
		return both
	case n.Kind == plan.Union:
		return hashAggregate(both).list("Group Key", lists.Map(n.LeftColumns, d.column))
	}
	command := [...]string{plan.Intersect: "Intersect", plan.Except: "Except"}[n.Kind]
	if n.All {
		command += " All"
	}
	it := newItem("SetOp", both).blocking().is("Strategy", "Hashed").is("Command", command)
	it.title = "HashSetOp " + command
	return it
}

func (d *describer) modify(operation string, t plan.Target, input *item) *item {
	it := newItem("ModifyTable", input).is("Operation", operation)
	it.title = operation
	return d.relation(it, t.Table, t.Alias)
}

func (d *describer) insert(n *plan.Insert, input *item) *item {
	d.exprs(n.Values) // for their subplans
	it, conflict := d.modify("Insert", n.Target, input), n.OnConflict
	if conflict == nil {
		return it
	}
	resolution := "UPDATE"
	d.exprs(slices.Concat(conflict.Subqueries, conflict.Set))
	if conflict.Set == nil {
		resolution = "NOTHING"
	}
	it.show("Conflict Resolution", resolution)
	it.list("Conflict Arbiter Indexes", lists.Map(conflict.Arbiters, func(x *catalog.Index) string { return x.Name }))
	d.condition(it, n, "Conflict Filter", conflict.Where)
	if it.stats != nil && input.stats != nil {
		it.count("Tuples Inserted", input.stats.Rows-it.stats.Conflicts)
		it.count("Conflicting Tuples", it.stats.Conflicts)
	}
	return it
}
