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

	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// Apply runs a source on an ordinary connection, and so under all of DSQL's
// rules. Each statement is a transaction, unless the file says BEGIN or its tool
// would send several at once. Apply waits for no job.
func Apply(ctx context.Context, conn *pgconn.PgConn, source *Source) error {
	for _, file := range source.Files {
		err := file.run(conn, func(query []Statement) error {
			_, err := send(ctx, conn, query)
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
		for n < len(rest) && rest[n].Joined && !rest[n].CopyIn && !rest[0].CopyIn {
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
		return &Error{f.Path, opened, errors.New("the file ends before this transaction is committed")}
	}
	return nil
}

// Exec runs the statement, and returns the id of the job that it has started, if
// any. Its error is an *Error at the line of the fault.
func (s Statement) Exec(ctx context.Context, conn *pgconn.PgConn) (jobID string, err error) {
	ids, err := send(ctx, conn, []Statement{s})
	if err != nil {
		return "", err
	}
	return ids[0], nil
}

const separator = ";\n"

// send runs statements as one query, and returns a job id, or "", for each.
func send(ctx context.Context, conn *pgconn.PgConn, query []Statement) ([]string, error) {
	ids, texts := make([]string, len(query)), make([]string, len(query))
	if s := query[0]; s.CopyIn {
		_, err := conn.CopyFrom(ctx, strings.NewReader(s.Data), s.Text)
		return ids, locate(err, query, 0)
	}
	for i, s := range query {
		texts[i] = s.Text
	}
	results, done := conn.Exec(ctx, strings.Join(texts, separator)), 0
	for ; done < len(query) && results.NextResult(); done++ {
		rows := results.ResultReader()
		if s := query[done]; (s.Async || s.Kind == "CREATE INDEX") && rows.NextRow() {
			ids[done] = string(rows.Values()[0])
		}
		if _, err := rows.Close(); err != nil {
			break
		}
	}
	return ids, locate(results.Close(), query, min(done, len(query)-1))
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
	return &Error{s.File, line, fmt.Errorf("%w%s%s", err, more.String(), client.Explain(e))}
}

// lineAt returns the statement and line of a query's character.
func lineAt(query []Statement, char int) (Statement, int) {
	s, text := query[0], []rune(query[0].Text)
	if len(query) > 1 && char >= len(text)+len(separator) {
		return lineAt(query[1:], char-len(text)-len(separator))
	}
	return s, s.Line + strings.Count(string(text[:min(char, len(text))]), "\n")
}
