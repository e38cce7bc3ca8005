package sql

import (
	"time"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The states of a connection, as ReadyForQuery spells them.
const (
	idle    = 'I'
	inBlock = 'T'
	failed  = 'E'
)

var errAborted = pgerr.New(pgerrcode.InFailedSQLTransaction,
	"current transaction is aborted, commands ignored until end of transaction block")

// transaction is a connection's state from one commit or rollback to the next.
//
// Outside a block, the first statement that runs begins an implicit
// transaction. That ends with the simple query, or at Sync, unless BEGIN has
// made it a block.
type transaction struct {
	txn      *table.Txn // nil before the first statement, and in a failed block
	readOnly bool
	// queried is set once a statement has run that is not about the session alone.
	queried bool
	// ddl and dml count the statements of those kinds.
	ddl, dml int
	// began is when the snapshot was taken or, in a failed block, the last error.
	began time.Time
	// system is what ALTER SYSTEM had set by then.
	system map[string]string
}

// Status returns the transaction's state: 'I' outside a block, 'T' inside one,
// and 'E' inside one that has failed.
func (c *Conn) Status() byte { return c.status }

// inBlock counts a simple query of several statements as a block.
func (c *Conn) inBlock() bool { return c.status != idle || c.inScript }

func (c *Conn) warnOutsideBlock(what string) {
	if !c.inBlock() {
		c.client.Notice(pgerr.Warning(pgerrcode.NoActiveSQLTransaction, "%s can only be used in transaction blocks", what))
	}
}

// begin takes a snapshot, unless the connection has one.
func (c *Conn) begin() {
	if c.txn == nil && c.status != failed {
		c.txn = table.Begin(c.db.data, c.db.tables)
		c.began, c.system = c.db.clock.Now(), c.db.system.load()
		if c.loading() {
			c.txn.LiftQuotas()
		}
		c.readOnly = c.settings.current.values[paramDefaultReadOnly] == "on"
	}
}

// Abort handles an error, of whatever origin: it rolls the transaction back,
// and leaves a block failed.
func (c *Conn) Abort() {
	c.inScript = false
	if c.status == idle {
		c.rollback()
		return
	}
	c.status = failed
	c.stopPortals()
	c.release(false)
	c.began = c.db.clock.Now()
}

func (c *Conn) rollback() {
	c.closePortals()
	c.status = idle
	c.release(false)
}

// commit ends the transaction, whatever it returns.
func (c *Conn) commit() error {
	c.closePortals()
	var err error
	// Outside a block, reading alone never meets a catalog conflict.
	if c.txn != nil && (c.status == inBlock || c.txn.Wrote()) {
		c.status = idle // a commit that panics ends the block too
		if err = c.checkAge(); err == nil {
			err = c.commitOrFail()
		}
		if err == nil && c.ddl > 0 || catalog.IsConflict(err) {
			c.refreshCatalog()
		}
	}
	c.status = idle
	c.release(err == nil)
	return err
}

// release drops the snapshot and whatever has not been committed.
func (c *Conn) release(committed bool) {
	if c.txn != nil {
		c.txn.Rollback()
	}
	c.transaction = transaction{}
	c.settings.end(committed)
}

// commitImplicit commits a transaction that no BEGIN has claimed.
func (c *Conn) commitImplicit() error {
	if c.status != idle {
		return nil
	}
	return c.commit()
}

// control runs BEGIN, COMMIT and ROLLBACK. The rules refuse the other
// transaction statements.
func (c *Conn) control(stmt *pg.TransactionStmt) (Tag, error) {
	switch stmt.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return Tag{Command: "BEGIN"}, c.beginBlock(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return Tag{Command: "START TRANSACTION"}, c.beginBlock(stmt.Options)
	}
	if !endsBlock(stmt) || stmt.Chain {
		return Tag{}, pgerr.NotImplemented("this transaction statement")
	}
	if c.status == idle {
		c.client.Notice(pgerr.Warning(pgerrcode.NoActiveSQLTransaction, "there is no transaction in progress"))
	}
	if stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT && c.status != failed {
		return Tag{Command: "COMMIT"}, c.commit()
	}
	c.rollback()
	return Tag{Command: "ROLLBACK"}, nil
}

func endsBlock(stmt *pg.TransactionStmt) bool {
	kind := stmt.GetKind()
	return kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT || kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK
}

func (c *Conn) beginBlock(options []*pg.Node) error {
	if c.status == inBlock {
		c.client.Notice(pgerr.Warning(pgerrcode.ActiveSQLTransaction, "there is already a transaction in progress"))
	}
	if readOnly, ok := readOnlyOption(options); ok {
		if c.readOnly && !readOnly && c.queried {
			return pgerr.New(pgerrcode.ActiveSQLTransaction, "transaction read-write mode must be set before any query")
		}
		c.readOnly = readOnly
	}
	c.status = inBlock
	return nil
}

// readOnlyOption finds the last READ ONLY or READ WRITE among transaction modes.
func readOnlyOption(options []*pg.Node) (readOnly, found bool) {
	for _, option := range options {
		if def := option.GetDefElem(); def.GetDefname() == paramReadOnly {
			readOnly, found = def.Arg.GetAConst().GetIval().GetIval() != 0, true
		}
	}
	return readOnly, found
}

func (c *Conn) setConstraints(stmt *pg.ConstraintsSetStmt) error {
	c.warnOutsideBlock("SET CONSTRAINTS")
	names := make([]table.ConstraintName, len(stmt.Constraints))
	for i, node := range stmt.Constraints {
		names[i] = table.ConstraintName{Schema: node.GetRangeVar().Schemaname, Name: node.GetRangeVar().Relname}
	}
	return c.txn.SetConstraints(&c.env, names, stmt.Deferred)
}

// admit checks that the transaction may run a program, and counts it.
func (c *Conn) admit(p *program) error {
	if c.readOnly && p.effect != reads {
		return readOnlyError(p.command)
	}
	c.queried = c.queried || p.command != "" // SET, SHOW and BEGIN have none
	if err := c.checkStale(p); err != nil {
		return err
	}
	for _, schema := range p.schemas {
		c.txn.Use(schema)
	}
	switch p.effect {
	case changesCatalog:
		c.ddl++
	case changesRows:
		c.dml++
	}
	switch {
	case c.loading():
	case c.ddl > 1:
		return rules.MultipleDDL.Err()
	case c.ddl > 0 && c.dml > 0:
		return rules.DDLWithDML.Err().WithDetail("ddl count: %d, dml count: %d", c.ddl, c.dml)
	}
	return nil
}

func readOnlyError(command string) error {
	return pgerr.New(pgerrcode.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", command)
}
