package rehearse

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate"
	migrateclient "github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
)

// Unit is how much of a migration a tool takes at a time.
type Unit string

// The units. Never is only for Options.RunnerWaits.
const (
	Never     Unit = "never"
	Statement      = Unit(migrate.PerStatement)
	File           = Unit(migrate.PerFile)
)

// Options says what to rehearse, and on what. Give Paths or Command, or only Queries.
type Options struct {
	// Paths are migration files and folders.
	Paths []string
	// From names the first migration to rehearse.
	From string
	// Tool names the program that applies the files. By default they show it.
	Tool string
	// Transaction, if set, overrides what that tool makes a transaction.
	Transaction Unit
	// RunnerWaits is after what that tool waits for jobs: Never, unless set.
	RunnerWaits Unit

	// Command is a migrator and its arguments. It reads Input, and prints to Output.
	Command []string
	Input   io.Reader
	Output  io.Writer

	// Baseline lists the files and folders that hold today's schema and rows.
	// One may be the URL of a database, which is then dumped by way of Server.
	Baseline []string
	Server   migrateclient.Options
	// Queries lists files of the application's statements, and Role is the one that
	// it connects as: admin, unless set.
	Queries []string
	Role    string
	// Allow lists findings that are accepted wherever they arise.
	Allow []Code
	// HideRows keeps the baseline's rows out of Output, and out of Run's error.
	HideRows bool
}

func (o Options) check() error {
	hasCommand, hasPaths := len(o.Command) > 0, len(o.Paths) > 0
	describesFiles := o.From != "" || o.Tool != "" || o.Transaction != "" || o.RunnerWaits != ""
	switch {
	case hasCommand && hasPaths, !hasCommand && !hasPaths && len(o.Queries) == 0:
		return errors.New("give either the migrations' PATH, or -- and the COMMAND that runs them, or only --queries")
	case hasCommand && describesFiles:
		return errors.New("--from, --tool, --transaction and --runner-waits describe how files are run; a COMMAND decides that itself")
	case !hasPaths && describesFiles:
		return errors.New("--from, --tool, --transaction and --runner-waits describe how files are run, so give the migrations' PATH")
	case o.Role != "" && len(o.Queries) == 0:
		return errors.New("--as names the role that runs the application's statements, so give those with --queries")
	case !slices.Contains([]Unit{"", Statement, File}, o.Transaction):
		return fmt.Errorf("--transaction is %q, but must be statement or file", o.Transaction)
	case !slices.Contains([]Unit{"", Never, Statement, File}, o.RunnerWaits):
		return fmt.Errorf("--runner-waits is %q, but must be never, statement or file", o.RunnerWaits)
	}
	return finding.CheckAllowed(o.Allow, Codes())
}
