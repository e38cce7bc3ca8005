package dsqltest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// explain adds to an SQL error its detail and hint, where its text lacks them.
func explain(err error) string {
	var detail, hint string
	if e, ok := errors.AsType[*pgerr.Error](err); ok {
		detail, hint = e.Detail, e.Hint
	} else if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		detail, hint = e.Detail, e.Hint
	}
	text := err.Error()
	if detail != "" && !strings.Contains(text, detail) {
		text += "\nDETAIL: " + detail
	}
	if hint != "" && !strings.Contains(text, hint) {
		text += "\nHINT: " + hint
	}
	return text
}

// The journal's size is bounded by these two.
const (
	journalLines      = 500
	journalLineLength = 8 << 10
)

// journal keeps the last lines of a server's log. Each Write is one line.
type journal struct {
	mu      sync.Mutex
	lines   []string
	dropped int
}

func (j *journal) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.lines) == journalLines {
		j.lines, j.dropped = j.lines[1:], j.dropped+1
	}
	kept := string(line[:min(len(line), journalLineLength)])
	j.lines = append(j.lines, strings.TrimSuffix(kept, "\n"))
	return len(line), nil
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	text := strings.Join(j.lines, "\n")
	if j.dropped > 0 {
		return fmt.Sprintf("(%d earlier lines are left out)\n%s", j.dropped, text)
	}
	return text
}

const keepOpenVariable = "DSQL_LOCAL_KEEP_OPEN"

func keepOpenWanted() (bool, error) {
	value := os.Getenv(keepOpenVariable)
	keep, err := strconv.ParseBool(value)
	if value != "" && err != nil {
		return false, fmt.Errorf("%s is %q, but must be 1 or 0", keepOpenVariable, value)
	}
	return keep, nil
}

// keepOpen holds a failed test's database as it is, until an interrupt.
func (db *DB) keepOpen(t testing.TB) {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	db.engine.Jobs().SetMode(jobs.Paused)
	out := io.Writer(os.Stderr)
	// Without -v, go test shows a test's output only after its end.
	if !testing.Verbose() {
		if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
			defer terminal.Close()
			out = terminal
		}
	}
	_, _ = fmt.Fprintf(out, "dsqltest: %s failed. Its database is open, with jobs paused, until Ctrl-C:\n\tpsql '%s'\n", t.Name(), db.URL())
	<-interrupted.Done()
}
