package server

import (
	"context"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The types of the messages that have no content.
const (
	parseComplete   = '1'
	bindComplete    = '2'
	closeComplete   = '3'
	noData          = 'n'
	portalSuspended = 's'
	emptyQuery      = 'I'
	copyDone        = 'c'
)

func (c *conn) parse(ctx context.Context, m *pgproto3.Parse) error {
	c.query = m.Query
	if err := c.reserveForParser(); err != nil {
		return err
	}
	if err := c.sql.Prepare(ctx, m.Name, m.Query, m.ParameterOIDs); err != nil {
		return err
	}
	c.out.sendBytes(parseComplete)
	return nil
}

func (c *conn) bind(ctx context.Context, m *pgproto3.Bind) error {
	stmt, err := c.sql.Statement(m.PreparedStatement)
	if err != nil {
		return err
	}
	c.query = stmt.Text()
	args := sql.Arguments{Values: m.Parameters, Formats: m.ParameterFormatCodes}
	if err := c.sql.Bind(ctx, m.DestinationPortal, stmt, args, m.ResultFormatCodes); err != nil {
		return err
	}
	c.traceBind(stmt, m)
	c.out.sendBytes(bindComplete)
	return nil
}

func (c *conn) describe(ctx context.Context, m *pgproto3.Describe) error {
	var description sql.Description
	switch m.ObjectType {
	case 'S':
		stmt, err := c.sql.Statement(m.Name)
		if err != nil {
			return err
		}
		c.query = stmt.Text()
		description, err = c.sql.Describe(ctx, stmt)
		if err != nil {
			return err
		}
		c.out.send(&pgproto3.ParameterDescription{ParameterOIDs: stmt.ParameterOIDs()})
	case 'P':
		portal, err := c.sql.Portal(m.Name)
		if err != nil {
			return err
		}
		description = portal.Description()
	default:
		return pgerr.New(pgerrcode.ProtocolViolation, "invalid DESCRIBE message subtype %d", m.ObjectType)
	}
	if description.HasRows {
		c.sendRowDescription(description)
	} else {
		c.out.sendBytes(noData)
	}
	return nil
}

func (c *conn) execute(ctx context.Context, m *pgproto3.Execute) error {
	portal, err := c.sql.Portal(m.Portal)
	if err != nil {
		return err
	}
	description := portal.Description()
	c.query, c.columns, c.formats = portal.Text(), description.Columns, description.Formats
	c.logStatement(ctx)
	c.traceExecute(m.Portal)
	suspended, err := c.sql.Execute(ctx, portal, int(int32(m.MaxRows)))
	if suspended {
		c.out.sendBytes(portalSuspended)
	}
	return err
}

func (c *conn) close(m *pgproto3.Close) error {
	switch m.ObjectType {
	case 'S':
		c.sql.CloseStatement(m.Name)
	case 'P':
		c.sql.ClosePortal(m.Name)
	default:
		return pgerr.New(pgerrcode.ProtocolViolation, "invalid CLOSE message subtype %d", m.ObjectType)
	}
	c.out.sendBytes(closeComplete)
	return nil
}
