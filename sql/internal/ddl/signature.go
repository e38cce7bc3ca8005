package ddl

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

const maxParams = 100

var paramModes = map[pg.FunctionParameterMode]catalog.ParamMode{
	pg.FunctionParameterMode_FUNC_PARAM_DEFAULT: catalog.ParamIn, pg.FunctionParameterMode_FUNC_PARAM_IN: catalog.ParamIn,
	pg.FunctionParameterMode_FUNC_PARAM_OUT: catalog.ParamOut, pg.FunctionParameterMode_FUNC_PARAM_INOUT: catalog.ParamInOut,
	pg.FunctionParameterMode_FUNC_PARAM_VARIADIC: catalog.ParamVariadic, pg.FunctionParameterMode_FUNC_PARAM_TABLE: catalog.ParamTable,
}

func isPolymorphic(ref catalog.TypeRef) bool { return ref.Type().IsPolymorphic() }

func (c *change) setSignature(f *catalog.Function, s *pg.CreateFunctionStmt) error {
	if err := each(s.Parameters, func(node *pg.Node) error { return c.addParam(f, node.GetFunctionParameter()) }); err != nil {
		return err
	}
	if err := c.setResult(f, s.ReturnType); err != nil {
		return err
	}
	if !isResultType(f.Result.Type()) {
		return rules.Datatype.Err(c.baseName(f.Result))
	}
	inputs := resolve.InputTypes(f)
	if err := checkSettled(f.Result, inputs); err != nil {
		return err
	}
	return each(f.Outputs(), func(p catalog.Param) error { return checkSettled(p.Type, inputs) })
}

// routineType resolves the type of a parameter or a result, which keeps no
// modifier but its domain's.
func (c *change) routineType(name *pg.TypeName) (catalog.TypeRef, error) {
	ref, err := c.declaredType(name)
	if err != nil {
		return ref, pgerr.From(err).At(-1)
	}
	if ref.Domain == 0 {
		ref = ref.Unmodified()
	}
	return ref, nil
}

func (c *change) addParam(f *catalog.Function, def *pg.FunctionParameter) (err error) {
	p := catalog.Param{Name: def.Name, Mode: paramModes[def.Mode]}
	if f.Language == catalog.PLpgSQL && parse.LastName(def.ArgType.Names) == "refcursor" {
		return rules.PLpgSQLCursor.Err()
	}
	p.Type, err = c.routineType(def.ArgType)
	if pgerr.Is(err, pgerrcode.UndefinedObject) {
		return pgerr.New(pgerrcode.UndefinedObject, "type %s does not exist", dotted(def.ArgType.Names))
	} else if err != nil {
		return err
	}
	switch {
	case len(f.Params) == maxParams:
		return pgerr.New(pgerrcode.TooManyArguments, "functions cannot have more than %d arguments", maxParams)
	case def.ArgType.Setof:
		return badFunction("%ss cannot accept set arguments", routineWord(f.Procedure))
	case p.Mode == catalog.ParamVariadic && p.Type.Type().Elem == nil && !strings.HasSuffix(p.Type.Type().Name, "array"):
		return badFunction("VARIADIC parameter must be an array")
	case f.Language == catalog.SQL && isPseudo(p.Type) && !isPolymorphic(p.Type) && p.IsInput():
		return badFunction("SQL functions cannot have arguments of type %s", p.Type.Type())
	case def.Defexpr != nil && !p.IsInput():
		return badFunction("only input parameters can have default values")
	case def.Defexpr != nil:
		place := bind.Place{Clause: bind.Default, Target: &catalog.Column{Name: p.Name, Type: p.Type}}
		p.Default, _, err = bind.PinExpression(c.env, def.Defexpr, place)
		if err != nil {
			return err
		}
	}
	err = each(f.Params, func(earlier catalog.Param) error { return mayFollow(p, earlier, f.Procedure) })
	f.Params = append(f.Params, p)
	return err
}

