package clients

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	_ "github.com/awslabs/aurora-dsql-connectors/go/pgx/dsql" // A program of the page needs it in go.mod.
)

// site is a server, and the directory in which it and its clients run.
type site struct{ dir, port, log string }

// startSite runs the binary with the given variables and flags until the test ends.
func startSite(t *testing.T, env []string, flags ...string) site {
	t.Helper()
	return startSiteIn(t, t.TempDir(), env, flags...)
}

func startSiteIn(t *testing.T, dir string, env []string, flags ...string) site {
	t.Helper()
	s := site{dir: dir}
	s.log = filepath.Join(s.dir, "log")
	log, err := os.Create(s.log)
	check(t, err)
	defer log.Close()
	cmd := command(t, binary, append(flags, "--listen", "127.0.0.1:0")...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, append(cmd.Env, env...), log
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it

	line, _ := bufio.NewReader(stdout).ReadString('\n')
	address, err := url.Parse(regexp.MustCompile(`postgres://\S+`).FindString(line))
	if err != nil || address.Port() == "" {
		t.Fatalf("the server printed %q, and logged %s", line, readFile(t, s.log))
	}
	s.port = address.Port()
	return s
}

// startDocumented starts the server that the page's programs expect.
func startDocumented(t *testing.T) site {
	t.Helper()
	return startSite(t, nil, strings.Fields(snippet(t, "## Clients"))[1:]...)
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	check(t, err)
	return string(content)
}

// snippet returns the first block of code below a heading of docs/connecting.md.
func snippet(t *testing.T, heading string) string {
	t.Helper()
	block := regexp.MustCompile("(?ms)^" + regexp.QuoteMeta(heading) + "$.*?^```\\w+\n(.*?)^```")
	match := block.FindStringSubmatch(readFile(t, "../docs/connecting.md"))
	if match == nil {
		t.Fatalf("no code below %q", heading)
	}
	return match[1]
}

// aim points code at the site's port instead of the default one.
func (s site) aim(t *testing.T, code string) string {
	t.Helper()
	if !strings.Contains(code, "127.0.0.1") || strings.Count(code, "5432") != 1 {
		t.Fatalf("the code must name 127.0.0.1, and the port 5432 once:\n%s", code)
	}
	return strings.Replace(code, "5432", s.port, 1)
}

func (s site) command(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := command(t, program, args...)
	cmd.Dir, cmd.Env = s.dir, append(cmd.Env, "AWS_EC2_METADATA_DISABLED=true")
	return cmd
}

// shell prepares a script that finds dsql-local and the given psql on its path.
func (s site) shell(t *testing.T, psql, script string) *exec.Cmd {
	cmd := s.command(t, "bash", "-c", s.aim(t, script))
	cmd.Env = append(cmd.Env, "PATH="+strings.Join([]string{filepath.Dir(binary), filepath.Dir(psql), os.Getenv("PATH")}, ":"))
	return cmd
}

// node prepares a module that can import the packages in node/.
func (s site) node(t *testing.T, code string) *exec.Cmd {
	t.Helper()
	node := findProgram(t, "node", "")
	modules, err := filepath.Abs("node/node_modules")
	check(t, err)
	if _, err := os.Stat(filepath.Join(modules, "@aws/aurora-dsql-node-postgres-connector")); err != nil {
		missing(t, "AWS's connector is not installed: run npm ci in clients/node")
	}
	check(t, os.Symlink(modules, filepath.Join(s.dir, "node_modules")))
	check(t, os.WriteFile(filepath.Join(s.dir, "main.mjs"), []byte(s.aim(t, code)), 0o600))
	return s.command(t, node, "--test-reporter=tap", "main.mjs")
}

func wantPrinted(t *testing.T, cmd *exec.Cmd, succeeds bool, want string) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(out), want) {
		t.Errorf("%v: want %q, got %v:\n%s", cmd.Args, want, err, out)
	}
}

const versionLine = "PostgreSQL 16\n"

func TestDocumentedPsql(t *testing.T) {
	eachPsql(t, func(t *testing.T, psql, _ string) {
		wantPrinted(t, startSite(t, nil).shell(t, psql, snippet(t, "# Connecting")), true, versionLine)

		s, script := startDocumented(t), snippet(t, "### psql")
		edited := func(pairs ...string) *exec.Cmd {
			return s.shell(t, psql, strings.NewReplacer(pairs...).Replace(script))
		}
		wantPrinted(t, edited(), true, versionLine)
		wantPrinted(t, edited("verify-full", "disable"), false, "SSL is mandatory")
		wantPrinted(t, edited("token admin", "token app"), false, "HINT:  Wrong user to action mapping. user: admin, action: DbConnect\n")

		for statement := range strings.Lines(snippet(t, "## What `--auth token` checks")) {
			wantPrinted(t, edited("admin", "app"), false, "access denied")
			output(t, edited("SELECT version()", statement))
		}
		wantPrinted(t, edited("admin", "app", "version()", "current_user"), true, " app\n")
	})
}

