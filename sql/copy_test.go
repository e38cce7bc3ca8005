package sql_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

// TestALargeCopyNamesItsFirstFault uses enough rows for several batches of index entries.
func TestALargeCopyNamesItsFirstFault(t *testing.T) {
	url, _ := testserver.StartWith(t, sql.Options{})
	conn := testserver.Connect(t, url)
	for _, statement := range []string{"CREATE TABLE t (id int PRIMARY KEY, code text UNIQUE)", "INSERT INTO t VALUES (0, 'old')"} {
		if _, err := conn.Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	code := func(id int) string { return fmt.Sprintf("%0300d", id*7919%10007) }
	load := func(rows int, odd map[int]string) error {
		var data strings.Builder
		for id := 1; id <= rows; id++ {
			line, isOdd := odd[id]
			if !isOdd {
				line = code(id)
			}
			fmt.Fprintf(&data, "%d\t%s\n", id, line)
		}
		_, err := conn.PgConn().CopyFrom(t.Context(), strings.NewReader(data.String()), "COPY t FROM STDIN")
		return err
	}
	for _, c := range []struct {
		rows        int
		odd         map[int]string
		code, where string
	}{
		{3000, map[int]string{5: "old", 900: code(1)}, "23505", "line 5"},
		{3000, map[int]string{2900: code(1)}, "23505", "line 2900"},
		{3000, map[int]string{2000: code(1999), 2001: "one\ttoo many"}, "23505", "line 2000"},
		{3000, map[int]string{2000: "one\ttoo many", 2001: "old"}, "22P04", "line 2000"},
		{3001, nil, "54000", "line 3001"},
	} {
		err := load(c.rows, c.odd)
		e, ok := errors.AsType[*pgconn.PgError](err)
		if !ok {
			t.Fatalf("want %s at %s, got %v", c.code, c.where, err)
		}
		if place, _, _ := strings.Cut(e.Where, ":"); e.Code != c.code || place != "COPY t, "+c.where {
			t.Errorf("got %s at %q, want %s at %s", e.Code, place, c.code, c.where)
		}
	}
	if err := load(3000, nil); err != nil {
		t.Fatal(err)
	}
	var id int
	if err := conn.QueryRow(t.Context(), "SELECT id FROM t WHERE code = $1", code(1234)).Scan(&id); err != nil || id != 1234 {
		t.Errorf("the index gives row %d and %v", id, err)
	}
}
