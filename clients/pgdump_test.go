package clients

import (
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

// TestPgDump dumps a database, loads the dump into another server, and dumps that.
func TestPgDump(t *testing.T) {
	program := findProgram(t, "pg_dump", "(PostgreSQL) 16.")
	dump := func(server string) string {
		text := output(t, command(t, program, startDumpProxy(t, server)))
		return regexp.MustCompile(`(?m)^\\(un)?restrict .*`).ReplaceAllString(text, "")
	}
	first := dump(startLibrary(t))
	for _, want := range []string{
		"CREATE DOMAIN public.isbn AS character varying(13)", "CREATE FUNCTION public.books_since(since integer DEFAULT 2000)",
		"CREATE VIEW public.recent_book AS", "CREATE TABLE lending.loan", "1\tAusten\t1775-12-16", "ON DELETE CASCADE",
		"SELECT pg_catalog.setval('public.author_id_seq', 2, true)",
	} {
		if !strings.Contains(first, want) {
			t.Errorf("the dump lacks %q", want)
		}
	}
	if system := regexp.MustCompile(`.*(\bsys\b|GRANT).*`).FindString(first); system != "" {
		t.Errorf("the dump has %q", system)
	}
	path := filepath.Join(t.TempDir(), "dump.sql")
	check(t, os.WriteFile(path, []byte(first), 0o644))
	equal(t, "the second dump", dump(startServerWith(t, []string{"--init", path})), first)
}

// startDumpProxy returns a URL for one connection to the server, on which the
// statements of pg_dump that DSQL refuses are replaced.
func startDumpProxy(t *testing.T, server string) string {
	address, err := url.Parse(server)
	check(t, err)
	upstream, err := net.Dial("tcp", address.Host)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _, _ = listener.Close(), upstream.Close() })
	go func() {
		if client, err := listener.Accept(); err == nil {
			defer client.Close()
			go func() { _, _ = io.Copy(client, upstream) }()
			relayQueries(pgproto3.NewBackend(client, client), pgproto3.NewFrontend(upstream, upstream))
		}
	}()
	address.Host, address.RawQuery = listener.Addr().String(), "sslmode=disable&gssencmode=disable"
	return address.String()
}

func relayQueries(from *pgproto3.Backend, to *pgproto3.Frontend) {
	prepared := map[string]string{}
	for msg, err := from.ReceiveStartupMessage(); err == nil; msg, err = from.Receive() {
		if query, ok := msg.(*pgproto3.Query); ok {
			query.String = allowedQuery(query.String, prepared)
		}
		to.Send(msg)
		if to.Flush() != nil {
			return
		}
	}
}

var (
	refusedSetup = regexp.MustCompile(`^(LOCK |SET (TRANSACTION|\w+_timeout|synchronize_seqscans|row_security))|restrict_nonsystem`)
	prepare      = regexp.MustCompile(`(?s)^PREPARE (\w+)\(.*?\) AS(.*)`)
	execute      = regexp.MustCompile(`^EXECUTE (\w+)\((.*)\)`)
)

// allowedQuery does what AWS's proxy does, and also stands in for PREPARE and
// EXECUTE, with which pg_dump reads functions and domains.
func allowedQuery(query string, prepared map[string]string) string {
	const idle = "SET application_name = pg_dump"
	if m := prepare.FindStringSubmatch(query); m != nil {
		prepared[m[1]] = m[2]
		return idle
	}
	if m := execute.FindStringSubmatch(query); m != nil {
		return strings.ReplaceAll(prepared[m[1]], "$1", m[2])
	}
	if !refusedSetup.MatchString(query) {
		return query
	}
	if strings.HasPrefix(query, "SELECT") {
		return "SELECT NULL"
	}
	return idle
}
