package ddl

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func (c *change) createDomain(s *pg.CreateDomainStmt) error {
	meta, err := c.newDottedMeta(s.Domainname)
	if err != nil {
		return err
	}
	if err := c.typeNameFree(meta.Schema, meta.Name); err != nil {
		return err
	}
	d := &catalog.Domain{Meta: meta}
	d.Type, err = c.declaredType(s.TypeName)
	if err != nil {
		return err
	}
	if isPseudo(d.Type) {
		return pgerr.New(pgerrcode.DatatypeMismatch, `"%s" is not a valid base type for a domain`, dotted(s.TypeName.Names))
	}
	if base := catalog.Get[*catalog.Domain](c.env.Catalog, d.Type.Domain); base != nil {
		d.Default = base.Default
	}
	c.put(catalog.Clone(d))
	said := map[pg.ConstrType]int{}
	return each(s.Constraints, func(node *pg.Node) error {
		said[node.GetConstraint().Contype]++
		defer func() { c.put(catalog.Clone(d)) }()
		return c.addDomainClause(d, node.GetConstraint(), said)
	})
}

func (c *change) addDomainClause(d *catalog.Domain, k *pg.Constraint, said map[pg.ConstrType]int) error {
	switch k.Contype {
	case pg.ConstrType_CONSTR_DEFAULT:
		if said[k.Contype] > 1 {
			return pgerr.New(pgerrcode.SyntaxError, "multiple default expressions")
		}
		return c.setDomainDefault(d, k.RawExpr)
	case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL:
		d.NotNull = said[pg.ConstrType_CONSTR_NOTNULL] > 0
		if d.NotNull && said[pg.ConstrType_CONSTR_NULL] > 0 {
			return pgerr.New(pgerrcode.SyntaxError, "conflicting NULL/NOT NULL constraints")
		}
		return nil
	case pg.ConstrType_CONSTR_CHECK:
		return c.addDomainCheck(d, k)
	case pg.ConstrType_CONSTR_UNIQUE:
		return pgerr.New(pgerrcode.SyntaxError, "unique constraints not possible for domains")
	case pg.ConstrType_CONSTR_PRIMARY:
		return pgerr.New(pgerrcode.SyntaxError, "primary key constraints not possible for domains")
	case pg.ConstrType_CONSTR_FOREIGN:
		return pgerr.New(pgerrcode.SyntaxError, "foreign key constraints not possible for domains")
	case pg.ConstrType_CONSTR_IDENTITY, pg.ConstrType_CONSTR_GENERATED:
		return pgerr.New(pgerrcode.FeatureNotSupported, "specifying GENERATED not supported for domains")
	}
	return pgerr.New(pgerrcode.FeatureNotSupported, "specifying constraint deferrability not supported for domains")
}

func (c *change) setDomainDefault(d *catalog.Domain, node *pg.Node) error {
	target := catalog.Column{Name: d.Name, Type: d.Type}
	err := c.setDefault(&target, node)
	d.Default = target.Default
	return err
}

func (c *change) addDomainCheck(d *catalog.Domain, k *pg.Constraint) error {
	if k.IsNoInherit {
		return pgerr.New(pgerrcode.InvalidObjectDefinition, "check constraints for domains cannot be marked NO INHERIT")
	}
	if k.Conname == "" {
		k.Conname = c.generateName(&d.Meta, nil, "check", constraints)
	}
	stored, _, err := bind.PinExpression(c.env, k.RawExpr, bind.Place{Clause: bind.Check, Value: resolve.ValueType(c.env.Catalog, d.Type)})
	if err := cmp.Or(constraintNameFree(d, k.Conname), err); err != nil {
		return err
	}
	d.Checks = append(d.Checks, catalog.Constraint{ID: c.txn.NewOID(), Name: k.Conname, Kind: catalog.Check, Check: stored})
	return nil
}

func (c *change) alterDomain(s *pg.AlterDomainStmt) error {
	d, err := c.domain(&pg.TypeName{Names: s.TypeName})
	if _, err := c.owned(d, err); err != nil {
		return err
	}
	// The grammar has a letter for each action, and rules.Check has refused the others.
	const setDefault, dropNotNull, dropConstraint = "T", "N", "X"
	d = catalog.Clone(d)
	switch s.Subtype {
	case setDefault:
		err = c.setDomainDefault(d, s.Def)
	case dropNotNull:
		d.NotNull = false
	case dropConstraint:
		if findConstraint(d, s.Name) == nil {
			return c.skipIf(s.MissingOk, pgerr.New(pgerrcode.UndefinedObject, `constraint "%s" of domain "%s" does not exist`, s.Name, dotted(s.TypeName)))
		}
		d.Checks = slices.DeleteFunc(d.Checks, func(k catalog.Constraint) bool { return k.Name == s.Name })
	}
	c.put(d)
	return err
}
