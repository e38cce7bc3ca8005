package dynamofill

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
)

const mostSamples = 10

// Result is what a run did, also when it ends in an error.
type Result struct {
	// Changed counts the items known to be updated or, in a dry run, that would be.
	Changed int64
	// Retries counts the requests that failed and were made again.
	Retries int64
	// ReadUnits and WriteUnits are the capacity that the run used or, for a dry run,
	// that a real one would use.
	ReadUnits, WriteUnits float64
	// Refused counts the updates that DynamoDB would not make, and Refusal says why
	// it refused the first.
	Refused int64
	Refusal string

	// Key names the attributes of the table's key.
	Key string
	// Matching counts the items that the coverage check found to match.
	Matching int64
	// Remaining has the items that match and are not in the index, by the cause.
	Remaining map[Cause]backfill.Rows
	// Building says that the index cannot be read yet.
	Building bool
}

// Cause is why an item is not in the index, with what would help.
type Cause struct{ why, cure string }

func (r *Result) addRemaining(cause Cause, key string) {
	items := r.Remaining[cause]
	items.Count++
	if len(items.Samples) < mostSamples {
		items.Samples = append(items.Samples, key)
	}
	r.Remaining[cause] = items
}

// Complete reports whether the coverage check found nothing.
func (r Result) Complete() bool { return len(r.Remaining) == 0 && !r.Building }

// Shortfall says what the coverage check found.
func (r Result) Shortfall() string {
	var total int64
	var lines []string
	for _, cause := range slices.SortedFunc(maps.Keys(r.Remaining), func(a, b Cause) int { return strings.Compare(a.why, b.why) }) {
		items := r.Remaining[cause]
		total += items.Count
		lines = append(lines, fmt.Sprintf("  %d where %s: %s = %s", items.Count, cause.why, r.Key, items.Sample()), "    "+cause.cure)
	}
	if total > 0 {
		lines = slices.Insert(lines, 0, plural.Choose(total, "item matches and is", "items match and are")+" not in the index.")
	}
	if r.Building {
		lines = append(lines, "The index is still being built. Run the command with --check once it is ACTIVE.")
	}
	return strings.Join(lines, "\n")
}
