package regex

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func never() error { return nil }

func TestOversizedPatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{strings.Repeat("(", 100000), strings.Repeat("a", maxPatternBytes+1), strings.Repeat("(a?)", maxGroups+1)} {
		if _, err := Compile(Source{Pattern: pattern}); err == nil || !strings.Contains(err.Error(), tooComplex) {
			t.Errorf("%.10s: got %v", pattern, err)
		}
	}
}

func TestRunawayBacktrackingEnds(t *testing.T) {
	re, err := Compile(Source{Pattern: `^(a*)(a*)\1\2\1ab`})
	if err != nil {
		t.Fatal(err)
	}
	text := strings.Repeat("a", 200) + "b"
	if _, err := re.Matches(text, func() error { return context.Canceled }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search: got %v", err)
	}
	m := &matcher{automaton: re.engine.(exact).automaton, text: text, poll: never, limit: 1, captures: make(Match, 6)}
	if err := pgerr.Try(func() { m.findByTrial(0) }); !pgerr.Is(err, pgerrcode.InvalidRegularExpression) {
		t.Errorf("a search past its limit: got %v", err)
	}
}

// Every string of up to three symbols must compile and run, or get an error of its own.
func TestEveryShortPattern(t *testing.T) {
	symbols := []string{"", "é", "(", ")", "(?=", "[", "]", "^", "-", `\`, "1", "*?", "{", "|", "y"}
	for i := range len(symbols) * len(symbols) * len(symbols) {
		pattern := symbols[i%len(symbols)] + symbols[i/len(symbols)%len(symbols)] + symbols[i/len(symbols)/len(symbols)]
		re, err := Compile(Source{Pattern: pattern})
		if err != nil {
			if !pgerr.Is(err, pgerrcode.InvalidRegularExpression) || strings.Contains(err.Error(), tooComplex) {
				t.Errorf("%s: %v", pattern, err)
			}
			continue
		}
		const text = "éé1 y-"
		search := re.Search(text, 0, never)
		for end := 0; ; {
			m, err := search.Next()
			if err != nil || m != nil && (m[0] < end || m[1] < m[0] || m[1] > len(text)) {
				t.Fatalf("%s: match %v after offset %d, error %v", pattern, m, end, err)
			}
			if m == nil {
				break
			}
			end = m[1]
		}
	}
}
