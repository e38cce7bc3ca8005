package deploy

import (
	"encoding/json"

	"github.com/dsql-local/dsql-local/internal/migrate"
)

// HistoryQuery returns each migration's name, checksum and progress from the default
// history table. The checksum is empty until the migration is applied.
const HistoryQuery = "SELECT name, coalesce(checksum, ''), coalesce(progress, '{}') FROM " + DefaultHistoryTable + " WHERE name <> ''"

// Remainder is what a run would still do of a migration that an earlier one has begun.
type Remainder struct {
	// Statements start with the settings of the part that is done.
	Statements []migrate.Statement
	// Index names the one that was being built, on Table. If it is invalid, the run drops it first.
	Index, Table string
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
	if p.Intent != nil && p.Intent.CreatesIndex && len(p.Intent.Names) > 0 {
		rest.Index, rest.Table = p.Intent.Index, p.Intent.Names[0]
	}
	return rest, true
}
