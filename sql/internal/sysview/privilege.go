package sysview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// privilegeTest is a family of functions such as has_table_privilege. Their
// arguments are a role if not the current one, an object, perhaps a column, and
// a list of privileges. Roles, objects and columns come by name or by number.
type privilegeTest struct {
	name       string
	applicable catalog.Privileges
	// find returns nil for an oid that names nothing, and fails for such a name.
	find func(c fn.Call, v types.Value, byName bool) (catalog.Object, error)
	// columns says which columns count besides the whole object.
	columns columnScope
}

type columnScope int

const (
	noColumn columnScope = iota
	oneColumn
	anyColumn
)

func registerPrivilegeTests(r *fn.Registry) {
	for _, test := range []privilegeTest{
		{"has_table_privilege", catalog.TablePrivileges, findByReg(types.RegClass, pgClassID), noColumn},
		{"has_column_privilege", catalog.ColumnPrivileges, findByReg(types.RegClass, pgClassID), oneColumn},
		{"has_any_column_privilege", catalog.ColumnPrivileges, findByReg(types.RegClass, pgClassID), anyColumn},
		{"has_sequence_privilege", catalog.Applicable(&catalog.Sequence{}), findSequenceArg, noColumn},
		{"has_schema_privilege", catalog.Applicable(&catalog.Schema{}), findSchemaArg, noColumn},
		{"has_function_privilege", catalog.Execute, findByReg(types.RegProcedure, pgProcID), noColumn},
		{"has_type_privilege", catalog.Usage, findByReg(types.RegType, pgTypeID), noColumn},
		{"has_database_privilege", catalog.Create | temporary | connect, findDatabaseArg, noColumn},
		{"has_language_privilege", catalog.Usage, findListed("language", "pg_language", true), noColumn},
		{"has_tablespace_privilege", catalog.Create, findListed("tablespace", "pg_tablespace", false), noColumn},
		{"has_server_privilege", catalog.Usage, findListed("server", "pg_foreign_server", false), noColumn},
		{"has_foreign_data_wrapper_privilege", catalog.Usage, findListed("foreign-data wrapper", "pg_foreign_data_wrapper", false), noColumn},
	} {
		columns := choose(test.columns == oneColumn, [][]*types.Type{{types.Text}, {types.Int2}}, [][]*types.Type{nil})
		for _, role := range roleArgs {
			for _, object := range fn.Args(types.Text, types.Oid) {
				for _, column := range columns {
					addStable(r, test.name, slices.Concat(role, fn.Args(object), column, fn.Args(types.Text)), types.Bool, test.eval(len(role)))
				}
			}
		}
	}
	for _, role := range roleArgs {
		for _, group := range fn.Args(types.Name, types.Oid) {
			addStable(r, "pg_has_role", slices.Concat(role, fn.Args(group, types.Text)), types.Bool, hasRole)
		}
	}
}

var roleArgs = [][]*types.Type{nil, {types.Name}, {types.Oid}}

func roleArg(c fn.Call, args []types.Value, i int) (oid, error) {
	if c.ArgTypes[i] == types.Oid {
		return oidOf(args[i]), nil
	}
	return resolve.RoleID(c.Catalog, args[i].Str())
}

// eval returns the function whose object is the argument at that position.
func (t privilegeTest) eval(at int) fn.Eval {
	return func(c fn.Call, args []types.Value) (_ types.Value, err error) {
		role := c.User
		if at > 0 && c.ArgTypes[0] == types.Name && args[0].Str() == "public" {
			role = 0
		} else if at > 0 {
			role, err = roleArg(c, args, 0)
			if err != nil {
				return types.Null, err
			}
		}
		o, errObject := t.find(c, args[at], c.ArgTypes[at] == types.Text)
		plain, withOption, errList := parsePrivileges(args[len(args)-1].Str(), t.applicable)
		if err := cmp.Or(errObject, errList); err != nil || o == nil {
			return types.Null, err
		}
		columns, err := t.columnsOf(c, o, args[at+1], c.ArgTypes[at+1] == types.Text)
		if columns == nil {
			return types.Null, err
		}
		return types.NewBool(slices.ContainsFunc(columns, func(column int) bool {
			held, grantable := c.Catalog.Allowed(role, o, column)
			return held&plain != 0 || grantable&withOption != 0
		})), nil
	}
}

// columnsOf returns the numbers of the columns to test, or nil for an unknown one.
func (t privilegeTest) columnsOf(c fn.Call, o catalog.Object, column types.Value, byName bool) ([]int, error) {
	if t.columns == oneColumn && byName {
		if slices.ContainsFunc(resolve.Columns(o), func(a catalog.Column) bool { return a.Dropped && a.Name == column.Str() }) {
			return nil, nil
		}
		number, err := findColumn(c.Catalog, o, column.Str())
		return choose(err == nil, []int{number}, nil), err
	}
	numbers := choose(t.columns == oneColumn, nil, []int{0})
	for i, a := range attributes(c.Catalog, o) {
		if !a.Dropped && (t.columns == anyColumn || t.columns == oneColumn && int64(i+1) == column.Int()) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers, nil
}

func errPrivilegeType(item string) error {
	return pgerr.New(pgerrcode.InvalidParameterValue, `unrecognized privilege type: "%s"`, strings.TrimSpace(item))
}

func parsePrivileges(list string, applicable catalog.Privileges) (plain, withOption catalog.Privileges, _ error) {
	for item := range strings.SplitSeq(list, ",") {
		word, option := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(item)), " WITH GRANT OPTION")
		bit := slices.Index(privilegeWords, choose(word == "TEMP", "TEMPORARY", word))
		switch {
		case word == "RULE" && applicable&catalog.Trigger != 0: // Nobody has this privilege of old versions.
		case bit < 0 || applicable>>bit&1 == 0:
			return 0, 0, errPrivilegeType(item)
		case option:
			withOption |= 1 << bit
		default:
			plain |= 1 << bit
		}
	}
	return plain, withOption, nil
}

