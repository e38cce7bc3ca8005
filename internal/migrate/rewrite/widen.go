package rewrite

// A bigint does not pass for an integer, so what reads a widened column must follow it.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// parameterKey is a parameter in all the definitions of a routine. An input goes by its
// number, as in "$1", and an output by its name.
type parameterKey struct{ signature, name string }

// widenParameters makes a bigint of each integer parameter that stands for a widened
// column, in every statement that names its routine.
func (f *foresight) widenParameters(drafts []*Draft) {
	takesInteger := map[string]bool{}
	for _, d := range drafts {
		if routine := d.Node.GetCreateFunctionStmt(); slices.ContainsFunc(inputTypes(routine), isNarrowType) {
			takesInteger[parse.LastName(routine.Funcname)] = true
		}
	}
	widened := map[string][]string{}
	for name, t := range f.tables {
		widened[name.Name] = append(widened[name.Name], t.widenedColumns()...)
	}
	wide := map[parameterKey]bool{}
	for _, d := range drafts {
		if routine := d.Node.GetCreateFunctionStmt(); routine != nil {
			findWideParameters(d, routine, widened, takesInteger, wide)
		}
	}
	if len(wide) == 0 {
		return
	}
	for _, d := range drafts {
		if routine := d.Node.GetCreateFunctionStmt(); routine != nil && widenEach(routine, wide) {
			d.Changes = append(d.Changes, changed("The parameters that stand for bigint columns become bigint too.", ""))
		}
		for _, named := range parse.Find[*pg.ObjectWithArgs](d.Node) {
			if widenEach(routineNamedBy(named), wide) {
				d.Changes = append(d.Changes, exact())
			}
		}
	}
}

// routineNamedBy returns a definition with the name and the parameters that DROP, GRANT and their like give.
func routineNamedBy(named *pg.ObjectWithArgs) *pg.CreateFunctionStmt {
	return &pg.CreateFunctionStmt{Funcname: named.Objname, Parameters: named.Objfuncargs}
}

func isInput(p *pg.FunctionParameter) bool {
	return p.Mode != pg.FunctionParameterMode_FUNC_PARAM_OUT && p.Mode != pg.FunctionParameterMode_FUNC_PARAM_TABLE
}

func inputTypes(routine *pg.CreateFunctionStmt) (inputs []*pg.TypeName) {
	for _, node := range routine.GetParameters() {
		if p := node.GetFunctionParameter(); isInput(p) {
			inputs = append(inputs, p.ArgType)
		}
	}
	return inputs
}

// narrowParameters returns a routine's integer parameters. The result of SETOF integer is an output with no name.
func narrowParameters(routine *pg.CreateFunctionStmt) map[parameterKey]*pg.FunctionParameter {
	signature := parse.LastName(routine.Funcname)
	for _, t := range inputTypes(routine) {
		signature += fmt.Sprint(" ", parse.LastName(t.Names), len(t.ArrayBounds))
	}
	parameters, inputs := map[parameterKey]*pg.FunctionParameter{}, 0
	for _, node := range routine.Parameters {
		p := node.GetFunctionParameter()
		key := parameterKey{signature, p.Name}
		if isInput(p) {
			inputs++
			key.name = "$" + strconv.Itoa(inputs)
		}
		if isNarrowType(p.ArgType) {
			parameters[key] = p
		}
	}
	if result := routine.ReturnType; result.GetSetof() && isNarrowType(result) && len(routine.Parameters) == inputs {
		parameters[parameterKey{signature, ""}] = &pg.FunctionParameter{ArgType: result, Mode: pg.FunctionParameterMode_FUNC_PARAM_OUT}
	}
	return parameters
}

func widenEach(routine *pg.CreateFunctionStmt, wide map[parameterKey]bool) (isChanged bool) {
	for key, p := range narrowParameters(routine) {
		if wide[key] {
			p.ArgType.Names, isChanged = bigint().Names, true
		}
	}
	return isChanged
}

// findWideParameters adds the inputs that the body sets equal to a widened column, and the
// outputs that return one. An input that may be passed on as an integer stays.
func findWideParameters(d *Draft, routine *pg.CreateFunctionStmt, widened map[string][]string, takesInteger map[string]bool, wide map[parameterKey]bool) {
	body, _ := parse.BodyOf(routine)
	if routine.SqlBody != nil {
		body = d.Source.Text
	}
	words := bareWords(body)
	var columns []string
	for _, word := range words {
		columns = append(columns, widened[word]...)
	}
	columns = slices.Compact(slices.Sorted(slices.Values(columns)))
	passesOn := slices.ContainsFunc(words, func(word string) bool { return takesInteger[word] && word != parse.LastName(routine.Funcname) })
	returned := returnedColumns(routine, body)
	for key, p := range narrowParameters(routine) {
		isEquated := func(column string) bool { return equates(words, column, key.name) || equates(words, column, p.Name) }
		if isInput(p) && !passesOn && slices.ContainsFunc(columns, isEquated) || !isInput(p) && slices.Contains(columns, returned[p.Name]) {
			wide[key] = true
		}
	}
}

