package settings

import (
	"maps"
	"sync"
	"sync/atomic"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// System holds the values that ALTER SYSTEM has given, by parameter.name. Each
// map is immutable, so a transaction keeps the one with which it began.
type System struct {
	altering sync.Mutex
	values   atomic.Value
}

func (y *System) load() map[string]string {
	values, _ := y.values.Load().(map[string]string)
	return values
}

// Reset undoes every ALTER SYSTEM.
func (y *System) Reset() { y.values.Store(map[string]string(nil)) }

// Alter runs ALTER SYSTEM. The rules have refused every name outside dsql.*.
func (y *System) Alter(session *Settings, stmt *pg.VariableSetStmt) error {
	y.altering.Lock()
	defer y.altering.Unlock()
	next := initialState(0, "")
	maps.Copy(next.values, y.load())
	switch p := findParameter(stmt.Name); {
	case stmt.Kind == pg.VariableSetKind_VAR_RESET_ALL:
		clear(next.values)
	case p == nil:
		return refuseParameter(stmt.Name)
	case stmt.Kind != pg.VariableSetKind_VAR_SET_VALUE && stmt.Kind != pg.VariableSetKind_VAR_SET_CURRENT:
		delete(next.values, p.name)
	default:
		value, err := session.valueOf(stmt)
		if err != nil {
			return err
		}
		if err := next.assign(p.name, value); err != nil {
			return err
		}
	}
	y.values.Store(next.values)
	return nil
}
