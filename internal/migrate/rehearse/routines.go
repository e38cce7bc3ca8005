package rehearse

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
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
		f := onlyFunctionFor(conn.catalog(), call)
		if f == nil || c.seen[f.ID] {
			continue
		}
		c.seen[f.ID] = true
		if err := c.checkBody(conn, f, mayBeSkipped); err != nil {
			return err
		}
	}
	return nil
}

// onlyFunctionFor returns the user's routine that a call names, or nil if the name fits several.
func onlyFunctionFor(cat *catalog.Catalog, call *pg.FuncCall) *catalog.Function {
	name := parse.DottedName(call.Funcname)
	fitting := slices.DeleteFunc(functionsCalled(cat, name.Name), func(f *catalog.Function) bool {
		return len(f.Params) < len(call.Args) || name.Schema != "" && cat.Object(f.Schema).Header().Name != name.Schema
	})
	if len(fitting) != 1 {
		return nil
	}
	return fitting[0]
}

func (c routineCheck) checkBody(conn *client, f *catalog.Function, mayBeSkipped bool) *pgconn.PgError {
	callersPath := conn.searchPath
	if f.SecurityDefiner {
		conn = c.r.connectLifted(conn.db).under(callersPath)
		defer conn.close()
	}
	defer conn.under(callersPath)
	for _, setting := range f.Settings {
		if path, setsPath := strings.CutPrefix(setting, "search_path="); setsPath {
			conn.under(path)
		}
	}
	code := readBody(f.Body.SQL)
	variables := append(code.variables, f.Name, "found")
	for _, p := range f.Params {
		variables = append(variables, p.Name)
	}
	for _, s := range code.statements {
		inner := newQuery(&place{text: withParameters(s.text, variables)})
		if !inner.is("SELECT", "INSERT", "UPDATE", "DELETE", "CALL") {
			continue
		}
		skippable := mayBeSkipped || s.mayBeSkipped
		if err := c.checkStatement(conn, inner, routineStatement{f.Name, s.text}, skippable); err != nil {
			return &pgconn.PgError{Code: err.Code, Message: err.Message + ", in " + c.r.name(f)}
		}
		if err := c.checkCalls(conn, inner.tree(), skippable); err != nil {
			return err
		}
	}
	return nil
}

// checkStatement trusts an error if the statement has been without one before, since it is
// planned without the types of its variables. Privileges and constraints do not depend on those.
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
func withParameters(text string, variables []string) string {
	tree, err := parse.Tree(text)
	if err != nil {
		return ""
	}
	var count int32
	for _, node := range parse.Find[*pg.Node](tree) {
		name := parse.Strings(node.GetColumnRef().GetFields())
		if node.GetParamRef() != nil || len(name) > 0 && name[0] != "" && slices.Contains(variables, name[0]) {
			count++
			node.Node = pg.MakeParamRefNode(count, -1).Node
		}
	}
	return deparse(tree)
}
