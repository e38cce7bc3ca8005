// Package socket makes short exchanges over TCP cheaper, where the system allows.
package socket

import "net"

// Direct returns a listener whose connections cost less to read and write. Each
// takes one Read and one Write at a time.
func Direct(l net.Listener) net.Listener { return listener{l} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return direct(conn), nil
}