// findByReg finds an object of one catalog, reading a name as a reg* type does.
func findByReg(reg *types.Type, class oid) func(fn.Call, types.Value, bool) (catalog.Object, error) {
	return func(c fn.Call, v types.Value, byName bool) (catalog.Object, error) {
		if !byName {
			return objectIn(c.Env, class, oidOf(v)), nil
		}
		id, err := resolve.Names(c.Env).Lookup(reg.OID, v.Str())
		return objectIn(c.Env, class, id), err
	}
}

// objectIn returns the object of a catalog with that oid, or nil. Built-in
// functions and types, and row types, come as descriptors made for the purpose.
func objectIn(env *fn.Env, class, id oid) catalog.Object {
	if o := resolve.Object(env, id); o != nil {
		return choose(classOf(o) == class, o, nil)
	}
	switch class {
	case pgProcID:
		if r, ok := findRoutine(env, id); ok {
			return r.Function
		}
	case pgTypeID:
		if ref, ok := resolve.KnownTypeByID(env.Catalog, id); ok && max(ref.RowOf, ref.Domain) != 0 {
			m := env.Catalog.Object(max(ref.RowOf, ref.Domain)).Header()
			return &catalog.Domain{Meta: catalog.Meta{
				ID: id, Schema: m.Schema, Name: when(id == resolve.ArrayTypeID(id), "_") + m.Name, Owner: m.Owner,
				Grants: choose(ref.Domain != 0, m.Grants, nil),
			}}
		} else if ok {
			return &catalog.Domain{Meta: catalog.Meta{ID: id, Schema: catalog.PgCatalogID, Name: resolve.BaseType(ref).Name, Owner: catalog.SuperuserID}}
		}
	}
	return nil
}

func findSequenceArg(c fn.Call, v types.Value, byName bool) (catalog.Object, error) {
	o, err := findByReg(types.RegClass, pgClassID)(c, v, byName)
	if o != nil && kindOf(o) != kindSequence {
		return nil, errNotSequence(o)
	}
	return o, err
}

func findSchemaArg(c fn.Call, v types.Value, byName bool) (catalog.Object, error) {
	if byName {
		return resolve.Schema(c.Env, v.Str())
	}
	return objectIn(c.Env, pgNamespaceID, oidOf(v)), nil
}

func findDatabaseArg(c fn.Call, v types.Value, byName bool) (catalog.Object, error) {
	db, err := findDatabase(c.Env, v, byName)
	if db == nil {
		return nil, err
	}
	owner := db.ownerIn(c.Env.Catalog)
	return &catalog.Meta{Owner: owner, Grants: databaseGrants(owner)}, nil
}

// findListed finds a row of a catalog that starts with an oid and a name, and to
// which users can add nothing. Either everyone may use such an object, or nobody.
func findListed(kind, catalogName string, public bool) func(fn.Call, types.Value, bool) (catalog.Object, error) {
	return func(c fn.Call, v types.Value, byName bool) (found catalog.Object, err error) {
		err = c.Registry.Table(catalog.PgCatalogID, catalogName).Rows(c.Env, func(row []types.Value) error {
			if byName && row[1].Str() == v.Str() || !byName && row[0].Int() == v.Int() {
				grants := []catalog.Grant{{Privileges: choose(public, catalog.Usage, 0)}}
				found = &catalog.Meta{ID: oidOf(row[0]), Owner: catalog.SuperuserID, Grants: grants}
			}
			return nil
		})
		if err == nil && found == nil && byName {
			err = pgerr.New(pgerrcode.UndefinedObject, `%s "%s" does not exist`, kind, v.Str())
		}
		return found, err
	}
}

func hasRole(c fn.Call, args []types.Value) (_ types.Value, err error) {
	role, last := c.User, len(args)-1
	if last == 2 {
		role, err = roleArg(c, args, 0)
		if err != nil {
			return types.Null, err
		}
	}
	group, err := roleArg(c, args, last-1)
	if err != nil {
		return types.Null, err
	}
	has := false
	for item := range strings.SplitSeq(args[last].Str(), ",") {
		switch word, option, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(item)), " WITH "); {
		case !slices.Contains([]string{"MEMBER", "USAGE", "SET"}, word) || !slices.Contains([]string{"", "ADMIN OPTION", "GRANT OPTION"}, option):
			return types.Null, errPrivilegeType(item)
		case option != "":
			has = has || c.Catalog.Administrator(c.Catalog.Groups(role), group) != 0
		case word == "MEMBER":
			has = has || slices.Contains(c.Catalog.Groups(role), group)
		case word == "SET":
			has = has || c.Catalog.CanBecome(role, group)
		default:
			has = has || c.Catalog.HasRole(role, group)
		}
	}
	return types.NewBool(has), nil
}
