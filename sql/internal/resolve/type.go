package resolve

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Type resolves a type as it is written, with its modifiers and array bounds.
func Type(env *fn.Env, t *pg.TypeName) (catalog.TypeRef, error) {
	ref, err := KnownType(env, t)
	if err == nil && ref.Type() == nil {
		return catalog.TypeRef{}, pgerr.NotImplemented("the type %s", BaseType(ref)).At(t.Location)
	}
	return ref, err
}

// KnownType is Type for a caller that needs no values. It also finds the types of
// PostgreSQL that we lack, for which TypeRef.Type gives nil.
func KnownType(env *fn.Env, t *pg.TypeName) (catalog.TypeRef, error) {
	ref, err := namedType(env, t)
	if err == nil && len(t.Typmods) > 0 && ref.Type() != nil {
		ref.Typmod, err = typmod(ref, t)
	}
	if err == nil && len(t.ArrayBounds) > 0 {
		ref, err = arrayOf(ref)
	}
	return ref, pgerr.Locate(err, t.Location)
}

func namedType(env *fn.Env, t *pg.TypeName) (catalog.TypeRef, error) {
	parts := parse.Strings(t.Names)
	if t.PctType {
		return columnType(env, parts)
	}
	name, err := Searched(env, parts)
	if err != nil {
		return catalog.TypeRef{}, err
	}
	if ref, ok := FindType(env, name); ok {
		return ref, nil
	}
	if name.Schema != "" {
		if _, err := Schema(env, name.Schema); err != nil {
			return catalog.TypeRef{}, err
		}
	}
	if err := rules.CheckType(name.Name); err != nil {
		return catalog.TypeRef{}, err
	}
	element := Name{name.Schema, strings.TrimPrefix(name.Name, "_")}
	if ref, ok := FindType(env, element); ok && (ref.Domain != 0 || ref.Type() != nil && ref.Type().ArrayOf() != nil) {
		return arrayOf(ref)
	}
	for _, relation := range []Name{name, element} {
		if _, ok := FindRelation(env, relation).(*fn.SystemTable); ok {
			return catalog.TypeRef{}, pgerr.NotImplemented("the type %s", name)
		}
	}
	return catalog.TypeRef{}, pgerr.New(pgerrcode.UndefinedObject, `type "%s%s" does not exist`, name, strings.Repeat("[]", min(len(t.ArrayBounds), 1)))
}

// columnType resolves table.column%TYPE.
func columnType(env *fn.Env, parts []string) (catalog.TypeRef, error) {
	column := parts[len(parts)-1]
	name, err := Dotted(env, parts[:len(parts)-1])
	if err != nil {
		return catalog.TypeRef{}, err
	}
	o := FindRelation(env, name)
	if o == nil {
		return catalog.TypeRef{}, noRelation(name)
	}
	position, err := Column(o, column)
	if err != nil {
		return catalog.TypeRef{}, err
	}
	return Columns(o)[position].Type, nil
}

// FindType returns the built-in type, domain or row type with that name. A built-in type
// that we lack, such as money, hides a user's as it does on DSQL.
func FindType(env *fn.Env, name Name) (catalog.TypeRef, bool) {
	for schema := range Schemas(env, name.Schema) {
		if ref, ok := typeIn(env, schema, name.Name); ok {
			return ref, true
		}
	}
	return catalog.TypeRef{}, false
}

func typeIn(env *fn.Env, schema catalog.OID, name string) (catalog.TypeRef, bool) {
	if t := types.ByName(name); t != nil && schema == catalog.PgCatalogID {
		return catalog.TypeOf(t, types.NoTypmod), true
	}
	if t := pgcatalog.TypeByName(name); t != nil && schema == catalog.PgCatalogID {
		return catalog.TypeOf(t.Type, types.NoTypmod), true
	}
	if t, ok := standardDomains[name]; ok && schema == catalog.InformationSchemaID {
		return catalog.TypeOf(t, types.NoTypmod), true
	}
	for o := range catalog.Named[catalog.Object](env.Catalog, schema, name) {
		if ref, ok := declaredBy(o); ok {
			return ref, true
		}
	}
	return catalog.TypeRef{}, false
}

// standardDomains are information_schema's, which we take as their base types.
var standardDomains = map[string]*types.Type{
	"sql_identifier": types.Name, "character_data": types.Varchar, "yes_or_no": types.Varchar,
	"cardinal_number": types.Int4, "time_stamp": types.TimestampTZ,
}

