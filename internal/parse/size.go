package parse

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The library takes some microseconds and several hundred bytes for each token,
// and cannot be interrupted, so a long text is first measured by our own lexer.
const (
	// MaxTokens leaves room for an INSERT of 3,000 rows of 160 columns. With twice
	// as many, the library can run out of memory under a cap of 4 GiB.
	MaxTokens = 1_000_000
	// sampleTokens is how much of a long text is checked for depth ahead of the rest.
	sampleTokens = 25_000
)

var errTooLong = pgerr.New(pgerrcode.StatementTooComplex, "statement is too complex: it has more than %d tokens", MaxTokens).
	WithHint("Send fewer values or statements at a time, or pass a list as one array.")

// CountTokens counts the words, strings, runs of digits and signs in a text.
func CountTokens(text string) int {
	count, _ := skipTokens(text, MaxTokens+1)
	return count
}

// skipTokens reads up to limit tokens, and returns where the last one ends.
func skipTokens(text string, limit int) (count, end int) {
	for l := (lexer{text: text}); count < limit; count++ {
		if token, err := l.next(); token == "" || err != nil {
			break
		}
		end = l.pos
	}
	return count, end
}

func isTooLong(text string) bool { return len(text) > MaxTokens && CountTokens(text) > MaxTokens }

// checkSize refuses a text with too many tokens, or whose start is too deep.
func checkSize(text string) error {
	if len(text) <= 4*sampleTokens {
		return nil
	}
	if _, end := skipTokens(text, sampleTokens); end <= len(text)/4 {
		pieces, _ := split(text[:end]) // a fault, unless the cut made it, shows again in the whole
		for _, p := range pieces {
			if err := checkDepth(p.tokens); err != nil {
				return err
			}
		}
	}
	if isTooLong(text) {
		return errTooLong
	}
	return nil
}

// At each sign, and at each opening of a comment, the library's scanner reads to
// the end of the run of signs and then backs up. maxRereads bounds those bytes.
const maxRereads = 20_000_000

var errTooManySigns = pgerr.New(pgerrcode.StatementTooComplex, "statement is too complex: it has too many signs in a row").
	WithHint("Put spaces between operators, and between nested comments.")

func isSign(b byte) bool { return strings.IndexByte("+-*/<>=~!@#%^&|`?", b) >= 0 }

// checkSigns refuses a text that would take quadratic time to scan.
func checkSigns(text string) error {
	if len(text) <= maxRereads/max(len(text), 1) {
		return nil
	}
	for rereads, comments := 0, 0; text != ""; {
		n := 1
		switch {
		case strings.HasPrefix(text, "/*"):
			n, comments, rereads = 2, comments+1, rereads+spanOf(text, isSign)
		case comments > 0 && strings.HasPrefix(text, "*/"):
			n, comments = 2, comments-1
		case comments > 0:
		case isSign(text[0]) && !strings.HasPrefix(text, "--"):
			rereads += spanOf(text, isSign)
		default:
			n, _ = tokenLength(text)
			if n < 0 {
				return nil
			}
		}
		text = text[n:]
		if rereads > maxRereads {
			return errTooManySigns
		}
	}
	return nil
}
