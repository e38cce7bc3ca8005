package shop

import (
	"testing"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"github.com/peterldowns/pgtestdb"

	"shop/ent"
	"shop/ent/member"
	"shop/ent/pet"
)

func TestMembers(t *testing.T) {
	ctx := t.Context()
	client := ent.NewClient(ent.Driver(entsql.OpenDB(dialect.Postgres, pgtestdb.New(t, server, migrator{}))))

	rex := client.Pet.Create().SetName("Rex").SaveX(ctx)
	ana := client.Member.Create().SetMail("a@example.com").AddPets(rex).SaveX(ctx)
	if _, err := client.Member.Create().SetMail(ana.Mail).Save(ctx); !ent.IsConstraintError(err) {
		t.Errorf("a mail was taken twice: %v", err)
	}
	found := client.Member.Query().Where(member.HasPetsWith(pet.NameContainsFold("re"))).WithPets().OnlyX(ctx)
	if found.ID != ana.ID || len(found.Edges.Pets) != 1 {
		t.Errorf("found %v with %v", found, found.Edges.Pets)
	}
	client.Member.DeleteOne(ana).ExecX(ctx)
	if left := client.Pet.Query().CountX(ctx); left != 1 {
		t.Errorf("%d pets are left", left)
	}
}
