package rehearse

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
)

const leftOut = "the message is left out, as it may quote a row"

// redact returns an error's message, unless it may quote a row's values.
func redact(s *step, e *pgconn.PgError) string {
	if quotesNoRow(s, e) {
		return e.Message
	}
	if e.Code == "" {
		return leftOut
	}
	return fmt.Sprintf("SQLSTATE %s (%s)", e.Code, leftOut)
}

func quotesNoRow(s *step, e *pgconn.PgError) bool {
	switch {
	case e.Routine != "":
		return true
	case e.Where != "" && !s.CopyIn:
		return false // a function may have raised it, in words of its own
	case pgerrcode.IsIntegrityConstraintViolation(e.Code), pgerrcode.IsDependentPrivilegeDescriptorsStillExist(e.Code):
		return true
	case !pgerrcode.IsSyntaxErrororAccessRuleViolation(e.Code):
		return false
	case !strings.Contains(e.Message, `"`):
		return true
	case s.file == finding.CommandFile:
		// A migrator may make its queries out of rows that it has read.
		return s.Defines()
	}
	// A name that is not in the statement may be a value, as in a cast of a column to regclass.
	return e.Position > 0 || s.Defines()
}

// baselineError returns an error in a baseline as it may be shown. Any line of a
// baseline may be a row, so HideRows leaves only the place and the SQLSTATE.
func (o Options) baselineError(err error) error {
	located, ok := errors.AsType[*migrate.Error](err)
	if !o.HideRows || !ok || located.Line == 0 {
		return err
	}
	cause := errors.New(leftOut + "; --format text shows it")
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		cause = fmt.Errorf("SQLSTATE %s: %w", e.Code, cause)
	}
	return &migrate.Error{File: located.File, Line: located.Line, Err: cause}
}
