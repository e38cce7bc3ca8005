package plpgsql

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// variable is a variable or a parameter. One of type record takes the fields of
// whatever it is given, which its value then describes.
type variable struct {
	types.Field
	slot                int
	isConstant, notNull bool
}

// scope holds the names of a block, of a loop or of the function itself.
type scope struct {
	outer  *scope
	label  string
	isLoop bool
	names  map[string]declaration
	// exit and next are where EXIT and CONTINUE go.
	exit, next jump
}

// declaration is a name, with how many names had been declared before it.
type declaration struct {
	*variable
	order int
}

// namespace is the names that are visible at one place in the body.
type namespace struct {
	scope    *scope
	declared int
}

func (p *parser) namespace() namespace { return namespace{p.scope, p.declared} }

func (p *parser) openScope(label string) *scope {
	p.scope = &scope{outer: p.scope, label: label, names: map[string]declaration{}}
	return p.scope
}

func (p *parser) closeScope() { p.scope = p.scope.outer }

func (p *parser) newVariable(f types.Field) *variable {
	p.slots++
	return &variable{Field: f, slot: p.slots - 1}
}

func (p *parser) declare(name string, v *variable) {
	if v.Name == "" {
		v.Name = name
		if holdsRows(v.Type) {
			p.rowVariables = append(p.rowVariables, v)
		}
	}
	p.scope.names[name] = declaration{v, p.declared}
	p.declared++
}

// find returns the variable that a dotted name starts with, after any label, and
// the rest of the name. Only a record is found by a name that goes on.
func (n namespace) find(names []string) (*variable, []string) {
	for s := n.scope; s != nil; s = s.outer {
		rest := names
		for {
			d, ok := s.names[rest[0]]
			if ok && d.order < n.declared && (len(rest) == 1 || d.Type.IsComposite()) {
				return d.variable, rest[1:]
			}
			if len(rest) < len(names) || len(rest) == 1 || s.label != rest[0] {
				break
			}
			rest = rest[1:]
		}
	}
	return nil, nil
}

// declaration reads one declaration, and returns what initializes its variable.
func (p *parser) declaration() step {
	first := p.peek()
	at := &place{first.line, "during statement block local variable initialization"}
	if _, isTaken := p.scope.names[first.identifier()]; isTaken {
		p.unexpected("duplicate declaration")
	}
	name := p.name()
	if p.accept("alias") {
		p.alias(name)
		return step{at, doNothing}
	}
	if p.peek().is("cursor", "scroll") || p.peek().is("no") && p.ahead(1).is("scroll") {
		refuse(p.peek(), rules.PLpgSQLCursor)
	}
	isConstant := p.accept("constant")
	v := p.newVariable(p.dataType(name))
	if p.accept("collate") {
		p.collation(v)
	}
	notNull := p.peek()
	v.notNull = p.accept("not")
	if v.notNull {
		p.expect("null")
	}
	var initial *query
	if p.accept(":=", "=", "default") {
		initial = p.expression(";")
	} else if v.notNull {
		failAt(notNull, pgerrcode.NullValueNotAllowedDataException, `variable "%s" must have a default value, since it's declared NOT NULL`, name)
	}
	p.expect(";")
	v.isConstant = isConstant
	p.declare(name, v)
	return step{at, func(f *frame) *jump {
		value, t := types.Null, v.Type
		if initial != nil {
			value, t = f.evaluate(initial)
		}
		f.set(v, f.convert(value, t, v.Field))
		return nil
	}}
}

func (p *parser) alias(name string) {
	p.expect("for")
	first := p.peek()
	names := p.dottedName()
	v, rest := p.namespace().find(names)
	if v == nil || len(rest) > 0 {
		failAt(first, pgerrcode.UndefinedObject, `variable "%s" does not exist`, dotted(names))
	}
	p.expect(";")
	p.declare(name, v)
}

// collation reads the name after COLLATE. All that exist sort by bytes.
func (p *parser) collation(v *variable) {
	first := p.peek()
	names := p.dottedName()
	if !bind.IsCollatable(v.Type) {
		failAt(first, pgerrcode.DatatypeMismatch, "collations are not supported by type %s", v.Type)
	}
	pgerr.Check(bind.CheckCollation(names))
}

// dataType reads the type of the variable with that name.
func (p *parser) dataType(name string) types.Field {
	if p.peek().is(";") {
		p.unexpected("missing data type declaration")
	}
	start := p.position
	tokens := p.until("expression", ";", "collate", "not", ":=", "=", "default")
	if n := len(tokens); n > 2 && tokens[n-2].is("%") && tokens[n-1].is("type", "rowtype") {
		p.position = start
		names := p.dottedName()
		p.expect("%")
		return p.copiedType(names, p.next().is("rowtype"))
	}
	if slices.ContainsFunc(tokens, func(t token) bool { return t.identifier() == "refcursor" }) {
		refuse(tokens[0], rules.PLpgSQLCursor)
	}
	written, err := parse.TypeName(p.textOf(tokens))
	pgerr.Check(pgerr.Locate(err, int32(tokens[0].Offset)))
	ref, err := resolve.Type(p.env, written)
	if err != nil {
		pgerr.Raise(pgerr.From(err).At(int32(tokens[0].Offset)))
	}
	t := ref.Type()
	if ref.RowOf == 0 && t != types.AnyRecord && (t.Category == types.CategoryPseudo || t.Elem == types.AnyRecord) {
		fail(pgerrcode.FeatureNotSupported, `variable "%s" has pseudo-type %s`, name, t)
	}
	return p.fieldOf(ref)
}

// copiedType returns the type that name%TYPE or name%ROWTYPE stands for.
func (p *parser) copiedType(names []string, isRowType bool) types.Field {
	if v, rest := p.namespace().find(names); v != nil && len(rest) == 0 && !isRowType {
		return types.Field{Type: v.Type, Typmod: v.Typmod, Domain: v.Domain}
	}
	if isRowType {
		relation := p.findRelation(names)
		if relation == nil {
			fail(pgerrcode.UndefinedTable, `relation "%s" does not exist`, dotted(names))
		}
		return plain(resolve.RowType(relation))
	}
	if last := len(names) - 1; last > 0 {
		columns := resolve.Columns(p.findRelation(names[:last]))
		if i := catalog.FindColumn(columns, names[last]); i >= 0 {
			return p.fieldOf(columns[i].Type)
		}
	}
	failAt(p.tokens[p.position-2], pgerrcode.SyntaxError, `syntax error at or near "%%"`)
	return types.Field{}
}

// findRelation returns the relation with that name, or nil.
func (p *parser) findRelation(names []string) catalog.Object {
	return resolve.FindRelation(p.env, pgerr.Must(resolve.Searched(p.env, names)))
}

func dotted(names []string) string { return strings.Join(names, ".") }

// refuse raises one of DSQL's refusals at a token.
func refuse(t token, rule *rules.Rule, args ...any) {
	pgerr.Raise(rule.Err(args...).At(int32(t.Offset)))
}
