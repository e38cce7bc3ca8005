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
		Example: `  dsql-local convert --out dsql dump.sql
  dsql-local convert --out db/dsql-migrations db/migrations`,
		Long: `Rewrite a PostgreSQL schema into one that DSQL takes, and rehearse the result.
PATH is the output of pg_dump, a SQL file or a migration folder. No file is overwritten.

Exit status:
  0  all is converted
  1  something needs a human
  2  it could not run`,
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
	f.StringVar(&o.Out, "out", "", "write the converted files to `DIR`, which is created if need be, and must not lie inside a PATH")
	f.StringVar(&o.Tool, "tool", "", "convert for the tool `NAME` (by default the files show it): "+strings.Join(migrate.ToolNames(), ", "))
	addFormatFlag(f, &format)
	cmd.SetFlagErrorFunc(refuseUsage)
	return cmd
}
