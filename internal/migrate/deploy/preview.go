package deploy

import (
	"encoding/json"
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate"
)

// IsHistory reports whether a table with these columns is a history table.
func IsHistory(columns []string) bool {
	return slices.Equal(columns, []string{"name", "checksum", "updated_at", "runner", "revision", "progress"})
}

// HistoryQuery returns the query for each migration's name, checksum and progress in a
// history table. The checksum is empty until the migration is applied.
func HistoryQuery(table string) string {
	return "SELECT name, coalesce(checksum, ''), coalesce(progress, '{}') FROM " + table + " WHERE name <> ''"
}

// Row is a migration's row, as [HistoryQuery] returns it.
type Row struct{ Checksum, Progress string }

// Renames returns, by name, the error with which a run stops at each file that a history knows by another name.
func Renames(table string, rows map[string]*Row, files []migrate.File) map[string]error {
	records := map[string]record{}
	for name, row := range rows {
		r := record{name: name, checksum: row.Checksum}
		_ = json.Unmarshal([]byte(row.Progress), &r.progress) // a damaged row shows no rename
		records[name] = r
	}
	return renames(table, records, files)
}

// Remainder is what a run would still do of a migration that an earlier one has begun.
type Remainder struct {
	// Statements start with the settings of the part that is done.
	Statements []migrate.Statement
	// Index names the one that was being built, on Table. If it is invalid, the run drops it first.
	Index, Table string
	// Begun is set if the earlier run has committed or announced a statement that the file still has.
	Begun bool
}

// RemainderOf takes the progress that [HistoryQuery] has returned for a file. It
// reports false if the part that is done has changed since.
func RemainderOf(f migrate.File, recorded string) (rest Remainder, fits bool) {
	var p progress
	units := unitsOf(f)
	if json.Unmarshal([]byte(recorded), &p) != nil || !p.fits(units) {
		return rest, false
	}
	for _, u := range units[:p.Done] {
		rest.Statements = append(rest.Statements, u.settings()...)
	}
	for _, u := range units[p.Done:] {
		rest.Statements = append(rest.Statements, u.statements...)
	}
	rest.Begun = p.Done > 0 || p.Intent != nil && len(units) > 0 && p.Intent.Unit == units[0].checksum
	if p.Intent != nil && p.Intent.CreatesIndex && len(p.Intent.Names) > 0 {
		rest.Index, rest.Table = p.Intent.Index, p.Intent.Names[0]
	}
	return rest, true
}
