package plan

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
)

// Lookup is a condition by which some rows of a system table are found without the others.
type Lookup struct {
	// Column is the place of a column that has a fn.Lookup.
	Column int
	// Value is what that column must equal or, with Any, an array of which it must equal an element.
	Value Expr
	Any   bool
}

// LookupBy returns the first part of a condition that is a Lookup, or nil.
func (n *SystemScan) LookupBy(cond Expr) *Lookup {
	for _, part := range Conjuncts(cond) {
		key, op, value := AsComparison(part)
		if op == fn.Equal && n.isKnownBefore(key) {
			key, value = value, key
		}
		if op != fn.Equal {
			key, value = AsMembership(part)
		}
		column, isColumn := key.(*Column)
		if !isColumn || !n.isKnownBefore(value) {
			continue
		}
		if place := slices.Index(n.Columns, column.ID); n.Table.Lookups[place] != nil {
			return &Lookup{Column: place, Value: value, Any: op != fn.Equal}
		}
	}
	return nil
}

// isKnownBefore reports whether an expression can be computed once before the scan.
func (n *SystemScan) isKnownBefore(e Expr) bool {
	return !Reads(e).Meets(NodeSets(n)) && Volatility(e) != catalog.Volatile && !HasSubquery(e)
}
