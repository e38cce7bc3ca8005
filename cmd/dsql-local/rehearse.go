package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"github.com/dsql-local/dsql-local/migrate/rehearse"
)

// statusError ends the process with a status of its own. With no cause, the
// command has said all there is to say.
type statusError struct {
	status int
	cause  error
}

func (e statusError) Error() string { return fmt.Sprint(e.cause) }

var errFindings = statusError{status: 1}

func couldNotRun(cause error) error { return statusError{status: 2, cause: cause} }

type rehearsalConfig struct {
	options           rehearse.Options
	baseline, queries pathList
	format            string
	strict            bool
}

func rehearseCommand() *cli.Command {
	var c rehearsalConfig
	return &cli.Command{
		Name:      "rehearse",
		Usage:     "run migrations on a scratch server, and report what they would do on DSQL",
		UsageText: "dsql-local rehearse [options] PATH...\ndsql-local rehearse [options] -- COMMAND...",
		Description: `PATH is a SQL file or a migration folder. COMMAND is your own migrator, which finds the scratch
server in DATABASE_URL and the PG* variables. Examples:

  dsql-local rehearse db/migrations
  dsql-local rehearse --baseline dump.sql --from 0042 --queries app.sql db/migrations
  dsql-local rehearse --format github -- python manage.py migrate

Exit status: 0 with no errors, 1 with errors, 2 if the rehearsal could not run.`,
		Flags: c.flags(),
		OnUsageError: func(_ context.Context, _ *cli.Command, err error, _ bool) error {
			return couldNotRun(fmt.Errorf("%w; see rehearse --help", err))
		},
		Action: c.run,
	}
}

func (c *rehearsalConfig) flags() []cli.Flag {
	return []cli.Flag{
		&cli.GenericFlag{Name: "baseline", Value: &c.baseline, Usage: "start from the schema and rows in `PATH`, read as by --init; repeatable"},
		&cli.StringFlag{Name: "from", Destination: &c.options.From, Usage: "start at the migration with this `NAME` or version; earlier ones are already applied"},
		&cli.StringFlag{Name: "transaction", DefaultText: "statement", Usage: "your tool runs each `UNIT` as a transaction: statement, or file with its history row"},
		&cli.StringFlag{Name: "runner-waits", DefaultText: "never", Usage: "your tool waits for jobs after each `UNIT`: statement, file or never"},
		&cli.GenericFlag{Name: "queries", Value: &c.queries, Usage: "plan the application's statements in `FILE` at every step; repeatable"},
		&cli.StringSliceFlag{Name: "allow", Usage: "accept findings with this `CODE`; repeatable"},
		&cli.BoolFlag{Name: "strict", Destination: &c.strict, Usage: "exit with 1 on warnings too"},
		&cli.StringFlag{Name: "format", Value: "text", Destination: &c.format, Usage: "print as `FORMAT`: text, json or github"},
	}
}

func (c *rehearsalConfig) run(ctx context.Context, cmd *cli.Command) error {
	write, ok := reportWriters[c.format]
	if !ok {
		return couldNotRun(fmt.Errorf("--format is %q, but must be text, json or github", c.format))
	}
	o := c.options
	o.Baseline, o.Queries = c.baseline, c.queries
	o.Input, o.Output = cmd.Root().Reader, cmd.Root().ErrWriter
	o.Transaction, o.RunnerWaits = rehearse.Unit(cmd.String("transaction")), rehearse.Unit(cmd.String("runner-waits"))
	o.Paths, o.Command = splitAtDashes(cmd)
	for _, code := range cmd.StringSlice("allow") {
		o.Allow = append(o.Allow, rehearse.Code(strings.TrimSpace(code)))
	}
	report, err := rehearse.Run(ctx, o)
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err == nil {
		err = write(report, cmd.Root().Writer)
	}
	if err != nil {
		return couldNotRun(err)
	}
	if !report.Passed(c.strict) {
		return errFindings
	}
	return nil
}

// splitAtDashes parts the arguments at "--". The library drops that word from a
// command's own arguments, but leaves it in its parent's.
func splitAtDashes(cmd *cli.Command) (paths, command []string) {
	args, raw := cmd.Args().Slice(), cmd.Root().Args().Slice()
	if i := slices.Index(raw, "--"); i >= 0 {
		command = raw[i+1:]
	}
	return args[:max(len(args)-len(command), 0)], command
}

var reportWriters = map[string]func(*rehearse.Report, io.Writer) error{
	"text":   func(r *rehearse.Report, w io.Writer) error { return r.WriteText(w, takesColour(w)) },
	"json":   (*rehearse.Report).WriteJSON,
	"github": (*rehearse.Report).WriteGitHub,
}

func takesColour(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
