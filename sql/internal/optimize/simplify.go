package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// simplify folds a tree's constants, and inlines functions and the CTEs that are read once.
func (o *optimizer) simplify(n plan.Node) plan.Node {
	o.poll()
	switch n := n.(type) {
	case *plan.CTEScan:
		return o.inlineCTE(n)
	case *plan.Scan:
		o.noteColumns(n)
		return n
	case *plan.Project:
		return o.simplifyProject(n)
	case *plan.Generate:
		if query := o.inlineRows(n); query != nil {
			return query
		}
	case *plan.Filter, *plan.Join:
		if o.stmt.Volatile || o.stmt.Locks {
			n = mapSubqueries(n, o.runOnce)
		}
		return plan.MapInputs(plan.MapExprs(n, o.foldCondition), o.simplify)
	case *plan.Aggregate:
		// A HAVING without keys or aggregates has one group whatever the input is.
		if len(n.Keys)+len(n.Calls) == 0 {
			bare := *n
			bare.Input = &plan.Values{Rows: [][]plan.Expr{nil}}
			return &bare
		}
	}
	return o.withoutFixedKeys(plan.MapInputs(plan.MapExprs(n, o.fold), o.simplify))
}

// withoutFixedKeys drops a Sort, and turns a Distinct into a Limit, if all its rows have
// the same keys. Its reader can then stop at the first row.
func (o *optimizer) withoutFixedKeys(n plan.Node) plan.Node {
	if o.stmt.Volatile {
		return n // The keys may be what makes a volatile subquery run for each outer row.
	}
	switch n := n.(type) {
	case *plan.Sort:
		if areFixed(sortExprs(n.Keys), n.Input) {
			return n.Input
		}
	case *plan.Distinct:
		if areFixed(n.Keys, n.Input) {
			return &plan.Limit{Input: n.Input, Count: constant(types.Int8, types.NewInt(1))}
		}
	}
	return n
}

// areFixed reports whether keys are the same for all rows of an input.
func areFixed(keys []plan.Expr, input plan.Node) bool {
	reads := plan.Reads(keys...)
	if p, ok := input.(*plan.Project); ok {
		for i, id := range p.Columns {
			if reads.Has(id) {
				reads = reads.Minus(plan.SetOf(id)).Union(plan.Reads(p.Exprs[i]))
			}
		}
	}
	return !reads.Meets(plan.NodeSets(input)) && !reads.Meets(plan.Sets(input))
}

// simplifyProject holds back the error of a column until prune finds that it is read.
func (o *optimizer) simplifyProject(n *plan.Project) plan.Node {
	p := &plan.Project{Columns: n.Columns, Exprs: slices.Clone(n.Exprs)}
	for i, e := range n.Exprs {
		if err := pgerr.Try(func() { p.Exprs[i] = o.fold(e) }); err != nil {
			o.poll()
			if o.foldErrors == nil {
				o.foldErrors = map[plan.ColumnID]error{}
			}
			o.foldErrors[n.Columns[i]] = err
		}
	}
	p.Input = o.simplify(n.Input)
	for i, id := range p.Columns {
		o.noteAlias(id, p.Exprs[i])
		o.noteTypmod(id, n.Exprs[i], p.Exprs[i])
	}
	return p
}

// noteTypmod records the modifier of a column's expression, if folding has given it one.
func (o *optimizer) noteTypmod(id plan.ColumnID, bound, folded plan.Expr) {
	m := plan.TypmodOf(folded)
	if c, ok := folded.(*plan.Column); ok {
		if gained, ok := o.stmt.FoldedTypmods[c.ID]; ok {
			m = gained
		}
	}
	if m == types.NoTypmod || plan.TypmodOf(bound) != types.NoTypmod {
		return
	}
	if o.stmt.FoldedTypmods == nil {
		o.stmt.FoldedTypmods = map[plan.ColumnID]types.Typmod{}
	}
	o.stmt.FoldedTypmods[id] = m
}

func (o *optimizer) inlineCTE(n *plan.CTEScan) plan.Node {
	if n.CTE.References > 1 || n.CTE.Materialized {
		return &plan.CTEScan{CTE: o.cte(n.CTE), Alias: n.Alias, Columns: n.Columns}
	}
	p := &plan.Project{Input: o.simplify(n.CTE.Plan), Columns: n.Columns}
	for i, id := range n.CTE.Columns {
		p.Exprs = append(p.Exprs, o.column(id))
		o.noteAlias(n.Columns[i], p.Exprs[i])
	}
	return p
}

func (o *optimizer) column(id plan.ColumnID) *plan.Column {
	return &plan.Column{ID: id, T: o.stmt.Columns[id].Type, Typmod: types.NoTypmod}
}

