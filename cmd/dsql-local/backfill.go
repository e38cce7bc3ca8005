package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

func backfillCommand() *cobra.Command {
	var o backfill.Options
	env := variables{}
	cmd := &cobra.Command{
		Use:   "backfill --dsn URL --table NAME --where CONDITION [flags]",
		Short: "update, delete or copy a live table's rows in batches, on dsql-local, PostgreSQL or Aurora DSQL",
		Long: `The condition must stop matching a row once it is done, so a run can be stopped and started again. Examples:

  dsql-local backfill --dsn "$DATABASE_URL" --table items --set 'w = v * 2' --where 'w IS NULL'
  dsql-local backfill --dsn "$DATABASE_URL" --table items --where 'w IS NULL' --check
  dsql-local backfill --dsn "$DATABASE_URL" --table events --delete --where "at < '2025-01-01'" --rate 5000

Exit status: 0 when no row matches at the end, 1 when some do, 2 if the run could not finish.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 { // not quoted, as it may be a piece of the DSN
				return backfillFailed(errors.New("backfill takes flags only; put quotes around a value with spaces"))
			}
			err := env.run(cmd.Flags(), func() error { return runBackfill(cmd.Context(), o) })
			if err == nil || errors.Is(err, errNotPassed) {
				return err
			}
			return backfillFailed(err)
		},
	}
	backfillFlags(cmd.Flags(), &o)
	env.add(cmd.Flag("dsn"))
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return backfillFailed(usageError(cmd, err)) })
	return cmd
}

func backfillFlags(f *pflag.FlagSet, o *backfill.Options) {
	// A second piece of SQL would silently replace the first.
	once := func(value *string, name, usage string) {
		f.Func(name, usage, func(text string) error {
			if f.Changed(name) {
				return errors.New("the flag may be given only once")
			}
			*value = text
			return nil
		})
	}
	f.StringVar(&o.DSN, "dsn", "", "connect to `URL`; the password may also be in PGPASSWORD or a password file")
	f.StringVar(&o.Table, "table", "", "sweep the table `NAME`, quoted or qualified as in SQL")
	f.StringVar(&o.Alias, "alias", "", "call the table `NAME` in the other flags' SQL")
	once(&o.Where, "where", "the `CONDITION` of the rows that are still to do")
	once(&o.Set, "set", "update the rows with these `ASSIGNMENTS`")
	f.BoolVar(&o.Delete, "delete", false, "delete the rows")
	f.StringVar(&o.CopyTo, "copy-to", "", "copy the rows into the table `NAME`, unless it has their key")
	once(&o.Columns, "columns", "the `NAMES` of the columns that a copy fills")
	once(&o.Select, "select", "the `EXPRESSIONS` that a copy fills them with")
	f.IntVar(&o.Batch, "batch", backfill.DefaultBatch, "cover at most `N` rows in a transaction")
	f.IntVar(&o.Rate, "rate", 0, "change at most `N` rows a second (default no limit)")
	f.DurationVar(&o.RetryTimeout, "retry-timeout", backfill.DefaultRetryTimeout, "give up on a batch after `DURATION` of conflicts or failed connections")
	f.BoolVar(&o.DryRun, "dry-run", false, "print the statement and count the rows, but change nothing")
	f.BoolVar(&o.Check, "check", false, "only check that no row is still to do")
}

func runBackfill(ctx context.Context, o backfill.Options) error {
	var bar backfillBar
	if term.IsTerminal(int(os.Stderr.Fd())) {
		o.Progress = bar.show
	}
	o.Notify = func(message string) {
		bar.clear()
		fmt.Fprintln(os.Stderr, "dsql-local:", message)
	}
	r, err := backfill.Run(ctx, o)
	bar.clear()
	if !o.DryRun && !o.Check && (err == nil || r.Batches+r.Unconfirmed > 0) {
		printSweep(os.Stdout, o, r)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("stopped; run the same command again to finish")
	case err != nil:
		return err
	case o.DryRun:
		fmt.Printf("Would have %s %s, in batches of:\n\n%s\n", backfillVerb(o), plural(r.Remaining, "row", "rows"), r.Statement)
	case r.Remaining > 0:
		printRemaining(os.Stdout, o, r)
		return errNotPassed
	default:
		fmt.Println("Complete: no row is left to do.")
	}
	return nil
}

// misplacedDSN finds a connection string given to another flag, which errors quote.
var misplacedDSN = regexp.MustCompile(`(?i)postgres(ql)?://[^\s"]*:.*@|\bpassword\s*=.*`)

// backfillFailed ends the command with status 2, since 1 means that rows remain.
func backfillFailed(err error) error {
	message := err.Error()
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && !errors.As(err, new(*pgconn.ConnectError)) {
		message += client.Explain(e)
	}
	return couldNotRun(errors.New(misplacedDSN.ReplaceAllString(message, "xxxxx")))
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

func plural(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

func printSweep(w io.Writer, o backfill.Options, r backfill.Result) {
	fmt.Fprintf(w, "%s %s in %s, with %s.\n", plural(r.Changed, "row", "rows"), backfillVerb(o),
		plural(r.Batches, "batch", "batches"), plural(r.Retries, "retry", "retries"))
	if r.Present > 0 {
		fmt.Fprintf(w, "Skipped %s whose key %s already had.\n", plural(r.Present, "row", "rows"), o.CopyTo)
	}
	if r.Unconfirmed > 0 {
		fmt.Fprintf(w, "%s got no answer, so the count may be too low.\n", plural(r.Unconfirmed, "commit", "commits"))
	}
}

func printRemaining(w io.Writer, o backfill.Options, r backfill.Result) {
	samples := strings.Join(r.Samples, ", ")
	if r.Remaining > int64(len(r.Samples)) {
		samples += ", ..."
	}
	fmt.Fprintf(w, "Incomplete: %s.\n  %s = %s\n", plural(r.Remaining, "row still matches", "rows still match"), r.Key, samples)
	switch {
	case r.Unsettled > 0:
		fmt.Fprintf(w, "--where matched %s even after --set. Make it false for a row that is done, or another run will update it again.\n",
			plural(r.Unsettled, "row", "rows"))
	case !o.Check:
		fmt.Fprintln(w, "Some writer does not write the new form yet. Mend it, and run the same command again.")
	}
}
