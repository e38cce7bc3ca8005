package sysview

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerConnection(r *fn.Registry) {
	AddLiveView(r, catalog.PgCatalogID, "pg_settings", settingRows)
	AddLiveView(r, catalog.PgCatalogID, "pg_prepared_statements", preparedRows)
	addStable(r, "current_setting", fn.Args(types.Text), types.Text, currentSetting)
	addStable(r, "current_setting", fn.Args(types.Text, types.Bool), types.Text, currentSetting)
	addVolatile(r, "set_config", fn.Args(types.Text, types.Text, types.Bool), types.Text, setConfig).CalledOnNull = true

	addName := func(function string, get func(*fn.Env) name) {
		addStable(r, function, nil, types.Name, func(c fn.Call, _ []types.Value) (types.Value, error) {
			return textOrNull(string(get(c.Env))), nil
		})
	}
	addName("current_user", func(env *fn.Env) name { return roleName(env.Catalog, env.User) })
	addName("getpgusername", func(env *fn.Env) name { return roleName(env.Catalog, env.User) })
	addName("session_user", func(env *fn.Env) name { return roleName(env.Catalog, env.Session.Identity().SessionUser) })
	addName("current_database", databaseName)
	addName("current_schema", func(env *fn.Env) name { return append(schemaNames(env, slices.Values(env.SearchPath)), "")[0] })
	addName("pg_client_encoding", func(env *fn.Env) name {
		encoding, _ := env.Session.Setting("client_encoding")
		return name(encoding)
	})
	addStable(r, "current_schemas", fn.Args(types.Bool), types.Name.ArrayOf(), func(c fn.Call, args []types.Value) (types.Value, error) {
		path := choose(args[0].Bool(), resolve.Schemas(c.Env, ""), slices.Values(c.SearchPath))
		return textList(types.Name, schemaNames(c.Env, path)), nil
	})
	addStable(r, "pg_backend_pid", nil, types.Int4, func(c fn.Call, _ []types.Value) (types.Value, error) {
		return types.NewInt(int64(int32(c.Session.Identity().ProcessID))), nil
	})

	// DSQL has no temporary schemas, and no connection is authenticated here.
	addStable(r, "pg_my_temp_schema", nil, types.Oid, constant(types.NewInt(0)))
	addStable(r, "pg_is_other_temp_schema", fn.Args(types.Oid), types.Bool, constant(types.NewBool(false)))
	addStable(r, "system_user", nil, types.Text, constant(types.Null))
}

func schemaNames(env *fn.Env, ids iter.Seq[oid]) (names []name) {
	for id := range ids {
		if s := catalog.Get[*catalog.Schema](env.Catalog, id); s != nil {
			names = append(names, name(s.Name))
		}
	}
	return names
}

type pgSettings struct {
	Name                                                                           string
	Setting                                                                        *string
	Unit, Category, ShortDesc, ExtraDesc, Context, Vartype, Source, MinVal, MaxVal string
	Enumvals                                                                       []string
	BootVal, ResetVal                                                              *string
	Sourcefile                                                                     string
	Sourceline                                                                     *int32
	PendingRestart                                                                 bool
}

func settingRows(env *fn.Env) ([]pgSettings, error) {
	return lists.Map(sessionOf(env).Parameters(), func(s Setting) pgSettings {
		// A parameter that has a unit never changes, and pg_settings counts in that unit.
		return pgSettings{
			Name: s.Name, Setting: new(choose(s.Unit == "", s.Value, s.Default)), Unit: s.Unit, Category: s.Category, Context: s.Context,
			Vartype: s.Type, Source: sourceOf(s), MinVal: s.Min, MaxVal: s.Max, Enumvals: s.Choices,
			BootVal: &s.Default, ResetVal: new(choose(s.Unit == "", s.Reset, s.Default)),
		}
	}), nil
}

func sourceOf(s Setting) string {
	switch {
	case s.Value != s.Reset:
		return "session"
	case s.Unit == "" && s.Reset != s.Default:
		return "client"
	}
	return "default"
}

type pgPreparedStatements struct {
	Name, Statement             string
	PrepareTime                 time.Time
	ParameterTypes, ResultTypes []regtype
	FromSQL                     bool
	GenericPlans, CustomPlans   int64
}

// preparedRows counts every plan as generic: none depends on the arguments.
func preparedRows(env *fn.Env) ([]pgPreparedStatements, error) {
	return lists.Map(sessionOf(env).PreparedStatements(), func(p Prepared) pgPreparedStatements {
		return pgPreparedStatements{
			Name: p.Name, Statement: p.Text, PrepareTime: p.Time, GenericPlans: p.Binds,
			ParameterTypes: append([]regtype{}, lists.Map(p.Parameters, func(t *types.Type) regtype { return regtype(t.OID) })...),
			ResultTypes:    lists.Map(p.Columns, func(c types.Field) regtype { return regtype(c.Type.OID) }),
		}
	}), nil
}

func currentSetting(c fn.Call, args []types.Value) (types.Value, error) {
	value, err := sessionOf(c.Env).Show(args[0].Str())
	if len(args) > 1 && args[1].Bool() && pgerr.Is(err, pgerrcode.UndefinedObject) {
		return types.Null, nil
	}
	return types.NewString(value), err
}

func setConfig(c fn.Call, args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return types.Null, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "SET requires parameter name")
	}
	parameter, value := args[0].Str(), ""
	if !args[1].IsNull() {
		value = args[1].Str()
	} else {
		for _, s := range sessionOf(c.Env).Parameters() {
			value = choose(strings.EqualFold(s.Name, parameter), s.Reset, value)
		}
	}
	if err := c.Session.SetSetting(parameter, value, args[2].IsTrue()); err != nil {
		return types.Null, err
	}
	return currentSetting(c, args[:1])
}
