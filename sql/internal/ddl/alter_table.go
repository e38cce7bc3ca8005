package ddl

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/schemajob"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// actionKind describes one of the actions that rules.Check lets through.
type actionKind struct {
	name string
	// turn orders a statement's actions: whatever their order as written, drops
	// come first, then new columns, and then what may speak of those.
	turn int
}

var actionKinds = map[pg.AlterTableType]actionKind{
	pg.AlterTableType_AT_DropColumn:         {"DROP COLUMN", 0},
	pg.AlterTableType_AT_DropConstraint:     {"DROP CONSTRAINT", 0},
	pg.AlterTableType_AT_DropNotNull:        {"ALTER COLUMN ... DROP NOT NULL", 0},
	pg.AlterTableType_AT_DropExpression:     {"ALTER COLUMN ... DROP EXPRESSION", 0},
	pg.AlterTableType_AT_DropIdentity:       {"ALTER COLUMN ... DROP IDENTITY", 0},
	pg.AlterTableType_AT_AddColumn:          {"ADD COLUMN", 1},
	pg.AlterTableType_AT_AddConstraint:      {"ADD CONSTRAINT", 2},
	pg.AlterTableType_AT_ColumnDefault:      {"ALTER COLUMN ... SET DEFAULT", 2},
	pg.AlterTableType_AT_AddIdentity:        {"ALTER COLUMN ... ADD IDENTITY", 2},
	pg.AlterTableType_AT_SetIdentity:        {"ALTER COLUMN ... SET", 3},
	pg.AlterTableType_AT_SetStorage:         {"ALTER COLUMN ... SET STORAGE", 3},
	pg.AlterTableType_AT_AlterConstraint:    {"ALTER CONSTRAINT", 3},
	pg.AlterTableType_AT_ValidateConstraint: {"VALIDATE CONSTRAINT", 3},
	pg.AlterTableType_AT_ChangeOwner:        {"OWNER TO", 3},
	pg.AlterTableType_AT_EnableTrigAll:      {"ENABLE TRIGGER ALL", 3},
	pg.AlterTableType_AT_DisableTrigAll:     {"DISABLE TRIGGER ALL", 3},
	pg.AlterTableType_AT_EnableTrigUser:     {"ENABLE TRIGGER USER", 3},
	pg.AlterTableType_AT_DisableTrigUser:    {"DISABLE TRIGGER USER", 3},
	pg.AlterTableType_AT_SetRelOptions:      {"SET", 3},
	pg.AlterTableType_AT_ResetRelOptions:    {"RESET", 3},
}

func turnOf(node *pg.Node) int {
	cmd := node.GetAlterTableCmd()
	if cmd.Subtype == pg.AlterTableType_AT_ColumnDefault && cmd.Def == nil {
		return 0
	}
	return actionKinds[cmd.Subtype].turn
}

// alterRelation is ALTER TABLE, VIEW, INDEX or SEQUENCE with a list of actions.
func (c *change) alterRelation(s *pg.AlterTableStmt) error {
	o, err := c.alteredRelation(s.Relation, s.Objtype, s.MissingOk)
	if o == nil || err != nil {
		return err
	}
	slices.SortStableFunc(s.Cmds, func(a, b *pg.Node) int { return turnOf(a) - turnOf(b) })
	return each(s.Cmds, func(node *pg.Node) error {
		return c.act(catalog.Clone(c.env.Catalog.Object(o.Header().ID)), node.GetAlterTableCmd())
	})
}

// act runs one action on o, which is a copy that it may change.
func (c *change) act(o catalog.Object, cmd *pg.AlterTableCmd) error {
	if cmd.Subtype == pg.AlterTableType_AT_ChangeOwner {
		return c.setOwner(o, cmd.Newowner)
	}
	if cmd.Subtype == pg.AlterTableType_AT_ValidateConstraint && resolve.Kind(o) == "table" {
		return c.validate(o.(*catalog.Table), cmd.Name)
	}
	before := c.env.Catalog
	var err error
	switch o := o.(type) {
	case *catalog.Table:
		err = c.alterTable(o, cmd)
	case *catalog.View:
		err = c.alterView(o, cmd)
	default:
		err = wrongAction(o, cmd)
	}
	if err != nil {
		return err
	}
	c.put(o)
	if cmd.Subtype == pg.AlterTableType_AT_AddColumn {
		return c.followColumns(before, o.Header().ID)
	}
	return nil
}

