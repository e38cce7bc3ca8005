package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

type tableConstraint struct {
	table catalog.OID
	name  string
}

func (a *alteration) addConstraint(c *pg.Constraint) {
	switch {
	case c.Contype == pg.ConstrType_CONSTR_CHECK || c.Contype == pg.ConstrType_CONSTR_FOREIGN:
		a.addValidated(c)
	case c.Contype == pg.ConstrType_CONSTR_UNIQUE && c.Indexname == "":
		a.addUnique(c)
	case c.Contype == pg.ConstrType_CONSTR_PRIMARY:
		a.addPrimaryKey(c)
	default:
		a.then(manual(""))
	}
}

// adding returns the statement that adds a constraint as it stands.
func (a *alteration) adding(c *pg.Constraint) Statement {
	stmt := statementf("ALTER TABLE %s ADD CHECK (true)", a.name)
	stmt.Node.GetAlterTableStmt().Cmds[0].GetAlterTableCmd().Def = constraintNode(c)
	return stmt
}

// addValidated adds a check or a foreign key NOT VALID, and starts its validation.
// ADD CONSTRAINT has no IF NOT EXISTS, so a DROP lets the statements be run again.
func (a *alteration) addValidated(c *pg.Constraint) {
	c.SkipValidation, c.InitiallyValid = true, false
	if c.Conname == "" {
		c.Conname = a.serversNameFor(c)
	}
	if c.Conname == "" || a.table.Constraint(c.Conname) != nil {
		a.add(a.adding(c)) // which fails, as the original would on PostgreSQL
		return
	}
	a.add(a.dropping(c.Conname), a.adding(c))
	a.validate(c.Conname)
}

func (a *alteration) dropping(constraint string) Statement {
	return statementf("ALTER TABLE %s DROP CONSTRAINT IF EXISTS %s", a.name, parse.QuoteIdent(constraint))
}

func (a *alteration) validate(constraint string) {
	a.add(statementf("ALTER TABLE ASYNC %s VALIDATE CONSTRAINT %s", a.name, parse.QuoteIdent(constraint)))
}

// serversNameFor returns the name that an unnamed constraint gets, or "" if it
// cannot be added.
func (a *alteration) serversNameFor(c *pg.Constraint) string {
	definitions := slices.DeleteFunc(slices.Clone(a.Statements), func(s Statement) bool { return s.Backfill || s.NeedsBuild || s.LoadOnly })
	after, e := a.db.Try(append(definitions, a.adding(c))...)
	if e != nil {
		return ""
	}
	constraints := catalog.Get[*catalog.Table](after, a.table.ID).Constraints
	return slices.MaxFunc(constraints, func(x, y catalog.Constraint) int { return cmp.Compare(x.ID, y.ID) }).Name
}

// addUnique builds an index, and then makes it the constraint.
func (a *alteration) addUnique(c *pg.Constraint) {
	if c.Deferrable {
		a.then(changed(immediateKey, "The key is then checked at each row."))
	}
	name := c.Conname
	if name == "" {
		name = a.newRelationName(strings.Join(parse.Strings(slices.Concat(c.Keys, c.Including)), "_"), "key")
	}
	build := statementf("CREATE UNIQUE INDEX ASYNC %s ON %s (%s)", parse.QuoteIdent(name), a.name, joinNames(c.Keys, ", "))
	index := build.Node.GetIndexStmt()
	index.IfNotExists, index.NullsNotDistinct = !a.hasRelation(name), c.NullsNotDistinct
	for _, column := range parse.Strings(c.Including) {
		index.IndexIncludingParams = append(index.IndexIncludingParams, &pg.Node{Node: &pg.Node_IndexElem{IndexElem: &pg.IndexElem{
			Name: column, Ordering: pg.SortByDir_SORTBY_DEFAULT, NullsOrdering: pg.SortByNulls_SORTBY_NULLS_DEFAULT,
		}}})
	}
	adopt := statementf("ALTER TABLE %s ADD CONSTRAINT %s UNIQUE USING INDEX %[2]s", a.name, parse.QuoteIdent(name))
	adopt.NeedsBuild = true
	switch {
	case a.options.NoWaiting:
		a.uniqueIndexes[tableConstraint{a.table.ID, name}] = true
		a.then(changed("The unique constraint becomes a unique index, since the tool cannot wait for its build.",
			"It refuses duplicates once it is built, which dsql-local wait tells. ON CONFLICT must name its columns, not its name.", build))
	case a.options.NewDatabase && index.IfNotExists:
		a.add(a.dropping(name), build, adopt)
	default:
		a.add(build, adopt)
	}
}

func (a *alteration) hasRelation(name string) bool {
	return a.db.Relation(&pg.RangeVar{Schemaname: a.relation.Schemaname, Relname: name}) != nil
}

// newRelationName returns the name that PostgreSQL would give to an index or a sequence of the table's.
func (a *alteration) newRelationName(columns, suffix string) string {
	return parse.UnusedName(a.relation.Relname, columns, suffix, a.hasRelation)
}

func renameConstraint(table *pg.RangeVar, from, to string) Statement {
	return statementf("ALTER TABLE %s RENAME CONSTRAINT %s TO %s", relationName(table), parse.QuoteIdent(from), parse.QuoteIdent(to))
}

// freeName numbers a name until it is not taken.
func freeName(wanted string, isTaken func(string) bool) string {
	name := parse.TruncateName(wanted)
	for n := 1; isTaken(name); n++ {
		const roomForNumber = "0000"
		name = fmt.Sprint(strings.TrimPrefix(parse.TruncateName(roomForNumber+wanted), roomForNumber), n)
	}
	return name
}

// addPrimaryKey only stands in, as no statement of DSQL's changes a table's key.
func (a *alteration) addPrimaryKey(c *pg.Constraint) {
	a.then(manual(""))
	if a.options.NewDatabase {
		a.Note = "A primary key belongs in CREATE TABLE. " + declareLast
	}
	switch {
	case c.Indexname != "":
	case a.table.PrimaryKey == nil && !a.options.NewDatabase:
		add := a.adding(c)
		add.LoadOnly = true
		a.add(add)
	default:
		c.Conname = "" // which may be that of the old key
		a.Summary = "Until then the key is a unique constraint."
		a.addUnique(c)
	}
}

// setNotNull adds the check that takes the place of NOT NULL.
func (a *alteration) setNotNull(column string) {
	position := catalog.FindColumn(a.table.Columns, column)
	if position >= 0 && (a.table.Columns[position].NotNull || a.notNullCheck(a.table, position) != "") {
		return
	}
	name := freeName(column+"_not_null", func(name string) bool { return a.table.Constraint(name) != nil })
	check := statementf("ALTER TABLE t ADD CONSTRAINT %s CHECK (%s IS NOT NULL)", parse.QuoteIdent(name), parse.QuoteIdent(column))
	a.addValidated(parse.Find[*pg.Constraint](check.Node)[0])
	a.notNull[tableConstraint{a.table.ID, name}] = true
	a.then(changed("NOT NULL becomes a check.", "A NULL then fails with 23514, not 23502."))
}

// notNullCheck returns the name of the check that stands for a column's NOT NULL, or "".
func (r *Rewriter) notNullCheck(table *catalog.Table, position int) string {
	for _, c := range table.Constraints {
		if r.notNull[tableConstraint{table.ID, c.Name}] && slices.Equal(c.Columns, []int{position}) {
			return c.Name
		}
	}
	return ""
}
