// Package pgtest provides a real PostgreSQL 16, the reference for SQL results.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// nobody is the user and group that run PostgreSQL when we are root, which it
// refuses to be.
const nobody = 65534

// Start runs a throwaway server on loopback from the programs in bin, with the
// C locale and a superuser named admin. Each setting is name=value.
func Start(bin string, settings ...string) (url string, stop func(), err error) {
	bin, err = filepath.Abs(bin)
	if err != nil {
		return "", nil, err
	}
	dir, err := os.MkdirTemp("", "pgtest")
	if err != nil {
		return "", nil, err
	}
	var halt func()
	err = initialize(bin, dir)
	if err == nil {
		url, halt, err = serve(bin, dir, settings)
	}
	if err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	return url, func() {
		halt()
		_ = os.RemoveAll(dir)
	}, nil
}

func initialize(bin, dir string) error {
	if os.Geteuid() == 0 {
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return err
		}
	}
	if out, err := command(bin, dir, "initdb", "-U", "admin", "-A", "trust", "--locale=C", "-E", "UTF8", "--no-sync").CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return nil
}

// serve returns as soon as the server admits a client. pg_ctl looks only ten
// times a second, which would count against PostgreSQL in a benchmark.
func serve(bin, dir string, settings []string) (url string, halt func(), err error) {
	port, err := freePort()
	if err != nil {
		return "", nil, err
	}
	cmd := command(bin, dir, "postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(port), "-k", "")
	for _, setting := range append([]string{"fsync=off", "jit=off", "timezone=UTC"}, settings...) {
		cmd.Args = append(cmd.Args, "-c", setting)
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return "", nil, err
	}
	defer log.Close()
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	running, exited := context.WithCancelCause(context.Background())
	go func() { exited(cmd.Wait()) }()
	halt = func() {
		_ = cmd.Process.Signal(syscall.SIGQUIT) // it may have ended already
		<-running.Done()
	}
	ctx, cancel := context.WithTimeout(running, time.Minute)
	defer cancel()
	for url = fmt.Sprintf("postgres://admin@127.0.0.1:%d/postgres", port); ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if conn, err := pgconn.Connect(ctx, url+"?sslmode=disable"); err == nil {
			_ = conn.Close(ctx)
			return url, halt, nil
		}
	}
	halt()
	out, err := os.ReadFile(log.Name())
	return "", nil, errors.Join(fmt.Errorf("postgres: %w\n%s", context.Cause(ctx), out), err)
}

func command(bin, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(bin, program), append([]string{"-D", dir}, args...)...)
	cmd.Dir = dir
	if os.Geteuid() == 0 {
		runAsNobody(cmd)
	}
	return cmd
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
