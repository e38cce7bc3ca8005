package plpgsql

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// action runs a statement. It returns nil to go on with the next one.
type action func(*frame) *jump

// jump stands, by its address, for a place that EXIT, CONTINUE or RETURN goes to.
type jump struct{ _ byte }

var returned = new(jump)

func doNothing(*frame) *jump { return nil }

// step is an action with its place in the body.
type step struct {
	at  *place
	run action
}

func (f *frame) runSteps(steps []step) (to *jump) {
	outer := f.at
	for i := 0; i < len(steps) && to == nil; i++ {
		f.at = steps[i].at
		to = steps[i].run(f)
		f.followCatalog()
	}
	f.at = outer
	return to
}

func (p *parser) functionBody() action {
	for p.accept("#") {
		p.option()
	}
	body := p.block(p.label())
	p.accept(";")
	if !p.atEnd() {
		p.unexpected("syntax error")
	}
	return body
}

// option reads a compiler option, after its #.
func (p *parser) option() {
	conflicts := map[string]bind.Conflict{"error": bind.ConflictIsError, "use_variable": bind.UseVariable, "use_column": bind.UseColumn}
	conflict, isConflict := conflicts[p.ahead(1).word]
	switch {
	case p.peek().is("variable_conflict") && isConflict:
		p.conflict = conflict
	case p.peek().is("print_strict_params") && p.ahead(1).is("on", "off"):
		p.printStrictParams = p.ahead(1).is("on")
	case p.peek().is("option") && p.ahead(1).is("dump"):
		// PostgreSQL prints the parsed function to its own standard output, which no client sees.
	default:
		p.unexpected("syntax error")
	}
	p.position += 2
}

// label reads <<name>>, if that comes next.
func (p *parser) label() (name string) {
	if p.accept("<<") {
		name = p.name()
		p.expect(">>")
	}
	return name
}

// endLabel reads the label that may follow END or END LOOP, and closes its scope.
func (p *parser) endLabel() {
	switch t, label := p.peek(), p.scope.label; {
	case t.identifier() == "":
	case label == "":
		failAt(t, pgerrcode.SyntaxError, `end label "%s" specified for unlabeled block`, t.identifier())
	case label != t.identifier():
		failAt(t, pgerrcode.SyntaxError, `end label "%s" differs from block's label "%s"`, t.identifier(), label)
	default:
		p.next()
	}
	p.closeScope()
}

// block reads from DECLARE or BEGIN to END.
func (p *parser) block(label string) action {
	s := p.openScope(label)
	var steps []step
	for p.accept("declare") {
		for !p.peek().is("begin", "declare") {
			if p.peek().is("<<") {
				failAt(p.peek(), pgerrcode.SyntaxError, "block label must be placed before DECLARE, not after")
			}
			steps = append(steps, p.declaration())
		}
	}
	p.expect("begin")
	steps = append(steps, p.statements()...)
	if p.peek().is("exception") {
		refuse(p.peek(), rules.PLpgSQLException)
	}
	p.expect("end")
	p.endLabel()
	return func(f *frame) *jump {
		if to := f.runSteps(steps); to != &s.exit {
			return to
		}
		return nil
	}
}

// statements reads statements, up to a word that ends a list of them.
func (p *parser) statements() (steps []step) {
	p.depth++
	p.nesting = max(p.nesting, p.depth)
	if p.depth > maxNesting {
		failAt(p.peek(), pgerrcode.StatementTooComplex, "PL/pgSQL statements are nested more than %d deep", maxNesting)
	}
	for p.isAssignment() || !p.peek().is("end", "else", "elsif", "elseif", "when", "exception") {
		pgerr.Check(p.env.Interrupted())
		label := p.label()
		at := &place{line: p.peek().line}
		what, run := p.statement(label)
		at.what = "at " + what
		p.expect(";")
		steps = append(steps, step{at, run})
	}
	p.depth--
	return steps
}

