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

// followCure runs the first statement that a failure's message shows.
func (p *project) followCure(want string) {
	p.Helper()
	p.query(strings.Split(p.fails(want), "\n")[1])
}

func TestAFileGetsAnotherVersionAndText(t *testing.T) {
	for _, c := range []struct{ old, renamed string }{
		{"4_bump.sql", "5_other.sql"}, {"3_bump.sql", "5_other.sql"}, {"1_m.sql", "2_other.sql"}, {"1_m.sql", "5_m.sql"},
	} {
		p := newProject(t, "1_m.sql", members, "3_bump.sql", bump, "4_bump.sql", "SELECT 4;"+bump)
		p.applies("1_m.sql 3_bump.sql 4_bump.sql")
		p.replace(c.old, c.renamed, "-- Edited.\n"+bump)
		p.followCure(c.old + " was applied and is no longer in the folder")
		p.followCure("has changed since")
		p.applies("")
		p.want("SELECT mail FROM m WHERE id = 1", "[[a!!]]")
	}
}

func TestAppliedFilesAreRemoved(t *testing.T) {
	p := newProject(t, "1.sql", members, "2.sql", "SELECT 2", "3.sql", "SELECT 3", "4.sql", "SELECT 4")
	p.applies("1.sql 2.sql 3.sql 4.sql")
	p.replace("1.sql", "5.sql", "SELECT 5")
	p.applies("5.sql")
	check(t, os.Remove(filepath.Join(p.dir, "3.sql")))
	p.applies("")
	p.write("6.sql", "SELECT 6")
	p.query(strings.Split(p.fails("3.sql was applied"), "\n")[3])
	p.applies("6.sql")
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
}

func TestFoldersShareAHistory(t *testing.T) {
	p := newProject(t, "1_init.sql", members, "3_bump.sql", bump)
	p.applies("1_init.sql 3_bump.sql")
	other := projectOn(t, p.options.Server.DSN, "1_other.sql", "SELECT 1")
	other.applies("1_other.sql")
	other.write("3_more.sql", "SELECT 3")
	other.applies("3_more.sql")
	projectOn(t, p.options.Server.DSN, "2_init.sql", "SELECT 2").applies("2_init.sql")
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
