package plan

import "github.com/dsql-local/dsql-local/catalog"

// Target is the table that a statement writes. The node yields once for each
// row that it wrote, with Row set to the row as stored. Generated columns and
// the table's constraints are left to package table.
type Target struct {
	Table *catalog.Table
	Alias string
	// Row has an ID for each of the table's columns.
	Row []ColumnID
	// Checks are the WITH CHECK OPTIONs of the views written through. They read
	// Row, and each must be true.
	Checks []ViewCheck
}

// ViewCheck is a view's WITH CHECK OPTION.
type ViewCheck struct {
	View string
	Cond Expr
}

// Insert writes a row for each input row.
type Insert struct {
	Estimated
	Target
	Input Node
	// Values has an entry for each of the table's columns; nil is NULL.
	Values     []Expr
	OnConflict *OnConflict
}

// OnConflict says what an Insert does with a row that one of Arbiters, all
// valid unique indexes, already holds.
type OnConflict struct {
	Arbiters []*catalog.Index
	// Set is nil for DO NOTHING. Otherwise Excluded is set to the proposed row
	// and Existing to the one found, which is updated if Where is nil or true.
	// A row that this statement has written already is an error.
	Assignments
	Where              Expr
	Excluded, Existing []ColumnID
}

// Update changes the row with the input's Key, whose columns are in Old. It
// skips a row that this statement has written already.
type Update struct {
	Estimated
	Target
	Input Node
	Key   ColumnID
	Old   []ColumnID
	Assignments
}

// Assignments is a SET list.
type Assignments struct {
	// Set has an entry for each of the table's columns; nil keeps the old value.
	Set []Expr
	// Subqueries are those that give several columns their values. Each runs once,
	// before Set, which reads its row from the column at its place in Records.
	Subqueries []Expr
	Records    []ColumnID
}

// Delete removes the row with the input's Key, whose columns are in Row. It
// skips a row that this statement has written already.
type Delete struct {
	Estimated
	Target
	Input Node
	Key   ColumnID
}

// Lock records FOR UPDATE or FOR KEY SHARE on the rows that pass through it.
type Lock struct {
	Estimated
	Input Node
	Rows  []LockedRow
}

// LockedRow is one table's row under a Lock.
type LockedRow struct {
	Table    *catalog.Table
	Key      ColumnID
	KeyShare bool
}
