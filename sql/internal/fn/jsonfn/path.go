package jsonfn

import (
	"errors"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/jsonfn/patheval"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
	"github.com/dsql-local/dsql-local/sql/types/jsonpath"
)

func registerPaths(r *fn.Registry) {
	operands := fn.Args(types.JSONB, types.JSONPath)
	var zoneless pathRunner
	r.OperatorFor("@?", r.Scalar("jsonb_path_exists_opr", operands, types.Bool, zoneless.exists))
	r.OperatorFor("@@", r.Scalar("jsonb_path_match_opr", operands, types.Bool, zoneless.match))
	zoneless.register(r, "", catalog.Immutable)
	pathRunner{usesZone: true}.register(r, "_tz", catalog.Stable)
}

// pathRunner implements the functions that run a path, with or without the time zone.
type pathRunner struct{ usesZone bool }

func (p pathRunner) register(r *fn.Registry, suffix string, volatility catalog.Volatility) {
	for _, f := range []fn.Func{
		{Name: "jsonb_path_exists", Result: types.Bool, Eval: p.exists},
		{Name: "jsonb_path_match", Result: types.Bool, Eval: p.match},
		{Name: "jsonb_path_query", Result: types.JSONB, Rows: p.query},
		{Name: "jsonb_path_query_array", Result: types.JSONB, Eval: p.queryArray},
		{Name: "jsonb_path_query_first", Result: types.JSONB, Eval: p.queryFirst},
	} {
		f.Args = fn.Args(types.JSONB, types.JSONPath, types.JSONB, types.Bool)
		f.ArgNames = []string{"target", "path", "vars", "silent"}
		f.Defaults = []types.Value{types.NewJSONB(jsondoc.EmptyObject), types.NewBool(false)}
		f.Name, f.Volatility = f.Name+suffix, volatility
		r.Add(f)
	}
}

// newQuery reads a call's target, path and variables.
func (p pathRunner) newQuery(c fn.Call, args []types.Value) (patheval.Query, error) {
	q := patheval.Query{Call: c, UsesZone: p.usesZone, Target: args[0].JSONB()}
	if len(args) > 2 {
		q.Variables = args[2].JSONB()
	}
	if q.Variables != "" && q.Variables.Kind() != jsondoc.KindObject {
		return q, pgerr.InvalidParameter(`"vars" argument is not an object`).
			WithDetail(`Jsonpath parameters should be encoded as key-value pairs of "vars" object.`)
	}
	var err error
	q.Path, err = fn.Cached(c.Site, args[1].Str(), jsonpath.Parse)
	return q, err
}

// isSilent reports whether a call hides mismatches, as the operators always do.
func isSilent(args []types.Value) bool { return len(args) == 2 || args[3].Bool() }

func unlessSilenced(err error, args []types.Value) error {
	if _, ok := errors.AsType[patheval.Mismatch](err); ok && isSilent(args) {
		return nil
	}
	return err
}

// items returns what a path selects, up to a silenced mismatch.
func (p pathRunner) items(c fn.Call, args []types.Value) ([]jsondoc.Node, error) {
	q, err := p.newQuery(c, args)
	if err != nil {
		return nil, err
	}
	items, err := q.Items()
	return items, unlessSilenced(err, args)
}

func (p pathRunner) exists(c fn.Call, args []types.Value) (types.Value, error) {
	q, err := p.newQuery(c, args)
	if err != nil {
		return types.Null, err
	}
	found, err := q.Exists()
	if err != nil {
		return types.Null, unlessSilenced(err, args)
	}
	return types.NewBool(found), nil
}

func (p pathRunner) match(c fn.Call, args []types.Value) (types.Value, error) {
	items, err := p.items(c, args)
	switch {
	case err != nil:
		return types.Null, err
	case len(items) == 1 && items[0].Kind() == jsondoc.KindBool:
		return types.NewBool(items[0] == jsondoc.True), nil
	case len(items) == 1 && items[0] == jsondoc.Null || isSilent(args):
		return types.Null, nil
	}
	return types.Null, pgerr.New(pgerrcode.SingletonSQLJSONItemRequired, "single boolean result is expected")
}

func (p pathRunner) query(c fn.Call, args []types.Value, yield func([]types.Value) error) error {
	items, err := p.items(c, args)
	row := make([]types.Value, 1)
	for i := 0; err == nil && i < len(items); i++ {
		row[0] = types.NewJSONB(items[i])
		err = yield(row)
	}
	return err
}

func (p pathRunner) queryArray(c fn.Call, args []types.Value) (types.Value, error) {
	items, err := p.items(c, args)
	if err != nil {
		return types.Null, err
	}
	return jsonbResult(jsondoc.NewArray(items))
}

func (p pathRunner) queryFirst(c fn.Call, args []types.Value) (types.Value, error) {
	items, err := p.items(c, args)
	if err != nil || len(items) == 0 {
		return types.Null, err
	}
	return types.NewJSONB(items[0]), nil
}
