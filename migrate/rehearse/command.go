package rehearse

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// CommandFile is the File of findings at a migrator's statements.
const CommandFile = "<command>"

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
	// ddl and written are of the open transaction.
	ddl     *step
	written int64
	// looked is the previous statement, if that read pg_index.indisvalid.
	looked string
}

func (r *rehearsal) runCommand() {
	listener, err := listen()
	if err != nil || r.stopped() {
		r.fail(err)
		return
	}
	w := &watcher{rehearsal: r, sessions: map[uint32]*session{}}
	srv := server.Start(r.db, listener, server.Options{Trace: w.event})
	cmd := exec.CommandContext(r.ctx, r.options.Command[0], r.options.Command[1:]...)
	cmd.Env = environment(listener.Addr(), srv.URL())
	cmd.Stdout, cmd.Stderr = r.options.Output, r.options.Output
	cmd.WaitDelay = time.Second // for a child of its own that keeps the output open
	err = cmd.Run()
	srv.Close()

	exit, exited := errors.AsType[*exec.ExitError](err)
	switch name := r.options.Command[0]; {
	case err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay):
		r.fail(fmt.Errorf("cannot run %s: %w", name, err))
	case len(w.sessions) == 0:
		r.fail(fmt.Errorf("%s never connected to the scratch server (%s); it must take its database from DATABASE_URL or the PG* variables",
			name, cmd.ProcessState))
	case exited && w.excused != nil:
		r.failed(*w.excused)
	case exited && !w.erred:
		r.add(&place{file: CommandFile, order: r.steps + 1}, Finding{
			Code: Failed, Message: fmt.Sprintf("%s ended with %s", name, exit), Hint: "No statement failed, so see its own output for the cause.",
		})
	}
}

// environment points a command at the scratch server. It drops every variable
// by which libpq would reach another, or ask for what this one does not offer.
func environment(address net.Addr, url string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc([]string{"PGHOST", "PGSERVICE", "PGSSL", "PGGSS", "PGREQUIRE", "PGCHANNELBINDING", "PGTARGETSESSIONATTRS"},
			func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	host, port, _ := net.SplitHostPort(address.String()) // of a TCP listener
	return append(env, "DATABASE_URL="+url+"?sslmode=disable", "PGHOST="+host, "PGPORT="+port,
		"PGUSER="+sql.AdminUser, "PGPASSWORD=rehearsal", "PGDATABASE="+sql.DatabaseName, "PGSSLMODE=disable")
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
		if c.queue, c.last = nil, nil; e.Status == 'I' {
			w.committed(c)
		}
	}
}

