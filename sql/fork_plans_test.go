package sql_test

import (
	"testing"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

func TestSharedPlansHoldNoDatabaseName(t *testing.T) {
	url := testserver.Start(t)
	source := indexClient{t, testserver.Connect(t, url)}
	source.exec("CREATE TABLE t (id int PRIMARY KEY)")
	fork := source.fork(url)

	const catalogName = "SELECT table_catalog FROM information_schema.tables WHERE table_name = 't'"
	source.want(catalogName, "postgres")
	fork.want(catalogName, "fork_1")

	for _, query := range []string{
		"SELECT * FROM postgres.public.t",
		"SELECT postgres.pg_catalog.pi()",
		"SELECT 'postgres.public.t'::regclass",
		"DELETE FROM postgres.public.t",
	} {
		source.exec(query)
		if got := fork.try(query); got != pgerrcode.FeatureNotSupported {
			t.Errorf("in the fork, %s gives %s", query, got)
		}
	}
}

func TestChecksKeepNoValueOfAnotherFork(t *testing.T) {
	url := testserver.Start(t)
	source := indexClient{t, testserver.Connect(t, url)}
	source.exec("CREATE TABLE bounds (most int)")
	source.exec("INSERT INTO bounds VALUES (10)")
	source.exec("CREATE FUNCTION most() RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT most FROM public.bounds'")
	source.exec("CREATE TABLE t (v int CHECK (v <= most() + 0))")
	fork := source.fork(url)
	fork.exec("UPDATE bounds SET most = 1")

	const insert = "INSERT INTO t VALUES (5)"
	for range 10 {
		source.exec(insert)
		if got := fork.try(insert); got != pgerrcode.CheckViolation {
			t.Fatalf("the fork's insert gives %q", got)
		}
	}
}

func TestStoredExpressionsKeepNoValueOfOtherSettings(t *testing.T) {
	url := testserver.Start(t)
	exact, rounding := indexClient{t, testserver.Connect(t, url)}, indexClient{t, testserver.Connect(t, url)}
	exact.exec("CREATE TABLE t (id int, third text GENERATED ALWAYS AS ((1::float8 / 3)::text) STORED)")
	rounding.exec("SET extra_float_digits = -13")

	const insert = "INSERT INTO t VALUES (1) RETURNING third"
	rounding.want(insert, "0.33")
	exact.want(insert, "0.3333333333333333")
}
