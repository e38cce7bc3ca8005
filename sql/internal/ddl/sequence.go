package ddl

import (
	"cmp"
	"math"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (c *change) createSequence(stmt *pg.CreateSeqStmt) error {
	meta, err := c.newRelationMeta(stmt.Sequence)
	if err != nil {
		return err
	}
	if err := c.relationNameFree(meta.Schema, meta.Name); err != nil {
		return c.skipIf(stmt.IfNotExists, err)
	}
	opts, err := readOptions(stmt.Options)
	if err != nil {
		return err
	}
	if opts["cache"] == nil {
		return rules.SequenceCache.Err()
	}
	if def := opts["sequence_name"]; def != nil {
		return pgerr.New(pgerrcode.SyntaxError, "invalid sequence option SEQUENCE NAME").At(def.Location)
	}
	s := &catalog.Sequence{Meta: meta}
	if err := cmp.Or(c.configureNew(s, opts), c.setOwnedBy(s, opts["owned_by"])); err != nil {
		return err
	}
	return c.addSequence(s)
}

func (c *change) addSequence(s *catalog.Sequence) error {
	if err := cmp.Or(c.relationNameFree(s.Schema, s.Name), c.rowTypeNameFree(s.Meta),
		withinQuota(catalog.All[*catalog.Sequence](c.env.Catalog), rules.MaxSequences, rules.Sequences)); err != nil {
		return err
	}
	c.put(s)
	return nil
}

func (c *change) alterSequence(stmt *pg.AlterSeqStmt) error {
	o, err := c.alteredRelation(stmt.Sequence, pg.ObjectType_OBJECT_SEQUENCE, stmt.MissingOk)
	if o == nil || err != nil {
		return err
	}
	opts, err := readOptions(stmt.Options)
	if err != nil {
		return err
	}
	return c.reconfigure(o.(*catalog.Sequence), opts)
}

func (c *change) reconfigure(old *catalog.Sequence, opts options) error {
	s := catalog.Clone(old)
	if err := cmp.Or(c.configure(s, opts), c.setOwnedBy(s, opts["owned_by"])); err != nil {
		return err
	}
	c.put(s)
	return c.restart(s, opts, c.txn.Database().SequenceState(old).Last)
}

// configureNew treats the bounds and the start that are not given as NO MINVALUE and the like.
func (c *change) configureNew(s *catalog.Sequence, opts options) error {
	s.Increment = 1
	for _, name := range []string{"minvalue", "maxvalue", "start"} {
		opts[name] = cmp.Or(opts[name], &pg.DefElem{})
	}
	if err := c.configure(s, opts); err != nil {
		return err
	}
	return c.restart(s, opts, s.Start)
}

func (c *change) configure(s *catalog.Sequence, opts options) error {
	if err := cmp.Or(c.checkSequenceType(opts["as"]), opts.number("increment", &s.Increment, 1), opts.number("cache", &s.Cache, 1)); err != nil {
		return err
	}
	if def := opts["cycle"]; def != nil {
		s.Cycle = def.Arg.GetBoolean().GetBoolval()
	}
	lowest, highest, first := int64(1), int64(math.MaxInt64), &s.Min
	if s.Increment < 0 {
		lowest, highest, first = math.MinInt64, -1, &s.Max
	}
	if err := cmp.Or(opts.number("minvalue", &s.Min, lowest), opts.number("maxvalue", &s.Max, highest)); err != nil {
		return err
	}
	switch err := opts.number("start", &s.Start, *first); {
	case err != nil:
		return err
	case s.Increment == 0:
		return pgerr.New(pgerrcode.InvalidParameterValue, "INCREMENT must not be zero")
	case s.Min >= s.Max:
		return pgerr.New(pgerrcode.InvalidParameterValue, "MINVALUE (%d) must be less than MAXVALUE (%d)", s.Min, s.Max)
	case s.Cache != 1 && s.Cache < rules.MinLargeCache:
		return rules.CacheSize.Err(s.Cache)
	}
	return withinBounds(s, "START", s.Start)
}

func (c *change) checkSequenceType(as *pg.DefElem) error {
	if as == nil {
		return nil
	}
	ref, err := c.declaredType(as.Arg.GetTypeName())
	switch {
	case err != nil:
		return err
	case ref.Domain != 0 || !slices.Contains([]*types.Type{types.Int2, types.Int4, types.Int8}, ref.Type()):
		return pgerr.New(pgerrcode.InvalidParameterValue, "sequence type must be smallint, integer, or bigint")
	case ref.Type() != types.Int8:
		return rules.SequenceType.Err(resolve.TypeName(c.env, ref))
	}
	return nil
}

// restart checks that the sequence stands within its bounds, after any RESTART.
func (c *change) restart(s *catalog.Sequence, opts options, current int64) error {
	if err := opts.number("restart", &current, s.Start); err != nil {
		return err
	}
	if opts["restart"] != nil {
		c.txn.RestartSequence(s.ID, current)
	}
	return withinBounds(s, "RESTART", current)
}

func withinBounds(s *catalog.Sequence, what string, value int64) error {
	switch {
	case value < s.Min:
		return pgerr.New(pgerrcode.InvalidParameterValue, "%s value (%d) cannot be less than MINVALUE (%d)", what, value, s.Min)
	case value > s.Max:
		return pgerr.New(pgerrcode.InvalidParameterValue, "%s value (%d) cannot be greater than MAXVALUE (%d)", what, value, s.Max)
	}
	return nil
}

func (c *change) setOwnedBy(s *catalog.Sequence, def *pg.DefElem) error {
	if def == nil {
		return nil
	}
	if c.feedsIdentity(s) {
		return c.linked(s, "cannot change ownership of identity sequence")
	}
	parts := def.Arg.GetList().GetItems()
	if len(parts) == 1 {
		s.OwnedBy = catalog.Ref{}
		if parse.LastName(parts) != "none" {
			return pgerr.New(pgerrcode.SyntaxError, "invalid OWNED BY option").WithHint("Specify OWNED BY table.column or OWNED BY NONE.")
		}
		return nil
	}
	o, err := c.dottedRelation(parts[:len(parts)-1])
	switch {
	case err != nil:
		return err
	case !isType(o):
		return resolve.UnsupportedFor(o, `sequence cannot be owned by relation "%s"`)
	case o.Header().Owner != s.Owner:
		return pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, "sequence must have same owner as table it is linked to")
	case o.Header().Schema != s.Schema:
		return pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	}
	position, err := resolve.Column(o, parse.LastName(parts))
	s.OwnedBy = catalog.Ref{ID: o.Header().ID, Column: position + 1}
	return err
}

// linked returns the error of a change that an owned sequence takes only with its table.
func (c *change) linked(s *catalog.Sequence, message string) error {
	return pgerr.New(pgerrcode.FeatureNotSupported, "%s", message).
		WithDetail(`Sequence "%s" is linked to table "%s".`, s.Name, c.env.Catalog.Object(s.OwnedBy.ID).Header().Name)
}
