package rehearse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate"
	migrateclient "github.com/dsql-local/dsql-local/internal/migrate/client"
	migratedeploy "github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
)

// historiesOf returns the baseline's history tables of dsql-local migrate that name any of some migrations.
func (r *rehearsal) historiesOf(migrations []*migration) (found []migratedeploy.History) {
	cat := catalogOf(r.db)
	for table := range catalog.All[*catalog.Table](cat) {
		if r.stopped() || !migratedeploy.IsHistory(allColumns(table.Columns)) {
			continue
		}
		h, err := migratedeploy.ReadHistory(r.ctx, migrateclient.Borrow(r.monitor.conn.PgConn), qualifiedName(cat, table))
		if serverError(err) == nil { // With other types, it is not ours.
			r.fail(err)
		}
		if slices.ContainsFunc(migrations, func(m *migration) bool { return h.Names(m.File) }) {
			found = append(found, h)
		}
	}
	return found
}

// evidenceOf grows with the migrations whose very text a history records. A name alone
// shows nothing, since another folder may have it too, except in the default table.
func evidenceOf(h migratedeploy.History, migrations []*migration) (weight int) {
	if h.Table == migratedeploy.DefaultHistoryTable {
		weight++
	}
	for _, m := range migrations {
		if h.HasApplied(m.File) || h.HasBegun(m.File) {
			weight += 2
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
	h := slices.MaxFunc(histories, func(a, b migratedeploy.History) int {
		return evidenceOf(a, ours.migrations) - evidenceOf(b, ours.migrations)
	})
	if evidenceOf(h, ours.migrations) == 0 {
		return nil
	}
	r.options, in.migrations = o, r.pending(ours.migrations, h)
	r.report.Notices = append(r.report.Notices, fmt.Sprintf(
		"The baseline has the history of dsql-local migrate in %s, so only what is pending runs, as it would there: %d of %s.",
		h.Table, len(in.migrations), plural.Count(len(ours.migrations), "migration")))
	return nil
}

func (r *rehearsal) pending(migrations []*migration, h migratedeploy.History) []*migration {
	var files []migrate.File
	for _, m := range migrations {
		files = append(files, m.File)
	}
	renamed := h.Renames(files)
	var pending []*migration
	for _, m := range migrations {
		rest, fits := h.RemainderOf(m.File)
		switch {
		case h.HasApplied(m.File):
		case renamed[m.Name] != nil:
			r.add(&place{file: m.Path}, Finding{
				Code: Failed, Message: "the history knows the file by another name, so dsql-local migrate stops at it",
				Hint: strings.TrimPrefix(renamed[m.Name].Error(), m.Path+": "),
			})
		case fits:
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
	name := qualifiedName(catalogOf(r.db), x)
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
