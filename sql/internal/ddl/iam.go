package ddl

import (
	"regexp"
	"slices"
	"sync"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

var iamARN = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^arn:aws[-a-z]*:iam::\d{12}:(?:role|user)/\S+$`)
})

// mapIAM is AWS IAM GRANT or AWS IAM REVOKE.
func (c *change) mapIAM(s *parse.IAMGrant) error {
	if !iamARN().MatchString(s.ARN) {
		return rules.MalformedARN.Err()
	}
	role, err := c.trustedRole(s)
	if err != nil {
		return err
	}
	switch i := findMapping(role, s.ARN); {
	case s.Revoke && i < 0:
		return rules.UnmappedARN.Err(s.ARN)
	case s.Revoke:
		c.editRole(role.ID, func(r *catalog.Role) { r.IAM = slices.Delete(r.IAM, i, i+1) })
	case !role.Login:
		return rules.MappingNeedsLogin.Err(role.Name)
	case i >= 0:
		c.notice(`IAM role "%s" has already been granted access to role "%s" by role "%s"`, s.ARN, role.Name, c.roleByID(role.IAM[i].Grantor).Name)
	default:
		m := catalog.IAMMapping{ID: c.identityID(s.ARN), Grantor: c.env.User, ARN: s.ARN}
		c.editRole(role.ID, func(r *catalog.Role) { r.IAM = append(r.IAM, m) })
	}
	return nil
}

// trustedRole returns the statement's role, if the current role may map it.
func (c *change) trustedRole(s *parse.IAMGrant) (*catalog.Role, error) {
	role, err := c.role(roleNamed(s.Role))
	switch {
	case err != nil:
		return nil, err
	case role.ID == catalog.SuperuserID:
		return nil, invalidGrant(`cannot establish trust with role "%s"`, role.Name).
			WithDetail("cannot GRANT/REVOKE IAM for roles with the SUPERUSER attribute")
	case c.administers(role):
		return role, nil
	}
	verb, preposition := grantVerb(s.Revoke), "to"
	if s.Revoke {
		preposition = "from"
	}
	return nil, rules.MappingDenied.Err(verb, role.Name).
		WithDetail(`Only roles with the ADMIN option on role "%s" may %s IAM trust %s this role.`, role.Name, verb, preposition)
}

func findMapping(role *catalog.Role, arn string) int {
	return slices.IndexFunc(role.IAM, func(m catalog.IAMMapping) bool { return m.ARN == arn })
}

// identityID returns the oid that an ARN has in other mappings, or a new one.
func (c *change) identityID(arn string) catalog.OID {
	for role := range catalog.All[*catalog.Role](c.env.Catalog) {
		if i := findMapping(role, arn); i >= 0 {
			return role.IAM[i].ID
		}
	}
	return c.txn.NewOID()
}
