package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/schemajob"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// cascade is all that goes when some parts are dropped.
type cascade struct {
	// order has each part after those that depend on it.
	order []part
	// cause is the part through which each was first reached.
	cause map[part]part
	// silent are those that were asked for, or that are owned by one that goes.
	silent map[part]bool
}

// remove drops parts, with what they own. Anything else that depends on them
// goes too under CASCADE, and is an error without it.
func (c *change) remove(targets []part, behavior pg.DropBehavior) error {
	all := &cascade{cause: map[part]part{}, silent: map[part]bool{}}
	for _, p := range targets {
		c.gather(all, dependent{p, true}, part{})
	}
	if victims := all.victims(); len(victims) > 0 && behavior != pg.DropBehavior_DROP_CASCADE {
		return c.restricted(targets, victims, all)
	} else if len(victims) > 0 {
		c.announce(victims)
	}
	if c.countTables(all.order) > rules.MaxTablesDropped && !c.env.Trusted {
		return rules.RowLimit.Err().WithDetail("The catalogs' rows count too. Drop the tables in several statements.")
	}
	before := c.env.Catalog
	for _, p := range all.order {
		if err := c.removePart(p, all, before); err != nil {
			return err
		}
		c.env.Catalog = c.txn.Catalog()
	}
	var narrowed []catalog.OID
	for _, p := range all.order {
		if p.column != 0 && !p.isDefault && !all.covered(p) {
			narrowed = append(narrowed, p.id)
		}
	}
	return c.followColumns(before, narrowed...)
}

func (c *change) countTables(parts []part) (count int) {
	for _, p := range parts {
		if p == (part{id: p.id}) && c.table(p.id) != nil {
			count++
		}
	}
	return count
}

// removeFrom is remove for an action of ALTER TABLE, which holds a copy t.
func (c *change) removeFrom(t *catalog.Table, p part, behavior pg.DropBehavior) error {
	c.save(t)
	err := c.remove([]part{p}, behavior)
	*t = *c.table(t.ID).Clone()
	return err
}

// gather visits the newest dependent first, which gives PostgreSQL's order of lines.
func (c *change) gather(all *cascade, d dependent, cause part) {
	all.silent[d.part] = all.silent[d.part] || d.owned
	if all.has(d.part) {
		return
	}
	all.cause[d.part] = cause
	for _, next := range slices.Backward(c.dependents(d.part)) {
		c.gather(all, next, d.part)
	}
	all.order = append(all.order, d.part)
}

func (all *cascade) has(p part) bool {
	_, ok := all.cause[p]
	return ok
}

// covered reports whether p lies within a larger part that goes too.
func (all *cascade) covered(p part) bool {
	return p != part{id: p.id} && all.has(part{id: p.id}) || p.isDefault && all.has(part{id: p.id, column: p.column})
}

// victims returns the parts that only CASCADE may drop, each after its cause.
func (all *cascade) victims() (victims []part) {
	for _, p := range slices.Backward(all.order) {
		if !all.silent[p] && !all.covered(p) {
			victims = append(victims, p)
		}
	}
	return victims
}

func (c *change) restricted(targets, victims []part, all *cascade) error {
	err := pgerr.New(pgerrcode.DependentObjectsStillExist, "cannot drop desired object(s) because other objects depend on them")
	if len(targets) == 1 {
		err.Message = "cannot drop " + c.describe(targets[0]) + " because other objects depend on it"
	}
	err.Detail = listParts(victims, func(p part) string { return c.describe(p) + " depends on " + c.describe(all.cause[p]) })
	return err.WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
}

func (c *change) announce(victims []part) {
	lines := listParts(victims, func(p part) string { return "drop cascades to " + c.describe(p) })
	notice := pgerr.Notice(pgerrcode.SuccessfulCompletion, "%s", lines)
	if len(victims) > 1 {
		notice.Message, notice.Detail = fmt.Sprintf("drop cascades to %d other objects", len(victims)), lines
	}
	c.env.Session.Notice(notice)
}

func listParts[T any](parts []T, line func(T) string) string {
	const limit = 100
	var lines []string
	for _, p := range parts[:min(len(parts), limit)] {
		lines = append(lines, line(p))
	}
	if more := len(parts) - limit; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d other object%s (see server log for list)", more, strings.Repeat("s", min(more-1, 1))))
	}
	return strings.Join(lines, "\n")
}

func (c *change) removePart(p part, all *cascade, before *catalog.Catalog) (err error) {
	o := c.env.Catalog.Object(p.id)
	if all.covered(p) {
		return nil
	}
	if p != (part{id: p.id}) {
		return c.removeInner(catalog.Clone(o), p)
	}
	if resolve.Kind(o) == "schema" {
		c.dropDefaults(p.id)
	}
	c.txn.Drop(o)
	if x, ok := o.(*catalog.Index); ok && !all.has(part{id: x.Table}) {
		_, err = schemajob.SubmitDrop(c.runner, c.txn, x)
	} else if resolve.Kind(o) == "table" {
		_, err = schemajob.SubmitDrop(c.runner, c.txn, o, before.Indexes(p.id)...)
	}
	return err
}

// removeInner takes a column, a default or a constraint out of the copy o.
func (c *change) removeInner(o catalog.Object, p part) error {
	named := func(k catalog.Constraint) bool { return k.ID == p.constraint }
	switch t, _ := o.(*catalog.Table); {
	case p.isDefault:
		resolve.Columns(o)[p.column-1].Default = nil
	case t == nil:
		d := o.(*catalog.Domain)
		d.Checks = slices.DeleteFunc(d.Checks, named)
	case p.constraint != 0:
		t.Constraints = slices.DeleteFunc(t.Constraints, named)
	case slices.Contains(t.PrimaryKey, p.column-1):
		return rules.DropKeyColumn.Err(t.Columns[p.column-1].Name)
	default:
		// Stored rows still hold the column, so it keeps its place and its base type.
		old := t.Columns[p.column-1].Type
		t.Columns[p.column-1] = catalog.Column{
			Name: fmt.Sprintf("........pg.dropped.%d........", p.column), Type: catalog.TypeOf(old.Type(), old.Typmod), Dropped: true,
		}
		t.Grants = slices.DeleteFunc(slices.Clone(t.Grants), func(g catalog.Grant) bool { return g.Column == p.column })
	}
	c.put(o)
	return nil
}
