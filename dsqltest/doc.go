// Package dsqltest gives each Go test a private Aurora DSQL database, inside the
// test's own process, and control of what on a cluster is left to luck: how far
// an index is built, which commit conflicts, and what time it is.
//
//	var schema = dsqltest.NewTemplate(dsqltest.Migrations(os.DirFS("."), "migrations"))
//
//	func TestSignUp(t *testing.T) {
//		t.Parallel()
//		db := schema.Fork(t)
//		db.FailCommits(t, 1, dsqltest.OC000)
//		if err := SignUp(t.Context(), db.Pool(), "a@example.com"); err != nil {
//			t.Fatal(err)
//		}
//	}
//
// [New] returns an empty database, [Template.Fork] a copy of one that is set up
// once for all tests, and [DB.Fork] a copy of any other. Each is closed when its
// test ends.
//
// # Names
//
// An [Option] has the name of a flag of the dsql-local command: --job-delay is
// [JobDelay]. A control has the name of its twin in the SQL schema emulator:
// emulator.run_job is [DB.RunJob]. Every method that acts on the database takes
// the test first, and ends it with Fatal if it cannot do its work.
//
// # When a test fails
//
// The server's log is added to the test's. With the environment variable
// DSQL_LOCAL_KEEP_OPEN=1, the database also stays open for psql until the process
// is interrupted, and its URL is printed.
package dsqltest
