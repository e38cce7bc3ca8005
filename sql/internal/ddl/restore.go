package ddl

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/table"
)

// IsLateConstraint reports whether an action adds a constraint that existing
// rows must meet at once. DSQL has such constraints only from CREATE TABLE, but
// a dump adds them after the rows.
func IsLateConstraint(cmd *pg.AlterTableCmd) bool {
	k := cmd.Def.GetConstraint()
	return cmd.Subtype == pg.AlterTableType_AT_AddConstraint && !k.SkipValidation && k.Indexname == ""
}

// Restore is Execute for a loading connection's ALTER TABLE, which may add late
// constraints. Unlike all other DDL it then reads and rewrites rows, so nobody
// else may write the table meanwhile.
func Restore(ctx Context, stmt parse.Statement) (jobs.ID, error) {
	s := proto.CloneOf(stmt.Node.GetAlterTableStmt())
	var late, others []*pg.Node
	for _, node := range s.Cmds {
		if IsLateConstraint(node.GetAlterTableCmd()) {
			late = append(late, node)
		} else {
			others = append(others, node)
		}
	}
	s.Cmds, stmt.Node = others, &pg.Node{Node: &pg.Node_AlterTableStmt{AlterTableStmt: s}}
	job, err := Execute(ctx, stmt)
	if err != nil || len(late) == 0 {
		return job, err
	}
	c := newChange(ctx, stmt)
	o, err := c.alteredRelation(s.Relation, s.Objtype, s.MissingOk)
	if o == nil || err != nil {
		return job, err
	}
	if _, ok := o.(*catalog.Table); !ok {
		return job, wrongAction(o, late[0].GetAlterTableCmd())
	}
	// Keys come before the foreign keys that may need them.
	constraint := func(node *pg.Node) *pg.Constraint { return node.GetAlterTableCmd().Def.GetConstraint() }
	slices.SortStableFunc(late, func(a, b *pg.Node) int { return cmp.Compare(constraint(a).Contype, constraint(b).Contype) })
	return job, each(late, func(node *pg.Node) error {
		return c.constrainRows(ctx.Txn, c.table(o.Header().ID).Clone(), constraint(node))
	})
}

func (c *change) constrainRows(rows *table.Txn, t *catalog.Table, k *pg.Constraint) error {
	add := c.addLateConstraint
	if k.Contype == pg.ConstrType_CONSTR_PRIMARY || k.Contype == pg.ConstrType_CONSTR_UNIQUE {
		add = c.addKey
	}
	if err := cmp.Or(add(t, k), checkColumnCount(t.Columns, t.PrimaryKey != nil)); err != nil {
		return err
	}
	c.put(t)
	added := t.Constraints[len(t.Constraints)-1]
	if added.Kind == catalog.PrimaryKey || added.Kind == catalog.Unique {
		return rows.ApplyKey(c.env, c.index(added.Index))
	}
	return rows.Validate(c.env, t.ID, added.ID, func(int) {})
}
