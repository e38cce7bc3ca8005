package sysview

import (
	"iter"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerConstraints(r *fn.Registry) {
	addCatalog(r, pgConstraintID, "pg_constraint", keyed(derived, constraintRows,
		keys{"oid": byDependency, "conrelid": orZero(byOID), "contypid": orZero(byOID), "confrelid": orZero(byDependency)}))
	addStable(r, "pg_get_constraintdef", fn.Args(types.Oid), types.Text, getConstraintDef)
	addStable(r, "pg_get_constraintdef", fn.Args(types.Oid, types.Bool), types.Text, getConstraintDef)
}

// constraint is a constraint with its table or else its domain.
type constraint struct {
	*catalog.Constraint
	table  *catalog.Table
	domain *catalog.Domain
}

func constraints(cat *catalog.Catalog) iter.Seq[constraint] {
	return constraintsOf(catalog.All[catalog.Object](cat))
}

func constraintsOf(objects iter.Seq[catalog.Object]) iter.Seq[constraint] {
	return func(yield func(constraint) bool) {
		for o := range objects {
			var c constraint
			c.table, _ = o.(*catalog.Table)
			c.domain, _ = o.(*catalog.Domain)
			list := catalog.ConstraintsOf(o)
			for i := range list {
				c.Constraint = &list[i]
				if !yield(c) {
					return
				}
			}
		}
	}
}

func findConstraint(cat *catalog.Catalog, id oid) (constraint, bool) {
	for c := range constraintsOf(catalog.Dependents[catalog.Object](cat, id)) {
		if c.ID == id {
			return c, true
		}
	}
	return constraint{}, false
}

func (c constraint) holder() catalog.Object {
	if c.table != nil {
		return c.table
	}
	return c.domain
}

func (c constraint) check() expression {
	if c.domain != nil {
		return stored(bind.Check, &c.domain.Type, c.Check)
	}
	return stored(bind.Check, nil, c.Check)
}

func (c constraint) deferral() (deferrable, deferred bool) {
	return c.Parent != nil && c.Parent.Deferrable, c.Parent != nil && c.Parent.InitiallyDeferred
}

type pgConstraint struct {
	OID                                                  oid
	Conname                                              name
	Connamespace                                         oid
	Contype                                              char
	Condeferrable, Condeferred, Convalidated             bool
	Conrelid, Contypid, Conindid, Conparentid, Confrelid oid
	Confupdtype, Confdeltype, Confmatchtype              char
	Conislocal                                           bool
	Coninhcount                                          int16
	Connoinherit                                         bool
	Conkey, Confkey                                      []int16
	Conpfeqop, Conppeqop, Conffeqop                      []oid
	Confdelsetcols                                       []int16
	Conexclop                                            []oid
	Conbin                                               nodeTree
}

func constraintRows(_ *fn.Env, objects []catalog.Object) (rows []pgConstraint, _ error) {
	for c := range constraintsOf(slices.Values(objects)) {
		row := pgConstraint{
			OID: c.ID, Conname: name(c.Name), Connamespace: c.holder().Header().Schema, Contype: char(c.Kind),
			Convalidated: !c.NotValid, Conindid: c.Index, Confupdtype: " ", Confdeltype: " ", Confmatchtype: " ",
			Conislocal: true, Connoinherit: c.Kind != catalog.Check || c.NoInherit, Conkey: columnNumbers(c.Columns), Conbin: c.check().tree(),
		}
		row.Condeferrable, row.Condeferred = c.deferral()
		if c.table != nil {
			row.Conrelid = c.table.ID
		} else {
			row.Contypid = c.domain.ID
		}
		if p := c.Parent; p != nil {
			row.Confrelid, row.Confkey, row.Confdelsetcols = p.Table, columnNumbers(p.Columns), columnNumbers(p.SetColumns)
			row.Confupdtype, row.Confdeltype, row.Confmatchtype = char(p.OnUpdate), char(p.OnDelete), choose[char](p.MatchFull, "f", "s")
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func getConstraintDef(call fn.Call, args []types.Value) (types.Value, error) {
	c, ok := findConstraint(call.Catalog, oidOf(args[0]))
	if !ok {
		return types.Null, nil
	}
	text, err := c.text(call.Env, isPretty(args, 1))
	return types.NewString(text + when(c.NotValid, " NOT VALID")), err
}

func (c constraint) text(env *fn.Env, pretty bool) (string, error) {
	switch c.Kind {
	case catalog.Check:
		text, err := c.check().print(env, c.table, pretty)
		return "CHECK (" + text + ")" + when(c.NoInherit, " NO INHERIT"), err
	case catalog.ForeignKey:
		return c.foreignKeyText(env), nil
	}
	x := catalog.Get[*catalog.Index](env.Catalog, c.Index)
	return choose(x.Primary, "PRIMARY KEY", "UNIQUE") + when(x.NullsNotDistinct, " NULLS NOT DISTINCT") +
		" (" + columnList(c.table, c.Columns) + ")" + includeText(c.table, x), nil
}

var actionWords = map[catalog.Action]string{
	catalog.NoAction: "NO ACTION", catalog.Restrict: "RESTRICT", catalog.Cascade: "CASCADE",
	catalog.SetNull: "SET NULL", catalog.SetDefault: "SET DEFAULT",
}

func (c constraint) foreignKeyText(env *fn.Env) string {
	p := c.Parent
	parent := catalog.Get[*catalog.Table](env.Catalog, p.Table)
	return "FOREIGN KEY (" + columnList(c.table, c.Columns) + ") REFERENCES " +
		resolve.ShortName(env, parent) + "(" + columnList(parent, p.Columns) + ")" +
		when(p.MatchFull, " MATCH FULL") +
		when(p.OnUpdate != catalog.NoAction, " ON UPDATE "+actionWords[p.OnUpdate]) +
		when(p.OnDelete != catalog.NoAction, " ON DELETE "+actionWords[p.OnDelete]) +
		when(len(p.SetColumns) > 0, " ("+columnList(c.table, p.SetColumns)+")") +
		when(p.Deferrable, " DEFERRABLE") + when(p.InitiallyDeferred, " INITIALLY DEFERRED")
}
