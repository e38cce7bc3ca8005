package sysview

import (
	"cmp"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerTypes(r *fn.Registry) {
	addCatalog(r, pgTypeID, "pg_type", derived(typeRows))
	addCatalog(r, 3456, "pg_collation", fixed(collations...))

	addStable(r, "format_type", fn.Args(types.Oid, types.Int4), types.Text, formatType).CalledOnNull = true
	addStable(r, "pg_typeof", fn.Args(types.Any), types.RegType, typeOf).CalledOnNull = true
	addStable(r, "pg_collation_for", fn.Args(types.Any), types.Text, collationFor).CalledOnNull = true

	// Drivers tell array types by these two in pg_type. SQL cannot call them.
	for _, routine := range []string{"array_in", "array_recv"} {
		addStable(r, routine, fn.Args(types.Unknown, types.Oid, types.Int4), types.AnyArray, func(fn.Call, []types.Value) (types.Value, error) {
			return types.Null, pgerr.NotImplemented("direct calls of %s", routine)
		})
	}
}

const (
	defaultCollationID oid = 100
	cCollationID       oid = 950
)

type pgCollation struct {
	OID                                                              oid
	Collname                                                         name
	Collnamespace, Collowner                                         oid
	Collprovider                                                     char
	Collisdeterministic                                              bool
	Collencoding                                                     int32
	Collcollate, Collctype, Colliculocale, Collicurules, Collversion string
}

var collations = []pgCollation{
	collationRow(defaultCollationID, "default", "d", ""),
	collationRow(cCollationID, "C", "c", "C"),
	collationRow(951, "POSIX", "c", "POSIX"),
}

func collationRow(id oid, n name, provider char, locale string) pgCollation {
	return pgCollation{
		OID: id, Collname: n, Collnamespace: catalog.PgCatalogID, Collowner: catalog.SuperuserID, Collprovider: provider,
		Collisdeterministic: true, Collencoding: -1, Collcollate: locale, Collctype: locale,
	}
}

// isArray excludes int2vector and oidvector.
func isArray(t *types.Type) bool {
	return t.Elem != nil && t != types.Int2Vector && t != types.OidVector
}

// collation, isByValue, alignment and defaultStorage give what PostgreSQL
// records of a type. They say nothing of how we store it.
func collation(t *types.Type) oid {
	switch {
	case t.Elem != nil:
		return collation(t.Elem)
	case t == types.Name:
		return cCollationID
	case t.Category == types.CategoryString || t == types.NodeTree:
		return defaultCollationID
	}
	return 0
}

func isByValue(t *types.Type) bool { return t.Len > 0 && t.Len <= 8 }

func alignment(t *types.Type) char {
	switch {
	case t.Elem != nil:
		return choose[char](alignment(t.Elem) == "d", "d", "i")
	case t.Len == 1 || t == types.Name || t == types.UUID || t == types.Unknown:
		return "c"
	case t.Len == 2:
		return "s"
	case t.Len >= 8 || t.IsComposite():
		return "d"
	}
	return "i"
}

func defaultStorage(t *types.Type) char {
	switch {
	case t == types.Numeric || t == types.Inet:
		return "m"
	case t.Len == -1 && (t.Elem == nil || isArray(t)):
		return "x"
	}
	return "p"
}

type pgType struct {
	OID                                                                       oid
	Typname                                                                   name
	Typnamespace, Typowner                                                    oid
	Typlen                                                                    int16
	Typbyval                                                                  bool
	Typtype, Typcategory                                                      char
	Typispreferred, Typisdefined                                              bool
	Typdelim                                                                  char
	Typrelid                                                                  oid
	Typsubscript                                                              regproc
	Typelem, Typarray                                                         oid
	Typinput, Typoutput, Typreceive, Typsend, Typmodin, Typmodout, Typanalyze regproc
	Typalign, Typstorage                                                      char
	Typnotnull                                                                bool
	Typbasetype                                                               oid
	Typtypmod, Typndims                                                       int32
	Typcollation                                                              oid
	Typdefaultbin                                                             nodeTree
	Typdefault                                                                string
	Typacl                                                                    []aclItem
}

func typeRows(env *fn.Env) ([]pgType, error) {
	rows := mapSlice(types.All(), func(t *types.Type) pgType { return builtinTypeRow(env.Registry, t) })
	for o := range catalog.All[catalog.Object](env.Catalog) {
		switch o := o.(type) {
		case *catalog.Table, *catalog.View:
			t := resolve.RowType(o)
			row := typeRow(t, &catalog.Meta{ID: t.OID, Schema: o.Header().Schema, Name: t.Name, Owner: o.Header().Owner})
			row.Typtype, row.Typrelid = "c", o.Header().ID
			rows = append(rows, row)
		case *catalog.Domain:
			row, err := domainTypeRow(env, o)
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func typeRow(t *types.Type, m *catalog.Meta) pgType {
	return pgType{
		OID: m.ID, Typname: name(m.Name), Typnamespace: m.Schema, Typowner: m.Owner, Typlen: t.Len, Typbyval: isByValue(t),
		Typtype: "b", Typcategory: char(t.Category), Typisdefined: true, Typdelim: ",",
		Typalign: alignment(t), Typstorage: defaultStorage(t), Typtypmod: -1, Typcollation: collation(t),
	}
}

func builtinTypeRow(r *fn.Registry, t *types.Type) pgType {
	row := typeRow(t, &catalog.Meta{ID: t.OID, Schema: catalog.PgCatalogID, Name: t.Name, Owner: catalog.SuperuserID})
	row.Typispreferred = t.Preferred
	if t.Elem != nil {
		row.Typelem = t.Elem.OID
	}
	if array := t.ArrayOf(); array != nil {
		row.Typarray = array.OID
	}
	if isArray(t) {
		row.Typinput, row.Typreceive = regproc(r.Funcs("array_in")[0].ID), regproc(r.Funcs("array_recv")[0].ID)
	}
	if t.Elem == types.AnyRecord {
		row.Typcategory = char(types.CategoryPseudo)
	}
	if row.Typcategory == char(types.CategoryPseudo) || t == types.Unknown {
		row.Typtype = "p"
	}
	return row
}

func domainTypeRow(env *fn.Env, d *catalog.Domain) (row pgType, err error) {
	row = typeRow(d.Type.Type(), &d.Meta)
	row.Typtype, row.Typnotnull, row.Typacl = "d", d.NotNull, aclOf(env.Catalog, d)
	row.Typbasetype, row.Typtypmod = resolve.TypeID(env.Catalog, d.Type), declaredTypmod(d.Type)
	initial := stored(bind.Default, &d.Type, d.Default)
	row.Typdefaultbin = initial.tree()
	row.Typdefault, err = initial.print(env, nil, false)
	return row, err
}

func formatType(c fn.Call, args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return types.Null, nil
	}
	ref, ok := resolve.TypeByID(c.Catalog, oidOf(args[0]))
	switch {
	case !ok:
		return types.NewString(choose(args[0].Int() == 0, "-", "???")), nil
	case args[1].IsNull():
	case args[1].Int() >= 0:
		ref.Typmod = types.Typmod(args[1].Int())
	case ref.Domain == 0 && cmp.Or(ref.Type().Elem, ref.Type()) == types.Bpchar:
		// "character" alone would mean character(1).
		return types.NewString("bpchar" + when(ref.Type().Elem != nil, "[]")), nil
	}
	return types.NewString(resolve.TypeName(c.Env, ref)), nil
}

func typeOf(c fn.Call, _ []types.Value) (types.Value, error) {
	return types.NewInt(int64(c.ArgTypes[0].OID)), nil
}

func collationFor(c fn.Call, _ []types.Value) (types.Value, error) {
	switch t := c.ArgTypes[0]; {
	case t == types.Unknown:
		return types.Null, nil
	case collation(t) == 0:
		return types.Null, pgerr.New(pgerrcode.DatatypeMismatch, "collations are not supported by type %s", t)
	default:
		return types.NewString(choose(collation(t) == cCollationID, `"C"`, `"default"`)), nil
	}
}
