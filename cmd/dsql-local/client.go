package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/iam"
)

// clientOptions are those of every command that works on a live database.
func clientOptions(command string) client.Options {
	return client.Options{
		Application:  "dsql-local " + command,
		RetryTimeout: client.DefaultRetryTimeout,
		Token:        new(iam.Signer).Token,
		Notify:       notifyUser,
	}
}

func notifyUser(message string) { fmt.Fprintln(os.Stderr, "dsql-local:", message) }

// asClient gives a command the flags that reach a database, and [withExitStatus].
func asClient(cmd *cobra.Command, run func(ctx context.Context, server client.Options, args []string) error) *cobra.Command {
	server, env := clientOptions(cmd.Name()), variables{}
	cmd.Flags().StringVar(&server.DSN, "dsn", "",
		"connect to `URL`; the password may also be in PGPASSWORD or a password file, and without one, a DSQL cluster gets an IAM token")
	cmd.Flags().DurationVar(&server.RetryTimeout, "retry-timeout", server.RetryTimeout,
		"give up on a transaction after `DURATION` of conflicts or failed connections")
	env.add(cmd.Flag("dsn"))
	return withExitStatus(cmd, func(ctx context.Context, args []string) error {
		return env.run(cmd.Flags(), func() error { return run(ctx, server, args) })
	})
}

// withExitStatus has a command end with status 2 unless run returns nil or errNotPassed.
func withExitStatus(cmd *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return clientFailed(usageError(cmd, err)) })
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd.Context(), args)
		switch {
		case err == nil || errors.Is(err, errNotPassed):
			return err
		case cmd.Context().Err() != nil:
			return couldNotRun(errors.New("stopped; run the same command again to finish"))
		}
		return clientFailed(err)
	}
	return cmd
}

// misplacedDSN finds a connection string given to another flag, which errors quote.
var misplacedDSN = regexp.MustCompile(`(?i)postgres(ql)?:/+[^\s"]*:.*@|\bpassword\s*=.*`)

func clientFailed(err error) error {
	return couldNotRun(errors.New(misplacedDSN.ReplaceAllString(client.Explained(err).Error(), "xxxxx")))
}
