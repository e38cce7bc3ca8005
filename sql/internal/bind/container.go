package bind

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// array binds ARRAY[...]. target is the type to which it is cast, or nil, and m
// is that type's modifier.
func (s *scope) array(a *pg.A_ArrayExpr, target *types.Type, m types.Typmod) plan.Expr {
	form := &plan.Form{Kind: plan.MakeArray, T: target}
	nested := false
	for _, node := range a.Elements {
		var e plan.Expr
		if inner := node.GetAArrayExpr(); inner != nil {
			e = s.array(inner, target, m)
		} else {
			e = s.expr(node)
		}
		form.Args, nested = append(form.Args, e), nested || e.Type().Elem != nil
	}
	switch {
	case target != nil:
		if !nested {
			target = target.Elem
		}
		for i, e := range form.Args {
			if e.Type() == types.Unknown {
				e = s.settle(e, target, literalTypmod(target, m, 0))
			}
			form.Args[i] = s.explicitCast(e, target, types.NoTypmod, locate(a.Elements[i]))
		}
	case len(a.Elements) == 0:
		pgerr.Raise(pgerr.New(pgerrcode.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[].").At(a.Location))
	default:
		form.T = s.unify("ARRAY", form.Args, a.Elements)
		if !nested {
			form.T = arrayOf(form.T, a.Location)
		}
	}
	return form
}

func arrayOf(t *types.Type, location int32) *types.Type {
	array := t.ArrayOf()
	if array == nil {
		fail(location, pgerrcode.UndefinedObject, "could not find array type for data type %s", t)
	}
	return array
}

// rowItems binds the items of ROW(...), with stars expanded.
func (s *scope) rowItems(row *pg.RowExpr) (items []plan.Expr) {
	defer s.collateApart()()
	for _, node := range row.Args {
		for _, o := range s.expand(node) {
			s.weigh(1)
			items = append(items, o.expr)
		}
		if len(items) > maxOutputs {
			fail(row.Location, pgerrcode.TooManyColumns, "ROW expressions can have at most %d entries", maxOutputs)
		}
	}
	return items
}

// row binds ROW(...).
func (s *scope) row(written *pg.RowExpr) plan.Expr {
	row := makeRow(s.rowItems(written))
	for i, item := range row.Args {
		row.T.Fields[i].Domain = s.domainOf(item)
	}
	return row
}

func makeRow(items []plan.Expr) *plan.Form {
	fields := make([]types.Field, len(items))
	for i, e := range items {
		fields[i] = types.Field{Name: "f" + strconv.Itoa(i+1), Type: e.Type(), Typmod: plan.TypmodOf(e)}
	}
	return &plan.Form{Kind: plan.MakeRow, Args: items, T: types.RowType(fields)}
}

// indirection binds an expression with the first count of its field names and subscripts.
func (s *scope) indirection(node *pg.Node, count int) plan.Expr {
	in, location := node.GetAIndirection(), locate(node)
	e, steps := s.expr(in.Arg), in.Indirection[:count]
	atMost(len(steps), maxSubscripts, "subscripts and field names in a row")
	for len(steps) > 0 {
		if steps[0].GetAStar() != nil {
			fail(location, pgerrcode.FeatureNotSupported, `row expansion via "*" is not supported here`)
		}
		if steps[0].GetString_() != nil {
			e, steps = s.attribute(e, node, count-len(steps)), steps[1:]
			continue
		}
		var subscripts []*pg.A_Indices
		for ; len(steps) > 0 && steps[0].GetAIndices() != nil; steps = steps[1:] {
			subscripts = append(subscripts, steps[0].GetAIndices())
		}
		e = s.subscript(e, subscripts, location)
	}
	return e
}

func (s *scope) subscript(e plan.Expr, subscripts []*pg.A_Indices, location int32) plan.Expr {
	t := e.Type()
	switch {
	case t == types.JSONB:
		return &plan.Form{Kind: plan.Element, T: t, Args: append([]plan.Expr{e}, s.jsonPath(subscripts)...)}
	case t == types.Name:
		return s.subscript(nameAsArray(e), subscripts, location)
	case t.Elem == nil:
		fail(location, pgerrcode.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", t)
	case len(subscripts) > types.MaxDims:
		pgerr.Raise(types.TooManyDimsError(len(subscripts)))
	}
	form := &plan.Form{Kind: plan.Element, T: t.Elem, Args: []plan.Expr{e}}
	if slices.ContainsFunc(subscripts, (*pg.A_Indices).GetIsSlice) {
		form.Kind, form.T = plan.Slice, t.Elem.ArrayOf()
	}
	for _, sub := range subscripts {
		if sub.IsSlice {
			form.Args = append(form.Args, s.arrayIndex(sub.Lidx, math.MinInt32))
		} else if form.Kind == plan.Slice {
			form.Args = append(form.Args, s.arrayIndex(nil, 1))
		}
		form.Args = append(form.Args, s.arrayIndex(sub.Uidx, math.MaxInt32))
	}
	return form
}

// nameAsArray gives the 64 bytes of a name, padded with zeros, from subscript 0.
func nameAsArray(e plan.Expr) plan.Expr {
	split := conversion{convert: func(_ *fn.Env, v types.Value) (types.Value, error) {
		chars := slices.Repeat([]types.Value{types.NewChar(0)}, int(types.Name.Len))
		for i, c := range []byte(v.Str()) {
			chars[i] = types.NewChar(c)
		}
		return types.NewVector(types.Char, chars), nil
	}}
	return split.apply(e, types.Char.ArrayOf(), types.NoTypmod, fn.Implicit)
}

func (s *scope) arrayIndex(node *pg.Node, omitted int64) plan.Expr {
	if node == nil {
		return constant(types.Int4, types.NewInt(omitted))
	}
	e := s.cast(s.expr(node), types.Int4, types.NoTypmod, fn.Assignment)
	if e == nil {
		fail(locate(node), pgerrcode.DatatypeMismatch, "array subscript must have type integer")
	}
	return e
}

// jsonPath binds the subscripts of a jsonb, as text.
func (s *scope) jsonPath(subscripts []*pg.A_Indices) (path []plan.Expr) {
	for _, sub := range subscripts {
		if sub.IsSlice {
			fail(locate(cmp.Or(sub.Uidx, sub.Lidx)), pgerrcode.DatatypeMismatch, "jsonb subscript does not support slices")
		}
		e := s.expr(sub.Uidx)
		if !s.coercible(e.Type(), types.Text) && !s.coercible(e.Type(), types.Int4) {
			pgerr.Raise(pgerr.New(pgerrcode.DatatypeMismatch, "subscript type %s is not supported", e.Type()).
				WithHint("jsonb subscript must be coercible to either integer or text.").At(locate(sub.Uidx)))
		}
		path = append(path, s.cast(e, types.Text, types.NoTypmod, fn.Assignment))
	}
	return path
}
