package ddl

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func (c *change) comment(s *pg.CommentStmt) error {
	o, err := c.commentedObject(s)
	if err != nil {
		return err
	}
	if err := c.mustOwn(o); err != nil {
		if s.Objtype == pg.ObjectType_OBJECT_COLUMN || s.Objtype == pg.ObjectType_OBJECT_TABCONSTRAINT {
			return denied("must be owner of relation %s", o.Header().Name)
		}
		return err
	}
	o = catalog.Clone(o)
	text, err := commentField(o, s)
	if err != nil {
		return err
	}
	*text = s.Comment
	c.put(o)
	return nil
}

// commentedObject returns the object that has the comment, or whose column or constraint has.
func (c *change) commentedObject(s *pg.CommentStmt) (catalog.Object, error) {
	switch parts := s.Object.GetList().GetItems(); s.Objtype {
	case pg.ObjectType_OBJECT_COLUMN, pg.ObjectType_OBJECT_TABCONSTRAINT:
		if len(parts) == 1 {
			return nil, pgerr.New(pgerrcode.SyntaxError, "column name must be qualified")
		}
		return c.dottedRelation(parts[:len(parts)-1])
	case pg.ObjectType_OBJECT_DOMCONSTRAINT:
		return c.domain(parts[0].GetTypeName())
	}
	return c.object(s.Objtype, s.Object)
}

func commentField(o catalog.Object, s *pg.CommentStmt) (*string, error) {
	switch parts := s.Object.GetList().GetItems(); s.Objtype {
	case pg.ObjectType_OBJECT_COLUMN:
		if !isType(o) {
			return nil, resolve.UnsupportedFor(o, `cannot set comment on relation "%s"`)
		}
		position, err := resolve.Column(o, parse.LastName(parts))
		if err != nil {
			return nil, err
		}
		return &resolve.Columns(o)[position].Comment, nil
	case pg.ObjectType_OBJECT_TABCONSTRAINT, pg.ObjectType_OBJECT_DOMCONSTRAINT:
		k := findConstraint(o, parse.LastName(parts))
		if k == nil {
			return nil, noConstraint(o, parse.LastName(parts))
		}
		return &k.Comment, nil
	}
	return &o.Header().Comment, nil
}
