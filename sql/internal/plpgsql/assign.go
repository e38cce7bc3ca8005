package plpgsql

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn/arrayfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/jsonfn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// target is a variable, or a part of one, that can be assigned to.
type target struct {
	variable *variable
	path     []selector
}

// selector picks a field or, if it names none, an element or a slice.
type selector struct {
	field string
	// lower and upper have an entry for each subscript, which is nil where a bound
	// is omitted. An element has no lower bounds.
	lower, upper []*query
}

// targets are what INTO or a loop gives a row to: one record, or a list of scalars.
type targets []*target

func (t *target) isRecord() bool { return len(t.path) == 0 && t.variable.Type.IsComposite() }

func (t *target) checkWritable() error {
	if t.variable.isConstant {
		return pgerr.New(pgerrcode.ErrorInAssignment, `variable "%s" is declared CONSTANT`, t.variable.Name)
	}
	return nil
}

// isAssignment reports whether the next statement starts with a variable that it assigns to.
func (p *parser) isAssignment() bool {
	if p.peek().identifier() == "" || !p.ahead(1).is(":=", "=", "[", ".") {
		return false
	}
	defer func(start int) { p.position = start }(p.position)
	v, _ := p.namespace().find(p.dottedName())
	return v != nil
}

// target reads the name of a variable, or of a record's field.
func (p *parser) target() *target {
	first := p.peek()
	names := p.dottedName()
	v, fields := p.namespace().find(names)
	if v == nil {
		failAt(first, pgerrcode.SyntaxError, `"%s" is not a known variable`, dotted(names))
	}
	t := &target{variable: v}
	for _, field := range fields {
		t.path = append(t.path, selector{field: field})
	}
	pgerr.Check(pgerr.Locate(t.checkWritable(), int32(first.Offset)))
	return t
}

func (p *parser) targets() targets {
	list := targets{p.target()}
	if list[0].isRecord() && p.peek().is(",") {
		failAt(p.peek(), pgerrcode.SyntaxError, "record variable cannot be part of multiple-item INTO list")
	}
	for p.accept(",") {
		list = append(list, p.target())
	}
	return list
}

func (p *parser) assignment() action {
	start := p.position
	t := p.target()
	for p.peek().is(".", "[") {
		if p.accept(".") {
			t.path = append(t.path, selector{field: p.name()})
		} else {
			t.path = append(t.path, p.subscripts())
		}
		if len(t.path) > maxNesting {
			p.unexpected("too many fields and subscripts")
		}
	}
	if !p.accept(":=", "=") {
		p.unexpected("syntax error")
	}
	source := p.expression(";")
	whole := p.textOf(p.tokens[start:p.position])
	source.kind, source.text, source.added = assignmentKind, whole, source.added-(len(whole)-len(source.text))
	v := t.variable
	takesAnyValue := len(t.path) == 0 && v.Typmod == types.NoTypmod && v.Domain == 0 && !v.notNull
	if source.isLiteral() && v.Type != types.Text {
		return literalAssignment(t, source)
	}
	if len(t.path) == 0 && v.Type.Elem != nil && !holdsRows(v.Type) {
		return arrayAssignment(t, source)
	}
	return func(f *frame) *jump {
		value, from := f.evaluate(source)
		if takesAnyValue && from == v.Type {
			f.values[v.slot], f.owned[v.slot] = value, false
		} else {
			f.assign(t, value, from)
		}
		return nil
	}
}

// literalAssignment reads a string as the target's type. Elsewhere in PL/pgSQL, it is
// text that is then converted: '5' is five hours only here. As in PostgreSQL, it reads
// the string once, so at := 'now' gives every later call the time of the first.
func literalAssignment(t *target, source *query) action {
	var readAs *types.Type
	var read types.Value
	return func(f *frame) *jump {
		text, _ := f.evaluate(source)
		f.assignWith(t, func(to types.Field) types.Value {
			if text.IsNull() { // Its WHERE has left no row.
				return f.convert(text, types.Unknown, to)
			}
			if readAs != to.Type {
				read, readAs = f.convert(text, types.Unknown, types.Field{Type: to.Type, Typmod: to.Typmod}), to.Type
			}
			return f.convert(read, readAs, to)
		})
		return nil
	}
}