// statement reads a statement up to its semicolon. what names its kind.
func (p *parser) statement(label string) (what string, run action) {
	switch t := p.peek(); {
	case t.is("declare", "begin"):
		return "statement block", p.block(label)
	case t.is("loop", "while", "for", "foreach"):
		return p.loop(label)
	case label != "" || t.identifier() == "" && !t.is("if", "case", "null", "execute"):
		p.unexpected("syntax error")
	case p.isAssignment():
		return "assignment", p.assignment()
	}
	switch t := p.next(); t.word {
	case "null":
		return "NULL", doNothing
	case "if":
		return "IF", p.ifStatement()
	case "case":
		return "CASE", p.caseStatement()
	case "exit", "continue":
		return strings.ToUpper(t.word), p.exit(t)
	case "return":
		return p.returnStatement(t)
	case "raise":
		return "RAISE", p.raise()
	case "assert":
		return "ASSERT", p.assert()
	case "get":
		return p.diagnostics()
	case "perform":
		return "PERFORM", p.perform(t)
	case "execute":
		return "EXECUTE", p.execute()
	case "commit", "rollback":
		return strings.ToUpper(t.word), p.endTransaction(t.is("commit"))
	case "open", "fetch", "move", "close":
		refuse(t, rules.PLpgSQLCursor)
	case "call", "do":
		p.position--
		return strings.ToUpper(t.word), p.call()
	}
	p.position--
	return "SQL statement", p.sqlStatement()
}

// branch is a condition of IF or CASE, and its statements. That of ELSE is nil.
type branch struct {
	condition *query
	steps     []step
}

// runBranch runs the first branch whose condition holds, if there is one.
func (f *frame) runBranch(branches []branch) (to *jump, ran bool) {
	for _, b := range branches {
		if b.condition == nil || f.holds(b.condition) {
			return f.runSteps(b.steps), true
		}
	}
	return nil, false
}

// branch reads THEN and the statements after a condition.
func (p *parser) branch(condition *query) branch {
	p.expect("then")
	return branch{condition, p.statements()}
}

// elseBranch reads any ELSE, and the END of the statement with that keyword.
func (p *parser) elseBranch(branches []branch, keyword string) []branch {
	if p.accept("else") {
		branches = append(branches, branch{steps: p.statements()})
	}
	p.expect("end", keyword)
	return branches
}

func (p *parser) ifStatement() action {
	branches := []branch{p.branch(p.expression("then"))}
	for p.accept("elsif", "elseif") {
		branches = append(branches, p.branch(p.expression("then")))
	}
	branches = p.elseBranch(branches, "if")
	return func(f *frame) *jump {
		to, _ := f.runBranch(branches)
		return to
	}
}

// caseOperand names the record whose one field holds the operand of a simple CASE.
// As a record it can take a value of any type.
const caseOperand = "CASE operand"

func (p *parser) caseStatement() action {
	var operand *query
	holder := p.newVariable(plain(types.AnyRecord))
	p.openScope("")
	if !p.peek().is("when") {
		operand = p.expression("when")
		p.declare(caseOperand, holder)
	}
	var branches []branch
	for p.expect("when"); len(branches) == 0 || p.accept("when"); {
		tokens := p.until("expression", "then")
		if operand == nil {
			branches = append(branches, p.branch(p.parseExpression("", tokens, "")))
		} else {
			branches = append(branches, p.branch(p.parseExpression(`"`+caseOperand+`".value IN (`, tokens, ")")))
		}
	}
	branches = p.elseBranch(branches, "case")
	p.closeScope()
	return func(f *frame) *jump {
		if operand != nil {
			value, t := f.evaluate(operand)
			f.set(holder, types.NewRecord(types.RowType([]types.Field{types.NewField("value", t)}), []types.Value{value}))
		}
		to, ran := f.runBranch(branches)
		if !ran {
			pgerr.Raise(pgerr.New(pgerrcode.CaseNotFound, "case not found").WithHint("CASE statement is missing ELSE part."))
		}
		return to
	}
}

// exit reads the rest of EXIT or CONTINUE.
func (p *parser) exit(keyword token) action {
	written := p.peek()
	label := written.identifier()
	s := p.scope
	for s != nil && !(label == "" && s.isLoop || label != "" && s.label == label) {
		s = s.outer
	}
	switch {
	case s == nil && label != "":
		failAt(written, pgerrcode.SyntaxError, `there is no label "%s" attached to any block or loop enclosing this statement`, label)
	case s == nil && keyword.is("exit"):
		failAt(keyword, pgerrcode.SyntaxError, "EXIT cannot be used outside a loop, unless it has a label")
	case s == nil:
		failAt(keyword, pgerrcode.SyntaxError, "CONTINUE cannot be used outside a loop")
	case keyword.is("continue") && !s.isLoop:
		failAt(written, pgerrcode.SyntaxError, `block label "%s" cannot be used in CONTINUE`, label)
	case label != "":
		p.next()
	}
	to := &s.exit
	if keyword.is("continue") {
		to = &s.next
	}
	condition := p.optionalExpression("when", ";")
	return func(f *frame) *jump {
		if condition == nil || f.holds(condition) {
			return to
		}
		return nil
	}
}
