package plpgsql

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// query is SQL that stands in a body. An expression is a SELECT without that word.
type query struct {
	// kind and text show it in errors. added counts the bytes that the parser got before text.
	kind, text string
	added      int
	stmt       *statement.Statement
	namespace  namespace

	// binding is from its last run, or nil.
	*binding
	// setAside has those from runs under other settings, by their planKey.
	setAside map[string]*binding
}

const (
	assignmentKind = "PL/pgSQL assignment"
	// maxSetAside bounds the bindings that a query keeps for other settings.
	maxSetAside = 16
)

// binding is a query's program, with what that assumes of the variables.
type binding struct {
	program *statement.Program
	// named has the variable or field behind each expression that stands for one.
	named map[plan.Expr]*target
	// records are the variables of type record, with the fields that they had.
	records []boundRecord
	// fieldTypes has the types of the fields that it reads of those.
	fieldTypes map[string]*types.Type
	// arrays are the slots of the arrays that it reads. With keepsArrays, its result
	// could refer to them.
	arrays      []int
	keepsArrays bool
	rowType     *types.Type
	// direct is set for an expression that needs no other check than that the catalog
	// and the settings are still these.
	direct  *exec.Scalar
	catalog *catalog.Catalog
	planKey string
}

type boundRecord struct {
	slot int
	t    *types.Type
}

// expression reads an expression up to one of the words.
func (p *parser) expression(words ...string) *query {
	return p.parseExpression("", p.until("expression", words...), "")
}

// optionalExpression reads the keyword and an expression, if the keyword comes next.
func (p *parser) optionalExpression(keyword string, words ...string) *query {
	if !p.accept(keyword) {
		return nil
	}
	return p.expression(words...)
}

// expressions reads a list of expressions up to one of the words.
func (p *parser) expressions(words ...string) []*query {
	list := []*query{p.expression(append(words, ",")...)}
	for p.accept(",") {
		list = append(list, p.expression(append(words, ",")...))
	}
	return list
}

func (p *parser) parseExpression(before string, tokens []token, after string) *query {
	const keyword = "SELECT "
	q := p.parseQuery(keyword+before+p.textOf(tokens)+after, tokens[0].Offset-len(keyword+before))
	if q.stmt.Node.GetSelectStmt().GetLarg() != nil {
		failAt(tokens[0], pgerrcode.SyntaxError, "syntax error: a set operation in an expression needs parentheses")
	}
	q.kind, q.text, q.added = "SQL expression", q.text[len(keyword):], len(keyword)
	return q
}

// parseQuery checks the syntax of a statement whose text would start at that offset in the body.
func (p *parser) parseQuery(text string, offset int) *query {
	stmts, err := parse.Script(text)
	if err != nil {
		e := pgerr.From(err)
		pgerr.Raise(e.At(int32(max(offset+e.Offset-1, 0))))
	}
	if len(stmts) != 1 {
		pgerr.Raise(pgerr.New(pgerrcode.SyntaxError, "syntax error: one statement is expected here").At(int32(offset)))
	}
	return &query{kind: "SQL statement", text: text, stmt: statement.New(stmts[0]), namespace: p.namespace()}
}

// isLiteral reports whether an expression is a string without a type.
func (q *query) isLiteral() bool {
	list := q.stmt.Node.GetSelectStmt().GetTargetList()
	return len(list) == 1 && list[0].GetResTarget().GetVal().GetAConst().GetSval() != nil
}

// prepare returns a binding of the query that holds for the variables as they are.
func (f *frame) prepare(q *query) *binding {
	if planKey := f.context.Settings.Current().PlanKey; q.binding != nil && q.planKey != planKey {
		q.switchBinding(planKey)
	}
	b := q.binding
	if b == nil || !b.program.IsValidFor(f.context) {
		b = f.bind(q, nil)
	} else if len(b.records) > 0 && !f.hasRecordsOf(b) {
		b = f.bind(q, b.fieldTypes)
	}
	return b
}

// switchBinding takes up the binding that was made under other settings, if there is one.
// By way of SET clauses, one statement may go back and forth between them for each row.
func (q *query) switchBinding(planKey string) {
	if q.setAside == nil || len(q.setAside) >= maxSetAside {
		q.setAside = map[string]*binding{}
	}
	q.setAside[q.planKey] = q.binding
	q.binding = cmp.Or(q.setAside[planKey], q.binding)
}

