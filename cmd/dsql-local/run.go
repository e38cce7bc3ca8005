package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/testrun"
	"github.com/dsql-local/dsql-local/internal/redirect"
	"github.com/dsql-local/dsql-local/internal/service"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

type runConfig struct {
	server         config
	allow          []string
	format, record string
	strict         bool
}

func runCommand() *cobra.Command {
	c := runConfig{server: config{Config: service.Defaults(), listen: "127.0.0.1:0", logLevel: "warn"}}
	env := variables{}
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "run your tests against a private server, and report what would break in production",
		Example: `  dsql-local run --init migrations -- npm test
  dsql-local run -- go test ./...                    the databases of dsqltest join the report
  dsql-local run --conflict-once --strict -- pytest  try every retry, and fail on any finding`,
		Long: `Run your tests against a private server, and report on standard error what would break in
production. COMMAND finds the server in DATABASE_URL and the PG* variables.

Exit status, unless COMMAND fails, whose status is then kept:
  0  the command has passed
  1  there are findings under --strict
  2  it could not run`,
		ValidArgsFunction: completeFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return refuseUsage(cmd, errors.New("there is no command to run"))
			}
			var status error
			err := env.run(cmd.Flags(), func() (err error) {
				status, err = c.run(cmd.Context(), args)
				return err
			})
			if err != nil {
				return couldNotRun(err)
			}
			return status
		},
	}
	c.server.addFlags(cmd, env)
	addGroup(cmd, "The report", func(f *pflag.FlagSet) {
		f.StringSliceVar(&c.allow, "allow", nil, "accept findings with this `CODE`; repeatable")
		f.BoolVar(&c.strict, "strict", false, "exit with 1 if there is any finding")
		addFormatFlag(f, &c.format)
		f.StringVar(&c.record, "record", "", "write the distinct statements to `FILE`, for rehearse --queries")
	})
	cmd.Flags().SetInterspersed(false) // The flags after the command's name are its own.
	cmd.SetFlagErrorFunc(refuseUsage)
	return cmd
}

// check returns the first mistake in the flags.
func (c *runConfig) check() error {
	if password := c.server.Server.Password; url.QueryEscape(password) != password {
		return errors.New("--password goes into connection strings, so under run it may hold only letters, digits and -._~")
	}
	return cmp.Or(checkFormat(c.format), finding.CheckAllowed(codesNamed(c.allow), testrun.Codes()))
}

// run returns how the process should end, or why the command could not run.
func (c *runConfig) run(ctx context.Context, command []string) (status, err error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	folder, err := testrun.NewFolder(c.server.Database)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(string(folder))
	ended, err := c.watch(ctx, command, folder)
	if err != nil {
		return nil, err
	}
	parts, err := folder.Parts()
	if err != nil {
		return nil, err
	}
	report := testrun.Merge(parts, codesNamed(c.allow))
	if err := errors.Join(reportWriters[c.format](report, os.Stderr), c.writeRecord(report)); err != nil {
		return nil, err
	}
	switch {
	case !ended.Success():
		return statusError{status: exitStatus(ended)}, nil
	case c.strict && !report.Summary.Passed(true):
		return errNotPassed, nil
	}
	return nil, nil
}

// watch runs the command against a server, whose databases leave their parts in the folder.
func (c *runConfig) watch(ctx context.Context, command []string, folder testrun.Folder) (ended *os.ProcessState, err error) {
	// DynamoDB's clients would have to sign with the password, and nothing tells them of it.
	if c.server.Server.Password == "" && c.server.dynamoListen == "" && c.server.security.auth != "token" {
		c.server.Server.Password = rand.Text()
	}
	var once sync.Once
	var unrecorded error
	c.server.Database.BeforeClose = func(db *sql.Database) {
		if err := folder.Add(db); err != nil {
			once.Do(func() { unrecorded = err })
		}
	}
	s, dynamoURL, err := c.server.start(ctx)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	target := c.target(s.Server.Addr())
	if changed := target.Command(cmd); changed != nil {
		notifyUser("pointed at the private server: " + strings.Join(changed, ", "))
	}
	cmd.Env = append(cmd.Env, testrun.Variable+"="+string(folder))
	if dynamoURL != "" {
		cmd.Env = append(cmd.Env, "AWS_ENDPOINT_URL_DYNAMODB="+dynamoURL)
	}
	err = cmd.Run()
	s.Close()
	if cmd.ProcessState == nil {
		return nil, fmt.Errorf("cannot run %s: %w", command[0], err)
	}
	return cmd.ProcessState, unrecorded
}

// target says how the command logs in to the server at an address.
func (c *runConfig) target(address net.Addr) redirect.Server {
	options := c.server.Server
	host, port, _ := net.SplitHostPort(address.String()) // A TCP address has both.
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if options.RequireSNI && net.ParseIP(host).IsLoopback() {
		host = "localhost" // Clients send no server name for an address.
	}
	target := redirect.Server{Host: host, Port: port, User: sql.AdminUser, Password: cmp.Or(options.Password, "none"), Database: sql.DatabaseName}
	if options.RequireToken {
		target.Password, target.RequiresTLS = server.UnsignedToken(sql.AdminUser), true
	}
	return target
}

func (c *runConfig) writeRecord(report *testrun.Report) error {
	if c.record == "" {
		return nil
	}
	return blame("--record", os.WriteFile(c.record, []byte(report.Queries()), 0o666))
}

// exitStatus returns a process's status as a shell does.
func exitStatus(ended *os.ProcessState) int {
	const bySignal = 128
	if status, ok := ended.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return bySignal + int(status.Signal())
	}
	return ended.ExitCode()
}
