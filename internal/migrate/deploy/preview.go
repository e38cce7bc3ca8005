package deploy

import (
	"context"
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// IsHistory reports whether a table with these columns is a history table.
func IsHistory(columns []string) bool {
	return slices.Equal(columns, []string{"name", "checksum", "updated_at", "runner", "revision", "progress", "follows"})
}

// History is a history table's rows, for a command that foresees what a run would do.
type History struct {
	Table   string
	records map[string]record
}

// ReadHistory reads a history table as a run does.
func ReadHistory(ctx context.Context, db *client.Conn, table string) (History, error) {
	records, err := (&history{db: db, table: table}).read(ctx)
	return History{table, records}, err
}

// Renames returns, by name, the error with which a run stops at each file that the history knows by another name.
func (h History) Renames(files []migrate.File) map[string]error {
	return renames(h.Table, h.records, files)
}

// Names reports whether the history has a row of a file's name.
func (h History) Names(f migrate.File) bool { return h.records[f.Name].name != "" }

// HasApplied reports whether a file has been applied as it is now.
func (h History) HasApplied(f migrate.File) bool { return h.records[f.Name].checksum == f.Checksum }

// HasBegun reports whether a run has committed or announced statements with which a file still starts.
func (h History) HasBegun(f migrate.File) bool {
	return len(f.Statements) > 0 && h.records[f.Name].progress.startsAs(unitsOf(f))
}

// Remainder is what a run would still do of a migration that an earlier one may have begun.
type Remainder struct {
	// Statements start with the settings of the part that is done.
	Statements []migrate.Statement
	// Index names the one that was being built, on Table. If it is invalid, the run drops it first.
	Index, Table string
}

// RemainderOf takes a file that has not been applied as it is now. It reports false if
// the part that is done has changed since.
func (h History) RemainderOf(f migrate.File) (rest Remainder, fits bool) {
	r, units := h.records[f.Name], unitsOf(f)
	p := r.progress
	if r.checksum != "" || !p.fits(units) {
		return rest, false
	}
	for _, u := range units[:p.Done] {
		rest.Statements = append(rest.Statements, u.settings()...)
	}
	for _, u := range units[p.Done:] {
		rest.Statements = append(rest.Statements, u.statements...)
	}
	if p.Intent != nil && p.Intent.CreatesIndex && len(p.Intent.Names) > 0 {
		rest.Index, rest.Table = p.Intent.Index, p.Intent.Names[0]
	}
	return rest, true
}
