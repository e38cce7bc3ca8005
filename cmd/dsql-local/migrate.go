package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
)

func migrateCommand() *cobra.Command {
	var o deploy.Options
	cmd := &cobra.Command{
		Use:   "migrate --dsn URL [flags] PATH",
		Short: "apply the pending migrations of a folder, and wait for their index builds",
		Example: `  dsql-local migrate --dsn "$DATABASE_URL" db/migrations
  dsql-local migrate --dsn "$DATABASE_URL" --dry-run db/migrations
  dsql-local migrate --dsn "$DATABASE_URL" --from 0042 db/migrations   another tool has applied those before 0042`,
		Long: `Apply the pending migrations of a file or folder, and wait for their index builds. Each statement
is a transaction unless its file says BEGIN. A run that was cut off resumes where it stopped.

Exit status:
  0  every migration is applied, or a dry run has ended
  1  a statement, a build, a validation or a backfill has failed, or an applied file has changed
  2  it could not finish`,
		ValidArgsFunction: completeFiles,
	}
	f := cmd.Flags()
	f.BoolVar(&o.DryRun, "dry-run", false, "list what is pending, but change nothing")
	f.StringVar(&o.From, "from", "", `record the migrations before the one called `+"`NAME`"+` as applied by another tool; "end" means all`)
	f.StringVar(&o.HistoryTable, "history-table", deploy.DefaultHistoryTable, "keep the history in the table `NAME`; a role other than admin needs one in a schema of its own")
	f.StringVar(&o.UnknownOutcome, "unknown-outcome", "", "the `ANSWER` for a statement of which an earlier run could not tell whether it committed: rerun or skip")
	return asClient(cmd, func(ctx context.Context, server client.Options, args []string) error {
		if len(args) != 1 {
			return usageError(cmd, errors.New("migrate takes one file or folder"))
		}
		o.Server = server
		return runMigrate(ctx, args[0], o)
	})
}

func runMigrate(ctx context.Context, path string, o deploy.Options) error {
	source, err := migrate.ReadMigrations(path, migrate.DSQLLocal)
	if err != nil {
		return err
	}
	for _, s := range source.Skipped {
		if s.Suspect && !s.Code {
			o.Server.Notify(fmt.Sprintf("skipping %s, which is %s", s.Path, s.Reason))
		}
	}
	applied := 0
	o.Report = func(e deploy.Event) {
		fmt.Println(describeEvent(e, o.DryRun))
		if !e.Adopted {
			applied++
		}
	}
	err = deploy.Run(ctx, source, o)
	switch {
	case errors.As(err, new(deploy.Failure)) && ctx.Err() == nil:
		notifyUser(client.Explained(err).Error())
		return errNotPassed
	case err != nil:
		return err
	case o.DryRun:
		fmt.Printf("%s pending.\n", plural.Choose(applied, "migration is", "migrations are"))
	default:
		fmt.Printf("Up to date: applied %s.\n", plural.Count(applied, "migration"))
	}
	return nil
}

func describeEvent(e deploy.Event, dryRun bool) string {
	switch {
	case dryRun && e.Adopted:
		return "Would adopt " + e.Name
	case dryRun && e.Resumed:
		return "Would resume " + e.Name
	case dryRun:
		return "Would apply " + e.Name
	case e.Adopted:
		return "Adopted " + e.Name
	}
	return "Applied " + e.Name
}
