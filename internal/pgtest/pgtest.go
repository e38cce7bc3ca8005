// Package pgtest provides a real PostgreSQL 16, the reference for SQL results.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// nobody is the user and group that run PostgreSQL when we are root, which it
// refuses to be.
const nobody = 65534

// Start runs a throwaway server on loopback from the programs in bin, with the
// C locale and a superuser named admin.
func Start(bin string) (url string, stop func(), err error) {
	port, err := freePort()
	if err != nil {
		return "", nil, err
	}
	dir, err := os.MkdirTemp("", "pgtest")
	if err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = run(bin, dir, "pg_ctl", "-m", "immediate", "stop") // it may never have started
		_ = os.RemoveAll(dir)
	}
	if os.Geteuid() == 0 {
		err = os.Chown(dir, nobody, nobody)
	}
	if err == nil {
		err = run(bin, dir, "initdb", "-U", "admin", "-A", "trust", "--locale=C", "-E", "UTF8", "--no-sync")
	}
	if err == nil {
		options := fmt.Sprintf("-h 127.0.0.1 -p %d -k '' -c fsync=off -c jit=off -c timezone=UTC", port)
		err = run(bin, dir, "pg_ctl", "-w", "-l", filepath.Join(dir, "log"), "-o", options, "start")
	}
	if err != nil {
		stop()
		return "", nil, err
	}
	return fmt.Sprintf("postgres://admin@127.0.0.1:%d/postgres", port), stop, nil
}

func run(bin, dir, program string, args ...string) error {
	path, err := filepath.Abs(filepath.Join(bin, program))
	if err != nil {
		return err
	}
	cmd := exec.Command(path, append([]string{"-D", dir}, args...)...)
	cmd.Dir = dir
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

func freePort() (int, error) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}

// NewDatabase creates an empty database on a server, and returns its URL and a
// function that drops it.
func NewDatabase(server string) (string, func(), error) {
	u, err := url.Parse(server)
	if err != nil {
		return "", nil, err
	}
	name := "test_" + strings.ToLower(rand.Text())
	if err := execute(server, "CREATE DATABASE "+name+" TEMPLATE template0 LOCALE 'C' ENCODING 'UTF8'"); err != nil {
		return "", nil, err
	}
	query := u.Query()
	query.Set("timezone", "UTC")
	u.Path, u.RawQuery = name, query.Encode()
	return u.String(), func() { _ = execute(server, "DROP DATABASE "+name+" WITH (FORCE)") }, nil
}

func execute(server, sql string) error {
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if version := conn.ParameterStatus("server_version"); !strings.HasPrefix(version, "16.") {
		return fmt.Errorf("the server is PostgreSQL %s, and DSQL follows 16", version)
	}
	return conn.Exec(ctx, sql).Close()
}

// BinVariable names the environment variable that tells tests where the
// programs of PostgreSQL 16 are.
const BinVariable = "DSQL_LOCAL_TEST_POSTGRES_BIN"

// Server starts a server that stops when the test ends, and returns its URL.
// Without BinVariable it skips the test.
func Server(t testing.TB) string {
	t.Helper()
	bin := os.Getenv(BinVariable)
	if bin == "" {
		t.Skipf("set %s to compare with PostgreSQL 16", BinVariable)
	}
	url, stop, err := Start(bin)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return url
}
