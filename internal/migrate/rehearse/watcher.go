package rehearse

import (
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/migrate/scratch"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// watcher follows the statements of the user's migrator. The migrator gets the
// server's true answers, and so stops where it would in production.
type watcher struct {
	*rehearsal
	// mu makes the events of all connections take turns.
	mu       sync.Mutex
	sessions map[uint32]*session
	// excused is the latest error, if it is of a kind that migrators expect.
	excused *failure
	erred   bool
}

// session is one connection of the migrator's.
type session struct {
	// query is the text being run, and queue its statements that have not ended.
	query string
	queue []*step
	// last is the statement that completed last, until the next ReadyForQuery.
	last *step
	// block, ddl and written are of the open transaction.
	block   []*step
	ddl     *step
	written int64
	// looked is the previous statement, if that read pg_index.indisvalid.
	looked string
}

func (w *watcher) event(e server.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.sessions[e.Conn]
	if c == nil {
		c = &session{}
		w.sessions[e.Conn] = c
	}
	switch e.Kind {
	case server.Started:
		c.start(e)
		w.prepare(c, e)
	case server.Completed:
		w.completed(c, e)
	case server.Failed:
		w.erredOn(c, e)
	case server.Ready:
		c.queue, c.last = nil, nil
		if e.Status == 'I' {
			w.committed(c)
		}
	}
}

func (c *session) start(e server.Event) {
	c.query, c.queue = e.Query, nil
	// Split expects the rows of a COPY below it, which a client sends apart.
	outlines, err := parse.Outlines(e.Query + "\n;\n\\.")
	outlines = slices.DeleteFunc(outlines, func(o parse.Outline) bool { return o.Offset >= len(e.Query) })
	if err != nil {
		outlines = []parse.Outline{{Text: e.Query}}
	}
	end := 0
	for _, o := range outlines {
		o.Data = ""
		allowed, _ := allowedBy(migrate.DirectivesIn(e.Query[end:o.Offset])) // a faulty comment allows nothing
		c.queue = append(c.queue, &step{place: &place{file: finding.CommandFile, text: o.Text, allowed: allowed}, Statement: migrate.Statement{Outline: o}, params: e.Params})
		end = min(o.Offset+len(o.Text), len(e.Query))
	}
}

// prepare is called before each statement runs.
func (w *watcher) prepare(c *session, e server.Event) {
	if len(c.queue) == 0 {
		return
	}
	s := c.queue[0]
	w.steps++
	s.line, s.order, s.searchPath = w.steps, w.steps, e.SearchPath
	if c.awaitsJobs(s) {
		w.finishAwaited(s)
	}
	w.starting(s)
}

func (w *watcher) completed(c *session, e server.Event) {
	if len(c.queue) == 0 {
		return
	}
	s := c.queue[0]
	c.queue, c.last, c.block = c.queue[1:], s, append(c.block, s)
	if !s.is("ROLLBACK") {
		w.excused = nil
	}
	w.checkNumerics(s)
	w.succeeded(s, e.Tag.Count)
	switch {
	case s.Defines() || s.is("CALL", "DO") && c.ddl == nil:
		c.ddl = s
	case s.writes():
		c.written += e.Tag.Count
	case s.Ends():
		w.committed(c)
	}
	w.prepare(c, e)
}

// committed is called when a transaction has ended. If it was rolled back, the
// catalog shows no change.
func (w *watcher) committed(c *session) {
	w.transactionEnded(c.block)
	if c.ddl != nil {
		w.settle(c.ddl)
	}
	c.block, c.ddl, c.written = nil, nil, 0
}

func (w *watcher) erredOn(c *session, e server.Event) {
	if e.Err.Severity == "FATAL" && e.Err.Routine == "" {
		return
	}
	f := failure{step: w.blame(c, e), written: c.written}
	f.err = asClientSees(e.Err, f.step)
	if c.ddl != nil && c.ddl != f.step {
		f.ddl = c.ddl.place
	}
	c.queue, c.last, c.block, c.ddl = nil, nil, nil, nil
	switch {
	case f.err.Code == pgerrcode.InFailedSQLTransaction:
		w.logFailure(f.step, "skipped: its transaction has failed")
	case f.err.Code == pgerrcode.SerializationFailure || codeOf(f.err) == Failed && !f.changes() && isUndefined(f.err):
		// Migrators retry conflicts, and look for their history table by reading it.
		w.note(f.place, "%s: %s", finding.AbridgeSQL(f.Text), f.err.Message)
		w.excused = &f
	default:
		w.erred, w.excused = true, nil
		w.reportFailure(f)
	}
}

// reportFailure runs no stand-in, since the migrator must meet what it would in
// production. The rewriter only helps to describe the error.
func (w *watcher) reportFailure(f failure) {
	f.rewrite = rewrite.New(rewriterView{w.rehearsal, func() string { return f.searchPath }}, rewrite.Options{}).Mend(f.statement(), f.err)
	found := w.failed(f)
	if found != nil && f.is("CREATE INDEX") && f.rewrite.Fidelity != rewrite.Manual {
		found.Hint += w.showRewrite(f.rewrite)
	}
	w.gaps.undefined(f.step)
}

// blame returns the statement that an error belongs to.
func (w *watcher) blame(c *session, e server.Event) *step {
	if len(c.queue) == 0 && c.last != nil && e.Query == c.query {
		return c.last // its commit failed
	}
	if len(c.queue) == 0 { // it could not be prepared
		c.start(e)
		if len(c.queue) == 0 {
			c.queue = []*step{{place: &place{file: finding.CommandFile, text: e.Query}}}
		}
		w.prepare(c, e)
	}
	blamed := c.queue[0]
	for _, s := range c.queue[1:] { // a syntax error comes before any of them runs
		if s.Offset < e.Err.Offset {
			w.steps++
			blamed, s.line, s.order, s.searchPath = s, w.steps, w.steps, e.SearchPath
		}
	}
	return blamed
}

// asClientSees converts an error, and gives its position within the statement.
func asClientSees(e *pgerr.Error, s *step) *pgconn.PgError {
	seen := scratch.AsClientSees(e)
	if offset := e.Offset - 1 - s.Offset; e.Offset > 0 && offset >= 0 && offset <= len(s.Text) {
		seen.Position = int32(utf8.RuneCountInString(s.Text[:offset])) + 1
	}
	return seen
}
