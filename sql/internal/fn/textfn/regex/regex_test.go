package regex

import (
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func never() error { return nil }

func TestOversizedPatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{strings.Repeat("(", 100000), strings.Repeat("a", maxPatternBytes+1)} {
		if _, err := Compile(Source{Pattern: pattern}); err == nil || !strings.Contains(err.Error(), tooComplex) {
			t.Errorf("%.10s: got %v", pattern, err)
		}
	}
}

func TestRunawayBacktrackingEnds(t *testing.T) {
	re, err := Compile(Source{Pattern: `^(a|aa|a?a)+\1(?=b)`})
	if err != nil {
		t.Fatal(err)
	}
	re.engine.(backtracking).re.MatchTimeout = time.Millisecond
	if _, err := re.Matches(strings.Repeat("a", 200)+"cb", never); !pgerr.Is(err, pgerrcode.InvalidRegularExpression) {
		t.Errorf("got %v", err)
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
