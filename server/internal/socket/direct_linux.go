package socket

import (
	"io"
	"net"
	"syscall"
	"unsafe"
)

// directConn reads and writes a socket without telling Go's scheduler, which is
// safe as the socket never blocks. A write over loopback wakes the client, which
// often takes the writer's core. The scheduler would mistake that for a blocked
// call, and wake another thread for every few messages.
type directConn struct {
	*net.TCPConn
	raw         syscall.RawConn
	read, write transfer
	poller      *poller
}

// transfer is a read or a write under way. A connection has one of each at a time.
type transfer struct {
	call  uintptr
	buf   []byte
	n     int
	errno syscall.Errno
	// try makes one attempt. It is a method, bound once.
	try func(fd uintptr) bool
}

func direct(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	c := &directConn{TCPConn: tcp, raw: raw, read: transfer{call: syscall.SYS_READ}, write: transfer{call: syscall.SYS_WRITE}}
	c.read.try, c.write.try, c.poller = c.attemptRead, c.write.attempt, new(poller)
	return c
}

func (c *directConn) attemptRead(fd uintptr) bool {
	return c.read.attempt(fd) || c.poller.poll(func() bool { return c.read.attempt(fd) })
}

// attempt makes the call, and reports whether the socket was ready for it.
func (t *transfer) attempt(fd uintptr) bool {
	for {
		n, _, errno := syscall.RawSyscall(t.call, fd, uintptr(unsafe.Pointer(&t.buf[0])), uintptr(len(t.buf)))
		t.n, t.errno = int(n), errno
		if errno != syscall.EINTR {
			return errno != syscall.EAGAIN
		}
	}
}

func (t *transfer) run(buf []byte, whenReady func(func(uintptr) bool) error) (int, error) {
	t.buf = buf
	err := whenReady(t.try)
	t.buf = nil
	if err != nil {
		return 0, err
	}
	if t.errno != 0 {
		return 0, t.errno
	}
	return t.n, nil
}

func (c *directConn) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	n, err := c.read.run(p, c.raw.Read)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (c *directConn) Write(p []byte) (done int, err error) {
	for n := 0; done < len(p) && err == nil; done += n {
		n, err = c.write.run(p[done:], c.raw.Write)
	}
	return done, err
}
