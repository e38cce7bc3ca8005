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

// history is a history table of dsql-local migrate, with its rows by name.
type history struct {
	table   string
	records map[string]*migratedeploy.Row
}

// historiesOf returns the baseline's history tables that name any of some migrations.
func (r *rehearsal) historiesOf(migrations []*migration) (found []history) {
	cat := catalogOf(r.db)
	for table := range catalog.All[*catalog.Table](cat) {
		if !migratedeploy.IsHistory(allColumns(table.Columns)) {
			continue
		}
		h := history{parse.Name{Schema: cat.SchemaName(table), Name: table.Name}.String(), map[string]*migratedeploy.Row{}}
		rows, _ := r.monitor.try(migratedeploy.HistoryQuery(h.table)) // With other types, it is not ours.
		for _, row := range rows {
			h.records[row[0]] = &migratedeploy.Row{Checksum: row[1], Progress: row[2]}
		}
		if slices.ContainsFunc(migrations, func(m *migration) bool { return h.records[m.Name] != nil }) {
			found = append(found, h)
		}
	}
	return found
}

// evidence grows with the migrations whose very text the history records. A name alone
// shows nothing, since another folder may have it too, except in the default table.
func (h history) evidence(migrations []*migration) (weight int) {
	if h.table == migratedeploy.DefaultHistoryTable {
		weight++
	}
	for _, m := range migrations {
		if record := h.records[m.Name]; record != nil {
			rest, _ := migratedeploy.RemainderOf(m.File, record.Progress)
			if record.Checksum == m.Checksum || rest.Begun {
				weight += 2
			}
		}
	}
	return weight
}

// skipApplied leaves out what the baseline's history has as applied by dsql-local
// migrate. That is then the tool of the rest too.
func (r *rehearsal) skipApplied(in *input) error {
	o := r.options
	namesOtherTool := o.Tool != "" && !strings.EqualFold(o.Tool, string(migrate.DSQLLocal))
	if o.From != "" || o.Transaction != "" || namesOtherTool {
		return nil
	}
	histories := r.historiesOf(in.migrations)
	if len(histories) == 0 {
		return nil
	}
	o.Tool, o.RunnerWaits = string(migrate.DSQLLocal), cmp.Or(o.RunnerWaits, Statement)
	ours := &input{places: in.places} // Only a file that is read for our runner has a checksum.
	if err := ours.readMigrations(o); err != nil {
		return err
	}
	h := slices.MaxFunc(histories, func(a, b history) int { return a.evidence(ours.migrations) - b.evidence(ours.migrations) })
	if h.evidence(ours.migrations) == 0 {
		return nil
	}
	r.options, in.migrations = o, r.pending(ours.migrations, h)
	r.report.Notices = append(r.report.Notices, fmt.Sprintf(
		"The baseline has the history of dsql-local migrate in %s, so only what is pending runs, as it would there: %d of %s.",
		h.table, len(in.migrations), plural.Count(len(ours.migrations), "migration")))
	return nil
}

func (r *rehearsal) pending(migrations []*migration, h history) []*migration {
	var files []migrate.File
	for _, m := range migrations {
		files = append(files, m.File)
	}
	renamed := migratedeploy.Renames(h.table, h.records, files)
	var pending []*migration
	for _, m := range migrations {
		record := cmp.Or(h.records[m.Name], &migratedeploy.Row{Progress: "{}"})
		rest, fits := migratedeploy.RemainderOf(m.File, record.Progress)
		switch {
		case record.Checksum == m.Checksum:
		case renamed[m.Name] != nil:
			r.add(&place{file: m.Path}, Finding{
				Code: Failed, Message: "the history knows the file by another name, so dsql-local migrate stops at it",
				Hint: strings.TrimPrefix(renamed[m.Name].Error(), m.Path+": "),
			})
		case record.Checksum == "" && fits:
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
	return pending
}

// resume cuts a migration down to what is left of it, and drops the index whose
// build has stopped it.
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
			r.dropToRebuild(&place{file: m.Path}, x)
		}
	}
}

func (r *rehearsal) dropToRebuild(at *place, x *catalog.Index) {
	name := parse.Name{Schema: catalogOf(r.db).SchemaName(x), Name: x.Name}.String()
	r.monitor.rows("DROP INDEX " + name)
	r.note(at, "the unfinished index %s is dropped, to be built again", name)
}

// rebuildSkipped does as dsql-local migrate does once a transaction has ended: if
// IF NOT EXISTS has skipped an invalid index, it drops that and repeats the statement.
func (r *runner) rebuildSkipped() {
	if r.skipped == nil || r.conn.inBlock() {
		return
	}
	skipped := *r.skipped
	r.skipped = nil
	r.dropToRebuild(skipped.by.place, skipped.index)
	r.settle(skipped.by)
	r.run(skipped.by)
}
