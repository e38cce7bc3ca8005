package server

import (
	"log/slog"
	"net"
	"sync"

	"github.com/dsql-local/dsql-local/sql"
)

// maxLoadedMessage is PostgreSQL's own limit, so any statement of a dump fits.
const maxLoadedMessage = 1<<30 - 1

// Loader returns the client's end of a loading connection to db (see
// sql.Database.ConnectLoader), and a function that ends it. The connection is a
// pipe in memory, out of reach of other processes, and takes no TLS or password.
func Loader(db *sql.Database, log *slog.Logger) (client net.Conn, stop func()) {
	return pipe(db, log, true)
}

// Pipe is Loader for an ordinary connection, which all of DSQL's rules bind.
func Pipe(db *sql.Database) (client net.Conn, stop func()) { return pipe(db, nil, false) }

func pipe(db *sql.Database, log *slog.Logger, loading bool) (client net.Conn, stop func()) {
	client, socket := net.Pipe()
	l := &pipeListener{address: socket.LocalAddr(), sockets: make(chan net.Conn, 1)}
	queued := pipeSocket{socket, make(chan []byte, queuedWrites), loading}
	go queued.deliver()
	l.sockets <- queued
	s := Start(db, l, Options{Logger: log})
	return client, func() {
		_ = client.Close() // a pipe's Close never fails
		s.Close()
	}
}

// pipeSocket is the server's end of that pipe. Its writes are queued, as a
// real socket's are: a client that is still sending the rows of a failed COPY
// reads nothing, and without a queue each side would wait for the other.
type pipeSocket struct {
	net.Conn
	// queue ends with nil.
	queue   chan []byte
	loading bool
}

const queuedWrites = 16

func (s pipeSocket) Write(p []byte) (int, error) {
	s.queue <- append([]byte{}, p...)
	return len(p), nil
}

func (s pipeSocket) Close() error {
	s.queue <- nil
	return nil
}

func (s pipeSocket) deliver() {
	for p := <-s.queue; p != nil; p = <-s.queue {
		_, _ = s.Conn.Write(p) // fails once the client has gone, which the next read shows
	}
	_ = s.Conn.Close()
}

// open opens the connection to db that the socket calls for.
func (c *conn) open(db *sql.Database, login sql.Login) (*sql.Conn, error) {
	if socket, ok := c.socket.(pipeSocket); !ok || !socket.loading {
		return db.Connect(login, c)
	}
	c.newDecoder(maxLoadedMessage)
	return db.ConnectLoader(login, c)
}

// pipeListener accepts the sockets that it is given.
type pipeListener struct {
	address net.Addr
	sockets chan net.Conn
	closing sync.Once
}

func (l *pipeListener) Addr() net.Addr { return l.address }

func (l *pipeListener) Accept() (net.Conn, error) {
	if socket, ok := <-l.sockets; ok {
		return socket, nil
	}
	return nil, net.ErrClosed
}

func (l *pipeListener) Close() error {
	l.closing.Do(func() { close(l.sockets) })
	return nil
}
