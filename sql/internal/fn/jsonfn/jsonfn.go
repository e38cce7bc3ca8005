// Package jsonfn holds the casts, operators, functions and aggregates of json
// and jsonb.
package jsonfn

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

// form is json or jsonb, for the functions that read both alike.
type form[D jsondoc.Document[D]] struct {
	typ *types.Type
	// open returns a value as a document, and peek one whose strings will not be read.
	open func(types.Value) (D, error)
	peek func(types.Value) D
}

var (
	textForm = form[jsondoc.Text]{
		typ:  types.JSON,
		open: func(v types.Value) (jsondoc.Text, error) { return jsondoc.Open(v.Str()) },
		peek: func(v types.Value) jsondoc.Text { return jsondoc.Trim(v.Str()) },
	}
	binaryForm = form[jsondoc.Node]{
		typ:  types.JSONB,
		open: func(v types.Value) (jsondoc.Node, error) { return v.JSONB(), nil },
		peek: types.Value.JSONB,
	}
	textArray = types.Text.ArrayOf()
)

// Register adds the package's casts, operators, functions and aggregates.
func Register(r *fn.Registry) {
	textForm.register(r)
	binaryForm.register(r)
	registerCasts(r)
	registerEncoders(r)
	registerPredicates(r)
	registerEdits(r)
	registerPaths(r)
	for _, t := range fn.Args(types.JSON, types.JSONB) {
		registerConstructors(r, t)
		registerAggregates(r, t)
	}
}

func (f form[D]) register(r *fn.Registry) {
	f.registerExtraction(r)
	f.registerExpansion(r)
	f.registerPopulation(r)
}

// name returns the name of the form's function, such as jsonb_each for each.
func (f form[D]) name(suffix string) string { return f.typ.Name + "_" + suffix }

func (f form[D]) isBinary() bool { return f.typ == types.JSONB }

// output is how a function returns part of a document: in its form, or as text.
type output[D any] struct {
	suffix string
	typ    *types.Type
	value  func(D) types.Value
}

func (f form[D]) outputs() (same, text output[D]) {
	same = output[D]{"", f.typ, func(d D) types.Value { return types.NewString(string(d)) }}
	text = output[D]{"_text", types.Text, func(d D) types.Value {
		if d.Kind() == jsondoc.KindNull {
			return types.Null
		}
		return types.NewString(d.Content())
	}}
	return same, text
}

// addStable registers a function whose result follows the connection's settings.
func addStable(r *fn.Registry, f fn.Func) {
	f.Volatility = catalog.Stable
	r.Add(f)
}

// jsonbResult turns what a constructor of jsondoc returns into a function's result.
func jsonbResult(n jsondoc.Node, err error) (types.Value, error) {
	if err != nil {
		return types.Null, err
	}
	return types.NewJSONB(n), nil
}
