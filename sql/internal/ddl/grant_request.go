package ddl

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// request is what a GRANT or REVOKE asks, whatever its objects.
type request struct {
	revoke, cascade bool
	// option is WITH GRANT OPTION, or GRANT OPTION FOR.
	option bool
	// all is ALL PRIVILEGES, which is content with those that can be granted.
	all        bool
	privileges catalog.Privileges
	columns    []columnRequest
	// grantees has 0 for PUBLIC.
	grantees []catalog.OID
}

type columnRequest struct {
	name       string
	privileges catalog.Privileges
}

// privilegeNames has 0 for the privileges that no object of DSQL's has.
var privilegeNames = map[string]catalog.Privileges{
	"insert": catalog.Insert, "select": catalog.Select, "update": catalog.Update, "delete": catalog.Delete,
	"truncate": catalog.Truncate, "references": catalog.References, "trigger": catalog.Trigger,
	"execute": catalog.Execute, "usage": catalog.Usage, "create": catalog.Create,
	"temp": 0, "temporary": 0, "connect": 0, "set": 0, "alter system": 0,
}

func grantVerb(revoke bool) string {
	if revoke {
		return "revoke"
	}
	return "grant"
}

// grantable returns the privileges that a statement may name for its kind of
// object, and that kind's word in errors.
func grantable(s *pg.GrantStmt) (catalog.Privileges, string) {
	switch s.Objtype {
	case pg.ObjectType_OBJECT_TABLE:
		if s.Targtype == pg.GrantTargetType_ACL_TARGET_DEFAULTS {
			return catalog.TablePrivileges, "relation"
		}
		return catalog.TablePrivileges | catalog.Usage, "relation" // TABLE may name a sequence
	case pg.ObjectType_OBJECT_TYPE:
		return catalog.Usage, "type"
	}
	return catalog.Applicable(blankObject(s.Objtype, 0)), strings.ToLower(keywords[s.Objtype])
}

func (c *change) readRequest(s *pg.GrantStmt) (*request, error) {
	r := &request{revoke: !s.IsGrant, cascade: s.Behavior == pg.DropBehavior_DROP_CASCADE, option: s.GrantOption, all: len(s.Privileges) == 0}
	if s.Grantor != nil {
		if grantor, err := c.role(s.Grantor); err != nil {
			return nil, err
		} else if grantor.ID != c.env.User {
			return nil, pgerr.New(pgerrcode.FeatureNotSupported, "grantor must be current user")
		}
	}
	for _, node := range s.Grantees {
		id, err := c.grantee(node.GetRoleSpec())
		if err != nil {
			return nil, err
		}
		r.grantees = append(r.grantees, id)
	}
	if r.all {
		r.privileges, _ = grantable(s)
	}
	return r, each(s.Privileges, func(node *pg.Node) error { return r.addPrivilege(s, node.GetAccessPriv()) })
}

func (c *change) grantee(spec *pg.RoleSpec) (catalog.OID, error) {
	if spec.Roletype == pg.RoleSpecType_ROLESPEC_PUBLIC {
		return 0, nil
	}
	role, err := c.role(spec)
	if err != nil {
		return 0, err
	}
	return role.ID, nil
}

func (r *request) addPrivilege(s *pg.GrantStmt, p *pg.AccessPriv) error {
	allowed, word := grantable(s)
	if len(p.Cols) > 0 {
		if s.Targtype == pg.GrantTargetType_ACL_TARGET_DEFAULTS {
			return invalidGrant("default privileges cannot be set for columns")
		} else if s.Objtype != pg.ObjectType_OBJECT_TABLE {
			return invalidGrant("column privileges are only valid for relations")
		}
		allowed, word = catalog.ColumnPrivileges, "column"
	}
	named, known := privilegeNames[p.PrivName]
	switch {
	case p.PrivName == "": // ALL (columns)
		named = allowed
	case !known:
		return pgerr.New(pgerrcode.SyntaxError, `unrecognized privilege type "%s"`, p.PrivName)
	case named&allowed == 0:
		return invalidGrant("invalid privilege type %s for %s", strings.ToUpper(strings.TrimSuffix(p.PrivName, "orary")), word)
	}
	for _, name := range parse.Strings(p.Cols) {
		r.columns = append(r.columns, columnRequest{name, named})
	}
	if len(p.Cols) == 0 {
		r.privileges |= named
	}
	return nil
}

// onColumns returns the privileges that the request names for each column of o.
func (r *request) onColumns(o catalog.Object) ([]catalog.Privileges, error) {
	named := make([]catalog.Privileges, len(resolve.Columns(o)))
	for _, column := range r.columns {
		position, err := resolve.Column(o, column.name)
		if err != nil {
			return nil, err
		}
		named[position] |= column.privileges
	}
	return named, nil
}

// apply grants or revokes g for each of the grantees.
func (r *request) apply(a *acl, g catalog.Grant) error {
	if r.option && !r.revoke && slices.Contains(r.grantees, 0) {
		return invalidGrant("grant options can only be granted to roles")
	}
	if r.option {
		g.Grantable = g.Privileges
	}
	if r.option && r.revoke {
		g.Privileges = 0
	}
	return each(r.grantees, func(grantee catalog.OID) error {
		g.Grantee = grantee
		if r.revoke {
			return a.remove(g, r.cascade)
		}
		if r.option && a.circular(g) {
			return invalidGrant("grant options cannot be granted back to your own grantor")
		}
		a.add(g)
		return nil
	})
}

// shortfall is the warning that the request was not met in full.
func (r *request) shortfall(amount, what string) *pgerr.Error {
	if r.revoke {
		return pgerr.Warning(pgerrcode.PrivilegeNotRevoked, "%s privileges could be revoked for %s", amount, what)
	}
	return pgerr.Warning(pgerrcode.PrivilegeNotGranted, "%s privileges were granted for %s", amount, what)
}
