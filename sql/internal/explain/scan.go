package explain

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/table"
)

// site is where DSQL tests a conjunct of a scan's filter.
type site int

const (
	atScan site = iota
	atLookup
	atCompute
)

// filters are the conjuncts of one site, and the rows that failed them.
type filters struct {
	conjuncts []plan.Expr
	removed   int64
}

func (d *describer) scan(n *plan.Scan) *item {
	own := plan.SetOf(n.Columns...)
	// A column that only the index's condition reads is not among those fetched.
	for _, id := range plan.Reads(n.IndexCond).List() {
		if d.statement.Columns[id].Qualifier == cmp.Or(n.Alias, n.Table.Name) {
			own.Add(id)
		}
	}
	defer func(qualify bool) { d.qualify, d.bare = qualify, nil }(d.qualify)
	d.qualify = true
	if !d.verbose {
		d.bare = own
	}
	it, source := d.scanTitle(n)
	it.stats = d.stats(n)
	indexed := own
	lookup := n.Index != nil && !n.IndexOnly && !n.Index.Primary
	if lookup {
		indexed = coveredColumns(n)
	}
	sites := splitFilter(n, own, indexed, it.stats)
	cond := d.expr(n.IndexCond)
	it.show("Index Cond", cond)
	if f := sites[atCompute]; f.conjuncts != nil {
		it.show("Filter", d.expr(plan.Conjoin(f.conjuncts))).count("Rows Removed by Filter", f.removed)
	}
	var entries int64
	if it.stats != nil {
		entries = it.stats.Entries
	}
	it.children = []*item{d.storagePair(n, "Scan", source, indexed, sites[atScan], entries)}
	it.children[0].children[0].show("Index Cond", cond)
	if lookup {
		it.children = append(it.children, d.storagePair(n, "Lookup", n.Table.Name, own, sites[atLookup], entries-sites[atScan].removed))
	}
	for _, child := range it.children {
		it.startup, it.cost = it.startup+child.startup, it.cost+child.cost
	}
	return it
}

// scanTitle returns a scan's item, and the name of the tree that it reads.
func (d *describer) scanTitle(n *plan.Scan) (*item, string) {
	if n.Index == nil {
		it := newItem("Full Scan")
		it.title += " (btree-table)"
		return d.relation(it, n.Table, n.Alias), n.Table.Name
	}
	it, direction := newItem("Index Scan"), "Forward"
	if n.IndexOnly || n.Index.Primary {
		it = newItem("Index Only Scan")
	}
	if n.Reverse {
		direction = "Backward"
		it.title += " Backward"
	}
	it.title += " using " + parse.QuoteIdent(n.Index.Name)
	return d.relation(it.is("Scan Direction", direction).is("Index Name", n.Index.Name), n.Table, n.Alias), n.Index.Name
}

func coveredColumns(n *plan.Scan) (covered plan.ColumnSet) {
	for _, position := range table.Covered(n.Table, n.Index) {
		if position < len(n.Columns) {
			covered.Add(n.Columns[position])
		}
	}
	return covered
}

func splitFilter(n *plan.Scan, own, indexed plan.ColumnSet, stats *exec.Stats) (sites [atCompute + 1]filters) {
	for i, e := range plan.Conjuncts(n.Filter) {
		at := atCompute
		if isSimple(e, own) {
			at = atLookup
			if plan.Reads(e).Intersect(own).Within(indexed) {
				at = atScan
			}
		}
		sites[at].conjuncts = append(sites[at].conjuncts, e)
		if stats != nil && i < len(stats.Rejected) {
			sites[at].removed += stats.Rejected[i]
		}
	}
	return sites
}

// isSimple reports whether storage can test e: it compares one of the scan's own
// columns with a value, or is made of such tests.
func isSimple(e plan.Expr, own plan.ColumnSet) bool {
	switch e := e.(type) {
	case *plan.Column:
		return own.Has(e.ID)
	case *plan.Cast:
		return e.Convert == nil && isSimple(e.Arg, own)
	case *plan.Call:
		if e.Func.Compares == fn.NoComparison || e.Mode == plan.NullIf {
			return false
		}
		isValue := func(e plan.Expr) bool { return !plan.Reads(e).Meets(own) && plan.Volatility(e) != catalog.Volatile }
		return isSimple(e.Args[0], own) && isValue(e.Args[1]) || isValue(e.Args[0]) && isSimple(e.Args[1], own)
	case *plan.Form:
		return e.Kind <= plan.IsNotFalse && !slices.ContainsFunc(e.Args, func(arg plan.Expr) bool { return !isSimple(arg, own) })
	}
	return false
}

// storagePair returns a Storage node over its B-Tree node, which read some rows.
func (d *describer) storagePair(n *plan.Scan, action, source string, columns plan.ColumnSet, f filters, read int64) *item {
	layer := func(name string, rows int64) *item {
		it := newItem(name + " " + action)
		it.title += " on " + parse.QuoteIdent(source)
		it.storage, it.role, it.rows, it.width = true, "Outer", n.Rows, d.width(columns.Intersect(plan.SetOf(n.Columns...)).List())
		it.startup, it.cost = requestCost, requestCost+n.Rows*storageCost
		if stats := d.stats(n); stats != nil {
			it.stats = &exec.Stats{Loops: stats.Loops, Rows: rows}
		}
		return it
	}
	it := layer("Storage", read-f.removed)
	it.children = []*item{layer("B-Tree", read)}
	var names []string
	for position, id := range n.Columns {
		if columns.Has(id) {
			names = append(names, parse.QuoteIdent(n.Table.Columns[position].Name))
		}
	}
	it.list("Projections", names)
	if f.conjuncts != nil {
		it.show("Filters", d.expr(plan.Conjoin(f.conjuncts))).count("Rows Removed by Filter", f.removed)
	}
	return it
}
