package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/dsql-local/dsql-local/internal/migrate/finding"
)

// report is what a command has found. Its JSON form is that of its fields.
type report interface {
	WriteText(w io.Writer, colour bool) error
	WriteGitHub(w io.Writer) error
}

var reportWriters = map[string]func(report, io.Writer) error{
	"text":   func(r report, w io.Writer) error { return r.WriteText(w, takesColour(w)) },
	"json":   func(r report, w io.Writer) error { return finding.WriteJSON(w, r) },
	"github": report.WriteGitHub,
}

func addFormatFlag(f *pflag.FlagSet, format *string) {
	f.StringVar(format, "format", "text", "print as `FORMAT`: text, json or github")
}

func checkFormat(format string) error {
	if reportWriters[format] == nil {
		return fmt.Errorf("--format is %q, but must be text, json or github", format)
	}
	return nil
}

// codesNamed reads the values of --allow.
func codesNamed(names []string) (codes []finding.Code) {
	for _, name := range names {
		codes = append(codes, finding.Code(strings.TrimSpace(name)))
	}
	return codes
}

// printReport prints what run reports, and gives the exit status for it.
func printReport(format string, run func() (r report, passed bool, err error)) error {
	if err := checkFormat(format); err != nil {
		return couldNotRun(err)
	}
	r, passed, err := run()
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err == nil {
		err = reportWriters[format](r, os.Stdout)
	}
	if err != nil {
		return couldNotRun(err)
	}
	if !passed {
		return errNotPassed
	}
	return nil
}

func takesColour(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
