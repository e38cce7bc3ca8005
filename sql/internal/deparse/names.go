package deparse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
)

// Every reference must find the column that it was bound to, although tables
// have since been renamed and have gained columns. So each level of a query
// chooses names for its relations and their columns before it is printed, and
// adds _1, _2 and so on where two would clash. PostgreSQL renames whatever might
// clash. Stored text renames only what does, so that it can still be printed as
// PostgreSQL would print the original.

// valuesName is what the ORDER BY of a VALUES calls its rows.
const valuesName = "*VALUES*"

// level is one query, with the names that are in use in it.
type level struct {
	parent    *level
	relations map[string]*Relation
	// count includes the joins without a name.
	count int
	// exposed has the merged columns of joins that can be named only without a
	// qualifier. No other column of the level may have their names.
	exposed map[string]*Column
	ctes    []*pg.Node
	windows []*pg.Node
	outputs []Output
}

// seesRelations reports whether this level or one around it has a relation.
func (l *level) seesRelations() bool { return l != nil && (l.count > 0 || l.parent.seesRelations()) }

func (l *level) hasCTE(name string) bool {
	named := func(node *pg.Node) bool { return node.GetCommonTableExpr().Ctename == name }
	return l != nil && (slices.ContainsFunc(l.ctes, named) || l.parent.hasCTE(name))
}

// naming is what one relation and its columns are called.
type naming struct {
	name string
	// current lists the columns that it has now, without dropped ones and with new ones.
	current []*Column
	columns map[*Column]string
	// taken has the names of its columns, and those of the USING clauses above it.
	taken map[string]bool
	// renamed says that it needs a list of column aliases.
	renamed bool
}

func (n *naming) set(c *Column, name string) { n.columns[c], n.taken[name] = name, true }

// enter opens a level with those items of FROM, until the returned function is called.
func (w *writer) enter(items []*Relation) (leave func()) {
	l := &level{parent: w.level, relations: map[string]*Relation{}, exposed: map[string]*Column{}}
	w.level = l
	if w.namings == nil {
		w.namings = map[*Relation]*naming{}
	}
	var all []*Relation
	for _, item := range items {
		all = appendRelations(all, item)
	}
	for _, r := range all {
		w.nameRelation(r)
		if r.Using != nil {
			w.nameRelation(r.Using)
		}
	}
	exposes := slices.ContainsFunc(all, func(r *Relation) bool {
		return r.isUnnamedJoin() && slices.ContainsFunc(r.Columns[:r.Merged], func(c *Column) bool { return c.Same == nil })
	})
	for _, item := range items {
		w.nameMergedColumns(item, nil, exposes)
	}
	for _, r := range all {
		w.nameColumns(r)
	}
	return func() { w.level = l.parent }
}

// appendRelations adds r to a list, after its sides if it is a join.
func appendRelations(list []*Relation, r *Relation) []*Relation {
	if r.Left != nil {
		list = appendRelations(appendRelations(list, r.Left), r.Right)
	}
	return append(list, r)
}

// freeName returns name, with a number added if it is taken.
func freeName(name string, taken func(string) bool) string {
	free := name
	for n := 1; taken(free); n++ {
		suffix := "_" + strconv.Itoa(n)
		// The suffix goes in front while the name is cut to make room for it.
		free = strings.TrimPrefix(parse.TruncateName(suffix+name), suffix) + suffix
	}
	return free
}

func (w *writer) nameRelation(r *Relation) {
	n := &naming{columns: map[*Column]string{}, taken: map[string]bool{}}
	w.namings[r] = n
	w.level.count++
	if r.isUnnamedJoin() {
		return
	}
	name := r.Name
	if r.Object != nil && r.Alias == nil {
		name = w.current(r.Object).Header().Name
	}
	if name == valuesName && r.Alias == nil && r.Object == nil {
		n.name = name // VALUES can take no other.
		return
	}
	n.name = freeName(name, func(name string) bool {
		for l := w.level; l != nil; l = l.parent {
			if other := l.relations[name]; other != nil && (l == w.level || !w.storing || r.Outer.Relations[other]) {
				return true
			}
		}
		return false
	})
	w.level.relations[n.name] = r
}

// current returns an object as it is in the catalog for which the text is printed.
func (w *writer) current(o catalog.Object) catalog.Object {
	if w.Env.Catalog == w.source.Catalog {
		return o
	}
	return cmp.Or(w.Env.Catalog.Object(o.Header().ID), o)
}

// changedColumns returns the columns of a table or view as they were bound and as
// they are now, or nothing if the catalog has not changed in between.
func (w *writer) changedColumns(id catalog.OID) (before, after []catalog.Column) {
	if w.Env.Catalog == w.source.Catalog || w.source.Catalog == nil {
		return nil, nil
	}
	return resolve.Columns(w.source.Catalog.Object(id)), resolve.Columns(w.Env.Catalog.Object(id))
}

