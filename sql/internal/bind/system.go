package bind

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// systemColumn returns the hidden column of that name of a table, or nil. Only
// tableoid exists: the others describe PostgreSQL's own row versions.
func (r *relation) systemColumn(name string, location int32) *column {
	switch r.object.(type) {
	case nil, *catalog.View:
		return nil
	}
	switch name {
	case "ctid":
		pgerr.Raise(rules.RowAddress.Err().At(location))
	case "xmin", "xmax", "cmin", "cmax":
		missing(location, "the system column %s", name)
	case "tableoid":
		return &column{name: name, expr: r.ifPresent(constant(types.Oid, types.NewInt(int64(r.object.Header().ID))))}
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
