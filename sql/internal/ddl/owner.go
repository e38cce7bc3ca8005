package ddl

import (
	"cmp"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func (c *change) alterOwner(s *pg.AlterOwnerStmt) error {
	o, err := c.object(s.ObjectType, s.Object)
	if err != nil {
		return err
	}
	if err := cmp.Or(changeable(o), c.mustOwn(o)); err != nil {
		return err
	}
	return c.setOwner(o, s.Newowner)
}

func (c *change) setOwner(o catalog.Object, spec *pg.RoleSpec) error {
	role, err := c.role(spec)
	if err != nil || role.ID == o.Header().Owner {
		return err
	}
	switch o := o.(type) {
	case *catalog.Index:
		c.env.Session.Notice(pgerr.Warning(pgerrcode.WrongObjectType, `cannot change owner of index "%s"`, o.Name).
			WithHint("Change the ownership of the index's table instead."))
		return nil
	case *catalog.Sequence:
		if o.OwnedBy.ID != 0 {
			return c.linked(o, `cannot change owner of sequence "`+o.Name+`"`)
		}
	}
	if err := c.mayGive(o, role); err != nil {
		return err
	}
	for _, owned := range append(c.followers(o.Header().ID), o) {
		c.edit(owned, func(m *catalog.Meta) { c.handOver(m, role.ID) })
	}
	return nil
}
