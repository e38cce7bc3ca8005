// Package clients tests the dsql-local binary with real clients. It is a module
// of its own, so that users of dsql-local do not inherit those clients.
//
// The programs in docs/connecting.md and docs/frameworks.md are taken from those
// pages and run.
//
// The tests look for psql 15 and 16, pgbench and node in the directory that
// DSQL_LOCAL_TEST_POSTGRES_BIN names and along PATH, and for sqlc along PATH.
// Python and its packages are in DSQL_LOCAL_TEST_PYTHON_BIN; Ruby, Java and their
// drivers are Debian 12's. A test whose program is missing is skipped, or fails if
// CI is set. To run them all:
//
//	clients/run
//
// To rewrite the expected output of psql, whose diff must then be read:
//
//	cd clients && go test -run TestPsqlScripts -rewrite
package clients
