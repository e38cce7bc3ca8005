package ddl

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

const maxStatisticsKeys = 8

func (c *change) createStatistics(s *pg.CreateStatsStmt) error {
	if len(s.Relations) != 1 || s.Relations[0].GetRangeVar() == nil {
		return pgerr.New(pgerrcode.FeatureNotSupported, "only a single relation is allowed in CREATE STATISTICS")
	}
	o, err := c.relation(s.Relations[0].GetRangeVar())
	if err != nil {
		return err
	}
	t, ok := o.(*catalog.Table)
	if !ok {
		return resolve.UnsupportedFor(o, `cannot define statistics for relation "%s"`)
	}
	meta := catalog.Meta{ID: c.txn.NewOID(), Schema: t.Schema, Owner: c.env.User}
	if len(s.Defnames) > 0 {
		meta, err = c.newDottedMeta(s.Defnames)
		if err != nil {
			return err
		}
	}
	if statistics(c.env.Catalog, meta.Schema, meta.Name) {
		return c.skipIf(s.IfNotExists, pgerr.New(pgerrcode.DuplicateObject, `statistics object "%s" already exists`, meta.Name))
	}
	var keys []*pg.StatsElem
	for _, node := range s.Exprs {
		keys = append(keys, node.GetStatsElem())
	}
	return c.addStatistics(t, &catalog.Statistics{Meta: meta, Kinds: parse.Strings(s.StatTypes)}, keys)
}

// addStatistics gives s its keys and, if it has none, a name.
func (c *change) addStatistics(t *catalog.Table, s *catalog.Statistics, keys []*pg.StatsElem) error {
	if len(keys) > maxStatisticsKeys {
		return pgerr.New(pgerrcode.TooManyColumns, "cannot have more than %d columns in statistics", maxStatisticsKeys)
	}
	var words []string
	for _, element := range keys {
		key, _, err := c.key(t, element.Name, element.Expr, "statistics expressions")
		if err != nil {
			return err
		}
		s.Keys, words = append(s.Keys, key), append(words, cmp.Or(element.Name, "expr"))
	}
	if err := cmp.Or(checkStatistics(s), withinQuota(slices.Values(c.statisticsOn(t.ID)), rules.MaxStatistics, rules.Statistics)); err != nil {
		return err
	}
	s.Table = t.ID
	if s.Name == "" {
		s.Name = c.generateName(&t.Meta, words, "stat", statistics)
	}
	c.put(s)
	return nil
}

func checkStatistics(s *catalog.Statistics) error {
	for _, kind := range s.Kinds {
		if kind != "ndistinct" && kind != "dependencies" && kind != "mcv" {
			return pgerr.New(pgerrcode.SyntaxError, `unrecognized statistics kind "%s"`, kind)
		}
	}
	switch {
	case len(s.Keys) == 1 && s.Keys[0].Expr == nil:
		return pgerr.New(pgerrcode.InvalidObjectDefinition, "extended statistics require at least 2 columns")
	case len(s.Keys) == 1 && len(s.Kinds) > 0:
		return pgerr.New(pgerrcode.FeatureNotSupported, "when building statistics on a single expression, statistics kinds may not be specified")
	}
	columns, expressions := map[int]bool{}, map[string]bool{}
	for _, key := range s.Keys {
		switch {
		case key.Expr == nil && columns[key.Column]:
			return pgerr.New(pgerrcode.DuplicateColumn, "duplicate column name in statistics definition")
		case key.Expr == nil:
			columns[key.Column] = true
		case expressions[key.Expr.SQL]:
			return pgerr.New(pgerrcode.DuplicateColumn, "duplicate expression in statistics definition")
		default:
			expressions[key.Expr.SQL] = true
		}
	}
	return nil
}

func (c *change) statisticsOn(id catalog.OID) []*catalog.Statistics {
	all := slices.Collect(catalog.Dependents[*catalog.Statistics](c.env.Catalog, id))
	return slices.DeleteFunc(all, func(s *catalog.Statistics) bool { return s.Table != id })
}

func (c *change) alterStatistics(s *pg.AlterStatsStmt) error {
	if s.Stxstattarget < -1 {
		return pgerr.New(pgerrcode.InvalidParameterValue, "statistics target %d is too low", s.Stxstattarget)
	}
	if s.Stxstattarget > rules.MaxStatisticsTarget {
		return rules.StatisticsTarget.Err(s.Stxstattarget)
	}
	found, err := c.statisticsObject(s.Defnames)
	if err != nil {
		return c.skipIf(s.MissingOk, err)
	}
	if err := c.mustOwn(found); err != nil {
		return err
	}
	found = catalog.Clone(found)
	found.Target = new(s.Stxstattarget)
	c.put(found)
	return nil
}

// analyze records a table's size for pg_class. The planner has no need of it:
// that reads the current size from storage.
func (c *change) analyze(s *pg.VacuumStmt) error {
	if err := each(s.Options, checkAnalyzeOption); err != nil {
		return err
	}
	target := s.Rels[0].GetVacuumRelation()
	if _, isSystem := resolve.FindRelation(c.env, resolve.Name(parse.NameOf(target.Relation))).(*fn.SystemTable); isSystem {
		return nil // Its rows are computed, so there is nothing to record.
	}
	o, err := c.anyRelation(target.Relation)
	if err != nil {
		return err
	}
	if c.mustOwn(o) != nil && !c.actsAs(catalog.AdminID) { // admin owns the database
		c.env.Session.Notice(pgerr.Warning(pgerrcode.Warning, `permission denied to analyze "%s", skipping it`, o.Header().Name))
		return nil
	}
	if resolve.Kind(o) != "table" {
		c.env.Session.Notice(pgerr.Warning(pgerrcode.Warning, `skipping "%s" --- cannot analyze non-tables or special system tables`, o.Header().Name))
		return nil
	}
	table.Analyze(c.txn, o.Header().ID)
	seen := map[string]bool{}
	return each(parse.Strings(target.VaCols), func(name string) error {
		if seen[name] {
			return pgerr.New(pgerrcode.DuplicateColumn, `column "%s" of relation "%s" appears more than once`, name, o.Header().Name)
		}
		seen[name] = true
		_, err := resolve.Column(o, name)
		return err
	})
}

func checkAnalyzeOption(option *pg.Node) error {
	def := option.GetDefElem()
	if !slices.Contains([]string{"verbose", "skip_locked", "buffer_usage_limit"}, def.Defname) {
		return pgerr.New(pgerrcode.SyntaxError, `unrecognized ANALYZE option "%s"`, def.Defname).At(def.Location)
	}
	return nil
}
