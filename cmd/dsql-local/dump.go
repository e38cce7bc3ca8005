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
		Example: `  dsql-local dump --dsn "$DATABASE_URL" > production.sql
  dsql-local dump --dsn "$DATABASE_URL" --table members --table orders > sample.sql`,
		Long: `Print a database as a script that --init and migrate can load. It only reads. The script has
roles, grants, the schema, rows, the positions of sequences, and invalid indexes too.

Exit status:
  0  the script is whole
  2  it could not finish; the script then does not load`,
	}
	cmd.Flags().BoolVar(&o.SchemaOnly, "schema-only", false, "leave out the rows and the positions of sequences")
	cmd.Flags().StringArrayVar(&o.Tables, "table", nil, "dump only the table `NAME`, quoted or qualified as in SQL, with the definitions that it needs and all roles; repeatable")
	return asClient(cmd, func(ctx context.Context, server client.Options, args []string) error {
		if len(args) > 0 { // not quoted, as it may be the DSN
			return errors.New("dump takes flags only, and prints to standard output")
		}
		o.Server = server
		return dump.Write(ctx, os.Stdout, o)
	})
}
