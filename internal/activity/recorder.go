package activity

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

const (
	// maxDistinct bounds the statements by which a transaction is known, and the inner ones of a statement.
	maxDistinct = 32
	// maxSetup bounds the statements that may be taken for part of one migration.
	maxSetup = 100
)

// Unavailable is the message of the error that leaves a commit's outcome unknown.
const Unavailable = "server unavailable"

// Recorder writes what one connection does into a log.
type Recorder struct {
	log        *Log
	id         uint64
	searchPath func() string

	// current is the transaction so far, and ended the one before.
	current, ended attempt
	// running is the statement that runs, and culprit the one that has just failed.
	running, culprit *Statement
	// maybeSetup has the statements that are setup if DDL follows them.
	maybeSetup []*Statement
	// byPlan has the statements of the latest plans.
	byPlan map[*Plan]*Statement

	// These are scratch.
	literals []parse.Literal
	key      []byte
}

// attempt is one run of a transaction.
type attempt struct {
	statements []*Statement
	// rows has, for each of them, how many it has returned or changed.
	rows []int64
	// hash identifies those statements, and kind is their entry once it is known.
	hash uint64
	kind *Transaction
	// opening is its first call, and write the first that writes.
	opening, write recordedCall
	// repeats are the failures whose first write it has made again, and resembles those that it may retry in another way.
	repeats, resembles []*failure
}

type recordedCall struct {
	statement *Statement
	Call
}

// NewRecorder returns the recorder of a new connection.
func (l *Log) NewRecorder(searchPath func() string) *Recorder {
	return &Recorder{log: l, id: l.recorders.Add(1), searchPath: searchPath, byPlan: map[*Plan]*Statement{}}
}

// Start begins a call, and returns its statement, which is nil if the log is full. A
// caller that has kept the statement from an earlier call passes it as known.
func (r *Recorder) Start(call Call, known *Statement) *Statement {
	s := known
	if s == nil {
		s = r.statementOfPlan(call)
	}
	r.running, r.culprit = s, nil
	if s == nil {
		return nil
	}
	r.current.add(recordedCall{s, call})
	if r.log.unretriedCount.Load() > 0 {
		r.noteRetry(recordedCall{s, call})
	}
	return s
}

// statementOfPlan spares the scan of a text whose plan has run lately. Calls that share a
// plan differ only in their literals.
func (r *Recorder) statementOfPlan(call Call) *Statement {
	s := r.byPlan[call.Plan]
	if s != nil {
		return s
	}
	s = r.statement(call)
	if call.Plan != nil {
		if len(r.byPlan) == maxDistinct {
			clear(r.byPlan)
		}
		r.byPlan[call.Plan] = s
	}
	return s
}

func (a *attempt) add(call recordedCall) {
	if len(a.statements) < maxDistinct && !slices.Contains(a.statements, call.statement) {
		const prime = 1099511628211
		a.rows = append(a.rows, 0)
		a.statements, a.hash = append(a.statements, call.statement), (a.hash+uint64(call.statement.number)+1)*prime
	}
	if a.opening.statement == nil {
		a.opening = call
	}
	if a.write.statement == nil && call.Plan != nil && len(call.Plan.Writes) > 0 {
		a.write = call
	}
}

// NoteInner notes a statement in a function that the running one calls.
func (r *Recorder) NoteInner(call Call) {
	s, l := r.running, r.log
	if s == nil || call.Plan == nil || call.Plan.Reads == nil && call.Plan.Writes == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	s.notePlan(call.Plan)
	isKnown := slices.ContainsFunc(s.Inner, func(inner *Statement) bool { return inner.Example == call.Text })
	if !isKnown && len(s.Inner) < maxDistinct && len(call.Text) <= min(maxExample, maxStatementBytes-l.statementBytes) {
		inner := r.newStatement(call)
		inner.Plan = call.Plan
		s.Inner = append(slices.Clip(s.Inner), inner) // Copies of the record share the list.
	}
}

// Outcome is how a call went.
type Outcome struct {
	Plan    *Plan
	Rows    int64
	Usage   Usage
	Compute time.Duration
	Failed  bool
	// Defines is set for a CREATE or an ALTER.
	Defines bool
}

