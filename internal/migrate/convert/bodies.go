package convert

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// warnOfBodies reports each routine in PL/pgSQL that DSQL would refuse to run, or that
// names something which the conversion has changed. No server checks
// such a body before it runs.
func (c *converter) warnOfBodies(p *part) {
	for _, u := range p.units {
		body, language := parse.BodyOf(u.Node.GetCreateFunctionStmt())
		if language != "plpgsql" || u.fidelity() == rewrite.Manual {
			continue
		}
		if e := refusalInBody(body); e != nil && !strings.Contains(u.before, manualMark) && !returnsTrigger(u) {
			u.record(rewrite.Rewrite{Fidelity: rewrite.Manual, Summary: "Until then a call fails when it gets there."}, e)
			continue
		}
		var names []string
		absent := c.absentFunctions(u)
		for _, token := range parse.Tokens(body) {
			if name := token.Name(); (c.unlike[name] || absent[name]) && !slices.Contains(names, parse.QuoteIdent(name)) {
				names = append(names, parse.QuoteIdent(name))
			}
		}
		if names != nil {
			u.record(rewrite.Rewrite{
				Fidelity: rewrite.Changed, Summary: "The body names what has another type now, or is left out: " + strings.Join(names, ", ") + ".",
				Note: "It is checked only when it runs, so try it. Its parameters, results and variables may need the new types.",
			}, nil)
		}
	}
}

// absentFunctions returns those that a body calls, and that may have come with an extension.
func (c *converter) absentFunctions(u *unit) map[string]bool {
	if !c.lacksExtension {
		return nil
	}
	absent := map[string]bool{}
	for _, tree := range treesOf(u) {
		for _, call := range parse.Find[*pg.FuncCall](tree) {
			name := parse.FunctionName(call)
			absent[name] = c.Value("SELECT 1 FROM pg_catalog.pg_proc WHERE proname = "+parse.QuoteLiteral(name)) == ""
		}
	}
	return absent
}

// typeColumns are the names by which the catalogs tell a type, or how a column is declared.
var typeColumns = []string{
	"data_type", "udt_name", "character_maximum_length", "numeric_scale", "column_default", "is_identity", "atttypid", "typtype", "pg_enum",
}

// warnOfCatalogTest reports a DO block that asks the catalogs about something that has another type now.
func (c *converter) warnOfCatalogTest(u *unit) {
	tokens := parse.Tokens(bodies.OfBlock(u.Node))
	asksForType := func(t parse.Token) bool { return slices.Contains(typeColumns, t.Name()) }
	namesUnlike := func(t parse.Token) bool {
		return strings.HasPrefix(t.Text, "'") && c.unlike[strings.Trim(t.Text, `'"`)]
	}
	if slices.ContainsFunc(tokens, asksForType) && slices.ContainsFunc(tokens, namesUnlike) {
		u.record(rewrite.Rewrite{
			Fidelity: rewrite.Changed, Summary: "The block asks the catalogs about what has another type now.",
			Note: "It may get another answer, so check that it still does its work.",
		}, nil)
	}
}

// returnsTrigger recognises a function that nothing can call on DSQL.
func returnsTrigger(u *unit) bool {
	return parse.LastName(u.Node.GetCreateFunctionStmt().GetReturnType().GetNames()) == "trigger"
}

// refusalInBody returns what DSQL's rules say to the first statement of a body that they refuse.
func refusalInBody(body string) *pgconn.PgError {
	for _, s := range bodies.Read(body).Statements {
		if stmts, err := parse.Script(s.Text); err == nil && len(stmts) == 1 {
			if e := (rewrite.Statement{Node: stmts[0].Node, Async: stmts[0].Async}).Refusal(s.Text); e != nil {
				return e
			}
		}
	}
	return nil
}