// goProgram builds a program, and prepares to run it.
func (s site) goProgram(t *testing.T, code string) *exec.Cmd {
	t.Helper()
	source, program := filepath.Join(s.dir, "main.go"), filepath.Join(s.dir, "main")
	check(t, os.WriteFile(source, []byte(s.aim(t, code)), 0o600))
	output(t, exec.CommandContext(t.Context(), "go", "build", "-o", program, source))
	return s.command(t, program)
}

func TestDocumentedPgx(t *testing.T) {
	wantPrinted(t, startDocumented(t).goProgram(t, snippet(t, "### pgx")), true, versionLine)
}

func TestDocumentedPgxConnector(t *testing.T) {
	code := snippet(t, "### AWS's connector for pgx")
	cmd := startDocumented(t).goProgram(t, code)
	cmd.Env = append(cmd.Env, regexp.MustCompile(`[A-Z_]+=\S+`).FindAllString(code, -1)...)
	wantPrinted(t, cmd, true, versionLine)
}

func TestDocumentedHostOfThePythonConnector(t *testing.T) {
	python, s := filepath.Join(pythonBin(t), "python"), startDocumented(t)
	cmd := s.command(t, python, "-c", s.aim(t, snippet(t, "### AWS's connector for Python")))
	cmd.Env = append(cmd.Env, "PGPASSWORD="+strings.TrimSpace(output(t, s.command(t, binary, "token", "admin"))))
	wantPrinted(t, cmd, true, versionLine)
}

func TestDocumentedNodeConnector(t *testing.T) {
	code := snippet(t, "### AWS's connector for node-postgres")
	wantPrinted(t, startDocumented(t).node(t, code), true, versionLine)
	// A server that asks for no password serves the connector too.
	wantPrinted(t, startSite(t, nil, "--tls-dir", "dsql-tls").node(t, code), true, versionLine)
}

func TestNodeConnector(t *testing.T) {
	s := startSite(t, []string{"DSQL_LOCAL_AUTH=token", "DSQL_LOCAL_TLS_DIR=tls"})
	cmd := s.node(t, readFile(t, "node/connector.js"))
	cmd.Env = append(cmd.Env, "NODE_EXTRA_CA_CERTS=tls/ca.pem", "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy", "AWS_SESSION_TOKEN=dummy+/=")
	wantPrinted(t, cmd, true, "\n# pass 4\n")
}

// selfSigned writes the certificate of net/http/httptest, which names 127.0.0.1, and its RSA key.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	check(t, err)
	dir := t.TempDir()
	certFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	check(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	check(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certFile, keyFile
}

func TestPsqlWithPasswordAndOwnCertificate(t *testing.T) {
	certFile, keyFile := selfSigned(t)
	s := startSite(t, []string{
		"DSQL_LOCAL_PASSWORD=s3cret", "DSQL_LOCAL_LOG_LEVEL=debug",
		"DSQL_LOCAL_TLS_CERT=" + certFile, "DSQL_LOCAL_TLS_KEY=" + keyFile,
	})
	eachPsql(t, func(t *testing.T, psql, _ string) {
		script := ` psql -w "postgres://admin@127.0.0.1:5432/postgres?sslmode=verify-full&sslrootcert=` + certFile + `" -c "SELECT version()"`
		wantPrinted(t, s.shell(t, psql, "PGPASSWORD=s3cret"+script), true, versionLine)
		wantPrinted(t, s.shell(t, psql, "PGPASSWORD=s3cret2"+script), false, "password authentication failed")
		wantPrinted(t, s.shell(t, psql, script), false, "no password supplied")
		if log := readFile(t, s.log); !strings.Contains(log, "refused") || strings.Contains(log, "s3cret") {
			t.Errorf("the log is:\n%s", log)
		}
	})
}

func TestHealthChecks(t *testing.T) {
	// Compose passes an unset password on as an empty variable.
	ready := startSite(t, []string{"DSQL_LOCAL_AUTH=token", "DSQL_LOCAL_PASSWORD="})
	// An open port that never answers stands for a server that fails while loading.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer silent.Close()
	go func() {
		for socket, err := silent.Accept(); err == nil; socket, err = silent.Accept() {
			socket.Close()
		}
	}()
	_, silentPort, _ := net.SplitHostPort(silent.Addr().String())

	for _, file := range []string{"../docker-compose.yml", "../Dockerfile"} {
		_, quoted, _ := strings.Cut(regexp.MustCompile(`"bash", "-c", ".*"`).FindString(readFile(t, file)), `"-c", `)
		probe, err := strconv.Unquote(quoted)
		check(t, err)
		probe = strings.Replace(probe, "${DSQL_LOCAL_LISTEN##*:}", "5432", 1)
		wantPrinted(t, ready.command(t, "bash", "-c", ready.aim(t, probe)), true, "")
		wantPrinted(t, ready.command(t, "bash", "-c", site{port: silentPort}.aim(t, probe)), false, "")
	}
	equal(t, "log", readFile(t, ready.log), "")
}
