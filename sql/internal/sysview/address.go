package sysview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// registerAddresses adds the functions that say what an address of pg_depend stands for.
func registerAddresses(r *fn.Registry) {
	args := fn.Args(types.Oid, types.Oid, types.Int4)
	addStable(r, "pg_describe_object", args, types.Text, func(c fn.Call, args []types.Value) (types.Value, error) {
		found, err := identify(c.Env, addressArg(args))
		return textOrNull(found.description), err
	})
	addRows(r, "pg_identify_object", args, func(c fn.Call, args []types.Value) ([]identity, error) {
		found, err := identify(c.Env, addressArg(args))
		return []identity{found.identity}, err
	})
}

func addressArg(args []types.Value) address {
	return address{oidOf(args[0]), oidOf(args[1]), int32(args[2].Int())}
}

// identity names an object whatever the search path. Name is set only if it finds
// the object in its schema.
type identity struct{ Type, Schema, Name, Identity string }

// identified is empty but for its Type if there is no such object.
type identified struct {
	identity
	// description is what a message would call the object.
	description string
}

// classWords has the kind of object that each catalog lists.
var classWords = map[oid]string{
	pgClassID: "relation", pgTypeID: "type", pgProcID: "routine", pgAuthidID: "role", pgNamespaceID: "schema",
	pgStatisticExtID: "statistics object", pgConstraintID: "constraint", pgAttrdefID: "default value", pgRewriteID: "rule",
	pgLanguageID: "language", pgExtensionID: "extension", pgDefaultACLID: "default acl",
}

func identify(env *fn.Env, at address) (identified, error) {
	word := classWords[at.Classid]
	found := identified{identity: identity{Type: word}}
	switch at.Classid {
	case 0:
	case pgConstraintID:
		if c, ok := findConstraint(env.Catalog, at.Objid); ok {
			found = identifyConstraint(env, c)
		}
	case pgAttrdefID, pgRewriteID:
		relation, number := splitPartID(at.Objid)
		if o := env.Catalog.Object(relation); o != nil && number <= len(resolve.Columns(o)) {
			found = identifyPart(env, o, number)
		}
	case pgDefaultACLID:
		found = cmp.Or(identifyDefaults(env, at.Objid), found)
	case pgLanguageID, pgExtensionID:
		name := when(at.Objid == extensionID, "plpgsql")
		if i := slices.IndexFunc(languages, func(l pgLanguage) bool { return l.OID == at.Objid }); i >= 0 {
			name = string(languages[i].Lanname)
		}
		found = identified{identity{word, "", name, name}, when(name != "", word+" "+name)}
	default:
		if word == "" {
			return found, pgerr.NotImplemented("naming the objects of catalog %d", at.Classid)
		}
		if o := objectIn(env, at.Classid, at.Objid); o != nil && int(at.Objsubid) <= len(resolve.Columns(o)) {
			found = identifyObject(env, o, int(at.Objsubid))
		}
	}
	return found, nil
}

func identifyObject(env *fn.Env, o catalog.Object, column int) identified {
	m := o.Header()
	found := identified{identity{resolve.Kind(o), quotedSchema(env, o), parse.QuoteIdent(m.Name), ""}, resolve.Describe(env, o, column)}
	found.Identity = when(found.Schema != "", found.Schema+".") + found.Name
	switch o := o.(type) {
	case *catalog.Domain:
		found.description = "type " + typeNameByID(env, o.ID)
		if ref, ok := resolve.KnownTypeByID(env.Catalog, o.ID); ok {
			found.Identity = qualifiedTypeName(env, ref)
		}
	case *catalog.Function:
		inputs := lists.Map(resolve.InputTypes(o), func(ref catalog.TypeRef) string { return qualifiedTypeName(env, ref) })
		found.Type = map[char]string{"f": "function", "w": "function", "p": "procedure", "a": "aggregate"}[routine{o}.kind()]
		found.Name, found.Identity = "", found.Identity+"("+strings.Join(inputs, ",")+")"
	}
	if column > 0 {
		found.Type += " column"
		found.Identity += "." + parse.QuoteIdent(resolve.Columns(o)[column-1].Name)
	}
	return found
}

// qualifiedTypeName leaves the schema out only where the grammar has words for the type.
func qualifiedTypeName(env *fn.Env, ref catalog.TypeRef) string {
	withoutPath := *env
	withoutPath.SearchPath = nil
	t := cmp.Or(resolve.BaseType(ref).Elem, resolve.BaseType(ref))
	needsSchema := ref.Domain == 0 && ref.RowOf == 0 && t.SQLName == t.Name && parse.QuoteIdent(t.Name) == t.Name
	return when(needsSchema, "pg_catalog.") + resolve.TypeName(&withoutPath, ref.Unmodified())
}

func quotedSchema(env *fn.Env, o catalog.Object) string {
	return when(o.Header().Schema != 0, parse.QuoteIdent(env.Catalog.SchemaName(o)))
}

func identifyConstraint(env *fn.Env, c constraint) identified {
	holder := identifyObject(env, c.holder(), 0)
	return identified{
		identity{choose(c.table != nil, "table", "domain") + " constraint", holder.Schema, "", parse.QuoteIdent(c.Name) + " on " + holder.Identity},
		"constraint " + c.Name + when(c.table != nil, " on "+holder.description),
	}
}

// identifyPart names the default of a column, or with number 0 a view's rule.
func identifyPart(env *fn.Env, o catalog.Object, number int) identified {
	holder := identifyObject(env, o, number)
	if number == 0 {
		return identified{identity{Type: "rule", Identity: `"_RETURN" on ` + holder.Identity}, "rule _RETURN on " + holder.description}
	}
	return identified{identity{Type: "default value", Identity: "for " + holder.Identity}, "default value for " + holder.description}
}

func identifyDefaults(env *fn.Env, id oid) identified {
	for role := range catalog.All[*catalog.Role](env.Catalog) {
		for _, d := range role.Defaults {
			if d.ID != id {
				continue
			}
			text := "for role " + parse.QuoteIdent(role.Name)
			if d.Schema != 0 {
				text += " in schema " + parse.QuoteIdent(env.Catalog.Object(d.Schema).Header().Name)
			}
			text += " on " + choose(d.Kind == "r", "tables", resolve.DefaultKinds[d.Kind])
			return identified{identity{Type: "default acl", Identity: text}, resolve.DescribeDefaults(env, role, d)}
		}
	}
	return identified{}
}
