package convert

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// warnOfBodies reports each routine in PL/pgSQL that names something which the
// conversion has changed. No server checks such a body before it runs.
func (c *converter) warnOfBodies(p *part) {
	for _, u := range p.units {
		body, language := parse.BodyOf(u.Node.GetCreateFunctionStmt())
		if language != "plpgsql" || u.fidelity() == rewrite.Manual {
			continue
		}
		var names []string
		for _, token := range parse.Tokens(body) {
			if name := token.Name(); c.unlike[name] && !slices.Contains(names, parse.QuoteIdent(name)) {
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
