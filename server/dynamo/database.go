package dynamo

import (
	"net/http"
	"strings"
	"sync"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// Database is the tables of one database that a Server serves: its own, or a fork's.
type Database struct {
	tables *table.DB
	// wake starts a fork's jobs, which stand still until it has had a client.
	wake func()

	// gate is shared by the operations that are running.
	gate   sync.RWMutex
	closed bool
}

func (s *Server) open(data *catalog.Database, runner *jobs.Runner) *Database {
	return &Database{tables: table.Open(data, runner, s.tableOptions), wake: sync.OnceFunc(runner.Wake)}
}

// HoldLag lets the global indexes catch up, and hides all later writes from their
// readers until ReleaseLag. It does nothing if the lag is held already.
func (d *Database) HoldLag() { d.tables.Lag.Hold() }

// ReleaseLag lets the global indexes catch up, and ends any hold.
func (d *Database) ReleaseLag() { d.tables.Lag.Release() }

// Restart is for a reset of the data. It waits for the operations that are running,
// forgets what they have left in memory, and holds later ones back until resume.
func (d *Database) Restart() (resume func()) {
	d.gate.Lock()
	d.tables.Forget()
	return d.gate.Unlock
}

// close waits for the operations that are running, and refuses later ones.
func (d *Database) close() {
	d.gate.Lock()
	defer d.gate.Unlock()
	d.closed = true
	d.tables.Lag.Release()
}

// AddFork serves a fork to the requests whose access key's id is its name, which
// starts with [Options.ForkPrefix]. The caller must call remove before it closes the fork.
func (s *Server) AddFork(name string, data *catalog.Database, runner *jobs.Runner) (fork *Database, remove func()) {
	fork = s.open(data, runner)
	s.forks.Store(name, fork)
	return fork, func() {
		s.forks.Delete(name)
		fork.close()
	}
}

// choose returns the database that a request's access key stands for. The key of
// a fork that is gone is refused, lest a test write to the database that all share.
func (s *Server) choose(r *http.Request) (*Database, error) {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	accessKey, _, _ := strings.Cut(credential, "/")
	if s.forkPrefix == "" || !strings.HasPrefix(accessKey, s.forkPrefix) {
		return s.Database, nil
	}
	found, ok := s.forks.Load(accessKey)
	if !ok {
		return nil, fault.New(fault.UnrecognizedClient, "The access key %.200s names a fork of dsql-local that does not exist", accessKey)
	}
	fork := found.(*Database)
	fork.wake()
	return fork, nil
}
