package backfill_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
)

// fate is what a proxy does with something that the client sends.
type fate int

const (
	deliver fate = iota
	loseRequest
	loseAnswer
)

// proxy returns a URL that leads to the database through decide.
func (d database) proxy(decide func(sent []byte) fate) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		d.Fatal(err)
	}
	d.Cleanup(func() { _ = listener.Close() })
	u, err := url.Parse(d.url)
	if err != nil {
		d.Fatal(err)
	}
	go func(address string) {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, address, decide)
		}
	}(u.Host)
	u.Host, u.RawQuery = listener.Addr().String(), "sslmode=disable"
	return u.String()
}

func relay(client net.Conn, address string, decide func([]byte) fate) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	var mute atomic.Bool
	go func() {
		defer client.Close()
		for buffer := make([]byte, 1<<16); ; {
			n, err := server.Read(buffer)
			if err != nil || mute.Load() {
				return
			}
			_, _ = client.Write(buffer[:n])
		}
	}()
	for buffer := make([]byte, 1<<16); ; {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		f := decide(buffer[:n])
		if f == loseRequest {
			return
		}
		mute.Store(f == loseAnswer)
		_, _ = server.Write(buffer[:n])
	}
}

// second gives a fate to the second message that holds a word.
func second(word string, f fate) func([]byte) fate {
	var seen atomic.Int32
	return func(sent []byte) fate {
		if bytes.Contains(sent, []byte(word)) && seen.Add(1) == 2 {
			return f
		}
		return deliver
	}
}

// Each row is changed once, and counted once.
func testLostConnection(d database) {
	d.numbers(30)
	d.exec("CREATE TABLE u (id int PRIMARY KEY, v int, w int)")
	for _, c := range []struct {
		word string
		fate fate
	}{{"pg_", loseAnswer}, {"IS TRUE", loseAnswer}, {"UPDATE", loseAnswer}, {"COMMIT", loseRequest}, {"COMMIT", loseAnswer}} {
		d.exec("UPDATE t SET v = 0, w = NULL", "DELETE FROM u")
		for _, o := range []backfill.Options{{Set: "v = v + 1, w = 1", Where: "w IS NULL"}, {CopyTo: "u"}, {Table: "u", Delete: true, Where: "v = 1"}} {
			o.Batch = 10
			if r := d.via(d.proxy(second(c.word, c.fate))).run(o, 30, 0); r.Unconfirmed != 0 || r.Present != 0 || r.Batches != 3 {
				d.Errorf("%+v: got %+v", c, r)
			}
		}
		d.want("SELECT count(*) FROM t WHERE v = 1", 30)
	}
}

func TestOutage(t *testing.T) {
	d := local(t)
	d.numbers(30)
	var refusals atomic.Int32
	o := doubling(10)
	d.server.DSN = d.proxy(func([]byte) fate {
		if refusals.Add(-1) >= 0 {
			return loseRequest
		}
		return deliver
	})
	outage := func(length int32) func(backfill.Progress) {
		return func(p backfill.Progress) {
			if !p.Checking && p.Read == 10 {
				refusals.Store(length)
			}
		}
	}
	o.Progress = outage(4)
	if r := d.run(o, 30, 0); r.Retries < 2 {
		t.Errorf("%d retries", r.Retries)
	}
	o.Progress, d.server.RetryTimeout = outage(1<<30), 50*time.Millisecond
	d.fails(o, "still failing after --retry-timeout")
}

func testWriteAfterTheRead(d database) {
	d.numbers(10)
	o := doubling(0)
	d.server.DSN = d.proxy(func(sent []byte) fate {
		if bytes.Contains(sent, []byte("BEGIN")) {
			if _, err := d.conn.Exec(d.Context(), "UPDATE t SET w = -1 WHERE id = 5"); err != nil {
				d.Error(err)
			}
		}
		return deliver
	})
	d.run(o, 9, 0)
	d.want("SELECT w FROM t WHERE id = 5", -1)
}

func TestCopyDoesNotBringBackADeletedRow(t *testing.T) {
	d := local(t)
	d.numbers(10)
	d.exec("CREATE TABLE u (LIKE t INCLUDING ALL)")
	dsn := d.proxy(func(sent []byte) fate {
		if bytes.Contains(sent, []byte("COMMIT")) {
			if _, err := d.conn.Exec(t.Context(), "DELETE FROM t WHERE id = 5; DELETE FROM u WHERE id = 5"); err != nil {
				t.Error(err)
			}
		}
		return deliver
	})
	d.via(dsn).run(backfill.Options{CopyTo: "u"}, 9, 0)
}

func testStop(d database) {
	d.numbers(50)
	ctx, stop := context.WithCancel(d.Context())
	defer stop()
	o := doubling(10)
	o.Progress = func(p backfill.Progress) {
		if p.Read == 20 {
			stop()
		}
	}
	if r, err := d.try(ctx, o); !errors.Is(err, context.Canceled) || r.Changed != 20 {
		d.Errorf("got %+v, %v", r, err)
	}
	d.run(doubling(10), 30, 0)
}

func TestConflicts(t *testing.T) {
	d := local(t)
	d.numbers(100)
	// Two conflicts leave the size alone. Two more halve it twice, and then it grows back.
	for _, c := range []struct {
		call             string
		retries, batches int64
	}{{"2, 'OC001'", 2, 5}, {"4, 'OC000'", 4, 10}} {
		d.exec("UPDATE t SET w = NULL", "CALL emulator.fail_commits("+c.call+")")
		if r := d.run(doubling(20), 100, 0); r.Retries != c.retries || r.Batches != c.batches {
			t.Errorf("%s: got %+v", c.call, r)
		}
	}
	d.exec("UPDATE t SET w = NULL", "CALL emulator.fail_commits(1000000, 'OC000')")
	o := doubling(20)
	d.server.RetryTimeout = 50 * time.Millisecond
	d.fails(o, "still failing after --retry-timeout of 50ms: ERROR: change conflicts")
}

func TestLimitsShrinkTheBatch(t *testing.T) {
	d := local(t)
	d.numbers(7000)
	var notes []string
	o := doubling(10000)
	d.server.Notify = func(message string) { notes = append(notes, message) }
	if r := d.run(o, 7000, 0); r.Batches != 3 || len(notes) != 2 || !strings.Contains(notes[1], "to 2500: ERROR: transaction row limit") {
		t.Errorf("%d batches, and %q", r.Batches, notes)
	}

	// The size limit is met only at COMMIT. bytes is 64 KiB that do not compress.
	const bytes = "(SELECT string_agg(sha256(n::text::bytea), '') FROM generate_series(1, 2048) AS n)"
	d.exec("ALTER TABLE t ADD COLUMN b bytea")
	if r := d.run(backfill.Options{Set: "b = " + bytes, Where: "b IS NULL AND id <= 200", Batch: 200}, 200, 0); r.Batches != 2 {
		t.Errorf("%d batches", r.Batches)
	}

	d.exec("CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES t ON DELETE CASCADE)",
		"INSERT INTO child SELECT n, 300 FROM generate_series(1, 2000) AS n", "INSERT INTO child SELECT n, 300 FROM generate_series(2001, 3001) AS n")
	d.fails(backfill.Options{Delete: true, Cascade: true, Where: "id IN (299, 300)", Batch: 300}, "from (300) to (300): even a batch of one row exceeds a limit")
}
