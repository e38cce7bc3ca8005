package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

// These loads ask for more memory than the server can get. Each must end in answers
// or in 53200. The package dsqltest has their small relatives, which always run.

// underEachCap runs a load in memory and on disk, under each of the system's limits.
func underEachCap(t *testing.T, load func(t *testing.T, limit string, args ...string)) {
	needHeavy(t)
	for _, c := range []struct {
		name, limit string
		onDisk      bool
	}{
		{"4GiB of addresses", "-v 4194304", false},
		{"4GiB of data", "-d 4194304", false},
		{"4GiB of addresses on disk", "-v 4194304", true},
		{"768MiB of data on disk", "-d 786432", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.onDisk {
				load(t, c.limit, "--data-dir", t.TempDir())
			} else {
				load(t, c.limit)
			}
		})
	}
}

// startLoaded starts a server whose table big has so many rows of about 100 bytes.
// When the test ends, the server must still answer.
func startLoaded(t *testing.T, rows int, limit string, args []string) (*capped, *pgx.Conn) {
	script := "CREATE TABLE big (id int PRIMARY KEY, v int, name text, note text);\n"
	for from := 0; from < rows; from += 100_000 {
		script += fmt.Sprintf("INSERT INTO big SELECT g, g::bigint * 7919 %% 1000003, left(md5(g::text), 12), repeat('n', 64) FROM generate_series(%d, %d) g;\n",
			from+1, min(from+100_000, rows))
	}
	server := startCapped(t, limit, append(args, "--init", writeFile(t, t.TempDir(), "big.sql", script))...)
	return server, testserver.Connect(t, server.url)
}

// survives checks that the server answers, and logs the most memory that it has had.
func (c *capped) survives(t *testing.T) {
	t.Helper()
	if err := c.conn.Exec(t.Context(), "CREATE TABLE afterwards (v int)").Close(); err != nil {
		_ = c.cmd.Process.Kill()
		_ = c.cmd.Wait()
		t.Fatalf("afterwards: %v\n%.1500s", err, &c.log)
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.cmd.Process.Pid))
	t.Log(strings.Fields(strings.Join(regexp.MustCompile(`Vm(Peak|HWM|Data).*`).FindAllString(string(status), -1), " ")))
}

// isRefused reports whether a statement was refused for want of memory. Any other
// error fails the test.
func isRefused(t *testing.T, err error) bool {
	t.Helper()
	e, _ := errors.AsType[*pgconn.PgError](err)
	if err != nil && (e == nil || e.Code != noMemory || !strings.Contains(e.Hint, "--max-memory")) {
		t.Errorf("want success or %s, got %v", noMemory, err)
	}
	return err != nil
}

func awaitBuilds(t *testing.T, conn *pgx.Conn, builds int) {
	t.Helper()
	for job := range strings.SplitSeq(mustQuery(t, conn, "SELECT job_id FROM sys.jobs"), ";") {
		mustQuery(t, conn, "CALL sys.wait_for_job('%s')", job)
	}
	wantRows(t, conn, fmt.Sprintf("completed||%d", builds), "SELECT status, details, count(*) FROM sys.jobs GROUP BY 1, 2")
}

// submitBuilds retries as a migrator must: each build's end is a change of the schema.
func submitBuilds(t *testing.T, conn *pgx.Conn, builds int) {
	for i := 0; i < builds; {
		_, err := tryQuery(t, conn, "CREATE INDEX ASYNC ON big (%s)", []string{"v", "name", "v, name"}[i%3])
		if err == nil {
			i++
		} else if !strings.Contains(err.Error(), "OC001") {
			t.Fatal(err)
		}
	}
}

