package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const frameworksPage = "../docs/frameworks.md"

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```")
	// fileComment is the first line of a block that is a file.
	fileComment = regexp.MustCompile(`^(?:#|//|--) (\S+)\n`)
)

// section returns the blocks of code from a heading of the page to the next, each as its
// whole text, its language and its code.
func section(t *testing.T, heading string) [][]string {
	t.Helper()
	_, text, found := strings.Cut("\n"+readFile(t, frameworksPage), "\n"+heading+"\n")
	if !found {
		t.Fatalf("%s has no heading %q", frameworksPage, heading)
	}
	text, _, _ = strings.Cut(text, "\n##")
	return codeBlock.FindAllStringSubmatch(text, -1)
}

// project is a folder in which a recipe is followed, and the server that it uses.
type project struct {
	site
	// exports points clients at the server.
	exports string
	env     []string
}

// startProject starts the server as the top of the page says. The directories go first on the path.
func startProject(t *testing.T, path ...string) *project {
	t.Helper()
	t.Parallel()
	top := section(t, "# Frameworks and drivers")
	s := startSite(t, nil, strings.Fields(top[0][2])[1:]...)
	return &project{s, s.aim(t, top[1][2]), []string{"PATH=" + strings.Join(append(path, os.Getenv("PATH")), ":")}}
}

// follow writes the files of a section and runs its commands, whose output it returns.
func (p *project) follow(t *testing.T, heading string) (printed string) {
	t.Helper()
	for _, block := range section(t, heading) {
		if name := fileComment.FindStringSubmatch(block[2]); name != nil {
			path := filepath.Join(p.dir, name[1])
			check(t, os.MkdirAll(filepath.Dir(path), 0o700))
			check(t, os.WriteFile(path, []byte(block[2]), 0o600))
		} else {
			printed += p.run(t, block[2])
		}
	}
	return printed
}

func (p *project) run(t *testing.T, script string) string {
	t.Helper()
	cmd := p.command(t, "bash", "-ec", p.exports+script)
	cmd.Env = append(cmd.Env, p.env...)
	return output(t, cmd)
}

func (p *project) url(database string) string {
	return "postgres://admin@127.0.0.1:" + p.port + "/" + database
}

// add copies further tests from testdata into the project.
func (p *project) add(t *testing.T, name string) {
	t.Helper()
	check(t, os.CopyFS(p.dir, os.DirFS(filepath.Join("testdata", name))))
}

func wantText(t *testing.T, printed, want string) {
	t.Helper()
	if !strings.Contains(printed, want) {
		t.Errorf("want %q in:\n%s", want, printed)
	}
}

func pythonBin(t *testing.T) string {
	t.Helper()
	bin := os.Getenv("DSQL_LOCAL_TEST_PYTHON_BIN")
	if bin == "" {
		missing(t, "DSQL_LOCAL_TEST_PYTHON_BIN names no directory with python and the page's packages")
	}
	return bin
}

func TestPytest(t *testing.T) {
	p := startProject(t, pythonBin(t))
	p.follow(t, "## pytest")
	wantText(t, p.follow(t, "### psycopg"), "1 passed")
	wantText(t, p.follow(t, "### asyncpg"), "1 passed")
	p.add(t, "pytest")
	wantText(t, p.run(t, "pytest test_drivers.py"), "6 passed")
}

func TestSQLAlchemyAndAlembic(t *testing.T) {
	p := startProject(t, pythonBin(t), filepath.Dir(binary))
	p.follow(t, "## pytest")
	p.run(t, "alembic init migrations")
	p.follow(t, "### SQLAlchemy and Alembic")
	p.add(t, "sqlalchemy")
	wantText(t, p.run(t, "pytest test_members.py"), "1 passed")
	wantText(t, p.run(t, `sed -i.old 's/import BigInteger,/& ForeignKey,/' models.py
		echo '    sponsor: Mapped[int | None] = mapped_column(ForeignKey("members.id", name="sponsored"))' >>models.py
		alembic revision --autogenerate -m sponsors
		alembic upgrade head
		alembic check
		alembic downgrade base`), "No new upgrade operations")
}

func TestDjango(t *testing.T) {
	p := startProject(t, pythonBin(t))
	wantText(t, p.follow(t, "## Django"), "Ran 1 test")
	p.add(t, "django")
	wantText(t, p.run(t, "python -m django test --settings settings --parallel 2"), "Ran 8 tests")
	wantText(t, p.run(t, `export DJANGO_SETTINGS_MODULE=settings
		echo '    replaces = models.ForeignKey("self", models.SET_NULL, null=True)' >>shop/models.py
		python -m django makemigrations shop
		python -m django migrate`), "Applying shop.0002_order_replaces... OK")
}

func TestVitest(t *testing.T) {
	modules, err := filepath.Abs("vitest/node_modules")
	check(t, err)
	if _, err := os.Stat(modules); err != nil {
		missing(t, "Vitest is not installed: run npm ci in clients/vitest")
	}
	p := startProject(t, filepath.Dir(findProgram(t, "node", "")))
	p.env = append(p.env, "NO_COLOR=1", "npm_config_offline=true", "npm_config_update_notifier=false")
	check(t, os.Symlink(modules, filepath.Join(p.dir, "node_modules")))
	check(t, os.WriteFile(filepath.Join(p.dir, "package.json"), []byte(readFile(t, "vitest/package.json")), 0o600))
	p.follow(t, "## Vitest")
	wantText(t, p.follow(t, "### postgres.js"), "Tests  1 passed")
	p.follow(t, "### Drizzle")
	p.add(t, "drizzle")
	wantText(t, p.run(t, "npx vitest run members"), "Tests  1 passed")
	p.run(t, "node migrate.js") // It finds nothing left to do.

	p.run(t, "npx drizzle-kit generate --dialect postgresql --schema next-schema.js; node migrate.js")
	equal(t, "added constraints", queryText(t, p.url("postgres"),
		"SELECT contype::text FROM pg_constraint WHERE conrelid = 'members'::regclass AND convalidated ORDER BY 1"), []string{"c", "f", "p", "u"})
}

func TestActiveRecord(t *testing.T) {
	ruby := findProgram(t, "ruby", "ruby 3")
	if exec.Command(ruby, "-e", `gem "activerecord", "~> 6.1"; gem "pg"`).Run() != nil {
		missing(t, "ActiveRecord 6.1 is not installed: Debian 12 has it in ruby-activerecord and ruby-pg")
	}
	p := startProject(t, filepath.Dir(ruby))
	wantText(t, p.follow(t, "## ActiveRecord"), "2 assertions, 0 failures, 0 errors")
	equal(t, "rows after the reset", queryText(t, p.url("test"), "SELECT count(*)::text FROM members"), []string{"0"})
	p.add(t, "activerecord")
	wantText(t, p.run(t, "ruby schema_test.rb"), "4 assertions, 0 failures, 0 errors")
}

func TestJDBC(t *testing.T) {
	const jar = "/usr/share/java/postgresql.jar"
	if _, err := os.Stat(jar); err != nil {
		missing(t, "the JDBC driver is not installed: Debian has it in libpostgresql-jdbc-java")
	}
	p := startProject(t, filepath.Dir(findProgram(t, "java", "")))
	p.env = append(p.env, "CLASSPATH="+jar)
	p.follow(t, "## JDBC")
	equal(t, "seats", queryText(t, p.url("test"), "SELECT seat::text FROM seats"), []string{"14"})
}
