package rehearse

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/growth"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// code is the body of a DO block or of a routine.
type code struct {
	title, body string
	statements  []bodies.Statement
}

func newCode(title, body string) code { return code{title, body, bodies.Read(body).Statements} }

// blockOf returns the code of a DO, or an empty one for any other statement.
func blockOf(s *step) code {
	if !s.is("DO") {
		return code{}
	}
	return newCode("the block", bodies.OfBlock(s.tree()))
}

// statementsInBlock returns the SQL statements of a DO, whatever conditions surround them.
func statementsInBlock(s *step) (steps []*step) {
	for _, inner := range blockOf(s).statements {
		steps = append(steps, s.inner(inner.Text))
	}
	return steps
}

// inner returns a statement of the code that a step runs, at the place of that step.
func (s *step) inner(text string) *step {
	inner := derive(s.place, text)
	inner.searchPath = s.searchPath
	return inner
}

// within returns a step without a text, which resolves names as the body of a routine that this one calls.
func (s *step) within(f *catalog.Function) *step {
	return &step{place: s.place, searchPath: bodies.SearchPath(f.Settings, s.searchPath)}
}

// codeRunBy returns a statement's block, and the routines that it calls, directly or in turn.
func (r *rehearsal) codeRunBy(s *step) (found []code) {
	if !s.runsCode() {
		return nil
	}
	found = []code{blockOf(s)}
	seen := map[*catalog.Function]bool{}
	for texts := []string{s.Text, found[0].body}; len(texts) > 0; texts = texts[1:] {
		for _, name := range namesCalledIn(texts[0]) {
			for _, f := range inAnySchema[*catalog.Function](r.schema.catalog, name) {
				if !seen[f] {
					seen[f], texts = true, append(texts, f.Body.SQL)
					found = append(found, newCode(r.name(f), f.Body.SQL))
				}
			}
		}
	}
	return found
}

// namesRunBy returns the words of a statement, and of the code that it runs.
func (r *rehearsal) namesRunBy(s *step) []string {
	names := namesIn(s.Text)
	for _, c := range r.codeRunBy(s) {
		names = append(names, namesIn(c.body)...)
	}
	return names
}

// checkRestOfBlock reports the other refusals of a DO block, which has stopped at its first.
func (r *rehearsal) checkRestOfBlock(s *step) {
	for _, inner := range statementsInBlock(s) {
		if e := inner.statement().Refusal(inner.Text); e != nil {
			found := failure{step: inner, err: e}.finding()
			found.Detail = "The block holds " + finding.AbridgeSQL(inner.Text)
			r.add(s.place, found)
		}
	}
}

// variableValues holds, as SQL, the expression that each variable of some code has last been given.
type variableValues map[string]string

func (values variableValues) follow(s bodies.Statement) {
	for _, variable := range s.Sets {
		delete(values, variable)
	}
	tree, _ := parse.Tree(s.Text)
	switch q := tree.GetSelectStmt(); {
	case s.Sets == nil || len(q.GetTargetList()) != 1:
	case q.FromClause == nil:
		values[s.Sets[0]] = deparse(q.TargetList[0].GetResTarget().Val)
	case growth.GivesOneRow(q):
		values[s.Sets[0]] = "(" + s.Text + ")"
	}
}

// putInto gives a step's tree the values of the variables that may size a set: those in a function's arguments, and in ANY.
func (values variableValues) putInto(s *step) *step {
	if len(values) == 0 {
		return s
	}
	var places []*pg.Node
	for _, node := range parse.Find[*pg.Node](s.tree()) {
		if args := node.GetFuncCall().GetArgs(); !isFixedRange(args) {
			places = append(places, args...)
		}
		if e := node.GetAExpr(); e.GetKind() == pg.A_Expr_Kind_AEXPR_OP_ANY {
			places = append(places, e.Rexpr)
		}
	}
	for _, place := range places {
		if name := parse.Strings(place.GetColumnRef().GetFields()); len(name) == 1 && values[name[0]] != "" {
			if value, err := parse.Expr(values[name[0]]); err == nil {
				place.Node = value.Node
			}
		}
	}
	return s
}

// isFixedRange recognises arguments such as (n, n + 10).
func isFixedRange(args []*pg.Node) bool {
	if len(args) < 2 || args[0].GetColumnRef() == nil {
		return false
	}
	end := args[1].GetAExpr()
	return parse.LastName(end.GetName()) == "+" && end.Rexpr.GetAConst() != nil && end.Lexpr != nil && deparse(end.Lexpr) == deparse(args[0])
}
