package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

// statusError ends the process with a status of its own. With no cause, the
// command has said all there is to say.
type statusError struct {
	status int
	cause  error
}

func (e statusError) Error() string { return fmt.Sprint(e.cause) }

// errNotPassed ends a command that ran, and has printed what is amiss.
var errNotPassed = statusError{status: 1}

func couldNotRun(cause error) error { return statusError{status: 2, cause: cause} }

// refuseUsage ends a command that has been called wrongly with status 2.
func refuseUsage(cmd *cobra.Command, err error) error { return couldNotRun(usageError(cmd, err)) }
