package table

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// inAction gives the error of a foreign key's action the CONTEXT line that PostgreSQL
// does, which shows the statement that it runs for the action.
func (w *Writer) inAction(err error, e event) error {
	cause, ok := errors.AsType[*pgerr.Error](err)
	if !ok {
		return err
	}
	located := *cause
	located.Where = strings.TrimPrefix(cause.Where+"\n"+`SQL statement "`+w.actionStatement(e)+`"`, "\n")
	return &located
}

func (w *Writer) actionStatement(e event) string {
	fk, child := e.fk, e.fk.child
	name := quoted(w.stmt.env.Catalog.SchemaName(child)) + "." + quoted(child.Name)
	head, params := "DELETE FROM ONLY "+name, 0
	if assignments := w.assignments(e); len(assignments) > 0 {
		set := make([]string, len(assignments))
		for i, a := range assignments {
			value := "NULL"
			switch e.action() {
			case catalog.SetDefault:
				value = "DEFAULT"
			case catalog.Cascade:
				params++
				value = fmt.Sprintf("$%d", params)
			}
			set[i] = quoted(child.Columns[a.column].Name) + " = " + value
		}
		head = "UPDATE ONLY " + name + " SET " + strings.Join(set, ", ")
	}
	conditions := make([]string, len(fk.Columns))
	for i, position := range fk.Columns {
		from, to := child.Columns[position], fk.parent.Columns[fk.Parent.Columns[i]]
		conditions[i] = fmt.Sprintf("$%d%s OPERATOR(pg_catalog.=) %s%s", params+i+1, operandCast(to.Type), quoted(from.Name), operandCast(from.Type))
	}
	return head + " WHERE " + strings.Join(conditions, " AND ")
}

// operandCast returns the cast that a type needs if it has no equality of its own.
func operandCast(ref catalog.TypeRef) string {
	switch {
	case ref.Type() == types.Varchar:
		return "::pg_catalog.text"
	case ref.Domain != 0:
		return "::pg_catalog." + ref.Type().Name
	}
	return ""
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
