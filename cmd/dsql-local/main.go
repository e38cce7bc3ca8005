// Command dsql-local serves a local stand-in for Amazon Aurora DSQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/internal/service"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills the process
	limitHeap(budget.Default().Limit())
	if err := command().ExecuteContext(ctx); err != nil {
		end := statusError{status: 1, cause: err}
		errors.As(err, &end)
		if end.cause != nil {
			notifyUser(end.cause.Error())
		}
		os.Exit(end.status)
	}
}

func command() *cobra.Command {
	c := config{Config: service.Defaults(), listen: "127.0.0.1:5432", logLevel: "info"}
	env := variables{}
	root := &cobra.Command{
		Use:     "dsql-local [flags]\n  dsql-local COMMAND [flags]",
		Short:   "run Amazon Aurora DSQL's SQL, transactions and asynchronous indexes on this machine",
		Version: version(),
		Example: `  dsql-local                                     in memory, on 127.0.0.1:5432
  dsql-local --job-delay 20s                     slow enough to watch a build from psql
  dsql-local --data-dir data --init migrations   keep the data, and load the schema the first time
  dsql-local --conflict-rate 0.1 --seed 7        fail a tenth of the commits, to test retries
  dsql-local --dynamodb-listen 127.0.0.1:8000    serve DynamoDB too

  psql postgres://admin@127.0.0.1:5432/postgres`,
		Long: `dsql-local runs Amazon Aurora DSQL's SQL, transactions and asynchronous indexes on this machine.
Without a command, it serves a database until it is interrupted.`,
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError(cmd, fmt.Errorf("unexpected argument %q", args[0]))
			}
			return env.run(cmd.Flags(), func() error { return serve(cmd.Context(), c) })
		},
	}
	c.addFlags(root, env)
	root.SetHelpFunc(printHelp)
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(backfillCommand(), convertCommand(), dumpCommand(), dynamoBackfillCommand(), migrateCommand(), rehearseCommand(), runCommand(), tokenCommand(), waitCommand())
	addCompletion(root)
	return root
}

// version returns the module's version, which the go command takes from the
// repository's tag or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
