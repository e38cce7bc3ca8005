package statement

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The cache's size is bounded by these two. Long statements are mostly bulk
// inserts, which never come twice.
const (
	cachedStatements = 1024
	maxCachedLength  = 8 << 10
)

// Cache is the compiler of clients. It keeps the statements of recent query
// texts, and with them their programs. It is safe for concurrent use.
type Cache struct {
	entries *lru.Cache[cacheKey, []*Statement]
	// replaceable says which literals of a normalized query can become
	// parameters, or has nil if none can.
	replaceable *lru.Cache[string, []bool]
}

// cacheKey includes the settings that a plan depends on, so that connections
// with different search paths do not evict each other's programs.
type cacheKey struct{ text, settings string }

// NewCache returns an empty cache.
func NewCache() *Cache {
	return &Cache{pgerr.Must(lru.New[cacheKey, []*Statement](cachedStatements)), pgerr.Must(lru.New[string, []bool](cachedStatements))}
}

// Parse implements Compiler.
func (k *Cache) Parse(s *Session, text string) ([]*Statement, error) {
	return k.parse(cacheKey{text, s.Settings.Current().PlanKey})
}

func (k *Cache) parse(key cacheKey) ([]*Statement, error) {
	if len(key.text) > maxCachedLength {
		return parseStatements(parse.Script, key.text)
	}
	if stmts, ok := k.entries.Get(key); ok {
		return stmts, nil
	}
	stmts, err := parseStatements(parse.Script, key.text)
	if err == nil {
		k.entries.Add(key, stmts)
	}
	return stmts, err
}

// Compile implements Compiler.
func (*Cache) Compile(c *Context, stmt *Statement, params Parameters) (*Program, error) {
	if stmt.refusal != nil && !c.allowsSyncIndex(stmt) {
		return nil, stmt.refusal
	}
	if p := stmt.last.Load(); p != nil && p.takes(params) && p.IsValidFor(c) {
		return p, nil
	}
	p, err := c.compile(stmt.Statement, params)
	if err != nil {
		return nil, err
	}
	p.asked = params
	if p.Params == nil {
		p.Params = params.Declared
	}
	if !p.private {
		stmt.last.Store(p)
	}
	return p, nil
}

// allowsSyncIndex reports whether a statement is refused only as a CREATE INDEX
// without ASYNC, and the session has turned that refusal off.
func (s *Session) allowsSyncIndex(stmt *Statement) bool {
	refuses, _ := s.Setting("disable_sync_create_index")
	return refuses == "off" && stmt.Node.GetIndexStmt() != nil && rules.SyncIndex.Raised(stmt.refusal)
}
