package ddl

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The bits of TableLikeClause.Options.
const (
	likeComments = 1 << iota
	_            // compression
	likeConstraints
	likeDefaults
	likeGenerated
	likeIdentity
	likeIndexes
	likeStatistics
	likeStorage
)

// copier carries out one LIKE clause. Expressions are bound again from their
// stored text, since columns may lie elsewhere in the new table.
type copier struct {
	*change
	from    catalog.Object
	to      *draft
	options uint32
}

func (c *change) like(d *draft, clause *pg.TableLikeClause) error {
	source, err := resolve.Relation(c.env, clause.Relation)
	if err != nil {
		return err
	}
	if kind := resolve.Kind(source); kind != "table" && kind != "view" {
		return resolve.UnsupportedFor(source, `relation "%s" is invalid in LIKE clause`).At(clause.Relation.Location)
	}
	if err := resolve.Require(c.env, source, catalog.Select); err != nil {
		return err
	}
	cp := copier{c, source, d, clause.Options}
	if t, ok := source.(*catalog.Table); ok {
		cp.queueParts(t)
	}
	return each(resolve.Columns(source), cp.column)
}

func (c copier) wants(option uint32) bool { return c.options&option != 0 }

func (c copier) comment(text string) string {
	if c.wants(likeComments) {
		return text
	}
	return ""
}

func (c copier) column(from catalog.Column) (err error) {
	if from.Dropped {
		return nil
	}
	column := catalog.Column{Name: from.Name, NotNull: from.NotNull, Comment: c.comment(from.Comment)}
	column.Type, err = c.storable(from.Name, from.Type)
	if err != nil {
		return err
	}
	if c.wants(likeStorage) {
		column.Storage = from.Storage
	}
	if c.wants(likeDefaults) {
		column.Default = from.Default
	}
	position := len(c.to.Columns)
	c.to.columnSteps = append(c.to.columnSteps, func() error { return c.computedColumn(from, position) })
	return c.to.addColumn(column)
}

func (c copier) computedColumn(from catalog.Column, position int) error {
	if from.Identity != "" && c.wants(likeIdentity) {
		s := *catalog.Get[*catalog.Sequence](c.env.Catalog, from.Sequence)
		return c.attachSequence(c.to.Table, position, from.Identity, &s, "")
	}
	if from.Generated == nil || !c.wants(likeGenerated) {
		return nil
	}
	node, err := parse.Expr(from.Generated.SQL)
	if err != nil {
		return err
	}
	what := `Generation expression for column "` + from.Name + `"`
	return c.rebinding(what, from.Generated.Uses, func() error { return c.setGenerated(c.to.Table, position, node) })
}

// rebinding runs a step that binds stored text, which names what uses lists.
// what describes the text's owner for an error.
func (c copier) rebinding(what string, uses []catalog.Ref, step func() error) error {
	c.env.Stored, c.env.Uses = true, uses
	err := step()
	c.env.Stored, c.env.Uses = false, nil
	if pgerr.Is(err, pgerrcode.UndefinedTable) {
		// The text names its own table only for that table's whole row.
		return pgerr.New(pgerrcode.FeatureNotSupported, "cannot convert whole-row table reference").
			WithDetail(`%s contains a whole-row reference to table "%s".`, what, c.from.Header().Name)
	}
	return err
}

func (c copier) queueParts(from *catalog.Table) {
	queue := func(option uint32, what string, holder catalog.Object, step func() error) {
		if c.wants(option) {
			c.to.copySteps = append(c.to.copySteps, func() error { return c.rebinding(what, holder.Dependencies(), step) })
		}
	}
	for _, k := range from.Constraints {
		if k.Kind == catalog.Check {
			queue(likeConstraints, `Constraint "`+k.Name+`"`, from, func() error { return c.check(k) })
		}
	}
	for _, x := range c.env.Catalog.Indexes(from.ID) {
		queue(likeIndexes, `Index "`+x.Name+`"`, x, func() error { return c.index(from, x) })
	}
	for _, s := range c.statisticsOn(from.ID) {
		queue(likeStatistics, `Statistics object "`+s.Name+`"`, s, func() error { return c.statistics(from, s) })
	}
}

func (c copier) check(from catalog.Constraint) error {
	node, err := parse.Expr(from.Check.SQL)
	if err != nil {
		return err
	}
	if err := c.addCheck(c.to.Table, &pg.Constraint{Conname: from.Name, RawExpr: node, IsNoInherit: from.NoInherit}); err != nil {
		return err
	}
	c.to.Constraint(from.Name).Comment = c.comment(from.Comment)
	return nil
}

func (c copier) index(t *catalog.Table, from *catalog.Index) (err error) {
	if k := t.KeyConstraint(from.ID); k != nil {
		kind := map[bool]pg.ConstrType{true: pg.ConstrType_CONSTR_PRIMARY, false: pg.ConstrType_CONSTR_UNIQUE}[from.Primary]
		return c.addCommentedKey(c.to.Table, &pg.Constraint{
			Contype: kind, Keys: nameNodes(t, k.Columns), Including: nameNodes(t, from.Include), NullsNotDistinct: from.NullsNotDistinct, Location: -1,
		}, c.comment(from.Comment))
	}
	s := &pg.IndexStmt{Unique: from.Unique, NullsNotDistinct: from.NullsNotDistinct, IndexIncludingParams: indexElements(nameNodes(t, from.Include))}
	s.IndexParams, err = keyElements(t, from.Keys)
	if err != nil {
		return err
	}
	if from.Predicate != nil {
		s.WhereClause, err = parse.Expr(from.Predicate.SQL)
		if err != nil {
			return err
		}
	}
	x, err := c.defineIndex(c.to.Table, s)
	if err != nil {
		return err
	}
	x.Valid, x.Comment = true, c.comment(from.Comment)
	return c.addIndex(c.to.Table, x)
}

func (c copier) statistics(t *catalog.Table, from *catalog.Statistics) error {
	elements, err := keyElements(t, from.Keys)
	if err != nil {
		return err
	}
	s := &catalog.Statistics{Kinds: from.Kinds}
	s.Meta = catalog.Meta{ID: c.txn.NewOID(), Schema: c.to.Schema, Owner: c.to.Owner, Comment: c.comment(from.Comment)}
	var keys []*pg.StatsElem
	for _, element := range elements {
		keys = append(keys, &pg.StatsElem{Name: element.GetIndexElem().Name, Expr: element.GetIndexElem().Expr})
	}
	return c.addStatistics(c.to.Table, s, keys)
}

func nameNodes(t *catalog.Table, positions []int) []*pg.Node {
	return lists.Map(t.ColumnNames(positions), pg.MakeStrNode)
}

// keyElements returns keys as CREATE INDEX would have them.
func keyElements(t *catalog.Table, keys []catalog.IndexKey) (elements []*pg.Node, err error) {
	for _, key := range keys {
		element := &pg.IndexElem{}
		if key.NullsFirst {
			element.NullsOrdering = pg.SortByNulls_SORTBY_NULLS_FIRST
		}
		if key.Expr == nil {
			element.Name = t.Columns[key.Column].Name
		} else {
			element.Expr, err = parse.Expr(key.Expr.SQL)
		}
		if err != nil {
			return nil, err
		}
		elements = append(elements, &pg.Node{Node: &pg.Node_IndexElem{IndexElem: element}})
	}
	return elements, nil
}
