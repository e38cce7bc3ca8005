// Package plpgsql compiles and runs PL/pgSQL: the language of PostgreSQL 16, less
// what DSQL refuses of it. With no EXCEPTION blocks, an error always ends the
// transaction, so nothing here needs a savepoint.
//
// The parser turns each statement into a closure over a [frame], which holds one
// call's variables. It only checks the syntax of the SQL inside. That is bound when
// it first runs, with the variables as its parameters. Errors travel by pgerr.Raise.
package plpgsql

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// function is a compiled function, procedure or DO block. It belongs to one session.
type function struct {
	*catalog.Function
	// signature names it in CONTEXT lines.
	signature string
	body      action
	// slots counts its variables, and nesting is how deep its statements go.
	slots, nesting  int
	inputs, outputs []*variable
	// found is FOUND. result has the type that RETURN gives, and holds that value.
	found, result *variable
	// rowVariables are those that hold rows. Their types are as in typesCatalog.
	rowVariables []*variable
	typesCatalog *catalog.Catalog

	// isPolymorphic is set if its types are those of one call's arguments.
	isPolymorphic     bool
	conflict          bind.Conflict
	printStrictParams bool

	conversions map[conversion]*exec.Scalar
	// idle is a frame that no call is using, or nil.
	idle *frame
}

// frame is the state of one call.
type frame struct {
	*function
	context *statement.Context
	values  []types.Value
	// valuesCatalog is the one that describes the rows among the values.
	valuesCatalog *catalog.Catalog
	// owned marks the arrays that nothing but their variable refers to.
	owned []bool
	// at is the statement that is running, and running the SQL that it has started.
	at       *place
	running  *query
	rowCount int64
	// operand is the one parameter of a conversion.
	operand [1]types.Value
	// writingLoops counts the open loops over a statement that writes.
	writingLoops int
	// rows are those of RETURN NEXT and RETURN QUERY.
	rows statement.HeldRows
}

// place is a place in a function, in the words of a CONTEXT line.
type place struct {
	line int
	what string
}

// Compile is the statement.Language of PL/pgSQL.
func Compile(env *fn.Env, f *catalog.Function, result *types.Type) (statement.Body, error) {
	compiled := &function{Function: f, signature: f.Name, typesCatalog: env.Catalog}
	if f.ID != 0 {
		compiled.signature, _ = resolve.Names(env).Name(types.RegProcedure.OID, f.ID)
	}
	p := &parser{env: env, function: compiled}
	err := pgerr.Try(func() {
		p.declareParameters(result)
		p.tokens = tokenize(f.Body.SQL)
		compiled.body = p.functionBody()
	})
	if err == nil {
		return compiled, nil
	}
	e := *pgerr.From(err)
	if e.Offset == 0 {
		e.Where = fmt.Sprintf(`compilation of PL/pgSQL function "%s" near line %d`, f.Name, p.previous().line)
	}
	return nil, &e
}

// declareParameters opens the outermost scope, which has the function's name as its label.
func (p *parser) declareParameters(result *types.Type) {
	p.openScope(p.Name)
	p.result = p.newVariable(p.fieldOf(p.Result))
	p.result.Type = cmp.Or(result, p.result.Type)
	stored := catalog.Get[*catalog.Function](p.env.Catalog, p.ID)
	p.isPolymorphic = stored != nil && slices.ContainsFunc(stored.Params, func(p catalog.Param) bool { return p.Type.Type().IsPolymorphic() })
	if stored != nil && stored.Result.Type().IsPolymorphic() {
		p.declare("$0", p.newVariable(p.result.Field))
	}
	for i, param := range p.Params {
		v := p.newVariable(p.fieldOf(param.Type))
		if t := v.Type; t != types.AnyRecord && t.Fields == nil && t.Category == types.CategoryPseudo {
			fail(pgerrcode.FeatureNotSupported, "PL/pgSQL functions cannot accept type %s", t)
		}
		p.declare("$"+strconv.Itoa(i+1), v)
		if _, isTaken := p.scope.names[param.Name]; isTaken {
			fail(pgerrcode.InvalidFunctionDefinition, `parameter name "%s" used more than once`, param.Name)
		}
		if param.Name != "" {
			v.Name = param.Name
			p.declare(param.Name, v)
		}
		if param.IsInput() {
			p.inputs = append(p.inputs, v)
		}
		if param.IsOutput() {
			p.outputs = append(p.outputs, v)
		}
	}
	if p.result.Type == types.Trigger {
		p.declareTriggerVariables()
	}
	p.found = p.newVariable(plain(types.Bool))
	p.declare("found", p.found)
}