// share notes that something else now refers to the arrays in those slots.
func (f *frame) share(slots []int) {
	for _, slot := range slots {
		f.owned[slot] = false
	}
}

// shareWith is share for the arrays that a value may refer to.
func (f *frame) shareWith(value types.Value, t *types.Type, slots []int) {
	if t.Elem == nil || mayHoldArray(plain(t.Elem)) {
		f.share(slots)
		return
	}
	for _, slot := range slots {
		f.owned[slot] = f.owned[slot] && !types.ShareElements(value, f.values[slot])
	}
}

func (f *frame) hasRecordsOf(b *binding) bool {
	for i, r := range b.records {
		t := recordType(f.values[r.slot])
		if !sameFields(t, r.t) {
			return false
		}
		b.records[i].t = t // The next test then only compares addresses.
	}
	return true
}

// recordType returns the type of the value of a variable of type record.
func recordType(v types.Value) *types.Type {
	if v.IsNull() {
		return types.AnyRecord
	}
	return v.Record().Type
}

func sameFields(a, b *types.Type) bool {
	return a == b || a.OID == b.OID && (a.Fields == nil) == (b.Fields == nil) && slices.EqualFunc(a.Fields, b.Fields, func(x, y types.Field) bool {
		return x.Name == y.Name && x.Typmod == y.Typmod && x.Domain == y.Domain && sameFields(x.Type, y.Type)
	})
}

// bind compiles a query. As in PostgreSQL, the fields that it reads must keep the
// types that they had when it was first compiled.
func (f *frame) bind(q *query, fieldTypes map[string]*types.Type) *binding {
	if q.binding != nil {
		restore := f.context.ReadLiteralsAs(q.binding.program)
		defer restore()
	}
	if fieldTypes == nil {
		fieldTypes = map[string]*types.Type{}
	}
	b := &binding{named: map[plan.Expr]*target{}, fieldTypes: fieldTypes, planKey: f.context.Settings.Current().PlanKey}
	b.program = f.compile(q, statement.Parameters{Fixed: true, Variables: binder{f, q.namespace, b}})
	b.rowType = types.RowType(b.program.Result.Columns)
	b.keepsArrays = slices.ContainsFunc(b.program.Result.Columns, mayHoldArray)
	if len(b.records) == 0 && len(b.program.Schemas) == 0 && !b.keepsArrays {
		b.direct, b.catalog = b.program.Scalar, f.context.Env.Catalog
	}
	q.binding = b
	return b
}

func mayHoldArray(f types.Field) bool {
	return f.Type.Elem != nil || f.Type == types.AnyRecord || slices.ContainsFunc(f.Type.Fields, mayHoldArray)
}

func (f *frame) compile(q *query, params statement.Parameters) *statement.Program {
	program, err := f.context.Compiler.Compile(f.context, q.stmt, params)
	if err != nil {
		f.failIn(q, err)
	}
	return program
}

// failIn raises an error of compiling a query. It shows the query by a position in
// it if there is one, and else by a CONTEXT line.
func (f *frame) failIn(q *query, err error) {
	e := *pgerr.From(err)
	if e.Offset > 0 {
		e.InternalQuery, e.InternalOffset, e.Offset = q.text, max(e.Offset-q.added, 1), 0
	} else {
		f.running = q
	}
	pgerr.Raise(&e)
}

// binder gives the SQL binder the variables of one query.
type binder struct {
	frame     *frame
	namespace namespace
	*binding
}

// Conflict implements bind.Variables.
func (b binder) Conflict() bind.Conflict { return b.frame.conflict }

