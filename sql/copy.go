package sql

import (
	"io"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/copyfmt"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// compileCopy compiles COPY FROM STDIN or TO STDOUT. The rules refuse the rest.
func (c *Conn) compileCopy(stmt *pg.CopyStmt) (*program, error) {
	options, err := copyfmt.ParseOptions(stmt)
	if err != nil {
		return nil, err
	}
	if stmt.IsFrom {
		return c.compileCopyFrom(stmt, options)
	}
	return c.compileCopyTo(stmt, options)
}

func (c *Conn) compileCopyFrom(stmt *pg.CopyStmt, options *copyfmt.Options) (*program, error) {
	s, fields, err := bind.CopyFrom(&c.env, stmt)
	if err != nil {
		return nil, err
	}
	code, err := c.generate(s)
	if err != nil {
		return nil, err
	}
	p := c.planned(s, func(c *Conn, _ []types.Value, _ rowFunc) (Tag, error) {
		tag := Tag{Command: "COPY", Counted: true}
		reader, err := copyfmt.NewReader(options, stmt.Relation.Relname, fields, &c.format)
		if err != nil {
			return tag, err
		}
		err = c.client.CopyIn(options.Binary, len(fields), func(data io.Reader) (err error) {
			tag.Count, err = code.Load(&c.env, c.txn, reader.Rows(data))
			return err
		})
		return tag, err
	})
	p.command = "COPY FROM"
	return p, nil
}

func (c *Conn) compileCopyTo(stmt *pg.CopyStmt, options *copyfmt.Options) (*program, error) {
	query, err := copyfmt.Query(&c.env, stmt)
	if err != nil {
		return nil, err
	}
	s, err := bind.Statement(&c.env, query, nil, false)
	if err != nil {
		return nil, err
	}
	if !s.ReturnsRows {
		return nil, pgerr.New(pgerrcode.FeatureNotSupported, "COPY query must have a RETURNING clause")
	}
	code, err := c.generate(s)
	if err != nil {
		return nil, err
	}
	fields := describe(s).Columns
	p := c.planned(s, func(c *Conn, _ []types.Value, _ rowFunc) (Tag, error) {
		tag := Tag{Command: "COPY", Counted: true}
		w, err := copyfmt.NewWriter(options, stmt.Relation.GetRelname(), fields, &c.format, c.client.CopyData)
		if err != nil {
			return tag, err
		}
		err = c.client.CopyOut(options.Binary, len(fields), func() (err error) {
			if err := w.Begin(); err != nil {
				return err
			}
			if tag.Count, err = code.Run(&c.env, c.txn, nil, w.Row); err != nil {
				return err
			}
			return w.End()
		})
		return tag, err
	})
	p.description = Description{}
	return p, nil
}
