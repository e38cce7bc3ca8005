package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
)

var kills = flag.Int("kills", 4, "how often TestKills kills the server")

const (
	killWriters = 4
	killRows    = 1000
)

// Each writer's transaction adds its next row, moves an old one, and counts itself.
const killSchema = `
	CREATE TABLE entries (writer int, n int, v int, id bigint GENERATED ALWAYS AS IDENTITY (CACHE 1), PRIMARY KEY (writer, n));
	CREATE TABLE totals (writer int PRIMARY KEY, n int);
	INSERT INTO entries SELECT w, n, n FROM generate_series(0, %d - 1) w, generate_series(1, %[2]d) n;
	INSERT INTO totals SELECT writer, %[2]d FROM entries GROUP BY 1`

// TestKills sends SIGKILL while clients write, and indexes are built and dropped.
func TestKills(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	seed := writeFile(t, t.TempDir(), "seed.sql", fmt.Sprintf(killSchema, killWriters, killRows))
	random := rand.New(rand.NewPCG(1, 0))
	var acknowledged [killWriters]int
	for w := range acknowledged {
		acknowledged[w] = killRows
	}
	phases := map[string]int{}
	for kill := 0; ; kill++ {
		server := serveDir(t, dir, "--init", seed)
		conn := server.connect()
		checkEntries(t, conn, acknowledged[:])
		phases[mustQuery(t, conn, "SELECT phase FROM emulator.jobs WHERE job_type = 'INDEX_BUILD' AND status <> 'completed'")]++
		if kill == *kills || t.Failed() {
			if err := finishBuilds(t, conn); err != nil {
				t.Error(err)
			}
			break
		}
		workUntilKilled(t, server, acknowledged[:], random)
	}
	t.Logf("%d kills; rows by writer: %v; builds cut off, by phase: %v", *kills, acknowledged, phases)
}

// workUntilKilled kills the server a few commits after its start, while it resumes
// a build, or after a new build has reached some phase.
func workUntilKilled(t *testing.T, server *running, acknowledged []int, random *rand.Rand) {
	var left atomic.Int64
	commits, phase := 1+random.Int64N(12), []string{"", "submitted", "backfill", "validate", "activate"}[random.IntN(5)]
	if phase == "" {
		left.Store(commits * commits)
	}
	var killed atomic.Bool
	kill := func() (first bool) {
		first = !killed.Swap(true)
		_ = server.cmd.Process.Kill()
		return first
	}
	clients := map[*pgx.Conn]func(*pgx.Conn) error{server.connect(): func(conn *pgx.Conn) error {
		job, err := rebuild(t, conn)
		if err == nil && phase != "" {
			_, err = tryQuery(t, conn, "CALL emulator.run_job('%s', '%s')", job, phase)
			left.Store(commits)
			phase = ""
		}
		return err
	}}
	for w := range acknowledged {
		clients[server.connect()] = func(conn *pgx.Conn) error {
			_, err := tryQuery(t, conn, `INSERT INTO entries VALUES (%d, %d, 0); UPDATE entries SET v = v + 1 WHERE writer = %[1]d AND n = %[2]d / 2;
				UPDATE totals SET n = n + 1 WHERE writer = %[1]d`, w, acknowledged[w]+1)
			if err == nil {
				if acknowledged[w]++; left.Add(-1) == 0 {
					kill()
				}
			}
			return err
		}
	}
	var group sync.WaitGroup
	for conn, step := range clients {
		group.Go(func() {
			err := step(conn)
			for err == nil || strings.Contains(err.Error(), "40001") {
				err = step(conn)
			}
			if kill() {
				t.Errorf("before the kill: %v", err)
			}
		})
	}
	group.Wait()
	server.kill()
}

// checkEntries allows each writer one commit, whole, whose answer it did not get.
func checkEntries(t *testing.T, conn *pgx.Conn, acknowledged []int) {
	t.Helper()
	for w, want := range acknowledged {
		n, _ := strconv.Atoi(mustQuery(t, conn, "SELECT n FROM totals WHERE writer = %d", w))
		if n != want && n != want+1 {
			t.Errorf("writer %d has %d commits, and was told of %d", w, n, want)
		}
		sum := killRows*(killRows+1)/2 + n - killRows
		wantRows(t, conn, fmt.Sprintf("%d|%[1]d|%d", n, sum), "SELECT count(*), max(n), sum(v) FROM entries WHERE writer = %d", w)
		acknowledged[w] = n
	}
	wantRows(t, conn, "t", "SELECT count(DISTINCT id) = count(*) FROM entries")
}

// finishBuilds waits for the open jobs, and checks the index.
func finishBuilds(t *testing.T, conn *pgx.Conn) error {
	open, err := tryQuery(t, conn, "SELECT job_id FROM sys.jobs WHERE status <> 'completed'")
	for job := range strings.FieldsFuncSeq(open, func(r rune) bool { return r == ';' }) {
		if succeeded, err := tryQuery(t, conn, "CALL sys.wait_for_job('%s')", job); err != nil {
			return err
		} else if succeeded != "t" {
			t.Errorf("job %s has failed", job)
		}
	}
	if err != nil {
		return err
	}
	faults, err := tryQuery(t, conn, `SELECT c.* FROM pg_index, emulator.check_index(indexrelid) c WHERE indexrelid = to_regclass('i')
		UNION ALL SELECT 'invalid', '' FROM pg_index WHERE NOT indisvalid`)
	if faults != "" {
		t.Errorf("the index has faults: %.200s", faults)
	}
	return err
}

// rebuild replaces the index, and returns the new one's job.
func rebuild(t *testing.T, conn *pgx.Conn) (job string, err error) {
	err = finishBuilds(t, conn)
	for _, sql := range []string{"DROP INDEX IF EXISTS i", "CREATE UNIQUE INDEX ASYNC i ON entries (v, id)"} {
		if err == nil {
			job, err = tryQuery(t, conn, "%s", sql)
		}
	}
	return job, err
}
