package simulation

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// Few enough that transactions collide, and that some unique builds fail.
const (
	valuesOfID = 30
	valuesOfA  = 6
	valuesOfU  = 120
)

type session struct {
	conn *pgconn.PgConn
	// txn is nil outside a block.
	txn *transaction
}

func (s *simulation) pickTable(from state) (string, bool) {
	if len(from) == 0 {
		return "", false
	}
	return pick(s, slices.Sorted(maps.Keys(from))), true
}

func (s *simulation) statement() {
	c := &s.sessions[s.random.IntN(connections)]
	if c.conn == nil {
		c.conn = s.connect("postgres")
	}
	switch {
	case c.txn == nil && len(s.state) == 0:
		s.createTable()
	case c.txn == nil && s.oneIn(2):
		s.write(c, s.begin())
	case c.txn == nil:
		c.txn = s.begin()
		s.must(c.conn, "BEGIN")
		s.read(c)
	case s.oneIn(40):
		s.must(c.conn, "ROLLBACK")
		c.txn = nil
	case s.oneIn(4):
		s.commitBlock(c)
	case s.oneIn(2):
		s.read(c)
	default:
		s.write(c, c.txn)
	}
}

// filter is a condition, in SQL and in Go. Most can use some index.
func (s *simulation) filter() (string, func(int, row) bool) {
	id, a, u := s.random.IntN(valuesOfID), s.random.IntN(valuesOfA)+1, s.random.IntN(valuesOfU)+1
	switch s.random.IntN(6) {
	case 0:
		return fmt.Sprintf("a = %d AND u > %d", a, u), func(_ int, r row) bool { return r.a == a && r.u > u }
	case 1:
		return fmt.Sprintf("a > 3 AND u < %d", u/4), func(_ int, r row) bool { return r.a > 3 && r.u != 0 && r.u < u/4 }
	case 2:
		return fmt.Sprintf("a + u BETWEEN %d AND %d", u, u+9), func(_ int, r row) bool { return r.a*r.u != 0 && r.a+r.u >= u && r.a+r.u <= u+9 }
	case 3:
		return fmt.Sprintf("id BETWEEN %d AND %d", id, id+2), func(i int, _ row) bool { return i >= id && i <= id+2 }
	}
	return fmt.Sprintf("id = %d", id), func(i int, _ row) bool { return i == id }
}

func (s *simulation) read(c *session) {
	name, _ := s.pickTable(c.txn.view)
	where, match := s.filter()
	if s.oneIn(3) {
		where, match = "true", anyRow
	}
	s.expect(c.conn, selectRows(name, where), c.txn.view[name].list(match))
	s.counts["reads"]++
	if s.state[name] == nil {
		s.counts["reads of a dropped table"]++
	}
}

// change is a statement and its effect: a zero row is a deletion.
type change struct {
	sql  string
	rows map[int]row
	// taken says that it inserts an id that exists.
	taken bool
}

func (s *simulation) makeChange(name string, t *table) change {
	id := s.random.IntN(valuesOfID)
	r := row{a: s.random.IntN(valuesOfA + 1), u: s.random.IntN(valuesOfU + 1), stamp: s.step, pad: s.random.IntN(20)}
	if s.oneIn(50) {
		r.pad = 50_000 // so that logs fill, and Pebble flushes
	}
	old, exists := t.rows[id]
	insert := fmt.Sprintf("INSERT INTO %s (id, a, u, stamp, pad) VALUES (%d, nullif(%d, 0), nullif(%d, 0), %d, repeat('x', %d))", name, id, r.a, r.u, r.stamp, r.pad)
	switch choice := s.random.IntN(10); {
	case choice < 4 && (!exists || s.oneIn(10)):
		return change{insert, map[int]row{id: r}, exists}
	case choice < 6:
		if exists {
			r.a, r.pad = old.a, old.pad
		}
		return change{sql: insert + " ON CONFLICT (id) DO UPDATE SET u = excluded.u, stamp = excluded.stamp", rows: map[int]row{id: r}}
	}
	where, match := s.filter()
	c := change{rows: map[int]row{}}
	effect := func(row) row { return row{} }
	switch s.random.IntN(4) {
	case 0:
		c.sql = fmt.Sprintf("DELETE FROM %s WHERE %s", name, where)
	case 1:
		c.sql = fmt.Sprintf("UPDATE %s SET stamp = %d WHERE %s", name, r.stamp, where)
		effect = func(old row) row { return row{old.a, old.u, r.stamp, old.pad} }
	default:
		c.sql = fmt.Sprintf("UPDATE %s SET a = nullif(%d, 0), stamp = %d, pad = repeat('x', %d) WHERE %s", name, r.a, r.stamp, r.pad, where)
		effect = func(old row) row { return row{r.a, old.u, r.stamp, r.pad} }
	}
	for id, old := range t.rows {
		if match(id, old) {
			c.rows[id] = effect(old)
		}
	}
	return c
}

