package plpgsql

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// execution is a query that is ready to run, with its arguments.
type execution struct {
	query *query
	*binding
	args []types.Value
}

// static returns the execution of a query that stands in the body.
func (f *frame) static(q *query) execution {
	checkAllowed(q.stmt, "unsupported transaction command in PL/pgSQL")
	b := f.prepare(q)
	if b.keepsArrays {
		f.share(b.arrays)
	}
	return execution{q, b, f.values}
}

func checkAllowed(stmt *statement.Statement, transactionCommand string) {
	if stmt.Node.GetTransactionStmt() != nil {
		fail(pgerrcode.FeatureNotSupported, "%s", transactionCommand)
	}
	if stmt.Node.GetCopyStmt() != nil {
		fail(pgerrcode.FeatureNotSupported, "cannot COPY to/from client in PL/pgSQL")
	}
}

// errEnoughRows stops a query of which no more rows are wanted.
var errEnoughRows = errors.New("enough rows")

// run runs a query, and returns how many rows it gave or wrote.
func (f *frame) run(run execution, yield statement.RowFunc) int64 {
	f.running = run.query
	tag, err := f.context.Run(run.program, run.args, yield)
	if e, ok := errors.AsType[*pgerr.Error](err); ok && e.Offset > 0 { // DDL resolves its names as it runs.
		f.running = nil
		f.failIn(run.query, e)
	}
	if !errors.Is(err, errEnoughRows) {
		pgerr.Check(err)
	}
	f.running = nil
	f.context.Refresh()
	f.followCatalog()
	if f.context.Conn != nil {
		pgerr.Check(f.context.Conn.CheckAge())
	}
	return tag.Count
}

// into is an INTO clause. One without targets stands for none.
type into struct {
	targets targets
	strict  bool
}

// into reads an INTO clause, after that word.
func (p *parser) into(earlier into) into {
	if earlier.targets != nil {
		p.position--
		p.unexpected("INTO specified more than once")
	}
	strict := p.accept("strict")
	return into{p.targets(), strict}
}

// runInto runs a statement, and gives its first row to the targets. With onlyOne, a
// second row is an error even without STRICT.
func (f *frame) runInto(run execution, to into, onlyOne bool) {
	if !run.program.Result.HasRows {
		fail(pgerrcode.SyntaxError, "INTO used with a command that cannot return data")
	}
	var first []types.Value
	count, wanted := int64(0), int64(1)
	if to.strict {
		wanted = 2
	}
	isDynamic := run.named == nil
	// A write, and whatever EXECUTE runs, goes on to its last row.
	stopsEarly := run.program.Effect <= statement.LocksRows && !isDynamic
	f.run(run, func(row []types.Value) error {
		count++
		if count == 1 {
			first = slices.Clone(row)
		}
		if count == wanted && stopsEarly {
			return errEnoughRows
		}
		return nil
	})
	switch {
	case count == 0 && to.strict:
		pgerr.Raise(f.withParams(pgerr.New(pgerrcode.NoDataFound, "query returned no rows"), run))
	case count > 1 && (to.strict || onlyOne):
		err := pgerr.New(pgerrcode.TooManyRows, "query returned more than one row")
		if !isDynamic {
			err.Hint = "Make sure the query returns a single row, or use LIMIT 1."
		}
		pgerr.Raise(f.withParams(err, run))
	}
	f.rowCount = count
	f.assignRow(to.targets, first, run.rowType)
}

// withParams adds the values that a query was given, under #print_strict_params on.
func (f *frame) withParams(e *pgerr.Error, run execution) *pgerr.Error {
	shown := make([]string, len(run.args))
	show := func(slot int, name string, t *types.Type) {
		shown[slot] = name + " = NULL"
		if v := run.args[slot]; !v.IsNull() {
			shown[slot] = name + " = '" + strings.ReplaceAll(t.Text(v, f.context.Env.Format), "'", "''") + "'"
		}
	}
	for _, named := range run.named {
		show(named.variable.slot, named.variable.Name, named.variable.Type)
	}
	for i, t := range run.program.Params {
		show(i, "$"+strconv.Itoa(i+1), t)
	}
	shown = slices.DeleteFunc(shown, func(s string) bool { return s == "" })
	if !f.printStrictParams || len(shown) == 0 {
		return e
	}
	return e.WithDetail("parameters: %s", strings.Join(shown, ", "))
}

