package server_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgproto3/v2"

	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

const adminPacket = "\x00\x03\x00\x00user\x00admin\x00database\x00postgres\x00\x00"

func withLength(body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body)+4)), body...)
}

// socketPath names a Unix socket, since a fuzzer would use up the TCP ports.
func socketPath(f *testing.F) *net.UnixAddr {
	dir, err := os.MkdirTemp("", "fuzz") // shorter than f.TempDir, as the address must be
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = os.RemoveAll(dir) })
	return &net.UnixAddr{Net: "unix", Name: filepath.Join(dir, "socket")}
}

// converse sends input to a new server, and returns all that it answers. The
// server must log no fault, hang up in time and still admit the next client.
func converse(t *testing.T, address *net.UnixAddr, input []byte) []byte {
	var faults bytes.Buffer
	log := slog.New(slog.NewTextHandler(&faults, &slog.HandlerOptions{Level: slog.LevelError}))
	db, err := sql.Open(sql.Options{Logger: log})
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.ListenUnix(address.Net, address)
	if err != nil {
		t.Fatal(err)
	}
	s := server.Start(db, listener, server.Options{Logger: log})
	defer func() {
		s.Close()
		if db.Close(); faults.Len() > 0 {
			t.Errorf("the server logged %s", &faults)
		}
	}()
	answer := talk(t, address, input)
	if greeting := talk(t, address, withLength([]byte(adminPacket))); !bytes.HasSuffix(greeting, []byte("Z\x00\x00\x00\x05I")) {
		t.Errorf("the next client got %q", greeting)
	}
	return answer
}

func talk(t *testing.T, address *net.UnixAddr, input []byte) []byte {
	socket, err := net.DialUnix(address.Net, nil, address)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	_ = socket.SetDeadline(time.Now().Add(time.Minute))
	go func() {
		_, _ = socket.Write(input) // the server may hang up first
		_ = socket.CloseWrite()
	}()
	answer, err := io.ReadAll(socket)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the server did not hang up")
	}
	return answer
}

// checkAnswer checks that an answer is whole messages, of which none reports a
// fault or follows a fatal error. It returns how many say that the server is ready.
func checkAnswer(t *testing.T, answer []byte) (ready int) {
	fatal := false
	wire := pgproto3.NewFrontend(pgproto3.NewChunkReader(bytes.NewReader(answer)), nil)
	for rest := answer; len(rest) > 0; {
		msg, err := wire.Receive()
		if err != nil || fatal {
			t.Fatalf("the answer ends in %q (error: %v)", rest, err)
		}
		size := 1 + binary.BigEndian.Uint32(rest[1:])
		body := rest[5:size]
		switch rest = rest[size:]; m := msg.(type) {
		case *pgproto3.ReadyForQuery:
			ready++
		case *pgproto3.ErrorResponse:
			// PostgreSQL too says XX000 for an unknown version of JSON's binary formats.
			if m.Code == pgerrcode.InternalError && !strings.HasPrefix(m.Message, "unsupported json") || len(m.UnknownFields) > 0 || !utf8.Valid(body) {
				t.Fatalf("the server sent the error %q", body)
			}
			fatal = m.Severity == "FATAL"
		case *pgproto3.ParameterStatus:
			if !utf8.Valid(body) {
				t.Fatalf("the server reported %q", body)
			}
		}
	}
	return ready
}