// Finish ends a call of the statement that Start returned.
func (r *Recorder) Finish(s *Statement, o Outcome) {
	r.running = nil
	if s == nil {
		return
	}
	if o.Failed {
		r.culprit = s
	}
	if i := slices.Index(r.current.statements, s); i >= 0 {
		r.current.rows[i] += o.Rows
	}
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	s.Calls, s.Rows, s.Usage, s.Compute, s.IsSetup = s.Calls+1, s.Rows+o.Rows, s.Plus(1, o.Usage), s.Compute+o.Compute, false
	if o.Plan != nil && o.Plan != s.Plan {
		s.Plan = o.Plan
		s.notePlan(o.Plan)
	}
	switch {
	case o.Defines:
		for _, earlier := range r.maybeSetup {
			earlier.IsSetup = earlier.Calls == 1
		}
		r.maybeSetup = r.maybeSetup[:0]
	case s.Calls == 1 && s.RowsRead == 0 && len(r.maybeSetup) < maxSetup:
		r.maybeSetup = append(r.maybeSetup, s)
	}
}

// kind returns the entry of the transaction so far, or nil. It needs the log's lock.
func (r *Recorder) kind() *Transaction {
	a, l := &r.current, r.log
	if a.kind == nil && len(a.statements) > 0 {
		a.kind = entry(l, &l.transactions, &l.record.Transactions, maxTransactions, a.hash, func() *Transaction {
			return &Transaction{Statements: slices.Clone(a.statements)}
		})
	}
	return a.kind
}

// Ending is how a transaction ended.
type Ending struct {
	Committed, CommitFailed bool
	// Rows, Bytes and Age are as DSQL's quotas count them.
	Rows, Bytes int
	Age         time.Duration
	Indexes     []IndexBytes
}

// End ends a transaction. A statement that is still running goes on in the next.
func (r *Recorder) End(e Ending) {
	if len(r.current.statements) == 0 {
		return
	}
	l := r.log
	l.mu.Lock()
	r.settleRetry(e.Committed)
	if t := r.kind(); t != nil {
		t.Calls, t.MaxRows, t.MaxBytes, t.MaxAge = t.Calls+1, max(t.MaxRows, e.Rows), max(t.MaxBytes, e.Bytes), max(t.MaxAge, e.Age)
		if e.Committed {
			t.Commits++
			t.noteLoops(r.current.rows)
		}
	}
	for i := 0; i < len(e.Indexes) && e.Committed; i++ {
		if l.record.IndexBytes == nil {
			l.record.IndexBytes = map[uint32]int{}
		}
		l.record.IndexBytes[e.Indexes[i].Index] += e.Indexes[i].Bytes
	}
	l.mu.Unlock()
	r.ended, r.current = r.current, attempt{statements: r.ended.statements[:0], rows: r.ended.rows[:0]}
	if e.CommitFailed {
		r.culprit = cmp.Or(r.ended.write.statement, r.ended.opening.statement)
	}
	if r.running != nil && r.running == r.ended.opening.statement {
		r.current.add(r.ended.opening)
	}
	if e.Committed {
		// No retry will follow, and an idle connection must not keep large texts and arguments alive.
		r.ended.opening.Call, r.ended.write.Call = Call{}, Call{}
	}
}

// Fail notes an error that the client is told of, once its transaction has ended.
// The text is what the connection last worked on.
func (r *Recorder) Fail(err *pgerr.Error, text string) {
	s := r.culprit
	r.culprit = nil
	if err.Message == Unavailable {
		return // A test has asked for it.
	}
	switch err.Code {
	case pgerrcode.InFailedSQLTransaction, pgerrcode.QueryCanceled:
		return // The one follows from an earlier error, and the client asked for the other.
	case pgerrcode.SerializationFailure:
		r.awaitRetry()
		return
	}
	if s == nil {
		s = r.statement(Call{Text: text})
	}
	l := r.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if s == nil {
		return
	}
	create := func() *Error { return &Error{Statement: s, Err: abridged(err)} }
	if e := entry(l, &l.errors, &l.record.Errors, maxIncidents, errorKind{s, err.Code, err.Routine}, create); e != nil {
		e.Count++
	}
}

// abridged returns as much of an error as a report shows, which may quote a large value.
func abridged(e *pgerr.Error) *pgerr.Error {
	const most = 1000
	clip := func(s string) string { return strings.Clone(types.Clip(s, most)) }
	return &pgerr.Error{Code: e.Code, Routine: e.Routine, Message: clip(e.Message), Detail: clip(e.Detail), Hint: clip(e.Hint)}
}