// fold evaluates the immutable parts of e. As in PostgreSQL, an error in one
// fails the statement even if no row would reach it, unless a constant condition
// rules that part out.
func (o *optimizer) fold(e plan.Expr) plan.Expr {
	switch e := e.(type) {
	case *plan.Const, *plan.Column:
		return e
	case *plan.Param:
		if o.Args != nil {
			o.stmt.FoldedParams = append(o.stmt.FoldedParams, e.Index)
			return constant(e.T, o.Args[e.Index])
		}
		return e
	case *plan.Subquery:
		sub := new(*plan.MapChildren(e, o.fold).(*plan.Subquery))
		if sub.Kind == plan.Exists && plan.NodeVolatility(sub.Plan) != catalog.Volatile {
			sub.Plan = forExistence(sub.Plan)
		}
		sub.Plan = o.simplify(sub.Plan)
		return sub
	case *plan.Form:
		return o.foldForm(e)
	}
	switch e := plan.MapChildren(e, o.fold).(type) {
	case *plan.Call:
		return o.foldCall(e)
	case *plan.Cast:
		return o.foldCast(e)
	case *plan.Domain:
		if !e.NotNull && len(e.Checks) == 0 {
			return e.Arg
		}
		return e
	default:
		return e
	}
}

// foldCondition is fold for an expression whose NULL is as good as false.
func (o *optimizer) foldCondition(e plan.Expr) plan.Expr {
	if f, ok := e.(*plan.Form); ok && (f.Kind == plan.And || f.Kind == plan.Or) {
		return foldLogic(f, o.foldCondition)
	}
	e = o.positive(o.fold(e))
	if isNull(e) {
		return constant(types.Bool, types.NewBool(false))
	}
	return e
}

// forExistence strips from a query the last steps, which cannot change whether it has a row.
func forExistence(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Sort, *plan.Distinct, *plan.Project:
		return forExistence(plan.Inputs(n)[0])
	case *plan.Aggregate:
		if len(n.Keys) > 0 && n.Sets == nil {
			return forExistence(n.Input)
		}
	case *plan.Limit:
		if count, ok := bare(n.Count).(*plan.Const); ok && n.Offset == nil && !count.Value.IsNull() && count.Value.Int() > 0 {
			return forExistence(n.Input)
		}
	}
	return n
}

func constant(t *types.Type, v types.Value) *plan.Const { return &plan.Const{Value: v, T: t} }

// constants returns the values of exprs, if all are constant.
func constants(exprs []plan.Expr) (values []types.Value, ok bool) {
	for _, e := range exprs {
		c, ok := e.(*plan.Const)
		if !ok {
			return nil, false
		}
		values = append(values, c.Value)
	}
	return values, true
}

func isNull(e plan.Expr) bool {
	c, ok := e.(*plan.Const)
	return ok && c.Value.IsNull()
}

func (o *optimizer) foldCall(c *plan.Call) plan.Expr {
	f := c.Func
	if f.Eval == nil || f.Procedure || c.Spread || c.Mode != plan.Function && c.Mode != plan.Operator {
		return c
	}
	if !f.CalledOnNull && slices.ContainsFunc(c.Args, isNull) {
		return constant(c.Type(), types.Null)
	}
	if f.User != nil {
		return o.inlineValue(c)
	}
	args, ok := constants(c.Args)
	if !ok || f.Volatility != catalog.Immutable {
		return c
	}
	v, err := o.env.WithScratch(fn.StringBytes(args...), func() (types.Value, error) {
		return f.Eval(fn.Call{Env: o.env, Site: c.Site}, args)
	})
	pgerr.Check(err)
	pgerr.Check(o.env.Computed(v))
	return constant(c.Type(), v)
}

func (o *optimizer) foldCast(c *plan.Cast) plan.Expr {
	arg, ok := c.Arg.(*plan.Const)
	switch {
	case ok && (arg.Value.IsNull() || c.Convert == nil):
		return &plan.Const{Value: arg.Value, T: c.T, FoldedCast: c}
	case isConversion(c):
		o.stmt.Conversions = append(o.stmt.Conversions, c)
		return c
	case !ok || c.Volatility != catalog.Immutable:
		return c
	}
	v, err := o.env.WithScratch(fn.StringBytes(arg.Value), func() (types.Value, error) { return c.Convert(o.env, arg.Value) })
	pgerr.Check(err)
	pgerr.Check(o.env.Computed(v))
	return &plan.Const{Value: v, T: c.T, FoldedCast: c}
}

// isConversion reports whether c would fold if its parameter were a constant.
func isConversion(c *plan.Cast) bool {
	inner, nested := c.Arg.(*plan.Cast)
	_, direct := c.Arg.(*plan.Param)
	return (c.Convert == nil || c.Volatility == catalog.Immutable) && (direct || nested && isConversion(inner))
}

