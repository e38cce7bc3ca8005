package statement

import (
	"context"
	"io"
	"time"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/optimize"
	"github.com/dsql-local/dsql-local/sql/internal/settings"
	"github.com/dsql-local/dsql-local/sql/internal/sysview"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/storage"
)

// Database is what the sessions of one database share.
type Database struct {
	Data   *catalog.Database
	Tables *table.Cache
	Jobs   *jobs.Runner
	Clock  *jobs.Clock
	System settings.System
	Plans  *Cache
	// Samples is the database's own, since a fork's rows go their own way.
	Samples optimize.Samples
	// PLpgSQL compiles that language, which lies above this package.
	PLpgSQL Language
	// Registry returns the built-in functions, operators, casts and system tables.
	Registry func() *fn.Registry
	// TestDatabases allows CREATE DATABASE and DROP DATABASE.
	TestDatabases bool
}

// Now reads the database's clock, as finely as a timestamp can hold.
func (db *Database) Now() time.Time { return db.Clock.Now().Truncate(time.Microsecond) }

// Connection is what statements ask of a client's connection.
type Connection interface {
	Notice(*pgerr.Error)
	CopyIn(binary bool, columns int, read func(io.Reader) error) error
	CopyOut(binary bool, columns int, write func() error) error
	CopyData([]byte) error

	// Admit checks that the transaction may run a program, and counts it.
	Admit(p *Program, inFunction bool) error
	// AfterBegin reports whether BEGIN has opened a transaction block. InBlock
	// also counts a simple query of several statements as one.
	AfterBegin() bool
	InBlock() bool
	// Control runs BEGIN, COMMIT and ROLLBACK.
	Control(*Context, *pg.TransactionStmt) (Tag, error)
	// Restart commits or rolls back from inside a procedure, and begins a new
	// transaction. With chain, that keeps the mode of the old one.
	Restart(c *Context, commit, chain bool) error
	// CheckAge fails if the transaction is past its limit.
	CheckAge() error
	DeallocateAll()
	PreparedStatements() []sysview.Prepared

	// The remaining methods serve test databases. The template and the owner may be empty.
	CreateDatabase(name, template, owner string) error
	MarkTemplates(names []string, isTemplate bool)
	DropFork(name string) error
	Databases() []sysview.Database
}

// Session is what lasts from one statement of a connection or a job to the next.
type Session struct {
	DB       *Database
	Login    fn.Identity
	Settings *settings.Settings
	Compiler Compiler
	// Conn is nil in a job.
	Conn Connection
	// Trusted lifts the checks of privileges, and Unlimited the bounds on one statement's memory.
	Trusted, Unlimited bool
	// ManagesTestDatabases marks a client of the database postgres, on a server with test databases.
	ManagesTestDatabases bool
	// Registry, if it is set, takes the place of the database's.
	Registry *fn.Registry

	// Txn is nil before a transaction's first statement, and in a failed block.
	Txn *table.Txn
	// Began is what now() returns, and Received what statement_timestamp() does.
	Began, Received time.Time

	spare      *Context
	normalized normalizedQuery
	// bodies holds the compiled bodies of users' functions, for one catalog.
	bodies        map[bodyKey]Body
	bodiesCatalog *catalog.Catalog
	// bodiesBytes sums what has been compiled inside functions since the bodies were
	// last dropped for their size.
	bodiesBytes int
	// sequences has an entry for each sequence that the session has used.
	sequences map[catalog.OID]*sequenceUse
	random    fn.Random
}

type sequenceUse struct {
	cache catalog.SequenceCache
	// current is what currval returns, if it is defined.
	current   int64
	isDefined bool
}

// JobContext returns a context in which a job evaluates the stored expressions of a
// table. As in PostgreSQL, their functions run as its owner.
func (db *Database) JobContext(ctx context.Context, txn *table.Txn, owner catalog.OID) *Context {
	return db.backgroundSession(txn, owner).Open(ctx)
}

// InspectionContext returns a context with all privileges, for the controls of tests.
func (db *Database) InspectionContext(ctx context.Context, txn *table.Txn) *Context {
	s := db.backgroundSession(txn, catalog.AdminID)
	s.Compiler, s.Trusted = Loader{}, true // Its programs skip checks, so no client may get them.
	return s.Open(ctx)
}

