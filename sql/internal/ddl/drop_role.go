package ddl

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// dropRoles ends all the memberships of the roles first, so that those among
// them hold none of them back.
func (c *change) dropRoles(s *pg.DropRoleStmt) error {
	if !c.attributes().CreateRole {
		return denied("permission denied to drop role").
			WithDetail("Only roles with the CREATEROLE attribute and the ADMIN option on the target roles may drop roles.")
	}
	var dropped []catalog.OID
	for _, node := range s.Roles {
		role, err := c.droppedRole(node.GetRoleSpec())
		if err == nil && !slices.Contains(dropped, role.ID) {
			dropped = append(dropped, role.ID)
		}
		if err := c.skipIf(s.MissingOk, err); err != nil {
			return err
		}
	}
	for role := range catalog.All[*catalog.Role](c.env.Catalog) {
		ends := func(m catalog.Membership) bool {
			return slices.Contains(dropped, m.Group) || slices.Contains(dropped, role.ID)
		}
		if slices.ContainsFunc(role.MemberOf, ends) {
			c.editRole(role.ID, func(r *catalog.Role) { r.MemberOf = slices.DeleteFunc(r.MemberOf, ends) })
		}
	}
	return each(dropped, func(id catalog.OID) error {
		role := c.roleByID(id)
		if err := c.roleUnused(role); err != nil {
			return err
		}
		c.txn.Drop(role)
		c.env.Catalog = c.txn.Catalog()
		return nil
	})
}

func (c *change) droppedRole(spec *pg.RoleSpec) (*catalog.Role, error) {
	if spec.Roletype != pg.RoleSpecType_ROLESPEC_CSTRING {
		return nil, pgerr.New(pgerrcode.InvalidParameterValue, "cannot use special role specifier in DROP ROLE")
	}
	role, err := c.role(spec)
	switch {
	case err != nil:
		return nil, err
	case role.ID == c.env.User:
		return nil, pgerr.New(pgerrcode.ObjectInUse, "current user cannot be dropped")
	case role.ID == c.env.Session.Identity().SessionUser:
		return nil, pgerr.New(pgerrcode.ObjectInUse, "session user cannot be dropped")
	}
	return role, c.mayManage(role, "drop")
}

// roleUse is one line of the detail of a refused DROP ROLE.
type roleUse struct {
	id   catalog.OID
	text string
}

func (c *change) roleUnused(role *catalog.Role) error {
	var uses []roleUse
	for o := range catalog.All[catalog.Object](c.env.Catalog) {
		if other, ok := o.(*catalog.Role); ok {
			uses = append(uses, c.usesInRole(other, role)...)
		} else if resolve.Kind(o) != "index" {
			uses = append(uses, c.usesInObject(o, role.ID)...)
		}
	}
	if len(uses) == 0 {
		return nil
	}
	slices.SortStableFunc(uses, func(a, b roleUse) int { return cmp.Compare(a.id, b.id) })
	err := rules.MappedRole.Err(role.Name)
	if len(role.IAM) == 0 { // PostgreSQL has the same refusal for its own reasons
		err = pgerr.New(err.Code, "%s", err.Message)
	}
	err.Detail = listParts(uses, func(u roleUse) string { return u.text })
	return err
}

func involves(role catalog.OID) func(catalog.Grant) bool {
	return func(g catalog.Grant) bool { return g.Grantee == role || g.Grantor == role }
}

func (c *change) usesInObject(o catalog.Object, role catalog.OID) (uses []roleUse) {
	m := o.Header()
	if m.Owner == role {
		return []roleUse{{m.ID, "owner of " + c.describe(part{id: m.ID})}}
	}
	var columns []int
	for _, g := range m.Grants {
		if involves(role)(g) {
			columns = append(columns, g.Column)
		}
	}
	slices.Sort(columns)
	for _, column := range slices.Compact(columns) {
		uses = append(uses, roleUse{m.ID, "privileges for " + c.describe(part{id: m.ID, column: column})})
	}
	return uses
}

// usesInRole returns what the descriptor of holder records about a role.
func (c *change) usesInRole(holder, role *catalog.Role) (uses []roleUse) {
	for _, m := range holder.MemberOf {
		if m.Grantor == role.ID {
			uses = append(uses, roleUse{holder.ID, fmt.Sprintf("privileges for membership of role %s in role %s", holder.Name, c.roleByID(m.Group).Name)})
		}
	}
	for _, m := range holder.IAM {
		if holder.ID == role.ID || m.Grantor == role.ID {
			uses = append(uses, roleUse{m.ID, fmt.Sprintf("privileges for trust relationship of role %s with arn %s", holder.Name, m.ARN)})
		}
	}
	for _, d := range holder.Defaults {
		if holder.ID == role.ID {
			uses = append(uses, roleUse{d.ID, "owner of " + resolve.DescribeDefaults(c.env, holder, d)})
		} else if slices.ContainsFunc(d.Grants, involves(role.ID)) {
			uses = append(uses, roleUse{d.ID, "privileges for " + resolve.DescribeDefaults(c.env, holder, d)})
		}
	}
	return uses
}
