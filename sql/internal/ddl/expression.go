package ddl

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// setDefault sets or, for a nil node, removes a default. A plain NULL is no
// default, except where it overrides a domain's.
func (c *change) setDefault(column *catalog.Column, node *pg.Node) error {
	column.Default = nil
	if node == nil {
		return nil
	}
	stored, bound, err := bind.PinExpression(c.env, node, bind.Place{Clause: bind.Default, Target: column})
	if constant, ok := bound.(*plan.Const); !ok || !constant.Value.IsNull() || column.Type.Domain != 0 {
		column.Default = stored
	}
	return err
}

// positionsRead returns the columns of t that a stored expression names, in its order.
func positionsRead(t *catalog.Table, e *catalog.Expr) (positions []int) {
	for _, ref := range e.Uses {
		if ref.ID == t.ID && ref.Column > 0 {
			positions = append(positions, ref.Column-1)
		}
	}
	return positions
}

// key binds a column's name, or else an expression, as a key of t.
func (c *change) key(t *catalog.Table, name string, node *pg.Node, clause bind.Clause) (catalog.IndexKey, plan.Expr, error) {
	if node == nil {
		i := catalog.FindColumn(t.Columns, name)
		if i < 0 {
			return catalog.IndexKey{}, nil, noColumn(name)
		}
		return columnKey(t, i), nil, nil
	}
	stored, bound, err := bind.PinExpression(c.env, node, bind.Place{Clause: clause, Table: t})
	if err != nil {
		return catalog.IndexKey{}, nil, err
	}
	if column, ok := bound.(*plan.Column); ok {
		return columnKey(t, int(column.ID)-1), nil, nil
	}
	ref := catalog.TypeOf(bound.Type(), plan.TypmodOf(bound))
	if row, ok := resolve.TypeByID(c.env.Catalog, bound.Type().OID); ok && row.RowOf != 0 {
		ref = row
	}
	return catalog.IndexKey{Expr: stored, Type: ref}, bound, nil
}

func columnKey(t *catalog.Table, position int) catalog.IndexKey {
	return catalog.IndexKey{Column: position, Type: t.Columns[position].Type}
}

func noColumn(name string) error {
	return pgerr.New(pgerrcode.UndefinedColumn, `column "%s" does not exist`, name)
}
