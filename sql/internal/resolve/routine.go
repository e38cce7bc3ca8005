package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// SysRoutines returns the routines of the schema sys, described as a user's are.
func SysRoutines(r *fn.Registry) (all []*catalog.Function) {
	for f := range r.AllFuncs() {
		if f.Schema == catalog.SysID {
			all = append(all, describeBuiltin(f))
		}
	}
	return all
}

func describeBuiltin(f *fn.Func) *catalog.Function {
	d := &catalog.Function{
		Meta:   catalog.Meta{ID: f.ID, Schema: f.Schema, Name: f.Name, Owner: catalog.SuperuserID},
		Result: catalog.TypeOf(cmp.Or(f.Result, types.Void), types.NoTypmod), ReturnsSet: f.Rows != nil, Procedure: f.Procedure,
		Body: catalog.Expr{SQL: f.Name}, Volatility: f.Volatility, Strict: !f.CalledOnNull,
	}
	for i := range f.Args {
		d.Params = append(d.Params, describeParam(f, i))
	}
	for _, c := range f.Columns {
		if i := slices.Index(f.ArgNames, c.Name); i >= 0 {
			d.Params[i].Mode = catalog.ParamInOut
		} else {
			d.Params = append(d.Params, catalog.Param{Name: c.Name, Mode: catalog.ParamOut, Type: catalog.TypeOf(c.Type, types.NoTypmod)})
		}
	}
	return d
}

