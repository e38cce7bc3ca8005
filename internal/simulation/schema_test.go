package simulation

import (
	"fmt"
	"maps"
	"slices"
)

// The last table has hidden row ids, which a restart must not hand out again.
var tableKeys = map[string]string{"t0": "PRIMARY KEY", "t1": "PRIMARY KEY", "t2": "NOT NULL UNIQUE"}

// ddl runs a statement that leads to a state, or else rolls it back.
func (s *simulation) ddl(sql string, next state) {
	if s.oneIn(10) {
		s.must(s.admin, "BEGIN; "+sql+"; ROLLBACK")
		return
	}
	s.undecided = []state{next}
	s.must(s.admin, sql)
	s.state, s.undecided = next, nil
	s.schema++
	s.counts["DDL statements"]++
	s.settleJobs()
}

func (s *simulation) createTable() {
	name := pick(s, slices.Sorted(maps.Keys(tableKeys)))
	if s.state[name] == nil {
		next := maps.Clone(s.state)
		next[name] = &table{map[int]row{}, map[string]bool{}, 5}
		s.ddl(fmt.Sprintf("CREATE TABLE %s (id int %s, a int, u int, stamp int, pad text)", name, tableKeys[name]), next)
	}
}

func (s *simulation) dropTable() {
	if name, ok := s.pickTable(s.state); ok {
		next := maps.Clone(s.state)
		delete(next, name)
		s.ddl("DROP TABLE "+name, next)
	}
}

func (s *simulation) addColumn() {
	if name, ok := s.pickTable(s.state); ok {
		s.ddl(fmt.Sprintf("ALTER TABLE %s ADD COLUMN c%d int", name, s.step), s.state.with(name, func(t *table) { t.columns++ }))
	}
}

func (s *simulation) createIndex() {
	name, ok := s.pickTable(s.state)
	kind := pick(s, indexKindNames)
	if !ok || s.state[name].indexes[kind] {
		return
	}
	unique := ""
	if indexKinds[kind].key != nil {
		unique = "UNIQUE "
	}
	s.ddl(fmt.Sprintf("CREATE %sINDEX ASYNC %s_%s ON %[2]s %[4]s", unique, name, kind, indexKinds[kind].definition),
		s.state.with(name, func(t *table) { t.indexes[kind] = true }))
}

// dropIndex prefers an index that is being built, which cancels its job.
func (s *simulation) dropIndex() {
	builds := slices.DeleteFunc(slices.Clone(s.jobs), func(j *job) bool { return !s.builds(j) || j.Status.Ended() && s.oneIn(2) })
	if len(builds) > 0 {
		j := pick(s, builds)
		s.ddl("DROP INDEX "+j.table+"_"+j.kind, s.state.with(j.table, func(t *table) { delete(t.indexes, j.kind) }))
	}
}
