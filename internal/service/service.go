// Package service puts a running dsql-local together: a database, its PostgreSQL
// server and its DynamoDB endpoint.
package service

import (
	"net"

	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/server/dynamo"
	"github.com/dsql-local/dsql-local/sql"
)

// Source makes a service's database: an empty one, a stored one or a fork.
type Source func(sql.Options) (*sql.Database, error)

// Service is a database that is being served.
type Service struct {
	DB     *sql.Database
	Server *server.Server
	// DynamoDB takes no request until it is given a listener.
	DynamoDB *dynamo.Server
}

// Start serves a database on a listener, which it owns. The caller must close the service.
func Start(from Source, listener net.Listener, c Config) (*Service, error) {
	c.Database.Logger, c.Server.Logger, c.DynamoDB.Logger = c.Logger, c.Logger, c.Logger
	c.DynamoDB.SecretKey, c.DynamoDB.ForkPrefix = c.Server.Password, sql.ForkPrefix
	// Even if nobody serves DynamoDB, the database may hold its unfinished jobs.
	c.Database.JobKinds = dynamo.JobKinds()
	db, err := from(c.Database)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	endpoint := dynamo.New(db.Data(), db.Jobs(), c.DynamoDB)
	db.DynamoDB = endpoint
	db.OnFork = func(name string, fork *sql.Database) (detach func()) {
		fork.DynamoDB, detach = endpoint.AddFork(name, fork.Data(), fork.Jobs())
		return detach
	}
	return &Service{DB: db, Server: server.Start(db, listener, c.Server), DynamoDB: endpoint}, nil
}

// StartOnLoopback is Start on a free port.
func StartOnLoopback(from Source, c Config) (*Service, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return Start(from, listener, c)
}

// Close ends every connection, and then closes the database.
func (s *Service) Close() {
	s.DynamoDB.Close()
	s.Server.Close()
	s.DB.Close()
}
