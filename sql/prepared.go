package sql

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Prepared is a prepared statement. The types of its parameters and of its
// result never change, but it is planned again whenever its plan is stale.
type Prepared struct {
	name, text string
	stmt       *statement
	params     []*types.Type
	program    *program
	kept       int
}

// Text returns the text that was prepared.
func (p *Prepared) Text() string { return p.text }

// ParameterOIDs returns the types of the statement's parameters.
func (p *Prepared) ParameterOIDs() []uint32 {
	oids := make([]uint32, len(p.params))
	for i, t := range p.params {
		oids[i] = uint32(t.OID)
	}
	return oids
}

// Prepare prepares one statement under a name; the empty name may be reused. The
// types of parameters that are missing from oids, or 0 there, are inferred.
func (c *Conn) Prepare(ctx context.Context, name, text string, oids []uint32) error {
	if name == "" {
		c.CloseStatement(name)
	}
	stmts, err := c.parse(text)
	if err != nil {
		return err
	}
	if len(stmts) > 1 {
		return pgerr.New(pgerrcode.SyntaxError, "cannot insert multiple commands into a prepared statement")
	}
	if err := c.checkFailed(stmts[0]); err != nil {
		return err
	}
	c.startStatement()
	c.enter(ctx)
	declared, err := c.declaredTypes(oids)
	if err != nil {
		return err
	}
	p, err := c.outline(stmts[0], parameterTypes{declared: declared})
	if err != nil {
		return err
	}
	if i := slices.Index(p.params, nil); i >= 0 {
		return pgerr.New(pgerrcode.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
	}
	if c.prepared[name] != nil {
		return pgerr.New(pgerrcode.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	prepared := &Prepared{name: name, text: text, stmt: stmts[0], params: p.params, program: p}
	if err := c.keep(name, &prepared.kept, prepared.size); err != nil {
		return err
	}
	c.prepared[name] = prepared
	return nil
}

// outline returns a program that has at least a statement's parameters and
// description. PostgreSQL plans at Bind, so an error of planning, as in 1/0, waits
// until then.
func (c *Conn) outline(stmt *statement, params parameterTypes) (*program, error) {
	p, err := c.programFor(stmt, params)
	if failure, ok := errors.AsType[*planningError](err); ok && c.env.Context.Err() == nil {
		return failure.outline, nil
	}
	return p, err
}

// declaredTypes returns the types with those oids, and nil for each to infer.
func (c *Conn) declaredTypes(oids []uint32) ([]*types.Type, error) {
	declared := make([]*types.Type, len(oids))
	for i, oid := range oids {
		id := types.OID(oid)
		if id == 0 || id == types.Unknown.OID {
			continue
		}
		ref, ok := resolve.TypeByID(c.env.Catalog, id)
		if !ok {
			return nil, pgerr.New(pgerrcode.UndefinedObject, "type with OID %d does not exist", oid)
		}
		declared[i] = resolve.ValueType(c.env.Catalog, ref)
	}
	return declared, nil
}

// Statement returns the prepared statement with that name.
func (c *Conn) Statement(name string) (*Prepared, error) {
	switch p := c.prepared[name]; {
	case p != nil:
		return p, nil
	case name == "":
		return nil, pgerr.New(pgerrcode.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, pgerr.New(pgerrcode.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
}

// CloseStatement forgets a prepared statement, if there is one of that name.
func (c *Conn) CloseStatement(name string) {
	if p := c.prepared[name]; p != nil {
		delete(c.prepared, name)
		c.kept, p.kept = c.kept-p.kept, 0
	}
}

// deallocateAll leaves the unnamed statement, which may be the one running.
func (c *Conn) deallocateAll() {
	for name := range c.prepared {
		if name != "" {
			c.CloseStatement(name)
		}
	}
}

// Describe returns the shape of a prepared statement's result.
func (c *Conn) Describe(ctx context.Context, p *Prepared) (Description, error) {
	if !p.program.description.HasRows {
		return Description{}, nil
	}
	if err := c.checkFailed(p.stmt); err != nil {
		return Description{}, err
	}
	c.enter(ctx)
	if err := c.replan(p, (*Conn).outline); err != nil {
		return Description{}, err
	}
	return p.program.description, nil
}

// replan gives a prepared statement a program that fits the environment.
func (c *Conn) replan(p *Prepared, compile func(*Conn, *statement, parameterTypes) (*program, error)) error {
	if c.fits(p.program) {
		return nil
	}
	next, err := compile(c, p.stmt, parameterTypes{declared: p.params, fixed: true})
	if err != nil {
		return err
	}
	if !slices.EqualFunc(next.description.Columns, p.program.description.Columns, sameField) {
		return pgerr.New(pgerrcode.FeatureNotSupported, "cached plan must not change result type")
	}
	p.program = next
	return nil
}

func sameField(a, b types.Field) bool {
	return a.Name == b.Name && a.Type.OID == b.Type.OID && a.Typmod == b.Typmod
}
