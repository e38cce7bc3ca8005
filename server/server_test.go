package server_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

func start(t *testing.T, options server.Options) *server.Server {
	t.Helper()
	db, err := sql.Open(sql.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := server.Start(db, listener, options)
	t.Cleanup(s.Close)
	return s
}

func TestGreeting(t *testing.T) {
	c := dial(t, testserver.Start(t))
	c.request(&pgproto3.GSSEncRequest{}, 'N')
	c.send(c.startup("DateStyle", "German", "options", `-c TimeZone=Asia/Tokyo -capplication_name=a\ b -c timezone=UTC -c amzn-cluster-id=x`))
	got := c.untilReady()
	for _, want := range []string{
		"AuthenticationOk", "server_version=16.15", "client_encoding=UTF8", "standard_conforming_strings=on", "integer_datetimes=on",
		"session_authorization=admin", "DateStyle=German, DMY", "TimeZone=Asia/Tokyo", "application_name=a b", "BackendKeyData",
	} {
		if !strings.Contains(got, want+"; ") {
			t.Errorf("no %s in %s", want, got)
		}
	}
	c.send(query("SET TIME ZONE UTC"), query("RESET ALL"))
	c.expect("SET; TimeZone=UTC; ready I; RESET; TimeZone=Asia/Tokyo; ready I")
}

func TestNewerProtocolIsTalkedDown(t *testing.T) {
	c := dial(t, testserver.Start(t))
	startup := c.startup("_pq_.x", "1")
	startup.ProtocolVersion += 2
	c.send(startup)
	want := []byte("v\x00\x00\x00\x13\x00\x03\x00\x00\x00\x00\x00\x01_pq_.x\x00")
	got := make([]byte, len(want))
	if _, err := io.ReadFull(c.socket, got); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %q, %v", got, err)
	}
	c.expect("AuthenticationOk")
}

func TestRefusedLogins(t *testing.T) {
	url := testserver.Start(t)
	for _, tc := range []struct{ name, value, code string }{
		{"user", "", "28000"},
		{"user", "dbowner", "28000"},
		{"statement_timeout", "5", "0A000"},
		{"options", "-c dsql.enable_batched_nestloop=off", "42704"},
		{"timezone", "Nowhere/Land", "22023"},
	} {
		c := dial(t, url)
		c.send(c.startup(tc.name, tc.value))
		c.expect("FATAL " + tc.code + "; closed")
	}
	for packet, code := range map[string]string{
		"GET ":                              "08P01",
		"\x00\x00\x00\x08\x00\x02\x00\x00":  "0A000",
		"\x00\x00\x00\x09\x00\x03\x00\x00u": "08P01",
	} {
		c := dial(t, url)
		c.write([]byte(packet))
		c.expect("FATAL " + code + "; closed")
	}
}

func TestWrongNamesGetTheWorkingLine(t *testing.T) {
	url := testserver.Start(t)
	for params, code := range map[string]string{"?user=sam&dbname=sam": "55000", "?user=sam": "28000"} {
		_, err := pgconn.Connect(t.Context(), url+params)
		if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != code || !strings.HasSuffix(e.Hint, "psql "+url) {
			t.Errorf("%s: got %#v", params, e)
		}
	}
}

func TestLoginTimeout(t *testing.T) {
	s := start(t, server.Options{LoginTimeout: time.Millisecond})
	dial(t, s.URL()).expect("closed")
}

func TestMessageLimit(t *testing.T) {
	const limit = 10 << 20
	c := login(t, testserver.Start(t))
	c.send(query(strings.Repeat(" ", limit-5)))
	c.expect("EmptyQueryResponse; ready I")
	c.write(binary.BigEndian.AppendUint32([]byte("Q"), limit+1))
	c.expect("FATAL 08P01; closed")
}

func TestMalformedMessages(t *testing.T) {
	url := testserver.Start(t)
	for _, message := range []string{"?\x00\x00\x00\x04", "Q\x00\x00\x00\x03", "Q\x00\x00\x00\x04", "B\x00\x00\x00\x06\x00\x00", "p\x00\x00\x00\x05\x00"} {
		c := login(t, url)
		c.write([]byte(message))
		c.expect("FATAL 08P01; closed")
	}
}

// startSlow starts a statement that would run for hours, and returns once the
// server has read it.
func startSlow(c *rawConn, sql string) {
	c.t.Helper()
	c.send(query("DROP TABLE IF EXISTS missing; " + sql))
	c.expect("NOTICE 00000")
}

var slowStatements = []string{
	"SELECT pg_sleep(36000)",
	"SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 100000) b, generate_series(1, 100000) c WHERE a + b + c < 0",
}

func (c *rawConn) cancel(secret uint32) {
	c.t.Helper()
	other := dial(c.t, c.url.String())
	other.send(&pgproto3.CancelRequest{ProcessID: c.key.ProcessID, SecretKey: secret})
	other.expect("closed")
}

