package dump

import (
	"context"
	"strings"
	"time"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// maxAge is when a transaction is given up for a new one, well before DSQL's limit of 300 s.
const maxAge = 270 * time.Second

// snapshot is the transaction that a dump reads in, for as long as it can.
type snapshot struct {
	db *client.Conn
	// began is zero while no transaction is open.
	began time.Time
	// used counts the transactions before this one.
	used int
}

// read calls work in the open transaction, or in a new one if that is lost or too
// old. So work may be called again, and must go on from where it has failed.
func (s *snapshot) read(ctx context.Context, work func() error) error {
	attempt := func() error {
		if time.Since(s.began) > maxAge {
			if err := s.begin(ctx); err != nil {
				return err
			}
		}
		err := work()
		if err != nil {
			s.end()
		}
		return err
	}
	err := s.db.Retry(ctx, attempt)
	if client.Says(err, rules.TransactionAge.Message) {
		err = s.db.Retry(ctx, attempt)
	}
	return err
}

func (s *snapshot) begin(ctx context.Context) error {
	s.end()
	if s.db.TxStatus() != 'I' {
		if err := s.db.Exec(ctx, "ROLLBACK").Close(); err != nil {
			return err
		}
	}
	if err := s.db.Exec(ctx, strings.Join(settings, ";")).Close(); err != nil {
		return err
	}
	began := time.Now()
	if err := s.db.Exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").Close(); err != nil {
		return err
	}
	s.began = began
	return nil
}

// end has the next read begin another transaction.
func (s *snapshot) end() {
	if !s.began.IsZero() {
		s.began = time.Time{}
		s.used++
	}
}