func mayFollow(p, earlier catalog.Param, procedure bool) error {
	switch {
	case earlier.Mode == catalog.ParamVariadic && p.IsInput():
		return badFunction("VARIADIC parameter must be the last input parameter")
	case earlier.Mode == catalog.ParamVariadic && procedure:
		return badFunction("VARIADIC parameter must be the last parameter")
	case p.Name != "" && p.Name == earlier.Name && (p.IsInput() && earlier.IsInput() || p.IsOutput() && earlier.IsOutput()):
		return badFunction(`parameter name "%s" used more than once`, p.Name)
	case earlier.Default != nil && p.Default == nil && p.IsInput():
		return badFunction("input parameters after one with a default value must also have defaults")
	case earlier.Default != nil && p.Default == nil && procedure:
		return badFunction("procedure OUT parameters cannot appear after one with a default value")
	}
	return nil
}

func (c *change) setResult(f *catalog.Function, declared *pg.TypeName) error {
	outputs := f.Outputs()
	switch {
	case len(outputs) == 0:
		f.Result = catalog.TypeOf(types.Void, types.NoTypmod)
	case len(outputs) == 1 && !f.Procedure:
		f.Result = outputs[0].Type
	default:
		f.Result = catalog.TypeOf(types.AnyRecord, types.NoTypmod)
	}
	if declared == nil {
		if len(outputs) == 0 && !f.Procedure {
			return badFunction("function result type must be specified")
		}
		return nil
	}
	if f.Language == catalog.PLpgSQL && parse.LastName(declared.Names) == "refcursor" {
		return rules.PLpgSQLCursor.Err()
	}
	if err := c.refuseType(declared, isResultType); err != nil {
		return err
	}
	ref, err := c.routineType(declared)
	if err == nil && len(outputs) > 0 && ref != f.Result {
		return badFunction("function result type must be %s because of OUT parameters", resolve.TypeName(c.env, f.Result))
	}
	if t := ref.Type(); (t == types.Trigger || t == types.CString) && f.Language == catalog.SQL {
		return badFunction("SQL functions cannot return type %s", t)
	}
	f.Result, f.ReturnsSet = ref, declared.Setof
	return err
}

// checkReplacement fails unless all that calls old can call f instead.
func (c *change) checkReplacement(f, old *catalog.Function, replace bool) error {
	if !replace {
		return pgerr.New(pgerrcode.DuplicateFunction, `function "%s" already exists with same argument types`, f.Name)
	}
	if err := c.mustOwn(old); err != nil {
		return err
	}
	if f.Procedure != old.Procedure || f.Window != old.Window {
		return pgerr.New(pgerrcode.WrongObjectType, "cannot change routine kind").WithDetail(`"%s" is a %s.`, f.Name, routineWord(old.Procedure))
	}
	if err := incompatibility(f, old); err != nil {
		return err.WithHint("Use DROP %s %s(%s) first.", strings.ToUpper(routineWord(f.Procedure)),
			resolve.ShortName(c.env, old), resolve.TypeNames(c.env, resolve.InputTypes(old), ","))
	}
	return nil
}

func incompatibility(f, old *catalog.Function) *pgerr.Error {
	newResult := badFunction("cannot change return type of existing function")
	sameColumn := func(a, b catalog.Param) bool { return a.Name == b.Name && a.Type == b.Type }
	switch {
	case f.Result != old.Result && f.Procedure:
		return badFunction("cannot change whether a procedure has output parameters")
	case f.Result != old.Result || f.ReturnsSet != old.ReturnsSet:
		return newResult
	case f.Result.Type() == types.AnyRecord && !slices.EqualFunc(f.Outputs(), old.Outputs(), sameColumn):
		return newResult.WithDetail("Row type defined by OUT parameters is different.")
	}
	inputs := f.Inputs()
	for i, was := range old.Inputs() {
		if was.Name != "" && was.Name != inputs[i].Name {
			return badFunction(`cannot change name of input parameter "%s"`, was.Name)
		}
		if was.Default != nil && inputs[i].Default == nil {
			return badFunction("cannot remove parameter defaults from existing function")
		}
	}
	return nil
}
