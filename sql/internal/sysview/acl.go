package sysview

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerACLs(r *fn.Registry) {
	addCatalog(r, pgDefaultACLID, "pg_default_acl", derived(defaultACLRows))
	list := types.ACLItem.ArrayOf()
	addStable(r, "acldefault", fn.Args(types.Char, types.Oid), list, aclDefault)
	addStable(r, "makeaclitem", fn.Args(types.Oid, types.Oid, types.Text, types.Bool), types.ACLItem, makeACLItem)
	addStable(r, "aclcontains", fn.Args(list, types.ACLItem), types.Bool, aclContains)
	r.Operator("@>", fn.Args(list, types.ACLItem), types.Bool, aclContains).Volatility = catalog.Stable
	addRows(r, "aclexplode", fn.Args(list), aclExplode)
}

// The privileges that only the database has. No descriptor records them.
const (
	temporary = catalog.Create << (iota + 1)
	connect
)

// privilegeWords names the bits of catalog.Privileges from the lowest, as types.ACLLetters does.
var privilegeWords = []string{
	"INSERT", "SELECT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER", "EXECUTE", "USAGE", "CREATE", "TEMPORARY", "CONNECT", "SET", "ALTER SYSTEM",
}

// granted yields the position of each privilege of a grant, and whether it is grantable.
func granted(g catalog.Grant) iter.Seq2[int, bool] {
	return func(yield func(int, bool) bool) {
		for bit := range privilegeWords {
			if g.Privileges>>bit&1 != 0 && !yield(bit, g.Grantable>>bit&1 != 0) {
				return
			}
		}
	}
}

// aclOf returns nil for a user's object whose privileges were never changed, or
// only those of its columns.
func aclOf(cat *catalog.Catalog, o catalog.Object) []aclItem {
	if m := o.Header(); (m.Grants == nil || onlyColumnsGranted(m)) && m.ID >= catalog.FirstUserID {
		return nil
	}
	return append([]aclItem{}, aclItems(cat, catalog.GrantsOf(o), 0)...)
}

func onlyColumnsGranted(m *catalog.Meta) bool {
	owner := catalog.Grant{Grantee: m.Owner, Grantor: m.Owner, Privileges: catalog.TablePrivileges}
	return len(m.Grants) > 1 && m.Grants[0] == owner && !slices.ContainsFunc(m.Grants[1:], func(g catalog.Grant) bool { return g.Column == 0 })
}

type pgDefaultACL struct {
	OID, Defaclrole, Defaclnamespace oid
	Defaclobjtype                    char
	Defaclacl                        []aclItem
}

func defaultACLRows(env *fn.Env) (rows []pgDefaultACL, _ error) {
	for role := range catalog.All[*catalog.Role](env.Catalog) {
		for _, d := range role.Defaults {
			rows = append(rows, pgDefaultACL{d.ID, role.ID, d.Schema, char(d.Kind), append([]aclItem{}, aclItems(env.Catalog, d.Grants, 0)...)})
		}
	}
	return rows, nil
}

// aclItems prints the grants on one column, or on the whole object for column 0.
func aclItems(cat *catalog.Catalog, grants []catalog.Grant, column int) (items []aclItem) {
	for _, g := range grants {
		if g.Column != column {
			continue
		}
		item := aclName(cat, g.Grantee) + "="
		for bit, grantable := range granted(g) {
			item += types.ACLLetters[bit:bit+1] + when(grantable, "*")
		}
		items = append(items, aclItem(item+"/"+aclName(cat, g.Grantor)))
	}
	return items
}

func aclName(cat *catalog.Catalog, id oid) string {
	role := catalog.Get[*catalog.Role](cat, id)
	if role == nil {
		return when(id != 0, strconv.Itoa(int(id)))
	}
	if strings.ContainsFunc(role.Name, func(c rune) bool {
		return c > unicode.MaxASCII || c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
	}) {
		return `"` + strings.ReplaceAll(role.Name, `"`, `""`) + `"`
	}
	return role.Name
}

