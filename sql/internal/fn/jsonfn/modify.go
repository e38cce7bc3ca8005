package jsonfn

import (
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

func registerEdits(r *fn.Registry) {
	b, yes := types.JSONB, types.NewBool(true)
	r.OperatorFor("||", r.Scalar("jsonb_concat", fn.Args(b, b), b, concatenate))
	r.OperatorFor("-", r.Scalar("jsonb_delete", fn.Args(b, types.Text), b, deleteKey))
	r.OperatorFor("-", r.Scalar("jsonb_delete", fn.Args(b, types.Int4), b, deleteIndex))
	r.OperatorFor("-", r.Add(fn.Func{
		Name: "jsonb_delete", Args: fn.Args(b, textArray), ArgNames: []string{"from_json", "path_elems"},
		Variadic: true, Result: b, Eval: deleteKeys,
	}))
	r.OperatorFor("#-", r.Scalar("jsonb_delete_path", fn.Args(b, textArray), b, deletePath))
	r.Add(fn.Func{
		Name: "jsonb_set", Args: fn.Args(b, textArray, b, types.Bool), Result: b, Eval: set,
		ArgNames: []string{"jsonb_in", "path", "replacement", "create_if_missing"}, Defaults: []types.Value{yes},
	})
	r.Add(fn.Func{
		Name: "jsonb_set_lax", Args: fn.Args(b, textArray, b, types.Bool, types.Text), Result: b, Eval: setLax, CalledOnNull: true,
		ArgNames: []string{"jsonb_in", "path", "replacement", "create_if_missing", "null_value_treatment"},
		Defaults: []types.Value{yes, types.NewString("use_json_null")},
	})
	r.Add(fn.Func{
		Name: "jsonb_insert", Args: fn.Args(b, textArray, b, types.Bool), Result: b, Eval: insert,
		ArgNames: []string{"jsonb_in", "path", "replacement", "insert_after"}, Defaults: []types.Value{types.NewBool(false)},
	})
	r.Scalar("jsonb_strip_nulls", fn.Args(b), b, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return jsonbResult(stripNulls(args[0].JSONB()))
	})
	r.Scalar("json_strip_nulls", fn.Args(types.JSON), types.JSON, stripTextNulls)
}

func concatenate(_ fn.Call, args []types.Value) (types.Value, error) {
	a, b := args[0].JSONB(), args[1].JSONB()
	if a.Kind() == jsondoc.KindObject && b.Kind() == jsondoc.KindObject {
		return jsonbResult(jsondoc.NewObject(append(members(a), members(b)...)))
	}
	return jsonbResult(jsondoc.NewArray(append(elements(a), elements(b)...)))
}

func deleteKey(_ fn.Call, args []types.Value) (types.Value, error) {
	return jsonbResult(without(args[0].JSONB(), func(key string) bool { return key == args[1].Str() }))
}

func deleteKeys(_ fn.Call, args []types.Value) (types.Value, error) {
	keys := args[1].Array()
	if len(keys.Dims) > 1 {
		return types.Null, types.ErrSubscriptCount
	}
	return jsonbResult(without(args[0].JSONB(), func(key string) bool {
		return slices.ContainsFunc(keys.Values, func(v types.Value) bool { return !v.IsNull() && v.Str() == key })
	}))
}

func deleteIndex(_ fn.Call, args []types.Value) (types.Value, error) {
	n := args[0].JSONB()
	switch {
	case n.Kind().IsScalar():
		return types.Null, pgerr.InvalidParameter("cannot delete from scalar")
	case n.Kind() == jsondoc.KindObject:
		return types.Null, pgerr.InvalidParameter("cannot delete from object using integer index")
	}
	e := edit{action: deleteValue, path: []types.Value{types.NewString(strconv.FormatInt(args[1].Int(), 10))}}
	return jsonbResult(e.apply(n, 0))
}

// editAt runs e on the document args[0], at the path args[1].
func editAt(e edit, args []types.Value) (types.Value, error) {
	n, path := args[0].JSONB(), args[1].Array()
	switch {
	case len(path.Dims) > 1:
		return types.Null, types.ErrSubscriptCount
	case n.Kind().IsScalar() && e.action == deleteValue:
		return types.Null, pgerr.InvalidParameter("cannot delete path in scalar")
	case n.Kind().IsScalar():
		return types.Null, pgerr.InvalidParameter("cannot set path in scalar")
	case len(path.Values) == 0 || n.Len() == 0 && e.action < setValue:
		return args[0], nil
	}
	e.path = path.Values
	return jsonbResult(e.apply(n, 0))
}

func deletePath(_ fn.Call, args []types.Value) (types.Value, error) {
	return editAt(edit{action: deleteValue}, args)
}

func set(_ fn.Call, args []types.Value) (types.Value, error) {
	e := edit{action: replaceValue, value: jsondoc.Null}
	if !args[2].IsNull() {
		e.value = args[2].JSONB()
	}
	if args[3].Bool() {
		e.action = setValue
	}
	return editAt(e, args)
}

func setLax(c fn.Call, args []types.Value) (types.Value, error) {
	switch treatment := args[4]; {
	case args[0].IsNull() || args[1].IsNull() || args[3].IsNull():
		return types.Null, nil
	case treatment.IsNull():
	case !args[2].IsNull() || treatment.Str() == "use_json_null":
		return set(c, args)
	case treatment.Str() == "delete_key":
		return deletePath(c, args)
	case treatment.Str() == "return_target":
		return args[0], nil
	case treatment.Str() == "raise_exception":
		return types.Null, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "JSON value must not be null").
			WithDetail(`Exception was raised because null_value_treatment is "raise_exception".`).
			WithHint("To avoid, either change the null_value_treatment argument or ensure that an SQL NULL is not passed.")
	}
	return types.Null, pgerr.InvalidParameter(`null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`)
}

func insert(_ fn.Call, args []types.Value) (types.Value, error) {
	e := edit{action: insertBefore, value: args[2].JSONB()}
	if args[3].Bool() {
		e.action = insertAfter
	}
	return editAt(e, args)
}

func stripNulls(n jsondoc.Node) (_ jsondoc.Node, err error) {
	switch n.Kind() {
	case jsondoc.KindArray:
		list := elements(n)
		for i := range list {
			list[i], err = stripNulls(list[i])
			if err != nil {
				return "", err
			}
		}
		return jsondoc.NewArray(list)
	case jsondoc.KindObject:
		list := slices.DeleteFunc(members(n), func(m jsondoc.Member) bool { return m.Value == jsondoc.Null })
		for i := range list {
			list[i].Value, err = stripNulls(list[i].Value)
			if err != nil {
				return "", err
			}
		}
		return jsondoc.NewObject(list)
	}
	return n, nil
}

func stripTextNulls(_ fn.Call, args []types.Value) (types.Value, error) {
	t, err := jsondoc.Open(args[0].Str())
	if err != nil {
		return types.Null, err
	}
	return types.NewString(string(t.StripNulls())), nil
}