// write runs one statement in x, which outside a block commits with it.
func (s *simulation) write(c *session, x *transaction) {
	name, _ := s.pickTable(x.view)
	change := s.makeChange(name, x.view[name])
	x.view = x.view.with(name, func(t *table) {
		maps.Copy(t.rows, change.rows)
		maps.DeleteFunc(t.rows, func(_ int, r row) bool { return r == row{} })
	})
	mayRefuse := change.taken
	for id, r := range change.rows {
		x.written[rowID{name, id}] = true
		mayRefuse = mayRefuse || x.view[name].clashes(id, r)
	}
	if c.txn == nil && !change.taken {
		s.undecided = []state{x.view}
	}
	a := s.exec(c.conn, change.sql)
	s.undecided = nil
	switch {
	case a.code == "23505" && mayRefuse:
		s.counts["refused duplicates"]++
		if c.txn != nil {
			s.must(c.conn, "ROLLBACK")
			c.txn = nil
		}
	case a.err != nil || change.taken || a.count != len(change.rows):
		s.failf("the statement wrote %d rows of %d; its id was taken: %v", a.count, len(change.rows), change.taken)
	case c.txn == nil:
		s.accept(x)
	}
}

func (s *simulation) commitBlock(c *session) {
	x := c.txn
	c.txn = nil
	if s.oneIn(30) && x.onto(x.snapshot).String() != x.snapshot.String() {
		s.must(s.admin, "CALL emulator.fail_commits(1, 'OC000')")
		if a := s.exec(c.conn, "COMMIT"); a.code != "40001" {
			s.failf("a commit that was to fail returned %v", a.err)
		}
		s.must(s.admin, "CALL emulator.fail_commits(0, 'OC000')")
		s.counts["injected conflicts"]++
		return
	}
	if !s.mustFail(x) {
		s.undecided = []state{x.onto(s.state)}
	}
	a := s.exec(c.conn, "COMMIT")
	s.undecided = nil
	s.judge(x, a)
}

func (s *simulation) judge(x *transaction, a answer) {
	switch {
	case a.err == nil && s.mustFail(x):
		s.failf("a commit has lost an update, or rests on an old catalog")
	case a.err == nil:
		s.accept(x)
	case a.code != "40001" || !s.mayFail(x):
		s.failf("a commit failed for no reason: %v", a.err)
	default:
		s.counts["conflicts"]++
	}
}

func (s *simulation) accept(x *transaction) {
	s.commit(x)
	s.counts["commits"]++
	s.checkUnique()
}

// race commits up to three blocks at once. Whichever win must not conflict.
func (s *simulation) race() {
	var racers []session
	var outcomes []state
	for i := range s.sessions {
		if c := &s.sessions[i]; c.txn != nil && len(racers) < 3 {
			s.note("[%d] races to COMMIT", c.conn.PID())
			for _, before := range append(slices.Clone(outcomes), s.state) {
				outcomes = append(outcomes, c.txn.onto(before))
			}
			racers, c.txn = append(racers, *c), nil
		}
	}
	answers := make([]answer, len(racers))
	var group sync.WaitGroup
	s.undecided = outcomes
	for i, c := range racers {
		group.Go(func() { answers[i] = send(c.conn, "COMMIT") })
	}
	group.Wait()
	s.checkUp()
	s.undecided = nil
	s.note("    %v", answers)
	// The order of the winners is unknown, so only their sum must be free of duplicates.
	before := s.state
	for i, c := range racers {
		if answers[i].err == nil {
			if s.mustFail(c.txn) {
				s.failf("racing commits have lost an update")
			}
			s.commit(c.txn)
		}
	}
	s.checkUnique()
	for i, c := range racers {
		// A winner may since have removed the duplicate that a loser met.
		if answers[i].err != nil && (answers[i].code != "40001" || !s.mayFail(c.txn) && !hasUnique(before)) {
			s.failf("a racing commit failed for no reason")
		}
	}
	s.counts["racing commits"] += len(racers)
}

func hasUnique(s state) bool {
	for _, t := range s {
		for kind := range t.indexes {
			if indexKinds[kind].key != nil {
				return true
			}
		}
	}
	return false
}
