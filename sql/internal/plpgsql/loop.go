package plpgsql

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// loopBody is the statements of a loop.
type loopBody struct {
	*scope
	steps []step
	// commits is set if they might end the transaction.
	commits bool
}

// turn runs the body once. If the loop does not go on, it ends with that jump.
func (f *frame) turn(body *loopBody) (goOn bool, to *jump) {
	pgerr.Check(f.context.Poll())
	switch to := f.runSteps(body.steps); to {
	case nil, &body.next:
		return true, nil
	case &body.exit:
		return false, nil
	default:
		return false, to
	}
}

// loop reads a loop of any kind.
func (p *parser) loop(label string) (what string, run action) {
	body := &loopBody{scope: p.openScope(label)}
	body.isLoop = true
	switch {
	case p.accept("while"):
		what, run = "WHILE", whileLoop(p.expression("loop"), body)
	case p.accept("foreach"):
		what, run = "FOREACH over array", p.arrayLoop(body)
	case p.accept("for"):
		what, run = p.forLoop(body)
	default:
		what, run = "LOOP", whileLoop(nil, body)
	}
	p.expect("loop")
	before := p.commits
	body.steps = p.statements()
	body.commits = p.commits > before
	p.expect("end", "loop")
	p.endLabel()
	return what, run
}

func whileLoop(condition *query, body *loopBody) action {
	return func(f *frame) (to *jump) {
		for goOn := true; goOn && (condition == nil || f.holds(condition)); {
			goOn, to = f.turn(body)
		}
		return to
	}
}

// forLoop reads the head of a FOR. Only what follows IN tells whether the names
// before it are variables already.
func (p *parser) forLoop(body *loopBody) (what string, run action) {
	start := p.position
	names := p.until("expression", "in")
	p.expect("in")
	isDynamic, reverse := p.peek().is("execute"), p.peek()
	if !isDynamic {
		p.accept("reverse")
		from := p.until("statement", "loop", "..")
		if p.accept("..") {
			if len(names) > 1 || names[0].identifier() == "" {
				failAt(names[0], pgerrcode.SyntaxError, "integer FOR loop must have only one target variable")
			}
			return "FOR with integer loop variable", p.integerLoop(names[0].identifier(), p.parseExpression("", from, ""), reverse.is("reverse"), body)
		}
		if reverse.is("reverse") {
			failAt(reverse, pgerrcode.SyntaxError, "cannot specify REVERSE in query FOR loop")
		}
	}
	p.position = start
	into := p.loopTargets("loop variable of loop over rows must be a record variable or list of scalar variables")
	p.expect("in")
	what = "FOR over SELECT rows"
	if isDynamic {
		what = "FOR over EXECUTE statement"
	}
	source := p.rowSource("loop")
	return what, func(f *frame) *jump { return f.loopOverRows(source(f), into, body) }
}

// loopTargets reads the variables that a loop sets, or fails with that message.
func (p *parser) loopTargets(message string) targets {
	if v, _ := p.namespace().find([]string{p.peek().identifier()}); v == nil && !p.ahead(1).is(".", ",") {
		failAt(p.peek(), pgerrcode.SyntaxError, "%s", message)
	}
	return p.targets()
}

func (p *parser) integerLoop(name string, lower *query, reverse bool, body *loopBody) action {
	upper := p.expression("loop", "by")
	by := p.optionalExpression("by", "loop")
	counter := p.newVariable(plain(types.Int4))
	p.declare(name, counter)
	return func(f *frame) (to *jump) {
		i, last, stride := f.bound(lower, "lower bound"), f.bound(upper, "upper bound"), int64(1)
		if by != nil {
			stride = f.bound(by, "BY value")
		}
		if stride <= 0 {
			fail(pgerrcode.InvalidParameterValue, "BY value of FOR loop must be greater than zero")
		}
		if reverse {
			stride = -stride
		}
		found := false
		for goOn := true; goOn && (reverse && i >= last || !reverse && i <= last); i += stride {
			found, f.values[counter.slot] = true, types.NewInt(i)
			goOn, to = f.turn(body)
		}
		f.setFound(found)
		return to
	}
}