// Find implements bind.Variables.
func (b binder) Find(names []string, isColumn bool) (plan.Expr, error) {
	v, rest := b.namespace.find(names)
	if v == nil || len(rest) > 1 {
		return nil, nil
	}
	described, named := v.Field, &target{variable: v}
	if v.Type == types.AnyRecord {
		described.Type = recordType(b.frame.values[v.slot])
		b.records = append(b.records, boundRecord{v.slot, described.Type})
	}
	if v.Type.Elem != nil {
		b.arrays = append(b.arrays, v.slot)
	}
	if len(rest) == 0 && v.Type == types.AnyRecord && described.Type.OID == types.AnyRecord.OID {
		// As in PostgreSQL, the fields of an anonymous record are known only to r.field.
		described.Type = types.AnyRecord
	}
	var e plan.Expr = &plan.Param{Index: v.slot, T: described.Type}
	if len(rest) == 1 {
		i, err := fieldIndex(v.Name, described.Type, rest[0])
		if err != nil && isColumn && described.Type != types.AnyRecord {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		described, named.path = described.Type.Fields[i], []selector{{field: rest[0]}}
		if had := b.fieldTypes[dotted(names)]; had != nil && had.OID != described.Type.OID {
			return nil, pgerr.New(pgerrcode.DatatypeMismatch, "type of parameter %d (%s) does not match that when preparing the plan (%s)",
				v.slot, described.Type, had)
		}
		b.fieldTypes[dotted(names)] = described.Type
		e = &plan.Form{Kind: plan.FieldOf, Args: []plan.Expr{e}, Index: i, T: described.Type}
	}
	// These two change no value. They show the binder the modifier and the domain.
	if described.Typmod != types.NoTypmod {
		e = &plan.Cast{Arg: e, T: described.Type, Typmod: described.Typmod}
	}
	if d := catalog.Get[*catalog.Domain](b.frame.context.Env.Catalog, described.Domain); d != nil {
		e = &plan.Domain{Arg: e, Domain: d}
	}
	b.named[e] = named
	return e, nil
}

// fieldIndex finds a field of the record with that name.
func fieldIndex(name string, t *types.Type, field string) (int, error) {
	if t == types.AnyRecord {
		return 0, notAssigned(name)
	}
	if i := slices.IndexFunc(t.Fields, func(f types.Field) bool { return f.Name == field }); i >= 0 {
		return i, nil
	}
	return 0, pgerr.New(pgerrcode.UndefinedColumn, `record "%s" has no field "%s"`, name, field)
}

func notAssigned(name string) error {
	return pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, `record "%s" is not assigned yet`, name).
		WithDetail("The tuple structure of a not-yet-assigned record is indeterminate.")
}

// evaluate returns the value of an expression, and its type.
func (f *frame) evaluate(q *query) (types.Value, *types.Type) {
	c := f.context
	if b := q.binding; b != nil && b.direct != nil && b.catalog == c.Env.Catalog && b.planKey == c.Settings.Current().PlanKey {
		return c.Evaluator.Eval(b.direct, &c.Env, f.values), b.rowType.Fields[0].Type
	}
	b := f.prepare(q)
	value, t := f.evaluateQuery(q, b)
	if b.keepsArrays {
		f.shareWith(value, t, b.arrays)
	}
	return value, t
}

func (f *frame) evaluateQuery(q *query, b *binding) (types.Value, *types.Type) {
	columns := b.program.Result.Columns
	if b.program.Scalar != nil {
		return f.context.Evaluate(b.program, f.values), columns[0].Type
	}
	if len(columns) != 1 && q.kind == assignmentKind {
		f.failIn(q, pgerr.New(pgerrcode.SyntaxError, "assignment source returned %d columns", len(columns)))
	}
	value, rows := types.Null, 0
	f.run(execution{q, b, f.values}, func(row []types.Value) error {
		rows++
		if rows > 1 || len(row) != 1 {
			return errEnoughRows
		}
		value = row[0]
		return nil
	})
	switch {
	case len(columns) != 1:
		pgerr.Raise(&pgerr.Error{Code: pgerrcode.SyntaxError, Message: fmt.Sprintf("query returned %d columns", len(columns)), Where: "query: " + q.text})
	case rows > 1:
		pgerr.Raise(&pgerr.Error{Code: pgerrcode.CardinalityViolation, Message: "query returned more than one row", Where: "query: " + q.text})
	}
	return value, columns[0].Type
}

func (f *frame) evaluateAs(q *query, want *types.Type) types.Value {
	value, t := f.evaluate(q)
	if t == want {
		return value
	}
	return f.convert(value, t, plain(want))
}

// evaluateText returns an expression's value as a client would see it.
func (f *frame) evaluateText(q *query) (text string, isNull bool) {
	value, t := f.evaluate(q)
	if value.IsNull() {
		return "", true
	}
	return t.Text(value, f.context.Env.Format), false
}

func (f *frame) holds(condition *query) bool { return f.evaluateAs(condition, types.Bool).IsTrue() }
