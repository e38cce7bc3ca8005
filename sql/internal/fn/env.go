package fn

import (
	"context"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// Env is the world in which one statement is bound and run. One goroutine
// uses it at a time.
type Env struct {
	// Context ends when the statement is cancelled; context.Cause says why.
	Context  context.Context
	Format   *types.Format
	Catalog  *catalog.Catalog
	Registry *Registry
	// SearchPath lists the existing schemas of search_path, in order.
	// pg_catalog is searched first unless it is listed.
	SearchPath []catalog.OID
	// User is the current role.
	User catalog.OID
	// Trusted lifts every check of privileges, for inspecting indexes and for loading fixtures.
	Trusted bool
	// Stored is set while stored text is bound. Its author had to have USAGE on
	// the schemas that it names, and its user need not. Uses lists what it named when
	// it was stored.
	Stored  bool
	Uses    []catalog.Ref
	Session Session
	// View is the rows as the running statement sees them, or nil between
	// statements. A statement that starts while it is set reads it too.
	View storage.Reader
	// DatabaseNames counts the names resolved so far that began with the database's.
	// Each fork has a name of its own, so a plan with such a name is not shared.
	DatabaseNames int
	// Meter may be nil.
	Meter *Meter
}

// Holds reports whether the current role has any of the privileges on o, or on
// the column with that number.
func (e *Env) Holds(o catalog.Object, column int, privileges catalog.Privileges) bool {
	return e.Trusted || e.Catalog.Holds(e.User, o, column, privileges)
}

// Session is what functions may ask of their connection.
type Session interface {
	// Now reads the database's clock. The transaction's start is Format.Now.
	Now() time.Time
	StatementStart() time.Time
	// Setting returns a parameter as SHOW does, and whether there is one.
	Setting(name string) (string, bool)
	// SetSetting changes a parameter as set_config does.
	SetSetting(name, value string, local bool) error
	Notice(*pgerr.Error)
	// Identity describes the connection.
	Identity() Identity

	NextValue(*catalog.Sequence) (int64, error)
	CurrentValue(*catalog.Sequence) (int64, error)
	SequenceState(*catalog.Sequence) catalog.SequenceState
	SetValue(s *catalog.Sequence, value int64, called bool) error

	// RunFunction runs a user's function on its input arguments, and yields the
	// rows of its last statement: all of them if it returns a set, else the first.
	RunFunction(f *catalog.Function, c Call, args []types.Value, yield func(row []types.Value) error) error
	// CallFunction returns the value of a user's procedure, or function that returns no set.
	CallFunction(f *catalog.Function, c Call, args []types.Value) (types.Value, error)
	// ActAs makes a role the current one, as SECURITY DEFINER does, until leave is called.
	ActAs(role catalog.OID) (leave func(), err error)
	// Reserve counts bytes against the statement's memory quota, and fails past
	// it. A negative count gives memory back.
	Reserve(bytes int) error
}

// Identity describes a connection.
type Identity struct {
	Database    string
	SessionUser catalog.OID
	// ProcessID is the number that cancel requests use, and SessionID DSQL's
	// 26-character name for the connection.
	ProcessID uint32
	SessionID string
}