func (o *optimizer) foldForm(f *plan.Form) plan.Expr {
	switch f.Kind {
	case plan.And, plan.Or:
		return foldLogic(f, o.fold)
	case plan.Case:
		return o.foldCase(f)
	case plan.SimpleCase:
		// A constant operand may rule branches out, so their errors wait until they run.
		args := []plan.Expr{o.fold(f.Args[0])}
		if operand, ok := args[0].(*plan.Const); ok {
			return o.foldCase(withOperand(f, operand))
		}
		for _, arg := range f.Args[1:] {
			args = append(args, o.fold(arg))
		}
		return plan.WithChildren(f, args)
	case plan.Coalesce:
		return o.foldCoalesce(f)
	case plan.RowCompare:
		// Its calls must stay calls.
		return plan.MapChildren(f, func(call plan.Expr) plan.Expr { return plan.MapChildren(call, o.fold) })
	}
	f = plan.MapChildren(f, o.fold).(*plan.Form)
	values, ok := constants(f.Args)
	switch {
	case !ok:
	case f.Kind == plan.Not && values[0].IsNull():
		return f.Args[0]
	case f.Kind == plan.Not:
		return constant(f.T, types.NewBool(!values[0].Bool()))
	case (f.Kind == plan.IsNull || f.Kind == plan.IsNotNull) && !f.Args[0].Type().IsComposite():
		return constant(f.T, types.NewBool(values[0].IsNull() == (f.Kind == plan.IsNull)))
	case f.Kind == plan.FieldOf && values[0].IsNull():
		return constant(f.T, types.Null)
	case f.Kind == plan.FieldOf && hasField(values[0].Record(), f):
		return constant(f.T, values[0].Record().Values[f.Index])
	case f.Kind == plan.MakeArray && (len(values) == 0 || f.Args[0].Type().Elem == nil):
		return constant(f.T, types.NewList(f.T.Elem, values))
	}
	return f
}

// hasField reports whether a record has the field that a FieldOf expects.
func hasField(r *types.Record, f *plan.Form) bool {
	return f.Index < len(r.Values) && r.Type.Fields[f.Index].Type == f.T
}

// withOperand turns a SimpleCase into a Case.
func withOperand(f *plan.Form, operand plan.Expr) *plan.Form {
	args := slices.Clone(f.Args[1:])
	for i := 0; i+1 < len(args); i += 2 {
		sides := slices.Clone(plan.Children(args[i]))
		sides[0] = plan.Replace(sides[0], func(e plan.Expr) plan.Expr {
			if _, ok := e.(*plan.Operand); ok {
				return operand
			}
			return nil
		})
		args[i] = plan.WithChildren(args[i], sides)
	}
	return &plan.Form{Kind: plan.Case, Args: args, T: f.T}
}

func foldLogic(f *plan.Form, fold func(plan.Expr) plan.Expr) plan.Expr {
	decisive := f.Kind == plan.Or
	var args []plan.Expr
	for _, arg := range f.Args {
		arg = fold(arg)
		if c, ok := arg.(*plan.Const); !ok || c.Value.IsNull() {
			args = append(args, arg)
		} else if c.Value.Bool() == decisive {
			return c
		}
	}
	switch {
	case len(args) == 0:
		return constant(f.T, types.NewBool(!decisive))
	case len(args) == 1:
		return args[0]
	case f.Kind == plan.Or:
		return factor(args)
	}
	return plan.Conjoin(args)
}

// maxFactored bounds the conditions that factor looks for in every branch.
const maxFactored = 32

// factor turns (a AND b) OR (a AND c) into a AND (b OR c), so that a can drive a
// join or an index.
func factor(branches []plan.Expr) plan.Expr {
	first := plan.Conjuncts(branches[0])
	common := slices.DeleteFunc(first[:min(len(first), maxFactored)], func(e plan.Expr) bool {
		return plan.Volatility(e) == catalog.Volatile ||
			slices.ContainsFunc(branches[1:], func(b plan.Expr) bool { return !plan.Among(plan.Conjuncts(b), e) })
	})
	or := &plan.Form{Kind: plan.Or, T: types.Bool}
	for _, b := range branches {
		rest := slices.DeleteFunc(plan.Conjuncts(b), func(e plan.Expr) bool { return plan.Among(common, e) })
		if len(rest) == 0 {
			return plan.Conjoin(common)
		}
		or.Args = append(or.Args, plan.Conjoin(rest))
	}
	return plan.Conjoin(append(common, or))
}

func (o *optimizer) foldCase(f *plan.Form) plan.Expr {
	var args []plan.Expr
	otherwise := f.Args[len(f.Args)-1]
	for i := 0; i+1 < len(f.Args); i += 2 {
		cond := o.fold(f.Args[i])
		if c, ok := cond.(*plan.Const); !ok {
			args = append(args, cond, o.fold(f.Args[i+1]))
		} else if c.Value.IsTrue() {
			otherwise = f.Args[i+1]
			break
		}
	}
	otherwise = o.fold(otherwise)
	if len(args) == 0 {
		return otherwise
	}
	return plan.WithChildren(f, append(args, otherwise))
}

func (o *optimizer) foldCoalesce(f *plan.Form) plan.Expr {
	var args []plan.Expr
	for _, arg := range f.Args {
		arg = o.fold(arg)
		if isNull(arg) {
			continue
		}
		args = append(args, arg)
		if _, ok := arg.(*plan.Const); ok {
			break
		}
	}
	switch len(args) {
	case 0:
		return constant(f.T, types.Null)
	case 1:
		return args[0]
	}
	return plan.WithChildren(f, args)
}