func (c *session) start(e server.Event) {
	c.query, c.queue = e.Query, nil
	// Split expects the rows of a COPY below it, which a client sends apart.
	outlines, err := sql.Split(e.Query + "\n;\n\\.")
	outlines = slices.DeleteFunc(outlines, func(o sql.Outline) bool { return o.Offset >= len(e.Query) })
	if err != nil {
		outlines = []sql.Outline{{Text: e.Query}}
	}
	end := 0
	for _, o := range outlines {
		o.Data = ""
		allowed, _ := allowedBy(strings.Split(e.Query[end:o.Offset], "\n")) // a faulty comment allows nothing
		c.queue = append(c.queue, &step{place: &place{file: CommandFile, text: o.Text, allowed: allowed}, Outline: o, params: e.Params})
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
}

// awaitsJobs recognises a wait or a poll. ORMs read indisvalid whenever they
// list indexes, so that is a poll only when it is asked again at once.
func (c *session) awaitsJobs(s *step) bool {
	if s.is("BEGIN", "START", "COMMIT", "ROLLBACK") {
		return false
	}
	looked := c.looked
	if c.looked = ""; !s.is("SELECT", "CALL") {
		return false
	}
	if slices.ContainsFunc(find[*pg.ColumnRef](s.tree()), func(ref *pg.ColumnRef) bool {
		_, column := columnOf(ref)
		return column == "indisvalid" || column == "convalidated"
	}) {
		c.looked = s.Text + string(bytes.Join(s.params.Values, nil))
	}
	return c.looked != "" && c.looked == looked ||
		slices.Contains(quoteAll(s.tree().GetCallStmt().GetFunccall().GetFuncname()), "wait_for_job") ||
		slices.ContainsFunc(find[*pg.RangeVar](s.tree()), func(t *pg.RangeVar) bool {
			return t.Relname == "jobs" && (t.Schemaname == "sys" || t.Schemaname == "" && strings.Contains(s.searchPath, "sys"))
		})
}

// finishAwaited finishes the jobs whose ids a statement gives or, for a poll that
// gives none, all of them.
func (w *watcher) finishAwaited(s *step) {
	given := s.Text + string(bytes.Join(s.params.Values, nil))
	named := slices.DeleteFunc(slices.Clone(w.jobs), func(j *job) bool { return !strings.Contains(given, string(j.id)) })
	if len(named) > 0 || s.is("CALL") {
		w.finishJobs(named)
		return
	}
	w.finishJobs(w.jobs)
	_, err := w.db.Jobs().WaitAll(w.ctx) // those of DROP
	w.fail(err)
}

func (w *watcher) completed(c *session, e server.Event) {
	if len(c.queue) == 0 {
		return
	}
	s := c.queue[0]
	c.queue, c.last = c.queue[1:], s
	if !s.is("ROLLBACK") {
		w.excused = nil
	}
	w.succeeded(s, e.Tag.Count)
	switch {
	case s.defines() || s.is("CALL") && c.ddl == nil:
		c.ddl = s
	case s.writes():
		c.written += e.Tag.Count
	case s.ends():
		w.committed(c)
	}
	w.prepare(c, e)
}

// committed is called when a transaction has ended. If it was rolled back, the
// catalog shows no change.
func (w *watcher) committed(c *session) {
	if c.ddl != nil {
		w.settle(c.ddl)
	}
	c.ddl, c.written = nil, 0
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
	c.queue, c.last, c.ddl = nil, nil, nil
	switch {
	case f.err.Code == pgerrcode.InFailedSQLTransaction:
		w.logFailure(f.step, "skipped: its transaction has failed")
	case f.err.Code == pgerrcode.SerializationFailure || codeOf(f.err) == Failed && !changes(f.step) && isUndefined(f.err):
		// Migrators retry conflicts, and look for their history table by reading it.
		w.note(f.place, "%s: %s", abridge(f.Text), f.err.Message)
		w.excused = &f
	default:
		w.erred, w.excused = true, nil
		w.failed(f)
		w.markMissing(f.step)
	}
}

// blame returns the statement that an error belongs to.
func (w *watcher) blame(c *session, e server.Event) *step {
	if len(c.queue) == 0 && c.last != nil && e.Query == c.query {
		return c.last // its commit failed
	}
	if len(c.queue) == 0 { // it could not be prepared
		if c.start(e); len(c.queue) == 0 {
			c.queue = []*step{{place: &place{file: CommandFile, text: e.Query}}}
		}
		w.prepare(c, e)
	}
	blamed := c.queue[0]
	for _, s := range c.queue[1:] { // a syntax error comes before any of them runs
		if s.Offset < e.Err.Offset {
			w.steps++
			blamed, s.line, s.order = s, w.steps, w.steps
		}
	}
	return blamed
}

// asClientSees converts an error, and gives its position within the statement.
func asClientSees(e *pgerr.Error, s *step) *pgconn.PgError {
	seen := &pgconn.PgError{Code: e.Code, Message: e.Message, Detail: e.Detail, Hint: e.Hint, ConstraintName: e.Constraint, Routine: e.Routine}
	if offset := e.Offset - 1 - s.Offset; e.Offset > 0 && offset >= 0 && offset <= len(s.Text) {
		seen.Position = int32(utf8.RuneCountInString(s.Text[:offset])) + 1
	}
	return seen
}
