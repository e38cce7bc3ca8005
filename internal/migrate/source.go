package migrate

import (
	"fmt"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// Source is what one file or folder holds.
type Source struct {
	Tool Tool
	// Files are in the order in which the tool would run them.
	Files   []File
	Skipped []Skipped
}

// File is the up part of one migration, or a whole script. Each of Liquibase's
// changesets is a File.
type File struct {
	Path string
	// Name tells the migration from the others of its folder.
	Name string
	Tool Tool
	// Checksum changes with the text, but not with blank lines or with how lines
	// end. Only our own runner gets it.
	Checksum string
	// Repeatable marks a migration of Flyway's that runs again whenever it has changed.
	Repeatable bool
	// NoTransaction is set where the file asks its tool for none.
	NoTransaction bool
	Statements    []Statement
	// Text is that in which their offsets count: the whole file's, or for a rollback of Liquibase's its SQL.
	Text string
	// HasCRLF is set if the lines of the file itself end so. Those of Text end in LF.
	HasCRLF bool
	// Down undoes the migration. It is nil if there is no down part or down file.
	Down *File
	// Faults say why the tool would fail on the file before its SQL is judged.
	// Those of Down include the errors of reading it.
	Faults []*Error
	// Dump marks the output of pg_dump, or of our own dump.
	Dump bool
}

// Statement is one statement of a File. It is never a psql meta-command. Its
// offsets count in the file's text without a byte order mark, with LF line ends.
type Statement struct {
	parse.Outline
	File string
	// Line is that of the first token, and DataLine that of a COPY's first row.
	Line, DataLine int
	// Joined marks a statement that its tool sends in one query with the one
	// before, as goose does between StatementBegin and StatementEnd.
	Joined bool
	// Directives hold what follows "dsql-local:" in each comment above the
	// statement, except for the one that sets Backfill.
	Directives []string
	// Backfill is set for an UPDATE or DELETE that is to run in batches.
	Backfill *backfill.Options
	// Gset is set if psql's \gset ends the statement, and holds its prefix.
	Gset *string
	// Implied marks a statement that [Plan] has added for the tool.
	Implied bool
	// failsBuild marks a CREATE INDEX whose index is to be loaded as invalid.
	failsBuild bool
}

// Skipped is a file or folder that is not run.
type Skipped struct {
	Path, Reason string
	// Suspect is set if it looks like a migration that was meant to run, and Code
	// if that is one in a programming language.
	Suspect, Code bool
	// Down marks a file that undoes a migration, and that nobody expects to run.
	Down bool
}

// Error is a fault at a place in a file. Line is 0 if it concerns the whole file.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

// Unwrap returns the cause, which for a statement that failed is a *pgconn.PgError.
func (e *Error) Unwrap() error { return e.Err }
