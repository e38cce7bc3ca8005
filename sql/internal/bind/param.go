package bind

import (
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// maxParams is the most that the protocol's Bind message can carry.
const maxParams = math.MaxUint16

type paramRef struct {
	param    *plan.Param
	location int32
}

// param binds $n. One that has no type yet takes that of the first cast that
// is applied to it.
func (b *binder) param(ref *pg.ParamRef) plan.Expr {
	n := int(ref.Number)
	if e := b.variable([]string{"$" + strconv.Itoa(n)}, false); e != nil {
		return e
	}
	if n < 1 || n > maxParams || n > len(b.stmt.Params) && !b.openParams {
		fail(ref.Location, pgerrcode.UndefinedParameter, "there is no parameter $%d", n)
	}
	for len(b.stmt.Params) < n {
		b.stmt.Params = append(b.stmt.Params, nil)
	}
	p := &plan.Param{Index: n - 1, T: b.stmt.Params[n-1]}
	if p.T == nil || p.T == types.Unknown {
		p.T = types.Unknown
		b.paramRefs = append(b.paramRefs, paramRef{p, ref.Location})
	}
	return p
}

func (b *binder) inferParam(p *plan.Param, t *types.Type) {
	if had := b.stmt.Params[p.Index]; had != nil && had != types.Unknown && had.OID != t.OID {
		i := slices.IndexFunc(b.paramRefs, func(r paramRef) bool { return r.param == p })
		pgerr.Raise(pgerr.New(pgerrcode.AmbiguousParameter, "inconsistent types deduced for parameter $%d", p.Index+1).
			WithDetail("%s versus %s", had, t).At(b.paramRefs[i].location))
	}
	b.stmt.Params[p.Index], p.T = t, t
}

func (b *binder) checkParams() {
	const undetermined = "could not determine data type of parameter $%d"
	for _, ref := range b.paramRefs {
		if t := b.stmt.Params[ref.param.Index]; ref.param.T == types.Unknown && t != nil && t != types.Unknown {
			fail(ref.location, pgerrcode.AmbiguousParameter, undetermined, ref.param.Index+1)
		}
	}
	for i, t := range b.stmt.Params {
		if t == nil || t == types.Unknown {
			fail(-1, pgerrcode.IndeterminateDatatype, undetermined, i+1)
		}
	}
}

// namedParam returns the parameter of the function being bound that a name
// stands for, or nil. The name may start with the function's, and end in a field.
func (s *scope) namedParam(names []string, location int32) plan.Expr {
	if s.function == nil {
		return nil
	}
	if len(names) > 1 && names[0] == s.function.Name {
		if e := s.namedParam(names[1:], location); e != nil {
			return e
		}
	}
	index := slices.IndexFunc(s.function.Inputs(), func(p catalog.Param) bool { return p.Name == names[0] })
	if index < 0 || len(names) > 2 {
		return nil
	}
	param := &plan.Param{Index: index, T: s.stmt.Params[index]}
	if len(names) == 2 {
		return field(param, names[1], location)
	}
	return param
}