// sqlStatement reads a statement of SQL, and takes any INTO clause out of it.
func (p *parser) sqlStatement() action {
	first, start := p.peek(), p.position
	p.skipStatement()
	end := p.position
	text := []byte(p.textOf(p.tokens[start:end]))
	var to into
	for p.position = start; p.position < end; {
		isPartOfCommand := p.previous().is("insert", "merge")
		if t := p.next(); t.is("into") && !isPartOfCommand {
			to = p.into(to)
			// Spaces take its place, so that positions hold.
			copy(text[t.Offset-first.Offset:], strings.Repeat(" ", p.previous().End()-t.Offset))
		}
	}
	q := p.parseQuery(strings.TrimRight(string(text), " \t\r\n"), first.Offset)
	return func(f *frame) *jump {
		run := f.static(q)
		isWrite := slices.Contains([]string{"INSERT", "UPDATE", "DELETE"}, run.program.Command)
		if to.targets != nil {
			f.runInto(run, to, isWrite)
		} else {
			f.rowCount = f.run(run, statement.Discard)
		}
		if to.targets == nil && run.program.Result.HasRows {
			err := pgerr.New(pgerrcode.SyntaxError, "query has no destination for result data")
			if q.stmt.Node.GetSelectStmt() != nil {
				err.Hint = "If you want to discard the results of a SELECT, use PERFORM instead."
			}
			pgerr.Raise(err)
		}
		if isWrite || q.stmt.Node.GetSelectStmt() != nil {
			f.setFound(f.rowCount > 0)
		}
		return nil
	}
}

// skipStatement moves to the semicolon that ends a statement. Those in the body of
// a BEGIN ATOMIC do not.
func (p *parser) skipStatement() {
	if p.ahead(1).is(":=", "=", "[") || p.ahead(1).is(".") && p.ahead(3).is(":=", "=", "[") {
		failAt(p.peek(), pgerrcode.SyntaxError, `"%s" is not a known variable`, dotted(p.dottedName()))
	}
	for inBody := false; inBody || !p.peek().is(";"); p.next() {
		switch {
		case p.atEnd():
			p.unexpected("unexpected end of function definition")
		case p.peek().is("atomic"):
			inBody = inBody || p.previous().is("begin")
		case p.peek().is("end"):
			inBody = inBody && !p.previous().is(";", "atomic")
		}
	}
}

func (p *parser) perform(keyword token) action {
	tokens := p.until("statement", ";")
	const replacement = "SELECT"
	q := p.parseQuery(replacement+p.Body.SQL[keyword.End():tokens[len(tokens)-1].End()], keyword.End()-len(replacement))
	return func(f *frame) *jump {
		f.rowCount = f.run(f.static(q), statement.Discard)
		f.setFound(f.rowCount > 0)
		return nil
	}
}

// statementUntil reads a statement of SQL that has no INTO clause.
func (p *parser) statementUntil(word string) *query {
	tokens := p.until("statement", word)
	return p.parseQuery(p.textOf(tokens), tokens[0].Offset)
}

// call reads CALL or DO. A procedure's outputs go to the variables that were its arguments.
func (p *parser) call() action {
	p.commits++
	q := p.statementUntil(";")
	return func(f *frame) *jump {
		run := f.static(q)
		outputs := make([]*target, len(run.program.OutputArgs))
		for i := range outputs {
			outputs[i] = run.outputTarget(i)
		}
		var results []types.Value
		f.run(run, func(row []types.Value) error {
			results = slices.Clone(row)
			return nil
		})
		for i, value := range results {
			f.assign(outputs[i], value, run.rowType.Fields[i].Type)
		}
		return nil
	}
}

// outputTarget returns the variable that a CALL gives for its nth output parameter.
func (b *binding) outputTarget(n int) *target {
	t := b.named[b.program.OutputArgs[n]]
	if t == nil {
		fail(pgerrcode.SyntaxError, `procedure parameter "%s" is an output parameter but corresponding argument is not writable`, b.rowType.Fields[n].Name)
	}
	pgerr.Check(t.checkWritable())
	return t
}

// endTransaction reads the rest of COMMIT or ROLLBACK.
func (p *parser) endTransaction(commit bool) action {
	p.commits++
	chain := false
	if p.accept("and") {
		chain = !p.accept("no")
		p.expect("chain")
	}
	return func(f *frame) *jump {
		if !f.context.MayCommit {
			fail(pgerrcode.InvalidTransactionTermination, "invalid transaction termination")
		}
		if f.writingLoops > 0 {
			fail(pgerrcode.ObjectNotInPrerequisiteState, "cannot perform transaction commands inside a cursor loop that is not read-only")
		}
		pgerr.Check(f.context.Conn.Restart(f.context, commit, chain))
		return nil
	}
}
