package statement

import (
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The cache is bounded by these, and by a sixteenth of the memory budget. Long
// statements are mostly bulk inserts, which never come twice.
const (
	cachedStatements = 1024
	maxCachedLength  = 8 << 10
	maxCacheBytes    = 128 << 20
)

func cacheLimit(memory *budget.Budget) int { return min(memory.Limit()/16, maxCacheBytes) }

// Cache is the compiler of clients. It keeps the statements of recent query
// texts, and with them their programs. It is safe for concurrent use.
type Cache struct {
	memory  *budget.Budget
	entries *lru.Cache[cacheKey, *cacheEntry]
	// replaceable says which literals of a normalized query can become
	// parameters, or has nil if none can.
	replaceable *lru.Cache[string, []bool]

	// mu is held for every change of entries. Bytes sums their sizes, up to limit.
	mu           sync.Mutex
	bytes, limit int
}

type cacheEntry struct {
	stmts []*Statement
	// bytes counts the statements and their programs. It is 0 once the entry is evicted.
	bytes int
}

// cacheKey includes the settings that a plan depends on, so that connections
// with different search paths do not evict each other's programs.
type cacheKey struct{ text, settings string }

// NewCache returns an empty cache.
func NewCache(memory *budget.Budget) *Cache {
	k := &Cache{memory: memory, limit: cacheLimit(memory)}
	k.replaceable = pgerr.Must(lru.New[string, []bool](min(cachedStatements, k.limit/maxCachedLength)))
	k.entries = pgerr.Must(lru.NewWithEvict(cachedStatements, func(_ cacheKey, e *cacheEntry) {
		k.bytes, e.bytes = k.bytes-e.bytes, 0
	}))
	return k
}

// Parse implements Compiler.
func (k *Cache) Parse(s *Session, text string) ([]*Statement, error) {
	return k.parse(cacheKey{text, s.Settings.Current().PlanKey})
}

func (k *Cache) parse(key cacheKey) ([]*Statement, error) {
	isShort := len(key.text) <= maxCachedLength
	if isShort {
		if e, ok := k.entries.Get(key); ok {
			return e.stmts, nil
		}
	}
	stmts, err := parseStatements(parse.Script, key.text)
	if err != nil {
		return nil, err
	}
	bytes := TreeBytes(key.text)
	budget.Keep(k.memory, stmts[0], bytes)
	if isShort {
		k.add(key, stmts, bytes)
	}
	return stmts, nil
}

func (k *Cache) add(key cacheKey, stmts []*Statement, bytes int) {
	e := &cacheEntry{stmts: stmts}
	for _, stmt := range stmts {
		stmt.entry = e
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if known, _ := k.entries.ContainsOrAdd(key, e); !known {
		k.grow(e, bytes)
	}
}

// grow adds to an entry's size, and evicts the oldest entries to make room. The
// caller holds k.mu.
func (k *Cache) grow(e *cacheEntry, bytes int) {
	e.bytes += bytes
	k.bytes += bytes
	for k.bytes > k.limit {
		k.entries.RemoveOldest()
	}
}

// remember makes a program its statement's last, unless it would push much else out.
func (k *Cache) remember(stmt *Statement, p *Program, bytes int) {
	if p.private || bytes > k.limit/8 {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	stmt.last.Store(p)
	if e := stmt.entry; e != nil && e.bytes > 0 {
		k.grow(e, bytes-stmt.lastBytes)
		stmt.lastBytes = bytes
	}
}

// Compile implements Compiler.
func (k *Cache) Compile(c *Context, stmt *Statement, params Parameters) (*Program, error) {
	if stmt.refusal != nil && c.ManagesTestDatabases && stmt.Node.GetAlterRoleStmt() != nil {
		return compileRunnerRole(stmt.Statement)
	}
	if stmt.refusal != nil && !c.allowsSyncIndex(stmt) && !c.allowsDatabaseStatement(stmt) {
		return nil, stmt.refusal
	}
	if params.Variables != nil { // Their types are known only to the code that has them.
		return c.compile(stmt.Statement, params)
	}
	if p := stmt.last.Load(); p != nil && p.takes(params) && p.IsValidFor(c) {
		return p, nil
	}
	madeBefore := c.Env.Meter.Made
	p, err := c.compile(stmt.Statement, params)
	if err != nil {
		return nil, err
	}
	p.asked = params
	if p.Params == nil {
		p.Params = params.Declared
	}
	// What was computed meanwhile may be held as the program's constants.
	k.remember(stmt, p, p.Bytes()+c.Env.Meter.Made-madeBefore)
	return p, nil
}

// allowsSyncIndex reports whether a statement is refused only as a CREATE INDEX
// without ASYNC, and the session has turned that refusal off.
func (s *Session) allowsSyncIndex(stmt *Statement) bool {
	refuses, _ := s.Setting("disable_sync_create_index")
	return refuses == "off" && stmt.Node.GetIndexStmt() != nil && rules.SyncIndex.Raised(stmt.refusal)
}
