package bind

import (
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Variables are the variables of PL/pgSQL that a statement can name.
type Variables interface {
	// Find returns the value of a variable or of its field, or nil. Unless the name
	// is also a column's, a record that lacks the field is an error.
	Find(names []string, isColumn bool) (plan.Expr, error)
	// Conflict says what a name means that is both a variable's and a column's.
	Conflict() Conflict
}

// Conflict is a value of the option variable_conflict.
type Conflict uint8

// The ways to settle a conflict.
const (
	ConflictIsError Conflict = iota
	UseVariable
	UseColumn
)

// WithVariables is Statement for one that stands in PL/pgSQL code.
func WithVariables(env *fn.Env, node *pg.Node, variables Variables) (*plan.Statement, error) {
	b := newBinder(env)
	b.variables = variables
	return b.bind(node)
}

func (b *binder) variable(names []string, isColumn bool) plan.Expr {
	if b.variables == nil {
		return nil
	}
	return pgerr.Must(b.variables.Find(names, isColumn))
}

// variableRef returns the variable that a name stands for, or nil. With a star at
// its end, the name stands for a whole record.
func (s *scope) variableRef(ref *pg.ColumnRef, names []string) plan.Expr {
	if s.variables == nil || len(names) > 3 {
		return nil
	}
	var column *column
	if isStar(ref.Fields) {
		names = names[:len(names)-1]
	} else {
		column, _ = s.lookUpColumn(names, ref.Location)
	}
	if len(names) == 0 {
		return nil
	}
	mayBeRelation := len(names) == 1 || isStar(ref.Fields)
	isColumn := column != nil || mayBeRelation && s.findRelation(s.dotted(names, ref.Location), ref.Location) != nil
	if isColumn && s.variables.Conflict() == UseColumn {
		return nil
	}
	e := s.variable(names, isColumn)
	if e == nil || isStar(ref.Fields) && !e.Type().IsComposite() {
		return nil
	}
	if isColumn && s.variables.Conflict() == ConflictIsError {
		pgerr.Raise(pgerr.New(pgerrcode.AmbiguousColumn, `column reference "%s" is ambiguous`, strings.Join(names, ".")).
			WithDetail("It could refer to either a PL/pgSQL variable or a table column.").At(ref.Location))
	}
	return e
}

// Assignment returns the expression that converts $1 for a variable of PL/pgSQL.
// Where no assignment cast applies, the value goes through its text.
func Assignment(env *fn.Env, from *types.Type, to types.Field) (e plan.Expr, err error) {
	defer pgerr.Catch(&err)
	b := newBinder(env)
	c, ok := b.conversion(from, to.Type, fn.Assignment)
	switch {
	case from == types.Unknown:
		m := literalTypmod(to.Type, to.Typmod, to.Domain)
		c.convert = func(env *fn.Env, v types.Value) (types.Value, error) {
			return to.Type.ParseUnder(v.Str(), m, env.Format)
		}
	case !ok:
		c = conversion{convert: throughText(from, to.Type)}
	}
	cast := c.apply(&plan.Param{T: from}, to.Type, to.Typmod, fn.Assignment)
	e = b.inDomain(b.checkFields(cast), to.Domain, false)
	for _, a := range b.access { // These are the functions in domains' checks.
		pgerr.Check(resolve.Require(env, a.Object, a.Privileges))
	}
	return e, nil
}
