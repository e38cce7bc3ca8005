package ddl

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// acl is an object's grants while a statement changes them. It has at most one
// entry for a grantee, grantor and column, and no entry without privileges.
type acl struct {
	catalog *catalog.Catalog
	owner   catalog.OID
	// grants is never nil, which in a descriptor would mean the defaults.
	grants []catalog.Grant
}

func (c *change) newACL(owner catalog.OID, grants []catalog.Grant) *acl {
	return &acl{c.env.Catalog, owner, append([]catalog.Grant{}, grants...)}
}

func invalidGrant(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerrcode.InvalidGrantOperation, format, args...)
}

func errDependentPrivileges() error {
	return pgerr.New(pgerrcode.DependentObjectsStillExist, "dependent privileges exist").WithHint("Use CASCADE to revoke them too.")
}

func (a *acl) find(like catalog.Grant) int {
	return slices.IndexFunc(a.grants, func(g catalog.Grant) bool {
		return g.Grantee == like.Grantee && g.Grantor == like.Grantor && g.Column == like.Column
	})
}

func (a *acl) add(g catalog.Grant) {
	if i := a.find(g); i >= 0 {
		a.grants[i].Privileges |= g.Privileges
		a.grants[i].Grantable |= g.Grantable
	} else if g.Privileges != 0 {
		a.grants = append(a.grants, g)
	}
}

// remove takes g's privileges and grant options away. What the grantee has
// passed on goes too under cascade, and is an error without it.
func (a *acl) remove(g catalog.Grant, cascade bool) error {
	i := a.find(g)
	if i < 0 {
		return nil
	}
	lost := a.grants[i].Grantable & (g.Privileges | g.Grantable)
	a.grants[i].Grantable &^= lost
	a.grants[i].Privileges &^= g.Privileges
	if a.grants[i].Privileges == 0 {
		a.grants = slices.Delete(a.grants, i, i+1)
	}
	lost &^= a.options(g.Column, a.catalog.Memberships(g.Grantee)...)
	for _, passed := range slices.Clone(a.grants) {
		if passed.Grantor != g.Grantee || passed.Column != g.Column || passed.Privileges&lost == 0 {
			continue
		}
		if !cascade {
			return errDependentPrivileges()
		}
		passed.Privileges, passed.Grantable = lost, lost
		if err := a.remove(passed, true); err != nil {
			return err
		}
	}
	return nil
}

// options returns what the roles may grant in their own names.
func (a *acl) options(column int, roles ...catalog.OID) (grantable catalog.Privileges) {
	if slices.Contains(roles, a.owner) {
		return ^grantable
	}
	for _, g := range a.grants {
		if slices.Contains(roles, g.Grantee) && (g.Column == 0 || g.Column == column) {
			grantable |= g.Grantable
		}
	}
	return grantable
}

// circular reports whether g's grantor has the grant option only through g's
// grantee. The two would keep each other's options alive past any REVOKE.
func (a *acl) circular(g catalog.Grant) bool {
	without := acl{a.catalog, a.owner, slices.Clone(a.grants)}
	for _, held := range a.grants {
		if held.Grantee == g.Grantee && held.Column == g.Column && held.Grantable != 0 {
			_ = without.remove(held, true) // it fails only without cascade
		}
	}
	return g.Grantable&^without.options(g.Column, a.catalog.Memberships(g.Grantor)...) != 0
}

// sorted returns the grants in an order in which two lists can be compared.
func (a *acl) sorted() []catalog.Grant {
	slices.SortFunc(a.grants, func(x, y catalog.Grant) int {
		return cmp.Or(cmp.Compare(x.Grantee, y.Grantee), cmp.Compare(x.Grantor, y.Grantor))
	})
	return a.grants
}

// handOver makes a role the owner, in the old owner's place in every grant.
func (c *change) handOver(m *catalog.Meta, to catalog.OID) {
	if m.Grants != nil {
		a := c.newACL(to, nil)
		for _, g := range m.Grants {
			if g.Grantee == m.Owner {
				g.Grantee = to
			}
			if g.Grantor == m.Owner {
				g.Grantor = to
			}
			a.add(g)
		}
		m.Grants = a.grants
	}
	m.Owner = to
}