func (db *Database) backgroundSession(txn *table.Txn, role catalog.OID) *Session {
	name := txn.Catalog().Object(role).Header().Name
	return &Session{
		DB: db, Login: fn.Identity{Database: "postgres", SessionUser: role}, Settings: settings.ForJob(role, name),
		Compiler: db.Plans, Txn: txn, Began: db.Now(), Received: db.Now(),
	}
}

func (s *Session) inBlock() bool { return s.Conn != nil && s.Conn.InBlock() }

var _ sysview.Session = (*Context)(nil)

// Now implements fn.Session.
func (s *Session) Now() time.Time { return s.DB.Now() }

// StatementStart implements fn.Session.
func (s *Session) StatementStart() time.Time { return s.Received }

// Identity implements fn.Session.
func (s *Session) Identity() fn.Identity { return s.Login }

// Snapshot implements sysview.Session.
func (s *Session) Snapshot() storage.Reader { return s.Txn.Store }

// Parameters implements sysview.Session.
func (s *Session) Parameters() []sysview.Setting { return s.Settings.All() }

// Show implements sysview.Session.
func (s *Session) Show(name string) (string, error) { return s.Settings.Show(name) }

// PreparedStatements implements sysview.Session. A job has none.
func (s *Session) PreparedStatements() []sysview.Prepared {
	if s.Conn == nil {
		return nil
	}
	return s.Conn.PreparedStatements()
}

// Databases implements sysview.Session.
func (s *Session) Databases() []sysview.Database {
	if s.Conn == nil || !s.DB.TestDatabases {
		return []sysview.Database{{ID: sysview.DatabaseID, Name: s.Login.Database}}
	}
	return s.Conn.Databases()
}

// ForgetSequences drops the blocks of values that the session has reserved, and what
// currval would return.
func (s *Session) ForgetSequences() { s.sequences = nil }

// Setting implements fn.Session.
func (s *Session) Setting(name string) (string, bool) {
	value, err := s.Settings.Show(name)
	return value, err == nil
}

// RandomSource returns the generator that random and setseed share.
func (s *Session) RandomSource() *fn.Random { return &s.random }

// Notice implements fn.Session. A job has nobody to tell.
func (s *Session) Notice(e *pgerr.Error) {
	if s.Conn != nil {
		s.Conn.Notice(e)
	}
}

func (s *Session) use(seq *catalog.Sequence) *sequenceUse {
	if s.sequences == nil {
		s.sequences = map[catalog.OID]*sequenceUse{}
	}
	if s.sequences[seq.ID] == nil {
		s.sequences[seq.ID] = new(sequenceUse)
	}
	return s.sequences[seq.ID]
}

// SequenceState implements fn.Session.
func (s *Session) SequenceState(seq *catalog.Sequence) catalog.SequenceState {
	return s.DB.Data.SequenceState(seq)
}

// NextValue implements fn.Session.
func (s *Session) NextValue(seq *catalog.Sequence) (int64, error) {
	if s.Settings.ReadOnly {
		return 0, readOnlyError("nextval()")
	}
	use := s.use(seq)
	cache := use.cache
	value, err := cache.Next(s.Txn.Txn, seq)
	if err == nil {
		*use = sequenceUse{cache, value, true}
	}
	return value, err
}

// CurrentValue implements fn.Session.
func (s *Session) CurrentValue(seq *catalog.Sequence) (int64, error) {
	if use := s.use(seq); use.isDefined {
		return use.current, nil
	}
	return 0, pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, `currval of sequence "%s" is not yet defined in this session`, seq.Name)
}

// SetValue implements fn.Session.
func (s *Session) SetValue(seq *catalog.Sequence, value int64, called bool) error {
	if s.Settings.ReadOnly {
		return readOnlyError("setval()")
	}
	err := s.Txn.SetValue(seq, value, called)
	use := s.use(seq)
	use.cache = catalog.SequenceCache{} // Other connections use up their blocks first.
	if err == nil && called {
		use.current, use.isDefined = value, true
	}
	return err
}
