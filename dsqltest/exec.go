package dsqltest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Exec arranges the database for a test. It runs a script as admin, on a new
// connection, the way psql would: each statement is a transaction, unless it
// stands between BEGIN and COMMIT. With args, the script must be one statement.
//
// DSQL's rules apply, but no conflict is injected, and a statement that meets a
// real one outside BEGIN is retried. Exec does not wait for jobs.
func (db *DB) Exec(t testing.TB, script string, args ...any) {
	t.Helper()
	db.mustBeOpen(t)
	_, err := db.exec(script, args)
	check(t, err)
}

// Submit is [DB.Exec] for a statement that starts a job, such as CREATE INDEX
// ASYNC. It returns the job's id.
func (db *DB) Submit(t testing.TB, statement string) (jobID string) {
	t.Helper()
	db.mustBeOpen(t)
	ids, err := db.exec(statement, nil)
	if err == nil && len(ids) != 1 {
		err = fmt.Errorf("want one job, but %d came of: %s", len(ids), statement)
	}
	check(t, err)
	return ids[0]
}

// exec runs a script, and returns the job ids that its statements gave.
func (db *DB) exec(script string, args []any) ([]string, error) {
	statements, err := parse.Outlines(script)
	if err != nil {
		return nil, err
	}
	if len(args) > 0 && len(statements) != 1 {
		return nil, fmt.Errorf("arguments need one statement, but the script has %d", len(statements))
	}
	s := new(session)
	s.conn, err = db.engine.Connect(sql.Login{User: sql.AdminUser, Database: db.Database(), Reliable: true}, s)
	if err != nil {
		return nil, err
	}
	defer s.conn.Close()
	for _, s.statement = range statements {
		if err := s.run(args); err != nil {
			line := 1 + strings.Count(script[:s.statement.Offset], "\n")
			first, _, _ := strings.Cut(parse.HidePasswords(s.statement.Text), "\n")
			return nil, fmt.Errorf("line %d: %.80s: %w", line, first, err)
		}
	}
	if s.inBlock() {
		return nil, errors.New("the script ends inside a transaction; add COMMIT")
	}
	return s.jobIDs, nil
}

// session is a connection that bypasses the network, and the sql.Client of that.
type session struct {
	conn      *sql.Conn
	statement parse.Outline
	jobIDs    []string
}

func (s *session) inBlock() bool { return s.conn.Status() != 'I' }

// maxAttempts only keeps a test from hanging where another writer always wins.
const maxAttempts = 100

func (s *session) run(args []any) error {
	inBlock, known := s.inBlock(), len(s.jobIDs)
	for attempt := 1; ; attempt++ {
		err := s.attempt(context.Background(), args)
		if inBlock || attempt == maxAttempts || !pgerr.Is(err, pgerrcode.SerializationFailure) {
			return err
		}
		s.conn.Abort(pgerr.From(err), s.statement.Text)
		s.jobIDs = s.jobIDs[:known]
	}
}

func (s *session) attempt(ctx context.Context, args []any) error {
	if len(args) == 0 {
		return s.conn.Query(ctx, s.statement.Text)
	}
	if err := s.conn.Prepare(ctx, "", s.statement.Text, nil); err != nil {
		return err
	}
	prepared, err := s.conn.Statement("")
	if err != nil {
		return err
	}
	values, err := encode(prepared.ParameterOIDs(), args)
	if err != nil {
		return err
	}
	if err := s.conn.Bind(ctx, "", prepared, sql.Arguments{Values: values}, nil); err != nil {
		return err
	}
	portal, err := s.conn.Portal("")
	if err != nil {
		return err
	}
	if _, err := s.conn.Execute(ctx, portal, 0); err != nil {
		return err
	}
	return s.conn.Sync(ctx)
}

// encode returns arguments in the text format, as pgx would send them.
func encode(oids []uint32, args []any) (values [][]byte, err error) {
	if len(oids) != len(args) {
		return nil, fmt.Errorf("the statement takes %d arguments, but got %d", len(oids), len(args))
	}
	codecs := pgtype.NewMap()
	values = make([][]byte, len(args))
	for i, arg := range args {
		values[i], err = codecs.Encode(oids[i], pgtype.TextFormatCode, arg, []byte{})
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return values, nil
}

func (s *session) Row(row []types.Value, _ *types.Format) error {
	if s.statement.Async {
		s.jobIDs = append(s.jobIDs, row[0].Str())
	}
	return nil
}

func (s *session) CopyIn(_ bool, _ int, read func(io.Reader) error) error {
	return read(strings.NewReader(s.statement.Data))
}

func (s *session) CopyOut(_ bool, _ int, write func() error) error { return write() }
func (s *session) CopyData([]byte) error                           { return nil }
func (s *session) Describe(sql.Description)                        {}
func (s *session) Complete(sql.Tag)                                {}
func (s *session) Notice(*pgerr.Error)                             {}
