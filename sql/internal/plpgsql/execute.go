package plpgsql

import (
	"cmp"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/types"
)

// dynamicQuery is the text and the USING list of an EXECUTE.
type dynamicQuery struct {
	text  *query
	using []*query
}

// script is what a dynamic query comes to in one run.
type script struct {
	queries []*query
	params  statement.Parameters
	args    []types.Value
	// normalized is set if the one query runs with parameters in place of its literals.
	normalized *statement.Program
}

func (f *frame) evaluateScript(d dynamicQuery) script {
	text, isNull := f.evaluateText(d.text)
	if isNull {
		fail(pgerrcode.NullValueNotAllowedDataException, "query string argument of EXECUTE is null")
	}
	s := script{params: statement.Parameters{Fixed: true}}
	for _, q := range d.using {
		value, t := f.evaluate(q)
		s.args, s.params.Declared = append(s.args, value), append(s.params.Declared, t)
	}
	if len(d.using) == 0 {
		s.normalized, s.args = f.context.Compiler.Normalize(f.context, text)
	}
	if s.normalized != nil {
		s.queries = []*query{{kind: "SQL statement", text: text}}
		return s
	}
	stmts, err := f.context.Compiler.Parse(f.context.Session, text)
	if err != nil {
		f.failIn(&query{kind: "SQL statement", text: text}, err)
	}
	for _, stmt := range stmts {
		s.queries = append(s.queries, &query{kind: "SQL statement", text: text, stmt: stmt})
	}
	return s
}

// dynamic returns the execution of one of a script's statements.
func (f *frame) dynamic(s script, n int) execution {
	q, program := s.queries[n], s.normalized
	if program == nil {
		checkAllowed(q.stmt, "EXECUTE of transaction commands is not implemented")
		program = f.compile(q, s.params)
	}
	return execution{q, &binding{program: program, rowType: types.RowType(program.Result.Columns)}, s.args}
}

// execute reads the rest of an EXECUTE statement.
func (p *parser) execute() action {
	d := dynamicQuery{text: p.expression(";", "into", "using")}
	var to into
	for !p.peek().is(";") {
		switch {
		case p.accept("into"):
			to = p.into(to)
		case d.using == nil && p.accept("using"):
			d.using = p.expressions(";", "into")
		default:
			p.unexpected("syntax error")
		}
	}
	return func(f *frame) *jump {
		s := f.evaluateScript(d)
		mayCommit := f.context.MayCommit
		f.context.MayCommit = false
		for i := range s.queries {
			if i == len(s.queries)-1 && to.targets != nil {
				f.runInto(f.dynamic(s, i), to, false)
			} else {
				f.rowCount = f.run(f.dynamic(s, i), statement.Discard)
			}
		}
		f.context.MayCommit = mayCommit
		return nil
	}
}

// rowSource reads the query of a FOR or of RETURN QUERY, up to that word.
func (p *parser) rowSource(word string) func(*frame) execution {
	var prepare func(*frame) execution
	if p.accept("execute") {
		d := dynamicQuery{text: p.expression(word, "using")}
		if p.accept("using") {
			d.using = p.expressions(word)
		}
		prepare = func(f *frame) execution {
			s := f.evaluateScript(d)
			if len(s.queries) > 1 {
				fail(pgerrcode.InvalidCursorDefinition, "cannot open multi-query plan as cursor")
			}
			return f.dynamic(s, 0)
		}
	} else {
		q := p.statementUntil(word)
		prepare = func(f *frame) execution { return f.static(q) }
	}
	return func(f *frame) execution {
		run := prepare(f)
		if !run.program.Result.HasRows {
			f.running = run.query
			fail(pgerrcode.InvalidCursorDefinition, "cannot open %s query as cursor", cmp.Or(run.program.Command, "this"))
		}
		return run
	}
}
