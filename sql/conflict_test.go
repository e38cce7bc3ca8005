package sql_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

// rowClaim is what a statement claims of a row, in the terms of AWS's matrix.
type rowClaim int

const (
	claimsNothing rowClaim = iota
	claimsKeyShare
	claimsNonKey
	claimsKey
)

// conflictMatrix lists, for each claim, those that it conflicts with.
var conflictMatrix = map[rowClaim][]rowClaim{
	claimsKey:      {claimsKey, claimsNonKey, claimsKeyShare},
	claimsNonKey:   {claimsKey, claimsNonKey},
	claimsKeyShare: {claimsKey},
}

// rowAction is a statement on the parent row 1. In it, $1 differs between the rivals.
type rowAction struct {
	name  string
	claim rowClaim
	sql   string
}

var rowActions = []rowAction{
	{"delete", claimsKey, "DELETE FROM parent WHERE id = 1 AND $1 > 0"},
	{"primary key update", claimsKey, "UPDATE parent SET id = $1 WHERE id = 1"},
	{"unique key update", claimsKey, "UPDATE parent SET code = $1 WHERE id = 1"},
	{"for update", claimsKey, "SELECT $1::int FROM parent WHERE id = 1 FOR UPDATE"},
	{"for update in a join", claimsKey, "SELECT $1::int FROM parent p, parent q WHERE p.v = 1 AND q.id = 2 FOR UPDATE OF p NOWAIT"},
	{"non-key update", claimsNonKey, "UPDATE parent SET v = $1 WHERE id = 1"},
	{"upsert", claimsNonKey, "INSERT INTO parent (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET v = $1"},
	{"partial key update", claimsNonKey, "UPDATE parent SET part = $1 WHERE id = 1"},
	{"expression key update", claimsNonKey, "UPDATE parent SET expr = $1 WHERE id = 1"},
	{"for key share", claimsKeyShare, "SELECT $1::int FROM parent WHERE id = 1 FOR KEY SHARE"},
	{"child insert", claimsKeyShare, "INSERT INTO child VALUES ($1, 1)"},
	{"child update", claimsKeyShare, "UPDATE child SET parent = 1 WHERE id = -$1::int"},
	{"plain read", claimsNothing, "SELECT $1::int FROM parent WHERE id = 1"},
	{"other row", claimsNothing, "INSERT INTO parent (id) VALUES (100 + $1)"},
}

// rivals are two connections to a database that has the matrix's tables.
type rivals [2]indexClient

func newRivals(t *testing.T) rivals {
	url := testserver.Start(t)
	c := indexClient{t, testserver.Connect(t, url)}
	c.exec("CREATE TABLE parent (id int PRIMARY KEY, code int UNIQUE, v int, part int, expr int)")
	c.exec("CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent)")
	c.exec("CALL sys.wait_for_job($1)", c.text("CREATE UNIQUE INDEX ASYNC ON parent (part) WHERE part > 0"))
	c.exec("CALL sys.wait_for_job($1)", c.text("CREATE UNIQUE INDEX ASYNC ON parent ((expr + 1))"))
	return rivals{c, {t, testserver.Connect(t, url)}}
}

// race runs two statements in overlapping transactions. Each succeeds without
// waiting, and the first commits; it reports whether the second's COMMIT lost.
func (r rivals) race(first, second string) bool {
	r[0].Helper()
	r[0].exec(`DELETE FROM child; DELETE FROM parent;
		INSERT INTO parent VALUES (1, 1, 1, 1, 1), (2, 2, 2, 2, 2); INSERT INTO child VALUES (-10), (-11)`)
	r[0].exec("BEGIN")
	r[1].exec("BEGIN")
	for i, statement := range []string{first, second} {
		if tag, err := r[i].conn.Exec(r[i].Context(), statement, 10+i); err != nil || tag.RowsAffected() != 1 {
			r[i].Fatalf("%s: got %q, %v", statement, tag, err)
		}
	}
	r[0].exec("COMMIT")
	_, err := r[1].conn.Exec(r[1].Context(), "COMMIT")
	e, lost := errors.AsType[*pgconn.PgError](err)
	if err != nil && (!lost || e.Code != "40001" || e.Message != "change conflicts with another transaction (OC000)") {
		r[1].Fatalf("%s, after %s: %v", second, first, err)
	}
	return lost
}

func TestConflictMatrix(t *testing.T) {
	t.Parallel()
	r := newRivals(t)
	for _, first := range rowActions {
		for _, second := range rowActions {
			want := slices.Contains(conflictMatrix[first.claim], second.claim)
			if got := r.race(first.sql, second.sql); got != want {
				t.Errorf("%s, then %s: conflict is %t, want %t", first.name, second.name, got, want)
			}
		}
	}
}

// An insert can only meet another insert: no other statement sees its row.
func TestConflictsOfInserts(t *testing.T) {
	t.Parallel()
	r := newRivals(t)
	for statement, want := range map[string]bool{
		"INSERT INTO parent (id, v) VALUES (3, $1)":                                       true,
		"INSERT INTO parent (id, v) VALUES (3, $1) ON CONFLICT DO NOTHING":                true,
		"INSERT INTO parent (id, v) VALUES (3, $1) ON CONFLICT (id) DO UPDATE SET v = $1": true,
		"INSERT INTO parent (id, code) VALUES ($1, 3)":                                    true,
		"INSERT INTO parent (id, part) VALUES ($1, 3)":                                    true,
		"INSERT INTO parent (id, expr) VALUES ($1, 3)":                                    true,
		"INSERT INTO parent (id, part) VALUES ($1, -3)":                                   false,
		"INSERT INTO parent (id, code) VALUES ($1, NULL)":                                 false,
	} {
		if got := r.race(statement, statement); got != want {
			t.Errorf("%s: conflict is %t, want %t", statement, got, want)
		}
	}
}
