package sysview

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/deparse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerRoutineText(r *fn.Registry) {
	for _, f := range []struct {
		name  string
		print func(routine, *fn.Env) (string, error)
	}{
		{"pg_get_function_arguments", routine.arguments},
		{"pg_get_function_identity_arguments", routine.identity},
		{"pg_get_function_result", routine.result},
		{"pg_get_function_sqlbody", routine.standardBody},
		{"pg_get_functiondef", routine.definition},
	} {
		addStable(r, f.name, fn.Args(types.Oid), types.Text, func(c fn.Call, args []types.Value) (types.Value, error) {
			found, ok := findRoutine(c.Env, oidOf(args[0]))
			if !ok {
				return types.Null, nil
			}
			text, err := f.print(found, c.Env)
			// An empty list of arguments is still a list.
			return choose(strings.HasSuffix(f.name, "arguments"), types.NewString(text), textOrNull(text)), err
		})
	}
	addStable(r, "pg_get_function_arg_default", fn.Args(types.Oid, types.Int4), types.Text, getArgDefault)
}

var modeWords = map[catalog.ParamMode]string{
	catalog.ParamIn: "IN", catalog.ParamOut: "OUT", catalog.ParamInOut: "INOUT", catalog.ParamVariadic: "VARIADIC",
}

func paramText(env *fn.Env, p catalog.Param) string {
	return when(p.Name != "", parse.QuoteIdent(p.Name)+" ") + resolve.TypeName(env, p.Type.Unmodified())
}

func paramDefault(env *fn.Env, p catalog.Param) (string, error) {
	return stored(bind.Default, &p.Type, p.Default).print(env, nil, false)
}

func (r routine) arguments(env *fn.Env) (string, error) { return r.paramList(env, true) }

func (r routine) identity(env *fn.Env) (string, error) { return r.paramList(env, false) }

func (r routine) paramList(env *fn.Env, withDefaults bool) (string, error) {
	var texts []string
	for _, p := range r.Params {
		if p.Mode == catalog.ParamTable {
			continue
		}
		text := when(p.Mode != catalog.ParamIn || r.Procedure, modeWords[p.Mode]+" ") + paramText(env, p)
		if withDefaults && p.Default != nil {
			value, err := paramDefault(env, p)
			if err != nil {
				return "", err
			}
			text += " DEFAULT " + value
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", "), nil
}

func (r routine) result(env *fn.Env) (string, error) {
	var columns []string
	for _, p := range r.Params {
		if p.Mode == catalog.ParamTable {
			columns = append(columns, paramText(env, p))
		}
	}
	if columns != nil {
		return "TABLE(" + strings.Join(columns, ", ") + ")", nil
	}
	return when(!r.Procedure, when(r.ReturnsSet, "SETOF ")+resolve.TypeName(env, r.Result.Unmodified())), nil
}

func (r routine) standardBody(env *fn.Env) (string, error) {
	if !r.Standard {
		return "", nil
	}
	statements, err := bind.BodySources(env, r.Function)
	if err != nil {
		return "", err
	}
	return deparse.Printer{Env: env}.Body(statements), nil
}

func (r routine) definition(env *fn.Env) (string, error) {
	if r.kind() == "a" {
		return "", pgerr.New(pgerrcode.WrongObjectType, `"%s" is an aggregate function`, r.Name)
	}
	arguments, errArguments := r.arguments(env)
	result, errResult := r.result(env)
	body, errBody := r.standardBody(env)
	word := choose(r.Procedure, "procedure", "function")
	if !r.Standard {
		quote := "$" + word
		for strings.Contains(r.Body.SQL, quote) {
			quote += "x"
		}
		body = "AS " + quote + "$" + r.Body.SQL + quote + "$"
	}
	return fmt.Sprintf("CREATE OR REPLACE %s %s(%s)\n%s LANGUAGE %s\n%s%s\n", strings.ToUpper(word),
		resolve.QualifiedName(env.Catalog, r.Function), arguments, when(result != "", " RETURNS "+result+"\n"),
		r.language(), r.options(), body), cmp.Or(errArguments, errResult, errBody)
}

// options prints the lines between a definition's language and its body.
func (r routine) options() string {
	text := when(r.Window, " WINDOW") + [...]string{" IMMUTABLE", " STABLE", ""}[r.Volatility] +
		when(r.Parallel != "", " PARALLEL "+strings.ToUpper(r.Parallel)) + when(r.Strict, " STRICT") + when(r.SecurityDefiner, " SECURITY DEFINER") +
		when(r.Cost != 0 && r.Cost != catalog.DefaultCost, fmt.Sprintf(" COST %.6g", r.Cost)) +
		when(r.Rows != 0 && r.Rows != catalog.DefaultRows, fmt.Sprintf(" ROWS %.6g", r.Rows))
	text += when(text != "", "\n")
	for _, setting := range r.Settings {
		parameter, value, _ := strings.Cut(setting, "=")
		values := []string{value}
		if list, ok := parse.NameList(value, ','); ok && parameter == "search_path" {
			values = list
		}
		text += " SET " + parse.QuoteIdent(parameter) + " TO " + strings.Join(lists.Map(values, parse.QuoteLiteral), ", ") + "\n"
	}
	return text
}

func getArgDefault(c fn.Call, args []types.Value) (types.Value, error) {
	r, ok := findRoutine(c.Env, oidOf(args[0]))
	number := int(args[1].Int())
	if !ok || number < 1 || number > len(r.Params) {
		return types.Null, nil
	}
	text, err := paramDefault(c.Env, r.Params[number-1])
	return textOrNull(text), err
}
