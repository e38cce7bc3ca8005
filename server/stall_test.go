package server_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

// Each of these clients holds a snapshot, and then neither sends nor reads.
func TestStalledClientsHoldNobodyUpAndAreEnded(t *testing.T) {
	url, db := testserver.StartWith(t, sql.Options{})
	other := login(t, url)
	other.send(query("CREATE TABLE t (id int PRIMARY KEY)"))
	other.expect("CREATE TABLE; ready I")
	before := runtime.NumGoroutine()

	const insert, endless = "INSERT INTO t VALUES (1)", "SELECT generate_series(1, 1000000000000) AS n"
	var silent []*rawConn
	for _, stall := range []exchange{
		{messages{query("BEGIN; " + insert)}, "BEGIN; INSERT 0 1; ready T"},
		{messages{parse("", insert), bind("", ""), execute, &pgproto3.Flush{}}, "ParseComplete; BindComplete; INSERT 0 1"},
		{messages{parse("", endless), bind("", ""), fetch("", 1), &pgproto3.Flush{}}, "ParseComplete; BindComplete; row 1; PortalSuspended"},
		{messages{query("COPY t FROM STDIN"), copyData("1\n")}, "CopyInResponse"},
	} {
		c := login(t, url)
		c.send(stall.send...)
		c.expect(stall.want)
		silent = append(silent, c)
	}
	deaf := login(t, url)
	deaf.send(query("SELECT repeat('x', 100000) AS n FROM generate_series(1, 1000000000000)"))
	deaf.expect("columns n:25")

	other.send(query(insert))
	other.expect("INSERT 0 1; ready I")
	must(t, db.AdvanceClock(sql.MaxSilence))
	for _, c := range silent {
		c.expect("ERROR 54000; FATAL 08P01; closed")
	}
	if after := settle(before).goroutines; after > before {
		t.Errorf("%d goroutines are left, where there were %d", after, before)
	}
	other.send(count("1").send...)
	other.expect(count("1").want)
}

func TestKeptStatementsAndPortalsAreBounded(t *testing.T) {
	c := login(t, testserver.Start(t))
	large := strings.Repeat("x", 9<<20)
	// fill sends messages until one is refused, and returns how many were not.
	fill := func(next func(name string) messages) int {
		for n := range 100 {
			c.send(append(next(fmt.Sprint(n)), &pgproto3.Sync{})...)
			if strings.Contains(c.untilReady(), "ERROR 54000") {
				return n
			}
		}
		t.Fatal("nothing was refused")
		return 0
	}
	portal := func(name string) messages { return messages{bind(name, "", large)} }
	begin := func() {
		c.send(query("ROLLBACK; BEGIN"), parse("", "SELECT length($1)"))
		c.untilReady()
	}
	begin()
	portals := fill(portal)
	begin()
	if again := fill(portal); portals != 28 || again != portals {
		t.Errorf("%d portals fit, and %d in the next transaction; want 28", portals, again)
	}

	// The portals leave less room for statements, until those are deallocated.
	begin()
	for n := range portals {
		c.send(portal(fmt.Sprint(n))...)
	}
	statement := func(name string) messages { return messages{parse(name, "SELECT 1 -- "+large[:500_000])} }
	if n := fill(statement); n != 3 {
		t.Errorf("%d statements fit beside the portals, want 3", n)
	}
	c.send(query("ROLLBACK; DEALLOCATE ALL"))
	c.untilReady()
	begin()
	if again := fill(portal); again != portals {
		t.Errorf("%d portals fit after DEALLOCATE ALL, want %d", again, portals)
	}
}
