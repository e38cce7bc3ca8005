package dsqltest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/dsqltest"
)

// fiftyTables returns a schema in which each table has a primary key and an index.
func fiftyTables() string {
	var script strings.Builder
	for i := range 50 {
		fmt.Fprintf(&script, `CREATE TABLE t%d (id bigint PRIMARY KEY, name text NOT NULL, at timestamptz DEFAULT now());
			CREATE INDEX ASYNC ON t%[1]d (name);`, i)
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

// BenchmarkForkByRows times what a test pays for a private database, with more and
// more rows in the table written. internal/bench has it beside PostgreSQL.
func BenchmarkForkByRows(b *testing.B) {
	for _, rows := range []int{1000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			db := dsqltest.NewTemplate(dsqltest.Script(fiftyTables())).Fork(b)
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
