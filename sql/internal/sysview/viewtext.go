package sysview

import (
	"fmt"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/deparse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

// viewText returns the query of a view, or "" for another object. Tools cut off
// the semicolon that PostgreSQL ends it with.
func viewText(printer deparse.Printer, o catalog.Object) (string, error) {
	if v, ok := o.(*fn.SystemTable); ok && v.IsView {
		return systemViewText(v), nil
	}
	v, ok := o.(*catalog.View)
	if !ok {
		return "", nil
	}
	source, err := bind.ViewSource(printer.Env, v)
	if err != nil {
		// A view that cannot be read must not keep a tool from listing the others.
		return " " + v.Query.SQL + ";", printer.Env.Interrupted()
	}
	names := lists.Map(v.Columns, func(c catalog.Column) string { return c.Name })
	return printer.View(source, names) + ";", nil
}

func definitionPrinter(env *fn.Env, pretty bool) deparse.Printer {
	return deparse.Printer{Env: env, Style: choose(pretty, deparse.Pretty, deparse.Indented)}
}

func getViewDef(c fn.Call, args []types.Value) (_ types.Value, err error) {
	var o catalog.Object
	if c.ArgTypes[0] == types.Oid {
		o = resolve.Object(c.Env, oidOf(args[0]))
	} else {
		o, err = findRelation(c.Env, args[0].Str())
	}
	if err != nil {
		return types.Null, err
	}
	printer := definitionPrinter(c.Env, true)
	if len(args) == 2 && c.ArgTypes[1] == types.Int4 {
		printer.Width = int(args[1].Int())
	} else {
		printer = definitionPrinter(c.Env, isPretty(args, 1))
	}
	text, err := viewText(printer, o)
	return textOrNull(text), err
}

func getRuleDef(c fn.Call, args []types.Value) (types.Value, error) {
	for v := range catalog.All[*catalog.View](c.Catalog) {
		if partID(v.ID, 0) == oidOf(args[0]) {
			text, err := viewText(definitionPrinter(c.Env, isPretty(args, 1)), v)
			return types.NewString(fmt.Sprintf("CREATE RULE \"_RETURN\" AS\n    ON SELECT TO %s DO INSTEAD %s",
				relationName(c.Env, v, isPretty(args, 1)), text)), err
		}
	}
	return types.Null, nil
}