func TestMemoryOfManyBuilds(t *testing.T) {
	underEachCap(t, func(t *testing.T, limit string, args ...string) {
		server, conn := startLoaded(t, 1_000_000, limit, args)
		submitBuilds(t, conn, 20)
		if len(args) > 0 { // A restart finds all of them open.
			_ = server.cmd.Process.Kill()
			_ = server.cmd.Wait()
			server = startCapped(t, limit, args...)
			conn = testserver.Connect(t, server.url)
		}
		awaitBuilds(t, conn, 20)
		wantRows(t, conn, "", "SELECT * FROM emulator.check_index('big_v_name_idx')")
		server.survives(t)
	})
}

func TestMemoryOfForksDuringABuild(t *testing.T) {
	underEachCap(t, func(t *testing.T, limit string, args ...string) {
		server, conn := startLoaded(t, 1_000_000, limit, args)
		submitBuilds(t, conn, 1)
		forks := strings.Split(mustQuery(t, conn, "SELECT emulator.fork() FROM generate_series(1, 50)"), ";")
		awaitBuilds(t, conn, 1)
		awaitBuilds(t, testserver.Connect(t, strings.Replace(server.url, "/postgres?", "/"+forks[49]+"?", 1)), 1)
		server.survives(t)
	})
}

func TestMemoryOfLargeConstants(t *testing.T) {
	const statement = "SELECT count(*) FROM big WHERE note = repeat('a', 60000000) || '%d' -- %[1]d"
	underEachCap(t, func(t *testing.T, limit string, args ...string) {
		server, conn := startLoaded(t, 10, limit, args)
		for i := range 40 {
			wantRows(t, conn, "0", statement, i)
		}
		// Prepared statements keep their plans, and these are all made at once.
		var clients sync.WaitGroup
		for i := range 40 {
			client := testserver.Connect(t, server.url)
			clients.Go(func() {
				_, err := client.Exec(t.Context(), fmt.Sprintf(statement+"\nOR id = $1", i), 1)
				isRefused(t, err)
			})
		}
		clients.Wait()
		for i := range 40 {
			_, err := conn.Exec(t.Context(), fmt.Sprintf(statement+"\nOR v = $1", i), 1)
			isRefused(t, err)
		}
		server.survives(t)
	})
}

func TestMemoryOfAnIdleTransaction(t *testing.T) {
	underEachCap(t, func(t *testing.T, limit string, args ...string) {
		server, conn := startLoaded(t, 60_000, limit, args)
		idle := testserver.Connect(t, server.url)
		wantRows(t, idle, "60000", "BEGIN READ ONLY; SELECT count(*) FROM big")
		for i := range 1000 {
			mustQuery(t, conn, "UPDATE big SET v = -1 WHERE id > %d AND id <= %d", i%20*3000, i%20*3000+3000)
		}
		wantRows(t, idle, "0", "SELECT count(*) FROM big WHERE v < 0; COMMIT")
		server.survives(t)
	})
}

func TestMemoryOfManyTransactionsAndSorts(t *testing.T) {
	underEachCap(t, func(t *testing.T, limit string, args ...string) {
		server, conn := startLoaded(t, 10, limit, args)
		var clients sync.WaitGroup
		for i := range 60 {
			client := testserver.Connect(t, server.url)
			clients.Go(func() {
				_, err := tryQuery(t, client, "%s", []string{
					"BEGIN; INSERT INTO big SELECT g, 0, '', repeat('a', 100000) FROM generate_series(100, 3000) g",
					"SELECT count(*) FROM (SELECT g, g, g, g FROM generate_series(1, 3000000) g ORDER BY -g OFFSET 1) s",
					"SELECT 1 IN (1" + strings.Repeat(",1", 400_000) + ")",
				}[i%3])
				isRefused(t, err)
			})
		}
		clients.Wait()
		mustQuery(t, conn, "INSERT INTO big VALUES (-1)")
		server.survives(t)
	})
}

