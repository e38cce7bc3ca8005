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
func Register(r *fn.Registry) {}

// Session is what this package asks of a connection besides [fn.Session]. The
// value in [fn.Env.Session] must implement both.
type Session interface {
	// Snapshot returns the data that the running statement sees.
	Snapshot() storage.Reader
	// SequenceState returns where a sequence stands.
	SequenceState(*catalog.Sequence) catalog.SequenceState
	// Settings lists the parameters that SHOW ALL does.
	Settings() []Setting
}

// Setting is a configuration parameter.
type Setting struct {
	// Value is as SHOW prints it, and Reset is what RESET would make it.
	Name, Value, Reset, Description string
	// Settable says whether SET may change it.
	Settable bool
}
