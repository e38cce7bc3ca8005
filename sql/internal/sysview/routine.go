package sysview

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

const (
	internalLanguageID oid = 12
	sqlLanguageID      oid = 14
)

func registerRoutines(r *fn.Registry) {
	addCatalog(r, pgProcID, "pg_proc", derived(procRows))
	addCatalog(r, 2600, "pg_aggregate", derived(aggregateRows))
	addCatalog(r, 2612, "pg_language", fixed(
		pgLanguage{OID: internalLanguageID, Lanname: "internal", Lanowner: catalog.SuperuserID},
		pgLanguage{OID: sqlLanguageID, Lanname: "sql", Lanowner: catalog.SuperuserID, Lanpltrusted: true},
		pgLanguage{OID: 12760, Lanname: "plpgsql", Lanowner: catalog.SuperuserID, Lanispl: true, Lanpltrusted: true}))
}

type pgLanguage struct {
	OID                                    oid
	Lanname                                name
	Lanowner                               oid
	Lanispl, Lanpltrusted                  bool
	Lanplcallfoid, Laninline, Lanvalidator oid
	Lanacl                                 []aclItem
}

// routine describes a built-in function as the catalog does the user's.
type routine struct {
	*catalog.Function
	// builtin is nil for a user's function.
	builtin *fn.Func
}

func routines(env *fn.Env) (all []routine) {
	for f := range env.Registry.AllFuncs() {
		all = append(all, builtinRoutine(f))
	}
	for f := range catalog.All[*catalog.Function](env.Catalog) {
		all = append(all, routine{Function: f})
	}
	return all
}

func findRoutine(env *fn.Env, id oid) (routine, bool) {
	if f := catalog.Get[*catalog.Function](env.Catalog, id); f != nil {
		return routine{Function: f}, true
	}
	for f := range env.Registry.AllFuncs() {
		if f.ID == id {
			return builtinRoutine(f), true
		}
	}
	return routine{}, false
}

func plainType(t *types.Type) catalog.TypeRef { return catalog.TypeOf(t, types.NoTypmod) }

func builtinRoutine(f *fn.Func) routine {
	d := &catalog.Function{
		Meta:   catalog.Meta{ID: f.ID, Schema: f.Schema, Name: f.Name, Owner: catalog.SuperuserID},
		Result: plainType(cmp.Or(f.Result, types.Void)), ReturnsSet: f.Rows != nil, Procedure: f.Procedure,
		Body: catalog.Expr{SQL: f.Name}, Volatility: f.Volatility, Strict: !f.CalledOnNull && f.NewAggregate == nil,
	}
	for i := range f.Args {
		d.Params = append(d.Params, builtinParam(f, i))
	}
	for _, c := range f.Columns {
		if i := slices.Index(f.ArgNames, c.Name); i >= 0 {
			d.Params[i].Mode = catalog.ParamInOut
		} else {
			d.Params = append(d.Params, catalog.Param{Name: c.Name, Mode: catalog.ParamOut, Type: plainType(c.Type)})
		}
	}
	return routine{d, f}
}

func builtinParam(f *fn.Func, i int) catalog.Param {
	t := f.Args[i]
	p := catalog.Param{Mode: choose(f.Variadic && i == len(f.Args)-1, catalog.ParamVariadic, catalog.ParamIn), Type: plainType(t)}
	if i < len(f.ArgNames) {
		p.Name = f.ArgNames[i]
	}
	if d := i - len(f.Args) + len(f.Defaults); d >= 0 {
		p.Default = &catalog.Expr{SQL: "NULL"}
		if format := types.DefaultFormat(); !f.Defaults[d].IsNull() {
			p.Default.SQL = parse.QuoteLiteral(t.Text(f.Defaults[d], &format))
		}
	}
	return p
}