// declareTriggerVariables lets a trigger function be created, though DSQL has no
// trigger that could call it.
func (p *parser) declareTriggerVariables() {
	if len(p.Params) > 0 {
		fail(pgerrcode.InvalidFunctionDefinition, "trigger functions cannot have declared arguments")
	}
	for _, name := range []string{"new", "old"} {
		p.declare(name, p.newVariable(plain(types.AnyRecord)))
	}
}

// fieldOf describes the values of a declared type. A pseudo-type is still open only
// while CREATE FUNCTION checks the body, where any type of its kind will do.
func (p *parser) fieldOf(ref catalog.TypeRef) types.Field {
	t := resolve.ValueType(p.env.Catalog, ref)
	switch {
	case t.IsPolymorphic() && strings.HasSuffix(t.Name, "array") && !strings.HasSuffix(t.Name, "nonarray"):
		t = types.Int4.ArrayOf()
	case t.IsPolymorphic():
		t = types.Int4
	}
	return types.Field{Type: t, Typmod: ref.Typmod, Domain: ref.Domain}
}

// plain describes the values of a type with no modifier or domain.
func plain(t *types.Type) types.Field { return types.Field{Type: t, Typmod: types.NoTypmod} }

func fail(code, format string, args ...any) { pgerr.Raise(pgerr.New(code, format, args...)) }

// nestingPerWeight is how many levels of statements take as much stack as a call does.
const nestingPerWeight = 8

// Run implements statement.Body.
func (compiled *function) Run(c *statement.Context, args []types.Value, yield statement.RowFunc) (err error) {
	defer pgerr.Catch(&err)
	if compiled.result.Type == types.Trigger {
		fail(pgerrcode.FeatureNotSupported, "trigger functions can only be called as triggers")
	}
	f := compiled.idle
	compiled.idle = nil
	if f == nil {
		f = &frame{function: compiled, values: make([]types.Value, compiled.slots), owned: make([]bool, compiled.slots)}
	}
	f.context, f.rowCount, f.rows, c.Locator = c, 0, statement.HeldRows{Context: c}, f
	c.AddWeight(f.nesting / nestingPerWeight)
	f.valuesCatalog = f.typesCatalog
	f.followCatalog()
	for i, v := range f.inputs {
		f.values[v.slot] = args[i]
	}
	f.setFound(false)
	if f.body(f) != returned && f.needsReturn() {
		fail(pgerrcode.FunctionExecutedNoReturnStatement, "control reached end of function without RETURN")
	}
	if f.ReturnsSet {
		err = f.rows.Replay(yield)
	} else {
		err = yield(f.resultRow())
	}
	clear(f.values)
	clear(f.owned)
	f.rows, compiled.idle = statement.HeldRows{}, f
	return err
}

// needsReturn reports whether the function's result comes from RETURN with a value.
func (compiled *function) needsReturn() bool {
	return !compiled.ReturnsSet && len(compiled.outputs) == 0 && compiled.result.Type != types.Void
}

func (f *frame) setFound(found bool) { f.values[f.found.slot] = types.NewBool(found) }

// Where implements statement.Locator.
func (f *frame) Where() string {
	where := "PL/pgSQL function " + f.signature
	switch {
	case f.at == nil:
	case f.at.line == 0:
		where += " " + f.at.what
	default:
		where += fmt.Sprintf(" line %d %s", f.at.line, f.at.what)
	}
	if q := f.running; q != nil {
		where = fmt.Sprintf("%s \"%s\"\n%s", q.kind, q.text, where)
	}
	return where
}
