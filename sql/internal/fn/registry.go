package fn

import (
	"iter"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Registry holds the built-in objects. It is filled once, and then only read.
type Registry struct {
	// Fallback, if it is set, is asked for the functions of a name that none was
	// added under. AllFuncs leaves them out.
	Fallback func(name string) []*Func

	funcs, operators overloads
	casts            map[[2]types.OID]*Cast
	tables           map[tableName]*SystemTable
	tablesByID       map[catalog.OID]*SystemTable
	tableList        []*SystemTable
	lastID           catalog.OID
	controls         []*Func
}

type overloads struct {
	byName map[string][]*Func
	all    []*Func
}

type tableName struct {
	schema catalog.OID
	name   string
}

// CastContext says where a cast may apply; each includes those before it.
type CastContext uint8

// The cast contexts.
const (
	Implicit CastContext = iota
	Assignment
	Explicit
)

// Convert casts a value that is not NULL.
type Convert func(env *Env, v types.Value) (types.Value, error)

// Cast is a row of pg_cast. The binder itself provides casts between arrays,
// modifiers, and the casts to and from string types that go through text.
type Cast struct {
	Context    CastContext
	Volatility catalog.Volatility
	// Convert is nil where the value stays as it is.
	Convert Convert
	// ForTypmod, if it is set, replaces Convert where the target has a modifier.
	ForTypmod func(types.Typmod) Convert
}

// Lookup yields at least those rows of a system table in which one column holds a value.
type Lookup func(env *Env, value types.Value, yield func(row []types.Value) error) error

// SystemTable is a relation of a system schema. It has Rows or a Query.
type SystemTable struct {
	catalog.Meta
	Columns []types.Field
	// IsView makes pg_class list it as a view.
	IsView bool
	// Rows yields all rows, and may reuse the slice.
	Rows func(env *Env, yield func(row []types.Value) error) error
	// Lookups has, by the places of some columns, what finds a value there without reading all rows.
	Lookups map[int]Lookup
	// Query is a SELECT, whose columns are cast to Columns.
	Query string
}

// firstBuiltinID lies above the oids of PostgreSQL's types and catalogs.
const firstBuiltinID = 7000

// firstViewID starts the oids that PostgreSQL, too, gives out when it makes a database.
const firstViewID = 12000

// NewRegistry returns a registry that the given functions have filled.
func NewRegistry(fill ...func(*Registry)) *Registry {
	r := &Registry{
		funcs:      overloads{byName: map[string][]*Func{}},
		operators:  overloads{byName: map[string][]*Func{}},
		casts:      map[[2]types.OID]*Cast{},
		tables:     map[tableName]*SystemTable{},
		tablesByID: map[catalog.OID]*SystemTable{},
		lastID:     firstBuiltinID,
	}
	for _, f := range fill {
		f(r)
	}
	return r
}

// Args lists a signature's types.
func Args(t ...*types.Type) []*types.Type { return t }

// Add registers a function, and returns it for the caller to finish.
func (r *Registry) Add(f Func) *Func { return r.add(&r.funcs, &f) }

// Scalar registers a strict and immutable function, and returns it for the
// caller to finish.
func (r *Registry) Scalar(name string, args []*types.Type, result *types.Type, eval Eval) *Func {
	return r.add(&r.funcs, &Func{Name: name, Args: args, Result: result, Eval: eval})
}

// Operator is Scalar for an operator. With one argument it is a prefix operator.
func (r *Registry) Operator(name string, args []*types.Type, result *types.Type, eval Eval) *Func {
	return r.add(&r.operators, &Func{Name: name, Args: args, Result: result, Eval: eval})
}

// OperatorFor registers an operator that does what the function f does.
func (r *Registry) OperatorFor(name string, f *Func) {
	r.Operator(name, f.Args, f.Result, f.Eval).CalledOnNull = f.CalledOnNull
}

func (r *Registry) add(to *overloads, f *Func) *Func {
	f.ID = r.nextID()
	if f.Schema == 0 {
		f.Schema = catalog.PgCatalogID
	}
	to.byName[f.Name] = append(to.byName[f.Name], f)
	if f.Schema == catalog.EmulatorID {
		r.controls = append(r.controls, f)
	} else {
		to.all = append(to.all, f)
	}
	return f
}

// IsEmulator reports whether name is that of the schema emulator, and the
// registry has it. AllFuncs and AllTables leave its objects out.
func (r *Registry) IsEmulator(name string) bool {
	return name == catalog.EmulatorName && len(r.controls) > 0
}

// Controls yields the functions and procedures of the schema emulator.
func (r *Registry) Controls() iter.Seq[*Func] { return slices.Values(r.controls) }

func (r *Registry) nextID() catalog.OID {
	r.lastID++
	return r.lastID
}

// AddCast registers an immutable cast, and returns it for the caller to finish.
func (r *Registry) AddCast(from, to *types.Type, context CastContext, convert Convert) *Cast {
	c := &Cast{Context: context, Convert: convert}
	r.casts[[2]types.OID{from.OID, to.OID}] = c
	return c
}

// AddTable registers a system table, and gives it an oid if it has none.
func (r *Registry) AddTable(t *SystemTable) {
	if t.ID == 0 {
		t.ID = firstViewID + catalog.OID(len(r.tablesByID))
	}
	t.Owner = catalog.SuperuserID
	r.tables[tableName{t.Schema, t.Name}], r.tablesByID[t.ID] = t, t
	if t.Schema != catalog.EmulatorID {
		r.tableList = append(r.tableList, t)
	}
}

// Funcs returns the functions with that name, in any schema.
func (r *Registry) Funcs(name string) []*Func {
	if found := r.funcs.byName[name]; found != nil || r.Fallback == nil {
		return found
	}
	return r.Fallback(name)
}

// Operators returns the operators with that name.
func (r *Registry) Operators(name string) []*Func { return r.operators.byName[name] }

// ExactOperator returns the operator that is declared with those types, or nil.
func (r *Registry) ExactOperator(name string, args ...*types.Type) *Func {
	for _, f := range r.Operators(name) {
		if slices.Equal(f.Args, args) {
			return f
		}
	}
	return nil
}

// Cast returns the registered cast between two types, or nil.
func (r *Registry) Cast(from, to *types.Type) *Cast { return r.casts[[2]types.OID{from.OID, to.OID}] }

// Table returns the system table with that name, or nil.
func (r *Registry) Table(schema catalog.OID, name string) *SystemTable {
	return r.tables[tableName{schema, name}]
}

// TableByID returns the system table with that oid, or nil.
func (r *Registry) TableByID(id catalog.OID) *SystemTable { return r.tablesByID[id] }

// AllFuncs yields the functions in the order of their oids.
func (r *Registry) AllFuncs() iter.Seq[*Func] { return slices.Values(r.funcs.all) }

// AllOperators yields the operators in the order of their oids.
func (r *Registry) AllOperators() iter.Seq[*Func] { return slices.Values(r.operators.all) }

// AllTables yields the system tables in the order in which they were added.
func (r *Registry) AllTables() iter.Seq[*SystemTable] { return slices.Values(r.tableList) }
