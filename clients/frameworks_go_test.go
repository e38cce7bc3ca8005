package clients

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// startGoProject starts a module that has pgtestdb's recipe and the files of a folder
// in testdata. Its commands share the user's Go caches, and download nothing.
func startGoProject(t *testing.T, files string) *project {
	t.Helper()
	p := startProject(t, filepath.Dir(binary))
	p.add(t, "gomodule")
	p.add(t, files)
	output(t, exec.CommandContext(t.Context(), "go", "-C", p.dir, "mod", "download"))
	printed, err := exec.CommandContext(t.Context(), "go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOFLAGS").Output()
	check(t, err)
	settings := map[string]string{"GOPROXY": "off"}
	check(t, json.Unmarshal(printed, &settings))
	for name, value := range settings {
		p.env = append(p.env, name+"="+value)
	}
	p.follow(t, "## pgtestdb")
	return p
}

func TestPgtestdb(t *testing.T) {
	p := startGoProject(t, "pgtestdb")
	// Three processes race to make the role and the template.
	printed := p.run(t, "go test -c -o shop.test; seq 3 | xargs -P 3 -I {} ./shop.test")
	equal(t, "passes", strings.Count(printed, "PASS"), 3)
	equal(t, "databases left", queryText(t, p.url("postgres"),
		"SELECT concat_ws(' ', datdba::regrole, datistemplate) FROM pg_database ORDER BY oid"), []string{"admin f", "pgtdbuser t", "admin t"})
}

func TestSqlc(t *testing.T) {
	if _, err := exec.LookPath("sqlc"); err != nil {
		missing(t, "sqlc is not on PATH")
	}
	p := startGoProject(t, "sqlc")
	printed := p.follow(t, "### sqlc")
	wantText(t, printed, "0 errors")
	wantText(t, printed, "PASS")
	wantText(t, p.run(t, `echo 'ALTER TABLE members RENAME mail TO address;' >next.sql
		! dsql-local rehearse --baseline migrations --queries queries.sql next.sql`), "query-broken")
}

func TestEnt(t *testing.T) {
	p := startGoProject(t, "ent")
	wantText(t, p.follow(t, "### ent"), "PASS")

	// A second migration holds the change, and nothing about the keys and indexes of the first.
	name := filepath.Join(p.dir, "ent/schema/schema.go")
	changed := strings.Replace(readFile(t, name), `field.String("name")`, `field.String("name"), field.String("chip").Optional().Unique()`, 1)
	check(t, os.WriteFile(name, []byte(changed), 0o600))
	wantText(t, p.follow(t, "### ent"), "PASS")
	equal(t, "the second migration", readFile(t, filepath.Join(p.dir, "migrations/2_ent.sql")),
		`ALTER TABLE "pets" ADD COLUMN "chip" character varying NULL;
CREATE UNIQUE INDEX ASYNC "pets_chip_key" ON "pets" ("chip");
`)
}
