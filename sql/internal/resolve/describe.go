package resolve

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Kind returns the word for o in messages.
func Kind(o catalog.Object) string {
	switch o := o.(type) {
	case *catalog.Schema:
		return "schema"
	case *catalog.Role:
		return "role"
	case *catalog.Index:
		return "index"
	case *catalog.View:
		return "view"
	case *catalog.Sequence:
		return "sequence"
	case *catalog.Domain:
		return "type"
	case *catalog.Function:
		return "function"
	case *catalog.Statistics:
		return "statistics object"
	case *fn.SystemTable:
		if o.IsView {
			return "view"
		}
	}
	return "table"
}

// Describe names an object with its kind, or with a number above 0 one of its columns.
func Describe(env *fn.Env, o catalog.Object, column int) string {
	name := ShortName(env, o)
	switch o := o.(type) {
	case *catalog.Schema, *catalog.Role:
		name = o.Header().Name
	case *catalog.Function:
		name += "(" + regNames{env}.inputList(o) + ")"
	}
	if column > 0 {
		return "column " + Columns(o)[column-1].Name + " of " + Kind(o) + " " + name
	}
	return Kind(o) + " " + name
}

// UnsupportedFor returns the error for doing something to a relation of the wrong
// kind. format has a verb for the relation's name.
func UnsupportedFor(o catalog.Object, format string) *pgerr.Error {
	return pgerr.New(pgerrcode.WrongObjectType, format, o.Header().Name).
		WithDetail("This operation is not supported for %ss.", strings.Replace(Kind(o), "index", "indexe", 1))
}

// DefaultKinds has the word for each letter of DefaultGrants.Kind.
var DefaultKinds = map[string]string{"r": "relations", "S": "sequences", "f": "functions", "T": "types", "n": "schemas"}

// DescribeDefaults names some default privileges of a role.
func DescribeDefaults(env *fn.Env, role *catalog.Role, d catalog.DefaultGrants) string {
	text := "default privileges on new " + DefaultKinds[d.Kind] + " belonging to role " + role.Name
	if d.Schema != 0 {
		text += " in " + Describe(env, env.Catalog.Object(d.Schema), 0)
	}
	return text
}
