package bind

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The parser bounds one text. These bound a statement once it is expanded: views
// on views, and forms that repeat an operand, can double its size at each level.
const (
	maxColumns = 200_000
	maxWeight  = 2_000_000
	maxHeight  = 20_000
	// maxNesting bounds definitions inside definitions, such as views on views.
	maxNesting = 100
)

// These bound what takes more than linear time to plan.
const (
	maxSubqueryDepth = 256
	maxCTEs          = 2000
	maxRelations     = 10_000
	maxFromItems     = 2000
	maxWindows       = 1000
	maxSubscripts    = 1000
)

// PostgreSQL's limits. Its select list holds the keys of sorts and groups too.
const (
	maxOutputs      = 1664
	maxGroupingSets = 4096
	maxCubeElements = 12
)

// atMost refuses a statement that has too many of something.
func atMost(count, limit int, what string) {
	if count > limit {
		fail(-1, pgerrcode.StatementTooComplex, "statement is too complex: it has more than %d %s", limit, what)
	}
}

func checkOutputs(count int) {
	if count > maxOutputs {
		fail(-1, pgerrcode.TooManyColumns, "target lists can have at most %d entries", maxOutputs)
	}
}

// A large plan is charged to the server's memory while it is bound.
const bytesPerExpression, chargeEvery = 200, 4096

// weigh counts expressions that the plan will hold, and looks for a cancellation.
func (b *binder) weigh(expressions int) {
	b.weight += expressions
	atMost(b.weight, maxWeight, "expressions")
	if b.weight/chargeEvery != (b.weight-expressions)/chargeEvery {
		pgerr.Check(fn.Keep(b.env, b, b.weight*bytesPerExpression))
	}
	pgerr.Check(b.env.Interrupted())
}

// repeat notes that the plan will hold so many copies of what has been bound
// since the weight was before.
func (b *binder) repeat(before, copies int) { b.weigh((b.weight - before) * (copies - 1)) }

// descend enters an expression or a query, which ascend leaves.
func (b *binder) descend() {
	b.height++
	if b.height > maxHeight {
		pgerr.Raise(pgerr.ErrStackDepth)
	}
	b.weigh(1)
}

func (b *binder) ascend() { b.height-- }

// viewQuery parses a view's text once, however often the statement names it.
func (b *binder) viewQuery(text string) *pg.Node {
	if b.viewQueries == nil {
		b.viewQueries = map[string]*pg.Node{}
	}
	if b.viewQueries[text] == nil {
		b.viewQueries[text] = parseOne(text)
	}
	return b.viewQueries[text]
}
