package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// row is a row without its id. An a or u of 0 is NULL. Every write sets stamp to
// a new number, so two versions of a row always differ.
type row struct{ a, u, stamp, pad int }

// indexKind is a definition. One that is unique has a key, which 0 leaves out.
type indexKind struct {
	definition string
	key        func(row) int
}

var indexKinds = map[string]indexKind{
	"plain":      {definition: "(a)"},
	"covering":   {definition: "(a, u) INCLUDE (stamp)"},
	"expression": {definition: "((a + u), length(pad))"},
	"partial":    {definition: "(u) WHERE a > 3"},
	"unique":     {"(u)", func(r row) int { return r.u }},
	"uniquepart": {"(u) WHERE a < 4", func(r row) int {
		if r.a == 0 || r.a >= 4 {
			return 0
		}
		return r.u
	}},
}

var indexKindNames = slices.Sorted(maps.Keys(indexKinds))

// table is immutable once a state that holds it is committed.
type table struct {
	rows map[int]row
	// indexes is a set of kinds; an index is named table_kind.
	indexes map[string]bool
	columns int
}

func (t *table) clone() *table { return &table{maps.Clone(t.rows), maps.Clone(t.indexes), t.columns} }

// duplicates reports whether an index of that kind would hold any.
func (t *table) duplicates(kind string) bool {
	key := indexKinds[kind].key
	if key == nil {
		return false
	}
	seen := map[int]bool{}
	for _, r := range t.rows {
		if k := key(r); k != 0 && seen[k] {
			return true
		}
		seen[key(r)] = true
	}
	return false
}

// clashes reports whether some unique index could refuse r beside the other rows.
func (t *table) clashes(id int, r row) bool {
	for kind := range t.indexes {
		key := indexKinds[kind].key
		for otherID, other := range t.rows {
			if key != nil && otherID != id && key(r) != 0 && key(r) == key(other) {
				return true
			}
		}
	}
	return false
}

// list prints the rows that match, as selectRows returns them.
func (t *table) list(match func(int, row) bool) string {
	var b strings.Builder
	for _, id := range slices.Sorted(maps.Keys(t.rows)) {
		if r := t.rows[id]; match(id, r) {
			fmt.Fprintf(&b, "%d|%d|%d|%d|%d;", id, r.a, r.u, r.stamp, r.pad)
		}
	}
	return b.String()
}

func selectRows(table, where string) string {
	return "SELECT id, coalesce(a, 0), coalesce(u, 0), stamp, length(pad) FROM " + table + " WHERE " + where + " ORDER BY id"
}

func anyRow(int, row) bool { return true }

// state is the tables by name.
type state map[string]*table

// with returns a copy in which one table has changed.
func (s state) with(name string, change func(*table)) state {
	next := maps.Clone(s)
	next[name] = s[name].clone()
	change(next[name])
	return next
}

// String prints the state as simulation.observe does.
func (s state) String() string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s)) {
		t := s[name]
		fmt.Fprintf(&b, "%s: %d columns, indexes ", name, t.columns)
		for _, kind := range slices.Sorted(maps.Keys(t.indexes)) {
			fmt.Fprintf(&b, "%s_%s;", name, kind)
		}
		fmt.Fprintf(&b, ", rows %s\n", t.list(anyRow))
	}
	return b.String()
}

type rowID struct {
	table string
	id    int
}

// transaction is an open one.
type transaction struct {
	// view is the snapshot with the transaction's own writes.
	snapshot, view state
	written        map[rowID]bool
	// commits and schema are the model's counts at the snapshot.
	commits, schema int
}

// onto returns a state with the transaction's writes.
func (x *transaction) onto(s state) state {
	for w := range x.written {
		mine, kept := x.view[w.table].rows[w.id]
		if s[w.table] == nil || mine == x.snapshot[w.table].rows[w.id] {
			continue
		}
		s = s.with(w.table, func(t *table) {
			if t.rows[w.id] = mine; !kept {
				delete(t.rows, w.id)
			}
		})
	}
	return s
}

// model is what the database should hold.
type model struct {
	state state
	// commits counts those that wrote rows, and schema those that changed the catalog.
	commits, schema int
	// lastWrite has the number of each row's last commit.
	lastWrite map[rowID]int
}

func (m *model) begin() *transaction {
	return &transaction{m.state, m.state, map[rowID]bool{}, m.commits, m.schema}
}

func (m *model) commit(x *transaction) {
	m.state = x.onto(m.state)
	m.commits++
	for w := range x.written {
		m.lastWrite[w] = m.commits
	}
}

// mustFail reports whether a commit would rest on an old catalog, or lose an update.
func (m *model) mustFail(x *transaction) bool {
	if x.schema != m.schema {
		return true
	}
	for w := range x.written {
		old := x.snapshot[w.table].rows[w.id]
		if x.view[w.table].rows[w.id] != old && m.state[w.table].rows[w.id] != old {
			return true
		}
	}
	return false
}

// mayFail reports whether a commit has any reason to fail.
func (m *model) mayFail(x *transaction) bool {
	if m.mustFail(x) {
		return true
	}
	after := x.onto(m.state)
	for w := range x.written {
		if m.lastWrite[w] > x.commits || after[w.table].clashes(w.id, x.view[w.table].rows[w.id]) {
			return true
		}
	}
	return false
}
