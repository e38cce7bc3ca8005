package jobs

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// panicError is a panic that a job's work has met.
type panicError struct {
	cause any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprint("internal error: ", e.cause) }

// Guard runs f, and returns its panic as an error. Every goroutine of a job needs
// it, or a panic would end the process. The runner logs the stack.
func Guard(f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *pgerr.Error: // how package types reports a value past a limit
			err = cause
		case *panicError: // passed on from another goroutine
			err = cause
		default:
			err = &panicError{cause, debug.Stack()}
		}
	}()
	return f()
}

// guarded takes one step of a job under Guard.
func (t *task) guarded(job Job, step func() (Job, error)) (Job, error) {
	err := Guard(func() (err error) {
		job, err = step()
		return err
	})
	if p, ok := errors.AsType[*panicError](err); ok {
		t.runner.config.Logger.Error("job panicked", "job", job.ID, "panic", p.cause, "stack", string(p.stack))
	}
	return job, err
}
