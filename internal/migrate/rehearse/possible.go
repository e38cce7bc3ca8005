package rehearse

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/migrate/growth"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// Code takes one way through its branches on the baseline's rows, and may take another on
// production's. A condition that reads no row, such as one that asks the catalog, has the
// same answer on both.

// possibleStatement is a statement of a block or a routine that production may run.
type possibleStatement struct {
	*step
	variables map[string]string
	// conditions are those on rows that lead to it. Without any, the rehearsal runs it too.
	conditions []*bodies.Condition
	// repeats is set in a loop that takes a turn for each of many rows, all in one transaction.
	repeats bool
	// lacksInto is set if it returns rows, or a job's id, that nothing takes.
	lacksInto bool
}

// answer is what is known of a condition in production. Several together have the least of theirs.
type answer int

const (
	never answer = iota
	// notKnown is for a condition that depends on no row, but cannot be evaluated outside its code.
	notKnown
	onSomeRows
	always
)

func (a answer) negated() answer {
	switch a {
	case never:
		return always
	case always:
		return never
	}
	return a
}

// codeWalk follows the code that a step runs.
type codeWalk struct {
	r *rehearsal
	// s gives the place, and the search path of the code being walked.
	s       *step
	seen    map[catalog.OID]bool
	answers map[*bodies.Condition]answer
	found   []possibleStatement
	// routinesCommit is set if any call may end the transaction.
	routinesCommit bool
}

// possibleStatements is called before a step runs, since its conditions may ask for what it is about to create.
func (r *rehearsal) possibleStatements(s *step) []possibleStatement {
	codes := r.codeRunBy(s)
	if !s.is("DO") && len(codes) < 2 {
		return nil
	}
	w := &codeWalk{r: r, s: s, seen: map[catalog.OID]bool{}, answers: map[*bodies.Condition]answer{}}
	w.routinesCommit = slices.ContainsFunc(codes[1:], func(c code) bool { return slices.Contains(namesIn(c.body), "commit") })
	if s.is("DO") {
		w.walk(bodies.Read(bodies.OfBlock(s.tree())), nil, map[string]bool{})
	} else {
		w.walkCalls(s.tree(), nil, map[string]bool{})
	}
	return w.found
}

// walk takes a body that runs under some conditions. fromRows holds the variables whose values depend on rows.
func (w *codeWalk) walk(body bodies.Body, outer []*bodies.Condition, fromRows map[string]bool) {
	for _, statement := range body.Statements {
		p := possibleStatement{step: w.s.inner(statement.Text), variables: body.Variables, conditions: slices.Clone(outer)}
		runs := w.answerToAll(statement.Conditions, fromRows)
		for _, c := range statement.Conditions {
			if w.answers[c] == onSomeRows {
				p.conditions = append(p.conditions, c)
			}
		}
		switch {
		case runs == never:
			continue
		case runs != notKnown:
			// A test inside the loop may pick the one turn that runs a fixed statement.
			mayRunOnce := len(statement.Conditions) > len(statement.Loops) && !p.mayHold(bodies.Unknown)
			p.repeats = p.Defines() && !mayRunOnce && !w.routinesCommit && slices.ContainsFunc(statement.Loops, w.runsForEachRow)
			// A body without conditions may be in SQL, which discards results.
			p.lacksInto = statement.IsBare && statement.Conditions != nil && (p.Async || p.is("SELECT") && !p.writes())
			w.walkCalls(p.tree(), p.conditions, fromRows)
			w.found = append(w.found, p)
		case p.Ends():
			w.found = append(w.found, possibleStatement{step: p.step})
		}
		// A flag or a counter tells which way the code has gone.
		isFlag := len(p.conditions) > len(outer) && parse.Find[*pg.RangeVar](p.tree()) == nil
		dependsOnRows := isFlag || w.dependsOnRows(p.tree(), fromRows)
		for _, variable := range statement.Sets {
			fromRows[variable] = dependsOnRows
		}
	}
}

