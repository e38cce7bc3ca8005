package sql

import (
	"maps"
	"sync/atomic"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// systemSettings holds the values that ALTER SYSTEM has given, by parameter.name.
// Each map is immutable, so a transaction keeps the one with which it began.
type systemSettings struct {
	values atomic.Pointer[map[string]string]
}

func (s *systemSettings) load() map[string]string {
	if values := s.values.Load(); values != nil {
		return *values
	}
	return nil
}

func (s *systemSettings) update(change func(map[string]string)) {
	for {
		old, next := s.values.Load(), map[string]string{}
		if old != nil {
			maps.Copy(next, *old)
		}
		change(next)
		if s.values.CompareAndSwap(old, &next) {
			return
		}
	}
}

// alterSystem runs ALTER SYSTEM. The rules have refused every name outside dsql.*.
func (c *Conn) alterSystem(stmt *pg.VariableSetStmt) error {
	p := findParameter(stmt.Name)
	switch {
	case c.inBlock():
		return rules.AlterSystemInBlock.Err()
	case c.env.User != catalog.AdminID:
		return pgerr.New(pgerrcode.InsufficientPrivilege, "permission denied to perform ALTER SYSTEM")
	case stmt.Kind == pg.VariableSetKind_VAR_RESET_ALL:
		c.db.system.update(func(values map[string]string) { clear(values) })
		return nil
	case p == nil:
		return refuseParameter(stmt.Name)
	case stmt.Kind != pg.VariableSetKind_VAR_SET_VALUE && stmt.Kind != pg.VariableSetKind_VAR_SET_CURRENT:
		c.db.system.update(func(values map[string]string) { delete(values, p.name) })
		return nil
	}
	value, _ := c.setting(p.name)
	if stmt.Kind == pg.VariableSetKind_VAR_SET_VALUE {
		var err error
		if value, err = settingText(stmt.Name, stmt.Args); err != nil {
			return err
		}
	}
	checked, err := c.settings.current.with(func(s *settings) error { return s.assign(p.name, value) })
	if err == nil {
		c.db.system.update(func(values map[string]string) { values[p.name] = checked.value(p) })
	}
	return err
}
