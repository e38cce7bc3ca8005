package statement

// A test runner such as pgtestdb does its bookkeeping with these statements, which
// DSQL refuses. Only a session that manages test databases may run them. Forks share
// the cache of programs, so their programs are private.

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// compileRunnerRole compiles an ALTER ROLE that may also give a password, and
// attributes that every role has already.
func compileRunnerRole(stmt parse.Statement) (*Program, error) {
	isPassword := func(option *pg.Node) bool { return option.GetDefElem().Defname == "password" }
	stmt.Node = proto.CloneOf(stmt.Node)
	alter := stmt.Node.GetAlterRoleStmt()
	hasPassword := slices.ContainsFunc(alter.Options, isPassword)
	alter.Options = slices.DeleteFunc(slices.DeleteFunc(alter.Options, isPassword), rules.IsIdleRoleOption)
	if err := rules.Check(stmt); err != nil {
		return nil, err
	}
	p := compileDDL(stmt)
	alterRole := p.run
	p.private = true
	p.run = func(c *Context, args []types.Value, yield RowFunc) (Tag, error) {
		tag, err := alterRole(c, args, yield)
		if err == nil && hasPassword {
			c.Notice(pgerr.Warning(pgerrcode.Warning, "the password is not kept, since roles have none on DSQL").
				WithHint("Every role logs in as the server's --password or --auth says."))
		}
		return tag, err
	}
	return p, nil
}

// templateMark returns the constant of UPDATE pg_database SET datistemplate = constant,
// with or without WHERE. For any other statement, or session, it returns nil.
func (c *Context) templateMark(stmt *pg.UpdateStmt) *pg.Boolean {
	if !c.ManagesTestDatabases || stmt == nil || len(stmt.TargetList) != 1 ||
		stmt.WithClause != nil || stmt.FromClause != nil || stmt.ReturningList != nil {
		return nil
	}
	target := stmt.TargetList[0].GetResTarget()
	if stmt.Relation.Relname != "pg_database" || target.Name != "datistemplate" || target.Indirection != nil {
		return nil
	}
	relation, err := resolve.Relation(&c.Env, stmt.Relation)
	if err != nil || relation.Header().Schema != catalog.PgCatalogID {
		return nil
	}
	return target.Val.GetAConst().GetBoolval()
}

// compileTemplateMark compiles that UPDATE as a query for the names of its databases.
func (c *Context) compileTemplateMark(stmt *pg.UpdateStmt, isTemplate bool, params Parameters) (*Program, error) {
	const noLocation = -1
	datname := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode("datname")}, noLocation)
	query, err := c.compileQuery(&pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: &pg.SelectStmt{
		TargetList:  []*pg.Node{pg.MakeResTargetNodeWithVal(datname, noLocation)},
		FromClause:  []*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: stmt.Relation}}},
		WhereClause: stmt.WhereClause, Op: pg.SetOperation_SETOP_NONE, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT,
	}}}, params)
	if err != nil {
		return nil, err
	}
	p := *query
	p.Result, p.plannedColumns, p.NeverWrites, p.private = Result{}, nil, false, true
	p.run = func(c *Context, args []types.Value, _ RowFunc) (Tag, error) {
		if err := c.mayChangeDatabases("UPDATE pg_database"); err != nil {
			return Tag{}, err
		}
		var names []string
		tag, err := query.run(c, args, func(row []types.Value) error {
			names = append(names, row[0].Str())
			return nil
		})
		if err != nil {
			return Tag{}, err
		}
		c.Conn.MarkTemplates(names, isTemplate)
		tag.Command = "UPDATE"
		return tag, nil
	}
	return &p, nil
}
