// Package activity keeps the record of what a database's clients do: their
// statements, transactions, conflicts and errors. The views of the schema emulator
// and the report of a test run both read it. Each part of it is bounded in size.
package activity

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The bounds of a log. What comes past them is only counted.
const (
	maxStatements     = 5000
	maxStatementBytes = 8 << 20
	maxTransactions   = 2000
	// maxIncidents bounds the conflicts, the hot rows and the errors, each.
	maxIncidents = 500
)

// Record is what a log holds at one moment, in the order of first appearance.
type Record struct {
	Statements   []*Statement
	Transactions []*Transaction
	Conflicts    []*Conflict
	HotRows      []*HotRow
	Errors       []*Error
	// IndexBytes has the billed bytes that commits wrote to each index.
	IndexBytes map[uint32]int
	// Writers counts the transactions that tried to commit a write.
	Writers int
	// Omitted counts the statements and incidents for which there was no room.
	Omitted int
}

// Transaction stands for all that ran the same statements, in the same order of first use.
type Transaction struct {
	Statements []*Statement
	Calls      int
	Commits    int
	// Conflicts counts those that failed with 40001, and Unretried those of them
	// that the client has not run again.
	Conflicts, Unretried int
	// The peaks, to hold against DSQL's quotas.
	MaxRows, MaxBytes int
	MaxAge            time.Duration
	// Loops are those of the first commit that had any, less those that a later one has belied.
	Loops []Loop

	hasTriedCommit bool
	// hasRivals is set once it has lost a row, or two connections have run it on one row at about the same time.
	hasRivals bool
}

// Loop is a query that found several rows in a table, and a later statement whose calls
// changed as many rows of that table. Both are places among a transaction's statements.
type Loop struct{ Query, Write int }

// noteLoops takes the rows of each statement in one commit. It needs the log's lock.
func (t *Transaction) noteLoops(rows []int64) {
	if len(rows) != len(t.Statements) {
		return
	}
	if t.Loops != nil {
		// Copies of the record share the list.
		t.Loops = slices.DeleteFunc(slices.Clone(t.Loops), func(loop Loop) bool { return rows[loop.Query] != rows[loop.Write] })
		return
	}
	for i, query := range t.Statements {
		if rows[i] < 2 || query.Plan == nil || query.Writes != nil {
			continue
		}
		for j := i + 1; j < len(rows); j++ {
			isWritten := func(read Read) bool { return slices.Contains(t.Statements[j].Writes, read.Table) }
			if rows[j] == rows[i] && slices.ContainsFunc(query.Plan.Reads, isWritten) {
				t.Loops = append(t.Loops, Loop{i, j})
			}
		}
	}
}

// writing returns those of its statements that write a table, or else all of them.
func (t *Transaction) writing(table string) []*Statement {
	if t == nil {
		return nil
	}
	writing := slices.DeleteFunc(slices.Clone(t.Statements), func(s *Statement) bool { return !slices.Contains(s.Writes, table) })
	if len(writing) == 0 {
		return t.Statements
	}
	return writing
}

// Row names a row: its table, and a key in the form (a, b)=(1, 2).
type Row struct{ Table, Key string }

// Conflict stands for the commits that lost on one row to one kind of rival.
type Conflict struct {
	Row
	// Loser and Winner are the statements that wrote the row. The winner is nil if
	// it was no client's transaction.
	Loser, Winner *Statement
	Count         int
}

// HotRow is a row that many transactions have written, or one of the first that any has
// updated, which may be hot over all the databases of a test run.
type HotRow struct {
	Row
	Statement *Statement
	// Writes counts those transactions, and Updates those of them that have done more than insert or delete.
	Writes, Updates int
}

// Error stands for the errors of one kind that a statement has met. Err is the first.
type Error struct {
	Statement *Statement
	Err       *pgerr.Error
	Count     int
}

// Log is the record of one database. It is safe for concurrent use, and its zero
// value is empty.
type Log struct {
	mu sync.Mutex
	// The maps find the entries of record.
	record         Record
	statements     map[string]*Statement
	statementBytes int
	transactions   map[uint64]*Transaction
	conflicts      map[Conflict]*Conflict
	errors         map[errorKind]*Error
	rows           rowTable
	// unretried are the latest transactions that failed with 40001. Their number can
	// be read without the lock.
	unretried      []*failure
	unretriedCount atomic.Int32
	recorders      atomic.Uint64
}

type errorKind struct {
	statement  *Statement
	code, rule string
}

// Record returns a copy of the log.
func (l *Log) Record() *Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.record
	r.Statements, r.IndexBytes = copies(r.Statements), maps.Clone(r.IndexBytes)
	copyOf := func(s *Statement) *Statement {
		if s == nil {
			return nil
		}
		return r.Statements[s.number]
	}
	r.Transactions, r.Conflicts, r.HotRows, r.Errors = copies(r.Transactions), copies(r.Conflicts), copies(r.HotRows), copies(r.Errors)
	for _, t := range r.Transactions {
		t.Statements = slices.Clone(t.Statements)
		for i, s := range t.Statements {
			t.Statements[i] = copyOf(s)
		}
	}
	for _, c := range r.Conflicts {
		c.Loser, c.Winner = copyOf(c.Loser), copyOf(c.Winner)
	}
	for _, h := range r.HotRows {
		h.Statement = copyOf(h.Statement)
	}
	for _, e := range r.Errors {
		e.Statement = copyOf(e.Statement)
	}
	return &r
}

func copies[T any](list []*T) []*T {
	copied := make([]*T, len(list))
	for i, item := range list {
		copied[i] = new(*item)
	}
	return copied
}

// entry returns the entry with a key, and adds a new one to the map and to the list
// if there is none. It returns nil if the list is full.
func entry[K comparable, T any](l *Log, byKey *map[K]*T, list *[]*T, limit int, key K, create func() *T) *T {
	if found := (*byKey)[key]; found != nil {
		return found
	}
	if len(*list) == limit {
		l.record.Omitted++
		return nil
	}
	if *byKey == nil {
		*byKey = map[K]*T{}
	}
	added := create()
	(*byKey)[key], *list = added, append(*list, added)
	return added
}
