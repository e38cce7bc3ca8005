package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dsql-local/dsql-local/internal/service"
	"github.com/dsql-local/dsql-local/sql"
)

// config holds the flags of the server.
type config struct {
	service.Config
	security             security
	listen, dynamoListen string
	logLevel, dataDir    string
	maxMemory            string
	init                 []string
}

// addFlags gives a command the server's flags, and each its variable.
func (c *config) addFlags(cmd *cobra.Command, env variables) {
	c.flags(cmd.Flags())
	addGroup(cmd, "Controls for tests", func(f *pflag.FlagSet) { c.ControlFlags(f) })
	addGroup(cmd, "TLS and authentication", c.securityFlags)
	addGroup(cmd, "DynamoDB", c.dynamoFlags)
	cmd.Flags().VisitAll(env.add)
}

func (c *config) flags(f *pflag.FlagSet) {
	f.StringVar(&c.listen, "listen", c.listen, "serve on `HOST:PORT`; port 0 picks a free one")
	f.StringVar(&c.logLevel, "log-level", c.logLevel, "log at `LEVEL` and above: debug (each statement), info, warn or error")
	f.StringArrayVar(&c.init, "init", nil,
		"before serving, load `PATH`: a SQL file, a plain pg_dump or a migration folder; repeatable; with --data-dir, only into a new one")
	f.StringVar(&c.dataDir, "data-dir", "", "keep the data in the folder `DIR`, across restarts; without it, data lives in memory")
	f.StringVar(&c.maxMemory, "max-memory", "",
		"refuse work that would take more memory than `SIZE`, such as 2GB, in all; by default, about two thirds of what the process can get")
}

func (c *config) dynamoFlags(f *pflag.FlagSet) {
	o := &c.DynamoDB
	f.StringVar(&c.dynamoListen, "dynamodb-listen", "", "also serve DynamoDB's protocol, on `HOST:PORT`; port 0 picks a free one")
	f.DurationVar(&o.Lag, "dynamodb-lag", o.Lag, "the `DURATION` for which a global secondary index hides a write")
	f.Int64Var(&o.CollectionLimit, "dynamodb-collection-limit", o.CollectionLimit, "the most `BYTES` in an item collection")
	f.BoolVar(&o.Throttle, "dynamodb-throttle", false, "refuse writes for which a global secondary index has no write capacity left")
}

// serve runs the server until ctx ends.
func serve(ctx context.Context, c config) error {
	s, dynamoURL, err := c.start(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	ready := fmt.Sprintln("dsql-local is ready at", s.Server.URL())
	if dynamoURL != "" {
		ready += fmt.Sprintln("dsql-local serves DynamoDB at", dynamoURL)
	}
	fmt.Print(ready)
	<-ctx.Done()
	c.Logger.Info("stopping")
	return nil
}

// start starts the server. The DynamoDB endpoint's URL is empty unless that is served too.
func (c *config) start(ctx context.Context) (s *service.Service, dynamoURL string, err error) {
	var level slog.Level
	if level.UnmarshalText([]byte(c.logLevel)) != nil {
		return nil, "", fmt.Errorf("--log-level is %q, but must be debug, info, warn or error", c.logLevel)
	}
	c.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	if err := c.applyMaxMemory(); err != nil {
		return nil, "", err
	}
	go returnMemoryWhenIdle(ctx)
	if err := c.applySecurity(); err != nil {
		return nil, "", err
	}
	listener, err := c.listenOn("--listen", c.listen, "5432")
	if err != nil {
		return nil, "", err
	}
	var dynamoListener net.Listener
	if c.dynamoListen != "" {
		dynamoListener, err = c.listenOn("--dynamodb-listen", c.dynamoListen, "8000")
		if err != nil {
			return nil, "", err
		}
	}
	s, err = service.Start(func(options sql.Options) (*sql.Database, error) { return c.open(ctx, options) }, listener, c.Config)
	if err != nil {
		return nil, "", err
	}
	if dynamoListener != nil {
		dynamoURL = s.DynamoDB.Serve(dynamoListener)
	}
	return s, dynamoURL, nil
}

// listenOn opens the address that a flag gave. The port is for its errors' example.
func (c *config) listenOn(flag, address, port string) (net.Listener, error) {
	// An empty address would mean every interface.
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("%s is %q, but must be HOST:PORT, such as 127.0.0.1:%s", flag, address, port)
	}
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is in use, perhaps by another database; choose another port with %s, or let %[2]s 127.0.0.1:0 pick one", address, flag)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	c.warnIfOpen(listener.Addr())
	return listener, nil
}