func TestMemoryOfHugeValuesAtOnce(t *testing.T) {
	needHeavy(t)
	for _, statement := range []string{
		"SELECT length(string_agg(repeat('a', 1000), '')) FROM generate_series(1, 60000)",
		"SELECT cardinality(string_to_array(repeat('a,', 4000000), ','))",
		"SELECT jsonb_array_length(('[' || repeat('1,', 3000000) || '1]')::jsonb)",
		"SELECT length(encode(repeat('a', 30000000)::bytea, 'hex'))",
		"SELECT length(regexp_replace(repeat('a', 2000000), 'a', repeat('b', 20), 'g'))",
		"SELECT length('" + strings.Repeat("a", 9_000_000) + "')",
	} {
		server, _ := startLoaded(t, 10, "-d 1048576", nil)
		var clients sync.WaitGroup
		for range 40 {
			client := testserver.Connect(t, server.url)
			clients.Go(func() {
				_, err := tryQuery(t, client, "%s", statement)
				isRefused(t, err)
			})
		}
		clients.Wait()
		server.survives(t)
	}
}

func TestMemoryOfStoredRows(t *testing.T) {
	needHeavy(t)
	for _, limit := range []string{"-v 4194304", "-d 786432"} {
		server, conn := startLoaded(t, 10, limit, nil)
		for from, full := 100, false; !full; from += 3000 {
			_, err := tryQuery(t, conn, "INSERT INTO big SELECT g, 0, '', repeat('a', 500) FROM generate_series(%d, %d) g", from, from+2999)
			full = isRefused(t, err)
		}
		t.Log(mustQuery(t, conn, "SELECT count(*) FROM big"), "rows")
		mustQuery(t, conn, "DELETE FROM big WHERE id < 3000")
		server.survives(t)
	}
}

func TestMaxMemoryFlag(t *testing.T) {
	t.Parallel()
	conn := launch(t, process(t, []string{"DSQL_LOCAL_MAX_MEMORY=32MB"})).connect()
	wantRows(t, conn, "10000000", "SELECT length(repeat('a', 10000000))")
	if _, err := tryQuery(t, conn, "SELECT length(repeat('a', 40000000))"); !isRefused(t, err) {
		t.Error("a value larger than the budget was computed")
	}
	for size, want := range map[string]string{"much": "must be a size", "-1GB": "must be a size", "99999PB": "must be a size", "512": "at least 16 MiB"} {
		wantRefusal(t, want, "--max-memory="+size)
	}
}

func TestTheDefaultBudgetFollowsUlimit(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux enforces the limit")
	}
	conn := testserver.Connect(t, startCapped(t, "-d 786432").url)
	_, err := tryQuery(t, conn, "SELECT %s", series(6, "repeat('a', 100000000 + %d)", ", "))
	if !isRefused(t, err) {
		t.Fatal("600 MB of values were computed under a limit of 768 MiB")
	}
	wantRows(t, conn, "50000000", "SELECT length(repeat('a', 50000000))")
}

// atOnce runs some work on each of so many new connections.
func (c *capped) atOnce(t *testing.T, count int, run func(i int, client *pgx.Conn) error) {
	var clients sync.WaitGroup
	for i := range count {
		client := testserver.Connect(t, c.url)
		clients.Go(func() { isRefused(t, run(i, client)) })
	}
	clients.Wait()
}

func startSmallOnDisk(t *testing.T) (*capped, *pgx.Conn) {
	needHeavy(t)
	return startLoaded(t, 10, "-d 786432", []string{"--data-dir", t.TempDir()})
}

func TestMemoryOfNarrowSortsOfAWideTable(t *testing.T) {
	server, conn := startSmallOnDisk(t)
	for from := 100; from < 300_000; from += 2500 {
		mustQuery(t, conn, "INSERT INTO big SELECT g, g, md5(g::text), repeat('n', 3000) FROM generate_series(%d, %d) g", from, from+2499)
	}
	wantRows(t, conn, "10", "SELECT count(*) FROM (SELECT name FROM big ORDER BY name OFFSET 300000) s")
	wantRows(t, conn, "300010", "SELECT cardinality(array_agg(name)) FROM big")
	_, err := tryQuery(t, conn, "SELECT count(longest) FROM (SELECT max(note) longest FROM big GROUP BY v) s")
	isRefused(t, err)
	server.survives(t)
}

