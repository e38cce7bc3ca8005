package bodies

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// Body is what a routine or a DO block could send, whichever way its conditions go.
type Body struct {
	Statements []Statement
	Loops      []*Loop
	// Variables holds the names that it declares, each with its type as written, its labels, and found.
	Variables map[string]string
}

// Statement is an SQL statement of a body, or one of its expressions as a SELECT.
type Statement struct {
	Text string
	// Loops are those around it, the innermost last.
	Loops []*Loop
	// Conditions all hold where it runs.
	Conditions []*Condition
	// Sets holds the variables that take their values from it, which may include found.
	Sets []string
	// IsResult marks the query of a RETURN QUERY.
	IsResult bool
	// IsBare marks plain SQL without INTO, to which PL/pgSQL allows no result.
	IsBare bool
}

// Loop is a loop of PL/pgSQL.
type Loop struct {
	// Query gives a row for each turn, or is "".
	Query string
	// IsOpen is set if neither a query, an array nor constants give the number of turns.
	IsOpen bool
	// Returns is set if a turn may add rows to the routine's result.
	Returns bool
	// IsLeft is set if an EXIT, a CONTINUE or a RETURN may cut its turns short.
	IsLeft  bool
	Commits bool
}

// IsBatch reports whether each turn of the loop around the statement commits.
func (s Statement) IsBatch() bool { return len(s.Loops) > 0 && s.Loops[len(s.Loops)-1].Commits }

type reader struct {
	Body
	text string
	// open starts with the body itself.
	open []*construct
	// declares is set between DECLARE and BEGIN.
	declares bool
}

// Read returns the statements and the variables of a body.
func Read(text string) Body {
	r := reader{text: text, Body: Body{Variables: map[string]string{"found": "boolean"}}, open: []*construct{{}}}
	for _, clause := range Clauses(text) {
		r.read(clause)
	}
	return r.Body
}

func (r *reader) read(c Clause) {
	switch first, rest := c[0], c[1:]; {
	case first.Is("<") && len(c) > 2:
		r.Variables[c[2].Name()] = ""
	case first.Is("declare", "begin"):
		r.declares = first.Is("declare")
	case r.declares:
		r.Variables[first.Name()] = r.textOf(after(c[:parse.IndexOfWord(c, ":", "=", "default", "not")], 0))
		r.addExpression(after(c, parse.IndexOfWord(c, "=", "default")), first.Name())
	case first.Is("if"):
		r.addExpression(rest)
		r.open = append(r.open, &construct{})
		r.enter(r.textOf(rest))
	case first.Is("elsif", "elseif", "else"):
		r.enterLaterArm("")
		r.addExpression(rest)
		r.enter(r.textOf(rest))
	case first.Is("case"):
		when := parse.IndexOfWord(rest, "when")
		r.open = append(r.open, &construct{subject: r.textOf(rest[:when])})
		r.readWhen(after(rest, when))
	case first.Is("when", "exception"):
		r.readWhen(rest)
	case first.Is("loop", "while", "for", "foreach"):
		r.openLoop(first, rest)
	case c.Starts("end", "if"), c.Starts("end", "case"), c.Starts("end", "loop"):
		r.open = r.open[:max(len(r.open)-1, 1)]
	default:
		r.readStatement(c)
	}
}

func (r *reader) openLoop(keyword parse.Token, header []parse.Token) {
	l, hasTurn := &Loop{IsOpen: true}, ""
	in := parse.IndexOfWord(header, "in")
	switch turns := after(header, in); {
	case keyword.Is("while"):
		r.addExpression(header)
		hasTurn = r.textOf(header)
	case len(turns) == 0:
	case isRange(turns):
		r.Variables[header[0].Name()] = "int"
		bounds := slices.DeleteFunc(slices.Clone(turns), func(t parse.Token) bool { return t.Is("reverse", "by") })
		l.IsOpen = slices.ContainsFunc(bounds, func(t parse.Token) bool { return t.Name() != "" })
		if l.IsOpen {
			r.add(Statement{Text: "SELECT " + strings.Replace(r.textOf(bounds), "..", ",", 1), Sets: namesOf(header[:in])})
			hasTurn = rangeHasTurn(r.textOf(bounds), turns[0].Is("reverse"))
		}
	default:
		l.Query, _ = r.sqlOf(turns)
		if keyword.Is("foreach") {
			l.Query = "SELECT unnest(" + r.textOf(turns[1:]) + ")"
		}
		r.add(Statement{Text: l.Query, Sets: namesOf(header[:in])})
		l.IsOpen, hasTurn = false, "EXISTS ("+l.Query+")"
	}
	r.Loops, r.open = append(r.Loops, l), append(r.open, &construct{loop: l})
	r.enter(hasTurn)
}