// kind returns pg_proc.prokind.
func (r routine) kind() char {
	switch {
	case r.Procedure:
		return "p"
	case r.builtin != nil && r.builtin.NewAggregate != nil:
		return "a"
	case r.builtin != nil && r.builtin.Window != nil:
		return "w"
	}
	return "f"
}

func (r routine) language() string { return choose(r.builtin != nil, "internal", "sql") }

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
	return mapSlice(routines(env), func(r routine) pgProc {
		user := r.builtin == nil
		row := pgProc{
			OID: r.ID, Proname: name(r.Name), Pronamespace: r.Schema, Proowner: r.Owner,
			Prolang: choose(user, sqlLanguageID, internalLanguageID), Procost: choose[float32](user, 100, 1),
			Prorows: choose[float32](r.ReturnsSet, 1000, 0), Prokind: r.kind(), Prosecdef: r.SecurityDefiner,
			Proisstrict: r.Strict, Proretset: r.ReturnsSet, Provolatile: char("isv"[r.Volatility]),
			Proparallel: choose[char](user, "u", "s"), Prorettype: resolve.TypeID(env.Catalog, r.Result),
			Prosrc: new(r.source()), Prosqlbody: nodeTree(when(r.Standard, r.Body.SQL)), Proconfig: r.Settings,
		}
		if user {
			row.Proacl = aclOf(env.Catalog, r.Function)
		}
		row.setParams(env.Catalog, r.Params)
		return row
	}), nil
}

// setParams leaves the arrays NULL that would add nothing to proargtypes.
func (row *pgProc) setParams(cat *catalog.Catalog, params []catalog.Param) {
	typeID := func(p catalog.Param) oid { return resolve.TypeID(cat, p.Type) }
	for _, p := range params {
		if p.IsInput() {
			row.Proargtypes = append(row.Proargtypes, typeID(p))
		}
		if p.Mode == catalog.ParamVariadic {
			row.Provariadic = cmp.Or(p.Type.Type().Elem, p.Type.Type()).OID
		}
	}
	defaults := stored(bind.Default, nil, mapSlice(params, func(p catalog.Param) *catalog.Expr { return p.Default })...)
	row.Pronargs, row.Pronargdefaults, row.Proargdefaults = int16(len(row.Proargtypes)), int16(len(defaults.SQL)), defaults.tree()
	if slices.ContainsFunc(params, func(p catalog.Param) bool { return p.Mode != catalog.ParamIn }) {
		row.Proallargtypes = mapSlice(params, typeID)
		row.Proargmodes = mapSlice(params, func(p catalog.Param) char { return char(p.Mode) })
	}
	if slices.ContainsFunc(params, func(p catalog.Param) bool { return p.Name != "" }) {
		row.Proargnames = mapSlice(params, func(p catalog.Param) string { return p.Name })
	}
}

type pgAggregate struct {
	Aggfnoid                                                         regproc
	Aggkind                                                          char
	Aggnumdirectargs                                                 int16
	Aggtransfn, Aggfinalfn, Aggcombinefn, Aggserialfn, Aggdeserialfn regproc
	Aggmtransfn, Aggminvtransfn, Aggmfinalfn                         regproc
	Aggfinalextra, Aggmfinalextra                                    bool
	Aggfinalmodify, Aggmfinalmodify                                  char
	Aggsortop, Aggtranstype                                          oid
	Aggtransspace                                                    int32
	Aggmtranstype                                                    oid
	Aggmtransspace                                                   int32
	Agginitval, Aggminitval                                          string
}

func aggregateRows(env *fn.Env) (rows []pgAggregate, _ error) {
	for f := range env.Registry.AllFuncs() {
		if f.NewAggregate != nil {
			kind := choose(f.OrderedSet, choose[char](f.Variadic, "h", "o"), "n")
			rows = append(rows, pgAggregate{Aggfnoid: regproc(f.ID), Aggkind: kind, Aggnumdirectargs: int16(f.DirectArgs), Aggfinalmodify: "r", Aggmfinalmodify: "r"})
		}
	}
	return rows, nil
}
