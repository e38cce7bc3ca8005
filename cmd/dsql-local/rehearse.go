package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

type rehearsalConfig struct {
	options rehearse.Options
	allow   []string
	format  string
	strict  bool
}

func rehearseCommand() *cobra.Command {
	var c rehearsalConfig
	cmd := &cobra.Command{
		Use:   "rehearse [flags] PATH...\n  dsql-local rehearse [flags] -- COMMAND...\n  dsql-local rehearse [flags] --queries FILE",
		Short: "run migrations on a scratch server, and report what they would do on DSQL",
		Example: `  dsql-local rehearse db/migrations
  dsql-local rehearse --baseline dump.sql --from 0042 --queries app.sql db/migrations
  dsql-local rehearse --format github -- python manage.py migrate`,
		Long: `Run migrations on a scratch server, and report what they would do on DSQL. PATH is a SQL file or
a migration folder. COMMAND is your own migrator, which finds the scratch server in DATABASE_URL
and the PG* variables.

Exit status:
  0  there are no errors
  1  there are errors, or warnings under --strict
  2  it could not run`,
		ValidArgsFunction: completeFiles,
		RunE:              c.run,
	}
	c.flags(cmd.Flags())
	cmd.SetFlagErrorFunc(refuseUsage)
	return cmd
}

func (c *rehearsalConfig) flags(f *pflag.FlagSet) {
	o := &c.options
	f.StringArrayVar(&o.Baseline, "baseline", nil, "start from the schema and rows in `PATH`, read as by --init, or in the database at a URL; repeatable")
	f.StringVar(&o.From, "from", "", "start at the migration with this `NAME` or version; earlier ones are skipped, or without --baseline are loaded as the baseline")
	f.StringVar(&o.Tool, "tool", "", "run the files as the tool `NAME` does (by default they show it): "+strings.Join(migrate.ToolNames(), ", "))
	f.StringVar((*string)(&o.Transaction), "transaction", "", "your tool runs each `UNIT` as a transaction, whatever its habit: statement or file")
	f.StringVar((*string)(&o.RunnerWaits), "runner-waits", "", "your tool waits for jobs after each `UNIT`: statement, file or never (default never, but statement for --tool dsql-local)")
	f.StringArrayVar(&o.Queries, "queries", nil, "check the application's statements in `FILE`, or in a folder, at every step; repeatable")
	f.StringVar(&o.Role, "as", "", "run those statements as `ROLE`, to find a forgotten GRANT (default admin)")
	f.StringSliceVar(&c.allow, "allow", nil, "accept findings with this `CODE`; repeatable")
	f.BoolVar(&c.strict, "strict", false, "exit with 1 on warnings too")
	addFormatFlag(f, &c.format)
}

func (c *rehearsalConfig) run(cmd *cobra.Command, args []string) error {
	o := c.options
	o.Input, o.Output, o.Paths = os.Stdin, os.Stderr, args
	o.Server = clientOptions("rehearse")
	o.HideRows = c.format == "github"
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		o.Paths, o.Command = args[:dash], args[dash:]
	}
	o.Allow = codesNamed(c.allow)
	return printReport(c.format, func() (report, bool, error) {
		r, err := rehearse.Run(cmd.Context(), o)
		return r, err == nil && r.Summary.Passed(c.strict), err
	})
}
