package dsqltest

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// poolSize is fixed, so that no test deadlocks only on a machine with few cores.
	poolSize = 100
	// connectionLifetime is a little under the hour at which DSQL ends a connection.
	connectionLifetime = 55 * time.Minute
	openedKey          = "dsqltest.opened"
	// ownDemands overrides what PGCHANNELBINDING and its like demand of other servers.
	ownDemands = "&channel_binding=prefer&require_auth=&sslnegotiation=postgres&sslrootcert=&target_session_attrs=any"
)

// Pool returns the database's pool of admin's connections, which closes with it.
// Like a pool that is set up for DSQL, it replaces a connection before that is an
// hour old, so it outlives [DB.AdvanceClock].
func (db *DB) Pool() *pgxpool.Pool {
	db.owner.Helper()
	db.poolOnce.Do(func() { db.pool, db.poolErr = db.newPool() })
	check(db.owner, db.poolErr)
	return db.pool
}

func (db *DB) newPool() (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(db.URL() + ownDemands)
	if err != nil {
		return nil, err
	}
	config.MaxConns = poolSize
	config.ConnConfig.DialFunc = dialWithoutLinger
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		conn.PgConn().CustomData()[openedKey] = db.engine.Now()
		return nil
	}
	config.PrepareConn = func(_ context.Context, conn *pgx.Conn) (bool, error) {
		opened, _ := conn.PgConn().CustomData()[openedKey].(time.Time)
		return db.engine.Now().Sub(opened) < connectionLifetime, nil
	}
	return pgxpool.NewWithConfig(context.Background(), config)
}

// dialWithoutLinger makes a connection that leaves no port in TIME_WAIT. Tests
// that take a millisecond each could otherwise use up the ports within a minute.
func dialWithoutLinger(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // only an economy
	}
	return conn, err
}

func (db *DB) closePool() {
	db.poolOnce.Do(func() { db.poolErr = errors.New("the database closed when its test ended") })
	switch {
	case db.pool == nil:
	case db.pool.Stat().AcquiredConns() == 0:
		db.pool.Close()
	default:
		// Close waits for connections in use, and a test that stopped inside a
		// transaction never returns its own.
		go db.pool.Close()
	}
}
