package pgerr

// The binder, the optimizer and compiled expressions are deep recursions that
// stop at their first error. Inside them an error travels as a panic, which each
// exported function turns back into an error with Catch or Try.

// raised is the panic that carries an error.
type raised struct{ err error }

// Raise unwinds the stack to the nearest [Catch] or [Try], which returns err.
func Raise(err error) { panic(raised{err}) }

// Check raises err, unless it is nil.
func Check(err error) {
	if err != nil {
		Raise(err)
	}
}

// Must returns v, or raises err if that is not nil.
func Must[T any](v T, err error) T {
	Check(err)
	return v
}

// Catch stores what was raised in *err, and must be deferred. It also stops a
// panic with an *Error, which is how package types reports a value past a limit.
func Catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case raised:
		*err = p.err
	case *Error:
		*err = p
	default:
		panic(p)
	}
}

// Try runs f, and returns the error that it raises.
func Try(f func()) (err error) {
	defer Catch(&err)
	f()
	return nil
}