func aclDefault(c fn.Call, args []types.Value) (types.Value, error) {
	owner := oidOf(args[1])
	m := catalog.Meta{ID: catalog.FirstUserID, Owner: owner}
	var grants []catalog.Grant
	switch kind := args[0].Str(); kind {
	case "r":
		grants = catalog.GrantsOf(&catalog.Table{Meta: m})
	case "s":
		grants = catalog.GrantsOf(&catalog.Sequence{Meta: m})
	case "f":
		grants = catalog.GrantsOf(&catalog.Function{Meta: m})
	case "n":
		grants = catalog.GrantsOf(&catalog.Schema{Meta: m})
	case "T", "l":
		grants = catalog.GrantsOf(&catalog.Domain{Meta: m})
	case "d":
		grants = databaseGrants(owner)
	case "F", "S", "t", "L":
		own := map[string]catalog.Privileges{"t": catalog.Create, "L": catalog.Select | catalog.Update}[kind]
		grants = []catalog.Grant{{Grantee: owner, Grantor: owner, Privileges: cmp.Or(own, catalog.Usage)}}
	case "c":
	default:
		return types.Null, pgerr.New(pgerrcode.InternalError, "unrecognized object type abbreviation: %s", kind)
	}
	return textList(types.ACLItem, aclItems(c.Catalog, grants, 0)), nil
}

func databaseGrants(owner oid) []catalog.Grant {
	return []catalog.Grant{
		{Grantor: owner, Privileges: temporary | connect},
		{Grantee: owner, Grantor: owner, Privileges: catalog.Create | temporary | connect},
	}
}

func makeACLItem(c fn.Call, args []types.Value) (types.Value, error) {
	privileges, withOption, err := parsePrivileges(args[2].Str(), ^catalog.Privileges(0))
	if withOption != 0 {
		err = errPrivilegeType(args[2].Str())
	}
	g := catalog.Grant{Grantee: oidOf(args[0]), Grantor: oidOf(args[1]), Privileges: privileges, Grantable: choose(args[3].Bool(), privileges, 0)}
	return types.NewString(string(aclItems(c.Catalog, []catalog.Grant{g}, 0)[0])), err
}

func aclContains(c fn.Call, args []types.Value) (types.Value, error) {
	held, errHeld := aclExplode(c, args)
	wanted, errWanted := aclExplode(c, []types.Value{types.NewList(types.ACLItem, args[1:2])})
	lacking := slices.ContainsFunc(wanted, func(w explodedGrant) bool {
		return !slices.Contains(held, w) && !slices.Contains(held, explodedGrant{w.Grantor, w.Grantee, w.PrivilegeType, true})
	})
	return types.NewBool(!lacking), cmp.Or(errHeld, errWanted)
}

type explodedGrant struct {
	Grantor, Grantee oid
	PrivilegeType    string
	IsGrantable      bool
}

func aclExplode(c fn.Call, args []types.Value) (rows []explodedGrant, _ error) {
	for _, item := range args[0].Array().Values {
		if item.IsNull() {
			return nil, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "ACL arrays must not contain null values")
		}
		g, err := parseACLItem(c.Catalog, item.Str())
		if err != nil {
			return nil, err
		}
		for bit, grantable := range granted(g) {
			rows = append(rows, explodedGrant{g.Grantor, g.Grantee, privilegeWords[bit], grantable})
		}
	}
	return rows, nil
}

func parseACLItem(cat *catalog.Catalog, item string) (g catalog.Grant, _ error) {
	grantee, letters, grantor, err := types.SplitACLItem(item)
	if err != nil {
		return g, err
	}
	var latest catalog.Privileges
	for _, letter := range letters {
		if letter == '*' {
			g.Grantable |= latest
		} else {
			latest = 1 << strings.IndexRune(types.ACLLetters, letter)
			g.Privileges |= latest
		}
	}
	g.Grantee, err = parseACLName(cat, grantee)
	if err == nil {
		g.Grantor, err = parseACLName(cat, grantor)
	}
	return g, err
}

func parseACLName(cat *catalog.Catalog, text string) (oid, error) {
	switch {
	case text == "":
		return 0, nil
	case text[0] == '"':
		text = strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
	}
	return resolve.RoleID(cat, text)
}