// declaredBy returns the type that a domain, table or view gives its name to.
func declaredBy(o catalog.Object) (catalog.TypeRef, bool) {
	switch o := o.(type) {
	case *catalog.Domain:
		return catalog.TypeRef{Base: o.Type.Base, Typmod: o.Type.Typmod, Domain: o.ID, RowOf: o.Type.RowOf}, true
	case *catalog.Table, *catalog.View:
		return catalog.TypeRef{Base: types.AnyRecord.OID, Typmod: types.NoTypmod, RowOf: o.Header().ID}, true
	}
	return catalog.TypeRef{}, false
}

func typmod(ref catalog.TypeRef, t *pg.TypeName) (types.Typmod, error) {
	if ref.Domain != 0 || !ref.Type().Modifiable() {
		return 0, pgerr.New(pgerrcode.SyntaxError, `type modifier is not allowed for type "%s"`, strings.Join(parse.Strings(t.Names), "."))
	}
	args := make([]int32, len(t.Typmods))
	for i, node := range t.Typmods {
		c := node.GetAConst()
		if c == nil {
			return 0, pgerr.New(pgerrcode.SyntaxError, "type modifiers must be simple constants or identifiers")
		}
		args[i] = c.GetIval().GetIval()
		if c.GetIval() == nil {
			n, err := types.Int4.ParseText(c.GetSval().GetSval()+c.GetFval().GetFval(), nil)
			if err != nil {
				return 0, err
			}
			args[i] = int32(n.Int())
		}
	}
	return ref.Type().Typmod(args)
}

func arrayOf(ref catalog.TypeRef) (catalog.TypeRef, error) {
	if ref.Domain != 0 && ref.Type().Elem != nil {
		return ref, pgerr.NotImplemented("arrays of a domain over an array")
	}
	if array := BaseType(ref).ArrayOf(); array != nil {
		return catalog.TypeRef{Base: array.OID, Typmod: ref.Typmod, Domain: ref.Domain, RowOf: ref.RowOf}, nil
	}
	if t := pgcatalog.TypeByOID(ref.Base); t != nil && t.Array != 0 {
		return catalog.TypeRef{Base: t.Array, Typmod: types.NoTypmod}, nil
	}
	return ref, pgerr.New(pgerrcode.UndefinedObject, `type "%s[]" does not exist`, BaseType(ref).Name)
}

// BaseType is TypeRef.Type, with a stand-in for a type that we lack.
func BaseType(ref catalog.TypeRef) *types.Type {
	if t := ref.Type(); t != nil {
		return t
	}
	return pgcatalog.TypeByOID(ref.Base).Type
}

// IsDomainArray reports whether ref is an array whose elements are of its Domain.
func IsDomainArray(c *catalog.Catalog, ref catalog.TypeRef) bool {
	d := catalog.Get[*catalog.Domain](c, ref.Domain)
	return d != nil && ref.Base != 0 && ref.Base != d.Type.Base
}

// ValueType returns the type of ref's values, with the fields of a row type.
func ValueType(c *catalog.Catalog, ref catalog.TypeRef) *types.Type {
	t := ref.Type()
	switch {
	case ref.RowOf == 0:
		return t
	case t.Elem != nil:
		return RowType(c.Object(ref.RowOf)).ArrayOf()
	}
	return RowType(c.Object(ref.RowOf))
}

// BaseID returns what a TypeRef of t has as its Base.
func BaseID(t *types.Type) catalog.OID {
	switch {
	case t.IsComposite():
		return types.AnyRecord.OID
	case t.Elem != nil && t.Elem.IsComposite():
		return types.AnyRecord.ArrayOf().OID
	}
	return t.OID
}

// RowType returns the composite type of a table's or view's rows.
func RowType(o catalog.Object) *types.Type {
	var fields []types.Field
	for _, c := range Columns(o) {
		if !c.Dropped {
			fields = append(fields, types.Field{Name: c.Name, Type: c.Type.Type(), Typmod: c.Type.Typmod, Domain: c.Type.Domain})
		}
	}
	if id := rowTypeID(o); id != 0 {
		return types.NamedRowType(id, o.Header().Name, fields)
	}
	return types.RowType(fields)
}

// FieldColumns returns the column of a table or view that declares each field of
// t, or nothing if t is not such a row type.
func FieldColumns(c *catalog.Catalog, t *types.Type) (refs []catalog.Ref) {
	ref, _ := TypeByID(c, t.OID)
	for i, column := range Columns(c.Object(ref.RowOf)) {
		if !column.Dropped {
			refs = append(refs, catalog.Ref{ID: ref.RowOf, Column: i + 1})
		}
	}
	return refs
}

