package growth

import (
	"cmp"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/parse"
)

var setFunctions = []string{
	"generate_series", "generate_subscripts", "unnest", "string_to_table", "regexp_split_to_table", "regexp_matches", "jsonb_path_query",
	"json_array_elements", "json_array_elements_text", "json_each", "json_each_text", "json_object_keys", "json_to_recordset", "json_populate_recordset",
	"jsonb_array_elements", "jsonb_array_elements_text", "jsonb_each", "jsonb_each_text", "jsonb_object_keys", "jsonb_to_recordset", "jsonb_populate_recordset",
}

// expansion returns a table with whose rows those of a set-returning function grow: by its own
// queries, or up to a count or over an array that it is given. Otherwise it returns "".
func (sc scope) expansion(e *pg.Node) (table string) {
	parse.Walk(e, func(m proto.Message) bool {
		if call, isCall := m.(*pg.FuncCall); isCall {
			own := sc.extentOfCall(call)
			table = cmp.Or(table, own.rows)
			if own.followsArguments || slices.Contains(setFunctions, parse.FunctionName(call)) {
				table = cmp.Or(table, sc.argumentsGrowWith(call))
			}
		}
		_, isSubquery := m.(*pg.SubLink) // which gives one value
		return !isSubquery
	})
	return table
}

func (sc scope) argumentsGrowWith(call *pg.FuncCall) string {
	if len(call.Args) == 1 && listsMembers(call.Args[0]) {
		return ""
	}
	links := parse.Find[*pg.SubLink](call)
	for _, link := range links {
		if link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK {
			return sc.growsWith(link.Subselect)
		}
	}
	isSummary := func(inner *pg.FuncCall) bool { return IsAggregate(inner) || sc.extentOfCall(inner).value != "" }
	if links != nil || parse.Find[*pg.ColumnRef](call) != nil || slices.ContainsFunc(parse.Find[*pg.FuncCall](call), isSummary) {
		return sc.summarized
	}
	return ""
}

// listsMembers recognises an array or a document that has as many members as are written.
func listsMembers(e *pg.Node) bool {
	builders := []string{"json_build_object", "jsonb_build_object", "json_build_array", "jsonb_build_array"}
	return e.GetAArrayExpr() != nil || slices.Contains(builders, parse.FunctionName(e.GetFuncCall()))
}

// extent names the tables with which the result of a view or a function grows. Each may be "".
type extent struct {
	// rows is for a set, value for a single result such as a count, and elements for one that is an array.
	rows, value, elements string
	// followsArguments is set for a set that may be as large as an argument says.
	followsArguments bool
}

// definition is a view, or a function with the constants that it is called with.
type definition struct {
	id        catalog.OID
	constants string
}

// remembered computes an extent once. A definition that leads back to itself adds nothing there.
func (sc scope) remembered(d definition, compute func() extent) extent {
	if _, isKnown := sc.definitions[d]; !isKnown {
		sc.definitions[d] = extent{}
		sc.definitions[d] = compute()
	}
	return sc.definitions[d]
}

func (sc scope) extentOfView(view *catalog.View) extent {
	return sc.remembered(definition{id: view.ID}, func() extent {
		query, _ := parse.Tree(view.Query.SQL) // The server has printed it.
		return extent{rows: sc.of(query).growsWith(query)}
	})
}

// extentOfCall takes the worst of the user's functions that have as many inputs as a call needs.
func (sc scope) extentOfCall(call *pg.FuncCall) (worst extent) {
	for _, f := range sc.schema.Functions(call) {
		constants, fits := constantArguments(f, call)
		if !fits {
			continue
		}
		e := sc.remembered(definition{f.ID, fmt.Sprint(constants)}, func() extent { return sc.extentOfFunction(f, constants) })
		worst = extent{cmp.Or(worst.rows, e.rows), cmp.Or(worst.value, e.value), cmp.Or(worst.elements, e.elements), worst.followsArguments || e.followsArguments}
	}
	return worst
}

// ArgumentFor returns what a call gives the input with a position and a name, or nil.
func ArgumentFor(call *pg.FuncCall, position int, name string) *pg.Node {
	for i, arg := range call.Args {
		switch named := arg.GetNamedArgExpr(); {
		case named == nil && i == position:
			return arg
		case named != nil && named.Name == name:
			return named.Arg
		}
	}
	return nil
}

// constantArguments returns the constant that each input gets, by its name and as $1, where it gets one.
func constantArguments(f *catalog.Function, call *pg.FuncCall) (constants map[string]*pg.A_Const, fits bool) {
	constants, inputs := map[string]*pg.A_Const{}, f.Inputs()
	for i, p := range inputs {
		value := ArgumentFor(call, i, p.Name)
		switch {
		case p.Mode == catalog.ParamVariadic:
			return constants, true
		case value == nil && p.Default == nil:
			return nil, false
		case value == nil:
			value = storedTree(p.Default)
		}
		if constant := parse.Uncast(value).GetAConst(); constant != nil {
			constants[p.Name], constants[fmt.Sprint("$", i+1)] = constant, constant
		}
	}
	return constants, len(call.Args) <= len(inputs)
}

func (sc scope) extentOfFunction(f *catalog.Function, constants map[string]*pg.A_Const) (e extent) {
	var trees, results []*pg.Node
	body, hasOpenLoop := bodies.Read(f.Body.SQL), false
	for _, s := range body.Statements {
		tree := withConstants(s.Text, constants)
		trees = append(trees, tree)
		if s.IsResult {
			results = append(results, tree)
		}
	}
	for _, l := range body.Loops {
		if l.Returns {
			results, hasOpenLoop = append(results, withConstants(l.Query, constants)), hasOpenLoop || l.IsOpen
		}
	}
	if f.Language == catalog.SQL && trees != nil {
		results = trees[len(trees)-1:]
	}
	sc.schema = sc.schema.Within(f)
	inner := sc.of(trees...)
	if !f.ReturnsSet {
		e.value = inner.summarized
		if result := f.Result.Type(); result != nil && result.Elem != nil {
			e.elements = inner.summarized
		}
		return e
	}
	for _, result := range results {
		e.rows = cmp.Or(e.rows, inner.growsWith(result))
		e.followsArguments = e.followsArguments || slices.ContainsFunc(parse.Find[*pg.FuncCall](result), sc.mayReturnSet)
	}
	if hasOpenLoop {
		e.rows, e.followsArguments = cmp.Or(e.rows, inner.summarized), true
	}
	return e
}

func (sc scope) mayReturnSet(call *pg.FuncCall) bool {
	return slices.Contains(setFunctions, parse.FunctionName(call)) || sc.extentOfCall(call).followsArguments
}

// withConstants returns a statement of a function with the constants in place of the parameters
// that end a range or give a LIMIT. It returns nil for what is no statement.
func withConstants(text string, constants map[string]*pg.A_Const) *pg.Node {
	tree, _ := parse.Tree(text)
	var places []*pg.Node
	for _, q := range parse.Find[*pg.SelectStmt](tree) {
		places = append(places, q.LimitCount)
	}
	for _, e := range parse.Find[*pg.A_Expr](tree) {
		if e.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN {
			places = append(places, e.Rexpr.GetList().Items...)
		}
	}
	for _, place := range places {
		_, name := parse.ColumnOf(place.GetColumnRef())
		if name == "" {
			name = fmt.Sprint("$", place.GetParamRef().GetNumber())
		}
		if constant := constants[name]; constant != nil {
			place.Node = &pg.Node_AConst{AConst: constant}
		}
	}
	return tree
}
