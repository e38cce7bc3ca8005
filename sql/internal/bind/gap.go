package bind

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Where the registry has no function, operator or cast for an expression, the
// binder tries again among PostgreSQL's. If one of those fits, the fault is ours.

// postgresSignatures returns PostgreSQL's routines as signatures that cannot run.
func postgresSignatures(routines []*pgcatalog.Routine) (signatures []*fn.Func) {
	for _, r := range routines {
		f := &fn.Func{ID: r.ID, Schema: r.Schema, Name: r.Name}
		for _, p := range r.Inputs() {
			f.Args, f.ArgNames = append(f.Args, pgcatalog.TypeByOID(p.Type.Base).Type), append(f.ArgNames, p.Name)
			f.Variadic = p.Mode == catalog.ParamVariadic
			if p.Default != nil {
				f.Defaults = append(f.Defaults, types.Null)
			}
		}
		signatures = append(signatures, f)
	}
	return signatures
}

// failIfMissingFunction fails if PostgreSQL has a function for the call. Otherwise
// it reports whether the call is ambiguous there.
func (b *binder) failIfMissingFunction(in *invocation) (ambiguous bool) {
	if in.name.Schema == "sys" && slices.Contains(pgcatalog.UndescribedSysRoutines, in.name.Name) {
		missing(in.location, "the function %s", in.name)
	}
	builtins := postgresSignatures(pgcatalog.Functions().ByName[in.name.Name])
	found := b.choose(b.candidatesAmong(in, builtins), typesOf(in.args))
	if len(found) == 1 && found[0].user == nil {
		pgerr.Check(resolve.Require(b.env, &pgcatalog.Functions().ByOID[found[0].f.ID].Function, catalog.Execute))
		missing(in.location, "the function %s(%s)", in.name.Name, strings.Join(typeNames(found[0].f.Args), ", "))
	}
	return len(found) > 1
}

// failIfMissingOperator is failIfMissingFunction for an operator.
func (b *binder) failIfMissingOperator(name string, args []*types.Type, location int32) (ambiguous bool) {
	found := b.operatorsAmong(postgresSignatures(pgcatalog.Operators().ByName[name]), args)
	if len(found) == 1 {
		missing(location, "the operator %s", strings.Join(slices.Insert(typeNames(found[0].params), len(args)-1, name), " "))
	}
	return len(found) > 1
}

// failIfMissingCast fails if PostgreSQL has the cast in that context.
func failIfMissingCast(from, to *types.Type, context fn.CastContext, location int32) {
	if from.Elem != nil && to.Elem != nil {
		from, to = from.Elem, to.Elem
	}
	if pgcatalog.HasCast(from.OID, to.OID, "iae"[:context+1]) {
		missing(location, "the cast from %s to %s", from, to)
	}
}

func typeNames(list []*types.Type) (names []string) {
	for _, t := range list {
		names = append(names, t.SQLName)
	}
	return names
}
