package regex

import (
	"fmt"
	"slices"
	"strings"
)

// node is a part of a parsed pattern.
type node struct {
	kind kind
	// text is a leaf, or a group's opening, in the syntax that both libraries share.
	text  string
	parts []*node
	// A repeat has bounds, with most -1 if it has no upper one, and may have a preference.
	least, most int
	prefers     preference
}

type kind uint8

const (
	character kind = iota
	constraint
	// lookaround and backReference are beyond Go's regexp.
	lookaround
	backReference
	sequence
	choice
	group
	repeat
)

type preference uint8

const (
	indifferent preference = iota
	longest
	shortest
)

const (
	anyChar = `(?s:.)`
	noChar  = `[^\s\S]`

	wordChar  = `[0-9A-Za-z_]`
	wordStart = `(?<!` + wordChar + `)(?=` + wordChar + `)`
	wordEnd   = `(?<=` + wordChar + `)(?!` + wordChar + `)`
)

// asciiBoundaries replaces \b and \B in the backtracking library, whose words are Unicode's.
var asciiBoundaries = map[string]string{
	`\b`: `(?:` + wordStart + `|` + wordEnd + `)`,
	`\B`: `(?!` + wordStart + `|` + wordEnd + `)`,
}

func (n *node) has(k kind) bool {
	return n.kind == k || slices.ContainsFunc(n.parts, func(part *node) bool { return part.has(k) })
}

func (n *node) needsBacktracking() bool { return n.has(lookaround) || n.has(backReference) }

// preference is that of the first quantifier or choice.
func (n *node) preference() preference {
	switch {
	case n.kind == choice:
		return longest
	case n.kind == lookaround || n.prefers != indifferent:
		return n.prefers
	}
	for _, part := range n.parts {
		if p := part.preference(); p != indifferent {
			return p
		}
	}
	return indifferent
}

func (n *node) render(backtracking bool) string {
	w := writer{backtracking: backtracking}
	w.write(n, false)
	return w.String()
}

type writer struct {
	strings.Builder
	backtracking bool
}

// write renders n. If lazy is set, all quantifiers in it take as little as they can.
func (w *writer) write(n *node, lazy bool) {
	if n.kind == repeat {
		w.writeRepeat(n, lazy)
		return
	}
	if w.backtracking && asciiBoundaries[n.text] != "" {
		w.WriteString(asciiBoundaries[n.text])
		return
	}
	w.WriteString(n.text)
	for i, part := range n.parts {
		if i > 0 && n.kind == choice {
			w.WriteByte('|')
		}
		w.write(part, lazy)
	}
	if n.kind == group || n.kind == lookaround && n.parts != nil {
		w.WriteByte(')')
	}
}

func (w *writer) writeRepeat(n *node, lazy bool) {
	lazy = lazy || n.prefers == shortest && n.least == 1 && n.most == 1 // {1,1}? exists only for that
	w.write(n.parts[0], lazy)
	if n.most < 0 {
		fmt.Fprintf(w, "{%d,}", n.least)
	} else {
		fmt.Fprintf(w, "{%d,%d}", n.least, n.most)
	}
	if lazy || n.prefers == shortest {
		w.WriteByte('?')
	}
}
