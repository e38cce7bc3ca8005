package plpgsql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var castingResult = &place{what: "while casting return value to function's return type"}

// returnStatement reads the rest of RETURN, RETURN NEXT or RETURN QUERY.
func (p *parser) returnStatement(keyword token) (what string, run action) {
	// The keyword hides a variable of either name, but not a field of one.
	if !p.peek().is("next", "query") || p.ahead(1).is(".") && p.ahead(2).identifier() != "" {
		return "RETURN", p.returnValue()
	}
	what = "RETURN " + strings.ToUpper(p.next().word)
	if !p.ReturnsSet {
		failAt(keyword, pgerrcode.DatatypeMismatch, "cannot use %s in a non-SETOF function", what)
	}
	if p.previous().is("next") {
		return what, p.returnNext()
	}
	source := p.rowSource(";")
	return what, func(f *frame) *jump {
		f.returnQuery(source(f))
		return nil
	}
}

func (p *parser) returnValue() action {
	switch t := p.peek(); {
	case p.needsReturn():
	case t.is(";"):
		return func(*frame) *jump { return returned }
	case p.ReturnsSet:
		pgerr.Raise(pgerr.New(pgerrcode.DatatypeMismatch, "RETURN cannot have a parameter in function returning set").
			WithHint("Use RETURN NEXT or RETURN QUERY.").At(int32(t.Offset)))
	case p.Procedure && p.ID != 0 && len(p.outputs) == 0:
		failAt(t, pgerrcode.SyntaxError, "RETURN cannot have a parameter in a procedure")
	case len(p.outputs) == 0:
		failAt(t, pgerrcode.DatatypeMismatch, "RETURN cannot have a parameter in function returning void")
	default:
		failAt(t, pgerrcode.DatatypeMismatch, "RETURN cannot have a parameter in function with OUT parameters")
	}
	source := p.expression(";")
	return func(f *frame) *jump {
		value, t := f.evaluate(source)
		f.checkComposite(value, t)
		f.at = castingResult
		f.setResult(value, t, "returned record type does not match expected record type")
		return returned
	}
}

func (f *frame) checkComposite(value types.Value, t *types.Type) {
	if f.result.Type.IsComposite() && !value.IsNull() && !t.IsComposite() {
		fail(pgerrcode.DatatypeMismatch, "cannot return non-composite value from function returning composite type")
	}
}

// setResult fits a value to the function's result. Unlike a variable, a result
// takes only a record whose fields have the very types of its own.
func (f *frame) setResult(value types.Value, from *types.Type, mismatch string) {
	want := f.result.Type
	if want.IsComposite() && !value.IsNull() {
		if have := value.Record().Type; want != types.AnyRecord && !sameFields(have, want) {
			checkColumns(have.Fields, want.Fields, mismatch)
			f.checkDomains(have.Fields, want.Fields, mismatch)
		}
	}
	f.values[f.result.slot] = f.convert(value, from, f.result.Field)
}

func checkColumns(have, want []types.Field, mismatch string) {
	for i, w := range want[:min(len(have), len(want))] {
		takesAnyModifier := w.Typmod == types.NoTypmod || w.Domain != 0 // A domain applies its own.
		if h := have[i]; h.Type.OID != w.Type.OID || h.Typmod != w.Typmod && !takesAnyModifier {
			pgerr.Raise(pgerr.New(pgerrcode.DatatypeMismatch, "%s", mismatch).
				WithDetail("Returned type %s does not match expected type %s in column %d.", h.Type.Format(h.Typmod), w.Type.Format(w.Typmod), i+1))
		}
	}
	if len(have) != len(want) {
		pgerr.Raise(pgerr.New(pgerrcode.DatatypeMismatch, "%s", mismatch).
			WithDetail("Number of returned columns (%d) does not match expected column count (%d).", len(have), len(want)))
	}
}

// resultRow returns the values of the output parameters, or else the one of the result.
func (f *frame) resultRow() []types.Value {
	if len(f.outputs) == 0 {
		if f.result.Type == types.Void {
			f.values[f.result.slot] = types.NewString("")
		}
		return f.values[f.result.slot : f.result.slot+1]
	}
	row := make([]types.Value, len(f.outputs))
	for i, v := range f.outputs {
		row[i], f.owned[v.slot] = f.values[v.slot], false
	}
	return row
}

// resultColumns returns the columns of the set that the function returns.
func (f *frame) resultColumns() (columns []types.Field) {
	switch {
	case len(f.outputs) > 1:
		for _, v := range f.outputs {
			columns = append(columns, v.Field)
		}
		return columns
	case f.result.Type == types.AnyRecord:
		fail(pgerrcode.FeatureNotSupported, "materialize mode required, but it is not allowed in this context")
	case f.result.Type.IsComposite():
		return f.result.Type.Fields
	}
	return []types.Field{f.result.Field}
}

func (p *parser) returnNext() action {
	var source *query
	if len(p.outputs) == 0 {
		source = p.expression(";")
	} else if !p.peek().is(";") {
		failAt(p.peek(), pgerrcode.DatatypeMismatch, "RETURN NEXT cannot have a parameter in function with OUT parameters")
	}
	return func(f *frame) *jump {
		if source != nil {
			value, t := f.evaluate(source)
			f.checkComposite(value, t)
			if t == types.AnyRecord && value.IsNull() && len(source.records) > 0 {
				pgerr.Raise(notAssigned(source.text))
			}
			if f.result.Type.IsComposite() {
				nulls := make([]types.Value, len(f.resultColumns()))
				if value.IsNull() {
					value, t = types.NewRecord(f.result.Type, nulls), f.result.Type
				}
			}
			f.setResult(value, t, "wrong record type supplied in RETURN NEXT")
		}
		pgerr.Check(f.rows.Add(f.resultRow()))
		return nil
	}
}

const queryMismatch = "structure of query does not match function result type"

// checkDomains refuses a domain in place of its base type, and the other way round.
func (f *frame) checkDomains(have, want []types.Field, mismatch string) {
	if f.isPolymorphic {
		return // The type of such an argument does not always show its domain.
	}
	name := func(column types.Field) string {
		name, _ := resolve.Names(&f.context.Env).Name(types.RegType.OID, cmp.Or(column.Domain, column.Type.OID))
		return name
	}
	for i := range want {
		if have[i].Domain != want[i].Domain {
			pgerr.Raise(pgerr.New(pgerrcode.DatatypeMismatch, "%s", mismatch).
				WithDetail("Returned type %s does not match expected type %s in column %d.", name(have[i]), name(want[i]), i+1))
		}
	}
}

func (f *frame) returnQuery(run execution) {
	columns := f.resultColumns()
	f.running = run.query
	checkColumns(run.program.Result.Columns, columns, queryMismatch)
	if len(run.program.Params) == 0 { // Those of USING do not show their domains.
		f.checkDomains(run.program.Result.Columns, columns, queryMismatch)
	}
	isOneRecord := len(f.outputs) <= 1 && f.result.Type.IsComposite()
	f.rowCount = 0
	f.run(run, func(row []types.Value) error {
		f.rowCount++
		row = slices.Clone(row)
		for i, column := range columns {
			if column.Domain != 0 {
				row[i] = f.convert(row[i], column.Type, column)
			}
		}
		if isOneRecord {
			row = []types.Value{types.NewRecord(f.result.Type, row)}
		}
		return f.rows.Add(row)
	})
	f.setFound(f.rowCount > 0)
}
