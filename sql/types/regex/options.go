package regex

import (
	"strings"

	"github.com/dsql-local/dsql-local/internal/ascii"
)

// flavor is one of the syntaxes that a flag can choose.
type flavor uint8

const (
	advanced flavor = iota
	extended
	basic
	quoted
)

type options struct {
	flavor     flavor
	ignoreCase bool
	// expanded ignores white space and # comments.
	expanded bool
	// stopAtNewline keeps . and [^x] from matching a newline, and
	// anchorAtNewline lets ^ and $ match beside one.
	stopAtNewline, anchorAtNewline bool
}

// set applies a flag, and reports whether there is such a flag.
func (o *options) set(flag rune) bool {
	switch flag {
	case 'b':
		o.flavor = basic
	case 'e':
		o.flavor = extended
	case 'q':
		o.flavor = quoted
	case 'c', 'i':
		o.ignoreCase = flag == 'i'
	case 't', 'x':
		o.expanded = flag == 'x'
	case 'm', 'n', 'p', 's', 'w':
		o.stopAtNewline = flag != 's' && flag != 'w'
		o.anchorAtNewline = flag != 's' && flag != 'p'
	default:
		return false
	}
	return true
}

// cutPrefixes applies and removes a pattern's leading ***=, ***: and (?flags).
func (o *options) cutPrefixes(pattern string) (string, error) {
	if o.flavor == quoted {
		return pattern, nil
	}
	if rest, ok := strings.CutPrefix(pattern, "***="); ok {
		o.flavor = quoted
		return rest, nil
	}
	if rest, ok := strings.CutPrefix(pattern, "***:"); ok {
		o.flavor, pattern = advanced, rest
	}
	rest, ok := strings.CutPrefix(pattern, "(?")
	if !ok || o.flavor != advanced || !ascii.IsLetter(ascii.At(rest, 0)) {
		return pattern, nil
	}
	flags, rest, closed := strings.Cut(rest, ")")
	if !closed || strings.ContainsFunc(flags, func(flag rune) bool { return !o.set(flag) }) {
		return "", invalid("invalid embedded option")
	}
	return rest, nil
}
