package shop

import (
	"errors"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/peterldowns/pgtestdb"
)

func TestEachTestHasADatabase(t *testing.T) {
	for range 4 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			db := pgtestdb.New(t, server, migrator{})
			for _, step := range [][2]string{
				{"INSERT INTO hall.seats (seat) VALUES (14)", ""},
				{"INSERT INTO hall.seats (seat) VALUES (14)", "23505"},
				{"CALL emulator.fail_commits(1, 'OC000')", ""},
				{"DELETE FROM hall.seats", "40001"},
				{"SELECT pg_advisory_lock(1)", "0A000"},
			} {
				_, err := db.Exec(step[0])
				failure, _ := errors.AsType[*pgconn.PgError](err)
				if step[1] == "" && err != nil || step[1] != "" && (failure == nil || failure.Code != step[1]) {
					t.Errorf("%s: got %v, want %q", step[0], err, step[1])
				}
			}
		})
	}
}

func TestAdminCanCreateRoles(t *testing.T) {
	asAdmin := server
	asAdmin.TestRole = &pgtestdb.Role{Username: "admin"}
	if _, err := pgtestdb.New(t, asAdmin, migrator{}).Exec("CREATE ROLE app"); err != nil {
		t.Error(err)
	}
}
