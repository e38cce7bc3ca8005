package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/wait"
)

func waitCommand() *cobra.Command {
	var o wait.Options
	cmd := &cobra.Command{
		Use:     "wait --dsn URL [flags] [JOB_ID...]",
		Short:   "wait for index builds and validations, and fail if any has failed",
		Example: `  goose up && dsql-local wait --dsn "$DATABASE_URL" --timeout 20m && ./deploy`,
		Long: `Wait for index builds and validations: those named, or else all that are open.

Exit status:
  0  the jobs have ended, and no index or constraint is left invalid
  1  an index is invalid, a validation has failed, or the time is up
  2  it could not tell`,
	}
	cmd.Flags().DurationVar(&o.Timeout, "timeout", time.Hour, "stop waiting after `DURATION`; the jobs go on")
	cmd.Flags().StringArrayVar(&o.Ignore, "ignore", nil, "let the index or constraint `NAME` stay invalid; repeatable")
	return asClient(cmd, func(ctx context.Context, server client.Options, args []string) error {
		o.Jobs = args
		return runWait(ctx, server, o)
	})
}

func runWait(ctx context.Context, server client.Options, o wait.Options) error {
	if slices.ContainsFunc(o.Jobs, func(id string) bool { return strings.ContainsAny(id, ":=") }) { // not quoted, as it may be a DSN
		return errors.New("the arguments of wait are ids of jobs; give the database with --dsn")
	}
	if o.Timeout < 0 {
		return fmt.Errorf("--timeout is %v, but must not be negative", o.Timeout)
	}
	db, err := client.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer db.Close()
	problems, err := wait.Run(ctx, db, o)
	if err != nil {
		return err
	}
	for _, problem := range problems {
		fmt.Println("Not ready:", problem)
	}
	if len(problems) > 0 {
		return errNotPassed
	}
	fmt.Println("Ready: the jobs have ended, and none has left an index or a constraint invalid.")
	return nil
}