func (f *frame) bound(q *query, what string) int64 {
	v := f.evaluateAs(q, types.Int4)
	if v.IsNull() {
		fail(pgerrcode.NullValueNotAllowedDataException, "%s of FOR loop cannot be null", what)
	}
	return v.Int()
}

// errLoopLeft stops a query whose loop has ended.
var errLoopLeft = errors.New("the loop has been left")

// loopOverRows runs the body for each row of a query. It does so as the rows come,
// unless the query must be over before the body starts: one that writes takes effect
// whole, and none can outlast its transaction.
func (f *frame) loopOverRows(run execution, into targets, body *loopBody) (to *jump) {
	found, rowType := false, types.RowType(run.program.Result.Columns)
	var bodyErr error
	each := func(row []types.Value) (err error) {
		defer func() { bodyErr = err }()
		defer pgerr.Catch(&err)
		running := f.running
		found, f.running = true, nil
		f.assignRow(into, row, rowType)
		goOn, jump := f.turn(body)
		to, f.running = jump, running
		if !goOn {
			return errLoopLeft
		}
		return nil
	}
	var err error
	writes := run.program.Effect == statement.ChangesRows
	if writes || body.commits && f.context.MayCommit {
		held := statement.HeldRows{Context: f.context}
		f.run(run, held.Add)
		if writes {
			f.writingLoops++
			defer func() { f.writingLoops-- }()
		}
		err = held.Replay(each)
	} else {
		// The body may change the variables that the query reads.
		f.share(run.arrays)
		_, err = f.context.RunApart(run.program, slices.Clone(run.args), each)
	}
	if !errors.Is(bodyErr, errLoopLeft) {
		pgerr.Check(cmp.Or(bodyErr, err))
	}
	if !found {
		f.assignRow(into, nil, rowType)
	}
	f.setFound(found)
	return to
}

// arrayLoop reads the head of a FOREACH.
func (p *parser) arrayLoop(body *loopBody) action {
	into := p.loopTargets("loop variable of FOREACH must be a known variable or list of variables")
	slice := 0
	if p.accept("slice") {
		var err error
		slice, err = strconv.Atoi(p.peek().word)
		if err != nil {
			p.unexpected("syntax error")
		}
		p.next()
	}
	p.expect("in", "array")
	source := p.expression("loop")
	return func(f *frame) (to *jump) {
		value, t := f.evaluate(source)
		array := checkLoopArray(value, t, slice, f.typeOf(into[0]).Type.Elem != nil && len(into) == 1)
		dims, size := array.Dims[len(array.Dims)-slice:], 1
		for _, d := range dims {
			size *= int(d.Len)
		}
		for goOn, i := true, 0; goOn && i < len(array.Values); i += size {
			if slice == 0 {
				f.assignAll(into, array.Values[i], t.Elem)
			} else {
				f.assignAll(into, types.NewShapedArray(t.Elem, dims, slices.Clone(array.Values[i:i+size])), t)
			}
			goOn, to = f.turn(body)
		}
		f.setFound(len(array.Values) > 0)
		return to
	}
}

func checkLoopArray(value types.Value, t *types.Type, slice int, intoArray bool) *types.Array {
	switch {
	case value.IsNull():
		fail(pgerrcode.NullValueNotAllowedDataException, "FOREACH expression must not be null")
	case t.Elem == nil:
		fail(pgerrcode.DatatypeMismatch, "FOREACH expression must yield an array, not type %s", t)
	case slice > len(value.Array().Dims):
		fail(pgerrcode.ArraySubscriptError, "slice dimension (%d) is out of the valid range 0..%d", slice, len(value.Array().Dims))
	case slice > 0 && !intoArray:
		fail(pgerrcode.DatatypeMismatch, "FOREACH ... SLICE loop variable must be of an array type")
	case slice == 0 && intoArray:
		fail(pgerrcode.DatatypeMismatch, "FOREACH loop variable must not be of an array type")
	}
	return value.Array()
}
