// Package pgerr defines the one error type that reaches a client. Every error
// gets its SQLSTATE where it arises; the codes are those of pgerrcode.
package pgerr

import (
	"errors"
	"fmt"

	"github.com/jackc/pgerrcode"
)

// Error is an error or a notice, with the fields of the wire protocol.
type Error struct {
	// Severity is ERROR when empty; else FATAL, WARNING, NOTICE or INFO.
	Severity string
	Code     string
	Message  string
	Detail   string
	Hint     string
	Where    string
	// Offset is one more than the byte offset in the client's query text, or
	// zero. The protocol counts characters, so it is converted on the way out.
	Offset int
	// InternalQuery is a text that a function ran, and InternalOffset is as Offset in that.
	InternalQuery  string
	InternalOffset int

	Schema     string
	Table      string
	Column     string
	DataType   string
	Constraint string
	// Routine holds the id of the DSQL rule that refused the statement.
	Routine string
}

// New returns an error with the given SQLSTATE. Quote names as "%s", not %q:
// PostgreSQL does not escape them.
func New(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Notice returns a message of severity NOTICE.
func Notice(code, format string, args ...any) *Error {
	return &Error{Severity: "NOTICE", Code: code, Message: fmt.Sprintf(format, args...)}
}

// Warning returns a message of severity WARNING.
func Warning(code, format string, args ...any) *Error {
	return &Error{Severity: "WARNING", Code: code, Message: fmt.Sprintf(format, args...)}
}

// InvalidParameter reports an argument or an option whose value is not allowed.
func InvalidParameter(format string, args ...any) *Error {
	return New(pgerrcode.InvalidParameterValue, format, args...)
}

// Errors that arise in several packages.
var (
	ErrDivisionByZero  = New(pgerrcode.DivisionByZero, "division by zero")
	ErrNumericOverflow = New(pgerrcode.NumericValueOutOfRange, "value overflows numeric format")
	ErrStackDepth      = New(pgerrcode.StatementTooComplex, "stack depth limit exceeded")
)

// NotImplementedRoutine is the Routine of every error from NotImplemented.
const NotImplementedRoutine = "not-implemented"

// NotImplemented reports valid DSQL that dsql-local lacks, in words that
// nobody can take for a refusal by DSQL.
func NotImplemented(format string, args ...any) *Error {
	e := New(pgerrcode.FeatureNotSupported, "dsql-local does not implement %s", fmt.Sprintf(format, args...))
	e.Routine = NotImplementedRoutine
	return e.WithHint("This is a gap in dsql-local, not a restriction of Aurora DSQL.")
}

// From returns the Error in err's chain. An error without a code is a fault of
// ours, and becomes XX000.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return New(pgerrcode.InternalError, "%v", err)
}

// Is reports whether err carries the given SQLSTATE.
func Is(err error, code string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// Locate points err at a parser location, unless it has a position already.
func Locate(err error, location int32) error {
	if e, ok := errors.AsType[*Error](err); ok && e.Offset == 0 {
		return e.At(location)
	}
	return err
}

func (e *Error) Error() string { return e.Message + " (SQLSTATE " + e.Code + ")" }

// At returns a copy that points at a parser location: a byte offset, or -1.
func (e *Error) At(location int32) *Error {
	c := *e
	c.Offset = int(max(location+1, 0))
	return &c
}

// WithDetail returns a copy with a DETAIL field.
func (e *Error) WithDetail(format string, args ...any) *Error {
	c := *e
	c.Detail = fmt.Sprintf(format, args...)
	return &c
}

// WithHint returns a copy with a HINT field.
func (e *Error) WithHint(format string, args ...any) *Error {
	c := *e
	c.Hint = fmt.Sprintf(format, args...)
	return &c
}