func rangeHasTurn(bounds string, isReverse bool) string {
	if isReverse {
		return strings.Replace(bounds, "..", " >= ", 1)
	}
	return strings.Replace(bounds, "..", " <= ", 1)
}

// isRange recognises the two dots between the bounds of a FOR.
func isRange(tokens []parse.Token) bool {
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].Text == "." && tokens[i].Text == "." {
			return true
		}
	}
	return false
}

// readStatement takes for SQL whatever is no statement of PL/pgSQL's own, as the server does.
func (r *reader) readStatement(c Clause) {
	switch first, rest := c[0], c[1:]; {
	case isAssignment(c):
		r.addExpression(after(rest, parse.IndexOfWord(rest, "=")), first.Name())
	case first.Is("commit"):
		r.add(Statement{Text: "COMMIT"})
		for _, l := range r.openLoops() {
			l.Commits = true
		}
	case c.Starts("return", "query"), c.Starts("return", "next"):
		r.readResult(rest[0], rest[1:])
	case first.Is("return"):
		r.addExpression(rest)
		r.leave(0, "")
	case first.Is("perform"):
		r.addExpression(rest, "found")
	case first.Is("assert"):
		r.addExpression(rest)
	case first.Is("exit", "continue"):
		test := after(rest, parse.IndexOfWord(rest, "when"))
		r.addExpression(test)
		r.leave(r.depthOfLoop(), r.textOf(test))
	case first.Is("get") && len(r.Statements) > 0:
		last := &r.Statements[len(r.Statements)-1]
		last.Sets = append(last.Sets, namesOf(rest[:parse.IndexOfWord(rest, "=")])...)
	case !first.Is("end", "null", "raise", "get", "open", "fetch", "move", "close"):
		text, targets := r.sqlOf(c)
		r.add(Statement{Text: text, Sets: append(targets, "found"), IsBare: targets == nil && !first.Is("execute")})
	}
}

// readResult takes a RETURN QUERY or a RETURN NEXT.
func (r *reader) readResult(keyword parse.Token, value []parse.Token) {
	for _, l := range r.openLoops() {
		l.Returns = true
	}
	if keyword.Is("next") {
		r.addExpression(value)
		return
	}
	text, _ := r.sqlOf(value)
	r.add(Statement{Text: text, IsResult: true})
}

// isAssignment recognises a parameter, a variable, or a field or an element of one, at the start of a statement.
func isAssignment(c Clause) bool {
	return len(c) > 2 && (c[0].Is("$") || c[1].Is(":", "=", "[") || c[1].Is(".") && c[2].Name() != "")
}

// sqlOf returns a statement and, apart from it, the variables that take its result.
func (r *reader) sqlOf(tokens Clause) (text string, targets []string) {
	text = r.textOf(tokens)
	for i := 1; i+1 < len(tokens); i++ {
		if !tokens[i].Is("into") || tokens[i-1].Is("insert", "merge") {
			continue
		}
		last := i + 1
		if tokens[last].Is("strict") && last+1 < len(tokens) {
			last++
		}
		for last+2 < len(tokens) && tokens[last+1].Is(",", ".") {
			last += 2
		}
		text, targets = r.textOf(tokens[:i])+" "+r.textOf(after(tokens, last)), namesOf(tokens[i+1:last+1])
		break
	}
	if tokens.Starts("execute") {
		built, _ := parse.Expr(r.textOf(tokens[1:parse.IndexOfWord(tokens, "into", "using")]))
		text = executedText(built)
	}
	return text, targets
}

func namesOf(tokens []parse.Token) (names []string) {
	for _, t := range tokens {
		if t.Name() != "" {
			names = append(names, t.Name())
		}
	}
	return names
}

func (r *reader) addExpression(tokens []parse.Token, sets ...string) {
	if len(tokens) > 0 {
		r.add(Statement{Text: "SELECT " + r.textOf(tokens), Sets: sets})
	}
}

func (r *reader) add(s Statement) {
	if s.Text != "" && s.Text != Unknown {
		s.Loops, s.Conditions = r.openLoops(), r.conditions()
		r.Statements = append(r.Statements, s)
	}
}

func (r *reader) textOf(tokens []parse.Token) string { return TextOf(r.text, tokens) }
