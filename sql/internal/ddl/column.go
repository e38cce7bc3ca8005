package ddl

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/optimize"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func (c *change) newColumn(def *pg.ColumnDef) (column catalog.Column, err error) {
	column.Name = def.Colname
	column.Type, err = c.columnType(def)
	if err != nil {
		return column, err
	}
	err = c.setStorage(&column, def.StorageName)
	return column, err
}

// defineColumn adds a column of CREATE TABLE, and sorts its clauses into d.
func (c *change) defineColumn(d *draft, def *pg.ColumnDef) error {
	column, err := c.newColumn(def)
	if err != nil {
		return err
	}
	clauses, err := foldAttributes(def.Constraints)
	if err != nil {
		return err
	}
	if err := checkClauses(clauses, fmt.Sprintf(`column "%s" of table "%s"`, column.Name, d.Name)); err != nil {
		return err
	}
	position, self := len(d.Columns), []*pg.Node{pg.MakeStrNode(column.Name)}
	for _, k := range clauses {
		switch k.Contype {
		case pg.ConstrType_CONSTR_NOTNULL:
			column.NotNull = true
		case pg.ConstrType_CONSTR_DEFAULT:
			d.columnSteps = append(d.columnSteps, func() error { return c.setDefault(&d.Columns[position], k.RawExpr) })
		case pg.ConstrType_CONSTR_GENERATED:
			d.columnSteps = append(d.columnSteps, func() error { return c.setGenerated(d.Table, position, k.RawExpr) })
		case pg.ConstrType_CONSTR_IDENTITY:
			column.NotNull = true
			// Sequences come first, since a default may name one.
			d.columnSteps = slices.Insert(d.columnSteps, 0, func() error { return c.addIdentity(d.Table, position, k) })
		default:
			k.Keys, k.FkAttrs = self, self
			d.addConstraint(k)
		}
	}
	return d.addColumn(column)
}

// foldAttributes returns a column's clauses, with each DEFERRABLE or INITIALLY
// applied to the foreign key before it.
func foldAttributes(nodes []*pg.Node) (clauses []*pg.Constraint, err error) {
	words := map[pg.ConstrType]string{
		pg.ConstrType_CONSTR_ATTR_DEFERRABLE: "DEFERRABLE", pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE: "NOT DEFERRABLE",
		pg.ConstrType_CONSTR_ATTR_DEFERRED: "INITIALLY DEFERRED", pg.ConstrType_CONSTR_ATTR_IMMEDIATE: "INITIALLY IMMEDIATE",
	}
	owner, said := &pg.Constraint{}, map[string]int{}
	for _, node := range nodes {
		k := node.GetConstraint()
		word := words[k.Contype]
		if word == "" {
			clauses, owner, said = append(clauses, k), k, map[string]int{}
			continue
		}
		said[word]++
		if problem := attributeProblem(owner, word, said); problem != "" {
			return nil, pgerr.New(pgerrcode.SyntaxError, "%s", problem).At(k.Location)
		}
		owner.Initdeferred = said["INITIALLY DEFERRED"] > 0
		owner.Deferrable = owner.Initdeferred || said["DEFERRABLE"] > 0
	}
	return clauses, nil
}

func attributeProblem(owner *pg.Constraint, word string, said map[string]int) string {
	switch kind := owner.Contype; {
	case kind != pg.ConstrType_CONSTR_FOREIGN && kind != pg.ConstrType_CONSTR_PRIMARY && kind != pg.ConstrType_CONSTR_UNIQUE:
		return "misplaced " + word + " clause"
	case said["DEFERRABLE"]+said["NOT DEFERRABLE"] > 1:
		return "multiple DEFERRABLE/NOT DEFERRABLE clauses not allowed"
	case said["INITIALLY DEFERRED"]+said["INITIALLY IMMEDIATE"] > 1:
		return "multiple INITIALLY IMMEDIATE/DEFERRED clauses not allowed"
	case said["INITIALLY DEFERRED"] > 0 && said["NOT DEFERRABLE"] > 0:
		return "constraint declared INITIALLY DEFERRED must be DEFERRABLE"
	}
	return ""
}

// checkClauses refuses clauses of one column that contradict each other.
func checkClauses(clauses []*pg.Constraint, column string) error {
	said := map[pg.ConstrType]int{}
	for _, k := range clauses {
		said[k.Contype]++
		defaults, identity, generated := said[pg.ConstrType_CONSTR_DEFAULT], said[pg.ConstrType_CONSTR_IDENTITY], said[pg.ConstrType_CONSTR_GENERATED]
		var problem string
		switch {
		case defaults > 1:
			problem = "multiple default values specified"
		case identity > 1:
			problem = "multiple identity specifications"
		case generated > 1:
			problem = "multiple generation clauses specified"
		case said[pg.ConstrType_CONSTR_NULL] > 0 && said[pg.ConstrType_CONSTR_NOTNULL]+identity > 0:
			problem = "conflicting NULL/NOT NULL declarations"
		case defaults+identity > 1:
			problem = "both default and identity specified"
		case defaults+generated > 1:
			problem = "both default and generation expression specified"
		case identity+generated > 1:
			problem = "both identity and generation expression specified"
		default:
			continue
		}
		return pgerr.New(pgerrcode.SyntaxError, "%s for %s", problem, column).At(k.Location)
	}
	return nil
}

func (c *change) setGenerated(t *catalog.Table, position int, node *pg.Node) error {
	column := &t.Columns[position]
	stored, bound, err := bind.PinExpression(c.env, node, bind.Place{Clause: bind.Generated, Table: t, Target: column})
	if err != nil {
		return err
	}
	// PostgreSQL judges the expression before its cast to the column's type.
	for cast, ok := bound.(*plan.Cast); ok && cast.Context != fn.Explicit; cast, ok = bound.(*plan.Cast) {
		bound = cast.Arg
	}
	if !optimize.IsImmutable(c.env, bound) {
		return pgerr.New(pgerrcode.InvalidObjectDefinition, "generation expression is not immutable")
	}
	column.Generated = stored
	return nil
}

func checkGeneratedInputs(t *catalog.Table) error {
	for _, column := range t.Columns {
		for _, ref := range column.Generated.Dependencies() {
			if ref.ID == t.ID && ref.Column > 0 && t.Columns[ref.Column-1].Generated != nil {
				return pgerr.New(pgerrcode.InvalidObjectDefinition, `cannot use generated column "%s" in column generation expression`, t.Columns[ref.Column-1].Name).
					WithDetail("A generated column cannot reference another generated column.")
			}
		}
	}
	return nil
}
