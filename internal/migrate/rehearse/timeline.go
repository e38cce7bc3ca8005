package rehearse

import (
	"fmt"

	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
)

func (r *rehearsal) log(kind EventKind, at *place, format string, args ...any) {
	e := Event{Kind: kind, Message: fmt.Sprintf(format, args...)}
	if at != nil {
		e.File, e.Line = at.file, at.line
	}
	r.report.Timeline = append(r.report.Timeline, e)
}

func (r *rehearsal) note(at *place, format string, args ...any) {
	r.log(NoteEvent, at, format, args...)
}

func (r *rehearsal) logStep(s *step, rows int64) {
	switch {
	case s.Implied || s.logged:
	case s.depth > 0:
		r.note(s.place, "went on with %s", finding.AbridgeSQL(s.Text))
	case s.Backfill != nil:
		r.log(StepEvent, s.place, "%s (%s, in batches)", finding.AbridgeSQL(s.Text), plural.Count(rows, "row"))
	case s.Kind != "SELECT" && s.writes():
		r.log(StepEvent, s.place, "%s (%s)", finding.AbridgeSQL(s.Text), plural.Count(rows, "row"))
	default:
		r.log(StepEvent, s.place, "%s", finding.AbridgeSQL(s.Text))
	}
}

func (r *rehearsal) logFailure(s *step, outcome string) {
	if s.depth == 0 && !s.Implied && !s.logged {
		r.log(StepEvent, s.place, "%s (%s)", finding.AbridgeSQL(s.Text), outcome)
		s.logged = true
	}
}
