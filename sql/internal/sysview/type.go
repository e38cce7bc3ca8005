package sysview

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerTypes(r *fn.Registry) {
	afterBuiltins := func(list func(*fn.Env) ([]pgType, error)) source {
		return live(list).afterRecorded("pg_type").memoized()
	}
	addCatalog(r, pgTypeID, "pg_type", keyed(afterBuiltins, userTypeRows, keys{"typname": byTypeName}))
	addCatalog(r, 3456, "pg_collation", fixed(collations...))

	addStable(r, "format_type", fn.Args(types.Oid, types.Int4), types.Text, formatType).CalledOnNull = true
	addStable(r, "pg_typeof", fn.Args(types.Any), types.RegType, typeOf).CalledOnNull = true
	addStable(r, "pg_collation_for", fn.Args(types.Any), types.Text, collationFor).CalledOnNull = true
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

var collations = lists.Map(slices.Sorted(maps.Keys(resolve.Collations)), collationRow)

func collationRow(id oid) pgCollation {
	n, isDefault := name(resolve.Collations[id]), id == defaultCollationID
	provider, locale := choose[char](isDefault, "d", "c"), when(!isDefault, string(n))
	return pgCollation{
		OID: id, Collname: n, Collnamespace: catalog.PgCatalogID, Collowner: catalog.SuperuserID, Collprovider: provider,
		Collisdeterministic: true, Collencoding: -1, Collcollate: locale, Collctype: locale,
	}
}

// layoutOf returns what PostgreSQL records of a type. A row type is like record.
func layoutOf(t *types.Type) *pgcatalog.Type {
	return pgcatalog.TypeByOID(choose(t.IsComposite(), types.AnyRecord, t).OID)
}

func collation(t *types.Type) oid { return layoutOf(t).Collation }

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

// byTypeName gives up on the name of a built-in type or of an array's, which is no object's.
func byTypeName(env *fn.Env, name types.Value) ([]catalog.Object, bool) {
	if strings.HasPrefix(name.Str(), "_") || pgcatalog.TypeByName(name.Str()) != nil {
		return nil, false
	}
	return byName(env, name)
}

func userTypeRows(env *fn.Env, objects []catalog.Object) (rows []pgType, _ error) {
	for _, o := range objects {
		switch o := o.(type) {
		case *catalog.Table, *catalog.View:
			t := resolve.RowType(o)
			row := typeRow(t, &catalog.Meta{ID: t.OID, Schema: o.Header().Schema, Name: t.Name, Owner: o.Header().Owner})
			row.Typtype, row.Typrelid = "c", o.Header().ID
			row.Typinput, row.Typoutput = builtinNamed("record_in"), builtinNamed("record_out")
			row.Typreceive, row.Typsend = builtinNamed("record_recv"), builtinNamed("record_send")
			rows = append(rows, row, arrayTypeRow(row))
		case *catalog.Domain:
			row, err := domainTypeRow(env, o)
			if err != nil {
				return nil, err
			}
			rows = append(rows, row, arrayTypeRow(row))
		}
	}
	return rows, nil
}

func typeRow(t *types.Type, m *catalog.Meta) pgType {
	layout := layoutOf(t)
	return pgType{
		OID: m.ID, Typname: name(m.Name), Typnamespace: m.Schema, Typowner: m.Owner, Typlen: t.Len, Typbyval: layout.ByValue,
		Typtype: "b", Typcategory: char(t.Category), Typisdefined: true, Typdelim: ",",
		Typalign: char(layout.Align), Typstorage: char(layout.Storage), Typtypmod: -1, Typcollation: layout.Collation,
		Typarray: resolve.ArrayTypeID(m.ID),
	}
}

func arrayTypeRow(element pgType) pgType {
	return pgType{
		OID: element.Typarray, Typname: name(parse.TruncateName("_" + string(element.Typname))), Typnamespace: element.Typnamespace,
		Typowner: element.Typowner, Typlen: -1, Typtype: "b", Typcategory: "A", Typisdefined: true, Typdelim: ",", Typelem: element.OID,
		Typsubscript: builtinNamed("array_subscript_handler"), Typanalyze: builtinNamed("array_typanalyze"),
		Typinput: builtinNamed("array_in"), Typoutput: builtinNamed("array_out"),
		Typreceive: builtinNamed("array_recv"), Typsend: builtinNamed("array_send"),
		Typalign: choose[char](element.Typalign == "d", "d", "i"), Typstorage: "x", Typtypmod: -1, Typcollation: element.Typcollation,
	}
}

func builtinNamed(name string) regproc { return regproc(pgcatalog.Functions().ByName[name][0].ID) }

func domainTypeRow(env *fn.Env, d *catalog.Domain) (row pgType, err error) {
	row = typeRow(d.Type.Type(), &d.Meta)
	row.Typtype, row.Typnotnull, row.Typacl = "d", d.NotNull, aclOf(env.Catalog, d)
	base := layoutOf(d.Type.Type())
	row.Typinput, row.Typoutput = builtinNamed("domain_in"), regproc(base.Output)
	row.Typreceive, row.Typsend = builtinNamed("domain_recv"), regproc(base.Send)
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
	ref, ok := resolve.KnownTypeByID(c.Catalog, oidOf(args[0]))
	switch {
	case !ok || args[1].IsNull() || ref.Type() == nil:
		return types.NewString(typeNameByID(c.Env, oidOf(args[0]))), nil
	case args[1].Int() >= 0:
		ref.Typmod = types.Typmod(args[1].Int())
	case ref.Domain == 0 && cmp.Or(ref.Type().Elem, ref.Type()) == types.Bpchar:
		// "character" alone would mean character(1).
		return types.NewString("bpchar" + when(ref.Type().Elem != nil, "[]")), nil
	case ref.Domain == 0 && cmp.Or(ref.Type().Elem, ref.Type()) == types.Bit:
		return types.NewString(`"bit"` + when(ref.Type().Elem != nil, "[]")), nil
	}
	return types.NewString(resolve.TypeName(c.Env, ref)), nil
}

// typeNameByID names a type without a modifier, as format_type does.
func typeNameByID(env *fn.Env, id oid) string {
	if ref, ok := resolve.KnownTypeByID(env.Catalog, id); ok {
		return resolve.TypeName(env, ref)
	}
	return choose(id == 0, "-", "???")
}

func typeOf(c fn.Call, _ []types.Value) (types.Value, error) {
	t := c.ArgTypes[0]
	if t.Elem != nil && t.Elem.Category == types.CategoryComposite {
		return types.NewInt(int64(resolve.ArrayTypeID(t.Elem.OID))), nil
	}
	return types.NewInt(int64(t.OID)), nil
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
