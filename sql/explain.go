package sql

import (
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/explain"
	"github.com/dsql-local/dsql-local/sql/internal/optimize"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (c *Conn) compileExplain(stmt *pg.ExplainStmt, params parameterTypes) (*program, error) {
	options, err := explain.ParseOptions(stmt)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	s, err := bind.Statement(&c.env, stmt.Query, params.declared, !params.fixed || options.GenericPlan)
	if err != nil {
		return nil, err
	}
	if err := optimize.Statement(&c.env, s, c.rowCount); err != nil {
		return nil, err
	}
	planning := time.Since(start)
	p := c.planned(s, func(c *Conn, args []types.Value, yield rowFunc) (Tag, error) {
		return Tag{Command: "EXPLAIN"}, explain.Run(&c.env, c.txn, options, s, args, planning, yield)
	})
	// Its estimates and its planning time are of this moment.
	p.private = true
	p.description = Description{HasRows: true, Columns: []types.Field{options.Field()}}
	if !options.Analyze {
		p.effect = reads
	}
	return p, nil
}
