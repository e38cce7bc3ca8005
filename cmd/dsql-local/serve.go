package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"os"
	"syscall"

	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/server/dynamo"
)

// serve runs the server until ctx ends.
func serve(ctx context.Context, c config) error {
	var level slog.Level
	if level.UnmarshalText([]byte(c.logLevel)) != nil {
		return fmt.Errorf("--log-level is %q, but must be debug, info, warn or error", c.logLevel)
	}
	if c.jobDelay < 0 {
		return fmt.Errorf("--job-delay is %v, but must not be negative", c.jobDelay)
	}
	if rate := c.database.ConflictRate; rate < 0 || rate > 1 || math.IsNaN(rate) {
		return fmt.Errorf("--conflict-rate is %v, but must be from 0 to 1", rate)
	}
	options, err := c.security.options()
	if err != nil {
		return err
	}
	listener, err := listen("--listen", c.listen, "5432")
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	options.Logger = log
	c.security.warnIfOpen(log, listener.Addr())
	c.dynamo.options.SecretKey = options.Password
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

// listen opens the address that a flag gave. The port is for its errors' example.
func listen(flag, address, port string) (net.Listener, error) {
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
	return listener, nil
}
