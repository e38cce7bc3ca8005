package rehearse_test

import (
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

func TestUniqueKeysThatAreLostOnTheWay(t *testing.T) {
	const (
		tags  = "CREATE TABLE tags (id int PRIMARY KEY, name text, org int, folded text GENERATED ALWAYS AS (lower(name)) STORED);"
		early = "index-dropped-early@1:1"
	)
	unique := func(name, key string) string { return "CREATE UNIQUE INDEX ASYNC " + name + " ON tags " + key + ";" }
	change := func(indexes string, steps ...string) scene {
		return files(steps...).on(tags + indexes).waiting(rehearse.Statement)
	}
	const dropOrg, dropOld = "ALTER TABLE tags DROP org", "DROP INDEX old"
	runAll(t, []example{
		{"with a column of its key", change(unique("old", "(name, org)"), dropOrg, unique("new", "(name)")), early, nil},
		{"with an included column", change(unique("old", "(name) INCLUDE (org)"), dropOrg), early, says("INCLUDE")},
		{"a weaker one remains", change(unique("old", "(lower(name))")+unique("weak", "(name)"), dropOld, unique("new", "(upper(name))")), early, nil},
		{"for a generated column", change(unique("old", "(name)"), dropOld, unique("new", "(folded)")), early, nil},
		{"near miss: a stronger one remains", change(unique("old", "(name)")+unique("strong", "(lower(name))"), dropOld, unique("new", "(name, org)")), "", nil},
		{"near miss: replaced first", change(unique("old", "(name) INCLUDE (org)"), unique("new", "(name)"), dropOrg), "", nil},
	})
}

func TestAKeyThatAnEarlierDeployHasLoosened(t *testing.T) {
	history := func(keys string) scene {
		return files("CREATE TABLE n (org int, name text UNIQUE, parent int"+keys+")", "ALTER TABLE n DROP CONSTRAINT n_name_key",
			"CREATE UNIQUE INDEX ASYNC ON n (parent, name)").bare().waiting(rehearse.File)
	}
	runAll(t, []example{
		{"nothing remains", history(""), "index-dropped-early@2:1", nil},
		{"near miss: a wider key remains", history(", UNIQUE (org, name)"), "", nil},
	})
}
