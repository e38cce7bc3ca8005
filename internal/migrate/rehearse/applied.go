package rehearse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate"
	migratedeploy "github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
)

// skipApplied leaves out the files that the baseline's history has as applied by
// dsql-local migrate. That is then the tool of the others too.
func (r *rehearsal) skipApplied(in *input) error {
	o := &r.options
	namesOtherTool := o.Tool != "" && !strings.EqualFold(o.Tool, string(migrate.DSQLLocal))
	if o.From != "" || o.Transaction != "" || namesOtherTool {
		return nil
	}
	checksums := map[string]string{}
	rows, _ := r.monitor.try(migratedeploy.AppliedQuery) // Most baselines have no such table.
	for _, row := range rows {
		checksums[row[0]] = row[1]
	}
	if !slices.ContainsFunc(in.migrations, func(m *migration) bool { return checksums[m.Name] != "" }) {
		return nil
	}
	o.Tool, o.RunnerWaits = string(migrate.DSQLLocal), cmp.Or(o.RunnerWaits, Statement)
	in.migrations = nil
	if err := in.readMigrations(*o); err != nil {
		return err
	}
	var pending []*migration
	for _, m := range in.migrations {
		switch applied := checksums[m.Name]; {
		case applied == m.Checksum:
		case applied == "" || m.Repeatable:
			pending = append(pending, m)
		default:
			r.add(&place{file: m.Path}, Finding{
				Code: Failed, Message: "the file has changed since it was applied, so dsql-local migrate stops at it",
				Hint: "Undo the change, and put it in a new migration.",
			})
		}
	}
	r.report.Notices = append(r.report.Notices, fmt.Sprintf(
		"Left out %s that dsql-local migrate has applied to the baseline. The others run as it would run them.",
		plural.Count(len(in.migrations)-len(pending), "migration")))
	in.migrations = pending
	return nil
}