// FuzzStartup sends a first packet, with its right length, and then any bytes.
func FuzzStartup(f *testing.F) {
	f.Add([]byte(adminPacket), []byte("Q\x00\x00\x00\x0dSHOW ALL\x00X\x00\x00\x00\x04"))
	f.Add([]byte(adminPacket[:len(adminPacket)-1]+"DateStyle\x00German\x00application_name\x00a\x00client_encoding\x00utf8\x00"+
		"options\x00-c TimeZone=Asia/Tokyo -csearch_path=a,\\ \"b\" -c extra_float_digits=3\x00\x00"), []byte{})
	f.Add([]byte("\x00\x03\x00\x02user\x00sam\x00_pq_.x\x001\x00\x00"), []byte{})
	f.Add([]byte("\x04\xd2\x16\x2e\x00\x00\x00\x01abcd"), []byte{})    // cancel
	f.Add([]byte("\x04\xd2\x16\x2f"), []byte("\x16\x03\x01\x00\x01x")) // TLS
	f.Add([]byte("\x04\xd2\x16\x30"), withLength([]byte(adminPacket))) // GSS
	address := socketPath(f)
	f.Fuzz(func(t *testing.T, packet, rest []byte) {
		answer := bytes.TrimLeft(converse(t, address, append(withLength(packet), rest...)), "N")
		if bytes.HasPrefix(answer, []byte("S")) {
			return // the rest is TLS
		}
		if bytes.HasPrefix(answer, []byte("v")) { // NegotiateProtocolVersion, which the client library lacks
			answer = answer[1+binary.BigEndian.Uint32(answer[1:]):]
		}
		checkAnswer(t, answer)
	})
}

// FuzzMessages logs in and sends messages. Its input divides them by a
// separator in place of lengths, so that most changes reach past the framing.
func FuzzMessages(f *testing.F) {
	separator := []byte{0xfe}
	table := query("CREATE TABLE t (a int PRIMARY KEY, b text)")
	for _, seed := range []messages{
		{
			&pgproto3.Parse{Name: "s", Query: "SELECT $1, $2::date FROM generate_series(1, 3)", ParameterOIDs: []uint32{23}},
			&pgproto3.Describe{ObjectType: 'S', Name: "s"},
			&pgproto3.Bind{
				DestinationPortal: "p", PreparedStatement: "s", ParameterFormatCodes: []int16{1, 0},
				Parameters: [][]byte{{0, 0, 0, 1}, []byte("2024-01-01")}, ResultFormatCodes: []int16{1},
			},
			&pgproto3.Describe{ObjectType: 'P', Name: "p"}, &pgproto3.Execute{Portal: "p", MaxRows: 2}, &pgproto3.Flush{},
			&pgproto3.Execute{Portal: "p"}, &pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Sync{},
		},
		{table, query("COPY t FROM STDIN"), &pgproto3.CopyData{Data: []byte("1\ta\n")}, &pgproto3.CopyDone{}, query("COPY t TO STDOUT")},
		{
			table, query("BEGIN"), &pgproto3.Parse{Query: "COPY t FROM STDIN"}, &pgproto3.Bind{}, &pgproto3.Execute{}, &pgproto3.Sync{},
			&pgproto3.CopyFail{Message: "no"}, &pgproto3.Sync{}, query("ROLLBACK; SELECT 1"),
		},
		{
			table, &pgproto3.Parse{Query: "INSERT INTO t VALUES (1, $1) RETURNING *"}, &pgproto3.Bind{Parameters: [][]byte{nil}},
			&pgproto3.Execute{MaxRows: 1}, query("CREATE INDEX ASYNC ON t (b)"), &pgproto3.FunctionCall{Function: 1}, &pgproto3.Terminate{},
		},
	} {
		var input []byte
		for _, msg := range seed {
			encoded, err := msg.Encode(nil)
			if err != nil {
				f.Fatal(err)
			}
			input = slices.Concat(input, encoded[:1], encoded[5:], separator)
		}
		f.Add(input)
	}
	address := socketPath(f)
	f.Fuzz(func(t *testing.T, script []byte) {
		input, cycles := withLength([]byte(adminPacket)), 1
		for msg := range bytes.SplitSeq(script, separator) {
			if len(msg) == 0 {
				continue
			}
			if input = append(append(input, msg[0]), withLength(msg[1:])...); bytes.ContainsAny(msg[:1], "QSF") {
				cycles++
			}
		}
		if ready := checkAnswer(t, converse(t, address, input)); ready < 1 || ready > cycles {
			t.Fatalf("the server was ready %d times in %d cycles", ready, cycles)
		}
	})
}
