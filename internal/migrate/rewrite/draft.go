package rewrite

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// Draft is a statement of a script, which is changed in place for the sake of others.
type Draft struct {
	Source migrate.Statement
	// Statement has no tree if the text has none. One that only lists rows mostly has none either.
	Statement
	// Changes say what has been done to it. They hold no statements.
	Changes []Rewrite
	// Absorbed is set once other statements do all its work.
	Absorbed bool
	// Following are statements that must run right after it.
	Following []Statement
	// Inner are the statements that a DO block runs in a new database. They are nil where that is not known.
	Inner []*Draft
	// Widened names its integer columns that have become bigint.
	Widened []string
	// IsGuarded is set if the statement is to do nothing where its object exists.
	IsGuarded bool
}

// NewDraft returns the draft of a statement as it was typed.
func NewDraft(source migrate.Statement) *Draft {
	d := &Draft{Source: source, Statement: Statement{Async: source.Async}}
	if !d.WritesRows() || !source.CopyIn && mayReadRows(source.Text) {
		d.Node, _ = parse.Tree(source.Text) // the server reports syntax errors
	}
	return d
}

func mayReadRows(insert string) bool {
	return slices.ContainsFunc(parse.Tokens(insert), func(t parse.Token) bool { return t.Is("select", "update") })
}

// WritesRows reports whether the statement is an INSERT or a COPY, of which a dump may hold millions.
func (d *Draft) WritesRows() bool { return d.Source.CopyIn || d.Source.Kind == "INSERT" }

// note records a change to one of the statement's columns. Call it before the column gets another type.
func (d *Draft) note(column *pg.ColumnDef, change Rewrite) {
	change.Column, change.Location = column.Colname, max(int(column.Location), 0)
	d.Changes = append(d.Changes, change)
}

// widen makes a bigint of one of the statement's columns, and records the change.
func (d *Draft) widen(column *pg.ColumnDef, change Rewrite) {
	d.note(column, change)
	if !isBigint(column) {
		d.Widened = append(d.Widened, column.Colname)
	}
	column.TypeName = bigint()
}

// absorb takes an action out of an ALTER TABLE, since an earlier statement now does its work.
func (d *Draft) absorb(action *pg.AlterTableCmd) {
	alter := d.Node.GetAlterTableStmt()
	alter.Cmds = slices.DeleteFunc(slices.Clone(alter.Cmds), func(n *pg.Node) bool { return n.GetAlterTableCmd() == action })
	d.Changes, d.Absorbed = append(d.Changes, exact()), len(alter.Cmds) == 0
}

// absorbWhole leaves out a statement whose work is done elsewhere, or not needed.
func (d *Draft) absorbWhole() { d.Changes, d.Absorbed = append(d.Changes, exact()), true }

// declare adds a constraint to a CREATE TABLE. That would merge two keys on the same
// columns, so a unique constraint with such a twin follows the statement instead.
func (d *Draft) declare(c *pg.Constraint) {
	create := d.Node.GetCreateStmt()
	twin := d.keyOn(parse.Strings(c.Keys))
	create.TableElts, d.Changes = append(create.TableElts, constraintNode(c)), append(d.Changes, exact())
	if twin == nil {
		return
	}
	unique := c
	if c.Contype == pg.ConstrType_CONSTR_PRIMARY {
		unique, twin.Keys = twin, c.Keys
	}
	removeConstraint(create, unique)
	a := alteration{name: relationName(create.Relation)}
	d.Following = append(d.Following, a.adding(unique))
}

// keyOn returns the key that a CREATE TABLE declares on just these columns, or nil.
func (d *Draft) keyOn(columns []string) *pg.Constraint {
	for _, c := range d.constraints() {
		if !isKey(c) {
			continue
		}
		isOnColumn := func(column *pg.ColumnDef) bool {
			return slices.Equal(columns, []string{column.Colname}) && constraintOf(column, c.Contype) == c
		}
		if c.Keys != nil && slices.Equal(parse.Strings(c.Keys), columns) || slices.ContainsFunc(d.columns(), isOnColumn) {
			return c
		}
	}
	return nil
}

// columns returns those that a CREATE TABLE declares.
func (d *Draft) columns() (columns []*pg.ColumnDef) {
	for _, element := range d.Node.GetCreateStmt().GetTableElts() {
		if column := element.GetColumnDef(); column.GetTypeName() != nil {
			columns = append(columns, column)
		}
	}
	return columns
}

// constraints returns those that a CREATE TABLE declares, for its columns too.
func (d *Draft) constraints() (constraints []*pg.Constraint) {
	for _, element := range d.Node.GetCreateStmt().GetTableElts() {
		for _, node := range slices.Concat(element.GetColumnDef().GetConstraints(), []*pg.Node{element}) {
			if c := node.GetConstraint(); c != nil {
				constraints = append(constraints, c)
			}
		}
	}
	return constraints
}

// actions returns those of an ALTER TABLE, in the order in which they run.
func (d *Draft) actions() []*pg.AlterTableCmd { return inRunningOrder(d.Node.GetAlterTableStmt()) }

// searchPath follows the schemas in which a script's bare names are found.
type searchPath []string

var defaultSearchPath = searchPath{"public"}

// after returns the path as a statement leaves it.
func (p searchPath) after(d *Draft) searchPath {
	set := d.Node.GetVariableSetStmt()
	if set.GetName() != "search_path" {
		return p
	}
	var schemas searchPath
	for _, arg := range set.Args {
		if schema := arg.GetAConst().GetSval().GetSval(); schema != "$user" {
			schemas = append(schemas, schema)
		}
	}
	if schemas == nil {
		return defaultSearchPath
	}
	return schemas
}

// created returns the whole name of a new object.
func (p searchPath) created(name parse.Name) parse.Name {
	return parse.Name{Schema: cmp.Or(name.Schema, p[0]), Name: name.Name}
}

// lookUp returns what a name means among some objects, or nil, and its whole name.
func lookUp[T any](objects map[parse.Name]*T, path searchPath, name parse.Name) (*T, parse.Name) {
	if name.Schema != "" {
		return objects[name], name
	}
	for _, schema := range path {
		whole := parse.Name{Schema: schema, Name: name.Name}
		if object := objects[whole]; object != nil {
			return object, whole
		}
	}
	return nil, name
}
