package ddl

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
)

// settledBy lists the groups of polymorphic types in which any one settles the
// others. An element says nothing of its range type, so the ranges come first.
var settledBy = []string{
	"anyrange or anymultirange",
	"anycompatiblerange or anycompatiblemultirange",
	"anyelement, anyarray, anynonarray, anyenum, anyrange, or anymultirange",
	"anycompatible, anycompatiblearray, anycompatiblenonarray, anycompatiblerange, or anycompatiblemultirange",
}

// checkSettled fails if output is polymorphic, and no input could tell its type.
func checkSettled(output catalog.TypeRef, inputs []catalog.TypeRef) error {
	for _, group := range settledBy {
		names := strings.Fields(strings.ReplaceAll(group, ",", ""))
		isMember := func(ref catalog.TypeRef) bool { return slices.Contains(names, ref.Type().Name) }
		switch {
		case !isMember(output):
		case slices.ContainsFunc(inputs, isMember):
			return nil
		default:
			return badFunction("cannot determine result data type").
				WithDetail("A result of type %s requires at least one input of type %s.", output.Type(), group)
		}
	}
	return nil
}
