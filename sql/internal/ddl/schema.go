package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func (c *change) createSchema(s *pg.CreateSchemaStmt) error {
	owner, err := c.role(cmp.Or(s.Authrole, &pg.RoleSpec{Roletype: pg.RoleSpecType_ROLESPEC_CURRENT_USER}))
	if err != nil {
		return err
	}
	if err := cmp.Or(c.mayCreateSchemas(), c.mayBecome(owner)); err != nil {
		return err
	}
	name := cmp.Or(s.Schemaname, owner.Name)
	if err := c.schemaNameFree(name); err != nil {
		return c.skipIf(s.IfNotExists, err)
	}
	if err := withinQuota(catalog.All[*catalog.Schema](c.env.Catalog), rules.MaxSchemas, rules.Schemas); err != nil {
		return err
	}
	schema := &catalog.Schema{Meta: catalog.Meta{ID: c.txn.NewOID(), Name: name, Owner: owner.ID}}
	c.put(schema)
	c.applyDefaults()

	c.env.SearchPath, c.env.User = append([]catalog.OID{schema.ID}, c.env.SearchPath...), owner.ID
	slices.SortStableFunc(s.SchemaElts, func(a, b *pg.Node) int {
		first, _ := schemaElement(a)
		second, _ := schemaElement(b)
		return first - second
	})
	return each(s.SchemaElts, func(element *pg.Node) error {
		if _, rv := schemaElement(element); cmp.Or(rv.GetSchemaname(), name) != name {
			return pgerr.New(pgerrcode.InvalidSchemaDefinition,
				"CREATE specifies a schema (%s) different from the one being created (%s)", rv.Schemaname, name)
		}
		defer c.applyDefaults()
		return commandOf(parse.Statement{Node: element}).run(c)
	})
}

// schemaElement returns when a statement inside CREATE SCHEMA runs, and what it creates.
func schemaElement(node *pg.Node) (turn int, name *pg.RangeVar) {
	switch n := node.Node.(type) {
	case *pg.Node_CreateSeqStmt:
		return 0, n.CreateSeqStmt.Sequence
	case *pg.Node_CreateStmt:
		return 1, n.CreateStmt.Relation
	case *pg.Node_ViewStmt:
		return 2, n.ViewStmt.View
	}
	if node.GetGrantStmt() != nil {
		return 4, nil
	}
	return 3, nil
}

func (c *change) schemaNameFree(name string) error {
	if strings.HasPrefix(name, "pg_") {
		return pgerr.New(pgerrcode.ReservedName, `unacceptable schema name "%s"`, name).
			WithDetail(`The prefix "pg_" is reserved for system schemas.`)
	}
	if catalog.Find[*catalog.Schema](c.env.Catalog, 0, name) != nil {
		return pgerr.New(pgerrcode.DuplicateSchema, `schema "%s" already exists`, name)
	}
	return nil
}

// changeable fails for the objects that every database starts with.
func changeable(o catalog.Object) error {
	if o.Header().ID < catalog.FirstUserID {
		return rules.SystemEntity.Err()
	}
	return nil
}
