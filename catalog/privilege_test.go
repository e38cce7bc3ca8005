package catalog_test

import (
	"testing"

	"github.com/dsql-local/dsql-local/catalog"
)

func TestAllowed(t *testing.T) {
	const owner, team, member, stranger = 20000, 20001, 20002, 20003
	table := &catalog.Table{Meta: catalog.Meta{ID: 20004, Owner: owner, Grants: []catalog.Grant{
		{Grantee: owner, Privileges: catalog.Insert},
		{Grantee: team, Privileges: catalog.Select, Grantable: catalog.Select},
		{Column: 2, Privileges: catalog.Update},
	}}}
	untouched := &catalog.Table{Meta: catalog.Meta{ID: 20005, Owner: team}}
	c := catalog.New().With([]catalog.Object{
		&catalog.Role{Meta: catalog.Meta{ID: team, Name: "team"}, MemberOf: []catalog.Membership{{Group: member, Inherit: true}}},
		&catalog.Role{Meta: catalog.Meta{ID: member, Name: "member"}, MemberOf: []catalog.Membership{{Group: team, Inherit: true}}},
	}, nil)
	for name, test := range map[string]struct {
		role            catalog.OID
		object          catalog.Object
		column          int
		held, grantable catalog.Privileges
	}{
		"an owner may grant what it lacks":  {owner, table, 0, catalog.Insert, catalog.TablePrivileges},
		"a member inherits":                 {member, table, 0, catalog.Select, catalog.Select},
		"a column adds to its table":        {member, table, 2, catalog.Select | catalog.Update, catalog.Select},
		"PUBLIC is everyone":                {stranger, table, 2, catalog.Update, 0},
		"another column":                    {stranger, table, 1, 0, 0},
		"a member of the owner, by default": {member, untouched, 0, catalog.TablePrivileges, catalog.TablePrivileges},
		"admin is no superuser":             {catalog.AdminID, untouched, 0, 0, 0},
		"only admin creates in public":      {stranger, c.Object(catalog.PublicID), 0, catalog.Usage, 0},
		"everyone may call a function":      {stranger, &catalog.Function{Meta: untouched.Meta}, 0, catalog.Execute, 0},
	} {
		if held, grantable := c.Allowed(test.role, test.object, test.column); held != test.held || grantable != test.grantable {
			t.Errorf("%s: holds %b and may grant %b, want %b and %b", name, held, grantable, test.held, test.grantable)
		}
	}
}
