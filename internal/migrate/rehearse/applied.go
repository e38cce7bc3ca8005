package rehearse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate"
	migratedeploy "github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// historyRecord is a migration's row in the history of dsql-local migrate.
type historyRecord struct{ checksum, progress string }

// skipApplied leaves out what the baseline's history has as applied by dsql-local
// migrate. That is then the tool of the rest too.
func (r *rehearsal) skipApplied(in *input) error {
	o := &r.options
	namesOtherTool := o.Tool != "" && !strings.EqualFold(o.Tool, string(migrate.DSQLLocal))
	if o.From != "" || o.Transaction != "" || namesOtherTool {
		return nil
	}
	history := map[string]*historyRecord{}
	rows, _ := r.monitor.try(migratedeploy.HistoryQuery) // Most baselines have no such table.
	for _, row := range rows {
		history[row[0]] = &historyRecord{row[1], row[2]}
	}
	if !slices.ContainsFunc(in.migrations, func(m *migration) bool { return history[m.Name] != nil }) {
		return nil
	}
	o.Tool, o.RunnerWaits = string(migrate.DSQLLocal), cmp.Or(o.RunnerWaits, Statement)
	in.migrations = nil
	if err := in.readMigrations(*o); err != nil {
		return err
	}
	var pending []*migration
	for _, m := range in.migrations {
		record := cmp.Or(history[m.Name], &historyRecord{progress: "{}"})
		rest, fits := migratedeploy.RemainderOf(m.File, record.progress)
		switch {
		case record.checksum == m.Checksum:
		case record.checksum == "" && fits:
			r.resume(m, rest)
			pending = append(pending, m)
		case m.Repeatable:
			pending = append(pending, m)
		default:
			r.add(&place{file: m.Path}, Finding{
				Code: Failed, Message: "what has been applied of the file has changed since, so dsql-local migrate stops at it",
				Hint: "Undo the change, and put it in a new migration.",
			})
		}
	}
	r.report.Notices = append(r.report.Notices, fmt.Sprintf(
		"The baseline has the history of dsql-local migrate, so only what is pending runs, as it would there: %d of %s.",
		len(pending), plural.Count(len(in.migrations), "migration")))
	in.migrations = pending
	return nil
}

// resume cuts a migration down to what is left of it, and drops the index whose
// build has stopped it. If the rows have been mended, loading has made that valid.
func (r *rehearsal) resume(m *migration, rest migratedeploy.Remainder) {
	isLeft := map[int]bool{}
	for _, s := range rest.Statements {
		isLeft[s.Offset] = true
	}
	m.Statements = rest.Statements
	m.steps = slices.DeleteFunc(m.steps, func(s *step) bool { return !isLeft[s.Offset] })
	if rest.Index == "" {
		return
	}
	cat := catalogOf(r.db)
	for x := range catalog.All[*catalog.Index](cat) {
		if x.Name == rest.Index && cat.Object(x.Table).Header().Name == rest.Table {
			name := parse.Name{Schema: cat.SchemaName(x), Name: x.Name}.String()
			r.monitor.rows("DROP INDEX " + name)
			r.note(&place{file: m.Path}, "the unfinished index %s is dropped, to be built again", name)
		}
	}
}
