package sysview

import (
	"fmt"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
)

func registerStandardConstraints(r *fn.Registry) {
	addStandardOfTables(r, "table_constraints", tableConstraintRows)
	addStandard(r, "check_constraints", checkConstraintRows)
	addStandard(r, "domain_constraints", domainConstraintRows)
	addStandard(r, "referential_constraints", referentialConstraintRows)
	addStandardOfTables(r, "key_column_usage", keyColumnUsageRows)
	addStandard(r, "constraint_column_usage", constraintColumnUsageRows)
	addStandard(r, "constraint_table_usage", constraintTableUsageRows)
}

func (c constraint) qualify(env *fn.Env) qualified {
	return qualified{databaseName(env), schemaName(env.Catalog, c.holder()), name(c.Name)}
}

// notNull is a NOT NULL column, which the standard counts as a check constraint.
type notNull struct {
	constraint qualified
	table      *catalog.Table
	column     string
}

func notNulls(env *fn.Env, objects []catalog.Object) (all []notNull) {
	for _, o := range objects {
		t, isTable := o.(*catalog.Table)
		if !isTable {
			continue
		}
		for number, c := range liveColumns(t) {
			if c.NotNull {
				q := qualify(env, t)
				q.Name = name(fmt.Sprintf("%d_%d_%d_not_null", t.Schema, t.ID, number))
				all = append(all, notNull{q, t, c.Name})
			}
		}
	}
	return all
}

// mayWrite reports whether the current role owns t or may do more than read it, or some column of it.
func mayWrite(env *fn.Env, t *catalog.Table) bool {
	for column := range len(t.Columns) + 1 {
		if env.Catalog.Holds(env.User, t, column, ^catalog.Select) {
			return true
		}
	}
	return owns(env, t)
}

type tableConstraint struct {
	Constraint, Table                         qualified
	ConstraintType                            varchar
	IsDeferrable, InitiallyDeferred, Enforced yesOrNo
	NullsDistinct                             *yesOrNo
}

var constraintWords = map[catalog.ConstraintKind]varchar{
	catalog.PrimaryKey: "PRIMARY KEY", catalog.Unique: "UNIQUE", catalog.Check: "CHECK", catalog.ForeignKey: "FOREIGN KEY",
}

func tableConstraintRows(env *fn.Env, objects []catalog.Object) (rows []tableConstraint, _ error) {
	for c := range constraintsOf(slices.Values(objects)) {
		if c.table == nil || !mayWrite(env, c.table) {
			continue
		}
		deferrable, deferred := c.deferral()
		row := tableConstraint{c.qualify(env), qualify(env, c.table), constraintWords[c.Kind], yesOrNo(deferrable), yesOrNo(deferred), true, nil}
		if c.Kind == catalog.Unique {
			row.NullsDistinct = new(yesOrNo(!catalog.Get[*catalog.Index](env.Catalog, c.Index).NullsNotDistinct))
		}
		rows = append(rows, row)
	}
	for _, n := range notNulls(env, objects) {
		if mayWrite(env, n.table) {
			rows = append(rows, tableConstraint{Constraint: n.constraint, Table: qualify(env, n.table), ConstraintType: "CHECK", Enforced: true})
		}
	}
	return rows, nil
}

type checkConstraint struct {
	Constraint  qualified
	CheckClause varchar
}

func checkConstraintRows(env *fn.Env) (rows []checkConstraint, _ error) {
	for c := range constraints(env.Catalog) {
		if c.Kind != catalog.Check || !owns(env, c.holder()) {
			continue
		}
		text, err := c.check().print(env, c.table, false)
		if err != nil {
			return nil, err
		}
		rows = append(rows, checkConstraint{c.qualify(env), varchar("(" + text + ")" + when(c.NotValid, " NOT VALID"))})
	}
	for _, n := range notNulls(env, allObjects(env)) {
		if owns(env, n.table) {
			rows = append(rows, checkConstraint{n.constraint, varchar(n.column + " IS NOT NULL")})
		}
	}
	return rows, nil
}

type domainConstraint struct {
	Constraint, Domain              qualified
	IsDeferrable, InitiallyDeferred yesOrNo
}

func domainConstraintRows(env *fn.Env) (rows []domainConstraint, _ error) {
	for c := range constraints(env.Catalog) {
		if c.domain != nil && mayUse(env, c.domain, 0) {
			rows = append(rows, domainConstraint{Constraint: c.qualify(env), Domain: qualify(env, c.domain)})
		}
	}
	return rows, nil
}

type referentialConstraint struct {
	Constraint, UniqueConstraint        qualified
	MatchOption, UpdateRule, DeleteRule varchar
}

func referentialConstraintRows(env *fn.Env) (rows []referentialConstraint, _ error) {
	for c := range constraints(env.Catalog) {
		p := c.Parent
		if p == nil || !mayWrite(env, c.table) {
			continue
		}
		row := referentialConstraint{
			Constraint: c.qualify(env), MatchOption: choose[varchar](p.MatchFull, "FULL", "NONE"),
			UpdateRule: varchar(actionWords[p.OnUpdate]), DeleteRule: varchar(actionWords[p.OnDelete]),
		}
		parent := catalog.Get[*catalog.Table](env.Catalog, p.Table)
		if key := parent.KeyConstraint(c.Index); key != nil {
			row.UniqueConstraint = constraint{Constraint: key, table: parent}.qualify(env)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

type keyColumnUsage struct {
	Constraint, Table          qualified
	ColumnName                 name
	OrdinalPosition            int32
	PositionInUniqueConstraint *int32
}

func keyColumnUsageRows(env *fn.Env, objects []catalog.Object) (rows []keyColumnUsage, _ error) {
	for c := range constraintsOf(slices.Values(objects)) {
		for i, position := range c.Columns {
			if c.Kind == catalog.Check || !mayUse(env, c.table, position+1) {
				continue
			}
			row := keyColumnUsage{c.qualify(env), qualify(env, c.table), name(c.table.Columns[position].Name), int32(i + 1), nil}
			if c.Parent != nil {
				keys := catalog.Get[*catalog.Index](env.Catalog, c.Index).Keys
				at := slices.IndexFunc(keys, func(k catalog.IndexKey) bool { return k.Column == c.Parent.Columns[i] })
				row.PositionInUniqueConstraint = new(int32(at + 1))
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// used returns the table and columns that a constraint relies on: a foreign key's parent, or its own.
func (c constraint) used(cat *catalog.Catalog) (*catalog.Table, []int) {
	if c.Parent != nil {
		return catalog.Get[*catalog.Table](cat, c.Parent.Table), c.Parent.Columns
	}
	return c.table, c.Columns
}

type constraintColumnUsage struct {
	Table      qualified
	ColumnName name
	Constraint qualified
}

func constraintColumnUsageRows(env *fn.Env) (rows []constraintColumnUsage, _ error) {
	for c := range constraints(env.Catalog) {
		if t, positions := c.used(env.Catalog); t != nil && owns(env, t) {
			for _, p := range positions {
				rows = append(rows, constraintColumnUsage{qualify(env, t), name(t.Columns[p].Name), c.qualify(env)})
			}
		}
	}
	return rows, nil
}

type constraintTableUsage struct{ Table, Constraint qualified }

func constraintTableUsageRows(env *fn.Env) (rows []constraintTableUsage, _ error) {
	for c := range constraints(env.Catalog) {
		if t, _ := c.used(env.Catalog); c.Kind != catalog.Check && owns(env, t) {
			rows = append(rows, constraintTableUsage{qualify(env, t), c.qualify(env)})
		}
	}
	return rows, nil
}