// freeColumnName returns a name like the wanted one that c's relation can give to c.
func (w *writer) freeColumnName(c *Column, wanted string) string {
	r := c.Relation
	// The names of a subquery's columns are those of its row's fields.
	keepsFields := w.storing && r.Whole && r.Object == nil
	if keepsFields && !slices.ContainsFunc(r.Columns, func(o *Column) bool { return o.Name == wanted && o.Listed }) {
		return wanted
	}
	return freeName(wanted, func(name string) bool {
		for l := w.level; l != nil && !keepsFields; l = l.parent {
			if other := l.exposed[name]; other != nil && (l == w.level || w.storing && r.Outer.Columns[other]) {
				return true
			}
		}
		return w.namings[r].taken[name]
	})
}

// nameMergedColumns names the columns of each USING, and gives those names to
// the columns of both sides. above has the names of the USING clauses around r.
func (w *writer) nameMergedColumns(r *Relation, above []string, exposes bool) {
	n := w.namings[r]
	for _, name := range above {
		n.taken[name] = true
	}
	if r.Left == nil {
		return
	}
	for i, c := range r.Columns {
		if i < r.Merged && n.columns[c] == "" {
			n.set(c, w.freeColumnName(c, c.Name))
			if exposes {
				w.level.exposed[n.columns[c]] = c
			}
		}
		name := n.columns[c]
		if i < r.Merged && !slices.Contains(above, name) {
			above = append(slices.Clip(above), name)
		}
		if name != "" && (i < r.Merged || r.isUnnamedJoin()) {
			for _, input := range c.Inputs {
				w.namings[input.Relation].set(input, name)
			}
		}
	}
	w.nameMergedColumns(r.Left, above, exposes)
	w.nameMergedColumns(r.Right, above, exposes)
}

// nameColumns names the columns that no USING has. The old ones choose first.
func (w *writer) nameColumns(r *Relation) {
	n := w.namings[r]
	var added []*Column
	if r.Left != nil {
		n.current, added = w.joinedColumns(r)
	} else {
		n.current, added = w.ownColumns(r)
	}
	aliases := len(r.Alias.GetColnames())
	for i, c := range slices.Concat(r.Columns, added) {
		own, exists := w.ownName(c)
		switch {
		case !exists:
			continue
		case r.isUnnamedJoin():
			n.columns[c] = own
		case n.columns[c] != "":
		case i < aliases && !w.aliasChangedNothing(c):
			n.set(c, w.freeColumnName(c, c.Name))
		default:
			n.set(c, w.freeColumnName(c, own))
		}
		n.renamed = n.renamed || n.columns[c] != own
	}
}

// aliasChangedNothing reports whether a table is listed with its own name and c
// with its own, as stored text does to rename another column.
func (w *writer) aliasChangedNothing(c *Column) bool {
	r := c.Relation
	return r.Object != nil && r.Name == r.Object.Header().Name && c.Name == resolve.Columns(r.Object)[c.Of.Column-1].Name
}

// ownName returns what c is called if its relation has no column aliases, and
// whether it still exists.
func (w *writer) ownName(c *Column) (name string, exists bool) {
	if len(c.Inputs) > 0 {
		name, exists = w.namings[c.Inputs[0].Relation].columns[c.Inputs[0]]
		return name, exists
	}
	_, columns := w.changedColumns(c.Of.ID)
	if columns == nil {
		columns = resolve.Columns(c.Relation.Object)
	}
	if columns == nil {
		return c.Name, true
	}
	now := columns[c.Of.Column-1]
	return now.Name, !now.Dropped
}

// ownColumns returns the columns that a relation other than a join has now, and
// those among them that are new.
func (w *writer) ownColumns(r *Relation) (current, added []*Column) {
	addNew := func(table catalog.OID) {
		before, after := w.changedColumns(table)
		for i := len(before); i < len(after); i++ {
			c := &Column{Relation: r, Name: after[i].Name, Of: catalog.Ref{ID: table, Column: i + 1}}
			current, added = append(current, c), append(added, c)
		}
	}
	if len(r.Columns) == 0 && r.Object != nil {
		addNew(r.Object.Header().ID)
	}
	for i, c := range r.Columns {
		if _, exists := w.ownName(c); exists {
			current = append(current, c)
		}
		// Each function of ROWS FROM may have the row type of another table.
		if rest := r.Columns[i+1:]; len(rest) == 0 || rest[0].Of.ID != c.Of.ID || rest[0].Of.Column <= c.Of.Column {
			addNew(c.Of.ID)
		}
	}
	return current, added
}

// joinedColumns is ownColumns for a join.
func (w *writer) joinedColumns(r *Relation) (current, added []*Column) {
	outputOf := map[*Column]int{}
	for i, c := range r.Columns {
		for _, input := range c.Inputs {
			outputOf[input] = i
		}
	}
	current = slices.Clone(r.Columns[:r.Merged])
	for _, input := range slices.Concat(w.namings[r.Left].current, w.namings[r.Right].current) {
		i, old := outputOf[input]
		if !old {
			c := &Column{Relation: r, Inputs: []*Column{input}}
			current, added = append(current, c), append(added, c)
		} else if i >= r.Merged {
			current = append(current, r.Columns[i])
		}
	}
	return current, added
}