func TestCancel(t *testing.T) {
	c := login(t, testserver.Start(t))
	// A DO may write, so a cancel request stops it where a hang-up would not.
	for _, sql := range append([]string{"DO $$ BEGIN LOOP END LOOP; END $$"}, slowStatements...) {
		startSlow(c, sql)
		c.cancel(c.key.SecretKey)
		if got := c.untilReady(); !strings.HasSuffix(got, "ERROR 57014; ready I") {
			t.Errorf("%s: got %s", sql, got)
		}
	}
	// Neither a late request nor one with a wrong key has any effect.
	c.cancel(c.key.SecretKey)
	startSlow(c, "SELECT pg_sleep(0.3) AS a")
	c.cancel(c.key.SecretKey + 1)
	// The server reads ahead during so slow a statement, and must lose nothing.
	c.send(query("SELECT 1 AS b"))
	c.expect("DROP TABLE; columns a:2278; row ; SELECT 1; ready I; columns b:23; row 1; SELECT 1; ready I")
}

func TestCancelDuringCopy(t *testing.T) {
	c := login(t, testserver.Start(t))
	c.send(query("CREATE TABLE t (id int)"), query("COPY t FROM STDIN"))
	c.expect("CREATE TABLE; ready I; CopyInResponse")
	c.cancel(c.key.SecretKey)
	c.send(copyData("1\n"), copyDone, query("SELECT count(*) FROM t"))
	c.expect("ERROR 57014; ready I; columns count:20; row 0; SELECT 1; ready I")
}

func TestHangingUpStopsTheStatement(t *testing.T) {
	url := testserver.Start(t)
	for _, sql := range slowStatements {
		c := login(t, url)
		startSlow(c, sql)
		// Closing one direction only lets us see the server close the other.
		if err := c.socket.(*net.TCPConn).CloseWrite(); err != nil {
			t.Fatal(err)
		}
		c.expect("closed")
	}
}

func TestCloseEndsEveryConnection(t *testing.T) {
	s := start(t, server.Options{})
	silent, idle, busy, deaf := dial(t, s.URL()), login(t, s.URL()), login(t, s.URL()), login(t, s.URL())
	startSlow(busy, slowStatements[0])
	startSlow(deaf, "SELECT repeat('x', 100000) FROM generate_series(1, 100000)")
	s.Close()
	idle.expect("FATAL 57P01; closed")
	for _, c := range []*rawConn{silent, busy} {
		if got := c.untilReady(); !strings.HasSuffix(got, "closed") {
			t.Errorf("got %s", got)
		}
	}
}

func TestRowsStream(t *testing.T) {
	c := login(t, testserver.Start(t))
	c.send(query("SELECT generate_series(1, 1000000000000) AS n"))
	c.expect("columns n:20; row 1; row 2")
}

// panicky is a log that panics at the first statement that it is given.
type panicky struct {
	bytes.Buffer
	done bool
}

func (p *panicky) Write(line []byte) (int, error) {
	if !p.done && bytes.Contains(line, []byte("boom")) {
		p.done = true
		panic("the log is on fire")
	}
	return p.Buffer.Write(line)
}

func TestPanicFailsOnlyItsStatement(t *testing.T) {
	var log panicky
	s := start(t, server.Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	c := login(t, s.URL())
	c.send(query("BEGIN"), query("SELECT 'boom'"), query("ROLLBACK"), query("TRUNCATE t"))
	c.expect("BEGIN; ready T; ERROR XX000; ready E; ROLLBACK; ready I; ERROR 0A000; ready I")
	s.Close()
	for _, want := range []string{"the log is on fire", "goroutine ", "sql=ROLLBACK", `message="unsupported statement: Truncate"`} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("no %s in the log:\n%s", want, &log)
		}
	}
}

func TestWaitingForAJob(t *testing.T) {
	url, db := testserver.StartWith(t, sql.Options{})
	db.Jobs().SetMode(jobs.Paused)
	c := login(t, url)
	c.send(query("CREATE TABLE t (v int)"), query("CREATE INDEX ASYNC i ON t (v)"))
	c.expect("CREATE TABLE; ready I; columns job_id:25")
	job := strings.TrimPrefix(c.next(), "row ")
	c.expect("CREATE INDEX; ready I")
	c.send(parse("wait", "CALL sys.wait_for_job($1)"), describe('S', "wait"), syncMsg)
	c.expect("ParseComplete; parameters [25]; columns succeeded:16; ready I")

	// Writes earlier in a pipeline make it a transaction block.
	c.send(parse("", "INSERT INTO t VALUES (1)"), bind("", ""), execute, bind("", "wait", job), execute, syncMsg)
	c.expect("ParseComplete; BindComplete; INSERT 0 1; BindComplete; ERROR 0A000; ready I")

	// A request that overtakes the statement is ignored, so send until one counts.
	c.send(bind("", "wait", job), execute, syncMsg)
	answer := make(chan string, 1)
	go func() { answer <- c.untilReady() }()
	for len(answer) == 0 {
		c.cancel(c.key.SecretKey)
	}
	if got := <-answer; !strings.HasSuffix(got, "ERROR 57014; ready I") {
		t.Fatalf("got %s", got)
	}

	// The statement after the wait gets a snapshot from after the job.
	c.send(parse("", "SELECT indisvalid FROM pg_index WHERE indexrelid = 'i'::regclass"), bind("", ""), execute, flush)
	c.expect("ParseComplete; BindComplete; row f; SELECT 1")
	c.send(bind("", "wait", job), execute, bind("", ""), execute, syncMsg)
	db.Jobs().SetMode(jobs.Running)
	c.expect("BindComplete; NOTICE 00000; row t; CALL; BindComplete; row t; SELECT 1; ready I")
}
