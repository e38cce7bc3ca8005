package backfill

import (
	"fmt"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/plural"
)

// Result is what a run did, also when it ends in an error.
type Result struct {
	// Statement is the write of a batch, with parameters for its first and last keys.
	Statement string
	// Changed counts the rows of the Batches known to have committed.
	Changed, Batches int64
	// Unconfirmed counts the commits whose outcome is unknown.
	Unconfirmed int64
	// Retries counts the attempts that failed and were made again.
	Retries int64
	// Unchanged counts the rows that the update left as they were, and that still match.
	Unchanged int64
	// Present counts the rows not copied because the other table had their key.
	Present int64
	// Cascades are the changes that foreign keys made, or in a dry run would make.
	Cascades []Cascade

	// Key names the primary key's columns.
	Key string
	// The coverage check finds the rows that are still to do; the rows of a copy
	// that share their new key; and those whose new key is too long for its column.
	Remaining, Colliding, TooLong Rows
}

// Rows is a count of rows, with the keys of the first few.
type Rows struct {
	Count   int64
	Samples []string
}

// Sample lists the keys, and shows whether there are more.
func (r Rows) Sample() string {
	list := strings.Join(r.Samples, ", ")
	if r.Count > int64(len(r.Samples)) {
		list += ", ..."
	}
	return list
}

// Complete reports whether the coverage check found nothing.
func (r Result) Complete() bool { return r.Remaining.Count+r.Colliding.Count+r.TooLong.Count == 0 }

// Shortfall says what the coverage check found.
func (r Result) Shortfall() string {
	var lines []string
	add := func(rows Rows, one, many, cure string) {
		if rows.Count == 0 {
			return
		}
		lines = append(lines, fmt.Sprintf("%s.\n  %s = %s%s", plural.Choose(rows.Count, one, many), r.Key, rows.Sample(), cure))
	}
	cure := ""
	if r.Unchanged > 0 {
		cure = fmt.Sprintf("\nThe update leaves %s unchanged. Assign another value there, or leave them out of the condition.",
			plural.Count(r.Unchanged, "row"))
	} else if r.Statement != "" {
		cure = "\nSome writer does not write the new form yet. Mend it, and run the same command again."
	}
	add(r.Remaining, "row still matches", "rows still match", cure)
	add(r.Colliding, "row shares its new key", "rows share their new key with another, so only one of each key has its copy",
		"\nGive them distinct keys, or leave some out with --where, and run the command again.")
	add(r.TooLong, "row has a new key that is too long for its column", "rows have a new key that is too long for its column",
		"\nShorten those keys in --select, and run the command again.")
	return strings.Join(lines, "\n")
}
