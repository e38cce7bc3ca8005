package sysview

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerInputTests(r *fn.Registry) {
	addStable(r, "pg_input_is_valid", fn.Args(types.Text, types.Text), types.Bool, inputIsValid)
	addRows(r, "pg_input_error_info", fn.Args(types.Text, types.Text), inputErrorInfo)
}

// tryInput returns why text is no value of the named type, or nil.
func tryInput(env *fn.Env, text, typeName string) (*pgerr.Error, error) {
	node, err := parse.TypeName(typeName)
	if err != nil {
		return nil, err
	}
	node.Location = -1
	ref, err := resolve.Type(env, node)
	if err != nil {
		return nil, err
	}
	field := types.Field{Type: resolve.ValueType(env.Catalog, ref), Typmod: ref.Typmod, Domain: ref.Domain}
	_, err = field.Parse(text, env.Format)
	if err == nil && max(ref.Domain, ref.RowOf) != 0 {
		err = checkDomain(env, text, field)
	}
	if isHardError(err) && (field.Type == types.RegType || !pgerr.Is(err, pgerrcode.SyntaxError)) {
		return nil, err
	}
	if err != nil {
		return pgerr.From(err), nil
	}
	return nil, nil
}

// isHardError reports whether err is more than a verdict on an input: a gap of
// ours, a name that may not be looked up, or a type's name that does not parse.
func isHardError(err error) bool {
	return pgerr.Is(err, pgerrcode.FeatureNotSupported) || pgerr.Is(err, pgerrcode.InsufficientPrivilege) || pgerr.Is(err, pgerrcode.SyntaxError)
}

// checkDomain assigns text to a domain, or to a row type that may hold one.
func checkDomain(env *fn.Env, text string, to types.Field) error {
	bound, err := bind.Assignment(env, types.Unknown, to)
	if err != nil {
		return err
	}
	eval, err := exec.CompileExpr(plan.Replace(bound, func(e plan.Expr) plan.Expr {
		if _, ok := e.(*plan.Param); ok {
			return &plan.Const{Value: types.NewString(text), T: types.Unknown}
		}
		return nil
	}))
	if err == nil {
		_, err = eval(env, nil)
	}
	return err
}

func inputIsValid(c fn.Call, args []types.Value) (types.Value, error) {
	fault, err := tryInput(c.Env, args[0].Str(), args[1].Str())
	return types.NewBool(fault == nil), err
}

type inputError struct{ Message, Detail, Hint, SQLErrorCode string }

func inputErrorInfo(c fn.Call, args []types.Value) ([]inputError, error) {
	fault, err := tryInput(c.Env, args[0].Str(), args[1].Str())
	if fault == nil {
		return []inputError{{}}, err
	}
	return []inputError{{fault.Message, fault.Detail, fault.Hint, fault.Code}}, nil
}
