package sql

import (
	"fmt"
	"testing"

	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// discard is a client of statements that need no COPY.
type discard struct{ Client }

func (discard) Describe(Description)                   {}
func (discard) Row([]types.Value, *types.Format) error { return nil }
func (discard) Complete(Tag)                           {}
func (discard) Notice(*pgerr.Error)                    {}

type testConn struct {
	*Conn
	t testing.TB
}

func openDatabase(t testing.TB) *Database {
	db, err := Open(Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return db
}

func connect(t testing.TB, db *Database) testConn {
	c, err := db.Connect(Login{User: AdminUser, Database: DatabaseName}, discard{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return testConn{c, t}
}

func (c testConn) must(err error) {
	if err != nil {
		c.t.Helper()
		c.t.Fatal(err)
	}
}

func (c testConn) query(statements ...string) {
	c.t.Helper()
	for _, text := range statements {
		c.must(c.Query(c.t.Context(), text))
	}
}

// execute runs the prepared statement "s", and returns the program that it used.
func (c testConn) execute(args ...[]byte) *statement.Program {
	ctx := c.t.Context()
	stmt, err := c.Statement("s")
	c.must(err)
	c.must(c.Bind(ctx, "", stmt, Arguments{Values: args}, nil))
	_, err = c.Execute(ctx, c.named.portal(""), 0)
	c.must(err)
	c.must(c.Sync(ctx))
	return stmt.program
}

func TestWhenAStatementIsPlannedAgain(t *testing.T) {
	const join = "SELECT count(*) FROM a JOIN b USING (v)"
	db := openDatabase(t)
	c, other := connect(t, db), connect(t, db)
	c.query("CREATE TABLE a (v int)", "CREATE TABLE b (v int)",
		"INSERT INTO a SELECT generate_series(1, 200)", "INSERT INTO b SELECT generate_series(1, 200)")
	c.must(c.Prepare(t.Context(), "s", join, nil))
	other.must(other.Prepare(t.Context(), "s", join, nil))
	last := c.execute()
	if other.execute() != last {
		t.Error("two connections do not share a program")
	}
	for _, step := range []struct {
		sql    string
		replan bool
	}{
		{"INSERT INTO a SELECT generate_series(1, 400)", false},
		{"INSERT INTO a SELECT generate_series(1, 1000)", true},
		{"DELETE FROM b WHERE v > 10", true},
		{"SET application_name = x", false},
		{"SET search_path = public", true},
		{"SET enable_hashjoin = off", true},
		{"BEGIN; CREATE TABLE c (v int); ROLLBACK", false},
		{"CREATE TABLE c (v int)", true},
	} {
		c.query(step.sql)
		next := c.execute()
		if replanned := next != last; replanned != step.replan {
			t.Errorf("after %s: planned again is %v", step.sql, replanned)
		}
		last = next
	}
}

// Planning takes hundreds of allocations, and running a plan a few.
func TestAFunctionCalledUnderTwoSettingsIsNotPlannedForEachRow(t *testing.T) {
	for language, body := range map[string]string{
		"sql":     "SELECT count(*) FROM t a JOIN t b USING (id) WHERE id > n",
		"plpgsql": "BEGIN RETURN (SELECT count(*) FROM t a JOIN t b USING (id) WHERE id > n); END",
	} {
		c := connect(t, openDatabase(t))
		c.query("CREATE TABLE t (id int PRIMARY KEY)",
			"CREATE FUNCTION plain(n int) RETURNS bigint LANGUAGE "+language+" AS '"+body+"'",
			"CREATE FUNCTION in_lima(n int) RETURNS bigint LANGUAGE sql SET TimeZone = 'America/Lima' AS 'SELECT plain(n)'")
		allocations := func(calls string) float64 {
			return testing.AllocsPerRun(1, func() { c.query("SELECT " + calls + " FROM generate_series(1, 100) n") })
		}
		apart, together := allocations("plain(n)")+allocations("in_lima(n)"), allocations("plain(n), in_lima(n)")
		if together > 2*apart {
			t.Errorf("%s: the two calls take %v allocations together, and %v apart", language, together, apart)
		}
	}
}

func BenchmarkPointRead(b *testing.B) {
	c := connect(b, openDatabase(b))
	c.query("CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t SELECT n, 'item' FROM generate_series(1, 3000) n")
	c.must(c.Prepare(b.Context(), "s", "SELECT v FROM t WHERE id = $1", nil))
	b.Run("prepared", func(b *testing.B) {
		b.ReportAllocs()
		for id := []byte("1234"); b.Loop(); {
			c.execute(id)
		}
	})
	b.Run("literal", func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			c.must(c.Query(b.Context(), fmt.Sprint("SELECT v FROM t WHERE id = ", i%3000)))
		}
	})
}