// returnedColumns gives the name of each output the column that the first RETURN QUERY has in its place, or ""
// for any other expression. Where that cannot be told, it takes the output's own name for the column's.
func returnedColumns(routine *pg.CreateFunctionStmt, body string) map[string]string {
	var query *pg.Node
	clauses := bodies.Clauses(body)
	if i := slices.IndexFunc(clauses, func(c bodies.Clause) bool { return c.Starts("return", "query") }); i >= 0 {
		query, _ = parse.Tree(bodies.TextOf(body, clauses[i][2:])) // It may be an EXECUTE.
	}
	targets := query.GetSelectStmt().GetTargetList()
	outputs := slices.DeleteFunc(parse.Find[*pg.FunctionParameter](routine), func(p *pg.FunctionParameter) bool {
		return isInput(p) && p.Mode != pg.FunctionParameterMode_FUNC_PARAM_INOUT
	})
	if len(outputs) == 0 {
		outputs = append(outputs, &pg.FunctionParameter{})
	}
	columns := map[string]string{}
	for i, p := range outputs {
		columns[p.Name] = p.Name
		if len(targets) == len(outputs) {
			columns[p.Name] = parse.LastName(targets[i].GetResTarget().Val.GetColumnRef().GetFields())
		}
	}
	return columns
}

// bareWords returns a body's tokens, with names unquoted and unqualified, and each $1 whole.
func bareWords(body string) (words []string) {
	for _, token := range parse.Tokens(body) {
		word, last := cmp.Or(token.Name(), token.Text), len(words)-1
		switch {
		case last >= 0 && words[last] == "$":
			words[last] += word
		case last >= 1 && words[last] == ".":
			words = append(words[:last-1], word)
		default:
			words = append(words, word)
		}
	}
	return words
}

func equates(words []string, a, b string) bool {
	for i := 2; i < len(words); i++ {
		if words[i-1] == "=" && (words[i-2] == a && words[i] == b || words[i-2] == b && words[i] == a) {
			return true
		}
	}
	return false
}

func (t *table) widenedColumns() (names []string) {
	for _, c := range t.columns {
		if slices.Contains(c.by.Widened, c.definition.Colname) {
			names = append(names, c.name)
		}
	}
	return names
}

// RecreateView mends the replacement of a view in which a column has become a bigint. Otherwise the
// result has no statements.
func (r *Rewriter) RecreateView(failed Statement, e *pgconn.PgError, widened map[string]bool) Rewrite {
	view := failed.Node.GetViewStmt()
	isWidened := func(ref *pg.ColumnRef) bool { return widened[parse.LastName(ref.Fields)] }
	if view == nil || e.Code != pgerrcode.InvalidTableDefinition || !strings.Contains(e.Message, "bigint") ||
		!slices.ContainsFunc(parse.Find[*pg.ColumnRef](view), isWidened) {
		return manual("")
	}
	drop := statementf("DROP VIEW %s", relationName(view.View))
	if _, again := r.db.Try(drop, failed); again != nil {
		return manual("")
	}
	return changed("The view is dropped first, since a column has become a bigint.", "It loses its privileges and its comment.", drop, failed)
}

// CastBack mends a statement in which a function, an operator or a cast does not take a bigint, by
// a cast of the widened columns among its arguments. Otherwise the result has no statements.
func (r *Rewriter) CastBack(failed Statement, e *pgconn.PgError, widened map[string]bool) Rewrite {
	if failed.Node == nil || len(widened) == 0 || e.Code != pgerrcode.UndefinedFunction && e.Code != pgerrcode.CannotCoerce || !strings.Contains(e.Message, "bigint") {
		return manual("")
	}
	stmt := Statement{Node: proto.CloneOf(failed.Node), Async: failed.Async, Backfill: failed.Backfill}
	var arguments []*pg.Node
	for _, call := range parse.Find[*pg.FuncCall](stmt.Node) {
		if strings.Contains(e.Message, parse.FunctionName(call)+"(") {
			arguments = append(arguments, call.Args...)
		}
	}
	for _, operation := range parse.Find[*pg.A_Expr](stmt.Node) {
		if strings.Contains(e.Message, " "+parse.LastName(operation.Name)+" ") {
			arguments = append(arguments, operation.Lexpr, operation.Rexpr)
		}
	}
	for _, cast := range parse.Find[*pg.TypeCast](stmt.Node) {
		if e.Code == pgerrcode.CannotCoerce && parse.LastName(cast.TypeName.Names) == "bool" {
			arguments = append(arguments, cast.Arg)
		}
	}
	for _, argument := range arguments {
		if widened[parse.LastName(argument.GetColumnRef().GetFields())] {
			setExpr(argument, "%s::integer", sqlOf(argument))
		}
	}
	if _, again := r.db.Try(stmt); again != nil && again.Message == e.Message {
		return manual("")
	}
	return changed("A column that has become a bigint is cast back to an integer.", "That fails for a value above 2,147,483,647.", stmt)
}
