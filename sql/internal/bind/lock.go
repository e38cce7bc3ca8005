package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// lockable is a table whose rows a locking clause can reach.
type lockable struct {
	scan   *plan.Scan
	access *plan.Access
}

func (s *scope) lockRows(stmt *pg.SelectStmt, r *result) {
	if len(stmt.LockingClause) == 0 {
		return
	}
	node := &plan.Lock{Input: r.node}
	for _, item := range stmt.LockingClause {
		c := item.GetLockingClause()
		strength := lockStrength(c)
		for _, l := range s.lockables(stmt, strength, c.LockedRels) {
			l.access.Privileges |= catalog.Update
			keyShare := c.Strength == pg.LockClauseStrength_LCS_FORKEYSHARE
			node.Rows = append(node.Rows, plan.LockedRow{Table: l.scan.Table, Key: l.scan.Key, KeyShare: keyShare})
		}
	}
	// NOWAIT and SKIP LOCKED hold as they are: no row is ever waited for or held.
	s.stmt.Locks = true
	// As in PostgreSQL, the rows that an OFFSET skips are locked too.
	if limit, ok := r.node.(*plan.Limit); ok && stmt.LimitOffset != nil {
		node.Input, limit.Input = limit.Input, node
		return
	}
	r.node = node
}

func lockStrength(c *pg.LockingClause) string {
	switch c.Strength {
	case pg.LockClauseStrength_LCS_FORUPDATE:
		return "FOR UPDATE"
	case pg.LockClauseStrength_LCS_FORKEYSHARE:
		return "FOR KEY SHARE"
	}
	pgerr.Raise(rules.ForShare.Err())
	return ""
}

// lockables returns the tables behind the named relations of this level, or behind all.
func (s *scope) lockables(stmt *pg.SelectStmt, strength string, names []*pg.Node) (found []lockable) {
	if obstacle := s.lockObstacle(stmt); obstacle != "" {
		fail(-1, pgerrcode.FeatureNotSupported, "%s is not allowed with %s", strength, obstacle)
	}
	relations := s.all
	if len(names) > 0 {
		relations = nil
	}
	for _, node := range names {
		name := node.GetRangeVar()
		if name.Schemaname != "" {
			fail(name.Location, pgerrcode.SyntaxError, "%s must specify unqualified relation names", strength)
		}
		i := slices.IndexFunc(s.all, func(r *relation) bool { return r.name == name.Relname })
		if i < 0 && slices.ContainsFunc(s.visible, func(r *relation) bool { return r.name == name.Relname }) {
			fail(name.Location, pgerrcode.FeatureNotSupported, "%s cannot be applied to a join", strength)
		} else if i < 0 {
			fail(name.Location, pgerrcode.UndefinedTable, `relation "%s" in %s clause not found in FROM clause`, name.Relname, strength)
		} else if s.all[i].function {
			fail(name.Location, pgerrcode.FeatureNotSupported, "%s cannot be applied to a function", strength)
		} else if s.all[i].lock == nil {
			fail(name.Location, pgerrcode.FeatureNotSupported, "%s cannot be applied to a WITH query", strength)
		}
		relations = append(relations, s.all[i])
	}
	for _, r := range relations {
		if r.lock == nil {
			continue
		}
		behind := r.lock(strength)
		if r.nullable && len(behind) > 0 {
			fail(-1, pgerrcode.FeatureNotSupported, "%s cannot be applied to the nullable side of an outer join", strength)
		}
		found = append(found, behind...)
	}
	return found
}

// lockObstacle names what keeps this level's rows from being those of its tables.
func (s *scope) lockObstacle(stmt *pg.SelectStmt) string {
	switch {
	case len(stmt.DistinctClause) > 0:
		return "DISTINCT clause"
	case len(stmt.GroupClause) > 0:
		return "GROUP BY clause"
	case stmt.HavingClause != nil:
		return "HAVING clause"
	case len(s.aggregates) > 0:
		return "aggregate functions"
	case !s.windows.columns.IsEmpty():
		return "window functions"
	case len(s.setCalls) > 0:
		return "set-returning functions in the target list"
	}
	return ""
}

// refuseLock returns the lock of a relation whose rows nobody may lock.
func refuseLock(err error) func(string) []lockable {
	return func(string) []lockable {
		pgerr.Raise(err)
		return nil
	}
}
