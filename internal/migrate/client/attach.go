package client

import (
	"cmp"
	"context"
	"fmt"
	"net"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgproto3"
)

// Login says who attaches to a server. An empty User is the administrator.
type Login struct {
	User, Password string
	OnNotice       pgconn.NoticeHandler
}

// Attach logs in on a socket to a server of this process. It does the handshake
// itself, because pgx cannot be kept from reading PGSERVICE and the other PG*
// variables, which are meant for other servers.
func Attach(ctx context.Context, socket net.Conn, login Login) (*pgconn.PgConn, error) {
	started := &pgconn.HijackedConn{
		Conn:              socket,
		Frontend:          pgproto3.NewFrontend(socket, socket),
		ParameterStatuses: map[string]string{},
		Config: &pgconn.Config{
			BuildFrontend: pgproto3.NewFrontend,
			OnNotice:      login.OnNotice,
			OnPgError:     func(_ *pgconn.PgConn, e *pgconn.PgError) bool { return e.Severity != "FATAL" },
			// pgx dials only to cancel a query, and hanging up does that as well.
			DialFunc: func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed },
			BuildContextWatcherHandler: func(*pgconn.PgConn) ctxwatch.Handler {
				return &pgconn.DeadlineContextWatcherHandler{Conn: socket}
			},
		},
	}
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	defer stop()
	if err := login.handshake(started); err != nil {
		_ = socket.Close() // the first error is the one to report
		return nil, err
	}
	return pgconn.Construct(started)
}

func (l Login) handshake(conn *pgconn.HijackedConn) error {
	parameters := map[string]string{"user": cmp.Or(l.User, "admin"), "database": "postgres"}
	conn.Frontend.Send(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: parameters})
	for {
		if err := conn.Frontend.Flush(); err != nil {
			return err
		}
		message, err := conn.Frontend.Receive()
		if err != nil {
			return err
		}
		switch m := message.(type) {
		case *pgproto3.AuthenticationCleartextPassword:
			conn.Frontend.Send(&pgproto3.PasswordMessage{Password: l.Password})
		case *pgproto3.ParameterStatus:
			conn.ParameterStatuses[m.Name] = m.Value
		case *pgproto3.BackendKeyData:
			conn.PID, conn.SecretKey = m.ProcessID, m.SecretKey
		case *pgproto3.ErrorResponse:
			return pgconn.ErrorResponseToPgError(m)
		case *pgproto3.ReadyForQuery:
			conn.TxStatus = m.TxStatus
			return nil
		case *pgproto3.AuthenticationOk, *pgproto3.NoticeResponse:
		default:
			return fmt.Errorf("the server sent %T while logging in", m)
		}
	}
}
