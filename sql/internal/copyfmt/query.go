package copyfmt

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Query returns the statement whose rows a COPY TO writes.
func Query(env *fn.Env, stmt *pg.CopyStmt) (*pg.Node, error) {
	if stmt.Query.GetSelectStmt().GetIntoClause() != nil {
		return nil, unsupported("COPY (SELECT INTO) is not supported")
	}
	if stmt.Query != nil {
		return stmt.Query, nil
	}
	rv := &pg.RangeVar{Catalogname: stmt.Relation.Catalogname, Schemaname: stmt.Relation.Schemaname, Relname: stmt.Relation.Relname, Location: -1}
	relation, err := resolve.Relation(env, rv)
	if err != nil {
		return nil, err
	}
	if err := checkSource(relation); err != nil {
		return nil, err
	}
	names, err := bind.CopiedColumns(relation, parse.Strings(stmt.Attlist))
	if err != nil {
		return nil, err
	}
	query := &pg.SelectStmt{
		FromClause:  []*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: rv}}},
		Op:          pg.SetOperation_SETOP_NONE,
		LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT,
	}
	for _, name := range names {
		column := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(name)}, -1)
		query.TargetList = append(query.TargetList, pg.MakeResTargetNodeWithVal(column, -1))
	}
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: query}}, nil
}

func checkSource(relation catalog.Object) error {
	name := relation.Header().Name
	switch r := relation.(type) {
	case *catalog.Table:
		return nil
	case *catalog.Sequence:
		return pgerr.New(pgerrcode.WrongObjectType, `cannot copy from sequence "%s"`, name)
	case *catalog.Index:
		return pgerr.New(pgerrcode.WrongObjectType, `"%s" is an index`, name)
	case *fn.SystemTable:
		if !r.IsView {
			return nil
		}
	}
	return pgerr.New(pgerrcode.WrongObjectType, `cannot copy from view "%s"`, name).WithHint("Try the COPY (SELECT ...) TO variant.")
}
