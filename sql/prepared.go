package sql

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Prepared is a prepared statement. The types of its parameters and of its
// result never change, but it is planned again whenever its plan is stale.
type Prepared struct {
	name, text string
	stmt       *statement.Statement
	params     []*types.Type
	typmods    map[int]types.Typmod
	program    *statement.Program
	bytes      int
	// entry is its statement in the database's record, once it has run.
	entry *activity.Statement
	time  time.Time
	binds int64
}

// Text returns the text that was prepared.
func (p *Prepared) Text() string { return p.text }

// Plan returns how the statement would read and write tables, or nil.
func (p *Prepared) Plan() *activity.Plan { return p.program.Plan }

// ParameterOIDs returns the types of the statement's parameters.
func (p *Prepared) ParameterOIDs() []uint32 {
	oids := make([]uint32, len(p.params))
	for i, t := range p.params {
		oids[i] = uint32(t.OID)
	}
	return oids
}

// typmod returns the modifier under which a parameter's text is read.
func (p *Prepared) typmod(index int) types.Typmod {
	if m, ok := p.typmods[index]; ok {
		return m
	}
	return types.NoTypmod
}

// Prepare prepares one statement under a name; the empty name may be reused. The
// types of parameters that are missing from oids, or 0 there, are inferred.
func (c *Conn) Prepare(ctx context.Context, name, text string, oids []uint32) error {
	if name == "" {
		c.CloseStatement(name)
	}
	stmts, err := c.session.Compiler.Parse(c.session, text)
	if err != nil {
		return err
	}
	if len(stmts) > 1 {
		return pgerr.New(pgerrcode.SyntaxError, "cannot insert multiple commands into a prepared statement")
	}
	if err := c.txn.checkFailed(stmts[0]); err != nil {
		return err
	}
	c.session.Received = c.session.Now()
	s := c.session.Open(ctx)
	defer s.Close()
	declared, err := declaredTypes(s.Env.Catalog, oids)
	if err != nil {
		return err
	}
	p, err := outline(s, stmts[0], statement.Parameters{Declared: declared})
	if err != nil {
		return err
	}
	if i := slices.Index(p.Params, nil); i >= 0 {
		return pgerr.New(pgerrcode.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
	}
	if c.named.statements[name] != nil {
		return pgerr.New(pgerrcode.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	prepared := &Prepared{name: name, text: text, stmt: stmts[0], params: p.Params, typmods: p.ParamTypmods, program: p, time: c.session.Received}
	if err := c.named.charge(name, &prepared.bytes, prepared.size); err != nil {
		return err
	}
	c.named.statements[name] = prepared
	return nil
}

// outline returns a program that has at least a statement's parameters and
// description. PostgreSQL plans at Bind, so an error of planning, as in 1/0, waits
// until then.
func outline(s *statement.Context, stmt *statement.Statement, params statement.Parameters) (*statement.Program, error) {
	p, err := s.Compiler.Compile(s, stmt, params)
	if failure, ok := errors.AsType[*statement.PlanningError](err); ok && s.Env.Interrupted() == nil {
		return failure.Outline, nil
	}
	return p, err
}

// declaredTypes returns the types with those oids, and nil for each to infer.
func declaredTypes(cat *catalog.Catalog, oids []uint32) ([]*types.Type, error) {
	declared := make([]*types.Type, len(oids))
	for i, oid := range oids {
		id := types.OID(oid)
		if id == 0 || id == types.Unknown.OID {
			continue
		}
		ref, ok := resolve.KnownTypeByID(cat, id)
		if !ok {
			return nil, pgerr.New(pgerrcode.UndefinedObject, "type with OID %d does not exist", oid)
		}
		if ref.Type() == nil {
			return nil, pgerr.NotImplemented("the type %s", resolve.BaseType(ref))
		}
		declared[i] = resolve.ValueType(cat, ref)
	}
	return declared, nil
}

// Statement returns the prepared statement with that name.
func (c *Conn) Statement(name string) (*Prepared, error) {
	switch p := c.named.statements[name]; {
	case p != nil:
		return p, nil
	case name == "":
		return nil, pgerr.New(pgerrcode.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, pgerr.New(pgerrcode.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
}

// CloseStatement forgets a prepared statement, if there is one of that name.
func (c *Conn) CloseStatement(name string) { c.named.closeStatement(name) }

// Describe returns the shape of a prepared statement's result.
func (c *Conn) Describe(ctx context.Context, p *Prepared) (Description, error) {
	if !p.program.Result.HasRows {
		return Description{}, nil
	}
	if err := c.txn.checkFailed(p.stmt); err != nil {
		return Description{}, err
	}
	s := c.session.Open(ctx)
	defer s.Close()
	if err := p.replan(s, outline); err != nil {
		return Description{}, err
	}
	return Description{Result: p.program.Result}, nil
}

type compileFunc = func(*statement.Context, *statement.Statement, statement.Parameters) (*statement.Program, error)

// replan gives a prepared statement a program that is valid for a context.
func (p *Prepared) replan(s *statement.Context, compile compileFunc) error {
	if p.program.IsValidFor(s) {
		return nil
	}
	restore := s.ReadLiteralsAs(p.program)
	defer restore()
	next, err := compile(s, p.stmt, statement.Parameters{Declared: p.params, Fixed: true})
	if err != nil {
		return err
	}
	if !slices.EqualFunc(next.Result.Columns, p.program.Result.Columns, sameField) {
		return pgerr.New(pgerrcode.FeatureNotSupported, "cached plan must not change result type").
			WithHint("A table has changed since the statement was prepared, and on DSQL a driver may not prepare it again by itself. " +
				"Name the columns instead of *, or reconnect after a migration.")
	}
	p.program = next
	return nil
}

func sameField(a, b types.Field) bool {
	return a.Name == b.Name && a.Type.OID == b.Type.OID && a.Typmod == b.Typmod
}
