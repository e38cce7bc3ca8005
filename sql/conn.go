package sql

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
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
	// Reliable spares the connection injected conflicts. No client can ask for it.
	Reliable bool
}

// Conn is one client's state: its transaction, settings, prepared statements
// and portals. One goroutine uses it at a time, and must call Abort after any
// method has failed.
type Conn struct {
	db       *Database
	client   Client
	identity fn.Identity
	settings settingStates
	reliable bool

	transaction
	status byte
	// inScript is set while a simple query of several statements runs.
	inScript bool
	shape    shape

	prepared map[string]*Prepared
	portals  map[string]*Portal
	kept     int // bytes of those two
	// bodies holds the compiled statements of users' functions, for env's catalog.
	bodies map[*catalog.Function][]*program
	// lastValues holds what currval returns, by sequence.
	lastValues map[catalog.OID]int64
	sequences  map[catalog.OID]catalog.SequenceCache
	random     rand.PCG
	// cachedVersions holds, for each table that was used, its schema's version then.
	cachedVersions map[catalog.OID]uint64
	// opened is when the connection began, on the database's clock.
	opened time.Time
	// movedClock is set by a statement that has advanced that clock.
	movedClock bool

	// env is reused by every statement, and envSettings is what it reflects.
	env         fn.Env
	envSettings *settings
	format      types.Format
	sendRow     rowFunc

	statementStart time.Time
	reserved       int // bytes of the statement's memory quota
	callWeight     int // of the calls of users' functions that are under way
	meter          fn.Meter
}

// Connect opens a connection, which the caller must close.
func (db *Database) Connect(login Login, client Client) (*Conn, error) {
	user := catalog.Find[*catalog.Role](db.data.Catalog(), 0, login.User)
	if !mayConnect(user, login) {
		return nil, rules.LoginDenied.Err()
	}
	s, err := startupSettings(user, login.Settings)
	if err != nil {
		return nil, err
	}
	identity := fn.Identity{Database: login.Database, SessionUser: user.ID, ProcessID: login.ProcessID, SessionID: login.SessionID}
	c := db.newConn(client, identity, s)
	c.sendRow, c.reliable = client.Row, login.Reliable
	return c, nil
}

func (db *Database) newConn(client Client, identity fn.Identity, s *settings) *Conn {
	c := &Conn{
		db: db, client: client, identity: identity, status: idle,
		settings: settingStates{login: s, committed: s, pending: s, current: s},
		prepared: map[string]*Prepared{}, portals: map[string]*Portal{},
		bodies: map[*catalog.Function][]*program{}, lastValues: map[catalog.OID]int64{},
		sequences: map[catalog.OID]catalog.SequenceCache{}, opened: db.clock.Now(),
	}
	c.random.Seed(rand.Uint64(), rand.Uint64())
	c.env = fn.Env{Format: &c.format, Registry: db.builtins(), Session: session{c}, Meter: &c.meter}
	c.format.Names = resolve.Names(&c.env)
	return c
}

// Close rolls back the connection's transaction.
func (c *Conn) Close() { c.rollback() }

// Format returns the settings by which the running statement's rows are printed.
func (c *Conn) Format() *types.Format { return &c.format }

// Query runs a simple query: any number of statements, which are one
// transaction unless they say otherwise.
func (c *Conn) Query(ctx context.Context, text string) error {
	c.CloseStatement("")
	c.ClosePortal("")
	c.startStatement()
	if p, args := c.byShape(ctx, text); p != nil {
		return c.runSimple(p, args, true)
	}
	stmts, err := c.parse(text)
	if err != nil {
		return err
	}
	c.inScript = len(stmts) > 1
	for i, stmt := range stmts {
		if err := c.checkFailed(stmt); err != nil {
			return err
		}
		c.enterTransaction(ctx)
		p, err := c.programFor(stmt, parameterTypes{fixed: true})
		if err != nil {
			return err
		}
		if err := c.runSimple(p, nil, i == len(stmts)-1); err != nil {
			return err
		}
	}
	return nil
}

// runSimple runs one statement of a simple query, and sends its result.
func (c *Conn) runSimple(p *program, args []types.Value, last bool) error {
	tag, err := c.runForClient(p, args, p.description.HasRows)
	// The last statement has not succeeded until it is committed.
	if err == nil && last {
		c.inScript = false
		err = c.commitImplicit()
	}
	if err == nil {
		c.client.Complete(tag)
	}
	return err
}

// runForClient runs a program and sends its rows, after their description if that
// is asked for. As in PostgreSQL, a write sends neither unless it succeeds.
func (c *Conn) runForClient(p *program, args []types.Value, describe bool) (Tag, error) {
	if p.effect != changesRows || !p.description.HasRows {
		if describe {
			c.client.Describe(p.description)
		}
		return c.run(p, args, c.sendRow)
	}
	var held heldRows
	tag, err := c.run(p, args, func(row []types.Value) error { return held.add(c, row) })
	if err == nil && describe {
		c.client.Describe(p.description)
	}
	for i := 0; err == nil && i < len(held.rows); i++ {
		err = c.sendRow(held.rows[i])
	}
	return tag, err
}

// run runs a program in the connection's transaction.
func (c *Conn) run(p *program, args []types.Value, yield rowFunc) (Tag, error) {
	if c.env.Context.Err() != nil {
		return Tag{}, context.Cause(c.env.Context)
	}
	if err := c.admit(p); err != nil {
		return Tag{}, err
	}
	tag, err := p.run(c, args, yield)
	if err == nil && c.callWeight == 0 {
		err = c.checkAge()
	}
	return tag, err
}

// checkFailed lets a failed block do nothing but end.
func (c *Conn) checkFailed(stmt *statement) error {
	if c.status == failed && !stmt.endsBlock {
		return errAborted
	}
	return nil
}

func (c *Conn) startStatement() {
	c.statementStart = c.db.now()
}

// enter prepares the environment for work that needs no snapshot. Outside a
// transaction it sees the newest catalog.
func (c *Conn) enter(ctx context.Context) {
	c.env.Context, c.reserved, c.meter = ctx, 0, fn.Meter{}
	if c.txn != nil {
		c.refreshEnv(c.txn.Catalog())
		return
	}
	c.format.Now = c.statementStart
	c.refreshEnv(c.db.data.Catalog())
}

// enterTransaction prepares the environment for running a statement.
func (c *Conn) enterTransaction(ctx context.Context) {
	if c.txn == nil {
		c.format.Now = c.statementStart
		c.begin()
	}
	c.enter(ctx)
}

// refreshEnv brings the environment up to a catalog and the current settings.
func (c *Conn) refreshEnv(cat *catalog.Catalog) {
	s := c.settings.current
	if c.env.Catalog == cat && c.envSettings == s {
		return
	}
	if c.env.Catalog != cat {
		clear(c.bodies)
	}
	format := s.format
	format.Now, format.Names = c.format.Now, c.format.Names
	c.format, c.envSettings = format, s
	c.env.Catalog, c.env.SearchPath, c.env.User = cat, s.schemas(cat), s.role
}

// SearchPath returns the connection's search_path, as SHOW does.
func (c *Conn) SearchPath() string {
	path, _ := c.setting("search_path")
	return path
}
