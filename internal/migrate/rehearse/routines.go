package rehearse

import (
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// A run with sample values takes one way through a routine, or finds no row to call it for.
// So each statement of the routines that a query calls is examined like a query of its own.

// routineCheck follows the calls of one query.
type routineCheck struct {
	*examiner
	seen map[catalog.OID]bool
}

// routineStatement names a statement of a routine, also after the routine is replaced.
type routineStatement struct{ routine, text string }

// checkRoutines returns the error of a statement in a routine that a query calls, or nil.
func (e *examiner) checkRoutines(q *query) *pgconn.PgError {
	if len(e.r.app.callers) == 0 {
		return nil
	}
	return routineCheck{e, map[catalog.OID]bool{}}.checkCalls(e.conn, q.tree(), false)
}

// checkCalls examines the routines that a statement calls, itself or through views.
func (c routineCheck) checkCalls(conn *client, tree *pg.Node, mayBeSkipped bool) *pgconn.PgError {
	for _, name := range parse.Find[*pg.RangeVar](tree) {
		view, isView := conn.relation(name).(*catalog.View)
		if !isView || c.seen[view.ID] {
			continue
		}
		c.seen[view.ID] = true
		definition, _ := parse.Tree(view.Query.SQL) // the server has stored it
		// The statement need not read the column that has the call.
		if err := c.checkCalls(conn, definition, true); err != nil {
			return err
		}
	}
	for _, call := range parse.Find[*pg.FuncCall](tree) {
		fitting := conn.functionsFor(call)
		if len(fitting) != 1 || c.seen[fitting[0].ID] {
			continue
		}
		c.seen[fitting[0].ID] = true
		if err := c.checkBody(conn, fitting[0], mayBeSkipped); err != nil {
			return err
		}
	}
	return nil
}

// functionsFor returns the user's routines that a call may mean.
func (c *client) functionsFor(call *pg.FuncCall) []*catalog.Function {
	cat, name := c.catalog(), parse.DottedName(call.Funcname)
	isInReach := func(f *catalog.Function) bool {
		if name.Schema != "" {
			return cat.SchemaName(f) == name.Schema
		}
		return c.value("SELECT $1::name = ANY (pg_catalog.current_schemas(false))", cat.SchemaName(f)) == "t"
	}
	return slices.DeleteFunc(inAnySchema[*catalog.Function](cat, name.Name), func(f *catalog.Function) bool {
		return len(f.Params) < len(call.Args) || !isInReach(f)
	})
}

var catalogNames = []string{"to_regclass", "information_schema", "pg_class", "pg_attribute", "pg_tables"}

func (c routineCheck) checkBody(conn *client, f *catalog.Function, mayBeSkipped bool) *pgconn.PgError {
	callersPath := conn.searchPath
	if f.SecurityDefiner {
		conn = c.r.connectLifted(conn.db).under(callersPath)
		defer conn.close()
	}
	defer conn.under(callersPath)
	conn.under(bodies.SearchPath(f.Settings, callersPath))
	code := readRoutine(f)
	// A routine that is written for the schemas before and after a change asks which it has.
	asksCatalog := slices.ContainsFunc(namesIn(f.Body.SQL), func(name string) bool { return slices.Contains(catalogNames, name) })
	for _, s := range code.Statements {
		inner := newQuery(&place{text: withParameters(s.Text, code.Variables)})
		if !inner.takesParameters() || asksCatalog && s.Conditions != nil {
			continue
		}
		skippable := mayBeSkipped || s.Conditions != nil
		if err := c.checkStatement(conn, inner, routineStatement{f.Name, s.Text}, skippable); err != nil {
			return &pgconn.PgError{Code: err.Code, Message: err.Message + ", in " + c.r.name(f)}
		}
		if err := c.checkCalls(conn, inner.tree(), skippable); err != nil {
			return err
		}
	}
	return nil
}

// readRoutine returns the body of a routine, whose parameters count among its variables.
func readRoutine(f *catalog.Function) bodies.Body {
	body := bodies.Read(f.Body.SQL)
	variables := map[string]string{f.Name: ""}
	for _, p := range f.Params {
		variables[p.Name] = baseType(catalog.Column{Type: p.Type})
	}
	maps.Copy(variables, body.Variables)
	body.Variables = variables
	return body
}

// checkStatement trusts an error if the statement has been without one before, since it is
// planned without the types of its records. Privileges and constraints do not depend on those.
func (c routineCheck) checkStatement(conn *client, inner *query, key routineStatement, mayBeSkipped bool) *pgconn.PgError {
	err := conn.planOf(inner).err
	if err == nil {
		err = c.checkWrittenRows(conn, inner)
	}
	if err == nil || !isAboutSchema(err) {
		c.r.app.hasWorked[key] = true
		return nil
	}
	isCertain := err.Code == pgerrcode.InsufficientPrivilege || pgerrcode.IsIntegrityConstraintViolation(err.Code)
	if c.r.app.hasWorked[key] || isCertain && !mayBeSkipped {
		return err
	}
	return nil
}

func isAboutSchema(e *pgconn.PgError) bool {
	lacksTypes := slices.Contains([]string{pgerrcode.IndeterminateDatatype, pgerrcode.AmbiguousParameter, pgerrcode.AmbiguousFunction}, e.Code)
	return pgerrcode.IsIntegrityConstraintViolation(e.Code) || pgerrcode.IsSyntaxErrororAccessRuleViolation(e.Code) && !lacksTypes
}

// withParameters gives each use of a variable a parameter of its own. It returns "" for what is no statement.
func withParameters(text string, variables map[string]string) string {
	tree, err := parse.Tree(text)
	if err != nil {
		return ""
	}
	var count int32
	for _, node := range parse.Find[*pg.Node](tree) {
		declared, isVariable := variableType(node.GetColumnRef(), variables)
		if !isVariable && node.GetParamRef() == nil {
			continue
		}
		count++
		parameter := pg.MakeParamRefNode(count, -1)
		node.Node = parameter.Node
		if declared != nil {
			node.Node = &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: parameter, TypeName: declared}}
		}
	}
	return deparse(tree)
}

// variableType reports whether a reference is to a variable. Its type is nil for
// a field of a record, and where the declaration does not spell it.
func variableType(ref *pg.ColumnRef, variables map[string]string) (declared *pg.TypeName, isVariable bool) {
	name := parse.Strings(ref.GetFields())
	if len(name) == 0 || name[0] == "" {
		return nil, false
	}
	written, isVariable := variables[name[0]]
	if len(name) == 1 && written != "" {
		declared, _ = parse.TypeName(written) // %TYPE does not parse
	}
	return declared, isVariable
}
