package statement

// CALL and DO run above the executor. The code that they run has no view of the data
// but its own, so it can end the transaction and go on in a new one.

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/ddl"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (c *Context) compileCall(s *plan.Statement) (*Program, error) {
	call, err := exec.CompileScalar(s.Call)
	if err != nil {
		return nil, err
	}
	outputs, needsView := len(s.Output), mixesVolatilities(s)
	p := c.planned(s, func(c *Context, args []types.Value, yield RowFunc) (tag Tag, err error) {
		defer pgerr.Catch(&err)
		if needsView { // Only stable arguments read it: the procedure is volatile.
			pgerr.Check(c.Txn.CompleteIndexes())
			c.Env.View = c.Txn.Store.View()
			defer func() { c.Env.View = nil }()
		}
		result := c.Evaluator.Eval(call, &c.Env, args)
		switch {
		case outputs == 1:
			err = yield([]types.Value{result})
		case outputs > 1 && result.IsNull():
			err = pgerr.New(pgerrcode.InternalError, "procedure returned null record")
		case outputs > 1:
			err = yield(result.Record().Values)
		}
		return Tag{Command: "CALL"}, err
	})
	p.OutputArgs = s.OutputArgs
	return p, nil
}

func compileDo(stmt parse.Statement) *Program {
	return &Program{Command: "DO", run: func(c *Context, _ []types.Value, _ RowFunc) (Tag, error) {
		f, err := ddl.InlineFunction(stmt.Node.GetDoStmt())
		if err != nil {
			return Tag{}, err
		}
		body, err := c.DB.PLpgSQL(&c.Env, f, nil)
		if err != nil {
			return Tag{}, ddl.LocateInBody(err, f, stmt)
		}
		return Tag{Command: "DO"}, c.call(bodyKey{function: f}, body, nil, Discard)
	}}
}
