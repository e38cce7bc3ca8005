package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
)

func backfillCommand() *cobra.Command {
	var o backfill.Options
	cmd := &cobra.Command{
		Use:   "backfill --dsn URL --table NAME --where CONDITION [flags]",
		Short: "update, delete or copy a live table's rows in batches, on dsql-local, PostgreSQL or Aurora DSQL",
		Example: `  dsql-local backfill --dsn "$DATABASE_URL" --table items --set 'w = v * 2' --where 'w IS NULL'
  dsql-local backfill --dsn "$DATABASE_URL" --table items --where 'w IS NULL' --check
  dsql-local backfill --dsn "$DATABASE_URL" --table events --delete --where "at < '2025-01-01'" --rate 5000`,
		Long: `Update, delete or copy a live table's rows in batches, on dsql-local, PostgreSQL or Aurora DSQL.
The condition must stop matching a row once it is done, so a run can be stopped and started again.

Exit status:
  0  no row is left to do, or a dry run has ended
  1  rows still match, or rows of a copy share a new key or have one that is too long
  2  it could not finish; the batches that have committed stay`,
	}
	backfillFlags(cmd.Flags(), &o)
	return asClient(cmd, func(ctx context.Context, server client.Options, args []string) error {
		if len(args) > 0 { // not quoted, as it may be a piece of the DSN
			return errors.New("backfill takes flags only; put quotes around a value with spaces")
		}
		return runBackfill(ctx, server, o)
	})
}

// onceVar adds a flag whose second value would otherwise silently replace the first.
func onceVar(f *pflag.FlagSet, value *string, name, usage string) {
	f.Func(name, usage, func(text string) error {
		if f.Changed(name) {
			return errors.New("the flag may be given only once")
		}
		*value = text
		return nil
	})
}

func backfillFlags(f *pflag.FlagSet, o *backfill.Options) {
	f.StringVar(&o.Table, "table", "", "sweep the table `NAME`, quoted or qualified as in SQL; it needs a primary key")
	f.StringVar(&o.Alias, "alias", "", "call the table `NAME` in the other flags' SQL")
	onceVar(f, &o.Where, "where", "the `CONDITION` of the rows that are still to do; a copy needs none, nor does --marker")
	onceVar(f, &o.Set, "set", "update the rows with these `ASSIGNMENTS`, which may not change the primary key")
	f.StringVar(&o.Marker, "marker", "", "record the rows that --set has done in a boolean column `NAME`, which is added if need be")
	f.BoolVar(&o.Delete, "delete", false, "delete the rows")
	f.BoolVar(&o.Cascade, "cascade", false, "let foreign keys delete or update other rows too")
	f.StringVar(&o.CopyTo, "copy-to", "", "copy the rows into the table `NAME`, unless it has their key")
	onceVar(f, &o.Columns, "columns", "the `NAMES` of the columns that a copy fills (default all, in order with --select and else by name)")
	onceVar(f, &o.Select, "select", "the `EXPRESSIONS` that a copy fills them with; the new key must follow from the row alone")
	f.IntVar(&o.Batch, "batch", backfill.DefaultBatch, "cover at most `N` rows in a transaction")
	f.IntVar(&o.Rate, "rate", 0, "change at most `N` rows a second (default no limit)")
	f.BoolVar(&o.DryRun, "dry-run", false, "print the statement and count the rows, with those that foreign keys would change, but change nothing")
	f.BoolVar(&o.Check, "check", false, "only check that no row is still to do")
}

func runBackfill(ctx context.Context, server client.Options, o backfill.Options) error {
	if err := o.Validate(); err != nil {
		return err
	}
	bar := backfillBar{unit: "rows"}
	o.Progress, server.Notify = bar.progress(), bar.notify
	db, err := client.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer db.Close()
	r, err := backfill.Run(ctx, db, o)
	bar.clear()
	if !o.DryRun && !o.Check && (err == nil || r.Batches+r.Unconfirmed > 0) {
		printSweep(os.Stdout, o, r)
	}
	switch {
	case errors.Is(err, backfill.ErrUnsettled):
		fmt.Printf("Incomplete: %v.\n", err)
		return errNotPassed
	case err != nil:
		return err
	case o.DryRun:
		printDryRun(os.Stdout, o, r)
	case !r.Complete():
		fmt.Println("Incomplete:", r.Shortfall())
		return errNotPassed
	default:
		fmt.Println("Complete: no row is left to do.")
	}
	return nil
}

func backfillVerb(o backfill.Options) string {
	switch {
	case o.Delete:
		return "deleted"
	case o.CopyTo != "":
		return "copied"
	}
	return "updated"
}

func printSweep(w io.Writer, o backfill.Options, r backfill.Result) {
	fmt.Fprintf(w, "%s %s in %s, with %s.\n", plural.Count(r.Changed, "row"), backfillVerb(o),
		plural.Choose(r.Batches, "batch", "batches"), plural.Choose(r.Retries, "retry", "retries"))
	for _, c := range r.Cascades {
		fmt.Fprintf(w, "Also %s.\n", c)
	}
	if r.Present > 0 {
		fmt.Fprintf(w, "Skipped %s whose key %s already had.\n", plural.Count(r.Present, "row"), o.CopyTo)
	}
	if r.Unconfirmed > 0 {
		fmt.Fprintf(w, "%s got no answer, so the count may be too low.\n", plural.Count(r.Unconfirmed, "commit"))
	}
}

func printDryRun(w io.Writer, o backfill.Options, r backfill.Result) {
	fmt.Fprintf(w, "Would have %s %s, in batches of:\n\n%s\n", backfillVerb(o), plural.Count(r.Remaining.Count, "row"), r.Statement)
	if len(r.Cascades) > 0 {
		fmt.Fprintln(w, "\nForeign keys would change other rows too, which needs --cascade:")
	}
	for _, c := range r.Cascades {
		fmt.Fprintln(w, " ", c)
	}
	r.Remaining = backfill.Rows{} // those would have been done
	if !r.Complete() {
		fmt.Fprintf(w, "\nIt would be incomplete: %s\n", r.Shortfall())
	}
}
