package sysview

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

const (
	internalLanguageID oid = 12
	cLanguageID        oid = 13
	sqlLanguageID      oid = 14
	plpgsqlLanguageID  oid = 12760
)

func registerRoutines(r *fn.Registry) {
	addCatalog(r, pgProcID, "pg_proc", live(procRows).after(postgresProcRows).memoized())
	addStable(r, "oidvectortypes", fn.Args(types.OidVector), types.Text, oidVectorTypes)
	r.Scalar("nameconcatoid", fn.Args(types.Name, types.Oid), types.Name, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return types.NewString(string(nameWithOID(args[0].Str(), oidOf(args[1])))), nil
	})
	addCatalog(r, pgLanguageID, "pg_language", derived(languageRows))
}

var languages = []pgLanguage{
	{OID: internalLanguageID, Lanname: "internal", Lanowner: catalog.SuperuserID, Lanvalidator: 2246},
	{OID: cLanguageID, Lanname: "c", Lanowner: catalog.SuperuserID, Lanvalidator: 2247},
	{OID: sqlLanguageID, Lanname: "sql", Lanowner: catalog.SuperuserID, Lanpltrusted: true, Lanvalidator: 2248},
	{OID: plpgsqlLanguageID, Lanname: "plpgsql", Lanowner: catalog.SuperuserID, Lanispl: true, Lanpltrusted: true},
}

func languageRows(*fn.Env) ([]pgLanguage, error) {
	return lists.Map(languages, func(l pgLanguage) pgLanguage {
		if l.Lanispl {
			l.Lanplcallfoid, l.Laninline = oid(builtinNamed("plpgsql_call_handler")), oid(builtinNamed("plpgsql_inline_handler"))
			l.Lanvalidator = oid(builtinNamed("plpgsql_validator"))
		}
		return l
	}), nil
}

type pgLanguage struct {
	OID                                    oid
	Lanname                                name
	Lanowner                               oid
	Lanispl, Lanpltrusted                  bool
	Lanplcallfoid, Laninline, Lanvalidator oid
	Lanacl                                 []aclItem
}

// routine is a row of pg_proc. The types of a built-in one may be ones that we lack.
type routine struct{ *catalog.Function }

func (r routine) isBuiltin() bool { return r.ID < catalog.FirstUserID }

func postgresRoutines() []routine {
	return lists.Map(pgcatalog.Functions().All, func(r *pgcatalog.Routine) routine { return routine{&r.Function} })
}

// ownRoutines returns the routines that PostgreSQL lacks: DSQL's and the user's.
func ownRoutines(env *fn.Env) []routine {
	all := slices.AppendSeq(resolve.SysRoutines(env.Registry), catalog.All[*catalog.Function](env.Catalog))
	return lists.Map(all, func(f *catalog.Function) routine { return routine{f} })
}

func routines(env *fn.Env) []routine { return append(postgresRoutines(), ownRoutines(env)...) }

func findRoutine(env *fn.Env, id oid) (routine, bool) {
	f := resolve.Routine(env, id)
	return routine{f}, f != nil
}

// traits returns the recorded traits of one of PostgreSQL's routines, and the defaults of any other.
func (r routine) traits() pgcatalog.Traits {
	if r.isBuiltin() && r.Schema != catalog.SysID {
		return pgcatalog.Functions().ByOID[r.ID].Traits
	}
	traits := pgcatalog.Traits{
		Kind: choose(r.Procedure, "p", choose(r.Window, "w", "f")), ParallelSafety: cmp.Or(r.Parallel, "unsafe")[:1],
		LanguageID: choose(r.isBuiltin(), internalLanguageID, sqlLanguageID),
		Cost:       cmp.Or(r.Cost, catalog.DefaultCost), Rows: cmp.Or(r.Rows, choose[float32](r.ReturnsSet, catalog.DefaultRows, 0)),
	}
	if r.Language == catalog.PLpgSQL {
		traits.LanguageID = plpgsqlLanguageID
	}
	return traits
}

func (r routine) kind() char { return char(r.traits().Kind) }

func (r routine) language() string {
	id := r.traits().LanguageID
	return string(languages[slices.IndexFunc(languages, func(l pgLanguage) bool { return l.OID == id })].Lanname)
}

