// Package rewrite turns a statement that DSQL refuses into statements that it
// takes, from trees to trees.
//
// The server stays the only judge of what is refused. A caller runs a statement,
// hands its error to [Rewriter.Mend], and runs what comes back. That may be
// refused in turn, for another reason, and is then mended again.
package rewrite

import (
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// Fidelity says how near a rewrite comes to the original.
type Fidelity int

// The degrees of fidelity, from the best.
const (
	// Exact statements leave a database that behaves as the original's would.
	Exact Fidelity = iota
	// Changed statements are the usual way on DSQL, and differ as the note says.
	Changed
	// Manual marks what a person must decide. Its statements, if it has any, only
	// stand in, so that later ones find what they expect.
	Manual
)

// Rewrite is what takes the place of one refused statement.
type Rewrite struct {
	Statements []Statement
	Fidelity   Fidelity
	// Note says what changes or what to do, in whole sentences.
	Note string
	// Column names the column at fault, if there is one. Location is where the
	// original defines it, in bytes, or 0.
	Column   string
	Location int
	// Parted marks an ALTER TABLE that is only cut into its actions, each of which
	// gets its own answer from the server.
	Parted bool
}

// Database is the one in which the statements run, as it is before the refused one.
type Database interface {
	// Relation returns the table, view, index or sequence of a name, or nil.
	Relation(name *pg.RangeVar) catalog.Object
	// Try runs statements on a copy, and returns its catalog or the first error.
	Try(statements ...Statement) (*catalog.Catalog, *pgconn.PgError)
}

// Rewriter rewrites the statements of one database, in their order.
type Rewriter struct {
	db Database
	// notNull holds the checks that stand for a column's NOT NULL.
	notNull map[tableConstraint]bool
}

// New returns a rewriter for a database.
func New(db Database) *Rewriter { return &Rewriter{db: db, notNull: map[tableConstraint]bool{}} }

// Mend rewrites a statement so that it no longer meets the given error. Where it
// knows no way, the result is Manual and has no statements.
func (r *Rewriter) Mend(refused Statement, e *pgconn.PgError) Rewrite {
	rule := rules.ByID(e.Routine)
	if refused.Node == nil || rule == nil && e.Code != pgerrcode.UndefinedObject {
		return manual("")
	}
	stmt := Statement{Node: proto.CloneOf(refused.Node), Async: refused.Async}
	if rule == nil {
		return r.mendColumn(stmt, e) // for a type that does not exist
	}
	if rule == rules.RowAddress {
		return r.useKeyForCtid(stmt)
	}
	switch n := stmt.Node.Node.(type) {
	case *pg.Node_IndexStmt:
		return mendIndex(n.IndexStmt, rule)
	case *pg.Node_CreateStmt:
		return r.mendCreateTable(stmt, e)
	case *pg.Node_AlterTableStmt:
		return r.mendAlterTable(stmt, e)
	case *pg.Node_CreateTableAsStmt:
		return r.mendTableAs(n.CreateTableAsStmt)
	case *pg.Node_SelectStmt:
		return r.mendSelectInto(stmt.Node)
	case *pg.Node_CreateEnumStmt:
		return enumAsDomain(n.CreateEnumStmt)
	case *pg.Node_AlterEnumStmt:
		return loosenEnum(n.AlterEnumStmt)
	case *pg.Node_CreateExtensionStmt:
		return mendExtension(n.CreateExtensionStmt)
	case *pg.Node_TruncateStmt:
		return r.truncateAsDelete(n.TruncateStmt)
	}
	rewrite := mendClause(stmt, rule)
	if proto.Equal(stmt.Node, refused.Node) {
		return manual("")
	}
	return rewrite
}

func exact(statements ...Statement) Rewrite { return Rewrite{Statements: statements} }

func changed(note string, statements ...Statement) Rewrite {
	return Rewrite{Statements: statements, Fidelity: Changed, Note: note}
}

func manual(note string, standIns ...Statement) Rewrite {
	return Rewrite{Statements: standIns, Fidelity: Manual, Note: note}
}

// then adds the statements of another rewrite, with what it changes.
func (w *Rewrite) then(next Rewrite) {
	w.Statements = append(w.Statements, next.Statements...)
	w.Fidelity = max(w.Fidelity, next.Fidelity)
	if w.Note != "" && next.Note != "" {
		w.Note += " "
	}
	w.Note += next.Note
}
