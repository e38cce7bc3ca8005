package plan

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
)

// Node is a pointer to one of this package's relational operators. Unless it
// says otherwise, a node passes its input's columns on, in the input's order.
type Node interface{ Estimate() *Estimated }

// Estimated is what the optimizer expects of a tree.
type Estimated struct {
	// Rows is for one run. Single says that more than one is impossible.
	Rows   float64
	Single bool
	// Setup and Cost are for all runs together, in rows read by a scan. Only Cost
	// shrinks if the tree's reader stops early.
	Setup, Cost float64
}

// Estimate implements Node.
func (e *Estimated) Estimate() *Estimated { return e }

// Scan reads a table, through one of its indexes or whole.
type Scan struct {
	Estimated
	Table *catalog.Table
	Alias string
	// Columns has an ID for each of the table's columns up to the last that is
	// read, and 0 for those that are not. Key, unless 0, gets the row's key.
	Columns []ColumnID
	Key     ColumnID

	// Index is nil for a table without a primary key that is read whole. Rows
	// come in its order, or the reverse. IndexOnly says that its entries hold all
	// of Columns, as the primary key's always do.
	Index     *catalog.Index
	IndexOnly bool
	Reverse   bool
	// Prefix fixes the index's leading keys; Lower and Upper bound those that
	// follow. Their values share the keys' encodings. If one is NULL, no row
	// matches, except that a NULL after a bound's first value only cuts the bound
	// short there, as it does a row comparison. With either bound set, no row whose next key is NULL does.
	Prefix       []Match
	Lower, Upper Bound
	// IndexCond is what these stand for, and needs no evaluating. Filter does.
	IndexCond, Filter Expr
}

// Match fixes one key of an index.
type Match struct {
	// Value is nil for IS NULL. With Any it is an array, and each of its
	// distinct elements matches.
	Value Expr
	Any   bool
}

// Bound is one end of a range of keys. It is open if it has no Values.
type Bound struct {
	Values    []Expr
	Inclusive bool
}

// SystemScan reads a system table's Rows. Columns are as in Scan.
type SystemScan struct {
	Estimated
	Table   *fn.SystemTable
	Alias   string
	Columns []ColumnID
}

// Values yields the given rows. One empty row stands for a missing FROM.
type Values struct {
	Estimated
	Columns []ColumnID
	Rows    [][]Expr
}

// IsOneRow reports whether a node stands for a missing FROM.
func IsOneRow(n Node) bool {
	values, ok := n.(*Values)
	return ok && len(values.Rows) == 1 && len(values.Columns) == 0
}

// Feed yields the rows of a COPY FROM STDIN, which the statement's caller gives.
type Feed struct {
	Estimated
	Columns []*Column
}

// Generate calls set-returning functions side by side for each input row, and
// pads the shorter results with NULLs.
type Generate struct {
	Estimated
	Input   Node
	Alias   string
	Sources []Source
	// Ordinality, unless 0, counts the rows from 1 as a bigint.
	Ordinality ColumnID
}

// Source is one function of a Generate.
type Source struct {
	// Expr is a Call of a function with Rows, or else gives one row.
	Expr Expr
	// Columns take the fields of each result if Expand is set: the values of a
	// function with several Func.Columns, or those of a record (all NULL for a
	// NULL one). Otherwise the one column takes the result whole, as a record of
	// Expr's type if the function has several Func.Columns.
	Columns []ColumnID
	Expand  bool
	// Check, unless nil, is evaluated for its errors with each result as the Operand.
	Check Expr
}

// Filter passes the rows for which Cond is true.
type Filter struct {
	Estimated
	Input Node
	Cond  Expr
}

// Project computes further columns. No Expr reads one of Columns.
type Project struct {
	Estimated
	Input   Node
	Columns []ColumnID
	Exprs   []Expr
}

// Join runs Right once for each row of Left, whose columns it may read: that is
// an index join if Right is a Scan, and a hash join if it is a Hash. On, if not
// nil, is then tested on each pair.
type Join struct {
	Estimated
	Kind        JoinKind
	Left, Right Node
	On          Expr
	// LeftColumns and RightColumns are set to NULL where that side of an outer
	// join has no match. The optimizer sets them.
	LeftColumns, RightColumns []ColumnID
}

// JoinKind is the kind of a Join. The binder turns a right join round.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	// FullJoin's Right is always a Hash once it is optimized.
	FullJoin
)

// Hash yields the rows of Input whose Keys equal Probes by their key encodings;
// a NULL equals nothing. It reads Input on first use, and again only when a Free
// column has changed. Without Keys it replays all rows. Order is kept.
type Hash struct {
	Estimated
	Input        Node
	Keys, Probes []Expr
	Carry, Free  []ColumnID
}

// Memoize yields the rows of Input, and remembers them for each value of Keys, which
// are all the outer columns that Input reads.
type Memoize struct {
	Estimated
	Input Node
	Keys  []Expr
	Carry []ColumnID
}

// SortKey is one key of an ordering.
type SortKey struct {
	Expr             Expr
	Desc, NullsFirst bool
}

// Sort orders its input.
type Sort struct {
	Estimated
	Input Node
	Keys  []SortKey
	Carry []ColumnID
	// Count, if not nil, and Offset are those of the Limit above, which takes
	// only that many rows.
	Count, Offset Expr
	// Presorted counts the first Keys whose order the input has already.
	Presorted int
	// Unstable leaves rows that tie as PostgreSQL's sort does, and not in their order.
	Unstable bool
}

// Limit skips Offset rows and passes Count. Either is a bigint, and may be nil
// or NULL. It also passes the rows that tie with the last one on Ties.
type Limit struct {
	Estimated
	Input         Node
	Count, Offset Expr
	Ties          []Expr
	// Barrier marks the end of a view with security_barrier, and comes without a
	// Count or Offset. The optimizer moves below it only the conditions that can
	// tell nobody of the rows that they see, and then removes it.
	Barrier bool
}

// Distinct passes the first row for each value of Keys.
type Distinct struct {
	Estimated
	Input Node
	Keys  []Expr
}

// SetOp combines the rows of two inputs, and yields only its own Columns. The
// optimizer also unites scans that set the same columns, and passes those on.
type SetOp struct {
	Estimated
	Kind                      SetKind
	All                       bool
	Left, Right               Node
	LeftColumns, RightColumns []ColumnID
	Columns                   []*Column
	// Work makes a Union recursive: Right runs again and again, with a WorkScan
	// of the same Work reading the rows that the last round added, until it adds
	// none. Each round puts a value in this column that no round had before, so
	// that what is cached by Free columns is dropped.
	Work ColumnID
}

// SetKind is the kind of a SetOp.
type SetKind uint8

// The set operations.
const (
	Union SetKind = iota
	Intersect
	Except
)

// WorkScan reads the rows that the last round of a recursive SetOp added.
type WorkScan struct {
	Estimated
	Name    string
	Work    ColumnID
	Columns []ColumnID
}

// CTE is a WITH query. It runs when it is first read, and again only when a Free
// column has changed. The optimizer inlines those that it can, and adds some
// without a Name.
type CTE struct {
	Name         string
	Plan         Node
	Columns      []ColumnID
	Free         []ColumnID
	References   int
	Materialized bool
}

// CTEScan reads a CTE. Columns pair up with the CTE's.
type CTEScan struct {
	Estimated
	CTE     *CTE
	Alias   string
	Columns []ColumnID
}
