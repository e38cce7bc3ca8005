package table

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// timing is what SET CONSTRAINTS has said in a transaction.
type timing struct {
	all  *bool
	each map[catalog.OID]bool
}

// defers reports whether a deferrable foreign key's checks wait for the commit.
func (t timing) defers(fk *foreignKey) bool {
	if deferred, ok := t.each[fk.ID]; ok {
		return deferred
	}
	if t.all != nil {
		return *t.all
	}
	return fk.Parent.InitiallyDeferred
}

// ConstraintName names constraints for SET CONSTRAINTS. Without a Schema, the
// search path applies.
type ConstraintName struct{ Schema, Name string }

// SetConstraints is SET CONSTRAINTS; no names means ALL. The waiting checks of
// constraints that become immediate run at once.
func (t *Txn) SetConstraints(env *fn.Env, names []ConstraintName, deferred bool) error {
	if len(names) == 0 {
		t.timing = timing{all: &deferred}
	} else if t.timing.each == nil {
		t.timing.each = map[catalog.OID]bool{}
	}
	for _, name := range names {
		constraints, err := findConstraints(t.Catalog(), env.SearchPath, name)
		if err != nil {
			return err
		}
		for _, c := range constraints {
			if deferred && (c.Parent == nil || !c.Parent.Deferrable) {
				return pgerr.New(pgerrcode.WrongObjectType, `constraint "%s" is not deferrable`, c.Name)
			}
			t.timing.each[c.ID] = deferred
		}
	}
	return t.runDeferred(env, func(fk *foreignKey) bool { return !t.timing.defers(fk) })
}

// findConstraints returns all constraints of a name in the first schema that has any.
func findConstraints(cat *catalog.Catalog, path []catalog.OID, name ConstraintName) ([]catalog.Constraint, error) {
	if name.Schema != "" {
		schema := catalog.Find[*catalog.Schema](cat, 0, name.Schema)
		if schema == nil {
			return nil, pgerr.New(pgerrcode.InvalidSchemaName, `schema "%s" does not exist`, name.Schema)
		}
		path = []catalog.OID{schema.ID}
	}
	for _, schema := range path {
		var found []catalog.Constraint
		for o := range cat.InSchema(schema) {
			found = append(found, catalog.ConstraintsOf(o)...)
		}
		found = slices.DeleteFunc(found, func(c catalog.Constraint) bool { return c.Name != name.Name })
		if len(found) > 0 {
			return found, nil
		}
	}
	return nil, pgerr.New(pgerrcode.UndefinedObject, `constraint "%s" does not exist`, name.Name)
}

// runDeferred runs the waiting checks that are due. Checks write nothing, so
// they set off no further events.
func (t *Txn) runDeferred(env *fn.Env, due func(*foreignKey) bool) error {
	if len(t.deferred) == 0 {
		return nil
	}
	s, waiting := t.Statement(env), t.deferred
	t.deferred = nil
	for _, e := range waiting {
		if !due(e.fk) {
			t.deferred = append(t.deferred, e)
		} else if err := s.fire(e); err != nil {
			return err
		}
	}
	return nil
}
