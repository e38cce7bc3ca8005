package sql

import (
	"cmp"
	"strings"
	"time"

	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// Activity returns the record of what the database's clients have done.
func (db *Database) Activity() *activity.Record { return db.Log().Record() }

// source is where a statement that runs has come from.
type source struct {
	text string
	// prepared is nil in a simple query.
	prepared *Prepared
}

// runRecorded runs a statement, and enters it in the database's record.
func (t *transaction) runRecorded(s *statement.Context, p *statement.Program, from source, args []types.Value, yield statement.RowFunc) (Tag, error) {
	recorder := t.recorder                  // A reset may replace it while the statement runs.
	if recorder == nil || p.Command == "" { // BEGIN, SET and SHOW have none.
		return s.Run(p, args, yield)
	}
	var entry *activity.Statement
	if call := (activity.Call{Text: from.text, Plan: p.Plan, InBlock: t.AfterBegin()}); from.prepared == nil {
		entry = recorder.Start(call, nil)
	} else {
		call.Params, call.Args = from.prepared.params, args
		entry = recorder.Start(call, from.prepared.entry)
		from.prepared.entry = entry
	}
	before, began := t.usage(), time.Now()
	tag, err := s.Run(p, args, yield)
	recorder.Finish(entry, activity.Outcome{
		Plan: cmp.Or(s.Replanned, p.Plan), Rows: tag.Count, Usage: t.usage().Since(before), Compute: time.Since(began), Failed: err != nil,
		Defines: p.Effect == statement.ChangesCatalog && !strings.HasPrefix(p.Command, "DROP"),
	})
	return tag, err
}

// usage returns what the connection has read and written, in all its transactions.
func (t *transaction) usage() activity.Usage {
	if t.session.Txn == nil {
		return t.used
	}
	return t.used.Plus(1, t.session.Txn.Usage())
}

// recordEnd enters the end of the transaction in the record.
func (t *transaction) recordEnd(ending activity.Ending) {
	if t.recorder == nil {
		return
	}
	if txn := t.session.Txn; txn != nil {
		t.used = t.usage()
		ending.Rows, ending.Bytes, ending.Indexes = txn.Usage().RowsWritten, txn.Size(), txn.IndexBytes()
		ending.Age = t.now() - t.began
	}
	t.recorder.End(ending)
}

// commitWrites commits a client's transaction that has written. First come the waits
// that let races happen, and the faults that a test has asked for.
func (t *transaction) commitWrites(s *statement.Context) error {
	txn := s.Txn
	describe := func(row activity.RowKey) activity.Row { return txn.DescribeRow(&s.Env, row) }
	rows := txn.AppendWrittenRows(make([]activity.RowKey, 0, 16))
	commit := t.recorder.BeforeCommit(rows, describe)
	time.Sleep(max(commit.Delay, t.db.options.CommitLatency))
	fault := t.db.NextFault(commit.IsFirst)
	if fault.Err != nil {
		t.db.log.Info("injected a fault", "connection", s.Login.ProcessID, "error", fault.Err.Message)
		if !fault.Applies {
			return fault.Err
		}
	}
	txn.Store.Watch(commit.Kind, func(lost storage.Conflict) {
		winner, _ := lost.Rival.(*activity.Transaction)
		c := t.recorder.Lost(describe(activity.RowKey{Space: uint64(lost.Space), Key: lost.Key}), winner)
		t.db.log.Info("conflict", "connection", s.Login.ProcessID, "table", c.Table, "key", c.Key, "sql", c.Loser, "rival", c.Winner)
	})
	if err := txn.Commit(&s.Env); err != nil || fault.Err == nil {
		return err
	}
	return fault.Err
}
