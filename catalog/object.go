// Package catalog describes the objects of a database. A Catalog and its
// descriptors are immutable: a change puts a changed copy into a new Catalog.
// Descriptors refer to each other by oid, so a rename touches few of them.
package catalog

import "github.com/dsql-local/dsql-local/sql/types"

// OID identifies an object. All kinds draw from one sequence.
type OID = types.OID

// The objects that every database starts with.
const (
	// SuperuserID owns the system's objects; nobody can log in as it.
	SuperuserID         OID = 10
	PgCatalogID         OID = 11
	PublicID            OID = 2200
	InformationSchemaID OID = 13000
	SysID               OID = 14000
	AdminID             OID = 15000
	// FirstUserID is the lowest oid of an object that a user creates.
	FirstUserID OID = 16384
)

// The schema of the test controls. A cluster has none, so no Catalog holds it and
// no tool lists it; its objects are found by their qualified names alone.
const (
	EmulatorID   OID = 14001
	EmulatorName     = "emulator"
)

// Object is a pointer to one of this package's descriptors, or to a system table.
type Object interface {
	Header() *Meta
	// Dependencies lists what the object refers to, apart from its schema and owner.
	Dependencies() []Ref
}

// Meta is what all objects have.
type Meta struct {
	ID OID
	// Schema is 0 for schemas and roles.
	Schema  OID `json:",omitempty"`
	Name    string
	Owner   OID    `json:",omitempty"`
	Comment string `json:",omitempty"`
	// Grants is nil while the object has its default privileges.
	Grants []Grant
}

// Header returns m, for the descriptors that embed it.
func (m *Meta) Header() *Meta { return m }

// Dependencies returns nothing, for the descriptors that have none.
func (m *Meta) Dependencies() []Ref { return nil }

// Ref names an object, or one column of a table or view.
type Ref struct {
	ID OID
	// Column is the column's number, from 1; 0 stands for the object itself.
	Column int `json:",omitempty"`
}

// Expr is a stored expression or query: SQL text in which every name that is
// not in pg_catalog is schema-qualified, and the user objects that it uses.
type Expr struct {
	SQL  string
	Uses []Ref `json:",omitempty"`
}

// Dependencies returns e.Uses, or nothing if e is nil.
func (e *Expr) Dependencies() []Ref {
	if e == nil {
		return nil
	}
	return e.Uses
}

// TypeRef is the declared type of a column, an argument or a domain.
type TypeRef struct {
	// Base is a built-in type. With Domain set, it and Typmod are the domain's.
	Base   OID
	Typmod types.Typmod
	Domain OID `json:",omitempty"`
	// RowOf is the table or view whose row type this is; Base is then record.
	RowOf OID `json:",omitempty"`
}

// TypeOf returns a reference to a built-in type.
func TypeOf(t *types.Type, m types.Typmod) TypeRef { return TypeRef{Base: t.OID, Typmod: m} }

// Type returns the type of the values.
func (r TypeRef) Type() *types.Type { return types.ByOID(r.Base) }

// Unmodified returns the type without its modifier.
func (r TypeRef) Unmodified() TypeRef {
	r.Typmod = types.NoTypmod
	return r
}

func (r TypeRef) uses() []Ref {
	if id := max(r.Domain, r.RowOf); id != 0 {
		return []Ref{{ID: id}}
	}
	return nil
}

// Schema is a namespace.
type Schema struct{ Meta }

// View is a stored query.
type View struct {
	Meta
	// RowType is the oid of the view's row type.
	RowType OID
	// Columns use Name, Type, Default and Comment alone.
	Columns []Column
	Query   Expr
	// CheckOption is empty, "local" or "cascaded".
	CheckOption     string `json:",omitempty"`
	SecurityBarrier bool   `json:",omitempty"`
	SecurityInvoker bool   `json:",omitempty"`
	// WrittenOptions has those three as they were given, each as name=value.
	WrittenOptions []string `json:",omitempty"`
}

// Options returns a view's options as pg_class.reloptions lists them. A descriptor
// may have options in effect, and no record of how they were written.
func (v *View) Options() []string {
	if v.WrittenOptions != nil {
		return v.WrittenOptions
	}
	var options []string
	if v.SecurityBarrier {
		options = append(options, "security_barrier=true")
	}
	if v.SecurityInvoker {
		options = append(options, "security_invoker=true")
	}
	if v.CheckOption != "" {
		options = append(options, "check_option="+v.CheckOption)
	}
	return options
}

// Dependencies implements Object.
func (v *View) Dependencies() []Ref { return append(columnUses(v.Columns), v.Query.Uses...) }

// Sequence is a bigint sequence. Its current value lives outside transactions.
type Sequence struct {
	Meta
	Start, Increment, Min, Max, Cache int64
	Cycle                             bool `json:",omitempty"`
	// OwnedBy is the column with which it is dropped, if its ID is not 0.
	OwnedBy Ref
}

// Dependencies implements Object.
func (s *Sequence) Dependencies() []Ref {
	if s.OwnedBy.ID == 0 {
		return nil
	}
	return []Ref{s.OwnedBy}
}

// Domain is a type with constraints.
type Domain struct {
	Meta
	// Type is what the domain is declared over, which may be another domain.
	Type    TypeRef
	NotNull bool  `json:",omitempty"`
	Default *Expr `json:",omitempty"`
	// Checks are CHECK constraints whose expressions speak of VALUE.
	Checks []Constraint `json:",omitempty"`
}

// Dependencies implements Object.
func (d *Domain) Dependencies() []Ref {
	refs := append(d.Type.uses(), d.Default.Dependencies()...)
	for _, c := range d.Checks {
		refs = append(refs, c.Check.Dependencies()...)
	}
	return refs
}

// Statistics is an extended statistics object. It is recorded, never computed.
type Statistics struct {
	Meta
	Table OID
	Keys  []IndexKey
	Kinds []string `json:",omitempty"`
	// Target is what ALTER STATISTICS set, if it ever did.
	Target *int32 `json:",omitempty"`
}

// Dependencies implements Object.
func (s *Statistics) Dependencies() []Ref { return keyUses(s.Table, s.Keys) }
