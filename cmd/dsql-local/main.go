// Command dsql-local serves a local stand-in for Amazon Aurora DSQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/dsql-local/dsql-local/sql"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills the process
	if err := command().Run(ctx, os.Args); err != nil {
		end := statusError{status: 1, cause: err}
		if errors.As(err, &end); end.cause != nil {
			fmt.Fprintln(os.Stderr, "dsql-local:", end.cause)
		}
		os.Exit(end.status)
	}
}

type config struct {
	security security
	listen   string
	jobDelay time.Duration
	logLevel string
	init     pathList
	dataDir  string
	dynamo   dynamoConfig
	// database holds the options that flags set directly.
	database sql.Options
}

func command() *cli.Command {
	var c config
	return &cli.Command{
		Name:      "dsql-local",
		Usage:     "run Amazon Aurora DSQL's SQL, transactions and asynchronous indexes on this machine",
		Version:   version(),
		UsageText: "dsql-local [options]\ndsql-local COMMAND [options]",
		Description: `Without a command, it serves a database until it is interrupted. Examples:

  dsql-local                                     in memory, on 127.0.0.1:5432
  dsql-local --job-delay 20s                     slow enough to watch a build from psql
  dsql-local --data-dir data --init migrations   keep the data, and load the schema the first time
  dsql-local --conflict-rate 0.1 --seed 7        fail a tenth of the commits, to test retries
  dsql-local --dynamodb-listen 127.0.0.1:8000    serve DynamoDB too

  psql postgres://admin@127.0.0.1:5432/postgres`,
		EnableShellCompletion: true,
		ConfigureShellCompletionCommand: func(cmd *cli.Command) {
			cmd.Hidden, cmd.Usage = false, "print the completion script for bash, zsh, fish or pwsh"
		},
		HideHelpCommand: true,
		Commands:        []*cli.Command{backfillCommand(), rehearseCommand(), tokenCommand()},
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{
				Name: "listen", Value: "127.0.0.1:5432", Sources: cli.EnvVars("DSQL_LOCAL_LISTEN"), Destination: &c.listen, Local: true,
				Usage: "serve on `HOST:PORT`; port 0 picks a free one",
			},
			&cli.DurationFlag{
				Name: "job-delay", Value: sql.DefaultJobDelay, Sources: cli.EnvVars("DSQL_LOCAL_JOB_DELAY"), Destination: &c.jobDelay, Local: true,
				Usage: "the least `DURATION` of a job that nobody waits for",
			},
			&cli.StringFlag{
				Name: "log-level", Value: "info", Sources: cli.EnvVars("DSQL_LOCAL_LOG_LEVEL"), Destination: &c.logLevel, Local: true,
				Usage: "log at `LEVEL` and above: debug (each statement), info, warn or error",
			},
			initFlag(&c.init),
			dataDirFlag(&c.dataDir),
		}, controlFlags(&c.database), c.security.flags(), c.dynamo.flags()),
		OnUsageError: func(_ context.Context, _ *cli.Command, err error, _ bool) error {
			return fmt.Errorf("%w; see --help", err)
		},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.Args().Present() {
				return fmt.Errorf("unexpected argument %q; see --help", cmd.Args().First())
			}
			return serve(ctx, c)
		},
	}
}

// version returns the module's version, which the go command takes from the
// repository's tag or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
