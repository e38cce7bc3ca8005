// Package rewrite turns a statement that DSQL refuses into statements that it
// takes, from trees to trees.
//
// The server stays the only judge of what is refused. A caller runs a statement,
// hands its error to [Rewriter.Mend], and runs what comes back. That may be
// refused in turn, for another reason, and is then mended again.
//
// A caller that has all the statements of a new database first passes them to
// [ArrangeDump] and [Foresee], which settle what DSQL cannot alter afterwards.
package rewrite

import (
	"maps"
	"strings"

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
	// Summary says what is written instead, and Note what follows from that or
	// what to do. Both are whole sentences.
	Summary, Note string
	// Column names the column at fault, if there is one. Location is where the
	// original defines it, in bytes, or 0.
	Column   string
	Location int
	// Parted marks statements that each get their own answer from the server, as the
	// actions of an ALTER TABLE do when it is only cut into them.
	Parted bool
}

// Database is the one in which the statements run, as it is before the refused one.
type Database interface {
	// Relation returns the table, view, index or sequence of a name, or nil.
	Relation(name *pg.RangeVar) catalog.Object
	// Catalog returns all its objects.
	Catalog() *catalog.Catalog
	// Value returns the first value of a query on the system's tables.
	Value(query string) string
	// Try runs statements on a copy, and returns its catalog or the first error.
	Try(statements ...Statement) (*catalog.Catalog, *pgconn.PgError)
}

// Options say how the rewritten statements will be run.
type Options struct {
	// NewDatabase is set if they are to build a database on DSQL that nobody uses
	// yet. Otherwise they take a rehearsal of a live one further.
	NewDatabase bool
	// NoWaiting is set if their runner does not wait for index builds.
	NoWaiting bool
}

// Rewriter rewrites the statements of one database, in their order.
type Rewriter struct {
	db      Database
	options Options
	// notNull holds the checks that stand for a column's NOT NULL, and uniqueIndexes
	// the indexes that stand for a unique constraint.
	notNull, uniqueIndexes map[tableConstraint]bool
}

// New returns a rewriter for a database.
func New(db Database, options Options) *Rewriter {
	return &Rewriter{db: db, options: options, notNull: map[tableConstraint]bool{}, uniqueIndexes: map[tableConstraint]bool{}}
}

// On returns a rewriter that goes on from here, on a copy of the database.
func (r *Rewriter) On(db Database) *Rewriter {
	return &Rewriter{db: db, options: r.options, notNull: maps.Clone(r.notNull), uniqueIndexes: maps.Clone(r.uniqueIndexes)}
}

// MaxDepth bounds how often a caller has one statement mended: a few times for each column.
const MaxDepth = 4 * rules.MaxColumns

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
	if rewrite, isLeftOut := leaveOut(stmt.Node, rule); isLeftOut {
		return rewrite
	}
	rewrite := mendClause(stmt, rule)
	if proto.Equal(stmt.Node, refused.Node) {
		return manual("")
	}
	return rewrite
}

func exact(statements ...Statement) Rewrite { return Rewrite{Statements: statements} }

func changed(summary, note string, statements ...Statement) Rewrite {
	return Rewrite{Statements: statements, Fidelity: Changed, Summary: summary, Note: note}
}

func manual(note string, standIns ...Statement) Rewrite {
	return Rewrite{Statements: standIns, Fidelity: Manual, Note: note}
}

// then adds the statements of another rewrite, with what it changes.
func (w *Rewrite) then(next Rewrite) {
	w.Statements = append(w.Statements, next.Statements...)
	w.Fidelity = max(w.Fidelity, next.Fidelity)
	w.Summary, w.Note = withSentence(w.Summary, next.Summary), withSentence(w.Note, next.Note)
}

func withSentence(text, sentence string) string {
	if strings.Contains(text, sentence) {
		return text
	}
	return strings.TrimSpace(text + " " + sentence)
}
