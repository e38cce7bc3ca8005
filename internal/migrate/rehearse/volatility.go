package rehearse

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// volatility is Stable for expressions that may have another value in the next
// transaction, as now() does, and Volatile for those that may at each call.
func (r *rehearsal) volatility(nodes ...*pg.Node) (worst catalog.Volatility) {
	if len(findAll[*pg.SQLValueFunction](nodes)) > 0 {
		worst = catalog.Stable
	}
	for _, call := range findAll[*pg.FuncCall](nodes) {
		name := parse.FunctionName(call)
		worst = max(worst, r.builtinVolatility(name))
		for _, f := range inAnySchema[*catalog.Function](r.schema.catalog, name) {
			if f.Volatility != catalog.Immutable {
				worst = catalog.Volatile // it may read the rows that are being written
			}
		}
	}
	return worst
}

// builtinVolatility takes a stable function with arguments, such as to_char, for
// immutable: it depends only on settings. age is the exception.
func (r *rehearsal) builtinVolatility(name string) catalog.Volatility {
	if len(r.volatilities) == 0 {
		r.volatilities["age"] = catalog.Stable
		const query = "SELECT proname, provolatile FROM pg_catalog.pg_proc WHERE oid < 16384 AND (provolatile = 'v' OR provolatile = 's' AND pronargs = 0)"
		for _, row := range r.monitor.rows(query) {
			r.volatilities[row[0]] = max(r.volatilities[row[0]], map[string]catalog.Volatility{"s": catalog.Stable, "v": catalog.Volatile}[row[1]])
		}
	}
	return r.volatilities[name]
}
