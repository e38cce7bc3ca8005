package sysview

import (
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// A table is declared by a struct type, whose fields are its columns (see
// columnsOf), and by a function that returns its rows.

// source is the columns and rows of a table.
type source struct {
	columns []types.Field
	rows    func(*fn.Env) ([][]types.Value, error)
	// lookups are those of fn.SystemTable.
	lookups map[int]fn.Lookup
}

// shape is the columns that a struct type declares. It is not generic, and neither
// is most of what follows, as a copy for each of some 70 types would be large.
type shape []column

func shapeOf(row reflect.Type) shape { return columnsOf(row, "", nil) }

func (s shape) fields() []types.Field {
	return lists.Map(s, func(c column) types.Field { return c.Field })
}

// convert takes a slice of the structs.
func (s shape) convert(slice any) [][]types.Value {
	structs := reflect.ValueOf(slice)
	rows := make([][]types.Value, structs.Len())
	values := make([]types.Value, len(rows)*len(s))
	for i := range rows {
		rows[i], values = values[:len(s):len(s)], values[len(s):]
		for j, c := range s {
			rows[i][j] = c.value(structs.Index(i).FieldByIndex(c.index))
		}
	}
	return rows
}

// live declares a table whose rows are computed for every scan.
func live[Row any](list func(*fn.Env) ([]Row, error)) source {
	return shapeOf(reflect.TypeFor[Row]()).source(func(env *fn.Env) (any, error) { return list(env) })
}

func (s shape) source(list func(*fn.Env) (any, error)) source {
	return source{columns: s.fields(), rows: func(env *fn.Env) ([][]types.Value, error) {
		structs, err := list(env)
		return s.convert(structs), err
	}}
}

// viewpoint is all that the rows of a derived table may depend on.
type viewpoint struct {
	catalog *catalog.Catalog
	// database tells forks apart, which share a catalog until one changes it.
	database name
	user     catalog.OID
	format   types.Format
}

func viewpointOf(env *fn.Env) viewpoint {
	f := env.Format
	return viewpoint{env.Catalog, databaseName(env), env.User, types.Format{
		Zone: f.Zone, DateStyle: f.DateStyle, DateOrder: f.DateOrder,
		IntervalStyle: f.IntervalStyle, ExtraFloatDigits: f.ExtraFloatDigits,
	}}
}

// derived declares a table whose rows follow from a viewpoint and a search
// path. It keeps the latest rows, because tools scan these tables in correlated
// subqueries, once for each outer row.
func derived[Row any](list func(*fn.Env) ([]Row, error)) source { return live(list).memoized() }

func (s source) memoized() source {
	type memo struct {
		from viewpoint
		path []catalog.OID
		rows [][]types.Value
	}
	var latest atomic.Pointer[memo]
	return source{columns: s.columns, rows: func(env *fn.Env) ([][]types.Value, error) {
		from := viewpointOf(env)
		if m := latest.Load(); m != nil && m.from == from && slices.Equal(m.path, env.SearchPath) {
			return m.rows, nil
		}
		rows, err := s.rows(env)
		if err == nil {
			latest.Store(&memo{from, slices.Clone(env.SearchPath), rows})
		}
		return rows, err
	}}
}

// fixed declares a table whose rows never change.
func fixed[Row any](rows ...Row) source {
	return derived(func(*fn.Env) ([]Row, error) { return rows, nil })
}

func (s source) scan(env *fn.Env, yield func([]types.Value) error) error {
	if s.rows == nil {
		return nil
	}
	rows, err := s.rows(env)
	if err != nil {
		return err
	}
	return yieldAll(rows, yield)
}

func yieldAll(rows [][]types.Value, yield func([]types.Value) error) error {
	for _, row := range rows {
		if err := yield(row); err != nil {
			return err
		}
	}
	return nil
}

// addCatalog registers a table of pg_catalog.
func addCatalog(r *fn.Registry, id catalog.OID, name string, s source) {
	meta := catalog.Meta{ID: id, Schema: catalog.PgCatalogID, Name: name}
	r.AddTable(&fn.SystemTable{Meta: meta, Columns: s.columns, Rows: s.scan, Lookups: s.lookups})
}

// addView registers a view. PostgreSQL gives views no lasting oids.
func addView(r *fn.Registry, schema catalog.OID, name string, s source) {
	meta := catalog.Meta{Schema: schema, Name: name}
	r.AddTable(&fn.SystemTable{Meta: meta, Columns: s.columns, Rows: s.scan, Lookups: s.lookups, IsView: true})
}

// AddLiveView registers a view whose rows are computed for every scan. Its columns are
// the fields of the struct Row, as columnsOf names them.
func AddLiveView[Row any](r *fn.Registry, schema catalog.OID, name string, list func(*fn.Env) ([]Row, error)) {
	addView(r, schema, name, live(list))
}

// addStable registers a strict function that reads the catalog or the connection.
func addStable(r *fn.Registry, name string, args []*types.Type, result *types.Type, eval fn.Eval) *fn.Func {
	f := r.Scalar(name, args, result, eval)
	f.Volatility = catalog.Stable
	return f
}

// addVolatile registers a strict function whose result may change within a statement.
func addVolatile(r *fn.Registry, name string, args []*types.Type, result *types.Type, eval fn.Eval) *fn.Func {
	f := r.Scalar(name, args, result, eval)
	f.Volatility = catalog.Volatile
	return f
}

// addRows registers a strict and stable function that returns a set of rows.
func addRows[Row any](r *fn.Registry, name string, args []*types.Type, list func(fn.Call, []types.Value) ([]Row, error)) *fn.Func {
	s := shapeOf(reflect.TypeFor[Row]())
	return r.Add(fn.Func{
		Name: name, Args: args, Columns: s.fields(), Result: choose(len(s) == 1, s[0].Type, types.AnyRecord), Volatility: catalog.Stable,
		Rows: func(c fn.Call, args []types.Value, yield func([]types.Value) error) error {
			structs, err := list(c, args)
			if err != nil {
				return err
			}
			return yieldAll(s.convert(structs), yield)
		},
	})
}

// constant returns a function that always gives v.
func constant(v types.Value) fn.Eval {
	return func(fn.Call, []types.Value) (types.Value, error) { return v, nil }
}
