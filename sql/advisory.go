package sql

import (
	"context"
	"sync"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// maxAdvisoryLocks bounds the locks that are held at a time.
const maxAdvisoryLocks = 10_000

// advisoryLocks are the locks by which test runners take turns to make a database.
// DSQL has none, so only a session that manages test databases can reach them.
type advisoryLocks struct {
	mu   sync.Mutex
	held map[advisoryKey]*advisoryLock
	// awaited has the lock for which each waiting session waits.
	awaited map[*statement.Session]*advisoryLock
}

// advisoryKey is one bigint or a pair of integers, which never name the same lock.
type advisoryKey struct {
	numbers [2]int64
	count   int
}

type advisoryLock struct {
	// holder has taken the lock depth times. It is nil once released is closed.
	holder   *statement.Session
	depth    int
	released chan struct{}
}

// withAdvisoryLocks returns a registry that also has the functions of the locks. No
// catalog lists them.
func withAdvisoryLocks(base *fn.Registry) *fn.Registry {
	extended := *base
	extended.Fallback = func(name string) []*fn.Func {
		switch name {
		case "pg_advisory_lock":
			return advisoryFunctions(name, types.Void, evalAdvisoryLock)
		case "pg_advisory_unlock":
			return advisoryFunctions(name, types.Bool, evalAdvisoryUnlock)
		}
		return base.Funcs(name)
	}
	return &extended
}

// advisoryFunctions returns a function for each kind of key.
func advisoryFunctions(name string, result *types.Type, act func(*statement.Context, advisoryKey) (types.Value, error)) (overloads []*fn.Func) {
	eval := func(call fn.Call, args []types.Value) (types.Value, error) {
		s := statement.Of(call.Env)
		if !s.ManagesTestDatabases { // Forks share their source's compiled defaults.
			return types.Null, rules.AdvisoryLock.Err(name)
		}
		key := advisoryKey{count: len(args)}
		for i, arg := range args {
			key.numbers[i] = arg.Int()
		}
		return act(s, key)
	}
	for _, args := range [][]*types.Type{{types.Int8}, {types.Int4, types.Int4}} {
		overloads = append(overloads, &fn.Func{
			Schema: catalog.PgCatalogID, Name: name, Args: args, Result: result, Volatility: catalog.Volatile, Eval: eval,
		})
	}
	return overloads
}

func evalAdvisoryLock(s *statement.Context, key advisoryKey) (types.Value, error) {
	return types.NewString(""), s.Conn.(host).db.locks.lock(s.Env.Context, s.Session, key)
}

func evalAdvisoryUnlock(s *statement.Context, key advisoryKey) (types.Value, error) {
	wasHeld := s.Conn.(host).db.locks.unlock(s.Session, key)
	if !wasHeld {
		s.Notice(pgerr.Warning(pgerrcode.Warning, "you don't own a lock of type ExclusiveLock"))
	}
	return types.NewBool(wasHeld), nil
}

// lock waits until the session has the lock, or ctx ends.
func (l *advisoryLocks) lock(ctx context.Context, s *statement.Session, key advisoryKey) error {
	defer l.stopWaiting(s)
	for {
		released, err := l.takeOrAwait(s, key)
		if released == nil {
			return err
		}
		select {
		case <-released:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// takeOrAwait takes a lock or, if another session holds it, returns the channel to wait on.
func (l *advisoryLocks) takeOrAwait(s *statement.Session, key advisoryKey) (<-chan struct{}, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		l.held, l.awaited = map[advisoryKey]*advisoryLock{}, map[*statement.Session]*advisoryLock{}
	}
	lock := l.held[key]
	switch {
	case lock == nil && len(l.held) >= maxAdvisoryLocks:
		return nil, pgerr.New(pgerrcode.OutOfMemory, "cannot hold more than %d advisory locks", maxAdvisoryLocks)
	case lock == nil:
		l.held[key] = &advisoryLock{holder: s, depth: 1, released: make(chan struct{})}
		return nil, nil
	case lock.holder == s:
		lock.depth++
		return nil, nil
	}
	for next := lock; next != nil; next = l.awaited[next.holder] {
		if next.holder == s {
			return nil, pgerr.New(pgerrcode.DeadlockDetected, "deadlock detected")
		}
	}
	l.awaited[s] = lock
	return lock.released, nil
}

func (l *advisoryLocks) stopWaiting(s *statement.Session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.awaited, s)
}

// unlock undoes one call of lock, and reports whether there was one.
func (l *advisoryLocks) unlock(s *statement.Session, key advisoryKey) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	lock := l.held[key]
	if lock == nil || lock.holder != s {
		return false
	}
	lock.depth--
	if lock.depth == 0 {
		l.release(key)
	}
	return true
}

// unlockAll releases the locks of a session that ends.
func (l *advisoryLocks) unlockAll(s *statement.Session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, lock := range l.held {
		if lock.holder == s {
			l.release(key)
		}
	}
}

// release wakes those who wait for a lock. The caller holds l.mu.
func (l *advisoryLocks) release(key advisoryKey) {
	lock := l.held[key]
	lock.holder = nil
	close(lock.released)
	delete(l.held, key)
}
