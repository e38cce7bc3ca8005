package sql

// On DSQL, admin owns the database. A role that owns a test database stands in for
// admin, and so is a member of admin there. No client can grant that membership.

import (
	"errors"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func isOwnership(m catalog.Membership) bool { return m.Group == catalog.AdminID }

// ownerOf returns the role that owns a test database, or nil if admin does.
func ownerOf(cat *catalog.Catalog) *catalog.Role {
	for role := range catalog.All[*catalog.Role](cat) {
		if slices.ContainsFunc(role.MemberOf, isOwnership) {
			return role
		}
	}
	return nil
}

// findOwner returns the role that the option OWNER names, or nil for admin.
func (h host) findOwner(name string) (*catalog.Role, error) {
	if name == "" || name == AdminUser {
		return nil, nil
	}
	if !h.session.ManagesTestDatabases {
		return nil, pgerr.NotImplemented("an owner other than %s, outside the database %s", AdminUser, DatabaseName)
	}
	role, err := resolve.Role(h.db.Data().Catalog(), name)
	if err == nil && role.ID < catalog.FirstUserID {
		return nil, pgerr.NotImplemented("a test database that a predefined role owns")
	}
	return role, err
}

// withOwner takes a new fork's data, and returns it with an owner, who is a role of
// another database, or nil for admin.
func withOwner(data *catalog.Database, owner *catalog.Role) (*catalog.Database, error) {
	former := ownerOf(data.Catalog())
	if former == nil && owner == nil || former != nil && owner != nil && former.Name == owner.Name {
		return data, nil
	}
	txn := data.Begin()
	if former != nil {
		role := catalog.Clone(former)
		role.MemberOf = slices.DeleteFunc(slices.Clone(role.MemberOf), isOwnership)
		txn.Put(role)
	}
	if owner != nil {
		role := localRole(txn, owner)
		ownership := catalog.Membership{Group: catalog.AdminID, Grantor: catalog.SuperuserID, Inherit: true, Set: true}
		role.MemberOf = append(slices.Clone(role.MemberOf), ownership)
		txn.Put(role)
	}
	if err := txn.Commit(); err != nil {
		return nil, errors.Join(err, data.Close())
	}
	// A reset goes back to where a fork began, which must be after this change.
	owned, err := data.Fork()
	return owned, errors.Join(err, data.Close())
}

// localRole returns a copy of the role that has the name of another database's. If there
// is none, it returns a new one with the same attributes, settings and IAM mappings.
func localRole(txn *catalog.Txn, foreign *catalog.Role) *catalog.Role {
	if role := catalog.Find[*catalog.Role](txn.Catalog(), 0, foreign.Name); role != nil {
		return catalog.Clone(role)
	}
	role := catalog.Clone(foreign)
	role.ID, role.MemberOf, role.Defaults, role.IAM = txn.NewOID(), nil, nil, nil
	for _, m := range foreign.IAM {
		role.IAM = append(role.IAM, catalog.IAMMapping{ID: txn.NewOID(), Grantor: catalog.AdminID, ARN: m.ARN})
	}
	return role
}
