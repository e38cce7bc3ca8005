package clients

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/lib/pq"
)

func openPQ(t *testing.T, setup ...string) *sql.DB {
	db, err := sql.Open("postgres", startServer(t, setup...)+"?sslmode=disable")
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func pqError(t *testing.T, err error) *pq.Error {
	t.Helper()
	e, ok := errors.AsType[*pq.Error](err)
	if !ok {
		t.Fatalf("got %v, want an error from the server", err)
	}
	return e
}

func TestPQValues(t *testing.T) {
	db := openPQ(t, "CREATE TABLE event (id bigint PRIMARY KEY, name varchar(20), at timestamptz, cost numeric(6,2), raw bytea)")
	at := time.Date(2024, 2, 29, 12, 30, 0, 5000, time.FixedZone("", 3600))
	_, err := db.Exec("INSERT INTO event VALUES ($1, $2, $3, $4, $5)", 1, "it's", at, 2.5, []byte{0, 255})
	check(t, err)

	var name, cost string
	var when time.Time
	var raw []byte
	var letters []string
	row := db.QueryRow("SELECT name, at, cost, raw, string_to_array(name, '''') FROM event WHERE id = ANY ($1)", pq.Array([]int64{1, 2}))
	check(t, row.Scan(&name, &when, &cost, &raw, pq.Array(&letters)))
	equal(t, "row", []any{name, when, cost, raw, letters}, []any{"it's", at, "2.50", []byte{0, 255}, []string{"it", "s"}})

	rows, err := db.Query("SELECT name, cost FROM event")
	check(t, err)
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	check(t, err)
	length, _ := columns[0].Length()
	precision, scale, _ := columns[1].DecimalSize()
	equal(t, "modifiers", []int64{length, precision, scale}, []int64{20, 6, 2})

	_, err = db.Exec("INSERT INTO event (id) VALUES ($1)", 1)
	e := pqError(t, err)
	equal(t, "error", []string{string(e.Code), e.Table, e.Constraint, e.Detail}, []string{"23505", "event", "event_pkey", "Key (id)=(1) already exists."})
}

func TestPQCopyAndConflict(t *testing.T) {
	db := openPQ(t, "CREATE TABLE item (id int PRIMARY KEY, name text)")
	tx, err := db.Begin()
	check(t, err)
	load, err := tx.Prepare("COPY item (id, name) FROM STDIN")
	check(t, err)
	for _, row := range [][]any{{1, "line\nbreak"}, {2, nil}, {}} {
		_, err := load.Exec(row...)
		check(t, err)
	}
	check(t, load.Close())
	_, err = db.Exec("INSERT INTO item VALUES (3, 'meanwhile')")
	check(t, err)
	check(t, tx.Commit())

	var all string
	check(t, db.QueryRow("SELECT string_agg(coalesce(name, '-'), ',' ORDER BY id) FROM item").Scan(&all))
	equal(t, "rows", all, "line\nbreak,-,meanwhile")

	tx, err = db.Begin()
	check(t, err)
	_, err = tx.Exec("DELETE FROM item WHERE id = 1")
	check(t, err)
	_, err = db.Exec("UPDATE item SET name = 'first' WHERE id = 1")
	check(t, err)
	equal(t, "the later commit", string(pqError(t, tx.Commit()).Code), "40001")
}