func (w *codeWalk) runsForEachRow(l *bodies.Loop) bool {
	return !l.Commits && !l.IsLeft && growth.OfQuery(w.s.inner(l.Query).tree(), productionSchema{w.r, w.s}) != ""
}

func (w *codeWalk) walkCalls(tree *pg.Node, conditions []*bodies.Condition, callersFromRows map[string]bool) {
	for _, call := range parse.Find[*pg.FuncCall](tree) {
		fitting := w.r.probe.under(w.s.searchPath).functionsFor(call)
		if len(fitting) != 1 || w.seen[fitting[0].ID] {
			if w.routinesCommit && tree.GetCallStmt() != nil {
				w.found = append(w.found, possibleStatement{step: w.s.inner("COMMIT")})
			}
			continue
		}
		w.seen[fitting[0].ID] = true
		inner, fromRows := conditions, map[string]bool{}
		readsRows := w.r.readsRows(w.s, tree)
		if readsRows { // There may be no row to call it for.
			inner = append(slices.Clone(conditions), &bodies.Condition{})
		}
		for i, p := range fitting[0].Inputs() {
			arg := growth.ArgumentFor(call, i, p.Name)
			fromRows[p.Name] = arg != nil && parse.Uncast(arg).GetAConst() == nil && (readsRows || w.dependsOnRows(arg, callersFromRows))
		}
		caller := w.s
		w.s = caller.within(fitting[0])
		w.walk(readRoutine(fitting[0]), inner, fromRows)
		w.s = caller
	}
}

// dependsOnRows reports whether a tree reads production's rows: itself, through a variable, or through a function's own statements.
func (w *codeWalk) dependsOnRows(tree *pg.Node, fromRows map[string]bool) bool {
	isFromRows := func(ref *pg.ColumnRef) bool { return fromRows[parse.Strings(ref.Fields)[0]] }
	if w.r.readsRows(w.s, tree) || slices.ContainsFunc(parse.Find[*pg.ColumnRef](tree), isFromRows) {
		return true
	}
	for _, call := range parse.Find[*pg.FuncCall](tree) {
		for _, f := range w.r.probe.under(w.s.searchPath).functionsFor(call) {
			if slices.ContainsFunc(readRoutine(f).Statements, func(s bodies.Statement) bool { return w.r.readsRows(w.s.within(f), w.s.inner(s.Text).tree()) }) {
				return true
			}
		}
	}
	return false
}

// answerToAll settles each condition when it first meets it, which is before a later statement sets its variables anew.
func (w *codeWalk) answerToAll(conditions []*bodies.Condition, fromRows map[string]bool) answer {
	all := always
	for _, c := range conditions {
		_, isSettled := w.answers[c]
		if !isSettled && c.Test == "" {
			w.answers[c] = w.answerToAll(c.Unless, fromRows).negated()
		} else if !isSettled {
			test, _ := parse.Expr(c.Test) // One that does not parse is not known.
			w.answers[c] = w.answerTo(test, fromRows)
		}
		all = min(all, w.answers[c])
	}
	return all
}

func (w *codeWalk) answerTo(test *pg.Node, fromRows map[string]bool) answer {
	all := always
	switch e := test.GetBoolExpr(); {
	case test == nil:
		return notKnown
	case e.GetBoolop() == pg.BoolExprType_NOT_EXPR:
		return w.answerTo(e.Args[0], fromRows).negated()
	case e.GetBoolop() == pg.BoolExprType_AND_EXPR:
		for _, arg := range e.Args {
			all = min(all, w.answerTo(arg, fromRows))
		}
		return all
	case e.GetBoolop() == pg.BoolExprType_OR_EXPR:
		for _, arg := range e.Args {
			all = min(all, w.answerTo(arg, fromRows).negated())
		}
		return all.negated()
	case w.dependsOnRows(test, fromRows):
		return onSomeRows
	case w.r.volatility(test) == catalog.Volatile: // It may have effects.
		return notKnown
	case w.r.probe.under(w.s.searchPath).isTrue(deparse(test)):
		return always
	case w.r.probe.isTrue("(" + deparse(test) + ") IS NOT TRUE"):
		return never
	}
	return notKnown
}
