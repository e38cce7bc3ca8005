package table

import (
	"fmt"
	"slices"
	"sync"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Expr computes a stored expression from a row's columns, by position. It is
// shared between connections, so it must be safe for concurrent use, and it
// must not keep the slice.
type Expr func(env *fn.Env, row []types.Value) (types.Value, error)

// Compiler binds a stored expression over the columns of t, in env.Catalog, and
// converts its result to want as an assignment would, with want's modifier and
// domain. The result must not keep env.
type Compiler func(env *fn.Env, t *catalog.Table, e *catalog.Expr, want catalog.TypeRef) (Expr, error)

// Cache holds the tables of a database and its forks, with their expressions
// compiled. It is safe for concurrent use.
type Cache struct {
	compile Compiler
	tables  sync.Map // catalog.OID to *cached
}

// cached is a bound table, and the last catalog that it was found right for.
type cached struct {
	catalog *catalog.Catalog
	sources []catalog.Object
	bound   *bound
}

// NewCache returns an empty cache.
func NewCache(compile Compiler) *Cache { return &Cache{compile: compile} }

// Forget frees what the cache holds for a table that was dropped.
func (c *Cache) Forget(table catalog.OID) { c.tables.Delete(table) }

func (c *Cache) bind(env *fn.Env, cat *catalog.Catalog, id catalog.OID) (*bound, error) {
	held, _ := c.tables.Load(id)
	old, _ := held.(*cached)
	if old != nil && old.catalog == cat {
		return old.bound, nil
	}
	desc := catalog.Get[*catalog.Table](cat, id)
	if desc == nil {
		return nil, fmt.Errorf("table %d is not in the catalog", id)
	}
	fresh := &cached{catalog: cat, sources: sources(cat, desc)}
	if old != nil && slices.Equal(old.sources, fresh.sources) {
		fresh.bound = old.bound
	} else {
		scoped := *env
		scoped.Catalog = cat
		var err error
		fresh.bound, err = (binder{&scoped, c.compile, desc}).table()
		if err != nil {
			return nil, err
		}
	}
	c.tables.Store(id, fresh)
	return fresh.bound, nil
}

// sources lists every descriptor that binding a table reads. Descriptors are
// immutable, so while these pointers stay the same, so does the outcome.
func sources(cat *catalog.Catalog, t *catalog.Table) []catalog.Object {
	all := []catalog.Object{t, cat.Object(t.Schema)}
	for _, x := range cat.Indexes(t.ID) {
		all = append(all, x)
	}
	for i := 0; i < len(all); i++ {
		if _, other := all[i].(*catalog.Table); other && i > 0 || all[i] == nil {
			continue
		}
		for _, ref := range all[i].Dependencies() {
			if o := cat.Object(ref.ID); !slices.Contains(all, o) {
				all = append(all, o)
			}
		}
	}
	for child := range catalog.Dependents[*catalog.Table](cat, t.ID) {
		all = append(all, child)
	}
	return all
}
