package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// systemColumn returns the hidden column of that name of a table, or nil.
func (r *relation) systemColumn(name string, location int32) *column {
	isCatalog := false
	switch o := r.object.(type) {
	case nil, *catalog.View:
		return nil
	case *fn.SystemTable:
		if o.IsView {
			return nil
		}
		isCatalog = true
	}
	fixed := func(t *types.Type, value int64) *column {
		return &column{name: name, expr: r.ifPresent(constant(t, types.NewInt(value))), pinned: r.pinnedSystemColumn(name)}
	}
	switch {
	case name == "tableoid":
		return fixed(types.Oid, int64(r.object.Header().ID))
	case name == "xmin" && isCatalog:
		const bootstrapTransaction = 1
		return fixed(types.Xid, bootstrapTransaction)
	case name == "xmax" && isCatalog:
		return fixed(types.Xid, 0)
	case name == "ctid" && !isCatalog:
		pgerr.Raise(rules.RowAddress.Err().At(location))
	case name == "ctid", name == "xmin", name == "xmax", name == "cmin", name == "cmax":
		missing(location, "the system column %s", name)
	}
	return nil
}

// ifPresent returns e, or NULL where an outer join has made up r's row.
func (r *relation) ifPresent(e plan.Expr) plan.Expr {
	if !r.nullable || r.present == nil {
		return e
	}
	return &plan.Form{Kind: plan.Case, T: e.Type(), Args: []plan.Expr{test(plan.IsNotNull, r.present), e, null(e.Type())}}
}

// checkStoredColumn refuses the system columns that an expression of a table may
// not read. DSQL has no ctid at all.
func (s *scope) checkStoredColumn(name string, location int32) {
	if !slices.Contains([]string{"tableoid", "xmin", "xmax", "cmin", "cmax"}, name) || s.operand != nil {
		return
	}
	switch clause := Clause(s.clause.name); {
	case clause == IndexKey || clause == IndexPredicate:
		fail(-1, pgerrcode.FeatureNotSupported, "index creation on system columns is not supported")
	case name == "tableoid":
	case clause == Check:
		fail(location, pgerrcode.InvalidColumnReference, `system column "%s" reference in check constraint is invalid`, name)
	case clause == Generated:
		fail(location, pgerrcode.InvalidColumnReference, `cannot use system column "%s" in column generation expression`, name)
	}
}
