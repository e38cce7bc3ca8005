package statement

import (
	"cmp"
	"io"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/copyfmt"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// compileCopy compiles COPY FROM STDIN or TO STDOUT. The rules refuse the rest.
func (c *Context) compileCopy(stmt *pg.CopyStmt) (*Program, error) {
	options, err := copyfmt.ParseOptions(stmt)
	if err != nil {
		return nil, err
	}
	if stmt.IsFrom {
		return c.compileCopyFrom(stmt, options)
	}
	return c.compileCopyTo(stmt, options)
}

func (c *Context) compileCopyFrom(stmt *pg.CopyStmt, options *copyfmt.Options) (*Program, error) {
	s, fields, err := bind.CopyFrom(&c.Env, stmt)
	if err != nil {
		return nil, err
	}
	code, err := c.generate(s)
	if err != nil {
		return nil, err
	}
	p := c.planned(s, func(c *Context, _ []types.Value, _ RowFunc) (Tag, error) {
		tag := Tag{Command: "COPY", Counted: true}
		reader, err := copyfmt.NewReader(options, stmt.Relation.Relname, fields, &c.Env)
		if err != nil {
			return tag, err
		}
		err = c.Conn.CopyIn(options.Binary, len(fields), func(data io.Reader) (err error) {
			metered := &meteredReader{data: data, env: &c.Env}
			rows := reader.Rows(metered)
			tag.Count, err = code.Load(&c.Env, c.Txn, reader, func(yield RowFunc) error {
				return rows(func(row []types.Value) error {
					if err := metered.endRow(row); err != nil {
						return err
					}
					return yield(row)
				})
			})
			return err
		})
		return tag, err
	})
	p.Command = "COPY FROM"
	return p, nil
}

// meteredReader charges the statement for its longest row so far, whose buffers stay.
type meteredReader struct {
	data             io.Reader
	env              *fn.Env
	current, longest int
}

func (m *meteredReader) Read(p []byte) (int, error) {
	// A row is held as read, as a line, as values and as encoded, and two of those have room to grow.
	const copies = 5
	n, err := m.data.Read(p)
	m.current += n
	more := max(m.current-m.longest, 0)
	m.longest += more
	return n, cmp.Or(m.env.Hold(copies*more), err)
}

// endRow also charges the row's large values, which may be larger than their text.
func (m *meteredReader) endRow(row []types.Value) error {
	m.current = 0
	for _, v := range row {
		if !fn.IsLarge(v) {
			continue
		}
		if err := m.env.Computed(v); err != nil {
			return err
		}
	}
	return nil
}

func (c *Context) compileCopyTo(stmt *pg.CopyStmt, options *copyfmt.Options) (*Program, error) {
	query, err := copyfmt.Query(&c.Env, stmt)
	if err != nil {
		return nil, err
	}
	s, err := bind.Statement(&c.Env, query, nil, false)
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
	p := c.planned(s, func(c *Context, _ []types.Value, _ RowFunc) (Tag, error) {
		tag := Tag{Command: "COPY", Counted: true}
		w, err := copyfmt.NewWriter(options, stmt.Relation.GetRelname(), fields, c.Env.Format, c.Conn.CopyData)
		if err != nil {
			return tag, err
		}
		err = c.Conn.CopyOut(options.Binary, len(fields), func() (err error) {
			if err := w.Begin(); err != nil {
				return err
			}
			tag.Count, err = code.Run(&c.Env, c.Txn, nil, w.Row)
			if err != nil {
				return err
			}
			return w.End()
		})
		return tag, err
	})
	p.Result = Result{}
	return p, nil
}
