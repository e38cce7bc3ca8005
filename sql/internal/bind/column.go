package bind

import (
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// columnRef binds a name: a column, a whole row, or a function's parameter.
func (s *scope) columnRef(node *pg.Node) output {
	ref := node.GetColumnRef()
	names := parse.Strings(ref.Fields)
	last := names[len(names)-1]
	if e := s.variableRef(ref, names); e != nil {
		return output{expr: e}
	}
	if isStar(ref.Fields) {
		if len(names) == 1 {
			fail(ref.Location, pgerrcode.SyntaxError, "SELECT * with no tables specified is not valid")
		}
		if param := s.starredParam(ref); param != nil {
			return output{expr: param}
		}
		return output{expr: s.wholeRow(s.qualifier(ref), ref.Location)}
	}
	if s.clause.name == string(Default) {
		fail(ref.Location, pgerrcode.FeatureNotSupported, "cannot use column reference in DEFAULT expression")
	}
	s.checkStoredColumn(last, ref.Location)
	if c, r := s.lookUpColumn(names, ref.Location); c != nil {
		r.checkReach(ref.Location)
		return s.read(c, ref.Location)
	}
	if len(names) == 1 {
		if r := s.findRelation(resolve.Name{Name: last}, ref.Location); r != nil {
			r.checkReach(ref.Location)
			return output{expr: s.wholeRow(r, ref.Location)}
		}
		if s.operand != nil && last == "value" {
			return output{expr: s.operand}
		}
	}
	if e := s.namedParam(names, ref.Location); e != nil {
		return output{expr: e}
	}
	if len(names) > 1 {
		r := s.qualifier(ref)
		if e := s.callByAttribute(s.wholeRow(r, ref.Location), last, ref.Location); e != nil {
			return output{expr: e}
		}
		s.noColumn(r.name+"."+last, last, ref.Location)
	}
	s.noColumn(`"`+last+`"`, last, ref.Location)
	return output{}
}

func isStar(fields []*pg.Node) bool { return fields[len(fields)-1].GetAStar() != nil }

func (s *scope) lookUpColumn(names []string, location int32) (*column, *relation) {
	last := names[len(names)-1]
	if len(names) > 1 {
		if r := s.findRelation(s.dotted(names[:len(names)-1], location), location); r != nil {
			return r.find(last, location), r
		}
		return nil, nil
	}
	for level := s; level != nil; level = level.parent {
		if c, r := level.findColumn(last, location); c != nil {
			return c, r
		}
	}
	return nil, nil
}

func (b *binder) dotted(parts []string, location int32) resolve.Name {
	name, err := resolve.Dotted(b.env, parts)
	return pgerr.Must(name, pgerr.Locate(err, location))
}

// qualifier returns the relation that all but the last part of ref names.
func (s *scope) qualifier(ref *pg.ColumnRef) *relation {
	name := s.dotted(parse.Strings(ref.Fields[:len(ref.Fields)-1]), ref.Location)
	r := s.findRelation(name, ref.Location)
	if r == nil {
		s.noRelation(name.Name, ref.Location)
	}
	r.checkReach(ref.Location)
	return r
}

// noColumn fails for a missing column, and points at one that may have been meant.
func (s *scope) noColumn(written, name string, location int32) {
	err := pgerr.New(pgerrcode.UndefinedColumn, "column %s does not exist", written).At(location)
	var near []string
	best := min(len(name)/2, 3)
	for level := s; level != nil; level = level.parent {
		for _, r := range level.all {
			for _, c := range r.columns {
				distance := editDistance(name, c.name)
				if distance == 0 && written[0] == '"' {
					err = err.WithDetail(`There is a column named "%s" in table "%s", but it cannot be referenced from this part of the query.`, name, r.name)
					pgerr.Raise(level.suggestLateral(err, r, "column"))
				}
				if distance < best {
					best, near = distance, nil
				}
				if distance == best {
					near = append(near, `the column "`+r.name+"."+c.name+`"`)
				}
			}
		}
	}
	if len(near) == 1 || len(near) == 2 {
		err = err.WithHint("Perhaps you meant to reference %s.", strings.Join(near, " or "))
	}
	pgerr.Raise(err)
}

// editDistance counts the bytes to insert, delete or change to turn a into b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// read returns a column's value, and records that it is read.
func (s *scope) read(c *column, location int32) output {
	if c.from != nil && c.from.access != nil {
		s.useColumn(c.from.access, c.position, catalog.Select)
	}
	e := c.expr
	if ref, ok := e.(*plan.Column); ok {
		e = &plan.Column{ID: ref.ID, T: ref.T, Typmod: ref.Typmod, Location: location}
	}
	return output{name: c.name, expr: s.pin.read(s, c.pinned, e), origin: c.origin}
}

func (s *scope) wholeRow(r *relation, location int32) plan.Expr {
	row := &plan.Form{Kind: plan.MakeRow}
	fields := make([]types.Field, len(r.columns))
	for i := range r.columns {
		e := s.read(&r.columns[i], location).expr
		row.Args = append(row.Args, e)
		fields[i] = s.fieldOf(r.columns[i].name, e)
	}
	if r.scalar {
		return row.Args[0]
	}
	row.T = types.RowType(fields)
	if r.object != nil {
		row.T = resolve.RowType(r.object)
	} else if r.rowType != nil {
		row.T = r.rowType
	}
	return s.pin.wholeRow(s, r, r.ifPresent(row))
}

// expand binds an item of a list in which a star stands for several values.
func (s *scope) expand(node *pg.Node) []output {
	outputs := s.valuesOf(node)
	s.pin.item(node, outputs)
	return outputs
}

func (s *scope) valuesOf(node *pg.Node) []output {
	if ref := node.GetColumnRef(); ref != nil {
		if isStar(ref.Fields) {
			return s.star(ref)
		}
		o := s.columnRef(node)
		o.name = s.outputName(node)
		return []output{o}
	}
	if in := node.GetAIndirection(); in != nil && isStar(in.Indirection) {
		before := s.weight
		record := s.indirection(node, len(in.Indirection)-1)
		s.repeat(before, len(record.Type().Fields))
		return fieldsOf(record, locate(node))
	}
	e := s.expr(node)
	return []output{{name: s.outputName(node), expr: e}}
}

func (s *scope) star(ref *pg.ColumnRef) (outputs []output) {
	relations := lists.Filter(s.visible, func(r *relation) bool { return !r.hideColumns })
	if len(ref.Fields) > 1 {
		if e := s.variableRef(ref, parse.Strings(ref.Fields)); e != nil {
			return fieldsOf(e, ref.Location)
		}
		if param := s.starredParam(ref); param != nil {
			return fieldsOf(param, ref.Location)
		}
		relations = []*relation{s.qualifier(ref)}
	}
	if len(relations) == 0 {
		fail(ref.Location, pgerrcode.SyntaxError, "SELECT * with no tables specified is not valid")
	}
	for _, r := range relations {
		for i := range r.columns {
			if r.columns[i].hidden {
				continue
			}
			outputs = append(outputs, s.read(&r.columns[i], ref.Location))
		}
	}
	return outputs
}

// starredParam returns the function's parameter that name.* stands for, or nil. A
// relation of that name comes first.
func (s *scope) starredParam(ref *pg.ColumnRef) plan.Expr {
	names := parse.Strings(ref.Fields[:len(ref.Fields)-1])
	if s.findRelation(s.dotted(names, ref.Location), ref.Location) != nil {
		return nil
	}
	return s.namedParam(names, ref.Location)
}

func fieldsOf(record plan.Expr, location int32) (outputs []output) {
	t := record.Type()
	if !t.IsComposite() {
		fail(location, pgerrcode.WrongObjectType, "type %s is not composite", t)
	} else if t.Fields == nil {
		fail(location, pgerrcode.WrongObjectType, "record type has not been registered")
	}
	for i, f := range t.Fields {
		outputs = append(outputs, output{name: f.Name, expr: fieldAt(record, i)})
	}
	return outputs
}

func field(record plan.Expr, name string, location int32) plan.Expr {
	t := record.Type()
	if i := fieldIndex(t, name); i >= 0 {
		return fieldAt(record, i)
	}
	switch {
	case t.Category == types.CategoryComposite:
		fail(location, pgerrcode.UndefinedColumn, `column "%s" not found in data type %s`, name, t)
	case t.IsComposite():
		fail(location, pgerrcode.UndefinedColumn, `could not identify column "%s" in record data type`, name)
	}
	fail(location, pgerrcode.WrongObjectType, "column notation .%s applied to type %s, which is not a composite type", name, t)
	return nil
}

func fieldAt(record plan.Expr, i int) plan.Expr {
	if row, ok := record.(*plan.Form); ok && row.Kind == plan.MakeRow {
		return row.Args[i]
	}
	return &plan.Form{Kind: plan.FieldOf, Args: []plan.Expr{record}, Index: i, T: record.Type().Fields[i].Type}
}
