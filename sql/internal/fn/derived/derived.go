// Package derived supplies the functions through which PostgreSQL implements its
// operators and types, such as int4mul, btint4cmp, float8send and textin. SQL may
// call them, though it seldom does. Each is made on demand, from its row in
// PostgreSQL's catalogs and an operator or a codec that we have.
package derived

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Register lets r find the functions under names that it has none for.
func Register(r *fn.Registry) {
	all := sync.OnceValue(func() map[string][]*fn.Func { return derive(r) })
	r.Fallback = func(name string) []*fn.Func { return all()[name] }
}

func derive(r *fn.Registry) map[string][]*fn.Func {
	evals := conversions()
	for _, operator := range pgcatalog.Operators().All {
		if f := r.ExactOperator(operator.Name, inputs(operator)...); f != nil {
			evals[operator.Code] = f.Eval
		}
	}
	addSynonyms(r, evals)
	byName := map[string][]*fn.Func{}
	for _, routine := range pgcatalog.Functions().All {
		f := &fn.Func{
			ID: routine.ID, Schema: routine.Schema, Name: routine.Name, Args: inputs(routine), Result: routine.Result.Type(),
			Volatility: routine.Volatility, CalledOnNull: !routine.Strict, Eval: evals[routine.ID],
		}
		if f.Eval == nil && len(f.Args) == 2 {
			f.Eval = byOrder(r, f)
		}
		if f.Eval != nil && f.Result != nil && f.Args != nil {
			byName[f.Name] = append(byName[f.Name], f)
		}
	}
	return byName
}

// addSynonyms adds the functions that are the same code in PostgreSQL as one that
// we have under another name, as textlen is to length.
func addSynonyms(r *fn.Registry, evals map[catalog.OID]fn.Eval) {
	code := func(routine *pgcatalog.Routine) string {
		return fmt.Sprint(routine.Body.SQL, inputs(routine), routine.Result.Base)
	}
	byCode := map[string]fn.Eval{}
	for f := range r.AllFuncs() {
		for _, routine := range pgcatalog.Functions().ByName[f.Name] {
			if f.Eval != nil && slices.Equal(f.Args, inputs(routine)) {
				byCode[code(routine)] = f.Eval
			}
		}
	}
	for id, eval := range evals {
		if routine := pgcatalog.Functions().ByOID[id]; routine != nil {
			byCode[code(routine)] = eval
		}
	}
	for _, routine := range pgcatalog.Functions().All {
		if evals[routine.ID] == nil && routine.Kind == "f" {
			evals[routine.ID] = byCode[code(routine)]
		}
	}
}

// inputs returns nil if we lack one of the types.
func inputs(routine *pgcatalog.Routine) (list []*types.Type) {
	for _, p := range routine.Params {
		if p.Type.Type() == nil {
			return nil
		}
		list = append(list, p.Type.Type())
	}
	return list
}

// conversions returns the functions that read and write each type, by their oids.
func conversions() map[catalog.OID]fn.Eval {
	evals := map[catalog.OID]fn.Eval{}
	for _, t := range types.All() {
		builtin := pgcatalog.TypeByOID(t.OID)
		if t.Category == types.CategoryPseudo && t != types.CString && t != types.AnyRecord {
			continue
		}
		evals[builtin.Output], evals[builtin.Send] = output, send
		if input := pgcatalog.Functions().ByOID[builtin.Input]; input.Result.Type() == t {
			evals[builtin.Input] = read
		}
	}
	return evals
}

func output(c fn.Call, a []types.Value) (types.Value, error) {
	return types.NewString(c.ArgTypes[0].Text(a[0], c.Format)), nil
}

func send(c fn.Call, a []types.Value) (types.Value, error) {
	return types.NewString(string(c.ArgTypes[0].AppendBinary(nil, a[0]))), nil
}

// read takes a type's text, and may take an oid and a modifier too. The codecs
// trust a modifier to be one that they made, so none is passed on to them.
func read(c fn.Call, a []types.Value) (types.Value, error) {
	if len(a) > 2 && a[2].Int() >= 0 {
		return types.Null, pgerr.NotImplemented("a modifier in a call of the input function of %s", c.ResultType)
	}
	return c.ResultType.ParseText(a[0].Str(), c.Format)
}

// byOrder implements a function that its name shows to compare its two arguments,
// or to choose between them. It returns nil for any other.
func byOrder(r *fn.Registry, f *fn.Func) fn.Eval {
	less, greater := "<", ">"
	if strings.Contains(f.Name, "image") {
		less, greater = "*<", "*>"
	}
	below, above := r.ExactOperator(less, f.Args...), r.ExactOperator(greater, f.Args...)
	switch {
	case below == nil || above == nil:
	case strings.HasSuffix(f.Name, "smaller"):
		return firstIf(below)
	case strings.HasSuffix(f.Name, "larger"):
		return firstIf(above)
	case strings.Contains(f.Name, "cmp") && f.Result == types.Int4:
		return compareBy(below, above)
	}
	return nil
}

func firstIf(operator *fn.Func) fn.Eval {
	return func(c fn.Call, a []types.Value) (types.Value, error) {
		holds, err := operator.Eval(c, a)
		if holds.IsTrue() {
			return a[0], err
		}
		return a[1], err
	}
}

func compareBy(below, above *fn.Func) fn.Eval {
	return func(c fn.Call, a []types.Value) (types.Value, error) {
		if holds, err := below.Eval(c, a); err != nil || holds.IsTrue() {
			return types.NewInt(-1), err
		}
		if holds, err := above.Eval(c, a); err != nil || holds.IsTrue() {
			return types.NewInt(1), err
		}
		return types.NewInt(0), nil
	}
}
