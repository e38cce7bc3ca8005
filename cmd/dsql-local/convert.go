package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/convert"
)

func convertCommand() *cobra.Command {
	var o convert.Options
	var format string
	cmd := &cobra.Command{
		Use:   "convert --out DIR [flags] PATH...",
		Short: "rewrite a PostgreSQL schema into one that DSQL takes, and rehearse the result",
		Long: `PATH is the output of pg_dump, a SQL file or a migration folder. No file is overwritten. Examples:

  dsql-local convert --out dsql dump.sql
  dsql-local convert --out db/dsql-migrations db/migrations

Exit status: 0 if all is converted, 1 if something needs a human, 2 if the conversion could not run.`,
		ValidArgsFunction: completeFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Paths = args
			return printReport(format, func() (report, bool, error) {
				r, err := convert.Run(cmd.Context(), o)
				return r, err == nil && r.Passed(), err
			})
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.Out, "out", "", "write the converted files to `DIR`")
	f.StringVar(&o.Tool, "tool", "", "convert for the tool `NAME` (by default the files show it): "+strings.Join(migrate.ToolNames(), ", "))
	addFormatFlag(f, &format)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return couldNotRun(usageError(cmd, err)) })
	return cmd
}
