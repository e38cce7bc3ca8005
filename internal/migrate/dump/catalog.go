package dump

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// userSchemas is a subquery for the oids of the schemas that are dumped.
const userSchemas = `(SELECT oid FROM pg_catalog.pg_namespace WHERE nspname NOT IN ('information_schema', 'sys') AND nspname !~ '^pg_')`

// catalog reads the system catalogs. It keeps its first error, and returns no rows after it.
type catalog struct {
	ctx context.Context
	db  *client.Conn
	err error

	// objects are in the order of their reading.
	objects []*object
	byOID   map[address]*object
	// comments are by address, with the column's number after the oid.
	comments map[address]string
}

// address is a catalog's name, such as pg_class, and an oid in it.
type address struct{ catalog, oid string }

func (c *catalog) rows(query string) (rows [][]string) {
	if c.err == nil {
		rows, c.err = c.db.Texts(c.ctx, query)
	}
	if c.err != nil {
		return nil
	}
	return rows
}

// add takes a row that starts with an oid, a schema's name, a name and an owner.
func (c *catalog) add(kind, catalogName string, row []string) *object {
	o := c.register(kind, catalogName, row)
	c.objects = append(c.objects, o)
	return o
}

func (c *catalog) register(kind, catalogName string, row []string) *object {
	name := parse.Name{Schema: row[1], Name: row[2]}
	o := &object{kind: kind, name: name, ref: name.String(), owner: row[3]}
	c.byOID[address{catalogName, row[0]}] = o
	return o
}

func (c *catalog) relation(oid string) *object { return c.byOID[address{"pg_class", oid}] }

// comment returns the COMMENT statement of an object, if it has one.
func (c *catalog) comment(catalogName, oid, target string) []string {
	text, found := c.comments[address{catalogName, oid}]
	if !found {
		return nil
	}
	return []string{fmt.Sprintf("COMMENT ON %s IS %s", target, parse.QuoteLiteral(text))}
}

// define gives an object its CREATE and its comment.
func (c *catalog) define(o *object, catalogName, oid, create string) {
	o.create = slices.Concat([]string{create}, c.comment(catalogName, oid, o.kind+" "+o.ref), o.create)
}

func readSchema(ctx context.Context, db *client.Conn, chosen []string) (*schema, error) {
	c := &catalog{ctx: ctx, db: db, byOID: map[address]*object{}, comments: map[address]string{}}
	for _, row := range c.rows(`SELECT classoid::regclass, objoid || coalesce('.' || nullif(objsubid, 0), ''), description FROM pg_catalog.pg_description`) {
		c.comments[address{row[0], row[1]}] = row[2]
	}
	s := &schema{roles: c.readRoles(), namespaces: c.readNamespaces()}
	c.readDomains()
	c.readRelations()
	c.readRoutines(s.searchPath())
	c.readGrants()
	s.defaults = c.readDefaultPrivileges()
	if c.err != nil {
		return nil, fmt.Errorf("reading the catalog: %w", c.err)
	}
	roots := c.objects
	if len(chosen) > 0 {
		wanted := map[*object]bool{}
		for _, oid := range chosen {
			wanted[c.relation(oid)] = true
		}
		roots = slices.DeleteFunc(slices.Clone(roots), func(o *object) bool { return !wanted[o] })
	}
	for _, o := range roots {
		o.withRows = o.kind == "TABLE"
	}
	s.objects = inCreationOrder(roots, c.objects)
	if len(chosen) > 0 {
		s.trim()
	}
	return s, nil
}

// readNamespaces leaves out public, which DSQL lets nobody change.
func (c *catalog) readNamespaces() (namespaces []*object) {
	for _, row := range c.rows(`SELECT oid, '', nspname, nspowner::regrole FROM pg_catalog.pg_namespace
		WHERE oid IN ` + userSchemas + ` AND nspname <> 'public' ORDER BY nspname`) {
		o := c.register("SCHEMA", "pg_namespace", row)
		c.define(o, "pg_namespace", row[0], "CREATE SCHEMA "+o.ref)
		namespaces = append(namespaces, o)
	}
	return namespaces
}

func (c *catalog) readDomains() {
	checks := byFirst(c.rows(`SELECT contypid, oid, quote_ident(conname), pg_catalog.pg_get_constraintdef(oid) FROM pg_catalog.pg_constraint
		WHERE contypid <> 0 AND contype = 'c' AND connamespace IN ` + userSchemas + ` ORDER BY conname`))
	for _, row := range c.rows(`SELECT t.oid, nspname, typname, typowner::regrole, pg_catalog.format_type(typbasetype, typtypmod) ||
			coalesce(' DEFAULT (' || pg_catalog.pg_get_expr(typdefaultbin, 0) || ')', '') || CASE WHEN typnotnull THEN ' NOT NULL' ELSE '' END
		FROM pg_catalog.pg_type t JOIN pg_catalog.pg_namespace n ON n.oid = typnamespace
		WHERE typtype = 'd' AND n.oid IN ` + userSchemas + ` ORDER BY 2, 3`) {
		o := c.add("DOMAIN", "pg_type", row)
		create := fmt.Sprintf("CREATE DOMAIN %s AS %s", o.ref, row[4])
		for _, check := range checks[row[0]] {
			create += fmt.Sprintf(" CONSTRAINT %s %s", check[1], check[2])
			o.create = append(o.create, c.comment("pg_constraint", check[0], fmt.Sprintf("CONSTRAINT %s ON DOMAIN %s", check[1], o.ref))...)
		}
		c.define(o, "pg_type", row[0], create)
	}
}

// readRoutines sets a search path around each body that is text. The server
// checks such a body when it is created, and DSQL has no setting against that.
func (c *catalog) readRoutines(allSchemas string) {
	for _, row := range c.rows(`SELECT p.oid, nspname, proname, proowner::regrole, CASE prokind WHEN 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END,
			pg_catalog.pg_get_function_identity_arguments(p.oid), pg_catalog.pg_get_functiondef(p.oid)
		FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace
		WHERE n.oid IN ` + userSchemas + ` ORDER BY 2, 3, 1`) {
		o := c.add(row[4], "pg_proc", row)
		o.ref += "(" + row[5] + ")"
		create := strings.TrimSpace(row[6])
		c.define(o, "pg_proc", row[0], create)
		tree, _ := parse.Tree(create)
		o.body, _ = parse.BodyOf(tree.GetCreateFunctionStmt())
		if o.body != "" {
			path := fmt.Sprintf("SET search_path = %s, %s", parse.QuoteIdent(o.name.Schema), allSchemas)
			o.create = slices.Concat([]string{path}, o.create, []string{emptySearchPath})
		}
	}
}

// byFirst groups rows by their first value, which it takes off.
func byFirst(rows [][]string) map[string][][]string {
	groups := map[string][][]string{}
	for _, row := range rows {
		groups[row[0]] = append(groups[row[0]], row[1:])
	}
	return groups
}
