package redirect_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/redirect"
)

var scratch = redirect.Server{Host: "127.0.0.1", Port: "7", User: "admin", Password: "pw", Database: "postgres"}

const (
	login    = "//admin:pw@127.0.0.1:7/postgres"
	url      = "postgres:" + login + "?sslmode=disable"
	jdbc     = "jdbc:postgresql://127.0.0.1:7/postgres?user=admin&password=pw&sslmode=disable"
	keywords = "host=127.0.0.1 port=7 user=admin password=pw dbname=postgres sslmode=disable"
)

// redirected returns a command that is never started, and what was changed in it.
func redirected(dir string, env []string, args ...string) (*exec.Cmd, []string) {
	cmd := &exec.Cmd{Dir: dir, Env: env, Args: append([]string{"tool"}, args...)}
	return cmd, scratch.Command(cmd)
}

func TestConnectionStrings(t *testing.T) {
	for value, want := range map[string]string{
		"postgres://u:p w'@db.invalid/app?sslmode=require&host=other.invalid": url,
		" POSTGRESQL://db.invalid?schema=app\n":                               "POSTGRESQL:" + login + "?schema=app&sslmode=disable",
		"postgres:///app?host=/run":                                           url,
		"postgresql+asyncpg://db.invalid/app?ssl=require":                     "postgresql+asyncpg:" + login,
		"auroradsql+psycopg://admin@db.invalid/app":                           "auroradsql+psycopg:" + login,
		"asyncpg://db.invalid/app":                                            "asyncpg:" + login + "?sslmode=disable",
		"--to any+x://admin@abc.dsql.us-east-1.on.aws/app -v":                 "--to any+x:" + login + " -v",
		"pgx5://db.invalid/app?x-multi-statement=true":                        "pgx5:" + login + "?x-multi-statement=true&sslmode=disable",
		"jdbc:postgresql://db.invalid/app?user=u":                             jdbc,
		"jdbc:aws-dsql:postgresql://db.invalid":                               jdbc,
		"jdbc:postgresql:app":                                                 jdbc,
		"r2dbc:postgresql://db.invalid/app":                                   "r2dbc:postgresql:" + login + "?sslmode=disable",
		"-Xmx1g -Dflyway.url=jdbc:postgresql://db.invalid/app -ea":            "-Xmx1g -Dflyway.url=" + jdbc + " -ea",
		`{"url":"postgres://db.invalid/app","n":1}`:                           `{"url":"` + url + `","n":1}`,
		"user=u password='a b' host = db.invalid search_path=app":             keywords + " search_path=app",
		"user=u password=a;b host=db.invalid":                                 keywords,
		"port=5433 user=u":                                                    keywords,
		`goose postgres "host=db.invalid user=u" up`:                          `goose postgres "` + keywords + `" up`,
		"dbname=app":                                  keywords,
		"service=production":                          keywords,
		"pgsql:host=db.invalid;dbname=app":            "pgsql:host=127.0.0.1;port=7;user=admin;password=pw;dbname=postgres;sslmode=disable",
		"Host=db.invalid; User Id=u; Search Path=app": "Host=127.0.0.1;Port=7;Username=admin;Password=pw;Database=postgres;SSL Mode=disable;Search Path=app",
		"abc.dsql.us-east-1.on.aws":                   "",
	} {
		cmd, changed := redirected(t.TempDir(), []string{"ANY=" + value})
		if !slices.Contains(cmd.Env, "ANY="+want) || !slices.Equal(changed, []string{"ANY"}) {
			t.Errorf("%q: got %q, changed %q; want %q", value, cmd.Env[0], changed, want)
		}
	}
}

func TestOtherValuesStay(t *testing.T) {
	for _, value := range []string{
		"", "postgres", "/usr/lib/postgresql/16/bin", "redis://cache.invalid", "https://example.invalid/?host=a", "mysql://db.invalid/app",
		"a=1 b=2", "port=80", "di=01;34:ln=01;36", "service.name=shop,host=a", "UPDATE t SET host=1", "gpg://key",
	} {
		cmd, changed := redirected(t.TempDir(), []string{"ANY=" + value})
		if !slices.Contains(cmd.Env, "ANY="+value) || changed != nil {
			t.Errorf("%q: got %q, changed %q", value, cmd.Env[0], changed)
		}
	}
}

func TestConnectionInParts(t *testing.T) {
	cmd, _ := redirected(t.TempDir(), []string{
		"DB_HOST=db.invalid", "DB_USERNAME=u", "SHOP_HOST=db.invalid", "SHOP_PORT=5432", "REDIS_HOST=cache.invalid", "PGHOSTADDR=db.invalid", "PGSERVICE=db.invalid",
	})
	for _, want := range []string{"DB_HOST=127.0.0.1", "DB_PORT=7", "DB_USERNAME=admin", "DB_PASSWORD=pw", "SHOP_PORT=7", "REDIS_HOST=cache.invalid", "DATABASE_URL=" + url} {
		if !slices.Contains(cmd.Env, want) {
			t.Errorf("%q lacks %s", cmd.Env, want)
		}
	}
	if strings.Contains(strings.Join(cmd.Env, " "), "db.invalid") {
		t.Errorf("%q still names the other server", cmd.Env)
	}
}

func TestArgumentsAndDotenvFiles(t *testing.T) {
	dir := t.TempDir()
	const file = "\ufeffexport DIRECT_URL=\"postgres://db.invalid/app\" # production\r\n# OLD=postgres://db.invalid\r\nSECRET=x\r\n"
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte(file), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "app.env"), []byte("DB_SOURCE=postgres://db.invalid/app"), 0o644); err != nil {
		t.Fatal(err)
	}
	cmd, changed := redirected(dir, []string{"A=1"}, "postgres", "--url=postgres://db.invalid/app", "--dsn=host=db.invalid", "up")
	if want := []string{"tool", "postgres", "--url=" + url, "--dsn=" + keywords, "up"}; !slices.Equal(cmd.Args, want) {
		t.Errorf("got %q, want %q", cmd.Args, want)
	}
	if !slices.Contains(cmd.Env, "DIRECT_URL="+url) || slices.Contains(cmd.Env, "SECRET=x") {
		t.Errorf("got %q, want DIRECT_URL alone from the file", cmd.Env)
	}
	if want := []string{"DB_SOURCE", "DIRECT_URL", "argument 2", "argument 3"}; !slices.Equal(changed, want) {
		t.Errorf("changed %q, want %q", changed, want)
	}
}
