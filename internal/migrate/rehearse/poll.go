package rehearse

import (
	"bytes"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// awaitsJobs recognises a wait or a poll. ORMs read indisvalid whenever they
// list indexes, so that is a poll only when it is asked again at once.
func (c *session) awaitsJobs(s *step) bool {
	if s.is("BEGIN", "START", "COMMIT", "ROLLBACK") {
		return false
	}
	looked := c.looked
	c.looked = ""
	if !s.is("SELECT", "CALL") {
		return false
	}
	if slices.ContainsFunc(parse.Find[*pg.ColumnRef](s.tree()), func(ref *pg.ColumnRef) bool {
		_, column := parse.ColumnOf(ref)
		return column == "indisvalid" || column == "convalidated"
	}) {
		c.looked = s.Text + string(bytes.Join(s.params.Values, nil))
	}
	return c.looked != "" && c.looked == looked ||
		s.WaitsForJob() ||
		slices.ContainsFunc(parse.Find[*pg.RangeVar](s.tree()), func(t *pg.RangeVar) bool {
			return t.Relname == "jobs" && (t.Schemaname == "sys" || t.Schemaname == "" && strings.Contains(s.searchPath, "sys"))
		})
}

// finishAwaited finishes the jobs whose ids a statement gives or, for a poll that
// gives none, all of them.
func (w *watcher) finishAwaited(s *step) {
	named := w.jobs.namedBy(s)
	if len(named) > 0 || s.is("CALL") {
		w.finishJobs(named)
		return
	}
	w.finishOpenJobs()
	_, err := w.db.Jobs().WaitAll(w.ctx) // those of DROP
	w.fail(err)
}
