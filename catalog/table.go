package catalog

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/lists"
)

// Table is a table. Everywhere but in a Ref or Grant, a column is named by its
// position in Columns, from 0. A dropped column keeps its position for ever.
type Table struct {
	Meta
	// RowType is the oid of the table's row type.
	RowType OID
	Columns []Column
	// PrimaryKey lists the columns of the row key. Without any, rows get a hidden id.
	PrimaryKey  []int        `json:",omitempty"`
	Constraints []Constraint `json:",omitempty"`
}

// Column is a column of a table or view.
type Column struct {
	Name    string
	Type    TypeRef
	Dropped bool  `json:",omitempty"`
	NotNull bool  `json:",omitempty"`
	Default *Expr `json:",omitempty"`
	// Generated is the expression of a GENERATED ALWAYS AS (...) STORED column.
	Generated *Expr    `json:",omitempty"`
	Identity  Identity `json:",omitempty"`
	// Sequence feeds an identity column.
	Sequence OID `json:",omitempty"`
	// Storage is pg_attribute.attstorage's letter, or empty for the type's own.
	Storage string `json:",omitempty"`
	Comment string `json:",omitempty"`
}

// Identity is pg_attribute.attidentity: empty for an ordinary column.
type Identity string

// The kinds of identity column.
const (
	IdentityAlways    Identity = "a"
	IdentityByDefault Identity = "d"
)

// ConstraintKind is pg_constraint.contype.
type ConstraintKind string

// The kinds of constraint.
const (
	PrimaryKey ConstraintKind = "p"
	Unique     ConstraintKind = "u"
	Check      ConstraintKind = "c"
	ForeignKey ConstraintKind = "f"
)

// Action is what a foreign key does when its parent row changes, as in pg_constraint.
type Action string

// The referential actions.
const (
	NoAction   Action = "a"
	Restrict   Action = "r"
	Cascade    Action = "c"
	SetNull    Action = "n"
	SetDefault Action = "d"
)

// WritesRows reports whether the action changes the rows that refer to the parent.
func (a Action) WritesRows() bool { return a != NoAction && a != Restrict }

// Constraint is a constraint of a table or a domain.
type Constraint struct {
	ID      OID
	Name    string
	Kind    ConstraintKind
	Columns []int `json:",omitempty"`
	// Index enforces a primary key or unique constraint. For a foreign key it
	// is the parent's unique index.
	Index    OID        `json:",omitempty"`
	Check    *Expr      `json:",omitempty"`
	Parent   *Reference `json:",omitempty"`
	NotValid bool       `json:",omitempty"`
	// NoInherit is only reported: DSQL has no inheritance.
	NoInherit bool   `json:",omitempty"`
	Comment   string `json:",omitempty"`
}

// Reference is the part of a foreign key that concerns its parent table.
type Reference struct {
	Table OID
	// Columns pair up with the constraint's own.
	Columns            []int
	MatchFull          bool `json:",omitempty"`
	OnUpdate, OnDelete Action
	// SetColumns limits ON DELETE SET NULL or SET DEFAULT to these columns of the child.
	SetColumns        []int `json:",omitempty"`
	Deferrable        bool  `json:",omitempty"`
	InitiallyDeferred bool  `json:",omitempty"`
}

// Index is an index. It is in its table's schema.
type Index struct {
	Meta
	Table     OID
	Keys      []IndexKey
	Include   []int `json:",omitempty"`
	Predicate *Expr `json:",omitempty"`
	// Primary marks the primary key's index, which is the table itself.
	Primary          bool `json:",omitempty"`
	Unique           bool `json:",omitempty"`
	NullsNotDistinct bool `json:",omitempty"`
	// Valid is pg_index.indisvalid: queries use only a valid index.
	Valid bool
}

// IndexKey is a column or, if Expr is set, an expression.
type IndexKey struct {
	Column     int
	Expr       *Expr `json:",omitempty"`
	Type       TypeRef
	NullsFirst bool `json:",omitempty"`
}

// Clone returns a copy whose columns and constraints may be changed.
func (t *Table) Clone() *Table {
	c := *t
	c.Columns, c.Constraints = slices.Clone(t.Columns), slices.Clone(t.Constraints)
	return &c
}

// ColumnNames returns the names of the columns at some positions.
func (t *Table) ColumnNames(positions []int) []string {
	return lists.Map(positions, func(position int) string { return t.Columns[position].Name })
}

// FindColumn returns the position of the column with that name, or -1.
func FindColumn(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Name == name && !c.Dropped })
}

// Constraint returns the constraint with that name, or nil.
func (t *Table) Constraint(name string) *Constraint {
	if i := slices.IndexFunc(t.Constraints, func(c Constraint) bool { return c.Name == name }); i >= 0 {
		return &t.Constraints[i]
	}
	return nil
}

// KeyConstraint returns the primary key or unique constraint that an index enforces, or nil.
func (t *Table) KeyConstraint(index OID) *Constraint {
	if i := slices.IndexFunc(t.Constraints, func(c Constraint) bool { return c.Index == index && c.Parent == nil }); i >= 0 {
		return &t.Constraints[i]
	}
	return nil
}

// ConstraintByID returns the constraint with that ID, or nil. The table may be nil too.
func (t *Table) ConstraintByID(id OID) *Constraint {
	if t == nil {
		return nil
	}
	if i := slices.IndexFunc(t.Constraints, func(c Constraint) bool { return c.ID == id }); i >= 0 {
		return &t.Constraints[i]
	}
	return nil
}

// ConstraintsOf returns the constraints of a table or a domain, and none for another object.
func ConstraintsOf(o Object) []Constraint {
	switch o := o.(type) {
	case *Table:
		return o.Constraints
	case *Domain:
		return o.Checks
	}
	return nil
}

// Dependencies implements Object.
func (t *Table) Dependencies() []Ref {
	refs := columnUses(t.Columns)
	for _, c := range t.Constraints {
		refs = append(refs, c.Check.Dependencies()...)
		if c.Parent != nil {
			refs = append(refs, Ref{ID: c.Index})
			refs = append(refs, columnRefs(c.Parent.Table, c.Parent.Columns)...)
		}
	}
	return refs
}

// Dependencies implements Object.
func (x *Index) Dependencies() []Ref {
	return slices.Concat(keyUses(x.Table, x.Keys), columnRefs(x.Table, x.Include), x.Predicate.Dependencies())
}

func keyUses(table OID, keys []IndexKey) []Ref {
	refs := []Ref{{ID: table}}
	for _, k := range keys {
		if k.Expr == nil {
			refs = append(refs, Ref{ID: table, Column: k.Column + 1})
		}
		refs = append(refs, k.Expr.Dependencies()...)
	}
	return refs
}

func columnUses(columns []Column) (refs []Ref) {
	for _, c := range columns {
		if !c.Dropped {
			refs = append(append(append(refs, c.Type.uses()...), c.Default.Dependencies()...), c.Generated.Dependencies()...)
		}
	}
	return refs
}

func columnRefs(table OID, positions []int) (refs []Ref) {
	for _, p := range positions {
		refs = append(refs, Ref{ID: table, Column: p + 1})
	}
	return refs
}
