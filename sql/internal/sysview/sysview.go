// Package sysview provides the virtual tables and the functions through which
// tools see a database: pg_catalog, information_schema and sys. They have
// PostgreSQL 16's columns and oids, and DSQL's contents.
package sysview

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/storage"
)

// Register adds the system tables and the system information functions.
func Register(r *fn.Registry) {
	for _, register := range []func(*fn.Registry){
		registerRelations, registerAttributes, registerIndexes, registerConstraints, registerSequences,
		registerTypes, registerRoutines, registerRoutineText, registerOperators, registerStatistics,
		registerExpressions, registerDependencies, registerComments, registerRoles, registerACLs,
		registerPrivilegeTests, registerCluster, registerConnection, registerNames, registerSizes, registerTextSearch, registerInputTests,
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

// Session is what this package asks of a connection besides [fn.Session]. The
// value in [fn.Env.Session] must implement both.
type Session interface {
	// Snapshot returns the data that the running statement sees.
	Snapshot() storage.Reader
	// SequenceState returns where a sequence stands.
	SequenceState(*catalog.Sequence) catalog.SequenceState
	// Parameters lists what SHOW ALL does.
	Parameters() []Setting
}

// Setting is a configuration parameter.
type Setting struct {
	// Value is as SHOW prints it, and Reset is what RESET would make it.
	Name, Value, Reset, Description string
	// Settable says whether SET may change it.
	Settable bool
}

func sessionOf(env *fn.Env) Session { return env.Session.(Session) }