// arrayAssignment lets a variable go on owning its array through a := a || item.
func arrayAssignment(t *target, source *query) action {
	slot := t.variable.slot
	return func(f *frame) *jump {
		old, wasOwned := f.values[slot], f.owned[slot]
		value, from := f.evaluate(source)
		f.assign(t, value, from)
		f.owned[slot] = wasOwned && types.ShareElements(f.values[slot], old)
		return nil
	}
}

// subscripts reads a run of subscripts. If one has a colon, all are bounds of a slice.
func (p *parser) subscripts() (s selector) {
	bound := func() *query {
		if p.peek().is(":", "]") {
			return nil
		}
		return p.expression("]", ":")
	}
	isSlice := false
	for p.accept("[") {
		lower := bound()
		upper := lower
		switch {
		case p.accept(":"):
			isSlice, upper = true, bound()
		case upper == nil:
			p.unexpected("syntax error")
		default:
			lower = p.parseQuery("SELECT 1", 0)
		}
		p.expect("]")
		s.lower, s.upper = append(s.lower, lower), append(s.upper, upper)
	}
	if !isSlice {
		s.lower = nil
	}
	return s
}

// set gives a variable a value of its own type.
func (f *frame) set(v *variable, value types.Value) {
	if v.notNull && value.IsNull() {
		fail(pgerrcode.NullValueNotAllowedDataException, `null value cannot be assigned to variable "%s" declared NOT NULL`, v.Name)
	}
	f.values[v.slot], f.owned[v.slot] = value, false
}

func (f *frame) assign(t *target, value types.Value, from *types.Type) {
	f.assignWith(t, func(to types.Field) types.Value { return f.convert(value, from, to) })
}

// assignWith gives a target the value that valueAs makes for its declared type.
func (f *frame) assignWith(t *target, valueAs func(types.Field) types.Value) {
	v := t.variable
	if len(t.path) == 0 {
		f.set(v, valueAs(v.Field))
		return
	}
	// Only an array has anything to gain from being changed in place. After one
	// change, the variable has a copy of its own.
	var owned *bool
	if v.Type.Elem != nil {
		owned = &f.owned[v.slot]
	}
	f.values[v.slot] = f.replace(part{f.values[v.slot], v.Field, owned}, t.path, valueAs)
	pgerr.Check(f.context.Env.Computed(f.values[v.slot]))
}

// part is a variable's value or a part of it, with its declared type.
type part struct {
	value types.Value
	types.Field
	// owned is the variable's mark in frame.owned, if the part may be changed in place.
	owned *bool
}

