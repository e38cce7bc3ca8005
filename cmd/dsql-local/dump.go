package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/dump"
)

func dumpCommand() *cobra.Command {
	var o dump.Options
	cmd := &cobra.Command{
		Use:   "dump --dsn URL [flags]",
		Short: "print a database as a script that --init and migrate can load",
		Long: `It only reads. The script has roles, grants, schema, rows, the positions of sequences, and invalid indexes too. Examples:

  dsql-local dump --dsn "$DATABASE_URL" > production.sql
  dsql-local dump --dsn "$DATABASE_URL" --table members --table orders > sample.sql

Exit status: 0 when the script is whole, 2 when it is not. A script that is not whole does not load.`,
	}
	cmd.Flags().BoolVar(&o.SchemaOnly, "schema-only", false, "leave out the rows and the positions of sequences")
	cmd.Flags().StringArrayVar(&o.Tables, "table", nil, "dump only the table `NAME`, quoted or qualified as in SQL, and what it needs; repeatable")
	return asClient(cmd, func(ctx context.Context, server client.Options, args []string) error {
		if len(args) > 0 { // not quoted, as it may be the DSN
			return errors.New("dump takes flags only, and prints to standard output")
		}
		o.Server = server
		return dump.Write(ctx, os.Stdout, o)
	})
}
