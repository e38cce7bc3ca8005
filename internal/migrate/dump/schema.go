package dump

import (
	"fmt"
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// object is something in a schema that has a CREATE of its own, before the rows.
type object struct {
	// kind is its keyword in SQL, and ref what follows that to name it.
	kind, ref string
	name      parse.Name
	owner     string
	// create starts with the CREATE itself, unless a setting must come before.
	create []string
	// body is the text of a routine that the server has not bound.
	body string
	// parts belong to it, and have an owner or privileges of their own.
	parts  []*object
	grants []string
	late   []lateStatement

	// These describe a table: the quoted columns that a COPY fills, those of its
	// primary key, and the number of its unique constraints.
	columns, key []string
	uniques      int
	withRows     bool
}

// stage orders the statements that follow the rows.
type stage int

const (
	// Indexes come before the foreign keys that may rest on them.
	stageIndexes stage = iota
	stageConstraints
	stageInvalidIndexes
)

// lateStatement completes an object after the rows.
type lateStatement struct {
	stage stage
	text  []string
	// other is the table that a foreign key or OWNED BY refers to. If that is not
	// dumped, the statement is left out.
	other *object
}

// schema is all that a dump says, other than rows and positions.
type schema struct {
	roles      roles
	namespaces []*object
	// objects are in an order in which they can be created.
	objects  []*object
	defaults []defaultPrivileges
}

// trim leaves out what concerns objects that are not dumped.
func (s *schema) trim() {
	s.defaults = nil
	s.namespaces = slices.DeleteFunc(s.namespaces, func(n *object) bool {
		return !slices.ContainsFunc(s.objects, func(o *object) bool { return o.name.Schema == n.name.Name })
	})
	for _, o := range s.objects {
		o.late = slices.DeleteFunc(o.late, func(l lateStatement) bool { return l.other != nil && !l.other.withRows })
	}
}

func (s *schema) tablesWithRows() []*object {
	return slices.DeleteFunc(slices.Clone(s.objects), func(o *object) bool { return !o.withRows })
}

// withParts returns the objects, each followed by its parts.
func (s *schema) withParts() (all []*object) {
	for _, o := range s.objects {
		all = append(append(all, o), o.parts...)
	}
	return all
}

func (s *schema) sequences() (names []string) {
	for _, o := range s.withParts() {
		if o.kind == "SEQUENCE" {
			names = append(names, o.ref)
		}
	}
	return names
}

// searchPath names every schema, for the routines whose bodies do not qualify their names.
func (s *schema) searchPath() string {
	names := []string{"public"}
	for _, n := range s.namespaces {
		names = append(names, n.ref)
	}
	return list(names)
}

func (s *schema) writeBeforeRows(out script) {
	out.section(s.roles.create)
	for _, o := range slices.Concat(s.namespaces, s.objects) {
		out.section(o.create)
	}
	// The rows may pass through routines, in checks, generated columns and indexes.
	out.section([]string{"SET search_path = " + s.searchPath()})
}

func (s *schema) writeAfterRows(out script) {
	for _, at := range []stage{stageIndexes, stageConstraints} {
		for _, o := range s.objects {
			out.section(o.lateAt(at))
		}
	}
	out.section(s.access())
	if slices.ContainsFunc(s.objects, func(o *object) bool { return o.lateAt(stageInvalidIndexes) != nil }) {
		fmt.Fprintf(out, "\n%s\n", migrate.InvalidIndexesHeading)
	}
	for _, o := range s.objects {
		if indexes := o.lateAt(stageInvalidIndexes); len(indexes) > 0 {
			out.section(s.roles.actAs([]string{o.owner, s.ownerOfSchema(o.name.Schema)}, indexes))
		}
	}
}

func (o *object) lateAt(at stage) (statements []string) {
	for _, l := range o.late {
		if l.stage == at {
			statements = append(statements, l.text...)
		}
	}
	return statements
}
