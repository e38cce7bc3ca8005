// Package plural puts numbers before nouns, for the commands' messages.
package plural

import "fmt"

// Count returns a number with a noun whose plural ends in s, such as "1 row" or "3000 rows".
func Count[N int | int64](n N, noun string) string { return Choose(n, noun, noun+"s") }

// Choose returns a number with the words that suit it.
func Choose[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
