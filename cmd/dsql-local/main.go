// Command dsql-local serves a local stand-in for Amazon Aurora DSQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/server/dynamo"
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
		Name:            "dsql-local",
		Usage:           "run Amazon Aurora DSQL's SQL, transactions and asynchronous indexes on this machine",
		Version:         version(),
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

// serve runs the server until ctx ends.
func serve(ctx context.Context, c config) error {
	var level slog.Level
	if level.UnmarshalText([]byte(c.logLevel)) != nil {
		return fmt.Errorf("--log-level is %q, but must be debug, info, warn or error", c.logLevel)
	}
	if c.jobDelay < 0 {
		return fmt.Errorf("--job-delay is %v, but must not be negative", c.jobDelay)
	}
	options, err := c.security.options()
	if err != nil {
		return err
	}
	listener, err := listen(c.listen)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	options.Logger = log
	c.security.warnIfOpen(log, listener.Addr())
	dynamoListener, err := c.dynamo.listen(log)
	if err != nil {
		return err
	}
	// Even with the endpoint off, a data directory may hold its unfinished jobs.
	c.database.JobDelay, c.database.Logger, c.database.JobKinds = c.jobDelay, log, dynamo.JobKinds()
	db, err := open(ctx, c)
	if err != nil {
		return err
	}
	defer db.Close()
	srv := server.Start(db, listener, options)
	defer srv.Close()
	ready := fmt.Sprintln("dsql-local is ready at", srv.URL())
	if dynamoListener != nil {
		endpoint := dynamo.Start(db.Jobs(), dynamoListener, c.dynamo.options)
		defer endpoint.Close()
		ready += fmt.Sprintln("dsql-local serves DynamoDB at", endpoint.URL())
	}
	fmt.Print(ready)
	<-ctx.Done()
	log.Info("stopping")
	return nil
}

func listen(address string) (net.Listener, error) {
	// An empty address would mean every interface.
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("--listen is %q, but must be HOST:PORT, such as 127.0.0.1:5432", address)
	}
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is in use, perhaps by PostgreSQL; choose another port with --listen, or let --listen 127.0.0.1:0 pick one", address)
	}
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	return listener, nil
}

// version returns the module's version, which the go command takes from the
// repository's tag or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