func TestMemoryOfHugeRowsOnDisk(t *testing.T) {
	server, conn := startSmallOnDisk(t)
	for from := 100; from < 900; from += 10 {
		mustQuery(t, conn, "INSERT INTO big SELECT g, g, '', repeat('n', 900000) FROM generate_series(%d, %d) g", from, from+9)
	}
	// The planner's sample keeps the key of each row.
	wantRows(t, conn, "801", "SELECT count(*) FROM (SELECT DISTINCT v FROM big WHERE id >= 10) s")
	wantRows(t, conn, "20", "SELECT count(DISTINCT note || id %% 20) FROM big WHERE id BETWEEN 100 AND 200")
	wantRows(t, conn, "110", "SELECT count(DISTINCT note || id) FROM big WHERE id < 200")
	server.survives(t)
}

func TestMemoryOfManyIdleReadersOnDisk(t *testing.T) {
	server, conn := startSmallOnDisk(t)
	mustQuery(t, conn, "INSERT INTO big SELECT g, 0, '', repeat(md5(g::text), 100) FROM generate_series(100, 2000) g")
	for range 150 {
		mustQuery(t, testserver.Connect(t, server.url), "BEGIN READ ONLY; SELECT count(*) FROM big")
		mustQuery(t, conn, "UPDATE big SET v = v + 1")
	}
	server.survives(t)
}

func TestMemoryOfOpenCopies(t *testing.T) {
	server, _ := startSmallOnDisk(t)
	note := strings.Repeat("a", 900_000)
	server.atOnce(t, 150, func(i int, client *pgx.Conn) error {
		var data []io.Reader
		for row := range 9 {
			data = append(data, strings.NewReader(fmt.Sprintf("%d\t", 100+10*i+row)), strings.NewReader(note), strings.NewReader("\n"))
		}
		_, err := client.PgConn().CopyFrom(t.Context(), io.MultiReader(data...), "BEGIN; COPY big (id, note) FROM STDIN")
		return err
	})
	server.survives(t)
}

func TestMemoryOfReadingDocumentsAtOnce(t *testing.T) {
	server, conn := startSmallOnDisk(t)
	mustQuery(t, conn, "CREATE TABLE documents (body jsonb)")
	document := "[" + strings.Repeat("[1],", 200_000) + "1]"
	rows := strings.Repeat(document+"\n", 3)
	server.atOnce(t, 100, func(_ int, client *pgx.Conn) error {
		_, err := client.PgConn().CopyFrom(t.Context(), strings.NewReader(rows), "COPY documents FROM STDIN")
		return err
	})
	server.atOnce(t, 100, func(_ int, client *pgx.Conn) error {
		_, err := tryQuery(t, client, "INSERT INTO documents VALUES ('%s')", document)
		return err
	})
	server.survives(t)
}

func TestMemoryOfTakingStringsApartAtOnce(t *testing.T) {
	list := "{" + strings.Repeat("1,", 450_000) + "1}"
	for _, statement := range []string{
		"SELECT cardinality($1::text::int[])",
		"SELECT count(*) FROM unnest($1::int[])",
		"SELECT count(*) FROM regexp_split_to_table($1, ',')",
	} {
		server, _ := startSmallOnDisk(t)
		server.atOnce(t, 60, func(_ int, client *pgx.Conn) error {
			_, err := client.Exec(t.Context(), statement, list)
			return err
		})
		server.survives(t)
	}
}

func TestAnIdleServerReturnsItsMemoryOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		runtime.KeepAlive(make([]byte, 300<<20))
		go returnMemoryWhenIdle(t.Context())
		time.Sleep(5 * time.Minute) // The clock is synctest's.
		runtime.ReadMemStats(&after)
		if n := after.NumForcedGC - before.NumForcedGC; n != 1 || after.HeapReleased < 256<<20 {
			t.Errorf("%d collections have returned %d bytes", n, after.HeapReleased)
		}
	})
}
