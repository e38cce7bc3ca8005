package client

import (
	"context"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/server/cert"
	"github.com/dsql-local/dsql-local/sql"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// mock is a server without TLS. It asks answer about each login, as "", and each
// query, and a nil error lets that pass.
func mock(t *testing.T, answer func(query string) *pgproto3.ErrorResponse) (address string) {
	listener := listen(t)
	serve := func(socket net.Conn) {
		defer socket.Close()
		backend := pgproto3.NewBackend(socket, socket)
		message, err := backend.ReceiveStartupMessage()
		if _, wantsTLS := message.(*pgproto3.SSLRequest); wantsTLS {
			_, _ = socket.Write([]byte("N"))
			return
		}
		for ; err == nil; message, err = backend.Receive() {
			var text string
			var success pgproto3.BackendMessage = &pgproto3.AuthenticationOk{}
			switch m := message.(type) {
			case *pgproto3.Query:
				text, success = m.String, &pgproto3.CommandComplete{}
			case *pgproto3.Terminate:
				return
			}
			if failure := answer(text); failure != nil {
				success = failure
			}
			backend.Send(success)
			backend.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
			_ = backend.Flush() // the next read fails too
		}
	}
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go serve(socket)
		}
	}()
	return listener.Addr().String()
}

func TestRemoteServersAreVerified(t *testing.T) {
	db, err := sql.Open(sql.Options{})
	check(t, err)
	defer db.Close()
	source, listener := cert.Generate("db.test"), listen(t)
	defer server.Start(db, listener, server.Options{Certificate: source}).Close()
	bundle, err := source()
	check(t, err)
	root := filepath.Join(t.TempDir(), "root.pem")
	check(t, os.WriteFile(root, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: bundle.Root.Raw}), 0o600))
	secure, plain := listener.Addr().String(), mock(t, func(string) *pgproto3.ErrorResponse { return nil })

	for _, c := range []struct {
		address, dsn, variable string
		connects               bool
	}{
		{plain, "postgres://admin@db.test/postgres", "", false},
		{plain, "host=db.test password='sslmode=disable'", "", false},
		{plain, "host=localhost,db.test", "", false},
		{secure, "postgres://admin@db.test/postgres?application_name=x", "", false},
		{secure, "postgres://admin@db.test/postgres?sslnegotiation=direct", "", false},
		{secure, "postgres://admin@other.test/postgres?sslrootcert=" + root, "", false},
		{secure, "postgres://admin@db.test/postgres?sslrootcert=" + root, "", true},
		{secure, "postgres://admin@db.test/postgres?sslmode=require", "", true},
		{plain, "postgres://admin@db.test/postgres?sslmode=prefer", "", true},
		{plain, "host=db.test sslmode = prefer", "", true},
		{plain, "host=db.test", "prefer", true},
		{plain, "host=LocalHost", "", true},
		{plain, "postgres://[::1]", "", true},
	} {
		t.Setenv("PGSSLMODE", c.variable)
		config, err := Options{DSN: c.dsn}.config()
		check(t, err)
		// Whatever its name, the host is the test's own server.
		config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{c.address}, nil }
		conn, err := connect(t.Context(), config)
		if err == nil {
			check(t, conn.Close(t.Context()))
		}
		if (err == nil) != c.connects || err != nil && !strings.Contains(err.Error(), verifyHint) {
			t.Errorf("%s: got %v", c.dsn, err)
		}
	}
}

func TestLoginIsRetriedOnlyIfTheServerAsks(t *testing.T) {
	for refusal, attempts := range map[*pgproto3.ErrorResponse]int32{
		{Code: "53400", Message: "Unable to accept connection, rate exceeded."}:                           3,
		{Code: "08006", Message: "unable to accept connection, waking up cluster, please retry later"}:    3,
		{Code: "08006", Message: "unable to accept connection, access denied", Hint: "Signature expired"}: 1,
	} {
		var logins atomic.Int32
		address := mock(t, func(query string) *pgproto3.ErrorResponse {
			if query == "" && logins.Add(1)%3 != 0 {
				return refusal
			}
			return nil
		})
		o := Options{DSN: "postgres://admin@" + address + "?sslmode=disable", RetryTimeout: time.Minute}
		conn, err := Connect(t.Context(), o)
		if logins.Load() != attempts || attempts == 1 && !strings.Contains(err.Error(), "HINT: Signature expired") {
			t.Errorf("%s: %d logins, and %v", refusal.Message, logins.Load(), err)
		}
		if err == nil {
			conn.Close()
		}
		logins.Store(0)
		lost := &Conn{options: o}
		if err := lost.Retry(t.Context(), func() error { return nil }); logins.Load() != attempts {
			t.Errorf("%s: %d logins on reconnecting, and %v", refusal.Message, logins.Load(), err)
		}
		lost.Close()
	}
}

func TestUnavailableServer(t *testing.T) {
	for _, failing := range []string{"WORK", "COMMIT"} {
		var failed atomic.Bool
		address := mock(t, func(query string) *pgproto3.ErrorResponse {
			if query == failing && !failed.Swap(true) {
				return &pgproto3.ErrorResponse{Severity: "ERROR", Code: "XX000", Message: "server unavailable"}
			}
			return nil
		})
		// Even an attempt that outlasts the timeout gets another.
		conn, err := Connect(t.Context(), Options{DSN: "postgres://admin@" + address, RetryTimeout: time.Nanosecond})
		check(t, err)
		unconfirmed := false
		check(t, conn.Retry(t.Context(), func() error {
			err := conn.Transact(t.Context(), "BEGIN", func() error { return conn.Exec(t.Context(), "WORK").Close() })
			unconfirmed = unconfirmed || errors.Is(err, ErrUnconfirmed)
			return err
		}))
		if conn.Retries != 1 || unconfirmed != (failing == "COMMIT") {
			t.Errorf("%s: %d retries, and unconfirmed is %v", failing, conn.Retries, unconfirmed)
		}
		conn.Close()
	}
}
