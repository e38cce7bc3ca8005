package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

// A view's default counts as a value that the statement has given to the relation
// beneath the view. So the outermost view's wins, and one for a generated column
// is an error.

// declaredDefault returns a column's default, or else its domain's, or nil.
func (b *binder) declaredDefault(c catalog.Column) plan.Expr {
	if d := catalog.Get[*catalog.Domain](b.env.Catalog, c.Type.Domain); d != nil {
		c.Default = cmp.Or(c.Default, d.Default)
	}
	if c.Default == nil {
		return nil
	}
	return b.stored(c.Default, Place{Clause: Default, Target: &c}, nil)
}

// tableDefault returns the value that the table gives to a column, or nil for a plain NULL.
func (t *target) tableDefault(position int) plan.Expr {
	c := t.table.Columns[position]
	if c.Dropped || c.Generated != nil {
		return nil
	}
	if c.Identity != "" {
		return t.assign(nextValue(catalog.Get[*catalog.Sequence](t.env.Catalog, c.Sequence)), c.Type)
	}
	e := t.declaredDefault(c)
	if e == nil && c.Type.Domain != 0 {
		return t.assign(null(types.Unknown), c.Type)
	}
	return e
}

// orNull returns e, or if that is nil a NULL for the table's column.
func (t *target) orNull(e plan.Expr, position int) plan.Expr {
	if e == nil {
		return null(t.table.Columns[position].Type.Type())
	}
	return e
}

// updateDefault returns what SET gives for DEFAULT to the ith of t.columns, or nil
// to leave that to the table. Through a view the table's own default is never used.
func (t *target) updateDefault(i int) plan.Expr {
	if len(t.views) == 0 {
		return nil
	}
	return cmp.Or[plan.Expr](t.declaredDefault(t.columns[i]), null(types.Unknown))
}

// defaultAt returns the value that the table's column gets if none is given, or
// nil for a plain NULL.
func (in *insertion) defaultAt(position int) plan.Expr {
	if e := in.accept(position, in.viewDefault(position), nil); e != nil {
		return e
	}
	return in.tableDefault(position)
}

func (in *insertion) viewDefault(position int) plan.Expr {
	for _, l := range slices.Backward(in.views) {
		for i, c := range l.view.Columns {
			if l.positions[i] != position {
				continue
			}
			if e := in.declaredDefault(c); e != nil {
				return e
			}
		}
	}
	return nil
}

// checkViewColumns refuses an INSERT in which a listed column or a view's default
// reaches no column of the table, or one that another reaches too.
func (in *insertion) checkViewColumns() {
	given := in.listed
	for _, l := range slices.Backward(in.views) {
		var beneath []int
		for i, c := range l.view.Columns {
			if !slices.Contains(given, i) && in.declaredDefault(c) == nil {
				continue
			}
			source := in.source(l, i)
			if slices.Contains(beneath, source) {
				fail(-1, pgerrcode.SyntaxError, `multiple assignments to same column "%s"`, resolve.Columns(l.access.Object)[source].Name)
			}
			beneath = append(beneath, source)
		}
		given = beneath
	}
}

// nextValue is an identity column's default. Unlike nextval, it needs no
// privilege on the sequence.
func nextValue(seq *catalog.Sequence) plan.Expr {
	f := &fn.Func{
		Schema: catalog.PgCatalogID, Name: "nextval", Args: fn.Args(types.RegClass), Result: types.Int8, Volatility: catalog.Volatile,
		Eval: func(c fn.Call, _ []types.Value) (types.Value, error) {
			n, err := c.Session.NextValue(seq)
			return types.NewInt(n), err
		},
	}
	arg := constant(types.RegClass, types.NewInt(int64(seq.ID)))
	return &plan.Call{Func: f, Site: &fn.Site{ArgTypes: f.Args, ResultType: f.Result}, Args: []plan.Expr{arg}, Written: 1}
}
