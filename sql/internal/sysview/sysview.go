// Package sysview provides the virtual tables and the functions through which
// tools see a database: pg_catalog, information_schema and sys. They have
// PostgreSQL 16's columns and oids, and DSQL's contents.
package sysview

import (
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// Register adds the system tables and the system information functions.
func Register(r *fn.Registry) {
	for _, register := range []func(*fn.Registry){
		registerRelations, registerAttributes, registerIndexes, registerConstraints, registerSequences,
		registerTypes, registerRoutines, registerRoutineText, registerAddresses, registerAbsent, registerSnapshots, registerInitialPrivileges,
		registerStatistics,
		registerExpressions, registerDependencies, registerComments, registerRoles, registerACLs,
		registerPrivilegeTests, registerCluster, registerConnection, registerNames, registerSizes, registerInputTests,
		registerStandardTables, registerStandardTypes, registerStandardConstraints,
		registerStandardRoutines, registerStandardPrivileges, registerSys, registerActivity, registerRecorded,
	} {
		register(r)
	}
}

// The oids of the catalogs that list objects.
const (
	pgTypeID         oid = 1247
	pgProcID         oid = 1255
	pgClassID        oid = 1259
	pgAuthidID       oid = 1260
	pgAttrdefID      oid = 2604
	pgConstraintID   oid = 2606
	pgNamespaceID    oid = 2615
	pgLanguageID     oid = 2612
	pgExtensionID    oid = 3079
	pgDefaultACLID   oid = 826
	pgRewriteID      oid = 2618
	pgStatisticExtID oid = 3381
)

// classOf returns the catalog that lists o.
func classOf(o catalog.Object) oid {
	switch o.(type) {
	case *catalog.Schema:
		return pgNamespaceID
	case *catalog.Role:
		return pgAuthidID
	case *catalog.Domain:
		return pgTypeID
	case *catalog.Function:
		return pgProcID
	case *catalog.Statistics:
		return pgStatisticExtID
	}
	return pgClassID
}

// partID makes up an oid for what has no descriptor of its own: the default of
// a relation's column, or with number 0 a view's rule.
func partID(relation oid, number int) oid { return 1<<31 | relation<<11 | oid(number) }

func splitPartID(id oid) (relation oid, number int) {
	return id &^ (1 << 31) >> 11, int(id % (1 << 11))
}

// Session is what this package asks of a connection besides [fn.Session]. The
// value in [fn.Env.Session] must implement both.
type Session interface {
	// Snapshot returns the data that the running statement sees.
	Snapshot() storage.Reader
	// SequenceState returns where a sequence stands.
	SequenceState(*catalog.Sequence) catalog.SequenceState
	// Parameters lists what SHOW ALL does.
	Parameters() []Setting
	// Show returns one parameter as SHOW does.
	Show(name string) (string, error)
	// PreparedStatements lists the connection's named statements.
	PreparedStatements() []Prepared
	// Databases lists the rows of pg_database. DSQL has only the connection's own.
	Databases() []Database
}

// Database is a database to which a client can connect.
type Database struct {
	ID   catalog.OID
	Name string
	// Owner is empty for admin.
	Owner      string
	IsTemplate bool
}

// Setting is a configuration parameter.
type Setting struct {
	pgcatalog.Parameter
	// Value is as SHOW prints it, and Reset is what RESET would make it.
	Value, Reset string
}

// Prepared is a named prepared statement.
type Prepared struct {
	Name, Text string
	Time       time.Time
	Parameters []*types.Type
	// Columns is nil if the statement returns no rows.
	Columns []types.Field
	// Binds counts the times that it was given arguments.
	Binds int64
}

func sessionOf(env *fn.Env) Session { return env.Session.(Session) }
