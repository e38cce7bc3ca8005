package simulation

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/jackc/pgx/v5/pgconn"
)

var (
	steps     = flag.Int("steps", 2*episodeSteps, "how many steps to simulate")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first episode; the others count up from it")
)

const (
	// An episode starts from an empty disk, so that a failure is quick to repeat.
	episodeSteps = 2500
	connections  = 6
)

func TestSimulation(t *testing.T) {
	counts := map[string]int{}
	for done := 0; done < *steps; done += episodeSteps {
		seed := *firstSeed + uint64(done/episodeSteps)
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			s := &simulation{
				t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), counts: counts,
				model: model{state: state{}, lastWrite: map[rowID]int{}},
			}
			s.play(min(episodeSteps, *steps-done))
		})
	}
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%8d %s", counts[what], what)
	}
}

type simulation struct {
	t      *testing.T
	seed   uint64
	random *rand.Rand
	step   int
	trace  []string
	counts map[string]int

	model
	// undecided are the states that a commit without an answer may have left.
	undecided []state
	jobs      []*job
	// drawn is the last acknowledged value of the sequence.
	drawn int

	machine *machine
	// admin runs no transaction block.
	admin    *pgconn.PgConn
	sessions [connections]session
	fork     *fork
}

// errDown is the panic that abandons a step when the machine has gone down.
var errDown = errors.New("the machine is down")

func (s *simulation) play(steps int) {
	s.machine = newMachine(vfs.NewCrashableMem(), s.random)
	s.boot()
	s.must(s.admin, "CREATE SEQUENCE numbers CACHE 1")
	for s.step = 1; s.step <= steps; s.step++ {
		for ok := s.survives(s.takeStep); !ok; {
			ok = s.survives(s.reboot)
		}
	}
	for ok := false; !ok; {
		ok = s.survives(func() { s.reboot(); s.finishJobs(); s.audit() })
	}
	s.machine.crash()
}

func (s *simulation) takeStep() {
	actions := []struct {
		weight int
		do     func()
	}{
		{680, s.statement}, {120, s.moveJob}, {12, s.race}, {20, s.draw}, {10, s.audit},
		{12, s.createTable}, {2, s.dropTable}, {2, s.addColumn}, {22, s.createIndex}, {8, s.dropIndex},
		{4, s.cancel}, {4, s.disconnect}, {6, s.useFork}, {3, s.lightFuse}, {1, s.cutPower}, {1, s.restart},
	}
	total := 0
	for _, a := range actions {
		total += a.weight
	}
	pick := s.random.IntN(total)
	for _, a := range actions {
		if pick -= a.weight; pick < 0 {
			a.do()
			return
		}
	}
}

func (s *simulation) survives(do func()) (ok bool) {
	defer func() {
		if p := recover(); p != nil && p != any(errDown) {
			s.t.Errorf("seed %d, step %d", s.seed, s.step)
			panic(p)
		}
	}()
	do()
	return true
}

// checkUp follows each answer, which counts only if the machine is still up.
func (s *simulation) checkUp() {
	if s.machine.ctx.Err() != nil {
		panic(errDown)
	}
}

// await runs a call into the server, which a failed disk may block for ever.
func (s *simulation) await(call func() error) (err error) {
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err = <-done:
	case <-s.machine.ctx.Done():
	}
	s.checkUp()
	return err
}

func (s *simulation) note(format string, args ...any) {
	s.trace = append(s.trace, fmt.Sprintf("%d: ", s.step)+fmt.Sprintf(format, args...))
}

func (s *simulation) failf(format string, args ...any) {
	s.t.Helper()
	s.t.Fatalf("seed %d, step %d: %s\nThe last steps:\n%s\nRepeat it with -seed %[1]d -steps %[5]d", s.seed, s.step,
		fmt.Sprintf(format, args...), strings.Join(s.trace[max(len(s.trace)-40, 0):], "\n"), episodeSteps)
}

func (s *simulation) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func pick[T any](s *simulation, from []T) T { return from[s.random.IntN(len(from))] }

func (s *simulation) connect(database string) *pgconn.PgConn {
	url := strings.TrimSuffix(s.machine.server.URL(), "postgres") + database + "?sslmode=disable"
	conn, err := pgconn.Connect(s.machine.ctx, url)
	if err == nil {
		socket := conn.Conn()
		context.AfterFunc(s.machine.ctx, func() { _ = socket.Close() })
	}
	if s.checkUp(); err != nil {
		s.failf("connecting: %v", err)
	}
	return conn
}

// answer is a statement's rows, as "a|b;c|d;", and count, or else its SQLSTATE.
type answer struct {
	rows  string
	count int
	code  string
	err   error
}

func send(conn *pgconn.PgConn, sql string) (a answer) {
	results, err := conn.Exec(context.Background(), sql).ReadAll()
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer{code: e.Code, err: err}
	} else if err != nil {
		return answer{code: "lost", err: err}
	}
	last := results[len(results)-1]
	var rows []byte
	for _, values := range last.Rows {
		for _, v := range values {
			rows = append(append(rows, v...), '|')
		}
		rows[len(rows)-1] = ';'
	}
	return answer{rows: string(rows), count: int(last.CommandTag.RowsAffected())}
}

func (s *simulation) exec(conn *pgconn.PgConn, sql string) answer {
	s.note("[%d] %s", conn.PID(), sql)
	a := send(conn, sql)
	if s.checkUp(); a.err != nil {
		s.note("    %v", a.err)
	}
	return a
}

func (s *simulation) must(conn *pgconn.PgConn, sql string) string {
	a := s.exec(conn, sql)
	if a.err != nil {
		s.failf("unexpected error")
	}
	return a.rows
}

func (s *simulation) expect(conn *pgconn.PgConn, sql, want string) {
	if got := s.must(conn, sql); got != want {
		s.failf("wrong rows\n got %s\nwant %s", got, want)
	}
}

func (s *simulation) number(conn *pgconn.PgConn, sql string) int {
	n, err := strconv.Atoi(strings.TrimSuffix(s.must(conn, sql), ";"))
	if err != nil {
		s.failf("%v", err)
	}
	return n
}
