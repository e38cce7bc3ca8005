package statement

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// slotsPerWeight is the size of a plan that takes as much stack as a call does.
const slotsPerWeight = 64

// sqlBody is the body of a function in LANGUAGE sql.
type sqlBody struct {
	bodyKey
	programs []*Program
	// record is set if the last statement gives the output parameters as one
	// record, which must be of this type.
	record *types.Type
	// isVoid is set if the rows of the last statement are no result.
	isVoid bool
	slots  int
}

// sqlPlace is a place in such a body. Statement 0 is the start.
type sqlPlace struct {
	name      string
	statement int
}

func (p *sqlPlace) Where() string {
	if p.statement == 0 {
		return fmt.Sprintf(`SQL function "%s" during startup`, p.name)
	}
	return fmt.Sprintf(`SQL function "%s" statement %d`, p.name, p.statement)
}

// isValidFor has literals such as 'now' read anew, since PostgreSQL parses the body for each query.
func (b *sqlBody) isValidFor(c *Context) bool {
	return b.programs != nil && !slices.ContainsFunc(b.programs, func(p *Program) bool {
		return !p.IsValidFor(c) || p.literals != nil && p.literals.format != c.literalFormat()
	})
}

func (b *sqlBody) compile(c *Context) error {
	body, err := bind.FunctionBody(&c.Env, b.function, b.result)
	if err != nil {
		return err
	}
	programs := make([]*Program, len(body.Statements))
	for i, s := range body.Statements {
		switch {
		case s.Bound != nil:
			programs[i], err = c.compileBound(s.Bound)
		case s.Node.GetTransactionStmt() != nil:
			err = pgerr.New(pgerrcode.FeatureNotSupported, "transaction commands are not allowed in an SQL function")
		case s.Node.GetCopyStmt() != nil:
			err = pgerr.New(pgerrcode.FeatureNotSupported, "cannot COPY to/from client in an SQL function")
		default:
			programs[i], err = c.compile(s.Statement, Parameters{Declared: body.Params, Fixed: true})
		}
		if err != nil {
			return err
		}
		programs[i].InnerText = s.Text
		b.slots = max(b.slots, programs[i].Slots)
	}
	b.programs, b.record, b.isVoid = programs, body.Record, body.IsVoid
	return nil
}

// Run implements Body.
func (b *sqlBody) Run(c *Context, args []types.Value, yield RowFunc) error {
	c.sqlPlace = sqlPlace{name: b.function.Name}
	c.Locator = &c.sqlPlace
	if !b.isValidFor(c) {
		if err := b.compile(c); err != nil {
			return err
		}
	}
	c.AddWeight(b.slots / slotsPerWeight)
	for i, p := range b.programs {
		c.sqlPlace.statement = i + 1
		if i == len(b.programs)-1 && !b.isVoid {
			return b.runLast(c, p, args, yield)
		}
		if _, err := c.Run(p, args, Discard); err != nil {
			return err
		}
	}
	return nil
}

// runLast runs the statement that gives the function's result.
func (b *sqlBody) runLast(c *Context, p *Program, args []types.Value, yield RowFunc) error {
	if b.record != nil {
		yield = c.expandRecord(b.record, yield)
	}
	if p.Scalar != nil {
		return c.yieldScalar(p, args, yield)
	}
	if !b.function.ReturnsSet {
		_, err := c.Run(p, args, firstRow(yield, p.Effect == Reads))
		if errors.Is(err, errFirstRow) {
			return nil
		}
		return err
	}
	if p.Effect == Reads && !p.isVolatile {
		_, err := c.Run(p, args, yield)
		return err
	}
	// A caller that stops reading must not stop the statement's effects halfway.
	held := HeldRows{Context: c}
	if _, err := c.Run(p, args, held.Add); err != nil {
		return err
	}
	return held.Replay(yield)
}

func (c *Context) yieldScalar(p *Program, args []types.Value, yield RowFunc) (err error) {
	defer pgerr.Catch(&err)
	c.scalarRow[0] = c.Evaluate(p, args)
	err = yield(c.scalarRow[:])
	c.scalarRow[0] = types.Null
	return err
}

// errFirstRow stops a query of which only the first row is wanted.
var errFirstRow = errors.New("the first row is enough")

// firstRow passes on one row. It then stops the statement, if that may be stopped.
func firstRow(yield RowFunc, stop bool) RowFunc {
	seen := false
	return func(row []types.Value) error {
		if seen {
			return nil
		}
		seen = true
		if err := yield(row); err != nil || !stop {
			return err
		}
		return errFirstRow
	}
}

// expandRecord passes on the fields of each row's one value.
func (c *Context) expandRecord(want *types.Type, yield RowFunc) RowFunc {
	return func(row []types.Value) error {
		if row[0].IsNull() {
			return yield(make([]types.Value, len(want.Fields)))
		}
		if err := exec.MatchRecord(&c.Env, row[0].Record().Type, want); err != nil {
			return err
		}
		return yield(row[0].Record().Values)
	}
}
