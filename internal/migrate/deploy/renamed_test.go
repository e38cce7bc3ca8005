package deploy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const bump = "UPDATE m SET mail = mail || '!';\n"

func (p *project) replace(old, name, text string) {
	check(p.T, os.Remove(filepath.Join(p.dir, old)))
	p.write(name, text)
}

// followCure runs the statement that ends a failure's message.
func (p *project) followCure(want string) {
	p.Helper()
	_, cure, _ := strings.Cut(p.fails(want), "\n")
	p.query(cure)
}

func TestABegunFileIsRenamed(t *testing.T) {
	p := newProject(t, "1.sql", members, "2.sql", bump+"SELECT 1 / 0")
	p.fails("division by zero")
	p.replace("2.sql", "3.sql", bump+"SELECT 1")
	p.followCure("was applied as 2.sql")
	p.applies("3.sql")
	p.want("SELECT mail FROM m WHERE id = 1", "[[a!]]")
}

func TestAFileIsRenamedAndEdited(t *testing.T) {
	p := newProject(t, "1.sql", members, "2_bmup.sql", bump)
	p.applies("1.sql 2_bmup.sql")
	p.replace("2_bmup.sql", "02_bump.sql", "-- A comment.\n"+bump)
	p.followCure("its version was applied as 2_bmup.sql")
	p.followCure("has changed since")
	p.applies("")
	p.want("SELECT mail FROM m WHERE id = 1", "[[a!]]")

	other := projectOn(t, p.options.Server.DSN, "1_other.sql", "SELECT 1")
	other.applies("1_other.sql")
}

func TestAnotherToolsDatabaseNeedsFrom(t *testing.T) {
	p := newProject(t, "1.sql", members, "2.sql", bump)
	p.query("CREATE TABLE goose_db_version (id bigint PRIMARY KEY)")
	p.fails("goose_db_version", "--from")
	p.options.From = "1.sql"
	p.applies("1.sql 2.sql")
	p.options.From = ""
	p.write("3.sql", bump)
	p.applies("3.sql")
}
