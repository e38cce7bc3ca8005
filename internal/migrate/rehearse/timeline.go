package rehearse

import (
	"fmt"
	"strconv"
	"strings"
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
		r.note(s.place, "went on with %s", abridge(s.Text))
	case s.Backfill != nil:
		r.log(StepEvent, s.place, "%s (%s, in batches)", abridge(s.Text), count(rows, "row"))
	case s.Kind != "SELECT" && s.writes():
		r.log(StepEvent, s.place, "%s (%s)", abridge(s.Text), count(rows, "row"))
	default:
		r.log(StepEvent, s.place, "%s", abridge(s.Text))
	}
}

func (r *rehearsal) logFailure(s *step, outcome string) {
	if s.depth == 0 && !s.Implied && !s.logged {
		r.log(StepEvent, s.place, "%s (%s)", abridge(s.Text), outcome)
		s.logged = true
	}
}

// abridge puts the start of a text on one line.
func abridge(text string) string {
	const width = 80
	var line []rune
	for word := range strings.FieldsSeq(text) {
		line = append(append(line, []rune(word)...), ' ')
		if len(line) > width+1 {
			return string(line[:width-3]) + "..."
		}
	}
	return strings.TrimSuffix(string(line), " ")
}

// count returns a number with its noun, such as "1 row" or "3000 rows".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}