func rowTypeID(o catalog.Object) catalog.OID {
	switch o := o.(type) {
	case *catalog.Table:
		return o.RowType
	case *catalog.View:
		return o.RowType
	}
	return 0
}

// Columns returns the columns of a table, view or system table, dropped ones too.
func Columns(o catalog.Object) []catalog.Column {
	switch o := o.(type) {
	case *catalog.Table:
		return o.Columns
	case *catalog.View:
		return o.Columns
	case *fn.SystemTable:
		columns := make([]catalog.Column, len(o.Columns))
		for i, f := range o.Columns {
			columns[i] = catalog.Column{Name: f.Name, Type: catalog.TypeOf(f.Type, f.Typmod)}
		}
		return columns
	}
	return nil
}

// Column returns the position of a column of a table or view.
func Column(o catalog.Object, name string) (int, error) {
	if i := catalog.FindColumn(Columns(o), name); i >= 0 {
		return i, nil
	}
	return 0, pgerr.New(pgerrcode.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, o.Header().Name)
}

// arrayBit marks the oid of the array type of a domain or of a row type. The rest
// is the element type's oid.
const arrayBit catalog.OID = 1 << 30

// ArrayTypeID returns the oid in pg_type of the arrays of a user's type. Their values
// go by the oid of the base type's array.
func ArrayTypeID(element catalog.OID) catalog.OID { return element | arrayBit }

// TypeID returns ref's oid in pg_type.
func TypeID(c *catalog.Catalog, ref catalog.TypeRef) catalog.OID {
	switch {
	case IsDomainArray(c, ref):
		return ArrayTypeID(ref.Domain)
	case ref.Domain != 0 || ref.RowOf == 0:
		return cmp.Or(ref.Domain, ref.Base)
	case ref.Type().Elem != nil:
		return ArrayTypeID(rowTypeID(c.Object(ref.RowOf)))
	}
	return ValueType(c, ref).OID
}

// KnownTypeByID is to TypeByID as KnownType is to Type.
func KnownTypeByID(c *catalog.Catalog, id catalog.OID) (catalog.TypeRef, bool) {
	if id < catalog.FirstUserID && pgcatalog.TypeByOID(id) != nil {
		return catalog.TypeRef{Base: id, Typmod: types.NoTypmod}, true
	}
	return TypeByID(c, id)
}

// RefOf is the inverse of ValueType. It reports false for a type that has no oid in pg_type.
func RefOf(c *catalog.Catalog, t *types.Type) (catalog.TypeRef, bool) {
	if t.Elem != nil && t.Elem.Category == types.CategoryComposite && t.Elem.OID >= catalog.FirstUserID {
		return TypeByID(c, ArrayTypeID(t.Elem.OID))
	}
	return TypeByID(c, t.OID)
}

// TypeByID is the inverse of TypeID.
func TypeByID(c *catalog.Catalog, id catalog.OID) (catalog.TypeRef, bool) {
	if t := types.ByOID(id); t != nil {
		return catalog.TypeOf(t, types.NoTypmod), true
	}
	if id&arrayBit != 0 && id&^arrayBit >= catalog.FirstUserID {
		element, ok := TypeByID(c, id&^arrayBit)
		if !ok {
			return element, false
		}
		array, err := arrayOf(element)
		return array, err == nil
	}
	if d := catalog.Get[*catalog.Domain](c, id); d != nil {
		return declaredBy(d)
	}
	for o := range catalog.All[catalog.Object](c) {
		if id != 0 && rowTypeID(o) == id {
			return declaredBy(o)
		}
	}
	return catalog.TypeRef{}, false
}

// TypeName returns ref's name with its modifier, as format_type does.
func TypeName(env *fn.Env, ref catalog.TypeRef) string {
	id := max(ref.Domain, ref.RowOf)
	if id == 0 {
		return BaseType(ref).Format(ref.Typmod)
	}
	o := env.Catalog.Object(id)
	if o == nil {
		return strconv.Itoa(int(id))
	}
	// A table's name can be visible where another type hides its row type.
	name := parse.QuoteIdent(o.Header().Name)
	if found, _ := FindType(env, Name{Name: o.Header().Name}); max(found.Domain, found.RowOf) != id {
		name = QualifiedName(env.Catalog, o)
	}
	if ref.RowOf != 0 && ref.Type().Elem != nil || IsDomainArray(env.Catalog, ref) {
		return name + "[]"
	}
	return name
}

// TypeNames joins the names of some types.
func TypeNames(env *fn.Env, refs []catalog.TypeRef, separator string) string {
	names := lists.Map(refs, func(ref catalog.TypeRef) string { return TypeName(env, ref) })
	return strings.Join(names, separator)
}