// source returns the body that was given as a string.
func (r routine) source() string { return when(!r.Standard, r.Body.SQL) }

type pgProc struct {
	OID                                             oid
	Proname                                         name
	Pronamespace, Proowner, Prolang                 oid
	Procost, Prorows                                float32
	Provariadic                                     oid
	Prosupport                                      regproc
	Prokind                                         char
	Prosecdef, Proleakproof, Proisstrict, Proretset bool
	Provolatile, Proparallel                        char
	Pronargs, Pronargdefaults                       int16
	Prorettype                                      oid
	Proargtypes                                     oidvector
	Proallargtypes                                  []oid
	Proargmodes                                     []char
	Proargnames                                     []string
	Proargdefaults                                  nodeTree
	Protrftypes                                     []oid
	Prosrc                                          *string
	Probin                                          string
	Prosqlbody                                      nodeTree
	Proconfig                                       []string
	Proacl                                          []aclItem
}

func procRows(env *fn.Env) ([]pgProc, error) {
	return describeRoutines(env.Catalog, ownRoutines(env)), nil
}

func postgresProcRows() [][]types.Value {
	return shapeOf(reflect.TypeFor[pgProc]()).convert(describeRoutines(catalog.New(), postgresRoutines()))
}

func describeRoutines(cat *catalog.Catalog, list []routine) []pgProc {
	return lists.Map(list, func(r routine) pgProc {
		traits := r.traits()
		row := pgProc{
			OID: r.ID, Proname: name(r.Name), Pronamespace: r.Schema, Proowner: r.Owner, Prolang: traits.LanguageID,
			Procost: traits.Cost, Prorows: traits.Rows, Prosupport: regproc(traits.Support), Prokind: char(traits.Kind),
			Prosecdef: r.SecurityDefiner, Proleakproof: traits.Leakproof, Proisstrict: r.Strict, Proretset: r.ReturnsSet,
			Provolatile: char("isv"[r.Volatility]), Proparallel: char(traits.ParallelSafety), Prorettype: resolve.TypeID(cat, r.Result),
			Prosrc: new(r.source()), Prosqlbody: nodeTree(when(r.Standard, r.Body.SQL)), Proconfig: r.Settings,
		}
		if r.Grants != nil {
			row.Proacl = aclOf(cat, r.Function)
		}
		row.setParams(cat, r.Params)
		return row
	})
}

// setParams leaves the arrays NULL that would add nothing to proargtypes.
func (row *pgProc) setParams(cat *catalog.Catalog, params []catalog.Param) {
	typeID := func(p catalog.Param) oid { return resolve.TypeID(cat, p.Type) }
	for _, p := range params {
		if p.IsInput() {
			row.Proargtypes = append(row.Proargtypes, typeID(p))
		}
		if p.Mode == catalog.ParamVariadic {
			row.Provariadic = variadicElement(resolve.BaseType(p.Type)).OID
		}
	}
	defaults := stored(bind.Default, nil, lists.Map(params, func(p catalog.Param) *catalog.Expr { return p.Default })...)
	row.Pronargs, row.Pronargdefaults, row.Proargdefaults = int16(len(row.Proargtypes)), int16(len(defaults.Exprs)), defaults.tree()
	if slices.ContainsFunc(params, func(p catalog.Param) bool { return p.Mode != catalog.ParamIn }) {
		row.Proallargtypes = lists.Map(params, typeID)
		row.Proargmodes = lists.Map(params, func(p catalog.Param) char { return char(p.Mode) })
	}
	if slices.ContainsFunc(params, func(p catalog.Param) bool { return p.Name != "" }) {
		row.Proargnames = lists.Map(params, func(p catalog.Param) string { return p.Name })
	}
}

func variadicElement(t *types.Type) *types.Type {
	switch t {
	case types.AnyArray:
		return types.AnyElement
	case types.AnyCompatibleArray:
		return types.AnyCompatible
	}
	return cmp.Or(t.Elem, t)
}

func oidVectorTypes(c fn.Call, args []types.Value) (types.Value, error) {
	names := lists.Map(args[0].Array().Values, func(id types.Value) string { return typeNameByID(c.Env, oidOf(id)) })
	return types.NewString(strings.Join(names, ", ")), nil
}
