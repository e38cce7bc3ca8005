package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/pgtest"
)

// server is a running dsql-local or PostgreSQL, with one open connection.
type server struct {
	config
	postgres bool
	// address is a URL without its database.
	address string
	// pid is dsql-local's process.
	pid  int
	conn *pgx.Conn
	halt func()
}

// start runs an empty server. Only a durable one waits for the disk.
func start(ctx context.Context, c config, postgres, durable bool) (*server, error) {
	s := &server{config: c, postgres: postgres}
	launch := s.launchLocal
	if postgres {
		launch = s.launchPostgres
	}
	url, err := launch(durable)
	if err != nil {
		return nil, err
	}
	s.address = strings.TrimSuffix(url, "postgres")
	s.conn, err = pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		s.halt()
		return nil, err
	}
	return s, nil
}

func (s *server) launchPostgres(durable bool) (url string, err error) {
	safety := "off"
	if durable {
		safety = "on"
	}
	url, s.halt, err = pgtest.Start(s.bin, "shared_buffers=1GB", "fsync="+safety, "synchronous_commit="+safety, "full_page_writes="+safety)
	return url, err
}

func (s *server) launchLocal(durable bool) (string, error) {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return "", err
	}
	cmd := exec.Command(s.binary, "--listen", "127.0.0.1:0", "--log-level", "warn")
	if durable {
		cmd.Args = append(cmd.Args, "--data-dir", filepath.Join(dir, "data"))
	}
	// A developer's own settings could point the server at data that matters.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "DSQL_LOCAL_") })
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", errors.Join(err, os.Remove(dir))
	}
	s.pid, s.halt = cmd.Process.Pid, func() {
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()
		_ = os.RemoveAll(dir)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url, ready := strings.CutPrefix(strings.TrimSpace(line), "dsql-local is ready at ")
	if !ready {
		s.halt()
		return "", errors.New("dsql-local did not start")
	}
	return url, nil
}

func (s *server) stop() {
	_ = s.conn.Close(context.Background())
	s.halt()
}

func (s *server) url(database string) string { return s.address + database + "?sslmode=disable" }

func (s *server) exec(ctx context.Context, statements ...string) error {
	_, err := s.query(ctx, statements...)
	return err
}

// query sends each statement as a simple query, and returns a line for each row.
func (s *server) query(ctx context.Context, statements ...string) (string, error) {
	var lines []string
	for _, statement := range statements {
		results, err := s.conn.PgConn().Exec(ctx, statement).ReadAll()
		if err != nil {
			return "", fmt.Errorf("%s: %w", statement, err)
		}
		for _, result := range results {
			for _, row := range result.Rows {
				lines = append(lines, string(bytes.Join(row, []byte("|"))))
			}
		}
	}
	return strings.Join(lines, "\n"), nil
}

// createIndex builds an index and waits for it. The statement says ASYNC, for
// which PostgreSQL gets the other keyword.
func (s *server) createIndex(ctx context.Context, statement, other string) error {
	if s.postgres {
		return s.exec(ctx, strings.Replace(statement, "ASYNC", other, 1))
	}
	job, err := s.query(ctx, statement)
	if err != nil {
		return err
	}
	return s.await(ctx, job)
}

func (s *server) await(ctx context.Context, job string) error {
	succeeded, err := s.query(ctx, "CALL sys.wait_for_job('"+job+"')")
	if err == nil && succeeded != "t" {
		return fmt.Errorf("job %s failed", job)
	}
	return err
}

// settle does now what the server would do later, in the other's turn.
func (s *server) settle(ctx context.Context) error {
	if s.postgres {
		return s.exec(ctx, "VACUUM ANALYZE", "CHECKPOINT")
	}
	jobs, err := s.query(ctx, "SELECT job_id FROM sys.jobs WHERE status IN ('submitted', 'processing')")
	for job := range strings.FieldsSeq(jobs) {
		err = errors.Join(err, s.await(ctx, job))
	}
	return err
}
