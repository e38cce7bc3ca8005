package ddl

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (c *change) addIdentity(t *catalog.Table, position int, k *pg.Constraint) error {
	opts, err := readOptions(k.Options)
	switch ref := t.Columns[position].Type; {
	case err != nil:
		return err
	case ref != catalog.TypeOf(types.Int8, types.NoTypmod):
		return rules.IdentityType.Err(resolve.TypeName(c.env, ref.Unmodified()))
	case opts["cache"] == nil:
		return rules.IdentityCache.Err()
	case opts["as"] != nil:
		return pgerr.New(pgerrcode.SyntaxError, "conflicting or redundant options").At(opts["as"].Location)
	}
	name := parse.LastName(opts.list("sequence_name"))
	s := &catalog.Sequence{}
	if err := c.configureNew(s, opts); err != nil {
		return err
	}
	return c.attachSequence(t, position, catalog.Identity(k.GeneratedWhen), s, name)
}

// attachSequence makes a column an identity, fed by the new sequence s. An
// empty name is generated.
func (c *change) attachSequence(t *catalog.Table, position int, kind catalog.Identity, s *catalog.Sequence, name string) error {
	column := &t.Columns[position]
	if name == "" {
		name = c.generateName(&t.Meta, []string{column.Name}, "seq", relations)
	}
	s.Meta = catalog.Meta{ID: c.txn.NewOID(), Schema: t.Schema, Name: name, Owner: t.Owner}
	s.OwnedBy = catalog.Ref{ID: t.ID, Column: position + 1}
	column.Identity, column.Sequence = kind, s.ID
	return c.addSequence(s)
}

func (c *change) feedsIdentity(s *catalog.Sequence) bool {
	t := c.table(s.OwnedBy.ID)
	return t != nil && t.Columns[s.OwnedBy.Column-1].Sequence == s.ID
}

// makeIdentity is ALTER COLUMN ... ADD GENERATED AS IDENTITY.
func (c *change) makeIdentity(t *catalog.Table, position int, k *pg.Constraint) error {
	switch column := t.Columns[position]; {
	case !column.NotNull:
		return columnError(pgerrcode.ObjectNotInPrerequisiteState, t, position, "must be declared NOT NULL before identity can be added")
	case column.Identity != "":
		return columnError(pgerrcode.ObjectNotInPrerequisiteState, t, position, "is already an identity column")
	case column.Default != nil || column.Generated != nil:
		return columnError(pgerrcode.ObjectNotInPrerequisiteState, t, position, "already has a default value")
	}
	return c.addIdentity(t, position, k)
}

func notIdentity(t *catalog.Table, position int) *pgerr.Error {
	return columnError(pgerrcode.ObjectNotInPrerequisiteState, t, position, "is not an identity column")
}

func (c *change) setIdentity(t *catalog.Table, position int, changes []*pg.Node) error {
	column := &t.Columns[position]
	if column.Identity == "" {
		return notIdentity(t, position)
	}
	opts, err := readOptions(changes)
	if err != nil {
		return err
	}
	if def := opts["generated"]; def != nil {
		column.Identity = catalog.Identity([]rune{def.Arg.GetInteger().GetIval()})
	}
	return c.reconfigure(catalog.Get[*catalog.Sequence](c.env.Catalog, column.Sequence), opts)
}

func (c *change) dropIdentity(t *catalog.Table, position int, missingOK bool) error {
	column := &t.Columns[position]
	if column.Identity == "" {
		return c.skipColumnIf(missingOK, notIdentity(t, position))
	}
	sequence := part{id: column.Sequence}
	column.Identity, column.Sequence = "", 0
	return c.removeFrom(t, sequence, pg.DropBehavior_DROP_RESTRICT)
}
