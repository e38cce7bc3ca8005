package sql

import (
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// statement is a parsed statement, which connections share.
type statement struct {
	parse.Statement
	// refusal is the answer of DSQL's rules.
	refusal error
	// endsBlock marks what may run in a failed block.
	endsBlock bool
	// last is the program most recently compiled for it.
	last atomic.Pointer[program]
}

func (s *statement) isEmpty() bool { return s.Node == nil }

// The cache's size is bounded by these two. Long statements are mostly bulk
// inserts, which never come twice.
const (
	cachedStatements = 1024
	maxCachedLength  = 8 << 10
)

// statementCache keeps the statements of recent query texts, and with them
// their programs. It is safe for concurrent use.
type statementCache struct {
	entries *lru.Cache[statementKey, []*statement]
	// shapes says which literals of a shape are replaceable, or has nil if none is.
	shapes *lru.Cache[string, []bool]
}

// statementKey includes the settings that shape a plan, so that connections
// with different search paths do not evict each other's programs.
type statementKey struct{ text, settings string }

func newStatementCache() (statementCache, error) {
	entries, err := lru.New[statementKey, []*statement](cachedStatements)
	if err != nil {
		return statementCache{}, err
	}
	shapes, err := lru.New[string, []bool](cachedStatements)
	return statementCache{entries, shapes}, err
}

// parse returns the statements of a text that the client sent.
func (c *Conn) parse(text string) ([]*statement, error) {
	if c.loading() {
		return parseStatements(parse.Dump, text)
	}
	return c.db.statements.parse(text, c.settings.current.planKey)
}

// parse returns the statements of a text. For a text with none it returns one
// that is empty.
func (c statementCache) parse(text, settings string) ([]*statement, error) {
	if len(text) > maxCachedLength {
		return parseStatements(parse.Script, text)
	}
	key := statementKey{text, settings}
	if stmts, ok := c.entries.Get(key); ok {
		return stmts, nil
	}
	stmts, err := parseStatements(parse.Script, text)
	if err == nil {
		c.entries.Add(key, stmts)
	}
	return stmts, err
}

func parseStatements(script func(string) ([]parse.Statement, error), text string) ([]*statement, error) {
	parsed, err := script(text)
	if err != nil {
		return nil, err
	}
	if len(parsed) == 0 {
		return []*statement{{endsBlock: true}}, nil
	}
	stmts := make([]*statement, len(parsed))
	for i, p := range parsed {
		stmts[i] = &statement{Statement: p, refusal: rules.Check(p), endsBlock: endsBlock(p.Node.GetTransactionStmt())}
	}
	return stmts, nil
}
