package sql

import (
	"time"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/settings"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// The states of a connection, as ReadyForQuery spells them.
const (
	idle    = 'I'
	inBlock = 'T'
	failed  = 'E'
)

var errAborted = pgerr.New(pgerrcode.InFailedSQLTransaction,
	"current transaction is aborted, commands ignored until end of transaction block")

// transaction takes a connection from one commit or rollback to the next.
//
// Outside a block, the first statement that runs begins an implicit
// transaction. That ends with the simple query, or at Sync, unless BEGIN has
// made it a block.
type transaction struct {
	db      *Database
	session *statement.Session
	named   *namedObjects
	limits  limits
	// recorder is nil unless the connection is a client's. used is what its ended
	// transactions have read and written.
	recorder *activity.Recorder
	used     activity.Usage
	// log is the database's, as of the latest snapshot.
	log *activity.Log
	// committed is the last transaction, until no statement can point to it any more.
	// It then becomes the spare, whose memory the next one takes.
	committed, spare *table.Txn

	status byte
	// inScript is set while a simple query of several statements runs.
	inScript bool
	// queried is set once a statement has run that is not about the session alone.
	queried bool
	// ddl and dml count the statements of those kinds.
	ddl, dml int
	// began is when the snapshot was taken or, in a failed block, the last error.
	// opened is when the connection began. Both are readings of jobs.Clock.Elapsed.
	began, opened time.Duration
	// movedClock is set by a statement that has advanced that clock.
	movedClock bool
	// cachedVersions holds, for each table that was used, its schema's version then.
	cachedVersions map[catalog.OID]uint64
}

// limits are what a connection's transactions are held to.
type limits struct {
	transactionAge, connectionAge time.Duration
	// quotas bound the rows and bytes that a transaction writes, and its DDL.
	quotas bool
	// staleCatalog is that of Options.
	staleCatalog bool
}

// AfterBegin implements statement.Connection.
func (t *transaction) AfterBegin() bool { return t.status != idle }

// InBlock implements statement.Connection.
func (t *transaction) InBlock() bool { return t.status != idle || t.inScript }

// checkFailed lets a failed block do nothing but end.
func (t *transaction) checkFailed(stmt *statement.Statement) error {
	if t.status == failed && !stmt.IsEmpty() && !endsBlock(stmt.Node.GetTransactionStmt()) {
		return errAborted
	}
	return nil
}

// begin takes a snapshot, unless the connection has one.
func (t *transaction) begin() {
	s := t.session
	if s.Txn != nil || t.status == failed {
		return
	}
	s.DB.Jobs.ClientBegins()
	s.Txn = t.takeSnapshot()
	s.Began, t.began = s.Received, t.now()
	if !t.limits.quotas {
		s.Txn.LiftQuotas()
	}
	s.Settings.Begin(&s.DB.System)
}

// run runs one of the client's statements, which fails if it ends too late.
func (t *transaction) run(s *statement.Context, p *statement.Program, from source, args []types.Value, yield statement.RowFunc) (Tag, error) {
	s.MayCommit = !t.InBlock()
	tag, err := t.runRecorded(s, p, from, args, yield)
	if err != nil {
		return tag, err
	}
	return tag, t.CheckAge()
}

// commitsNothingBy reports whether no write is committed if p is the last
// statement that the connection runs.
func (t *transaction) commitsNothingBy(p *statement.Program) bool {
	if t.status != idle {
		return p.Command != "" // COMMIT has none.
	}
	return p.NeverWrites && !t.session.Txn.Wrote()
}

func (t *transaction) abort() {
	t.inScript, t.committed = false, nil
	if t.status == idle {
		t.rollback()
		return
	}
	t.status = failed
	for p := range t.named.allPortals {
		p.halt()
	}
	t.release(activity.Ending{})
	t.began = t.now()
}

func (t *transaction) rollback() {
	t.named.closePortals()
	t.status = idle
	t.release(activity.Ending{})
}

// commit ends the transaction, whatever it returns.
func (t *transaction) commit(s *statement.Context) (err error) {
	t.named.closePortals()
	// Outside a block, reading alone never meets a catalog conflict.
	mustCommit := s.Txn != nil && (t.status == inBlock || s.Txn.Wrote())
	t.status = idle // A commit that panics ends the block too.
	if mustCommit {
		err = t.commitOrFail(s)
	}
	if err == nil && t.ddl > 0 || catalog.IsConflict(err) {
		t.refreshCatalog()
	}
	if err == nil && s.Txn != nil {
		t.committed = s.Txn
	}
	t.release(activity.Ending{Committed: err == nil, CommitFailed: err != nil})
	return err
}

// commitOrFail commits, unless the transaction is too old or a fault is due.
func (t *transaction) commitOrFail(s *statement.Context) error {
	if err := t.CheckAge(); err != nil {
		return err
	}
	if t.recorder != nil && s.Txn.Wrote() {
		return t.commitWrites(s)
	}
	return s.Txn.Commit(&s.Env)
}

// commitImplicit commits a transaction that no BEGIN has claimed. No statement is running.
func (t *transaction) commitImplicit(s *statement.Context) error {
	if t.status != idle {
		return nil
	}
	err := t.commit(s)
	if t.committed != nil {
		t.committed.Clear()
		t.committed, t.spare = nil, t.committed
	}
	return err
}

// release drops the snapshot and whatever has not been committed.
func (t *transaction) release(ending activity.Ending) {
	t.recordEnd(ending)
	t.dropSnapshot()
	t.queried, t.ddl, t.dml = false, 0, 0
	t.session.Settings.End(ending.Committed)
}

func (t *transaction) dropSnapshot() {
	if t.session.Txn == nil {
		return
	}
	t.session.Txn.Rollback()
	t.session.Txn = nil
	t.session.DB.Jobs.ClientEnds()
}

// needsSnapshot reports whether a block, or the writes of a pipelined statement, rest on it.
func (t *transaction) needsSnapshot() bool { return t.InBlock() || t.session.Txn.Wrote() }

// DropIdleSnapshot drops the snapshot, unless it is needed.
func (t *transaction) DropIdleSnapshot() {
	if !t.needsSnapshot() {
		t.dropSnapshot()
	}
}

// Control runs BEGIN, COMMIT and ROLLBACK. The rules refuse the other
// transaction statements.
func (t *transaction) Control(s *statement.Context, stmt *pg.TransactionStmt) (Tag, error) {
	switch stmt.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return Tag{Command: "BEGIN"}, t.beginBlock(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return Tag{Command: "START TRANSACTION"}, t.beginBlock(stmt.Options)
	}
	if !endsBlock(stmt) || stmt.Chain {
		return Tag{}, pgerr.NotImplemented("this transaction statement")
	}
	if t.status == idle {
		s.Notice(pgerr.Warning(pgerrcode.NoActiveSQLTransaction, "there is no transaction in progress"))
	}
	if stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT && t.status != failed {
		return Tag{Command: "COMMIT"}, t.commit(s)
	}
	t.rollback()
	return Tag{Command: "ROLLBACK"}, nil
}

// Restart implements statement.Connection.
func (t *transaction) Restart(s *statement.Context, commit, chain bool) error {
	// The portal of the CALL or DO outlives the transaction.
	if p := t.named.running; p != nil {
		t.named.setPortal(p.name, nil)
		defer t.named.setPortal(p.name, p)
	}
	readOnly := s.Settings.ReadOnly
	if !commit {
		t.rollback()
	} else if err := t.commit(s); err != nil {
		return err
	}
	if t.now()-t.opened >= t.limits.connectionAge {
		return errConnectionAge
	}
	t.begin()
	s.Began = s.Now()
	if chain {
		s.Settings.ReadOnly = readOnly
	}
	s.Refresh()
	return nil
}

func endsBlock(stmt *pg.TransactionStmt) bool {
	kind := stmt.GetKind()
	return kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT || kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK
}

func (t *transaction) beginBlock(options []*pg.Node) error {
	if t.status == inBlock {
		t.session.Notice(pgerr.Warning(pgerrcode.ActiveSQLTransaction, "there is already a transaction in progress"))
	}
	if readOnly, ok := settings.ReadOnlyOption(options); ok {
		if t.session.Settings.ReadOnly && !readOnly && t.queried {
			return pgerr.New(pgerrcode.ActiveSQLTransaction, "transaction read-write mode must be set before any query")
		}
		t.session.Settings.ReadOnly = readOnly
	}
	t.status = inBlock
	return t.session.Settings.NoteDeferrable(options)
}

// Admit implements statement.Connection.
func (t *transaction) Admit(p *statement.Program, inFunction bool) error {
	if inFunction && t.recorder != nil {
		t.recorder.NoteInner(activity.Call{Text: p.InnerText, Plan: p.Plan})
	}
	t.queried = t.queried || p.Command != "" // SET, SHOW and BEGIN have none.
	if err := t.checkStale(p); err != nil {
		return err
	}
	for _, schema := range p.Schemas {
		t.session.Txn.Use(schema)
	}
	switch p.Effect {
	case statement.ChangesCatalog:
		t.ddl++
	case statement.ChangesRows:
		t.dml++
	}
	switch {
	case !t.limits.quotas:
	case t.ddl > 1:
		return rules.MultipleDDL.Err()
	case t.ddl > 0 && t.dml > 0:
		return rules.DDLWithDML.Err().WithDetail("ddl count: %d, dml count: %d", t.ddl, t.dml)
	}
	return nil
}

// checkStale imitates the catalog that each DSQL connection caches. A statement
// fails with OC001, once, if the connection has used one of its tables and that
// table's schema has changed since, though no transaction overlapped the change.
func (t *transaction) checkStale(p *statement.Program) error {
	if !t.limits.staleCatalog {
		return nil
	}
	for _, used := range p.Tables {
		version := t.session.Txn.SchemaVersion(used.Schema)
		if seen, ok := t.cachedVersions[used.ID]; ok && seen != version {
			t.refreshCatalog()
			return catalog.SchemaConflict()
		}
		t.cachedVersions[used.ID] = version
	}
	return nil
}

// refreshCatalog is for a connection that has learnt of the newest catalog: by a
// conflict, by its own DDL, or by waiting for a job.
func (t *transaction) refreshCatalog() { clear(t.cachedVersions) }
