package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"github.com/dsql-local/dsql-local/migrate/backfill"
)

func backfillCommand() *cli.Command {
	var o backfill.Options
	return &cli.Command{
		Name:      "backfill",
		Usage:     "update, delete or copy a live table's rows in batches, on dsql-local, PostgreSQL or Aurora DSQL",
		UsageText: "dsql-local backfill --dsn URL --table NAME --where CONDITION [options]",
		Description: `The condition must stop matching a row once it is done, so a run can be stopped and started again. Examples:

  dsql-local backfill --dsn "$DATABASE_URL" --table items --set 'w = v * 2' --where 'w IS NULL'
  dsql-local backfill --dsn "$DATABASE_URL" --table items --where 'w IS NULL' --check
  dsql-local backfill --dsn "$DATABASE_URL" --table events --delete --where "at < '2025-01-01'" --rate 5000

Exit status: 0 when no row matches at the end, 1 when some do, 2 if the run could not finish.`,
		Flags: backfillFlags(&o),
		OnUsageError: func(_ context.Context, _ *cli.Command, err error, _ bool) error {
			return backfillFailed(fmt.Errorf("%w; see backfill --help", err))
		},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.Args().Present() { // not quoted, as it may be a piece of the DSN
				return backfillFailed(errors.New("backfill takes flags only; put quotes around a value with spaces"))
			}
			return runBackfill(ctx, o)
		},
	}
}

func backfillFlags(o *backfill.Options) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name: "dsn", Destination: &o.DSN, Sources: cli.EnvVars("DSQL_LOCAL_DSN"), HideDefault: true,
			Usage: "connect to `URL`; the password may also be in PGPASSWORD or a password file",
		},
		&cli.StringFlag{Name: "table", Destination: &o.Table, Usage: "sweep the table `NAME`, quoted or qualified as in SQL"},
		&cli.StringFlag{Name: "alias", Destination: &o.Alias, Usage: "call the table `NAME` in the other flags' SQL"},
		&cli.StringFlag{Name: "where", Destination: &o.Where, OnlyOnce: true, Usage: "the `CONDITION` of the rows that are still to do"},
		&cli.StringFlag{Name: "set", Destination: &o.Set, OnlyOnce: true, Usage: "update the rows with these `ASSIGNMENTS`"},
		&cli.BoolFlag{Name: "delete", Destination: &o.Delete, Usage: "delete the rows"},
		&cli.StringFlag{Name: "copy-to", Destination: &o.CopyTo, Usage: "copy the rows into the table `NAME`, unless it has their key"},
		&cli.StringFlag{Name: "columns", Destination: &o.Columns, OnlyOnce: true, Usage: "the `NAMES` of the columns that a copy fills"},
		&cli.StringFlag{Name: "select", Destination: &o.Select, OnlyOnce: true, Usage: "the `EXPRESSIONS` that a copy fills them with"},
		&cli.IntFlag{Name: "batch", Destination: &o.Batch, Value: backfill.DefaultBatch, Usage: "cover at most `N` rows in a transaction"},
		&cli.IntFlag{Name: "rate", Destination: &o.Rate, DefaultText: "no limit", Usage: "change at most `N` rows a second"},
		&cli.DurationFlag{
			Name: "retry-timeout", Destination: &o.RetryTimeout, Value: backfill.DefaultRetryTimeout,
			Usage: "give up on a batch after `DURATION` of conflicts or failed connections",
		},
		&cli.BoolFlag{Name: "dry-run", Destination: &o.DryRun, Usage: "print the statement and count the rows, but change nothing"},
		&cli.BoolFlag{Name: "check", Destination: &o.Check, Usage: "only check that no row is still to do"},
	}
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
		return backfillFailed(errors.New("stopped; run the same command again to finish"))
	case err != nil:
		return backfillFailed(err)
	case o.DryRun:
		fmt.Printf("Would have %s %s, in batches of:\n\n%s\n", backfillVerb(o), plural(r.Remaining, "row", "rows"), r.Statement)
	case r.Remaining > 0:
		printRemaining(os.Stdout, o, r)
		return cli.Exit("", 1)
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
		for _, field := range [][2]string{{"DETAIL", e.Detail}, {"HINT", e.Hint}} {
			if field[1] != "" {
				message += "\n" + field[0] + ": " + field[1]
			}
		}
	}
	return cli.Exit("dsql-local: "+misplacedDSN.ReplaceAllString(message, "xxxxx"), 2)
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

// backfillBar draws one progress bar for each pass over the table.
type backfillBar struct {
	bar      *progressbar.ProgressBar
	checking bool
}

// show ignores errors: a terminal that has gone must not end the sweep.
func (b *backfillBar) show(p backfill.Progress) {
	total := int64(-1) // a spinner
	if p.Total > 0 {
		total = max(p.Total, p.Read+1) // the estimate may be low, and a full bar is final
	}
	if b.bar == nil || b.checking != p.Checking {
		b.clear()
		name := "sweeping"
		if b.checking = p.Checking; b.checking {
			name = "checking"
		}
		b.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(name),
			progressbar.OptionShowIts(), progressbar.OptionSetItsString("rows"), progressbar.OptionFullWidth(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionSetRenderBlankState(true))
	}
	if total > b.bar.GetMax64() && p.Total > 0 {
		b.bar.ChangeMax64(total)
	}
	_ = b.bar.Set64(p.Read)
}

func (b *backfillBar) clear() {
	if b.bar != nil {
		_ = b.bar.Clear()
	}
}
