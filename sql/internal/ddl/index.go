package ddl

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/optimize"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/schemajob"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/storage"
)

func (c *change) createIndex(s *pg.IndexStmt) error {
	o, err := c.relation(s.Relation)
	if err != nil {
		return err
	}
	t, ok := o.(*catalog.Table)
	if !ok {
		return resolve.UnsupportedFor(o, `cannot create index on relation "%s"`)
	}
	x, err := c.defineIndex(t, s)
	if err != nil {
		return err
	}
	x.Valid = !c.stmt.Async
	if err := c.addIndex(t, x); err != nil {
		return c.skipIf(s.IfNotExists, err)
	}
	if x.Valid {
		return c.requireEmpty(t)
	}
	c.job, err = schemajob.SubmitIndexBuild(c.runner, c.txn, x)
	return err
}

// requireEmpty is the condition of an index without a build, which
// disable_sync_create_index can allow. A writer that commits later gets OC001.
func (c *change) requireEmpty(t *catalog.Table) error {
	rows := storage.Space(t.ID)
	if c.txn.Store.Len(rows) > 0 {
		return rules.SyncIndex.Err()
	}
	c.txn.Store.Check(func(commit *storage.Commit) error {
		if commit.Before().Len(rows) > 0 {
			return catalog.DataConflict()
		}
		return nil
	})
	return nil
}

// defineIndex returns the index that s describes, not yet valid. It keeps the
// order in which a cluster was seen to check: predicate, keys, INCLUDE.
func (c *change) defineIndex(t *catalog.Table, s *pg.IndexStmt) (x *catalog.Index, err error) {
	x = &catalog.Index{Unique: s.Unique, NullsNotDistinct: s.NullsNotDistinct}
	x.Name = s.Idxname
	if x.Name == "" {
		x.Name = c.generateName(&t.Meta, parse.KeyNames(slices.Concat(s.IndexParams, s.IndexIncludingParams)), "idx", relations)
	}
	x.Predicate, err = c.predicate(t, s.WhereClause)
	if err != nil {
		return nil, err
	}
	for _, node := range s.IndexParams {
		element := node.GetIndexElem()
		key, bound, err := c.key(t, element.Name, element.Expr, bind.IndexKey)
		if err != nil {
			return nil, err
		}
		if !optimize.IsImmutable(c.env, bound) {
			return nil, rules.MutableKey.Err()
		}
		key.NullsFirst = element.NullsOrdering == pg.SortByNulls_SORTBY_NULLS_FIRST
		x.Keys = append(x.Keys, key)
	}
	return x, each(s.IndexIncludingParams, func(node *pg.Node) error { return include(x, t, node.GetIndexElem()) })
}

func (c *change) predicate(t *catalog.Table, where *pg.Node) (*catalog.Expr, error) {
	if where == nil {
		return nil, nil
	}
	stored, bound, err := bind.PinExpression(c.env, where, bind.Place{Clause: bind.IndexPredicate, Table: t})
	if err != nil && pgerr.From(err).Message == rules.PredicateSubquery.Message {
		// The binder refuses it in the same words, as PostgreSQL does, but has no advice.
		return nil, rules.PredicateSubquery.Err().At(int32(pgerr.From(err).Offset - 1))
	}
	if err == nil && !optimize.IsImmutable(c.env, bound) {
		return nil, rules.MutablePredicate.Err()
	}
	return stored, err
}

func include(x *catalog.Index, t *catalog.Table, element *pg.IndexElem) error {
	var clause string
	switch position := catalog.FindColumn(t.Columns, element.Name); {
	case element.Expr != nil:
		return rules.IncludeExpression.Err()
	case position < 0:
		return noColumn(element.Name)
	case len(element.Collation) > 0:
		clause = "a collation"
	case len(element.Opclass) > 0:
		clause = "an operator class"
	case element.Ordering != pg.SortByDir_SORTBY_DEFAULT:
		clause = "ASC/DESC options"
	case element.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT:
		clause = "NULLS FIRST/LAST options"
	default:
		x.Include = append(x.Include, position)
		return nil
	}
	return pgerr.New(pgerrcode.InvalidObjectDefinition, "including column does not support %s", clause)
}

// addIndex puts a named index of t in the catalog.
func (c *change) addIndex(t *catalog.Table, x *catalog.Index) error {
	if err := cmp.Or(c.checkKeyTypes(x.Keys), c.relationNameFree(t.Schema, x.Name),
		withinQuota(slices.Values(c.env.Catalog.Indexes(t.ID)), rules.MaxIndexes, rules.Indexes)); err != nil {
		return err
	}
	if len(x.Keys)+len(x.Include) > rules.MaxColumns {
		return rules.IndexColumns.Err()
	}
	x.ID, x.Schema, x.Owner, x.Table = c.txn.NewOID(), t.Schema, t.Owner, t.ID
	c.put(x)
	return nil
}
