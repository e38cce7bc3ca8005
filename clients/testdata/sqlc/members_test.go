package shop

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/peterldowns/pgtestdb"

	"shop/db"
)

func TestMembers(t *testing.T) {
	ctx := t.Context()
	conn, err := pgx.Connect(ctx, pgtestdb.Custom(t, server, migrator{}).URL())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	queries := db.New(conn)

	ana, err := queries.AddMember(ctx, db.AddMemberParams{Mail: "a@example.com", Name: pgtype.Text{String: "Ana", Valid: true}})
	if err != nil || !ana.Joined.Valid {
		t.Fatalf("added %v: %v", ana, err)
	}
	if _, err := queries.AddMember(ctx, db.AddMemberParams{Mail: ana.Mail}); err == nil {
		t.Error("a mail was taken twice")
	}
	if count, err := queries.ImportMembers(ctx, []string{"b@example.com", "c@example.com"}); count != 2 {
		t.Errorf("imported %d: %v", count, err)
	}
	if found, err := queries.FindMembers(ctx, []string{"c@example.com", ana.Mail}); len(found) != 2 || found[0] != ana {
		t.Errorf("found %v: %v", found, err)
	}
	if count, err := queries.RemoveMember(ctx, ana.ID); count != 1 {
		t.Errorf("removed %d: %v", count, err)
	}
}
