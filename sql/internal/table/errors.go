package table

import (
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// maxShown is how many bytes of each value a failing row shows.
const maxShown = 64

func errVanished(t *catalog.Table) error {
	return fmt.Errorf("a row of %s was written twice by one statement", t.Name)
}

// about names the table and a constraint in an error's fields.
func (t *bound) about(e *pgerr.Error, constraint string) *pgerr.Error {
	e.Schema, e.Table, e.Constraint = t.schema, t.desc.Name, constraint
	return e
}

func (t *bound) errNotNull(env *fn.Env, c *catalog.Column, row []types.Value) error {
	e := pgerr.New(pgerrcode.NotNullViolation,
		`null value in column "%s" of relation "%s" violates not-null constraint`, c.Name, t.desc.Name)
	e.Column = c.Name
	return t.WithRow(t.about(e, ""), env, row)
}

func (t *bound) errCheck(env *fn.Env, c check, row []types.Value) error {
	e := pgerr.New(pgerrcode.CheckViolation, `new row for relation "%s" violates check constraint "%s"`, t.desc.Name, c.Name)
	return t.WithRow(t.about(e, c.Name), env, row)
}

func (t *bound) errDuplicate(env *fn.Env, x *index, row []types.Value) error {
	key, err := x.show(env, row)
	if err != nil {
		return err
	}
	e := pgerr.New(pgerrcode.UniqueViolation, `duplicate key value violates unique constraint "%s"`, x.Name)
	for i, k := range x.keys {
		// An expression may reveal any column.
		if !env.Holds(t.desc, 0, catalog.Select) && (x.Keys[i].Expr != nil || !readable(env, t.desc, k.column)) {
			return t.about(e, x.Name)
		}
	}
	return t.about(e, x.Name).WithDetail("Key %s already exists.", key)
}

// errOrphan reports a row of t, the child, that breaks a foreign key.
func (t *bound) errOrphan(fk *foreignKey) *pgerr.Error {
	return t.about(pgerr.New(pgerrcode.ForeignKeyViolation,
		`insert or update on table "%s" violates foreign key constraint "%s"`, t.desc.Name, fk.Name), fk.Name)
}

// errReferenced reports a parent row that rows of t, the child, still need.
func (t *bound) errReferenced(env *fn.Env, fk *foreignKey, parentRow []types.Value) error {
	e := pgerr.New(pgerrcode.ForeignKeyViolation,
		`update or delete on table "%s" violates foreign key constraint "%s" on table "%s"`, fk.parent.Name, fk.Name, t.desc.Name)
	return t.about(e, fk.Name).WithDetail(`Key%s is still referenced from table "%s".`,
		showColumns(env, fk.parent, fk.Parent.Columns, parentRow), t.desc.Name)
}

func showValue(env *fn.Env, typ *types.Type, v types.Value) string {
	if v.IsNull() {
		return "null"
	}
	return typ.Text(v, env.Format)
}

// readable reports whether an error may show the current role a column's value.
func readable(env *fn.Env, t *catalog.Table, position int) bool {
	return env.Holds(t, position+1, catalog.Select)
}

// WithRow adds to an error as much of the failing row as the current role may read.
func (t *bound) WithRow(e *pgerr.Error, env *fn.Env, row []types.Value) *pgerr.Error {
	var names, values []string
	for i, c := range t.desc.Columns {
		if c.Dropped || !readable(env, t.desc, i) {
			continue
		}
		text := showValue(env, c.Type.Type(), row[i])
		if len(text) > maxShown {
			text = types.Clip(text, maxShown) + "..."
		}
		names, values = append(names, c.Name), append(values, text)
	}
	switch {
	case env.Holds(t.desc, 0, catalog.Select):
		return e.WithDetail("Failing row contains (%s).", strings.Join(values, ", "))
	case len(values) > 0:
		return e.WithDetail("Failing row contains (%s) = (%s).", strings.Join(names, ", "), strings.Join(values, ", "))
	}
	return e
}

func showKey(names, values []string) string {
	return "(" + strings.Join(names, ", ") + ")=(" + strings.Join(values, ", ") + ")"
}

// showColumns shows a foreign key's columns, whose names PostgreSQL does not quote,
// after a space. It shows nothing unless the current role may read them all.
func showColumns(env *fn.Env, t *catalog.Table, columns []int, row []types.Value) string {
	var names, values []string
	for _, c := range columns {
		if !readable(env, t, c) {
			return ""
		}
		names = append(names, t.Columns[c].Name)
		values = append(values, showValue(env, t.Columns[c].Type.Type(), row[c]))
	}
	return " " + showKey(names, values)
}

// show returns a row's key in the form (a, b)=(1, 2).
func (x *index) show(env *fn.Env, row []types.Value) (string, error) {
	var names, values []string
	for i, k := range x.keys {
		v, err := k.value(env, row)
		if err != nil {
			return "", err
		}
		if e := x.Keys[i].Expr; e != nil {
			names = append(names, e.SQL)
		} else {
			names = append(names, parse.QuoteIdent(x.table.Columns[k.column].Name))
		}
		values = append(values, showValue(env, k.typ, v))
	}
	return showKey(names, values), nil
}