func describeParam(f *fn.Func, i int) catalog.Param {
	t := f.Args[i]
	p := catalog.Param{Mode: catalog.ParamIn, Type: catalog.TypeOf(t, types.NoTypmod)}
	if f.Variadic && i == len(f.Args)-1 {
		p.Mode = catalog.ParamVariadic
	}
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

// Routine returns the row of pg_proc with that oid, or nil.
func Routine(env *fn.Env, id catalog.OID) *catalog.Function {
	if id >= catalog.FirstUserID {
		return catalog.Get[*catalog.Function](env.Catalog, id)
	}
	if r := pgcatalog.Functions().ByOID[id]; r != nil {
		return &r.Function
	}
	for _, f := range SysRoutines(env.Registry) {
		if f.ID == id {
			return f
		}
	}
	return nil
}

// Routines returns the rows of pg_proc that a name finds, in the order of the
// search path, less those that an earlier one hides.
func Routines(env *fn.Env, name Name) (found []*catalog.Function) {
	add := func(f *catalog.Function) {
		if !slices.ContainsFunc(found, func(o *catalog.Function) bool { return slices.Equal(InputTypes(o), InputTypes(f)) }) {
			found = append(found, f)
		}
	}
	for schema := range Schemas(env, name.Schema) {
		for _, r := range pgcatalog.Functions().ByName[name.Name] {
			if r.Schema == schema {
				add(&r.Function)
			}
		}
		for _, f := range env.Registry.Funcs(name.Name) {
			if f.Schema == schema && schema == catalog.SysID {
				add(describeBuiltin(f))
			}
		}
		for f := range catalog.Named[*catalog.Function](env.Catalog, schema, name.Name) {
			add(f)
		}
	}
	return found
}

// operators returns the rows of pg_operator that a name finds.
func operators(_ *fn.Env, name Name) (found []*catalog.Function) {
	if name.Schema == "" || name.Schema == "pg_catalog" {
		for _, r := range pgcatalog.Operators().ByName[name.Name] {
			found = append(found, &r.Function)
		}
	}
	return found
}

// routineKind is how the names of functions, or those of operators, are read.
type routineKind struct {
	find func(*fn.Env, Name) []*catalog.Function
	// absent and ambiguous are the formats of the two errors.
	absent, ambiguous string
}

var (
	functionKind = routineKind{Routines, `function "%s" does not exist`, `more than one function named "%s"`}
	operatorKind = routineKind{operators, "operator does not exist: %s", "more than one operator named %s"}
)

// routineByName reads a regproc or a regoper.
func (r regNames) routineByName(kind routineKind, text string) (catalog.OID, error) {
	name, err := r.parseName(text)
	if err != nil {
		return 0, err
	}
	switch found := kind.find(r.env, name); len(found) {
	case 0:
		return 0, pgerr.New(pgerrcode.UndefinedFunction, kind.absent, text)
	case 1:
		return found[0].ID, nil
	}
	return 0, pgerr.New(pgerrcode.AmbiguousFunction, kind.ambiguous, text)
}

// routineBySignature finds the routine that takes the named types. text is the
// whole signature.
func (r regNames) routineBySignature(kind routineKind, name Name, typeNames []string, text string) (catalog.OID, error) {
	var inputs []catalog.TypeRef
	for _, typeName := range typeNames {
		ref, err := r.parseType(typeName)
		if err != nil {
			return 0, err
		}
		inputs = append(inputs, ref.Unmodified())
	}
	for _, f := range kind.find(r.env, name) {
		if slices.Equal(InputTypes(f), inputs) {
			return f.ID, nil
		}
	}
	return 0, pgerr.New(pgerrcode.UndefinedFunction, kind.absent, text)
}

// parseSignature reads name(type, ...).
func (r regNames) parseSignature(text string) (name Name, typeNames []string, err error) {
	quoted, depth := false, 0
	open := strings.IndexFunc(text, func(c rune) bool {
		quoted = quoted != (c == '"')
		return c == '(' && !quoted
	})
	if open < 0 {
		return name, nil, pgerr.New(pgerrcode.InvalidTextRepresentation, "expected a left parenthesis")
	}
	list, closed := strings.CutSuffix(strings.TrimSpace(text[open+1:]), ")")
	if !closed {
		return name, nil, pgerr.New(pgerrcode.InvalidTextRepresentation, "expected a right parenthesis")
	}
	typeNames = slices.Collect(strings.FieldsFuncSeq(strings.TrimSpace(list), func(c rune) bool {
		quoted = quoted != (c == '"')
		if !quoted {
			depth += strings.Count(string(c), "(") - strings.Count(string(c), ")")
		}
		return c == ',' && depth == 0 && !quoted
	}))
	name, err = r.parseName(text[:open])
	return name, typeNames, err
}

func (r regNames) procedure(text string) (catalog.OID, error) {
	name, typeNames, err := r.parseSignature(text)
	if err != nil {
		return 0, err
	}
	return r.routineBySignature(functionKind, name, typeNames, text)
}

// operator reads name(type, type), where NONE stands for no left operand.
func (r regNames) operator(text string) (catalog.OID, error) {
	name, typeNames, err := r.parseSignature(text)
	switch {
	case err != nil:
		return 0, err
	case len(typeNames) == 1:
		return 0, pgerr.New(pgerrcode.UndefinedParameter, "missing argument").WithHint("Use NONE to denote the missing argument of a unary operator.")
	case len(typeNames) != 2:
		return 0, pgerr.New(pgerrcode.TooManyArguments, "too many arguments").WithHint("Provide two argument types for operator.")
	case strings.EqualFold(strings.TrimSpace(typeNames[0]), "none"):
		typeNames = typeNames[1:]
	}
	return r.routineBySignature(operatorKind, name, typeNames, text)
}

func (r regNames) functionName(id catalog.OID, withInputs bool) (string, bool) {
	f := Routine(r.env, id)
	if f == nil {
		return "", false
	}
	found := Routines(r.env, Name{Name: f.Name})
	name := QualifiedName(r.env.Catalog, f)
	if slices.ContainsFunc(found, func(o *catalog.Function) bool { return o.ID == id }) && (withInputs || len(found) == 1) {
		name = parse.QuoteIdent(f.Name)
	}
	if withInputs {
		name += "(" + r.inputList(f) + ")"
	}
	return name, true
}

func (r regNames) operatorName(id catalog.OID, withInputs bool) (string, bool) {
	switch o := pgcatalog.Operators().ByOID[id]; {
	case o == nil:
		return "", false
	case withInputs && len(o.Params) == 1:
		return o.Name + "(NONE," + r.inputList(&o.Function) + ")", true
	case withInputs:
		return o.Name + "(" + r.inputList(&o.Function) + ")", true
	case len(pgcatalog.Operators().ByName[o.Name]) > 1:
		return "pg_catalog." + o.Name, true
	default:
		return o.Name, true
	}
}

func (r regNames) inputList(f *catalog.Function) string { return TypeNames(r.env, InputTypes(f), ",") }
