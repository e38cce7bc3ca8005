package rehearse_test

import (
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

const (
	tableA = "CREATE TABLE IF NOT EXISTS a (id int PRIMARY KEY);\n"
	tableB = "CREATE TABLE IF NOT EXISTS b (id int PRIMARY KEY);\n"
)

func TestFilesRunAsTheirToolRunsThem(t *testing.T) {
	const up, noTransaction = "-- +goose Up\n", "-- +goose NO TRANSACTION\n-- +goose Up\n"
	const changeset = "--liquibase formatted sql\n--changeset a:1"
	drizzle := func(first, second string) scene {
		return folder("1_a/migration.sql", first, "1_a/snapshot.json", "{}", "2_b/migration.sql", second, "2_b/snapshot.json", "{}").
			on(crowd).allowing(rehearse.UnboundedWrite)
	}
	golangMigrate := folder("1_a.up.sql", tableA+tableB, "2_c.up.sql", "CREATE TABLE c (id int)")
	runAll(t, []example{
		{"goose", files(up + tableA), "transaction-rule@1:2", says("taken to be goose", "WithIsolateDDL(true)")},
		{"goose, told otherwise", files(up + tableA).unwrapped(), "", nil},
		{"goose, taken for plain", files(up + tableA).by("plain"), "", nil},
		{"goose sends a line whole", files(noTransaction + strings.TrimSpace(tableA) + tableB), "transaction-rule@1:3", says("End a line after each")},
		{"goose cuts a body", files(noTransaction + "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$\nSELECT 1;\n$$;"), "failed@1:3", says("StatementBegin")},
		{"golang-migrate", golangMigrate, "transaction-rule@1_a.up:2", says("takes no advisory lock")},
		{"golang-migrate keeps its history apart", golangMigrate.wrapped(), "transaction-rule@1_a.up:2", nil},
		{"golang-migrate, told otherwise", golangMigrate.unwrapped(), "", nil},
		{"golang-migrate's own table", folder("1_a.up.sql", "ALTER TABLE schema_migrations ADD data_version int"), "", nil},
		{"golang-migrate, by our runner", golangMigrate.by("dsql-local"), "", nil},
		{"Prisma", folder("1_a/migration.sql", tableA+tableB), "transaction-rule@migration:2", says("BEGIN;")},
		{"Postgrator", folder("1.do.a.sql", tableA, "1.undo.a.sql", "DROP TABLE a", "2.do.sql", tableA+tableB), "transaction-rule@2.do:2", says("taken to be Postgrator")},
		{"Prisma, cured", folder("1_a/migration.sql", "BEGIN;"+tableA+"COMMIT;BEGIN;"+tableB+"COMMIT;"), "", nil},
		{"Drizzle", drizzle(tableA, tableB), "transaction-rule@migration:1", says("no way out")},
		{"Drizzle's files share a quota", drizzle("DELETE FROM events WHERE id < 2000", "DELETE FROM events"), "quota@migration:1", says("a later deploy")},
		{"Drizzle, by our runner", drizzle(tableA, tableB).by("dsql-local"), "", nil},
		{"Drizzle, told otherwise", drizzle(tableA, tableB).unwrapped(), "", nil},
		{"Flyway", folder("V1__a.sql", tableA, "V2__b.sql", tableA+tableB), "transaction-rule@V2__b:2", says("executeInTransaction=false")},
		{"Liquibase", files(changeset + "\n" + tableA + tableB), "transaction-rule@1:4", says("runInTransaction:false")},
		{"Liquibase, cured", files(changeset + " runInTransaction:false\n" + tableA + tableB), "", nil},
		{"sqlx", folder("1_a.sql", tableA).by("sqlx"), "transaction-rule@1_a:1", says("-- no-transaction")},
		{"sqlx, cured", folder("1_a.sql", "-- no-transaction\n"+tableA).wrapped(), "", says("taken to be sqlx")},
		{"near miss: numbered files", folder("1_a.sql", tableA+tableB), "", nil},
	})
}

func TestFileSkipped(t *testing.T) {
	const up = "-- +goose NO TRANSACTION\n-- +goose Up\n" + tableA
	runAll(t, []example{
		{"misnamed, and in code", folder("1_a.sql", up, "2_b.go", "package m", "index.sql", up), "file-skipped@2_b.go:0 file-skipped@index:0", nil},
		{"another extension", folder("1_a.sql", tableA, "2_b.psql", tableB), "file-skipped@2_b.psql:0", nil},
		{"near miss: applied before", folder("1_a.go", "package m", "2_b.sql", up, "10_c.go", "package m").with(func(o *rehearse.Options) { o.From = "2" }),
			"file-skipped@10_c.go:0", nil},
		{"near miss: an earlier version of several parts", folder("V1_1__a.java", "class A {}", "V1_2__b.sql", tableB).with(func(o *rehearse.Options) { o.From = "1_2" }), "", nil},
		{"near miss", folder("1_a.up.sql", tableA, "1_a.down.sql", "DROP TABLE a", "README.md", "Hello"), "", nil},
	})
	report := folder("1_a.sql", up, "2_b.go", "package m").run(t)
	if got := annotations(t, report); !strings.Contains(got, "2_b.go,title=file-skipped::") || !strings.Contains(got, "::notice::") {
		t.Errorf("got %s, want an annotation of the whole file, and the tool", got)
	}
}

func TestDownFails(t *testing.T) {
	pair := func(up, down string) scene { return folder("1_a.up.sql", up, "1_a.down.sql", down) }
	runAll(t, []example{
		{"refused", pair("ALTER TABLE users ALTER nick DROP NOT NULL", "ALTER TABLE users ALTER nick SET NOT NULL"), "down-fails@1_a.down:1", nil},
		{"a mistake", pair(tableA, "DROP TABLE b"), "down-fails@1_a.down:1", nil},
		{"one transaction", pair(tableA, "DROP TABLE a;\nDROP INDEX by_age"), "down-fails@1_a.down:2", says("a file of its own")},
		{"its build", pair(tableA, uniqueMail), "down-fails@1_a.down:1", says("job fails")},
		{"goose's history row", files("-- +goose Up\nSELECT 1;\n-- +goose Down\nDROP INDEX by_age;"), "down-fails@1:4", nil},
		{"near miss: it runs on a copy", folder("1_a.up.sql", tableA, "1_a.down.sql", "DROP TABLE a", "2_b.up.sql", "INSERT INTO a VALUES (1)"), "", nil},
		{"near miss: the way up has failed", pair("CREATE TABLE a (id txet)", "DROP VIEW a"), "failed@1_a.up:1", nil},
	})
}

func TestGset(t *testing.T) {
	const wait = uniqueCode + " \\gset\nCALL sys.wait_for_job(:'job_id');\n"
	runAll(t, []example{
		{"waits", files(wait, upsert), "", says("activate > completed")},
		{"near miss: for another", files(uniqueCode, "CREATE INDEX ASYNC ON users (team) \\gset\nCALL sys.wait_for_job(:'job_id')"), "uniqueness-gap@1:1", nil},
		{"no row the second time", files(strings.Replace(wait, "ASYNC", "ASYNC IF NOT EXISTS", 1) + tableA), "not-rerunnable@1:1", says("needs one row")},
	})
}

func TestToolsThatOnlyTheirCommentsShow(t *testing.T) {
	const (
		one      = "CREATE TABLE IF NOT EXISTS a (id int PRIMARY KEY);"
		other    = "CREATE TABLE IF NOT EXISTS b (id int PRIMARY KEY);"
		function = "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$\nSELECT 1;\n$$;\n"
		dbmate   = "-- migrate:up transaction:false\n"
		up       = "-- +migrate Up notransaction\n"
	)
	runAll(t, []example{
		{"dbmate's history row", files("-- migrate:up\n" + one), "transaction-rule@1:2", says("taken to be dbmate", "transaction:false")},
		{"dbmate's one query", files(dbmate + one + "\n" + other), "transaction-rule@1:3", nil},
		{"dbmate's down part", files(dbmate + one + "\n-- migrate:down\nDROP TABLE a;"), "down-fails@1:4", nil},
		{"near miss: dbmate's way out", files(dbmate+one, dbmate+other), "", nil},
		{"sql-migrate's history row", files("-- +migrate Up\n" + one), "transaction-rule@1:2", says("taken to be sql-migrate", "notransaction")},
		{"sql-migrate's one line", files(up + one + other), "transaction-rule@1:2", says("End a line after each")},
		{"sql-migrate's cut", files(up + function), "failed@1:2", says("-- +migrate StatementBegin")},
		{"near miss: sql-migrate's way out", files(up + one + "\n" + other + "\n-- +migrate StatementBegin\n" + function + "-- +migrate StatementEnd"), "", nil},
	})
}

func TestTernNodePgMigrateAndDiesel(t *testing.T) {
	const (
		below    = "---- create above / drop below ----\nDROP TABLE a;"
		optOut   = "---- tern: disable-tx ----\n"
		settings = "run_in_transaction = false\n"
	)
	runAll(t, []example{
		{"tern's version row", files(tableA + below).by("tern"), "transaction-rule@1:1", says("taken to be tern", "disable-tx")},
		{"near miss: a down part alone shows no tool", files(tableA + below), "", says("plain SQL")},
		{"tern's file without marks", files(tableB, optOut+tableA), "transaction-rule@1:1", nil},
		{"tern's down part", files(optOut + tableA + below), "down-fails@1:4", nil},
		{"near miss: tern's way out", files(optOut + tableA + tableB + below + "\n" + optOut), "", nil},
		{"node-pg-migrate", files("-- Up Migration\n" + tableA + "-- Down Migration\nDROP TABLE a;").by("node-pg-migrate"), "transaction-rule@1:2", says("no way out")},
		{"node-pg-migrate's files share a quota", files("DELETE FROM events WHERE id < 2000", "DELETE FROM events").by("node-pg-migrate").
			on(crowd).allowing(rehearse.UnboundedWrite), "quota@2:1", says("a later deploy")},
		{"Diesel's history row", folder("1_a/up.sql", tableA), "transaction-rule@up:1", says("metadata.toml")},
		{"Diesel's one query", folder("1_a/up.sql", tableA+tableB, "1_a/metadata.toml", settings), "transaction-rule@up:2", nil},
		{"near miss: Diesel's way out", folder("1_a/up.sql", tableA, "1_a/down.sql", "DROP TABLE a", "1_a/metadata.toml", settings), "", nil},
	})
}

func TestBareHeadings(t *testing.T) {
	const read = "SELECT id FROM a"
	runAll(t, []example{
		{"the down part stays out", files("-- Up\n" + tableA + "-- Down\nDROP TABLE a;").serving(read), "", nil},
		{"framed", files("-- A title\n-- === UP ===\n" + tableA + "-- === DOWN ===\nDROP TABLE b;").serving(read), "down-fails@1:5", nil},
		{"near miss: ordinary comments", files("CREATE TABLE a (id int,\n-- up\nups int,\n-- down\ndowns int)").serving("SELECT downs FROM a"), "", nil},
	})
}