// replace returns whole with a new value at the end of a path.
func (f *frame) replace(whole part, path []selector, valueAs func(types.Field) types.Value) types.Value {
	if len(path) == 0 {
		return valueAs(whole.Field)
	}
	inner := func(p part) types.Value { return f.replace(p, path[1:], valueAs) }
	switch s := path[0]; {
	case s.field != "":
		return replaceField(whole, s.field, inner)
	case whole.Type == types.JSONB:
		return f.checked(f.replaceInJSON(whole.value, s, inner(part{Field: plain(types.JSONB)})), whole.Field)
	case whole.Type.Elem == nil:
		fail(pgerrcode.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", whole.Type)
	}
	return f.replaceInArray(whole, path[0], inner)
}

func replaceField(whole part, name string, inner func(part) types.Value) types.Value {
	t := whole.Type
	if !t.IsComposite() {
		fail(pgerrcode.DatatypeMismatch, `cannot assign to field "%s" of column "%s" because its type %s is not a composite type`, name, whole.Name, t)
	}
	values := make([]types.Value, len(t.Fields))
	if !whole.value.IsNull() {
		t, values = whole.value.Record().Type, slices.Clone(whole.value.Record().Values)
	}
	i := pgerr.Must(fieldIndex(whole.Name, t, name))
	values[i] = inner(part{value: values[i], Field: t.Fields[i]})
	return types.NewRecord(t, values)
}

func (f *frame) replaceInJSON(document types.Value, s selector, value types.Value) types.Value {
	if s.lower != nil {
		fail(pgerrcode.DatatypeMismatch, "jsonb subscript does not support slices")
	}
	path := make([]types.Value, len(s.upper))
	for i, q := range s.upper {
		key, t := f.evaluate(q)
		if i == 0 && document.IsNull() && t.Category == types.CategoryNumeric {
			document = pgerr.Must(types.JSONB.ParseText("[]", nil)) // A number as the first subscript makes an array of a NULL.
		}
		path[i] = f.convert(key, t, plain(types.Text))
	}
	return pgerr.Must(jsonfn.SetElement(document, path, value))
}

func (f *frame) replaceInArray(whole part, s selector, inner func(part) types.Value) types.Value {
	// A domain may be the array's own, or that of its elements.
	element, arrayDomain := whole.Field, catalog.OID(0)
	if d := catalog.Get[*catalog.Domain](f.context.Env.Catalog, whole.Domain); d != nil && d.Type.Base == whole.Type.OID {
		element.Domain, arrayDomain = 0, d.ID
	}
	var few [types.MaxDims]types.Value
	upper := f.bounds(few[:0], s.upper)
	var array types.Value
	if s.lower != nil {
		array = pgerr.Must(arrayfn.SetSlice(whole.value, whole.Type.Elem, f.bounds(nil, s.lower), upper, inner(part{Field: element}), whole.owned))
	} else {
		element.Type = whole.Type.Elem
		item := inner(part{value: arrayfn.Element(whole.value, upper), Field: element})
		array = pgerr.Must(arrayfn.SetElement(whole.value, element.Type, upper, item, whole.owned))
	}
	return f.checked(array, types.Field{Type: whole.Type, Domain: arrayDomain})
}

// bounds appends the values of subscripts, with NULL for each that is omitted.
func (f *frame) bounds(values []types.Value, subscripts []*query) []types.Value {
	for _, q := range subscripts {
		value := types.Null
		if q != nil {
			value = f.evaluateAs(q, types.Int4)
		}
		if q != nil && value.IsNull() {
			fail(pgerrcode.NullValueNotAllowedDataException, "array subscript in assignment must not be null")
		}
		values = append(values, value)
	}
	return values
}

// checked holds a changed value to its domain, if it has one.
func (f *frame) checked(value types.Value, as types.Field) types.Value {
	as.Typmod = types.NoTypmod
	return f.convert(value, as.Type, as)
}

// typeOf returns the declared type of a variable, or of a field as it is now.
func (f *frame) typeOf(t *target) types.Field {
	declared := t.variable.Field
	if len(t.path) == 0 {
		return declared
	}
	if declared.Type == types.AnyRecord {
		declared.Type = recordType(f.values[t.variable.slot])
	}
	return declared.Type.Fields[pgerr.Must(fieldIndex(declared.Name, declared.Type, t.path[0].field))]
}

// assignRow gives a row to its targets by position. What the row lacks is NULL, and
// what is left over is dropped.
func (f *frame) assignRow(to targets, row []types.Value, rowType *types.Type) {
	if v := to[0].variable; to[0].isRecord() && row == nil && v.Type != types.AnyRecord {
		// The NULLs that stand for no row are not held to the domains of the fields.
		f.set(v, types.NewRecord(v.Type, make([]types.Value, len(v.Type.Fields))))
		return
	}
	if to[0].isRecord() {
		values := make([]types.Value, len(rowType.Fields))
		copy(values, row)
		f.assign(to[0], types.NewRecord(rowType, values), rowType)
		return
	}
	for i, t := range to {
		if i < len(row) {
			f.assign(t, row[i], rowType.Fields[i].Type)
		} else {
			f.assign(t, types.Null, types.Unknown)
		}
	}
}

// assignAll gives one value to a loop's target, or its fields to several.
func (f *frame) assignAll(to targets, value types.Value, from *types.Type) {
	switch {
	case len(to) == 1:
		f.assign(to[0], value, from)
	case value.IsNull():
		f.assignRow(to, nil, from)
	case !from.IsComposite():
		fail(pgerrcode.DatatypeMismatch, "cannot assign non-composite value to a row variable")
	default:
		f.assignRow(to, value.Record().Values, value.Record().Type)
	}
}
