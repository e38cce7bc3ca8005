package sysview

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerSequences(r *fn.Registry) {
	addCatalog(r, 2224, "pg_sequence", derived(sequenceRows))
	AddLiveView(r, catalog.PgCatalogID, "pg_sequences", sequencesRows)

	addVolatile(r, "nextval", fn.Args(types.RegClass), types.Int8, onSequence(catalog.Usage|catalog.Update, nextValue))
	addVolatile(r, "currval", fn.Args(types.RegClass), types.Int8, onSequence(catalog.Usage|catalog.Select, currentValue))
	addVolatile(r, "setval", fn.Args(types.RegClass, types.Int8), types.Int8, onSequence(catalog.Update, setValue))
	addVolatile(r, "setval", fn.Args(types.RegClass, types.Int8, types.Bool), types.Int8, onSequence(catalog.Update, setValue))
	addVolatile(r, "pg_sequence_last_value", fn.Args(types.RegClass), types.Int8, onSequence(catalog.Usage|catalog.Select, lastValue))
	addStable(r, "pg_get_serial_sequence", fn.Args(types.Text, types.Text), types.Text, getSerialSequence)
}

var sequenceColumns = []catalog.Column{
	{Name: "last_value", Type: catalog.TypeOf(types.Int8, types.NoTypmod), NotNull: true},
	{Name: "log_cnt", Type: catalog.TypeOf(types.Int8, types.NoTypmod), NotNull: true},
	{Name: "is_called", Type: catalog.TypeOf(types.Bool, types.NoTypmod), NotNull: true},
}

type pgSequence struct {
	Seqrelid, Seqtypid                               oid
	Seqstart, Seqincrement, Seqmax, Seqmin, Seqcache int64
	Seqcycle                                         bool
}

func sequenceRows(env *fn.Env) (rows []pgSequence, _ error) {
	for s := range catalog.All[*catalog.Sequence](env.Catalog) {
		rows = append(rows, pgSequence{s.ID, types.Int8.OID, s.Start, s.Increment, s.Max, s.Min, s.Cache, s.Cycle})
	}
	return rows, nil
}

type pgSequences struct {
	Schemaname, Sequencename, Sequenceowner     name
	DataType                                    regtype
	StartValue, MinValue, MaxValue, IncrementBy int64
	Cycle                                       bool
	CacheSize                                   int64
	LastValue                                   *int64
}

func sequencesRows(env *fn.Env) (rows []pgSequences, _ error) {
	for s := range catalog.All[*catalog.Sequence](env.Catalog) {
		state := sessionOf(env).SequenceState(s)
		rows = append(rows, pgSequences{
			schemaName(env.Catalog, s), name(s.Name), roleName(env.Catalog, s.Owner), regtype(types.Int8.OID),
			s.Start, s.Min, s.Max, s.Increment, s.Cycle, s.Cache, choose(state.Called && env.Holds(s, 0, catalog.Usage|catalog.Select), &state.Last, nil),
		})
	}
	return rows, nil
}

// isIdentity reports whether s feeds an identity column.
func isIdentity(cat *catalog.Catalog, s *catalog.Sequence) bool {
	t := catalog.Get[*catalog.Table](cat, s.OwnedBy.ID)
	return t != nil && s.OwnedBy.Column > 0 && t.Columns[s.OwnedBy.Column-1].Sequence == s.ID
}

// onSequence adapts a function whose first argument names a sequence, on which
// the caller needs one of the privileges.
func onSequence(privileges catalog.Privileges, eval func(fn.Call, *catalog.Sequence, []types.Value) (types.Value, error)) fn.Eval {
	return func(c fn.Call, args []types.Value) (types.Value, error) {
		o := resolve.Object(c.Env, oidOf(args[0]))
		if s, ok := o.(*catalog.Sequence); ok {
			if err := resolve.Require(c.Env, s, privileges); err != nil {
				return types.Null, err
			}
			return eval(c, s, args[1:])
		}
		if kindOf(o) == "" {
			return types.Null, pgerr.New(pgerrcode.InternalError, "could not open relation with OID %d", args[0].Int())
		}
		return types.Null, errNotSequence(o)
	}
}

func errNotSequence(o catalog.Object) error {
	return pgerr.New(pgerrcode.WrongObjectType, `"%s" is not a sequence`, o.Header().Name)
}

func nextValue(c fn.Call, s *catalog.Sequence, _ []types.Value) (types.Value, error) {
	n, err := c.Session.NextValue(s)
	return types.NewInt(n), err
}

func currentValue(c fn.Call, s *catalog.Sequence, _ []types.Value) (types.Value, error) {
	n, err := c.Session.CurrentValue(s)
	return types.NewInt(n), err
}

func setValue(c fn.Call, s *catalog.Sequence, args []types.Value) (types.Value, error) {
	return args[0], c.Session.SetValue(s, args[0].Int(), len(args) == 1 || args[1].Bool())
}

func lastValue(c fn.Call, s *catalog.Sequence, _ []types.Value) (types.Value, error) {
	state := sessionOf(c.Env).SequenceState(s)
	return choose(state.Called, types.NewInt(state.Last), types.Null), nil
}

func getSerialSequence(c fn.Call, args []types.Value) (types.Value, error) {
	o, err := findRelation(c.Env, args[0].Str())
	if err != nil {
		return types.Null, err
	}
	number, err := findColumn(c.Catalog, o, args[1].Str())
	if err != nil {
		return types.Null, err
	}
	for s := range catalog.Dependents[*catalog.Sequence](c.Catalog, o.Header().ID) {
		if s.OwnedBy.Column == number {
			return types.NewString(resolve.QualifiedName(c.Catalog, s)), nil
		}
	}
	return types.Null, nil
}
