package sysview

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerNames(r *fn.Registry) {
	for _, reg := range fn.Args(types.RegClass, types.RegType, types.RegProc, types.RegProcedure, types.RegNamespace, types.RegRole,
		types.RegOper, types.RegOperator, types.RegCollation) {
		addStable(r, "to_"+reg.Name, fn.Args(types.Text), reg, toReg)
	}
	addVisibility(r, "table", pgClassID)
	addVisibility(r, "type", pgTypeID)
	addVisibility(r, "function", pgProcID)
	addVisibility(r, "statistics_obj", pgStatisticExtID)
	for _, kind := range []string{"collation", "operator", "opclass", "opfamily", "conversion", "ts_config", "ts_dict", "ts_parser", "ts_template"} {
		addBuiltinVisibility(r, kind)
	}
}

// toReg gives NULL where a cast would fail, unless a type's name does not parse,
// or the name may not be looked up.
func toReg(c fn.Call, args []types.Value) (types.Value, error) {
	v, err := c.ResultType.ParseText(args[0].Str(), c.Format)
	if err == nil || isHardError(err) {
		return v, err
	}
	return types.Null, nil
}

func addVisibility(r *fn.Registry, kind string, class oid) {
	addStable(r, "pg_"+kind+"_is_visible", fn.Args(types.Oid), types.Bool, func(c fn.Call, args []types.Value) (types.Value, error) {
		o := objectIn(c.Env, class, oidOf(args[0]))
		if o == nil {
			return types.Null, nil
		}
		return types.NewBool(resolve.Visible(c.Env, o)), nil
	})
}

// addBuiltinVisibility is for the kinds that users cannot create, of which
// every object is in pg_catalog and so is visible.
func addBuiltinVisibility(r *fn.Registry, kind string) {
	addStable(r, "pg_"+kind+"_is_visible", fn.Args(types.Oid), types.Bool, func(c fn.Call, args []types.Value) (types.Value, error) {
		found, err := findListed(kind, "pg_"+kind, true)(c, args[0], false)
		return choose(found != nil, types.NewBool(true), types.Null), err
	})
}
