package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

func (s *simulation) boot() {
	m := s.machine
	started := make(chan error, 1)
	go func() { started <- m.start() }()
	select {
	case err := <-started:
		if err != nil && m.errors && strings.Contains(err.Error(), "no space left") {
			m.crash()
		} else if err != nil {
			s.failf("starting: %v", err)
		}
		started <- err
	case <-m.ctx.Done():
	}
	context.AfterFunc(m.ctx, func() {
		if <-started == nil {
			m.stop()
		}
	})
	s.checkUp()
	s.admin, s.sessions, s.fork = s.connect("postgres"), [connections]session{}, nil
}

// lightFuse makes the machine go down at one of the next writes to its disk.
func (s *simulation) lightFuse() { s.machine.fuse.Store(1 + s.random.Int64N(30)) }

func (s *simulation) cutPower() {
	s.machine.crash()
	s.checkUp()
}

// restart stops the server in good order.
func (s *simulation) restart() {
	s.note("stopping")
	m := s.machine
	for _, j := range s.jobs {
		if j.run != nil {
			m.runs.Delete(j.ID)
			close(j.run.resume)
		}
	}
	_ = s.await(func() error { m.stop(); return nil })
	s.counts["clean stops"]++
	s.cutPower()
}

// reboot starts from what the disk has kept, which must be the model's state or
// one that a commit without an answer would have left.
func (s *simulation) reboot() {
	old := s.machine
	old.crash()
	s.counts["restarts"]++
	if old.failed.Load() {
		s.counts["restarts after a failed write"]++
	}
	s.note("restarting with %d%% of what was not synced", old.cut.UnsyncedDataPercent)
	s.machine = newMachine(old.kept, s.random)
	if s.oneIn(8) {
		s.lightFuse()
	}
	s.boot()
	got := s.observe(s.admin)
	possible := append(s.undecided, s.state)
	i := slices.IndexFunc(possible, func(p state) bool { return p.String() == got })
	if i < 0 {
		s.failf("after a restart the database holds\n%s\nand should hold one of\n%v", got, possible)
	}
	if s.undecided != nil {
		s.counts["restarts in a commit"]++
	}
	s.state, s.undecided = possible[i], nil
	s.recoverJobs()
	s.audit()
}

// observe prints a database as state.String does.
func (s *simulation) observe(conn *pgconn.PgConn) string {
	var b strings.Builder
	const tables = "SELECT relname, relnatts FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace ORDER BY 1"
	for line := range strings.FieldsFuncSeq(s.must(conn, tables), func(r rune) bool { return r == ';' }) {
		name, columns, _ := strings.Cut(line, "|")
		indexes := s.must(conn, fmt.Sprintf(
			"SELECT indexrelid::regclass::text FROM pg_index WHERE indrelid = '%s'::regclass AND indexrelid::regclass::text !~ 'key$' ORDER BY 1", name))
		fmt.Fprintf(&b, "%s: %s columns, indexes %s, rows %s\n", name, columns, indexes, s.must(conn, selectRows(name, "true")))
	}
	return b.String()
}

// cancel stops a statement that has written every row of a table.
func (s *simulation) cancel() {
	name, ok := s.pickTable(s.state)
	if !ok {
		return
	}
	conn := s.admin
	sql := fmt.Sprintf("WITH w AS (UPDATE %s SET stamp = -1 RETURNING 1) SELECT pg_sleep(100 + count(*)) FROM w", name)
	s.note("cancelling %s", sql)
	done := make(chan answer, 1)
	go func() { done <- send(conn, sql) }()
	// A request that comes before the statement does nothing.
	for len(done) == 0 && s.machine.ctx.Err() == nil {
		_ = conn.CancelRequest(s.machine.ctx)
	}
	a := <-done
	if s.checkUp(); a.code != "57014" {
		s.failf("a cancelled statement returned %v", a.err)
	}
	s.counts["cancelled statements"]++
}

func (s *simulation) disconnect() {
	if c := &s.sessions[s.random.IntN(connections)]; c.conn != nil {
		s.note("[%d] disconnects", c.conn.PID())
		_ = c.conn.Conn().Close()
		*c = session{}
	}
}

// fork is a copy of the database, which must stay apart from it.
type fork struct {
	name  string
	conn  *pgconn.PgConn
	state state
}

func (s *simulation) useFork() {
	if s.fork == nil {
		name := strings.TrimSuffix(s.must(s.admin, "SELECT emulator.fork()"), ";")
		s.fork = &fork{name, s.connect(name), s.state}
		s.counts["forks"]++
	}
	f := s.fork
	if name, ok := s.pickTable(f.state); ok {
		a := s.random.IntN(valuesOfA) + 1
		s.must(f.conn, fmt.Sprintf("DELETE FROM %s WHERE a = %d", name, a))
		f.state = f.state.with(name, func(t *table) { maps.DeleteFunc(t.rows, func(_ int, r row) bool { return r.a == a }) })
	}
	if got := s.observe(f.conn); got != f.state.String() {
		s.failf("the fork holds\n%s\nand should hold\n%v", got, f.state)
	}
	if s.oneIn(3) {
		s.must(s.admin, fmt.Sprintf("CALL emulator.drop_fork('%s')", f.name))
		s.fork = nil
	}
}

func (s *simulation) draw() {
	n := s.number(s.admin, "SELECT nextval('numbers')")
	if n <= s.drawn {
		s.failf("the sequence gave %d after %d", n, s.drawn)
	}
	s.drawn = n
}
