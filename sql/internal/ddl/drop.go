package ddl

import (
	"cmp"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func (c *change) drop(s *pg.DropStmt) error {
	var targets []part
	for _, node := range s.Objects {
		o, err := c.droppedObject(s, node)
		if err == nil {
			targets = append(targets, part{id: o.Header().ID})
			err = cmp.Or(c.mayDrop(o, s.RemoveType, node), c.notRequired(o))
		}
		if err := c.skipIf(s.MissingOk, err); err != nil {
			return err
		}
	}
	return c.remove(targets, s.Behavior)
}

// droppedObject is object, with the words that DROP has for its errors.
func (c *change) droppedObject(s *pg.DropStmt, node *pg.Node) (catalog.Object, error) {
	kind, parts := s.RemoveType, node.GetList().GetItems()
	if kind == pg.ObjectType_OBJECT_TRIGGER {
		return nil, c.noTrigger(parts)
	}
	word := strings.ToLower(keywords[kind])
	switch o, err := c.object(kind, node); {
	case pgerr.Is(err, pgerrcode.UndefinedFunction) && s.MissingOk:
		return nil, pgerr.New(pgerrcode.UndefinedFunction, "%s %s does not exist", word, asWritten(node.GetObjectWithArgs()))
	case !isRelationKind(kind):
		return o, err
	case pgerr.Is(err, pgerrcode.WrongObjectType):
		return nil, pgerr.From(err).WithHint("Use DROP %s to remove %s.", strings.ToUpper(resolve.Kind(o)), withArticle(resolve.Kind(o)))
	case pgerr.Is(err, pgerrcode.UndefinedTable) && word == "index":
		return nil, pgerr.New(pgerrcode.UndefinedObject, `index "%s" does not exist`, parse.LastName(parts))
	case pgerr.Is(err, pgerrcode.UndefinedTable):
		return nil, pgerr.New(pgerrcode.UndefinedTable, `%s "%s" does not exist`, word, parse.LastName(parts))
	default:
		return o, err
	}
}

// noTrigger says which part of a trigger's name is missing; no trigger can exist.
func (c *change) noTrigger(parts []*pg.Node) error {
	relation := parts[:len(parts)-1]
	_, err := c.dottedRelation(relation)
	return cmp.Or[error](err, pgerr.New(pgerrcode.UndefinedObject, `trigger "%s" for relation "%s" does not exist`, parse.LastName(parts), dotted(relation)))
}

func asWritten(name *pg.ObjectWithArgs) string {
	var args []string
	for _, arg := range name.Objargs {
		t := arg.GetTypeName()
		args = append(args, dotted(t.Names)+strings.Repeat("[]", min(len(t.ArrayBounds), 1)))
	}
	return dotted(name.Objname) + "(" + strings.Join(args, ",") + ")"
}

// notRequired fails for an object that only implements a constraint or an identity column.
func (c *change) notRequired(o catalog.Object) error {
	var owner part
	switch o := o.(type) {
	case *catalog.Index:
		if k := c.table(o.Table).KeyConstraint(o.ID); k != nil {
			owner = part{id: o.Table, constraint: k.ID}
		}
	case *catalog.Sequence:
		if c.feedsIdentity(o) {
			owner = part{id: o.OwnedBy.ID, column: o.OwnedBy.Column}
		}
	}
	if owner.id == 0 {
		return nil
	}
	return pgerr.New(pgerrcode.DependentObjectsStillExist, "cannot drop %s because %s requires it", c.describe(part{id: o.Header().ID}), c.describe(owner)).
		WithHint("You can drop %s instead.", c.describe(owner))
}
