package rehearse

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql"
)

// maxStops bounds the work on a long file, of which each stop costs a whole run.
const maxStops = 24

// rerun is what it takes to run a file again from each point at which it could
// have stopped.
type rerun struct {
	r          *rehearsal
	searchPath string
	// firstJob counts the jobs from before the file.
	firstJob int
	// sent holds the committed steps.
	sent  []*step
	stops []stop
	// Of the points that it passes, every stride-th is kept, and the last.
	passed, stride, lastSent int
	// pointless is set once the file is known to need other transactions, or other
	// statements, and for our own runner, which goes on where it has stopped.
	pointless bool
}

// stop is the database as a file would leave it by stopping before a statement.
type stop struct {
	before *place
	db     *sql.Database
	// open are the file's jobs that were running then.
	open []*job
}

func (r *runner) newRerun(m *migration) *rerun {
	return &rerun{
		r: r.rehearsal, searchPath: r.searchPath, firstJob: len(r.jobs.all), stride: 1 + len(m.Statements)/maxStops,
		pointless: r.conn.inBlock() || r.dissolved || m.Tool == migrate.DSQLLocal,
	}
}

func (re *rerun) close() {
	for _, stop := range re.stops {
		stop.db.Close()
	}
}

// mayStopBefore is called between transactions.
func (re *rerun) mayStopBefore(s *step) {
	if re.pointless || !s.Begins() && !s.changes() || !slices.ContainsFunc(re.sent[re.lastSent:], (*step).changes) {
		return
	}
	re.lastSent = len(re.sent)
	if last := len(re.stops) - 1; last >= 0 && (re.passed-1)%re.stride != 0 {
		re.stops[last].db.Close()
		re.stops = re.stops[:last]
	}
	re.passed++
	fork := re.r.fork(re.r.db)
	if fork != nil {
		re.stops = append(re.stops, stop{s.place, fork, onlyOpen(re.r.jobs.all[re.firstJob:])})
	}
}

// check reports the first statement that fails in a second run. The others of
// its file would mostly fail for the same reason.
func (re *rerun) check() {
	for _, stop := range re.stops {
		if re.pointless {
			return
		}
		s, e := re.runAgain(stop)
		if e != nil {
			const message = "if the file stops before line %d, it cannot be run again: %s"
			re.r.add(s.place, Finding{
				Code: NotRerunnable, Message: fmt.Sprintf(message, stop.before.line, e.Message), Redacted: fmt.Sprintf(message, stop.before.line, redact(s, e)),
				SQLState: e.Code, Hint: rerunHint(s, e),
			})
			return
		}
	}
}

func (re *rerun) runAgain(stop stop) (*step, *pgconn.PgError) {
	r := re.r
	for _, j := range stop.open { // a second run comes minutes later
		_, err := stop.db.Jobs().RunTo(r.ctx, j.id, jobs.PhaseDone)
		r.fail(err)
	}
	stopJobs(stop.db, re.sent)
	conn := r.connect(stop.db).under(re.searchPath)
	defer conn.close()
	for _, first := range re.sent {
		s := conn.expand(first)
		_, e := conn.send(s)
		switch {
		case e == nil:
		case s.invented && !conn.inBlock():
			// The user has yet to write what takes this statement's place.
		case codeOf(e) == Failed && e.Code != pgerrcode.InvalidColumnReference && e.Code != pgerrcode.InvalidForeignKey:
			return s, e
		default:
			return nil, nil // a quota or an unfinished index, which has its own finding
		}
	}
	return nil, nil
}

func rerunHint(s *step, e *pgconn.PgError) string {
	var cure string
	switch {
	case s.Gset != nil:
		return "End the file after the wait for this statement's job, and put the rest in a new one: DSQL cannot roll a file back."
	case s.is("CREATE TABLE", "CREATE INDEX", "CREATE SCHEMA", "CREATE SEQUENCE") && (e.Code == pgerrcode.DuplicateTable || e.Code == pgerrcode.DuplicateSchema):
		cure = "Add IF NOT EXISTS"
	case s.is("CREATE VIEW", "CREATE FUNCTION") && !isUndefined(e):
		cure = "Write CREATE OR REPLACE"
	case s.is("DROP TABLE", "DROP INDEX", "DROP VIEW", "DROP SEQUENCE", "DROP SCHEMA", "DROP FUNCTION", "DROP DOMAIN") && isUndefined(e):
		cure = "Add IF EXISTS"
	case s.is("INSERT") && e.Code == pgerrcode.UniqueViolation:
		cure = "Add ON CONFLICT DO NOTHING"
	case s.tree().GetAlterTableStmt() != nil && e.Code == pgerrcode.DuplicateColumn:
		cure = "Write ADD COLUMN IF NOT EXISTS"
	default:
		return "End the file after this statement, and put the rest in a new one: DSQL cannot roll a file back."
	}
	return cure + ", and likewise for the file's other statements; or give each a file of its own. DSQL cannot roll a file back."
}
