// Package resolve finds objects by name along the search path, and names them
// so that the search path would find them again. It treats the catalog's
// objects and the registry's built-in ones alike.
package resolve

import (
	"iter"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Name is a name as it was written. It prints without quotes, as messages have it.
type Name parse.Name

func (n Name) String() string {
	if n.Schema == "" {
		return n.Name
	}
	return n.Schema + "." + n.Name
}

// Dotted reads a name from its parts, of which the first of three is the database.
func Dotted(env *fn.Env, parts []string) (Name, error) {
	switch len(parts) {
	case 1:
		return Name{Name: parts[0]}, nil
	case 2:
		return Name{parts[0], parts[1]}, nil
	case 3:
		if !isOwnDatabase(env, parts[0]) {
			return Name{}, pgerr.New(pgerrcode.FeatureNotSupported, "cross-database references are not implemented: %s", strings.Join(parts, "."))
		}
		return Name{parts[1], parts[2]}, nil
	}
	return Name{}, pgerr.New(pgerrcode.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(parts, "."))
}

// Searched is Dotted for a name that is about to be looked up, which the current
// role must be allowed to do in its schema.
func Searched(env *fn.Env, parts []string) (Name, error) {
	name, err := Dotted(env, parts)
	if err != nil {
		return Name{}, err
	}
	return name, mayLookIn(env, name.Schema)
}

// isOwnDatabase tests the first part of a name of three.
func isOwnDatabase(env *fn.Env, name string) bool {
	env.DatabaseNames++
	return name == env.Session.Identity().Database
}

// Schema returns the schema with that name.
func Schema(env *fn.Env, name string) (*catalog.Schema, error) {
	if s := catalog.Find[*catalog.Schema](env.Catalog, 0, name); s != nil {
		return s, nil
	}
	return nil, pgerr.New(pgerrcode.InvalidSchemaName, `schema "%s" does not exist`, name)
}

// Role returns the role with that name.
func Role(cat *catalog.Catalog, name string) (*catalog.Role, error) {
	if role := catalog.Find[*catalog.Role](cat, 0, name); role != nil {
		return role, nil
	}
	return nil, pgerr.New(pgerrcode.UndefinedObject, `role "%s" does not exist`, name)
}

// RoleID is Role for a caller that wants only the oid.
func RoleID(cat *catalog.Catalog, name string) (catalog.OID, error) {
	role, err := Role(cat, name)
	if err != nil {
		return 0, err
	}
	return role.ID, nil
}

// CreationSchema returns the named schema, or the search path's first if name is empty.
func CreationSchema(env *fn.Env, name string) (*catalog.Schema, error) {
	if name == "pg_temp" {
		return nil, rules.TemporaryObject.Err("TEMPORARY or TEMP object", "CREATE")
	}
	if name != "" {
		return Schema(env, name)
	}
	if len(env.SearchPath) == 0 {
		return nil, pgerr.New(pgerrcode.InvalidSchemaName, "no schema has been selected to create in")
	}
	return catalog.Get[*catalog.Schema](env.Catalog, env.SearchPath[0]), nil
}

// SearchPath returns those schemas of a search_path that exist, and that the current role may use.
func SearchPath(env *fn.Env, names []string) []catalog.OID {
	ids := make([]catalog.OID, 0, len(names))
	for _, name := range names {
		if role := catalog.Get[*catalog.Role](env.Catalog, env.User); name == "$user" && role != nil {
			name = role.Name
		}
		schema := catalog.Find[*catalog.Schema](env.Catalog, 0, name)
		if schema != nil && !slices.Contains(ids, schema.ID) && env.Holds(schema, 0, catalog.Usage) {
			ids = append(ids, schema.ID)
		}
	}
	return ids
}

// Schemas yields the schemas in which to look for a name, in order: the named
// one if it exists, or those of the search path if schema is empty.
func Schemas(env *fn.Env, schema string) iter.Seq[catalog.OID] {
	return func(yield func(catalog.OID) bool) {
		if schema != "" {
			if s := catalog.Find[*catalog.Schema](env.Catalog, 0, schema); s != nil && !yield(s.ID) {
				return
			}
			if env.Registry.IsEmulator(schema) {
				yield(catalog.EmulatorID)
			}
			return
		}
		if slices.Contains(env.SearchPath, catalog.PgCatalogID) || yield(catalog.PgCatalogID) {
			slices.Values(env.SearchPath)(yield)
		}
	}
}

// Object returns the catalog's object or the system table with that oid, or nil.
func Object(env *fn.Env, id catalog.OID) catalog.Object {
	if t := env.Registry.TableByID(id); t != nil {
		return t
	}
	return env.Catalog.Object(id)
}

// FindRelation returns a table, view, index, sequence or *fn.SystemTable, or nil.
func FindRelation(env *fn.Env, name Name) catalog.Object {
	for schema := range Schemas(env, name.Schema) {
		if o := relationIn(env, schema, name.Name); o != nil {
			return o
		}
	}
	return nil
}

func relationIn(env *fn.Env, schema catalog.OID, name string) catalog.Object {
	if t := env.Registry.Table(schema, name); t != nil {
		return t
	}
	return env.Catalog.Relation(schema, name)
}

// RelationName is Dotted for a relation in a parse tree.
func RelationName(env *fn.Env, rv *pg.RangeVar) (Name, error) {
	name := Name(parse.NameOf(rv))
	if rv.Catalogname != "" && !isOwnDatabase(env, rv.Catalogname) {
		return Name{}, pgerr.New(pgerrcode.FeatureNotSupported, `cross-database references are not implemented: "%s.%s"`, rv.Catalogname, name).At(rv.Location)
	}
	return name, nil
}

// Relation is FindRelation for a name in a parse tree, and fails if there is none.
func Relation(env *fn.Env, rv *pg.RangeVar) (catalog.Object, error) {
	name, err := RelationName(env, rv)
	if err != nil {
		return nil, err
	}
	if err := mayLookIn(env, name.Schema); err != nil {
		return nil, pgerr.Locate(err, rv.Location)
	}
	if o := FindRelation(env, name); o != nil {
		return o, nil
	}
	return nil, noRelation(name).At(rv.Location)
}

func noRelation(name Name) *pgerr.Error {
	if pgcatalog.IsIndex(name.Name) && (name.Schema == "" || name.Schema == "pg_catalog") {
		return pgerr.NotImplemented("the system index %s", name.Name)
	}
	return pgerr.New(pgerrcode.UndefinedTable, `relation "%s" does not exist`, name)
}

// Visible reports whether the search path finds a relation, domain, function or
// statistics object by its bare name.
func Visible(env *fn.Env, o catalog.Object) bool {
	m := o.Header()
	for schema := range Schemas(env, "") {
		if schema == m.Schema {
			return true
		}
		if hides(env, schema, o) {
			return false
		}
	}
	return false
}

// hides reports whether a schema holds something that a search would take for o.
func hides(env *fn.Env, schema catalog.OID, o catalog.Object) bool {
	name := o.Header().Name
	switch o := o.(type) {
	case *catalog.Domain:
		_, found := typeIn(env, schema, name)
		return found
	case *catalog.Statistics:
		return catalog.Find[*catalog.Statistics](env.Catalog, schema, name) != nil
	case *catalog.Function:
		return Overload(env.Catalog, schema, o) != nil
	}
	return relationIn(env, schema, name) != nil
}

// Overload returns the function of a schema that has f's name and inputs, or nil.
func Overload(c *catalog.Catalog, schema catalog.OID, f *catalog.Function) *catalog.Function {
	for other := range catalog.Named[*catalog.Function](c, schema, f.Name) {
		if slices.Equal(InputTypes(other), InputTypes(f)) {
			return other
		}
	}
	return nil
}

// InputTypes returns the types that tell a function from others of its name.
func InputTypes(f *catalog.Function) (inputs []catalog.TypeRef) {
	for _, p := range f.Params {
		if p.IsInput() {
			inputs = append(inputs, p.Type.Unmodified())
		}
	}
	return inputs
}

// QualifiedName returns an object's quoted name with that of its schema.
func QualifiedName(c *catalog.Catalog, o catalog.Object) string {
	return parse.QuoteIdent(c.SchemaName(o)) + "." + parse.QuoteIdent(o.Header().Name)
}

// ShortName returns an object's quoted name, qualified only if it is not Visible.
func ShortName(env *fn.Env, o catalog.Object) string {
	if Visible(env, o) {
		return parse.QuoteIdent(o.Header().Name)
	}
	return QualifiedName(env.Catalog, o)
}
