package migrate

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// Apply runs a source on an ordinary connection, and so under all of DSQL's
// rules. Each statement is a transaction, unless the file says BEGIN or joins
// it to others. Apply waits for no job.
func Apply(ctx context.Context, conn *pgconn.PgConn, source *Source) error {
	for _, file := range source.Files {
		variables := Variables{}
		err := file.run(conn, func(query []Statement) error {
			expanded := lists.Map(query, variables.Expand)
			_, err := send(ctx, conn, expanded, variables)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// run passes each of the file's queries to exec, and refuses a file that leaves
// a transaction open, whose work would be lost without a word.
func (f File) run(conn *pgconn.PgConn, exec func(query []Statement) error) error {
	opened := 0
	for rest := f.Statements; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Joined && !rest[n].goesAlone() && !rest[0].goesAlone() {
			n++
		}
		if conn.TxStatus() == 'I' {
			opened = rest[0].Line
		}
		if err := exec(rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	if opened != 0 && conn.TxStatus() != 'I' {
		return &Error{f.Path, opened, errUnfinished}
	}
	return nil
}

// goesAlone reports whether the statement cannot be part of a longer query.
func (s Statement) goesAlone() bool { return s.CopyIn || s.Backfill != nil || s.Gset != nil }

// startsJob reports whether the statement's result, if it has one, is a job's id.
func (s Statement) startsJob() bool { return s.Async || s.Kind == "CREATE INDEX" }

// WaitsForJob recognises a call of sys.wait_for_job. It reads tokens, since the
// argument may be a variable of psql.
func (s Statement) WaitsForJob() bool {
	if s.Kind != "CALL" {
		return false
	}
	tokens := parse.Tokens(s.Text)
	return len(tokens) > 3 && tokens[1].Name() == "sys" && tokens[3].Name() == "wait_for_job"
}

// Result is what a statement that has succeeded gives.
type Result struct {
	// Rows counts those that it has written or returned.
	Rows int64
	// JobID is that of the job that it has started, if any.
	JobID string
}

// Exec expands the variables in the statement, sends it, and returns the id of its job, if any.
func (s Statement) Exec(ctx context.Context, conn *pgconn.PgConn, variables Variables) (jobID string, err error) {
	result, err := variables.Expand(s).Send(ctx, conn, variables)
	return result.JobID, err
}

// Send runs the statement as it stands, and stores in variables what its \gset sets.
// Its error is an *Error at the line of the fault.
func (s Statement) Send(ctx context.Context, conn *pgconn.PgConn, variables Variables) (Result, error) {
	return send(ctx, conn, []Statement{s}, variables)
}

const separator = ";\n"

// send runs statements as one query, and returns the result of the last.
func send(ctx context.Context, conn *pgconn.PgConn, query []Statement, variables Variables) (Result, error) {
	switch s := query[0]; {
	case s.Backfill != nil:
		swept, err := s.Sweep(ctx, client.Borrow(conn))
		return Result{Rows: swept}, err
	case s.CopyIn:
		tag, err := conn.CopyFrom(ctx, strings.NewReader(s.Data), s.Text)
		return Result{Rows: tag.RowsAffected()}, locate(err, query, 0)
	}
	texts := make([]string, len(query))
	for i, s := range query {
		texts[i] = s.Text
	}
	var result Result
	results, done, last := conn.Exec(ctx, strings.Join(texts, separator)), 0, &pgconn.Result{}
	for ; done < len(query) && results.NextResult(); done++ {
		s, rows := query[done], results.ResultReader()
		if s.startsJob() || s.Gset != nil { // Other rows are not kept, since a SELECT may have many.
			last = rows.Read()
		}
		tag, err := rows.Close()
		if err != nil {
			break
		}
		result = Result{Rows: tag.RowsAffected()}
		if s.startsJob() && len(last.Rows) > 0 {
			result.JobID = string(last.Rows[0][0])
		}
	}
	if err := results.Close(); err != nil {
		return Result{}, locate(err, query, min(done, len(query)-1))
	}
	return result, variables.store(query[0], last)
}

// copyRow finds the row's number in the context of an error of COPY.
var copyRow = regexp.MustCompile(`(?m)^COPY .*?, line (\d+)`)

// locate gives an error its place: its position if it has one, else the row of
// a COPY, else the start of the statement that was running.
func locate(err error, query []Statement, running int) error {
	if err == nil {
		return nil
	}
	s := query[running]
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return &Error{s.File, s.Line, err}
	}
	for _, sent := range query {
		e.Message = parse.HideQuotedPassword(e.Message, sent.Text)
	}
	line := s.Line
	if m := copyRow.FindStringSubmatch(e.Where); m != nil && s.CopyIn {
		row, _ := strconv.Atoi(m[1]) // digits that our server has counted
		line = s.DataLine + row - 1
	} else if e.Position > 0 {
		s, line = lineAt(query, int(e.Position)-1)
	}
	var more strings.Builder
	if line != s.Line {
		fmt.Fprintf(&more, "\nin the %s that starts at line %d", s.Kind, s.Line)
	}
	if e.Code == pgerrcode.SyntaxError && strings.ContainsRune(s.Text, '\u00a0') {
		more.WriteString("\nThe statement holds a no-break space (U+00A0), which SQL reads as a letter.")
	}
	return &Error{s.File, line, client.Explained(fmt.Errorf("%w%s", err, more.String()))}
}

// lineAt returns the statement and line of a query's character.
func lineAt(query []Statement, char int) (Statement, int) {
	s, text := query[0], []rune(query[0].Text)
	if len(query) > 1 && char >= len(text)+len(separator) {
		return lineAt(query[1:], char-len(text)-len(separator))
	}
	return s, s.Line + strings.Count(string(text[:min(char, len(text))]), "\n")
}
