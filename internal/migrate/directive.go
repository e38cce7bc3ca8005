package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/parse"
)

var (
	directiveComment  = regexp.MustCompile(`(?is)^(?:--|/\*)\s*dsql-local:\s*(.*?)\s*(?:\*/)?$`)
	backfillDirective = regexp.MustCompile(`(?is)^backfill\b\s*(.*)`)
)

// directive is a comment that speaks to dsql-local.
type directive struct {
	text string
	line int
	// trailing is set if it stands on the line on which the statement before it ends.
	trailing bool
}

// directivesBefore returns those between the last statement and an offset.
func (s *script) directivesBefore(end int) (found []directive) {
	i, _ := slices.BinarySearchFunc(s.comments, s.gap, func(c parse.Token, offset int) int { return cmp.Compare(c.Offset, offset) })
	for ; i < len(s.comments) && s.comments[i].Offset < end; i++ {
		c := s.comments[i]
		if m := directiveComment.FindStringSubmatch(c.Text); m != nil {
			trailing := s.gap > 0 && !strings.Contains(s.text[s.gap:c.Offset], "\n")
			found = append(found, directive{m[1], s.lines.at(c.Offset), trailing})
		}
	}
	return found
}

// DirectivesIn returns what follows "dsql-local:" in each comment of a text.
func DirectivesIn(text string) (directives []string) {
	for _, c := range parse.Comments(text) {
		if m := directiveComment.FindStringSubmatch(c.Text); m != nil {
			directives = append(directives, m[1])
		}
	}
	return directives
}

const misplacedStep = `"-- dsql-local: backfill" must stand on a line of its own, above an UPDATE or DELETE`

func (s *script) addDirectives(stmt *Statement) *Error {
	for _, d := range s.directivesBefore(stmt.Offset) {
		m := backfillDirective.FindStringSubmatch(d.text)
		switch {
		case m == nil && d.trailing:
		case m == nil:
			stmt.Directives = append(stmt.Directives, d.text)
		case d.trailing || stmt.Kind != "UPDATE" && stmt.Kind != "DELETE":
			return s.fault(d.line, misplacedStep)
		case m[1] != "" && !strings.EqualFold(m[1], "cascade"):
			return s.fault(d.line, `only the word cascade may follow "-- dsql-local: backfill"`)
		default:
			options, err := backfill.OptionsFor(stmt.Text)
			if err != nil {
				return &Error{stmt.File, stmt.Line, err}
			}
			options.Cascade = m[1] != ""
			stmt.Backfill = &options
		}
	}
	return nil
}

// checkNoStepFollows refuses a backfill comment that is the last thing in its part.
func (s *script) checkNoStepFollows(end int) error {
	for _, d := range s.directivesBefore(end) {
		if backfillDirective.MatchString(d.text) {
			return s.fault(d.line, misplacedStep)
		}
	}
	return nil
}

func (f File) checkStepsStandAlone() error {
	inBlock := false
	for _, s := range f.Statements {
		inBlock = s.LeavesOpen(inBlock)
		if inBlock && s.Backfill != nil {
			return &Error{s.File, s.Line, errors.New("a backfill commits batch by batch, so it cannot stand between BEGIN and COMMIT")}
		}
	}
	return nil
}

// Sweep runs a backfill step on a connection that is outside a transaction, and returns
// how many rows it has changed. Rows that still match at the end are an error.
func (s Statement) Sweep(ctx context.Context, db *client.Conn) (int64, error) {
	result, err := backfill.Run(ctx, db, *s.Backfill)
	if err == nil && !result.Complete() {
		err = fmt.Errorf("the backfill is incomplete: %s", result.Shortfall())
	}
	if err != nil {
		return 0, &Error{s.File, s.Line, client.Explained(err)}
	}
	return result.Changed, nil
}
