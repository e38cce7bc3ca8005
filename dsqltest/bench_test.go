package dsqltest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/dsqltest"
	"github.com/dsql-local/dsql-local/internal/pgtest"
)

// fiftyTables returns a schema in which each table has a primary key and an index.
func fiftyTables(createIndex string) string {
	var script strings.Builder
	for i := range 50 {
		fmt.Fprintf(&script, `CREATE TABLE t%d (id bigint PRIMARY KEY, name text NOT NULL, at timestamptz DEFAULT now());
			%s ON t%[1]d (name);`, i, createIndex)
	}
	return script.String()
}

// run connects, runs a statement and disconnects.
func run(b *testing.B, url, statement string) {
	conn, err := pgx.Connect(b.Context(), url)
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close(b.Context())
	if _, err := conn.Exec(b.Context(), statement); err != nil {
		b.Fatal(err)
	}
}

const oneWrite = "INSERT INTO t0 (id, name) VALUES (0, 'new')"

// BenchmarkForkConnectWrite times what a test pays for a private database. Our
// time includes closing the fork; PostgreSQL's leaves out DROP DATABASE.
func BenchmarkForkConnectWrite(b *testing.B) {
	b.Run("dsql-local", func(b *testing.B) {
		forkConnectWrite(b, dsqltest.NewTemplate(dsqltest.Script(fiftyTables("CREATE INDEX ASYNC"))).Fork(b))
	})
	for _, strategy := range []string{"wal_log", "file_copy"} {
		b.Run("postgres-"+strategy, func(b *testing.B) {
			url := pgtest.Server(b) + "?sslmode=disable"
			admin := connect(b, url)
			urlOf := func(database string) string { return strings.Replace(url, "/postgres?", "/"+database+"?", 1) }
			want(b, "creating", code(admin.Exec(b.Context(), "CREATE DATABASE original")), "ok")
			run(b, urlOf("original"), fiftyTables("CREATE INDEX"))
			for b.Loop() {
				want(b, "copying", code(admin.Exec(b.Context(), "CREATE DATABASE copy TEMPLATE original STRATEGY "+strategy)), "ok")
				run(b, urlOf("copy"), oneWrite)
				b.StopTimer()
				want(b, "dropping", code(admin.Exec(b.Context(), "DROP DATABASE copy WITH (FORCE)")), "ok")
				b.StartTimer()
			}
		})
	}
}

// BenchmarkForkByRows is the same work with more and more rows in the table written.
func BenchmarkForkByRows(b *testing.B) {
	for _, rows := range []int{1000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			db := dsqltest.NewTemplate(dsqltest.Script(fiftyTables("CREATE INDEX ASYNC"))).Fork(b)
			for first := 1; first <= rows; first += 1000 {
				db.Exec(b, "INSERT INTO t0 SELECT g, md5(g::text) FROM generate_series($1::int, $1::int + 999) g", first)
			}
			forkConnectWrite(b, db)
		})
	}
}

func forkConnectWrite(b *testing.B, db *dsqltest.DB) {
	b.ReportAllocs()
	for b.Loop() {
		t := new(standIn)
		run(b, db.Fork(t).URL(), oneWrite)
		t.end()
	}
}
