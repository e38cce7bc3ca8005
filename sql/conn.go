package sql

import (
	"context"
	"sync/atomic"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/settings"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Login is what a client presents when it connects.
type Login struct {
	User, Database string
	// Settings are the parameters to start with, by lower-case name.
	Settings map[string]string
	// ProcessID and SessionID name the connection to its client.
	ProcessID uint32
	SessionID string
	// Token is set if the client showed an IAM token.
	Token bool
	// Reliable marks a connection of the test's own tools. It meets no injected fault
	// and no quota on connections, and is left out of the record. No client can ask for it.
	Reliable bool
}

// Conn is one client's transaction, prepared statements and portals. One
// goroutine uses it at a time, and must call Abort after any method has failed.
type Conn struct {
	client  Client
	session *statement.Session
	txn     *transaction
	named   *namedObjects
	// abandonable is the answer of CanAbandon.
	abandonable atomic.Bool
}

// Connect opens a connection, which the caller must close.
func (db *Database) Connect(login Login, client Client) (*Conn, error) {
	c, err := db.connect(login, client, &statement.Session{Compiler: db.shared.Plans}, limits{
		transactionAge: maxTransactionAge, connectionAge: maxConnectionAge, quotas: true, staleCatalog: db.options.StaleCatalog,
	})
	if err != nil || login.Reliable {
		return c, err
	}
	if err := db.admit(); err != nil {
		return nil, err
	}
	c.txn.recorder = c.txn.log.NewRecorder(c.txn.searchPath)
	return c, nil
}

// ConnectLoader opens a connection that puts the database into a state, and so is
// not held to DSQL's rules on how to get there. No client can ask for one.
func (db *Database) ConnectLoader(login Login, client Client) (*Conn, error) {
	session := &statement.Session{Compiler: statement.Loader{}, Trusted: true, Unlimited: true}
	return db.connect(login, client, session, limits{transactionAge: forever, connectionAge: forever})
}

func (db *Database) connect(login Login, client Client, session *statement.Session, limits limits) (c *Conn, err error) {
	user := catalog.Find[*catalog.Role](db.shared.Data.Catalog(), 0, login.User)
	// A token names an access key, and only AWS knows whose that is, so any IAM mapping will do.
	if user == nil || !user.Login || login.Token && user.Name != AdminUser && len(user.IAM) == 0 {
		return nil, rules.LoginDenied.Err()
	}
	session.Settings, err = settings.New(user, login.Settings)
	if err != nil {
		return nil, err
	}
	named := &namedObjects{statements: map[string]*Prepared{}, portals: map[string]*Portal{}, memory: db.Data().Budget()}
	txn := &transaction{
		db: db, log: db.Log(), session: session, named: named, limits: limits, status: idle,
		opened: db.shared.Clock.Elapsed(), cachedVersions: map[catalog.OID]uint64{},
	}
	if db.options.TestDatabases && db.forks.root == db && !session.Trusted {
		session.ManagesTestDatabases, session.Registry = true, withAdvisoryLocks(db.shared.Registry())
	}
	session.DB, session.Conn = &db.shared, host{client, txn, named}
	session.Login = fn.Identity{Database: login.Database, SessionUser: user.ID, ProcessID: login.ProcessID, SessionID: login.SessionID}
	db.Jobs().Wake()
	return &Conn{client: client, session: session, txn: txn, named: named}, nil
}

// host is a connection as its statements see it.
type host struct {
	Client
	*transaction
	*namedObjects
}

// Close rolls back the connection's transaction, and releases its locks.
func (c *Conn) Close() {
	c.txn.rollback()
	c.txn.db.locks.unlockAll(c.session)
	if c.txn.recorder != nil {
		c.txn.db.admission.open.Add(-1)
		c.txn.recorder = nil
	}
}

// Abort handles an error, of whatever origin: it rolls the transaction back,
// and leaves a block failed. The text is what the connection last worked on.
func (c *Conn) Abort(err *pgerr.Error, text string) {
	c.txn.abort()
	if c.txn.recorder != nil {
		c.txn.recorder.Fail(err, text)
	}
}

// Status returns the transaction's state: 'I' outside a block, 'T' inside one,
// and 'E' inside one that has failed.
func (c *Conn) Status() byte { return c.txn.status }

// CanAbandon reports whether a statement is running after which neither it nor
// the rest of its message can have committed a write. Any goroutine may call it.
func (c *Conn) CanAbandon() bool { return c.abandonable.Load() }

// ChangedParameters returns the parameters that the protocol reports, as far as
// they have changed since the last call.
func (c *Conn) ChangedParameters() []settings.Parameter { return c.session.Settings.Changed() }

// SearchPath returns the connection's search_path, as SHOW does.
func (c *Conn) SearchPath() string { return c.txn.searchPath() }

func (t *transaction) searchPath() string {
	path, _ := t.session.Setting("search_path")
	return path
}

// Query runs a simple query: any number of statements, which are one
// transaction unless they say otherwise.
func (c *Conn) Query(ctx context.Context, text string) error {
	c.CloseStatement("")
	c.ClosePortal("")
	c.session.Received = c.session.Now()
	c.txn.begin()
	s := c.session.Open(ctx)
	defer s.Close()
	if c.txn.status != failed {
		if p, args := s.Compiler.Normalize(s, text); p != nil {
			return c.runSimple(s, p, text, args, true)
		}
	}
	stmts, err := s.Compiler.Parse(c.session, text)
	if err != nil {
		return err
	}
	c.txn.inScript = len(stmts) > 1
	for i, stmt := range stmts {
		if err := c.txn.checkFailed(stmt); err != nil {
			return err
		}
		c.txn.begin()
		s.Reset(ctx)
		p, err := s.Compiler.Compile(s, stmt, statement.Parameters{Fixed: true})
		if err != nil {
			return err
		}
		if err := c.runSimple(s, p, stmt.Text, nil, i == len(stmts)-1); err != nil {
			return err
		}
	}
	return nil
}

// runSimple runs one statement of a simple query, and sends its result.
func (c *Conn) runSimple(s *statement.Context, p *statement.Program, text string, args []types.Value, last bool) error {
	c.abandonable.Store(last && c.txn.commitsNothingBy(p))
	defer c.abandonable.Store(false)
	tag, err := c.runForClient(s, p, source{text: text}, args)
	// The last statement has not succeeded until it is committed.
	if err == nil && last {
		c.txn.inScript = false
		err = c.txn.commitImplicit(s)
	}
	if err == nil {
		c.client.Complete(tag)
	}
	return err
}

// runForClient runs a program and sends its rows, which in a simple query follow their
// description. As in PostgreSQL, a write sends neither unless it succeeds.
func (c *Conn) runForClient(s *statement.Context, p *statement.Program, from source, args []types.Value) (Tag, error) {
	describe := from.prepared == nil && p.Result.HasRows
	send := func(row []types.Value) error { return c.client.Row(row, s.Env.Format) }
	if p.Effect != statement.ChangesRows || !p.Result.HasRows {
		if describe {
			c.client.Describe(Description{Result: p.PlannedResult()})
		}
		return c.txn.run(s, p, from, args, send)
	}
	held := statement.HeldRows{Context: s}
	tag, err := c.txn.run(s, p, from, args, held.Add)
	if err != nil {
		return tag, err
	}
	if describe {
		c.client.Describe(Description{Result: p.PlannedResult()})
	}
	return tag, held.Replay(send)
}

// Sync ends a run of extended-protocol messages, and commits it unless a block
// is open.
func (c *Conn) Sync(ctx context.Context) error {
	s := c.session.Open(ctx)
	defer s.Close()
	return c.txn.commitImplicit(s)
}