func wrongAction(o catalog.Object, cmd *pg.AlterTableCmd) error {
	return resolve.UnsupportedFor(o, "ALTER action "+actionKinds[cmd.Subtype].name+` cannot be performed on relation "%s"`)
}

func (c *change) alterTable(t *catalog.Table, cmd *pg.AlterTableCmd) error {
	switch cmd.Subtype {
	case pg.AlterTableType_AT_AddColumn:
		return c.addColumn(t, cmd.Def.GetColumnDef(), cmd.MissingOk)
	case pg.AlterTableType_AT_DropColumn:
		return c.dropColumn(t, cmd)
	case pg.AlterTableType_AT_AddConstraint:
		return c.addLateConstraint(t, cmd.Def.GetConstraint())
	case pg.AlterTableType_AT_AlterConstraint:
		return alterConstraint(t, cmd.Def.GetConstraint())
	case pg.AlterTableType_AT_DropConstraint:
		return c.dropConstraint(t, cmd)
	case pg.AlterTableType_AT_EnableTrigAll, pg.AlterTableType_AT_DisableTrigAll,
		pg.AlterTableType_AT_EnableTrigUser, pg.AlterTableType_AT_DisableTrigUser:
		return nil // No trigger can exist, and foreign keys do not rely on any.
	}
	if notSystemColumn(cmd.Name) != nil {
		return pgerr.New(pgerrcode.FeatureNotSupported, `cannot alter system column "%s"`, cmd.Name)
	}
	position, err := resolve.Column(t, cmd.Name)
	if err != nil {
		return err
	}
	return c.alterColumn(t, position, cmd)
}

func (c *change) addLateConstraint(t *catalog.Table, k *pg.Constraint) error {
	switch k.Contype {
	case pg.ConstrType_CONSTR_CHECK:
		return c.addCheck(t, k)
	case pg.ConstrType_CONSTR_FOREIGN:
		return c.addForeignKey(t, k)
	}
	return c.adoptIndex(t, k)
}

func constraintOf(t *catalog.Table, name string) (*catalog.Constraint, error) {
	if k := t.Constraint(name); k != nil {
		return k, nil
	}
	return nil, pgerr.New(pgerrcode.UndefinedObject, `constraint "%s" of relation "%s" does not exist`, name, t.Name)
}

func alterConstraint(t *catalog.Table, to *pg.Constraint) error {
	k, err := constraintOf(t, to.Conname)
	if err != nil {
		return err
	}
	if k.Parent == nil {
		return pgerr.New(pgerrcode.WrongObjectType, `constraint "%s" of relation "%s" is not a foreign key constraint`, k.Name, t.Name)
	}
	k.Parent = new(*k.Parent)
	k.Parent.Deferrable, k.Parent.InitiallyDeferred = to.Deferrable, to.Initdeferred
	return nil
}

func (c *change) dropConstraint(t *catalog.Table, cmd *pg.AlterTableCmd) error {
	k, err := constraintOf(t, cmd.Name)
	if err != nil {
		return c.skipIf(cmd.MissingOk, err)
	}
	if k.Kind == catalog.PrimaryKey {
		return rules.DropPrimaryKey.Err()
	}
	return c.removeFrom(t, part{id: t.ID, constraint: k.ID}, cmd.Behavior)
}

func (c *change) validate(t *catalog.Table, name string) error {
	k, err := constraintOf(t, name)
	if err != nil {
		return err
	}
	if k.Kind != catalog.Check && k.Kind != catalog.ForeignKey {
		return pgerr.New(pgerrcode.WrongObjectType, `constraint "%s" of relation "%s" is not a foreign key or check constraint`, name, t.Name)
	}
	c.txn.Use(t.Schema)
	c.job, err = schemajob.SubmitValidation(c.runner, c.txn, t, k)
	return err
}
